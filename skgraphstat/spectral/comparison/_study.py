"""What the tests of many graphs share: their data, and the choice of statistic."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import SeedSequence
from scipy.stats import rankdata

from ..._stats._design import StudyDesign
from ..._stats._resampling import null_batches
from ...graph import GraphData
from ..density._grid import DensityGrid
from ..density._smoothing import SmoothedSpectra, smooth_spectra
from ..density._spectrum import Spectrum
from ._group_statistic import GroupMeansStatistic, JSStatistic
from ._regression import RegressionStatistic, with_curved_covariates

Statistic = Callable[[np.ndarray], np.ndarray]  # from row orders to a row for each

STATISTICS = ("js", "combined", "entropy")
_DENSITY_OPTIONS = ("bandwidth", "bandwidth_factor", "scale", "matrix", "solver", "tol")
# Resamples times model columns times grid points (or graphs), in one parallel task.
_TASK_CELLS = 2**21
_TIE = 1e-7  # Statistics that agree to this relative precision are equal.
_MIN_TASK = 16  # With fewer resamples, a task's time would go on reading the densities.


def smooth_for_test(
    graphs: Sequence[GraphData], test: Any, seed: SeedSequence
) -> SmoothedSpectra:
    """Return the densities that the estimator `test` asks for."""
    names = (*_DENSITY_OPTIONS, "n_jobs", "verbose")
    options = {name: getattr(test, name) for name in names}
    return smooth_spectra(graphs, independent=True, random_state=seed, **options)


@dataclass(frozen=True)
class SpectralStudy:
    """A design, and what is tested: `densities`, and each column of `scalars`."""

    design: StudyDesign
    grid: DensityGrid
    densities: np.ndarray | None
    scalars: np.ndarray
    studentize: bool = True
    bootstrap: bool = False

    @classmethod
    def of(
        cls,
        design: StudyDesign,
        smoothed: SmoothedSpectra,
        statistic: str,
        **options: bool,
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
        """Whether the first or only statistic is a `RegressionStatistic`.

        Permuting the JS divergence is robust to unequal variances only for two groups
        that are of equal size in every stratum.
        """
        if self._is_adjusted:
            return True
        if self.bootstrap or not self.studentize or self.densities is None:
            return False
        groups, strata = self.design.groups, self.design.strata
        sizes = np.zeros((strata.max() + 1, groups.max() + 1))
        np.add.at(sizes, (strata, groups), 1)
        return sizes.shape[1] > 2 or bool(np.ptp(sizes, axis=1).any())

    def resample(
        self, n_resamples: int, seed: SeedSequence, n_jobs: int | None, verbose: int
    ) -> tuple[float, np.ndarray]:
        """Return the observed statistic and its null distribution.

        Several statistics are combined by their smallest p-value p, as -log p.
        """
        n_graphs, draws = self.design.n_rows, self.design.resampling(self.bootstrap)
        statistic = partial(_side_by_side, self._statistics())
        n_columns = draws.n_groups + self.design.covariates.shape[1]
        cells = n_columns * max(n_graphs, self.grid.size)
        size = max(math.ceil(_TASK_CELLS / cells), _MIN_TASK)
        null = null_batches(statistic, draws, n_resamples, seed, size, n_jobs, verbose)
        table = np.vstack([statistic(np.arange(n_graphs)[None]), *null])
        if self.bootstrap and self.studentize:
            # The bootstrap understates the variance of a mean by (n - 1) / n.
            table[1:] /= 1 - 1 / n_graphs
        # A resample that repeats the observed split must tie with it despite rounding.
        table = np.where(np.isclose(table, table[0], _TIE, 0.0), table[0], table)
        if table.shape[1] > 1:
            ranks = rankdata(-table, "max", axis=0)
            table = -np.log(ranks.min(axis=1, keepdims=True) / len(table))
        return float(table[0, 0]), table[1:, 0]

    @property
    def _is_adjusted(self) -> bool:
        return self.design.classes is None or self.design.covariate_basis.size > 0

    def _statistics(self) -> list[Statistic]:
        design = with_curved_covariates(self.design)
        draws, statistics = design.resampling(self.bootstrap), list[Statistic]()
        if self.densities is not None and self.by_regression:
            features = js_features(self.grid, self.densities)
            statistics += [RegressionStatistic.of(design, features)]
        elif self.densities is not None:
            statistics += [
                JSStatistic(draws, self.grid, self.densities, self.studentize)
            ]
        if self._is_adjusted:
            statistics += [
                RegressionStatistic.of(design, c[:, None]) for c in self.scalars.T
            ]
        elif self.scalars.size:
            statistics += [GroupMeansStatistic(draws, self.scalars, self.studentize)]
        return statistics


def js_features(grid: DensityGrid, densities: np.ndarray) -> np.ndarray:
    """Return rows whose squared distances are 8 times JS divergences, to second order.

    Square roots of the densities would do that too. But their mean depends on how much
    the graphs vary, so groups with one mean density would be found to differ.
    """
    return densities * np.sqrt(grid.weights / (densities.mean(axis=0) + grid.tiny))


def _side_by_side(statistics: list[Statistic], orders: np.ndarray) -> np.ndarray:
    return np.hstack([statistic(orders) for statistic in statistics])


def _moments(spectrum: Spectrum) -> list[float]:
    """Return the second to fourth moments, and the largest eigenvalue."""
    moments = [spectrum.masses @ spectrum.values**power for power in (2, 3, 4)]
    if abs(moments[1]) < 1e-10 * moments[0] ** 1.5:  # 0 up to rounding
        moments[1] = 0.0
    return [*moments, spectrum.values[-1]]


def _in_own_units(columns: np.ndarray) -> np.ndarray:
    largest = np.abs(columns).max(axis=0)
    return columns / np.where(largest > 0, largest, 1.0)
