"""The exact permutation test of Spearman's correlation, with or without ties."""

import functools
from collections import defaultdict

import numpy as np

MAX_EXACT_PAIRS = 12  # The exact distribution takes time in proportion to 2 ** n.


def exact_spearman_pvalue(x: np.ndarray, y: np.ndarray) -> float:
    """Return the share of pairings of the ranks whose correlation is as far from 0."""
    first, second = ((2 * ranks - 2).astype(int) for ranks in (x, y))
    counts = _count_pairings(tuple(np.sort(first)), tuple(np.sort(second)))
    centre = first.sum() * second.sum() // len(x)
    extreme = abs(np.arange(len(counts)) - centre) >= abs(first @ second - centre)
    return float(counts[extreme].sum() / counts.sum())


@functools.lru_cache(maxsize=32)
def _count_pairings(first: tuple[int, ...], second: tuple[int, ...]) -> np.ndarray:
    """Count the pairings of ascending whole numbers by their sum of products.

    The values of `first` take a partner in turn. Only the set of partners that are
    taken matters for the rest, and it is kept as a bit mask.
    """
    size = int(np.dot(first, second)) + 1
    by_taken = {0: np.eye(1, size)[0]}
    for value in first:
        grown: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(size))
        for taken, counts in by_taken.items():
            for place, partner in enumerate(second):
                if not taken >> place & 1:
                    product = value * partner
                    grown[taken | 1 << place][product:] += counts[: size - product]
        by_taken = grown
    return by_taken[2 ** len(first) - 1]
