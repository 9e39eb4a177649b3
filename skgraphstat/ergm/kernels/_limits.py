"""The tests that keep a chain inside a constrained sample space."""

from typing import NamedTuple

import numpy as np

from ..._runtime import kernel
from ._adjacency import DEGREE, ROW_SIZE, NeighborLists, search


class ChainLimits(NamedTuple):
    """A `SampleSpace`, as flat int64 arrays, which are pointers inside kernels."""

    groups: np.ndarray
    blocks: np.ndarray
    is_open: np.ndarray
    listed: np.ndarray  # sorted keys of pairs, in both orders if they are undirected
    fixed_ties: np.ndarray  # the two ends of each
    kinds: np.ndarray  # the three arrays of the `DegreeBounds`
    least: np.ndarray
    most: np.ndarray
    n_nodes: int
    n_blocks: int
    n_listed: int
    n_kinds: int  # 0 without bounds
    fixes_pairs: bool  # whether any two distinct nodes are not a free pair
    listed_are_free: bool  # whether the listed pairs are the free or the fixed ones


@kernel(inner=True, allocates=False)
def is_free(limits: ChainLimits, i: int, j: int) -> bool:
    key, first = i * limits.n_nodes + j, np.int64(0)
    is_listed = search(limits.listed, first, limits.n_listed, key) >= 0
    return (
        limits.groups[i] == limits.groups[j]
        and limits.is_open[limits.blocks[i] * limits.n_blocks + limits.blocks[j]] != 0
        and is_listed == limits.listed_are_free
    )


@kernel(inner=True, allocates=False)
def keeps_bounds(
    graph: NeighborLists, limits: ChainLimits, i: int, j: int, step: int
) -> bool:
    """Return whether both ends are in bounds once the pair gains `step` ties.

    A step of 1 or -1 is tested only against the bound that it moves towards, so a chain
    that starts outside the bounds can enter them.
    """
    n_kinds = limits.n_kinds
    for row, other in ((i, j), (graph.incoming + j, i)):
        start, size = graph.rows[ROW_SIZE * row], graph.rows[ROW_SIZE * row + DEGREE]
        for kind in range(n_kinds):
            if limits.kinds[other * n_kinds + kind]:
                degree = step
                for position in range(start, start + size):
                    degree += limits.kinds[graph.lists[position] * n_kinds + kind]
                if step >= 0 and degree > limits.most[row * n_kinds + kind]:
                    return False
                if step <= 0 and degree < limits.least[row * n_kinds + kind]:
                    return False
    return True
