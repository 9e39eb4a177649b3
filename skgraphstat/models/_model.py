"""What a random graph model is, and how users add one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, overload

import numpy as np
from numpy.random import Generator

from .._base import check_graph, check_number
from .._runtime import RandomStateLike, spawn_seeds
from ..graph import GraphData

MAX_NODES = 100_000_000  # of one draw
MAX_PARAMETERS = 5  # The draws that a search needs grow too fast beyond this.


class IncompatibleModelError(ValueError):
    """A model cannot produce a graph with this many nodes and edges.

    Raise it in your own model, and model selection marks that candidate and goes on.

    Examples
    --------
    >>> from skgraphstat.models import BarabasiAlbert, IncompatibleModelError
    >>> try:
    ...     BarabasiAlbert(n_links=8).sample(5, 1.0)
    ... except IncompatibleModelError as error:
    ...     print(error)
    n_links=8 is too many for 5 nodes. Lower it.
    """


class GraphEstimate(NamedTuple):
    """One graph's estimate. Its standard errors are computed only on demand."""

    n_nodes: int
    n_edges: int
    value: np.ndarray
    stderr: Callable[[], np.ndarray]
    warped_stderr: Callable[[], np.ndarray]  # on the scale that `warp` defines


class GraphModel(ABC):
    """A family of random graphs, indexed by a parameter.

    A subclass defines `name`, :meth:`bounds` and :meth:`draw`. For most purposes
    :class:`CustomModel` is shorter.

    Attributes
    ----------
    name : str
        What results call the model.
    integer : bool or tuple of bool
        Whether the parameter is a whole number; for several, all of them or each.
    settled_by_edges : bool
        Whether the edge count is a sufficient statistic for the parameter.
    warp : float
        Searches, and the prior of model selection, are uniform in the parameter to the
        power ``1 / warp``.

    Examples
    --------
    >>> from skgraphstat.models import Geometric, GraphModel
    >>> isinstance(Geometric(), GraphModel)
    True
    """

    name: str
    integer: bool | tuple[bool, ...] = False
    settled_by_edges: ClassVar[bool] = False
    warp: ClassVar[float] = 1.0

    @abstractmethod
    def bounds(self, n_nodes: int) -> Any:
        """Return ``(low, high)`` for the parameter, or a list of them for several."""

    @abstractmethod
    def draw(self, n_nodes: int, parameter: Any, rng: Generator) -> Any:
        """Return one graph, in any container. The arguments are not checked."""

    @overload
    def sample(
        self,
        n_nodes: int,
        parameter: Any,
        n_samples: None = None,
        *,
        random_state: RandomStateLike = None,
    ) -> GraphData: ...

    @overload
    def sample(
        self,
        n_nodes: int,
        parameter: Any,
        n_samples: int,
        *,
        random_state: RandomStateLike = None,
    ) -> list[GraphData]: ...

    def sample(
        self,
        n_nodes: int,
        parameter: Any,
        n_samples: int | None = None,
        *,
        random_state: RandomStateLike = None,
    ) -> GraphData | list[GraphData]:
        """Draw graphs.

        Parameters
        ----------
        n_nodes : int
        parameter : float or array-like
            A value within :meth:`bounds`.
        n_samples : int, optional
            Return a list of this many graphs, rather than one graph.
        random_state : int, numpy random generator or None, default=None

        Returns
        -------
        GraphData or list of GraphData
        """
        check_number("n_nodes", n_nodes, 1, MAX_NODES, integer=True)
        check_number("n_samples", n_samples, 1, integer=True, also=[None])
        n_nodes = int(n_nodes)
        bounds = check_bounds(self.bounds(n_nodes))
        values = np.ravel(parameter).tolist()
        if len(values) != len(bounds):
            raise ValueError(
                f"Model {self.name!r} takes {len(bounds)} parameter values; got "
                f"{len(values)}."
            )
        for value, (low, high) in zip(values, bounds, strict=True):
            check_number(f"The parameter of {self.name!r}", value, low, high)
        point = np.array(values, dtype=float)
        if not np.array_equal(nearest := self.nearest(n_nodes, point), point):
            raise ValueError(
                f"Model {self.name!r} has no graph on {n_nodes} nodes with parameter "
                f"{parameter!r}. The nearest value that it takes is "
                f"{self.plain(nearest)}."
            )
        graphs = [
            self.checked_draw(n_nodes, point, np.random.default_rng(seed))
            for seed in spawn_seeds(random_state, n_samples or 1)
        ]
        return graphs[0] if n_samples is None else graphs

    def checked_draw(
        self, n_nodes: int, point: np.ndarray, rng: Generator
    ) -> GraphData:
        """Draw at a vector of parameter values, and check that a graph came out."""
        name = f"A graph drawn from model {self.name!r}"
        parameter = self.plain(point)
        try:
            drawn = self.draw(n_nodes, parameter, rng)
            graph = check_graph(drawn, binary=True, allow_bipartite=True, name=name)
        except Exception as error:
            where = f"on {n_nodes} nodes, at parameter {parameter}"
            error.add_note(f"(In model {self.name!r}, {where}.)")
            raise
        if graph.n_nodes != n_nodes:
            raise ValueError(
                f"{name} has {graph.n_nodes} nodes, not the {n_nodes} asked for. Keep "
                "its isolated nodes."
            )
        return graph

    def plain(self, point: np.ndarray) -> Any:
        """Return parameter values for users: a number if there is one, or an array."""
        whole = self.integer and np.all(self.integer)
        values = self._rounded(point).astype(int if whole else float)
        return values.item() if values.size == 1 else values

    def nearest(self, n_nodes: int, points: np.ndarray) -> np.ndarray:
        """Return the nearest parameter values that the model takes."""
        return self._rounded(points)

    def _rounded(self, points: np.ndarray) -> np.ndarray:
        if self.integer is False:
            return points
        return np.where(self.integer, points.round(), points)

    def match(self, n_nodes: int, n_edges: int) -> "GraphModel":
        """Return the model with its unset options taken from a graph's size."""
        return self

    def moment(self, density: float) -> str | None:
        """Name a summary that rises or falls with the parameter, to search from.

        The choices are ``"edges"``, ``"triangles"`` and ``"degrees"``.
        """
        return None

    def parameter_for(self, n_nodes: int, n_edges: float) -> float | None:
        """Return the parameter that gives this many edges on average, if known."""
        return None

    def stabilize(self, fit: GraphEstimate) -> tuple[np.ndarray, Any]:
        """Return an estimate and its variance on a variance-stabilising scale.

        :class:`~skgraphstat.GraphMixture` clusters graphs on this scale. By default it
        is the parameter's own, and whole numbers get the variance of rounding. `fit`
        has the graph's ``n_nodes`` and ``n_edges``, its estimate ``value``, and the
        method ``stderr()``.
        """
        exact = self.settled_by_edges and self.integer
        rounding = np.where(self.integer, 1 / 12, 1e-18)
        return fit.value, (not exact) * fit.stderr() ** 2 + rounding

    def exact_edge_count(self, n_nodes: int, n_edges: int) -> int | None:
        """Return the edge count at which to simulate such a graph, if it matters.

        None says that the model changes smoothly here, so that graphs with nearly the
        same count can share their draws.
        """
        return None


