"""`CSR`, the adjacency matrix as kernels take it, and the limits on its size."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

# Indices are int32, which limits the numbers of nodes and of non-zero matrix entries.
MAX_ENTRIES = 2**31 - 1
# A file's header can declare any number of nodes, and each of them takes memory.
MAX_DECLARED_NODES = 100_000_000


def check_size(n_nodes: int, n_entries: int) -> None:
    """Refuse a graph that is too large for 32-bit indices."""
    if max(n_nodes, n_entries) > MAX_ENTRIES:
        raise ValueError(
            f"The graph has {n_nodes:,} nodes and {n_entries:,} matrix entries; the "
            f"limit for each is {MAX_ENTRIES:,}. Analyse a subgraph."
        )


def check_declared_nodes(n_nodes: int) -> None:
    """Refuse a file whose header declares more nodes than the limit."""
    if n_nodes > MAX_DECLARED_NODES:
        raise ValueError(
            f"The file declares {n_nodes:,} nodes; the limit is {MAX_DECLARED_NODES:,}"
            ". Correct the count, or save the edges as an edge list."
        )


class CSR(NamedTuple):
    """An adjacency matrix as kernels take it: C-contiguous arrays, never written to.

    Columns are sorted within rows, with no repeats, diagonal entries or zeros. An
    undirected edge is stored in both rows.
    """

    indptr: np.ndarray  # int32
    indices: np.ndarray  # int32
    weights: np.ndarray  # float64, finite

    @classmethod
    def from_scipy(cls, matrix: Any) -> "CSR":
        """Take over the arrays of a CSR matrix that has no diagonal and no zeros."""
        check_size(matrix.shape[0], matrix.nnz)
        matrix.sum_duplicates()
        return cls(
            np.ascontiguousarray(matrix.indptr, dtype=np.int32),
            np.ascontiguousarray(matrix.indices, dtype=np.int32),
            np.ascontiguousarray(matrix.data, dtype=np.float64),
        )

    @property
    def n_nodes(self) -> int:
        return len(self.indptr) - 1

    def degrees(self) -> np.ndarray:
        """Return the number of entries in each row."""
        return self.indptr[1:] - self.indptr[:-1]

    def rows(self) -> np.ndarray:
        """Return the row of each entry."""
        return np.repeat(np.arange(self.n_nodes, dtype=np.int32), self.degrees())

    def to_scipy(self) -> sparse.csr_array:
        """Return a SciPy matrix that shares these arrays."""
        arrays = self.weights, self.indices, self.indptr
        matrix = sparse.csr_array(arrays, shape=(self.n_nodes, self.n_nodes))
        matrix.has_canonical_format = True
        return matrix
