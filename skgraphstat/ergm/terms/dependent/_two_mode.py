"""Two-mode terms that count stars by the attributes of their centres and leaves."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ...._base import check_number
from ...formula._arguments import (
    as_counts,
    as_flag,
    check_width,
    choose,
    levels_or_base,
    levels_or_keep,
    places,
)
from ...kernels._components import (
    ALL,
    DEGREES,
    HEAD,
    TAIL,
    TermComponent,
    cell_codes,
)
from .._attributes import TermData
from .._base import ANYWHERE, BoundTerm, Term, register
from .._weights import binomials, possible_counts
from ._partners import partner_sum

_OPPOSITE = {"b1": "b2", "b2": "b1"}


def _leaf_counts(
    centres: np.ndarray,
    leaves: np.ndarray,
    table: np.ndarray,
    weights: Any,
    **fields: Any,
) -> list[TermComponent]:
    """Sum `weights` over each centre's count of leaves that are like the tie's leaf.

    `table` has the column for each slot of a centre and of a leaf.
    """
    cells, fields = cell_codes(centres, leaves, table), {"groups": leaves} | fields
    return [
        TermComponent(DEGREES, end=end, numbers=weights, cells=cells, **fields)
        for end in (TAIL, HEAD)
    ]


def _stars(names: list[str], components: list[TermComponent]) -> BoundTerm:
    return BoundTerm(names, components, reach=ANYWHERE, counts=True)


class _ModeMatchTerm(Term):
    attr: Any
    diff: bool = False
    keep: Any = None
    alpha: float = 1
    beta: float = 1
    side: ClassVar[str]

    def matched(self, data: TermData, by: Any, levels: Any) -> BoundTerm:
        check_number("alpha", self.alpha, 0, 1)
        check_number("beta", self.beta, 0, 1)
        factor = data.factor(self.attr, self.side)
        levels = levels_or_keep(levels, self.keep)
        names, codes = [f"{self.term_name}.{factor.name}"], factor.only(levels)
        leaves = np.minimum(codes, 0)
        if as_flag("diff", self.diff):
            leaves, labels = factor.slots(levels)
            names = [f"{names[0]}.{text}" for text in labels]
        counts = possible_counts(data)
        if self.alpha != 1:
            if self.beta != 1 or by is not None:
                raise ValueError(
                    "alpha cannot be combined with beta or a second attribute."
                )
            weights = (counts > 0) * counts ** float(self.alpha)
            part = partner_sum(data, ALL, "OTP", names[:1], weights)
            return _stars(
                names, [replace(c, slots=leaves, groups=codes) for c in part.components]
            )
        centres, suffixes = data.nodes_on(_OPPOSITE[self.side]) - 1, [""]
        if by is not None:
            centres, labels = data.factor(by, _OPPOSITE[self.side]).slots(None)
            suffixes = [f".{text}" for text in labels]
        check_width(len(names) * len(suffixes))
        table = np.arange(len(names) * len(suffixes)).reshape(-1, len(suffixes)).T
        weights = (counts > 1) * counts * abs(counts - 1.0) ** self.beta / 2
        components = _leaf_counts(centres, leaves, table, weights, groups=codes)
        return _stars([name + end for name in names for end in suffixes], components)


@register()
class b1nodematch(_ModeMatchTerm):
    """The number of two-paths between first-mode nodes of the same level.

    >>> statistics(G, b1nodematch("team")).to_dict()
    {'b1nodematch.team': 3.0}
    """

    byb2attr: Any = None
    levels: Any = None
    side = "b1"

    def bind(self, data: TermData) -> BoundTerm:
        return self.matched(data, self.byb2attr, self.levels)


@register()
class b2nodematch(_ModeMatchTerm):
    """The number of two-paths between second-mode nodes of the same level.

    >>> statistics(G, b2nodematch("team")).to_dict()
    {'b2nodematch.team': 2.0}
    """

    byb1attr: Any = None
    levels: Any = None
    side = "b2"

    def bind(self, data: TermData) -> BoundTerm:
        return self.matched(data, self.byb1attr, self.levels)


class _StarMixTerm(Term):
    k: Any
    attr: Any
    base: Any = None
    diff: bool = True
    side: ClassVar[str]

    def bind(self, data: TermData) -> BoundTerm:
        sizes = as_counts("k", self.k, 1)
        if len(sizes) > 1:
            raise ValueError("k must be a single number. Write a term for each size.")
        factor = data.factor(self.attr, self.side)
        centres, names = factor.slots(None)
        leaves, labels = data.factor(self.attr, _OPPOSITE[self.side]).slots(None)
        cells = np.arange(len(names))[:, None] + np.zeros(len(labels), dtype=int)
        if as_flag("diff", self.diff):
            check_width(cells.size)
            order: Any = "F" if self.side == "b1" else "C"  # the first mode is fastest
            cells = np.arange(cells.size).reshape(cells.shape, order=order)
            pairs = [[f"{centre}.{leaf}" for leaf in labels] for centre in names]
            names = np.ravel(pairs, order).tolist()
        kept = choose(names, levels_or_base(None, self.base))
        table = places(kept, len(names))[cells]
        names = [f"{self.term_name}.{sizes[0]}.{factor.name}.{names[k]}" for k in kept]
        return _stars(
            names, _leaf_counts(centres, leaves, table, binomials(data, sizes))
        )


@register()
class b1starmix(_StarMixTerm):
    """The stars around first-mode nodes whose leaves share a level, by both levels.

    >>> statistics(G, b1starmix(2, "team")).to_dict()
    {'b1starmix.2.team.a.a': 0.0, 'b1starmix.2.team.a.b': 2.0}
    """

    side = "b1"


@register()
class b2starmix(_StarMixTerm):
    """The stars around second-mode nodes whose leaves share a level, by both levels.

    >>> statistics(G, b2starmix(2, "team")).to_dict()
    {'b2starmix.2.team.a.a': 1.0, 'b2starmix.2.team.b.a': 2.0}
    """

    side = "b2"


class _TwoStarTerm(Term):
    b1attr: Any
    b2attr: Any = None
    base: Any = None
    b1levels: Any = None
    b2levels: Any = None
    levels2: Any = None
    side: ClassVar[str]

    def bind(self, data: TermData) -> BoundTerm:
        first = data.factor(self.b1attr, "b1")
        second = data.factor(self.b1attr if self.b2attr is None else self.b2attr, "b2")
        sides = [
            (first.name, *first.slots(self.b1levels)),
            (second.name, *second.slots(self.b2levels)),
        ]
        if self.side == "b2":
            sides.reverse()
        (stem, centres, own), (joint, leaves, labels) = sides
        size = len(labels)
        check_width(len(own) * size * (size + 1) // 2)
        highs, lows = np.tril_indices(size)
        names = [
            f"{centre}.{joint}.{labels[low]}.{labels[high]}"
            for low, high in zip(lows, highs, strict=True)
            for centre in own
        ]
        kept = choose(names, levels_or_base(self.levels2, self.base))
        table = np.zeros((len(own), size, size), dtype=np.int64)
        slots = places(kept, len(names)).reshape(len(lows), len(own)).T
        table[:, lows, highs] = table[:, highs, lows] = slots
        weights = binomials(data, np.array([2]))  # they rise by the count of leaves
        components = [
            component
            for level in range(size)
            for component in _leaf_counts(
                centres, leaves, table[..., level], weights, level=level
            )
        ]
        return _stars([f"{self.term_name}.{stem}.{names[k]}" for k in kept], components)


@register()
class b1twostar(_TwoStarTerm):
    """The two-stars around first-mode nodes, by the levels of all three nodes.

    >>> statistics(G, b1twostar("team", levels2=2)).to_dict()
    {'b1twostar.team.a.team.a.b': 4.0}
    """

    side = "b1"


@register()
class b2twostar(_TwoStarTerm):
    """The two-stars around second-mode nodes, by the levels of all three nodes.

    >>> statistics(G, b2twostar("team", levels2=2)).to_dict()
    {'b2twostar.team.b.team.a.a': 2.0}
    """

    side = "b2"
