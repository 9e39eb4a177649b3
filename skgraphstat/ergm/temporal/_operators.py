"""tergm's operators, which count terms in a graph made of a wave and the one before.

Each is a view of the later wave, so the kernels need nothing of their own for them.
"""

from dataclasses import replace

import numpy as np

from .._network import is_transition
from ..kernels._views import TieView
from ..terms._attributes import TermData
from ..terms._base import BoundTerm, register
from ..terms._compose import TIES, in_view, join, products, transform
from ..terms.operators._networks import N


@register()
class Form(N):
    """Terms counted in the union of a wave and the one before: how ties form.

    >>> from skgraphstat.ergm import transitions
    >>> statistics(transitions([nx.star_graph(3), G]), Form("edges")).to_dict()
    {'Form(1)~edges': 6.0}
    """

    at_risk = 0

    @staticmethod
    def counted(part: BoundTerm, data: TermData) -> BoundTerm:
        return _in_view(part, data, "union")


@register()
class Persist(N):
    """Terms counted in the ties that a wave keeps from the one before.

    >>> from skgraphstat.ergm import transitions
    >>> statistics(transitions([nx.star_graph(3), G]), Persist("edges")).to_dict()
    {'Persist(1)~edges': 2.0}
    """

    at_risk = 1

    @staticmethod
    def counted(part: BoundTerm, data: TermData) -> BoundTerm:
        return _in_view(part, data, "intersection")


@register()
class Diss(N):
    """The negatives of `Persist`'s statistics, which gives a model of dissolution.

    >>> from skgraphstat.ergm import transitions
    >>> statistics(transitions([nx.star_graph(3), G]), Diss("edges")).to_dict()
    {'Diss(1)~edges': -2.0}
    """

    at_risk = 1

    @staticmethod
    def counted(part: BoundTerm, data: TermData) -> BoundTerm:
        kept = Persist.counted(replace(part, decay=None), data)
        negated = transform(kept, -np.eye(len(part.names)), part.names, data.network)
        return replace(negated, decay=part.decay)


@register()
class Cross(N):
    """Terms counted in the later wave itself, whatever the one before.

    >>> from skgraphstat.ergm import transitions
    >>> statistics(transitions([nx.star_graph(3), G]), Cross("edges")).to_dict()
    {'Cross(1)~edges': 5.0}
    """

    @staticmethod
    def counted(part: BoundTerm, data: TermData) -> BoundTerm:
        _check_transitions(data)
        return part


@register()
class Change(N):
    """Terms counted in the graph of the pairs whose state differs from the wave before.

    >>> from skgraphstat.ergm import transitions
    >>> statistics(transitions([nx.star_graph(3), G]), Change("edges")).to_dict()
    {'Change(1)~edges': 4.0}
    """

    @staticmethod
    def counted(part: BoundTerm, data: TermData) -> BoundTerm:
        changed = _in_view(replace(part, decay=None), data, "difference")
        # Keeping a previous tie takes its pair out of the view. So each change
        # statistic is multiplied by 1, less 2 if the pair was tied before.
        inputs = join([changed, TIES, Persist.counted(TIES, data)], data.network)
        width = len(part.names)
        entries = [(k, k, width + factor) for k in range(width) for factor in (0, 1)]
        signed = products(inputs, part.names, entries, [1, -2] * width, changed.empty)
        return replace(signed, counts=part.counts, decay=part.decay)


def _check_transitions(data: TermData) -> None:
    if not all(map(is_transition, data.network.graphs)):
        raise ValueError(
            "it compares a wave with the one before. Fit the waves with TemporalERGM, "
            "or pass skgraphstat.ergm.transitions(waves)."
        )


def _in_view(part: BoundTerm, data: TermData, kind: str) -> BoundTerm:
    """Count a term in the "union", "intersection" or "difference" of the two waves."""
    _check_transitions(data)
    network = data.network
    # The terms of one kind share a view, which the sampler then updates once.
    view = next((view for key, view in data.views if key == kind), None)
    if view is None:
        previous, none = network.previous, network.previous[:0]
        view = TieView(
            classes=np.zeros(network.n_nodes, dtype=np.int64),
            table=np.full((1, 1), kind != "intersection"),
            exceptions=none if kind == "difference" else previous,
            base=none if kind == "intersection" else previous,
        )
        data.views.append((kind, view))
    viewed = in_view(part, view, network)
    # The census of pairs measures distances along previous ties too.
    return viewed if part.uses_degrees else replace(viewed, reach=part.reach)
