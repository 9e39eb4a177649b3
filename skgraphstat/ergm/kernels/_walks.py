"""The change statistics that walk past a tie's ends: trails, triads and cycles.

`change` calls these as it does its own functions. Few models use them, so the long
ones are not inlined.
"""

from typing import Any

import numpy as np

from ..._runtime import kernel
from ..._runtime._intrinsics import short_loop
from ._adjacency import DEGREE, ROW_SIZE, contains, helper

_apart = kernel(inner=True, allocates=False)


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


@_apart
def count_triads(
    c: Any, graph: Any, x: Any, n: int, i: int, j: int, out: Any, at: int
) -> None:
    """Add the change in the weights of each triad that the pair is in.

    The state of a third node has a bit for each of four rows that may list it: the
    ties sent and received by i, and then by j. A fifth bit is for the tie from j to i.
    The numbers are each node's count of third nodes, and then a row for each state:
    the change if no row lists the node, and otherwise what the state adds to that.
    """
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


@_apart
def count_cycles(c: Any, graph: Any, i: int, j: int, at: int) -> int:
    """Count the cycles of `level` ties that the tie closes, by depth-first search.

    With `other_layer`, ties are followed in either direction. From `at` on,
    `graph.found` holds each node of the path and how many of its ties were tried.
    """
    path, top, count, either = graph.found, at, 0, c.other_layer >= 0
    if either and contains(graph, c.layer + j, i):
        return 0
    path[top], path[top + 1] = j, 0
    while top >= at:
        node, tried = np.int64(path[top]), np.int64(path[top + 1])
        row = c.layer + node
        is_last = top == at + 2 * (c.level - 2)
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
        earlier = at
        while earlier < top:
            short_loop()
            is_new &= path[earlier] != step
            earlier += 2
        if is_new:
            top += 2
            path[top], path[top + 1] = step, 0
    return count
