"""Read a formula in R's or Python's spelling. Nothing in it is ever evaluated.

formula = [[network] "~"] product {"+" product}
product = factor {(":" | "*") factor}
factor  = name ["(" [argument {"," argument}] ")"] | "(" formula ")"

An argument is a value, or an `Expression` if it needs the graph. A class can read an
argument in its own way, with a static method ``read_<argument>(reader, tree)``.
"""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from ._arguments import MAX_COLUMNS, nearest
from ._statnet import NO_VALUED_TIES, VALUED_ARGUMENTS, reason_for_lacking
from ._syntax import MAX_DEPTH, SyntaxTree, fail_at, read_syntax
from ._values import CONSTANTS, Expression, check_functions, compute

INTERACTION = ":"  # the name under which `known` has the class of products
_RENAMED = {"attrname": "attr", "lambda": "decay", "gamma": "decay", "alpha": "decay"}
_RENAMED |= {"from": "from_"}


def parse_formula(source: str, known: Mapping[str, type]) -> list[Any]:
    """Return the terms of a formula, built from the classes that `known` names."""
    return FormulaReader(source, known).terms(read_syntax(source))


@dataclass(frozen=True)
class FormulaReader:
    """Builds terms and their arguments from the syntax tree of `source`."""

    source: str
    known: Mapping[str, type]

    def fail(self, tree: SyntaxTree, problem: str) -> NoReturn:
        fail_at(self.source, tree.position, problem)

    def terms(self, tree: SyntaxTree) -> list[Any]:
        """Read a sum of terms, with or without a tilde before it."""
        if tree.kind == "group" or (tree.kind, tree.text) == ("prefix", "~"):
            return self.terms(tree.parts[0])
        if tree.kind != "chain":
            return [self.term(tree)]
        if tree.operator == "~":
            self.fail(tree, "give only the formula, such as 'net ~ edges'")
        if set(tree.keys) == {"", "+"}:
            return [term for part in tree.parts for term in self.terms(part)]
        terms = self.terms(tree.parts[0])
        for count, (key, part) in enumerate(list(tree.items())[1:]):
            if key == "+":
                continue
            if key not in ":*" or INTERACTION not in self.known:
                self.fail(part, f"expected + before this, and not {key}")
            if count > MAX_DEPTH or _size(terms) > MAX_COLUMNS:
                self.fail(part, "this product is past the limit. Multiply fewer terms")
            right = self.terms(part)
            product = self.known[INTERACTION](terms, right)
            terms = [product] if key == ":" else [*terms, *right, product]
        return terms

    def term(self, tree: SyntaxTree) -> Any:
        """Read one term, and match its arguments as R does."""
        name = tree.text
        if tree.kind not in ("name", "call"):
            self.fail(tree, "expected a term, such as edges")
        if name not in self.known or name == INTERACTION:
            unknown = f"{name!r} is not a term. {nearest(name, self.known)}"
            self.fail(tree, reason_for_lacking(name) or unknown)
        cls = self.known[name]
        parameters = inspect.signature(cls).parameters
        given: dict[str, SyntaxTree] = {}
        for key, part in tree.items():
            if key:
                key = self._parameter(tree, key, list(parameters))
                if key in given:
                    self.fail(part, f"{key} is given twice")
                given[key] = part
        # Unnamed arguments fill the parameters that the named ones leave.
        unnamed = [part for key, part in tree.items() if not key]
        free = [key for key in parameters if key not in given]
        given |= zip(free, unnamed, strict=False)
        needed = [p.name for p in parameters.values() if p.default is p.empty]
        if len(unnamed) > len(free) or not given.keys() >= set(needed):
            takes = ", ".join(parameters) or "no arguments"
            needs = f", and needs {', '.join(needed)}" if needed else ""
            self.fail(tree, f"{name} takes {takes}{needs}")
        readers = {k: getattr(cls, f"read_{k}", FormulaReader.value) for k in given}
        return cls(**{key: readers[key](self, part) for key, part in given.items()})

    def _parameter(self, tree: SyntaxTree, key: str, parameters: list[str]) -> str:
        """Return the parameter that `key` names, in full or by its first letters."""
        names = {old: new for old, new in _RENAMED.items() if new in parameters}
        names |= {name: name for name in parameters}
        spelled = key.replace(".", "_")
        if spelled in names:
            return names[spelled]
        found = sorted({new for old, new in names.items() if old.startswith(spelled)})
        if len(found) == 1:
            return found[0]
        if found:
            self.fail(tree, f"{key} could be {' or '.join(found)}. Write it in full")
        if key in VALUED_ARGUMENTS:
            self.fail(tree, f"{tree.text}({key}=...) {NO_VALUED_TIES}")
        hint = nearest(key, parameters)
        self.fail(tree, f"{tree.text} has no argument {key!r}. {hint}".strip())

    def value(self, tree: SyntaxTree) -> Any:
        """Compute an argument now, or return an `Expression` if it needs the graph."""
        if tree.kind == "name" and self.source[tree.position] == "`":
            return tree.text
        try:
            check_functions(tree)
            if set(tree.names()) <= CONSTANTS.keys():
                return compute(tree)
        except ValueError as error:
            self.fail(tree, str(error))
        return Expression(tree)


def _size(terms: list[Any]) -> int:
    """Count the terms, and those within products, which double with each ``*``."""
    return sum(getattr(term, "n_factors", 1) for term in terms)
