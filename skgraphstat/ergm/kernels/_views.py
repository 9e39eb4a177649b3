"""Views of the graph, in which an operator counts the statistics of its terms.

A view starts from the ties of its `base`, and follows some of the graph's pairs: where
the graph has a tie at such a pair, the view has the opposite of its base. With no base,
a view is thus a subgraph. Each view has rows of its own in the `NeighborLists`, so any
component can be counted in it by a shift of its layers.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

# A view's record opens with the start of the next record, and the view's first row.
# Then each node has the start of its row in the table, its class, and the start of its
# exceptions. A last such entry closes the exceptions, and the table and they follow.
NEXT, ORIGIN, NODE_SIZE = 0, 1, 3


def _no_pairs() -> np.ndarray:
    return np.zeros((0, 2), dtype=np.int64)


@dataclass(frozen=True, eq=False)
class TieView:
    """A view that follows the pairs which `table` marks, with `exceptions` reversed.

    Pairs are int64 rows without repeats. Undirected ones have the smaller node first.
    """

    classes: np.ndarray  # of the nodes, from 0
    table: np.ndarray  # bool, by the classes of the sender and the receiver
    exceptions: np.ndarray = field(default_factory=_no_pairs)
    base: np.ndarray = field(default_factory=_no_pairs)

    def follows(self, pairs: np.ndarray) -> np.ndarray:
        """Return whether the view follows each of these pairs."""
        scale = [len(self.classes), 1]
        is_exception = np.isin(pairs @ scale, self.exceptions @ scale)
        return self.table[*self.classes[pairs].T] != is_exception

    def narrowed(self, inner: "TieView") -> "TieView":
        """Return the subgraph `inner` of this view, as a view of the graph itself."""
        crossed = self.classes * len(inner.table) + inner.classes
        _, members, classes = np.unique(crossed, return_index=True, return_inverse=True)
        own, its = self.classes[members], inner.classes[members]
        table = self.table[np.ix_(own, own)] & inner.table[np.ix_(its, its)]
        pairs = np.unique(np.concatenate([self.exceptions, inner.exceptions]), axis=0)
        differs = (self.follows(pairs) & inner.follows(pairs)) != table[
            *classes[pairs].T
        ]
        return TieView(
            classes, table, pairs[differs], self.base[inner.follows(self.base)]
        )


class ViewLayout:
    """Where the rows and records of a model's views are, for the kernels."""

    def __init__(
        self, views: Iterable[TieView], n_nodes: int, directed: bool, mutual: bool
    ) -> None:
        self.n_nodes, self.directed = n_nodes, directed
        self.n_layers = 2 + mutual if directed else 1
        self.places: dict[TieView, tuple[int, int]] = {}  # its record, and first row
        records, start = [np.zeros(1, dtype=np.int64)], 1
        for count, view in enumerate(dict.fromkeys(views), 1):
            self.places[view] = start, count * self.n_layers * n_nodes
            records[-1][NEXT] = start
            records.append(self._record(view))
            start += len(records[-1])
        self.records = np.concatenate(records)

    def _arcs(self, pairs: np.ndarray) -> np.ndarray:
        return pairs if self.directed else np.concatenate([pairs, pairs[:, ::-1]])

    def _record(self, view: TieView) -> np.ndarray:
        (start, origin), n_nodes = self.places[view], self.n_nodes
        keys = np.sort(self._arcs(view.exceptions) @ [n_nodes, 1])
        senders, receivers = np.divmod(keys, n_nodes)
        head = np.zeros((n_nodes + 2, NODE_SIZE), dtype=np.int64)
        head[0, ORIGIN] = origin
        head[1:-1, 0] = start + head.size + view.classes * len(view.table)
        head[1:-1, 1] = view.classes
        firsts = np.searchsorted(senders, np.arange(n_nodes + 1))
        head[1:, 2] = start + head.size + view.table.size + firsts
        return np.concatenate([head.ravel(), view.table.ravel(), receivers])

    @cached_property
    def base_entries(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the member of each entry that the bases make, in sorted order."""
        n_nodes, keys = self.n_nodes, [np.zeros(0, dtype=np.int64)]
        for view, (_, origin) in self.places.items():
            arcs = self._arcs(view.base)
            sent, received = arcs @ [n_nodes, 1], arcs @ [1, n_nodes]
            layers = [sent, received, np.intersect1d(sent, received)][: self.n_layers]
            keys += [(origin + k * n_nodes) * n_nodes + x for k, x in enumerate(layers)]
        return np.divmod(np.sort(np.concatenate(keys)), n_nodes)
