"""Choose edges among all pairs of variables, one tile of the matrix at a time.

Each pair has an evidence between 0 and 1. A first pass over the tiles makes a histogram
of it, which shows how much evidence an edge needs and how many edges there will be. A
second pass collects the pairs that have that much. Memory is therefore proportional to
the number of edges, and not to the number of pairs. A strip is one row of tiles, and is
the unit of parallel work.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..._runtime import parallel_map, warn
from ..._stats import (
    STOREY_CUT,
    adjust_smallest_pvalues,
    rank_multipliers,
    storey_null_fraction,
)
from .._base import VariablePairs
from ..estimate._tiles import TILE
from ._pair_tests import FisherPairTest, PairStrength, evidence_at

MAX_EDGES = 100_000_000
# The number of bins is a power of two, so that finding a bin has no rounding error.
_MAX_BINS = 4096


@dataclass(frozen=True)
class _EvidenceHistogram:
    """Counts of pairs by their evidence.

    Bin b begins at ``floors[b]``, and ``at_least[b]`` pairs lie in it or above it.
    `n_marked` is the exact number of pairs that reach one further value, the mark.
    """

    floors: np.ndarray
    at_least: np.ndarray
    n_marked: int


@dataclass(frozen=True)
class EdgeSelector:
    """Select edges by significance, by a threshold or by a density."""

    n_jobs: int | None = None
    verbose: int = 0

    def significant(
        self, test: FisherPairTest, correction: str | None, level: float
    ) -> VariablePairs:
        """Return the pairs whose adjusted p-value is at most `level`."""
        n_pairs = test.n_pairs
        # Only Storey's correction can lower a p-value. Under the others, a pair whose
        # p-value exceeds the level cannot be an edge, and need not be measured exactly.
        if correction == "storey":
            histogram = self._count(test, mark=evidence_at(test, STOREY_CUT))
        else:
            histogram = self._count(test, floor=evidence_at(test, level))
        null_fraction = storey_null_fraction(n_pairs - histogram.n_marked, n_pairs)
        # A bin can hold an edge only if the smallest p-value that it allows would be
        # significant at the largest rank that it holds.
        ranks = np.maximum(histogram.at_least, 1)
        multipliers = rank_multipliers(ranks, correction, n_pairs, null_fraction)
        smallest = test.pvalue(np.minimum(histogram.floors + histogram.floors[1], 1))
        passing = np.flatnonzero(smallest * multipliers <= level)
        lowest_bin = passing[0] if len(passing) else -1
        pairs, evidence = self._collect(test, histogram, lowest_bin)
        pvalues = test.pvalue(evidence)
        adjusted = adjust_smallest_pvalues(pvalues, correction, n_pairs, null_fraction)
        pairs.columns.update(pvalue=pvalues, adjusted_pvalue=adjusted)
        return pairs.take(adjusted <= level)

    def above(self, strength: PairStrength, threshold: float) -> VariablePairs:
        """Return the pairs whose strength is at least `threshold`."""
        histogram = self._count(strength)
        lowest_bin = int(threshold * (len(histogram.floors) - 1))
        pairs, evidence = self._collect(strength, histogram, lowest_bin)
        # Equal columns have a correlation of 1 only up to rounding.
        return pairs.take(evidence >= threshold * (1 - 1e-14))

    def strongest(self, strength: PairStrength, density: float) -> VariablePairs:
        """Return the strongest proportion of the pairs. Ties go to the earlier pair."""
        n_edges = round(density * strength.n_pairs)
        _refuse_many_edges(n_edges)
        histogram = self._count(strength)
        lowest_bin = int((histogram.at_least >= n_edges).sum()) - 1
        pairs, evidence = self._collect(strength, histogram, lowest_bin)
        kept = np.argsort(-evidence, kind="stable")[:n_edges]
        if strength.positive and (found := np.count_nonzero(evidence)) < n_edges:
            warn(
                f"density={density} asks for {n_edges:,} edges, but only {found:,} "
                "pairs have a positive correlation. Lower it, or use sign='both'."
            )
        return pairs.take(np.sort(kept))

    def _count(
        self, strength: PairStrength, floor: float = 0.0, mark: float | None = None
    ) -> _EvidenceHistogram:
        """Make the histogram. Pairs below `floor` may be counted in the first bin."""
        n_bins = min(_MAX_BINS, 2 ** len(strength.correlation).bit_length())
        count = partial(_count_strip, n_bins, floor, mark)
        counts, n_marked = map(sum, self._map_strips(count, strength, "Counting pairs"))
        # The first bin also counts the zeroed lower halves of the diagonal tiles.
        at_least = np.minimum(np.cumsum(np.flip(counts))[::-1], strength.n_pairs)
        return _EvidenceHistogram(np.arange(n_bins + 1) / n_bins, at_least, n_marked)

    def _collect(
        self, strength: PairStrength, histogram: _EvidenceHistogram, lowest_bin: int
    ) -> tuple[VariablePairs, np.ndarray]:
        """Return the pairs in `lowest_bin` and above it, and their evidence."""
        _refuse_many_edges(int(histogram.at_least[lowest_bin]))
        collect = partial(_collect_strip, histogram.floors[lowest_bin] - 1e-14)
        parts = self._map_strips(collect, strength, "Collecting edges")
        sources, targets, r, evidence = map(np.concatenate, parts)
        columns = {"correlation": np.clip(r, -1, 1)}
        return VariablePairs(sources, targets, columns), evidence

    def _map_strips(
        self, function: Callable[..., Any], strength: PairStrength, description: str
    ) -> Iterator[Any]:
        """Call `function` on every strip, and group the results by their position."""
        strips = parallel_map(
            partial(function, strength),
            range(0, len(strength.correlation), TILE),
            n_jobs=self.n_jobs,
            verbose=self.verbose,
            description=description,
        )
        return zip(*strips, strict=True)


def _refuse_many_edges(n_edges: int) -> None:
    if n_edges > MAX_EDGES:
        raise ValueError(
            f"The network would have about {n_edges:,} edges, and the limit is "
            f"{MAX_EDGES:,}. Keep the strongest with a smaller density= or a larger "
            "threshold=, or use fewer variables."
        )


def _tiles(
    strength: PairStrength, floor: float, top: int
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Yield the first column, correlations and evidence of each tile of a strip.

    The strip begins at row `top`. Only the upper triangle of the matrix is visited.
    """
    for left in range(top, len(strength.correlation), TILE):
        tile = slice(top, top + TILE), slice(left, left + TILE)
        r = strength.correlation[tile]
        evidence = strength.evidence(r, tile, floor)
        yield left, r, np.triu(evidence, 1) if left == top else evidence


def _count_strip(
    n_bins: int, floor: float, mark: float | None, strength: PairStrength, top: int
) -> tuple[np.ndarray, int]:
    counts, n_marked = np.zeros(n_bins + 1, dtype=np.int64), 0
    for _, _, evidence in _tiles(strength, floor, top):
        if mark is not None:
            n_marked += int(np.count_nonzero(evidence >= mark))
        evidence *= n_bins
        counts += np.bincount(evidence.astype(np.intp).ravel(), minlength=n_bins + 1)
    return counts, n_marked


def _collect_strip(floor: float, strength: PairStrength, top: int) -> list[np.ndarray]:
    found = []
    for left, r, evidence in _tiles(strength, floor, top):
        rows, columns = np.divmod(np.flatnonzero(evidence >= floor), r.shape[1])
        upper = rows + top < columns + left
        rows, columns = rows[upper].astype(np.int32), columns[upper].astype(np.int32)
        values = r[rows, columns], evidence[rows, columns]
        found.append((rows + top, columns + left, *values))
    parts = [np.concatenate(part) for part in zip(*found, strict=True)]
    order = np.argsort(parts[0], kind="stable")
    return [part[order] for part in parts]
