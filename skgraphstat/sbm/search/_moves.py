"""Kernels that count statistics, move nodes and score merges for hard labels."""

import math
from typing import Any

import numpy as np

from ..._runtime import kernel, random_uniform
from ..._runtime._prefetch import prefetch_row
from ..likelihoods._graph import SidedRows
from ..likelihoods._scores import TieLaw, pair_score
from ..likelihoods._statistics import (
    BlockRates,
    BlockTally,
    fill_rates,
    pair_statistics,
    size_score,
)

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


@kernel(allocates=False)
def count(rows: SidedRows, labels: np.ndarray, tally: BlockTally) -> None:
    """Add the statistics of `labels` to a tally of zeros."""
    indptr, indices, weights, activity = rows
    sums, mass, excluded, sizes, _ = tally
    for i in range(len(labels)):
        k = labels[i]
        sizes[k] += 1.0
        excluded[k, k] += activity[0, i] * activity[-1, i]
        for side in range(len(mass)):
            mass[side, k] += activity[side, i]
        for channel in range(len(sums)):
            for entry in range(indptr[i], indptr[i + 1]):
                sums[channel, k, labels[indices[entry]]] += weights[channel, entry]


@kernel(inner=True, allocates=False, forceinline=True)
def _gather(rows: SidedRows, labels: np.ndarray, i: int, links: np.ndarray) -> None:
    """Set `links` to the sums of node i's entries, by channel, side and block."""
    indptr, indices, weights, _ = rows
    n_channels, n_sides, n_blocks = links.shape
    for channel in range(n_channels):
        for side in range(n_sides):
            for k in range(n_blocks):
                links[channel, side, k] = 0.0
            row = side * len(labels) + i
            for entry in range(indptr[row], indptr[row + 1]):
                links[channel, side, labels[indices[entry]]] += weights[channel, entry]


@kernel(inner=True, allocates=False)
def _shift(
    tally: BlockTally,
    links: np.ndarray,
    sent: float,
    received: float,
    old: int,
    new: int,
) -> None:
    """Update the tally for a move of a node that has these `links` to each block."""
    sums, mass, excluded, sizes, _ = tally
    for channel in range(len(sums)):
        for k in range(len(sizes)):
            sums[channel, old, k] -= links[channel, 0, k]
            sums[channel, new, k] += links[channel, 0, k]
            sums[channel, k, old] -= links[channel, -1, k]
            sums[channel, k, new] += links[channel, -1, k]
    for side in range(len(mass)):
        mass[side, old] -= received if side else sent
        mass[side, new] += received if side else sent
    excluded[old, old] -= sent * received
    excluded[new, new] += sent * received
    sizes[old] -= 1.0
    sizes[new] += 1.0


@kernel(allocates=False)
def detach(
    rows: SidedRows,
    labels: np.ndarray,
    tally: BlockTally,
    nodes: np.ndarray,
    links: np.ndarray,
) -> None:
    """Move `nodes` to the last block. `links` is scratch space."""
    indptr, indices, weights, activity = rows
    last = len(tally.sizes) - 1
    for turn in range(len(nodes)):
        prefetch_row(indptr, indices, weights, nodes, turn)
        i = nodes[turn]
        _gather(rows, labels, i, links)
        _shift(tally, links, activity[0, i], activity[-1, i], np.int64(labels[i]), last)
        labels[i] = last


@kernel(inner=True, allocates=False)
def _score_of_two(tally: BlockTally, law: TieLaw, a: int, b: int) -> float:
    """Return the terms of the log-likelihood that involve block a or block b."""
    n_sides, n_blocks = tally.mass.shape
    total = 0.0
    for k in (a, b):
        total += size_score(tally.sizes[k])
        for m in range(n_blocks):
            ties, exposure, marks = pair_statistics(tally, k, m)
            score = pair_score(ties, exposure, marks, law)
            if m == a or m == b:  # noqa: SIM109
                score *= n_sides / 2
            elif n_sides == 2:
                ties, exposure, marks = pair_statistics(tally, m, k)
                score += pair_score(ties, exposure, marks, law)
            total += score
    return total


