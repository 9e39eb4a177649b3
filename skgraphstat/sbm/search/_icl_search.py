"""The search by ICL, which splits or merges one block at a time."""

import math
import zlib
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...graph._csr import CSR
from ..likelihoods._graph import SBMGraph
from ._bisection import POWER_STEPS, THOROUGH_STEPS, contrast
from ._embedding import BetheEmbedding
from ._limits import BlockLimits
from ._local_search import LocalSearch, SearchPatience
from ._partition import Partition

# This share of the perturbations is a short annealing run, at these temperatures. It
# lets many nodes cross a barrier together, which no split or merge does.
ANNEALING_SHARE, TEMPERATURES = 0.15, (1.0, 1.0, 0.7, 0.5, 0.3)
# This share makes DEPTH splits and then as many merges, which is slower than one of
# each but reaches more distant optima. The rest are one split and one merge.
DEEP_SHARE, DEPTH = 0.15, 3
# To fill the table of criteria, the search tries up to SURVEY_FEWER numbers of blocks
# below the best. Its sweeps there share SURVEY_VISITS; more would raise those ICLs.
SURVEY_VISITS, SURVEY_FEWER = 50_000, 30
# Restarts that cut each other into more groups than this take too long to merge back.
MAX_OVERLAPS = 250


class BlockCut(NamedTuple):
    """What separates the two parts of a block."""

    by: str  # Their "inner ties", all their "ties", or their "degree".
    signal: int = 0  # The position of the ties' values in `SBMGraph.signals`.
    n_steps: int = POWER_STEPS


