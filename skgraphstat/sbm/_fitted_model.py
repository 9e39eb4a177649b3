"""A fitted block model, and what it expects of pairs of its nodes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..graph import GraphData
from ..graph._pairs import FreePairs
from .inference._averaging import PartitionAverage
from .inference._covariates import CovariateEffects
from .inference._memberships import MembershipFit
from .likelihoods._distributions import BernoulliTies
from .likelihoods._graph import SBMGraph
from .likelihoods._regression import inverse_link, rows_first
from .likelihoods._scores import BERNOULLI

# In predictions, a pair of blocks with no ties is given up to this pseudo-count, so
# that one unexpected tie cannot make a likelihood zero. A complete pair loses as many.
PREDICTIVE_FLOOR = 0.5


@dataclass(frozen=True)
class FittedBlockModel:
    """The parameters of a fit, and the posterior memberships of its nodes.

    The expected tie from node i in block k to node j in block l is
    ``activity[0, i] * activity[-1, j] * rates[k, l]``, unless there are `effects` of
    covariates. In a two-mode graph, ties run from rows to columns.
    """

    graph: GraphData
    distribution: BernoulliTies
    dispersion: float
    degree_corrected: bool
    memberships: np.ndarray
    block_modes: np.ndarray
    proportions: np.ndarray  # Within each mode.
    activity: np.ndarray
    mean_activity: np.ndarray  # By side and block.
    mean_degree: float
    rates: np.ndarray
    predictive_rates: np.ndarray
    mean_marks: np.ndarray
    effects: CovariateEffects | None = None
    average: PartitionAverage | None = None
    overdispersion: float | None = None  # The variance ratio of counts, if too high.
    kurtosis: float | None = None  # The excess kurtosis of residuals, if too high.

    @classmethod
    def from_fit(cls, graph: GraphData, network: SBMGraph, fit: MembershipFit) -> Self:
        tally, law, table = fit.tally, fit.law, fit.tally.statistics()
        if network.n_sides == 1:  # The two directions differ only by rounding.
            table = (table + table.swapaxes(1, 2)) / 2
        ties, observed = table[0], table[1] > 1e-9
        exposure = np.maximum(table[1], 1e-9)
        rates = predictive = ties * observed / exposure
        if not network.distribution.signed:
            rates = np.maximum(rates, 0)
            least = PREDICTIVE_FLOOR * np.minimum(law.density, 1 / exposure)
            predictive = np.where(observed, np.maximum(rates, least), law.density)
        if law.family == BERNOULLI:
            predictive = np.minimum(predictive, 1 - PREDICTIVE_FLOOR / (exposure + 1))
        return cls(
            graph,
            network.distribution,
            law.dispersion,
            network.degree_corrected,
            fit.memberships,
            tally.modes,
            proportions=tally.sizes / np.take(network.mode_sizes, tally.modes),
            activity=network.activity,
            mean_activity=tally.mass / np.maximum(tally.sizes, 1e-300),
            mean_degree=float(network.degrees[0].sum() / network.n_nodes),
            rates=rates,
            predictive_rates=predictive,
            mean_marks=table[2] * (ties > 1e-9) / np.maximum(ties, 1e-9),
        )

    @property
    def connectivity(self) -> np.ndarray:
        """The expected tie between two nodes that are average for their blocks."""
        model = self.distribution
        expected = self.rates * np.outer(self.mean_activity[0], self.mean_activity[-1])
        if self.effects is not None:
            expected = inverse_link(self.effects.intercepts, model.binary) * (
                expected > 0
            )
        if model.signed:
            expected = model.centre + model.scale * expected
        return self._both_ways(np.minimum(expected, 1) if model.binary else expected)

    @property
    def mean_log_weights(self) -> np.ndarray:
        """The mean log weight of the ties between two blocks, if they are marks."""
        means = self.distribution.centre + self.distribution.scale * self.mean_marks
        return np.where(self.connectivity > 1e-12, self._both_ways(means), np.nan)

    def _both_ways(self, values: np.ndarray) -> np.ndarray:
        """Mirror the values from row blocks to column blocks, given two modes."""
        if not self.graph.bipartite:
            return values
        values = values * (self.block_modes[:, None] < self.block_modes)
        return values + values.T

    def shrunk_activity(self, side: int) -> np.ndarray:
        """Return activities with a pseudo-count of one tie, so that none is zero."""
        if not self.degree_corrected:
            return self.activity[side]
        usual = self.memberships @ self.mean_activity[side]
        usual = np.maximum(usual, 0.1 / (self.mean_degree + 1))
        degrees = self.activity[side] * self.mean_degree
        return usual * (degrees + 1) / (usual * self.mean_degree + 1)

    def tie_probability(self, pairs: np.ndarray) -> np.ndarray:
        """Return the chance of a tie for each pair, averaged over its two blocks."""
        exists = FreePairs.of(self.graph).exists(pairs)
        sources, targets = rows_first(pairs[exists], self.graph.modes).T
        total = np.zeros(len(sources))
        if self.average is not None:
            scale = self.shrunk_activity(0)[sources] * self.shrunk_activity(-1)[targets]
            for rates in self.average.rates(sources, targets):
                total += self.distribution.chance(scale * rates, self.dispersion)
            total /= len(self.average.draws)
        else:
            scale = self.pair_terms(sources, targets)
            blocks = np.arange(len(self.rates))
            for block in range(len(blocks)):
                weight = self.memberships[sources, block]
                rows = np.flatnonzero(weight)
                expected = self.means(scale[rows, None], block, blocks)
                chance = self.distribution.chance(expected, self.dispersion)
                total[rows] += weight[rows] * (
                    chance * self.memberships[targets[rows]]
                ).sum(axis=1)
        result = np.zeros(len(pairs))
        result[exists] = np.minimum(total, 1)
        return result

    def pair_terms(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return what the means of these pairs owe to anything but their blocks."""
        if self.effects is not None:
            return self.effects.offsets(self.graph, np.column_stack([sources, targets]))
        return self.activity[0, sources] * self.activity[-1, targets]

    def means(
        self, pair_terms: np.ndarray, sending: np.ndarray | int, receiving: np.ndarray
    ) -> np.ndarray:
        """Return the expected ties of pairs, if their nodes are in these blocks."""
        if self.effects is None:
            return pair_terms * self.rates[sending, receiving]
        predictor = pair_terms + self.effects.intercepts[sending, receiving]
        return inverse_link(predictor, self.distribution.binary)
