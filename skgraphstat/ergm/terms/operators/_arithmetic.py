"""Products and weighted sums of terms."""

from typing import Any

import numpy as np

from ...formula._arguments import I, as_list
from ...formula._parser import INTERACTION, FormulaReader
from ...formula._syntax import SyntaxTree
from ...formula._values import Expression
from .._attributes import TermData
from .._base import INDEPENDENT, BoundTerm, Term, as_terms, bind, expand, register
from .._compose import join, multiply, transform


def _bind_all(formula: Any, data: TermData) -> BoundTerm:
    return join([bind(term, data) for term in expand(as_terms(formula))], data.network)


@register(INTERACTION)
class Interaction(Term):
    """The products of dyad-independent change statistics; in a formula, ``a:b``.

    >>> statistics(G, Interaction("edges", 'nodecov("age")')).to_dict()
    {'edges:nodecov.age': 380.0}
    """

    first: Any
    second: Any
    read_first = read_second = staticmethod(FormulaReader.terms)

    @property
    def n_factors(self) -> int:
        terms = as_terms([self.first, self.second])
        return sum(getattr(term, "n_factors", 1) for term in terms)

    def bind(self, data: TermData) -> BoundTerm:
        first, second = _bind_all(self.first, data), _bind_all(self.second, data)
        if max(first.reach, second.reach) != INDEPENDENT:
            raise ValueError(
                "only dyad-independent terms can be multiplied, since other products "
                "are not the change in any statistic. To count a dependent term among "
                'some ties, use F(~triangle, ~nodematch("a")).'
            )
        names = [f"{a}:{b}" for b in second.names for a in first.names]
        return multiply(first, second, names, data.network)


@register()
class Sum(Term):
    """The sum of several formulas' statistics, each formula with its weights.

    Weights are a number, one for each statistic, a matrix with a column for each,
    "sum" or "mean". In a formula they stand before the tilde, as in
    ``Sum(list(~edges, 2 ~ triangle), "both")``.

    >>> statistics(G, Sum(["edges", (2, "triangle")], "both")).to_dict()
    {'Sum~both': 9.0}
    """

    formulas: Any
    label: Any

    @staticmethod
    def read_formulas(reader: FormulaReader, tree: SyntaxTree) -> list[Any]:
        is_list = tree.kind == "call" and tree.text in ("c", "list")
        return [
            (reader.value(item.parts[0]), reader.terms(item.parts[-1]))
            if (item.kind, item.operator) == ("chain", "~")
            else (1, reader.terms(item))
            for item in (tree.parts if is_list else [tree])
        ]

    def bind(self, data: TermData) -> BoundTerm:
        given = self.formulas if isinstance(self.formulas, list) else [self.formulas]
        pairs = [item if isinstance(item, tuple) else (1, item) for item in given]
        parts = [_bind_all(formula, data) for _, formula in pairs]
        matrices = [
            _as_matrix(
                data.value(x.tree) if isinstance(x, Expression) else x, len(part.names)
            )
            for (x, _), part in zip(pairs, parts, strict=True)
        ]
        if len(heights := {len(matrix) for matrix in matrices}) != 1:
            raise ValueError("its formulas must give equally many statistics.")
        is_bare, height = isinstance(self.label, I), heights.pop()
        labels = as_list(self.label.values if is_bare else self.label)
        if len(labels) == 1 and height > 1:
            labels = [f"{labels[0]}{k + 1}" for k in range(height)]
        if len(labels) != height:
            raise ValueError(f"label must be one name, or {height}.")
        names = [f"{'' if is_bare else 'Sum~'}{text}" for text in labels]
        network = data.network
        return transform(join(parts, network), np.hstack(matrices), names, network)


def _as_matrix(weights: Any, width: int) -> np.ndarray:
    if isinstance(weights, str) and weights in ("sum", "mean"):
        return np.full((1, width), 1 if weights == "sum" else 1 / width)
    matrix = np.asarray(weights)
    if matrix.dtype.kind in "biuf" and np.isfinite(matrix).all():
        if matrix.shape in ((), (1,), (width,)):
            return np.eye(width) * matrix
        if matrix.shape[1:] == (width,):
            return matrix.astype(float)
    raise ValueError(
        f"the weights of a formula with {width} statistics must be a number, {width} "
        f'numbers, a matrix with {width} columns, "sum" or "mean".'
    )
