"""A few numbers that describe an unweighted graph's spectrum, without solving for it.

The moments come from counts of short cycles, and the extreme eigenvalues from a short
Lanczos run, so the cost follows the edges. Each summary is scaled to change slowly
with the edge count, and transformed to be roughly normal under the built-in models.
"""

import functools
import math

import numpy as np
from scipy.linalg.lapack import dsterf

from ..._runtime import WORK_PER_CALL, interruptible_chunks
from ...graph._csr import CSR
from . import _summary_kernels as kernels

SUMMARIES = (
    "edges",  # log odds of an edge: the second moment
    "triangles",  # skewness of the eigenvalues of the centred matrix
    "squares",  # their kurtosis
    "degrees",  # mean of d log d, against its value in a Gilbert graph
    "high degrees",  # how far the variance of the degrees exceeds that
    "low degrees",  # and how far their mean logarithm falls below
    "assortativity",  # of the degrees at the ends of an edge
    "second",  # eigenvalues, in units of the bulk's spread
    "third",
    "smallest",
)
_LANCZOS_STEPS = 20
_OFFSET = 0.05  # keeps the logarithms finite for regular graphs


def log_odds(n_nodes: int, n_edges: float) -> float:
    return math.log((n_edges + 0.5) / (n_nodes * (n_nodes - 1) / 2 - n_edges + 0.5))


def summarize(graph: CSR) -> np.ndarray:
    """Return the `SUMMARIES` of a graph."""
    n, total = graph.n_nodes, float(len(graph.indices))
    edges = log_odds(n, total / 2)
    if total == 0:
        return np.array([edges] + [0.0] * (len(SUMMARIES) - 1))
    indptr, indices, degrees = _in_canonical_order(graph)
    triangles, squares = _count_cycles(indptr, indices, degrees)

    # Traces of the powers of A - p J, from closed walks and from 1' A^k 1.
    mean, p = total / n, total / n**2
    centred, neighbours = degrees - mean, np.empty(n)
    kernels.multiply(indptr, indices, centred, neighbours)
    scatter, mixing = float(centred @ centred), float(centred @ neighbours)
    walks_4 = 8 * squares + 2 * (scatter + n * mean**2) - total
    second = mean * (1 - p)
    third = (6 * triangles - 3 * p * scatter - mean**3) / n
    fourth = (walks_4 - 4 * p * (mixing + mean * scatter) - mean**4) / n

    shifted = (degrees + 1) / (mean + 1)
    logs = np.log(shifted)
    unit = 2 * (mean + 1) ** 2 / second / n
    spread = math.log(scatter / n / second + _OFFSET)
    entropy = math.log(unit * float(shifted @ logs) + _OFFSET)
    low = math.log(-unit * float(logs.sum()) + _OFFSET)
    values = _ritz_values(indptr, indices) / math.sqrt(second)
    return np.array(
        [
            edges,
            math.asinh(third / second**1.5),
            math.log(max(fourth / second**2, 1.0)),
            entropy,
            spread - entropy,
            low + spread - 2 * entropy,
            mixing / (scatter + _OFFSET * n * second) / math.sqrt(second),
            math.asinh(values[max(len(values) - 2, 0)]),
            math.asinh(values[max(len(values) - 3, 0)]),
            math.asinh(values[0]),
        ]
    )


def summarize_each(graphs: list[CSR]) -> list[np.ndarray]:
    return [summarize(graph) for graph in graphs]


def resolution(n_nodes: int, edges: float) -> np.ndarray:
    """Return a floor for each summary's standard deviation, given an edge's log odds.

    Draws can agree by chance, for example in having no triangle. That must not rule out
    a graph that has one triangle.
    """
    density = 1 / (1 + math.exp(-edges))
    second = max((n_nodes - 1) * density * (1 - density), 1.0)
    floors = np.full(len(SUMMARIES), 0.5 / (n_nodes * second))
    floors[1] = 3 / (n_nodes * second**1.5)
    floors[2] = 2 / (n_nodes * second**2)
    return floors


def _in_canonical_order(graph: CSR) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sort nodes by degree and then by neighbourhood, to undo their input order."""
    degrees = graph.degrees()
    colors, refined = np.ones((2, len(degrees)), np.uint64)
    for _ in range(3):
        kernels.refine_colors(graph.indptr, graph.indices, colors, refined)
        colors, refined = refined, colors
    order = colors.argsort(kind="stable")
    degrees = degrees[order]
    indptr, cursors = np.zeros_like(graph.indptr), np.empty_like(degrees)
    degrees.cumsum(out=indptr[1:])
    cursors[order] = indptr[:-1]
    indices = np.empty(len(graph.indices), np.uint32)  # unsigned ones index faster
    kernels.relabel(graph.indptr, graph.indices, order, cursors, indices)
    return indptr, indices, degrees


def _count_cycles(
    indptr: np.ndarray, indices: np.ndarray, degrees: np.ndarray
) -> tuple[int, int]:
    ends, paths = indptr.copy(), np.zeros(len(degrees), np.int32)
    runs = [slice(0, len(degrees))]
    if len(indices) * int(degrees[-1]) > WORK_PER_CALL:
        work = np.minimum(degrees**2.0, len(indices))
        runs = interruptible_chunks(len(degrees), work)
    counts = [
        kernels.count_cycles(indptr, indices, ends, paths, r.start, r.stop)
        for r in runs
    ]
    triangles, squares = map(sum, zip(*counts, strict=True))
    return triangles, squares


def _ritz_values(indptr: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Return ascending approximate eigenvalues, of which the outer ones are good."""
    n_nodes = len(indptr) - 1
    basis = np.empty((_LANCZOS_STEPS + 1, n_nodes))
    basis[0] = _start_vector(n_nodes)
    projected = np.zeros((2, _LANCZOS_STEPS))
    size = kernels.tridiagonalize(indptr, indices, basis, projected)
    return dsterf(projected[0, :size], projected[1, : max(size - 1, 1)])[0]


@functools.lru_cache(maxsize=8)
def _start_vector(n_nodes: int) -> np.ndarray:
    vector = np.random.default_rng(0).standard_normal(n_nodes) + 0.3
    return vector / np.linalg.norm(vector)
