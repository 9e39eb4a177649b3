"""Compute the value of a syntax tree, from a fixed table of operators and functions.

No text reaches Python's ``eval``, and a name gives only what the caller looks up.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ._arguments import LARGEST, MAX_COLUMNS, SMALLEST, I, LevelsBySize, as_list, label
from ._syntax import SyntaxTree

MAX_DENSE = 100_000_000  # entries of a sparse matrix that arithmetic may fill in
_MAX_REPEATS = 10_000_000  # entries that rep, matrix or diag may make

CONSTANTS: dict[str, Any] = {
    **dict.fromkeys(["TRUE", "True", "T"], True),
    **dict.fromkeys(["FALSE", "False", "F"], False),
    **dict.fromkeys(["NULL", "None"]),
    **dict.fromkeys(["Inf", "inf"], math.inf),
    "LARGEST": LARGEST,
    "SMALLEST": SMALLEST,
}


class _TooDenseError(ValueError):
    """A sparse matrix is too large to compute with."""


@dataclass(frozen=True, repr=False)
class Expression:
    """An argument whose value awaits the graph: it has a name or a tilde in it."""

    tree: SyntaxTree

    @property
    def is_formula(self) -> bool:
        return self.tree.operator == "~"

    def __repr__(self) -> str:
        return self.tree.written()


def compute(
    tree: SyntaxTree,
    look_up: Callable[[str], Any] = CONSTANTS.__getitem__,
    remember: Callable[[str, Any], Any] = lambda text, summary: summary(),
) -> Any:
    """Return the tree's value, with `look_up` giving the value of each name.

    A summary such as ``mean(age)`` is passed to `remember` as a function, so that its
    value on the fitted graph can be used instead.
    """

    def value(tree: SyntaxTree) -> Any:
        match tree.kind:
            case "number":
                return _plain(float(tree.text))
            case "text":
                return tree.text
            case "name":
                return look_up(tree.text)
            case "group":
                return value(tree.parts[0])
        if tree.operator == "~":
            return Expression(tree)
        values = list(map(value, tree.parts))
        if tree.kind == "prefix":
            return _apply(tree, _PREFIXES[tree.text], values)
        if tree.kind == "chain":
            left = values[0]
            for key, right in zip(tree.keys[1:], values[1:], strict=True):
                left = _apply(tree, _OPERATORS[key], [left, right])
            return left
        return call(tree, list(zip(tree.keys, values, strict=True)))

    def call(tree: SyntaxTree, arguments: list[tuple[str, Any]]) -> Any:
        name = _function_name(tree)
        if name == "cbind":
            return _apply(tree, _bind_columns, [tree, arguments])
        given = [x for key, x in arguments if not key or name == "c"]
        named = {k.replace(".", "_"): x for k, x in arguments if k and name != "c"}
        if name == "scale":
            named["remember"] = partial(remember, tree.written())
        applied = partial(_apply, tree, _FUNCTIONS[name], given, named)
        return remember(tree.written(), applied) if name in _SUMMARIES else applied()

    return value(tree)


def _function_name(tree: SyntaxTree) -> str:
    name = tree.text.removeprefix("np.").removeprefix("math.")
    if name not in (*_FUNCTIONS, "cbind"):
        raise ValueError(
            f"a formula is never evaluated, and {name} is not among its functions. "
            "Compute this first, and store it on the graph or in variables={...}. The "
            f"functions are {', '.join(sorted([*_FUNCTIONS, 'cbind']))}."
        )
    return name


def check_functions(tree: SyntaxTree) -> None:
    """Refuse a tree that calls an unknown function, before any graph is at hand."""
    if tree.kind == "call":
        _function_name(tree)
    for part in tree.parts:
        check_functions(part)


def _apply(tree: SyntaxTree, function: Any, given: list[Any], named: Any = None) -> Any:
    try:
        with np.errstate(all="ignore"):
            result = _plain(function(*given, **(named or {})))
        # One number must be finite, unless it comes from Inf itself.
        is_finite = not isinstance(result, float) or math.isfinite(result)
        if is_finite or (result == result and any(map(_is_infinite, given))):
            return result
    except _TooDenseError:
        raise
    except (ArithmeticError, LookupError, TypeError, ValueError):
        pass
    raise ValueError(
        f"{tree.written():.60} is not arithmetic on numbers of matching sizes, a range "
        f"of up to {MAX_COLUMNS:,} whole ones, or a call with the right arguments."
    )


def _is_infinite(value: Any) -> bool:
    return isinstance(value, float) and math.isinf(value)


def _plain(value: Any) -> Any:
    """Return a single number as Python's, and as an int if it is whole."""
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return int(value) if is_whole else value


def as_array(value: Any) -> np.ndarray:
    if sparse.issparse(value):
        if math.prod(value.shape) > MAX_DENSE:
            raise _TooDenseError(
                "this arithmetic would fill in a sparse matrix of shape "
                f"{value.shape}. Compute it first, and give the result's name."
            )
        return value.toarray()
    if isinstance(value, I) and np.ndim(value.values):
        value = value.values
    return np.asarray(value)


def _numbers(value: Any) -> np.ndarray:
    if value is None or isinstance(value, str):
        raise TypeError
    return as_array(value).astype(float)


def _on_numbers(function: Any) -> Any:
    """Make a function take its arguments as floats. Lists in give a list out."""

    def applied(*values: Any, **named: Any) -> Any:
        if isinstance(function, np.ufunc) and (named or len(values) != function.nin):
            raise TypeError  # numpy would take the extra argument as its output
        result = function(*map(_numbers, values), **named)
        listed = all(isinstance(x, list) or np.isscalar(x) for x in values)
        if listed and np.ndim(result) == 1:
            return [_plain(x) for x in result]
        return result

    return applied


