"""Read a formula in R's or Python's spelling. Nothing in it is ever evaluated.

formula = [[network] "~"] term {"+" {"+"} term}
term    = name ["(" [argument {"," argument}] ")"]
value   = arithmetic and a:b over numbers, text, constants, lists and a few functions
"""

import inspect
import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from ._arguments import MAX_COLUMNS, I, is_number, nearest

MAX_LENGTH = 100_000  # characters
MAX_DEPTH = 20  # of nested brackets

_TOKEN = re.compile(
    r"""(?P<space>[\s\ufeff\u200b]+|\#[^\n]*)
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)
    |(?P<name>[^\W\d][\w.]*)
    |(?P<text>"[^"\n]*"|'[^'\n]*'|`[^`\n]*`
        |[\u201c\u201d][^\u201c\u201d\n]*[\u201c\u201d]
        |[\u2018\u2019][^\u2018\u2019\n]*[\u2018\u2019])
    |(?P<symbol>\*\*|[-+*/^:,=~()\[\]\u2212\u223c])""",
    re.VERBOSE,
)
_NETWORK = re.compile(r"[\s\ufeff]*[\w.$\[\]\"'`]+\s*(?=[~\u223c])")  # d$nets[[1]] ~
_CALL = re.compile(r"\bergm\s*\(")
_SYNONYMS = {"**": "^", "\u2212": "-", "\u223c": "~"}  # the last two come from PDFs
_CONSTANTS = {
    **dict.fromkeys(["TRUE", "True", "T"], True),
    **dict.fromkeys(["FALSE", "False", "F"], False),
    **dict.fromkeys(["NULL", "None"]),
    **dict.fromkeys(["Inf", "inf"], math.inf),
}
_FUNCTIONS = {"log": math.log, "exp": math.exp, "sqrt": math.sqrt}
# Binding power and meaning, as in R, where -1:3 starts at -1 and 1:3*2 doubles 1:3.
_OPERATORS: dict[str, tuple[int, Callable[..., Any]]] = {
    "+": (1, operator.add),
    "-": (1, operator.sub),
    "*": (2, operator.mul),
    "/": (2, operator.truediv),
    ":": (3, lambda a, b: _span(a, b + 1) if a <= b else _span(b, a + 1)[::-1]),
    "^": (5, math.pow),
}
_SIGN_POWER = 4
_RENAMED = {"attrname": "attr", "lambda": "decay", "gamma": "decay", "alpha": "decay"}


def parse_formula(source: str, known: Mapping[str, type]) -> list[Any]:
    """Return the terms of a formula, built from the classes that `known` names."""
    return _FormulaParser(source, known).formula()


@dataclass(frozen=True)
class _FormulaToken:
    kind: str
    text: str
    position: int


