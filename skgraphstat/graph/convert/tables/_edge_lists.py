"""Convert edge lists, which are tables with one row for each edge."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...._runtime import warn
from ..._data import GraphData
from .._assemble import EdgeArrays, assemble, plain
from .._labels import as_index, as_text, column_key, is_blank
from .._modes import joined_labels, sorted_modes
from .._rosters import join_roster, match_roster
from ._edge_columns import NUMBER, EdgeColumns, TableOptions
from ._false_nodes import refuse_codes, refuse_lists, without_missing_marks
from ._integer_ids import encode_integers

# Converts the distinct ids of a file from text to labels.
Tidy = Callable[[pd.Index], pd.Index] | None
# Describes the first row of the table for which a mask is true.
Where = Callable[[np.ndarray], str]


def from_edge_list(
    table: pd.DataFrame,
    columns: EdgeColumns,
    options: TableOptions,
    tidy: Tidy = None,
    name_row: Callable[[Any], str] = "Row {!r} of the edge list".format,
) -> GraphData:
    """Convert an edge list. `name_row` describes a row, given its index value."""
    if (n_targets := len(columns.targets)) > 1:
        table, columns = _row_for_each_target(table, columns)

    def where(faulty: np.ndarray) -> str:
        return name_row(plain(table.index[faulty.argmax()]))

    sources, targets, parts = _ends(table, columns, options, tidy, where)
    if options.nodes is None:
        refuse_lists(parts["nodes"])
        if options.lists_targets:
            refuse_codes(sources, targets, parts["nodes"], n_targets)
    used = columns.source, *columns.targets, columns.weight
    attributes = {
        name: table.iloc[:, i].array
        for i, name in enumerate(table.columns)
        if i not in used and column_key(name) not in ("", "weight")
    }
    edges, directed = EdgeArrays(sources, targets, None, attributes), options.directed
    if columns.weight is not None:
        weights = _weights(table.iloc[:, columns.weight], options.weight is None, where)
        edges = replace(edges, weights=weights)
    if options.lists_targets:
        edges = edges[targets >= 0]
    if not options.bipartite:
        edges, directed = _with_stated_direction(edges, directed)
    if directed is None and options.lists_targets:
        directed = _is_partly_mutual(edges)
    weight = "weight" if isinstance(options.weight, int) else options.weight
    graph = assemble(len(parts["nodes"]), edges, directed, weight, **parts)
    if edges.weights is None and weight and attributes and not options.lists_targets:
        _warn_of_absent_ties(graph, attributes)
    return join_roster(graph, options.nodes) if options.bipartite else graph


def _row_for_each_target(
    table: pd.DataFrame, columns: EdgeColumns
) -> tuple[pd.DataFrame, EdgeColumns]:
    """Stack the columns of a table of nominations into the first of them."""
    source, (target, *later), weight = columns
    stacked = pd.concat([table.iloc[:, i] for i in columns.targets])
    kept = [i for i in range(table.shape[1]) if i not in later]
    table = pd.concat([table.iloc[:, kept]] * len(columns.targets))
    table.isetitem(kept.index(target), stacked.array)
    weight = None if weight is None else kept.index(weight)
    return table, EdgeColumns(kept.index(source), [kept.index(target)], weight)


def _ends(
    table: pd.DataFrame,
    columns: EdgeColumns,
    options: TableOptions,
    tidy: Tidy,
    where: Where,
) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
    """Return the ends as row numbers, with -1 for no nomination, and the nodes."""
    first, second = table.iloc[:, columns.source], table.iloc[:, columns.targets[0]]
    if options.lists_targets:
        second = without_missing_marks(first, second)
    parts: dict[str, Any] = {}
    if options.bipartite:
        sources, _, rows = _encode(first, first[:0], tidy)
        targets, _, labels = _encode(second, second[:0], tidy)
        targets = np.where(targets < 0, -1, targets + len(rows))
        parts["modes"] = sorted_modes(len(rows), len(labels))
        labels = joined_labels(rows, labels)
    else:
        sources, targets, labels = _encode(first, second, tidy)
    needed = [(sources, first), (targets, second)][: 1 if options.lists_targets else 2]
    for codes, end in needed:
        if codes.min(initial=0) < 0:
            raise ValueError(
                f"{where(codes < 0)} has a blank end, in column {end.name!r}. Fill it "
                "in or remove the row; list isolated nodes in nodes=."
            )
    if labels.dtype.kind == "f":
        raise ValueError(
            f"The columns {[first.name, second.name]} hold numbers such as "
            f"{plain(labels[np.argmax(labels % 1 != 0)])!r}, which are not node ids. "
            "Name the ends with source= and target=, or turn the ids into text."
        )
    if options.nodes is None or options.bipartite:
        return sources, targets, parts | {"nodes": labels}
    roster, places = match_roster(options.nodes, labels)
    if (absent := np.append(places < 0, False)).any():
        faulty = absent[sources] | absent[targets]
        source, target = sources[faulty.argmax()], targets[faulty.argmax()]
        label = labels[source if absent[source] else target]
        raise roster.lacks(label, int(absent.sum()), where(faulty))
    places = np.append(places, -1).astype(np.int32)
    parts = {"nodes": roster.labels, "node_data": roster.attributes}
    return places[sources], places[targets], parts


def _with_stated_direction(
    edges: EdgeArrays, directed: bool | None
) -> tuple[EdgeArrays, bool | None]:
    """Follow Gephi's column Type, in which each row is Directed or Undirected.

    In a directed graph, an undirected row gives an arc each way.
    """
    for name, values in (edges.attributes or {}).items():
        if column_key(name) != "type" or directed is False:
            continue
        codes, words = pd.Series(values).factorize(use_na_sentinel=False)
        keys = np.array([column_key(word) for word in words])
        if len(keys) and set(keys) <= {"directed", "undirected"}:
            mutual = (keys == "undirected")[codes]
            if mutual.all() and directed is None:
                return edges, False
            return edges.both_ways(np.flatnonzero(mutual)), True
    return edges, directed


def _is_partly_mutual(edges: EdgeArrays) -> bool:
    """Tell whether some nominations are returned and some are not."""
    i, j = edges.sources.astype(np.int64), edges.targets.astype(np.int64)
    returned = np.isin(i << 32 | j, j << 32 | i)[i != j]
    return bool(returned.any() and not returned.all())


def _warn_of_absent_ties(graph: GraphData, attributes: dict[Any, Any]) -> None:
    """Warn if the table seems to list untied pairs too, with a column marking ties."""
    name, values = next(reversed(attributes.items()))
    n_nodes = graph.n_nodes
    if n_nodes > 3 and len(graph._csr.indices) == n_nodes * (n_nodes - 1):
        found = "Every pair of nodes is listed"
    elif len(attributes) == 1 and values.dtype.kind in "biuf" and (values == 0).any():
        found = f"The column {name!r} has zeros"
    else:
        return
    warn(
        f"{found}, yet each row is read as an edge. Pass weight={name!r} if that "
        "column says which pairs are tied, or else weight=None."
    )


def _encode(
    sources: pd.Series, targets: pd.Series, tidy: Tidy
) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    """Return both ends as positions among the sorted labels, with -1 for a blank."""
    if len(targets) and all(
        isinstance(end.dtype, np.dtype) and end.dtype.kind == "i"
        for end in (sources, targets)
    ):
        encoded = encode_integers(sources.to_numpy(), targets.to_numpy())
        if encoded is not None:
            return encoded
    if isinstance(sources.dtype, pd.StringDtype) and sources.dtype == targets.dtype:
        # Text that Arrow stores is numbered without a Python object for each cell.
        codes, ids = pd.concat([sources, targets]).array.factorize()
        ids = ids.to_numpy(dtype=object)
    else:
        ends = [end.to_numpy() for end in (sources, targets)]
        if {end.dtype.kind for end in ends} not in ({"i"}, {"u"}, {"f"}):
            ends = [end.to_numpy(dtype=object) for end in (sources, targets)]
        try:
            codes, ids = pd.factorize(np.concatenate(ends))
        except TypeError as error:
            raise TypeError(f"Node ids must be numbers or text ({error}).") from None
    rows, labels = _sorted_labels(pd.Index(ids, ids.dtype, tupleize_cols=False), tidy)
    codes = np.append(rows, np.int32(-1))[codes]  # a missing value's code is -1 too
    return codes[: len(sources)], codes[len(sources) :], labels


def _sorted_labels(ids: pd.Index, tidy: Tidy) -> tuple[np.ndarray, pd.Index]:
    """Return each id's position among the distinct labels, or -1, and those labels."""
    filled = ~is_blank(ids)
    ids = ids[filled]
    if tidy is not None and ids.dtype == object:
        labels = tidy(ids)
    else:
        labels = as_index(ids.tolist() if ids.dtype == object else ids)
    if labels.inferred_type.startswith("mixed") and as_text(labels).has_duplicates:
        # An id such as 7 is a number in one column and text in the other.
        labels = as_index(as_text(labels).tolist())
    merged = np.arange(len(labels))
    if not labels.is_unique:
        merged, labels = pd.factorize(labels)
    order = np.arange(len(labels))
    with contextlib.suppress(TypeError):  # Unsortable labels keep their order.
        order = _sort_order(labels)
    ranks = np.empty(len(labels), dtype=np.int32)
    ranks[order] = np.arange(len(labels))
    codes = np.full(len(filled), -1, dtype=np.int32)
    codes[filled] = ranks[merged]
    return codes, labels[order]


