"""The Metropolis-Hastings kernel.

Ties are kept in a queue. A step proposes either to remove the tie at the head of the
queue, which goes to the back if it survives, or to add a tie at the back. The target
distribution is uniform over the orders of the queue, so rotating the queue preserves
it, and every tie is proposed for removal once in each sweep.

The chain is lifted, and so not reversible: it proposes removals until one is rejected,
and then additions until one is rejected. The number of ties then moves in long runs,
rather than as a random walk.

An addition is drawn from a mixture of four proposals: a pair from a weighted table, the
pair that closes a random two-path, the reverse of a random tie, or one of the few pairs
that a sparse covariate marks. The acceptance ratio uses the probability under the whole
mixture, so a tie that is easy to propose is also easy to remove, and triangles form and
dissolve quickly.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._runtime import kernel, random_below, random_uniform
from ..._runtime._intrinsics import as_pointers, short_loop
from ._adjacency import (
    DEGREE,
    ROW_SIZE,
    NeighborLists,
    contains,
    gather,
    search,
    switch,
)
from ._change import change
from ._components import ComponentTable
from ._limits import ChainLimits, is_free, keeps_bounds

RUNNING, NEEDS_ROOM, NOT_FINITE = 0, 1, 2
STEP, N_TIES, REMOVING, OLDEST = range(4)  # positions in `counters`
MOST_ACCEPTED = 0.99  # a chain that never rejects could be periodic
_CERTAIN = 500.0  # log-odds whose exponential is still finite


class TieProposals(NamedTuple):
    """The distribution of proposed ties.

    A cell is the set of pairs from one class of senders to one class of receivers.
    """

    proposal_table: np.ndarray  # cells, each repeated in proportion to its weight
    cells: np.ndarray  # start and size of the senders, then receivers, in `members`
    chances: np.ndarray  # for each cell, the probability of proposing one given pair
    changes: np.ndarray  # of the terms that the component table leaves out, by cell
    members: np.ndarray
    places: np.ndarray  # the cell of (i, j) is places[2 * i] + places[2 * j + 1]
    closing: float  # the share of additions that close a two-path
    returning: float  # the share of additions that reciprocate a tie
    marked: np.ndarray  # sorted keys of pairs, in both orders if they are undirected
    marked_starts: np.ndarray  # where each sender's keys start among those
    marking: float  # the share of additions that are drawn from those


@kernel(allocates=False)
def run_chain(
    arrays: NeighborLists,
    program: ComponentTable,
    moves: TieProposals,
    limits: ChainLimits | None,
    coef: np.ndarray,
    tie_list: np.ndarray,
    counters: np.ndarray,
    generator: np.ndarray,
    work: np.ndarray,
    draws: np.ndarray,
    max_ties: int,
    interval: int,
    stop: int,
) -> int:
    """Step until the counter reaches `stop`, saving statistics at every `interval`.

    `tie_list` is a ring buffer whose length is a power of two. It holds the two ends
    and the cell of each tie that may be removed. The first half of `work` holds the
    current statistics, and the second half is scratch space for change statistics.

    If `limits` is None, numba compiles none of the tests that need it.
    """
    graph, model = as_pointers(arrays), as_pointers(program)
    proposal_table, cells, chances, tabled, members, places = as_pointers(moves)[:6]
    theta, ties, rng = as_pointers((coef, tie_list, generator))
    values, saved = as_pointers((work, draws))
    closing, returning, p = moves.closing, moves.returning, model.n_columns
    marked, n_marked = as_pointers(moves).marked, len(moves.marked)
    marked_starts = as_pointers(moves).marked_starts
    marked_chance = moves.marking / max(n_marked, 1) * (1 if graph.incoming else 2)
    stride = p if len(moves.changes) > p else 0
    step, n_ties, present = counters[STEP], counters[N_TIES], counters[REMOVING]
    head, mask = counters[OLDEST], len(tie_list) // 3 - 1
    wait = interval - step % interval
    back = 0 if graph.incoming else 1  # an undirected path could turn straight back
    zero = np.int64(0)
    n_fixed = zero if limits is None else len(limits.fixed_ties) // 2
    status = RUNNING
    while step < stop and status == RUNNING:
        choice = 0.0 if present else random_uniform(rng)
        i = j = cell = zero
        if choice >= 1 - moves.marking:
            i, j = divmod(marked[random_below(rng, n_marked)], model.n_nodes)
            cell = places[2 * i] + places[2 * j + 1]
        elif not present and choice >= closing + returning:
            cell = proposal_table[random_below(rng, len(moves.proposal_table))]
            i = members[cells[4 * cell] + random_below(rng, cells[4 * cell + 1])]
            j = members[cells[4 * cell + 2] + random_below(rng, cells[4 * cell + 3])]
        elif n_ties or (n_fixed and not present):
            pick = zero if present else random_below(rng, n_ties + n_fixed)
            tie = (head + pick) & mask
            i, j, cell = ties[3 * tie], ties[3 * tie + 1], ties[3 * tie + 2]
            if limits is not None and pick >= n_ties:
                tie = pick - n_ties
                i, j = limits.fixed_ties[2 * tie], limits.fixed_ties[2 * tie + 1]
            if not present:
                flip = (choice >= closing) | (back & (choice < closing / 2))
                i, j = i + flip * (j - i), j + flip * (i - j)
                if choice < closing:
                    start = graph.rows[ROW_SIZE * j]
                    options = graph.rows[ROW_SIZE * j + DEGREE] - back
                    j = np.int64(graph.lists[start + random_below(rng, options)])
                    if back and j == i:
                        j = np.int64(graph.lists[start + options])
                    j = j if options else i
                cell = places[2 * i] + places[2 * j + 1]

        accepted, possible = False, i != j and contains(graph, i, j) == present
        if limits is not None and possible:
            space = as_pointers(limits)
            if space.n_kinds:
                possible = keeps_bounds(graph, space, i, j, 1 - 2 * present)
            if possible and space.fixes_pairs and not present:
                possible = is_free(space, i, j)
        if possible:
            for k in range(p):
                short_loop()
                values[p + k] = tabled[cell * stride + k]
            n_paths = change(graph, model, i, j, present, values, p)
            log_odds = 0.0
            for k in range(p):
                short_loop()
                log_odds += theta[k] * values[p + k]
            if math.isnan(log_odds):
                status = NOT_FINITE

            local = returning * contains(graph, j, i) if returning else 0.0
            if closing:
                if n_paths < 0:
                    n_paths = gather(graph, i, graph.incoming + j, zero)
                for k in range(n_paths):
                    short_loop()
                    degree = graph.rows[ROW_SIZE * graph.found[k] + DEGREE]
                    local += closing / (degree - back)
            others = n_ties - present
            chance = chances[cell] + local / max(others + n_fixed, 1)
            if n_marked:
                start, key = marked_starts[i], i * model.n_nodes + j
                place = search(marked, start, marked_starts[i + 1] - start, key)
                chance += marked_chance * (place >= 0)
            odds = math.exp(min(max(log_odds, -_CERTAIN), _CERTAIN))
            proposed = chance * (others + 1)
            above, below = (proposed, odds) if present else (odds, proposed)
            accepted = random_uniform(rng) * below < MOST_ACCEPTED * min(above, below)

        if accepted != present and (accepted or n_ties):  # the tie joins the queue
            tie = (head + n_ties) & mask
            ties[3 * tie], ties[3 * tie + 1], ties[3 * tie + 2] = i, j, cell
        if present and n_ties:
            head = (head + 1) & mask
        if accepted:
            sign = 1 - 2 * present
            for k in range(p):
                short_loop()
                values[k] += sign * values[p + k]
            n_ties += sign
            if switch(graph, i, j, present) or n_ties >= mask or n_ties > max_ties:
                status = NEEDS_ROOM
        else:
            present = 1 - present

        step += 1
        wait -= 1
        if wait == 0:
            wait = interval
            for k in range(p):
                short_loop()
                saved[(step // interval - 1) * p + k] = values[k]
    counters[STEP], counters[N_TIES], counters[REMOVING] = step, n_ties, present
    counters[OLDEST] = head
    return status
