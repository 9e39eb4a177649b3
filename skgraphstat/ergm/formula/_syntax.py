"""Turn the text of a formula into a syntax tree, with R's order of operations.

The tree is only data. `_parser` builds terms from it, and `_values` computes arguments.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn

from ._arguments import label

MAX_LENGTH = 100_000  # characters
MAX_DEPTH = 50  # of nested brackets and operators

NAME = r"(?:[^\W\d]|\.)(?:[\w.$]|\[\[[\w.]+\]\])*"  # as long as d$nets[[k]]
_TOKEN = re.compile(
    rf"""(?P<space>[\s\ufeff\u200b]+|\#[^\n]*)
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)
    |(?P<name>{NAME}|`[^`\n]*`)
    |(?P<text>"[^"\n]*"|'[^'\n]*'
        |[\u201c\u201d][^\u201c\u201d\n]*[\u201c\u201d]
        |[\u2018\u2019][^\u2018\u2019\n]*[\u2018\u2019])
    |(?P<symbol>\*\*|[<>=!]=|%(?:in|/|)%|[-+*/^:,=~()\[\]<>!&|\u2212\u223c])""",
    re.VERBOSE,
)
_PIECE = re.compile(r""""[^"]*"|'[^']*'|`[^`]*`|#.*|[-+*:<~\u223c()\[\]]""")
_CALL = re.compile(r"\b(?:b|s?t)?ergm\s*\(")
_SYNONYMS = {"**": "^", "\u2212": "-", "\u223c": "~"}  # the last two come from PDFs

COMPARISONS = "==", "!=", "<", "<=", ">", ">="
# Binding powers are R's, where -1:3 starts at -1 and 1:3*2 doubles 1:3.
_INFIX = {"~": 1, "|": 2, "&": 3, **dict.fromkeys(COMPARISONS, 5), "+": 6, "-": 6}
_INFIX |= {"*": 7, "/": 7, "%in%": 8, "%%": 8, "%/%": 8, ":": 9, "^": 11}
_PREFIX = {"~": 1, "!": 4, "-": 10}
_UNSPACED = "/", "^", ":", "%%", "%/%"  # as R prints them


@dataclass(frozen=True)
class SyntaxTree:
    """A number, text or name, or a construct made of `parts`.

    A "call" has the function's name as its `text`, and its arguments' names as `keys`.
    A "chain" is a run of operators of equal power: `keys` has the one before each part.
    A "prefix" is the operator `text` before one part, and a "group" is in brackets.
    """

    kind: str
    text: str = ""
    parts: tuple["SyntaxTree", ...] = ()
    keys: tuple[str, ...] = ()
    position: int = field(default=0, compare=False)

    @property
    def operator(self) -> str:
        """The prefix, or the first operator of a chain; otherwise empty."""
        if self.kind == "chain":
            return self.keys[1]
        return self.text if self.kind == "prefix" else ""

    def items(self) -> Iterator[tuple[str, "SyntaxTree"]]:
        return zip(self.keys, self.parts, strict=True)

    def names(self) -> list[str]:
        """List the names whose values this tree needs."""
        if self.kind == "name":
            return [self.text]
        return [name for part in self.parts for name in part.names()]

    def written(self, space: str = "") -> str:
        """Write the tree as R does in a coefficient's name."""
        parts = [part.written(space) for part in self.parts]
        match self.kind:
            case "number":
                return label(float(self.text))
            case "text":
                return f'"{self.text}"'
            case "name":
                return (
                    f"`{self.text}`"
                    if re.search(r"[^\w.$\[\]]", self.text)
                    else self.text
                )
            case "prefix":
                return self.text + parts[0]
            case "group":
                return f"({parts[0]})"
            case "call":
                keys = [key and f"{key}{space}={space}" for key in self.keys]
                return f"{self.text}({f',{space}'.join(map(str.__add__, keys, parts))})"
        keys = [k if k in ("", *_UNSPACED) else space + k + space for k in self.keys]
        return "".join(map(str.__add__, keys, parts))


def read_syntax(source: str) -> SyntaxTree:
    """Return the tree of a formula, less the network on its left."""
    reader = _SyntaxReader(source)
    tree = reader.expression()
    if reader.peek().kind != "end":
        reader.fail("expected + before another term")
    return tree


def fail_at(source: str, position: int, problem: str) -> NoReturn:
    rest = source[position : position + 30]
    where = f"at {rest!r}" if rest else "at its end"
    if _CALL.search(source.partition("~")[0]):
        problem = "give only the formula inside ergm(...), such as 'net ~ edges'"
    stop = "" if problem.endswith((".", "?")) else "."
    raise ValueError(f"Cannot read the formula {where}: {problem}{stop}") from None


def _past_network(source: str) -> int:
    """Return the place of the tilde after a network, as in ``nets[[k + 1]] ~``, or 0.

    The network may be any name, call or index, since it is only skipped.
    """
    depth = 0
    for piece in _PIECE.finditer(source):
        text = piece.group()
        if depth == 0 and text in "~\u223c":
            return piece.start()
        depth += (text in "([") - (text in ")]")
        if depth == 0 and text in "+-*:<":  # so the formula itself has begun
            break
    return 0


def _tokens(source: str) -> Iterator[SyntaxTree]:
    position = _past_network(source)
    while position < len(source):
        found = _TOKEN.match(source, position)
        if found is None:
            quote = source[position] in "\"'`\u201c\u201d\u2018\u2019"
            fault = "this quote is not closed" if quote else "a formula is not code"
            fail_at(source, position, f"{fault}; it holds terms joined by +")
        kind, text = str(found.lastgroup), found.group()
        if kind == "text" or text[0] == "`":
            text = text[1:-1]
        elif kind == "number":
            text = text.rstrip("L")
        else:
            text = _SYNONYMS.get(text, text)
        if kind != "space":
            yield SyntaxTree(kind, text, position=position)
        position = found.end()
    yield SyntaxTree("end", position=position)


class _SyntaxReader:
    def __init__(self, source: str) -> None:
        if len(source) > MAX_LENGTH:
            raise ValueError(
                f"The formula is past the limit of {MAX_LENGTH:,} characters."
            )
        self.source, self.tokens = source, list(_tokens(source))
        self.index = 0

    def fail(self, problem: str) -> NoReturn:
        fail_at(self.source, self.peek().position, problem)

    def peek(self, ahead: int = 0) -> SyntaxTree:
        return self.tokens[min(self.index + ahead, len(self.tokens) - 1)]

    def symbol(self, ahead: int = 0) -> str:
        token = self.peek(ahead)
        return token.text if token.kind == "symbol" else ""

    def accept(self, symbol: str) -> bool:
        found = self.symbol() == symbol
        self.index += found
        return found

    def expression(self, least_power: int = 0, depth: int = 0) -> SyntaxTree:
        """Read an operand, and the operators that bind more than `least_power`."""
        if depth > MAX_DEPTH:
            self.fail(f"it nests past the limit of {MAX_DEPTH} levels")
        left = self.operand(depth + 1)
        while (power := _INFIX.get(self.symbol(), 0)) > least_power:
            keys, parts = [""], [left]
            while _INFIX.get(self.symbol()) == power:
                keys.append(self.symbol())
                self.index += 1
                from_right = keys[-1] == "^"
                parts.append(self.expression(power - from_right, depth + 1))
            left = SyntaxTree("chain", "", tuple(parts), tuple(keys), left.position)
        return left

    def operand(self, depth: int) -> SyntaxTree:
        # R prints + as its prompt on a continued line, and papers copy it.
        while self.accept("+"):
            pass
        token, symbol = self.peek(), self.symbol()
        if token.kind == "end" or symbol not in ("", "(", "[", *_PREFIX):
            self.fail("expected a term such as edges, a number, or a name in quotes")
        self.index += 1
        if symbol in _PREFIX:
            part = self.expression(_PREFIX[symbol], depth)
            return SyntaxTree("prefix", symbol, (part,), position=token.position)
        if symbol:
            tree = self.call("c", ")" if symbol == "(" else "]", token.position, depth)
            if symbol == "(" and len(tree.parts) == 1:
                tree = SyntaxTree("group", "", tree.parts, position=token.position)
        elif token.kind == "name" and self.accept("("):
            tree = self.call(token.text, ")", token.position, depth)
        else:
            tree = token
        if self.symbol() == "[":
            self.fail(
                "a formula cannot index, except as x[[1]]. Name this in variables="
            )
        return tree

    def call(self, name: str, closing: str, position: int, depth: int) -> SyntaxTree:
        keys, parts = [], []
        while not self.accept(closing):
            is_named = self.peek().kind in ("name", "text") and self.symbol(1) == "="
            keys.append(self.peek().text if is_named else "")
            self.index += 2 * is_named
            parts.append(self.expression(0, depth))
            if self.symbol() != closing and not self.accept(","):
                self.fail(f"expected ',' or {closing!r}")
        return SyntaxTree("call", name, tuple(parts), tuple(keys), position)
