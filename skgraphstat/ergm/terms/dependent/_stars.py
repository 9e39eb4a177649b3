"""Terms that grow smoothly with the degrees: stars, powers and geometric weights."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...formula._arguments import as_counts, label
from .._attributes import TermData
from .._base import BoundTerm, register
from .._weights import DecayingTerm, binomials, possible_counts, running_sum
from ._degrees import DegreeSum


class _StarTerm(DegreeSum):
    k: Any
    attr: Any = None
    levels: Any = None

    @property
    def safer(self) -> str:  # type: ignore[override]
        return f"gw{self.side}degree"

    def bind(self, data: TermData) -> BoundTerm:
        sizes = as_counts("k", self.k, 1)
        names, weights = [f"{self.term_name}{k}" for k in sizes], binomials(data, sizes)
        return self.summed(data, names, weights, self.attr, self.levels, homophily=True)


@register()
class kstar(_StarTerm):
    """The number of stars: a node with `k` of its neighbours.

    >>> statistics(G, kstar(2)).to_dict()
    {'kstar2': 8.0}
    """

    directed, counterpart = False, "istar or ostar"


@register()
class istar(_StarTerm):
    """The number of in-stars: a node with `k` of the ties it receives.

    >>> statistics(G, istar(2)).to_dict()
    {'istar2': 1.0}
    """

    directed, counterpart, side = True, "kstar", "i"


@register()
class ostar(_StarTerm):
    """The number of out-stars: a node with `k` of the ties it sends.

    >>> statistics(G, ostar(2)).to_dict()
    {'ostar2': 2.0}
    """

    directed, counterpart, side = True, "kstar", "o"


@register()
class b1star(_StarTerm):
    """The number of stars whose centre is in the first mode.

    >>> statistics(G, b1star(2)).to_dict()
    {'b1star2': 6.0}
    """

    side = "b1"


@register()
class b2star(_StarTerm):
    """The number of stars whose centre is in the second mode.

    >>> statistics(G, b2star(2)).to_dict()
    {'b2star2': 3.0}
    """

    side = "b2"


class _PopularityTerm(DegreeSum):
    def bind(self, data: TermData) -> BoundTerm:
        names = [f"{self.side}degree1.5"]
        return self.summed(data, names, possible_counts(data) ** 1.5)


@register("degree1.5", "degreepopularity")
class degree1_5(_PopularityTerm):
    """The sum of the degrees to the power 1.5; in a formula, ``degree1.5``.

    >>> statistics(G, degree1_5()).round(3).to_dict()
    {'degree1.5': 16.049}
    """

    directed, counterpart = False, "idegree1.5 or odegree1.5"


@register("idegree1.5", "idegreepopularity")
class idegree1_5(_PopularityTerm):
    """The sum of the in-degrees to the power 1.5.

    >>> statistics(G, idegree1_5()).round(3).to_dict()
    {'idegree1.5': 5.828}
    """

    directed, counterpart, side = True, "degree1.5", "i"


@register("odegree1.5", "odegreepopularity")
class odegree1_5(_PopularityTerm):
    """The sum of the out-degrees to the power 1.5.

    >>> statistics(G, odegree1_5()).round(3).to_dict()
    {'odegree1.5': 6.657}
    """

    directed, counterpart, side = True, "degree1.5", "o"


class _WeightedDegree(DegreeSum, DecayingTerm):
    attr: Any = None
    cutoff: Any = None
    levels: Any = None

    def bind(self, data: TermData) -> BoundTerm:
        weights, decay = self.table(data)
        names = self.names(f"gw{self.side}deg.fixed", self.term_name)
        if self.attr is not None:
            if decay is not None:
                raise ValueError("attr needs a fixed decay. Add fixed=TRUE.")
            names = [f"gw{self.side}deg{label(self.decay)}"]
        bound = self.summed(data, names, weights, self.attr, self.levels)
        return replace(bound, decay=decay)


@register()
class gwdegree(_WeightedDegree):
    """The geometrically weighted degrees: each further tie of a node adds less.

    >>> statistics(G, gwdegree(0.5, fixed=True)).round(3).to_dict()
    {'gwdeg.fixed.0.5': 5.884}
    """

    directed, counterpart = False, "gwidegree or gwodegree"


@register()
class gwidegree(_WeightedDegree):
    """The geometrically weighted in-degrees.

    >>> statistics(G, gwidegree(0.5, fixed=True)).round(3).to_dict()
    {'gwideg.fixed.0.5': 4.393}
    """

    directed, counterpart, side = True, "gwdegree", "i"


@register()
class gwodegree(_WeightedDegree):
    """The geometrically weighted out-degrees.

    >>> statistics(G, gwodegree(0.5, fixed=True)).round(3).to_dict()
    {'gwodeg.fixed.0.5': 3.787}
    """

    directed, counterpart, side = True, "gwdegree", "o"


@register()
class gwb1degree(_WeightedDegree):
    """The geometrically weighted degrees of the first mode.

    >>> statistics(G, gwb1degree(0.5, fixed=True)).round(3).to_dict()
    {'gwb1deg.fixed.0.5': 3.097}
    """

    side = "b1"


@register()
class gwb2degree(_WeightedDegree):
    """The geometrically weighted degrees of the second mode.

    >>> statistics(G, gwb2degree(0.5, fixed=True)).round(3).to_dict()
    {'gwb2deg.fixed.0.5': 4.18}
    """

    side = "b2"


@register()
class altkstar(DegreeSum, DecayingTerm):
    """The alternating sum of k-stars, whose `decay` is ergm's ``lambda``.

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
        return replace(self.summed(data, names, weights), decay=decay)


@register()
class gwd(DegreeSum, DecayingTerm):
    """The sum over nodes of ``exp(-decay * degree)``, unlike :class:`gwdegree`.

    >>> statistics(G, gwd(0.5, fixed=True)).round(3).to_dict()
    {'gwd.fixed.0.5': 1.182}
    """

    directed, counterpart = False, "gwidegree or gwodegree"
    bounds = (1e-3, 20.0)

    def weights(self, counts: np.ndarray, decay: float) -> np.ndarray:
        return np.exp(-decay * counts)

    def bind(self, data: TermData) -> BoundTerm:
        weights, decay = self.table(data)
        bound = self.summed(data, self.names("gwd.fixed", "gwd"), weights)
        return replace(bound, decay=decay, counts=False)
