"""The four corrections for testing many edges.

Each is given the resampled partial R squared in blocks of shape (n_edges, n_resamples).
It keeps a small summary of each batch, and turns the summaries into adjusted p-values.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._runtime import kernel
from .._stats import adjust_pvalues
from .._stats._monte_carlo import monte_carlo_pvalues

# The pooled null counts absolute partial correlations in this many bins. More would
# take memory for each batch, and fewer would make p-values needlessly large.
_N_BINS = 2**13

# The threshold-free statistic sums sqrt(size) * height**power over steps of height. A
# larger power favours strong edges over large components. A level must fit in a byte.
_HEIGHT_POWER = 2.25
_STEP, _N_STEPS = 0.1, 255


class EdgeCorrection:
    """The steps of a correction. Blocks are slices of the edges in its own order."""

    def order(self, n_edges: int) -> np.ndarray:
        """Return the order in which the edges are to be added."""
        return np.arange(n_edges)

    def start(self, n_resamples: int) -> Any:
        """Return the state of an empty batch."""
        raise NotImplementedError

    def add(self, state: Any, block: slice, partial_r2: np.ndarray) -> None:
        """Add a block of edges to the state."""
        raise NotImplementedError

    def finish(self, state: Any) -> np.ndarray:
        """Return the summary of a complete batch."""
        return state

    def adjust(self, partial_r2: np.ndarray, summaries: list[np.ndarray]) -> np.ndarray:
        """Return the adjusted p-value of each observed edge."""
        raise NotImplementedError


class MaximumStatistic(EdgeCorrection):
    """Westfall and Young's step-down correction by the largest statistic.

    Each edge is compared with the maximum over the edges that are no stronger than it.
    Strong effects then do not raise the bar for the weaker ones.
    """

    def __init__(self, observed: np.ndarray, n_resamples: int) -> None:
        self.ascending = np.argsort(observed, kind="stable")
        # An effect that is zero but for rounding ties with every resample.
        self.bars = (observed[self.ascending] - 1e-12).astype(np.float32)
        self.n_resamples = n_resamples

    def order(self, n_edges: int) -> np.ndarray:
        return self.ascending

    def start(self, n_resamples: int) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(n_resamples, np.float32), np.empty(len(self.bars), np.uint16)

    def add(self, state: Any, block: slice, partial_r2: np.ndarray) -> None:
        largest, counts = state
        _count_maxima(partial_r2, self.bars[block], largest, counts[block])

    def finish(self, state: Any) -> np.ndarray:
        return state[1]

    def adjust(self, partial_r2: np.ndarray, summaries: list[np.ndarray]) -> np.ndarray:
        counts = sum(summaries, start=np.ones(len(self.bars)))
        adjusted = np.empty(len(counts))
        adjusted[self.ascending[::-1]] = np.maximum.accumulate(counts[::-1])
        return adjusted / (1 + self.n_resamples)


@kernel(allocates=False)
def _count_maxima(
    values: np.ndarray, bars: np.ndarray, largest: np.ndarray, counts: np.ndarray
) -> None:
    """Update each resample's running maximum, and count those that reach each bar."""
    for edge in range(len(values)):
        row, bar, count = values[edge], bars[edge], 0
        for k in range(len(row)):
            largest[k] = max(largest[k], row[k])
            count += largest[k] >= bar
        counts[edge] = count


class PooledFalseDiscoveries(EdgeCorrection):
    """Benjamini and Hochberg's correction, of p-values from all edges' pooled null.

    The correction needs p-values as small as the level over the number of edges. One
    edge's resamples are too few for that, and the t distribution is wrong so far into
    its tail unless the weights are normal.
    """

    def start(self, n_resamples: int) -> np.ndarray:
        return np.zeros(_N_BINS + 1, dtype=np.int64)

    def add(self, state: np.ndarray, block: slice, partial_r2: np.ndarray) -> None:
        state += np.bincount(self._bins(partial_r2).ravel(), minlength=len(state))

    def adjust(self, partial_r2: np.ndarray, summaries: list[np.ndarray]) -> np.ndarray:
        counts = np.sum(summaries, axis=0)
        self.add(counts, slice(None), partial_r2)  # The data count as one resample.
        at_least = counts[::-1].cumsum()[::-1]
        pvalues = at_least[self._bins(partial_r2)] / at_least[0]
        return adjust_pvalues(pvalues, "bh").round(14)  # It may equal the level.

    def _bins(self, partial_r2: np.ndarray) -> np.ndarray:
        return (np.sqrt(partial_r2) * _N_BINS).astype(np.intp)


