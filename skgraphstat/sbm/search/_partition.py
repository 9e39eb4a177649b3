"""A hard partition, with the moves, merges and splits that the search is made of."""

import copy
import functools

import numpy as np

from ..._runtime import interruptible_chunks
from ..likelihoods._graph import SBMGraph
from ..likelihoods._scores import TieLaw
from ..likelihoods._statistics import BlockRates, BlockTally
from ._moves import count, detach, merge_gains, move_nodes

# Labels are narrow, because the inner loop reads those of a node's neighbours.
LABEL = np.uint16
# A block's merges are scored with at most this many others, those most like it. Scoring
# all would take time cubic in the number of blocks.
MERGE_PARTNERS = 48


class Partition:
    """The labels of the nodes, from 0 to K - 1 with none unused, and their ICL.

    The partition changes `labels` and `tally` in place, so callers must not share them.
    The tally is counted from the labels if it is not given. `law` is that of a similar
    partition, from which the dispersion is fitted.
    """

    def __init__(
        self,
        network: SBMGraph,
        labels: np.ndarray,
        tally: BlockTally | None = None,
        law: TieLaw | None = None,
    ) -> None:
        self.network = network
        self.labels = labels.astype(LABEL, copy=False)
        if tally is None:
            tally = BlockTally.zeros(network, int(labels.max()) + 1)
            count(network.rows, self.labels, tally)
            if network.n_modes == 2:
                tally.modes[self.labels] = network.modes
        self.tally, self.modes = tally, tally.modes
        self.n_blocks, self.counts = len(tally.sizes), tally.counts()
        self._fit(law or network.law)

    def _fit(self, start: TieLaw) -> None:
        log_likelihood, self.law = self.tally.fit(self.network, start)
        self.score = log_likelihood - self.network.penalty(self.counts)

    @property
    def sizes(self) -> np.ndarray:
        return self.tally.sizes

    def copy(self) -> "Partition":
        other = copy.copy(self)
        other.labels, other.tally = self.labels.copy(), self.tally.copy()
        return other

    def sweep(
        self, nodes: np.ndarray, rng: np.ndarray, temperature: float = 0.0
    ) -> float:
        """Propose a move for each of `nodes`, in place, and return the ICL gained."""
        network, tally, before = self.network, self.tally, self.score
        if self.n_blocks == network.n_modes:
            return 0.0
        state = network.rows, self.labels, tally, self.law
        field, scores = np.empty_like(tally.mass), np.empty(self.n_blocks)
        scratch = BlockRates.empty(tally), self._links(tally), field, scores
        cost = network.n_entries / network.n_nodes + 100 * self.n_blocks
        for run in interruptible_chunks(len(nodes), cost * len(nodes)):
            self.score += move_nodes(*state, nodes[run], temperature, rng, *scratch)
        if network.distribution.n_dispersions and self.score != before:
            self._fit(self.law)  # The moves held the dispersion fixed.
        return self.score - before

    def merged_best(self, rank: int = 0, mode: int | None = None) -> "Partition":
        """Return the partition after the best merge, or the one with this `rank`.

        If a `mode` is given, the two blocks are of that mode.
        """
        table = self.tally.statistics()
        pairs = self._pairs_to_merge(table, mode)
        gains, scores = np.empty(len(pairs)), np.empty_like(table[0])
        model = table, self.sizes, self.network.n_sides, self.law
        for run in interruptible_chunks(len(pairs), 20 * len(pairs) * self.n_blocks):
            merge_gains(*model, pairs[run], scores, gains[run])
        if self.network.n_modes == 2:  # A merge saves more rates in the smaller mode.
            fewer = np.maximum(self.counts - np.eye(2, dtype=int), 1).tolist()
            penalties = np.array([self.network.penalty(tuple(c)) for c in fewer])
            gains -= penalties[self.modes[pairs[:, 0]]]
        a, b = pairs[np.argsort(-gains, kind="stable")[min(rank, len(pairs) - 1)]]
        renamed = np.arange(self.n_blocks, dtype=LABEL)
        renamed[b:] -= 1
        renamed[b] = a
        labels = renamed.take(self.labels)
        return Partition(self.network, labels, self.tally.merged(a, b), self.law)

    def split(self, leavers: np.ndarray) -> "Partition":
        """Return the partition in which `leavers`, part of a block, form a new one."""
        labels = self.labels.copy()
        tally = self.tally.extended(like=labels[leavers[0]])
        detach(self.network.rows, labels, tally, leavers, self._links(tally))
        return Partition(self.network, labels, tally, self.law)

    def members(self, block: int) -> np.ndarray:
        return (self.labels == block).nonzero()[0]

    def _pairs_to_merge(self, table: np.ndarray, mode: int | None) -> np.ndarray:
        """List the pairs of blocks to score, with the lower number first."""
        if self.network.n_modes == 1 and self.n_blocks <= MERGE_PARTNERS:
            return _all_pairs(self.n_blocks)
        eligible = self.modes[:, None] == self.modes
        if mode is not None:
            eligible &= self.modes == mode
        if self.n_blocks > MERGE_PARTNERS:
            # Blocks are alike if their rates are, on the scale that steadies a count's
            # variance. The distance is weighted as in Ward's method.
            rates = table[0] / np.maximum(table[1], 1e-9)
            roots = np.sign(rates) * np.sqrt(abs(rates))
            profiles = np.hstack([roots, roots.T]) * np.sqrt(np.tile(self.sizes, 2))
            products = profiles @ profiles.T
            distances = (
                products.diagonal() + products.diagonal()[:, None] - 2 * products
            )
            distances /= 1 / self.sizes + 1 / self.sizes[:, None]
            distances[~eligible] = np.inf
            n_partners = max(4, MERGE_PARTNERS**2 // self.n_blocks)
            farthest = np.partition(distances, n_partners, axis=1)[:, n_partners]
            eligible &= distances <= np.maximum(farthest, farthest[:, None])
        return np.ascontiguousarray(np.argwhere(np.triu(eligible, 1)))

    @staticmethod
    def _links(tally: BlockTally) -> np.ndarray:
        return np.empty((len(tally.sums), *tally.mass.shape))


@functools.cache
def _all_pairs(n_blocks: int) -> np.ndarray:
    return np.column_stack(np.triu_indices(n_blocks, 1))
