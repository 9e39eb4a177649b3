"""A fitted block model, which predicts ties, scores new nodes and draws graphs."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import gammaln, logsumexp

from .._runtime import kernel, kernel_rng, random_uniform
from ..graph import GraphData
from .inference._memberships import MembershipFit
from .likelihoods._graph import SBMGraph
from .likelihoods._statistics import BlockRates, BlockTally

# In predictions, a pair of blocks with no ties is given up to this pseudo-count, so
# that one unexpected tie cannot make a likelihood zero. A complete pair loses as many.
PREDICTIVE_FLOOR = 0.5
# For the same reason, degree correction may not raise a tie's probability above this.
MAX_PROBABILITY = 0.99
# A new node's log degree parameter has a Student's t prior, whose heavy tails allow for
# hubs. These are its degrees of freedom and its smallest scale.
PRIOR_FREEDOM, LEAST_PRIOR_SCALE = 4, 0.1
# The fewest and the most points at which that prior is integrated. More are slower, and
# are needed only for nodes of high degree, whose likelihood is narrow.
GRID_POINTS = 32, 128


@dataclass(frozen=True)
class FittedBlockModel:
    """The parameters of a fit, and the posterior memberships of its nodes.

    The expected tie from node i in block k to node j in block l is
    ``activity[0, i] * activity[-1, j] * rates[k, l]``.
    """

    memberships: np.ndarray
    activity: np.ndarray
    tally: BlockTally
    predictive_rates: np.ndarray
    mean_degree: float
    binary: bool
    degree_corrected: bool

    @classmethod
    def from_fit(cls, network: SBMGraph, fit: MembershipFit, binary: bool) -> Self:
        smooth = BlockRates.estimate(network, fit.tally, PREDICTIVE_FLOOR)
        log_rates = smooth.per_tie[0] + network.bernoulli * smooth.per_exposure[0]
        return cls(
            fit.memberships,
            network.activity,
            fit.tally,
            predictive_rates=np.exp(log_rates.T),
            mean_degree=float(network.weights.sum() / network.activity.size),
            binary=binary,
            degree_corrected=network.degree_corrected,
        )

    @property
    def proportions(self) -> np.ndarray:
        return self.tally.sizes / self.tally.sizes.sum()

    @property
    def rates(self) -> np.ndarray:
        exposure = self.tally.exposure()
        ties = np.maximum(self.tally.ties, 0) * (exposure > 1e-9)
        rates = ties / np.maximum(exposure, 1e-9)
        if len(self.activity) == 1:
            rates = (rates + rates.T) / 2  # The two differ only by rounding.
        return rates

    @property
    def mean_activity(self) -> np.ndarray:
        """The mean activity of the nodes of each block, by side."""
        return self.tally.mass / np.maximum(self.tally.sizes, 1e-300)

    @property
    def connectivity(self) -> np.ndarray:
        """The expected tie between two nodes that are average for their blocks."""
        expected = self.rates * np.outer(self.mean_activity[0], self.mean_activity[-1])
        return np.minimum(expected, 1) if self.binary else expected

    def tie_probability(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return the chance of a tie for each pair, averaged over its two blocks."""
        scale = self.activity[0, sources] * self.activity[-1, targets]
        total = np.zeros(len(sources))
        for block, rates in enumerate(self.rates):
            weight = self.memberships[sources, block]
            rows = np.flatnonzero(weight)
            expected = np.outer(scale[rows], rates)
            chance = np.minimum(expected, 1) if self.binary else -np.expm1(-expected)
            chance *= self.memberships[targets[rows]]
            total[rows] += weight[rows] * chance.sum(axis=1)
        return np.minimum(total, 1) * (sources != targets)

    def log_likelihoods(self, ties: sparse.csr_array, side: int) -> np.ndarray:
        """Return log P(a new node's ties | its block), by node and block.

        `ties` are those that it sends (side 0) or receives (side -1). Its degree
        parameter is integrated out.
        """
        rates = self.predictive_rates.T if side == 0 else self.predictive_rates
        expected = self.memberships @ rates * self._shrunk_activity(-1 - side)[:, None]
        result = np.full((ties.shape[0], len(rates)), -np.inf)
        for activity, log_prior in zip(*self._activity_prior(side), strict=True):
            mean = activity * expected
            if self.binary:
                most = MAX_PROBABILITY if self.degree_corrected else 1 - 1e-15
                mean = np.minimum(mean, most)
                absent = np.log1p(-mean)
                present = np.log(mean) - absent
            else:
                absent, present = -mean, np.log(mean)
            joint = ties @ present + (absent.sum(axis=0) + log_prior)
            result = np.logaddexp(result, joint)
        factorials = gammaln(ties.data + 1), ties.indices, ties.indptr
        return result - sparse.csr_array(factorials, ties.shape).sum(axis=1)[:, None]

    def _shrunk_activity(self, side: int) -> np.ndarray:
        """Return activities with a pseudo-count of one tie, so that none is zero."""
        if not self.degree_corrected:
            return self.activity[side]
        usual = self.memberships @ self.mean_activity[side]
        usual = np.maximum(usual, 0.1 / (self.mean_degree + 1))
        degrees = self.activity[side] * self.mean_degree
        return usual * (degrees + 1) / (usual * self.mean_degree + 1)

    def _activity_prior(self, side: int) -> tuple[np.ndarray, np.ndarray]:
        """Return a grid of degree parameters, and their log-probabilities by block."""
        if not self.degree_corrected:
            return np.ones(1), np.zeros((1, 1))
        logs = np.log(self._shrunk_activity(side))
        shares = self.memberships / self.memberships.sum(axis=0)
        centre = logs @ shares
        variance = np.maximum(logs**2 @ shares - centre**2, LEAST_PRIOR_SCALE**2)
        low, high = logs.min() - 2, logs.max() + 2
        # A node of degree d pins its log parameter down to about 1 / sqrt(d).
        steps = (high - low) * math.sqrt(self.activity[side].max() * self.mean_degree)
        grid = np.linspace(low, high, int(np.clip(steps, *GRID_POINTS)))
        squares = (grid[:, None] - centre) ** 2 / variance
        density = -(PRIOR_FREEDOM + 1) / 2 * np.log1p(squares / PRIOR_FREEDOM)
        return np.exp(grid), density - logsumexp(density, axis=0)

    def sample(self, like: GraphData, rng: np.random.Generator) -> GraphData:
        """Draw each node's block from its memberships, and then the ties."""
        n_nodes, n_blocks = self.memberships.shape
        below = self.memberships.cumsum(axis=1)[:, :-1] <= rng.random((n_nodes, 1))
        blocks, rates = below.sum(axis=1), self.rates
        order = np.lexsort((-self.activity[-1], blocks))
        starts = np.searchsorted(blocks[order], np.arange(n_blocks + 1))
        activity = np.take(self.activity, order, axis=1)
        state, n_ties = kernel_rng(rng), int(1.1 * like.n_edges) + 100
        ends = np.empty((0, 2), dtype=np.int32)
        while n_ties > len(ends):  # If the ties did not fit, redraw them with room.
            ends = np.empty((n_ties, 2), dtype=np.int32)
            n_ties = _draw_ties(
                activity, starts, rates, self.binary, state.copy(), ends
            )
        sources, targets = order[ends[:n_ties].T]
        weights = None
        if not self.binary:
            mean = rates[blocks[sources], blocks[targets]]
            mean *= self.activity[0, sources] * self.activity[-1, targets]
            # Draw a zero-truncated Poisson count: the time of a Poisson process's first
            # event, given that it has one, and then the number of later events.
            first = -np.log1p(rng.random(n_ties) * np.expm1(-mean))
            weights = 1.0 + rng.poisson(np.maximum(mean - first, 0))
        return GraphData._from_edges(
            n_nodes,
            sources,
            targets,
            weights,
            directed=like.directed,
            nodes=like.nodes,
            node_data={"block": blocks},
        )


