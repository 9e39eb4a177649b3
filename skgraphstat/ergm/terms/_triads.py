"""Terms of reciprocity, closure and shared partners."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ..._base import check_option
from ..formula._arguments import as_counts
from ..kernels._components import (
    ALL,
    CLOSURE,
    HEAD,
    OWN_PARTNERS,
    PARTNERS,
    RECIPROCITY,
    TAIL,
    TIED,
    TWO_PATHS,
    UNTIED,
    TermComponent,
)
from ._attributes import TermData
from ._base import BoundTerm, Term, register
from ._degrees import kstar
from ._independent import AttributeMatch
from ._weights import DecayingTerm, binomials, indicators

# A shared partner of the pair (i, j) is listed in one layer of i and in one of j.
_OUT, _IN, _MUTUAL = 0, 1, 2
_LAYERS = {
    "OTP": (_OUT, _IN),
    "ITP": (_IN, _OUT),
    "OSP": (_OUT, _OUT),
    "ISP": (_IN, _IN),
    "RTP": (_MUTUAL, _MUTUAL),
}
_REVERSED = {_OUT: _IN, _IN: _OUT, _MUTUAL: _MUTUAL}
_GAINING_ENDS = {_OUT: [TAIL], _IN: [HEAD], _MUTUAL: [TAIL, HEAD]}


def _layers(data: TermData, *layers: int) -> dict[str, Any]:
    """Return a component's fields for these layers, each as its first row."""
    names = "layer", "other_layer", "reverse_layer", "tie_layer"
    size = data.network.n_nodes * data.network.directed
    return {name: k * size for name, k in zip(names, layers, strict=False)}


@register()
class mutual(Term):
    """The number of pairs tied both ways.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import mutual, statistics
    >>> G = nx.DiGraph([(0, 1), (1, 0), (1, 2), (2, 0)])
    >>> statistics(G, mutual()).to_dict()
    {'mutual': 1.0}
    """

    same: Any = None
    by: Any = None
    diff: bool = False
    keep: Any = None
    levels: Any = None
    directed, counterpart = True, "edges"

    def bind(self, data: TermData) -> BoundTerm:
        levels = self.levels if self.keep is None else self.keep
        steps = np.array([0.0, 1.0])
        if self.by is None:
            matching = AttributeMatch.on(data, self.same, self.diff, levels)
            component = matching.component(RECIPROCITY, numbers=steps)
            name = "mutual.same" if self.diff else "mutual"
            return matching.count(name, [component], reach=1)
        if self.same is not None:
            raise ValueError("same and by cannot be combined. Give only one.")
        matching = AttributeMatch.on(data, self.by, True, levels)
        each_end = [
            TermComponent(RECIPROCITY, end=end, numbers=steps, slots=matching.slots)
            for end in (TAIL, HEAD)
        ]
        return matching.count("mutual.by", each_end, reach=1)


@register()
class asymmetric(Term):
    """The number of pairs tied one way only.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import asymmetric, statistics
    >>> G = nx.DiGraph([(0, 1), (1, 0), (1, 2), (2, 0)])
    >>> statistics(G, asymmetric()).to_dict()
    {'asymmetric': 2.0}
    """

    attr: Any = None
    diff: bool = False
    keep: Any = None
    levels: Any = None
    directed, counterpart = True, "edges"

    def bind(self, data: TermData) -> BoundTerm:
        levels = self.levels if self.keep is None else self.keep
        matching = AttributeMatch.on(data, self.attr, self.diff, levels)
        component = matching.component(RECIPROCITY, numbers=np.array([1.0, -1.0]))
        return matching.count("asymmetric", [component], reach=1)


@register("m2star")
class twopath(Term):
    """The number of paths of two ties that join different nodes.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import statistics, twopath
    >>> G = nx.diamond_graph()
    >>> statistics(G, twopath()).to_dict()
    {'twopath': 8.0}
    """

    safer = "gwdsp"

    def bind(self, data: TermData) -> BoundTerm:
        stars = replace(kstar(2).bind(data), names=["twopath"])
        if data.network.directed:
            return replace(stars, components=[TermComponent(TWO_PATHS)])
        return stars


class _ClosureTerm(Term):
    attr: Any = None
    diff: bool = False
    levels: Any = None
    safer = "gwesp"
    closed: ClassVar[tuple[str, ...]] = ()  # the partners that a new tie closes

    def bind(self, data: TermData) -> BoundTerm:
        matching = AttributeMatch.on(data, self.attr, self.diff, self.levels)
        components = [
            matching.component(CLOSURE, **_layers(data, *_LAYERS[kind]))
            for kind in (self.closed if data.network.directed else ["OTP"])
        ]
        return matching.count(self.label, components, reach=2)


@register("triangles")
class triangle(_ClosureTerm):
    """The number of triangles; if directed, of transitive and cyclic triples.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import statistics, triangle
    >>> G = nx.diamond_graph()
    >>> statistics(G, triangle()).to_dict()
    {'triangle': 2.0}
    """

    closed = ("OTP", "OSP", "ISP", "ITP")


@register("ttriad")
class ttriple(_ClosureTerm):
    """The number of transitive triples: i to j, j to k, and i to k.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import statistics, ttriple
    >>> G = nx.DiGraph([(0, 1), (1, 0), (1, 2), (2, 0)])
    >>> statistics(G, ttriple()).to_dict()
    {'ttriple': 1.0}
    """

    directed, counterpart, closed = True, "triangle", ("OTP", "OSP", "ISP")


