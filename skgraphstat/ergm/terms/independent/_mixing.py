"""Terms that compare the attributes of a tie's two ends."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...._base import check_number, check_option
from ..._network import runs
from ...formula._arguments import (
    ALL_BUT_FIRST,
    as_flag,
    as_list,
    check_width,
    choose,
    label,
    levels_or_base,
    levels_or_keep,
    places,
)
from ...formula._syntax import SyntaxTree, read_syntax
from ...formula._values import Expression
from ...kernels._components import (
    COUNT,
    DIFFERENCE,
    HEAD,
    TAIL,
    TermComponent,
    cell_codes,
)
from .._attributes import TermData, factorize
from .._base import INDEPENDENT, BoundTerm, Term, register
from .._weights import check_table
from ._covariates import pair_covariate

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


def _cell_counts(
    names: list[str], rows: Any, columns: Any, table: np.ndarray, both_ways: bool
) -> BoundTerm:
    """Count each tie in the slot that `table` has for the levels of its two ends."""
    cells, ends = cell_codes(rows, columns, table), [TAIL, HEAD][: 1 + both_ways]
    components = [TermComponent(COUNT, end=end, cells=cells) for end in ends]
    return BoundTerm(names, components, node_keys=[rows, columns], counts=True)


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
        if levels2.shape != shape or np.asarray(levels2).dtype != bool:
            raise ValueError(f"a matrix for levels2 must be logical, of shape {shape}.")
        levels2 = np.asarray(levels2)[a, b]
    kept = choose(names, levels2)
    table = np.full(shape, -1)
    table[a, b] = places(kept, len(names))
    if is_symmetric:
        table[b, a] = table[a, b]
    both_ways = not (is_symmetric or data.network.directed)
    names = [form.replace("{}", names[k], 1) for k in kept]
    return _cell_counts(names, rows, columns, table, both_ways)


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


def _difference(
    name: str, values: np.ndarray, factors: Any, power: float, most: float = np.inf
) -> BoundTerm:
    """Sum a power of the gap between the ends, times the factor for its sign."""
    numbers = np.concatenate([values, [power, most], factors])
    component = TermComponent(DIFFERENCE, numbers=numbers)
    return BoundTerm([name], [component], node_keys=[values])


@register()
class absdiff(Term):
    """The sum over ties of the absolute difference in a numeric attribute.

    >>> statistics(G, absdiff("age")).to_dict()
    {'absdiff.age': 80.0}
    """

    attr: Any
    pow: float = 1

    def bind(self, data: TermData) -> BoundTerm:
        check_number("pow", self.pow, 0, 100, strict=True)
        name, values = data.numeric(self.attr)
        name = f"absdiff{'' if self.pow == 1 else label(self.pow)}.{name}"
        return _difference(name, values, [1, 1, 1], self.pow)


@register()
class smalldiff(Term):
    """The number of ties whose ends differ by at most `cutoff`.

    >>> statistics(G, smalldiff("age", 10)).to_dict()
    {'smalldiff.age10': 2.0}
    """

    attr: Any
    cutoff: float

    def bind(self, data: TermData) -> BoundTerm:
        check_number("cutoff", self.cutoff, 0, np.inf)
        name, values = data.numeric(self.attr)
        name = f"smalldiff.{name}{label(self.cutoff)}"
        return replace(
            _difference(name, values, [1, 1, 1], 0, self.cutoff), counts=True
        )


_DIRECTIONS = {
    "t-h": 1,
    "tail-head": 1,
    "b1-b2": 1,
    "h-t": -1,
    "head-tail": -1,
    "b2-b1": -1,
}
# What becomes of a difference of -1 and of 1.
_SIGN_ACTIONS = {
    "identity": (-1, 1),
    "abs": (1, 1),
    "posonly": (0, 1),
    "negonly": (-1, 0),
}


@register()
class diff(Term):
    """The sum over ties of the sender's numeric attribute less the receiver's.

    In an undirected graph, the sender is the node of the first mode, or else the node
    that comes first. A power of zero gives the difference's sign.

    >>> statistics(G, diff("age", dir="h-t")).to_dict()
    {'diff.h-t.age': 80.0}
    """

    attr: Any
    pow: float = 1
    dir: str = "t-h"
    sign_action: str = "identity"

    def bind(self, data: TermData) -> BoundTerm:
        check_option("dir", self.dir, _DIRECTIONS)
        check_option("sign.action", self.sign_action, _SIGN_ACTIONS)
        signs = np.array(_SIGN_ACTIONS[self.sign_action])
        check_number("pow", self.pow, 0, 100)
        if signs.min() < 0 and self.pow % 1:
            raise ValueError("pow must be whole, since a difference may be negative.")
        name, values = data.numeric(self.attr)
        words = [f"diff{'' if self.pow == 1 else label(self.pow)}"]
        words += [self.sign_action] * (self.sign_action != "identity")
        words += [self.dir] * (self.sign_action != "abs")
        name, values = ".".join([*words, name]), values * _DIRECTIONS[self.dir]
        below, above = signs ** (self.pow or 1)
        part = _difference(name, values, [below, 0, above], self.pow)
        network = data.network
        if network.directed or below == above:
            return part
        if network.modes is not None:
            slots = data.nodes_on("b1") - 1
            each_end = [
                replace(part.components[0], end=e, slots=slots) for e in (TAIL, HEAD)
            ]
            return replace(part, components=each_end, node_keys=[values, slots])
        check_table(int(network.sizes @ network.sizes), 'use sign.action="abs"')
        matrices = []
        for own in np.split(values, network.starts[1:-1]):
            gaps = np.triu(own[:, None] - own)
            upper = (below * (gaps < 0) + above * (gaps > 0)) * abs(gaps) ** self.pow
            matrices.append(upper + upper.T)
        return pair_covariate(name, matrices, network)


@register()
class absdiffcat(Term):
    """The number of ties at each nonzero difference in a numeric attribute.

    >>> statistics(G, absdiffcat("~age/10")).to_dict()
    {'absdiff.age/10.1': 1.0, 'absdiff.age/10.2': 2.0, 'absdiff.age/10.3': 1.0}
    """

    attr: Any
    base: Any = None
    levels: Any = None

    def bind(self, data: TermData) -> BoundTerm:
        name, values = data.numeric(self.attr)
        distinct, codes = np.unique(values, return_inverse=True)
        check_width(len(distinct) - 1)
        gaps, cells = np.unique(abs(distinct[:, None] - distinct), return_inverse=True)
        ranks, labels = factorize(pd.Series(gaps[1:]))
        everyone = np.ones(len(ranks), dtype=bool)
        factor = data.as_fitted(
            f"the difference in {name}", ranks, labels, everyone, ""
        )
        slots, labels = factor.slots(levels_or_base(self.levels, self.base))
        table = np.append(-1, slots)[cells].reshape(len(distinct), -1)
        names = [f"absdiff.{name}.{text}" for text in labels]
        return _cell_counts(names, codes, codes, table, False)
