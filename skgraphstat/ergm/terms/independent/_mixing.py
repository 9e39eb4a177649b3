"""Terms that count ties by the levels of their two ends."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..._network import runs
from ...formula._arguments import (
    ALL_BUT_FIRST,
    as_flag,
    as_list,
    check_width,
    choose,
    factorize,
    levels_or_base,
    levels_or_keep,
    places,
)
from ...formula._syntax import SyntaxTree, read_syntax
from ...formula._values import Expression
from ...kernels._components import (
    COUNT,
    HEAD,
    TAIL,
    TermComponent,
    cell_codes,
)
from .._attributes import TermData
from .._base import INDEPENDENT, BoundTerm, Term, register

_MANY_LEVELS = 128  # the sampler tabulates pairs of levels up to about this many


@dataclass(frozen=True)
class AttributeMatch:
    """The restriction of a count to nodes that match on an attribute, if any."""

    suffixes: list[str]
    within: np.ndarray | None = None
    slots: np.ndarray | None = None

    @classmethod
    def on(
        cls, data: TermData, attr: Any, diff: Any, levels: Any, pool: bool = False
    ) -> "AttributeMatch":
        """Match on the chosen levels. With `pool`, all the others are one more."""
        diff = as_flag("diff", diff)
        if attr is None:
            if diff or levels is not None:
                raise ValueError("diff and levels need an attribute.")
            return cls([""])
        factor = data.factor(attr)
        if diff:
            slots, labels = factor.slots(levels)
            suffixes = [f".{factor.name}.{text}" for text in labels]
            return cls(suffixes, factor.codes, slots)
        codes = factor.only(levels)
        skipped = None if pool or levels is None else np.minimum(codes, 0)
        return cls([f".{factor.name}"], codes, skipped)

    @property
    def keys(self) -> list[np.ndarray]:
        return [] if self.within is None else [self.within]

    def component(self, kind: int, **fields: Any) -> TermComponent:
        return TermComponent(kind, within=self.within, slots=self.slots, **fields)

    def count(
        self, name: str, components: list[TermComponent], reach: float = INDEPENDENT
    ) -> BoundTerm:
        names = [name + suffix for suffix in self.suffixes]
        keys = self.keys if reach == INDEPENDENT else []  # distant pairs close nothing
        return BoundTerm(names, components, reach=reach, node_keys=keys, counts=True)

    def ties(self, data: TermData, name: str) -> BoundTerm:
        """Count the matching ties.

        Where levels are many and small, there are fewer matching pairs than pairs of
        levels. The pairs are then listed, as those of a sparse covariate are.
        """
        part = self.count(name, [self.component(COUNT)])
        if self.within is None:
            return part
        groups = data.network.membership * (self.within.max() + 2) + self.within + 1
        order = np.argsort(groups, kind="stable")
        stops = np.searchsorted(groups[order], groups[order], side="right")
        later = stops - np.arange(len(order)) - 1
        n_levels = len(np.unique(self.within))
        if n_levels <= _MANY_LEVELS or later.sum() > n_levels**2:
            return part
        pairs = np.column_stack(
            [np.repeat(order, later), order[runs(stops - later, later)]]
        )
        pattern = np.concatenate([pairs, pairs[:, ::-1]])
        return replace(part, node_keys=[], pattern=pattern)


@register("match")
class nodematch(Term):
    """The number of ties whose ends have the same level of an attribute.

    >>> statistics(G, nodematch("team")).to_dict()
    {'nodematch.team': 3.0}
    """

    attr: Any
    diff: bool = False
    keep: Any = None
    levels: Any = None

    def bind(self, data: TermData) -> BoundTerm:
        if self.attr is None:
            raise ValueError("it needs an attribute's name.")
        levels = levels_or_keep(self.levels, self.keep)
        return AttributeMatch.on(data, self.attr, self.diff, levels).ties(
            data, "nodematch"
        )


def cell_counts(
    names: list[str], rows: Any, columns: Any, table: np.ndarray, both_ways: bool
) -> BoundTerm:
    """Count each tie in the slot that `table` has for the levels of its two ends."""
    cells, ends = cell_codes(rows, columns, table), [TAIL, HEAD][: 1 + both_ways]
    components = [TermComponent(COUNT, end=end, cells=cells) for end in ends]
    return BoundTerm(names, components, node_keys=[rows, columns], counts=True)


def _pooled_cells(names: list[str], marks: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Return the slot of each cell, and the names of the slots.

    Cells that are marked with the same text share a slot. A cell that is marked "" has
    its own, and one that is not marked has none.
    """
    if not all(isinstance(mark, str) or pd.isna(mark) for mark in marks):
        raise ValueError("a matrix for levels2 must hold TRUE and FALSE, or text.")
    is_alone = marks == ""
    is_pooled = ~(is_alone | pd.isna(marks))
    slots = np.full(len(names), -1)
    slots[is_pooled], labels = factorize(pd.Series(marks[is_pooled]))
    slots[is_alone] = len(labels) + np.arange(is_alone.sum())
    return slots, labels + list(itertools.compress(names, is_alone))


