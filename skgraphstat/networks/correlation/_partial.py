"""`PartialCorrelationNetwork`: edges that other variables do not explain."""

from typing import Any, Self

from .._base import VariablePairs
from ..estimate._estimate import CorrelationEstimate
from ..estimate._tiles import dense_correlations
from ._base import PairTestNetwork
from ._conditioning import PartialCorrelations, first_order, full_order
from ._edge_selection import EdgeSelector

MAX_VARIABLES = 10_000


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
    method : {"auto", "pearson", "spearman", "nonparanormal", "polychoric"}, \
default="auto"
        What to correlate, as in :class:`CorrelationNetwork`.
    test : {"auto", "fisher", "student"}, default="auto"
        The test of each pair, as in :class:`CorrelationNetwork`.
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
    method_ : str
        The method used.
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

    _min_rows = 5
    _max_variables = MAX_VARIABLES

    def __init__(
        self,
        order: int | str = 1,
        *,
        method: str = "auto",
        test: str = "auto",
        correction: str | None = "bh",
        level: float = 0.05,
        sign: str = "both",
        time_series: bool | str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.order = order
        self.method = method
        self.test = test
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
            Cells may be missing.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        estimate = self._estimate(X)
        found = self._condition(estimate)
        self._store_network(estimate.table, self._test(estimate, found), estimate)
        self.partial_correlation_ = found.correlation
        return self

    def _check_parameters(self) -> None:
        if self.order not in (1, "full"):
            raise ValueError(f"order must be 1 or 'full'; got {self.order!r}.")
        super()._check_parameters()

    def _find_edges(self, estimate: CorrelationEstimate) -> VariablePairs:
        return self._test(estimate, self._condition(estimate))

    def _condition(self, estimate: CorrelationEstimate) -> PartialCorrelations:
        if len(estimate.n_known) == 2:  # There is nothing to condition on.
            R = dense_correlations(estimate.pairwise)
            return PartialCorrelations(R, 0, estimate.null_variances)
        if self.order == "full":
            return full_order(estimate)
        return first_order(estimate, self.n_jobs, self.verbose)

    def _test(
        self, estimate: CorrelationEstimate, found: PartialCorrelations
    ) -> VariablePairs:
        tested = (
            found.correlation if found.n_conditioned else estimate.score_correlations
        )
        n_samples = estimate.n_rows - found.n_conditioned
        test = self._pair_test(estimate, tested, n_samples, found.variance)
        pairs = EdgeSelector().significant(test, self.correction, self.level)
        pairs = self._keep_sign(pairs)
        ends = pairs.sources, pairs.targets
        columns = {"partial_correlation": found.correlation[ends]} | pairs.columns
        columns["correlation"] = dense_correlations(estimate.pairwise)[ends]
        return VariablePairs(*ends, columns)
