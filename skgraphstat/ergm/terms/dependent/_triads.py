"""Terms of reciprocity and closure, and the census of triads."""

import itertools
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar

import networkx as nx
import numpy as np

from ...formula._arguments import as_list, choose, is_number, levels_or_keep
from ...kernels._components import (
    CLOSURE,
    HEAD,
    RECIPROCITY,
    TAIL,
    TRIADS,
    TermComponent,
)
from .._attributes import TermData
from .._base import ANYWHERE, BoundTerm, Term, register
from .._compose import join, transform
from ..independent._mixing import AttributeMatch
from ._partners import LAYERS, layer_fields
from ._paths import twopath

# Davis and Leinhardt's types of directed triad, and the undirected ones among them.
_TYPES = ["003", "012", "102", "021D", "021U", "021C", "111D", "111U"]
_TYPES += ["030T", "030C", "201", "120D", "120U", "120C", "210", "300"]
_SYMMETRIC = ["003", "102", "201", "300"]


@register()
class mutual(Term):
    """The number of pairs tied both ways.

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
        levels = levels_or_keep(self.levels, self.keep)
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

    >>> statistics(G, asymmetric()).to_dict()
    {'asymmetric': 3.0}
    """

    attr: Any = None
    diff: bool = False
    keep: Any = None
    levels: Any = None
    directed, counterpart = True, "edges"

    def bind(self, data: TermData) -> BoundTerm:
        levels = levels_or_keep(self.levels, self.keep)
        matching = AttributeMatch.on(data, self.attr, self.diff, levels)
        component = matching.component(RECIPROCITY, numbers=np.array([1.0, -1.0]))
        bound = matching.count("asymmetric", [component], reach=1)
        return replace(bound, node_keys=matching.keys)


class _ClosureTerm(Term):
    attr: Any = None
    diff: bool = False
    levels: Any = None
    safer, needs_triangles = "gwesp", True
    closed: ClassVar[tuple[str, ...]] = ()  # the partners that a new tie closes
    pools: ClassVar[bool] = False  # whether ergm makes one level of those not chosen

    def bind(self, data: TermData) -> BoundTerm:
        matching = AttributeMatch.on(
            data, self.attr, self.diff, self.levels, self.pools
        )
        components = [
            matching.component(CLOSURE, **layer_fields(data, *LAYERS[kind]))
            for kind in (self.closed if data.network.directed else ["OTP"])
        ]
        return matching.count(self.term_name, components, reach=2)


@register("triangles")
class triangle(_ClosureTerm):
    """The number of triangles; if directed, of transitive and cyclic triples.

    >>> statistics(G, triangle()).to_dict()
    {'triangle': 2.0}
    """

    closed = ("OTP", "OSP", "ISP", "ITP")


@register("ttriad")
class ttriple(_ClosureTerm):
    """The number of transitive triples: i to j, j to k, and i to k.

    >>> statistics(G, ttriple()).to_dict()
    {'ttriple': 1.0}
    """

    directed, counterpart, closed = True, "triangle", ("OTP", "OSP", "ISP")
    pools = True


@register("ctriad")
class ctriple(_ClosureTerm):
    """The number of cyclic triples: i to j, j to k, and k to i.

    >>> statistics(G, ctriple()).to_dict()
    {'ctriple': 1.0}
    """

    directed, counterpart, closed = True, "triangle", ("ITP",)
    pools = True


class shared_partner_count(_ClosureTerm):
    """A private term whose change statistic is a pair's number of shared partners."""

    closed = ("OTP",)


@cache
def _triad_types() -> np.ndarray:
    """Return the type of the triad (0, 1, 2), with a bit for each of its six arcs."""
    arcs = [(0, 2), (2, 0), (1, 2), (2, 1), (1, 0), (0, 1)]  # as in `count_triads`
    types = []
    for bits in itertools.product((0, 1), repeat=6):
        triad = nx.empty_graph(3, nx.DiGraph)
        triad.add_edges_from(itertools.compress(arcs, bits[::-1]))
        types.append(_TYPES.index(nx.triad_type(triad)))
    return np.array(types)


