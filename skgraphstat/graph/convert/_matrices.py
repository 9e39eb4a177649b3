"""Graphs from dense and sparse adjacency matrices."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._csr import CSR, check_size
from .._data import GraphData
from ._assemble import ROUNDING, EdgeArrays, assemble, warn_of_loops
from ._containers import as_pandas
from ._labels import all_whole

# Entries below this fraction of a typical large entry may be zeros with rounding error,
# in double and in single precision.
DOUBLE_NOISE, SINGLE_NOISE = 1e-10, 1e-6
# Rounding error seldom leaves an exact zero opposite an entry, but an arc does. If more
# than this share of the asymmetric entries are one-way, far less counts as error.
ONE_WAY_SHARE, ONE_WAY_NOISE = 0.25, 1e-14
# From here on, every number in single precision is whole.
SINGLE_WHOLE = 2**23
# This many arcs do not all lie on one side of the diagonal by chance.
MIN_TRIANGLE = 20


def from_matrix(
    X: Any, labels: pd.Index | None, directed: bool | None, weight: str | None
) -> GraphData:
    """Convert an adjacency matrix whose rows have these labels, if any."""
    X = as_matrix(X, square=True)
    csr, symmetric = _sparse_entries(X) if sparse.issparse(X) else _dense_entries(X)

    if not (symmetric or directed):
        single = X.dtype.kind == "f" and X.dtype.itemsize < 8
        rounded = _symmetrized(csr, SINGLE_NOISE if single else DOUBLE_NOISE)
        if rounded is not None:
            csr, symmetric = rounded, True
        elif directed is None:
            if not sparse.issparse(X):
                _refuse_triangle(csr)
            directed = True
    if (symmetric or directed) and np.isfinite(csr.weights).all():
        graph = GraphData(csr, directed=bool(directed), nodes=labels)
    else:
        edges = EdgeArrays(csr.rows(), csr.indices, csr.weights)
        graph = assemble(csr.n_nodes, edges, bool(directed), nodes=labels)
    return unweighted(graph) if weight is None else graph


def unweighted(graph: GraphData) -> GraphData:
    """Return the graph with every weight 1."""
    if not graph.weighted:
        return graph
    ones = np.ones_like(graph._csr.weights)
    return graph._replace(csr=graph._csr._replace(weights=ones))


def _refuse_triangle(csr: CSR) -> None:
    """Refuse weights that fill one triangle, which is how MRtrix saves a connectome."""
    if len(csr.weights) < MIN_TRIANGLE:
        return
    above = csr.rows() < csr.indices
    if (above.all() or not above.any()) and (csr.weights != 1).any():
        raise ValueError(
            "The matrix has weights on only one side of its diagonal. Give as_graph or "
            "read_graph directed=False if it is half of a symmetric matrix, or "
            "directed=True if its edges all point one way."
        )


def _as_array(X: Any) -> np.ndarray:
    if isinstance(X, list | tuple) and not all(map(_is_row, X)):
        raise TypeError(
            f"Expected one graph, but got a {type(X).__name__} of "
            f"{type(next(x for x in X if not _is_row(x))).__name__}. Pass one graph, "
            "or a matrix as rows of numbers."
        )
    try:
        rows = list(map(as_pandas, X)) if isinstance(X, list | tuple) else X
        array = np.asarray(rows)
        return array.astype(np.float64) if array.dtype.kind in "OUS" else array
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"An adjacency matrix must be a square table of numbers ({error}). Pass an "
            "edge list as a DataFrame with the columns source and target."
        ) from None


def _is_row(item: Any) -> bool:
    return isinstance(item, list | tuple | np.ndarray | range)


def as_matrix(X: Any, square: bool) -> Any:
    """Return a dense or sparse matrix of real numbers."""
    X = X if sparse.issparse(X) else _as_array(X)
    if X.ndim != 2 or (square and X.shape[0] != X.shape[1]):
        raise ValueError(
            f"An adjacency matrix must be square; got shape {X.shape}. For an "
            "incidence matrix, give as_graph or read_graph bipartite=True. Pass an "
            "edge list as a DataFrame with the columns source and target. "
            "Cross-validation needs a list of graphs, or Dyads(graph)."
        )
    if X.dtype.kind not in "biuf":
        raise TypeError(f"An adjacency matrix must hold real numbers; got {X.dtype}.")
    check_size(max(X.shape), 0)
    return X


def _dense_entries(X: np.ndarray) -> tuple[CSR, bool]:
    """Return the non-zero entries off the diagonal, and whether they are symmetric."""
    n_nodes = len(X)
    cells = X.ravel()
    present = cells != 0
    diagonal = present[:: n_nodes + 1]
    if diagonal.any():
        _warn_of_diagonal(X.diagonal())
        diagonal[:] = False
    check_size(n_nodes, int(np.count_nonzero(present)))
    places = present.nonzero()[0]
    values = cells.take(places)
    row_starts = np.arange(n_nodes + 1) * n_nodes
    indptr = places.searchsorted(row_starts)
    places -= row_starts[:-1].repeat(indptr[1:] - indptr[:-1])
    csr = CSR(
        indptr.astype(np.int32),
        places.astype(np.int32),
        values.astype(np.float64, copy=False),
    )
    # If over an eighth of the cells are filled, comparing all of them is faster.
    if 8 * len(values) > X.size:
        return csr, bool((X == X.T).all())
    return csr, bool((X[places, csr.rows()] == values).all())


def _sparse_entries(X: Any) -> tuple[CSR, bool]:
    """Return the non-zero entries off the diagonal, and whether they are symmetric.

    SciPy sorts and merges entries in place, so the user's matrix is copied first.
    """
    check_size(X.shape[0], X.nnz)
    dtype = bool if X.dtype == bool else np.float64  # repeated True stays True
    if X.format == "csr":
        arrays = X.data.astype(dtype), X.indices.copy(), X.indptr.copy()
        matrix = sparse.csr_array(arrays, shape=X.shape)
        matrix.check_format()
    else:
        X = X.tocoo()
        matrix = sparse.csr_array((X.data.astype(dtype), (X.row, X.col)), shape=X.shape)
    csr = CSR.from_scipy(matrix)
    loops = csr.rows() == csr.indices
    if loops.any() or not csr.weights.all():
        _warn_of_diagonal(csr.weights[loops])
        matrix.data[loops] = 0
        matrix.eliminate_zeros()
        csr = CSR.from_scipy(matrix)
    mirror = matrix.tocsc()
    arrays = mirror.indptr, mirror.indices, mirror.data
    return csr, all(map(np.array_equal, csr, arrays))


def _warn_of_diagonal(diagonal: np.ndarray) -> None:
    """Warn of the self-loops on a diagonal. NaN does not count as a self-loop."""
    warn_of_loops(np.count_nonzero((diagonal != 0) & (diagonal == diagonal)))


def _symmetrized(csr: CSR, noise: float) -> CSR | None:
    """Average a matrix with its transpose, or return None if they differ materially."""
    matrix, values = csr.to_scipy(), csr.weights
    mirror = matrix.tocsc()
    sizes, opposite = np.abs(values), mirror.data
    floor = noise * sizes.max(initial=0, where=np.isfinite(values))
    if not all(map(np.array_equal, csr[:2], (mirror.indptr, mirror.indices))):
        rows = csr.rows()
        # Most asymmetric matrices are revealed by their first entries, so try those.
        for stop in (64, None):
            opposite = np.asarray(matrix[csr.indices[:stop], rows[:stop]]).ravel()
            if not _close(values[:stop], opposite, floor).all():
                return None
    elif not _close(values[:64], opposite[:64], floor).all():
        return None

    # Counts are exact, however large. In single precision every large number is whole.
    if (noise == DOUBLE_NOISE or sizes.min() < SINGLE_WHOLE) and all_whole(values):
        return None
    means = np.where(values != opposite, values / 2 + opposite / 2, values)
    far = ~_close(values, opposite, 0.0)
    if not far.any():
        return csr._replace(weights=means)
    # A few large weights must not make the others look like rounding error, so measure
    # it against as many entries as there are nodes. Whole numbers are never such error.
    largest = np.sort(sizes[np.isfinite(sizes)])[-csr.n_nodes :]
    one, other = values[far], opposite[far]
    if (other == 0).mean() > ONE_WAY_SHARE:
        noise = ONE_WAY_NOISE
    floor = noise * largest[0] if len(largest) else 0.0
    if not _close(one, other, floor).all() or (all_whole(one) and all_whole(other)):
        return None
    noisy = far & (np.maximum(sizes, np.abs(opposite)) <= 2 * floor)
    if not noisy.any():
        return csr._replace(weights=means)
    matrix.data = np.where(noisy, 0.0, means)
    matrix.eliminate_zeros()
    return CSR.from_scipy(matrix)


def _close(values: np.ndarray, opposite: np.ndarray, floor: float) -> np.ndarray:
    with np.errstate(over="ignore", invalid="ignore"):  # infinities are refused later
        near = np.abs(values - opposite) <= ROUNDING * np.abs(values) + floor
    return near if near.all() else near | (np.isnan(values) & np.isnan(opposite))
