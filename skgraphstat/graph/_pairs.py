"""`FreePairs`, which knows which pairs of nodes can be tied."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._data import GraphData


class FreePairs:
    """The pairs of nodes that can be tied, numbered from 0 without being listed.

    The nodes of one or more graphs are numbered in one sequence. A pair *exists* if its
    nodes are distinct, in the same graph and, where there are modes, of different
    modes. It is *free* if it exists and is not fixed. If `directed`, (i, j) and (j, i)
    are two pairs. Otherwise they are one, which is returned with the smaller node
    first. Pairs are passed and returned as integer arrays of shape (n_pairs, 2).

    Parameters
    ----------
    sizes : int or sequence of int
        The number of nodes of each graph.
    directed : bool
    modes : ndarray of shape (n_nodes,), optional
        0 or 1 for each node, in any order.

    Attributes
    ----------
    starts : ndarray of shape (n_graphs + 1,)
        Each graph's first node, and then the number of nodes.
    membership : ndarray of shape (n_nodes,)
        The graph of each node.
    n_existing : int
        The number of pairs that exist. ``len`` gives the number that are free.

    Examples
    --------
    >>> pairs = FreePairs(4, directed=False, modes=np.array([0, 1, 0, 1]))
    >>> pairs.without(np.array([[3, 0]])).to_array().tolist()
    [[0, 1], [1, 2], [2, 3]]
    """

    def __init__(
        self, sizes: Any, directed: bool, modes: np.ndarray | None = None
    ) -> None:
        sizes = np.atleast_1d(sizes).astype(np.int64)
        self.directed, self.modes = directed, modes
        self.starts = np.append(0, sizes.cumsum())
        self.n_nodes = int(self.starts[-1])
        self.membership = np.repeat(np.arange(len(sizes)), sizes)

        # Each pair belongs to one of its nodes: the source if it is directed, and
        # otherwise the larger node or that of mode 1. With the nodes in `_order`, which
        # is by graph and mode, a node's partners are a run that starts at `_first`.
        nodes = np.arange(self.n_nodes)
        if modes is None:
            self._order = self._position = nodes
            self._first = self.starts[self.membership]
            counts = sizes[self.membership] - 1 if directed else nodes - self._first
        else:
            sides = 2 * self.membership + modes
            side_sizes = np.bincount(sides, minlength=2 * len(sizes))
            self._order = sides.argsort(kind="stable")
            self._position = self._order.argsort()
            self._first = (side_sizes.cumsum() - side_sizes)[sides ^ 1]
            counts = side_sizes[sides ^ 1] * (1 if directed else modes)
        self._offsets = np.append(0, counts.cumsum())
        self.n_existing = int(self._offsets[-1])
        self._fixed_numbers = np.empty(0, dtype=np.int64)

    @classmethod
    def of(cls, graphs: GraphData | Sequence[GraphData]) -> "FreePairs":
        """Return the pairs of a graph, or of several. Unobserved pairs are free."""
        graphs = [graphs] if isinstance(graphs, GraphData) else graphs
        for option, kind in (("directed", "directed"), ("bipartite", "two-mode")):
            if len({getattr(graph, option) for graph in graphs}) > 1:
                raise ValueError(
                    f"Some of the graphs are {kind} and some are not. Give them one "
                    f"kind with as_graph(G, {option}=...)."
                )
        modes = [graph.modes for graph in graphs if graph.modes is not None]
        return cls(
            [graph.n_nodes for graph in graphs],
            graphs[0].directed,
            np.concatenate(modes) if modes else None,
        )

    def without(self, pairs: np.ndarray) -> "FreePairs":
        """Return a copy in which these pairs are fixed too, if they exist."""
        rest = copy.copy(self)
        numbers = self._number(pairs[self.exists(pairs)])
        rest._fixed_numbers = np.union1d(self._fixed_numbers, numbers)
        return rest

    def __len__(self) -> int:
        return self.n_existing - len(self._fixed_numbers)

    @property
    def fixed(self) -> np.ndarray:
        """The pairs that exist but are not free."""
        return self._pairs_numbered(self._fixed_numbers)

    def exists(self, pairs: np.ndarray) -> np.ndarray:
        """Return whether each pair exists, be it free or fixed."""
        i, j = pairs.T
        apart = i != j if self.modes is None else self.modes[i] != self.modes[j]
        return apart & (self.membership[i] == self.membership[j])

    def contains(self, pairs: np.ndarray) -> np.ndarray:
        """Return whether each pair is free."""
        free = self.exists(pairs)
        if len(self._fixed_numbers):
            free &= ~np.isin(self._number(pairs), self._fixed_numbers)
        return free

    def rank(self, pairs: np.ndarray) -> np.ndarray:
        """Return the position of each of these free pairs among all that are free."""
        numbers = self._number(pairs)
        return numbers - self._fixed_numbers.searchsorted(numbers)

    def unrank(self, ranks: np.ndarray) -> np.ndarray:
        """Return the free pairs at these positions, which are below ``len(self)``."""
        if not len(self._fixed_numbers):
            return self._pairs_numbered(ranks)
        free_below = self._fixed_numbers - np.arange(len(self._fixed_numbers))
        return self._pairs_numbered(ranks + free_below.searchsorted(ranks, "right"))

    def to_array(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        """List the free pairs, or those from position `start` up to `stop`."""
        return self.unrank(np.arange(*slice(start, stop).indices(len(self))))

    def _number(self, pairs: np.ndarray) -> np.ndarray:
        """Return the position of each existing pair among all that exist."""
        owners, partners = pairs.T
        if not self.directed:
            swap = owners < partners if self.modes is None else self.modes[owners] == 0
            owners, partners = np.where(swap, pairs.T[::-1], pairs.T)
        numbers = self._offsets[owners] + self._position[partners] - self._first[owners]
        return numbers - (partners > owners) if self.modes is None else numbers

    def _owners(self, numbers: np.ndarray) -> np.ndarray:
        """Return the node that each pair belongs to, by a formula if there is one."""
        if self.modes is not None or len(self.starts) > 2:
            return self._offsets.searchsorted(numbers, "right") - 1
        if self.directed:
            return numbers // max(self.n_nodes - 1, 1)
        # The square root may overestimate the node by one, so correct it.
        owners = (np.sqrt(2.0 * numbers) + 1).astype(np.int64)
        return owners - (self._offsets[owners] > numbers)

    def _pairs_numbered(self, numbers: np.ndarray) -> np.ndarray:
        owners = self._owners(numbers)
        partners = numbers - self._offsets[owners] + self._first[owners]
        if self.modes is None:
            partners += partners >= owners  # A node is not its own partner.
        else:
            partners = self._order[partners]
        if self.directed:
            return np.column_stack([owners, partners])
        ends = np.minimum(owners, partners), np.maximum(owners, partners)
        return np.column_stack(ends)
