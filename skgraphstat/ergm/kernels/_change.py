"""Change statistics: what adding the tie from i to j adds to each statistic.

Observed statistics, the pseudo-likelihood and the sampler all rest on `change`, which
goes through a model's components and calls the function for the kind of each. To add a
kind, name it in `_components`, write its function here, and add a branch to `change`.
Every fit compiles all the branches, so a long one that few use goes in `_walks`.

Throughout, `c` is the component's record, and `present` is 1 if the tie is in its graph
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
    admits,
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
    END_DEGREES,
    HEAD,
    NEIGHBOR_DEGREES,
    NODE_SUM,
    OWN_PARTNERS,
    PARTNERS,
    PRODUCTS,
    RECIPROCITY,
    SPARSE_COVARIATE,
    TIED,
    TWO_PATHS,
    UNTIED,
)
from ._walks import end_degrees, neighbor_degrees


@helper
def change(
    graph: NeighborLists, model: Any, i: int, j: int, tied: int, result: Any, at: int
) -> int:
    """Add the change statistics of the tie to `result`, from position `at` on.

    If the nodes on two-paths from i to j are left in `graph.found`, return their
    number, which the sampler also needs. Otherwise return -1.
    """
    x, codes, n = model.numbers, model.codes, model.n_nodes
    # Components often intersect the same two rows, so `graph.found` is kept for reuse.
    # This is the key of those rows, and the size of their intersection.
    found: Any = np.int64(-1), np.int64(0)
    for c in model.components:
        out, column, present = result, at + c.column, tied
        node, other = (j, i) if c.end == HEAD else (i, j)
        same = True
        if c.is_conditional:  # most components skip all these tests at once
            if c.hidden:
                out, column = model.scratch, c.column
            if c.tie_view >= 0:
                if not admits(graph.views, c.tie_view, i, j):
                    continue
                present = contains(graph, c.origin + i, j)
            if c.within >= 0:
                same = codes[c.within + i] == codes[c.within + j]
            slot = codes[c.slots + node] if c.slots >= 0 else 0
            if c.cells >= 0:
                cell = codes[c.cells + node] + codes[c.cells + n + other]
                slot = codes[c.cells + cell]
            if slot < 0 or not (same or c.kind == COUNT):
                continue
            column += slot * c.width
        if c.kind == PARTNERS:
            found = _partners(c, graph, model, node, other, present, found, out, column)
        elif c.kind == COUNT:  # counts the tie itself, without an unpredictable branch
            out[column] += same
        elif c.kind == NODE_SUM:  # the numbers are n for senders, then n for receivers
            out[column] += x[c.numbers + i] + x[c.numbers + n + j]
        elif c.kind == OWN_PARTNERS:
            found = _own_partners(c, graph, x, i, j, found, out, column)
        elif c.kind == DEGREES:
            _degrees(c, graph, x, codes, node, other, present, out, column)
        elif c.kind == CLOSURE:
            out[column] += _closure(c, graph, codes, i, j, found[1])
        elif c.kind == RECIPROCITY:  # the second of two numbers if j sends a tie to i
            out[column] += x[c.numbers + contains(graph, c.origin + j, i)]
        elif c.kind == DIFFERENCE:
            out[column] += _difference(c, x, n, node, other)
        elif c.kind == DENSE_COVARIATE:
            out[column] += _dense_covariate(c, x, codes, i, j)
        elif c.kind == SPARSE_COVARIATE:
            out[column] += _sparse_covariate(c, x, codes, n, i, j)
        elif c.kind == PRODUCTS:
            _products(c, x, codes, model.scratch, out, column)
        elif c.kind == TWO_PATHS:
            out[column] += _two_paths(c, graph, i, j)
        elif c.kind == END_DEGREES:
            out[column] += end_degrees(c, graph, x, i, j, present)
        elif c.kind == NEIGHBOR_DEGREES:
            out[column] += neighbor_degrees(c, graph, x, node, other, present)
        elif c.kind == CUSTOM:
            out[column] += _custom(c, graph, x, n, i, j, present)
        else:  # a long walk
            sizes = n, found[1], column
            value = call_address(c.function, (c, graph, (x, out), sizes, i, j))
            out[column] += value
    return found[1] if found[0] == _key(i, graph.incoming + j) else -1


@helper
def _difference(c: Any, x: Any, n: int, node: int, other: int) -> float:
    """Raise the size of the ends' difference to a power, and scale it by its sign.

    The numbers are the n nodes' values, the power, the largest size that counts, and
    the factors for a negative, a zero and a positive difference.
    """
    gap, rest = x[c.numbers + node] - x[c.numbers + other], c.numbers + n
    size = abs(gap)
    factor = x[rest + 3 + (gap > 0) - (gap < 0)] * (size <= x[rest + 1])
    return factor * (size if x[rest] == 1.0 else size ** x[rest])


@helper
def _products(c: Any, x: Any, codes: Any, scratch: Any, out: Any, at: int) -> None:
    """Add weighted products of two scratch columns, and then clear all `width`.

    The codes are the number of products, and then the column that each is added to
    and its two factors. The numbers are the weights.
    """
    for k in range(codes[c.codes]):
        short_loop()
        entry = c.codes + 1 + 3 * k
        first, second = c.source + codes[entry + 1], c.source + codes[entry + 2]
        out[at + codes[entry]] += x[c.numbers + k] * scratch[first] * scratch[second]
    for k in range(c.width):
        short_loop()
        scratch[c.source + k] = 0.0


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
def _two_paths(c: Any, graph: NeighborLists, i: int, j: int) -> int:
    """Count the directed paths of two ties, other than cycles, that use the tie."""
    into_i = graph.rows[ROW_SIZE * (c.origin + graph.incoming + i) + DEGREE]
    from_j = graph.rows[ROW_SIZE * (c.origin + j) + DEGREE]
    return into_i + from_j - 2 * contains(graph, c.origin + j, i)


@helper
def _closure(c: Any, graph: NeighborLists, codes: Any, i: int, j: int, at: int) -> int:
    """Count the triangles that the tie closes, using `graph.found` from `at` on."""
    size = gather(graph, c.layer + i, c.other_layer + j, at)
    if c.within < 0:
        return size
    return _count_in_group(codes, c.within, codes[c.within + i], graph.found, at, size)


@helper
def _degrees(
    c: Any,
    graph: Any,
    x: Any,
    codes: Any,
    node: int,
    other: int,
    present: int,
    out: Any,
    at: int,
) -> None:
    """Add the rise in the weights as the degree of one end grows by one.

    The degree is that in `layer`, plus that in `other_layer` if there is one. With
    `groups`, it counts the neighbours of one group: `level`, or else that of `other`.
    """
    row = ROW_SIZE * (c.layer + node)
    start, degree = graph.rows[row], graph.rows[row + DEGREE]
    if c.groups >= 0:
        level = codes[c.groups + other] if c.level < 0 else c.level
        degree = _count_in_group(codes, c.groups, level, graph.lists, start, degree)
        present *= level == codes[c.groups + other]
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
    model: Any,
    node: int,
    other: int,
    present: int,
    found: Any,
    out: Any,
    at: int,
) -> Any:
    """Add the rise in the weights of the pairs that gain a shared partner.

    The tie puts `other` in the `layer` of `node`. So `other` becomes a partner that
    `node` shares with each third node that has `other` in its `other_layer`. With
    `groups`, only third nodes of the same group as `node` count.
    """
    if graph.mutual and c.layer == c.origin + graph.mutual:  # the tie must be returned
        i, j = (other, node) if c.end == HEAD else (node, other)
        if not contains(graph, c.origin + j, i):
            return found
    candidates, ties = c.reverse_layer + other, c.tie_layer + node
    if c.pairs == TIED:
        found = _intersect(graph, candidates, ties, found)
        if not found[1]:  # as for most pairs of a sparse graph
            return found
        thirds, position, stop = graph.found, 0, found[1]
    else:
        thirds, position = graph.lists, graph.rows[ROW_SIZE * candidates]
        stop = position + graph.rows[ROW_SIZE * candidates + DEGREE]
    x, codes, groups = model.numbers, model.codes, c.groups
    total, width, skips_ties = 0.0, c.width, c.pairs == UNTIED
    own, layer = c.layer + node, c.other_layer
    while position < stop:
        third = np.int64(thirds[position])
        position += 1
        if third == node or (skips_ties and contains(graph, ties, third)):
            continue
        if groups >= 0 and codes[groups + third] != codes[groups + node]:
            continue
        shared = count_common(graph, own, layer + third, found[1])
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
    codes: Any, groups: int, level: int, nodes: Any, start: int, size: int
) -> int:
    """Count the members of a run of `nodes` that are in the group `level`."""
    count, stop = 0, start + size
    while start < stop:
        short_loop()
        count += codes[groups + nodes[start]] == level
        start += 1
    return count


@kernel(allocates=False)
def scan_pairs(
    lists: NeighborLists, table: Any, pairs: np.ndarray, out: np.ndarray, grow: bool
) -> None:
    """Add each pair's change statistics to its row of the flat array `out`.

    If `out` is one row, it sums them. With `grow`, each pair then switches its state.
    """
    graph, model = as_pointers(lists), as_pointers(table)
    changes = as_pointers((out,))[0]
    stride = model.n_columns if len(out) > model.n_columns else 0
    for k in range(len(pairs) // 2):
        i, j = pairs[2 * k], pairs[2 * k + 1]
        present = contains(graph, i, j)
        change(graph, model, i, j, present, changes, k * stride)
        if grow:
            switch(graph, i, j, present)
