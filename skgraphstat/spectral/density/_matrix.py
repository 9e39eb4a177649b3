"""The matrix whose spectrum is taken, and its exact eigenvalues."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...graph._csr import CSR

MATRICES = ("adjacency", "laplacian", "normalized_laplacian")
# Weights between these have fourth moments without overflow or underflow.
_WEIGHT_RANGE = (1e-60, 1e60)
_STACK_ENTRIES = 2**20  # of the dense blocks that are solved in one call


class SymmetricMatrix(NamedTuple):
    """A symmetric matrix: the entries off the diagonal, and the diagonal."""

    csr: CSR
    diagonal: np.ndarray | float

    @classmethod
    def of(cls, csr: CSR, kind: str) -> "SymmetricMatrix":
        largest = np.abs(csr.weights).max() if len(csr.weights) else 1.0
        if not _WEIGHT_RANGE[0] < largest < _WEIGHT_RANGE[1]:
            raise ValueError(
                f"A graph's largest weight is {largest:.3g}, outside the range "
                f"{_WEIGHT_RANGE} that can be computed with. Rescale the weights."
            )
        if kind == "adjacency":
            return cls(csr, 0.0)
        if kind == "laplacian":
            strengths = np.bincount(csr.rows(), csr.weights, csr.n_nodes).astype(float)
            return cls(csr._replace(weights=-csr.weights), strengths)
        if (csr.weights < 0).any():
            raise ValueError(
                "A graph has negative weights, so it has no normalised Laplacian. Use "
                'matrix="adjacency", absolute weights, or weight=None.'
            )
        weights = -normalized_adjacency(csr).weights
        return cls(csr._replace(weights=weights), (csr.degrees() > 0).astype(float))

    def to_scipy(self) -> sparse.csr_array:
        matrix = self.csr.to_scipy()
        if isinstance(self.diagonal, float):
            return matrix
        return matrix + sparse.diags_array(self.diagonal, format="csr")


def normalized_adjacency(csr: CSR) -> CSR:
    """Return D^(-1/2) A D^(-1/2), where D sums the absolute weights of each node."""
    rows = csr.rows()
    roots = np.sqrt(np.bincount(rows, np.abs(csr.weights), csr.n_nodes))
    return csr._replace(weights=csr.weights / roots[rows] / roots[csr.indices])


def dense_stack(matrices: Sequence[SymmetricMatrix]) -> np.ndarray:
    """Return matrices of one size as a 3-D array."""
    size = matrices[0].csr.n_nodes
    stack = np.zeros((len(matrices), size * size))
    starts = np.arange(0, size * size, size)
    for dense, (csr, diagonal) in zip(stack, matrices, strict=True):
        dense[starts.repeat(csr.degrees()) + csr.indices] = csr.weights
        dense[:: size + 1] = diagonal
    return stack.reshape(-1, size, size)


def stack_eigenvalues(matrices: Sequence[SymmetricMatrix]) -> np.ndarray:
    """Return a row of ascending eigenvalues for each matrix; all have one size."""
    return np.linalg.eigvalsh(dense_stack(matrices))


def component_eigenvalues(
    matrix: SymmetricMatrix, components: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    """Return the ascending eigenvalues of the components whose nodes are `chosen`."""
    nodes = np.flatnonzero(chosen)
    sizes = np.bincount(components)[components[nodes]]
    order = np.lexsort((components[nodes], sizes))
    nodes, sizes = nodes[order], sizes[order]
    blocks = matrix.to_scipy()[nodes][:, nodes]
    parts: list[np.ndarray] = [np.empty(0)]
    start = 0
    while start < len(nodes):
        size = int(sizes[start])
        room = start + size * max(1, _STACK_ENTRIES // size**2)
        stop = min(int(np.searchsorted(sizes, size, side="right")), room)
        entries = blocks[start:stop].tocoo()
        stack = np.zeros((stop - start, size))
        stack[entries.row, (entries.col - start) % size] = entries.data
        parts.append(np.linalg.eigvalsh(stack.reshape(-1, size, size)).ravel())
        start = stop
    return np.sort(np.concatenate(parts))
