"""A spectrum, and the bandwidth with which to smooth it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..._base import check_number

# Many equal eigenvalues shrink the interquartile range, and Silverman's bandwidth with
# it, to nearly nothing. Below this share of the standard deviation it counts as zero.
_LEAST_QUARTILE_RANGE = 0.01


class Spectrum(NamedTuple):
    """A distribution of eigenvalues: the values themselves, or a quadrature rule."""

    values: np.ndarray  # ascending
    masses: np.ndarray  # sum to 1
    silverman: float

    def scaled(self, factor: float) -> "Spectrum":
        return Spectrum(self.values * factor, self.masses, self.silverman * factor)


@dataclass(frozen=True)
class Bandwidth:
    """The kernel's standard deviation: `factor` times `fixed` or Silverman's rule."""

    fixed: float | None = None
    factor: float = 1.0

    @classmethod
    def from_parameters(cls, bandwidth: Any, factor: Any) -> "Bandwidth":
        check_number("bandwidth", bandwidth, 0, strict=True, also=["silverman"])
        check_number("bandwidth_factor", factor, 0, strict=True)
        fixed = None if bandwidth == "silverman" else float(bandwidth)
        return cls(fixed, float(factor))

    def __call__(self, spectrum: Spectrum) -> float:
        return self.factor * (self.fixed or spectrum.silverman)


SILVERMAN = Bandwidth()


def silverman(n_values: int, deviation: Any, quartile_range: Any) -> Any:
    """Return 0.9 min(sd, IQR / 1.34) n^(-1/5), as R's ``bw.nrd0``; 1 for an sd of 0."""
    usable = quartile_range > _LEAST_QUARTILE_RANGE * deviation
    spread = np.where(usable, np.minimum(deviation, quartile_range / 1.34), deviation)
    return 0.9 * np.where(deviation > 0, spread, 1.0) * n_values**-0.2


def exact_spectra(eigenvalues: np.ndarray) -> list[Spectrum]:
    """Wrap each row of ascending eigenvalues."""
    n_values = eigenvalues.shape[1]
    deviation = eigenvalues.std(axis=1, ddof=min(1, n_values - 1))
    # The rows are sorted, and np.quantile would cost more than a small eigenproblem.
    ranks = np.array([0.25, 0.75]) * (n_values - 1)
    below = eigenvalues[:, np.floor(ranks).astype(int)]
    above = eigenvalues[:, np.ceil(ranks).astype(int)]
    lower, upper = (below + ranks % 1 * (above - below)).T
    bandwidths = silverman(n_values, deviation, upper - lower).tolist()
    masses = np.full(n_values, 1 / n_values)
    rows = zip(eigenvalues, bandwidths, strict=True)
    return [Spectrum(values, masses, bandwidth) for values, bandwidth in rows]
