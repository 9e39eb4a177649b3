"""A graph whose ties can be added and removed quickly.

It is stored as neighbour lists, in rows. Row ``i`` lists the nodes that ``i`` sends a
tie to. A directed graph has a second layer of `n_nodes` rows for incoming ties and, if
a term needs it, a third for mutual ties. An undirected graph has only the first layer.

A small graph also keeps each row as a bitset. A large one keeps its rows sorted
instead, so that they can be searched.

After these layers come the same layers for each view of the graph: see `_views`.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._runtime import kernel
from ..._runtime._intrinsics import short_loop
from ._views import NEXT, NODE_SIZE, ORIGIN, ViewLayout

MAX_BITSET_NODES = 4096  # larger bitsets miss the cache, so lists are quicker
_FEW_WORDS = 4  # up to this, intersecting bitsets beats walking a list
_SOME_WORDS = 8  # the same, if the members need only be counted
_LOPSIDED = 4  # from this ratio of lengths, searching a list beats merging with it
MAX_CYCLE = 8  # ties; each one more multiplies the time by the degree
START, DEGREE, CAPACITY, ROW_SIZE = 0, 1, 2, 3

# Decorates a small kernel that is inlined into the kernels that call it.
helper = kernel(inner=True, allocates=False, forceinline=True)


class NeighborLists(NamedTuple):
    """The graph's storage. Inside kernels, the arrays are replaced by pointers."""

    rows: Any  # int64: START, DEGREE and CAPACITY of each row
    lists: Any  # int32: the rows' members
    bits: Any  # int64: `n_words` for each row
    found: Any  # int32: what `gather` last found
    views: Any  # int64: `ViewLayout.records`
    n_words: int  # 0 without bitsets
    incoming: int  # first row of the incoming layer; 0 if undirected
    mutual: int  # first row of the mutual layer; 0 if it is not kept


