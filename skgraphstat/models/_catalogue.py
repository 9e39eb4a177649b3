"""The six models of Takahashi and others (2012)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.optimize import brentq

from .._base import check_number
from ..graph import GraphData
from . import _generators
from ._generators import n_pairs
from ._model import GraphEstimate, GraphModel, IncompatibleModelError


@dataclass(frozen=True)
class ErdosRenyi(GraphModel):
    """Every graph with m edges is equally likely. The parameter is m.

    Examples
    --------
    >>> from skgraphstat.models import ErdosRenyi
    >>> ErdosRenyi().sample(50, 100)
    GraphData(50 nodes, 100 edges, undirected)
    """

    name = "erdos_renyi"
    integer = True
    settled_by_edges = True

    def bounds(self, n_nodes: int) -> tuple[float, float]:
        return 0, n_pairs(n_nodes)

    def draw(self, n_nodes: int, parameter: int, rng: Generator) -> GraphData:
        return _generators.uniform_graph(n_nodes, parameter, rng)

    def parameter_for(self, n_nodes: int, n_edges: float) -> float:
        return n_edges


@dataclass(frozen=True)
class Gilbert(GraphModel):
    """Each pair is an edge with probability p, independently. The parameter is p.

    Examples
    --------
    >>> from skgraphstat.models import Gilbert
    >>> Gilbert().sample(5, 1.0)
    GraphData(5 nodes, 10 edges, undirected)
    """

    name = "gilbert"
    settled_by_edges = True

    def bounds(self, n_nodes: int) -> tuple[float, float]:
        return 0, 1

    def draw(self, n_nodes: int, parameter: float, rng: Generator) -> GraphData:
        n_edges = rng.binomial(n_pairs(n_nodes), parameter)
        return _generators.uniform_graph(n_nodes, n_edges, rng)

    def parameter_for(self, n_nodes: int, n_edges: float) -> float:
        return n_edges / n_pairs(n_nodes)

    def stabilize(self, fit: GraphEstimate) -> tuple[np.ndarray, Any]:
        """Take the arcsine square root, with a continuity correction."""
        pairs = n_pairs(fit.n_nodes)
        angle = np.arcsin(np.sqrt((pairs * fit.value + 0.25) / (pairs + 0.5)))
        return angle, np.array([1 / (4 * pairs + 2)])


@dataclass(frozen=True)
class Geometric(GraphModel):
    """Uniform points in the unit square, tied within distance r. The parameter is r.

    Examples
    --------
    >>> from skgraphstat.models import Geometric
    >>> Geometric().sample(5, 2**0.5)
    GraphData(5 nodes, 10 edges, undirected)
    """

    name = "geometric"

    def moment(self, density: float) -> str:
        return "edges"

    def bounds(self, n_nodes: int) -> tuple[float, float]:
        return 0, math.sqrt(2)

    def draw(self, n_nodes: int, parameter: float, rng: Generator) -> GraphData:
        _generators.check_size(n_pairs(n_nodes) * _chance_within(parameter))
        return _generators.geometric_graph(n_nodes, parameter, rng)

    def parameter_for(self, n_nodes: int, n_edges: float) -> float:
        density = n_edges / n_pairs(n_nodes)
        return brentq(lambda r: _chance_within(r) - density, 0, math.sqrt(2))

    def stabilize(self, fit: GraphEstimate) -> tuple[np.ndarray, Any]:
        """Keep the variance at least what a Poisson count of edges would give."""
        least = 1 / (4 * math.pi * n_pairs(fit.n_nodes))
        return np.sqrt(fit.value**2 + least), np.maximum(fit.stderr() ** 2, least)


def _chance_within(r: float) -> float:
    """Return the chance that two uniform points in the unit square are within r."""
    if r <= 1:
        return math.pi * r**2 - 8 / 3 * r**3 + r**4 / 2
    if r >= math.sqrt(2):
        return 1.0
    root = math.sqrt(r**2 - 1)
    angle = math.pi - 2 - 4 * math.atan(root)
    return 1 / 3 + angle * r**2 - r**4 / 2 + 4 / 3 * (2 * r**2 + 1) * root


@dataclass(frozen=True)
class BarabasiAlbert(GraphModel):
    """Growth by preferential attachment. The parameter is the scaling exponent.

    The graph starts as a star on ``n_links + 1`` nodes, as in networkx. Each new node
    picks `n_links` distinct earlier ones, with probability proportional to their
    degree raised to the exponent, which lies between 0 and 3.

    Parameters
    ----------
    n_links : float, optional
        Links per new node. A fraction gives some nodes one more than the others. By
        default an estimator takes it from the observed edge count, and
        :meth:`sample` uses 1.

    Examples
    --------
    >>> from skgraphstat.models import BarabasiAlbert
    >>> BarabasiAlbert(n_links=3).sample(100, 1.5)
    GraphData(100 nodes, 291 edges, undirected)
    """

    n_links: float | None = None

    name = "barabasi_albert"

    def __post_init__(self) -> None:
        check_number("n_links", self.n_links, 1, also=[None])

    def moment(self, density: float) -> str:
        return "degrees"

    def bounds(self, n_nodes: int) -> tuple[float, float]:
        return 0, 3

    def draw(self, n_nodes: int, parameter: float, rng: Generator) -> GraphData:
        n_links = self.n_links or 1
        if n_links > (n_nodes // 2 if n_links % 1 else n_nodes - 1):
            raise IncompatibleModelError(
                f"n_links={n_links} is too many for {n_nodes} nodes. Lower it."
            )
        return _generators.attachment_graph(n_nodes, n_links, parameter, rng)

    def match(self, n_nodes: int, n_edges: int) -> GraphModel:
        if self.n_links is not None:
            return self
        _check_edge_count(self, n_nodes, n_edges, n_nodes - 1, n_nodes**2 // 4)
        # Find the largest m with m (n - m) <= n_edges, then interpolate towards m + 1.
        whole = int((n_nodes - math.sqrt(n_nodes**2 - 4 * n_edges)) / 2)
        extra = n_edges - whole * (n_nodes - whole)
        return BarabasiAlbert(whole + (extra and extra / (n_nodes - 2 * whole - 1)))

    def exact_edge_count(self, n_nodes: int, n_edges: int) -> int | None:
        discriminant = max(n_nodes**2 - 4 * n_edges, 0)
        return n_edges if math.isqrt(discriminant) ** 2 == discriminant else None


@dataclass(frozen=True)
class WattsStrogatz(GraphModel):
    """A rewired ring lattice. The parameter is the rewiring probability.

    Parameters
    ----------
    n_neighbors : float, optional
        Neighbours of each node in the lattice, half on each side. Unless it is an even
        number, some nodes reach one step further than the others. By default an
        estimator takes it from the observed edge count, and :meth:`sample` uses 4.

    Examples
    --------
    >>> from skgraphstat.models import WattsStrogatz
    >>> WattsStrogatz(n_neighbors=6).sample(100, 0.07)
    GraphData(100 nodes, 300 edges, undirected)
    """

    n_neighbors: float | None = None

    name = "watts_strogatz"
    # The count of rewired edges is nearly Poisson, so its root has a constant variance.
    warp = 2.0

    def __post_init__(self) -> None:
        check_number("n_neighbors", self.n_neighbors, 2, also=[None])

    def moment(self, density: float) -> str:
        # A dense lattice has hardly more triangles than any graph of its density.
        return "triangles" if density < 0.6 else "degrees"

    def bounds(self, n_nodes: int) -> tuple[float, float]:
        return 0, 1

    def draw(self, n_nodes: int, parameter: float, rng: Generator) -> GraphData:
        n_neighbors = self.n_neighbors or 4
        if n_neighbors > n_nodes - 1:
            raise IncompatibleModelError(
                f"n_neighbors={n_neighbors} is too many for {n_nodes} nodes. Lower it."
            )
        n_edges = round(n_nodes * n_neighbors / 2)
        return _generators.rewired_ring(n_nodes, n_edges, parameter, rng)

    def match(self, n_nodes: int, n_edges: int) -> GraphModel:
        if self.n_neighbors is not None:
            return self
        _check_edge_count(self, n_nodes, n_edges, n_nodes, n_pairs(n_nodes))
        return WattsStrogatz(2 * n_edges / n_nodes)

    def exact_edge_count(self, n_nodes: int, n_edges: int) -> int | None:
        return None if n_edges % n_nodes else n_edges

    def stabilize(self, fit: GraphEstimate) -> tuple[np.ndarray, Any]:
        """Take the square root. No estimate beats a count of the rewired edges."""
        least = (1 - fit.value) / (4 * fit.n_edges)
        return np.sqrt(fit.value), np.maximum(fit.warped_stderr() ** 2, least)


@dataclass(frozen=True)
class KRegular(GraphModel):
    """Every graph in which all degrees are k is equally likely. The parameter is k.

    Draws come from a Markov chain of edge swaps, so they are uniform only to the
    precision that the tests can measure.

    Examples
    --------
    >>> from skgraphstat.models import KRegular
    >>> KRegular().sample(20, 3)
    GraphData(20 nodes, 30 edges, undirected)
    """

    name = "k_regular"
    integer = True
    settled_by_edges = True

    def bounds(self, n_nodes: int) -> tuple[float, float]:
        return 0, n_nodes - 1

    def draw(self, n_nodes: int, parameter: int, rng: Generator) -> GraphData:
        return _generators.regular_graph(n_nodes, parameter, rng)

    def nearest(self, n_nodes: int, points: np.ndarray) -> np.ndarray:
        step = 1 + n_nodes % 2  # the degrees must have an even sum
        return np.minimum(step * (points / step).round(), n_nodes - 1)

    def parameter_for(self, n_nodes: int, n_edges: float) -> float:
        return 2 * n_edges / n_nodes

    def exact_edge_count(self, n_nodes: int, n_edges: int) -> int:
        degree = int(self.nearest(n_nodes, np.array(2 * n_edges / n_nodes)))
        return degree * n_nodes // 2


_BUILT_IN = ErdosRenyi, Gilbert, Geometric, BarabasiAlbert, WattsStrogatz, KRegular
MODELS_BY_NAME: dict[str, GraphModel] = {model.name: model() for model in _BUILT_IN}


def _check_edge_count(
    model: GraphModel, n_nodes: int, n_edges: int, low: int, high: int
) -> None:
    if not low <= n_edges <= high:
        limit = f"at least {low:,}" if n_edges < low else f"at most {high:,}"
        raise IncompatibleModelError(
            f"Model {model.name!r} has {limit} edges on {n_nodes:,} nodes, not "
            f"{n_edges:,}. Choose another model."
        )
