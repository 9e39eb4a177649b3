"""The base class of terms, sums of terms, and the registry that formulas use."""

import copy
import inspect
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np

from ..._runtime import errors_about
from ..formula._arguments import as_numbers, check_width
from ..formula._parser import parse_formula
from ..kernels._components import TermComponent
from ._attributes import TermData

# A term's reach is a geodesic distance. For two nodes that are farther apart, its
# change statistic depends only on their attributes and degrees. These are its extremes.
INDEPENDENT, ANYWHERE = 0, math.inf

REGISTRY: dict[str, type["Term"]] = {}

_PARAMETERS = {
    "attr": "str or list of str\n    Name of a node attribute. Several are crossed.",
    "base": "int or list of int\n    Positions to drop, from 1: ergm's older form.",
    "by": "str\n    A node attribute: count the nodes of each of its levels apart.",
    "coef": "float or list of float\n    The fixed coefficients.",
    "cutoff": "int\n    Accepted as in ergm, and ignored. No count is ever cut off.",
    "d": "int or list of int\n    The counts, with one statistic for each.",
    "decay": "float\n    The decay, or where its estimate starts.",
    "diff": "bool\n    Whether each level has its own statistic.",
    "fixed": "bool\n    Whether the decay is given, rather than estimated.",
    "homophily": "bool\n    Whether only ties within a level of `by` count.",
    "k": "int or list of int\n    The sizes, with one statistic for each.",
    "keep": "int or list of int\n    Positions to keep, from 1: ergm's older form.",
    "levels": "list, int or bool\n    Levels to keep: text labels, positions from 1, "
    "negative positions to drop,\n    ``I(values)``, or True for all.",
    "levels2": "list, int or bool\n    Pairs of levels to keep, chosen like `levels`.",
    "name": "str\n    The name in the coefficient's label.",
    "pow": "float\n    The power of the difference.",
    "same": "str\n    A node attribute: count only pairs that match on it.",
    "term": "term\n    The term whose coefficients are fixed.",
    "type": "{'OTP', 'ITP', 'OSP', 'ISP', 'RTP'}\n    The kind of shared partner, if "
    "the graph is directed.",
    "x": "str or matrix\n    A square matrix, or its name in ``graph.pair_data``.",
}


@dataclass(frozen=True)
class BoundTerm:
    """A term bound to one network: its components, and the facts that fitting uses."""

    names: list[str]
    components: list[TermComponent]
    empty: Any = 0.0  # the statistics of the graph with no ties
    reach: float = INDEPENDENT
    node_keys: list[np.ndarray] = field(default_factory=list)  # the attributes it reads
    uses_degrees: bool = False
    uses_mutual_layer: bool = False
    pattern: np.ndarray | None = None  # the pairs at which a sparse covariate is set
    per_pair: bool = False  # whether each pair may have a value of its own
    counts: bool = False  # whether zero is the statistics' least value
    decay: float | None = None  # if estimated; the last column is then the derivative
    offset: np.ndarray | None = None  # the coefficients, if fixed; NaN until given


class _Summand:
    """Something that makes a formula when a term, a formula or a string is added."""

    def __add__(self, other: Any) -> "Formula":
        return Formula([self, other])

    def __radd__(self, other: Any) -> "Formula":
        return Formula([other, self])


class _TermType(type):
    __add__ = _Summand.__add__  # allows edges + mutual, without parentheses


@dataclass_transform()
@dataclass(repr=False)
class Term(_Summand, metaclass=_TermType):
    """Base of the terms. Add terms to make a :class:`Formula`."""

    directed: ClassVar[bool | None] = None  # the graphs it is for; None is both
    counterpart: ClassVar[str] = ""  # what to use on the other kind of graph
    bounds: ClassVar[tuple[float, float]]  # of its decay, if it has one
    safer: ClassVar[str] = ""  # what to use if it makes a model degenerate

    def __init_subclass__(cls) -> None:
        dataclass(repr=False)(cls)  # a term's annotated fields are its arguments

    def bind(self, data: TermData) -> BoundTerm:
        """Return the term's names and components for one network."""
        raise NotImplementedError

    def at_decay(self, decay: float) -> "Term":
        raise NotImplementedError

    @property
    def label(self) -> str:
        return type(self).__name__

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the term's arguments by name."""
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def set_params(self, **params: Any) -> Self:
        """Change the term's arguments, and return the term."""
        for name, value in params.items():
            if name not in self.get_params():
                raise ValueError(
                    f"{self.label} has no argument {name!r}; it has "
                    f"{list(self.get_params())}."
                )
            setattr(self, name, value)
        return self

    def __sklearn_clone__(self) -> Self:
        return copy.copy(self)

    def __repr__(self) -> str:
        shown = []
        for position, item in enumerate(fields(self)):
            value = getattr(self, item.name)
            if value is not item.default:
                text = "<matrix>" if getattr(value, "ndim", 0) == 2 else repr(value)
                shown.append(text if position == 0 else f"{item.name}={text}")
        return f"{self.label}({', '.join(shown)})"