def allocate(layout: ViewLayout, edges: np.ndarray, room: int) -> NeighborLists:
    """Return a graph with space for `edges`, and `room` more at each node.

    The graph has no ties, so each of its views holds only its base.
    """
    n_nodes, directed = layout.n_nodes, layout.directed
    sent, received = (np.bincount(ends, minlength=n_nodes) for ends in edges.T)
    layers = (
        [sent, received, sent][: layout.n_layers] if directed else [sent + received]
    )
    degrees = np.concatenate(layers * (1 + len(layout.places)))
    owners, members = layout.base_entries
    filled = np.bincount(owners, minlength=len(degrees))
    degrees += filled
    rows = np.zeros((len(degrees), ROW_SIZE), dtype=np.int64)
    rows[:, CAPACITY] = np.minimum(degrees + (degrees + room) * (room > 0), n_nodes)
    stops = np.cumsum(rows[:, CAPACITY])
    rows[1:, START], rows[:, DEGREE] = stops[:-1], filled
    n_words = -(-n_nodes // 64) if n_nodes <= MAX_BITSET_NODES else 0
    lists = np.zeros(stops[-1] + 1, dtype=np.int32)
    bits = np.zeros(len(rows) * n_words, dtype=np.int64)
    if len(owners):
        ranks = np.arange(len(owners)) - np.searchsorted(owners, owners)
        lists[rows[owners, START] + ranks] = members
        if n_words:
            np.add.at(bits, owners * n_words + (members >> 6), 1 << (members & 63))
    found = np.zeros(2 * (n_nodes + MAX_CYCLE), dtype=np.int32)
    firsts = n_nodes * directed, 2 * n_nodes * (layout.n_layers == 3)
    return NeighborLists(
        rows.ravel(), lists, bits, found, layout.records, n_words, *firsts
    )


@helper
def count_bits(word: int) -> Any:
    """Count the set bits. The compiler turns this idiom into one instruction."""
    u, x = np.uint64, np.uint64(word)
    x -= (x >> u(1)) & u(0x5555555555555555)
    x = (x & u(0x3333333333333333)) + ((x >> u(2)) & u(0x3333333333333333))
    x = (x + (x >> u(4))) & u(0x0F0F0F0F0F0F0F0F)
    return np.int64((x * u(0x0101010101010101)) >> u(56))


@helper
def search(values: Any, start: int, size: int, wanted: int) -> int:
    """Return the position of `wanted` in a sorted run of `values`, or -1."""
    while size > 1:
        half = size >> 1
        start += half * (values[start + half] <= wanted)
        size -= half
    return start if size > 0 and values[start] == wanted else -1


@helper
def contains(graph: NeighborLists, row: int, node: int) -> int:
    """Return 1 if the row lists the node, and otherwise 0."""
    if graph.n_words:
        return (graph.bits[row * graph.n_words + (node >> 6)] >> (node & 63)) & 1
    start, size = graph.rows[ROW_SIZE * row], graph.rows[ROW_SIZE * row + DEGREE]
    return 1 if search(graph.lists, start, size, node) >= 0 else 0


@helper
def gather(graph: NeighborLists, row: int, other: int, shift: int) -> int:
    """Count the nodes that both rows list, leaving them in `found` from `shift` on."""
    end, n_words = shift, graph.n_words
    if 0 < n_words <= _FEW_WORDS:
        word = 0
        while word < n_words:
            both = graph.bits[row * n_words + word] & graph.bits[other * n_words + word]
            while both:
                graph.found[end] = 64 * word + count_bits(~both & (both - 1))
                both &= both - 1
                end += 1
            word += 1
        return end - shift
    return _gather_lists(graph, row, other, shift)


@kernel(inner=True, allocates=False)  # inlining it would slow compilation
def _gather_lists(graph: NeighborLists, row: int, other: int, shift: int) -> int:
    end, n_words = shift, graph.n_words
    if graph.rows[ROW_SIZE * row + DEGREE] > graph.rows[ROW_SIZE * other + DEGREE]:
        row, other = other, row
    position = graph.rows[ROW_SIZE * row]
    stop = position + graph.rows[ROW_SIZE * row + DEGREE]
    rival, length = graph.rows[ROW_SIZE * other], graph.rows[ROW_SIZE * other + DEGREE]
    if not n_words and length < _LOPSIDED * (stop - position):  # merge the two lists
        length += rival
        while position < stop and rival < length:
            left, right = graph.lists[position], graph.lists[rival]
            graph.found[end] = left
            end += left == right
            position += left <= right
            rival += right <= left
        return end - shift
    while position < stop:
        node = np.int64(graph.lists[position])
        graph.found[end] = node
        end += contains(graph, other, node)
        position += 1
    return end - shift


@helper
def count_common(graph: NeighborLists, row: int, other: int, shift: int) -> int:
    """Count the nodes that both rows list, keeping `found[:shift]` intact."""
    n_words = graph.n_words
    if n_words == 1:
        return count_bits(graph.bits[row] & graph.bits[other])
    if n_words == 0 or n_words > _SOME_WORDS:
        degree = graph.rows[ROW_SIZE * row + DEGREE]
        degree = min(degree, graph.rows[ROW_SIZE * other + DEGREE])
        if n_words == 0 or n_words > _SOME_WORDS + 2 * degree:
            return _gather_lists(graph, row, other, shift)
    count = word = 0
    while word < n_words:
        short_loop()
        both = graph.bits[row * n_words + word] & graph.bits[other * n_words + word]
        count += count_bits(both)
        word += 1
    return count


@helper
def _switch_member(graph: NeighborLists, row: int, node: int, present: int) -> bool:
    start, size = graph.rows[ROW_SIZE * row], graph.rows[ROW_SIZE * row + DEGREE]
    lists, position = graph.lists, start + size
    if present:  # shift down from the end until the node is overwritten
        position -= 1
        carried = lists[position]
        while carried != node:
            position -= 1
            carried, lists[position] = lists[position], carried
    else:
        while not graph.n_words and position > start and lists[position - 1] > node:
            lists[position] = lists[position - 1]
            position -= 1
        lists[position] = node
    size += 1 - 2 * present
    graph.rows[ROW_SIZE * row + DEGREE] = size
    if graph.n_words:
        graph.bits[row * graph.n_words + (node >> 6)] ^= 1 << (node & 63)
    return size == graph.rows[ROW_SIZE * row + CAPACITY]


@kernel(inner=True, allocates=False)  # most models have no views, so it is not inlined
def admits(views: Any, view: int, i: int, j: int) -> bool:
    """Return whether the view whose record starts at `view` follows this pair."""
    first, second = view + NODE_SIZE * (i + 1), view + NODE_SIZE * (j + 1)
    start = views[first + 2]
    is_exception = search(views, start, views[first + NODE_SIZE + 2] - start, j) >= 0
    return views[views[first] + views[second + 1]] != is_exception


@helper
def _switch_layers(
    graph: NeighborLists, origin: int, i: int, j: int, tied: int
) -> bool:
    full = _switch_member(graph, origin + i, j, tied)
    full |= _switch_member(graph, origin + graph.incoming + j, i, tied)
    if graph.mutual and contains(graph, origin + j, i):
        full |= _switch_member(graph, origin + graph.mutual + i, j, tied)
        full |= _switch_member(graph, origin + graph.mutual + j, i, tied)
    return full


@kernel(inner=True, allocates=False)
def _switch_views(graph: NeighborLists, i: int, j: int) -> bool:
    full, view = False, graph.views[NEXT]
    while view:
        if admits(graph.views, view, i, j):
            origin = graph.views[view + ORIGIN]
            full |= _switch_layers(graph, origin, i, j, contains(graph, origin + i, j))
        view = graph.views[view + NEXT]
    return full


@helper
def switch(graph: NeighborLists, i: int, j: int, present: int) -> bool:
    """Remove the tie if it is `present`, or add it. Return whether a row is full."""
    full = _switch_layers(graph, np.int64(0), i, j, present)
    if graph.views[NEXT]:
        full |= _switch_views(graph, i, j)
    return full
