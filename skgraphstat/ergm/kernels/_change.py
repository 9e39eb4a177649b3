"""Change statistics: what adding the tie from i to j adds to each statistic.

Observed statistics, the pseudo-likelihood and the sampler all rest on `change`, which
goes through a model's components and calls the function for the kind of each. To add a
kind, name it in `_components`, write its function here, and add a branch to `change`.

Throughout, `c` is the component's record, and `present` is 1 if the tie is in the graph
now. The change is always from the graph without the tie to the graph with it.
"""

from typing import Any

import numpy as np

from ..._runtime import kernel
from ..._runtime._intrinsics import as_pointers, call_address, short_loop
from ._adjacency import (
    DEGREE,
    ROW_SIZE,
    NeighborLists,
    contains,
    count_common,
    gather,
    helper,
    search,
    switch,
)
from ._components import (
    CLOSURE,
    COUNT,
    CUSTOM,
    DEGREES,
    DENSE_COVARIATE,
    DIFFERENCE,
    HEAD,
    MIXING,
    NODE_SUM,
    OWN_PARTNERS,
    PARTNERS,
    RECIPROCITY,
    SPARSE_COVARIATE,
    TIED,
    TWO_PATHS,
    UNTIED,
)


@helper
def change(
    graph: NeighborLists, model: Any, i: int, j: int, present: int, out: Any, at: int
) -> int:
    """Add the change statistics of the tie to `out`, from position `at` on.

    If the nodes on two-paths from i to j are left in `graph.found`, return their
    number, which the sampler also needs. Otherwise return -1.
    """
    x, codes, n = model.numbers, model.codes, model.n_nodes
    # Components often intersect the same two rows, so `graph.found` is kept for reuse.
    # This is the key of those rows, and the size of their intersection.
    found: Any = np.int64(-1), np.int64(0)
    for c in model.components:
        column = at + c.column
        node, other = (j, i) if c.end == HEAD else (i, j)
        same = 1 if c.within < 0 else codes[c.within + i] == codes[c.within + j]
        if c.slots >= 0:
            if codes[c.slots + node] < 0:
                continue
            column += codes[c.slots + node] * c.width
        if c.kind == COUNT:  # counts the tie itself, without an unpredictable branch
            out[column] += same
        elif not same:
            continue
        elif c.kind == NODE_SUM:
            out[column] += _node_sum(c, x, n, i, j)
        elif c.kind == PARTNERS:
            found = _partners(c, graph, x, node, other, present, found, out, column)
        elif c.kind == OWN_PARTNERS:
            found = _own_partners(c, graph, x, i, j, found, out, column)
        elif c.kind == DEGREES:
            _degrees(c, graph, x, codes, node, present, out, column)
        elif c.kind == CLOSURE:
            out[column] += _closure(c, graph, codes, i, j, found[1])
        elif c.kind == RECIPROCITY:
            out[column] += _reciprocity(c, x, contains(graph, j, i))
        elif c.kind == DIFFERENCE:
            out[column] += _difference(c, x, n, i, j)
        elif c.kind == MIXING:
            _mixing(c, codes, n, i, j, out, column)
        elif c.kind == DENSE_COVARIATE:
            out[column] += _dense_covariate(c, x, codes, i, j)
        elif c.kind == SPARSE_COVARIATE:
            out[column] += _sparse_covariate(c, x, codes, n, i, j)
        elif c.kind == TWO_PATHS:
            out[column] += _two_paths(graph, i, j)
        elif c.kind == CUSTOM:
            out[column] += _custom(c, graph, x, n, i, j, present)
    return found[1] if found[0] == _key(i, graph.incoming + j) else -1


@helper
def _node_sum(c: Any, x: Any, n: int, i: int, j: int) -> float:
    """Add the two ends' values. The numbers are n for senders, then n for receivers."""
    return x[c.numbers + i] + x[c.numbers + n + j]


@helper
def _difference(c: Any, x: Any, n: int, i: int, j: int) -> float:
    """Raise the ends' absolute difference to the power that follows their n values."""
    gap, power = abs(x[c.numbers + i] - x[c.numbers + j]), x[c.numbers + n]
    return gap if power == 1.0 else gap**power


@helper
def _mixing(c: Any, codes: Any, n: int, i: int, j: int, out: Any, column: int) -> None:
    """Count the tie in the column for the levels of its two ends.

    The codes are the n nodes' levels, then a square table of columns, with -1 for none.
    """
    slot = codes[c.codes + n + codes[c.codes + i] * c.width + codes[c.codes + j]]
    if slot >= 0:
        out[column + slot] += 1.0


@helper
def _dense_covariate(c: Any, x: Any, codes: Any, i: int, j: int) -> float:
    """Look the pair up in a matrix. The codes say where each row starts."""
    return x[c.numbers + codes[c.codes + i] + j]


@helper
def _sparse_covariate(c: Any, x: Any, codes: Any, n: int, i: int, j: int) -> float:
    """Look the pair up in a CSR matrix. The codes are its indptr, then its indices."""
    indices, start = c.codes + n + 1, codes[c.codes + i]
    position = search(codes, indices + start, codes[c.codes + i + 1] - start, j)
    return x[c.numbers + position - indices] if position >= 0 else 0.0


@helper
def _reciprocity(c: Any, x: Any, is_returned: int) -> float:
    """Take the second of two numbers if j sends a tie to i, and otherwise the first."""
    return x[c.numbers + is_returned]


