"""Spectral clustering with the Bethe Hessian, which gives the search its start."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..._runtime import interruptible_chunks, kernel
from ..._runtime._prefetch import AHEAD, prefetch
from ...graph._csr import CSR
from ..likelihoods._graph import SBMGraph
from ._partition import LABEL

# The numbers of eigenvectors to compute. The larger is tried only if all of the smaller
# were informative, and if nodes times vectors stays within MAX_BASIS.
WIDTHS, MAX_BASIS = (16, 64), 2**26
# The bounds on the number of matrix products. The fewest suffice for well separated
# blocks, and the most are needed near the detectability threshold.
LEAST_STEPS, MAX_STEPS = 10, 64
# A matrix with at most CHEAP_ENTRIES gets at least AMPLE_STEPS, so that weak blocks can
# emerge beside strong ones. On larger matrices that would dominate the time.
AMPLE_STEPS, CHEAP_ENTRIES = 24, 500_000
# The Chebyshev filter amplifies eigenvalues beyond this. It lies just inside the bulk
# of the spectrum, which ends at 1, so that eigenvalues at the edge are amplified too.
FILTER_EDGE = 0.98
# The basis is orthogonalised before its leading direction grows by this factor. A
# larger one saves time, but float32 would lose the weaker directions to rounding.
MAX_GROWTH = 200
# k-means runs on a sample of this many nodes per block, for this many iterations. More
# give a better start, but the search corrects its mistakes anyway.
NODES_PER_CENTRE, LLOYD_STEPS = 200, 6
# The candidates that greedy k-means++ compares for each centre. With fewer, it more
# often puts two centres in one block.
CENTRE_CANDIDATES = 6


@dataclass(frozen=True)
class BetheEmbedding:
    """The leading eigenvectors, and how many of them stand out from the noise."""

    # The shape is (n_nodes, n_vectors, 1), or ends in 2 for senders and receivers.
    vectors: np.ndarray
    n_informative: int

    def cluster(
        self, counts: tuple[int, ...], modes: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Return labels with at most `counts` blocks in each mode."""
        points = self.vectors[:, : max(counts)].reshape(len(self.vectors), -1)
        lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
        points = points / np.maximum(lengths, 1e-12)[:, None]
        labels = np.empty(len(points), np.intp)
        for mode, n_blocks in enumerate(counts):
            nodes = modes == mode if len(counts) == 2 else slice(None)
            labels[nodes] = _k_means(points[nodes], n_blocks, rng) + mode * counts[0]
        return (np.cumsum(np.bincount(labels) > 0) - 1).astype(LABEL)[labels]


def _k_means(points: np.ndarray, n_blocks: int, rng: np.random.Generator) -> np.ndarray:
    """Cluster unit vectors by spherical k-means, starting from greedy k-means++.

    scikit-learn's checks of its arguments would take a fifth of a small graph's fit.
    """
    size = min(len(points), NODES_PER_CENTRE * n_blocks)
    sample = points[rng.choice(len(points), size, replace=False)]
    chosen, distances = [0], np.maximum(1 - sample @ sample[0], 0)
    for shares in rng.random((n_blocks - 1, CENTRE_CANDIDATES)):
        totals = distances.cumsum(dtype=float)
        candidates = totals.searchsorted(shares * totals[-1])
        nearer = np.clip(1 - sample[candidates] @ sample.T, 0, distances)
        best = nearer.sum(axis=1).argmin()
        chosen.append(candidates[best])
        distances = nearer[best]
    centres = sample[chosen]
    for _ in range(LLOYD_STEPS):
        assigned = (sample @ centres.T).argmax(axis=1)
        centres = np.eye(n_blocks, dtype=np.float32)[assigned].T @ sample
        centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-12)
    return (points @ centres.T).argmax(axis=1)


