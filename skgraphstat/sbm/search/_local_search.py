"""Iterated local search for the labels and number of blocks with the best ICL."""

import math

import numpy as np

from ..._runtime import kernel_rng
from ..likelihoods._graph import SBMGraph
from ._bisection import contrast
from ._embedding import BetheEmbedding, embed
from ._partition import LABEL, Partition

# A sweep proposes one move for each node. Sweeping stops after MAX_SWEEPS, or when the
# gain per node is below the tolerance, since the last few moves seldom change a choice.
MAX_SWEEPS, SWEEP_TOLERANCE = 30, 1e-3
# Sweeping also stops if this many more sweeps like the last would not reach the target.
# Fewer save time, but may abandon a candidate that would have won.
LOOKAHEAD = 4
# This share of the perturbations is a short annealing run, at these temperatures. It
# lets many nodes cross a barrier together, which no split or merge does.
ANNEALING_SHARE, TEMPERATURES = 0.15, (1.0, 1.0, 0.7, 0.5, 0.3)
# This share makes DEPTH splits and then as many merges, which is slower than one of
# each but reaches more distant optima. The rest are one split and one merge.
DEEP_SHARE, DEPTH = 0.15, 3
# The search accepts a partition that is up to this many nats per block below the best.
# More slack crosses more easily between optima, but spends longer on poor ones.
SLACK = 1.5
# Perturbing stops after this many consecutive failures per block, or after PATIENCE
# node visits without a success. Each success adds to the patience, so that graphs with
# many local optima get longer searches. All of these trade time for a better ICL.
FAILURES_PER_BLOCK = 6
PATIENCE, PATIENCE_PER_SUCCESS, MAX_PATIENCE = 120_000, 30_000, 400_000
MAX_VISITS = 3_000_000
# To fill the table of criteria, the search tries up to SURVEY_FEWER numbers of blocks
# below the best. Its sweeps there share SURVEY_VISITS; more would raise those ICLs.
SURVEY_VISITS, SURVEY_FEWER = 50_000, 30


