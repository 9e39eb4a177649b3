"""Convert edge lists, which are tables with one row for each edge."""

import contextlib
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .._data import GraphData
from ._assemble import EdgeArrays, assemble, plain, warn
from ._frame_layout import end_columns, named_ends, refuse_doubtful_ends
from ._integer_ids import encode_integers
from ._labels import as_index, as_text, column_key, is_blank
from ._rosters import match_roster


def from_edge_list(
    table: pd.DataFrame,
    nodes: Any,
    directed: bool | None,
    weight: str | None,
    *,
    tidy: Callable[[pd.Index], pd.Index] | None = None,
    name_row: Callable[[Any], str] = "Row {!r} of the edge list".format,
) -> GraphData:
    """Convert an edge list.

    File readers pass `tidy`, which converts the distinct ids from text to labels, and
    `name_row`, which describes a row (given its index value) in an error message.
    """

    def where(faulty: np.ndarray) -> str:
        """Describe the first row for which `faulty` is true."""
        return name_row(plain(table.index[faulty.argmax()]))

    ends = end_columns(table.columns)
    first, second = (table.iloc[:, end] for end in ends)
    sources, targets, labels = _encode(first, second, tidy)
    for codes, end in zip((sources, targets), ends, strict=True):
        if codes.min(initial=0) < 0:
            raise ValueError(
                f"{where(codes < 0)} has a blank end, in column "
                f"{table.columns[end]!r}. Fill it in or remove the row; list "
                "isolated nodes in nodes=."
            )
    if labels.dtype.kind == "f":
        raise ValueError(
            f"The columns {[table.columns[end] for end in ends]} hold numbers such as "
            f"{plain(labels[np.argmax(labels % 1 != 0)])!r}, which are not node ids. "
            "Name an edge list's ends source and target. For a table of measurements, "
            "build a graph with CorrelationNetwork or GraphicalLassoNetwork."
        )

    if not named_ends(table.columns):
        refuse_doubtful_ends(table, ends)

    node_data = None
    if nodes is not None:
        roster, rows = match_roster(nodes, labels)
        if (rows < 0).any():
            faulty = (rows[sources] < 0) | (rows[targets] < 0)
            source, target = sources[faulty.argmax()], targets[faulty.argmax()]
            label = labels[source if rows[source] < 0 else target]
            raise roster.lacks(label, int((rows < 0).sum()), where(faulty))
        rows = rows.astype(np.int32)
        sources, targets = rows[sources], rows[targets]
        labels, node_data = roster.labels, roster.attributes

    others = [i for i in range(table.shape[1]) if i not in ends]
    weight_column = _weight_column(table, others, weight or "weight")
    weights = None
    if weight_column is not None:
        weights = _weights(table.iloc[:, weight_column], weight is None, where)
    attributes = {
        table.columns[i]: table.iloc[:, i].array
        for i in others
        if i != weight_column and column_key(table.columns[i]) not in ("", "weight")
    }
    edges = EdgeArrays(sources, targets, weights, attributes)
    graph = assemble(
        len(labels), edges, directed, weight, nodes=labels, node_data=node_data
    )
    if weights is None and weight is not None and attributes:
        _warn_of_absent_ties(graph, attributes)
    return graph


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
    sources: pd.Series, targets: pd.Series, tidy: Callable[[pd.Index], pd.Index] | None
) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    """Return both ends as positions among the sorted labels, with -1 for a blank."""
    if len(sources) and all(
        isinstance(end.dtype, np.dtype) and end.dtype.kind == "i"
        for end in (sources, targets)
    ):
        encoded = encode_integers(sources.to_numpy(), targets.to_numpy())
        if encoded is not None:
            return encoded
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


def _sorted_labels(
    ids: pd.Index, tidy: Callable[[pd.Index], pd.Index] | None
) -> tuple[np.ndarray, pd.Index]:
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


def _weight_column(table: pd.DataFrame, others: list[int], weight: str) -> int | None:
    """Return the position of the column of weights among `others`, or None."""
    names = {i: table.columns[i] for i in others}
    matches = [i for i in others if names[i] == weight] or [
        i for i in others if column_key(names[i]) == column_key(weight)
    ]
    if weight == "weight" and not matches:
        # Accept variants such as "Weights", "edge_weight" and "Weight (kg)".
        alike = re.compile(r"\s*(edge.?)?weights?\s*([(\[].*)?", re.IGNORECASE)
        matches = [i for i in others if alike.fullmatch(str(names[i]))][:1]
    if len(matches) > 1:
        raise ValueError(f"The edge list has two columns called {weight!r}. Drop one.")
    if matches:
        return matches[0]
    if weight != "weight":
        raise ValueError(
            f"weight={weight!r}, but the edge list's other columns are "
            f"{list(names.values())}. Name one, or pass weight=None."
        )
    unnamed = list(table.columns) == [0, 1, 2]
    return 2 if unnamed and table.dtypes.iloc[2].kind in "biuf" else None


def _weights(
    column: pd.Series, ignored: bool, where: Callable[[np.ndarray], str]
) -> np.ndarray:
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
        value = plain(column.iloc[faulty.argmax()])
        found = "no weight" if pd.isna(value) is True else f"the weight {value!r}"
        raise ValueError(
            f"{where(faulty)} has {found} in column {column.name!r}. Every weight must "
            "be a finite number: correct it, or pass weight=None."
        )
    return weights
