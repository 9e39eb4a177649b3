"""A hierarchy of blocks, with its description length and the changes tried on it."""

import copy
import itertools
import math

import numpy as np

from ..._runtime import interruptible_chunks
from ._counts import BlockCounts, total_length
from ._unit_moves import MoveRecord, MoveRule, move_units
from ._units import MODE, MULTIGRAPH, SIZE, UnitGraph, renumber

# The candidate blocks that are drawn for a move, a merge and a node's memberships. More
# miss fewer good blocks, and take longer.
MOVE_DRAWS, MERGE_DRAWS, MEMBERSHIP_DRAWS = 4, 8, 32
# A smaller gain is rounding error, and could move a unit back and forth for ever.
LEAST_GAIN = 1e-7


class BlockHierarchy:
    """The blocks of some units, and the groups that these blocks form.

    `labels` gives each unit's block, and each array of `parents` gives the groups of
    the level below it. The last array gives the modes, so a flat model has only that.
    Every number is in use. `score` is minus the description length. Sweeps change
    `labels` in place, and nothing changes `parents`.
    """

    def __init__(
        self,
        units: UnitGraph,
        labels: np.ndarray,
        parents: list[np.ndarray],
        nested: bool,
        blocks: UnitGraph | None = None,
    ) -> None:
        self.units, self.parents, self.nested = units, parents, nested
        self.labels = labels.astype(np.int32, copy=False)
        self.n_blocks = len(parents[0])
        self._blocks = blocks
        self._tally = BlockCounts.of(self.block_graph(), parents, nested)
        self.modes = self._tally.blocks[: self.n_blocks, MODE]
        self.counts = tuple(np.bincount(self.modes).tolist())
        self.score = -total_length(self._tally) - units.constant

    @classmethod
    def from_levels(
        cls, units: UnitGraph, levels: list[np.ndarray], nested: bool
    ) -> "BlockHierarchy":
        """Return the hierarchy that has these blocks of the units on each level.

        The modes are added as the last level, unless they are the last of several.
        """
        modes = units.totals[:, MODE]
        if len(levels) == 1 or not np.array_equal(levels[-1], modes):
            levels = [*levels, modes]
        parents = []
        for lower, upper in itertools.pairwise(levels):
            parents.append(np.empty(int(lower.max()) + 1, np.int32))
            parents[-1][lower] = upper
        return cls(units, levels[0], parents, nested)

    def block_graph(self) -> UnitGraph:
        """Return the graph whose units are the blocks."""
        if self._blocks is None:
            self._blocks = self.units.contract(self.labels)
        return self._blocks

    @property
    def sizes(self) -> np.ndarray:
        return self._tally.blocks[: self.n_blocks, SIZE]

    def copy(self) -> "BlockHierarchy":
        other = copy.copy(self)
        table, blocks, levels = (part.copy() for part in self._tally[:3])
        other._tally = BlockCounts(table, blocks, levels, *self._tally[3:])
        other.labels = self.labels.copy()
        return other

    def over(self, units: UnitGraph, labels: np.ndarray) -> "BlockHierarchy":
        """Return the same hierarchy, with the same nodes grouped into other `units`."""
        other = self.copy()
        other.units, other.labels = units, labels
        return other

    def divided(self, pieces: np.ndarray) -> "BlockHierarchy":
        """Return the hierarchy whose blocks are these `pieces` of the present ones."""
        above = np.empty(int(pieces.max()) + 1, np.int32)
        above[pieces] = self.parents[0][self.labels]
        return BlockHierarchy(
            self.units, pieces, [above, *self.parents[1:]], self.nested
        )

    def sweep(
        self, units: np.ndarray, rng: np.ndarray, temperature: float = 0.0
    ) -> float:
        """Propose a move for each of `units`, in place, and return the nats saved."""
        rule = MoveRule(MOVE_DRAWS, LEAST_GAIN, temperature, merging=False)
        return self._move(units, rule, rng, MoveRecord.empty(self.units, self._tally))

    def merge_options(self, rng: np.random.Generator, state: np.ndarray) -> MoveRecord:
        """Find each block's best merge. The units must be the blocks, in order."""
        record = MoveRecord.empty(self.units, self._tally)
        record.targets[:] = rng.integers(self.n_blocks, size=self.n_blocks)
        rule = MoveRule(MERGE_DRAWS, math.inf, 0.0, merging=True)
        self._move(np.arange(self.n_blocks), rule, state, record)
        return record

    def merged(
        self,
        blocks: np.ndarray,
        options: MoveRecord,
        least_gain: float,
        rng: np.ndarray,
    ) -> tuple["BlockHierarchy", np.ndarray]:
        """Merge each of `blocks` as `options` suggest, if it still gains enough.

        Return the hierarchy whose units are the new blocks, and the new block of each
        old one. This hierarchy is used up.
        """
        self._move(blocks, MoveRule(0, least_gain, 0.0, merging=True), rng, options)
        labels, kept = renumber(self.labels)
        parents = []
        for level in self.parents:
            level, kept = renumber(level[kept])
            parents.append(level)
        units = self.units.contract(labels)
        each = np.arange(units.n_units)
        return BlockHierarchy(units, each, parents, self.nested, units), labels

    def upper_levels(self) -> "BlockHierarchy":
        """Return the hierarchy whose units are the blocks, and blocks their groups."""
        labels, *parents = self.parents
        units, roots = self.block_graph().as_multigraph(), np.arange(len(self.counts))
        return BlockHierarchy(units, labels.copy(), parents or [roots], nested=True)

    def with_best_levels(self, parents: list[np.ndarray]) -> "BlockHierarchy":
        """Put `parents` above the blocks, leaving out any level that does not pay."""
        if parents is self.parents and len(parents) == 1:
            return self
        blocks = self.block_graph()
        best = BlockHierarchy(self.units, self.labels, parents, self.nested, blocks)
        for level in reversed(range(len(parents) - 1)):
            fewer = best.parents.copy()
            fewer[level : level + 2] = [fewer[level + 1][fewer[level]]]
            other = BlockHierarchy(self.units, self.labels, fewer, self.nested, blocks)
            best = other if other.score > best.score - LEAST_GAIN else best
        return best

    def memberships(self, rng: np.ndarray) -> np.ndarray:
        """Return the probability of each block for each unit, given the others' blocks.

        A block that would shorten the description is as probable as the unit's own.
        """
        order = np.arange(self.units.n_units)
        gains = np.full((len(order), self.n_blocks), -np.inf)
        record = MoveRecord.empty(self.units, self._tally)._replace(all_gains=gains)
        self._move(order, MoveRule(MEMBERSHIP_DRAWS, math.inf, 0.0, False), rng, record)
        tried = np.flatnonzero(gains > -np.inf)
        odds = np.exp(np.minimum(gains.flat[tried], -1e-9))
        gains[:] = 0
        gains.flat[tried] = odds
        gains[order, self.labels] = 1
        gains /= gains.sum(axis=1, keepdims=True)
        return gains

    def _move(
        self, order: np.ndarray, rule: MoveRule, rng: np.ndarray, record: MoveRecord
    ) -> float:
        per_unit = len(self.units.links) / self.units.n_units + 10
        if self.units.model == MULTIGRAPH:  # A move changes the terms of all blocks.
            per_unit += self.n_blocks
        cost, gained = 10 * per_unit * (rule.n_draws + 3) * len(order), 0.0
        for run in interruptible_chunks(len(order), cost):
            left = order[run]
            while len(left):
                state = self.units, self.labels, self._tally
                n_tried, gain = move_units(*state, left, rule, rng, record)
                left, gained = left[n_tried:], gained + gain
                if len(left):
                    self._tally = self._tally.with_room()
        if rule.least_gain < math.inf:
            self._blocks = None
        self.score += gained
        return gained
