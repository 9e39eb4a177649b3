"""Convert other libraries' data frames to pandas, and masked arrays to plain ones."""

from typing import Any

import numpy as np
import pandas as pd

# Objects of these packages are never another library's data frame.
FAMILIAR = frozenset(
    ("builtins", "numpy", "pandas", "scipy", "networkx", "igraph", "skgraphstat")
)


def as_pandas(X: Any) -> Any:
    """Return any library's data frame or series as pandas', with its names.

    A lazy frame is collected. A masked array becomes a plain array, with NaN where it
    is masked. Anything else is returned as it is.

    Examples
    --------
    >>> as_pandas(np.ma.masked_equal([1, 9, 3], 9))
    array([ 1., nan,  3.])
    """
    if isinstance(X, np.ma.MaskedArray):
        if not np.ma.is_masked(X):
            return np.asarray(X)
        dtype = X.dtype if X.dtype.kind in "fc" else np.float64
        filled = np.ma.filled(
            X.astype(dtype if X.dtype.kind in "biufc" else object), np.nan
        )
        return np.asarray(filled)
    package = type(X).__module__.partition(".")[0]
    if package in FAMILIAR or isinstance(X, pd.DataFrame | pd.Series):
        return X
    if package == "pyarrow" and hasattr(X, "to_pandas"):
        return X.to_pandas()  # This also restores an index, which narwhals would not.

    import narwhals.stable.v2 as nw

    frame: Any = nw.from_native(X, allow_series=True, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame | nw.Series):
        return X
    if frame.implementation.is_pandas_like():
        return frame.to_pandas()
    # polars needs pyarrow for its own conversion, so convert a column at a time.
    if isinstance(frame, nw.Series):
        return pd.Series(_column_values(frame), name=frame.name or None)
    return pd.DataFrame({name: _column_values(frame[name]) for name in frame.columns})


def _column_values(column: Any) -> Any:
    import narwhals.stable.v2 as nw

    if isinstance(column.dtype, nw.Enum):
        return pd.Categorical(column.to_list(), column.dtype.categories, ordered=True)
    if column.dtype == nw.Categorical:
        return pd.Categorical(column.to_list())
    if column.dtype == nw.Decimal:
        column = column.cast(nw.Float64)
    if column.dtype.is_nested():
        return pd.Series(column.to_list(), dtype=object)
    values = column.to_numpy()
    # Integers with gaps come as floats, which would round long ids.
    if (
        column.dtype.is_integer()
        and column.null_count()
        and (abs(values) >= 2**53).any()
    ):
        return pd.array(column.to_list())
    return values