@kernel(allocates=False)
def move_nodes(
    rows: SidedRows,
    labels: np.ndarray,
    tally: BlockTally,
    law: TieLaw,
    nodes: np.ndarray,
    temperature: float,
    rng: np.ndarray,
    rates: BlockRates,
    links: np.ndarray,
    field: np.ndarray,
    scores: np.ndarray,
) -> float:
    """Propose a move for each of `nodes`, and return the log-likelihood gained.

    The proposal is the node's best other block at fixed rates, which takes no
    logarithms to find. It is accepted by the Metropolis rule on the exact change in the
    likelihood. No block is emptied. The last four arguments are scratch space.
    """
    indptr, indices, weights, activity = rows
    _, mass, _, sizes, modes = tally
    per_sum, per_exposure, log_prior = rates
    n_channels, n_sides, n_blocks = links.shape
    gained, moves_until_refresh = 0.0, 0
    for turn in range(len(nodes)):
        prefetch_row(indptr, indices, weights, nodes, turn)
        i = nodes[turn]
        old: Any = np.int64(labels[i])
        if sizes[old] < 1.5:
            continue
        if moves_until_refresh == 0:
            moves_until_refresh = MOVES_PER_REFIT * n_blocks
            fill_rates(tally, law, PROPOSAL_FLOOR, rates)
            for side in range(n_sides):
                for k in range(n_blocks):
                    field[side, k] = 0.0
                    for m in range(n_blocks):
                        field[side, k] += mass[-1 - side, m] * per_exposure[side, m, k]

        sent, received = activity[0, i], activity[-1, i]
        _gather(rows, labels, i, links)
        for k in range(n_blocks):
            scores[k] = log_prior[k]
        for side in range(n_sides):
            own = activity[side, i]
            for k in range(n_blocks):
                scores[k] += own * field[side, k]
                scores[k] -= sent * received * per_exposure[side, old, k]
            for channel in range(n_channels):
                for m in range(n_blocks):
                    weight = links[channel, side, m]
                    if weight != 0.0:
                        for k in range(n_blocks):
                            scores[k] += weight * per_sum[channel, side, m, k]
        new, best = old, -math.inf
        for k in range(n_blocks):
            if scores[k] > best and k != old and modes[k] == modes[old]:
                new, best = k, scores[k]

        needed = LEAST_GAIN
        if temperature > 0.0:
            needed += temperature * math.log(1.0 - random_uniform(rng))
        # The leverage is the node's share of the activity of the two blocks.
        side = -modes[old]
        own = activity[side, i]
        leverage = own / (mass[side, old] + 1e-9) + own / (mass[side, new] + own + 1e-9)
        margin = SCREEN_NATS + SCREEN_LEVERAGE * n_sides * n_blocks * leverage
        if best - scores[old] + margin < needed:
            continue
        gain = -_score_of_two(tally, law, old, new)
        _shift(tally, links, sent, received, old, new)
        gain += _score_of_two(tally, law, old, new)
        if gain > needed:
            labels[i] = new
            gained += gain
            moves_until_refresh -= 1
        else:
            _shift(tally, links, sent, received, new, old)
    return gained


@kernel(allocates=False)
def merge_gains(
    table: np.ndarray,
    sizes: np.ndarray,
    n_sides: int,
    law: TieLaw,
    pairs: np.ndarray,
    scores: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Set `gains` to the log-likelihood gained by merging each of `pairs` of blocks.

    `table` comes from `BlockTally.statistics`, and `scores` is scratch space.
    """
    for a in range(len(sizes)):
        for b in range(len(sizes)):
            scores[a, b] = pair_score(
                table[0, a, b], table[1, a, b], table[2, a, b], law
            )
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        gain = size_score(sizes[a] + sizes[b])
        gain -= size_score(sizes[a]) + size_score(sizes[b])
        inner_ties = inner_exposure = inner_marks = inner_score = 0.0
        for side in range(n_sides):
            for m in range(len(sizes)):
                first, second = ((m, a), (m, b)) if side else ((a, m), (b, m))
                ties = table[0, first[0], first[1]] + table[0, second[0], second[1]]
                exposure = table[1, first[0], first[1]] + table[1, second[0], second[1]]
                marks = table[2, first[0], first[1]] + table[2, second[0], second[1]]
                apart = scores[first] + scores[second]
                if m != a and m != b:
                    gain += pair_score(ties, exposure, marks, law) - apart
                elif side == 0:
                    inner_ties += ties
                    inner_exposure += exposure
                    inner_marks += marks
                    inner_score -= apart
        inner_score += pair_score(inner_ties, inner_exposure, inner_marks, law)
        gains[pair] = gain + inner_score * n_sides / 2