@dataclass(frozen=True, init=False, repr=False)
class CustomModel(GraphModel):
    """A random graph model made of a function.

    Parameters
    ----------
    function : callable
        ``function(n_nodes, parameter, rng)`` returns an undirected graph, in any
        container. `parameter` is a number, or an array if there are several; `rng`
        is a :class:`numpy.random.Generator`, from which all random numbers must come.
    bounds : (low, high), or a list of up to five of them
        The range of each parameter.
    name : str, optional
        By default the function's name.
    integer : bool, or a list with one for each parameter, default=False
        Which parameters are whole numbers. If only some are, the array holds floats.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.models import CustomModel
    >>> def two_blocks(n_nodes, parameter, rng):
    ...     sizes = [n_nodes // 2, n_nodes - n_nodes // 2]
    ...     seed = int(rng.integers(2**31))
    ...     return nx.random_partition_graph(sizes, *parameter, seed=seed)
    >>> model = CustomModel(two_blocks, bounds=[(0, 1), (0, 1)])
    >>> model.sample(10, [1, 0])
    GraphData(10 nodes, 20 edges, undirected)
    """

    function: Callable[..., Any]
    ranges: tuple[tuple[float, float], ...]
    name: str
    integer: bool | tuple[bool, ...]

    def __init__(
        self,
        function: Callable[..., Any],
        bounds: Any,
        *,
        name: str | None = None,
        integer: bool | Sequence[bool] = False,
    ) -> None:
        ranges, whole = check_bounds(bounds), np.asarray(integer)
        if whole.dtype != bool or whole.shape not in ((), (len(ranges),)):
            raise ValueError(
                "integer must be True, False, or a list with one of them for each of "
                f"the {len(ranges)} parameters; got {integer!r}."
            )
        inner = np.column_stack([np.ceil(ranges[:, 0]), np.floor(ranges[:, 1])])
        ranges = np.where(whole[..., None], inner, ranges)
        if (ranges[:, 0] > ranges[:, 1]).any():
            raise ValueError(f"bounds={bounds!r} hold no whole number. Widen them.")
        vars(self).update(
            function=function,
            ranges=tuple(map(tuple, ranges.tolist())),
            name=name or getattr(function, "__name__", "custom"),
            integer=tuple(whole.tolist()) if whole.ndim else bool(whole),
        )

    def __repr__(self) -> str:
        return f"CustomModel({self.name}, bounds={list(self.ranges)})"

    def bounds(self, n_nodes: int) -> Any:
        return self.ranges

    def draw(self, n_nodes: int, parameter: Any, rng: Generator) -> Any:
        return self.function(n_nodes, parameter, rng)


def check_bounds(bounds: Any) -> np.ndarray:
    """Return bounds as an array with one row, ``(low, high)``, for each parameter."""
    array = np.atleast_2d(np.asarray(bounds, dtype=object))
    if (
        array.shape[1:] != (2,)
        or not 1 <= len(array) <= MAX_PARAMETERS
        or not all(isinstance(end, int | float | np.number) for end in array.flat)
        or not np.isfinite(array := array.astype(float)).all()
        or (array[:, 0] > array[:, 1]).any()
    ):
        raise ValueError(
            "bounds must be (low, high), finite and in that order, or a list of up to "
            f"{MAX_PARAMETERS} such pairs; got {bounds!r}."
        )
    return array
