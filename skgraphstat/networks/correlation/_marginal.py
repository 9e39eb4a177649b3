"""`CorrelationNetwork`: an edge for each correlated pair of variables."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..._base import check_number
from .._base import VariablePairs
from ..estimate._estimate import CorrelationEstimate
from ..estimate._tiles import dense_correlations
from ._base import PairTestNetwork
from ._edge_selection import EdgeSelector
from ._pair_tests import PairStrength

MAX_VARIABLES = 200_000
MAX_DENSE_VARIABLES = 30_000


class CorrelationNetwork(PairTestNetwork):
    """Join the variables whose correlation is significant, or strong.

    By default each pair is tested against no correlation, and the p-values are
    corrected for the number of pairs. `threshold` or `density` chooses edges by
    strength instead. Memory grows with the number of edges, not of pairs.

    Parameters
    ----------
    method : {"auto", "pearson", "spearman", "nonparanormal", "polychoric"}, \
default="auto"
        What to correlate: the values, their ranks, the normal scores of their ranks,
        or the normal variables behind ordinal columns. "auto" is "pearson" if the
        columns look Gaussian or no test is made, and otherwise "nonparanormal".
    test : {"auto", "fisher", "student"}, default="auto"
        "fisher" takes Fisher's z as normal with variance ``1 / (n_samples - 3)``, and
        "student" is the t test. "auto" uses Fisher's z only where there are enough rows
        for it, and allows for columns that are skewed or mostly tied.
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
        autocorrelated rows. "auto" does so if the rows are autocorrelated and were not
        merely sorted, and raises an error where it cannot tell.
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
        ``adjusted_pvalue``. Polychoric correlations have a ``standard_error``.
    correlation_ : ndarray of shape (n_features, n_features)
        The matrix of all correlations, which is computed on first use.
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

    _strength = "correlation"
    _min_rows = 4
    _max_variables = MAX_VARIABLES

    def __init__(
        self,
        method: str = "auto",
        *,
        test: str = "auto",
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
        self.test = test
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
            Each pair uses the rows in which neither of its cells is missing.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        estimate = self._estimate(X, check_order=self._uses_sample_size)
        self._store_network(estimate.table, self._find_edges(estimate), estimate)
        self._correlation = estimate.pairwise
        return self

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("threshold", self.threshold, 0, 1, also=[None])
        check_number("density", self.density, 0, 1, also=[None])
        if self.threshold is not None and self.density is not None:
            raise ValueError("Give threshold or density, not both.")

    @property
    def _uses_sample_size(self) -> bool:
        return self.threshold is None and self.density is None

    @property
    def _prefers_pearson(self) -> bool:
        return not self._uses_sample_size

    def _find_edges(self, estimate: CorrelationEstimate) -> VariablePairs:
        strength = PairStrength(estimate.pairwise, positive=self.sign == "positive")
        selector = EdgeSelector(self.n_jobs, self.verbose)
        if self.threshold is not None:
            pairs = selector.above(strength, self.threshold)
        elif self.density is not None:
            pairs = selector.strongest(strength, self.density)
        else:
            # The score test of a polychoric correlation, which uses its standard error
            # under independence, is the test of the correlation of the scores.
            tested, variance = estimate.score_correlations, estimate.null_variances
            test = self._pair_test(estimate, tested, estimate.n_rows, variance)
            pairs = selector.significant(test, self.correction, self.level)
        if estimate.ordinal is not None:
            ends = pairs.sources, pairs.targets
            pairs.columns["correlation"] = dense_correlations(estimate.pairwise)[ends]
            pairs.columns["standard_error"] = estimate.standard_errors[ends]
        return self._keep_sign(pairs)

    @cached_property
    def correlation_(self) -> np.ndarray:
        """The dense matrix of all correlations."""
        check_is_fitted(self)
        stored = isinstance(self._correlation, np.ndarray)
        if not stored and self.n_features_in_ > MAX_DENSE_VARIABLES:
            raise AttributeError(
                f"correlation_ is dense, and limited to {MAX_DENSE_VARIABLES:,} "
                "variables. edges_ has the correlations of the edges."
            )
        return dense_correlations(self._correlation)
