"""The statistics that compare the spectral densities of groups of graphs.

Each resample is turned into counts of how often each graph falls in each group, so one
matrix product gives every group mean of every resample.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import SeedSequence
from scipy.stats import rankdata

from ..._runtime import batches
from ..._stats._resampling import ResamplingDesign, null_batches
from ..density._grid import DensityGrid

# Resamples times groups times grid points (or graphs), in one parallel task and in one
# step of it. A step is small enough to stay in the processor's cache.
_TASK_CELLS, _BLOCK_CELLS = 2**21, 2**15
_MIN_BLOCK = 16  # Fewer resamples a step would spend the time on reading the densities.
_LEAST_SPREAD = 1e-14  # Identical graphs differ by rounding, which is not evidence.


@dataclass(frozen=True)
class GroupStatistic:
    """Compares `densities` by JS divergence, and columns of `scalars` by means."""

    design: ResamplingDesign
    grid: DensityGrid
    densities: np.ndarray | None
    scalars: np.ndarray
    studentize: bool

    def take(self, rows: np.ndarray) -> "GroupStatistic":
        """Return the same statistic for some of the graphs."""
        design, scalars = self.design.take(rows), self.scalars[rows]
        densities = None if self.densities is None else self.densities[rows]
        return replace(self, design=design, densities=densities, scalars=scalars)

    def resample(
        self, n_resamples: int, seed: SeedSequence, n_jobs: int | None, verbose: int
    ) -> tuple[float, np.ndarray]:
        """Return the observed statistic and its null distribution.

        Several statistics are combined by their smallest p-value p, as -log p.
        """
        design, n_graphs = self.design, len(self.scalars)
        cells = design.n_groups * max(n_graphs, self.grid.size)
        size = max(math.ceil(_TASK_CELLS / cells), _MIN_BLOCK)
        null = null_batches(self, design, n_resamples, seed, size, n_jobs, verbose)
        table = np.vstack([self(np.arange(n_graphs)[None]), *null])
        if design.bootstrap and self.studentize:
            # The bootstrap understates the variance of a mean by (n - 1) / n.
            table[1:] /= 1 - 1 / n_graphs
        if table.shape[1] > 1:
            # Single precision makes ties of values that differ only by rounding.
            ranks = rankdata(-table.astype(np.float32), "max", axis=0)
            table = -np.log(ranks.min(axis=1, keepdims=True) / len(table))
        return float(table[0, 0]), table[1:, 0]

    def __call__(self, orders: np.ndarray) -> np.ndarray:
        """Return one row of statistics for each row order."""
        counts = self.design.group_counts(orders)
        n_groups, n_resamples, _ = counts.shape
        columns = [self._scalar_statistics(counts)]
        if self.densities is not None:
            squares = self.densities**2
            cost = min(n_groups * self.grid.size, _BLOCK_CELLS / _MIN_BLOCK)
            runs = batches([cost] * n_resamples, _BLOCK_CELLS)
            parts = [self._js(counts[:, run], self.densities, squares) for run in runs]
            columns.insert(0, np.concatenate(parts)[:, None])
        return np.hstack(columns)

    def _js(
        self, counts: np.ndarray, densities: np.ndarray, squares: np.ndarray
    ) -> np.ndarray:
        """Return the JS divergence, with Welch's correction if `studentize`.

        Under equal mean densities, the expected JS divergence is proportional to the
        integral of sum_k Var(mean density k) / pooled density. Resampling from the
        pooled graphs gives every group the pooled variance instead, so the divergence
        is multiplied by the ratio of the two. That ratio is 1 for groups of one size.
        """
        sizes = counts[:, :1].sum(axis=2)
        means = counts @ densities / sizes[..., None]
        divergence = self.grid.js(*means)
        divergence[divergence < _LEAST_SPREAD] = 0.0
        if not self.studentize or np.ptp(sizes) == 0:
            return divergence
        variances = _variances(counts, means, squares) / (means.mean(axis=0) + 1e-300)
        spreads = self.grid.integral(variances) + _LEAST_SPREAD
        pooled = np.average(spreads, axis=0, weights=sizes[:, 0] - 1)
        welch = np.average(spreads, axis=0, weights=1 / sizes[:, 0])
        return divergence * pooled / welch

    def _scalar_statistics(self, counts: np.ndarray) -> np.ndarray:
        """Return the variance of the group means, or Welch's t squared."""
        unit = np.abs(self.scalars).max(axis=0) + 1e-300 if self.studentize else 1.0
        values = (self.scalars - self.scalars.mean(axis=0)) / unit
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
