"""The sparse counts of a hierarchy of blocks, and their description length.

The formulas are those of Peixoto (2017), and are set out in the manual. The blocks of
all levels are numbered in one sequence, the finest first. The last level is the *root*,
which has one group for each mode. A flat model has no other level above its blocks.
"""

import itertools
import math
from typing import Any, NamedTuple, Self

import numpy as np

from ..._runtime import kernel
from ._combinatorics import (
    log_factorial,
    log_multisets,
    log_partitions,
    partition_table,
)
from ._units import (
    CORRECTED,
    DEGREES,
    IN_DEGREE,
    INSIDE,
    MODE,
    MULTIGRAPH,
    OUT_DEGREE,
    PLAIN,
    RECEIVED,
    SENT,
    SIZE,
    UnitGraph,
)

# `BlockCounts.blocks` has the columns of `UnitGraph.totals`, and this one.
PARENT = 4
# The columns of `BlockCounts.levels`: the first block of the level, and then for each
# mode the numbers of its members, and of its blocks that are not empty.
FIRST, MEMBERS, OCCUPIED = 0, 1, 3
# This bit marks the keys that count a block's nodes in a class of degrees.
CLASS_KEY = 1 << 62
# 2^64 divided by the golden ratio, which scatters consecutive keys.
SCATTER = np.uint64(0x9E3779B97F4A7C15)


class BlockCounts(NamedTuple):
    """The ties between blocks in a hash table, and the totals of blocks and levels."""

    # Each row is a key, which is 0 if the row is free, and a count. The last row is not
    # part of the table, and counts the keys.
    table: np.ndarray
    blocks: np.ndarray
    levels: np.ndarray  # A last row holds the number of blocks, in the column FIRST.
    partitions: np.ndarray
    directed: bool
    model: int  # That of the finest level.
    nested: bool

    @classmethod
    def of(cls, blocks: UnitGraph, parents: list[np.ndarray], nested: bool) -> Self:
        """Count the graph of the finest `blocks`, with the `parents` of each level."""
        levels = np.zeros((len(parents) + 2, 5), np.int64)
        sizes = [*map(len, parents), int(parents[-1].max()) + 1]
        starts = list(itertools.accumulate(sizes))
        levels[1:, FIRST] = starts
        totals = np.zeros((starts[-1], 5), np.int64)
        totals[: blocks.n_units, :PARENT] = blocks.totals
        for above, end in zip(parents, starts, strict=False):
            totals[end - len(above) : end, PARENT] = above + end
        # No level has more keys than the finest, or than it has pairs of groups.
        n_links = len(blocks.links)
        n_keys = n_links + sum(min(size**2, n_links) for size in sizes[1:])
        capacity = 1 << (2 * n_keys + 64).bit_length()
        table = np.zeros((capacity + 1, 2), np.int64)
        options = blocks.directed, blocks.model, nested
        counts = cls(table, totals, levels, partition_table(), *options)
        _fill(blocks, counts)
        return counts

    def with_room(self) -> "BlockCounts":
        """Return the same counts in a table of twice the size, without the zeros."""
        table = np.zeros((2 * len(self.table) - 1, 2), np.int64)
        _copy_counts(self.table, table)
        return self._replace(table=table)


@kernel(inner=True, allocates=False, forceinline=True)
def key_of(block: int, link: int, directed: bool) -> int:
    """Return the key under which a block's link, to a block or class, is counted."""
    other, kind = link >> 2, link & 3
    if kind == DEGREES:
        return CLASS_KEY | (block + 1) << 30 | other
    if kind == INSIDE:
        other = block
    if kind == RECEIVED or (other < block and not directed):
        return (other + 1) << 30 | block
    return (block + 1) << 30 | other


@kernel(inner=True, allocates=False, forceinline=True)
def row_of(table: np.ndarray, key: int) -> int:
    """Return the row that holds `key`, or the free row where it belongs."""
    mask = len(table) - 2
    row: Any = np.int64((np.uint64(key) * SCATTER) >> np.uint64(34)) & mask
    while table[row, 0] != key and table[row, 0] != 0:
        row = (row + 1) & mask
    return row


@kernel(inner=True, allocates=False, forceinline=True)
def add_count(table: np.ndarray, key: int, change: int) -> None:
    """Add `change` to the count of `key`, which keeps its row if that makes it 0."""
    row = row_of(table, key)
    table[-1, 1] += table[row, 0] == 0
    table[row, 0] = key
    table[row, 1] += change


