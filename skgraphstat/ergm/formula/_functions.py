"""The operators and functions that an argument may use, with their meanings in R."""

import contextlib
import math
from collections.abc import Sized
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ._arguments import (
    LARGEST,
    MAX_COLUMNS,
    SMALLEST,
    I,
    LevelsBySize,
    as_list,
    factorize,
    label,
)
from ._syntax import SyntaxTree

MAX_DENSE = 100_000_000  # entries of a sparse matrix that arithmetic may fill in
_MAX_VALUES = 1_000_000  # entries that c, rep, matrix or diag may make


class RefusalError(ValueError):
    """The reason why an operation has no value, to follow the operation's text."""


def plain(value: Any) -> Any:
    """Return a single number as Python's, and as an int if it is whole."""
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return int(value) if is_whole else value


def as_array(value: Any) -> np.ndarray:
    if sparse.issparse(value):
        if math.prod(value.shape) > MAX_DENSE:
            raise RefusalError(
                f"would fill in a sparse matrix of shape {value.shape}. Compute it "
                "first, and give the result's name."
            )
        return value.toarray()
    if isinstance(value, I) and np.ndim(value.values):
        value = value.values
    return np.asarray(value)


def _numbers(value: Any) -> np.ndarray:
    if not (value is None or isinstance(value, str | pd.Categorical)):
        array = as_array(value)
        with contextlib.suppress(TypeError, ValueError):
            return array.astype(float)
    raise RefusalError("needs numbers, and not text or a factor.")


def _check_shapes(values: Any) -> None:
    """Refuse what R would recycle, since numpy would broadcast it in another way."""
    shapes = {as_array(x).shape for x in values} - {(), (1,)}
    if len(shapes) > 1:
        raise RefusalError(
            f"combines values of the shapes {sorted(shapes)}. Give each the same "
            "shape, or make it a single number."
        )


def _on_numbers(function: Any) -> Any:
    """Make a function take its arguments as floats. Lists in give a list out."""

    def applied(*values: Any, **named: Any) -> Any:
        if isinstance(function, np.ufunc) and (named or len(values) != function.nin):
            raise TypeError  # numpy would take the extra argument as its output
        arrays = list(map(_numbers, values))
        _check_shapes(arrays)
        result = function(*arrays, **{key: _numbers(x) for key, x in named.items()})
        listed = all(isinstance(x, list) or np.isscalar(x) for x in values)
        if listed and np.ndim(result) == 1:
            return [plain(x) for x in result]
        return result

    return applied


def _texts(value: Any) -> np.ndarray:
    return np.asarray(np.frompyfunc(label, 1, 1)(as_array(value)), dtype=object)


def _equal(left: Any, right: Any) -> Any:
    _check_shapes([left, right])
    if all(as_array(x).dtype.kind in "biuf" for x in (left, right)):
        return as_array(left) == as_array(right)
    return _texts(left) == _texts(right)


def _is_in(values: Any, options: Any) -> Any:
    values, options = as_array(values), as_array(options)
    if values.dtype.kind in "biuf" and options.dtype.kind in "biuf":
        return np.isin(values, options)
    texts = _texts(values)
    return pd.Index(texts.ravel()).isin(_texts(options).ravel()).reshape(texts.shape)


def _negative(value: Any) -> Any:
    if isinstance(value, I) and isinstance(value.values, list):
        raise TypeError  # values cannot be dropped as positions can
    return -value if isinstance(value, LevelsBySize) else _negate(value)


def _span(*ends: Any) -> list[int]:
    span = range(*map(plain, ends))
    _check_size(len(span[: MAX_COLUMNS + 1]), MAX_COLUMNS)
    return list(span)


def _check_size(size: float, most: int = _MAX_VALUES) -> None:
    if size > most:
        raise RefusalError(
            f"is past the limit of {most:,} values. Make them first, and name them in "
            "variables={...}."
        )


def _sequence(start: Any, to: Any, by: Any = 1) -> list[Any]:
    steps = _span(math.floor((to - start) / by + 1e-10) + 1)
    return [plain(start + by * k) for k in steps]


def _combine(*items: Any) -> list[Any]:
    values: list[Any] = []
    for item in items:
        values += as_list(item)
        _check_size(len(values))
    if any(isinstance(x, Sized) and not isinstance(x, str) for x in values):
        raise RefusalError("can list numbers and text, but not tables or graphs.")
    if any(isinstance(x, I) for x in values):
        raise RefusalError("cannot hold I(). Put I() around the whole list.")
    return values


def _repeat(x: Any, times: Any = 1, each: Any = 1) -> list[Any]:
    _check_size(len(as_list(x)) * max(np.max(times), 1.0) * each)
    values = np.repeat(as_list(x), each)
    return (np.repeat if np.ndim(times) else np.tile)(values, times).tolist()


def _matrix(data: Any, nrow: Any = None, ncol: Any = None, byrow: Any = False) -> Any:
    size = len(as_list(data))
    nrow = nrow or size // (ncol or 1)
    ncol = ncol or size // nrow
    _check_size(max(nrow, ncol, nrow * ncol))
    has_text = any(isinstance(x, str) for x in as_list(data))  # NA must not become text
    values = np.resize(
        np.array(as_list(data), object if has_text else None), nrow * ncol
    )
    return values.reshape((nrow, ncol), order="C" if byrow else "F")


def _diagonal(x: Any, nrow: Any = None) -> np.ndarray:
    x, nrow = (1, x) if nrow is None else (x, nrow)
    return np.diag(_matrix(x, nrow, nrow)[:, 0])


