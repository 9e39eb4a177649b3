"""Users' terms: one decorated function, compiled on first use."""

import inspect
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field, make_dataclass
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.extending import overload_method

from ..._base import check_option
from ..._runtime import compile_callback
from ..formula._arguments import is_number, label
from ..kernels._adjacency import DEGREE, ROW_SIZE, NeighborLists, contains, switch
from ..kernels._change import CUSTOM
from ._attributes import TermData
from ._base import ANYWHERE, REGISTRY, BoundTerm, Term, TermComponent

_ARRAYS = types.int64, types.int32, types.int64, types.float64
_SIGNATURE = types.float64(*map(types.CPointer, _ARRAYS), *[types.int64] * 7)
_CALLBACKS: Any = weakref.WeakKeyDictionary()  # by function, then by kinds of arguments
_LOCK = threading.Lock()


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
        arguments = [
            (p.name, Any)
            if p.default is p.empty
            else (p.name, Any, field(default=p.default))
            for p in list(inspect.signature(source).parameters.values())[3:]
        ]
        namespace = {"definition": self, "directed": self.directed}
        cls = make_dataclass(
            source.__name__,
            arguments,
            bases=(UserTerm,),
            namespace=namespace,
            repr=False,
        )
        cls.__doc__ = source.__doc__
        return cls

    def address(self, arrays: tuple[bool, ...]) -> int:
        """Return the compiled function's address, given which arguments are arrays."""
        with _LOCK:
            callbacks = _CALLBACKS.setdefault(self.function, {})
            if arrays not in callbacks:
                try:
                    callbacks[arrays] = _compile(self.function, arrays)
                except Exception as error:  # numba has no one base for its errors
                    raise TypeError(
                        f"The term {self.function.__name__} could not be compiled. Use "
                        "only loops, numbers, arrays and the graph's methods in it, "
                        "and return one number. numba's reason is above."
                    ) from error
            return callbacks[arrays].address


class UserTerm(Term):
    definition: UserTermDefinition
    counterpart = "another term"

    def bind(self, data: TermData) -> BoundTerm:
        given = list(self.get_params().values())
        values = [_argument(data, value) for value in given]
        arrays = tuple(isinstance(value, str) for value in given)
        component = TermComponent(
            CUSTOM,
            numbers=np.concatenate([[], *values]),
            definition=(self.definition, arrays),
        )
        name = ".".join([self.label, *map(label, given)])
        reach = ANYWHERE if self.definition.dependent else 0
        return BoundTerm([name], [component], reach=reach, per_pair=True)

    def __copy__(self) -> Term:
        return type(self)(**self.get_params())

    def __reduce__(self) -> Any:
        return _rebuild, (self.definition, self.get_params())


def _rebuild(definition: UserTermDefinition, params: dict[str, Any]) -> Term:
    return definition.term_class()(**params)


def user_definitions() -> list[UserTermDefinition]:
    return [c.definition for c in list(REGISTRY.values()) if issubclass(c, UserTerm)]


def _argument(data: TermData, value: Any) -> np.ndarray:
    if not isinstance(value, str):
        if not (is_number(value) or isinstance(value, bool)):
            raise ValueError("its arguments must be numbers, or names of attributes.")
        return np.array([value], dtype=float)
    if data.column(value).dtype.kind in "biuf":
        return data.numeric(value)
    return data.factor(value).codes.astype(float)


class UserGraphView(NamedTuple):
    """The graph as a user's function sees it."""

    adjacency: NeighborLists
    n_nodes: int


@numba.njit
def _members(view: UserGraphView, layer: int, node: int) -> np.ndarray:
    if not 0 <= node < view.n_nodes:
        raise IndexError
    rows, row = view.adjacency.rows, ROW_SIZE * (layer + node)
    stop = rows[row] + rows[row + DEGREE]
    return numba.carray(view.adjacency.lists, stop)[rows[row] :]


def _has_edge(view: Any, i: int, j: int) -> bool:
    if not (0 <= i < view.n_nodes and 0 <= j < view.n_nodes):
        raise IndexError
    return contains(view.adjacency, np.int64(i), np.int64(j)) == 1


def _add_method(name: str, method: Callable[..., Any]) -> None:
    def select(view: Any, *nodes: Any) -> Any:
        return method if view.instance_class is UserGraphView else None

    select.__signature__ = inspect.signature(method)  # type: ignore[attr-defined]
    overload_method(types.BaseNamedTuple, name)(select)


_add_method("has_edge", _has_edge)
_add_method("neighbors", lambda view, i: _members(view, 0, i))
_add_method("in_neighbors", lambda view, i: _members(view, view.adjacency.incoming, i))
_add_method("degree", lambda view, i: len(view.neighbors(i)))
_add_method("in_degree", lambda view, i: len(view.in_neighbors(i)))


def _unpacker(arrays: tuple[bool, ...]) -> Any:
    """Return a function that reads the arguments from the model's numbers."""
    if not arrays:
        return numba.njit(lambda x, at, n: ())
    rest = _unpacker(arrays[1:])
    if arrays[0]:
        return numba.njit(
            lambda x, at, n: (numba.carray(x, at + n)[at:],) + rest(x, at + n, n)  # noqa: RUF005
        )
    return numba.njit(lambda x, at, n: (x[at],) + rest(x, at + 1, n))  # noqa: RUF005


def _compile(function: Any, arrays: tuple[bool, ...]) -> Any:
    unpack = _unpacker(arrays)

    call = numba.njit(lambda view, i, j, arguments: function(view, i, j, *arguments))

    @numba.njit
    def guarded(view: UserGraphView, i: int, j: int, arguments: Any) -> float:
        try:
            return float(call(view, i, j, arguments))
        except Exception:  # it cannot cross the C call, so the caller reports the NaN
            return np.nan

    def callback(rows, lists, bits, x, n_words, incoming, n, first, i, j, present):  # type: ignore[no-untyped-def]
        graph = NeighborLists(rows, lists, bits, lists, n_words, incoming, np.int64(0))
        if present:
            switch(graph, i, j, present)
        value = guarded(UserGraphView(graph, n), i, j, unpack(x, first, n))
        if present:
            switch(graph, i, j, 1 - present)
        return value

    return compile_callback(callback, _SIGNATURE, cache=False)