@register("ctriad")
class ctriple(_ClosureTerm):
    """The number of cyclic triples: i to j, j to k, and k to i.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import ctriple, statistics
    >>> G = nx.DiGraph([(0, 1), (1, 0), (1, 2), (2, 0)])
    >>> statistics(G, ctriple()).to_dict()
    {'ctriple': 1.0}
    """

    directed, counterpart, closed = True, "triangle", ("ITP",)


def _partner_sum(
    data: TermData, pairs: int, kind: str, names: list[str], weights: np.ndarray
) -> BoundTerm:
    """Sum `weights` over the shared partners of tied, untied or all pairs."""
    first, second = _LAYERS[kind]
    if data.network.directed:  # either node of a pair may be the one that gains a tie
        roles = [(first, second, _OUT), (second, first, _IN)]
        gains = [(end, *role) for role in roles for end in _GAINING_ENDS[role[0]]]
    else:
        gains = [(end, _OUT, _OUT, _OUT) for end in (TAIL, HEAD)]
    shared = TermComponent(
        PARTNERS, width=weights.shape[1], numbers=weights, pairs=pairs
    )
    components = [
        replace(shared, end=end, **_layers(data, own, other, _REVERSED[other], ties))
        for end, own, other, ties in gains
    ]
    if pairs != ALL:  # the pair itself joins the tied ones and leaves the untied
        signed = weights if pairs == TIED else -weights
        itself = replace(shared, kind=OWN_PARTNERS, numbers=signed)
        components.append(replace(itself, **_layers(data, first, second)))
    return BoundTerm(
        names,
        components,
        empty=0.0 if pairs == TIED else data.network.n_pairs * weights[0],
        reach=2 if pairs == TIED else 3,
        uses_degrees=pairs != TIED,
        uses_mutual_layer=kind == "RTP",
        counts=True,
    )


def _typed(data: TermData, stem: str, kind: Any) -> str:
    check_option("type", kind, _LAYERS)
    return f"{stem}.{kind}" if data.network.directed else stem


class _PartnerTerm(Term):
    d: Any
    type: str = "OTP"
    pairs: ClassVar[int] = ALL

    def bind(self, data: TermData) -> BoundTerm:
        values, stem = as_counts("d", self.d, 0), _typed(data, self.label, self.type)
        names = [f"{stem}{d}" for d in values]
        weights = indicators(data, values)
        return _partner_sum(data, self.pairs, self.type, names, weights)


@register("desp")
class esp(_PartnerTerm):
    """The number of ties whose ends share each given number of partners.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import esp, statistics
    >>> G = nx.diamond_graph()
    >>> statistics(G, esp([1, 2])).to_dict()
    {'esp1': 4.0, 'esp2': 1.0}
    """

    pairs = TIED


@register("ddsp")
class dsp(_PartnerTerm):
    """The number of pairs that share each given number of partners.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import dsp, statistics
    >>> G = nx.diamond_graph()
    >>> statistics(G, dsp([1, 2])).to_dict()
    {'dsp1': 4.0, 'dsp2': 2.0}
    """


@register("dnsp")
class nsp(_PartnerTerm):
    """The number of untied pairs that share each given number of partners.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import nsp, statistics
    >>> G = nx.diamond_graph()
    >>> statistics(G, nsp(2)).to_dict()
    {'nsp2': 1.0}
    """

    pairs = UNTIED


class _WeightedPartners(DecayingTerm):
    cutoff: Any = None
    type: str = "OTP"
    pairs: ClassVar[int] = ALL

    def bind(self, data: TermData) -> BoundTerm:
        (weights, decay), stem = self.table(data), _typed(data, self.label, self.type)
        names = self.names(f"{stem}.fixed", stem)
        bound = _partner_sum(data, self.pairs, self.type, names, weights)
        return replace(bound, decay=decay)


@register("dgwesp")
class gwesp(_WeightedPartners):
    """The geometrically weighted shared partners of ties: closure that levels off.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import gwesp, statistics
    >>> G = nx.diamond_graph()
    >>> statistics(G, gwesp(0.5, fixed=True)).round(3).to_dict()
    {'gwesp.fixed.0.5': 5.393}
    """

    pairs = TIED


@register("dgwdsp")
class gwdsp(_WeightedPartners):
    """The geometrically weighted shared partners of all pairs.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import gwdsp, statistics
    >>> G = nx.diamond_graph()
    >>> statistics(G, gwdsp(0.5, fixed=True)).round(3).to_dict()
    {'gwdsp.fixed.0.5': 6.787}
    """


@register("dgwnsp")
class gwnsp(_WeightedPartners):
    """The geometrically weighted shared partners of untied pairs.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import gwnsp, statistics
    >>> G = nx.diamond_graph()
    >>> statistics(G, gwnsp(0.5, fixed=True)).round(3).to_dict()
    {'gwnsp.fixed.0.5': 1.393}
    """

    pairs = UNTIED


@register()
class ktriangle(Term):
    """The number of sets of `k` triangles on one tie; for 1, of triangles.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import ktriangle, statistics
    >>> G = nx.diamond_graph()
    >>> statistics(G, ktriangle(2)).to_dict()
    {'ktriangle2': 1.0}
    """

    k: Any
    directed, counterpart, safer = False, "esp or ttriple", "gwesp"

    def bind(self, data: TermData) -> BoundTerm:
        sizes = as_counts("k", self.k, 1)
        weights = binomials(data, sizes) / np.where(sizes == 1, 3, 1)
        names = [f"ktriangle{k}" for k in sizes]
        return _partner_sum(data, TIED, "OTP", names, weights)


class shared_partner_count(_ClosureTerm):
    """A private term whose change statistic is a pair's number of shared partners."""

    closed = ("OTP",)
