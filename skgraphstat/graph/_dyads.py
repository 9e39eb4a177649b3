"""`Dyads`: the pairs of nodes of one graph, as samples for scikit-learn."""

import copy
from typing import Any

import numpy as np
import pandas as pd

from ._data import GraphData
from ._pairs import FreePairs
from .convert._as_graph import as_graph
from .convert._containers import as_pandas

# At most this many pairs are listed in memory at once. Each takes 16 bytes.
MAX_LISTED = 50_000_000
_ROUND_KEYS = (0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F)


class Dyads:
    """The pairs of nodes of a graph, as samples that cross-validation can split.

    A pair is computed only when it is asked for, so even a large graph takes little
    memory. The pairs come in a fixed shuffled order that does not depend on the ties,
    so ``cv=5`` gives valid folds without further shuffling. In a directed graph, (i, j)
    and (j, i) are different pairs. Unobserved pairs are left out, and so are those
    within one mode of a two-mode graph.

    Parameters
    ----------
    graph : graph
        Anything that :func:`as_graph` takes.
    pairs : array-like of shape (n_pairs, 2), default=None
        Node labels of the pairs to take, in the order given. By default, all.

    Attributes
    ----------
    graph : GraphData
        The whole graph.
    pairs : ndarray of shape (n_pairs, 2)
        The labels of each pair's nodes.
    ties : ndarray of shape (n_pairs,)
        1 where the pair is an edge, and otherwise 0. Use it as ``y``.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import Dyads
    >>> dyads = Dyads(nx.karate_club_graph())
    >>> len(dyads), int(dyads.ties.sum())
    (561, 78)
    >>> dyads[:100]
    Dyads(100 pairs of 34 nodes)
    >>> Dyads(nx.path_graph("abc"), pairs=[("a", "b"), ("a", "c")]).ties
    array([1, 0])
    """

    def __init__(self, graph: Any, pairs: Any = None) -> None:
        self.graph: GraphData = as_graph(graph)
        self._existing = FreePairs.of(self.graph)
        self._observed = self._existing.without(self.graph.unobserved)
        # Either positions in the shuffled order, or the row numbers of listed pairs.
        self._chosen: range | np.ndarray = (
            range(len(self._observed)) if pairs is None else self._look_up(pairs)
        )

    def __len__(self) -> int:
        return len(self._chosen)

    @property
    def shape(self) -> tuple[int]:
        """The number of pairs, as a tuple."""
        return (len(self),)

    def __getitem__(self, key: Any) -> Any:
        """Return one pair's labels for an integer, and otherwise a smaller view."""
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]
        if isinstance(key, int | np.integer):
            return tuple(self[[key]].pairs[0].tolist())
        view = copy.copy(self)
        if isinstance(key, slice):
            view._chosen = self._chosen[key]
            return view
        chosen, positions = self._chosen, self._positions(key)
        view._chosen = (
            self._unrank(chosen.start + chosen.step * positions)
            if isinstance(chosen, range)
            else chosen[positions]
        )
        return view

    def __repr__(self) -> str:
        return f"Dyads({len(self):,} pairs of {self.graph.n_nodes:,} nodes)"

    @property
    def pairs(self) -> np.ndarray:
        return self.graph.nodes.to_numpy()[self._rows()]

    @property
    def ties(self) -> np.ndarray:
        sources, targets = self._rows().T
        if not len(sources):
            return np.empty(0, dtype=int)
        return (np.ravel(self.graph.adjacency[sources, targets]) != 0).astype(int)

    @property
    def _is_whole(self) -> bool:
        """Whether these are all the observed pairs, known without listing them."""
        return isinstance(self._chosen, range) and len(self) == len(self._observed)

    def _rows(self) -> np.ndarray:
        """Return the row numbers of each pair's nodes."""
        chosen = self._chosen
        if not isinstance(chosen, range):
            return chosen
        if len(chosen) > MAX_LISTED:
            raise ValueError(
                f"Listing {len(chosen):,} pairs is past the limit of {MAX_LISTED:,}. "
                "Take a random sample, such as Dyads(graph)[:100_000], or name the "
                "pairs with Dyads(graph, pairs=...)."
            )
        return self._unrank(np.arange(chosen.start, chosen.stop, chosen.step))

    def _positions(self, key: Any) -> np.ndarray:
        positions = np.asarray(key)
        if positions.dtype == bool and positions.shape == self.shape:
            return np.flatnonzero(positions)
        integers = positions.dtype.kind in "iu" or positions.size == 0
        if isinstance(key, tuple) or positions.ndim != 1 or not integers:
            raise IndexError(
                "Index Dyads with an integer, a slice, a list of integers or one "
                "boolean for each pair. To pick by label, use Dyads(graph, pairs=...)."
            )
        positions = positions.astype(np.int64)
        if ((positions < -len(self)) | (positions >= len(self))).any():
            raise IndexError(f"An index is out of range for {len(self):,} pairs.")
        return np.where(positions < 0, positions + len(self), positions)

    def _look_up(self, pairs: Any) -> np.ndarray:
        pairs = as_pandas(pairs)
        if isinstance(pairs, pd.DataFrame):
            pairs = pairs.itertuples(index=False)
        pairs = pairs.tolist() if isinstance(pairs, np.ndarray) else list(pairs)
        if any(np.isscalar(pair) or len(pair) != 2 for pair in pairs):
            raise ValueError(
                "pairs must hold two node labels for each pair, such as [('a', 'b')]."
            )
        labels = pd.Index([x for pair in pairs for x in pair], tupleize_cols=False)
        nodes = self.graph.nodes
        rows = nodes.get_indexer(labels).astype(np.int64)
        if (rows < 0).any():
            raise ValueError(
                f"pairs names the node {labels[rows < 0].tolist()[0]!r}, which is not "
                f"in the graph. Its nodes are {nodes[:3].tolist()} and so on."
            )
        rows = rows.reshape(-1, 2)
        for k in np.flatnonzero(~self._existing.exists(rows))[:1]:
            same = rows[k, 0] == rows[k, 1]
            found = "a node to itself" if same else "two nodes of one mode"
            raise ValueError(f"The pair {tuple(pairs[k])!r} joins {found}. Drop it.")
        return rows

    def _rank(self, rows: np.ndarray) -> np.ndarray:
        """Give each pair a number of its own, whether or not it is observed."""
        return self._existing.rank(rows)

    def _unrank(self, positions: np.ndarray) -> np.ndarray:
        """Return the pairs at these positions of the shuffled order."""
        return self._observed.unrank(_shuffle(positions, len(self._observed)))


def _shuffle(positions: np.ndarray, size: int) -> np.ndarray:
    """Apply a fixed permutation of ``range(size)``, without storing it.

    A Feistel network permutes the integers below a power of four. Applying it again
    to those that land at or past `size` keeps it a permutation.
    """
    half = np.uint64(max(1, ((size - 1).bit_length() + 1) // 2))
    mask = (np.uint64(1) << half) - np.uint64(1)
    values = positions.astype(np.uint64)
    pending = np.arange(len(values))
    while len(pending):
        left, right = values[pending] >> half, values[pending] & mask
        for key in map(np.uint64, _ROUND_KEYS):
            mixed = (right + key) * np.uint64(0xBF58476D1CE4E5B9)
            mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0x94D049BB133111EB)
            left, right = right, left ^ (mixed >> (np.uint64(64) - half))
        values[pending] = (left << half) | right
        pending = pending[values[pending] >= np.uint64(size)]
    return values.astype(np.int64)