def _sort_order(labels: pd.Index) -> np.ndarray:
    if labels.dtype.kind != "O":
        return labels.argsort()
    values = labels.tolist()  # Python sorts text several times faster than numpy
    return np.array(sorted(range(len(values)), key=values.__getitem__), dtype=np.intp)


def _weights(column: pd.Series, ignored: bool, where: Where) -> np.ndarray:
    """Return the weights as floats. If they are `ignored`, any but zero becomes 1."""
    numbers = pd.to_numeric(column, errors="coerce")
    if column.dtype.kind in "cmM" or numbers.dtype.kind == "c":
        weights = np.full(len(column), np.nan)
    else:
        weights = numbers.to_numpy(dtype=np.float64, na_value=np.nan)
    if ignored:
        return (weights != 0).astype(np.float64)
    faulty = ~np.isfinite(weights)
    if faulty.any():
        # One word among numbers with decimal commas leaves them all as text. Name it.
        words = faulty & [not NUMBER.fullmatch(str(x)) for x in column.tolist()]
        faulty = words if words.any() else faulty
        value = plain(column.iloc[faulty.argmax()])
        found = "no weight" if pd.isna(value) is True else f"the weight {value!r}"
        raise ValueError(
            f"{where(faulty)} has {found} in column {column.name!r}. Every weight must "
            "be a finite number: correct it, or pass weight=None."
        )
    return weights
