"""The base class of operators that act on each of their terms apart."""

from dataclasses import replace
from typing import Any

from ...formula._parser import FormulaReader
from .._attributes import TermData
from .._base import BoundTerm, Term, as_terms, bind, expand, offset
from .._compose import join


class TermWrapper(Term):
    """An operator such that ``Op(~a + b)`` is ``Op(~a) + Op(~b)``.

    A subclass gives `wrap`. Each inner term becomes a term of the model, so that it
    keeps its own decay or offset, and an independent one is still known to be so.
    """

    formula: Any
    read_formula = staticmethod(FormulaReader.terms)

    def wrap(self, part: BoundTerm, data: TermData) -> BoundTerm:
        """Return the operator's statistics, given those of one inner term."""
        raise NotImplementedError

    def expand(self) -> list[Term]:
        return [
            inner.altered(term=self.altered(formula=inner.term))
            if isinstance(inner, offset)
            else self.altered(formula=inner)
            for inner in expand(as_terms(self.formula))
        ]

    def bind(self, data: TermData) -> BoundTerm:
        parts = [bind(inner, data) for inner in as_terms(self.formula)]
        return self.wrap(
            parts[0] if len(parts) == 1 else join(parts, data.network), data
        )

    @property
    def innermost(self) -> Term:
        return as_terms(self.formula)[0].innermost

    def at_decay(self, decay: float) -> Term:
        return self.altered(formula=as_terms(self.formula)[0].at_decay(decay))


def prefixed(part: BoundTerm, prefix: str) -> BoundTerm:
    """Name the statistics as ergm names those inside an operator."""
    return replace(part, names=[f"{prefix}~{name}" for name in part.names])
