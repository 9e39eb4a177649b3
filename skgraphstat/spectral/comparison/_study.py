"""What the tests of many graphs share: their data, and the choice of statistic."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import SeedSequence
from scipy.special import fdtrc
from scipy.stats import rankdata

from ..._runtime import child_seed, warn
from ..._stats import monte_carlo_pvalue
from ..._stats._design import StudyDesign
from ..._stats._resampling import ResamplingDesign, flip_batches, null_batches
from ...graph import GraphData
from ..density._grid import DensityGrid
from ..density._smoothing import SmoothedSpectra, smooth_spectra
from ..density._spectrum import Spectrum
from ._group_statistic import GroupMeansStatistic, JSStatistic
from ._regression import RegressionStatistic, with_curved_covariates

Statistic = Callable[[np.ndarray], np.ndarray]  # a row for each order or set of signs

STATISTICS = ("js", "combined", "entropy")
_DENSITY_OPTIONS = ("bandwidth", "bandwidth_factor", "scale", "matrix", "solver", "tol")
# Resamples times model columns times grid points (or graphs), in one parallel task.
_TASK_CELLS = 2**21
_TIE = 1e-7  # Statistics that agree to this relative precision are equal.
_MIN_TASK = 16  # With fewer resamples, a task's time would go on reading the densities.
# Sizes are a confounder only if y explains this share of their variance.
_SIZE_SHARE = 0.01


def smooth_for_test(
    graphs: Sequence[GraphData], test: Any, seed: SeedSequence
) -> SmoothedSpectra:
    """Return the densities that the estimator `test` asks for."""
    names = (*_DENSITY_OPTIONS, "n_jobs", "verbose")
    options = {name: getattr(test, name) for name in names}
    return smooth_spectra(graphs, independent=True, random_state=seed, **options)


def warn_of_sizes(graphs: Sequence[GraphData], design: StudyDesign, test: Any) -> None:
    """Warn if the number of nodes follows `y`, given the covariates and strata."""
    sizes = np.array([[graph.n_nodes] for graph in graphs], dtype=float)
    is_scaled = test.scale == "auto" and test.matrix == "adjacency"
    if not is_scaled or np.ptp(sizes) == 0 or design.residual_freedom < 1:
        return
    residuals, basis = design.residuals(sizes), design.effect_basis
    explained = np.square(basis.T @ residuals).sum()
    if explained < _SIZE_SHARE * len(sizes) * sizes.var():
        return
    left = max(np.square(residuals).sum() - explained, 1e-12 * explained)
    n_effects, freedom = basis.shape[1], design.residual_freedom
    if fdtrc(n_effects, freedom, explained / n_effects / (left / freedom)) < 0.05:
        found = "The score follows the graphs'"
        if design.classes is not None:
            found = "The groups differ in their"
        warn(
            f"{found} number of nodes, which runs from {sizes.min():.0f} to "
            f"{sizes.max():.0f}, and size alone shifts spectra. For sparse graphs use "
            "scale=None; or pass the sizes as covariates, or size classes as strata."
        )


@dataclass(frozen=True)
class SpectralStudy:
    """A design, and what is tested: `densities`, and each column of `scalars`."""

    design: StudyDesign
    grid: DensityGrid
    densities: np.ndarray | None
    scalars: np.ndarray
    studentize: bool = True
    resampling: str = "auto"

    @classmethod
    def of(
        cls,
        design: StudyDesign,
        smoothed: SmoothedSpectra,
        statistic: str,
        **options: Any,
    ) -> "SpectralStudy":
        _, spectra, grid, densities = smoothed
        if statistic == "entropy":
            return cls(design, grid, None, grid.entropy(densities)[:, None], **options)
        scalars = np.array(
            [_moments(s) if statistic == "combined" else [] for s in spectra]
        )
        return cls(design, grid, densities, _in_own_units(scalars), **options)

    def take(self, rows: np.ndarray) -> "SpectralStudy":
        """Return the same study of some of the graphs."""
        design, scalars = self.design.take(rows), self.scalars[rows]
        densities = None if self.densities is None else self.densities[rows]
        return replace(self, design=design, densities=densities, scalars=scalars)

    @property
    def by_regression(self) -> bool:
        """Whether the statistics are those of `RegressionStatistic`."""
        if self.design.classes is None or self.design.covariate_basis.size:
            return True
        has_densities = self.densities is not None
        return has_densities and self.studentize and self.resampling != "bootstrap"

    def resample(
        self, n_resamples: int, seed: SeedSequence, n_jobs: int | None, verbose: int
    ) -> tuple[float, np.ndarray]:
        """Return the observed statistic and its null distribution.

        By default, a regression is tested by permutations and by sign flips, and the
        null distribution is the one that gives the larger p-value.
        """
        n_graphs, bootstrap = self.design.n_rows, self.resampling == "bootstrap"
        draws = self.design.resampling(bootstrap)
        regressions = self._regressions() if self.by_regression else []
        statistic = partial(_side_by_side, regressions or self._comparisons(draws))
        n_columns = draws.n_groups + self.design.covariates.shape[1]
        cells = n_columns * max(n_graphs, self.grid.size)
        size = max(math.ceil(_TASK_CELLS / cells), _MIN_TASK)
        observed = statistic(np.arange(n_graphs)[None])
        null = null_batches(statistic, draws, n_resamples, seed, size, n_jobs, verbose)
        if bootstrap and self.studentize:
            # The bootstrap understates the variance of a mean by (n - 1) / n.
            null = [batch / (1 - 1 / n_graphs) for batch in null]
        nulls = [null]
        if regressions and self.resampling == "auto":
            flipped = partial(_side_by_side, [each.flipped for each in regressions])
            own = child_seed(seed, n_resamples)  # No batch of permutations has it.
            nulls += [
                flip_batches(flipped, n_graphs, n_resamples, own, size, n_jobs, verbose)
            ]
        results = [_combine(np.vstack([observed, *null])) for null in nulls]
        return max(results, key=lambda result: monte_carlo_pvalue(*result))

    def _regressions(self) -> list[RegressionStatistic]:
        design = with_curved_covariates(self.design)
        blocks = [column[:, None] for column in self.scalars.T]
        if self.densities is not None:
            blocks.insert(0, js_features(self.grid, self.densities))
        return [RegressionStatistic.of(design, block) for block in blocks]

    def _comparisons(self, draws: ResamplingDesign) -> list[Statistic]:
        statistics: list[Statistic] = []
        if self.densities is not None:
            statistics += [
                JSStatistic(draws, self.grid, self.densities, self.studentize)
            ]
        if self.scalars.size:
            statistics += [GroupMeansStatistic(draws, self.scalars, self.studentize)]
        return statistics


def _combine(table: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the first row's statistic, and those of the resamples below it.

    Several columns are combined by their smallest p-value p, as -log p.
    """
    # A resample that repeats the observed split must tie with it despite rounding.
    table = np.where(np.isclose(table, table[0], _TIE, 0.0), table[0], table)
    if table.shape[1] > 1:
        ranks = rankdata(-table, "max", axis=0)
        table = -np.log(ranks.min(axis=1, keepdims=True) / len(table))
    return float(table[0, 0]), table[1:, 0]


def js_features(grid: DensityGrid, densities: np.ndarray) -> np.ndarray:
    """Return rows whose squared distances are 8 times JS divergences, to second order.

    Square roots of the densities would do that too. But their mean depends on how much
    the graphs vary, so groups with one mean density would be found to differ.
    """
    return densities * np.sqrt(grid.weights / (densities.mean(axis=0) + grid.tiny))


def _side_by_side(statistics: Sequence[Statistic], draws: np.ndarray) -> np.ndarray:
    return np.hstack([statistic(draws) for statistic in statistics])


def _moments(spectrum: Spectrum) -> list[float]:
    """Return the second to fourth moments, and the largest eigenvalue."""
    moments = [spectrum.masses @ spectrum.values**power for power in (2, 3, 4)]
    if abs(moments[1]) < 1e-10 * moments[0] ** 1.5:  # 0 up to rounding
        moments[1] = 0.0
    return [*moments, spectrum.values[-1]]


def _in_own_units(columns: np.ndarray) -> np.ndarray:
    largest = np.abs(columns).max(axis=0)
    return columns / np.where(largest > 0, largest, 1.0)
