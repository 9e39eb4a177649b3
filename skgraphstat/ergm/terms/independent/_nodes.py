"""Terms that sum a value of each end of a tie: edges, covariates and factors."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ...formula._arguments import ALL_BUT_FIRST, label, levels_or_base
from ...kernels._components import COUNT, HEAD, NODE_SUM, TAIL, TermComponent
from .._attributes import TermData
from .._base import BoundTerm, Term, register
from .._compose import TIES


def ends_on(side: str) -> list[int]:
    """Return the ends of a tie at which a node of this side can be.

    The sides are receivers ("i"), senders ("o"), a mode ("b1", "b2") or all nodes ("").
    """
    return {"i": [HEAD], "o": [TAIL]}.get(side, [TAIL, HEAD])


def node_sums(columns: list[tuple[str, np.ndarray]], side: str = "") -> BoundTerm:
    """Sum each named column of node values over the ends of ties."""
    used = np.isin([[TAIL], [HEAD]], ends_on(side))
    components = [
        TermComponent(NODE_SUM, column, numbers=values * used)
        for column, (_, values) in enumerate(columns)
    ]
    keys = [values for _, values in columns]
    return BoundTerm([name for name, _ in columns], components, node_keys=keys)


def graph_values(data: TermData, columns: list[tuple[str, np.ndarray]]) -> BoundTerm:
    """Sum each named column of graph values over the ties."""
    halves = [(name, x[data.network.membership] / 2) for name, x in columns]
    return node_sums(halves)


@register()
class edges(Term):
    """The number of ties: the model's intercept.

    >>> statistics(G, edges()).to_dict()
    {'edges': 5.0}
    """

    def bind(self, data: TermData) -> BoundTerm:
        return TIES


@register()
class meandeg(Term):
    """The mean degree; if directed, the mean out-degree.

    >>> statistics(G, meandeg()).to_dict()
    {'meandeg': 2.5}
    """

    def bind(self, data: TermData) -> BoundTerm:
        network = data.network
        step = (1 if network.directed else 2) / np.maximum(network.sizes, 1)
        return graph_values(data, [("meandeg", step)])


@register()
class density(Term):
    """The share of pairs that are tied.

    >>> statistics(G, density()).round(3).to_dict()
    {'density': 0.833}
    """

    def bind(self, data: TermData) -> BoundTerm:
        network = data.network
        n_arcs = network.sizes * (network.sizes - 1)
        if network.modes is not None:
            n_arcs = 2 * data.count_by_graph(network.modes, 2).prod(axis=1)
        step = (1 if network.directed else 2) / np.maximum(n_arcs, 1)
        return graph_values(data, [("density", step)])


class _CovariateTerm(Term):
    attr: Any
    side: ClassVar[str] = ""

    def bind(self, data: TermData) -> BoundTerm:
        columns = data.numerics(self.attr, self.side)
        return node_sums([(f"{self.term_name}.{n}", x) for n, x in columns], self.side)


@register("nodemain")
class nodecov(_CovariateTerm):
    """The sum over ties of a numeric attribute at both ends.

    >>> statistics(G, nodecov("~log(age)")).round(3).to_dict()
    {'nodecov.log(age)': 35.755}
    """


@register()
class nodeicov(_CovariateTerm):
    """The sum over ties of the receiver's numeric attribute.

    >>> statistics(G, nodeicov("age")).to_dict()
    {'nodeicov.age': 170.0}
    """

    directed, counterpart, side = True, "nodecov", "i"


@register()
class nodeocov(_CovariateTerm):
    """The sum over ties of the sender's numeric attribute.

    >>> statistics(G, nodeocov("age")).to_dict()
    {'nodeocov.age': 180.0}
    """

    directed, counterpart, side = True, "nodecov", "o"


@register()
class b1cov(_CovariateTerm):
    """The sum over ties of a numeric attribute of the first mode.

    >>> statistics(G, b1cov("age")).to_dict()
    {'b1cov.age': 150.0}
    """

    side = "b1"


@register()
class b2cov(_CovariateTerm):
    """The sum over ties of a numeric attribute of the second mode.

    >>> statistics(G, b2cov("age")).to_dict()
    {'b2cov.age': 320.0}
    """

    side = "b2"


def _end_counts(
    names: list[str], slots: np.ndarray, side: str, within: Any = None
) -> BoundTerm:
    """Count the ends of ties at the nodes of each slot."""
    components = [
        TermComponent(COUNT, end=end, slots=slots, within=within)
        for end in ends_on(side)
    ]
    keys = [slots] if within is None else [slots, within]
    return BoundTerm(names, components, node_keys=keys, counts=True)


class _FactorTerm(Term):
    attr: Any
    base: Any = None
    levels: Any = ALL_BUT_FIRST
    side: ClassVar[str] = ""

    def bind(self, data: TermData) -> BoundTerm:
        factor = data.factor(self.attr, self.side)
        slots, labels = factor.slots(levels_or_base(self.levels, self.base))
        names = [f"{self.term_name}.{factor.name}.{text}" for text in labels]
        return _end_counts(names, slots, self.side)


@register()
class nodefactor(_FactorTerm):
    """The number of tie ends at each level of an attribute but the first.

    >>> statistics(G, nodefactor("team")).to_dict()
    {'nodefactor.team.b': 2.0}
    """


@register()
class nodeifactor(_FactorTerm):
    """The number of ties received at each level of an attribute but the first.

    >>> statistics(G, nodeifactor("team")).to_dict()
    {'nodeifactor.team.b': 1.0}
    """

    directed, counterpart, side = True, "nodefactor", "i"


@register()
class nodeofactor(_FactorTerm):
    """The number of ties sent from each level of an attribute but the first.

    >>> statistics(G, nodeofactor("team", levels="a")).to_dict()
    {'nodeofactor.team.a': 5.0}
    """

    directed, counterpart, side = True, "nodefactor", "o"


@register()
class b1factor(_FactorTerm):
    """The ties of the first mode at each level of an attribute but the first.

    >>> statistics(G, b1factor("age")).to_dict()
    {'b1factor.age.30': 3.0}
    """

    side = "b1"


@register()
class b2factor(_FactorTerm):
    """The ties of the second mode at each level of an attribute but the first.

    >>> statistics(G, b2factor("team")).to_dict()
    {'b2factor.team.b': 4.0}
    """

    side = "b2"


class _NodeEffectTerm(Term):
    side: ClassVar[str] = ""

    def degrees(
        self, data: TermData, nodes: Any, suffix: str = "", within: Any = None
    ) -> BoundTerm:
        """Count the ties of each chosen node. In several graphs, a label is one node.

        As in ergm, nodes are named by position from 1, and the first mode comes first.
        """
        network, kept = data.network, data.nodes_on(self.side)
        texts = np.array([label(x) for g in network.graphs for x in g.nodes], object)
        modes = np.zeros(len(kept)) if network.modes is None else network.modes
        everyone = list(dict.fromkeys(texts[np.argsort(modes, kind="stable")]))
        everyone = data.levels.setdefault("node labels", everyone)
        numbers = {text: k for k, text in enumerate(everyone, 1)}
        labels = sorted(set(texts[kept]), key=lambda text: numbers.get(text, 0))
        codes = pd.Index(labels).get_indexer(texts[kept])
        factor = data.as_fitted("the list of nodes", codes, labels, kept, self.side)
        slots, labels = factor.slots(nodes)
        names = [f"{self.term_name}{numbers[text]}{suffix}" for text in labels]
        return _end_counts(names, slots, self.side, within)


class _DirectedEffectTerm(_NodeEffectTerm):
    base: Any = None
    nodes: Any = ALL_BUT_FIRST
    directed, counterpart = True, "sociality"

    def bind(self, data: TermData) -> BoundTerm:
        return self.degrees(data, levels_or_base(self.nodes, self.base))


@register()
class sender(_DirectedEffectTerm):
    """The out-degree of each node but the first.

    >>> statistics(G, sender()).to_dict()
    {'sender2': 2.0, 'sender3': 2.0, 'sender4': 0.0}
    """

    side = "o"


@register()
class receiver(_DirectedEffectTerm):
    """The in-degree of each node but the first.

    >>> statistics(G, receiver()).to_dict()
    {'receiver2': 1.0, 'receiver3': 1.0, 'receiver4': 1.0}
    """

    side = "i"


@register()
class sociality(_NodeEffectTerm):
    """The degree of each node but the first; with `attr`, within its own level.

    >>> statistics(G, sociality()).to_dict()
    {'sociality2': 3.0, 'sociality3': 3.0, 'sociality4': 2.0}
    """

    attr: Any = None
    base: Any = None
    levels: Any = None
    nodes: Any = ALL_BUT_FIRST
    directed, counterpart = False, "sender or receiver"

    def bind(self, data: TermData) -> BoundTerm:
        nodes = levels_or_base(self.nodes, self.base)
        if self.attr is None:
            if self.levels is not None:
                raise ValueError("levels needs an attribute. To pick nodes, use nodes.")
            return self.degrees(data, nodes)
        factor = data.factor(self.attr)
        return self.degrees(data, nodes, f".{factor.name}", factor.only(self.levels))


class _ModeEffectTerm(_NodeEffectTerm):
    nodes: Any = ALL_BUT_FIRST

    def bind(self, data: TermData) -> BoundTerm:
        return self.degrees(data, self.nodes)


@register()
class b1sociality(_ModeEffectTerm):
    """The degree of each node of the first mode but the first.

    >>> statistics(G, b1sociality()).to_dict()
    {'b1sociality2': 3.0}
    """

    side = "b1"


@register()
class b2sociality(_ModeEffectTerm):
    """The degree of each node of the second mode but the first.

    >>> statistics(G, b2sociality()).to_dict()
    {'b2sociality4': 2.0, 'b2sociality5': 2.0}
    """

    side = "b2"
