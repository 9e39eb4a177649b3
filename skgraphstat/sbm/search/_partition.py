"""A hard partition, with the moves, merges and splits that the search is made of."""

import math

import numpy as np

from ..._runtime import interruptible_chunks
from ..likelihoods._graph import SBMGraph
from ..likelihoods._statistics import BlockRates, BlockTally
from ._moves import count, detach, merge_gains, move_nodes

# Labels take one byte, because the inner loop reads those of a node's neighbours.
LABEL = np.uint8


class Partition:
    """The labels of the nodes, from 0 to K - 1 with none unused, and their exact ICL.

    The partition changes `labels` and `tally` in place, so callers must not share them.
    The tally is counted from the labels if it is not given.
    """

    def __init__(
        self, network: SBMGraph, labels: np.ndarray, tally: BlockTally | None = None
    ) -> None:
        self.network = network
        self.labels = labels.astype(LABEL, copy=False)
        if tally is None:
            tally = BlockTally.zeros(network.n_sides, int(labels.max()) + 1)
            count(network, self.labels, tally)
        self.tally = tally
        self.n_blocks = len(tally.sizes)
        self.icl = tally.log_likelihood(network) - network.penalty(self.n_blocks)

    def copy(self) -> "Partition":
        tally = BlockTally(*(part.copy() for part in self.tally))
        return Partition(self.network, self.labels.copy(), tally)

    def sweep(
        self, nodes: np.ndarray, rng: np.ndarray, temperature: float = 0.0
    ) -> float:
        """Propose a move for each of `nodes`, in place, and return the ICL gained."""
        if self.n_blocks == 1:
            return 0.0
        network, labels, tally = self.network, self.labels, self.tally
        rates = BlockRates.empty(network.n_sides, self.n_blocks)
        work = np.empty((2 * network.n_sides + 1, self.n_blocks))
        cost = len(network.indices) / network.n_nodes + 100 * self.n_blocks
        gain = 0.0
        for run in interruptible_chunks(len(nodes), cost * len(nodes)):
            gain += move_nodes(
                network, labels, tally, nodes[run], temperature, rng, rates, work
            )
        self.icl += gain
        return gain

    def merged_best(self, rank: int = 0) -> "Partition":
        """Return the partition after the best merge, or the one with this `rank`."""
        gains = np.full((self.n_blocks, self.n_blocks), -np.inf)
        merge_gains(self.tally, self.network.bernoulli, np.empty_like(gains), gains)
        rank = min(rank, math.comb(self.n_blocks, 2) - 1)
        pair = np.argsort(-gains, axis=None, kind="stable")[rank]
        a, b = divmod(int(pair), self.n_blocks)
        renamed = np.arange(self.n_blocks, dtype=LABEL)
        renamed[b:] -= 1
        renamed[b] = a
        tally = self.tally.regroup(np.eye(self.n_blocks - 1)[renamed])
        return Partition(self.network, renamed.take(self.labels), tally)

    def split(self, leavers: np.ndarray) -> "Partition":
        """Return the partition in which `leavers`, part of a block, form a new one."""
        labels = self.labels.copy()
        tally = self.tally.regroup(np.eye(self.n_blocks, self.n_blocks + 1))
        detach(self.network, labels, tally, leavers, np.empty_like(tally.mass))
        return Partition(self.network, labels, tally)

    def members(self, block: int) -> np.ndarray:
        return np.flatnonzero(self.labels == block)
