"""Make bound terms from other bound terms. Every operator is built from these.

- `join` sets terms side by side.
- `products` makes each new column a weighted sum of products of the terms' columns.
  The terms then write to scratch columns, which one more component reads.
- `in_view` counts a term in a view of the graph, such as a subgraph.

Each result is again a `BoundTerm`, so they nest, and none of them compiles anything.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ..._runtime import interruptible_chunks
from ...graph._dyads import MAX_LISTED
from ...graph._pairs import FreePairs
from .._network import ERGMNetwork
from ..formula._arguments import check_width
from ..kernels._adjacency import allocate
from ..kernels._change import scan_pairs
from ..kernels._components import (
    COUNT,
    CUSTOM,
    PRODUCTS,
    ComponentTable,
    TermComponent,
    pack,
)
from ..kernels._views import TieView, ViewLayout
from ..kernels._walks import function_addresses
from ._base import ANYWHERE, INDEPENDENT, NO_STATISTICS, BoundTerm

TIES = BoundTerm(["edges"], [TermComponent(COUNT)], counts=True)  # changes by one
_WORK_PER_PAIR = 1000  # operations, at a guess, between checks for Ctrl-C


def empty_by_graph(part: BoundTerm, network: ERGMNetwork) -> np.ndarray:
    """Return each graph's statistics when it has no ties."""
    return np.zeros((len(network.graphs), len(part.names))) + part.empty


def _side_by_side(parts: Sequence[BoundTerm]) -> list[TermComponent]:
    components, column = [], 0
    for part in parts:
        components += [
            c if c.hidden else replace(c, column=column + c.column)
            for c in part.components
        ]
        column += len(part.names)
    return components


def pack_terms(
    parts: Sequence[BoundTerm], network: ERGMNetwork
) -> tuple[ComponentTable, ViewLayout]:
    """Return the kernels' table of these terms, and the layout of their graph."""
    components, n_columns = _side_by_side(parts), sum(len(p.names) for p in parts)
    views = [c.tie_view for c in components if c.tie_view is not None]
    mutual = any(part.uses_mutual_layer for part in parts)
    layout = ViewLayout(views, network.n_nodes, network.directed, mutual)
    return pack(components, n_columns, network.n_nodes, layout), layout


def join(parts: Sequence[BoundTerm], network: ERGMNetwork) -> BoundTerm:
    """Return one term with the statistics of all these."""
    if not parts:
        raise ValueError(NO_STATISTICS)
    if any(part.decay is not None or part.offset is not None for part in parts):
        raise ValueError(
            "it cannot hold an estimated decay or an offset here. Add fixed=TRUE, or "
            "put offset() around the whole term."
        )
    names = [name for part in parts for name in part.names]
    check_width(len(names))
    patterns = [part.pattern for part in parts if part.pattern is not None]
    return BoundTerm(
        names,
        _side_by_side(parts),
        empty=np.hstack([empty_by_graph(part, network) for part in parts]),
        reach=max(part.reach for part in parts),
        node_keys=[key for part in parts for key in part.node_keys],
        uses_degrees=any(part.uses_degrees for part in parts),
        uses_mutual_layer=any(part.uses_mutual_layer for part in parts),
        pattern=np.concatenate(patterns) if patterns else None,
        per_pair=any(part.per_pair for part in parts),
        counts=all(part.counts for part in parts),
    )


def products(
    inputs: BoundTerm, names: list[str], entries: Any, weights: Any, empty: Any = 0.0
) -> BoundTerm:
    """Return the term whose change statistics are sums of products of another's.

    Each entry is a new column and two columns of `inputs`, whose product it gains with
    the entry's weight. One of the two must be dyad-independent.
    """
    width, entries = len(inputs.names), np.reshape(entries, (-1, 3))
    moved = [
        replace(
            c, hidden=True, column=c.column + width * c.hidden, source=c.source + width
        )
        for c in inputs.components
    ]
    weights = np.broadcast_to(weights, len(entries)).astype(float)
    codes = np.append(len(entries), entries).astype(np.int64)
    moved.append(TermComponent(PRODUCTS, width=width, numbers=weights, codes=codes))
    counts = inputs.counts and bool((weights >= 0).all())
    return replace(inputs, names=names, components=moved, empty=empty, counts=counts)


