"""A spectrum, and the bandwidth with which to smooth it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..._base import check_number

# Many equal eigenvalues, or heavy-tailed weights, shrink the interquartile range to
# nearly nothing, and Silverman's bandwidth with it. Two floors prevent that, and keep
# the rule continuous. Ordinary spectra, even those of weighted connectomes, are above
# both. The first is on the spread, as a share of the mean absolute deviation from the
# median. The second is on the bandwidth, as a share of the range, and bounds the grid.
_LEAST_SPREAD, _LEAST_BANDWIDTH = 0.25, 1e-4


class Spectrum(NamedTuple):
    """A distribution of eigenvalues: the values themselves, or a quadrature rule."""

    values: np.ndarray  # ascending
    masses: np.ndarray  # sum to 1
    silverman: float

    def scaled(self, factor: float) -> "Spectrum":
        return Spectrum(self.values * factor, self.masses, self.silverman * factor)


@dataclass(frozen=True)
class Bandwidth:
    """The kernel's standard deviation: `factor` times `fixed` or Silverman's rule.

    The eigenvalues of an edgeless graph have no spread, so the rule takes `unit`, a
    typical edge weight of the other graphs, in its place.
    """

    fixed: float | None = None
    factor: float = 1.0
    unit: float = 1.0

    @classmethod
    def from_parameters(cls, bandwidth: Any, factor: Any) -> "Bandwidth":
        check_number("bandwidth", bandwidth, 0, strict=True, also=["silverman"])
        check_number("bandwidth_factor", factor, 0, strict=True)
        fixed = None if bandwidth == "silverman" else float(bandwidth)
        return cls(fixed, float(factor))

    def __call__(self, spectrum: Spectrum) -> float:
        unit = 1.0 if spectrum.values[0] or spectrum.values[-1] else self.unit
        return self.factor * (self.fixed or unit * spectrum.silverman)


SILVERMAN = Bandwidth()


def silverman(
    n_values: int,
    deviation: Any,
    quartile_range: Any,
    absolute_deviation: Any,
    whole_range: Any,
) -> Any:
    """Return 0.9 min(sd, IQR / 1.34) n^(-1/5), as R's ``bw.nrd0``, above the floors.

    If all the values are equal, their spread counts as 1.
    """
    robust = np.maximum(quartile_range / 1.34, _LEAST_SPREAD * absolute_deviation)
    spread = np.where(deviation > 0, np.minimum(deviation, robust), 1.0)
    return np.maximum(0.9 * spread * n_values**-0.2, _LEAST_BANDWIDTH * whole_range)


def exact_spectra(eigenvalues: np.ndarray) -> list[Spectrum]:
    """Wrap each row of ascending eigenvalues."""
    n_values = eigenvalues.shape[1]
    deviation = eigenvalues.std(axis=1, ddof=min(1, n_values - 1))
    # The rows are sorted, and np.quantile would cost more than a small eigenproblem.
    ranks = np.array([0.25, 0.75]) * (n_values - 1)
    below = eigenvalues[:, np.floor(ranks).astype(int)]
    above = eigenvalues[:, np.ceil(ranks).astype(int)]
    lower, upper = (below + ranks % 1 * (above - below)).T
    absolute = np.abs(eigenvalues - eigenvalues[:, [n_values // 2]]).mean(axis=1)
    whole = eigenvalues[:, -1] - eigenvalues[:, 0]
    bandwidths = silverman(n_values, deviation, upper - lower, absolute, whole).tolist()
    masses = np.full(n_values, 1 / n_values)
    rows = zip(eigenvalues, bandwidths, strict=True)
    return [Spectrum(values, masses, bandwidth) for values, bandwidth in rows]
