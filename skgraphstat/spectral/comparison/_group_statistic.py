"""Statistics that compare groups of graphs, and their null distributions.

A resample is a matrix that counts how often each graph stands in each group, so every
group mean of every resample comes from one matrix product.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator, SeedSequence
from scipy.stats import rankdata

from ..._runtime import batches, child_seed, parallel_map
from ..density._grid import DensityGrid

_TASK_CELLS = 2**21  # resamples times groups times columns (or graphs) in one task
_BLOCK_CELLS = 2**15  # the same in one step, to stay in the processor's cache
_MIN_BLOCK = 16  # resamples, so that the product is worth reading the densities for
_LEAST_SPREAD = 1e-14  # identical graphs differ by rounding, which is not evidence


@dataclass(frozen=True)
class GroupStatistic:
    """What is compared: densities by JS, and each column of `scalars` by its means."""

    grid: DensityGrid
    densities: np.ndarray | None
    scalars: np.ndarray
    studentize: bool

    def take(self, rows: np.ndarray) -> "GroupStatistic":
        densities = None if self.densities is None else self.densities[rows]
        return GroupStatistic(self.grid, densities, self.scalars[rows], self.studentize)

    def statistics(self, counts: np.ndarray) -> np.ndarray:
        """Turn counts by group, resample and graph into one row a resample."""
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
        """Return JS; studentized, times the groups' pooled spread over Welch's.

        Under equal mean densities, JS is on average proportional to Welch's spread: the
        integral of sum_k Var(mean density k) / pooled density. Resampling from the
        pooled graphs knows only the pooled one. For equal groups the two are the same.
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
        return (
            divergence * pooled / np.average(spreads, axis=0, weights=1 / sizes[:, 0])
        )

    def _scalar_statistics(self, counts: np.ndarray) -> np.ndarray:
        """Return the variance of the group means; studentized, Welch's t squared."""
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

    A bootstrap's repeats would otherwise shrink it just where they inflate the
    difference of the means, and cost power.
    """
    shares = counts / counts[:, :1].sum(axis=2, keepdims=True)
    distinct = np.maximum(1 - (shares**2).sum(axis=2, keepdims=True), 1e-3)
    return np.maximum(shares @ squares - means**2, 0.0) / distinct


@dataclass(frozen=True)
class ResamplingDesign:
    """Each graph's group and stratum, as codes from 0, and how to resample them."""

    groups: np.ndarray
    strata: np.ndarray
    bootstrap: bool

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def mixed(self) -> bool:
        """Whether some stratum holds more than one group."""
        cells = np.unique(self.strata * self.n_groups + self.groups)
        return len(cells) > len(np.unique(self.strata))

    def take(self, rows: np.ndarray) -> "ResamplingDesign":
        groups = np.unique(self.groups[rows], return_inverse=True)[1]
        return ResamplingDesign(groups, self.strata[rows], self.bootstrap)

    def counts(self, picks: np.ndarray) -> np.ndarray:
        """Count the graphs that resamples put in each place, by that place's group."""
        n_resamples, n_graphs = picks.shape
        cells = (self.groups * n_resamples + np.arange(n_resamples)[:, None]) * n_graphs
        counts = np.bincount(
            (cells + picks).ravel(), minlength=self.n_groups * picks.size
        )
        return counts.reshape(self.n_groups, *picks.shape).astype(float)

    def draw(self, n_resamples: int, rng: Generator) -> np.ndarray:
        shape = (n_resamples, len(self.groups))
        if self.bootstrap:
            return rng.integers(len(self.groups), size=shape)
        picks = np.empty(shape, dtype=np.intp)
        places = np.argsort(self.strata, kind="stable")
        picks[:, places] = np.argsort(self.strata + rng.random(shape), axis=1)
        return picks


def resample(
    comparison: GroupStatistic,
    design: ResamplingDesign,
    n_resamples: int,
    seed: SeedSequence,
    n_jobs: int | None,
    verbose: int,
) -> tuple[float, np.ndarray]:
    """Return the observed statistic and its null distribution.

    Several statistics are combined by their smallest p-value p, as -log p.
    """
    n_graphs = len(design.groups)
    observed = comparison.statistics(design.counts(np.arange(n_graphs)[None]))
    cost = design.n_groups * max(n_graphs, comparison.grid.size)
    runs = batches([min(cost, _TASK_CELLS / _MIN_BLOCK)] * n_resamples, _TASK_CELLS)
    null = parallel_map(
        partial(_null_statistics, comparison, design),
        [(run.stop - run.start, child_seed(seed, run.start)) for run in runs],
        n_jobs=n_jobs,
        verbose=verbose,
        description="Resamples",
    )
    table = np.vstack([observed, *null])
    if table.shape[1] > 1:
        ranks = rankdata(
            -table.astype(np.float32), "max", axis=0
        )  # ties within rounding
        table = -np.log(ranks.min(axis=1, keepdims=True) / len(table))
    return float(table[0, 0]), table[1:, 0]


def _null_statistics(
    comparison: GroupStatistic, design: ResamplingDesign, task: tuple[int, SeedSequence]
) -> np.ndarray:
    n_resamples, seed = task
    picks = design.draw(n_resamples, np.random.default_rng(seed))
    statistics = comparison.statistics(design.counts(picks))
    if design.bootstrap and comparison.studentize:
        # Resampled means vary by (n - 1) / n of what distinct graphs lead one to
        # expect.
        statistics /= 1 - 1 / len(design.groups)
    return statistics
