"""`GraphicalLassoNetwork`: a sparse Gaussian graphical model."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from ..._base import as_pandas, check_number, check_option
from ..._runtime import RandomStateLike, as_seed, warn
from .._base import NetworkEstimator, VariablePairs
from .._validation import align_columns, read_table
from ..estimate._estimate import CorrelationEstimate
from ..estimate._missing import leave_one_out_means, mean_log_likelihood
from ._input import (
    MAX_VARIABLES,
    LassoInput,
    check_alphas,
    from_covariance,
    from_estimate,
    score_map,
)
from ._passes import restore_units
from ._procedure import LassoFit, LassoProcedure
from ._selection import path_matrices
from ._solver import LassoSolver

_CRITERIA = ("ebic", "cv", "stars", "ebicglasso")
# qgraph keeps edges as weak as 1e-5, which only a tighter tolerance finds.
_QGRAPH_TOL_SHARE = 0.02


class GraphicalLassoNetwork(NetworkEstimator):
    """Join the variables that are dependent given all the others.

    The graphical lasso minimises ``trace(S T) - log det(T) + alpha * sum(|T|)`` over
    precision matrices T, whose nonzero entries are the edges. S is the correlation
    matrix, so the units of the columns do not matter.

    Parameters
    ----------
    alpha : {"ebic", "cv", "stars", "ebicglasso"}, float or matrix, default="ebic"
        The penalty, or how to choose it. "ebic" takes the edge set that has the best
        extended BIC once pruned and refitted, and aims at the true graph. "cv" aims at
        prediction, and keeps many more edges. "stars" takes the smallest penalty at
        which the edges are stable across subsamples. "ebicglasso" is the procedure of
        R's ``qgraph::EBICglasso``. A symmetric matrix gives each pair its own penalty:
        0 leaves the pair unpenalised, and infinity forbids its edge. A DataFrame is
        aligned with the table by column name.
    penalize_diagonal : bool, default=False
        Whether the sum includes the diagonal, as it does by default in R.
    prune : "auto" or bool, default="auto"
        Whether to remove false edges by regressing each variable on its neighbours
        without a penalty. An edge that neither of its two regressions needs is dropped.
        "auto" prunes if `alpha` is "ebic".
    refit : "auto" or bool, default="auto"
        Whether to drop the penalty once the edges are chosen, so that strengths are
        not shrunk. "auto" refits if `alpha` is "ebic".
    method : {"auto", "pearson", "spearman", "nonparanormal", "polychoric"}, \