def _triad_sum(data: TermData, names: list[str], types: list[Any]) -> BoundTerm:
    """Count the triads that are of any type in each list."""
    network = data.network
    weights = np.array([[kind in listed for listed in types] for kind in _TYPES], float)
    by_state, states = weights[_triad_types()], np.arange(32)
    if network.directed:
        changes = by_state[states + 32] - by_state[states]
    else:  # the tie brings its own reverse
        changes = by_state[states % 16 + 48] - by_state[states % 16]
    changes -= changes[states // 16 * 16] * (states % 16 > 0)[:, None]
    numbers = np.append(network.sizes[network.membership] - 2.0, changes)
    sizes = network.sizes[:, None].astype(float)
    return BoundTerm(
        names,
        [TermComponent(TRIADS, width=len(names), numbers=numbers)],
        empty=sizes * (sizes - 1) * (sizes - 2) / 6 * weights[0],
        reach=ANYWHERE if network.directed else 2,  # the count of mutual ties matters
        uses_degrees=True,
        counts=True,
    )


@register()
class triadcensus(Term):
    """The number of triads of each type but the empty one.

    Unlike other `levels`, numbers count from 0. Undirected types are the number of
    ties, and directed ones are Davis and Leinhardt's, from "003" to "300".

    >>> statistics(G, triadcensus()).to_dict()
    {'triadcensus.1': 0.0, 'triadcensus.2': 2.0, 'triadcensus.3': 2.0}
    """

    levels: Any = None

    def bind(self, data: TermData) -> BoundTerm:
        types = _TYPES if data.network.directed else _SYMMETRIC
        labels, levels = types if data.network.directed else list("0123"), self.levels
        if levels is None:
            levels = -1
        elif all(map(is_number, as_list(levels))):
            if not set(as_list(levels)) <= set(range(len(types))):
                raise ValueError(
                    f"levels must list the types to keep, from 0 to {len(types) - 1}."
                )
            levels = [x + 1 for x in as_list(levels)]
        kept = choose(labels, levels)
        names = [f"triadcensus.{labels[k]}" for k in kept]
        return _triad_sum(data, names, [[types[k]] for k in kept])


class _TriadTerm(Term):
    types: ClassVar[tuple[str, ...]]

    def bind(self, data: TermData) -> BoundTerm:
        return _triad_sum(data, [self.term_name], [self.types])


@register()
class balance(_TriadTerm):
    """The number of triads with one mutual tie and no other, or with three.

    >>> statistics(G, balance()).to_dict()
    {'balance': 2.0}
    """

    types = "102", "300"


@register()
class opentriad(_TriadTerm):
    """The number of two-paths whose ends are not tied.

    >>> statistics(G, opentriad()).to_dict()
    {'opentriad': 2.0}
    """

    directed, counterpart = False, "intransitive"
    types = ("201",)


@register()
class transitive(Term):
    """The number of transitive triples, as ergm counts it: equal to :class:`ttriple`.

    >>> statistics(G, transitive()).to_dict()
    {'transitive': 1.0}
    """

    directed, counterpart, safer = True, "triangle", "gwesp"
    needs_triangles = True

    def bind(self, data: TermData) -> BoundTerm:
        return replace(ttriple().bind(data), names=["transitive"])


@register()
class intransitive(Term):
    """The number of two-paths from i to k that have no tie from i to k beside them.

    >>> statistics(G, intransitive()).to_dict()
    {'intransitive': 3.0}
    """

    directed, counterpart = True, "opentriad"

    def bind(self, data: TermData) -> BoundTerm:
        both = join([twopath().bind(data), ttriple().bind(data)], data.network)
        part = transform(both, np.array([[1, -1]]), ["intransitive"], data.network)
        return replace(part, counts=True)


@register()
class simmelian(_TriadTerm):
    """The number of triads that have all six ties.

    >>> statistics(G, simmelian()).to_dict()
    {'simmelian': 0.0}
    """

    directed, counterpart = True, "triangle"
    types = ("300",)


@register()
class nearsimmelian(_TriadTerm):
    """The number of triads that have five of their six ties.

    >>> statistics(G, nearsimmelian()).to_dict()
    {'nearsimmelian': 0.0}
    """

    directed, counterpart = True, "opentriad"
    types = ("210",)
