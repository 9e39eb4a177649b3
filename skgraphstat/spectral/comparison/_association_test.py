"""`SpectralAssociationTest`: do graphs change with a score?"""

from typing import Any, Self

import numpy as np

from ..._base import GraphEstimator, as_pandas, check_graphs, check_number, check_option
from ..._runtime import RandomStateLike, as_seed
from ..._stats import monte_carlo_pvalue
from ..._stats._read_design import read_design
from ..._stats._resampling import MAX_RESAMPLES
from ._regression import with_curved_covariates
from ._study import (
    STATISTICS,
    SpectralStudy,
    js_features,
    smooth_for_test,
    warn_of_sizes,
)


class SpectralAssociationTest(GraphEstimator):
    """Test whether graphs' spectral densities change with a score, such as age.

    The density at each point is regressed on the score and any covariates. The slopes
    are pooled in the metric of the Jensen-Shannon divergence. The part of the score
    that the covariates do not explain is permuted, and its signs are flipped; the
    larger of the two p-values is reported. For groups, use :class:`JSBootstrapTest`.

    Parameters
    ----------
    n_resamples : int, default=999
    statistic : {"js", "combined", "entropy"}, default="js"
        What is regressed: the density, the entropy or, for "combined", the density,
        the second to fourth spectral moments and the largest eigenvalue. Their smallest
        p-value is then corrected by the same resamples.
    bandwidth, bandwidth_factor, scale, matrix, solver, tol, weight
        As in :class:`SpectralDensity`.
    random_state : int, numpy random generator or None, default=None
    n_jobs : int, optional
    verbose : int, default=0
        Whether to show a progress bar.

    Attributes
    ----------
    pvalue_ : float
        ``(1 + sum(null_distribution_ >= statistic_)) / (1 + n_resamples)``.
    statistic_ : float
    null_distribution_ : ndarray of shape (n_resamples,)
        The statistic under permutations or sign flips, whichever gave `pvalue_`.
    r_squared_ : float
        The share of the densities' variation that the score explains, out of what the
        strata and covariates leave. Chance alone explains about ``1 / n_graphs``.
    grid_, density_ : ndarray of shape (n_points,)
        The grid, and the graphs' mean density.
    slope_, slope_stderr_ : ndarray of shape (n_points,)
        The change in density for each unit of the score, and its standard error.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import SpectralAssociationTest
    >>> ages = range(20, 80, 2)
    >>> graphs = [nx.watts_strogatz_graph(60, 6, age / 200, age) for age in ages]
    >>> SpectralAssociationTest(random_state=0).fit(graphs, ages).pvalue_
    0.001
    """

    def __init__(
        self,
        n_resamples: int = 999,
        *,
        statistic: str = "js",
        bandwidth: str | float = "silverman",
        bandwidth_factor: float = 1.0,
        scale: str | None = "auto",
        matrix: str = "adjacency",
        solver: str = "auto",
        tol: float = 0.02,
        weight: str | None = "weight",
        random_state: RandomStateLike = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_resamples = n_resamples
        self.statistic = statistic
        self.bandwidth = bandwidth
        self.bandwidth_factor = bandwidth_factor
        self.scale = scale
        self.matrix = matrix
        self.solver = solver
        self.tol = tol
        self.weight = weight
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, strata: Any = None, covariates: Any = None) -> Self:
        """Run the test.

        Parameters
        ----------
        X : collection of graphs
        y : array-like of shape (n_graphs,)
            Each graph's score.
        strata : array-like or DataFrame with a row for each graph, optional
            Each graph's site or subject. Graphs are then compared only with those that
            agree in every column.
        covariates : array-like or DataFrame with a row for each graph, optional
            What to adjust for. Text and categorical columns are factors.

        Returns
        -------
        self
        """
        check_number("n_resamples", self.n_resamples, 1, MAX_RESAMPLES, integer=True)
        check_option("statistic", self.statistic, STATISTICS)
        seed = as_seed(self.random_state)
        graphs = check_graphs(X, weight=self.weight, allow_bipartite=True)
        arguments = map(as_pandas, (X, y, strata, covariates))
        design = read_design(*arguments, n_rows=len(graphs), target="score")
        if design.residual_freedom < 1:
            raise ValueError(
                f"A line fits {len(graphs)} graphs exactly, so it cannot be tested. "
                "Pass more graphs."
            )
        warn_of_sizes(graphs, design, self)
        smoothed = smooth_for_test(graphs, self, seed)
        study = SpectralStudy.of(design, smoothed, self.statistic)
        self.statistic_, self.null_distribution_ = study.resample(
            self.n_resamples, seed, self.n_jobs, self.verbose
        )
        self.pvalue_ = monte_carlo_pvalue(self.statistic_, self.null_distribution_)

        design, (_, _, grid, densities) = with_curved_covariates(design), smoothed
        (contrast,) = design.effect_basis.T
        features = design.residuals(js_features(grid, densities))
        total = max((features**2).sum(), 1e-14)  # Less is rounding error.
        self.r_squared_ = float(((contrast @ features) ** 2).sum() / total)
        self.grid_, self.density_ = grid.points, densities.mean(axis=0)
        residuals, length = design.residuals(densities), contrast @ design.target
        residuals -= np.outer(contrast, effect := contrast @ residuals)
        variance = contrast**2 @ residuals**2 * len(graphs) / design.residual_freedom
        self.slope_, self.slope_stderr_ = effect / length, np.sqrt(variance) / length
        self._score_deviation = float(design.target.std())
        return self
