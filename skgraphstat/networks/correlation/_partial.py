"""`PartialCorrelationNetwork`: edges that other variables do not explain."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.linalg import lapack

from ..._runtime import batches, kernel, parallel_map
from ..._stats._autocorrelation import (
    band_powers,
    cosine_coefficients,
    is_time_series,
    residual_variance,
)
from .._base import VariablePairs
from .._linalg import SingularError, invert
from .._standardize import correlation_matrix
from .._validation import SampleTable, read_samples
from ._base import PairTestNetwork
from ._edge_selection import EdgeSelector
from ._pair_tests import InnerProducts, Matrix

MAX_VARIABLES = 10_000
# A variable whose residual variance is below this proportion is taken to be an exact
# linear function of the conditioning variables.
_DETERMINED = 1e-12
# One parallel task handles this many triples of variables, which takes about a second.
_TRIPLES_PER_TASK = 1e9
# This many rows share one pass over the matrices, since reading them is the bottleneck.
_ROWS_PER_PASS = 8


@dataclass(frozen=True)
class PartialCorrelations:
    """Partial correlations, and for a time series their variances under the null."""

    correlation: np.ndarray
    n_conditioned: int
    variance: Matrix | None


class PartialCorrelationNetwork(PairTestNetwork):
    """Join the variables that stay correlated when others are held fixed.

    Parameters
    ----------
    order : {1, "full"}, default=1
        With 1, each pair is conditioned on every other variable in turn and gets the
        largest of the p-values, so an edge is a correlation that no single variable
        explains. This works with more variables than samples. With "full", each pair is
        conditioned on all other variables at once, which needs at least two more
        samples than variables.
    method : {"pearson", "spearman"}, default="pearson"
        Whether to correlate the values or their ranks.
    correction : {"bonferroni", "holm", "bh", "by", "storey"} or None, default="bh"
        The correction for the number of pairs, as in :class:`CorrelationNetwork`.
    level : float, default=0.05
        Edges have an adjusted p-value of at most `level`.
    sign : {"both", "positive"}, default="both"
        Whether negative partial correlations can be edges.
    time_series : "auto" or bool, default="auto"
        Whether to allow for autocorrelated rows, as in :class:`CorrelationNetwork`.
    n_jobs : int, default=None
        The number of workers, as in joblib.
    verbose : int, default=0
        Whether to show progress.

    Attributes
    ----------
    graph_ : GraphData
        The unweighted network. Its nodes are the column names, and the columns of
        `edges_` are its edge attributes.
    adjacency_ : scipy.sparse.csr_array of shape (n_features, n_features)
        1 for an edge.
    edges_ : pandas.DataFrame
        ``source``, ``target``, ``partial_correlation``, ``correlation``, ``pvalue``
        and ``adjusted_pvalue``.
    partial_correlation_ : ndarray of shape (n_features, n_features)
        The partial correlations. With ``order=1``, each pair's entry is the one that is
        smallest in absolute value.
    time_series_ : bool
        Whether the test used effective sample sizes.
    n_features_in_ : int
        The number of variables.
    feature_names_in_ : ndarray of shape (n_features,)
        The column names, if all are strings.

    See Also
    --------
    GraphicalLassoNetwork : Holds all other variables fixed, with any number of rows.

    Examples
    --------
    In a chain from a to b to c, b explains the correlation between a and c.

    >>> import numpy as np, pandas as pd
    >>> from skgraphstat import PartialCorrelationNetwork
    >>> chain = np.random.default_rng(0).normal(size=(200, 3)).cumsum(axis=1)
    >>> table = pd.DataFrame(chain, columns=["a", "b", "c"])
    >>> PartialCorrelationNetwork().fit(table).edges_[["source", "target"]]
      source target
    0      a      b
    1      b      c
    """

    def __init__(
        self,
        order: int | str = 1,
        *,
        method: str = "pearson",
        correction: str | None = "bh",
        level: float = 0.05,
        sign: str = "both",
        time_series: bool | str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.order = order
        self.method = method
        self.correction = correction
        self.level = level
        self.sign = sign
        self.time_series = time_series
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the network.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            One column for each variable. A time series is in the order of time.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        if self.order not in (1, "full"):
            raise ValueError(f"order must be 1 or 'full'; got {self.order!r}.")
        self._check_test_parameters()
        table = read_samples(X, min_rows=5, max_columns=MAX_VARIABLES)
        unit = self._unit_columns(table)
        R = correlation_matrix(unit)
        time_series = is_time_series(unit, self.time_series)
        series = cosine_coefficients(unit) if time_series else None
        if self.order == "full" or len(R) == 2:
            found = full_order(R, series, table)
        else:
            found = first_order(R, series, self.n_jobs, self.verbose)

        n_samples = len(unit) - found.n_conditioned
        test = self._pair_test(found.correlation, n_samples, found.variance)
        pairs = EdgeSelector().significant(test, self.correction, self.level)
        pairs = self._keep_sign(pairs)
        columns = {"partial_correlation": pairs.columns["correlation"]} | pairs.columns
        columns["correlation"] = R[pairs.sources, pairs.targets]

        self._store_network(table, VariablePairs(pairs.sources, pairs.targets, columns))
        self.partial_correlation_ = found.correlation
        self.time_series_ = time_series
        return self


def full_order(
    R: np.ndarray, series: np.ndarray | None, table: SampleTable
) -> PartialCorrelations:
    """Return each pair's correlation given all other variables.

    R is the correlation matrix. `series` holds the cosine coefficients of the columns
    if they are time series, and is None otherwise.
    """
    n, p = table.values.shape
    if p == 2:  # There is nothing to condition on, so R may even be singular.
        powers = None if series is None else InnerProducts(band_powers(series))
        return PartialCorrelations(R, 0, powers)
    if n < p + 2:
        raise ValueError(
            f"order='full' needs at least {p + 2} samples for {p} variables, and the "
            f"table has {n}. Use GraphicalLassoNetwork, or order=1."
        )
    try:
        precision = invert(R)
    except SingularError:
        factor, failed = lapack.dpotrf(R)
        column = factor.diagonal()[: failed or p].argmin()
        raise ValueError(
            f"{table.name(column)} is a linear combination of other columns, so its "
            "partial correlations do not exist. Drop it, or use GraphicalLassoNetwork."
        ) from None
    root = np.sqrt(precision.diagonal())
    correlation = np.clip(-precision / np.outer(root, root), -1, 1)
    np.fill_diagonal(correlation, 1)
    if series is None:
        return PartialCorrelations(correlation, p - 2, None)
    residuals = precision @ series
    leverage = np.einsum("ij,ij->j", residuals, series)
    residuals /= root[:, None]
    variance = np.zeros((p, p))
    for i in range(p - 1):
        # Turn residuals given all variables into residuals given all but the pair.
        r, others = correlation[i, i + 1 :, None], residuals[i + 1 :]
        length = np.sqrt(np.maximum(1 - r * r, _DETERMINED))
        first = (residuals[i] + r * others) / length
        second = (others + r * residuals[i]) / length
        held = leverage - first**2 - others**2
        variance[i, i + 1 :] = residual_variance(first, second, held)
    return PartialCorrelations(correlation, p - 2, variance)


def first_order(
    R: np.ndarray, series: np.ndarray | None, n_jobs: int | None, verbose: int
) -> PartialCorrelations:
    """Return each pair's weakest correlation given one other variable."""
    p = len(R)
    # Conditioned on a copy of itself, a variable is constant and so independent of
    # every other. A scale of 0 gives it partial correlations of 0.
    scale = (1 - R) * (1 + R)
    scale = (scale > _DETERMINED) / np.sqrt(np.maximum(scale, _DETERMINED))
    strips = parallel_map(
        partial(_first_order_strip, R, scale, series),
        batches([p * (p - row) for row in range(p)], _TRIPLES_PER_TASK),
        n_jobs=n_jobs,
        verbose=verbose,
        description="Partial correlations",
    )
    upper = np.vstack([correlation for correlation, _ in strips])
    correlation = np.clip(upper + upper.T, -1, 1)
    np.fill_diagonal(correlation, 1)
    variance = None if series is None else np.vstack([part for _, part in strips])
    return PartialCorrelations(correlation, 1, variance)


