"""Counts of short cycles and a short Lanczos run, for an unweighted graph."""

import math

import numpy as np

from ..._runtime import kernel

_SUMS_IN_ANY_ORDER = {"reassoc", "contract"}


@kernel
def refine_colors(
    indptr: np.ndarray, indices: np.ndarray, colors: np.ndarray, refined: np.ndarray
) -> None:
    """Hash the colours of each node's neighbours. The top bits are its degree."""
    for node in range(len(colors)):
        total = np.uint64(0)
        for entry in range(indptr[node], indptr[node + 1]):
            total += colors[np.uint32(indices[entry])]
        total = (total ^ (total >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
        degree = np.uint64(indptr[node + 1] - indptr[node])
        refined[node] = (degree << np.uint64(33)) | (total >> np.uint64(31))


@kernel
def relabel(
    indptr: np.ndarray,
    indices: np.ndarray,
    order: np.ndarray,
    cursors: np.ndarray,
    relabelled: np.ndarray,
) -> None:
    """Renumber node ``order[i]`` as i. `cursors` holds where each new row starts."""
    for new in range(len(order)):
        for entry in range(indptr[order[new]], indptr[order[new] + 1]):
            other = indices[entry]
            relabelled[cursors[other]] = new
            cursors[other] += 1


@kernel
def count_cycles(
    indptr: np.ndarray,
    indices: np.ndarray,
    ends: np.ndarray,
    paths: np.ndarray,
    start: int,
    stop: int,
) -> tuple[int, int]:
    """Return the triangles and 4-cycles whose last node is in ``start..stop``.

    With nodes in order of degree, hubs cost no more than their edges (Chiba and
    Nishizeki, 1985). ``ends[u]``, at first ``indptr[u]``, closes u's neighbours that
    come before the current node. `paths` is zero between nodes.
    """
    triangles = squares = 0
    for node in range(start, stop):
        first, middle = np.uint32(indptr[node]), np.uint32(ends[node])
        n_paths = 0
        for entry in range(first, middle):
            via = indices[entry]
            n_paths += ends[via] - indptr[via]
            for step in range(np.uint32(indptr[via]), np.uint32(ends[via])):
                squares += paths[indices[step]]
                paths[indices[step]] += 1
        for entry in range(first, middle):
            triangles += paths[indices[entry]]
        if 8 * n_paths > node:
            for other in range(node):
                paths[other] = 0
        else:
            for entry in range(first, middle):
                for step in range(indptr[indices[entry]], ends[indices[entry]]):
                    paths[indices[step]] = 0
        for entry in range(indptr[node], indptr[node + 1]):
            ends[indices[entry]] += 1
    return triangles // 2, squares


@kernel
def multiply(
    indptr: np.ndarray, indices: np.ndarray, vector: np.ndarray, product: np.ndarray
) -> None:
    for node in range(len(vector)):
        even = odd = 0.0  # two sums, so that one addition need not wait for the last
        start, stop = np.int64(indptr[node]), np.int64(indptr[node + 1])
        for pair in range((stop - start) >> 1):
            even += vector[indices[np.uint64(start + 2 * pair)]]
            odd += vector[indices[np.uint64(start + 2 * pair + 1)]]
        if (stop - start) & 1:
            even += vector[indices[stop - 1]]
        product[node] = even + odd


@kernel(fastmath=_SUMS_IN_ANY_ORDER)
def tridiagonalize(
    indptr: np.ndarray, indices: np.ndarray, basis: np.ndarray, projected: np.ndarray
) -> int:
    """Project the matrix on the Krylov space of the unit vector ``basis[0]``.

    `projected` gets the diagonal and the entries beside it, and the dimension reached
    is returned. Each vector is made orthogonal to all before it, so
    that no eigenvalue is found twice.
    """
    n_nodes = basis.shape[1]
    for step in range(projected.shape[1]):
        new = basis[step + 1]
        multiply(indptr, indices, basis[step], new)
        for index in range(-2, step + 1):  # the last two, then all
            earlier = index if index >= 0 else max(step + 1 + index, 0)
            old = basis[earlier]
            overlap = 0.0
            for node in range(n_nodes):
                overlap += old[node] * new[node]
            for node in range(n_nodes):
                new[node] -= overlap * old[node]
            if earlier == step:
                projected[0, step] += overlap
        norm = 0.0
        for node in range(n_nodes):
            norm += new[node] * new[node]
        norm = math.sqrt(norm)
        if norm < 1e-6:
            return step + 1
        projected[1, step] = norm
        for node in range(n_nodes):
            new[node] *= 1 / norm
    return projected.shape[1]