def _mixing(
    data: TermData, first: Any, second: Any, levels2: Any, joint: str, form: str
) -> BoundTerm:
    """Count the ties in the cells of a mixing matrix, which are listed by column.

    `first` and `second` are the slots and labels of its rows and its columns. If they
    are one object and the graph is undirected, only the upper triangle is listed.
    """
    (rows, row_labels), (columns, column_labels) = first, second
    is_symmetric = first is second and not data.network.directed
    shape = len(row_labels), len(column_labels)
    check_width(shape[0] * shape[1] // (1 + is_symmetric))
    listed = np.ones(shape, dtype=bool)
    b, a = np.nonzero((np.triu(listed) if is_symmetric else listed).T)
    names = [
        row_labels[i] + joint + column_labels[j] for i, j in zip(a, b, strict=True)
    ]
    if getattr(levels2, "ndim", 0) == 2:
        if levels2.shape != shape:
            raise ValueError(f"a matrix for levels2 must have the shape {shape}.")
        marks = np.asarray(levels2)
        marks = np.where(marks, "", np.array(None)) if marks.dtype == bool else marks
        if is_symmetric:  # either triangle may mark a cell
            marks = np.where(pd.isna(marks), marks.T, marks)
        slots, names = _pooled_cells(names, marks[a, b])
    else:
        kept = choose(names, levels2)
        slots, names = places(kept, len(names)), [names[k] for k in kept]
    table = np.full(shape, -1)
    table[a, b] = slots
    if is_symmetric:
        table[b, a] = table[a, b]
    both_ways = not (is_symmetric or data.network.directed)
    names = [form.replace("{}", name, 1) for name in names]
    return cell_counts(names, rows, columns, table, both_ways)


def _sides(data: TermData) -> tuple[str, str]:
    """Return the sides whose nodes are the rows and the columns of a mixing matrix."""
    is_two_mode = data.network.modes is not None and not data.network.directed
    return ("b1", "b2") if is_two_mode else ("", "")


@register()
class nodemix(Term):
    """The number of ties between each pair of levels of an attribute but the first.

    >>> statistics(G, nodemix("team")).to_dict()
    {'mix.team.a.b': 2.0, 'mix.team.b.b': 0.0}
    """

    attr: Any
    base: Any = None
    b1levels: Any = None
    b2levels: Any = None
    levels: Any = None
    levels2: Any = ALL_BUT_FIRST

    def bind(self, data: TermData) -> BoundTerm:
        factor = data.factor(self.attr, _sides(data)[0])
        if _sides(data)[0]:
            if self.levels is not None:
                raise ValueError("on a two-mode graph, use b1levels and b2levels.")
            first = factor.slots(self.b1levels)
            second = data.factor(self.attr, "b2").slots(self.b2levels)
        elif self.b1levels is None and self.b2levels is None:
            first = second = factor.slots(self.levels)
        else:
            raise ValueError("b1levels and b2levels need two modes. Write levels=.")
        base = None if as_list(self.base) == [0] else self.base
        levels2 = levels_or_base(self.levels2, base)
        return _mixing(data, first, second, levels2, ".", f"mix.{factor.name}.{{}}")


@register()
class mm(Term):
    """The cells of the mixing matrix of one attribute or two, but the first.

    >>> statistics(G, mm("team")).to_dict()
    {'mm[team=a,team=b]': 2.0, 'mm[team=b,team=b]': 0.0}
    """

    attrs: Any
    levels: Any = None
    levels2: Any = -1

    def bind(self, data: TermData) -> BoundTerm:
        attrs, levels = self.attrs, self.levels
        if isinstance(attrs, str) and "~" in attrs:
            attrs = Expression(read_syntax(f"({attrs})").parts[0])
        sides = [attrs] * 2
        if isinstance(attrs, Expression):
            trees = attrs.tree.parts[0], attrs.tree.parts[-1]
            sides = [Expression(SyntaxTree("prefix", "~", (tree,))) for tree in trees]
        chosen = [levels] * 2
        if isinstance(levels, Expression):
            chosen = [data.value(levels.tree.parts[k]) for k in (0, -1)]
        first, second = map(self._margin, [data] * 2, sides, chosen, _sides(data))
        if first[1] == second[1] and not _sides(data)[0]:
            second = first
        return _mixing(data, first, second, self.levels2, ",", "mm[{}]")

    @staticmethod
    def _margin(data: TermData, attr: Any, levels: Any, side: str) -> Any:
        if repr(attr) == "~.":
            return data.nodes_on(side) - 1, ["."]
        factor = data.factor(attr, side)
        slots, labels = factor.slots(levels)
        return slots, [f"{factor.name}={text}" for text in labels]
