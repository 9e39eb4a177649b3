"""The operator whose coefficients vary from graph to graph, as in ergm.multi."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd

from ...formula._arguments import I, factorize, nearest
from ...formula._linear_model import LinearPredictors, NamedColumns
from ...formula._syntax import SyntaxTree, read_syntax
from ...formula._values import CONSTANTS, Expression
from .._attributes import TermData
from .._base import BoundTerm, Term, bind, register
from .._compose import empty_by_graph, join, multiply
from ..independent._nodes import graph_values
from ._wrapper import TermWrapper, prefixed


@register()
class N(TermWrapper):
    """Terms whose coefficients are linear in values of each graph.

    The values are `n`, the graph's size; ``.NetworkID``, its position from 1; and the
    entries of ``G.graph``.

    >>> statistics(G, N("edges", "~log(n)")).round(3).to_dict()
    {'N(1)~edges': 5.0, 'N(log(n))~edges': 6.931}
    """

    lm: Any = None
    subset: Any = None
    offset: Any = None
    label: Any = None

    _per_graph = "lm", "subset", "offset"
    _earlier = cast(Sequence[Term], ())  # the inner terms before this, once expanded
    at_risk: ClassVar[int | None] = None  # the previous state of the pairs it acts on

    @staticmethod
    def counted(part: BoundTerm, data: TermData) -> BoundTerm:
        """Return the statistics of each graph. The temporal operators change them."""
        return part

    @staticmethod
    def read_lm(reader: Any, tree: SyntaxTree) -> Expression:
        return Expression(tree)  # it has a language of its own

    def predictors(self) -> LinearPredictors:
        model = LinearPredictors.read(_tree("lm", "1" if self.lm is None else self.lm))
        given = [] if self.offset is None else [_tree("offset", self.offset)]
        return replace(model, offsets=model.offsets + given)

    def expand(self) -> list[Term]:
        terms = super().expand()
        inner = [term.formula for term in terms if isinstance(term, N)]
        return [
            term.altered(_earlier=[*self._earlier, *inner[:k]])
            for k, term in enumerate(terms)
        ]

    def wrap(self, part: BoundTerm, data: TermData) -> BoundTerm:
        model, values = self.predictors(), GraphLevelValues(data, self.subset)
        label = "" if self.label is None else f"{self.label},"
        design = [
            (f"{self.term_name}({label}{name})", x * values.kept)
            for name, x in model.design(len(values.kept), values.columns)
        ]
        if not model.offsets:
            return by_graph(self.counted(part, data), design, data)
        # As in ergm.multi, each statistic has one more column, with a coefficient of 1.
        design.append(("", values.kept * sum(map(values.numbers, model.offsets))))
        part = by_graph(self.counted(join([part], data.network), data), design, data)
        is_free = np.arange(1, len(part.names) + 1) % len(design) > 0
        numbers = itertools.count(
            1 + sum(len(bind(x, data).names) for x in self._earlier)
        )
        names = [
            name if free else f"offset{next(numbers)}"
            for name, free in zip(part.names, is_free, strict=True)
        ]
        return replace(part, names=names, offset=1.0 * ~is_free, is_free=is_free)


def by_graph(part: BoundTerm, design: NamedColumns, data: TermData) -> BoundTerm:
    """Multiply each graph's statistics by each of its predictors.

    A predictor's name becomes the prefix of its statistics.
    """
    if not design:
        raise ValueError("its predictors have no columns left. Keep the intercept.")
    matrix = np.column_stack([values for _, values in design])
    if matrix.shape[1] == 1 and (matrix == 1).all():
        return prefixed(part, design[0][0])
    decay = part.decay if np.isin(matrix, (0, 1)).all() and len(design) == 1 else None
    inner = part if decay is None else replace(part, decay=None)
    names = [f"{prefix}~{name}" for name in part.names for prefix, _ in design]
    product = multiply(graph_values(data, design), inner, names, data.network)
    empty = empty_by_graph(part, data.network)[:, :, None] * matrix[:, None]
    counts = part.counts and bool((matrix >= 0).all())
    return replace(
        product, empty=empty.reshape(len(matrix), -1), counts=counts, decay=decay
    )


def _tree(name: str, value: Any) -> SyntaxTree:
    """Return the right side of a formula, which may also be text or a constant."""
    if isinstance(value, Expression):
        tree = value.tree
    elif np.isscalar(value):
        tree = read_syntax(str(value))
    else:
        raise ValueError(
            f"{name} must be a formula such as ~log(n); got {value!r:.60}."
        )
    return tree.parts[-1] if tree.operator == "~" else tree


class GraphLevelValues:
    """Computes expressions with one value for each graph of a subset."""

    def __init__(self, data: TermData, subset: Any) -> None:
        self.data, self.kept = data, np.ones(len(data.network.graphs), dtype=bool)
        if subset is not None:
            chosen = self.numbers(_tree("subset", subset))
            if not np.isin(chosen, (0, 1)).all():
                raise ValueError("subset must be a condition, such as ~n > 3.")
            self.kept = chosen == 1

    def columns(self, tree: SyntaxTree) -> tuple[NamedColumns, bool]:
        """Return a variable's column, or one for each level, and whether a factor."""
        name, column = tree.written(" "), self._compute(tree)
        if column.dtype.kind in "iuf":
            return [(name, self.numbers(tree))], False
        codes, labels = factorize(column)
        if column.dtype.kind == "b":
            codes, labels = column.to_numpy(int), ["FALSE", "TRUE"]
        factor = self.data.as_fitted(name, codes, labels, self.kept, "graphs")
        slots, labels = factor.slots(None)
        return [
            (name + text, 1.0 * (slots == k)) for k, text in enumerate(labels)
        ], True

    def numbers(self, tree: SyntaxTree) -> np.ndarray:
        values, column = np.zeros(len(self.kept)), self._compute(tree)
        values[self.kept] = column if column.dtype.kind in "biuf" else np.nan
        if not np.isfinite(values).all():
            where = self.data.where(int(np.isfinite(values).argmin()))
            raise ValueError(f"{tree.written(' ')} is not a finite number for {where}.")
        return values

    def _compute(self, tree: SyntaxTree) -> pd.Series:
        values, size = self.data.compute(tree, self._look_up, "graphs"), self.kept.sum()
        values = values.values if isinstance(values, I) else values
        if np.shape(values) not in ((), (1,), (size,)) or np.any(pd.isna(values)):
            raise ValueError(f"{tree.written(' ')} must have one value for each graph.")
        return pd.Series(
            values if np.shape(values) == (size,) else np.resize(values, size)
        )

    def _look_up(self, name: str) -> Any:
        network, variables = self.data.network, self.data.variables
        graphs, indexes = network.graphs, np.flatnonzero(self.kept)
        self.data.graph_level.add(name)
        if name == ".NetworkID":
            return indexes + 1
        if not any(name in graph.graph_data for graph in graphs):
            if name == "n" and name not in variables:
                return network.sizes[indexes]
            if name in variables or name in CONSTANTS:
                value = self.data.value(SyntaxTree("name", name))
                is_each = np.shape(value) == self.kept.shape
                return np.asarray(value)[indexes] if is_each else value
        values = [graphs[k].graph_data.get(name) for k in indexes]
        for index, value in zip(indexes, values, strict=True):
            if not np.isscalar(value) or pd.isna(value):
                raise ValueError(
                    f"{self.data.where(int(index))} has no value {name!r}. "
                    f"{nearest(name, ['n', *graphs[index].graph_data])} Store it in "
                    f"G.graph[{name!r}], or leave that graph out with subset=."
                )
        return np.array(values)