def _texts(value: Any) -> np.ndarray:
    return np.asarray(np.frompyfunc(label, 1, 1)(as_array(value)), dtype=object)


def _equal(left: Any, right: Any) -> Any:
    if all(as_array(x).dtype.kind in "biuf" for x in (left, right)):
        return as_array(left) == as_array(right)
    return _texts(left) == _texts(right)


def _is_in(values: Any, options: Any) -> Any:
    return reduce(operator.or_, [_equal(values, x) for x in as_list(options)])


def _negative(value: Any) -> Any:
    if isinstance(value, I) and isinstance(value.values, list):
        raise TypeError  # values cannot be dropped as positions can
    return -value if isinstance(value, LevelsBySize) else _negate(value)


def _span(*ends: Any) -> list[int]:
    span = range(*map(_plain, ends))
    if len(span) > MAX_COLUMNS:
        raise ValueError
    return list(span)


def _sequence(start: Any, to: Any, by: Any = 1) -> list[Any]:
    steps = _span(math.floor((to - start) / by + 1e-10) + 1)
    return [_plain(start + by * k) for k in steps]


def _combine(*items: Any) -> list[Any]:
    return [x for item in items for x in as_list(item)]


def _repeat(x: Any, times: Any = 1, each: Any = 1) -> list[Any]:
    if len(as_list(x)) * np.max(times) * each > _MAX_REPEATS:
        raise ValueError
    values = np.repeat(as_list(x), each)
    return (np.repeat if np.ndim(times) else np.tile)(values, times).tolist()


def _matrix(data: Any, nrow: Any = None, ncol: Any = None, byrow: Any = False) -> Any:
    size = len(as_list(data))
    nrow = nrow or size // (ncol or 1)
    ncol = ncol or size // nrow
    if nrow * ncol > _MAX_REPEATS:
        raise ValueError
    values = np.resize(as_list(data), nrow * ncol)
    return values.reshape((nrow, ncol), order="C" if byrow else "F")


def _diagonal(x: Any, nrow: Any = None) -> np.ndarray:
    x, nrow = (1, x) if nrow is None else (x, nrow)
    return np.diag(_matrix(x, nrow, nrow)[:, 0])


def _bind_columns(tree: SyntaxTree, arguments: list[tuple[str, Any]]) -> pd.DataFrame:
    """Name each column as ergm does: by its key or name if all have one."""
    names = [key or (p.text if p.kind == "name" else "") for key, p in tree.items()]
    if not all(names):
        names = [f"{tree.written()}.{k + 1}" for k in range(len(names))]
    columns = np.broadcast_arrays(*[np.atleast_1d(as_array(x)) for _, x in arguments])
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


def _scale(x: Any, remember: Any) -> np.ndarray:
    x = _numbers(x)
    center, spread = remember(lambda: (_known(x).mean(), _SUMMARIES["sd"](_known(x))))
    return (x - center) / spread


def _paste(*values: Any, sep: str = " ") -> Any:
    return reduce(lambda left, right: left + sep + right, map(_texts, values))


def _factor(x: Any, levels: Any = None) -> pd.Categorical:
    return pd.Categorical(x.values if isinstance(x, I) else x, levels)


def _as_is(*values: Any) -> I:
    is_data = len(values) == 1 and isinstance(values[0], np.ndarray | pd.Categorical)
    return I(values[0] if is_data else _combine(*values))


def _known(x: Any) -> np.ndarray:
    """Skip gaps, since the nodes of one mode may lack an attribute of the other."""
    values = _numbers(x).ravel()
    values = values[~np.isnan(values)]
    if not len(values):
        raise ValueError
    return values


def _summary(function: Any) -> Any:
    return lambda x, na_rm=True: function(_known(x))


_negate = _on_numbers(np.negative)
_PREFIXES = {"-": _negative, "!": _on_numbers(np.logical_not)}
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
_OPERATORS: dict[str, Any] = {
    **{name: _on_numbers(function) for name, function in _ARITHMETIC.items()},
    ":": lambda a, b: _span(a, b + 1) if a <= b else _span(b, a + 1)[::-1],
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
    "as.numeric": lambda x: x,
    "as.matrix": lambda x: x,
    "as.integer": np.trunc,
    "as.logical": lambda x: x != 0,
    "t": lambda x: x.T,
}
_SUMMARIES: dict[str, Any] = {
    **{f.__name__: f for f in (np.mean, np.median, np.min, np.max)},
    "sd": lambda x: np.sqrt(x.var() * len(x) / (len(x) - 1)),
}
_FUNCTIONS: dict[str, Any] = {
    **{name: _on_numbers(function) for name, function in _ELEMENTWISE.items()},
    **{name: _summary(function) for name, function in _SUMMARIES.items()},
    "c": _combine,
    "I": _as_is,
    "range": _span,
    "seq": _sequence,
    "rep": _repeat,
    "matrix": _matrix,
    "diag": _diagonal,
    "ifelse": lambda test, yes, no: np.where(
        _numbers(test), as_array(yes), as_array(no)
    ),
    "scale": _scale,
    "factor": _factor,
    "as.factor": _factor,
    "as.character": _texts,
    "paste": _paste,
    "paste0": lambda *values: _paste(*values, sep=""),
    "LARGEST": LARGEST,
    "SMALLEST": SMALLEST,
}
