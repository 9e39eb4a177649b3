"""Spectral guesses: a partition of the whole graph, and cuts of one block."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..._runtime import (
    interruptible_chunks,
    kernel,
)
from ..._runtime._prefetch import AHEAD, prefetch
from ..likelihoods._graph import SBMGraph
from ._partition import LABEL

# Numbers of eigenvectors, tried in turn while all are informative and fit in memory.
WIDTHS, MAX_BASIS = (16, 64), 2**26
# Multiplications: enough for clear blocks; for faint ones beside them, if the graph has
# few enough entries to afford it; and for blocks near the limit of detection.
LEAST_STEPS, AMPLE_STEPS, MAX_STEPS = 10, 24, 64
CHEAP_ENTRIES = 500_000
# The polynomial starts to grow just inside the noise, or blocks at its edge would not.
FILTER_EDGE = 0.98
# Growth of the leading direction between orthogonalisations that float32 can bear.
MAX_GROWTH = 200
# Centres are fitted to this many nodes a block; the search corrects what that misses.
NODES_PER_CENTRE = 200
LLOYD_STEPS = 6


@dataclass(frozen=True)
class BetheEmbedding:
    """The leading eigenvectors, and how many of them stand out from the noise."""

    vectors: np.ndarray  # (n_nodes, n_vectors, 1), or 2 for senders and receivers
    n_informative: int

    def cluster(self, n_blocks: int, rng: np.random.Generator) -> np.ndarray:
        """Return k-means labels of the nodes' directions: `n_blocks`, or fewer."""
        points = self.vectors[:, :n_blocks]
        points = points.reshape(len(points), -1)
        lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
        points = points / np.maximum(lengths, 1e-12)[:, None]
        size = min(len(points), NODES_PER_CENTRE * n_blocks)
        sample = points[rng.choice(len(points), size, replace=False)]
        centres = _spread_centres(sample, n_blocks, rng)
        for _ in range(LLOYD_STEPS):
            assigned = (sample @ centres.T).argmax(axis=1)
            centres = np.eye(n_blocks, dtype=np.float32)[assigned].T @ sample
            centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-12)
        labels = (points @ centres.T).argmax(axis=1)
        return (np.cumsum(np.bincount(labels) > 0) - 1).astype(LABEL)[labels]


def _spread_centres(
    points: np.ndarray, n_centres: int, rng: np.random.Generator
) -> np.ndarray:
    """Choose centres among unit vectors by greedy k-means++."""
    centres, distances = [], np.full(len(points), 2.0)
    for _ in range(n_centres):
        cumulative = np.cumsum(distances**2)
        drawn = points[np.searchsorted(cumulative, rng.random(6) * cumulative[-1])]
        options = np.minimum(distances, 1 - drawn @ points.T)
        best = options.sum(axis=1).argmin()
        centres.append(drawn[best])
        distances = options[best]
    return np.array(centres)


def embed(network: SBMGraph, rng: np.random.Generator) -> list[BetheEmbedding]:
    """Embed the graph without its directions and, if it has any, also with them."""
    ties, n_nodes = network.side(0), network.n_nodes
    undirected = ties + network.side(1) if network.n_sides == 2 else ties
    values, vectors = _bethe_hessian_modes(undirected, rng)
    embeddings = [BetheEmbedding(vectors[:, :, None], int((abs(values) > 1).sum()))]
    if network.n_sides == 2:
        # Senders against receivers: each pair of singular vectors comes with each sign.
        lifted = sparse.bmat([[None, ties], [network.side(1), None]], format="csr")
        values, vectors = _bethe_hessian_modes(lifted, rng)
        vectors = vectors[:, values >= min(0, values.max())]
        vectors = np.stack([vectors[:n_nodes], vectors[n_nodes:]], axis=2)
        embeddings.append(BetheEmbedding(vectors, int((values > 1).sum())))
    return embeddings


