"""Terms that users define by decorating a change statistic function."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numba
import numpy as np

from ..._base import check_option
from ..formula._arguments import is_number, label
from ..formula._values import Expression
from ..kernels._components import CUSTOM, TermComponent
from ..kernels._user_function import compiled_address
from ._attributes import TermData
from ._base import ANYWHERE, REGISTRY, BoundTerm, Term


def change_statistic(
    function: Callable[..., float] | None = None,
    *,
    dependent: bool = True,
    directed: bool | None = None,
) -> Any:
    """Turn a function into a term, which formulas then know by the function's name.

    The function takes ``(graph, i, j, *arguments)`` and returns how much the statistic
    grows when the tie from `i` to `j`, which is absent from `graph`, is added. The
    statistic of the graph with no ties is zero. numba compiles the function.

    `graph` has ``n_nodes``, ``has_edge(i, j)``, ``neighbors(i)``, ``in_neighbors(i)``,
    ``degree(i)`` and ``in_degree(i)``, with nodes numbered from 0. An argument that the
    formula gives as a string arrives as the array of that numeric node attribute, or of
    codes from 0 if it is categorical; a number arrives as a float.

    Parameters
    ----------
    function : callable
        The change statistic.
    dependent : bool, default=True
        False if the function never looks at the ties, so that the fit can be exact.
    directed : bool, default=None
        The kind of graph that the term is for. By default, both.

    Returns
    -------
    type
        A term, like :class:`edges`.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import change_statistic, statistics
    >>> @change_statistic
    ... def hubs(graph, i, j, least):
    ...     return (graph.degree(i) + 1 == least) + (graph.degree(j) + 1 == least)
    >>> statistics(nx.karate_club_graph(), "edges + hubs(10)")
    edges      78.0
    hubs.10     4.0
    dtype: float64
    """
    check_option("dependent", dependent, (True, False))
    check_option("directed", directed, (True, False, None))

    def decorate(function: Any) -> type[Term]:
        function = getattr(function, "py_func", function)
        name = function.__name__
        if name in REGISTRY and not issubclass(REGISTRY[name], UserTerm):
            raise ValueError(f"{name!r} is a built-in term. Rename the function.")
        if len(inspect.signature(function).parameters) < 3:
            raise TypeError(f"{name} must take (graph, i, j), then its own arguments.")
        compiled = numba.njit(boundscheck=True, error_model="numpy")(function)
        REGISTRY[name] = UserTermDefinition(compiled, dependent, directed).term_class()
        return REGISTRY[name]

    return decorate if function is None else decorate(function)


@dataclass(frozen=True)
class UserTermDefinition:
    """A user's function. numba pickles it by value, so it reaches other processes."""

    function: Any
    dependent: bool
    directed: bool | None

    def term_class(self) -> type[Term]:
        source = self.function.py_func
        arguments = list(inspect.signature(source).parameters.values())[3:]
        namespace = {p.name: p.default for p in arguments if p.default is not p.empty}
        namespace["__annotations__"] = {p.name: Any for p in arguments}
        namespace["__doc__"] = source.__doc__
        namespace.update(definition=self, directed=self.directed)
        return type(source.__name__, (UserTerm,), namespace)


class UserTerm(Term):
    definition: ClassVar[UserTermDefinition]
    counterpart = "another term"

    def bind(self, data: TermData) -> BoundTerm:
        given = list(self.get_params().values())
        values = [_argument(data, value) for value in given]
        arrays = tuple(isinstance(value, str | Expression) for value in given)
        address = partial(compiled_address, self.definition.function, arrays)
        numbers = np.concatenate([[], *values])
        component = TermComponent(CUSTOM, numbers=numbers, function=address)
        name = ".".join([self.term_name, *(label(x).removeprefix("~") for x in given)])
        reach = ANYWHERE if self.definition.dependent else 0
        return BoundTerm([name], [component], reach=reach, per_pair=True)

    def __copy__(self) -> Term:
        term = type(self)(**self.get_params())
        vars(term).update(vars(self))
        return term

    def __reduce__(self) -> Any:
        return _rebuild, (self.definition, self.get_params()), vars(self)


def _rebuild(definition: UserTermDefinition, params: dict[str, Any]) -> Term:
    return definition.term_class()(**params)


def user_definitions() -> list[UserTermDefinition]:
    return [c.definition for c in list(REGISTRY.values()) if issubclass(c, UserTerm)]


def _argument(data: TermData, value: Any) -> np.ndarray:
    if not isinstance(value, str | Expression):
        if not (is_number(value) or isinstance(value, bool)):
            raise ValueError("its arguments must be numbers, or names of attributes.")
        return np.array([value], dtype=float)
    if data.columns(value)[0].dtype.kind in "biuf":
        return data.numeric(value)[1]
    return data.factor(value).codes.astype(float)
