"""The search by description length, which splits or merges all blocks at once.

Its one step is a *cycle*: cut every block into pieces, let the nodes move, and merge
blocks while that shortens the description. A cycle takes time linear in the edges,
however many blocks there are. The same cycle arranges the upper levels of a hierarchy.
"""

import functools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..description._hierarchy import BlockHierarchy
from ..description._units import MODE, SIZE, UnitGraph, renumber
from ..likelihoods._graph import SBMGraph
from ._cuts import communities, halves_by_degree, halves_by_ties
from ._limits import BlockLimits
from ._local_search import LocalSearch, SearchPatience

# The sweeps of a cycle before and after its merges, and those of an upper level. More
# give better cycles, but the time is better spent on more cycles.
SWEEPS_APART, SWEEPS_MERGED, GROUP_SWEEPS = 3, 1, 3
# Nodes move at these temperatures while climbing, while exploring, and at the end. At 1
# they drift across the plateaus that sparse graphs have, which greedy moves cannot do.
HOT, WARM, COOLING = 1.0, 0.4, (0.4, 0.2)
# Climbing ends when a round of cycles adds less than this share to the nats saved.
CLIMBING_SHARE = 0.08
# Exploring takes half as many cycles as the mean degree, up to MOST_CYCLES, because
# nodes with many ties drift little and leave more local optima. Small graphs get up to
# LEAST_VISITS visits of a node. It stops early if half of that time is fruitless.
MOST_CYCLES, LEAST_VISITS = 12, 6_000
# Cycles times edges stay below this, unless there is one cycle. A large graph's optima
# differ little for the time that a cycle takes.
MOST_EDGE_VISITS = 300_000
# The first cut makes up to this many pieces. Later cuts can double their number.
MAX_FIRST_PIECES = 256
# If that saves fewer nats per tie than this, spectral clustering is tried too. It is
# slower, but finds weak blocks in a graph that has few short cycles.
WEAK_START = 0.05
# Spectral clustering, belief propagation and BIC rest on approximations for large
# graphs, so they do not help the description length on fewer nodes than this.
FEW_NODES = 50
# Communities grow until those that become pieces hold this share of the ties.
COVERAGE = 0.6
# A round of merges tries the best half of those that pay, and at least FEW_MERGES. When
# blocks have to go, it merges at most FORCED_SHARE of them. Smaller rounds choose
# better, and take longer.
FEW_MERGES, FORCED_SHARE = 12, 0.25

# A cut returns the hierarchy, in which it may have moved nodes, and each node's piece.
Cut = Callable[[BlockHierarchy, int], tuple[BlockHierarchy, np.ndarray]]


class DescribedBlocks(NamedTuple):
    """A partition that the search met, without its counts."""

    length: float
    labels: np.ndarray
    parents: list[np.ndarray]


