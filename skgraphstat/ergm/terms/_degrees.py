"""Terms that are a weighted sum over the nodes' degrees."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ..formula._arguments import as_counts, as_flag, check_width, label
from ..kernels._components import DEGREES, HEAD, TAIL, TermComponent
from ._attributes import TermData
from ._base import ANYWHERE, BoundTerm, Term, register
from ._weights import DecayingTerm, binomials, indicators, possible_counts, running_sum


def _degree_sum(
    data: TermData,
    side: str,
    names: list[str],
    weights: np.ndarray,
    *,
    by: Any = None,
    among: Any = None,
    levels: Any = None,
) -> BoundTerm:
    """Sum `weights` over in-degrees ("i"), out-degrees ("o") or all degrees ("").

    `by` sums over each level of an attribute apart; `among` counts ties within one.
    """
    network = data.network
    incoming = network.n_nodes * network.directed
    ends = {"i": [HEAD], "o": [TAIL], "": [TAIL, HEAD]}[side]
    layer = incoming if side == "i" else 0
    other_layer = incoming if incoming and not side else None
    slots = within = None
    keys, n_nodes = [], np.array([network.n_nodes])
    if by is not None:
        factor = data.factor(by)
        slots, labels = factor.slots(levels)
        check_width(len(labels) * len(names))
        names = [f"{name}.{factor.name}{text}" for text in labels for name in names]
        keys, n_nodes = [slots], np.bincount(slots[slots >= 0], minlength=len(labels))
    elif levels is not None:
        raise ValueError("levels needs an attribute. Give one, or drop levels.")
    if among is not None:
        factor = data.factor(among)
        names, within = [f"{name}.{factor.name}" for name in names], factor.codes
    shared = TermComponent(
        DEGREES, width=weights.shape[1], numbers=weights, slots=slots
    )
    shared = replace(shared, within=within, layer=layer, other_layer=other_layer)
    return BoundTerm(
        names,
        [replace(shared, end=end) for end in ends],
        empty=np.outer(n_nodes, weights[0]).ravel(),
        reach=1 if among is None else ANYWHERE,
        node_keys=keys,
        uses_degrees=True,
        counts=True,
    )


@register()
class isolates(Term):
    """The number of nodes with no tie.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import isolates, statistics
    >>> G = nx.empty_graph(3)
    >>> statistics(G, isolates()).to_dict()
    {'isolates': 3.0}
    """

    def bind(self, data: TermData) -> BoundTerm:
        weights = (possible_counts(data, times=2) == 0).astype(float)
        return _degree_sum(data, "", ["isolates"], weights)


@register()
class concurrent(Term):
    """The number of nodes with two ties or more.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import concurrent, statistics
    >>> G = nx.diamond_graph()
    >>> statistics(G, concurrent()).to_dict()
    {'concurrent': 4.0}
    """

    by: Any = None
    levels: Any = None
    directed, counterpart = False, "idegree or odegree"

    def bind(self, data: TermData) -> BoundTerm:
        weights = (possible_counts(data) >= 2).astype(float)
        groups = {"by": self.by, "levels": self.levels}
        return _degree_sum(data, "", ["concurrent"], weights, **groups)


class _DegreeTerm(Term):
    d: Any
    by: Any = None
    homophily: bool = False
    levels: Any = None
    side: ClassVar[str] = ""

    def bind(self, data: TermData) -> BoundTerm:
        values = as_counts("d", self.d, 0)
        homophily = as_flag("homophily", self.homophily)
        if homophily and self.by is None:
            raise ValueError("homophily needs an attribute, given as by=.")
        stem = self.label if self.by is None else f"{self.side}deg"
        names = [f"{stem}{d}{'.homophily' * homophily}" for d in values]
        groups = {"among" if homophily else "by": self.by, "levels": self.levels}
        return _degree_sum(data, self.side, names, indicators(data, values), **groups)


@register()
class degree(_DegreeTerm):
    """The number of nodes of each given degree.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import degree, statistics
    >>> G = nx.diamond_graph()
    >>> statistics(G, degree([2, 3])).to_dict()
    {'degree2': 2.0, 'degree3': 2.0}
    """

    directed, counterpart = False, "idegree or odegree"


@register()
class idegree(_DegreeTerm):
    """The number of nodes of each given in-degree.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import idegree, statistics
    >>> G = nx.DiGraph([(0, 1), (1, 0), (1, 2), (2, 0)])
    >>> statistics(G, idegree([1, 2])).to_dict()
    {'idegree1': 2.0, 'idegree2': 1.0}
    """

    directed, counterpart, side = True, "degree", "i"


@register()
class odegree(_DegreeTerm):
    """The number of nodes of each given out-degree.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import odegree, statistics
    >>> G = nx.DiGraph([(0, 1), (1, 0), (1, 2), (2, 0)])
    >>> statistics(G, odegree([1, 2])).to_dict()
    {'odegree1': 2.0, 'odegree2': 1.0}
    """

    directed, counterpart, side = True, "degree", "o"


class _StarTerm(Term):
    k: Any
    attr: Any = None
    side: ClassVar[str] = ""

    def bind(self, data: TermData) -> BoundTerm:
        sizes = as_counts("k", self.k, 1)
        names = [f"{self.label}{k}" for k in sizes]
        weights = binomials(data, sizes)
        return _degree_sum(data, self.side, names, weights, among=self.attr)


@register()
class kstar(_StarTerm):
    """The number of stars: a node with `k` of its neighbours.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import kstar, statistics
    >>> G = nx.diamond_graph()
    >>> statistics(G, kstar(2)).to_dict()
    {'kstar2': 8.0}
    """

    directed, counterpart, safer = False, "istar or ostar", "gwdegree"


@register()
class istar(_StarTerm):
    """The number of in-stars: a node with `k` of the ties it receives.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import istar, statistics
    >>> G = nx.DiGraph([(0, 1), (1, 0), (1, 2), (2, 0)])
    >>> statistics(G, istar(2)).to_dict()
    {'istar2': 1.0}
    """

    directed, counterpart, side, safer = True, "kstar", "i", "gwidegree"


@register()
class ostar(_StarTerm):
    """The number of out-stars: a node with `k` of the ties it sends.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import ostar, statistics
    >>> G = nx.DiGraph([(0, 1), (1, 0), (1, 2), (2, 0)])
    >>> statistics(G, ostar(2)).to_dict()
    {'ostar2': 1.0}
    """

    directed, counterpart, side, safer = True, "kstar", "o", "gwodegree"


class _WeightedDegree(DecayingTerm):
    attr: Any = None
    cutoff: Any = None
    levels: Any = None
    side: ClassVar[str] = ""

    def bind(self, data: TermData) -> BoundTerm:
        weights, decay = self.table(data)
        names = self.names(f"gw{self.side}deg.fixed", self.label)
        if self.attr is not None:
            if decay is not None:
                raise ValueError("attr needs a fixed decay. Add fixed=TRUE.")
            names = [f"gw{self.side}deg{label(self.decay)}"]
        groups = {"by": self.attr, "levels": self.levels}
        bound = _degree_sum(data, self.side, names, weights, **groups)
        return replace(bound, decay=decay)


@register()
class gwdegree(_WeightedDegree):
    """The geometrically weighted degrees: each further tie of a node adds less.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import gwdegree, statistics
    >>> G = nx.diamond_graph()
    >>> statistics(G, gwdegree(0.5, fixed=True)).round(3).to_dict()
    {'gwdeg.fixed.0.5': 5.884}
    """

    directed, counterpart = False, "gwidegree or gwodegree"


@register()
class gwidegree(_WeightedDegree):
    """The geometrically weighted in-degrees.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import gwidegree, statistics
    >>> G = nx.DiGraph([(0, 1), (1, 0), (1, 2), (2, 0)])
    >>> statistics(G, gwidegree(0.5, fixed=True)).round(3).to_dict()
    {'gwideg.fixed.0.5': 3.393}
    """

    directed, counterpart, side = True, "gwdegree", "i"


@register()
class gwodegree(_WeightedDegree):
    """The geometrically weighted out-degrees.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import gwodegree, statistics
    >>> G = nx.DiGraph([(0, 1), (1, 0), (1, 2), (2, 0)])
    >>> statistics(G, gwodegree(0.5, fixed=True)).round(3).to_dict()
    {'gwodeg.fixed.0.5': 3.393}
    """

    directed, counterpart, side = True, "gwdegree", "o"


@register()
class altkstar(DecayingTerm):
    """The alternating sum of k-stars, whose `decay` is ergm's ``lambda``.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import altkstar, statistics
    >>> G = nx.diamond_graph()
    >>> statistics(G, altkstar(2, fixed=True)).to_dict()
    {'altkstar.2': 7.0}
    """

    directed, counterpart = False, "gwidegree or gwodegree"
    bounds, start, decay_name = (0.5, 1e4), 2.0, "lambda"

    def weights(self, counts: np.ndarray, decay: float) -> np.ndarray:
        return running_sum(running_sum((1 - 1 / decay) ** counts))

    def bind(self, data: TermData) -> BoundTerm:
        weights, decay = self.table(data)
        names = self.names("altkstar", "altkstar")
        return replace(_degree_sum(data, "", names, weights), decay=decay)


@register()
class gwd(DecayingTerm):
    """The sum over nodes of ``exp(-decay * degree)``, unlike :class:`gwdegree`.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import gwd, statistics
    >>> G = nx.diamond_graph()
    >>> statistics(G, gwd(0.5, fixed=True)).round(3).to_dict()
    {'gwd.fixed.0.5': 1.182}
    """

    directed, counterpart = False, "gwidegree or gwodegree"
    bounds = (1e-3, 20.0)

    def weights(self, counts: np.ndarray, decay: float) -> np.ndarray:
        return np.exp(-decay * counts)

    def bind(self, data: TermData) -> BoundTerm:
        weights, decay = self.table(data)
        bound = _degree_sum(data, "", self.names("gwd.fixed", "gwd"), weights)
        return replace(bound, decay=decay, counts=False)
