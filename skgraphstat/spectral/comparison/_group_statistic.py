"""The statistics that compare the spectral densities of groups of graphs.

Each resample is turned into counts of how often each graph falls in each group, so one
matrix product gives every group mean of every resample.
"""

from dataclasses import dataclass

import numpy as np

from ..._runtime import batches
from ..._stats._resampling import ResamplingDesign
from ..density._grid import DensityGrid

# Resamples times groups times grid points in one step, to fit the processor's cache.
_BLOCK_CELLS = 2**15
_MIN_BLOCK = 16  # Fewer resamples a step would spend the time on reading the densities.
_LEAST_SPREAD = 1e-14  # Identical graphs differ by rounding, which is not evidence.


@dataclass(frozen=True)
class JSStatistic:
    """The JS divergence of the groups' mean densities."""

    design: ResamplingDesign
    grid: DensityGrid
    densities: np.ndarray
    studentize: bool

    def __call__(self, orders: np.ndarray) -> np.ndarray:
        """Return a column with the statistic of each row order."""
        counts = self.design.group_counts(orders)
        cost = min(len(counts) * self.grid.size, _BLOCK_CELLS / _MIN_BLOCK)
        runs = batches([cost] * len(orders), _BLOCK_CELLS)
        squares = self.densities**2
        return np.concatenate([self._js(counts[:, r], squares) for r in runs])[:, None]

    def _js(self, counts: np.ndarray, squares: np.ndarray) -> np.ndarray:
        """Return the JS divergence, with Welch's correction if `studentize`.

        Under equal mean densities, the expected JS divergence is proportional to the
        integral of sum_k Var(mean density k) / pooled density. Resampling from the
        pooled graphs gives every group the pooled variance instead, so the divergence
        is multiplied by the ratio of the two. That ratio is 1 for groups of one size.
        """
        sizes = counts[:, :1].sum(axis=2)
        means = counts @ self.densities / sizes[..., None]
        divergence = self.grid.js(*means)
        divergence[divergence < _LEAST_SPREAD] = 0.0
        if not self.studentize or np.ptp(sizes) == 0:
            return divergence
        pooled_density = means.mean(axis=0) + self.grid.tiny
        variances = _variances(counts, means, squares) / pooled_density
        spreads = self.grid.integral(variances) + _LEAST_SPREAD
        pooled = np.average(spreads, axis=0, weights=sizes[:, 0] - 1)
        welch = np.average(spreads, axis=0, weights=1 / sizes[:, 0])
        return divergence * pooled / welch


@dataclass(frozen=True)
class GroupMeansStatistic:
    """For each column, the variance of the group means, or Welch's t squared."""

    design: ResamplingDesign
    scalars: np.ndarray  # in units that make them about 1
    studentize: bool

    def __call__(self, orders: np.ndarray) -> np.ndarray:
        """Return a row of statistics for each row order."""
        counts = self.design.group_counts(orders)
        values = self.scalars - self.scalars.mean(axis=0)
        sizes = counts[:, :1].sum(axis=2, keepdims=True)
        means = counts @ values / sizes
        between = means.var(axis=0, ddof=1)
        between[between < 1e-24] = 0.0
        if not self.studentize:
            return between
        within = (_variances(counts, means, values**2) / sizes).mean(axis=0)
        return between / np.maximum(within, _LEAST_SPREAD)


def _variances(
    counts: np.ndarray, means: np.ndarray, squares: np.ndarray
) -> np.ndarray:
    """Return each group's variance, from its pairs of distinct graphs.

    Graphs that a bootstrap repeats would otherwise shrink the variance in the very
    resamples where they inflate the difference of the means, which costs power.
    """
    shares = counts / counts[:, :1].sum(axis=2, keepdims=True)
    distinct = np.maximum(1 - (shares**2).sum(axis=2, keepdims=True), 1e-3)
    return np.maximum(shares @ squares - means**2, 0.0) / distinct
