"""Terms that are a weighted sum over the shared partners of pairs."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ...._base import check_option
from ...formula._arguments import as_counts
from ...kernels._components import (
    ALL,
    HEAD,
    OWN_PARTNERS,
    PARTNERS,
    TAIL,
    TIED,
    UNTIED,
    TermComponent,
)
from .._attributes import TermData
from .._base import BoundTerm, Term, register
from .._compose import in_view, subgraph
from .._weights import DecayingTerm, binomials, indicators, ranges
from ..independent._mixing import AttributeMatch

# A shared partner of the pair (i, j) is listed in one layer of i and in one of j.
_OUT, _IN, _MUTUAL = 0, 1, 2
LAYERS = {
    "OTP": (_OUT, _IN),
    "ITP": (_IN, _OUT),
    "OSP": (_OUT, _OUT),
    "ISP": (_IN, _IN),
    "RTP": (_MUTUAL, _MUTUAL),
}
_REVERSED = {_OUT: _IN, _IN: _OUT, _MUTUAL: _MUTUAL}
_GAINING_ENDS = {_OUT: [TAIL], _IN: [HEAD], _MUTUAL: [TAIL, HEAD]}


def layer_fields(data: TermData, *layers: int) -> dict[str, Any]:
    """Return a component's fields for these layers, each as its first row."""
    names = "layer", "other_layer", "reverse_layer", "tie_layer"
    size = data.network.n_nodes * data.network.directed
    return {name: k * size for name, k in zip(names, layers, strict=False)}


def partner_sum(
    data: TermData, pairs: int, kind: str, names: list[str], weights: np.ndarray
) -> BoundTerm:
    """Sum `weights` over the shared partners of tied, untied or all pairs."""
    (first, second), sizes = LAYERS[kind], data.network.sizes[:, None]
    n_pairs = sizes * (sizes - 1) / (1 if data.network.directed else 2)
    if data.network.directed:  # either node of a pair may be the one that gains a tie
        roles = [(first, second, _OUT), (second, first, _IN)]
        gains = [(end, *role) for role in roles for end in _GAINING_ENDS[role[0]]]
    else:
        gains = [(end, _OUT, _OUT, _OUT) for end in (TAIL, HEAD)]
    shared = TermComponent(
        PARTNERS, width=weights.shape[1], numbers=weights, pairs=pairs
    )
    components = [
        replace(
            shared, end=end, **layer_fields(data, own, other, _REVERSED[other], ties)
        )
        for end, own, other, ties in gains
    ]
    if pairs != ALL:  # the pair itself joins the tied ones and leaves the untied
        signed = weights if pairs == TIED else -weights
        itself = replace(shared, kind=OWN_PARTNERS, numbers=signed)
        components.append(replace(itself, **layer_fields(data, first, second)))
    return BoundTerm(
        names,
        components,
        empty=0.0 if pairs == TIED else n_pairs * weights[0],
        reach=2 if pairs == TIED else 3,
        uses_degrees=pairs != TIED,
        uses_mutual_layer=kind == "RTP",
        counts=True,
    )


def _typed(data: TermData, stem: str, kind: Any) -> tuple[str, str]:
    """Return the stem of the names, and the kind of shared partner in capitals."""
    kind = kind.upper() if isinstance(kind, str) else kind
    check_option("type", kind, LAYERS)
    return (f"{stem}.{kind}", kind) if data.network.directed else (stem, "OTP")


class _PartnerTerm(Term):
    d: Any
    type: str = "OTP"
    pairs: ClassVar[int] = ALL

    def bind(self, data: TermData) -> BoundTerm:
        values, (stem, kind) = (
            as_counts("d", self.d, 0),
            _typed(data, self.term_name, self.type),
        )
        names = [f"{stem}{d}" for d in values]
        return partner_sum(data, self.pairs, kind, names, indicators(data, values))


@register("desp")
class esp(_PartnerTerm):
    """The number of ties whose ends share each given number of partners.

    >>> statistics(G, esp([1, 2])).to_dict()
    {'esp1': 4.0, 'esp2': 1.0}
    """

    pairs = TIED


@register("ddsp")
class dsp(_PartnerTerm):
    """The number of pairs that share each given number of partners.

    >>> statistics(G, dsp([1, 2])).to_dict()
    {'dsp1': 4.0, 'dsp2': 2.0}
    """


@register("dnsp")
class nsp(_PartnerTerm):
    """The number of untied pairs that share each given number of partners.

    >>> statistics(G, nsp(2)).to_dict()
    {'nsp2': 1.0}
    """

    pairs = UNTIED


class _WeightedPartners(DecayingTerm):
    cutoff: Any = None
    type: str = "OTP"
    pairs: ClassVar[int] = ALL

    def bind(self, data: TermData) -> BoundTerm:
        weights, decay = self.table(data)
        stem, kind = _typed(data, self.term_name, self.type)
        names = self.names(f"{stem}.fixed", stem)
        bound = partner_sum(data, self.pairs, kind, names, weights)
        return replace(bound, decay=decay)