def embed(network: SBMGraph, rng: np.random.Generator) -> list[BetheEmbedding]:
    """Embed the graph without its directions and, if it has any, also with them."""
    ties, n_nodes = network.side(0), network.n_nodes
    if network.distribution.signed:
        # The method needs ties, so the larger values count as ties.
        ties = (ties > max(network.law.density, 0)).astype(float)
    if network.n_modes == 2:
        values, vectors = _positive_modes(ties + ties.T, rng)
        return [BetheEmbedding(vectors[:, :, None], int((values > 1).sum()))]
    values, vectors = _bethe_hessian_modes(
        ties + ties.T if network.directed else ties, rng
    )
    embeddings = [BetheEmbedding(vectors[:, :, None], int((abs(values) > 1).sum()))]
    if network.directed:
        lifted = sparse.bmat([[None, ties], [ties.T, None]], format="csr")
        values, vectors = _positive_modes(lifted, rng)
        vectors = np.stack([vectors[:n_nodes], vectors[n_nodes:]], axis=2)
        embeddings.append(BetheEmbedding(vectors, int((values > 1).sum())))
    return embeddings


def _positive_modes(
    ties: sparse.csr_array, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Keep half the modes of a bipartite graph, which has each with both signs."""
    values, vectors = _bethe_hessian_modes(ties, rng)
    return values, vectors[:, values >= min(0, values.max())]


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
    for width in WIDTHS:
        values, vectors = _outliers(matrix, radius, min(width, matrix.n_nodes), rng)
        saturated = width < matrix.n_nodes and abs(values[-2]) > 1
        if not saturated or matrix.n_nodes * WIDTHS[-1] > MAX_BASIS:
            break
    return values, vectors


def _outliers(
    matrix: CSR, radius: float, width: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return Ritz pairs, largest first, once those beyond +1 and -1 have emerged."""
    n_nodes = matrix.n_nodes
    interval = max(1, int(math.log(MAX_GROWTH) / math.log(2 * radius)))
    least = AMPLE_STEPS if len(matrix.indices) <= CHEAP_ENTRIES else LEAST_STEPS
    previous, basis, image = (_aligned(n_nodes, width) for _ in range(3))
    rng.standard_normal(dtype=np.float32, out=previous)
    _multiply(matrix, previous, basis)
    basis /= FILTER_EDGE
    step = 1
    while True:
        if step % interval == 0:  # The recurrence holds in any basis.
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


def _multiply(matrix: CSR, basis: np.ndarray, image: np.ndarray) -> None:
    """Set ``image = matrix @ basis``. Unlike scipy, it fetches rows ahead of time."""
    for run in interruptible_chunks(len(basis), len(matrix.indices) * basis.shape[1]):
        _multiply_rows(matrix, run.start, run.stop, basis, image)


@kernel(allocates=False)
def _multiply_rows(
    matrix: CSR, first: int, last: int, basis: np.ndarray, image: np.ndarray
) -> None:
    indptr, indices, entries = matrix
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
    """Tell whether the weakest outlying eigenvector has been amplified enough.

    Its share of a random start is about n^(-1/2), which the filter must make up. Noise
    has Ritz values near 0, so a value between 0.5 and 1 has not converged yet.
    """
    rising = sizes[sizes > 0.5]
    if len(rising) < 2 or rising[-1] <= 1:
        return False
    return n_steps * math.acosh(rising[-1]) > math.log(n_nodes) / 2 + 1


def _aligned(n_rows: int, width: int) -> np.ndarray:
    """Return an empty array aligned so that a row of 16 fills one cache line."""
    memory = np.empty(n_rows * width + 16, dtype=np.float32)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + n_rows * width].reshape(n_rows, width)


def _scaled_adjacency(matrix: sparse.csr_array) -> tuple[CSR, float]:
    """Return ``r S A S`` and r, as `_bethe_hessian_modes` defines them."""
    degrees = matrix @ np.ones(matrix.shape[0])
    excess = max(degrees @ degrees / max(degrees.sum(), 1e-300) - 1, 1.1)
    scale = excess**0.25 / np.sqrt(degrees + excess - 1)
    entries = np.repeat(scale, np.diff(matrix.indptr))
    entries *= matrix.data
    entries = entries.astype(np.float32)
    entries *= scale.astype(np.float32)[matrix.indices]
    indptr, indices = (np.asarray(a, np.int32) for a in (matrix.indptr, matrix.indices))
    return CSR(indptr, indices, entries), math.sqrt(excess)


def _whitening(basis: np.ndarray) -> np.ndarray:
    """Return the matrix that orthonormalises `basis`, zeroing dependent columns."""
    values, rotation = np.linalg.eigh((basis.T @ basis).astype(float))
    kept = values > max(1e-7 * values[-1], 1e-30)
    return (rotation * kept / np.sqrt(np.where(kept, values, 1))).astype(np.float32)
