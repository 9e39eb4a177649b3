"""The data that a model is fitted to: one graph, or the disjoint union of several."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._base import check_graph, check_graphs
from ..graph import GraphData
from ..graph._dyads import MAX_LISTED, Dyads
from ..graph._pairs import FreePairs
from ._sample_space import SampleSpace

PREVIOUS_WAVE = "previous_wave"  # the pair covariate that makes a graph a transition
REQUIREMENTS: dict[str, Any] = {
    "binary": True,
    "allow_directed": True,
    "allow_unobserved": True,
    "allow_bipartite": True,
}


@dataclass(frozen=True, eq=False)
class ERGMNetwork:
    """Graphs on one numbering of nodes. Only pairs within a graph can be tied.

    Pairs are int64 rows, sorted, with the smaller node first unless `directed`. The
    graphs give labels and attributes only: their ties are read once, into `edges`.
    """

    graphs: tuple[GraphData, ...]
    starts: np.ndarray  # each graph's first node, and then the number of nodes
    edges: np.ndarray
    missing: np.ndarray  # the free pairs that are unobserved
    space: SampleSpace

    @classmethod
    def from_graphs(cls, graphs: list[GraphData]) -> "ERGMNetwork":
        space = SampleSpace.of(FreePairs.of(graphs))
        starts = space.pairs.starts
        placed = list(zip(graphs, starts, strict=False))
        edges = [np.column_stack(g.edge_index()[:2]) + np.array([s]) for g, s in placed]
        missing = np.concatenate([g.unobserved + np.array([s]) for g, s in placed])
        network = cls(tuple(graphs), starts, np.concatenate(edges), missing, space)
        return replace(network, missing=network.sort(missing))

    def restricted(self, space: SampleSpace) -> "ERGMNetwork":
        """Return the network in a smaller space. Fixed unobserved pairs are untied."""
        missing = self.missing[space.contains(self.missing)]
        return replace(self, missing=missing, space=space)

    @property
    def modes(self) -> np.ndarray | None:
        """The mode of each node, which is 0 or 1, if the graphs are two-mode."""
        return self.space.pairs.modes

    @property
    def directed(self) -> bool:
        return self.graphs[0].directed

    @property
    def n_nodes(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def membership(self) -> np.ndarray:
        """The graph of each node."""
        return self.space.pairs.membership

    @property
    def n_pairs(self) -> int:
        """The number of pairs that exist, be they free or fixed."""
        return self.space.pairs.n_existing

    @property
    def n_observed(self) -> int:
        """The number of free pairs that are observed."""
        return self.space.n_free - len(self.missing)

    @cached_property
    def free_edges(self) -> np.ndarray:
        return self.edges[self.space.contains(self.edges)]

    @cached_property
    def fixed_edges(self) -> np.ndarray:
        return self.edges[~self.space.contains(self.edges)]

    @cached_property
    def previous(self) -> np.ndarray:
        """The ties of the previous wave, for the graphs that are transitions."""
        ties = [self.edges[:0]]
        for graph, start in zip(self.graphs, self.starts, strict=False):
            if is_transition(graph):
                ends = graph.pair_data[PREVIOUS_WAVE].nonzero()
                ties.append(np.column_stack(ends) + np.array([start]))
        pairs = np.concatenate(ties)
        return self.sort(pairs if self.directed else pairs[pairs[:, 0] < pairs[:, 1]])

    def keys(self, pairs: np.ndarray) -> np.ndarray:
        """Return one integer for each pair, the same in both orders if undirected."""
        i, j = pairs.T
        if not self.directed:
            i, j = np.minimum(i, j), np.maximum(i, j)
        return i * self.n_nodes + j

    def sort(self, pairs: np.ndarray) -> np.ndarray:
        return np.column_stack(np.divmod(np.sort(self.keys(pairs)), self.n_nodes))

    def split(self, edges: np.ndarray) -> list[GraphData]:
        """Return the graphs, with their labels and attributes, but with these edges."""
        edges = self.sort(edges)
        parts = np.split(edges, np.searchsorted(edges[:, 0], self.starts[1:-1]))
        return [
            graph._replace(
                csr=GraphData._from_edges(
                    graph.n_nodes, *(part - start).T, directed=self.directed
                )._csr,
                edge_data=None,
                unobserved=None,
            )
            for graph, part, start in zip(self.graphs, parts, self.starts, strict=False)
        ]


def is_transition(graph: GraphData) -> bool:
    return PREVIOUS_WAVE in (graph._pair_data or ())


def as_network(X: Any) -> ERGMNetwork:
    """Convert graphs, or `Dyads`, whose other pairs then count as unobserved."""
    if not isinstance(X, Dyads):
        return ERGMNetwork.from_graphs(check_graphs(X, **REQUIREMENTS))
    network = whole_network(X)
    if X._is_whole:
        return network
    if network.n_pairs > MAX_LISTED:
        raise ValueError(
            f"Fitting on some of a graph's pairs lists all {network.n_pairs:,}, which "
            f"is past the limit of {MAX_LISTED:,}. Fit on the whole graph, with NaN "
            "for the pairs to hold out."
        )
    chosen = np.sort(network.keys(X._rows()))
    pairs = network.space.to_array()
    keys = network.keys(pairs)
    unknown = ~among(keys, chosen) | among(keys, network.keys(network.missing))
    edges = network.edges[among(network.keys(network.edges), chosen)]
    return replace(network, edges=edges, missing=network.sort(pairs[unknown]))


def whole_network(dyads: Dyads) -> ERGMNetwork:
    return ERGMNetwork.from_graphs([check_graph(dyads.graph, **REQUIREMENTS)])


def as_dyads(X: Any) -> list[Dyads]:
    """Return the pairs that `X` stands for: every observed pair of a graph."""
    if isinstance(X, Dyads):
        return [X]
    return [Dyads(graph) for graph in check_graphs(X, **REQUIREMENTS)]


def among(keys: np.ndarray, sorted_keys: np.ndarray) -> np.ndarray:
    if len(sorted_keys) == 0:
        return np.zeros(len(keys), dtype=bool)
    return sorted_keys.take(np.searchsorted(sorted_keys, keys), mode="clip") == keys


def runs(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return ``range(start, start + count)`` for each start, end to end."""
    shifts = starts - (np.cumsum(counts) - counts)
    return np.arange(counts.sum()) + np.repeat(shifts, counts)
