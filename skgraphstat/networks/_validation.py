"""Read and check tables that have a row for each sample and a column per variable."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from .._base import as_pandas
from ._missing_codes import find_missing_code
from ._standardize import looks_gaussian

# Values that differ by less than this share of their size are equal but for rounding.
_ROUNDING = 4 * float(np.finfo(np.float64).eps)
# A matrix that was saved with few digits is symmetric to this share of its range.
_ASYMMETRY = 1e-2


@dataclass(frozen=True)
class SampleTable:
    """A matrix of numbers with NaN in its missing cells, and any column names."""

    values: np.ndarray
    columns: pd.Index | None

    def label(self, column: Any) -> Any:
        return int(column) if self.columns is None else self.columns.tolist()[column]

    def name(self, column: Any) -> str:
        """Return a column's name as error messages show it."""
        return f"Column {self.label(column)!r}"

    @cached_property
    def gaussian(self) -> bool:
        """Whether the columns could all be Gaussian."""
        return looks_gaussian(self.values)

    @cached_property
    def extremes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each column's least and greatest value, or NaN if it has none."""
        return np.fmin.reduce(self.values), np.fmax.reduce(self.values)

    def refuse_missing_codes(self) -> None:
        if found := find_missing_code(self.values, *self.extremes):
            code, column = found
            raise ValueError(
                f"{self.name(column)} holds {code}, far from its other values, like a "
                "code for a missing answer. If it is one, read the file with "
                f"na_values=[{code}], or pass table.replace({code}, np.nan). If it is "
                "a real value, pass table + 0.5, which has the same correlations."
            )

    def refuse_constant_columns(self) -> None:
        low, high = self.extremes
        if np.isnan(low).any():
            raise ValueError(
                f"{self.name(np.isnan(low).argmax())} has a missing value (NaN) in "
                "every row. Drop such columns: table.dropna(axis=1, how='all')."
            )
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
    if isinstance(X, str | os.PathLike):
        raise ValueError(
            f"Got the name {str(X)!r} in place of a table. Read the file first, as "
            "with pd.read_csv, and keep only the columns that are to be nodes."
        )
    shape = getattr(X, "shape", ())
    if len(shape) == 2:
        _refuse_wide(shape, max_columns)
    X, columns = as_pandas(X), None
    if isinstance(X, pd.DataFrame):
        columns, X = X.columns, _frame_values(X)
    values = _array_values(X)
    _refuse_wide(values.shape, max_columns)
    table = SampleTable(values, columns)
    if len(values) < min_rows:
        raise ValueError(
            f"The table has {len(values)} sample(s), and this method needs at least "
            f"{min_rows}. Rows must be samples and columns variables: transpose the "
            "table if it is the other way round."
        )
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise ValueError(
            f"{table.name(column)} has an infinite value (inf) at row position {row}. "
            "Replace it by a number, or by NaN if it stands for a missing value."
        )
    return table


def read_samples(X: Any, *, min_rows: int, max_columns: int) -> SampleTable:
    """Read a table that a network is to be fitted on."""
    table = read_table(X, min_rows=min_rows, max_columns=max_columns)
    if table.values.shape[1] < 2:
        raise ValueError(
            "The table has 1 feature(s), and a network needs at least 2 columns."
        )
    _refuse_pair_matrix(X, table)
    table.refuse_constant_columns()
    table.refuse_missing_codes()
    return table


def _refuse_pair_matrix(X: Any, table: SampleTable) -> None:
    """Refuse a matrix of variables by variables, such as their correlations."""
    values = table.values
    if values.shape[0] != values.shape[1] or len(values) < 2:
        return
    off_diagonal = np.triu_indices(len(values), 1)
    upper, lower = (np.nan_to_num(x[off_diagonal]) / 4 for x in (values, values.T))
    triangles = (upper, lower), (lower, upper)
    typical = np.abs(upper - np.median(upper)).mean()
    # Two sparse triangles are alike too, so the comparison is with their own spread.
    if np.abs(upper - lower).mean() <= _ASYMMETRY * typical:
        found = "symmetric"
    elif len(values) > 2 and any(a.all() and not b.any() for a, b in triangles):
        found = "triangular"
    elif _has_same_labels(X):
        found = "has the same labels on its rows and columns"
    else:
        return
    raise ValueError(
        f"The table is square and {found}, like a correlation or covariance matrix, "
        "but its rows must be samples. Pass the table of samples, or fit the matrix "
        "with GraphicalLassoNetwork(covariance='precomputed', n_samples=...). To keep "
        "the strongest entries of such matrices, use GraphThreshold."
    )


def _has_same_labels(X: Any) -> bool:
    named = isinstance(X, pd.DataFrame) and X.columns.inferred_type == "string"
    return named and set(X.index) == set(X.columns)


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


def align_rows(matrix: Any) -> Any:
    """Put a labelled matrix's rows in the order of its columns."""
    if isinstance(matrix, pd.DataFrame) and set(matrix.index) == set(matrix.columns):
        return matrix.loc[matrix.columns]
    return matrix


def _refuse_wide(shape: tuple[int, ...], max_columns: int | None) -> None:
    if max_columns is not None and shape[1] > max_columns:
        raise ValueError(
            f"The table has {shape[1]:,} columns, and this method's limit is "
            f"{max_columns:,} variables. Keep those that vary most, or transpose the "
            "table if its columns are samples."
        )


def _array_values(X: Any) -> np.ndarray:
    if type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size:
        return np.ascontiguousarray(X)  # check_array takes as long as a small fit.
    try:
        return check_array(
            X, dtype=np.float64, order="C", ensure_all_finite=False, input_name="X"
        )
    except ValueError as error:
        if "could not convert string" in str(error) and np.ndim(X) == 2:
            # This raises a clearer error, which names the column that holds text.
            _frame_values(pd.DataFrame(np.asarray(X)))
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
    if others:
        frame = frame.apply(_as_numbers)
    return frame.to_numpy(dtype=np.float64, na_value=np.nan)


def _as_numbers(column: pd.Series) -> pd.Series:
    """Convert numbers that are stored as text, and number ordered categories."""
    if column.dtype.kind in "biuf":
        return column
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        return column.cat.codes.where(column.notna())
    known = column.dropna()
    if column.dtype.kind in "OSU" and not isinstance(column.dtype, pd.CategoricalDtype):
        known = known[pd.to_numeric(known, errors="coerce").isna()]
    if len(known):
        raise ValueError(
            f"Column {column.name!r} holds {known.iloc[:1].tolist()[0]!r} "
            f"({column.dtype}), which is not a real number. Drop it, or make it "
            "the index if it labels the rows. If it holds numbers, read the file with "
            "the right sep=, decimal= and na_values=. If it holds ordered answers, "
            "list them from lowest to highest: "
            "table.astype(pd.CategoricalDtype(['never', 'often'], ordered=True))."
        )
    return pd.to_numeric(column)