class PartitionSearch:
    """A local search that moves nodes, and splits and merges blocks.

    `allowed` is the range of numbers of blocks that may be chosen. `found` holds the
    best partition met for each number of blocks, whether it is allowed or not. The
    spectral `embeddings` are computed unless they are given.
    """

    def __init__(
        self,
        network: SBMGraph,
        allowed: range,
        seed: np.random.SeedSequence,
        embeddings: list[BetheEmbedding] | None = None,
    ) -> None:
        self.network = network
        self.allowed = allowed
        self.rng = np.random.default_rng(seed)
        self.found = {1: Partition(network, np.zeros(network.n_nodes, dtype=LABEL))}
        self._kernel_rng = kernel_rng(self.rng)
        self.embeddings = embeddings or embed(network, self.rng)
        self._nodes = np.arange(network.n_nodes)
        self._visits = 0
        total = network.degrees.sum(axis=0)
        # Ties to hubs get less weight in a split, so that they do not dominate it.
        self._weights = 1 / (total + total.mean() + 1e-9)
        self._cuts = ["inner ties", "ties"]
        if not network.degree_corrected:
            self._cuts.append("degree")
        # The search goes on only for gains in ICL above this threshold. Its last term
        # allows for rounding error.
        scale = abs(network.constant) + abs(self.found[1].icl)
        self._progress = 0.1 + SWEEP_TOLERANCE * network.n_nodes + 1e-9 * scale

    def restart(self, seed: np.random.SeedSequence) -> list[np.ndarray]:
        """Run an independent search, and return its best labels by number of blocks."""
        search = PartitionSearch(self.network, self.allowed, seed, self.embeddings)
        fewest, most, starts = max(self.allowed[0], 2), self.allowed[-1], []
        for embedding in self.embeddings:
            n_blocks = min(max(embedding.n_informative, fewest), most)
            labels = embedding.cluster(n_blocks, search.rng)
            starts.append(search.settle(Partition(self.network, labels)))
        search.explore(search.climb(max(starts, key=lambda start: start.icl)))
        return [found.labels for found in search.found.values()]

    def best(self) -> Partition:
        """Return the best partition met that has an allowed number of blocks."""
        allowed = [self.found[k] for k in sorted(self.found) if k in self.allowed]
        return max(allowed, key=lambda partition: partition.icl).copy()

    def climb(self, partition: Partition) -> Partition:
        """Move, split and merge up to an optimum with an allowed number of blocks."""
        while partition.n_blocks < self.allowed[0]:
            partition = self.split_largest(partition)
        while True:
            before = partition.icl
            partition = self._merge_while_better(self._split_each(partition))
            if partition.icl <= before + self._progress:
                return partition

    def explore(self, current: Partition) -> None:
        """Perturb the current local optimum repeatedly, until that stops helping."""
        best, failures, patience = current.icl, 0, PATIENCE
        end, deadline = self._visits + MAX_VISITS, self._visits + patience
        while self._visits + self.network.n_nodes < min(end, deadline):
            floor = best - SLACK * current.n_blocks
            candidate = self._perturb(current, floor)
            if candidate.icl > floor:
                current = candidate
            failures += 1
            if candidate.icl > best + self._progress:
                patience = min(patience + PATIENCE_PER_SUCCESS, MAX_PATIENCE)
                failures, deadline = 0, self._visits + patience
            elif failures >= FAILURES_PER_BLOCK * current.n_blocks:
                return
            best = max(best, candidate.icl)

    def survey(self) -> None:
        """Try the numbers of blocks around the best, then refine the best of them."""
        fewer = more = start = self.best()
        n_sweeps = min(3, SURVEY_VISITS // (self.network.n_nodes * fewer.n_blocks))
        for _ in range(min(fewer.n_blocks - self.allowed[0], SURVEY_FEWER)):
            fewer = self.settle(fewer.merged_best(), max_sweeps=n_sweeps)
        for _ in range(min(self.allowed[-1] - more.n_blocks, n_sweeps)):
            more = self.settle(self.split_largest(more), max_sweeps=n_sweeps)
        if self.best().icl > start.icl + self._progress:
            self.climb(self.best())
            self.survey()
        else:
            self.settle(self.best(), tolerance=1e-6)

    def spectral_starts(self, n_blocks: int) -> list[Partition]:
        """Cluster each embedding into `n_blocks` blocks, or sometimes fewer."""
        starts = (each.cluster(n_blocks, self.rng) for each in self.embeddings)
        return [Partition(self.network, labels) for labels in starts]

    def split_largest(self, partition: Partition) -> Partition:
        """Split the largest block by all its ties, and let its members move."""
        members = partition.members(int(partition.tally.sizes.argmax()))
        return self._split(partition, members, "ties")

    def halve_largest(self, partition: Partition) -> Partition:
        """Split the largest block without moving nodes, which undoes a weak split."""
        members = partition.members(int(partition.tally.sizes.argmax()))
        return partition.split(self._leavers(members, "inner ties"))

    def settle(
        self,
        partition: Partition,
        nodes: np.ndarray | None = None,
        *,
        target: float = -math.inf,
        tolerance: float = SWEEP_TOLERANCE,
        max_sweeps: int = MAX_SWEEPS,
    ) -> Partition:
        """Move nodes, in place, until gains are small or `target` is out of reach."""
        nodes = self._nodes if nodes is None else nodes
        for _ in range(max_sweeps):
            gain = self._sweep(partition, nodes)
            if (
                gain <= tolerance * len(nodes)
                or partition.icl + LOOKAHEAD * gain < target
            ):
                break
        self.remember(partition)
        return partition

    def remember(self, partition: Partition) -> None:
        """Keep a copy of `partition` if it is the best with its number of blocks."""
        known = self.found.get(partition.n_blocks)
        if known is None or partition.icl > known.icl:
            self.found[partition.n_blocks] = partition.copy()

    def _sweep(
        self, partition: Partition, nodes: np.ndarray, temperature: float = 0.0
    ) -> float:
        self._visits += len(nodes)
        return partition.sweep(nodes, self._kernel_rng, temperature)

    def _split(
        self,
        partition: Partition,
        members: np.ndarray,
        cut: str,
        target: float = -math.inf,
    ) -> Partition:
        """Cut a block of two or more nodes, and let its members settle."""
        leavers = self._leavers(members, cut)
        return self.settle(partition.split(leavers), members, target=target)

    def _leavers(self, members: np.ndarray, cut: str) -> np.ndarray:
        """Choose the members that form a new block.

        `cut` says what separates them from the others: their ties inside the block,
        all their ties, or their degrees.
        """
        if cut == "degree":
            scores = self.network.degrees[
                self.rng.integers(self.network.n_sides), members
            ]
        else:
            columns = members if cut == "inner ties" else self._nodes
            scores = contrast(self.network, members, columns, self._weights, self.rng)
        leavers = members[scores > scores.mean()]
        if not 0 < len(leavers) < len(members):
            leavers = members[: len(members) // 2]
        return leavers

    def _split_each(self, partition: Partition) -> Partition:
        """Try to split every block, and the new ones too."""
        start, block = partition, 0
        while block < partition.n_blocks < self.allowed[-1]:
            members = partition.members(block)
            for cut in self._cuts if len(members) > 1 else ():
                candidate = self._split(partition, members, cut, partition.icl)
                if candidate.icl > partition.icl:
                    partition = candidate
                    break
            block += 1
        return partition if partition is start else self.settle(partition)

    def _merge_while_better(self, partition: Partition) -> Partition:
        start = partition
        while partition.n_blocks > self.allowed[0]:
            candidate = partition.merged_best()
            if candidate.icl <= partition.icl:
                break
            partition = candidate
        return partition if partition is start else self.settle(partition)

    def _merge_down(self, partition: Partition, n_blocks: int) -> Partition:
        """Merge to `n_blocks`, and return the best allowed partition on the way."""
        path = []
        while partition.n_blocks > n_blocks:
            partition = self.settle(partition.merged_best())
            if partition.n_blocks in self.allowed:
                path.append(partition)
        return max(path, key=lambda partition: partition.icl, default=partition)

    def _perturb(self, current: Partition, target: float) -> Partition:
        """Return a neighbouring local optimum with an allowed number of blocks."""
        can_merge, kind = current.n_blocks > 1, self.rng.random()
        room = self.network.n_nodes - current.n_blocks
        if room == 0 or (can_merge and kind < ANNEALING_SHARE):
            partition = current.copy()
            for temperature in TEMPERATURES:
                self._sweep(partition, self._nodes, temperature)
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
        if partition.n_blocks in self.allowed and partition.icl > current.icl:
            return partition
        return steps[1](partition, target)

    def _split_some(self, partition: Partition, target: float) -> Partition:
        divisible = np.flatnonzero(partition.tally.sizes > 1)
        members = partition.members(divisible[self.rng.integers(len(divisible))])
        cut = self._cuts[self.rng.integers(len(self._cuts))]
        return self.settle(self._split(partition, members, cut), target=target)

    def _merge_some(self, partition: Partition, target: float) -> Partition:
        """Merge one of the best pairs, whose rank is geometric with mean K / 4."""
        rank = self.rng.geometric(min(1, 4 / partition.n_blocks)) - 1
        return self.settle(partition.merged_best(rank), target=target)
