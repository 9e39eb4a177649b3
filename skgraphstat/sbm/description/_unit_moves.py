"""Kernels that move units between blocks to shorten the description.

A unit is taken out of the counts, the cost of putting it in each of a few candidate
blocks is computed exactly, and it is put in the cheapest. Only the counts that the unit
has links to are read, so the time does not grow with the number of blocks.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from ..._runtime import kernel, random_uniform
from ._combinatorics import log_factorial
from ._counts import (
    FIRST,
    MEMBERS,
    OCCUPIED,
    PARENT,
    BlockCounts,
    add_count,
    block_length,
    key_of,
    level_length,
    pair_length,
    row_of,
)
from ._units import (
    CORRECTED,
    DEGREES,
    IN_DEGREE,
    INSIDE,
    MODE,
    MULTIGRAPH,
    OUT_DEGREE,
    RECEIVED,
    SIZE,
    UnitGraph,
)

# A pass stops for the table to be rebuilt before it is this full, and therefore slow.
MAX_LOAD = 0.7


class MoveRule(NamedTuple):
    """Which units may move, where to, and for what gain."""

    n_draws: int  # How many candidate blocks are drawn for a unit.
    least_gain: float
    temperature: float
    merging: bool  # Move only the units that fill a block, or else only the others.


class MoveRecord(NamedTuple):
    """What a pass finds for each unit, and its scratch space."""

    targets: np.ndarray  # The best other block, or -1. It is tried again next time.
    gains: np.ndarray  # The nats saved by moving there.
    # The nats saved by moving to each candidate. It has no rows unless it is wanted.
    all_gains: np.ndarray
    # For each level, the current unit's links to blocks, and their weights. The first
    # entry holds their number instead.
    links: np.ndarray
    sums: np.ndarray  # By link, and all zero between units.
    candidates: np.ndarray
    seen: np.ndarray  # The last unit for which each block was a candidate.

    @classmethod
    def empty(cls, units: UnitGraph, counts: BlockCounts) -> Self:
        n_blocks = len(counts.blocks)
        n_links = 2 * n_blocks + units.n_classes + 2
        return cls(
            np.full(units.n_units, -1),
            np.empty(units.n_units),
            np.empty((0, 0)),
            np.empty((len(counts.levels), n_links, 2), np.int64),
            np.zeros(4 * max(n_blocks, units.n_classes), np.int64),
            np.empty(n_blocks, np.int64),
            np.empty(n_blocks, np.int64),
        )


@kernel(allocates=False)
def move_units(
    units: UnitGraph,
    labels: np.ndarray,
    counts: BlockCounts,
    order: np.ndarray,
    rule: MoveRule,
    rng: np.ndarray,
    record: MoveRecord,
) -> tuple[int, float]:
    """Try to move the units in `order`. Return how many were tried, and the gain."""
    table, blocks, levels = counts[:3]
    targets, gains, all_gains, links, _, candidates, seen = record
    for block in range(len(seen)):
        seen[block] = -1
    gained = 0.0
    for turn in range(len(order)):
        unit = order[turn]
        old: Any = np.int64(labels[unit])
        gains[unit] = -math.inf
        if (blocks[old, SIZE] == units.totals[unit, SIZE]) != rule.merging:
            continue
        n_candidates = _draw_candidates(units, labels, counts, unit, rule, rng, record)
        if n_candidates == 1:
            continue

        # No count changes at or above the level where all the candidates meet.
        depth = len(levels) - 1 if rule.merging else 1
        for choice in range(1, n_candidates):
            block, other, level = old, candidates[choice], 0
            while block != other:
                block, other = blocks[block, PARENT], blocks[other, PARENT]
                level += 1
            depth = level if level > depth else depth
        n_links = _gather_links(units, labels, blocks, unit, depth, record)
        if table[-1, 1] + n_links > MAX_LOAD * len(table):
            return turn, gained

        totals = units.totals
        load = totals[unit, SIZE], totals[unit, OUT_DEGREE], totals[unit, IN_DEGREE]
        staying, best, new = 0.0, -math.inf, old
        for step in range(-1, n_candidates + 1):
            if step == n_candidates:
                targets[unit], gains[unit] = new, best
                needed = rule.least_gain
                if rule.temperature > 0.0:
                    needed += rule.temperature * math.log(1.0 - random_uniform(rng))
                if best > needed:
                    labels[unit] = new
                    gained += best
            if step < 0 or step == n_candidates:
                sign = -1 if step < 0 else 1
                _shift(counts, links, load, np.int64(labels[unit]), depth, sign)
                continue
            cost = _joining_cost(counts, links, load, candidates[step], depth)
            if step == 0:
                staying = cost
            elif staying - cost > best:
                best, new = staying - cost, candidates[step]
            if len(all_gains):
                all_gains[unit, candidates[step]] = staying - cost
    return len(order), gained


@kernel(inner=True, allocates=False, forceinline=True)
def _draw_candidates(
    units: UnitGraph,
    labels: np.ndarray,
    counts: BlockCounts,
    unit: int,
    rule: MoveRule,
    rng: np.ndarray,
    record: MoveRecord,
) -> int:
    """List the unit's own block and some others, and return their number.

    The draws alternate between random walks of one step, which suit communities, and of
    two, which find units with the same neighbours. A walk that takes a link to a class
    of degrees, as those of low degree often do, gives any block.
    """
    indptr, links, cumulative, totals = units[:4]
    blocks, n_blocks = counts.blocks, counts.levels[1, FIRST]
    candidates, seen = record.candidates, record.seen
    candidates[0], seen[labels[unit]], n_found = labels[unit], unit, 1
    for draw in range(-1, min(rule.n_draws, n_blocks)):
        block = record.targets[unit] if draw < 0 else draw
        if draw >= 0 and n_blocks > rule.n_draws:
            here = unit
            for step in range(2):
                first, last = indptr[here], indptr[here + 1]
                share, link = random_uniform(rng), DEGREES
                if first < last:
                    point = share * (cumulative[last] - cumulative[first])
                    entry = first + int(share * (last - first))
                    while cumulative[entry] - cumulative[first] > point:
                        entry -= 1
                    while cumulative[entry + 1] - cumulative[first] < point:
                        entry += 1
                    link = links[entry]
                if link & 3 <= RECEIVED:
                    here = link >> 2
                    block = labels[here]
                elif step == 0 or link & 3 == INSIDE:
                    block = int(random_uniform(rng) * n_blocks)
                    break
                if draw & 1 == 0 and totals[here, MODE] == totals[unit, MODE]:
                    break
        if block < 0 or seen[block] == unit or blocks[block, SIZE] == 0:
            continue
        if blocks[block, MODE] == totals[unit, MODE]:
            candidates[n_found], seen[block] = block, unit
            n_found += 1
    return n_found


@kernel(inner=True, allocates=False, forceinline=True)
def _gather_links(
    units: UnitGraph,
    labels: np.ndarray,
    blocks: np.ndarray,
    unit: int,
    depth: int,
    record: MoveRecord,
) -> int:
    """Add up the unit's links by block, on `depth` levels, and return their number."""
    links, sums, n_links = record.links, record.sums, 0
    first, last = units.indptr[unit], units.indptr[unit + 1]
    for level in range(depth):
        end = 1
        for entry in range(first, last):
            if level == 0:
                link = np.int64(units.links[entry])
                weight = units.cumulative[entry + 1] - units.cumulative[entry]
            else:
                link, weight = links[level - 1, entry, 0], links[level - 1, entry, 1]
            other, kind = link >> 2, link & 3
            if kind <= RECEIVED:
                link = kind + 4 * (blocks[other, PARENT] if level else labels[other])
            elif kind == DEGREES and (level > 0 or units.model != CORRECTED):
                continue
            links[level, end, 0] = link
            end += sums[link] == 0
            sums[link] += weight
        for entry in range(1, end):
            links[level, entry, 1] = sums[links[level, entry, 0]]
            sums[links[level, entry, 0]] = 0
        links[level, 0, 0], first, last = end, 1, end
        n_links += end
    return n_links