class ICLSearch(LocalSearch[Partition]):
    """The search for the partition with the best ICL."""

    slack = 1.5
    patience = SearchPatience(120_000, 60_000, 600_000, 3_000_000)

    def __init__(
        self,
        network: SBMGraph,
        limits: BlockLimits,
        seed: np.random.SeedSequence,
    ) -> None:
        super().__init__(network, Partition(network, network.modes), limits, seed)
        # Ties to hubs get less weight in a split, so that they do not dominate it.
        total = np.maximum(network.degrees.sum(axis=0), 0)
        if network.distribution.signed:
            total = np.ones_like(total)
        self._scales = 1 / np.sqrt(total + total.mean() + 1e-9)
        self._first_rows = network.n_nodes * np.arange(network.n_sides)[:, None]
        kinds = ["inner ties", "ties"][network.n_modes - 1 :]
        signals = range(len(network.signals))
        self._cuts = [BlockCut(by, signal) for signal in signals for by in kinds]
        if not network.degree_corrected:
            self._cuts.append(BlockCut("degree"))

    def _reset(self, seed: np.random.SeedSequence) -> None:
        super()._reset(seed)
        self._tried: set[int] = set()

    def restart(self, seed: np.random.SeedSequence) -> list[np.ndarray]:
        """Run an independent search, and list its best labels by number of blocks.

        The best of those that are allowed comes first.
        """
        search = self.rerun(seed)
        return [found.labels for found in (search.best(), *search.found.values())]

    def combine(self, restarts: list[list[np.ndarray]]) -> None:
        """Remember what the restarts found, and cross the best two if they differ.

        Crossing starts from the groups of nodes that both keep together, so it can take
        the better part of each.
        """
        for labels in chain(*(restart[1:] for restart in restarts)):
            self.remember(Partition(self.network, labels))
        winners = [Partition(self.network, restart[0]) for restart in restarts]
        winners.sort(key=lambda partition: -partition.score)
        if len(winners) == 1 or winners[0].score <= winners[1].score + self._progress:
            return
        best, rival = winners[:2]
        pairs = best.labels.astype(int) * rival.n_blocks + rival.labels
        overlaps = np.unique(pairs, return_inverse=True)[1]
        if best.n_blocks <= overlaps.max() < MAX_OVERLAPS:
            partition = Partition(self.network, overlaps)
            while partition.n_blocks > best.n_blocks + DEPTH:
                partition = self._merged(partition)
            fewest = max(best.n_blocks - 1, self.limits.fewest)
            self._merge_down(self.settle(partition), fewest)
            self.explore(self.best())

    def start(self) -> Partition:
        starts, n_modes = [], self.network.n_modes
        for embedding in self.embeddings:
            n_blocks = max(
                n_modes * max(embedding.n_informative, 2), self.limits.fewest
            )
            n_blocks = min(n_blocks, self.limits.most)
            starts.append(self.settle(self._clustered(embedding, n_blocks)))
        partition = max(starts, key=lambda start: start.score)
        while partition.n_blocks < self.limits.fewest:
            partition = self.split_largest(partition)
        return partition

    def improve(self, partition: Partition) -> Partition:
        partition = self._split_each(partition)
        if self.network.n_modes == 2:
            partition = self._split_with_columns(partition)
        return self._merge_while_better(partition)

    def perturb(self, current: Partition, target: float) -> Partition:
        can_merge, kind = current.n_blocks > self.network.n_modes, self.rng.random()
        room = self.network.n_nodes - current.n_blocks
        if room == 0 or (can_merge and kind < ANNEALING_SHARE):
            partition = current.copy()
            for temperature in TEMPERATURES:
                self.sweep(partition, self._nodes, temperature)
            return self.settle(partition, target=target)
        if can_merge and room >= DEPTH and kind > 1 - DEEP_SHARE:
            partition = current
            for _ in range(DEPTH):
                partition = self._split_some(partition, -math.inf)
            return self._merge_down(partition, current.n_blocks)
        steps = [self._split_some, self._merge_some]
        if can_merge and self.rng.random() < 0.5:
            steps.reverse()
        partition = steps[0](current, -math.inf)
        if self.limits.admit(partition.counts) and partition.score > current.score:
            return partition
        return steps[1](partition, target)

    def survey(self) -> None:
        """Try the numbers of blocks around the best, then refine the best of them."""
        fewer = more = start = self.best()
        n_sweeps = min(3, SURVEY_VISITS // (self.network.n_nodes * fewer.n_blocks))
        for _ in range(min(fewer.n_blocks - self.limits.fewest, SURVEY_FEWER)):
            fewer = self.settle(fewer.merged_best(), max_sweeps=n_sweeps)
        for _ in range(min(self.limits.most - more.n_blocks, n_sweeps)):
            more = self.settle(self.split_largest(more), max_sweeps=n_sweeps)
        if self.best().score > start.score + self._progress:
            self.climb(self.best())
            self.survey()
        else:
            self.settle(self.best(), tolerance=1e-6)

    def spectral_starts(self, n_blocks: int) -> list[Partition]:
        """Cluster each embedding into `n_blocks` blocks, or sometimes fewer."""
        return [self._clustered(each, n_blocks) for each in self.embeddings]

    def split_largest(self, partition: Partition) -> Partition:
        """Split the largest block by all its ties, and let its members move."""
        members = partition.members(int(self._divisible(partition).argmax()))
        return self._split(partition, members, BlockCut("ties"))

    def halve_largest(self, partition: Partition) -> Partition:
        """Split the largest block without moving nodes, which undoes a weak split."""
        members = partition.members(int(partition.sizes.argmax()))
        cut = BlockCut("inner ties", n_steps=THOROUGH_STEPS)
        return partition.split(self._leavers(members, cut))

    def shaken(self, partition: Partition, n_blocks: int, n_sweeps: int) -> Partition:
        """Split blocks up to `n_blocks`, and then move nodes at temperature 1."""
        partition = partition.copy()
        while partition.n_blocks < n_blocks:
            chances = (partition.sizes > 1) * (
                partition.tally.mass.sum(axis=0).clip(0) + 1e-9
            )
            block = self.rng.choice(len(chances), p=chances / chances.sum())
            members = partition.members(block)
            cut = self._cuts[self.rng.integers(len(self._cuts))]
            partition = partition.split(self._leavers(members, cut))
            self.sweep(partition, members)
        for _ in range(n_sweeps):
            self.sweep(partition, self._nodes, 1.0)
        return partition

    def _clustered(self, embedding: BetheEmbedding, n_blocks: int) -> Partition:
        return Partition(self.network, self.spectral_labels(embedding, n_blocks))

    def _divisible(self, partition: Partition) -> np.ndarray:
        """Return the size of each block that may be split next, and otherwise 0."""
        sizes = partition.sizes * (partition.sizes > 1)
        mode = self.limits.lacking(partition.counts)
        return sizes if mode is None else sizes * (partition.modes == mode)

    def _merged(self, partition: Partition, rank: int = 0) -> Partition:
        return partition.merged_best(rank, self.limits.exceeding(partition.counts))

    def _split(
        self,
        partition: Partition,
        members: np.ndarray,
        cut: BlockCut,
        target: float = -math.inf,
    ) -> Partition:
        """Cut a block of two or more nodes, and let its members settle."""
        leavers = self._leavers(members, cut)
        return self.settle(partition.split(leavers), members, target=target)

    def _leavers(self, members: np.ndarray, cut: BlockCut) -> np.ndarray:
        """Choose the members that form a new block."""
        network = self.network
        if cut.by == "degree":
            side = network.modes[members[0]] + self.rng.integers(1 + network.directed)
            scores = network.degrees[side, members]
        else:
            scales = self._scales
            if cut.by == "inner ties":
                scales = np.zeros(len(scales))
                scales[members] = self._scales[members]
            ties = CSR(*network.rows[:2], network.signals[cut.signal])
            block = members + self._first_rows, np.zeros(len(members), np.int32)
            expected = network.activity.take(members, axis=1)
            scores = contrast(ties, *block, expected, scales, self.rng, cut.n_steps)
        leavers = members[scores > scores.sum() / len(scores)]
        if not 0 < len(leavers) < len(members):
            leavers = members[: len(members) // 2]
        return leavers

    def _split_each(self, partition: Partition) -> Partition:
        """Try to split every block, unless that failed with the same members."""
        start, block = partition, 0
        while block < partition.n_blocks < self.limits.most:
            members = partition.members(block)
            key = zlib.crc32(members.data)
            for cut in () if len(members) == 1 or key in self._tried else self._cuts:
                candidate = self._split(partition, members, cut, partition.score)
                if candidate.score > partition.score:
                    partition = candidate
                    break
            else:
                self._tried.add(key)
            block += 1
        return partition if partition is start else self.settle(partition)

    def _split_with_columns(self, partition: Partition) -> Partition:
        """Try to split each block of rows together with a block of columns.

        If two blocks of rows differ only within one block of columns, and the reverse,
        then neither split gains anything by itself.
        """
        received, block = self.network.side(-1), 0
        while block < partition.n_blocks < self.limits.most - 1:
            rows = partition.members(block)
            block += 1
            if len(rows) == 1 or self.network.modes[rows[0]] == 1:
                continue
            leavers = self._leavers(rows, BlockCut("ties"))
            signs = np.zeros(self.network.n_nodes)
            signs[rows] = -1 / (len(rows) - len(leavers))
            signs[leavers] = 1 / len(leavers)
            leaning = received @ signs
            spread = np.bincount(partition.labels, leaning**2) / partition.sizes
            columns = partition.members(int((spread * (partition.sizes > 1)).argmax()))
            followers = columns[leaning[columns] > 0]
            if 0 < len(followers) < len(columns):
                candidate = partition.split(leavers).split(followers)
                self.settle(candidate, np.append(rows, columns), target=partition.score)
                partition = max(partition, candidate, key=lambda each: each.score)
        return partition

    def _merge_while_better(self, partition: Partition) -> Partition:
        start = partition
        while partition.n_blocks > self.limits.fewest:
            candidate = partition.merged_best()
            if candidate.score <= partition.score:
                break
            partition = candidate
        return partition if partition is start else self.settle(partition)

    def _merge_down(self, partition: Partition, n_blocks: int) -> Partition:
        """Merge to `n_blocks`, and return the best allowed partition on the way."""
        path = []
        while partition.n_blocks > n_blocks:
            partition = self.settle(self._merged(partition))
            if self.limits.admit(partition.counts):
                path.append(partition)
        return max(path, key=lambda partition: partition.score, default=partition)

    def _split_some(self, partition: Partition, target: float) -> Partition:
        divisible = np.flatnonzero(self._divisible(partition))
        members = partition.members(divisible[self.rng.integers(len(divisible))])
        cut = self._cuts[self.rng.integers(len(self._cuts))]
        return self.settle(self._split(partition, members, cut), target=target)

    def _merge_some(self, partition: Partition, target: float) -> Partition:
        """Merge one of the best pairs, whose rank is geometric with mean K / 4."""
        rank = self.rng.geometric(min(1, 4 / partition.n_blocks)) - 1
        return self.settle(self._merged(partition, rank), target=target)
