"""`GraphicalLassoNetwork`: a sparse Gaussian graphical model."""

import warnings
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import check_cv
from sklearn.utils.validation import check_is_fitted, validate_data

from ..._base import check_number, check_option
from ..._runtime import RandomStateLike, as_seed
from .._base import NetworkEstimator, VariablePairs
from .._linalg import SingularError, log_determinant
from .._validation import align_columns, read_table
from ._input import (
    LassoInput,
    allow_for_time,
    check_alphas,
    check_penalty_matrix,
    from_covariance,
    from_table,
    refuse_indefinite,
)
from ._refit import pruned_penalty, refit_or_shrink, refit_shrinkage
from ._selection import (
    PenaltySearch,
    ScoredPath,
    default_alphas,
    draw_subsamples,
    path_matrices,
)
from ._solver import LassoSolver

_CRITERIA = ("ebic", "cv", "stars")


class GraphicalLassoNetwork(NetworkEstimator):
    """Join the variables that are dependent given all the others.

    The graphical lasso minimises ``trace(S T) - log det(T) + alpha * sum(|T|)`` over
    precision matrices T, whose nonzero entries are the edges. S is the correlation
    matrix, so the units of the columns do not matter.

    Parameters
    ----------
    alpha : {"ebic", "cv", "stars"}, float or matrix, default="ebic"
        The penalty, or how to choose it. "ebic" takes the edge set whose unpenalised
        refit has the best extended BIC, and aims at the true graph. "cv" aims at
        prediction, and keeps many more edges. "stars" takes the smallest penalty at
        which the edges are stable across subsamples. A symmetric matrix gives each pair
        its own penalty: 0 leaves the pair unpenalised, and infinity forbids its edge. A
        DataFrame is aligned with the table by column name.
    penalize_diagonal : bool, default=False
        Whether the sum includes the diagonal, as it does by default in R.
    prune : bool, default=False
        Whether to remove false edges by regressing each variable on its neighbours
        without a penalty. An edge that neither of its two regressions needs is dropped,
        and the lasso is fitted again. This helps under strong dependence, where every
        penalty admits false edges.
    refit : bool, default=False
        Whether to drop the penalty once the edges are chosen, so that strengths are
        not shrunk.
    method : {"pearson", "nonparanormal"}, default="pearson"
        "nonparanormal" replaces each column by the normal scores of its ranks, with
        the same mean and variance. It suits skewed data and outliers.
    covariance : "precomputed" or None, default=None
        "precomputed" makes `fit` take a covariance or correlation matrix.
    n_samples : int, default=None
        The number of samples behind a precomputed matrix, which "ebic" needs.
    alphas : array-like, default=None
        The penalties to search. By default the search starts at the penalty that gives
        the empty graph, and descends until the criterion has passed its best value.
    gamma : float, default=0.5
        The weight of the extended BIC's extra cost for each edge.
        0 gives the ordinary BIC.
    cv : int, splitter or iterable, default=5
        The folds of "cv". An integer gives that many folds of consecutive rows.
    n_subsamples : int, default=20
        The number of subsamples of "stars".
    instability : float, default=0.05
        The largest instability that "stars" accepts.
    time_series : "auto" or bool, default="auto"
        Whether "ebic", "stars" and `prune` use an effective sample size. "auto" does
        so where the rows clearly show autocorrelation, as rows sorted by group can.
    tol : float, default=5e-4
        The largest violation of the optimality conditions, on the scale of
        correlations. For a penalty below 0.1 it is reduced in proportion, as far as
        rounding allows.
    max_iter : int, default=20_000
        The maximum number of sweeps over the variables. About ten are usually needed,
        but nearly collinear columns at a tiny alpha take thousands.
    random_state : int, numpy generator or None, default=None
        The seed of the subsamples of "stars".
    n_jobs : int, default=None
        The number of workers for components, folds and subsamples, as in joblib.
    verbose : int, default=0
        Whether to show the search's progress.

    Attributes
    ----------
    graph_ : GraphData
        The unweighted network. Its nodes are the column names, and the columns of
        `edges_` are its edge attributes.
    adjacency_ : scipy.sparse.csr_array of shape (n_features, n_features)
        1 for an edge.
    edges_ : pandas.DataFrame
        ``source``, ``target``, ``partial_correlation`` and ``correlation``.
    alpha_ : float or ndarray
        The penalty used. Passing it as `alpha` gives the same fit.
    precision_, covariance_ : ndarray of shape (n_features, n_features)
        The fitted model, on the data's scale.
    partial_correlation_ : ndarray of shape (n_features, n_features)
        Each pair's correlation given all other variables.
    location_ : ndarray of shape (n_features,)
        The column means; zeros for a precomputed matrix.
    path_ : pandas.DataFrame
        After a search, one row for each penalty tried: ``alpha``, ``n_edges``, and
        ``ebic``, ``instability``, or ``mean_test_score`` and ``std_test_score``.
    path_partial_correlations_ : list of scipy.sparse.csr_array
        After a search, the edges' strengths for each row of `path_`, before pruning.
    time_series_ : bool
        Whether an effective sample size was used.
    shrinkage_ : float
        With `refit`, how far correlations were shrunk toward 0 for the refit to
        exist. It is 0 unless there are too many edges or collinear columns.
    converged_ : bool
        Whether every fit, those of the search included, met `tol`.
    n_iter_ : int
        The number of sweeps that the last fit took.
    n_features_in_ : int
        The number of variables.
    feature_names_in_ : ndarray of shape (n_features,)
        The column names, if all are strings.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from skgraphstat import GraphicalLassoNetwork
    >>> table = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 4)))
    >>> table.columns = ["a", "b", "c", "d"]
    >>> table["b"] += 0.6 * table["a"]
    >>> table["c"] += 0.6 * table["b"]
    >>> net = GraphicalLassoNetwork().fit(table)
    >>> net.edges_[["source", "target"]]
      source target
    0      a      b
    1      b      c
    """

    def __init__(
        self,
        alpha: Any = "ebic",
        *,
        penalize_diagonal: bool = False,
        prune: bool = False,
        refit: bool = False,
        method: str = "pearson",
        covariance: str | None = None,
        n_samples: int | None = None,
        alphas: Any = None,
        gamma: float = 0.5,
        cv: Any = 5,
        n_subsamples: int = 20,
        instability: float = 0.05,
        time_series: bool | str = "auto",
        tol: float = 5e-4,
        max_iter: int = 20_000,
        random_state: RandomStateLike = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.alpha = alpha
        self.penalize_diagonal = penalize_diagonal
        self.prune = prune
        self.refit = refit
        self.method = method
        self.covariance = covariance
        self.n_samples = n_samples
        self.alphas = alphas
        self.gamma = gamma
        self.cv = cv
        self.n_subsamples = n_subsamples
        self.instability = instability
        self.time_series = time_series
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the network.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            One column for each variable, or a precomputed covariance matrix.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        self._check_parameters()
        if self.covariance == "precomputed":
            sample = from_covariance(X, self.n_samples)
        else:
            sample = from_table(X, self.method == "nonparanormal")
        solver = LassoSolver(
            self.penalize_diagonal, self.tol, self.max_iter, self.n_jobs
        )
        criterion = self.alpha if isinstance(self.alpha, str) else None
        if criterion in ("ebic", "stars") or self.prune:
            sample = allow_for_time(sample, self.time_series)
        search = self._search(solver, sample) if criterion else None
        if search is not None:
            alpha = float(search.alphas[search.best])
        elif np.ndim(self.alpha) == 0:
            alpha = float(self.alpha)
        else:
            alpha = check_penalty_matrix(self.alpha, sample)

        S, n = sample.correlation, sample.n_independent
        # The fit starts afresh after a search, so alpha=alpha_ repeats it exactly.
        try:
            solution = solver.solve(S, alpha)
        except SingularError:
            refuse_indefinite(sample, 0)
            raise
        converged = solution.converged and (search is None or search.converged)
        if search is not None:
            # The search's warm start can give other edges among those within tol of 0.
            search.edges[search.best] = solution.edges()
        if self.prune or self.refit:
            refuse_indefinite(sample, refit_shrinkage(sample.n_samples))
        if self.prune:
            penalty = pruned_penalty(S, alpha, solution.edges(), n, self.gamma)
            solution = solver.solve(S, penalty)
            converged &= solution.converged
        if self.refit:
            edges = solution.edges()
            solution, shrinkage = refit_or_shrink(solver, S, edges, sample.n_samples)
        sources, targets, strengths = solution.edges()
        columns = {"partial_correlation": strengths, "correlation": S[sources, targets]}

        self._store_network(sample.table, VariablePairs(sources, targets, columns))
        scale = np.outer(sample.deviation, sample.deviation)
        self.precision_ = np.divide(solution.precision, scale, out=solution.precision)
        self.covariance_ = np.multiply(solution.covariance, scale, out=scale)
        self._path_edges = None if search is None else search.edges
        self.alpha_, self.location_, self._scores = alpha, sample.mean, sample.scores
        self.n_iter_, self.converged_ = solution.n_iter, converged & solution.converged
        self.time_series_ = sample.n_effective is not None
        if self.refit:
            self.shrinkage_ = shrinkage
        if search is not None:
            self.path_ = search.table()
        if not self.converged_:
            warnings.warn(
                f"The graphical lasso did not reach tol={self.tol}. Raise alpha, "
                "max_iter or tol; rounding prevents a tol below about 1e-12.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def _check_parameters(self) -> None:
        if np.ndim(self.alpha) != 2:
            check_number("alpha", self.alpha, 0, also=_CRITERIA)
        check_option("penalize_diagonal", self.penalize_diagonal, (False, True))
        check_option("prune", self.prune, (False, True))
        check_option("refit", self.refit, (False, True))
        check_option("method", self.method, ("pearson", "nonparanormal"))
        check_option("covariance", self.covariance, (None, "precomputed"))
        check_number("n_samples", self.n_samples, 2, also=[None])
        check_number("gamma", self.gamma, 0)
        check_number("n_subsamples", self.n_subsamples, 2, 10_000, integer=True)
        check_number("instability", self.instability, 0, 0.5, strict=True)
        check_option("time_series", self.time_series, ("auto", True, False))
        check_number("tol", self.tol, 0, 1, strict=True)
        check_number("max_iter", self.max_iter, 1, integer=True)
        check_alphas(self.alphas)
        if not (hasattr(self.cv, "split") or np.iterable(self.cv)):
            check_number("cv", self.cv, 2, integer=True, also=[None])
        if self.random_state is not None:
            as_seed(self.random_state)
        criterion = self.alpha if isinstance(self.alpha, str) else None
        if self.covariance is None:
            if self.n_samples is not None:
                raise ValueError("n_samples is only for covariance='precomputed'.")
        elif criterion in ("cv", "stars") or self.method != "pearson":
            raise ValueError(
                "alpha='cv', alpha='stars' and method='nonparanormal' need the table "
                "itself, not covariance='precomputed'."
            )
        elif self.n_samples is None and (criterion or self.prune or self.refit):
            raise ValueError(
                "With covariance='precomputed', alpha='ebic', prune and refit need "
                "n_samples, the number of rows behind the matrix."
            )

    def _search(self, solver: LassoSolver, sample: LassoInput) -> ScoredPath:
        S, unit, n = sample.correlation, sample.unit, sample.n_independent
        given = check_alphas(self.alphas)
        alphas = default_alphas(S, self.alpha) if given is None else given
        refuse_indefinite(sample, min(alphas[-1], refit_shrinkage(n)))
        search = PenaltySearch(solver, alphas, given is None, self.verbose)
        if unit is None or self.alpha == "ebic":
            return search.by_ebic(S, n, self.gamma)
        X = unit * np.sqrt(len(unit))
        if self.alpha == "cv":
            splits = list(check_cv(self.cv).split(X))
            if not splits or not all(len(rows) for split in splits for rows in split):
                raise ValueError("cv must give folds with training and test rows.")
            return search.by_cv(X, splits, offset=-np.log(sample.deviation).sum())
        subsamples = draw_subsamples(len(X), n, self.n_subsamples, self.random_state)
        return search.by_stars(X, subsamples, self.instability)

    @cached_property
    def partial_correlation_(self) -> np.ndarray:
        """Each pair's correlation given all other variables."""
        check_is_fitted(self)
        matrix, ends = np.eye(self.n_features_in_), self._edges
        strengths = ends.columns["partial_correlation"]
        matrix[ends.sources, ends.targets] = strengths
        matrix[ends.targets, ends.sources] = strengths
        return matrix

    @cached_property
    def path_partial_correlations_(self) -> list[sparse.csr_array]:
        """The edges' strengths at each penalty of the search."""
        check_is_fitted(self)
        if self._path_edges is None:
            raise AttributeError("A fixed alpha has no path.")
        return path_matrices(self._path_edges, self.n_features_in_)

    def predict(self, X: Any) -> np.ndarray:
        """Predict each variable from the others.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            Samples of the fitted variables. A DataFrame's columns may be in any order.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            Each cell's conditional mean given the rest of its row. With
            ``method="nonparanormal"``, its conditional median.
        """
        centred = self._centre(X)
        residuals = centred @ self.precision_ / self.precision_.diagonal()
        mean = self.location_ + centred - residuals
        if self._scores is not None:
            mean = self._scores.inverse_transform(mean)
        if isinstance(X, pd.DataFrame) and self._labels is not None:
            return mean[:, self._labels.get_indexer(X.columns)]
        return mean

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean Gaussian log-likelihood of the rows.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            Samples of the fitted variables. With ``method="nonparanormal"`` the
            likelihood is that of their normal scores, so it cannot be compared with the
            likelihood under ``method="pearson"``.
        y : None
            Ignored.

        Returns
        -------
        float
        """
        centred = self._centre(X)
        distance = np.vdot(centred @ self.precision_, centred) / len(centred)
        constant = self.n_features_in_ * np.log(2 * np.pi)
        return float(log_determinant(self.precision_) - distance - constant) / 2

    def _centre(self, X: Any) -> np.ndarray:
        """Return new rows in the fitted order of columns, minus the fitted means."""
        check_is_fitted(self)
        if isinstance(X, pd.DataFrame) and self._labels is not None:
            X = align_columns(X, self._labels)
        values = read_table(X).values
        named = hasattr(self, "feature_names_in_")
        validate_data(self, X if named else values, reset=False, skip_check_array=True)
        if self._scores is not None:
            values = self._scores.transform(values)
        return values - self.location_