def _bethe_hessian_modes(
    ties: sparse.csr_array, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Find the directions in which the Bethe Hessian is negative, for both signs of r.

    ``H(r) = (r^2 - 1) I - r A + D``, with r^2 the mean excess degree, has a negative
    eigenvalue for each detectable block: at +r if blocks attract and at -r if they
    repel (Saade, Krzakala and Zdeborová, 2014). By Sylvester's law of inertia these
    match the eigenvalues beyond +1 and -1 of ``r S A S``, where
    ``S = (D + r^2 - 1)^(-1/2)``. A Chebyshev polynomial of that one matrix amplifies
    both kinds, and leaves the noise, which lies between them, as it is.
    """
    matrix, radius = _scaled_adjacency(ties)
    n_nodes = ties.shape[0]
    for width in WIDTHS:
        values, vectors = _outliers(matrix, radius, min(width, n_nodes), rng)
        saturated = width < n_nodes and abs(values[-2]) > 1
        if not saturated or n_nodes * WIDTHS[-1] > MAX_BASIS:
            break
    return values, vectors


def _outliers(
    matrix: sparse.csr_array, radius: float, width: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return Ritz pairs, largest first, once those beyond +1 and -1 have emerged."""
    n_nodes = matrix.shape[0]
    interval = max(1, int(math.log(MAX_GROWTH) / math.log(2 * radius)))
    least = AMPLE_STEPS if matrix.nnz <= CHEAP_ENTRIES else LEAST_STEPS
    previous, basis, image = (_aligned(n_nodes, width) for _ in range(3))
    rng.standard_normal(dtype=np.float32, out=previous)
    _multiply(matrix, previous, basis)
    basis /= FILTER_EDGE
    step = 1
    while True:
        if step % interval == 0:  # the recurrence is linear, so it survives this
            whitening = _whitening(basis)
            previous, image = np.matmul(previous, whitening, out=image), previous
            basis, image = np.matmul(basis, whitening, out=image), basis
        _multiply(matrix, basis, image)
        if step >= least and step % interval == 0:
            whitening = _whitening(basis)
            projected = whitening.T @ (basis.T @ image) @ whitening
            values, rotation = np.linalg.eigh(projected)
            order = np.argsort(-abs(values))
            if step >= MAX_STEPS or _have_emerged(abs(values[order]), step, n_nodes):
                return values[order], basis @ (whitening @ rotation[:, order])
        image *= 2 / FILTER_EDGE
        np.subtract(image, previous, out=previous)
        previous, basis, step = basis, previous, step + 1


def _multiply(matrix: sparse.csr_array, basis: np.ndarray, image: np.ndarray) -> None:
    """Set ``image = matrix @ basis``. Unlike scipy, it fetches rows ahead of time."""
    indptr, indices = (np.asarray(a, np.int32) for a in (matrix.indptr, matrix.indices))
    for run in interruptible_chunks(len(basis), matrix.nnz * basis.shape[1]):
        _multiply_rows(indptr, indices, matrix.data, run.start, run.stop, basis, image)


@kernel
def _multiply_rows(
    indptr: np.ndarray,
    indices: np.ndarray,
    entries: np.ndarray,
    first: int,
    last: int,
    basis: np.ndarray,
    image: np.ndarray,
) -> None:
    width = basis.shape[1]
    for i in range(first, last):
        for k in range(width):
            image[i, k] = 0.0
        for entry in range(indptr[i], indptr[i + 1]):
            prefetch(basis, indices[min(entry + AHEAD, len(indices) - 1)] * width)
            j, value = indices[entry], entries[entry]
            for k in range(width):
                image[i, k] += value * basis[j, k]


def _have_emerged(sizes: np.ndarray, n_steps: int, n_nodes: int) -> bool:
    """Tell if the weakest outlier has outgrown its start, which is about n^(-1/2).

    Noise has Ritz values near 0, so one above a half is a direction still emerging.
    """
    rising = sizes[sizes > 0.5]
    if len(rising) < 2 or rising[-1] <= 1:
        return False
    return n_steps * math.acosh(rising[-1]) > math.log(n_nodes) / 2 + 1


def _aligned(n_rows: int, width: int) -> np.ndarray:
    """Return an empty array whose rows of 16 each fill one cache line, not span two."""
    memory = np.empty(n_rows * width + 16, dtype=np.float32)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + n_rows * width].reshape(n_rows, width)


def _scaled_adjacency(matrix: sparse.csr_array) -> tuple[sparse.csr_array, float]:
    degrees = matrix @ np.ones(matrix.shape[0])
    excess = max(degrees @ degrees / max(degrees.sum(), 1e-300) - 1, 1.1)
    scale = excess**0.25 / np.sqrt(degrees + excess - 1)
    entries = np.repeat(scale, np.diff(matrix.indptr))
    entries *= matrix.data
    entries = entries.astype(np.float32)
    entries *= scale.astype(np.float32)[matrix.indices]
    parts = entries, matrix.indices, matrix.indptr
    return sparse.csr_array(parts, shape=matrix.shape), math.sqrt(excess)


def _whitening(basis: np.ndarray) -> np.ndarray:
    """Return what makes the columns orthonormal, and those lost to rounding zero."""
    values, rotation = np.linalg.eigh((basis.T @ basis).astype(float))
    kept = values > max(1e-7 * values[-1], 1e-30)
    return (rotation * kept / np.sqrt(np.where(kept, values, 1))).astype(np.float32)
