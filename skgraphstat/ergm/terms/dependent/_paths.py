"""Terms that count paths, trails and cycles."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from ...formula._arguments import as_counts, as_flag, choose, levels_or_keep
from ...kernels._adjacency import MAX_CYCLE
from ...kernels._components import (
    ALL,
    CYCLES,
    END_DEGREES,
    HEAD,
    NEIGHBOR_DEGREES,
    RECIPROCITY,
    TAIL,
    TWO_PATHS,
    TermComponent,
)
from .._attributes import TermData
from .._base import ANYWHERE, BoundTerm, Term, register
from .._compose import join
from .._weights import binomials, possible_counts
from ._partners import partner_sum
from ._stars import kstar


@register()
class twopath(Term):
    """The number of paths of two ties that join different nodes.

    >>> statistics(G, twopath()).to_dict()
    {'twopath': 8.0}
    """

    safer = "gwdsp"

    def bind(self, data: TermData) -> BoundTerm:
        stars = replace(kstar(2).bind(data), names=[self.term_name])
        if data.network.directed:
            return replace(stars, components=[TermComponent(TWO_PATHS)])
        return stars


@register()
class m2star(twopath):
    """The number of mixed two-stars: another name for :class:`twopath`.

    >>> statistics(G, m2star()).to_dict()
    {'m2star': 8.0}
    """


def _tie_sum(
    data: TermData, name: str, weights: np.ndarray, first: int = 0, second: int = 0
) -> BoundTerm:
    """Sum over ties the product of the weights for each end's number of other ties.

    These are the sender's ties in the layer `first`, and the receiver's in `second`.
    """
    incoming, weights = data.network.n_nodes * data.network.directed, weights.ravel()
    components = [
        TermComponent(END_DEGREES, numbers=weights, layer=first, other_layer=second)
    ]
    # A new tie also changes the weight of each tie that has one of its ends as sender,
    # or as receiver. In an undirected graph, these two are the same ties.
    roles = [(first, second, 0), (second, first, incoming)][: 1 + data.network.directed]
    for (layer, other_layer, ties), end in itertools.product(roles, (TAIL, HEAD)):
        if layer == (incoming if end == HEAD else 0):
            # A degree is one more than the other ties if its layer has the tie itself.
            own = np.roll(weights, layer == ties)
            neighbors = np.roll(weights, other_layer == incoming - ties)
            numbers = np.column_stack([np.diff(own, append=0), neighbors])
            layers: Any = {
                "layer": layer,
                "other_layer": other_layer,
                "tie_layer": ties,
            }
            shared = TermComponent(NEIGHBOR_DEGREES, end=end, numbers=numbers)
            components.append(replace(shared, **layers))
    return BoundTerm([name], components, reach=ANYWHERE, counts=True)


@register()
class isolatededges(Term):
    """The number of ties whose ends have no other tie.

    >>> statistics(G, isolatededges()).to_dict()
    {'isolatededges': 0.0}
    """

    directed, counterpart = False, "isolates"

    def bind(self, data: TermData) -> BoundTerm:
        return _tie_sum(data, "isolatededges", 1.0 * (possible_counts(data) == 0))


@register("threepath")
class threetrail(Term):
    """The number of walks along three different ties.

    If directed, the four kinds are named by whether each tie points right or left.

    >>> statistics(G, threetrail()).to_dict()
    {'threetrail': 12.0}
    """

    keep: Any = None
    levels: Any = None
    safer = "gwdsp"

    def bind(self, data: TermData) -> BoundTerm:
        weights, incoming = 1.0 * possible_counts(data), data.network.n_nodes
        if not data.network.directed:
            return _tie_sum(data, "threetrail", weights)
        kinds, parts = ["RRR", "RRL", "LRR", "LRL"], []
        for k in choose(kinds, levels_or_keep(self.levels, self.keep)):
            first = incoming * (kinds[k][0] == "R")
            second = incoming * (kinds[k][2] == "L")
            parts.append(
                _tie_sum(data, f"threetrail.{kinds[k]}", weights, first, second)
            )
            if kinds[k] == "RRR":
                # Returning a tie makes two walks that use one tie twice. The components
                # above count one of them.
                steps = np.array([0.0, -1.0])
                parts[-1].components.append(TermComponent(RECIPROCITY, numbers=steps))
        return join(parts, data.network)


@register()
class cycle(Term):
    """The number of cycles of each given length, up to 8 ties.

    >>> statistics(G, cycle([3, 4])).to_dict()
    {'cycle3': 2.0, 'cycle4': 1.0}
    """

    k: Any
    semi: bool = False
    safer = "gwdsp"

    def bind(self, data: TermData) -> BoundTerm:
        network = data.network
        semi = as_flag("semi", self.semi) and network.directed
        lengths = as_counts("k", self.k, 2 if network.directed and not semi else 3)
        if lengths.max() > MAX_CYCLE:
            raise ValueError(
                f"cycles of more than {MAX_CYCLE} ties are past the limit, since the "
                "time grows exponentially with the length. Ask for shorter ones."
            )
        parts, either = [], network.n_nodes if semi else None
        for k in lengths.tolist():
            names = [f"{'semi' * semi}cycle{k}"]
            component = TermComponent(CYCLES, level=k, other_layer=either)
            part = BoundTerm(names, [component], reach=k - 1, counts=True)
            if k == 4 and not network.directed:  # two shared partners, by each diagonal
                weights = binomials(data, np.array([2])) / 2
                part = partner_sum(data, ALL, "OTP", names, weights)
            parts.append(part)
        return join(parts, network)
