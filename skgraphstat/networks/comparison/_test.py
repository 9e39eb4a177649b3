"""`NetworkComparisonTest`: whether groups of rows have the same network."""

import math
from typing import Any, Self

import numpy as np
import pandas as pd

from ..._base import check_number, check_option
from ..._runtime import RandomStateLike, as_seed, child_seed
from ..._stats import monte_carlo_pvalue
from ..._stats._monte_carlo import monte_carlo_pvalues
from ..._stats._multiple_testing import adjust_smallest_pvalues
from ..._stats._resampling import null_batches
from .._groups import GroupNetworksEstimator, estimate_groups, read_groups
from ..lasso._estimator import GraphicalLassoNetwork
from ._margins import MovableRows
from ._refits import MAX_REFITS, MAX_VARIABLES, RESAMPLES_PER_TASK, refittable
from ._statistic import STATISTICS, ComparisonStatistic, combined_pvalue, pool_groups

_CORRECTIONS = ("max", "bonferroni", "holm", "bh", "by", None)
# The default penalty, as a share of the largest correlations that chance gives. Less
# leaves more noise in each difference, and more hides differences in weak edges.
_PENALTY = 0.5


class NetworkComparisonTest(GroupNetworksEstimator):
    """Test whether two or more groups of rows have the same network.

    The rows are permuted between the groups, and every network is estimated again (van
    Borkulo and others, Psychological Methods 28, 2023). The groups may differ in their
    means and scales, their use of ordinal levels and their missing cells.

    Rows must be independent, or paired through `strata`. If each subject has a table of
    their own, use :class:`GraphBuilder` and test the graphs.

    Parameters
    ----------
    estimator : network estimator, default=None
        A :class:`CorrelationNetwork`, :class:`PartialCorrelationNetwork` or
        :class:`GraphicalLassoNetwork`. None is the graphical lasso with one light
        penalty for all groups, ``sqrt(log(variables) / rows) / 2`` for the smallest
        group's rows. It has much more power than an estimator that selects each group's
        edges, because chance then decides whether a weak edge is kept whole or dropped.
    method : str, default="auto"
        The default estimator's kind of correlation, as in
        :class:`GraphicalLassoNetwork`. "auto" is "pearson" if all groups look Gaussian,
        and otherwise "nonparanormal".
    time_series : "auto" or bool, default="auto"
        For the default estimator, False skips the check that refuses time series.
    n_resamples : int, default=999
        The number of permutations. No p-value is below ``1 / (n_resamples + 1)``.
    correction : {"max", "bonferroni", "holm", "bh", "by"} or None, default="max"
        How the edges' p-values allow for all pairs of variables. "max" compares each
        difference with the largest of each permutation, which controls the chance of
        any false discovery. The others need many more permutations than pairs.
    random_state : int, numpy generator or None, default=None
        The seed of the permutations.
    n_jobs : int, default=None
        The number of workers, as in joblib.
    verbose : int, default=0
        Whether to show progress.

    Attributes
    ----------
    pvalue_ : float
        The overall p-value: the least of those in `results_`, corrected for taking
        the least.
    results_ : pandas.DataFrame
        The ``statistic`` and ``pvalue`` of three tests. "squared differences" sums
        each pair's variance between the groups, weighted by their sizes. "largest
        difference" is the largest of the edges' differences. "total strength" is the
        range of the groups' sums of absolute strengths.
    edges_ : pandas.DataFrame
        A row for each pair with an edge in any group, largest difference first:
        ``source``, ``target``, each group's strength (``partial_correlation_<group>``
        or ``correlation_<group>``), their largest ``difference``, ``pvalue`` and
        ``adjusted_pvalue``.
    classes_ : ndarray of shape (n_groups,)
        The groups' labels.
    graphs_ : list of GraphData
        Each group's unweighted network, with strengths on its edges.
    null_distribution_ : pandas.DataFrame
        The three statistics of each permutation.
    estimator_ : network estimator
        An unfitted copy of the estimator used.
    method_ : str
        The kind of correlation used.
    n_features_in_ : int
        The number of variables.
    feature_names_in_ : ndarray of shape (n_features,)
        The column names, if all are strings.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from skgraphstat import NetworkComparisonTest
    >>> table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 4)))
    >>> table.columns = ["a", "b", "c", "d"]
    >>> groups = np.repeat(["control", "treated"], 200)
    >>> table["b"] += 0.6 * table["a"]
    >>> table["d"] += 0.6 * table["c"] * (groups == "treated")
    >>> test = NetworkComparisonTest(n_resamples=99, random_state=0).fit(table, groups)
    >>> test.pvalue_
    0.01
    >>> test.edges_.query("adjusted_pvalue <= 0.05")[["source", "target"]]
      source target
    0      c      d
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        method: str = "auto",
        time_series: bool | str = "auto",
        n_resamples: int = 999,
        correction: str | None = "max",
        random_state: RandomStateLike = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.time_series = time_series
        self.n_resamples = n_resamples
        self.correction = correction
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, strata: Any = None) -> Self:
        """Run the test.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows of all groups. Cells may be missing.
        y : array-like of shape (n_samples,)
            Each row's group.
        strata : array-like of shape (n_samples,), optional
            Rows are permuted only within a stratum. For a paired design, pass each
            row's subject.

        Returns
        -------
        self
        """
        check_number("n_resamples", self.n_resamples, 1, MAX_REFITS, integer=True)
        check_option("correction", self.correction, _CORRECTIONS)
        seed = as_seed(self.random_state)
        estimator = refittable(self._chosen_estimator(), child_seed(seed, 1))
        table, design = read_groups(X, y, strata, max_columns=MAX_VARIABLES)
        estimates = estimate_groups(table, design, estimator._estimate)
        for label, estimate in zip(np.asarray(design.classes), estimates, strict=True):
            if estimate.time_series:
                raise ValueError(
                    f"Neighbouring rows of group {label} resemble each other, as in a "
                    "time series, so they cannot be permuted one by one. If they are "
                    "separate samples, pass time_series=False. With a series for each "
                    "subject, use GraphBuilder and test the graphs. Otherwise keep "
                    "rows far enough apart to be independent, such as table[::10]."
                )
        if self.estimator is None:
            n_rows = min(estimate.n_common for estimate in estimates)
            alpha = _PENALTY * math.sqrt(math.log(table.values.shape[1]) / n_rows)
            estimator.set_params(alpha=alpha, method=estimates[0].method)

        pooled = pool_groups(estimates, design.groups)
        rng = np.random.default_rng(child_seed(seed, 2))
        rows = MovableRows.of(pooled.table.values, design.groups, rng)
        statistic = ComparisonStatistic(estimator, pooled, rows, design.groups)
        observed = statistic.observed
        batches = null_batches(
            statistic,
            design.resampling(),
            self.n_resamples,
            child_seed(seed, 0),
            RESAMPLES_PER_TASK,
            self.n_jobs,
            self.verbose,
        )
        n_edges = len(observed.pairs)
        counts = np.sum([batch[:n_edges] for batch in batches], axis=0)
        null = np.concatenate([batch[n_edges:] for batch in batches])
        null = null.reshape(self.n_resamples, len(STATISTICS))

        self._store_networks(table, design, observed.networks)
        self.estimator_, self.method_ = estimator, estimates[0].method
        self.pvalue_ = combined_pvalue(observed.statistics, null)
        self.null_distribution_ = pd.DataFrame(null, columns=list(STATISTICS))
        pvalues = list(map(monte_carlo_pvalue, observed.statistics, null.T))
        self.results_ = pd.DataFrame(
            {"statistic": observed.statistics, "pvalue": pvalues},
            index=pd.Index(STATISTICS, name="test"),
        )
        edges = self._edge_table(estimator._strength)
        edges["difference"] = observed.ranges
        edges["pvalue"] = (1 + counts) / (1 + self.n_resamples)
        edges["adjusted_pvalue"] = self._adjust(edges)
        self.edges_ = edges.sort_values(
            "difference", ascending=False, kind="stable", ignore_index=True
        )
        return self

    def _chosen_estimator(self) -> Any:
        if self.estimator is None:
            return GraphicalLassoNetwork(
                method=self.method, time_series=self.time_series
            )
        if (self.method, self.time_series) != ("auto", "auto"):
            raise ValueError(
                "method and time_series are for the default estimator. Set them on the "
                "estimator that you pass."
            )
        return self.estimator

    def _adjust(self, edges: pd.DataFrame) -> np.ndarray:
        if self.correction == "max":
            largest = self.null_distribution_["largest difference"].to_numpy()
            return monte_carlo_pvalues(edges["difference"].to_numpy(), largest)
        # The edges were selected by the same data, so the family is that of all pairs.
        # Those without an edge have a p-value of 1.
        n_pairs = self.n_features_in_ * (self.n_features_in_ - 1) // 2
        pvalues = edges["pvalue"].to_numpy()
        return adjust_smallest_pvalues(pvalues, self.correction, n_pairs)