@register("dgwesp")
class gwesp(_WeightedPartners):
    """The geometrically weighted shared partners of ties: closure that levels off.

    >>> statistics(G, gwesp(0.5, fixed=True)).round(3).to_dict()
    {'gwesp.fixed.0.5': 5.393}
    """

    pairs, needs_triangles = TIED, True


@register("dgwdsp")
class gwdsp(_WeightedPartners):
    """The geometrically weighted shared partners of all pairs.

    >>> statistics(G, gwdsp(0.5, fixed=True)).round(3).to_dict()
    {'gwdsp.fixed.0.5': 6.787}
    """


@register("dgwnsp")
class gwnsp(_WeightedPartners):
    """The geometrically weighted shared partners of untied pairs.

    >>> statistics(G, gwnsp(0.5, fixed=True)).round(3).to_dict()
    {'gwnsp.fixed.0.5': 1.393}
    """

    pairs = UNTIED


@register()
class ktriangle(Term):
    """The number of sets of `k` triangles on one tie; for 1, of triangles.

    >>> statistics(G, ktriangle(2)).to_dict()
    {'ktriangle2': 1.0}
    """

    k: Any
    directed, counterpart, safer = False, "esp or ttriple", "gwesp"
    needs_triangles = True

    def bind(self, data: TermData) -> BoundTerm:
        sizes = as_counts("k", self.k, 1)
        weights = binomials(data, sizes) / np.where(sizes == 1, 3, 1)
        names = [f"ktriangle{k}" for k in sizes]
        return partner_sum(data, TIED, "OTP", names, weights)


class _ClosedTiesTerm(Term):
    attr: Any = None
    levels: Any = None
    kind: ClassVar[str]
    needs_triangles = True

    def bind(self, data: TermData) -> BoundTerm:
        matching = AttributeMatch.on(data, self.attr, False, self.levels, pool=True)
        ties, weights = (
            matching.ties(data, self.term_name),
            ranges(data, np.ones(1), np.inf),
        )
        part = partner_sum(data, TIED, self.kind, ties.names, weights)
        if self.attr is None:
            return part
        view = subgraph(ties, lambda values: values != 0, data.network)
        return in_view(part, view, data.network)


@register()
class transitiveties(_ClosedTiesTerm):
    """The number of ties from i to j that a two-path from i to j runs beside.

    >>> statistics(G, transitiveties()).to_dict()
    {'transitiveties': 5.0}
    """

    kind = "OTP"


@register()
class cyclicalties(_ClosedTiesTerm):
    """The number of ties from i to j that a two-path from j to i returns.

    >>> statistics(G, cyclicalties()).to_dict()
    {'cyclicalties': 5.0}
    """

    kind = "ITP"


def _mode_partners(
    data: TermData, side: str, names: list[str], weights: np.ndarray
) -> BoundTerm:
    """Sum `weights` over the shared partners of the pairs within one mode."""
    slots, part = data.nodes_on(side) - 1, partner_sum(data, ALL, "OTP", names, weights)
    sizes = data.count_by_graph(slots)
    return replace(
        part,
        components=[replace(c, slots=slots) for c in part.components],
        empty=sizes * (sizes - 1) / 2 * weights[0],
        node_keys=[slots],
    )


class _ModePartnerTerm(Term):
    d: Any
    side: ClassVar[str]

    def bind(self, data: TermData) -> BoundTerm:
        values = as_counts("d", self.d, 0)
        names = [f"{self.term_name}{d}" for d in values]
        return _mode_partners(data, self.side, names, indicators(data, values))


@register()
class b1dsp(_ModePartnerTerm):
    """The number of first-mode pairs that share each given number of partners.

    >>> statistics(G, b1dsp([2, 3])).to_dict()
    {'b1dsp2': 0.0, 'b1dsp3': 1.0}
    """

    side = "b1"


@register()
class b2dsp(_ModePartnerTerm):
    """The number of second-mode pairs that share each given number of partners.

    >>> statistics(G, b2dsp([2, 3])).to_dict()
    {'b2dsp2': 3.0, 'b2dsp3': 0.0}
    """

    side = "b2"


class _WeightedModePartners(DecayingTerm):
    cutoff: Any = None
    side: ClassVar[str]

    def bind(self, data: TermData) -> BoundTerm:
        weights, decay = self.table(data)
        names = self.names(f"{self.term_name}.fixed", self.term_name)
        return replace(_mode_partners(data, self.side, names, weights), decay=decay)


@register()
class gwb1dsp(_WeightedModePartners):
    """The geometrically weighted shared partners of first-mode pairs.

    >>> statistics(G, gwb1dsp(0.5, fixed=True)).round(3).to_dict()
    {'gwb1dsp.fixed.0.5': 1.548}
    """

    side = "b1"


@register()
class gwb2dsp(_WeightedModePartners):
    """The geometrically weighted shared partners of second-mode pairs.

    >>> statistics(G, gwb2dsp(0.5, fixed=True)).round(3).to_dict()
    {'gwb2dsp.fixed.0.5': 4.18}
    """

    side = "b2"
