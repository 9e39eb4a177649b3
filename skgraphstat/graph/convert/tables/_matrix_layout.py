"""Recognise adjacency and incidence matrices among tables, and convert them."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ..._data import GraphData
from .._assemble import plain
from .._labels import as_index, as_text, column_key, locate
from .._matrices import from_matrix
from .._modes import from_incidence
from .._rosters import ID_NAMES, join_roster
from ._edge_columns import (
    MISSING,
    NUMBER,
    WEIGHT_NAME,
    TableOptions,
    kind_of,
    named_ends,
    unknown_ends,
)
from ._false_nodes import refuse_margins

# In a table of numbers with at least this share of zeros and blanks, they are not ids.
SPARSE_SHARE = 0.2
ZERO = re.compile(r"0[.,]?0*(e\+00)?")
INCIDENCE_ADVICE = (
    "If its rows and columns are two kinds of nodes, give as_graph or read_graph "
    "bipartite=True. If it is an edge list, give them source= and target=."
)


def incidence_start(
    names: Sequence[Any], values: list[list[str]], indexed: bool = False
) -> int | None:
    """Return where a two-mode table's cells start, or None if it is an edge list.

    They start at column 1 if column 0 labels the rows, and otherwise at column 0.
    `values` is a sample of each column, and `indexed` says that an index has labels.
    """
    kinds = list(map(kind_of, values))
    # A few words among numbers are faulty cells, which are named when they are read.
    texts = [x for x, kind in zip(values[1:], kinds[1:], strict=True) if kind == "text"]
    words = any(2 * sum(map(bool, map(NUMBER.fullmatch, x))) <= len(x) for x in texts)
    if words or (texts and len(names) < 4) or len(names) < 2 - indexed:
        return None
    if indexed and kinds[0] != "text":
        return 0
    key, distinct = column_key(names[0]), len(set(values[0])) == len(values[0])
    if named_ends(names) or any(WEIGHT_NAME.fullmatch(str(x)) for x in names):
        if not key and kinds[0] == "text":
            raise ValueError(
                "The rows are labelled as a matrix's are, but the columns are named as "
                "an edge list's are. Pass source= and target=, or rename the columns."
            )
        return None
    start = int(kinds[0] == "text" or not key or (key in ID_NAMES and distinct))
    cells, n_columns = list(chain(*values[start:])), len(names) - start
    empty = [x in MISSING or bool(ZERO.fullmatch(x)) for x in cells]
    sparse = sum(empty) >= SPARSE_SHARE * len(cells)

    if kinds[0] in ("text", "blank") and start:  # It could also be an edge's end.
        evidence = (n_columns > 2) + distinct + (sparse and n_columns > 1)
        return 1 if not key or evidence > 1 else None
    if not start and distinct and sparse and n_columns > 3 and len(values[0]) > 2:
        raise ValueError(
            f"The first column, {names[0]!r}, could hold row labels or cells. Call it "
            "id if it holds labels, and otherwise put labels in front of it."
        )
    binary = set(cells) <= {"0", "1", *MISSING} and len(cells) > 8
    numbered = not key and kind_of(list(map(str, names[1:]))) == "integer"
    if binary or (sparse and n_columns > 3) or (numbered and names[1] != "0"):
        return start
    if not key or 2 * sum(empty) > len(cells):
        raise unknown_ends(names, "its numbers could be cells; if so, name its rows")
    return None


def from_incidence_table(
    table: pd.DataFrame, start: int, options: TableOptions
) -> GraphData:
    """Convert an incidence table, whose cells begin at the column `start`."""
    if start:
        table = table.iloc[:, 1:].set_axis(as_index(table.iloc[:, 0]))
    cells, sides = _values(table), None
    refuse_blanks_for_zeros(cells)
    if not all(axis.equals(pd.RangeIndex(len(axis))) for axis in table.axes):
        sides = as_index(table.index), as_index(table.columns)
        if options.nodes is None:
            refuse_margins(cells, sides)
    graph = from_incidence(cells, sides, options.directed, options.cell_weight)
    return join_roster(graph, options.nodes)


def from_adjacency_table(
    cells: np.ndarray, labels: pd.Index | None, options: TableOptions
) -> GraphData:
    """Convert what `labelled_matrix` found."""
    if labels is not None and options.nodes is None and cells.diagonal().any():
        refuse_margins(cells, (labels, labels))  # A grand total is on the diagonal.
    graph = from_matrix(cells, labels, options.directed, options.cell_weight)
    return join_roster(graph, options.nodes)


def refuse_blanks_for_zeros(cells: np.ndarray) -> None:
    if np.isnan(cells).any() and cells.all():
        raise ValueError(
            "The matrix has blank cells and no zeros. A blank is an unobserved pair, "
            "so write 0 where there is no edge, as fillna(0) does. If the blanks are "
            "unobserved pairs, pass the cells as an array."
        )


def labelled_matrix(table: pd.DataFrame) -> tuple[np.ndarray, pd.Index | None] | None:
    """Return a square table's values and labels, or None for an edge list."""
    n_rows, n_columns = table.shape
    if n_columns == n_rows + 1 > 1 and (
        not named_ends(table.columns) or _is_numeric(table.iloc[:, 1:])
    ):
        labels = as_index(table.iloc[:, 0])
        unnamed = isinstance(table.columns, pd.RangeIndex)
        if not unnamed and (_match(labels, table.columns[1:]) is not None):
            table, n_columns = table.iloc[:, 1:].set_axis(labels), n_rows
    if n_rows == n_columns:
        numbers = pd.RangeIndex(n_rows)
        if all(isinstance(a, pd.RangeIndex) and a.equals(numbers) for a in table.axes):
            if n_rows <= 3 and not _is_numeric(table):
                return None
            return _values(table), None
        labels = as_index(table.index)
        order = _match(labels, table.columns)
        if order is not None:
            return _values(table)[:, order], labels
    if named_ends(table.columns) or "weight" in map(column_key, table.columns):
        return None
    if not _is_numeric(table):
        _refuse_mislabelled_matrix(table)
        return None
    if n_rows == n_columns and _could_be_square(table):
        return _values(table), _column_labels(table)
    if 3 < n_columns > n_rows > 0 and table.index.isin(table.columns).all():
        raise ValueError(
            f"The table has shape {table.shape}, so it is not an adjacency matrix. "
            f"{INCIDENCE_ADVICE} Cross-validation needs a list of graphs, or "
            "Dyads(graph)."
        )
    if n_rows and table.index.dtype.kind not in "iu" and n_columns > 1:
        raise unknown_ends(table.columns, "the rows are labelled as a matrix's are")
    return None


