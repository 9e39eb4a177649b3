"""The change statistics that walk past a tie's ends: trails, triads and cycles.

`change` inlines the two short ones, as it does its own functions. Few models use the
long ones, so each is compiled when a model first does, and is called through its
address. Besides the component's record and the graph, a long one takes:

- `arrays`: the model's numbers, and the row of results.
- `sizes`: the number of nodes, the number of entries of `graph.found` that must stay
  intact, and the component's first column in the results.

It returns the change in its one statistic, or else adds to the results and returns 0.
"""

from collections.abc import Iterable
from typing import Any

import numba
import numpy as np
from numba import types

from ..._runtime import compile_callback
from ..._runtime._intrinsics import pointer_types, short_loop
from ._adjacency import DEGREE, ROW_SIZE, NeighborLists, contains, helper
from ._components import COMPONENT_RECORD, CYCLES, TRIADS, TermComponent


@helper
def end_degrees(c: Any, graph: Any, x: Any, i: int, j: int, present: int) -> float:
    """Multiply the weights for the other ties of i in `layer`, j in `other_layer`."""
    first = graph.rows[ROW_SIZE * (c.layer + i) + DEGREE]
    second = graph.rows[ROW_SIZE * (c.other_layer + j) + DEGREE]
    first -= present * (c.layer == c.origin)
    second -= present * (c.other_layer == c.origin + graph.incoming)
    return x[c.numbers + first] * x[c.numbers + second]


@helper
def neighbor_degrees(
    c: Any, graph: Any, x: Any, node: int, other: int, present: int
) -> float:
    """Return the change in `end_degrees` for the ties in the `tie_layer` of `node`.

    The new tie raises the degree of `node` in `layer`. The numbers have two columns:
    the rise in the weight of `node`, and a neighbour's weight, both by degree.
    """
    position = graph.rows[ROW_SIZE * (c.tie_layer + node)]
    stop, total = position + graph.rows[ROW_SIZE * (c.tie_layer + node) + DEGREE], 0.0
    while position < stop:
        short_loop()
        third = graph.lists[position]
        degree = graph.rows[ROW_SIZE * (c.other_layer + third) + DEGREE]
        degree -= present * (third == other) * (c.other_layer != c.layer)
        is_another = (third != other) | (c.tie_layer != c.layer)
        total += is_another * x[c.numbers + 2 * degree + 1]
        position += 1
    degree = graph.rows[ROW_SIZE * (c.layer + node) + DEGREE] - present
    return total * x[c.numbers + 2 * degree]


def _count_triads(c: Any, graph: Any, arrays: Any, sizes: Any, i: int, j: int) -> float:
    """Add the change in the weights of each triad that the pair is in.

    The state of a third node has a bit for each of four rows that may list it: the
    ties sent and received by i, and then by j. A fifth bit is for the tie from j to i.
    The numbers are each node's count of third nodes, and then a row for each state:
    the change if no row lists the node, and otherwise what the state adds to that.
    """
    (x, out), (n, _, at) = arrays, sizes
    table = c.numbers + n + 16 * c.width * contains(graph, c.origin + j, i)
    for k in range(c.width):
        short_loop()
        out[at + k] += x[c.numbers + i] * x[table + k]
    for side in range(4):
        row = c.origin + (side & 1) * graph.incoming + (j if side >> 1 else i)
        position = graph.rows[ROW_SIZE * row]
        stop = position + graph.rows[ROW_SIZE * row + DEGREE]
        while position < stop:
            third, state, bit = np.int64(graph.lists[position]), 0, 0
            position += 1
            while bit < 4:
                short_loop()
                row = c.origin + (bit & 1) * graph.incoming + (j if bit >> 1 else i)
                state |= contains(graph, row, third) << bit
                bit += 1
            is_new = state & -state == 1 << side  # no earlier row lists it
            for k in range(c.width * (is_new & (third != i) & (third != j))):
                short_loop()
                out[at + k] += x[table + state * c.width + k]
    return 0.0


def _count_cycles(c: Any, graph: Any, arrays: Any, sizes: Any, i: int, j: int) -> float:
    """Count the cycles of `level` ties that the tie closes, by depth-first search.

    With `other_layer`, ties are followed in either direction. From `used` on,
    `graph.found` holds each node of the path and how many of its ties were tried.
    """
    used = sizes[1]
    path, top, count, either = graph.found, used, 0, c.other_layer >= 0
    if either and contains(graph, c.layer + j, i):
        return 0.0
    path[top], path[top + 1] = j, 0
    while top >= used:
        node, tried = np.int64(path[top]), np.int64(path[top + 1])
        row = c.layer + node
        is_last = top == used + 2 * (c.level - 2)
        is_reversed = either & (tried >= graph.rows[ROW_SIZE * row + DEGREE])
        if is_reversed:
            tried -= graph.rows[ROW_SIZE * row + DEGREE]
            row = c.other_layer + node
        if is_last:
            closes = contains(graph, c.layer + node, i)
            count += closes or (either and contains(graph, c.layer + i, node))
        if is_last or tried == graph.rows[ROW_SIZE * row + DEGREE]:
            top -= 2
            continue
        path[top + 1] += 1
        step = np.int64(graph.lists[graph.rows[ROW_SIZE * row] + tried])
        is_new = step != i and not (
            is_reversed and contains(graph, c.layer + node, step)
        )
        earlier = used
        while earlier < top:
            short_loop()
            is_new &= path[earlier] != step
            earlier += 2
        if is_new:
            top += 2
            path[top], path[top + 1] = step, 0
    return count


_LONG_WALKS = {TRIADS: _count_triads, CYCLES: _count_cycles}
_COMPILED: dict[int, Any] = {}


def function_addresses(components: Iterable[TermComponent]) -> list[int]:
    """Return the address in this process of each component's function, or else -1."""
    return [c.function() if c.function else _address(c.kind) for c in components]


def _address(kind: int) -> int:
    if kind not in _LONG_WALKS:
        return -1
    if kind not in _COMPILED:
        long, short = np.zeros(1, np.int64), np.zeros(1, np.int32)
        graph = NeighborLists(long, short, long, short, long, 0, 0, 0)
        groups = map(numba.typeof, (graph, (np.zeros(1), np.zeros(1))))
        record = numba.from_dtype(COMPONENT_RECORD)
        sizes, end = types.UniTuple(types.int64, 3), types.int64
        arguments = record, *map(pointer_types, groups), sizes, end, end
        callback = compile_callback(_LONG_WALKS[kind], types.float64(*arguments))
        _COMPILED.setdefault(kind, callback)  # another thread's may be in use
    return _COMPILED[kind].address
