"""Kernels that count statistics, move nodes and score merges for hard labels."""

import math
from typing import Any

import numpy as np

from ..._runtime import kernel, random_uniform
from ..._runtime._prefetch import prefetch_row
from ..likelihoods._distributions import pair_score
from ..likelihoods._graph import SBMGraph
from ..likelihoods._statistics import BlockRates, BlockTally, fill_rates, size_score

# The pseudo-count of ties between blocks that have none. Without it, a move that would
# create the first such tie is never proposed.
PROPOSAL_FLOOR = 0.3
# A smaller gain is rounding error, and could move a node back and forth for ever.
LEAST_GAIN = 1e-7
# The rates behind the proposals are refitted after this many moves per block. Refitting
# more often makes better proposals, but costs a logarithm for each pair of blocks.
MOVES_PER_REFIT = 2
# A proposal's exact gain is computed only if its gain at fixed rates comes within a
# margin of acceptance: some nats, plus a multiple of the node's leverage for each rate
# that the move changes. A wider margin misses fewer good moves, and is slower.
SCREEN_NATS, SCREEN_LEVERAGE = 0.1, 1.5


@kernel
def count(network: SBMGraph, labels: np.ndarray, tally: BlockTally) -> None:
    """Add the statistics of `labels` to a tally of zeros."""
    indptr, indices, weights, activity = network[:4]
    ties, mass, excluded, sizes = tally
    for i in range(len(labels)):
        k = labels[i]
        sizes[k] += 1.0
        excluded[k, k] += activity[0, i] * activity[-1, i]
        for side in range(len(mass)):
            mass[side, k] += activity[side, i]
        for entry in range(indptr[i], indptr[i + 1]):
            ties[k, labels[indices[entry]]] += weights[entry]


@kernel(inner=True)
def _shift(
    tally: BlockTally,
    links: np.ndarray,
    sent: float,
    received: float,
    old: int,
    new: int,
) -> None:
    """Update the tally for a move of a node that has `links` ties to each block."""
    ties, mass, excluded, sizes = tally
    for k in range(len(sizes)):
        ties[old, k] -= links[0, k]
        ties[new, k] += links[0, k]
        ties[k, old] -= links[-1, k]
        ties[k, new] += links[-1, k]
    for side in range(len(mass)):
        mass[side, old] -= received if side else sent
        mass[side, new] += received if side else sent
    excluded[old, old] -= sent * received
    excluded[new, new] += sent * received
    sizes[old] -= 1.0
    sizes[new] += 1.0


@kernel
def detach(
    network: SBMGraph,
    labels: np.ndarray,
    tally: BlockTally,
    nodes: np.ndarray,
    links: np.ndarray,
) -> None:
    """Move `nodes` to the last block. `links`, by side and block, is scratch space."""
    indptr, indices, weights, activity = network[:4]
    n_sides, n_blocks = links.shape
    for turn in range(len(nodes)):
        prefetch_row(indptr, indices, weights, nodes, turn)
        i = nodes[turn]
        for side in range(n_sides):
            for k in range(n_blocks):
                links[side, k] = 0.0
            row = side * len(labels) + i
            for entry in range(indptr[row], indptr[row + 1]):
                links[side, labels[indices[entry]]] += weights[entry]
        old = np.int64(labels[i])
        _shift(tally, links, activity[0, i], activity[-1, i], old, n_blocks - 1)
        labels[i] = n_blocks - 1


@kernel(inner=True)
def _score_of_two(tally: BlockTally, bernoulli: bool, a: int, b: int) -> float:
    """Return the terms of the log-likelihood that involve block a or block b."""
    ties, mass, excluded, sizes = tally
    total = size_score(sizes[a]) + size_score(sizes[b])
    for k in (a, b):
        for m in range(len(sizes)):
            exposure = mass[0, k] * mass[-1, m] - excluded[k, m]
            score = pair_score(ties[k, m], exposure, bernoulli)
            if m == a or m == b:  # noqa: SIM109
                score *= len(mass) / 2
            elif len(mass) == 2:
                score += pair_score(ties[m, k], mass[0, m] * mass[1, k], bernoulli)
            total += score
    return total


