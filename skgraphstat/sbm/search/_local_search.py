"""The search over hard partitions, and over their number of blocks, on the ICL."""

import math

import numpy as np

from ..._runtime import (
    kernel_rng,
)
from ..likelihoods._graph import SBMGraph
from ._bisection import contrast
from ._embedding import BetheEmbedding
from ._partition import LABEL, Partition

MAX_SWEEPS = 30
# Sweeps stop at this gain a node: the last few moves seldom change a decision.
SWEEP_TOLERANCE = 1e-3
# Sweeps stop, too, if this many more like the last would still miss their target.
HOPE = 4
# The shares of perturbations that are a run of sweeps at falling temperatures, and that
# are several splits and then merges. The rest are one split and one merge.
COOLING, COOLING_SHARE = (1.0, 1.0, 0.7, 0.5, 0.3), 0.15
DEPTH, DEEP_SHARE = 3, 0.15
# The walk may stand this many nats a block below the best, to cross between optima.
SLACK = 1.5
# Perturbing stops after this many failures a block in a row, or this many node visits
# without a success. Successes raise the second: rugged landscapes get longer searches.
FAILURES_PER_BLOCK = 6
PATIENCE, PATIENCE_PER_SUCCESS, MAX_PATIENCE = 120_000, 30_000, 400_000
MAX_VISITS = 3_000_000
# Restarts that cut each other into more groups are too costly to merge back.
MAX_CELLS = 120
# For the table of criteria: node visits, and how far below the best number it goes.
SURVEY_VISITS, SURVEY_FEWER = 50_000, 30


def search_partitions(
    network: SBMGraph,
    embeddings: list[BetheEmbedding],
    allowed: range,
    seed: np.random.SeedSequence,
) -> list[np.ndarray]:
    """Run one restart, and return the best labels met for each number of blocks.

    The best of those allowed comes first.
    """
    search = PartitionSearch(network, allowed, seed)
    starts = []
    for embedding in embeddings:
        n_blocks = min(max(embedding.n_informative, allowed[0], 2), allowed[-1])
        labels = embedding.cluster(n_blocks, search.rng)
        starts.append(search.settle(Partition(network, labels)))
    search.explore(search.climb(max(starts, key=lambda start: start.icl)))
    return [found.labels for found in (search.best(), *search.found.values())]


class PartitionSearch:
    """Local search from one random stream.

    `found` holds the best partition met for each number of blocks, allowed or not.
    """

    def __init__(
        self, network: SBMGraph, allowed: range, seed: np.random.SeedSequence
    ) -> None:
        self.network = network
        self.allowed = allowed
        self.rng = np.random.default_rng(seed)
        self.found = {1: Partition(network, np.zeros(network.n_nodes, dtype=LABEL))}
        self._kernel_rng = kernel_rng(self.rng)
        self._nodes = np.arange(network.n_nodes)
        self._visits = 0
        self._degrees = network.degrees()
        total = self._degrees.sum(axis=0)
        self._trust = 1 / (total + total.mean() + 1e-9)  # hubs must not dominate cuts
        self._cuts = ["inner ties", "ties"] + ["degree"] * (
            not network.degree_corrected
        )
        # A smaller gain in ICL is no reason to search on; the last term is rounding.
        scale = abs(network.constant) + abs(self.found[1].icl)
        self._progress = 0.1 + SWEEP_TOLERANCE * network.n_nodes + 1e-9 * scale

    def gather(self, restarts: list[list[np.ndarray]]) -> None:
        """Take over what `search_partitions` found, and cross the two best results."""
        winners = []
        for restart in restarts:
            winners.append(Partition(self.network, restart[0]))
            for labels in restart[1:]:
                self._remember(Partition(self.network, labels))
        winners.sort(key=lambda partition: -partition.icl)
        if len(winners) > 1 and winners[0].icl > winners[1].icl + self._progress:
            self._cross(winners[1])

    def best(self) -> Partition:
        """Return the best partition met that has an allowed number of blocks."""
        allowed = [self.found[k] for k in sorted(self.found) if k in self.allowed]
        return max(allowed, key=lambda partition: partition.icl).copy()

    def climb(self, partition: Partition) -> Partition:
        """Move, split and merge until the number of blocks is allowed and none pays."""
        while partition.n_blocks < self.allowed[0]:
            partition = self.split_largest(partition)
        while True:
            before = partition.icl
            partition = self._merge_while_better(self._split_each(partition))
            if partition.icl <= before + self._progress:
                return partition

    def explore(self, current: Partition) -> None:
        """Walk from one local optimum to the next for as long as that keeps paying."""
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
        """Try the numbers of blocks around the best, then polish whichever wins."""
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

    def spectral_starts(
        self, embeddings: list[BetheEmbedding], n_blocks: int
    ) -> list[Partition]:
        """Cluster each embedding into `n_blocks` blocks, or sometimes fewer."""
        return [
            Partition(self.network, embedding.cluster(n_blocks, self.rng))
            for embedding in embeddings
        ]

    def split_largest(self, partition: Partition) -> Partition:
        members = partition.members(int(partition.tally.sizes.argmax()))
        return self._split(partition, members, "ties")

    def halve_largest(self, partition: Partition) -> Partition:
        """Cut the largest block and move no node, which would undo a faint cut."""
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
        """Move nodes, in place, until gains die down or `target` is out of reach."""
        nodes = self._nodes if nodes is None else nodes
        for _ in range(max_sweeps):
            gain = self._sweep(partition, nodes)
            if gain <= tolerance * len(nodes) or partition.icl + HOPE * gain < target:
                break
        self._remember(partition)
        return partition

    def _remember(self, partition: Partition) -> None:
        known = self.found.get(partition.n_blocks)
        if known is None or partition.icl > known.icl:
            self.found[partition.n_blocks] = partition.copy()

    def _cross(self, rival: Partition) -> None:
        """Search on from the groups that `rival` and the best both keep together."""
        best = self.best()
        cells = best.labels.astype(int) * rival.n_blocks + rival.labels
        _, cells = np.unique(cells, return_inverse=True)
        if not best.n_blocks < cells.max() + 1 <= MAX_CELLS:
            return
        partition = Partition(self.network, cells)
        while partition.n_blocks > best.n_blocks + DEPTH:
            partition = partition.merged_best()
        self._merge_down(partition, max(best.n_blocks - 1, self.allowed[0]))
        self.explore(self.best())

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
        if cut == "degree":
            scores = self._degrees[self.rng.integers(len(self._degrees)), members]
        else:
            columns = members if cut == "inner ties" else self._nodes
            scores = contrast(self.network, members, columns, self._trust, self.rng)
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
        if room == 0 or (can_merge and kind < COOLING_SHARE):
            partition = current.copy()
            for temperature in COOLING:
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
        """Merge one of the best pairs: on average, the (K / 4)th."""
        rank = self.rng.geometric(min(1, 4 / partition.n_blocks)) - 1
        return self.settle(partition.merged_best(rank), target=target)
