"""Terms that count the nodes of given degrees."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ...formula._arguments import as_counts, as_flag, as_list, check_width, label
from ...kernels._components import DEGREES, TermComponent
from .._attributes import TermData
from .._base import ANYWHERE, BoundTerm, Term, register
from .._weights import indicators, possible_counts, ranges
from ..independent._nodes import ends_on


class DegreeSum(Term):
    """A sum of weights over the degrees of one side's nodes."""

    side: ClassVar[str] = ""

    def summed(
        self,
        data: TermData,
        names: list[str],
        weights: np.ndarray,
        attr: Any = None,
        levels: Any = None,
        *,
        homophily: bool = False,
        joint: str = ".",
    ) -> BoundTerm:
        """Sum `weights` over the nodes, or over each level of `attr` apart.

        With `homophily`, a degree instead counts the ties within the node's level. As
        in ergm, the levels that `levels` leaves out then count as one level.
        """
        network, side = data.network, self.side
        slots, n_slots, within = data.nodes_on(side) - 1, 1, None
        if attr is None:
            if levels is not None:
                raise ValueError("levels needs an attribute. Give one, or drop levels.")
        elif homophily:
            factor = data.factor(attr)
            names, within = [f"{x}.{factor.name}" for x in names], factor.only(levels)
        else:
            factor = data.factor(attr, side)
            slots, labels = factor.slots(levels)
            n_slots = len(labels)
            check_width(n_slots * len(names))
            names = [
                f"{x}.{factor.name}{joint}{text}" for text in labels for x in names
            ]
        incoming = network.n_nodes * network.directed
        shared = TermComponent(
            DEGREES,
            width=weights.shape[1],
            numbers=weights,
            within=within,
            groups=within,
            slots=slots if slots.any() else None,
            layer=incoming if side == "i" else 0,
            other_layer=incoming if incoming and not side else None,
        )
        return BoundTerm(
            names,
            [replace(shared, end=end) for end in ends_on(side)],
            empty=np.kron(data.count_by_graph(slots, max(n_slots, 1)), weights[0]),
            reach=1 if within is None else ANYWHERE,
            node_keys=[slots] if slots.any() else [],
            uses_degrees=True,
            counts=True,
        )


@register()
class isolates(DegreeSum):
    """The number of nodes with no tie.

    >>> statistics(G, isolates()).to_dict()
    {'isolates': 0.0}
    """

    def bind(self, data: TermData) -> BoundTerm:
        weights = (possible_counts(data, times=2) == 0).astype(float)
        return self.summed(data, ["isolates"], weights)


class _ConcurrentTerm(DegreeSum):
    by: Any = None
    levels: Any = None
    most: ClassVar[float] = 1  # of a node's ties past its first that count

    def bind(self, data: TermData) -> BoundTerm:
        weights = np.clip(possible_counts(data) - 1.0, 0, self.most)
        return self.summed(
            data, [self.term_name], weights, self.by, self.levels, joint=""
        )


@register()
class concurrent(_ConcurrentTerm):
    """The number of nodes with two ties or more.

    >>> statistics(G, concurrent()).to_dict()
    {'concurrent': 4.0}
    """

    directed, counterpart = False, "idegree or odegree"


@register()
class concurrentties(_ConcurrentTerm):
    """The sum over nodes of their ties past the first.

    >>> statistics(G, concurrentties()).to_dict()
    {'concurrentties': 6.0}
    """

    directed, counterpart, most = False, "idegree or odegree", np.inf


@register()
class b1concurrent(_ConcurrentTerm):
    """The number of nodes of the first mode with two ties or more.

    >>> statistics(G, b1concurrent()).to_dict()
    {'b1concurrent': 2.0}
    """

    side = "b1"


@register()
class b2concurrent(_ConcurrentTerm):
    """The number of nodes of the second mode with two ties or more.

    >>> statistics(G, b2concurrent()).to_dict()
    {'b2concurrent': 3.0}
    """

    side = "b2"


def _homophily(term: Any) -> str:
    """Return the part of a name that says whether only ties within levels count."""
    if as_flag("homophily", term.homophily) and term.by is None:
        raise ValueError("homophily needs an attribute, given as by=.")
    return ".homophily" * bool(term.homophily)


class _DegreeCount(DegreeSum):
    d: Any
    by: Any = None

    def counted(self, data: TermData, levels: Any, suffix: str = "") -> BoundTerm:
        values = as_counts("d", self.d, 0)
        stem = self.term_name if self.by is None else f"{self.side}deg"
        names = [f"{stem}{d}{suffix}" for d in values]
        weights = indicators(data, values)
        return self.summed(
            data, names, weights, self.by, levels, homophily=bool(suffix)
        )


class _DegreeTerm(_DegreeCount):
    homophily: bool = False
    levels: Any = None

    def bind(self, data: TermData) -> BoundTerm:
        return self.counted(data, self.levels, _homophily(self))