default="auto"
        What to correlate, as in :class:`CorrelationNetwork`. If `alpha` is "ebic" or
        "stars", "auto" is "nonparanormal" unless the columns look Gaussian. With any
        other `alpha` it is "pearson".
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
        Whether "ebic", "stars" and `prune` use an effective sample size. "auto" decides
        as in :class:`CorrelationNetwork`.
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
        The penalty used. Passing it as `alpha` gives the same fit, if `method`, `prune`
        and `refit` are set as they were resolved.
    precision_, covariance_ : ndarray of shape (n_features, n_features)
        The fitted model, on the data's scale.
    partial_correlation_ : ndarray of shape (n_features, n_features)
        Each pair's correlation given all other variables.
    location_ : ndarray of shape (n_features,)
        The column means; zeros for a precomputed matrix.
    path_ : pandas.DataFrame
        After a search, one row for each penalty tried: ``alpha``, ``n_edges``, and
        ``ebic``, ``instability``, or ``mean_test_score`` and ``std_test_score``.
        ``n_edges`` is counted before pruning.
    path_partial_correlations_ : list of scipy.sparse.csr_array
        After a search, the edges' strengths for each row of `path_`, before pruning.
    method_ : str
        The method used.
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

    _min_rows = 2
    _max_variables = MAX_VARIABLES

    def __init__(
        self,
        alpha: Any = "ebic",
        *,
        penalize_diagonal: bool = False,
        prune: bool | str = "auto",
        refit: bool | str = "auto",
        method: str = "auto",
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
            One column for each variable, whose cells may be missing, or a precomputed
            covariance matrix.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        if self.covariance == "precomputed":
            self._check_parameters()
            sample = from_covariance(X, self.n_samples)
        else:
            estimate = self._estimate(X, check_order=self._uses_sample_size)
            sample = from_estimate(estimate, self._criterion == "ebicglasso")
        sample.refuse_extreme_units()
        fit = self._run(sample)

        self._store_network(sample.table, fit.edges, sample.estimate)
        solution = fit.solution
        self.precision_, self.covariance_ = solution.precision, solution.covariance
        restore_units(self.precision_, self.covariance_, sample.deviation)
        self.alpha_, self.location_ = fit.alpha, sample.mean
        self.n_iter_, self.converged_ = solution.n_iter, fit.converged
        self._scores = score_map(sample.estimate)
        self._path_edges = None if fit.search is None else fit.search.edges
        if fit.shrinkage is not None:
            self.shrinkage_ = fit.shrinkage
        if fit.search is not None:
            self.path_ = fit.search.table()
        return self

    def _find_edges(self, estimate: CorrelationEstimate) -> VariablePairs:
        return self._run(from_estimate(estimate, self._criterion == "ebicglasso")).edges

    def _run(self, sample: LassoInput) -> LassoFit:
        tol = self.tol * (_QGRAPH_TOL_SHARE if self._criterion == "ebicglasso" else 1)
        fit = LassoProcedure(
            LassoSolver(self.penalize_diagonal, tol, self.max_iter, self.n_jobs),
            self.alpha,
            prune=self._resolve(self.prune),
            refit=self._resolve(self.refit),
            alphas=self.alphas,
            gamma=self.gamma,
            cv=self.cv,
            n_subsamples=self.n_subsamples,
            instability=self.instability,
            random_state=self.random_state,
            verbose=self.verbose,
        ).run(sample)
        if not fit.converged:
            warn(
                f"The graphical lasso did not reach tol={self.tol}. Raise alpha, "
                "max_iter or tol; rounding prevents a tol below about 1e-12.",
                ConvergenceWarning,
            )
        return fit

    @property
    def _criterion(self) -> str | None:
        return self.alpha if isinstance(self.alpha, str) else None

    def _resolve(self, step: bool | str) -> bool:
        """Tell whether to take a step that follows the lasso: `prune` or `refit`."""
        return self._criterion == "ebic" if step == "auto" else bool(step)

    @property
    def _uses_sample_size(self) -> bool:
        if self._criterion == "ebicglasso":  # qgraph counts every row.
            return self.time_series != "auto"
        return self._criterion in ("ebic", "stars") or self._resolve(self.prune)

    @property
    def _prefers_pearson(self) -> bool:
        return self._criterion not in ("ebic", "stars")

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if np.ndim(self.alpha) != 2:
            check_number("alpha", self.alpha, 0, also=_CRITERIA)
        check_option("penalize_diagonal", self.penalize_diagonal, (False, True))
        check_option("prune", self.prune, ("auto", False, True))
        check_option("refit", self.refit, ("auto", False, True))
        check_option("covariance", self.covariance, (None, "precomputed"))
        check_number("n_samples", self.n_samples, 2, also=[None])
        check_number("gamma", self.gamma, 0)
        check_number("n_subsamples", self.n_subsamples, 2, 10_000, integer=True)
        check_number("instability", self.instability, 0, 0.5, strict=True)
        check_number("tol", self.tol, 0, 1, strict=True)
        check_number("max_iter", self.max_iter, 1, integer=True)
        check_alphas(self.alphas)
        if not (hasattr(self.cv, "split") or np.iterable(self.cv)):
            check_number("cv", self.cv, 2, integer=True, also=[None])
        if self.random_state is not None:
            as_seed(self.random_state)
        criterion = self._criterion
        revised = self._resolve(self.prune) or self._resolve(self.refit)
        if self.covariance is None:
            if self.n_samples is not None:
                raise ValueError("n_samples is only for covariance='precomputed'.")
        elif criterion in ("cv", "stars") or self.method not in ("auto", "pearson"):
            raise ValueError(
                "alpha='cv', alpha='stars' and methods other than 'pearson' need the "
                "table itself, not covariance='precomputed'."
            )
        elif self.n_samples is None and (criterion or revised):
            raise ValueError(
                "With covariance='precomputed', alpha='ebic', prune and refit need "
                "n_samples, the number of rows behind the matrix."
            )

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
            Each cell's conditional mean given the other known cells of its row, which
            also fills in the missing cells. Unless `method_` is "pearson", it is the
            value that has the conditional mean of the scores.
        """
        X = as_pandas(X)
        centred = self._centre(X)
        mean = self.location_ + leave_one_out_means(centred, self.precision_)
        if self._scores is not None:
            mean = self._scores.inverse_transform(mean)
        if isinstance(X, pd.DataFrame) and self._labels is not None:
            return mean[:, self._labels.get_indexer(X.columns)]
        return mean

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean Gaussian log-likelihood of the rows' known cells.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            Samples of the fitted variables. Unless `method_` is "pearson", the
            likelihood is that of their scores, scaled to the columns' own means and
            variances.
        y : None
            Ignored.

        Returns
        -------
        float
        """
        return mean_log_likelihood(self._centre(as_pandas(X)), self.precision_)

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
