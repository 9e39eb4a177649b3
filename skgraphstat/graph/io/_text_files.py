"""Edge lists, matrices and rosters from delimited text."""

import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..._runtime import warn
from .._data import GraphData
from ..convert._labels import as_text, column_key
from ..convert._rosters import ID_NAMES, LIKELY_NAMES
from ..convert.tables._edge_columns import TableOptions, edge_columns, kind_of
from ..convert.tables._edge_lists import from_edge_list
from ..convert.tables._matrix_layout import (
    from_adjacency_table,
    from_incidence_table,
    incidence_start,
    labelled_matrix,
    refuse_blanks_for_zeros,
)
from ._delimited import Blocks, TextTable, column, typed_ids
from ._headers import graph_header, roster_header
from ._slips import checked_ids, refuse_counts, refuse_stray_rows, warn_of_typos


def read_text_graph(
    table: TextTable, options: TableOptions, header: bool | None, decimal: str | None
) -> GraphData:
    """Read an edge list, an adjacency matrix or an incidence matrix."""
    names, body = graph_header(table, header, options)
    headed, ragged = names is not None, options.lists_targets
    if names is None:
        width = max(len(row.fields) for row in body) if ragged else table.width
        while width > 2 and not any(column(body, width - 1)):
            width -= 1
        names = [f"column_{i + 1}" for i in range(width)]
    values = [column(body, i) for i in range(len(names))]
    read = partial(table.read, names, body, decimal=decimal, ragged=ragged)
    name_row = partial(table.name_line, body)

    start = None if options.names_columns else _matrix_start(names, values, options)
    if start and not headed and header is None:
        raise ValueError(
            f"Line {body[0].line:,} could label the matrix's columns, or be its first "
            "row. Pass header=True or header=False."
        )
    graph = None
    if start is not None:
        graph = _matrix(read(range(start)), start, headed, options)
    if graph is None:
        found = edge_columns(names, lambda: values, options, headed)
        edges = read(ends := [found.source, *found.targets])
        refuse_stray_rows([edges.iloc[:, i] for i in ends], name_row)
        if header is None and not headed:
            refuse_counts(edges)
        tidy = partial(checked_ids, listed=options.nodes is not None)
        graph = from_edge_list(edges, found, options, tidy, name_row)
    for line in sorted(table.row_like_comments.difference(table.preamble))[:1]:
        warn(f"Skipped {line!r} as a comment. If it is a row, quote its first id.")
    return graph


def read_roster(blocks: Blocks, decimal: str | None) -> tuple[pd.DataFrame, Any]:
    """Return a roster, and its first id if that may really be a header, else None."""
    table = TextTable(blocks, None)
    one_column = r"(?i)\s*(id|(name|node|label)s?) *\n[^\"]*$"
    if table.sep == " " and re.match(one_column, table.head):
        table = TextTable(blocks, "\t")  # The spaces are within names.
    names, body = roster_header(table)
    first = body[0].fields[0]
    doubtful = first if names is None and kind_of([first]) == "text" else None
    keys = list(map(column_key, names or ["id"]))
    ids = [i for i, key in enumerate(keys) if key in ID_NAMES]
    if not ids:  # Keep as typed every column that the ids may turn out to be in.
        ids = [i for i, key in enumerate(keys) if key in ("", *LIKELY_NAMES)]
        ids += [i for i, key in enumerate(keys) if key][:1]
        ids = [i for i in ids if len(set(column(body, i))) == len(body)]
        ids = [i for i in ids if kind_of(column(body, i)) != "fraction"]
    roster = table.read(names or ["id"], body, ids, decimal)
    name_row = partial(table.name_line, body)
    refuse_stray_rows([roster.iloc[:, i] for i in ids[:1]], name_row)
    last = roster.iloc[-1].dropna().astype(str)
    if len(last) == 1 < roster.shape[1] and len(last.iloc[0].split()) > 2:
        raise ValueError(
            f"{name_row(len(roster) - 1)} holds only {last.iloc[0]!r}, "
            "like a note. Remove it or, if that is a node, move the row up."
        )
    for i, (_, values) in enumerate(roster.items()):
        if values.dtype.kind == "O" and i not in ids:
            warn_of_typos(values)
        elif values.dtype.kind == "O" and values.notna().all():
            roster.isetitem(i, checked_ids(pd.Index(values.tolist())))
    return roster, doubtful


def _matrix_start(
    names: list[str], values: list[list[str]], options: TableOptions
) -> int | None:
    """Return how many columns of labels the table has, if it may be a matrix."""
    if options.bipartite:
        return incidence_start(names, values)
    labelled = not column_key(names[0]) or set(values[0]) <= set(names)
    small = len(values[0]) <= 2 * len(names) and (len(names) > 2 or labelled)
    return int(labelled) if small else None


def _matrix(
    frame: pd.DataFrame, start: int, headed: bool, options: TableOptions
) -> GraphData | None:
    """Convert a table that may be a matrix, or return None if it is an edge list."""
    if start:
        frame.isetitem(0, _typed(frame.iloc[:, 0].fillna("")))
    if options.bipartite:
        names = (
            _typed(frame.columns[start:]) if headed else range(frame.shape[1] - start)
        )
        frame.columns = pd.Index([*frame.columns[:start], *names])
        return from_incidence_table(frame, start, options)
    if (matrix := labelled_matrix(frame)) is None:
        return None
    cells, labels = matrix
    gaps, lower = np.isnan(cells), np.tri(len(cells), k=-1, dtype=bool)
    np.fill_diagonal(gaps, False)
    if len(cells) > 2 and any((gaps == half).all() for half in (lower, lower.T)):
        cells = np.where(gaps, cells.T, cells)  # Only one half was typed.
    elif gaps.any():
        refuse_blanks_for_zeros(cells)
    return from_adjacency_table(cells, _typed(labels) if headed else None, options)


def _typed(labels: Any) -> pd.Index:
    return typed_ids(as_text(pd.Index(labels)))