@kernel
def move_nodes(
    network: SBMGraph,
    labels: np.ndarray,
    tally: BlockTally,
    nodes: np.ndarray,
    temperature: float,
    rng: np.ndarray,
    rates: BlockRates,
    work: np.ndarray,
) -> float:
    """Propose a move for each of `nodes`, and return the log-likelihood gained.

    The proposal is the node's best other block at fixed rates, which takes no
    logarithms to find. It is accepted by the Metropolis rule on the exact change in the
    likelihood. No block is emptied. `rates`, and `work` of shape (2 * n_sides + 1, K),
    are scratch space.
    """
    indptr, indices, weights, activity = network[:4]
    mass, sizes, bernoulli = tally.mass, tally.sizes, network.bernoulli
    per_tie, per_exposure, log_prior = rates
    n_sides, n_blocks = mass.shape
    links, field, scores = work[:n_sides], work[n_sides:-1], work[-1]
    gained, moves_until_refresh = 0.0, 0
    for turn in range(len(nodes)):
        prefetch_row(indptr, indices, weights, nodes, turn)
        i = nodes[turn]
        old: Any = np.int64(labels[i])
        if sizes[old] < 1.5:
            continue
        if moves_until_refresh == 0:
            moves_until_refresh = MOVES_PER_REFIT * n_blocks
            fill_rates(tally, bernoulli, network.density, PROPOSAL_FLOOR, rates)
            for side in range(n_sides):
                for k in range(n_blocks):
                    field[side, k] = 0.0
                    for m in range(n_blocks):
                        field[side, k] += mass[-1 - side, m] * per_exposure[side, m, k]

        sent, received = activity[0, i], activity[-1, i]
        for k in range(n_blocks):
            scores[k] = log_prior[k]
        for side in range(n_sides):
            for k in range(n_blocks):
                links[side, k] = 0.0
                scores[k] += activity[side, i] * field[side, k]
                scores[k] -= sent * received * per_exposure[side, old, k]
            row = side * len(labels) + i
            for entry in range(indptr[row], indptr[row + 1]):
                links[side, labels[indices[entry]]] += weights[entry]
            for m in range(n_blocks):
                weight = links[side, m]
                if weight != 0.0:
                    for k in range(n_blocks):
                        scores[k] += weight * per_tie[side, m, k]
        new, best = old, -math.inf
        for k in range(n_blocks):
            if scores[k] > best and k != old:
                new, best = k, scores[k]

        needed = LEAST_GAIN
        if temperature > 0.0:
            needed += temperature * math.log(1.0 - random_uniform(rng))
        # The leverage is the node's share of the activity of the two blocks.
        leverage = sent / (mass[0, old] + 1e-9) + sent / (mass[0, new] + sent + 1e-9)
        margin = SCREEN_NATS + SCREEN_LEVERAGE * n_sides * n_blocks * leverage
        if best - scores[old] + margin < needed:
            continue
        gain = -_score_of_two(tally, bernoulli, old, new)
        _shift(tally, links, sent, received, old, new)
        gain += _score_of_two(tally, bernoulli, old, new)
        if gain > needed:
            labels[i] = new
            gained += gain
            moves_until_refresh -= 1
        else:
            _shift(tally, links, sent, received, new, old)
    return gained


@kernel
def merge_gains(
    tally: BlockTally, bernoulli: bool, scores: np.ndarray, gains: np.ndarray
) -> None:
    """Set ``gains[a, b]``, for a < b, to the log-likelihood gained by merging them."""
    ties, mass, excluded, sizes = tally
    n_sides, n_blocks = mass.shape
    for a in range(n_blocks):
        for b in range(n_blocks):
            exposure = mass[0, a] * mass[-1, b] - excluded[a, b]
            scores[a, b] = pair_score(ties[a, b], exposure, bernoulli)
    for a in range(n_blocks):
        for b in range(a + 1, n_blocks):
            sent, received = mass[0, a] + mass[0, b], mass[-1, a] + mass[-1, b]
            inside = ties[a, a] + ties[a, b] + ties[b, a] + ties[b, b]
            exposure = sent * received - excluded[a, a] - excluded[b, b]
            gain = pair_score(inside, exposure, bernoulli)
            gain -= scores[a, a] + scores[a, b] + scores[b, a] + scores[b, b]
            gain *= n_sides / 2
            for m in range(n_blocks):
                if m != a and m != b:
                    both = ties[a, m] + ties[b, m]
                    gain += pair_score(both, sent * mass[-1, m], bernoulli)
                    gain -= scores[a, m] + scores[b, m]
                    if n_sides == 2:
                        both = ties[m, a] + ties[m, b]
                        gain += pair_score(both, received * mass[0, m], bernoulli)
                        gain -= scores[m, a] + scores[m, b]
            gain += size_score(sizes[a] + sizes[b])
            gains[a, b] = gain - size_score(sizes[a]) - size_score(sizes[b])