@register()
class degree(_DegreeTerm):
    """The number of nodes of each given degree.

    >>> statistics(G, degree([2, 3])).to_dict()
    {'degree2': 2.0, 'degree3': 2.0}
    """

    directed, counterpart = False, "idegree or odegree"


@register()
class idegree(_DegreeTerm):
    """The number of nodes of each given in-degree.

    >>> statistics(G, idegree([1, 2])).to_dict()
    {'idegree1': 3.0, 'idegree2': 1.0}
    """

    directed, counterpart, side = True, "degree", "i"


@register()
class odegree(_DegreeTerm):
    """The number of nodes of each given out-degree.

    >>> statistics(G, odegree([1, 2])).to_dict()
    {'odegree1': 1.0, 'odegree2': 2.0}
    """

    directed, counterpart, side = True, "degree", "o"


class _ModeDegreeTerm(_DegreeCount):
    levels: Any = None

    def bind(self, data: TermData) -> BoundTerm:
        return self.counted(data, self.levels)


@register()
class b1degree(_ModeDegreeTerm):
    """The number of nodes of the first mode of each given degree.

    >>> statistics(G, b1degree([2, 3])).to_dict()
    {'b1degree2': 0.0, 'b1degree3': 2.0}
    """

    side = "b1"


@register()
class b2degree(_ModeDegreeTerm):
    """The number of nodes of the second mode of each given degree.

    >>> statistics(G, b2degree([2, 3])).to_dict()
    {'b2degree2': 3.0, 'b2degree3': 0.0}
    """

    side = "b2"


class _RangeTerm(DegreeSum):
    from_: Any
    to: Any = np.inf
    by: Any = None
    homophily: bool = False
    levels: Any = None

    def bind(self, data: TermData) -> BoundTerm:
        starts, ends = as_counts("from", self.from_, 0), as_list(self.to)
        is_open = np.array([x == np.inf for x in ends])
        stops = as_counts("to", [1 if x == np.inf else x for x in ends], 1)
        if len({len(starts), len(stops), 1}) > 2:
            raise ValueError(
                "from and to must be equally long, or one a single number."
            )
        starts, stops = np.broadcast_arrays(starts, np.where(is_open, np.inf, stops))
        if (starts >= stops).any():
            raise ValueError("from must be less than to, which is not in the range.")
        suffix = _homophily(self)
        names = [
            f"{self.side}deg{a}{'+' if b == np.inf else f'to{label(b)}'}{suffix}"
            for a, b in zip(starts, stops, strict=True)
        ]
        weights = ranges(data, starts, stops)
        return self.summed(
            data, names, weights, self.by, self.levels, homophily=bool(suffix), joint=""
        )


@register()
class degrange(_RangeTerm):
    """The number of nodes whose degree is at least `from_` and less than `to`.

    >>> statistics(G, degrange(1, 3)).to_dict()
    {'deg1to3': 2.0}
    """

    directed, counterpart = False, "idegrange or odegrange"


@register()
class idegrange(_RangeTerm):
    """The number of nodes whose in-degree is in each range.

    >>> statistics(G, idegrange(2)).to_dict()
    {'ideg2+': 1.0}
    """

    directed, counterpart, side = True, "degrange", "i"


@register()
class odegrange(_RangeTerm):
    """The number of nodes whose out-degree is in each range.

    >>> statistics(G, odegrange(2)).to_dict()
    {'odeg2+': 2.0}
    """

    directed, counterpart, side = True, "degrange", "o"


@register()
class b1degrange(_RangeTerm):
    """The number of nodes of the first mode whose degree is in each range.

    >>> statistics(G, b1degrange(2)).to_dict()
    {'b1deg2+': 2.0}
    """

    side = "b1"


@register()
class b2degrange(_RangeTerm):
    """The number of nodes of the second mode whose degree is in each range.

    >>> statistics(G, b2degrange(2)).to_dict()
    {'b2deg2+': 3.0}
    """

    side = "b2"


class _LeastDegreeTerm(DegreeSum):
    d: Any

    def bind(self, data: TermData) -> BoundTerm:
        values = as_counts("d", self.d, 0)
        names = [f"{self.side}mindeg{d}" for d in values]
        return self.summed(data, names, ranges(data, values, np.inf))


@register()
class b1mindegree(_LeastDegreeTerm):
    """The number of nodes of the first mode with at least each given degree.

    >>> statistics(G, b1mindegree(2)).to_dict()
    {'b1mindeg2': 2.0}
    """

    side = "b1"


@register()
class b2mindegree(_LeastDegreeTerm):
    """The number of nodes of the second mode with at least each given degree.

    >>> statistics(G, b2mindegree(2)).to_dict()
    {'b2mindeg2': 3.0}
    """

    side = "b2"
