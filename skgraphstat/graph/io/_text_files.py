"""Edge lists, matrices and rosters from delimited text."""

import re
from functools import partial
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from .._data import GraphData
from ..convert._as_graph import as_graph
from ..convert._edge_lists import from_edge_list
from ..convert._frame_layout import (
    end_columns,
    labelled_matrix,
    named_ends,
    refuse_doubtful_ends,
)
from ..convert._labels import as_text, column_key
from ..convert._rosters import ID_NAMES, LIKELY_NAMES
from ._delimited import Blocks, TextRow, TextTable, column, is_numeric, typed_ids
from ._headers import edge_list_header, roster_header, shape
from ._typing_mistakes import (
    checked_ids,
    has_fractions,
    refuse_footnote,
    refuse_measurements,
    refuse_row_numbers,
    refuse_stray_rows,
    unlisted_ids,
    warn_of_typos,
)


def read_text_graph(
    blocks: Blocks,
    nodes: Any,
    directed: bool | None,
    weight: str | None,
    *,
    sep: str | None,
    header: bool | None,
    decimal: str | None,
) -> GraphData:
    """Read an edge list or an adjacency matrix."""
    if re.match(r"(#.*\n|\n)*\S+ \S+ \{.*\}$", next(blocks(), ""), re.MULTILINE):
        edges = _networkx_edge_list("".join(blocks()))
        return from_edge_list(edges, nodes, directed, weight, tidy=typed_ids)

    table = TextTable.scan(blocks, sep)
    names, body = edge_list_header(table, header, lambda: _roster_ids(nodes))
    guessed = names is None or not named_ends(names)
    if guessed and (matrix := _matrix(table, names, body, decimal)) is not None:
        return as_graph(matrix, nodes=nodes, directed=directed, weight=weight)
    unnamed = not names
    names = names or _default_names(table, body)
    ends = end_columns(names)
    if guessed:
        refuse_measurements(body, ends)
        refuse_row_numbers(body, ends[0], len(names) - ends[0] - 1)
    edges = table.read(names, body, ends, decimal)
    name_row = partial(_name_line, table, body)
    refuse_stray_rows(edges, ends, name_row)
    if unnamed:
        refuse_doubtful_ends(edges, ends)
    if directed is None and "Type" in names:  # Gephi's way
        directed = bool((edges["Type"].to_numpy() == "Directed").all()) or None
    tidy = checked_ids if nodes is not None else unlisted_ids
    return from_edge_list(edges, nodes, directed, weight, tidy=tidy, name_row=name_row)


def read_roster(blocks: Blocks, decimal: str | None) -> tuple[pd.DataFrame, Any]:
    """Return a roster, and its first id if that may really be a header, else None."""
    table = TextTable.scan(blocks, None)
    if table.sep == " " and re.match(
        r"(?i)\s*(id|(name|node|label)s?) *\n[^\"]*$", table.head
    ):
        table = TextTable.scan(blocks, "\t")  # one column, of names with spaces
    names, body = roster_header(table)
    doubtful = None
    if names is None:
        first, *others = column(body, 0)
        names = ["id"]
        if others and (first.isalpha() or shape(first) not in map(shape, others)):
            doubtful = first if len(first) > 1 else None
    keys = list(map(column_key, names))
    ids = [i for i, key in enumerate(keys) if key in ID_NAMES]
    if not ids:
        ids = [i for i, key in enumerate(keys) if key in LIKELY_NAMES or key == ""]
        ids += [i for i, key in enumerate(keys) if key][:1]
        ids = [i for i in ids if len(set(column(body, i))) == len(body)]
        ids = [i for i in ids if not has_fractions(column(body, i))]
    roster = table.read(names, body, ids, decimal)
    for i in set(ids):
        values = roster.iloc[:, i]
        if values.dtype.kind == "O" and values.notna().all():
            roster.isetitem(i, checked_ids(pd.Index(values.tolist())))
        elif values.dtype.kind == "i":
            roster.isetitem(i, values.astype(np.int64))
    name_row = partial(_name_line, table, body)
    refuse_stray_rows(roster, ids[:1], name_row)
    refuse_footnote(roster, name_row)
    for i in set(range(len(names))).difference(ids):
        warn_of_typos(roster.iloc[:, i])
    return roster, doubtful


def _name_line(table: TextTable, body: list[TextRow], position: int) -> str:
    return f"Line {table.line_of(body, position):,}"


def _networkx_edge_list(text: str) -> pd.DataFrame:
    """Read what ``networkx.write_edgelist`` writes: two ids and a dict of literals."""
    try:
        graph = nx.parse_edgelist(text.split("\n"), create_using=nx.MultiDiGraph)
    except TypeError as error:
        raise ValueError(f"{error} Each line must be two ids and a dict.") from None
    edges = nx.to_pandas_edgelist(graph, source="from node", target="to node")
    return edges.fillna({"weight": 1})


def _roster_ids(nodes: Any) -> set[str]:
    """Return everything in a roster that may be an id, as text."""
    if nodes is None:
        return set()
    if isinstance(nodes, pd.DataFrame):
        nodes = [*nodes.index, *nodes.to_numpy().ravel()]
    return set(as_text(pd.Index(list(nodes), tupleize_cols=False)))


def _default_names(table: TextTable, body: list[TextRow]) -> list[str]:
    width = table.width
    while width > 2 and not any(column(body, width - 1)):
        width -= 1
    if width < 2:
        raise ValueError(
            f"Line {body[0].line:,} has one field, and an edge needs two. If the "
            "separator is not a comma, semicolon, tab, bar or space, pass sep=."
        )
    names = ["source", "target", *(f"column_{i + 1}" for i in range(2, width))]
    values = column(body, 2)
    if width > 2 and 2 * sum(is_numeric([value]) for value in values) > len(values):
        names[2] = "weight"
    return names


def _matrix(
    table: TextTable, names: list[str] | None, body: list[TextRow], decimal: str | None
) -> pd.DataFrame | np.ndarray | None:
    """Return the file's adjacency matrix, or None if it is an edge list."""
    width = table.width if names is None else len(names)
    if not body or (width < 3 and (names is None or len(body) > 2)):
        return None
    if len(body) > 2 * width:  # too long for a matrix, so its start will do
        table = table.sample()
    columns = [f"column_{i + 1}" for i in range(width)] if names is None else names
    labelled = names is not None and (
        not column_key(names[0]) or set(column(body, 0)) <= set(names)
    )
    frame = table.read(columns, body, [0] if labelled else [], decimal)
    if labelled and len(frame) + 1 == width:
        frame.isetitem(0, typed_ids(as_text(pd.Index(frame.iloc[:, 0]))))
    matrix = labelled_matrix(frame)
    if matrix is None:
        return None
    values, labels = matrix
    gaps = np.isnan(values) & ~np.eye(len(values), dtype=bool)
    lower = np.tri(len(values), k=-1, dtype=bool)
    if len(values) > 2 and any((gaps == half).all() for half in (lower, lower.T)):
        values, gaps = np.where(gaps, values.T, values), gaps & False  # half is typed
    if gaps.any() and not (values == 0).any():
        raise ValueError(
            "The matrix has blank cells and no zeros. A blank is an unobserved pair, "
            "so write 0 where there is no edge."
        )
    if names is None or labels is None:
        return values
    labels = typed_ids(as_text(labels))
    return pd.DataFrame(values, labels, labels)
