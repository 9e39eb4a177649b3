"""Position the nodes of a graph by pivot MDS and stress majorization."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from .._runtime import kernel

# Distances are computed only from this many nodes, the pivots, to all the others.
N_PIVOTS = 40
# Stress majorization moves every node this many times.
N_SWEEPS = 30
# In a component of up to this many nodes, the stress uses all pairwise distances.
MAX_EXACT_NODES = 1000
# A larger component than this keeps its pivot MDS layout, without stress majorization.
MAX_REFINED_NODES = 20_000
# A weak edge is at most this many times as long as the strongest.
MAX_LENGTH = 8


def layout(
    adjacency: sparse.csr_array, rng: np.random.Generator, weighted: bool = False
) -> np.ndarray:
    """Return positions whose distances approximate shortest-path distances.

    Each connected component is laid out separately. The components are then packed
    into rows, with the tallest first. If `weighted`, an edge is shorter the larger its
    positive weight, in components of up to MAX_EXACT_NODES nodes.
    """
    ties = adjacency if weighted else (adjacency != 0).astype(np.float64)
    ties = sparse.csr_array(ties.maximum(ties.T))
    n_parts, parts = csgraph.connected_components(ties, directed=False)
    order = np.argsort(parts, kind="stable")
    ties, sizes = ties[order][:, order], np.bincount(parts, minlength=n_parts)
    starts = np.cumsum(sizes) - sizes
    positions = np.zeros((len(order), 2))
    positions[starts[sizes == 2], 0] = 1
    for start, size in zip(starts[sizes > 2], sizes[sizes > 2], strict=True):
        rows = slice(start, start + size)
        positions[rows] = _component_layout(ties[rows, rows], rng)
    positions -= np.minimum.reduceat(positions, starts).repeat(sizes, axis=0)
    boxes = np.maximum.reduceat(positions, starts)
    # Gaps shrink so that small components leave most of the room to the largest.
    gap = min(1.0, 0.5 * boxes.max() / np.sqrt(n_parts)) or 1.0
    positions += _pack(boxes + gap).repeat(sizes, axis=0)
    return positions[np.argsort(order)]


def _component_layout(ties: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """Start from pivot MDS (Brandes and Pich), and then lower the stress."""
    n_nodes = ties.shape[0]
    n_pivots = n_nodes if n_nodes <= MAX_EXACT_NODES else N_PIVOTS
    pivots = rng.permutation(n_nodes)[:n_pivots]
    weighted = n_pivots == n_nodes and np.ptp(ties.data) > 0
    if weighted:  # The strongest edge has a length of 1.
        ties.data = np.minimum(ties.data.max() / ties.data, MAX_LENGTH)
    distances = csgraph.dijkstra(ties, indices=pivots, unweighted=not weighted)
    if weighted:  # Edges of length 2 or more pull through the distances alone.
        ties.data[ties.data >= 2] = 0
        ties.eliminate_zeros()
    squares = distances[:N_PIVOTS] ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(squares @ squares.T)[1][:, :-3:-1]
    positions = squares.T @ axes
    positions *= distances.mean() / (np.sqrt(2) * positions.std(axis=0).sum())
    # Nodes with the same neighbours would coincide, so a little noise separates them.
    positions += rng.normal(scale=0.05, size=positions.shape)
    if n_nodes <= MAX_REFINED_NODES:
        indptr, indices = ties.indptr.astype(np.int32), ties.indices.astype(np.int32)
        for _ in range(N_SWEEPS):
            _lower_stress(positions, pivots, distances, indptr, indices)
    return positions


@kernel
def _lower_stress(
    positions: np.ndarray,
    pivots: np.ndarray,
    distances: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
) -> None:
    """Run one sweep of stress majorization over the nodes.

    Each neighbour or pivot at graph distance d proposes the point at distance d from
    itself, in the node's current direction. The node moves to the mean of these points,
    weighted by 1 / d². A pivot's weight is multiplied by the number of nodes that it
    represents, up to the weight of a neighbour.
    """
    n_pivots, share = len(pivots), len(positions) / len(pivots)
    for node in range(len(positions)):
        x = y = total = 0.0
        for k in range(n_pivots + indptr[node + 1] - indptr[node]):
            if k < n_pivots:
                other, length = pivots[k], distances[k, node]
                if length < 2:
                    continue
                weight = min(share, length * length) / (length * length)
            else:
                other, length, weight = indices[indptr[node] + k - n_pivots], 1.0, 1.0
            dx = positions[node, 0] - positions[other, 0]
            dy = positions[node, 1] - positions[other, 1]
            stretch = length / (np.sqrt(dx * dx + dy * dy) + 1e-9)
            x += weight * (positions[other, 0] + stretch * dx)
            y += weight * (positions[other, 1] + stretch * dy)
            total += weight
        positions[node, 0], positions[node, 1] = x / total, y / total


def _pack(boxes: np.ndarray) -> np.ndarray:
    """Return the corner of each box, set in rows from the top, the tallest first."""
    width = max(boxes[:, 0].max(), 1.1 * np.sqrt(boxes.prod(axis=1).sum()))
    corners = np.empty_like(boxes)
    x = top = row_height = 0.0
    for box in np.argsort(-boxes[:, 1], kind="stable").tolist():
        box_width, height = boxes[box].tolist()
        if x + box_width > width:
            x, top, row_height = 0.0, top - row_height, 0.0
        corners[box] = x, top - height
        x, row_height = x + box_width, max(row_height, height)
    return corners
