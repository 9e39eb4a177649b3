"""Classes of nodes that a model's terms cannot tell apart."""

import numpy as np

from .._network import runs


class NodeClasses:
    """Nodes grouped by their codes, which run through one group after another."""

    def __init__(self, groups: np.ndarray, codes: np.ndarray) -> None:
        self.codes = codes
        self.members = np.argsort(codes, kind="stable")
        self.sizes = np.bincount(codes)
        self.starts = np.cumsum(self.sizes) - self.sizes
        owners = groups[self.members[self.starts]]
        self.n_peers = np.bincount(owners)[owners]  # the classes of the same group
        self.first_peer = np.searchsorted(owners, owners)

    def cells(self, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Cross these classes with every class of their group.

        Returns each cell's position in `kinds` and its second class, and for each of
        `kinds` what to add to a second class to get the cell's number.
        """
        counts, first = self.n_peers[kinds], self.first_peer[kinds]
        owners = np.repeat(np.arange(len(kinds)), counts)
        return owners, runs(first, counts), np.cumsum(counts) - counts - first