def _first_order_strip(
    R: np.ndarray, scale: np.ndarray, series: np.ndarray | None, rows: slice
) -> tuple[np.ndarray, np.ndarray]:
    """Return some rows of the upper triangles of correlations and null variances."""
    p = len(R)
    correlation = np.zeros((rows.stop - rows.start, p))
    given = np.zeros(correlation.shape, dtype=np.int64)
    for row in range(0, len(given), _ROWS_PER_PASS):
        part = slice(row, row + _ROWS_PER_PASS)
        _weakest_given_one(R, scale, rows.start + row, correlation[part], given[part])
    if series is None:
        return correlation, np.empty((0, p))
    variance = np.zeros(correlation.shape)
    for row, i in enumerate(range(rows.start, min(rows.stop, p - 1))):
        j, k = np.arange(i + 1, p), given[row, i + 1 :]
        held = series[k]
        first = series[i] - R[i, k, None] * held
        second = series[j] - R[j, k, None] * held
        variance[row, j] = residual_variance(first, second, held**2)
    return correlation, variance


@kernel(fastmath=True)
def _weakest_given_one(
    R: np.ndarray, scale: np.ndarray, top: int, weakest: np.ndarray, given: np.ndarray
) -> None:
    """For rows i from `top` and each j > i, find the weakest partial correlation.

    Given k, the partial correlation is
    ``(R[i, j] - R[i, k] R[j, k]) scale[i, k] scale[j, k]``. The one of least absolute
    value is written to `weakest`, and its k to `given`. The loop over j is innermost so
    that it runs along rows and vectorises.
    """
    p = np.uint64(len(R))
    for row in range(len(weakest)):
        for j in range(np.uint64(top + row + 1), p):
            weakest[row, j] = 2.0
    for k in range(len(R)):
        for row in range(len(weakest)):
            i = top + row
            if i == k:
                continue
            r_ik, scale_ik = R[i, k], scale[i, k]
            own, own_given = weakest[row, k], given[row, k]
            for j in range(np.uint64(i + 1), p):
                value = (R[i, j] - r_ik * R[k, j]) * scale_ik * scale[k, j]
                if abs(value) < abs(weakest[row, j]):
                    weakest[row, j], given[row, j] = value, k
            # The loop also visited j = k, which is no valid triple, so undo that.
            weakest[row, k], given[row, k] = own, own_given
