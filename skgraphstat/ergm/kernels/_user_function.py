"""Compile a user's change statistic into a C function that the kernels can call."""

import threading
import weakref
from functools import partial
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types

from ..._runtime import compile_callback
from ..._runtime._intrinsics import add_method
from ._adjacency import DEGREE, ROW_SIZE, NeighborLists, contains, switch

_ARRAYS = types.int64, types.int32, types.int64, types.float64
_SIGNATURE = types.float64(*map(types.CPointer, _ARRAYS), *[types.int64] * 7)
_CALLBACKS: Any = weakref.WeakKeyDictionary()  # by function, then by kinds of arguments
_LOCK = threading.Lock()


def compiled_address(function: Any, arrays: tuple[bool, ...]) -> int:
    """Return the compiled function's address, given which arguments are arrays."""
    with _LOCK:
        callbacks = _CALLBACKS.setdefault(function, {})
        if arrays not in callbacks:
            try:
                callbacks[arrays] = _compile(function, arrays)
            except Exception as error:  # numba's errors have no common base class
                raise TypeError(
                    f"The term {function.__name__} could not be compiled. Use only "
                    "loops, numbers, arrays and the graph's methods in it, and return "
                    "one number. numba's reason is above."
                ) from error
        return callbacks[arrays].address


class UserGraphView(NamedTuple):
    """The graph as a user's function sees it."""

    adjacency: NeighborLists
    n_nodes: int


@numba.njit
def _neighbors(view: UserGraphView, layer: int, node: int) -> np.ndarray:
    if not 0 <= node < view.n_nodes:
        raise IndexError
    rows, row = view.adjacency.rows, ROW_SIZE * (layer + node)
    stop = rows[row] + rows[row + DEGREE]
    return numba.carray(view.adjacency.lists, stop)[rows[row] :]


def _has_edge(view: Any, i: int, j: int) -> bool:
    if not (0 <= i < view.n_nodes and 0 <= j < view.n_nodes):
        raise IndexError
    return contains(view.adjacency, np.int64(i), np.int64(j)) == 1


_add = partial(add_method, UserGraphView)
_add("has_edge", _has_edge)
_add("neighbors", lambda view, i: _neighbors(view, 0, i))
_add("in_neighbors", lambda view, i: _neighbors(view, view.adjacency.incoming, i))
_add("degree", lambda view, i: len(view.neighbors(i)))
_add("in_degree", lambda view, i: len(view.in_neighbors(i)))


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
        # The first row starts at 0, so `rows` also reads as an empty list of views.
        arrays = rows, lists, bits, lists, rows
        graph = NeighborLists(*arrays, n_words, incoming, np.int64(0))
        if present:
            switch(graph, i, j, present)
        value = guarded(UserGraphView(graph, n), i, j, unpack(x, first, n))
        if present:
            switch(graph, i, j, 1 - present)
        return value

    return compile_callback(callback, _SIGNATURE, cache=False)
