"""Iterated local search for the labels and number of blocks with the best score."""

import copy
import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from ..._runtime import kernel_rng
from ..likelihoods._graph import SBMGraph
from ._embedding import BetheEmbedding, embed
from ._limits import BlockLimits

# A sweep proposes one move for each node. Sweeping stops after MAX_SWEEPS, or when the
# gain per node is below the tolerance, since the last few moves seldom change a choice.
MAX_SWEEPS, SWEEP_TOLERANCE = 30, 1e-3
# Sweeping also stops if this many more sweeps like the last would not reach the target.
# Fewer save time, but may abandon a candidate that would have won.
LOOKAHEAD = 4
# Scores that differ by less are equal, lest rounding error steer the search.
ROUNDING = 1e-6


class ScoredPartition(Protocol):
    """What the search needs of a partition. A larger `score` is better."""

    labels: np.ndarray
    score: float
    n_blocks: int
    counts: tuple[int, ...]  # The number of blocks of each mode.

    def copy(self) -> Self: ...

    def sweep(self, nodes: np.ndarray, rng: np.ndarray, temperature: float, /) -> float:
        """Propose a move for each of `nodes`, in place, and return the gain."""


P = TypeVar("P", bound=ScoredPartition)


class SearchPatience(NamedTuple):
    """How long perturbing goes on, in node visits. More find a better optimum."""

    at_first: float  # The visits allowed without a success.
    per_success: float  # Graphs with many local optima thus get longer searches.
    most: float
    in_all: float


class LocalSearch(ABC, Generic[P]):
    """A search that moves nodes, and splits and merges blocks, whatever the score.

    A subclass says how blocks are split and merged, which depends on what its score
    costs. The ICL has a term for every pair of blocks, so it changes one block at a
    time. The description length is sparse, so it can change all of them at once.
    `found` holds the best partition met for each number of blocks, starting with the
    `trivial` one, which has one block for each mode.
    """

    # The search accepts a partition that is up to this many nats per block below the
    # best. More slack crosses more easily between optima, but lingers on poor ones.
    slack: ClassVar[float]
    patience: SearchPatience

    def __init__(
        self,
        network: SBMGraph,
        trivial: P,
        limits: BlockLimits,
        seed: np.random.SeedSequence,
    ) -> None:
        self.network, self.trivial, self.limits = network, trivial, limits
        self._nodes = np.arange(network.n_nodes)
        self._reset(seed)
        # The search goes on only for gains above this threshold. Its last term allows
        # for rounding error.
        self._progress = 0.1 + SWEEP_TOLERANCE * len(self._nodes)
        self._progress += 1e-9 * abs(trivial.score)

    def _reset(self, seed: np.random.SeedSequence) -> None:
        self.found, self._visits = {self.trivial.n_blocks: self.trivial}, 0
        self.rng = np.random.default_rng(seed)
        self.kernel_rng = kernel_rng(self.rng)

    @cached_property
    def embeddings(self) -> list[BetheEmbedding]:
        return embed(self.network, self.rng)

    @abstractmethod
    def start(self) -> P:
        """Return a first partition that has an allowed number of blocks."""

    @abstractmethod
    def improve(self, partition: P) -> P:
        """Split and merge blocks wherever that raises the score."""

    @abstractmethod
    def perturb(self, current: P, target: float) -> P:
        """Return a nearby optimum with an allowed number of blocks.

        It may be left unfinished if its score is not heading above `target`.
        """

    def run(self) -> None:
        """Climb from a start to a local optimum, and explore around it."""
        self.explore(self.climb(self.start()))

    def rerun(self, seed: np.random.SeedSequence) -> Self:
        """Run a new search of the same graph, which shares any `embeddings`."""
        search = copy.copy(self)
        search._reset(seed)
        search.run()
        return search

    def spectral_labels(self, embedding: BetheEmbedding, n_blocks: int) -> np.ndarray:
        """Cluster an embedding into `n_blocks` blocks, or sometimes fewer."""
        counts = self.limits.shares(n_blocks, self.network.mode_sizes)
        return embedding.cluster(counts, self.network.modes, self.rng)

    def best(self) -> P:
        """Return the best partition met that has an allowed number of blocks."""
        return max(self.allowed(), key=lambda partition: partition.score).copy()

    def allowed(self) -> list[P]:
        """List the best partition of each allowed number of blocks, fewest first."""
        found = (self.found[n_blocks] for n_blocks in sorted(self.found))
        return [each for each in found if self.limits.admit(each.counts)]

    def climb(self, partition: P) -> P:
        """Improve a partition until that gains little."""
        while True:
            before = partition.score
            partition = self.improve(partition)
            if partition.score <= before + self.least_climb(partition):
                return partition

    def least_climb(self, partition: P) -> float:
        """Return the gain for which `climb` goes on."""
        return self._progress

    def explore(self, current: P) -> None:
        """Perturb the current local optimum repeatedly, until that stops helping."""
        best, failures, waiting = current.score, 0, self.patience.at_first
        end, deadline = self._visits + self.patience.in_all, self._visits + waiting
        while self._visits + len(self._nodes) < min(end, deadline):
            floor = best - self.slack * current.n_blocks
            candidate = self.perturb(current, floor)
            if candidate.score > floor:
                current = candidate
            failures += 1
            if candidate.score > best + self._progress:
                waiting = min(waiting + self.patience.per_success, self.patience.most)
                failures, deadline = 0, self._visits + waiting
            elif failures >= current.n_blocks * (current.n_blocks + 2):
                return  # That is about the number of ways to split and merge a block.
            best = max(best, candidate.score)

    def settle(
        self,
        partition: P,
        nodes: np.ndarray | None = None,
        *,
        target: float = -math.inf,
        tolerance: float = SWEEP_TOLERANCE,
        max_sweeps: int = MAX_SWEEPS,
    ) -> P:
        """Move nodes, in place, until gains are small or `target` is out of reach."""
        nodes = self._nodes if nodes is None else nodes
        for _ in range(max_sweeps):
            gain = self.sweep(partition, nodes)
            if (
                gain <= tolerance * len(nodes)
                or partition.score + LOOKAHEAD * gain < target
            ):
                break
        self.remember(partition)
        return partition

    def sweep(self, partition: P, nodes: np.ndarray, temperature: float = 0.0) -> float:
        self._visits += len(nodes)
        return partition.sweep(nodes, self.kernel_rng, temperature)

    def remember(self, partition: P) -> None:
        """Keep a copy of `partition` if it is the best with its number of blocks."""
        if self.limits.by_mode is not None and not self.limits.admit(partition.counts):
            return
        known = self.found.get(partition.n_blocks)
        if known is None or partition.score > known.score + ROUNDING:
            self.found[partition.n_blocks] = partition.copy()
