"""`JointGraphicalLasso`: sparse Gaussian graphical models of several groups."""

from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from ..._base import check_number, check_option
from ..._runtime import parallel_map, warn
from .._base import VariablePairs
from .._groups import GroupNetworksEstimator, estimate_groups, read_groups
from .._validation import read_samples
from ..estimate._estimate import (
    CorrelationEstimate,
    check_estimate_parameters,
    estimate_correlations,
)
from ..lasso._input import from_estimate
from ..lasso._pruning import EdgePruner
from ..lasso._solver import precision_edges
from ._kernels import FUSED, GROUP
from ._problem import JointProblem
from ._pruning import PatternPruner
from ._selection import JointSearch
from ._solver import JointSolver

# The solver holds some tens of arrays of groups x variables x variables numbers.
MAX_ENTRIES = 50_000_000
MAX_VARIABLES = 5000
_KINDS = {"fused": FUSED, "group": GROUP}


class JointGraphicalLasso(GroupNetworksEstimator):
    """Estimate a network for each group, letting the groups borrow from each other.

    The joint graphical lasso (Danaher, Wang and Witten, JRSS B 76, 2014) minimises
    ``sum(w[k] (trace(S[k] T[k]) - log det(T[k]))) + alpha sum(|T|) + coupling P(T)``
    over the groups' precision matrices T. ``S[k]`` is group k's correlation matrix and
    ``w[k]`` its size divided by the mean size. Diagonals are not penalised.

    It estimates the networks. To test whether they differ, use
    :class:`NetworkComparisonTest`.

    Parameters
    ----------
    alpha : "ebic" or float, default="ebic"
        The positive penalty on edges, or "ebic" to choose it by the extended BIC.
    coupling : "ebic" or float, default="ebic"
        The penalty that makes the networks alike. 0 fits them separately.
    penalty : {"fused", "group"}, default="fused"
        With "fused", P sums the absolute differences between every two groups'
        entries, so edges tend to have equal strengths. With "group", it sums the
        Euclidean length of each pair's entries, so edges tend to be in the same places
        but may differ in strength and sign.
    refit : "auto" or bool, default="auto"
        Whether to drop the penalties once the edges are chosen, and prune the edges
        that the likelihood does not need. Fused entries stay equal. "auto" does so if
        either penalty is "ebic", since that is the model which the criterion scores.
    method : str, default="auto"
        The kind of correlation, as in :class:`GraphicalLassoNetwork`. "auto" is
        "pearson" if both penalties are numbers or all groups look Gaussian, and
        otherwise "nonparanormal".
    gamma : float, default=0.5
        The weight of the extended BIC's extra cost for each pair that has an edge.
    time_series : "auto" or bool, default="auto"
        Whether the extended BIC uses each group's effective sample size.
    tol : float, default=5e-4
        The largest violation of the optimality conditions, on the scale of
        correlations. For an `alpha` below 0.1 it is reduced in proportion.
    max_iter : int, default=20_000
        The maximum number of iterations. About five are usually needed, but nearly
        collinear columns at a tiny alpha take thousands.
    n_jobs : int, default=None
        The number of workers for the search, as in joblib.
    verbose : int, default=0
        Whether to show the search's progress.

    Attributes
    ----------
    classes_ : ndarray of shape (n_groups,)
        The groups' labels, in the order of the other attributes.
    graphs_ : list of GraphData
        Each group's unweighted network, with ``partial_correlation`` on its edges.
    edges_ : pandas.DataFrame
        A row for each pair with an edge in any group: ``source``, ``target``, a
        ``partial_correlation_<group>`` for each group, which is 0 for no edge, and
        ``shared``, which says whether every group has the edge.
    precisions_ : ndarray of shape (n_groups, n_features, n_features)
        The positive-definite precision matrices, on the data's scale.
    alpha_, coupling_ : float
        The penalties used.
    method_ : str
        The kind of correlation used.
    path_ : pandas.DataFrame
        After a search, a row for each pair of penalties tried: ``alpha``,
        ``coupling``, ``n_edges`` and ``ebic``.
    converged_ : bool
        Whether every fit, those of the search included, met `tol`.
    n_iter_ : int
        The number of iterations that the reported fit took.
    n_features_in_ : int
        The number of variables.
    feature_names_in_ : ndarray of shape (n_features,)
        The column names, if all are strings.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from skgraphstat import JointGraphicalLasso
    >>> table = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 4)))
    >>> table.columns = ["a", "b", "c", "d"]
    >>> groups = np.repeat(["control", "treated"], 300)
    >>> table["b"] += 0.6 * table["a"]
    >>> table["d"] += 0.6 * table["c"] * (groups == "treated")
    >>> joint = JointGraphicalLasso().fit(table, groups)
    >>> joint.edges_[["source", "target", "shared"]]
      source target  shared
    0      a      b    True
    1      c      d   False
    """

    def __init__(
        self,
        alpha: float | str = "ebic",
        coupling: float | str = "ebic",
        *,
        penalty: str = "fused",
        refit: bool | str = "auto",
        method: str = "auto",
        gamma: float = 0.5,
        time_series: bool | str = "auto",
        tol: float = 5e-4,
        max_iter: int = 20_000,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.alpha = alpha
        self.coupling = coupling
        self.penalty = penalty
        self.refit = refit
        self.method = method
        self.gamma = gamma
        self.time_series = time_series
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        """Find the groups' networks.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows of all groups. Cells may be missing.
        y : array-like of shape (n_samples,)
            Each row's group.

        Returns
        -------
        self
        """
        self._check_parameters()
        table, design = read_groups(X, y, max_columns=MAX_VARIABLES)
        _refuse_large(len(np.bincount(design.groups)), table.values.shape[1])
        searched = "ebic" in (self.alpha, self.coupling)
        refit = searched if self.refit == "auto" else self.refit
        method = "pearson" if self.method == "auto" and not searched else self.method
        time_series = self.time_series if searched or refit else False
        estimates = estimate_groups(
            table, design, partial(_estimate, method=method, time_series=time_series)
        )
        samples = list(map(from_estimate, estimates))
        for sample in samples:
            sample.refuse_extreme_units()

        sizes = np.array([estimate.n_common for estimate in estimates])
        S = np.array([sample.correlation for sample in samples])
        problem = JointProblem(S, sizes / sizes.mean(), _KINDS[self.penalty])
        sizes = np.array([estimate.n_independent for estimate in estimates], float)
        solver = JointSolver(self.tol, self.max_iter)
        pruners = [
            EdgePruner(part.correlation, part.n_independent, self.gamma, part.estimate)
            for part in samples
        ]
        search = JointSearch(solver, problem, sizes, self.gamma, PatternPruner(pruners))
        alpha, coupling, converged = self.alpha, self.coupling, True
        if searched:
            grid = search.grid(alpha, coupling)
            paths = parallel_map(
                search.follow, grid, n_jobs=self.n_jobs, verbose=self.verbose
            )
            best = min(paths, key=lambda path: path.fit.ebic)
            alpha, coupling = best.rows[best.best][:2]
            converged = all(path.converged for path in paths)
        if searched and refit:
            solution = best.fit.solution
        else:
            solution = solver.solve(problem.at(float(alpha), float(coupling)))
            if refit:
                converged &= solution.converged
                solution = search.revise(search.pattern_of(solution)).solution

        self._store_networks(table, design, list(map(_network, solution.precisions)))
        deviations = np.array([sample.deviation for sample in samples])
        self.precisions_ = solution.precisions / deviations[:, None]
        self.precisions_ /= deviations[:, :, None]
        self.alpha_, self.coupling_ = float(alpha), float(coupling)
        self.method_, self.n_iter_ = estimates[0].method, solution.n_iter
        self.converged_ = converged and solution.converged
        if searched:
            rows = [row for path in paths for row in path.rows]
            columns = ["alpha", "coupling", "n_edges", "ebic"]
            self.path_ = pd.DataFrame(rows, columns=columns)
        if not self.converged_:
            warn(
                f"The joint graphical lasso did not reach tol={self.tol}. Raise alpha, "
                "max_iter or tol.",
                ConvergenceWarning,
            )
        return self

    def _check_parameters(self) -> None:
        check_number("alpha", self.alpha, 0, 1e100, strict=True, also=["ebic"])
        check_number("coupling", self.coupling, 0, 1e100, also=["ebic"])
        check_option("penalty", self.penalty, _KINDS)
        check_option("refit", self.refit, ("auto", True, False))
        check_estimate_parameters(self.method, self.time_series)
        check_number("gamma", self.gamma, 0)
        check_number("tol", self.tol, 0, 1, strict=True)
        check_number("max_iter", self.max_iter, 1, integer=True)

    @cached_property
    def edges_(self) -> pd.DataFrame:
        """One row for each pair that has an edge in any group."""
        edges = self._edge_table("partial_correlation")
        return edges.assign(shared=(edges.iloc[:, 2:] != 0).all(axis=1))


def _refuse_large(n_groups: int, n_variables: int) -> None:
    if n_groups * n_variables**2 > MAX_ENTRIES:
        raise ValueError(
            f"{n_groups} groups of {n_variables:,} variables are past the limit of "
            f"{MAX_ENTRIES:,} for groups x variables x variables. Keep the variables "
            "that vary most."
        )


def _estimate(X: Any, method: str, time_series: bool | str) -> CorrelationEstimate:
    table = read_samples(X, min_rows=2, max_columns=MAX_VARIABLES)
    return estimate_correlations(table, method, time_series)


def _network(precision: np.ndarray) -> VariablePairs:
    sources, targets, strengths = precision_edges(precision)
    return VariablePairs(sources, targets, {"partial_correlation": strengths})
