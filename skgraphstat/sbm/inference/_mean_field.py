"""Variational EM with a mean field, updating one node at a time."""

import math

import numpy as np

from ..._runtime import interruptible_chunks, kernel
from ..._runtime._prefetch import AHEAD, prefetch
from ..likelihoods._graph import SidedRows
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
    memberships, tally = np.eye(n_blocks)[start.labels], start.tally.copy()
    work = np.empty((len(tally.sums), network.n_sides, n_blocks)), np.empty(n_blocks)
    value, law = tally.fit(network, start.law)
    history = [value]
    converged, cost = n_blocks == network.n_modes, network.sweep_cost(n_blocks)
    while not converged and len(history) <= stopping.max_iter:
        rates = BlockRates.estimate(tally, law)
        state = start.labels, anchored, memberships, tally, rates, *work
        entropy = sum(
            _update_memberships(network.rows, run.start, run.stop, *state)
            for run in interruptible_chunks(network.n_nodes, cost)
        )
        tally = tally.with_memberships(network, memberships)
        value, law = tally.fit(network, law)
        history.append(value + entropy)
        converged = history[-1] - history[-2] <= stopping.tol * network.n_nodes
    return MembershipFit(memberships, tally, law, history, converged, "mean field")


@kernel(allocates=False)
def _update_memberships(
    rows: SidedRows,
    first: int,
    last: int,
    labels: np.ndarray,
    anchored: bool,
    memberships: np.ndarray,
    tally: BlockTally,
    rates: BlockRates,
    links: np.ndarray,
    scores: np.ndarray,
) -> float:
    """Run the E step on a range of nodes, and return their entropy.

    The tally's sums and mass are updated after each node. `links` and `scores` are
    scratch space.
    """
    indptr, indices, weights, activity = rows
    sums, mass, _, _, modes = tally
    per_sum, per_exposure, log_prior = rates
    n_channels, n_sides, n_blocks = links.shape
    entropy = 0.0
    for i in range(first, last):
        for k in range(n_blocks):
            scores[k] = log_prior[k] if modes[k] == modes[labels[i]] else -1e100
        for side in range(n_sides):
            row = side * len(labels) + i
            for channel in range(n_channels):
                for m in range(n_blocks):
                    links[channel, side, m] = 0.0
                for entry in range(indptr[row], indptr[row + 1]):
                    coming = indices[min(entry + AHEAD, len(indices) - 1)] * n_blocks
                    prefetch(memberships, coming)
                    prefetch(memberships, coming + n_blocks - 1)
                    j, weight = indices[entry], weights[channel, entry]
                    for m in range(n_blocks):
                        links[channel, side, m] += weight * memberships[j, m]
                for m in range(n_blocks):
                    weight = links[channel, side, m]
                    if weight != 0.0:
                        for k in range(n_blocks):
                            scores[k] += weight * per_sum[channel, side, m, k]
            for m in range(n_blocks):
                own = activity[-1 - side, i] * memberships[i, m]
                exposure = activity[side, i] * (mass[-1 - side, m] - own)
                if exposure != 0.0:
                    for k in range(n_blocks):
                        scores[k] += exposure * per_exposure[side, m, k]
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
                for channel in range(n_channels):
                    for m in range(n_blocks):
                        sums[channel, k, m] += change * links[channel, 0, m]
                        sums[channel, m, k] += change * links[channel, -1, m]
    return entropy


@kernel(allocates=False)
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
