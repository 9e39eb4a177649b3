"""Read and check tables that have a row for each sample and a column per variable."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

# Values that differ by less than this share of their size are equal but for rounding.
_ROUNDING = 4 * float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class SampleTable:
    """A matrix of finite numbers, with its column names if it had any."""

    values: np.ndarray
    columns: pd.Index | None

    def name(self, column: Any) -> str:
        """Return a column's name as error messages show it."""
        label = int(column) if self.columns is None else self.columns.tolist()[column]
        return f"Column {label!r}"

    def refuse_constant_columns(self) -> None:
        low, high = self.values.min(axis=0), self.values.max(axis=0)
        margin = _ROUNDING * np.maximum(high, -low)
        constant = np.flatnonzero(high / 2 - low / 2 <= margin / 2)
        if len(constant):
            others = f", as are {len(constant) - 1} more" if len(constant) > 1 else ""
            raise ValueError(
                f"{self.name(constant[0])} is constant{others}, so it has no "
                "correlations. Drop such columns: table.loc[:, table.nunique() > 1]."
            )


def read_table(
    X: Any, *, min_rows: int = 1, max_columns: int | None = None
) -> SampleTable:
    """Convert a DataFrame or array. Errors name the column that is at fault."""
    shape = getattr(X, "shape", ())
    if len(shape) == 2:
        _refuse_wide(shape, max_columns)
    columns = None
    if isinstance(X, pd.DataFrame):
        columns, X = X.columns, _frame_values(X)
    elif hasattr(X, "columns"):  # This is another library's data frame.
        columns = pd.Index(list(X.columns))
    values = _array_values(X, columns)
    _refuse_wide(values.shape, max_columns)
    table = SampleTable(values, columns)
    if len(values) < min_rows:
        raise ValueError(
            f"The table has {len(values)} sample(s), and this method needs at least "
            f"{min_rows}. Rows must be samples and columns variables: transpose the "
            "table if it is the other way round."
        )
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        missing = np.isnan(values[row, column])
        raise ValueError(
            f"{table.name(column)} has "
            f"{'a missing value (NaN)' if missing else 'an infinite value (inf)'} at "
            f"row position {row}. Drop such rows (table.dropna()) or columns, or fill "
            "the cells in, for example with sklearn.impute."
        )
    return table


def read_samples(X: Any, *, min_rows: int, max_columns: int) -> SampleTable:
    """Read a table that a network is to be fitted on."""
    table = read_table(X, min_rows=min_rows, max_columns=max_columns)
    if table.values.shape[1] < 2:
        raise ValueError(
            "The table has 1 feature(s), and a network needs at least 2 columns."
        )
    table.refuse_constant_columns()
    return table


def align_columns(frame: pd.DataFrame, columns: pd.Index) -> pd.DataFrame:
    """Put the columns in the given order, if they are the same ones."""
    if frame.columns.equals(columns):
        return frame
    missing = columns.difference(frame.columns, sort=False).tolist()
    extra = frame.columns.difference(columns, sort=False).tolist()
    if missing or extra:
        found = (
            f"Column {missing[0]!r} is missing"
            if missing
            else f"Column {extra[0]!r} is not in the first table that was fitted"
        )
        raise ValueError(f"{found}. Every table needs the same columns, in any order.")
    return frame.loc[:, columns]


def _refuse_wide(shape: tuple[int, ...], max_columns: int | None) -> None:
    if max_columns is not None and shape[1] > max_columns:
        raise ValueError(
            f"The table has {shape[1]:,} columns, and this method's limit is "
            f"{max_columns:,} variables. Keep those that vary most, or transpose the "
            "table if its columns are samples."
        )


def _array_values(X: Any, columns: pd.Index | None) -> np.ndarray:
    if type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size:
        return np.ascontiguousarray(X)  # check_array takes as long as a small fit.
    try:
        return check_array(
            X, dtype=np.float64, order="C", ensure_all_finite=False, input_name="X"
        )
    except ValueError as error:
        if "could not convert string" in str(error) and np.ndim(X) == 2:
            # This raises a clearer error, which names the column that holds text.
            _frame_values(pd.DataFrame(np.asarray(X), columns=columns))
        raise


def _frame_values(frame: pd.DataFrame) -> np.ndarray:
    names = frame.columns
    if names.has_duplicates:
        raise ValueError(
            f"Two columns are named {names[names.duplicated()].tolist()[0]!r}, and "
            "each node needs a label of its own. Rename or drop one."
        )
    if len(names) and names[0] == "Unnamed: 0":
        raise ValueError(
            "Column 'Unnamed: 0' holds the row labels of a saved table, and is not a "
            "variable. Read the file with index_col=0."
        )
    others = [i for i, dtype in enumerate(frame.dtypes) if dtype.kind not in "biuf"]
    for position in others:
        _refuse_text(frame.iloc[:, position])
    if others:
        frame = frame.apply(pd.to_numeric)
    return frame.to_numpy(dtype=np.float64, na_value=np.nan)


def _refuse_text(column: pd.Series) -> None:
    known = column.dropna()
    if column.dtype.kind in "OSU" and not isinstance(column.dtype, pd.CategoricalDtype):
        known = known[pd.to_numeric(known, errors="coerce").isna()]
    if len(known):
        raise ValueError(
            f"Column {column.name!r} holds {known.iloc[:1].tolist()[0]!r} "
            f"({column.dtype}), which is not a real number. Drop it, or make it "
            "the index if it labels the rows. If it holds numbers, read the file with "
            "the right sep=, decimal= and na_values=."
        )
