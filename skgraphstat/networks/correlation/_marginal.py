"""`CorrelationNetwork`: an edge for each correlated pair of variables."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..._base import check_number
from ..._stats._autocorrelation import band_powers, cosine_coefficients, is_time_series
from .._standardize import correlation_matrix
from .._validation import read_samples
from ._base import PairTestNetwork
from ._edge_selection import TILE, EdgeSelector
from ._pair_tests import InnerProducts, Matrix, PairStrength

MAX_VARIABLES = 200_000
MAX_DENSE_VARIABLES = 30_000


class CorrelationNetwork(PairTestNetwork):
    """Join the variables whose correlation is significant, or strong.

    By default each pair is tested against no correlation, and the p-values are
    corrected for the number of pairs. `threshold` or `density` chooses edges by
    strength instead. Memory grows with the number of edges, not of pairs.

    Parameters
    ----------
    method : {"pearson", "spearman"}, default="pearson"
        Whether to correlate the values or their ranks.
    correction : {"bonferroni", "holm", "bh", "by", "storey"} or None, default="bh"
        The correction for multiple testing. Bonferroni's and Holm's control the
        family-wise error rate. Benjamini-Hochberg, Benjamini-Yekutieli and Storey's
        q-values control the false discovery rate.
    level : float, default=0.05
        The error rate to control. Edges have an adjusted p-value of at most `level`.
    threshold : float, default=None
        If given, no test is made, and the edges are the correlations whose absolute
        value is at least `threshold`.
    density : float, default=None
        If given, no test is made, and the edges are this proportion of the pairs,
        strongest first.
    sign : {"both", "positive"}, default="both"
        Whether negative correlations can be edges. Tests are two-sided either way.
    time_series : "auto" or bool, default="auto"
        True gives each pair an effective sample size, which allows for
        autocorrelated rows. False is the textbook test: Fisher's z with variance
        ``1 / (n_samples - 3)``. "auto" acts as True if the rows clearly show
        autocorrelation. Otherwise it acts as False, except that it uses Student's t
        if the table has too few rows for Fisher's z to hold the level.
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
        ``source``, ``target`` and ``correlation``; after a test also ``pvalue`` and
        ``adjusted_pvalue``.
    correlation_ : ndarray of shape (n_features, n_features)
        The matrix of all correlations, which is computed on first use.
    time_series_ : bool
        Whether the test used effective sample sizes.
    n_features_in_ : int
        The number of variables.
    feature_names_in_ : ndarray of shape (n_features,)
        The column names, if all are strings.

    See Also
    --------
    PartialCorrelationNetwork : Drops the edges that other variables explain.
    GraphBuilder : Fits one network for each subject.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from skgraphstat import CorrelationNetwork
    >>> noise = np.random.default_rng(0).normal(size=(200, 3))
    >>> table = pd.DataFrame(noise, columns=["a", "b", "c"])
    >>> table["b"] += table["a"]
    >>> net = CorrelationNetwork().fit(table)
    >>> net.edges_[["source", "target", "correlation"]].round(1)
      source target  correlation
    0      a      b          0.7
    """

    def __init__(
        self,
        method: str = "pearson",
        *,
        correction: str | None = "bh",
        level: float = 0.05,
        threshold: float | None = None,
        density: float | None = None,
        sign: str = "both",
        time_series: bool | str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.method = method
        self.correction = correction
        self.level = level
        self.threshold = threshold
        self.density = density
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
        self._check_test_parameters()
        check_number("threshold", self.threshold, 0, 1, also=[None])
        check_number("density", self.density, 0, 1, also=[None])
        if self.threshold is not None and self.density is not None:
            raise ValueError("Give threshold or density, not both.")
        table = read_samples(X, min_rows=4, max_columns=MAX_VARIABLES)
        unit = self._unit_columns(table)
        correlation: Matrix
        if unit.shape[1] <= max(len(unit), TILE):
            correlation = correlation_matrix(unit)
        else:
            correlation = InnerProducts(np.ascontiguousarray(unit.T))

        strength = PairStrength(correlation, positive=self.sign == "positive")
        selector, variance = EdgeSelector(self.n_jobs, self.verbose), None
        if self.threshold is not None:
            pairs = selector.above(strength, self.threshold)
        elif self.density is not None:
            pairs = selector.strongest(strength, self.density)
        else:
            if is_time_series(unit, self.time_series):
                variance = InnerProducts(band_powers(cosine_coefficients(unit)))
            test = self._pair_test(correlation, len(unit), variance)
            pairs = selector.significant(test, self.correction, self.level)

        self._store_network(table, self._keep_sign(pairs))
        self._correlation = correlation
        self.time_series_ = variance is not None
        return self

    @cached_property
    def correlation_(self) -> np.ndarray:
        """The dense matrix of all correlations."""
        check_is_fitted(self)
        if isinstance(self._correlation, np.ndarray):
            return self._correlation
        if self.n_features_in_ > MAX_DENSE_VARIABLES:
            raise AttributeError(
                f"correlation_ is dense, and limited to {MAX_DENSE_VARIABLES:,} "
                "variables. edges_ has the correlations of the edges."
            )
        return correlation_matrix(self._correlation.vectors.T)