class _FormulaParser:
    def __init__(self, source: str, known: Mapping[str, type]) -> None:
        if len(source) > MAX_LENGTH:
            raise ValueError(
                f"The formula is past the limit of {MAX_LENGTH:,} characters."
            )
        self.source, self.known = source, known
        self.tokens: list[_FormulaToken] = []
        self.index = self.depth = 0
        network = _NETWORK.match(source)
        position = network.end() if network else 0
        while position < len(source):
            found = _TOKEN.match(source, position)
            if found is None:
                quote = source[position] in "\"'`\u201c\u201d\u2018\u2019"
                fault = "this quote is not closed" if quote else "a formula is not code"
                self.fail(f"{fault}; it holds terms joined by +", position)
            if found.lastgroup != "space":
                text = _SYNONYMS.get(found.group(), found.group())
                self.tokens.append(_FormulaToken(str(found.lastgroup), text, position))
            position = found.end()
        self.tokens.append(_FormulaToken("end", "", position))

    def fail(self, problem: str, position: int | None = None) -> NoReturn:
        position = self.peek().position if position is None else position
        rest = self.source[position : position + 30]
        where = f"at {rest!r}" if rest else "at its end"
        if _CALL.search(self.source.partition("~")[0]):
            problem = "give only the formula inside ergm(...), such as 'net ~ edges'"
        stop = "" if problem.endswith((".", "?")) else "."
        raise ValueError(f"Cannot read the formula {where}: {problem}{stop}")

    def peek(self, ahead: int = 0) -> _FormulaToken:
        return self.tokens[min(self.index + ahead, len(self.tokens) - 1)]

    def take(self) -> _FormulaToken:
        token = self.peek()
        self.index += 1
        return token

    def accept(self, symbol: str) -> bool:
        found = self.peek().text == symbol
        self.index += found
        return found

    def expect(self, symbol: str) -> None:
        if not self.accept(symbol):
            self.fail(f"expected {symbol!r}")

    def formula(self) -> list[Any]:
        if self.peek().kind == "name" and self.peek(1).text == "~":
            self.take()
        self.accept("~")
        terms = [self.term()]
        while self.accept("+"):
            # R prints + as its prompt on a continued line, and papers copy it.
            while self.accept("+"):
                pass
            terms.append(self.term())
        if self.peek().text in (":", "*"):
            self.fail(
                "terms cannot be multiplied. Cross attributes, as in "
                'nodefactor(c("a", "b")), or give the product to edgecov'
            )
        if self.peek().kind != "end":
            self.fail("expected + before another term")
        return terms

    def term(self, inside_offset: bool = False) -> Any:
        if self.peek().kind != "name":
            self.fail("expected a term, such as edges")
        name = self.peek().text
        if name not in self.known or (inside_offset and name == "offset"):
            self.fail(f"{name!r} is not a term. {nearest(name, self.known)}")
        start, cls = self.take().position, self.known[name]
        positional: list[Any] = []
        named: dict[str, Any] = {}
        signature = inspect.signature(cls)
        if self.accept("("):
            while not self.accept(")"):
                self.argument(name, signature, positional, named)
                if self.peek().text != ")" and not self.accept(","):
                    self.fail("expected ',' or ')'")
        # As in R, unnamed arguments fill the parameters that the named ones leave.
        free = [key for key in signature.parameters if key not in named]
        named |= zip(free, positional, strict=False)
        needed = [p.name for p in signature.parameters.values() if p.default is p.empty]
        if len(positional) > len(free) or not named.keys() >= set(needed):
            takes = ", ".join(signature.parameters) or "no arguments"
            needs = f", and needs {', '.join(needed)}" if needed else ""
            self.fail(f"{name} takes {takes}{needs}", start)
        return cls(**named)

    def argument(
        self, term: str, signature: Any, positional: list[Any], named: dict[str, Any]
    ) -> None:
        key = None
        if self.peek().kind == "name" and self.peek(1).text == "=":
            key = self.peek().text
            key = key if key in signature.parameters else _RENAMED.get(key, key)
            if key in named:
                self.fail(f"{key} is given twice")
            if key not in signature.parameters:
                hint = nearest(key, signature.parameters)
                self.fail(
                    f"{term} has no argument {self.peek().text!r}. {hint}".strip()
                )
            self.index += 2
        first = key in ("x", "term") or (key is None and not positional)
        value: Any
        if first and term == "offset":
            value = self.term(inside_offset=True)
        elif (first and term == "edgecov") or self.accept("~"):
            # A name needs no quotes here.
            start = self.peek().position
            value = self.take().text if self.peek().kind == "name" else self.value()
            if self.peek().text in ("(", "[", *_OPERATORS):
                self.fail(
                    "a formula is never evaluated. Compute this first, store it on the "
                    "graph, and give its name",
                    start,
                )
        else:
            value = self.value()
        if key is None:
            positional.append(value)
        else:
            named[key] = value

    def value(self, least_power: int = 0) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.fail(f"it nests past the limit of {MAX_DEPTH} levels")
        start = self.peek().position
        if self.accept("-"):
            left = self.apply(operator.neg, [self.value(_SIGN_POWER)], start)
        else:
            left = self.atom()
        while self.peek().text in _OPERATORS:
            power, function = _OPERATORS[self.peek().text]
            if power <= least_power:
                break
            right = self.value(_SIGN_POWER if self.take().text == "^" else power)
            left = self.apply(function, [left, right], start)
        self.depth -= 1
        return left

    def atom(self) -> Any:
        token = self.take()
        if token.kind == "number":
            return _tidy(float(token.text.rstrip("L")))
        if token.kind == "text":
            return token.text[1:-1]
        if token.text in ("(", "["):
            items = self.items(")" if token.text == "(" else "]")
            return items[0] if token.text == "(" and len(items) == 1 else _flat(items)
        if token.kind != "name":
            self.fail("expected a number, or a name in quotes", token.position)
        if not self.accept("("):
            if token.text in ("LARGEST", "SMALLEST"):
                self.fail(
                    "levels are not chosen by size. Give that level's position, such "
                    "as levels=-2, or list the labels to keep",
                    token.position,
                )
            if token.text not in _CONSTANTS:
                self.fail(
                    "a formula has no variables. Write the value itself, or put an "
                    f'attribute\'s name in quotes: "{token.text}"',
                    token.position,
                )
            return _CONSTANTS[token.text]
        name = token.text.removeprefix("np.").removeprefix("math.")
        if name not in ("c", "I", "range", *_FUNCTIONS):
            self.fail(
                "a formula is never evaluated, and its only functions are c, I, range, "
                "log, exp and sqrt",
                token.position,
            )
        items = self.items(")")
        if name in ("c", "I"):
            return _flat(items) if name == "c" else I(_flat(items))
        return self.apply(_FUNCTIONS.get(name, _span), items, token.position)

    def items(self, closing: str) -> list[Any]:
        items = []
        while not self.accept(closing):
            items.append(self.value())
            if self.peek().text != closing:
                self.expect(",")
        return items

    def apply(self, function: Callable[..., Any], values: list[Any], start: int) -> Any:
        """Do arithmetic on numbers; only a sign applies to a whole list."""
        if function is operator.neg and isinstance(values[0], list):
            return [self.apply(function, [x], start) for x in values[0]]
        try:
            if all(map(is_number, values)):
                result = function(*map(float, values))
                return result if isinstance(result, list) else _tidy(result)
        except (ArithmeticError, TypeError, ValueError):
            pass
        self.fail(
            "this is not arithmetic on numbers, nor a range of up to "
            f"{MAX_COLUMNS:,} whole ones",
            start,
        )


def _tidy(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _span(*ends: float) -> list[int]:
    span = range(*map(_tidy, ends))  # type: ignore[call-overload]
    if len(span) > MAX_COLUMNS:
        raise ValueError
    return list(span)


def _flat(items: list[Any]) -> list[Any]:
    return [x for item in items for x in (item if isinstance(item, list) else [item])]