@kernel
def _draw_ties(
    activity: np.ndarray,
    starts: np.ndarray,
    rates: np.ndarray,
    binary: bool,
    rng: np.ndarray,
    ends: np.ndarray,
) -> int:
    """Draw ties, write as many as fit into `ends`, and return how many there were.

    Nodes are sorted by block and then by decreasing activity, so the probability of a
    tie never rises within a block. Pairs are skipped by geometric jumps at the last
    probability seen, and each candidate is thinned to its true probability. The time
    is therefore proportional to the number of ties (Miller and Hagberg, 2011).
    """
    n_ties = 0
    for k in range(len(rates)):
        for i in range(starts[k], starts[k + 1]):
            for m in range(len(rates)):
                j = starts[m] if len(activity) == 2 else max(starts[m], i + 1)
                bound = 1.0
                while j < starts[m + 1]:
                    mean = activity[0, i] * activity[-1, j] * rates[k, m]
                    chance = min(mean, 1.0) if binary else -math.expm1(-mean)
                    if random_uniform(rng) * bound < chance and i != j:
                        if n_ties < len(ends):
                            ends[n_ties, 0], ends[n_ties, 1] = i, j
                        n_ties += 1
                    if chance <= 0.0:
                        break
                    j, bound = j + 1, chance
                    if bound < 1.0:
                        jump = math.log1p(-random_uniform(rng)) / math.log1p(-bound)
                        j += int(min(jump, 4e9))
    return n_ties
