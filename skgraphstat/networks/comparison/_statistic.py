"""The differences between groups' networks, for any assignment of rows to groups."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.stats import rankdata

from ..._stats import monte_carlo_pvalue
from .._base import NetworkEstimator, VariablePairs
from .._groups import align_networks
from ..estimate._estimate import CorrelationEstimate
from ._margins import MovableRows

STATISTICS = ("squared differences", "largest difference", "total strength")
# Differences are rounded to this many decimals, so that a permutation which repeats the
# observed groups ties with them although it sums their rows in another order.
_DECIMALS = 9


def pool_groups(
    estimates: list[CorrelationEstimate], groups: np.ndarray
) -> CorrelationEstimate:
    """Return one estimate of all rows, with each group's means and scales taken out.

    Ranks are taken once, within each group. Ordinal columns of a polychoric estimate
    keep their levels, since each refit estimates its own thresholds.
    """
    first = estimates[0]
    values = np.empty((len(groups), first.table.values.shape[1]))
    for code, part in enumerate(estimates):
        values[groups == code] = part.z_scores
        if first.ordinal is not None:
            cells = np.ix_(groups == code, first.ordinal)
            values[cells] = part.table.values[:, first.ordinal]
    method = "pearson" if first.ordinal is None else first.method
    return replace(first, method=method).for_values(values)


@dataclass(frozen=True)
class NetworkDifferences:
    """The groups' networks, and how they differ.

    `pairs` are those that any network has, and `ranges` their largest strengths minus
    their smallest. `statistics` follows STATISTICS.
    """

    networks: list[VariablePairs]
    pairs: np.ndarray
    ranges: np.ndarray
    statistics: np.ndarray


@dataclass(frozen=True)
class ComparisonStatistic:
    """Refit every group's network on permuted rows, for `null_batches`."""

    estimator: NetworkEstimator
    pooled: CorrelationEstimate
    rows: MovableRows
    groups: np.ndarray

    @cached_property
    def observed(self) -> NetworkDifferences:
        return self._differences(np.arange(len(self.groups)))

    def __call__(self, orders: np.ndarray) -> np.ndarray:
        """Return a count for each observed pair, and then each order's statistics.

        The count is of the orders in which that pair differs at least as much.
        """
        observed = self.observed
        counts, statistics = np.zeros(len(observed.pairs)), []
        for order in orders:
            permuted = self._differences(order)
            _, here, there = np.intersect1d(
                observed.pairs, permuted.pairs, assume_unique=True, return_indices=True
            )
            ranges = np.zeros(len(counts))
            ranges[here] = permuted.ranges[there]
            counts += ranges >= observed.ranges
            statistics.append(permuted.statistics)
        return np.concatenate([counts, *statistics])

    def _differences(self, order: np.ndarray) -> NetworkDifferences:
        sizes = np.bincount(self.groups)
        networks = []
        for code in range(len(sizes)):
            values = self.rows.as_group(order[self.groups == code], code)
            networks.append(self.estimator._find_edges(self.pooled.for_values(values)))
        n_variables = self.pooled.table.values.shape[1]
        pairs, strengths = align_networks(
            networks, self.estimator._strength, n_variables
        )
        ranges = np.ptp(strengths, axis=0).round(_DECIMALS)
        deviations = strengths - sizes @ strengths / sizes.sum()
        statistics = [
            sizes @ np.square(deviations).sum(axis=1) / sizes.sum(),
            ranges.max(initial=0),
            np.ptp(np.abs(strengths).sum(axis=1)),
        ]
        return NetworkDifferences(
            networks, pairs, ranges, np.round(statistics, _DECIMALS)
        )


def combined_pvalue(observed: np.ndarray, null: np.ndarray) -> float:
    """Combine several statistics into one permutation test, by their least p-value.

    The observed data and each permutation get a p-value for each statistic, among all
    of them. The least of those is then itself the statistic (Pesarin's nonparametric
    combination), so their dependence is allowed for. The next least breaks ties.
    """
    ranks = rankdata(-np.vstack([observed, null]), method="max", axis=0)
    places = np.unique(np.sort(ranks, axis=1), axis=0, return_inverse=True)[1].ravel()
    return monte_carlo_pvalue(-places[0], -places[1:])
