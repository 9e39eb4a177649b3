"""`JSBootstrapTest`: do groups of graphs differ?"""

import itertools
import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.stats import kruskal
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ..._base import GraphEstimator, check_graphs, check_number, check_option
from ..._runtime import RandomStateLike, as_seed, child_seed
from ..._stats import adjust_pvalues, check_correction, monte_carlo_pvalue
from ..._stats._resampling import MAX_RESAMPLES, ResamplingDesign
from ..density._smoothing import smooth_spectra
from ..density._spectrum import Spectrum
from ._group_statistic import GroupStatistic

_RESAMPLINGS = ("auto", "bootstrap", "permutation")
_DENSITY_OPTIONS = ("bandwidth", "bandwidth_factor", "scale", "matrix", "solver", "tol")


class JSBootstrapTest(ClassifierMixin, GraphEstimator):
    """Test whether groups of graphs have the same spectral density.

    The evidence is the Jensen-Shannon divergence of the groups' mean densities: the
    mean of their KL divergences from their average, for any number of groups.

    Parameters
    ----------
    n_resamples : int, default=999
    resampling : {"auto", "bootstrap", "permutation"}, default="auto"
        "auto" is the bootstrap from the pooled graphs or, if :meth:`fit` is given
        `strata`, permutation within them.
    studentize : bool, default=True
        Whether to allow for unequal variances, as Welch's t test does. Without this, a
        small group of high variance is found to differ from a large group of low
        variance too often. False gives the test of Takahashi and others (2012).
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
    statistic_ : float
    null_distribution_ : ndarray of shape (n_resamples,)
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

    def fit(self, X: Any, y: Any, strata: Any = None) -> Self:
        """Run the test.

        Parameters
        ----------
        X : collection of graphs
        y : array-like of shape (n_graphs,)
            Each graph's group.
        strata : array-like of shape (n_graphs,), optional
            Each graph's site or pair. Graphs are then compared only within them.

        Returns
        -------
        self
        """
        check_number("n_resamples", self.n_resamples, 1, MAX_RESAMPLES, integer=True)
        check_option("resampling", self.resampling, _RESAMPLINGS)
        check_option("studentize", self.studentize, (True, False))
        check_option("statistic", self.statistic, ("js", "combined", "entropy"))
        seed = as_seed(self.random_state)
        graphs = check_graphs(X, weight=self.weight, allow_bipartite=True)
        _check_order(X=X, y=y, strata=strata)
        classes, design = self._design(len(graphs), y, strata)
        if strata is None and self.scale == "auto" and self.matrix == "adjacency":
            _warn_of_sizes(np.array([graph.n_nodes for graph in graphs]), design)

        options = {name: getattr(self, name) for name in _DENSITY_OPTIONS}
        solver, spectra, grid, densities = smooth_spectra(
            graphs,
            random_state=seed,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
            **options,
        )
        entropies = grid.entropy(densities)
        if self.statistic == "entropy":
            curves, scalars = None, entropies[:, None]
        else:
            combined, curves = self.statistic == "combined", densities
            scalars = np.array([_moments(s) if combined else [] for s in spectra])
        statistic = GroupStatistic(design, grid, curves, scalars, self.studentize)
        observed, null = statistic.resample(
            self.n_resamples, seed, self.n_jobs, self.verbose
        )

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
        self._solver, self._statistic, self._seed = solver, statistic, seed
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
            ``pvalue`` and ``adjusted_pvalue``. The last two are NaN for groups that
            share no stratum, which cannot be compared.
        """
        check_is_fitted(self)
        check_correction(correction)
        rows, n_resamples = [], len(self.null_distribution_)
        for a, b in itertools.combinations(range(len(self.classes_)), 2):
            pair = self._statistic.take(np.isin(self._statistic.design.groups, (a, b)))
            statistic, null = pair.resample(
                n_resamples, child_seed(self._seed, a, b), self.n_jobs, self.verbose
            )
            divergence = float(pair.grid.js(*self.densities_[[a, b]]))
            comparable = pair.design.has_mixed_stratum
            pvalue = monte_carlo_pvalue(statistic, null) if comparable else np.nan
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
        graphs, grid = (
            check_graphs(X, weight=self.weight, allow_bipartite=True),
            self._statistic.grid,
        )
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
        predicted = self.predict(X)
        # scikit-learn's accuracy refuses groups named by fractions, such as doses.
        labels, codes = _encode("y", y, len(predicted))
        return float(np.average(predicted == labels[codes], weights=sample_weight))

    def _design(
        self, n_graphs: int, y: Any, strata: Any
    ) -> tuple[np.ndarray, ResamplingDesign]:
        classes, groups = _encode("y", y, n_graphs)
        sizes = np.bincount(groups)
        if len(classes) < 2:
            raise ValueError(f"y has only one group, {classes[0]}. Pass two or more.")
        if sizes.min() < 2:
            raise ValueError(
                f"Group {classes[sizes.argmin()]} has one graph, so its variance is "
                "unknown. To compare single graphs under a model, use parameter_test."
            )
        if strata is None:
            bootstrap = self.resampling != "permutation"
            return classes, ResamplingDesign(groups, np.zeros_like(groups), bootstrap)
        if self.resampling == "bootstrap":
            raise ValueError(
                'resampling="bootstrap" pools all the graphs, so it cannot respect '
                'strata. Use resampling="auto", which permutes within them.'
            )
        _, codes = _encode("strata", strata, n_graphs)
        design = ResamplingDesign(groups, codes, bootstrap=False)
        if not design.has_mixed_stratum:
            raise ValueError(
                "No stratum holds more than one group, so the effect of the groups is "
                "confounded with the strata. Pass sites or pairs that the groups share."
            )
        return classes, design


