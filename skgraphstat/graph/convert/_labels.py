"""Match node labels and column names despite differences in type or spelling."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd


def as_index(labels: Iterable[Any]) -> pd.Index:
    """Return labels as a flat, nameless Index of plain type; 3.0 becomes 3."""
    if not isinstance(labels, pd.Index | pd.Series | np.ndarray | range):
        labels = list(labels)
    index = pd.Index(labels, tupleize_cols=False, copy=True).to_flat_index()
    if isinstance(index.dtype, pd.CategoricalDtype) or (
        index.dtype.kind in "iuf" and not isinstance(index.dtype, np.dtype)
    ):
        index = pd.Index(index.tolist(), tupleize_cols=False)
    if index.dtype == object:
        index = index.infer_objects() if index.inferred_type == "integer" else index
    elif index.dtype.kind == "i" or (
        index.dtype.kind == "f" and all_whole(index.to_numpy())
    ):
        index = index.astype(np.int64)
    return index.rename(None)


def all_whole(values: np.ndarray) -> bool:
    """Tell whether floats all stand exactly for integers."""
    parts = values[:64], values  # The first few usually show that they do not.
    return all(((np.abs(x) <= 2**53) & (x == np.rint(x))).all() for x in parts)


def as_text(labels: pd.Index | pd.Series) -> pd.Index:
    """Return labels as text, in which 3, 3.0 and "3" agree."""
    return pd.Index(
        [
            str(int(x) if isinstance(x, float) and x.is_integer() else x).strip()
            for x in labels.tolist()
        ],
        dtype=object,
    )


def is_blank(labels: pd.Index) -> np.ndarray:
    if labels.dtype.kind in "biuf":
        return labels.isna()
    empty = [isinstance(x, str) and (not x or x.isspace()) for x in labels.tolist()]
    return labels.isna() | np.array(empty, dtype=bool)


def locate(labels: pd.Index, among: pd.Index) -> np.ndarray:
    """Return each label's first position in `among`, or -1.

    Ids that are text on one side and integers on the other are matched as text.
    """
    positions = _first_positions(labels, among)
    both_numeric = labels.dtype.kind in "iuf" and among.dtype.kind in "iuf"
    if (positions < 0).any() and not both_numeric:
        text = as_text(labels)
        if text.is_unique:
            by_text = _first_positions(text, as_text(among))
            positions = np.where(positions < 0, by_text, positions)
    return positions


def _first_positions(labels: pd.Index, among: pd.Index) -> np.ndarray:
    if among.is_unique:
        return among.get_indexer(labels)
    firsts = np.flatnonzero(~among.duplicated())
    return np.append(firsts, -1)[among[firsts].get_indexer(labels)]


def column_key(name: Any) -> str:
    """Return a column's name without its capitals, spaces and punctuation.

    A column that had no name in its file, as R's row names have not, gives "".
    """
    key = re.sub(r"[\W_]+", "", str(name)).lower()
    return "" if re.fullmatch(r"unnamed\d+", key) else key