def _match(rows: pd.Index, columns: pd.Index) -> np.ndarray | None:
    """Return the column of each row's label, if the two hold the same labels."""
    columns = as_index(columns)
    order = locate(rows, columns)
    if (order < 0).any():
        # R makes column names into identifiers: "1" becomes "X1", and "a b", "a.b".
        names = as_text(rows).str.replace(r"\W", ".", regex=True)
        names = names.str.replace(r"^(?=[\d_])", "X", regex=True)
        if len(rows) > 3 and as_text(columns[:1])[0] == "V1":  # R's default names
            names = "V" + as_text(rows)
        if not names.equals(as_text(columns)):
            return None
        order = np.arange(len(rows))
    if rows.has_duplicates and len(set(order)) == columns.nunique():
        twice = plain(rows[rows.duplicated()][0])
        raise ValueError(f"The matrix has two rows labelled {twice!r}. Rename one.")
    return order if len(set(order)) == len(order) else None


def _is_numeric(table: pd.DataFrame) -> bool:
    return all(dtype.kind in "biuf" for dtype in table.dtypes)


def _could_be_square(table: pd.DataFrame) -> bool:
    """Return whether a square table of numbers is a matrix, not a short edge list."""
    if len(table) > 3 or table.index.dtype.kind not in "iu":
        return True
    return not np.nan_to_num(_values(table).diagonal()).any()


def _column_labels(table: pd.DataFrame) -> pd.Index:
    """Return the labels of a matrix whose other side is only numbered."""
    rows, columns = map(as_index, table.axes)
    for labels, other in ((columns, rows), (rows, columns)):
        numbered = any(other.equals(pd.RangeIndex(k, len(other) + k)) for k in (0, 1))
        if numbered and labels.is_unique and labels.dtype.kind not in "iu":
            return labels
    lost = rows[locate(rows, columns) < 0]
    found = f": no column is called {plain(lost[0])!r}" if len(lost) else ""
    raise ValueError(
        f"The table is square, but its rows and columns have different labels{found}. "
        f"Give an adjacency matrix the same labels on both sides. {INCIDENCE_ADVICE}"
    )


def _refuse_mislabelled_matrix(table: pd.DataFrame) -> None:
    """Refuse a matrix with labels in its first column that do not match its header."""
    if table.shape[1] < 4:
        return
    rows = as_text(as_index(table.iloc[:1000, 0]))
    columns = as_text(table.columns[1:])
    shared = set(map(column_key, rows)) & set(map(column_key, columns))
    if 2 * len(shared) > len(columns) and len(table) <= 2 * len(columns):
        odd = rows.symmetric_difference(columns).tolist() or rows[rows.duplicated()]
        raise ValueError(
            f"The table looks like an adjacency matrix, but {list(odd)[:3]} do not "
            "each label one row and one column. Give it the same labels on both sides. "
            f"{INCIDENCE_ADVICE}"
        )


def _values(table: pd.DataFrame) -> np.ndarray:
    """Return a table as a numeric array, or name its first cell that holds text."""
    values = table.to_numpy()
    if values.dtype.kind in "biufc":
        return values
    for name, column in table.items():
        text = column.notna() & pd.to_numeric(column, errors="coerce").isna()
        if text.any():
            row = text.argmax()
            raise ValueError(
                f"The matrix has {column.iloc[row]!r} in row "
                f"{plain(table.index[row])!r}, column {plain(name)!r}. Every entry "
                "must be a number."
            )
    return table.apply(pd.to_numeric).to_numpy(dtype=np.float64, na_value=np.nan)
