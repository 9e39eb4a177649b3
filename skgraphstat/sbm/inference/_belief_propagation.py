"""EM by belief propagation, for blocks that are too weakly separated for ICL.

On a sparse graph, the mean-field approximation lets a node's own belief return to it
through its neighbours, which makes it overconfident. Belief propagation removes that
feedback (Decelle, Krzakala, Moore and Zdeborová, 2011). Pairs with a tie exchange
messages, and all other pairs act through a mean field.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._runtime import interruptible_chunks, kernel
from ..likelihoods._graph import TIES, SBMGraph
from ..likelihoods._statistics import BlockRates, BlockTally
from ..search._partition import Partition
from ._memberships import EMStopping, MembershipFit

# The sweeps before the first M step. Rates that are fitted to the initial beliefs can
# fall below the detectability threshold, and from there EM collapses to one block.
WARM_UP = 3
# Progress is measured over this many sweeps, because one sweep's estimate is noisy.
WINDOW = 5
# A run is abandoned if this many more windows, at its current pace, would not reach the
# target. Fewer save time, but may abandon a slow run that would have succeeded.
LOOKAHEAD = 4


class TiedPairs(NamedTuple):
    """Each pair with a tie in either direction, listed under both of its nodes."""

    indptr: np.ndarray
    indices: np.ndarray
    mirror: np.ndarray  # The entry that lists the same pair under the other node.
    weights: np.ndarray  # Its shape is (n_sides, n_entries).

    @classmethod
    def from_network(cls, network: SBMGraph) -> "TiedPairs":
        ties = network.side(0)
        weights = ties.data[None]
        if network.n_sides == 2:
            ties = ties + 1j * network.side(1)
            weights = np.array([ties.data.real, ties.data.imag])
        parts = np.arange(ties.nnz, dtype=np.int32), ties.indices, ties.indptr
        mirror = sparse.csr_array(parts, shape=ties.shape).tocsc().data
        indptr, indices = (np.asarray(a, np.int32) for a in (ties.indptr, ties.indices))
        return cls(indptr, indices, mirror, weights)


def belief_propagation(
    start: Partition, pairs: TiedPairs, stopping: EMStopping, target: float
) -> MembershipFit:
    """Maximise the Bethe likelihood, giving up if it is not heading above `target`."""
    network, n_blocks, n_nodes = start.network, start.n_blocks, start.network.n_nodes
    beliefs, tally = np.eye(n_blocks)[start.labels], start.tally.copy()
    messages = beliefs[pairs.indices]
    rates = BlockRates.estimate(tally, start.law)

    max_degree = int(np.diff(pairs.indptr).max())
    scratch = (
        np.empty((max_degree + 2, n_blocks, n_blocks)),
        np.empty((max_degree, n_blocks + 1)),
        np.empty((network.n_sides + 3, n_blocks)),
    )
    cost = 10 * len(pairs.indices) * n_blocks**2
    history: list[float] = []
    # The messages normalise the labels' probabilities, and leave out the factorials.
    constant = network.constant + n_nodes * math.log(n_nodes)
    constant += network.distribution.fit_dispersion(lambda _: 0.0, 1.0)[0]
    converged = False
    while not converged and len(history) < stopping.max_iter:
        if len(history) >= WARM_UP:
            rates = BlockRates.estimate(tally, start.law)
        running = BlockTally.zeros(network, n_blocks)._replace(mass=tally.mass)
        state = beliefs, messages, running, rates, *scratch
        shares = (
            _pass_messages(pairs, network.activity, run.start, run.stop, *state)
            for run in interruptible_chunks(n_nodes, cost)
        )
        history.append(constant + sum(shares))
        tally = running.with_memberships(network, beliefs)
        tally.excluded[:] += running.excluded
        if network.n_sides == 1:
            for square in (tally.sums[TIES], tally.excluded):
                square[:] = (square + square.T) / 2
        if len(history) > WARM_UP + 2 * WINDOW:
            spread = np.ptp(history[-WINDOW - 1 :])
            converged = spread <= WINDOW * stopping.tol * n_nodes
            if history[-1] + LOOKAHEAD * spread < target:
                break
    return MembershipFit(
        beliefs, tally, start.law, history, bool(converged), "belief propagation"
    )


@kernel(allocates=False, fastmath={"reassoc", "contract"})
def _pass_messages(
    pairs: TiedPairs,
    activity: np.ndarray,
    first: int,
    last: int,
    beliefs: np.ndarray,
    messages: np.ndarray,
    tally: BlockTally,
    rates: BlockRates,
    factors: np.ndarray,
    incoming: np.ndarray,
    work: np.ndarray,
) -> float:
    """Update a range of nodes, and return their share of the Bethe log-likelihood.

    ``messages[entry]`` is the cavity message from the neighbour: its belief if this
    pair were removed. A node's share is its log normalising constant, minus half that
    of each of its pairs. The pairs' joint beliefs are added to the tally's ties, and
    correct its exposure.

    The last three arguments are scratch space. `factors` is a ring buffer of matrices
    that give a pair's likelihood for each combination of blocks. Consecutive pairs with
    the same weights and exposures share one matrix, and the last matrix accumulates
    their joint beliefs. For each pair of the current node, `incoming` holds the
    likelihood that it contributes to each block, and then its position in `factors`.
    """
    indptr, indices, mirror, weights = pairs
    sums, mass, excluded, _, _ = tally
    _, per_exposure, log_prior = rates
    n_sides, n_blocks = mass.shape
    untied, product, field, scores = work[:n_sides], work[-3], work[-2], work[-1]
    joint, place = factors[-1], 0
    for k in range(n_blocks):
        for m in range(n_blocks):
            joint[k, m] = 0.0
    known, shift, share = (-1.0, -1.0, -1.0, -1.0), 0.0, 0.0
    for i in range(first, last):
        for k in range(n_blocks):
            scores[k], product[k] = log_prior[k], 1.0
            for side in range(n_sides):
                mass[side, k] -= activity[side, i] * beliefs[i, k]
                untied[-1 - side, k] = mass[side, k]
        for entry in range(indptr[i], indptr[i + 1]):
            j, slot = indices[entry], entry - indptr[i]
            sent, received = activity[0, i] * activity[-1, j], 0.0
            if n_sides == 2:
                received = activity[1, i] * activity[0, j]
            kind = (weights[0, entry], weights[-1, entry], sent, received)
            if kind != known:
                place = (place + 1) % (len(factors) - 1)
                known, shift = kind, _pair_factor(rates, kind, factors[place])
            share += shift / 2
            incoming[slot, n_blocks] = place
            for k in range(n_blocks):
                total = 0.0
                for m in range(n_blocks):
                    total += factors[place, k, m] * messages[entry, m]
                incoming[slot, k] = total = max(total, 1e-200)
                product[k] *= total
                if product[k] < 1e-100:  # Take a logarithm only to avoid underflow.
                    scores[k] += math.log(product[k])
                    product[k] = 1.0
            for side in range(n_sides):
                for k in range(n_blocks):
                    untied[side, k] -= activity[-1 - side, j] * beliefs[j, k]

        best = -math.inf
        for k in range(n_blocks):
            field[k] = 0.0
            for side in range(n_sides):
                for m in range(n_blocks):
                    exposure = activity[side, i] * untied[side, m]
                    field[k] += exposure * per_exposure[side, m, k]
            scores[k] += field[k] + math.log(product[k])
            best = max(best, scores[k])
        total = 0.0
        for k in range(n_blocks):
            scores[k] = math.exp(scores[k] - best)
            total += scores[k]
        share += best + math.log(total)
        for k in range(n_blocks):
            beliefs[i, k] = scores[k] / total
            share -= beliefs[i, k] * field[k] / 2
            for side in range(n_sides):
                mass[side, k] += activity[side, i] * beliefs[i, k]

        for k in range(n_blocks):
            field[k] = 0.0  # It is reused for the neighbours' activity in each block.
        for entry in range(indptr[i], indptr[i + 1]):
            j, slot, total = indices[entry], entry - indptr[i], 0.0
            for k in range(n_blocks):
                scores[k] = beliefs[i, k] / incoming[slot, k]
                total += scores[k]
                field[k] += activity[-1, j] * beliefs[j, k]
            share += math.log(total) / 2
            back = mirror[entry]
            for k in range(n_blocks):
                score = scores[k]
                messages[back, k] = score / total
                for m in range(n_blocks):
                    joint[k, m] += score * messages[entry, m]
            used = int(incoming[slot, n_blocks])
            if entry + 1 < indptr[i + 1] and incoming[slot + 1, n_blocks] == used:
                continue
            weight, exposure = weights[0, entry], activity[0, i] * activity[-1, j]
            for k in range(n_blocks):
                for m in range(n_blocks):
                    both = joint[k, m] * factors[used, k, m]
                    sums[TIES, k, m] += weight * both
                    excluded[k, m] -= exposure * both
                    joint[k, m] = 0.0
        for k in range(n_blocks):
            for m in range(n_blocks):
                excluded[k, m] += activity[0, i] * beliefs[i, k] * field[m]
    return share


@kernel(inner=True, allocates=False)
def _pair_factor(
    rates: BlockRates, pair: tuple[float, float, float, float], factor: np.ndarray
) -> float:
    """Fill `factor` with scaled likelihoods of a pair, and return the log scale."""
    weight_sent, weight_received, exposure_sent, exposure_received = pair
    per_sum, per_exposure, log_prior = rates
    shift = -math.inf
    for k in range(len(log_prior)):
        for m in range(len(log_prior)):
            value = weight_sent * per_sum[TIES, 0, m, k]
            value += exposure_sent * per_exposure[0, m, k]
            if len(per_exposure) == 2:
                value += weight_received * per_sum[TIES, 1, m, k]
                value += exposure_received * per_exposure[1, m, k]
            factor[k, m] = value
            shift = max(shift, value)
    for k in range(len(log_prior)):
        for m in range(len(log_prior)):
            factor[k, m] = math.exp(factor[k, m] - shift)
    return shift
