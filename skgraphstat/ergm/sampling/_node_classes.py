"""Classes of nodes that a model's terms cannot tell apart."""

import numpy as np

from .._network import ERGMNetwork, runs


class NodeClasses:
    """Nodes grouped by their codes, which run through one graph after another."""

    def __init__(self, network: ERGMNetwork, codes: np.ndarray) -> None:
        self.codes = codes
        self.members = np.argsort(codes, kind="stable")
        self.sizes = np.bincount(codes)
        self.starts = np.cumsum(self.sizes) - self.sizes
        graphs = network.membership[self.members[self.starts]]
        self.n_peers = np.bincount(graphs)[graphs]  # the classes of the same graph
        self.first_peer = np.searchsorted(graphs, graphs)

    def cells(self, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Cross these classes with every class of their graph.

        Returns each cell's position in `kinds` and its second class, and for each of
        `kinds` what to add to a second class to get the cell's number.
        """
        counts, first = self.n_peers[kinds], self.first_peer[kinds]
        owners = np.repeat(np.arange(len(kinds)), counts)
        return owners, runs(first, counts), np.cumsum(counts) - counts - first