def _check_order(**arguments: Any) -> None:
    """Refuse pandas objects that list the same labels in different orders."""
    indexes = [
        (name, value.index)
        for name, value in arguments.items()
        if isinstance(value, pd.Series | pd.DataFrame)
    ]
    for (first, index), (second, other) in itertools.combinations(indexes, 2):
        if not index.equals(other) and set(index) == set(other):
            raise ValueError(
                f"{first} and {second} have the same index in different orders. Pass "
                f"{second}.loc[{first}.index] to match them by label, or "
                f"{second}.to_numpy() to match them by position."
            )


def _encode(name: str, labels: Any, n_graphs: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct labels, and each graph's place among them."""
    if np.shape(labels) not in ((n_graphs,), (n_graphs, 1)):
        raise ValueError(
            f"{name} must have one label for each of the {n_graphs} graphs; got "
            f"{'None' if labels is None else f'shape {np.shape(labels)}'}."
        )
    missing = pd.isna(np.asarray(labels, dtype=object)).ravel()
    if missing.any():
        raise ValueError(
            f"{name} is missing for graph {missing.argmax()}. Label it or drop it."
        )
    codes, distinct = pd.factorize(np.ravel(np.asarray(labels)), sort=True)
    return distinct, codes


def _moments(spectrum: Spectrum) -> list[float]:
    """Return the second to fourth moments, and the largest eigenvalue."""
    moments = [spectrum.masses @ spectrum.values**power for power in (2, 3, 4)]
    if abs(moments[1]) < 1e-10 * moments[0] ** 1.5:  # 0 up to rounding
        moments[1] = 0.0
    return [*moments, spectrum.values[-1]]


def _warn_of_sizes(n_nodes: np.ndarray, design: ResamplingDesign) -> None:
    if np.ptp(n_nodes) == 0:
        return
    sizes = [n_nodes[design.groups == group] for group in range(design.n_groups)]
    apart = max(map(min, sizes)) > min(map(max, sizes))
    if apart or kruskal(*sizes).pvalue < 0.05:
        means = ", ".join(f"{group.mean():.4g}" for group in sizes)
        warnings.warn(
            f"The groups differ in their number of nodes (means {means}), and size "
            "alone shifts spectra. For sparse graphs use scale=None; or compare "
            "graphs of like size, by passing classes of size as strata.",
            stacklevel=3,
        )