@helper
def _two_paths(graph: NeighborLists, i: int, j: int) -> int:
    """Count the directed paths of two ties, other than cycles, that use the tie."""
    into_i = graph.rows[ROW_SIZE * (graph.incoming + i) + DEGREE]
    return into_i + graph.rows[ROW_SIZE * j + DEGREE] - 2 * contains(graph, j, i)


@helper
def _closure(c: Any, graph: NeighborLists, codes: Any, i: int, j: int, at: int) -> int:
    """Count the triangles that the tie closes, using `graph.found` from `at` on."""
    size = gather(graph, c.layer + i, c.other_layer + j, at)
    if c.within < 0:
        return size
    return _count_in_group(codes, c.within, i, graph.found, at, size)


@helper
def _degrees(
    c: Any, graph: Any, x: Any, codes: Any, node: int, present: int, out: Any, at: int
) -> None:
    """Add the rise in the weights as the degree of one end grows by one.

    The degree is that in `layer`, plus that in `other_layer` if there is one.
    """
    row = ROW_SIZE * (c.layer + node)
    start, degree = graph.rows[row], graph.rows[row + DEGREE]
    if c.within >= 0:
        degree = _count_in_group(codes, c.within, node, graph.lists, start, degree)
    if c.other_layer >= 0:
        degree += graph.rows[ROW_SIZE * (c.other_layer + node) + DEGREE]
    _add_rises(x, c.numbers + (degree - present) * c.width, c.width, c.width, out, at)


@helper
def _own_partners(
    c: Any, graph: NeighborLists, x: Any, i: int, j: int, found: Any, out: Any, at: int
) -> Any:
    """Add the weights for the number of partners that i and j themselves share."""
    found = _intersect(graph, c.layer + i, c.other_layer + j, found)
    for k in range(c.width):
        short_loop()
        out[at + k] += x[c.numbers + found[1] * c.width + k]
    return found


@helper
def _partners(
    c: Any,
    graph: NeighborLists,
    x: Any,
    node: int,
    other: int,
    present: int,
    found: Any,
    out: Any,
    at: int,
) -> Any:
    """Add the rise in the weights of the pairs that gain a shared partner.

    The tie puts `other` in the `layer` of `node`. So `other` becomes a partner that
    `node` shares with each third node that has `other` in its `other_layer`.
    """
    if c.layer and c.layer == graph.mutual:  # only a returned tie makes a partner
        i, j = (other, node) if c.end == HEAD else (node, other)
        if not contains(graph, j, i):
            return found
    candidates, ties = c.reverse_layer + other, c.tie_layer + node
    thirds, position = graph.lists, graph.rows[ROW_SIZE * candidates]
    stop = position + graph.rows[ROW_SIZE * candidates + DEGREE]
    if c.pairs == TIED:
        found = _intersect(graph, candidates, ties, found)
        thirds, position, stop = graph.found, 0, found[1]
    total, width, skips_ties = 0.0, c.width, c.pairs == UNTIED
    while position < stop:
        third = np.int64(thirds[position])
        position += 1
        if third == node or (skips_ties and contains(graph, ties, third)):
            continue
        shared = count_common(graph, c.layer + node, c.other_layer + third, found[1])
        row = c.numbers + (shared - present) * width
        total += x[row + width] - x[row]  # the first column is summed in a register
        if width > 1:
            _add_rises(x, row + 1, width, width - 1, out, at + 1)
    out[at] += total
    return found


@helper
def _custom(c: Any, graph: Any, x: Any, n: int, i: int, j: int, present: int) -> float:
    """Call a user's function, as `_user_function` compiled it."""
    arrays = graph.rows, graph.lists, graph.bits, x
    sizes = graph.n_words, graph.incoming, n, c.numbers
    return call_address(c.function, arrays + sizes + (i, j, present))


@helper
def _key(row: int, other: int) -> int:
    return min(row, other) << 32 | max(row, other)


@helper
def _intersect(graph: NeighborLists, row: int, other: int, found: Any) -> Any:
    """Put the nodes that both rows list in `graph.found`, unless they are there."""
    key, zero = _key(row, other), np.int64(0)  # a literal would compile `gather` twice
    return found if key == found[0] else (key, gather(graph, row, other, zero))


@helper
def _add_rises(x: Any, row: int, width: int, count: int, out: Any, at: int) -> None:
    """Add the next row of weights less this one, for `count` columns."""
    k = 0
    while k < count:
        short_loop()
        out[at + k] += x[row + width + k] - x[row + k]
        k += 1


@helper
def _count_in_group(
    codes: Any, within: int, node: int, nodes: Any, start: int, size: int
) -> int:
    """Count the members of a run of `nodes` that are in the group of `node`."""
    count, stop = 0, start + size
    while start < stop:
        short_loop()
        count += codes[within + nodes[start]] == codes[within + node]
        start += 1
    return count


@kernel(allocates=False)
def scan_pairs(
    lists: NeighborLists, table: Any, pairs: np.ndarray, out: np.ndarray, grow: bool
) -> None:
    """Add each pair's change statistics to its row of the flat array `out`.

    With `grow`, add the pairs to the graph instead, and sum their changes in one row.
    """
    graph, model = as_pointers(lists), as_pointers(table)
    changes = as_pointers((out,))[0]
    stride = 0 if grow else model.n_columns
    for k in range(len(pairs) // 2):
        i, j = pairs[2 * k], pairs[2 * k + 1]
        present = contains(graph, i, j)
        change(graph, model, i, j, present, changes, k * stride)
        if grow:
            switch(graph, i, j, present)
