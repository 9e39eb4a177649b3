"""Local and cross spectral densities of signals on a graph's nodes.

Let M = D^(-1/2) A D^(-1/2), whose eigenvalues lie in [-1, 1], and let f be a Gaussian
kernel at one point of that range. The local density of a signal x is the sum of
x_i f(M)_ii, and the cross density of x and y is x' f(M) y. See Dong, Benson and Bindel
(2019), and Sawlani, Zhao and Akoglu (2021).
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev
from numpy.random import SeedSequence
from scipy import sparse

from ..._runtime import batches, parallel_map
from ...graph._csr import CSR
from ..density._matrix import SymmetricMatrix, dense_stack, normalized_adjacency

POINTS = np.linspace(-1, 1, 21)
_BANDWIDTH = 0.1
# Beyond this size, sparse products are faster than eigenvectors, unless over this share
# of the pairs are edges.
_EXACT_NODES, _EXACT_DENSITY = 1000, 0.1
_DEGREE = 64  # Chebyshev polynomials of this degree match the kernels to 1e-9.
_PROBE_ENTRIES = 2**18  # Nodes times probes. A total density is then within about 0.5%.
_TASK_CELLS = 2**20  # of the dense arrays in one task


@dataclass(frozen=True)
class LocalDensitySolver:
    """Gives the local density of each signal, then the cross density of each pair."""

    pairs: tuple[np.ndarray, np.ndarray]
    seed: SeedSequence

    def densities(
        self,
        graphs: Sequence[CSR],
        signals: np.ndarray,
        n_jobs: int | None,
        verbose: int,
    ) -> np.ndarray:
        """Return the densities by graph, curve and point.

        `signals` has a row for each node of each graph in turn.
        """
        sizes = np.array([csr.n_nodes for csr in graphs])
        blocks = np.split(signals, sizes.cumsum()[:-1])
        order = np.argsort(-sizes, kind="stable")
        n_curves = signals.shape[1] + len(self.pairs[0])
        runs = batches(sizes[order] * (sizes[order] + n_curves), _TASK_CELLS)
        tasks = [
            [(graphs[index], blocks[index]) for index in order[run]] for run in runs
        ]
        results = parallel_map(
            self._solve, tasks, n_jobs=n_jobs, verbose=verbose, description="Features"
        )
        densities = np.empty((len(graphs), n_curves, len(POINTS)))
        for run, result in zip(runs, results, strict=True):
            densities[order[run]] = result
        return densities

    def _solve(self, task: list[tuple[CSR, np.ndarray]]) -> np.ndarray:
        parts = []
        for (_, exact), run in itertools.groupby(task, lambda pair: _route(pair[0])):
            graphs, signals = zip(*run, strict=True)
            matrices = [normalized_adjacency(csr) for csr in graphs]
            if exact:
                parts.append(self._by_eigenvectors(matrices, np.stack(signals)))
            else:
                parts.append(np.stack([*map(self._by_products, matrices, signals)]))
        return np.concatenate(parts)

    def _by_eigenvectors(self, matrices: list[CSR], signals: np.ndarray) -> np.ndarray:
        stack = dense_stack([SymmetricMatrix(csr, 0.0) for csr in matrices])
        values, vectors = np.linalg.eigh(stack)
        signals, (first, second) = signals.swapaxes(1, 2), self.pairs
        projections = signals @ vectors
        masses = [signals @ vectors**2, projections[:, first] * projections[:, second]]
        return np.concatenate(masses, axis=1) @ _kernels(values)

    def _by_products(self, csr: CSR, signals: np.ndarray) -> np.ndarray:
        """Expand the kernels in Chebyshev polynomials T_k, which need only products.

        Cross densities are exact. For the local ones, a probe z of random signs gives
        z_i (T_k(M) z)_i as an unbiased estimate of T_k(M)_ii.
        """
        matrix, (n_nodes, n_signals) = csr.to_scipy(), signals.shape
        probes = np.empty((n_nodes, math.ceil(_PROBE_ENTRIES / n_nodes)))
        signs = np.random.default_rng(self.seed).integers(2, size=probes.shape) * 2 - 1
        probes[_structural_order(matrix, signals)] = signs
        current = np.hstack([signals, probes])
        previous = matrix @ current  # T_1 stands for T_-1, which equals it.
        moments = []
        for _ in range(_DEGREE + 1):
            diagonal = np.einsum("ip,ip->i", probes, current[:, n_signals:])
            cross = signals.T @ current[:, :n_signals]
            moments.append(
                [*(diagonal @ signals / probes.shape[1]), *cross[self.pairs]]
            )
            previous, current = current, 2 * (matrix @ current) - previous
        nodes = chebyshev.chebpts1(_DEGREE + 1)
        return np.transpose(moments) @ chebyshev.chebfit(
            nodes, _kernels(nodes), _DEGREE
        )


def _route(csr: CSR) -> tuple[int, bool]:
    """Return a graph's size, and whether to take its eigenvectors."""
    size = csr.n_nodes
    return size, size <= _EXACT_NODES or len(csr.indices) > _EXACT_DENSITY * size**2


def _kernels(values: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * ((values[..., None] - POINTS) / _BANDWIDTH) ** 2)


def _structural_order(matrix: sparse.csr_array, signals: np.ndarray) -> np.ndarray:
    """Sort nodes by a fingerprint of their surroundings, to undo their input order."""
    fingerprint = signals @ np.cos(np.arange(signals.shape[1]))
    for _ in range(8):
        fingerprint = np.sin(fingerprint + 2 * (matrix @ fingerprint))
    return fingerprint.argsort()
