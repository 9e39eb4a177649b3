"""The base class of terms, sums of terms, and the registry that formulas use."""

import contextlib
import copy
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial, reduce
from typing import Any, ClassVar, Self, cast, dataclass_transform

import numpy as np
from sklearn.base import clone

from ..._runtime import errors_about
from ..formula._arguments import as_offsets, check_width
from ..formula._parser import FormulaReader, parse_formula
from ..formula._syntax import NAME, SyntaxTree
from ..kernels._components import TermComponent
from ._attributes import TermData
from ._docstrings import document

# A term's reach is a geodesic distance. For two nodes that are farther apart, its
# change statistic depends only on their attributes and degrees. These are its extremes.
INDEPENDENT, ANYWHERE = 0, math.inf

NO_STATISTICS = "it has no statistics left. Keep more levels, or drop it."
REGISTRY: dict[str, type["Term"]] = {}


@dataclass(frozen=True)
class BoundTerm:
    """A term bound to one network: its components, and the facts that fitting uses."""

    names: list[str]
    components: list[TermComponent]
    empty: Any = 0.0  # the statistics with no ties: zero, or a row for each graph
    reach: float = INDEPENDENT
    node_keys: list[np.ndarray] = field(default_factory=list)  # the attributes it reads
    uses_degrees: bool = False
    uses_mutual_layer: bool = False
    pattern: np.ndarray | None = None  # the pairs at which a sparse covariate is set
    per_pair: bool = False  # whether each pair may have a value of its own
    counts: bool = False  # whether zero is the statistics' least value
    decay: float | None = None  # if estimated; the last column is then the derivative
    offset: np.ndarray | None = None  # the coefficients, if fixed; NaN until given
    is_free: Any = False  # marks any columns that are estimated in spite of `offset`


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
    needs_triangles: ClassVar[bool] = False  # whether it is zero without them
    _per_graph: ClassVar[
        tuple[str, ...]
    ] = ()  # arguments whose names it looks up itself
    _variables = cast(Mapping[str, Any], {})  # on a fitted term, those that it names

    def __init_subclass__(cls) -> None:
        dataclass(repr=False)(cls)  # a term's annotated fields are its arguments

    def bind(self, data: TermData) -> BoundTerm:
        """Return the term's names and components for one network."""
        raise NotImplementedError

    def at_decay(self, decay: float) -> "Term":
        raise NotImplementedError

    def expand(self) -> list["Term"]:
        """Return terms that together have this one's statistics, in order."""
        return [self]

    def altered(self, **attributes: Any) -> Self:
        """Return a copy with these attributes changed."""
        term = copy.copy(self)
        vars(term).update(attributes)
        return term

    @property
    def term_name(self) -> str:
        return type(self).__name__

    @property
    def innermost(self) -> "Term":
        """The term itself, or the single term that an operator wraps."""
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the term's arguments by name."""
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def set_params(self, **params: Any) -> Self:
        """Change the term's arguments, and return the term."""
        for name, value in params.items():
            if name not in self.get_params():
                raise ValueError(
                    f"{self.term_name} has no argument {name!r}; it has "
                    f"{list(self.get_params())}."
                )
            setattr(self, name, value)
        return self

    def __sklearn_clone__(self) -> Self:
        params = self.get_params().items()
        return self.altered(**{name: clone(x, safe=False) for name, x in params})

    def __repr__(self) -> str:
        shown = []
        for position, item in enumerate(fields(self)):
            value = getattr(self, item.name)
            if value is not item.default:
                text = "<matrix>" if getattr(value, "ndim", 0) == 2 else repr(value)
                shown.append(text if position == 0 else f"{item.name}={text}")
        return f"{self.term_name}({', '.join(shown)})"


def register(*aliases: str) -> Any:
    """Make a term known to formulas, under any aliases too, and document it."""

    def decorate(cls: type[Term]) -> type[Term]:
        REGISTRY.update(dict.fromkeys((cls.__name__, *aliases), cls))
        cls.__doc__ = document(cls, [item.name for item in fields(cls)])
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
        named, seen = {}, dict.fromkeys((term.term_name for term in self.terms), 0)
        for term in self.terms:
            count = seen[term.term_name] = seen[term.term_name] + 1
            named[term.term_name if count == 1 else f"{term.term_name}-{count}"] = term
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
        return Formula(clone(self.terms))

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

    >>> statistics(G, offset("edges", -2)).to_dict()
    {'offset(edges)': 5.0}
    """

    term: Any
    coef: Any = None

    @staticmethod
    def read_term(reader: FormulaReader, tree: SyntaxTree) -> Any:
        terms = reader.terms(tree)
        return terms[0] if len(terms) == 1 else terms

    def bind(self, data: TermData) -> BoundTerm:
        inner, *others = as_terms(self.term)
        if others or isinstance(inner, offset):
            raise ValueError("it must hold one term, as in offset(edges).")
        bound = bind(inner, data)
        if bound.offset is not None:
            raise ValueError("its term has an offset of its own. Keep only one.")
        if bound.decay is not None:
            raise ValueError("its term needs a fixed decay. Add fixed=TRUE.")
        values = np.full(len(bound.names), np.nan)
        if self.coef is not None:
            values = as_offsets("coef", self.coef, bound.names)
        names = [f"offset({name})" for name in bound.names]
        return replace(bound, names=names, offset=values)


def expand(terms: Iterable[Term]) -> list[Term]:
    """Give each term inside an operator a place of its own, where that is possible."""
    return [
        part if part is term else part.altered(_variables=term._variables)
        for term in terms
        for part in term.expand()
    ]


def with_variables(terms: Iterable[Term], variables: Any) -> list[Term]:
    """Return copies of the terms, which hold copies of the variables that they name."""
    if variables is not None and not isinstance(variables, Mapping):
        raise TypeError(
            "variables must be a dict from names to values, such as {'decay': 0.5}; "
            f"got {variables!r:.100}."
        )
    terms = [clone(term) for term in terms]
    if not variables:
        return terms
    text, named = repr(terms), {}
    for name in {
        *re.findall(NAME, text),
        *re.findall(r"[`'\"](.*?)[`'\"]", text),
    }:
        with contextlib.suppress(LookupError, TypeError, ValueError):  # not a variable
            path = [name] if name in variables else re.split(r"\$|(?=\[\[)", name)
            named[name] = copy.deepcopy(
                reduce(partial(_member, variables), path, variables)
            )
    return [term.altered(_variables=named) for term in terms]


def _member(variables: Mapping[str, Any], holder: Any, key: str) -> Any:
    """Take one step of R's ``d$x``, ``nets[[1]]`` or ``nets[[k]]``, counting from 1."""
    if not key.startswith("[["):
        return holder[key]
    index = int(key[2:-2]) if key[2:-2].isdecimal() else variables[key[2:-2]]
    is_listed = isinstance(holder, list | tuple)
    return (dict(enumerate(holder, 1)) if is_listed else dict(holder))[index]


def bind(term: Term, data: TermData) -> BoundTerm:
    """Bind a term to a network, naming it in any error."""
    with errors_about(f"In the term {term!r:.200}"):
        if term.directed not in (None, data.network.directed):
            kind = "directed" if term.directed else "undirected"
            raise ValueError(
                f"it is for {kind} graphs, and this one is not. Use "
                f"{term.counterpart}, or as_graph(G, directed={term.directed})."
            )
        data = data.with_variables(term._variables)
        bound = data.resolve(term, term._per_graph).bind(data)
        if not bound.names:
            raise ValueError(NO_STATISTICS)
        check_width(len(bound.names))
    return bound
