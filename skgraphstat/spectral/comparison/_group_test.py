"""`JSBootstrapTest`: do groups of graphs differ?"""

import itertools
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ..._base import GraphEstimator, as_pandas, check_graphs, check_number, check_option
from ..._runtime import RandomStateLike, as_seed, child_seed
from ..._stats import adjust_pvalues, check_correction, monte_carlo_pvalue
from ..._stats._read_design import check_indexes, read_design
from ..._stats._resampling import MAX_RESAMPLES
from ._study import STATISTICS, SpectralStudy, smooth_for_test, warn_of_sizes

_RESAMPLINGS = ("auto", "bootstrap", "permutation")


class JSBootstrapTest(ClassifierMixin, GraphEstimator):
    """Test whether groups of graphs have the same spectral density.

    The evidence is the Jensen-Shannon divergence of the groups' mean densities: the
    mean of their KL divergences from their average, for any number of groups. For a
    score in place of groups, use :class:`SpectralAssociationTest`.

    Parameters
    ----------
    n_resamples : int, default=999
    resampling : {"auto", "bootstrap", "permutation"}, default="auto"
        "permutation" shuffles the groups within any `strata`. "auto" also tests the
        studentized densities by sign flips, which allow each graph its own variance,
        and reports the larger p-value. "bootstrap" draws from the pooled graphs, as
        Takahashi and others (2012) do, and is too cautious in small studies.
    studentize : bool, default=True
        Whether to allow for unequal variances, as Welch's t test does. Without this, a
        small group of high variance is found to differ from a large group of low
        variance too often. False, with the bootstrap, gives the published test.
    statistic : {"js", "combined", "entropy"}, default="js"
        "combined" takes the smallest p-value of JS, the second to fourth spectral
        moments and the largest eigenvalue, and corrects it by the same resamples.
        "entropy" compares the groups' mean spectral entropies.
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
    js_divergence_ : float
        That of `densities_`, which are not adjusted for strata or covariates.
    statistic_ : float
        By default, the quadratic approximation of the JS divergence, adjusted for any
        covariates and standardised to be about 0 ± 1 under the null hypothesis.
    null_distribution_ : ndarray of shape (n_resamples,)
        The statistic under permutations or sign flips, whichever gave `pvalue_`.
    classes_ : ndarray of shape (n_groups,)
    grid_ : ndarray of shape (n_points,)
    densities_, density_stderr_ : ndarray of shape (n_groups, n_points)
        Each group's mean density, and its standard error.
    mean_entropies_ : ndarray of shape (n_groups,)
        The mean spectral entropy of each group's graphs.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import JSBootstrapTest
    >>> rewiring = [0.1] * 10 + [0.4] * 10
    >>> graphs = [nx.watts_strogatz_graph(60, 6, p, s) for s, p in enumerate(rewiring)]
    >>> groups = ["orderly"] * 10 + ["shuffled"] * 10
    >>> JSBootstrapTest(random_state=0).fit(graphs, groups).pvalue_
    0.001
    """

    def __init__(
        self,
        n_resamples: int = 999,
        *,
        resampling: str = "auto",
        studentize: bool = True,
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
        self.resampling = resampling
        self.studentize = studentize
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
            Each graph's group.
        strata : array-like or DataFrame with a row for each graph, optional
            Each graph's site or pair. Graphs are then compared only with those that
            agree in every column.
        covariates : array-like or DataFrame with a row for each graph, optional
            What to adjust for. Text and categorical columns are factors.

        Returns
        -------
        self
        """
        check_number("n_resamples", self.n_resamples, 1, MAX_RESAMPLES, integer=True)
        check_option("resampling", self.resampling, _RESAMPLINGS)
        check_option("studentize", self.studentize, (True, False))
        check_option("statistic", self.statistic, STATISTICS)
        seed = as_seed(self.random_state)
        graphs = check_graphs(X, weight=self.weight, allow_bipartite=True)
        self._check_method(strata, covariates)
        X, y, strata, covariates = map(as_pandas, (X, y, strata, covariates))
        _refuse_score(y)
        design = read_design(
            X, y, strata, covariates, n_rows=len(graphs), target="groups"
        )
        warn_of_sizes(graphs, design, self)

        smoothed = smooth_for_test(graphs, self, seed)
        study = SpectralStudy.of(
            design,
            smoothed,
            self.statistic,
            studentize=self.studentize,
            resampling=self.resampling,
        )
        observed, null = study.resample(
            self.n_resamples, seed, self.n_jobs, self.verbose
        )

        solver, _, grid, densities = smoothed
        classes, entropies = np.asarray(design.classes), grid.entropy(densities)
        members = [design.groups == group for group in range(len(classes))]
        self.statistic_, self.null_distribution_ = observed, null
        self.pvalue_ = monte_carlo_pvalue(observed, null)
        self.classes_, self.grid_ = classes, grid.points
        self.densities_ = np.array([densities[rows].mean(axis=0) for rows in members])
        self.density_stderr_ = np.array(
            [densities[rows].std(axis=0) / np.sqrt(rows.sum() - 1) for rows in members]
        )
        self.mean_entropies_ = np.array([entropies[rows].mean() for rows in members])
        self.js_divergence_ = float(grid.js(*self.densities_))
        self._solver, self._study, self._seed = solver, study, seed
        return self

    def pairwise(self, correction: str | None = "holm") -> pd.DataFrame:
        """Run the same test on each pair of groups.

        Parameters
        ----------
        correction : {"holm", "bonferroni", "bh", "by", "storey"}, default="holm"
            The correction for the number of pairs, or None.

        Returns
        -------
        pandas.DataFrame
            One row a pair: ``group_1``, ``group_2``, ``js_divergence``, ``statistic``,
            ``pvalue`` and ``adjusted_pvalue``. The last three are NaN for groups that
            cannot be compared, because the strata or covariates tell them apart.
        """
        check_is_fitted(self)
        check_correction(correction)
        rows, n_resamples = [], len(self.null_distribution_)
        for a, b in itertools.combinations(range(len(self.classes_)), 2):
            pair = self._study.take(np.isin(self._study.design.groups, (a, b)))
            statistic = pvalue = np.nan
            if pair.design.effect_basis.size and pair.design.residual_freedom > 0:
                seed = child_seed(self._seed, a, b)
                statistic, null = pair.resample(
                    n_resamples, seed, self.n_jobs, self.verbose
                )
                pvalue = monte_carlo_pvalue(statistic, null)
            divergence = float(pair.grid.js(*self.densities_[[a, b]]))
            rows.append((*self.classes_[[a, b]], divergence, statistic, pvalue))
        columns = ["group_1", "group_2", "js_divergence", "statistic", "pvalue"]
        table = pd.DataFrame(rows, columns=columns)
        tested = table["pvalue"].dropna()
        adjusted = adjust_pvalues(tested.to_numpy(), correction)
        return table.assign(adjusted_pvalue=pd.Series(adjusted, tested.index))

    def predict(self, X: Any) -> np.ndarray:
        """Return the group whose mean density is nearest to each graph's, by JS.

        Parameters
        ----------
        X : graph or collection of graphs

        Returns
        -------
        ndarray of shape (n_graphs,)
        """
        check_is_fitted(self)
        graphs = check_graphs(X, weight=self.weight, allow_bipartite=True)
        grid = self._study.grid
        spectra = self._solver.spectra(graphs, self.n_jobs, self.verbose)
        densities = grid.densities(spectra, self._solver.bandwidth)
        divergences = [grid.js(densities, mean) for mean in self.densities_]
        return self.classes_[np.argmin(divergences, axis=0)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of graphs that :meth:`predict` puts in their own group.

        Parameters
        ----------
        X : graph or collection of graphs
        y : array-like of shape (n_graphs,)
        sample_weight : array-like of shape (n_graphs,), optional

        Returns
        -------
        float
        """
        check_indexes(X=as_pandas(X), y=as_pandas(y))
        predicted, labels = self.predict(X), np.ravel(as_pandas(y))
        if labels.shape != predicted.shape or pd.isna(labels).any():
            raise ValueError(
                f"y must have one label for each of the {len(predicted)} graphs."
            )
        # scikit-learn's accuracy refuses groups named by fractions, such as doses.
        return float(np.average(predicted == labels, weights=sample_weight))

    def _check_method(self, strata: Any, covariates: Any) -> None:
        if self.resampling == "bootstrap" and not (
            strata is None and covariates is None
        ):
            raise ValueError(
                'resampling="bootstrap" pools all the graphs, so it cannot respect '
                'strata or covariates. Use resampling="auto", which permutes.'
            )
        if not self.studentize and covariates is not None:
            raise ValueError(
                "studentize=False is the plain JS divergence, which cannot be adjusted "
                "for covariates. Use studentize=True."
            )


def _refuse_score(y: Any) -> None:
    """Name the right call if `y` has values that occur once, as a score does."""
    values = pd.Series(np.ravel(np.asarray(y, dtype=object))).infer_objects()
    counts = values.value_counts()
    if len(values) == len(counts) > 1 and values.dtype.kind not in "iuf":
        raise ValueError(
            "Each group has one graph, so its variance is unknown. If the graphs were "
            "estimated from tables, compare those with NetworkComparisonTest. To "
            "compare single graphs under a model, use parameter_test."
        )
    if values.dtype.kind in "iuf" and (counts == 1).sum() > 1:
        raise ValueError(
            f"y has {len(counts)} different numbers, of which {(counts == 1).sum()} "
            "occur once, so it does not name groups. For a score, use "
            "SpectralAssociationTest. For one graph from each group, use "
            "NetworkComparisonTest on the tables behind them, or else parameter_test."
        )