def register(*aliases: str) -> Any:
    """Make a term known to formulas, and list its parameters in its docstring."""

    def decorate(cls: type[Term]) -> type[Term]:
        REGISTRY.update(dict.fromkeys((cls.__name__, *aliases), cls))
        listed = [f"{item.name} : {_PARAMETERS[item.name]}" for item in fields(cls)]
        if listed:
            section = "\n".join(["", "Parameters", "-" * 10, *listed, ""])
            text, *examples = inspect.cleandoc(cls.__doc__ or "").partition(
                "\nExamples"
            )
            cls.__doc__ = "".join([text.rstrip(), "\n", section, *examples])
        return cls

    return decorate


class Formula(_Summand):
    """A sum of terms, whose arguments a grid search can reach by name.

    The first ``gwesp`` term is named ``gwesp``, the second ``gwesp-2``, and so on.

    Parameters
    ----------
    terms : list of terms, formulas or strings
        What to add up.

    Examples
    --------
    >>> from skgraphstat.ergm import LogisticERGM, edges, gwesp
    >>> model = LogisticERGM(edges() + gwesp(0.5, fixed=True))
    >>> model.set_params(formula__gwesp__decay=0.25).formula
    edges() + gwesp(0.25, fixed=True)
    """

    def __init__(self, terms: Iterable[Any]) -> None:
        self.terms = [copy.copy(term) for term in as_terms(list(terms))]

    def _named(self) -> dict[str, Term]:
        named, seen = {}, dict.fromkeys((term.label for term in self.terms), 0)
        for term in self.terms:
            count = seen[term.label] = seen[term.label] + 1
            named[term.label if count == 1 else f"{term.label}-{count}"] = term
        return named

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return each argument of each term, as ``term__argument``."""
        return {
            f"{name}__{argument}": value
            for name, term in self._named().items()
            for argument, value in term.get_params().items()
        }

    def set_params(self, **params: Any) -> Self:
        """Change arguments named as ``term__argument``, and return the formula."""
        for key, value in params.items():
            name, _, argument = key.partition("__")
            if name not in self._named():
                raise ValueError(
                    f"The formula has no term {name!r}; it has {list(self._named())}."
                )
            self._named()[name].set_params(**{argument: value})
        return self

    def __sklearn_clone__(self) -> "Formula":
        return Formula(self.terms)

    def __repr__(self) -> str:
        return " + ".join(map(repr, self.terms))


def as_terms(formula: Any, known: Mapping[str, type[Term]] = REGISTRY) -> list[Term]:
    """Return the terms of a string, a term, a `Formula` or a list of these."""
    if isinstance(formula, str):
        return parse_formula(formula, known)
    if isinstance(formula, Formula):
        return formula.terms
    if isinstance(formula, Term):
        return [formula]
    if isinstance(formula, type) and issubclass(formula, Term):
        return [formula()]
    if isinstance(formula, list | tuple) and formula:
        return [term for part in formula for term in as_terms(part, known)]
    raise TypeError(
        "formula must be a string such as 'edges + triangle', or a sum of terms; got "
        f"{formula!r:.100}."
    )


@register()
class offset(Term):
    """A term whose coefficients are given, here or by ``offset_coef``.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import edges, offset, statistics
    >>> G = nx.diamond_graph()
    >>> statistics(G, offset(edges, -2)).to_dict()
    {'offset(edges)': 5.0}
    """

    term: Any
    coef: Any = None

    def bind(self, data: TermData) -> BoundTerm:
        inner = self.term() if isinstance(self.term, _TermType) else self.term
        if not isinstance(inner, Term) or isinstance(inner, offset):
            raise ValueError("it must hold one term, as in offset(edges).")
        bound = bind(inner, data)
        if bound.decay is not None:
            raise ValueError("its term needs a fixed decay. Add fixed=TRUE.")
        values = np.full(len(bound.names), np.nan)
        if self.coef is not None:
            values = as_numbers("coef", self.coef, bound.names)
        names = [f"offset({name})" for name in bound.names]
        return replace(bound, names=names, offset=values)


def bind(term: Term, data: TermData) -> BoundTerm:
    """Bind a term to a network, naming it in any error."""
    with errors_about(f"In the term {term!r:.200}"):
        if term.directed not in (None, data.network.directed):
            kind = "directed" if term.directed else "undirected"
            raise ValueError(
                f"it is for {kind} graphs, and this one is not. Use "
                f"{term.counterpart}, or as_graph(G, directed={term.directed})."
            )
        bound = term.bind(data)
        if not bound.names:
            raise ValueError("it has no statistics left. Keep more levels, or drop it.")
        check_width(len(bound.names))
    return bound