@kernel(allocates=False)
def _copy_counts(old: np.ndarray, new: np.ndarray) -> None:
    for row in range(len(old) - 1):
        if old[row, 1] != 0:
            add_count(new, old[row, 0], old[row, 1])


@kernel(inner=True, allocates=False, forceinline=True)
def pair_length(ties: int, size: int, other: int, halved: bool, model: int) -> float:
    """Return the term of the ties between two blocks of these sizes.

    The pair is `halved` if it is one block, in an undirected graph.
    """
    if model == MULTIGRAPH:
        return log_multisets(size * (size + 1) // 2 if halved else size * other, ties)
    return -log_factorial(ties) - halved * ties * math.log(2.0)


@kernel(inner=True, allocates=False, forceinline=True)
def block_length(
    size: int, sent: int, received: int, model: int, counts: BlockCounts
) -> float:
    """Return the terms of one block's size and total degrees."""
    if model == CORRECTED:  # One term ln size! of the degrees cancels the labels'.
        length = log_factorial(sent) + log_partitions(sent, size, counts.partitions)
        if counts.directed:
            length += log_factorial(received) + log_factorial(size)
            length += log_partitions(received, size, counts.partitions)
        return length
    if model == PLAIN and size > 0:
        return (sent + received) * math.log(size) - log_factorial(size)
    return -log_factorial(size)


@kernel(inner=True, allocates=False)
def level_length(n_members: int, n_blocks: int, with_number: bool) -> float:
    """Return the terms of a level's labels that do not depend on its blocks' sizes."""
    if n_blocks == 0:
        return 0.0
    sizes = log_multisets(n_blocks, n_members - n_blocks)
    return sizes + log_factorial(n_members) + with_number * math.log(n_members)


@kernel(allocates=False)
def _fill(graph: UnitGraph, counts: BlockCounts) -> None:
    """Enter the links of the finest blocks, and add up the totals above them."""
    table, blocks, levels = counts[:3]
    n_levels = len(levels) - 1
    for level in range(n_levels):
        for block in range(levels[level, FIRST], levels[level + 1, FIRST]):
            mode = blocks[block, MODE]
            levels[level, MEMBERS + mode] += blocks[block, SIZE]
            levels[level, OCCUPIED + mode] += 1
            if level + 1 < n_levels:
                blocks[blocks[block, PARENT], SIZE] += 1
                blocks[blocks[block, PARENT], MODE] = mode
    for finest in range(len(graph.totals)):
        for entry in range(graph.indptr[finest], graph.indptr[finest + 1]):
            link: Any = np.int64(graph.links[entry])
            weight = graph.cumulative[entry + 1] - graph.cumulative[entry]
            block, other, kind = finest, link >> 2, link & 3
            if kind == DEGREES:
                if counts.model == CORRECTED:
                    add_count(table, key_of(block, link, counts.directed), weight)
            elif kind == INSIDE or (
                kind == SENT and (counts.directed or other > block)
            ):
                other = block if kind == INSIDE else other
                for _ in range(n_levels):
                    add_count(table, key_of(block, 4 * other, counts.directed), weight)
                    block, other = blocks[block, PARENT], blocks[other, PARENT]


@kernel(allocates=False)
def total_length(counts: BlockCounts) -> float:
    """Return the description length, without the graph's constant."""
    table, blocks, levels = counts[:3]
    length = 0.0
    for row in range(len(table) - 1):
        key, ties = table[row, 0], table[row, 1]
        if key >= CLASS_KEY:
            length -= log_factorial(ties)
        elif ties > 0:
            block, other = (key >> 30) - 1, key & (1 << 30) - 1
            model = counts.model if block < levels[1, FIRST] else MULTIGRAPH
            halved = block == other and not counts.directed
            sizes = blocks[block, SIZE], blocks[other, SIZE]
            length += pair_length(ties, sizes[0], sizes[1], halved, model)
    for level in range(len(levels) - 1):
        model = counts.model if level == 0 else MULTIGRAPH
        for block in range(levels[level, FIRST], levels[level + 1, FIRST]):
            sent, received = blocks[block, OUT_DEGREE], blocks[block, IN_DEGREE]
            size = blocks[block, SIZE]
            length += block_length(size, sent, received, model, counts)
        for mode in range(2):
            n_members = levels[level, MEMBERS + mode]
            n_blocks = levels[level, OCCUPIED + mode]
            length += level_length(n_members, n_blocks, counts.nested or level == 0)
    return length
