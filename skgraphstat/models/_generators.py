"""Sparse generators: time and memory follow the number of edges."""

import math

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from .._runtime import kernel_rng
from ..graph._csr import CSR
from ..graph._data import GraphData
from . import _kernels

MAX_EDGES = 200_000_000  # of one draw: about 8 GB while it is built


def n_pairs(n_nodes: int) -> int:
    return n_nodes * (n_nodes - 1) // 2


def check_size(n_edges: float) -> None:
    if n_edges > MAX_EDGES:
        raise ValueError(
            f"This graph would have about {n_edges:,.0f} edges; the limit is "
            f"{MAX_EDGES:,}. Use fewer nodes, or a sparser model."
        )


def uniform_graph(n_nodes: int, n_edges: int, rng: Generator) -> GraphData:
    check_size(n_edges)
    ranks = rng.choice(n_pairs(n_nodes), n_edges, replace=False, shuffle=False)
    steps, nodes = np.divmod(ranks, n_nodes)
    return _from_edges(n_nodes, _ring_pairs(n_nodes, nodes, steps + 1))


def geometric_graph(n_nodes: int, radius: float, rng: Generator) -> GraphData:
    tree = KDTree(rng.random((n_nodes, 2)), balanced_tree=False)
    edges = tree.query_pairs(radius, output_type="ndarray")
    return _from_edges(n_nodes, edges.astype(np.int32))


def attachment_graph(
    n_nodes: int, n_links: float, exponent: float, rng: Generator
) -> GraphData:
    """Grow from a star. Some nodes get one more link, if `n_links` has a fraction."""
    whole = int(n_links)
    links = np.full(n_nodes, whole)
    links[: whole + 1] = 0
    if n_extra := round((n_links - whole) * (n_nodes - 2 * whole - 1)):
        links[whole + 1 + rng.choice(n_nodes - whole - 1, n_extra, replace=False)] += 1
    check_size(links.sum())
    links[1 : whole + 1] = 1
    edges = np.empty((links.sum(), 2), dtype=np.int32)
    _kernels.attach_preferentially(
        edges,
        links,
        whole,
        np.arange(n_nodes + 1.0) ** exponent,
        np.zeros(n_nodes, dtype=np.int64),
        np.zeros(2 << (n_nodes - 1).bit_length()),
        kernel_rng(rng),
    )
    return _from_edges(n_nodes, edges)


def rewired_ring(
    n_nodes: int, n_edges: int, probability: float, rng: Generator
) -> GraphData:
    edges = _ring_lattice(n_nodes, n_edges, rng)
    degrees = np.bincount(edges.ravel(), minlength=n_nodes)
    table = _pair_table(n_nodes, edges, rng)
    _kernels.rewire(edges, probability, degrees, *table, kernel_rng(rng))
    return _from_edges(n_nodes, edges)


def regular_graph(n_nodes: int, degree: int, rng: Generator) -> GraphData:
    """Randomise a ring lattice by edge swaps, until no trace of it is detectable."""
    check_size(n_nodes * degree / 2)
    if degree > (n_nodes - 1) / 2:  # swaps stall in a dense graph
        absent = regular_graph(n_nodes, n_nodes - 1 - degree, rng).adjacency.toarray()
        edges = np.argwhere(np.triu(absent == 0, 1))
        return _from_edges(n_nodes, np.ascontiguousarray(edges, dtype=np.int32))
    nodes = np.arange(n_nodes // 2 * (degree % 2))
    diameters = _ring_pairs(n_nodes, nodes, n_nodes // 2)
    ring = _ring_lattice(n_nodes, n_nodes * (degree // 2), rng)
    edges = rng.permutation(n_nodes).astype(np.int32)[np.vstack([ring, diameters])]
    if len(edges):
        accepted = 0.94 * (1 - degree / (n_nodes - 1)) ** 2
        # An edge survives a sweep if its own swap is refused and no other picks it.
        escape = (1 - accepted) * math.exp(-accepted)
        left = 0.1 / math.sqrt(len(edges) + 1000)
        table, state = _pair_table(n_nodes, edges, rng), kernel_rng(rng)
        for _ in range(math.ceil(math.log(left) / math.log(escape))):
            _kernels.swap_ends(edges, *table, state)
    return _from_edges(n_nodes, edges)


def _ring_pairs(n_nodes: int, nodes: np.ndarray, steps: np.ndarray | int) -> np.ndarray:
    """Pair each node with the one `steps` ahead on a ring.

    Listing the nodes for step 1, then for step 2 and so on, gives every pair once in
    the first ``n_pairs`` places.
    """
    edges = np.empty((len(nodes), 2), dtype=np.int32)
    edges[:, 0] = nodes
    edges[:, 1] = (nodes + steps) % n_nodes
    return edges


def _ring_lattice(n_nodes: int, n_edges: int, rng: Generator) -> np.ndarray:
    """List nearest neighbours first. Random nodes get the last, incomplete step."""
    check_size(n_edges)
    steps, nodes = np.divmod(np.arange(n_edges, dtype=np.int32), np.int32(n_nodes))
    if rest := n_edges % n_nodes:
        available = min(n_nodes, n_pairs(n_nodes) - (n_edges - rest))
        nodes[-rest:] = np.sort(rng.choice(available, rest, replace=False))
    return _ring_pairs(n_nodes, nodes, steps + 1)


def _pair_table(
    n_nodes: int, edges: np.ndarray, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return a table that counts the edges, and the node labels that index it.

    Each pair has its own slot, unless the graph is large and sparse. Then slots are
    shared at random, so that up to 3% of free pairs look taken. Which ones changes
    with every draw, so no pair is favoured.
    """
    bits = (n_nodes - 1).bit_length()
    size = min(1 << 2 * bits, max(1 << 18, 32 << len(edges).bit_length()))
    if size == 1 << 2 * bits:
        labels = np.arange(n_nodes)[:, None] << np.array([bits, 0])
    else:
        labels = rng.integers(size, size=(n_nodes, 2))
    taken = np.zeros(size, dtype=np.uint8)
    _kernels.mark_pairs(edges, taken, labels)
    return taken, labels


def _from_edges(n_nodes: int, edges: np.ndarray) -> GraphData:
    """Skip SciPy, whose checks cost more than drawing a small graph."""
    indptr = np.zeros(n_nodes + 1, dtype=np.int32)
    np.bincount(edges.ravel(), minlength=n_nodes).cumsum(out=indptr[1:])
    unsorted, indices = (np.empty(edges.size, dtype=np.int32) for _ in range(2))
    _kernels.fill_csr(edges, indptr, np.array([indptr, indptr]), unsorted, indices)
    return GraphData(CSR(indptr, indices, np.ones(edges.size)))
