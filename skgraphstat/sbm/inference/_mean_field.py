"""Variational EM with a mean field, updating one node at a time."""

import math

import numpy as np

from ..._runtime import interruptible_chunks, kernel
from ..._runtime._prefetch import AHEAD, prefetch
from ..likelihoods._graph import SBMGraph
from ..likelihoods._statistics import BlockRates, BlockTally
from ..search._partition import Partition
from ._memberships import EMStopping, MembershipFit

# A block that is this many nats less likely than the best gets probability 0. The error
# is at the level of rounding, and the statistics of that block then need no update.
NEGLIGIBLE = 32.0


def variational_em(
    start: Partition, stopping: EMStopping, *, anchored: bool
) -> MembershipFit:
    """Maximise the variational lower bound, starting from hard labels.

    If `anchored`, it is maximised among the memberships whose largest entries are
    those labels, so the partition that the search chose is the one reported. Either
    way each step is exact coordinate ascent, and the bound cannot fall.
    """
    network, n_blocks = start.network, start.n_blocks
    memberships, tally = np.eye(n_blocks)[start.labels], start.copy().tally
    work = np.empty((network.n_sides + 1, n_blocks))
    history = [tally.log_likelihood(network)]
    converged, cost = n_blocks == 1, network.sweep_cost(n_blocks)
    while not converged and len(history) <= stopping.max_iter:
        rates = BlockRates.estimate(network, tally)
        state = start.labels, anchored, memberships, tally, rates, work
        entropy = sum(
            _update_memberships(network, run.start, run.stop, *state)
            for run in interruptible_chunks(network.n_nodes, cost)
        )
        tally = BlockTally.from_memberships(network, memberships, tally.ties)
        history.append(tally.log_likelihood(network) + entropy)
        converged = history[-1] - history[-2] <= stopping.tol * network.n_nodes
    return MembershipFit(memberships, tally, history, converged, "mean field")


@kernel
def _update_memberships(
    network: SBMGraph,
    first: int,
    last: int,
    labels: np.ndarray,
    anchored: bool,
    memberships: np.ndarray,
    tally: BlockTally,
    rates: BlockRates,
    work: np.ndarray,
) -> float:
    """Run the E step on a range of nodes, and return their entropy.

    The tally's ties and mass are updated after each node.
    """
    indptr, indices, weights, activity = network[:4]
    ties, mass = tally.ties, tally.mass
    per_tie, per_exposure, log_prior = rates
    n_sides, n_blocks = mass.shape
    links, scores = work[:n_sides], work[-1]
    entropy = 0.0
    for i in range(first, last):
        for k in range(n_blocks):
            scores[k] = log_prior[k]
        for side in range(n_sides):
            for m in range(n_blocks):
                links[side, m] = 0.0
            row = side * len(labels) + i
            for entry in range(indptr[row], indptr[row + 1]):
                coming = indices[min(entry + AHEAD, len(indices) - 1)] * n_blocks
                prefetch(memberships, coming)
                prefetch(memberships, coming + n_blocks - 1)
                j, weight = indices[entry], weights[entry]
                for m in range(n_blocks):
                    links[side, m] += weight * memberships[j, m]
            for m in range(n_blocks):
                own = activity[-1 - side, i] * memberships[i, m]
                exposure = activity[side, i] * (mass[-1 - side, m] - own)
                weight = links[side, m]
                for k in range(n_blocks):
                    scores[k] += (
                        weight * per_tie[side, m, k]
                        + exposure * per_exposure[side, m, k]
                    )
        if anchored:
            _pool_rivals(scores, labels[i])

        best = -math.inf
        for k in range(n_blocks):
            best = max(best, scores[k])
        total = weighted = 0.0
        for k in range(n_blocks):
            score = scores[k] - best
            scores[k] = math.exp(score) if score > -NEGLIGIBLE else 0.0
            total += scores[k]
            weighted += scores[k] * score
        entropy += math.log(total) - weighted / total
        for k in range(n_blocks):
            change = scores[k] / total - memberships[i, k]
            if change != 0.0:
                memberships[i, k] = scores[k] / total
                for side in range(n_sides):
                    mass[side, k] += change * activity[side, i]
                for m in range(n_blocks):
                    ties[k, m] += change * links[0, m]
                    ties[m, k] += change * links[-1, m]
    return entropy


@kernel
def _pool_rivals(scores: np.ndarray, label: int) -> None:
    """Make `label` the likeliest block, at the least cost to the bound.

    The solution is an isotonic regression of the log-probabilities, in which the label
    and the blocks that are more probable than it are all given their mean.
    """
    level = scores[label]
    for _ in range(len(scores)):
        total, count = scores[label], 1.0
        for k in range(len(scores)):
            if k != label and scores[k] > level:
                total += scores[k]
                count += 1.0
        if total / count <= level:
            break
        level = total / count
    for k in range(len(scores)):
        scores[k] = min(scores[k] - level, -1e-9)
    scores[label] = 0.0
