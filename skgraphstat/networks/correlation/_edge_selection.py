"""Choose edges among all pairs of variables, one tile of the matrix at a time.

Each pair has an evidence in [0, 1]. A first pass over the tiles counts pairs by
evidence, which shows where the edges begin and how many there will be; a second
collects them. Memory follows the number of edges, not of pairs.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..._runtime import parallel_map
from ..._stats import (
    STOREY_CUT,
    adjust_smallest_pvalues,
    rank_multipliers,
    storey_null_fraction,
)
from .._base import VariablePairs
from ._pair_tests import FisherPairTest, PairStrength, evidence_at

MAX_EDGES = 100_000_000
TILE = 384  # a few tiles fit in the cache
_MAX_BINS = 4096  # a power of two, so that binning is exact


def significant_pairs(
    test: FisherPairTest,
    correction: str | None,
    level: float,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> VariablePairs:
    """Return the pairs whose adjusted p-value is at most `level`."""
    if correction == "storey":  # which alone can lower a p-value
        histogram = _EvidenceHistogram.take(
            test, n_jobs, verbose, mark=evidence_at(test, STOREY_CUT)
        )
    else:
        histogram = _EvidenceHistogram.take(
            test, n_jobs, verbose, floor=evidence_at(test, level)
        )
    null_fraction = storey_null_fraction(
        test.n_pairs - histogram.n_marked, test.n_pairs
    )
    # A bin may hold a discovery if its smallest p-value would pass at its last rank.
    ranks = np.maximum(histogram.at_least, 1)
    multipliers = rank_multipliers(ranks, correction, test.n_pairs, null_fraction)
    smallest = test.pvalue(np.minimum(histogram.floors + histogram.floors[1], 1))
    passing = np.flatnonzero(smallest * multipliers <= level)
    pairs, evidence = histogram.collect(passing[0] if len(passing) else -1)
    pvalues = test.pvalue(evidence)
    adjusted = adjust_smallest_pvalues(pvalues, correction, test.n_pairs, null_fraction)
    pairs.columns.update(pvalue=pvalues, adjusted_pvalue=adjusted)
    return pairs.take(adjusted <= level)


def pairs_above(
    strength: PairStrength, threshold: float, n_jobs: int | None, verbose: int
) -> VariablePairs:
    """Return the pairs whose strength is at least `threshold`."""
    histogram = _EvidenceHistogram.take(strength, n_jobs, verbose)
    pairs, evidence = histogram.collect(int(threshold * (len(histogram.floors) - 1)))
    # Equal columns have a correlation of 1 only up to rounding.
    return pairs.take(evidence >= threshold * (1 - 1e-14))


def strongest_pairs(
    strength: PairStrength, density: float, n_jobs: int | None, verbose: int
) -> VariablePairs:
    """Return the strongest share of the pairs; ties go to the earlier pair."""
    n_edges = round(density * strength.n_pairs)
    refuse_many_edges(n_edges)
    histogram = _EvidenceHistogram.take(strength, n_jobs, verbose)
    pairs, evidence = histogram.collect(int((histogram.at_least >= n_edges).sum()) - 1)
    kept = np.argsort(-evidence, kind="stable")[:n_edges]
    if strength.positive and (n_positive := np.count_nonzero(evidence)) < n_edges:
        warnings.warn(
            f"density={density} asks for {n_edges:,} edges, but only {n_positive:,} "
            "pairs have a positive correlation. Lower it, or use sign='both'.",
            stacklevel=3,
        )
    return pairs.take(np.sort(kept))


def refuse_many_edges(n_edges: int) -> None:
    if n_edges > MAX_EDGES:
        raise ValueError(
            f"The network would have about {n_edges:,} edges, and the limit is "
            f"{MAX_EDGES:,}. Keep the strongest with a smaller density= or a larger "
            "threshold=, or use fewer variables."
        )


@dataclass(frozen=True)
class _EvidenceHistogram:
    """For each bin of evidence, its floor and the number of pairs at or above it."""

    strength: PairStrength
    floors: np.ndarray
    at_least: np.ndarray
    n_marked: int
    n_jobs: int | None
    verbose: int

    @classmethod
    def take(
        cls,
        strength: PairStrength,
        n_jobs: int | None,
        verbose: int,
        floor: float = 0.0,
        mark: float | None = None,
    ) -> "_EvidenceHistogram":
        """Count the pairs over `floor` by bin, and those over `mark` exactly."""
        n_bins = min(_MAX_BINS, 2 ** len(strength.correlation).bit_length())
        strips = parallel_map(
            partial(_count_strip, strength, n_bins, floor, mark),
            range(0, len(strength.correlation), TILE),
            n_jobs=n_jobs,
            verbose=verbose,
            description="Counting pairs",
        )
        counts, n_marked = (
            np.sum(parts, axis=0) for parts in zip(*strips, strict=True)
        )
        # Bin 0 also holds the blanked halves of the diagonal tiles.
        at_least = np.minimum(np.cumsum(counts[::-1])[::-1], strength.n_pairs)
        floors = np.arange(n_bins + 1) / n_bins
        return cls(strength, floors, at_least, int(n_marked), n_jobs, verbose)

    def collect(self, last_bin: int) -> tuple[VariablePairs, np.ndarray]:
        """Return the pairs in this bin and above, and their evidence."""
        refuse_many_edges(int(self.at_least[last_bin]))
        strips = parallel_map(
            partial(_collect_strip, self.strength, self.floors[last_bin] - 1e-14),
            range(0, len(self.strength.correlation), TILE),
            n_jobs=self.n_jobs,
            verbose=self.verbose,
            description="Collecting edges",
        )
        sources, targets, r, evidence = map(np.concatenate, zip(*strips, strict=True))
        return VariablePairs(
            sources, targets, {"correlation": np.clip(r, -1, 1)}
        ), evidence


def _tiles(
    strength: PairStrength, floor: float, top: int
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Yield the left edge, correlations and evidence of a strip's upper tiles."""
    for left in range(top, len(strength.correlation), TILE):
        tile = slice(top, top + TILE), slice(left, left + TILE)
        r = strength.correlation[tile]
        evidence = strength.evidence(r, tile, floor)
        yield left, r, np.triu(evidence, 1) if left == top else evidence


def _count_strip(
    strength: PairStrength, n_bins: int, floor: float, mark: float | None, top: int
) -> tuple[np.ndarray, int]:
    counts, n_marked = np.zeros(n_bins + 1, dtype=np.int64), 0
    for _, _, evidence in _tiles(strength, floor, top):
        if mark is not None:
            n_marked += int(np.count_nonzero(evidence >= mark))
        evidence *= n_bins
        counts += np.bincount(evidence.astype(np.intp).ravel(), minlength=n_bins + 1)
    return counts, n_marked


def _collect_strip(strength: PairStrength, floor: float, top: int) -> list[np.ndarray]:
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
