"""Gaussian kernel densities on an even grid, and integrals of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._runtime import kernel
from ._spectrum import SILVERMAN, Bandwidth, Spectrum

MAX_POINTS = 2**20
MAX_CELLS = 2**28  # graphs times points: 2 GB
_REACH = 6.0  # A kernel is cut at this many bandwidths, where it is 1.5e-8 of its peak.
MARGIN = 5.0  # A grid reaches this many bandwidths past the extreme eigenvalues.
_POINTS_PER_BANDWIDTH = 2.0  # The trapezoid rule is then accurate to about 1e-6.
# KL is infinite where the reference has no mass, which a simulated reference often
# lacks by chance. This share of the observed density, mixed in, bounds it by 6.9.
_KL_MIXTURE = 1e-3
MAX_KL = -math.log(_KL_MIXTURE)


@kernel
def _add_kernels(
    values: np.ndarray,
    masses: np.ndarray,
    start: float,
    step: float,
    bandwidth: float,
    density: np.ndarray,
    bump: np.ndarray,
) -> None:
    """Add one Gaussian for each value, with its whole mass under the trapezoid rule.

    Ratios of neighbouring points of a Gaussian fall geometrically, so each point costs
    two products rather than an exponential.
    """
    last = len(density) - 1
    width = max(bandwidth / step, 0.25)
    precision = 1.0 / (width * width)
    decay = math.exp(-precision)
    for index in range(len(values)):
        centre = min(max((values[index] - start) / step, 0.0), last)
        low = math.ceil(max(centre - _REACH * width, 0.0))
        high = int(min(centre + _REACH * width, last))
        height = 1.0
        ratio = math.exp((centre - low - 0.5) * precision)
        total = 0.0
        for point in range(low, high + 1):
            bump[point] = height
            total += height
            height *= ratio
            ratio *= decay
        total -= 0.5 * (bump[low] * (low == 0) + bump[high] * (high == last))
        factor = masses[index] / (total * step)
        for point in range(low, high + 1):
            density[point] += factor * bump[point]


@dataclass(frozen=True)
class DensityGrid:
    """Evenly spaced points: the last axis of an array of densities."""

    start: float
    stop: float
    size: int

    @classmethod
    def covering(
        cls,
        spectra: Sequence[Spectrum],
        bandwidths: Sequence[Bandwidth] = (SILVERMAN,),
        size: int | None = None,
        min_size: int = 2,
        margin: float = MARGIN,
    ) -> "DensityGrid":
        """Return a grid that holds every kernel and, by default, resolves each."""
        widths = np.array([[rule(s) for s in spectra] for rule in bandwidths])
        ends = np.array([(s.values[0], s.values[-1]) for s in spectra])
        start = float((ends[:, 0] - margin * widths).min())
        stop = float((ends[:, 1] + margin * widths).max())
        if size is None:
            needed = (stop - start) * _POINTS_PER_BANDWIDTH / float(widths.min())
            if not needed < MAX_POINTS:
                raise ValueError(
                    f"A bandwidth of {widths.min():.3g} on eigenvalues from "
                    f"{start:.3g} to {stop:.3g} needs {needed:.3g} grid points; the "
                    f"limit is {MAX_POINTS:,}. Use a larger, fixed bandwidth, or put "
                    "the graphs' weights on one scale."
                )
            size = max(math.ceil(needed) + 1, min_size)
        return cls(start, stop, size)

    @property
    def step(self) -> float:
        return (self.stop - self.start) / (self.size - 1)

    @property
    def points(self) -> np.ndarray:
        return np.linspace(self.start, self.stop, self.size)

    @property
    def tiny(self) -> float:
        """A negligible density, in the grid's own unit, that keeps ratios finite."""
        return 1e-100 / self.step

    @cached_property
    def weights(self) -> np.ndarray:
        """The trapezoid rule's weight of each point."""
        weights = np.full(self.size, self.step)
        weights[[0, -1]] /= 2
        return weights

    def densities(
        self, spectra: Sequence[Spectrum], bandwidth: Bandwidth = SILVERMAN
    ) -> np.ndarray:
        """Return one density a row. Mass beyond the grid is kept at its ends."""
        if len(spectra) * self.size > MAX_CELLS:
            raise ValueError(
                f"{len(spectra):,} graphs on {self.size:,} grid points are more than "
                f"the limit of {MAX_CELLS:,} values. Use a larger bandwidth, or fewer "
                "graphs."
            )
        densities, bump = np.zeros((len(spectra), self.size)), np.empty(self.size)
        start, step = self.start, self.step
        for density, spectrum in zip(densities, spectra, strict=True):
            width = float(bandwidth(spectrum))
            _add_kernels(
                spectrum.values, spectrum.masses, start, step, width, density, bump
            )
        return densities

    def integral(self, values: np.ndarray) -> np.ndarray:
        # Unlike a matrix product, this rounds each row independently of the others.
        return np.einsum("...i,i", values, self.weights)

    def entropy(self, density: np.ndarray) -> np.ndarray:
        return -self.integral(density * np.log(density + self.tiny))

    def kl(self, observed: np.ndarray, reference: np.ndarray) -> np.ndarray:
        mixed = (1 - _KL_MIXTURE) * reference + _KL_MIXTURE * observed
        ratio = (observed + self.tiny) / (mixed + self.tiny)
        return np.maximum(self.integral(observed * np.log(ratio)), 0.0)

    def js(self, *densities: np.ndarray) -> np.ndarray:
        """Return the mean KL divergence of the densities from their mean."""
        tiny = self.tiny
        mean = sum(densities) / len(densities) + tiny
        terms = sum(density * np.log((density + tiny) / mean) for density in densities)
        return np.maximum(self.integral(np.asarray(terms)) / len(densities), 0.0)
