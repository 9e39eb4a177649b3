"""The Metropolis-Hastings kernel for spaces that fix the number of ties, or degrees.

A tie is two *stubs* that are each other's mates. A step takes the next stub in turn,
whose node is called the tail, and draws a new head for its tie. The head comes from a
weighted table, closes a two-path, or returns a tie, much as in `_metropolis`.

If only the number of ties is fixed, the tail may move too. If the heads' degrees are
fixed as well as the tails', the new head gives up one of its ties, whose tail takes the
old head. Now and then the heads rotate among more than two ties, because swaps alone
cannot reverse a directed triangle, nor get around fixed pairs.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..._runtime import kernel, random_below, random_uniform
from ..._runtime._intrinsics import as_pointers, short_loop
from ._adjacency import (
    DEGREE,
    ROW_SIZE,
    NeighborLists,
    contains,
    gather,
    helper,
    switch,
)
from ._change import change
from ._components import ComponentTable
from ._limits import ChainLimits, is_free, keeps_bounds
from ._metropolis import MOST_ACCEPTED, NEEDS_ROOM, NOT_FINITE, RUNNING

LONGEST_ROTATION = 12
STEPS_DONE, NEXT_STUB = range(2)  # positions in `counters`
_LENGTHEN = 0.15  # the chance that a rotation takes in one more tie
_ROUNDING = 1e-12  # relative size below which a move leaves a statistic as it is


class HeadProposals(NamedTuple):
    """The distribution of a tie's new head, given its tail.

    The cells are those of `TieProposals`. A node's mass is its number of stubs if the
    heads' degrees are fixed, and otherwise 1.
    """

    proposal_table: Any  # cells, each repeated in proportion to its weight
    runs: Any  # for each tail, the start and size of its cells in that table
    cells: Any  # for each cell, the start and size of its heads in `members`
    chances: Any  # for each cell, the probability of one given entry of `members`
    members: Any  # nodes, each repeated by its mass
    places: Any
    stubs: Any  # for each head, its first stub and its mass
    closing: float
    returning: float
    relocating: float  # the share of steps that move the tail too
    forward: int  # the layer that lists a tail's heads
    backward: int
    n_tails: int  # the stubs before this one may be tails
    first_head: int  # the stubs from this one on may be heads
    rotates: bool  # whether the heads' degrees are fixed


@helper
def _degree(graph: NeighborLists, row: int) -> int:
    return graph.rows[ROW_SIZE * row + DEGREE]


@helper
def _draw_head(graph: NeighborLists, moves: HeadProposals, rng: Any, tail: int) -> int:
    """Return a new head, or the tail itself if the draw finds none."""
    choice = random_uniform(rng)
    head: Any = tail
    if choice >= moves.closing + moves.returning:
        start, size = moves.runs[2 * tail], moves.runs[2 * tail + 1]
        if size:
            cell = moves.proposal_table[start + random_below(rng, size)]
            entry = moves.cells[2 * cell] + random_below(rng, moves.cells[2 * cell + 1])
            head = moves.members[entry]
        return head
    closes = choice < moves.closing
    for _ in range(1 + closes):
        row = head + (moves.forward if closes else moves.backward)
        if not _degree(graph, row):
            return tail
        position = graph.rows[ROW_SIZE * row] + random_below(rng, _degree(graph, row))
        head = np.int64(graph.lists[position])
    return head


@helper
def _chance(graph: NeighborLists, moves: HeadProposals, tail: int, head: int) -> float:
    """Return the probability that `_draw_head` leads to one given stub of the head."""
    local, sent, received = 0.0, moves.forward + tail, moves.backward + tail
    if moves.returning and contains(graph, received, head):
        local = moves.returning / _degree(graph, received)
    if moves.closing:
        for k in range(gather(graph, sent, moves.backward + head, np.int64(0))):
            short_loop()
            onward = _degree(graph, moves.forward + graph.found[k])
            local += moves.closing / (_degree(graph, sent) * onward)
    cell = moves.places[2 * tail] + moves.places[2 * head + 1]
    return moves.chances[cell] + local / moves.stubs[2 * head + 1]


@kernel(inner=True, allocates=False)  # inlining it four times would slow compilation
def _switch(graph: NeighborLists, pairs: Any, k: int, present: int) -> bool:
    return switch(graph, pairs[2 * k], pairs[2 * k + 1], present)


@helper
def _orient(pairs: Any, k: int, tail: int, head: int, moves: HeadProposals) -> None:
    """Store the k-th pair of a move, with its sender first."""
    flip = moves.forward > 0
    pairs[2 * k + flip], pairs[2 * k + 1 - flip] = tail, head


@kernel(allocates=False)
def run_swaps(
    arrays: NeighborLists,
    program: ComponentTable,
    proposals: HeadProposals,
    space: ChainLimits,
    coef: np.ndarray,
    nodes: np.ndarray,
    mates: np.ndarray,
    counters: np.ndarray,
    generator: np.ndarray,
    scratch: np.ndarray,
    work: np.ndarray,
    draws: np.ndarray,
    weights: np.ndarray,
    interval: int,
    stop: int,
) -> int:
    """Step until the counter reaches `stop`, saving statistics at every `interval`.

    `nodes` and `mates` describe each stub. The three parts of `work` hold the current
    statistics, a move's change in them, and the part of it that the removals make.

    If `weights` is not empty, the graph never changes. Each step saves its move's
    change statistics instead, and in `weights` its chance of acceptance at zero
    coefficients.
    """
    graph, model = as_pointers(arrays), as_pointers(program)
    moves, limits = as_pointers(proposals), as_pointers(space)
    theta, rng, values, saved = as_pointers((coef, generator, work, draws))
    heads, pairs = as_pointers((scratch, scratch[LONGEST_ROTATION:]))
    p, zero, probing = model.n_columns, np.int64(0), len(weights) > 0
    step, stub, status = counters[STEPS_DONE], counters[NEXT_STUB], RUNNING
    wait = interval - step % interval
    while step < stop and status == RUNNING:
        stub = stub + 1 if stub + 1 < moves.n_tails else zero
        heads[0] = mates[stub]
        old_tail, old_head = nodes[stub], nodes[heads[0]]
        _orient(pairs, zero, old_tail, old_head, moves)
        _switch(graph, pairs, zero, np.int64(1))
        tail = old_tail
        if moves.relocating and random_uniform(rng) < moves.relocating:
            tail = random_below(rng, model.n_nodes)
        head = _draw_head(graph, moves, rng, tail)
        possible = head != tail and moves.stubs[2 * head + 1] > 0

        # `pairs` lists `size` removals and as many additions, with (tail, head) last.
        size = 1
        if possible and moves.rotates:
            mass = moves.stubs[2 * head + 1]
            heads[1], size = moves.stubs[2 * head] + random_below(rng, mass), 2
            while size < LONGEST_ROTATION and random_uniform(rng) < _LENGTHEN:
                n_heads = len(nodes) - moves.first_head
                heads[size] = moves.first_head + random_below(rng, n_heads)
                size += 1
            for k in range(1, size):
                short_loop()
                other, following = nodes[mates[heads[k]]], (k + 1) * (k + 1 < size)
                _orient(pairs, k, other, nodes[heads[k]], moves)
                _orient(pairs, size + k - 1, other, nodes[heads[following]], moves)
        last = 2 * size - 1
        _orient(pairs, last, tail, head, moves)
        k = size
        while possible and k <= last:
            i, j = pairs[2 * k], pairs[2 * k + 1]
            is_old = i == pairs[0] and j == pairs[1]
            is_old |= not graph.incoming and i == pairs[1] and j == pairs[0]
            possible = i != j and not is_old and not contains(graph, i, j)
            possible = possible and (not limits.fixes_pairs or is_free(limits, i, j))
            k += 1

        n_done, forward, k = 1, 1.0, 0
        if possible:
            forward = _chance(graph, moves, tail, head)
            for column in range(p, 3 * p):
                short_loop()
                values[column] = 0.0
        while possible and k <= last:
            i, j = pairs[2 * k], pairs[2 * k + 1]
            if k:  # a longer rotation may name one pair twice
                possible = contains(graph, i, j) == (k < size)
            if possible:
                switches = 0 < k < last
                present = np.int64(0 < k < size)
                change(graph, model, i, j, present, values, p + p * (k < size))
                if switches:
                    _switch(graph, pairs, k, present)
                    n_done += 1
            k += 1

        accepted = False
        if possible:
            log_odds = 0.0
            for k in range(p):
                short_loop()
                gain, loss = values[p + k], values[2 * p + k]
                values[p + k] = (gain - loss) * (
                    abs(gain - loss) > _ROUNDING * abs(loss)
                )
                log_odds += theta[k] * values[p + k]
            if math.isnan(log_odds):
                status = NOT_FINITE
            ratio = _chance(graph, moves, old_tail, old_head) / forward
            chance = min(math.exp(min(log_odds, 500.0)) * ratio, 1.0)
            accepted = probing or random_uniform(rng) < MOST_ACCEPTED * chance
            if accepted:
                n_done += 1
                if _switch(graph, pairs, last, zero):
                    status = NEEDS_ROOM
                for k in range(n_done if limits.n_kinds else 0):
                    i, j = pairs[2 * k], pairs[2 * k + 1]
                    accepted = accepted and keeps_bounds(graph, limits, i, j, zero)
            if accepted and probing:
                weights[step], accepted = chance, False
                for k in range(p):
                    short_loop()
                    saved[step * p + k] = values[p + k]

        if accepted:
            for k in range(p):
                short_loop()
                values[k] += values[p + k]
            other = stub
            for k in range(1, size + 1):  # each tail takes the next tie's head
                short_loop()
                taken = heads[k * (k < size)]
                mates[other], mates[taken], other = taken, other, mates[taken]
            nodes[stub], nodes[mates[stub]] = tail, head
        else:
            for k in range(n_done - 1, -1, -1):
                _switch(graph, pairs, k, np.int64(k >= size))

        step += 1
        wait -= 1
        if wait == 0 and not probing:
            wait = interval
            for k in range(p):
                short_loop()
                saved[(step // interval - 1) * p + k] = values[k]
    counters[STEPS_DONE], counters[NEXT_STUB] = step, stub
    return status