class MDLSearch(LocalSearch[BlockHierarchy]):
    """The search for the shortest description, `nested` or flat."""

    slack = 1.5

    def __init__(
        self,
        network: SBMGraph,
        units: UnitGraph,
        nested: bool,
        limits: BlockLimits,
        seed: np.random.SeedSequence,
    ) -> None:
        trivial = BlockHierarchy.from_levels(units, [units.totals[:, MODE]], nested)
        super().__init__(network, trivial, limits, seed)
        per_cycle = (SWEEPS_APART + SWEEPS_MERGED) * units.n_units
        n_cycles = min(network.n_edges // units.n_units, MOST_CYCLES)
        n_cycles = min(n_cycles, MOST_EDGE_VISITS // (network.n_edges + 1))
        in_all = max(max(n_cycles, 1) * per_cycle, LEAST_VISITS)
        waiting = max(2 * per_cycle, in_all / 2)
        self.patience = SearchPatience(waiting, 0, waiting, in_all)

    def _reset(self, seed: np.random.SeedSequence) -> None:
        super()._reset(seed)
        # A block of a two-mode graph has no ties inside it.
        two_mode = self.network.n_modes == 2
        inner = self._inner_cut = (
            self._by_communities if two_mode else self._by_inner_ties
        )
        self._cuts = [self._by_communities, self._by_degree, inner, self._by_profile]
        self._n_perturbations = 0

    def restart(self, seed: np.random.SeedSequence) -> list[DescribedBlocks]:
        """Run an independent search, and return its best by number of blocks."""
        search = self.rerun(seed)
        search.survey()
        return [
            DescribedBlocks(-h.score, h.labels, h.parents) for h in search.allowed()
        ]

    def start(self) -> BlockHierarchy:
        n_ties = self.trivial.units.degrees().sum() / 2
        n_pieces = min(math.isqrt(int(n_ties)) + 1, MAX_FIRST_PIECES)
        n_pieces = max(n_pieces, self.limits.fewest)
        first = self._cycle(self.trivial, self._inner_cut, n_pieces, self.limits, HOT)
        weak = first.score - self.trivial.score < WEAK_START * n_ties
        if weak and self.network.n_nodes >= FEW_NODES:
            for labels in self._spectral_labels():
                cut = functools.partial(_given, labels)
                other = self._cycle(self.trivial, cut, 0, self.limits, 0.0)
                first = other if other.score > first.score else first
        return self._regrouped(first)

    def improve(self, partition: BlockHierarchy) -> BlockHierarchy:
        for turn, cut in enumerate(self._cuts):
            n_pieces = partition.n_blocks + 1
            partition = self._cycle(partition, cut, n_pieces, self.limits, HOT)
            if turn % 2:
                partition = self._regrouped(partition)
        self.remember(partition)
        return partition

    def least_climb(self, partition: BlockHierarchy) -> float:
        return self._progress + CLIMBING_SHARE * abs(
            partition.score - self.trivial.score
        )

    def perturb(self, current: BlockHierarchy, target: float) -> BlockHierarchy:
        turn = self._n_perturbations % len(self._cuts)
        cut, self._n_perturbations = self._cuts[turn], self._n_perturbations + 1
        partition = self._cycle(current, cut, current.n_blocks + 1, self.limits, WARM)
        if turn % 2:
            partition = self._regrouped(partition)
        self.remember(partition)
        return partition

    def survey(self) -> None:
        """Cool the best partition, and try numbers of blocks on both sides of it."""
        others = [found for found in self.allowed() if found is not self.trivial]
        partition = max(others, key=lambda h: h.score, default=self.trivial).copy()
        self.found = {self.trivial.n_blocks: self.trivial}
        for temperature in COOLING:
            self.sweep(partition, self._nodes, temperature)
        partition = self.settle(partition, max_sweeps=3)
        if self.limits.fewest == self.limits.most:
            return
        finer = partition.divided(self._by_profile(partition, 0)[1])
        self.settle(finer, max_sweeps=1)
        for start in (partition, finer):
            lowest = self.limits.fewest if start is partition else partition.n_blocks
            labels = np.arange(start.n_blocks, dtype=np.int32)
            blocks = start.over(start.block_graph(), labels.copy())
            while blocks.n_blocks > lowest:
                distance = abs(blocks.n_blocks - partition.n_blocks)
                most = blocks.n_blocks - max(1, min(distance, blocks.n_blocks) // 2)
                limits = BlockLimits(max(most, lowest), max(most, lowest))
                blocks, renamed = self._merge_down(blocks, limits, share=1.0)
                labels = renamed[labels]
                self.remember(blocks.over(start.units, labels[start.labels]))
        if self.best().score > partition.score:
            better = self.best()  # A merge may have paid only by changing a group.
            again = self._cycle(
                better, self._inner_cut, better.n_blocks, self.limits, 0.0
            )
            self.settle(again, max_sweeps=3)

    def _spectral_labels(self) -> Iterator[np.ndarray]:
        network = self.network
        for embedding in self.embeddings:
            n_blocks = min(network.n_modes * embedding.n_informative, network.n_nodes)
            if n_blocks > network.n_modes:
                yield self.spectral_labels(embedding, n_blocks).astype(np.int32)

    def _cycle(
        self,
        hierarchy: BlockHierarchy,
        cut: Cut,
        n_pieces: int,
        limits: BlockLimits,
        temperature: float,
    ) -> BlockHierarchy:
        """Cut off about `n_pieces` pieces, move the units, and merge blocks again."""
        before = hierarchy
        hierarchy, pieces = cut(hierarchy, n_pieces)
        hierarchy, order = hierarchy.divided(pieces), np.arange(len(pieces))
        while hierarchy.n_blocks < limits.fewest or (
            limits.lacking(hierarchy.counts) is not None
        ):
            hierarchy = hierarchy.divided(self._halves(hierarchy))
        for _ in range(SWEEPS_APART):
            self.sweep(hierarchy, order, temperature)
        graph, each = hierarchy.block_graph(), np.arange(hierarchy.n_blocks)
        blocks = hierarchy.over(graph, each.astype(np.int32))
        blocks, labels = self._merge_down(blocks, limits)
        best = blocks.over(graph, labels)
        # Many blocks that fit noise can be worse than few, although no one merge pays.
        while (
            blocks.n_blocks > max(before.n_blocks, limits.fewest)
            and best.score < before.score
        ):
            most = max(before.n_blocks, limits.fewest, blocks.n_blocks * 2 // 3)
            blocks, renamed = self._merge_down(blocks, BlockLimits(limits.fewest, most))
            labels = renamed[labels]
            if blocks.score > best.score:
                best = blocks.over(graph, labels)
        blocks = best
        blocks.sweep(each, self.kernel_rng)  # An early merge may have been a mistake.
        hierarchy = blocks.over(hierarchy.units, blocks.labels[hierarchy.labels])
        for _ in range(SWEEPS_MERGED):
            self.sweep(hierarchy, order, temperature)
        return hierarchy

    def _merge_down(
        self, blocks: BlockHierarchy, limits: BlockLimits, share: float = FORCED_SHARE
    ) -> tuple[BlockHierarchy, np.ndarray]:
        """Merge blocks, which are the units, while that pays or there are too many.

        Return the new blocks, and the new block of each old one.
        """
        labels = np.arange(blocks.n_blocks, dtype=np.int32)
        while blocks.n_blocks > limits.fewest:
            options = blocks.merge_options(self.rng, self.kernel_rng)
            order = np.argsort(-options.gains)
            excess, mode = (
                blocks.n_blocks - limits.most,
                limits.exceeding(blocks.counts),
            )
            if limits.by_mode is not None and mode is not None:
                excess = blocks.counts[mode] - limits.by_mode[mode]
                order = order[blocks.modes[order] == mode]
            n_paying = int((options.gains[order] > 0).sum())
            n_merges = max(n_paying // 2, min(n_paying, FEW_MERGES))
            spare = blocks.n_blocks - limits.fewest if mode is None else excess
            if n_paying > 0:
                chosen = order[: min(n_merges, spare)]
                least_gain = options.gains[chosen[-1]] / 2
            elif excess > 0:
                chosen = order[: min(excess, math.ceil(share * len(order)))]
                least_gain = -math.inf
            else:
                break
            blocks, renamed = blocks.merged(
                chosen, options, least_gain, self.kernel_rng
            )
            labels = renamed[labels]
        return blocks, labels

    def _regrouped(self, hierarchy: BlockHierarchy) -> BlockHierarchy:
        """Improve the levels above the blocks, adding or removing one if that pays."""
        n_modes = self.trivial.n_blocks
        if not hierarchy.nested or hierarchy.n_blocks <= 2 * n_modes:
            return hierarchy.with_best_levels(hierarchy.parents)
        groups, limits = (
            hierarchy.upper_levels(),
            BlockLimits(n_modes, hierarchy.n_blocks),
        )
        for cut in (self._inner_cut, self._by_profile):
            n_pieces = (
                groups.n_blocks if groups.n_blocks > n_modes else limits.most // 3
            )
            other = self._cycle(groups, cut, n_pieces + 1, limits, 0.0)
            groups = other if other.score > groups.score else groups
        # Otherwise blocks could merge only because one of them is in the wrong group.
        self.sweep(groups, np.tile(np.arange(hierarchy.n_blocks), GROUP_SWEEPS))
        if groups.n_blocks < hierarchy.n_blocks:
            groups = self._regrouped(groups)
        return hierarchy.with_best_levels([groups.labels, *groups.parents])

    def _by_inner_ties(
        self, hierarchy: BlockHierarchy, n_pieces: int
    ) -> tuple[BlockHierarchy, np.ndarray]:
        """Cut off communities inside blocks, and move them whole while they grow."""
        coarse, members = hierarchy, np.arange(hierarchy.units.n_units)
        while True:
            groups = communities(coarse.units, coarse.labels, self.rng)
            before, coarse = coarse.units, self._moved_in_groups(coarse, groups)
            members = groups[members]
            if _grown(before, coarse.units, n_pieces):
                return _largest_leave(hierarchy, coarse, members, n_pieces)

    def _by_communities(
        self, hierarchy: BlockHierarchy, n_pieces: int
    ) -> tuple[BlockHierarchy, np.ndarray]:
        """Cut blocks where they overlap the communities of the whole graph.

        This splits blocks together that have ties with each other but none inside.
        """
        units, members = hierarchy.units, np.arange(hierarchy.units.n_units)
        while True:
            groups = communities(units, np.zeros(units.n_units, np.int32), self.rng)
            before, units, members = units, units.contract(groups), groups[members]
            if _grown(before, units, max(2, n_pieces // 4)):
                break
        overlaps = members.astype(np.int64) * hierarchy.n_blocks + hierarchy.labels
        members = np.unique(overlaps, return_inverse=True)[1].astype(np.int32)
        coarse = self._moved_in_groups(hierarchy, members)
        return _largest_leave(hierarchy, coarse, members, 2 * n_pieces)

    def _by_profile(
        self, hierarchy: BlockHierarchy, n_pieces: int
    ) -> tuple[BlockHierarchy, np.ndarray]:
        return hierarchy, halves_by_ties(hierarchy.units, hierarchy.labels, self.rng)

    def _by_degree(
        self, hierarchy: BlockHierarchy, n_pieces: int
    ) -> tuple[BlockHierarchy, np.ndarray]:
        return hierarchy, halves_by_degree(hierarchy.units, hierarchy.labels, self.rng)

    def _halves(self, hierarchy: BlockHierarchy) -> np.ndarray:
        """Halve each block by its ties or, if that separates nothing, at random."""
        pieces = self._by_profile(hierarchy, 0)[1]
        if pieces.max() + 1 > hierarchy.n_blocks:
            return pieces
        return renumber(2 * hierarchy.labels + self.rng.integers(2, size=len(pieces)))[
            0
        ]

    def _moved_in_groups(
        self, hierarchy: BlockHierarchy, groups: np.ndarray
    ) -> BlockHierarchy:
        """Make `groups` the units, none of which spans two blocks, and sweep them."""
        units = hierarchy.units.contract(groups)
        labels = np.empty(units.n_units, np.int32)
        labels[groups] = hierarchy.labels
        coarse = hierarchy.over(units, labels)
        coarse.sweep(np.arange(units.n_units), self.kernel_rng)
        return coarse


def _given(
    pieces: np.ndarray, hierarchy: BlockHierarchy, n_pieces: int
) -> tuple[BlockHierarchy, np.ndarray]:
    return hierarchy, pieces


def _grown(before: UnitGraph, after: UnitGraph, n_pieces: int) -> bool:
    """Tell whether the largest communities cover enough, or they hardly grow."""
    degrees = np.sort(after.degrees())
    covered = degrees[-n_pieces:].sum() >= COVERAGE * degrees.sum()
    return covered or after.n_units > 0.9 * before.n_units


def _largest_leave(
    fine: BlockHierarchy, coarse: BlockHierarchy, members: np.ndarray, n_pieces: int
) -> tuple[BlockHierarchy, np.ndarray]:
    """Make pieces of the largest units of `coarse`, whose `members` are `fine`'s."""
    order = np.argsort(-coarse.units.degrees(), kind="stable")
    alone = coarse.units.totals[order, SIZE] == coarse.sizes[coarse.labels[order]]
    largest = order[~alone][:n_pieces]
    pieces = coarse.labels.copy()
    pieces[largest] = coarse.n_blocks + np.arange(len(largest))
    return coarse.over(fine.units, coarse.labels[members]), renumber(pieces)[0][members]