def bind_columns(tree: SyntaxTree, arguments: list[tuple[str, Any]]) -> pd.DataFrame:
    """Name each column as ergm does: by its key or name if all have one."""
    names = [key or (p.text if p.kind == "name" else "") for key, p in tree.items()]
    if not all(names):
        names = [f"{tree.written()}.{k + 1}" for k in range(len(names))]
    _check_shapes(x for _, x in arguments)
    columns = np.broadcast_arrays(*[np.atleast_1d(as_array(x)) for _, x in arguments])
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


def _scale(as_fitted: Any, x: Any) -> np.ndarray:
    x = _numbers(x)
    if x.ndim > 1:
        raise RefusalError(
            "would scale each column apart. For the whole, write (x - mean(x)) / sd(x)."
        )
    center, spread = as_fitted(lambda: (_known(x).mean(), SUMMARIES["sd"](_known(x))))
    return (x - center) / spread


def _if_else(test: Any, yes: Any, no: Any) -> np.ndarray:
    _check_shapes([test, yes, no])
    return np.where(_numbers(test), as_array(yes), as_array(no))


def _paste(*values: Any, sep: str = " ") -> Any:
    _check_shapes(values)
    return reduce(lambda left, right: left + sep + right, map(_texts, values))


def _factor(x: Any, levels: Any = None) -> pd.Categorical:
    column = pd.Series(x.values if isinstance(x, I) else x)
    given = factorize(column.dropna())[1] if levels is None else as_list(levels)
    labels = list(dict.fromkeys(map(label, given)))
    codes = pd.Index(labels).get_indexer(_texts(column))
    return pd.Categorical.from_codes(codes, labels)


def _level_codes(factor: pd.Categorical, as_fitted: Any) -> np.ndarray:
    """Return each value's position, from 1, among the levels of the fitted graph."""
    codes = as_fitted(lambda: factor.categories).get_indexer(np.asarray(factor))
    if (unseen := (codes < 0) & ~factor.isna()).any():
        raise RefusalError(
            f"has the level {factor[unseen][0]!r}, which the fitted graph did not. Fit "
            "on data that has every level."
        )
    return np.where(codes < 0, np.nan, codes + 1)


def _as_numbers(as_fitted: Any, x: Any) -> Any:
    x = x.values if isinstance(x, I) else x
    is_factor = isinstance(x, pd.Categorical)
    return _level_codes(x, as_fitted) if is_factor else _on_numbers(np.positive)(x)


def _as_is(*values: Any) -> I:
    is_data = len(values) == 1 and isinstance(
        values[0], np.ndarray | pd.Series | pd.Categorical
    )
    return I(values[0] if is_data else _combine(*values))


def _known(x: Any) -> np.ndarray:
    """Skip gaps, since the nodes of one mode may lack an attribute of the other."""
    values = _numbers(x).ravel()
    values = values[~np.isnan(values)]
    if not len(values):
        raise ValueError
    return values


def _summary(function: Any) -> Any:
    return lambda x, *, na_rm=True: function(_known(x))


_negate = _on_numbers(np.negative)
PREFIXES = {"-": _negative, "!": _on_numbers(np.logical_not)}
_ARITHMETIC = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": np.floor_divide,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "&": np.logical_and,
    "|": np.logical_or,
}
OPERATORS: dict[str, Any] = {
    **{name: _on_numbers(function) for name, function in _ARITHMETIC.items()},
    ":": lambda a, b: (
        _span(a, b + 1) if float(a) <= float(b) else _span(b, a + 1)[::-1]
    ),
    "==": _equal,
    "!=": lambda left, right: np.logical_not(_equal(left, right)),
    "%in%": _is_in,
}
_ELEMENTWISE: dict[str, Any] = {
    "log": lambda x, base=None: np.log(x) / (1 if base is None else np.log(base)),
    **{f.__name__: f for f in (np.log2, np.log10, np.log1p, np.exp, np.sqrt, np.sign)},
    "abs": np.abs,
    "floor": np.floor,
    "ceiling": np.ceil,
    "round": lambda x, digits=0: np.round(x, int(digits)),
    "pmin": np.minimum,
    "pmax": np.maximum,
    "as.matrix": lambda x: x,
    "as.logical": lambda x: x != 0,
    "t": lambda x: x.T,
}
REMEMBERING: dict[str, Any] = {  # these use what they found on the fitted graph
    "scale": _scale,
    "as.numeric": _as_numbers,
    "as.integer": lambda *given: _on_numbers(np.trunc)(_as_numbers(*given)),
}
SUMMARIES: dict[str, Any] = {
    **{f.__name__: f for f in (np.mean, np.median, np.min, np.max)},
    "sd": lambda x: np.sqrt(x.var() * len(x) / (len(x) - 1)),
}
FUNCTIONS: dict[str, Any] = {
    **{name: _on_numbers(function) for name, function in _ELEMENTWISE.items()},
    **{name: _summary(function) for name, function in SUMMARIES.items()},
    **REMEMBERING,
    "c": _combine,
    "I": _as_is,
    "range": _span,
    "seq": _sequence,
    "rep": _repeat,
    "matrix": _matrix,
    "diag": _diagonal,
    "ifelse": _if_else,
    "factor": _factor,
    "as.factor": _factor,
    "as.character": _texts,
    "paste": _paste,
    "paste0": lambda *values: _paste(*values, sep=""),
    "LARGEST": LARGEST,
    "SMALLEST": SMALLEST,
}
