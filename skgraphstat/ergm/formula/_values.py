"""Compute the value of a syntax tree, from the fixed tables of `_functions`.

No text reaches Python's ``eval``, and a name gives only what the caller looks up.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ._arguments import (
    LARGEST,
    SMALLEST,
)
from ._functions import (
    FUNCTIONS,
    OPERATORS,
    PREFIXES,
    REMEMBERING,
    SUMMARIES,
    RefusalError,
    bind_columns,
    plain,
)
from ._syntax import SyntaxTree

CONSTANTS: dict[str, Any] = {
    **dict.fromkeys(["TRUE", "True", "T"], True),
    **dict.fromkeys(["FALSE", "False", "F"], False),
    **dict.fromkeys(["NULL", "None"]),
    **dict.fromkeys(["Inf", "inf"], math.inf),
    "NA": math.nan,
    "LARGEST": LARGEST,
    "SMALLEST": SMALLEST,
}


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
                return plain(float(tree.text))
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
            return _apply(tree, PREFIXES[tree.text], values)
        if tree.kind == "chain":
            left = values[0]
            for key, right in zip(tree.keys[1:], values[1:], strict=True):
                left = _apply(tree, OPERATORS[key], [left, right])
            return left
        return call(tree, list(zip(tree.keys, values, strict=True)))

    def call(tree: SyntaxTree, arguments: list[tuple[str, Any]]) -> Any:
        name = function_name(tree)
        if name == "cbind":
            return _apply(tree, bind_columns, [tree, arguments])
        given = [x for key, x in arguments if not key or name == "c"]
        named = {k.replace(".", "_"): x for k, x in arguments if k and name != "c"}
        as_fitted = partial(remember, tree.written())
        if name in REMEMBERING:
            given.insert(0, as_fitted)
        applied = partial(_apply, tree, FUNCTIONS[name], given, named)
        return as_fitted(applied) if name in SUMMARIES else applied()

    return value(tree)


def function_name(tree: SyntaxTree) -> str:
    name = tree.text.removeprefix("np.").removeprefix("math.")
    if name not in (*FUNCTIONS, "cbind"):
        raise ValueError(
            f"a formula is never evaluated, and {name} is not among its functions. "
            "Compute this first, and store it on the graph or in variables={...}. The "
            f"functions are {', '.join(sorted([*FUNCTIONS, 'cbind']))}."
        )
    return name


def check_functions(tree: SyntaxTree) -> None:
    """Refuse a tree that calls an unknown function, before any graph is at hand."""
    if tree.kind == "call":
        function_name(tree)
    for part in tree.parts:
        check_functions(part)


def _apply(tree: SyntaxTree, function: Any, given: list[Any], named: Any = None) -> Any:
    try:
        with np.errstate(all="ignore"):
            result = plain(function(*given, **(named or {})))
        # One number must be finite, unless it comes from Inf itself.
        is_finite = not isinstance(result, float) or math.isfinite(result)
        if is_finite or (result == result and any(map(_is_infinite, given))):
            return result
        reason = "is not a finite number."
    except RefusalError as error:
        reason = str(error)
    except (ArithmeticError, LookupError, NotImplementedError, TypeError, ValueError):
        reason = (
            "has arguments of the wrong kind, number or size. Correct them, or compute "
            "it first and name the result in variables={...}."
        )
    raise ValueError(f"{tree.written():.60} {reason}")


def _is_infinite(value: Any) -> bool:
    return isinstance(value, float) and math.isinf(value)