@kernel(inner=True, allocates=False, forceinline=True)
def _shift(
    counts: BlockCounts,
    links: np.ndarray,
    load: tuple[int, int, int],
    block: int,
    depth: int,
    sign: int,
) -> None:
    """Put a unit in a block, or take it out if `sign` is -1.

    `load` is the unit's size, out-degree and in-degree.
    """
    table, blocks, levels = counts[:3]
    size, mode = load[0], blocks[block, MODE]
    blocks[block, OUT_DEGREE] += sign * load[1]
    blocks[block, IN_DEGREE] += sign * load[2]
    for level in range(depth):
        for entry in range(1, links[level, 0, 0]):
            key = key_of(block, links[level, entry, 0], counts.directed)
            add_count(table, key, sign * links[level, entry, 1])
        before = blocks[block, SIZE]
        blocks[block, SIZE] += sign * size
        levels[level, MEMBERS + mode] += sign * size
        # A block that appears or disappears changes the size of its parent.
        size = 1 * ((before == 0) != (blocks[block, SIZE] == 0))
        levels[level, OCCUPIED + mode] += sign * size
        block = blocks[block, PARENT]


@kernel(inner=True, allocates=False, forceinline=True)
def _joining_cost(
    counts: BlockCounts,
    links: np.ndarray,
    load: tuple[int, int, int],
    block: int,
    depth: int,
) -> float:
    """Return the nats that a unit adds to the description by joining `block`."""
    table, blocks, levels, _, directed, model, nested = counts
    growth, cost = load[0], 0.0
    apart = block < 0  # This is False. With a literal, numba compiles a second kernel.
    for level in range(depth):
        before = blocks[block, SIZE]
        after = before + growth
        if growth > 0:
            sent, received = blocks[block, OUT_DEGREE], blocks[block, IN_DEGREE]
            cost -= block_length(before, sent, received, model, counts)
            sent, received = sent + load[1], received + load[2]
            cost += block_length(after, sent, received, model, counts)
        if growth > 0 and (before == 0 or level > 0):
            n_members = levels[level, MEMBERS + blocks[block, MODE]]
            n_blocks = levels[level, OCCUPIED + blocks[block, MODE]]
            numbered, grown = nested or level == 0, n_members + growth
            cost += level_length(grown, n_blocks + (before == 0), numbered)
            cost -= level_length(n_members if level else grown, n_blocks, numbered)
        if growth > 0 and model == MULTIGRAPH:
            # The block's ties with all others now have more places to be.
            for other in range(levels[level, FIRST], levels[level + 1, FIRST]):
                for kind in range(1 + directed if other != block else 0):
                    key = key_of(block, 4 * other + kind, directed)
                    ties, size = table[row_of(table, key), 1], blocks[other, SIZE]
                    if ties > 0:
                        cost += pair_length(ties, after, size, apart, model)
                        cost -= pair_length(ties, before, size, apart, model)

        inside = 0
        for entry in range(1, links[level, 0, 0]):
            link, weight = links[level, entry, 0], links[level, entry, 1]
            other, kind = link >> 2, link & 3
            if kind == INSIDE or (kind != DEGREES and other == block):
                inside += weight
                continue
            ties = table[row_of(table, key_of(block, link, directed)), 1]
            if model == MULTIGRAPH:
                size = blocks[other, SIZE]
                cost += pair_length(ties + weight, after, size, apart, model)
                cost -= pair_length(ties, after, size, apart, model)
            else:
                cost += log_factorial(ties) - log_factorial(ties + weight)
        ties = table[row_of(table, key_of(block, 4 * block, directed)), 1]
        cost += pair_length(ties + inside, after, after, not directed, model)
        cost -= pair_length(ties, before, before, not directed, model)
        growth = 1 * (growth > 0 and before == 0)
        block, model = blocks[block, PARENT], MULTIGRAPH
    return cost
