"""Decide whether a DataFrame is a matrix or an edge list, and find its columns."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ._assemble import plain
from ._labels import as_index, as_text, column_key, locate

# Names for an edge's two ends, each of which may be followed by "node", "id" or both.
END_NAMES = [
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("source", "destination"),
    ("origin", "destination"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("tail", "head"),
    ("ego", "alter"),
    ("caller", "callee"),
    ("subject", "object"),
    ("regulator", "target"),
    ("tf", "target"),
    ("bait", "prey"),
    ("node1", "node2"),
    ("nodea", "nodeb"),
]
# A first column with one of these names numbers the rows, if two more follow it.
COUNTER_NAMES = {"", "id", "edge", "edgeid", "index", "row", "rownames", "no", "nr"}
# About this many rows are examined to see which columns have ids in common.
SAMPLE_ROWS = 10_000


def named_ends(names: Any) -> tuple[int, int] | None:
    """Return the positions of the columns whose names say that they are the ends."""
    keys = [re.sub(r"(?<=.)(node)?(id)?$", "", column_key(name)) for name in names]
    for source, target in END_NAMES:
        if source in keys and target in keys:
            return keys.index(source), keys.index(target)
    return None


def end_columns(names: Any) -> tuple[int, int]:
    """Return the positions of an edge list's source and target."""
    if ends := named_ends(names):
        return ends
    others = [i for i, name in enumerate(names) if column_key(name) != "weight"]
    if len(others) > 2 and column_key(names[others[0]]) in COUNTER_NAMES:
        others = others[1:]
    if len(others) < 2:
        raise ValueError(
            "An edge list needs two columns, source and target; this table has "
            f"{list(names)}."
        )
    return others[0], others[1]


def refuse_doubtful_ends(table: pd.DataFrame, ends: tuple[int, int]) -> None:
    """Refuse ends that were chosen by position, if other columns may be the ends."""
    if table.shape[1] < 3:
        return
    sample = table.iloc[:: len(table) // SAMPLE_ROWS + 1]
    columns = [
        set(as_text(pd.Index(column.dropna().tolist(), tupleize_cols=False)))
        for _, column in sample.items()
    ]
    numeric = [
        dtype.kind in "biuf" or all(map(str.isdigit, values))
        for dtype, values in zip(table.dtypes, columns, strict=True)
    ]
    first, second = (columns[end] for end in ends)
    for i, name in enumerate(table.columns):
        values, key = columns[i], column_key(name)
        if i in ends or key in COUNTER_NAMES or not values:
            continue
        if numeric[i]:  # any two columns of small integers share some values
            holds_ids = not first & second and any(
                2 * len(values & end) > len(values | end) > 3 for end in (first, second)
            )
        else:
            holds_ids = 4 * len(values & (first | second)) >= len(values)
        if holds_ids:
            found = f"column {i + 1} holds the same ids"
        elif numeric[ends[0]] != numeric[ends[1]] and key not in ("weight", "2"):
            found = "only one of them holds numbers"
        else:
            continue
        raise ValueError(
            f"Columns {ends[0] + 1} and {ends[1] + 1} may not be the edges' ends: "
            f"{found}. Give each edge a row, and name its ends source and target in a "
            "header."
        )


def labelled_matrix(table: pd.DataFrame) -> tuple[np.ndarray, pd.Index | None] | None:
    """Return a square table's values and labels, or None for an edge list."""
    n_rows, n_columns = table.shape
    if n_columns == n_rows + 1 and n_rows and not named_ends(table.columns):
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
    _refuse_partial_matrix(table)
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
        "Give an adjacency matrix the same labels on both sides, and name an edge "
        "list's columns source and target."
    )


def _refuse_partial_matrix(table: pd.DataFrame) -> None:
    """Refuse a table of numbers that looks like some rows of an adjacency matrix."""
    n_rows, n_columns = table.shape
    if n_columns < 3 or not n_rows:
        return
    sliced = 3 < n_columns > n_rows and table.index.isin(table.columns).all()
    first_two = table.iloc[:1000, list(end_columns(table.columns))]
    if sliced or (n_rows > 2 and _is_mostly_zero_or_loops(_values(first_two))):
        raise ValueError(
            f"The table has shape {table.shape}, so it is not an adjacency matrix, and "
            "it does not look like an edge list. If it is one, name two columns source "
            "and target. Cross-validation needs a list of graphs, or Dyads(graph)."
        )


def _refuse_mislabelled_matrix(table: pd.DataFrame) -> None:
    """Refuse a matrix with labels in its first column that do not match its header."""
    if table.shape[1] < 4:
        return
    labels, second = table.iloc[:, 0], table.iloc[:, 1]
    rows, columns = as_text(as_index(labels[:1000])), as_text(table.columns[1:])
    shared = set(map(column_key, rows)) & set(map(column_key, columns))
    binary = second.dtype.kind in "biuf" and second.isin([0, 1]).all()
    if (2 * len(shared) > len(columns) and len(table) <= 2 * len(columns)) or (
        binary and len(table) > 2 and labels.is_unique
    ):
        odd = rows.symmetric_difference(columns).tolist() or rows[rows.duplicated()]
        raise ValueError(
            f"The table looks like an adjacency matrix, but {list(odd)[:3]} do not "
            "each label one row and one column. Give it the same labels on both sides "
            "or, if it is an edge list, name two columns source and target."
        )


def _is_mostly_zero_or_loops(ends: np.ndarray) -> bool:
    return bool(ends.max() <= 1 or (ends[:, 0] == ends[:, 1]).mean() > 0.6)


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