@dataclass(frozen=True)
class ComponentStatistic(EdgeCorrection):
    """The network-based statistic, or its threshold-free form.

    An edge's *height* is the root of its F statistic, and its *level* is the number of
    steps that its height exceeds. At each of its levels, an edge scores the level's
    weight times the root of the number of edges in its connected component. With one
    level, that ranks components by their number of edges.
    """

    ends: np.ndarray
    n_nodes: int
    freedom_ratio: float  # The residual degrees of freedom over the effect's.
    step: float
    level_weights: np.ndarray

    @classmethod
    def of(
        cls, ends: np.ndarray, n_nodes: int, freedom_ratio: float, height: float | None
    ) -> "ComponentStatistic":
        """Return the statistic at one height or, if that is None, over all heights."""
        if height is not None:
            return cls(ends, n_nodes, freedom_ratio, height, np.ones(1))
        weights = _STEP * (_STEP * np.arange(1, _N_STEPS + 1)) ** _HEIGHT_POWER
        return cls(ends, n_nodes, freedom_ratio, _STEP, weights)

    def start(self, n_resamples: int) -> np.ndarray:
        return np.empty((n_resamples, len(self.ends)), dtype=np.uint8)

    def add(self, state: np.ndarray, block: slice, partial_r2: np.ndarray) -> None:
        state[:, block] = self.levels(partial_r2).T

    def finish(self, state: np.ndarray) -> np.ndarray:
        return np.array([self._node_scores(levels)[0].max() for levels in state])

    def adjust(self, partial_r2: np.ndarray, summaries: list[np.ndarray]) -> np.ndarray:
        return monte_carlo_pvalues(self.scores(partial_r2), np.concatenate(summaries))

    def scores(self, partial_r2: np.ndarray) -> np.ndarray:
        """Return the score of each edge."""
        levels = self.levels(partial_r2)
        above = self._node_scores(levels)
        sources = self.ends[:, 0]
        return above[0, sources] - above[levels, sources]

    def levels(self, partial_r2: np.ndarray) -> np.ndarray:
        """Return the number of steps that each height exceeds."""
        n_levels = len(self.level_weights)
        # A height that equals a step but for rounding does not exceed it.
        scale = self.freedom_ratio / self.step**2 * (1 - 1e-9)
        if n_levels == 1:
            return (partial_r2 > 1 / (1 + scale)).view(np.uint8)
        steps = np.sqrt(partial_r2 / np.maximum(1 - partial_r2, 1e-12) * scale)
        return np.minimum(steps, n_levels).astype(np.uint8)

    def _node_scores(self, levels: np.ndarray) -> np.ndarray:
        return _scores_above(levels, self.ends, self.n_nodes, self.level_weights)


@kernel
def _scores_above(
    levels: np.ndarray,
    ends: np.ndarray,
    n_nodes: int,
    level_weights: np.ndarray,
) -> np.ndarray:
    """Return what each node's components score above each level, by level and node.

    Edges are sorted by level, and join a union-find forest from the highest level down.
    """
    n_levels = len(level_weights)
    latest, earlier = np.empty(n_levels + 1, np.int64), np.empty(len(levels), np.int64)
    latest[:] = -1
    top = 0
    for edge in range(len(levels)):  # Each level's edges form a linked list.
        level = int(levels[edge])
        if level:
            earlier[edge], latest[level] = latest[level], edge
            top = max(top, level)

    parents, sizes = np.arange(n_nodes), np.zeros(n_nodes)
    above = np.zeros((top + 1, n_nodes))
    for level in range(top, 0, -1):
        edge = latest[level]
        while edge >= 0:
            root, other = _root(parents, ends[edge, 0]), _root(parents, ends[edge, 1])
            if root != other:
                if sizes[root] < sizes[other]:
                    root, other = other, root
                parents[other] = root
                sizes[root] += sizes[other]
            sizes[root] += 1
            edge = earlier[edge]
        for node in range(n_nodes):
            size = sizes[_root(parents, node)]
            score = level_weights[level - 1] * np.sqrt(size)
            above[level - 1, node] = above[level, node] + score
    return above


@kernel(inner=True)
def _root(parents: np.ndarray, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