def multiply(
    fast: BoundTerm, slow: BoundTerm, names: list[str], network: ERGMNetwork
) -> BoundTerm:
    """Multiply each column of one term by each of another. `fast` varies fastest."""
    check_width(len(names))
    columns, size = np.arange(len(names)), len(fast.names)
    entries = np.column_stack([columns, columns % size, size + columns // size])
    return products(join([fast, slow], network), names, entries, 1.0)


def transform(
    part: BoundTerm, matrix: np.ndarray, names: list[str], network: ERGMNetwork
) -> BoundTerm:
    """Return the term whose statistics are ``matrix @ statistics``."""
    rows, columns = np.nonzero(matrix)
    entries = np.column_stack([rows, columns, np.full(len(rows), len(part.names))])
    empty = empty_by_graph(part, network) @ matrix.T
    inputs = join([part, TIES], network)
    return products(inputs, names, entries, matrix[rows, columns], empty)


def in_view(part: BoundTerm, view: TieView, network: ERGMNetwork) -> BoundTerm:
    """Return the term that counts `part` in a view of the graph.

    Its change statistic is that of adding the pair's tie to the view. So if the view
    follows a pair of its base, multiply the result by a covariate of -1 for that pair.
    """
    if part.reach != INDEPENDENT and any(c.kind == CUSTOM for c in part.components):
        raise ValueError("a dependent term of your own sees only the whole graph.")
    if any(c.tie_view is not None and len(c.tie_view.base) for c in part.components):
        raise ValueError("Form and Change cannot stand inside it. Put them around it.")
    narrowed = cache(lambda inner: view if inner is None else view.narrowed(inner))
    empty = empty_by_graph(part, network)
    if len(view.base):
        np.add.at(
            empty,
            network.membership[view.base[:, 0]],
            _scan(part, network, view.base, True),
        )
    # Distances and degrees in the graph say nothing of a base, or of a view's degrees.
    is_opaque = part.uses_degrees or (len(view.base) and part.reach != INDEPENDENT)
    patterns = [pairs for pairs in (part.pattern, view.exceptions) if pairs is not None]
    return replace(
        part,
        components=[replace(c, tie_view=narrowed(c.tie_view)) for c in part.components],
        empty=empty,
        reach=ANYWHERE if is_opaque else part.reach,
        node_keys=[*part.node_keys, view.classes],
        pattern=np.concatenate(patterns) if any(map(len, patterns)) else None,
    )


def subgraph(
    part: BoundTerm, test: Callable[[np.ndarray], Any], network: ERGMNetwork
) -> TieView:
    """Return the view of the pairs at which an independent statistic passes a test."""

    def passes(pairs: np.ndarray) -> np.ndarray:
        return test(_scan(part, network, pairs, False)[:, 0])

    one_class = np.zeros(network.n_nodes, dtype=np.int64)
    if part.pattern is not None and not (part.node_keys or part.per_pair):
        table = test(np.zeros(1)).reshape(1, 1)
        pairs = np.unique(network.sort(part.pattern), axis=0)
        return TieView(one_class, table, pairs[passes(pairs) != table[0]])
    keys = np.column_stack([one_class, *part.node_keys])
    _, members, classes = np.unique(keys, True, True, axis=0)
    is_tabled = part.pattern is None and not part.per_pair
    n_cells = len(members) ** 2 if is_tabled else np.inf
    if min(n_cells, network.n_pairs) > MAX_LISTED:
        raise ValueError(
            f"the filter differs over more than {MAX_LISTED:,} kinds of pair. Round "
            "its attribute, or give edgecov a sparse matrix."
        )
    if n_cells <= network.n_pairs:
        pairs = np.stack(np.meshgrid(members, members, indexing="ij"), axis=-1)
        table = passes(pairs.reshape(-1, 2)).reshape(len(members), -1)
        return TieView(classes.ravel(), table)
    pairs = FreePairs(network.sizes, network.directed, network.modes).to_array()
    return TieView(one_class, np.zeros((1, 1), dtype=bool), pairs[passes(pairs)])


def _scan(
    part: BoundTerm, network: ERGMNetwork, pairs: np.ndarray, grow: bool
) -> np.ndarray:
    """Return each pair's change statistics in the graph with no ties.

    With `grow`, the pairs are added in turn, and the changes within each graph are
    summed in the row of its first pair.
    """
    table, layout = pack_terms([part], network)
    table.components["function"] = function_addresses(part.components)
    pairs = np.array(pairs, dtype=np.int64, order="C")
    graph = allocate(layout, pairs if grow else pairs[:0], 0)
    rows = np.zeros((len(pairs), len(part.names)))
    chunks: Any = interruptible_chunks(len(pairs), len(pairs) * _WORK_PER_PAIR)
    if grow:
        starts = np.flatnonzero(np.diff(network.membership[pairs[:, 0]], prepend=-1))
        chunks = map(slice, starts, [*starts[1:], len(pairs)])
    for chunk in chunks:
        out = rows[chunk][:1] if grow else rows[chunk]
        scan_pairs(graph, table, pairs[chunk].ravel(), out.ravel(), grow)
    return rows
