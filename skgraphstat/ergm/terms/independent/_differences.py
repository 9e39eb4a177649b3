"""Terms of the difference in a numeric attribute between a tie's two ends."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...._base import check_number, check_option
from ...formula._arguments import (
    check_width,
    factorize,
    label,
    levels_or_base,
)
from ...kernels._components import (
    DIFFERENCE,
    HEAD,
    TAIL,
    TermComponent,
)
from .._attributes import TermData
from .._base import BoundTerm, Term, register
from .._weights import check_table
from ._covariates import pair_covariate
from ._mixing import cell_counts


def _difference(
    name: str, values: np.ndarray, factors: Any, power: float, most: float = np.inf
) -> BoundTerm:
    """Sum a power of the gap between the ends, times the factor for its sign."""
    numbers = np.concatenate([values, [power, most], factors])
    component = TermComponent(DIFFERENCE, numbers=numbers)
    return BoundTerm([name], [component], node_keys=[values])


@register()
class absdiff(Term):
    """The sum over ties of the absolute difference in a numeric attribute.

    >>> statistics(G, absdiff("age")).to_dict()
    {'absdiff.age': 80.0}
    """

    attr: Any
    pow: float = 1

    def bind(self, data: TermData) -> BoundTerm:
        check_number("pow", self.pow, 0, 100, strict=True)
        name, values = data.numeric(self.attr)
        name = f"absdiff{'' if self.pow == 1 else label(self.pow)}.{name}"
        return _difference(name, values, [1, 1, 1], self.pow)


@register()
class smalldiff(Term):
    """The number of ties whose ends differ by at most `cutoff`.

    >>> statistics(G, smalldiff("age", 10)).to_dict()
    {'smalldiff.age10': 2.0}
    """

    attr: Any
    cutoff: float

    def bind(self, data: TermData) -> BoundTerm:
        check_number("cutoff", self.cutoff, 0, np.inf)
        name, values = data.numeric(self.attr)
        name = f"smalldiff.{name}{label(self.cutoff)}"
        return replace(
            _difference(name, values, [1, 1, 1], 0, self.cutoff), counts=True
        )


_DIRECTIONS = {
    "t-h": 1,
    "tail-head": 1,
    "b1-b2": 1,
    "h-t": -1,
    "head-tail": -1,
    "b2-b1": -1,
}
# What becomes of a difference of -1 and of 1.
_SIGN_ACTIONS = {
    "identity": (-1, 1),
    "abs": (1, 1),
    "posonly": (0, 1),
    "negonly": (-1, 0),
}


@register()
class diff(Term):
    """The sum over ties of the sender's numeric attribute less the receiver's.

    In an undirected graph, the sender is the node of the first mode, or else the node
    that comes first. A power of zero gives the difference's sign.

    >>> statistics(G, diff("age", dir="h-t")).to_dict()
    {'diff.h-t.age': 80.0}
    """

    attr: Any
    pow: float = 1
    dir: str = "t-h"
    sign_action: str = "identity"

    def bind(self, data: TermData) -> BoundTerm:
        check_option("dir", self.dir, _DIRECTIONS)
        check_option("sign.action", self.sign_action, _SIGN_ACTIONS)
        signs = np.array(_SIGN_ACTIONS[self.sign_action])
        check_number("pow", self.pow, 0, 100)
        if signs.min() < 0 and self.pow % 1:
            raise ValueError("pow must be whole, since a difference may be negative.")
        name, values = data.numeric(self.attr)
        words = [f"diff{'' if self.pow == 1 else label(self.pow)}"]
        words += [self.sign_action] * (self.sign_action != "identity")
        words += [self.dir] * (self.sign_action != "abs")
        name, values = ".".join([*words, name]), values * _DIRECTIONS[self.dir]
        below, above = signs ** (self.pow or 1)
        part = _difference(name, values, [below, 0, above], self.pow)
        network = data.network
        if network.directed or below == above:
            return part
        if network.modes is not None:
            slots = data.nodes_on("b1") - 1
            each_end = [
                replace(part.components[0], end=e, slots=slots) for e in (TAIL, HEAD)
            ]
            return replace(part, components=each_end, node_keys=[values, slots])
        check_table(int(network.sizes @ network.sizes), 'use sign.action="abs"')
        matrices = []
        for own in np.split(values, network.starts[1:-1]):
            gaps = np.triu(own[:, None] - own)
            upper = (below * (gaps < 0) + above * (gaps > 0)) * abs(gaps) ** self.pow
            matrices.append(upper + upper.T)
        return pair_covariate(name, matrices, network)


@register()
class absdiffcat(Term):
    """The number of ties at each nonzero difference in a numeric attribute.

    >>> statistics(G, absdiffcat("~age/10")).to_dict()
    {'absdiff.age/10.1': 1.0, 'absdiff.age/10.2': 2.0, 'absdiff.age/10.3': 1.0}
    """

    attr: Any
    base: Any = None
    levels: Any = None

    def bind(self, data: TermData) -> BoundTerm:
        name, values = data.numeric(self.attr)
        distinct, codes = np.unique(values, return_inverse=True)
        check_width(len(distinct) - 1)
        gaps, cells = np.unique(abs(distinct[:, None] - distinct), return_inverse=True)
        ranks, labels = factorize(pd.Series(gaps[1:]))
        everyone = np.ones(len(ranks), dtype=bool)
        factor = data.as_fitted(
            f"the difference in {name}", ranks, labels, everyone, ""
        )
        slots, labels = factor.slots(levels_or_base(self.levels, self.base))
        table = np.append(-1, slots)[cells].reshape(len(distinct), -1)
        names = [f"absdiff.{name}.{text}" for text in labels]
        return cell_counts(names, codes, codes, table, False)
