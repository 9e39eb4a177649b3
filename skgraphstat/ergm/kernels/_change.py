"""Change statistics: what adding one tie adds to each statistic of a model.

A model is a table of components, which one kernel interprets, so a new formula compiles
nothing. Observed statistics, the pseudo-likelihood and the sampler all rest on it.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._runtime import kernel
from ._adjacency import (
    DEGREE,
    ROW_SIZE,
    NeighborLists,
    contains,
    count_common,
    gather,
    search,
    switch,
)
from ._intrinsics import call_address, helper, pointer, short_loop

# What a component adds for the tie from i to j. `node` is the end that END names, x its
# NUMBERS, w the same read as a table of WIDTH columns, and A to D are layers of rows.
COUNT = 0  # 1
NODE_SUM = 1  # x[i] + x[n + j]
DIFFERENCE = 2  # |x[i] - x[j]| ** x[n]
MIXING = 3  # 1, in the column that CODES gives to the two nodes' levels
DENSE = 4  # x at row i and column j, with row starts in CODES
SPARSE = 5  # the same, with CSR index arrays in CODES
RECIPROCITY = 6  # x[1] if j sends a tie to i, otherwise x[0]
TWO_PATHS = 7  # the new paths of two ties
CLOSURE = 8  # the number of nodes that both A of i and B of j list
CUSTOM = 9  # a user's function, at the address A
DEGREES = 10  # the step of w at the node's degree in A, plus that in B unless it is -1
OWN_PARTNERS = 11  # w at the number of nodes that both A of i and B of j list
PARTNERS = 12  # the steps of w for the pairs that gain the other end as a partner

# The fields of a component. With WITHIN, only nodes of one group count. With SLOTS,
# the node's slot shifts the columns, and -1 skips the node. Each is -1 if not used.
KIND, COLUMN, WIDTH, END, NUMBERS, CODES, WITHIN, SLOTS, A, B, C, D, PAIRS = range(13)
N_FIELDS = 13
TAIL, HEAD = 0, 1
UNTIED, TIED, ALL = 0, 1, 2  # the PAIRS whose partners count


class ComponentTable(NamedTuple):
    """A model as kernels take it: flat arrays, or pointers to them."""

    components: Any  # int64, N_FIELDS for each
    numbers: Any  # float64
    codes: Any  # int64
    n_components: int
    n_columns: int
    n_nodes: int


@helper
def change(
    graph: NeighborLists,
    model: ComponentTable,
    i: int,
    j: int,
    present: int,
    out: Any,
    at: int,
) -> int:
    """Add the statistics with the tie, less those without it, to `out` from `at` on.

    Returns the number of nodes on two-paths from i to j if they were left in
    `graph.found` on the way, and otherwise -1.
    """
    table, x, codes = model.components, model.numbers, model.codes
    rows, n = graph.rows, model.n_nodes
    zero: Any = np.int64(0)  # a literal would compile each callee a second time
    gathered, n_found = zero - 1, zero  # the rows last intersected, and the count
    field = -N_FIELDS
    while field < N_FIELDS * (model.n_components - 1):
        field += N_FIELDS
        kind, within = table[field + KIND], table[field + WITHIN]
        column, width = at + table[field + COLUMN], table[field + WIDTH]
        node, other = (j, i) if table[field + END] else (i, j)
        same = 1 if within < 0 else np.int64(codes[within + i] == codes[within + j])
        if table[field + SLOTS] >= 0:
            slot = codes[table[field + SLOTS] + node]
            if slot < 0:
                continue
            column += slot * width
        if kind == COUNT:
            out[column] += same
            continue
        if not same:
            continue
        first, code = table[field + NUMBERS], table[field + CODES]
        a, b = table[field + A], table[field + B]
        if kind == NODE_SUM:
            out[column] += x[first + i] + x[first + n + j]
        elif kind >= OWN_PARTNERS:
            # For PARTNERS, `node` gains `other` in layer A, and so a partner with each
            # node that lists `other` in B, which `other` lists in C. D holds its ties.
            pairs, left, right = table[field + PAIRS], a + i, b + j
            if kind == PARTNERS:
                if a and a == graph.mutual and not contains(graph, j, i):
                    continue
                left, right = table[field + C] + other, table[field + D] + node
            if kind == PARTNERS and pairs != TIED:
                thirds, position = graph.lists, rows[ROW_SIZE * left]
                stop = position + rows[ROW_SIZE * left + DEGREE]
            else:
                key = min(left, right) << 32 | max(left, right)
                if key != gathered:
                    gathered, n_found = key, gather(graph, left, right, zero)
                thirds, position, stop = graph.found, zero, n_found
            if kind == OWN_PARTNERS:
                for k in range(width):
                    short_loop()
                    out[column + k] += x[first + n_found * width + k]
                continue
            total = 0.0
            while position < stop:
                third = np.int64(thirds[position])
                position += 1
                if third == node or (pairs == UNTIED and contains(graph, right, third)):
                    continue
                shared = count_common(graph, a + node, b + third, n_found) - present
                step = first + shared * width
                total += x[step + width] - x[step]
                if width > 1:
                    _add_steps(x, step + 1, width, width - 1, out, column + 1)
            out[column] += total
        elif kind == DEGREES:
            row = ROW_SIZE * (a + node)
            degree = rows[row + DEGREE]
            if within >= 0:
                degree = _count_like(codes, within, i, graph.lists, rows[row], degree)
            if b >= 0:
                degree += rows[ROW_SIZE * (b + node) + DEGREE]
            _add_steps(x, first + (degree - present) * width, width, width, out, column)
        elif kind == CLOSURE:
            size = gather(graph, a + i, b + j, n_found)
            if within >= 0:
                size = _count_like(codes, within, i, graph.found, n_found, size)
            out[column] += size
        elif kind == RECIPROCITY:
            out[column] += x[first + contains(graph, j, i)]
        elif kind == DIFFERENCE:
            gap, power = abs(x[first + i] - x[first + j]), x[first + n]
            out[column] += gap if power == 1.0 else gap**power
        elif kind == MIXING:
            slot = codes[code + n + codes[code + i] * width + codes[code + j]]
            if slot >= 0:
                out[column + slot] += 1.0
        elif kind == DENSE:
            out[column] += x[first + codes[code + i] + j]
        elif kind == SPARSE:
            start, stop = codes[code + i], codes[code + i + 1]
            position = search(codes, code + n + 1 + start, stop - start, j)
            if position >= 0:
                out[column] += x[first + position - (code + n + 1)]
        elif kind == TWO_PATHS:
            paths = rows[ROW_SIZE * (graph.incoming + i) + DEGREE]
            paths += rows[ROW_SIZE * j + DEGREE]
            out[column] += paths - 2 * contains(graph, j, i)
        else:
            arrays = (rows, graph.lists, graph.bits, x)
            sizes = (graph.n_words, graph.incoming, n, first)
            out[column] += call_address(a, arrays + sizes + (i, j, present))
    left, right = i, graph.incoming + j
    return n_found if gathered == min(left, right) << 32 | max(left, right) else -1


@helper
def _add_steps(
    weights: Any, first: int, width: int, count: int, out: Any, column: int
) -> None:
    k = 0
    while k < count:
        short_loop()
        out[column + k] += weights[first + width + k] - weights[first + k]
        k += 1


@helper
def _count_like(
    codes: Any, within: int, node: int, nodes: Any, start: int, size: int
) -> int:
    """Count the members of a run of `nodes` that are in the group of `node`."""
    count, stop = 0, start + size
    while start < stop:
        short_loop()
        count += codes[within + nodes[start]] == codes[within + node]
        start += 1
    return count


@helper
def as_pointers(
    graph: NeighborLists, model: ComponentTable
) -> tuple[NeighborLists, ComponentTable]:
    return (
        NeighborLists(
            pointer(graph.rows),
            pointer(graph.lists),
            pointer(graph.bits),
            pointer(graph.found),
            graph.n_words,
            graph.incoming,
            graph.mutual,
        ),
        ComponentTable(
            pointer(model.components),
            pointer(model.numbers),
            pointer(model.codes),
            model.n_components,
            model.n_columns,
            model.n_nodes,
        ),
    )


@kernel
def scan_pairs(
    arrays: NeighborLists,
    program: ComponentTable,
    pairs: np.ndarray,
    out: np.ndarray,
    grow: bool,
) -> None:
    """Add each pair's change statistics to its row of the flat array `out`.

    With `grow`, add the pairs to the graph instead, and sum their changes in one row.
    """
    graph, model = as_pointers(arrays, program)
    ends, changes = pointer(pairs), pointer(out)
    stride = 0 if grow else model.n_columns
    for k in range(len(pairs) // 2):
        i, j = ends[2 * k], ends[2 * k + 1]
        present = contains(graph, i, j)
        change(graph, model, i, j, present, changes, k * stride)
        if grow:
            switch(graph, i, j, present)
