"""Logarithms of the numbers of ways that a description length adds up."""

import functools
import math

import numpy as np
from scipy.special import gammaln, spence

from ..._runtime import kernel

# Beyond this table, Stirling's series is exact to rounding error.
LOG_FACTORIALS = gammaln(np.arange(1.0, 2049.0))
# Partitions of integers below this are counted exactly, in a table of 8 MB. The
# approximations for larger integers are within 0.02 nats.
EXACT_PARTITIONS = 1024
# Szekeres's formula is tabulated from u = 0 to this, beyond which it is constant.
LARGEST_U = 16.0


@kernel(inner=True, allocates=False, forceinline=True)
def log_factorial(n: int) -> float:
    """Return ln n!."""
    if n < len(LOG_FACTORIALS):
        return LOG_FACTORIALS[n]
    return (n + 0.5) * math.log(n) - n + 0.9189385332046727 + 1 / (12.0 * n)


@kernel(inner=True, allocates=False)
def log_multisets(n_kinds: int, size: int) -> float:
    """Return the log of the number of ways to put `size` equal balls in the bins."""
    if size == 0:
        return 0.0
    both = log_factorial(n_kinds - 1 + size)
    return both - log_factorial(size) - log_factorial(n_kinds - 1)


@kernel(inner=True, allocates=False)
def log_partitions(total: int, n_parts: int, table: np.ndarray) -> float:
    """Return the log of the number of partitions of `total` into at most `n_parts`.

    `table` comes from `partition_table`.
    """
    n = min(n_parts, total)
    if total < EXACT_PARTITIONS:
        return table[total, n]
    root = math.sqrt(total)
    if n < 0.3 * root:  # So few parts are nearly always distinct.
        ordered = (n - 1) * math.log(total + n * (n + 1) / 4) - log_factorial(n - 1)
        return ordered - log_factorial(n)
    place = min(n / root / LARGEST_U, 1.0) * (EXACT_PARTITIONS - 2)
    low, share = int(place), place - int(place)
    log_f = (1 - share) * table[-2, low] + share * table[-2, low + 1]
    g = (1 - share) * table[-1, low] + share * table[-1, low + 1]
    return log_f + root * g - math.log(total) - 1 / (6.0 * n)


@functools.cache
def partition_table() -> np.ndarray:
    """Return ln q(m, n) for small m and n, and then two rows for larger ones.

    Those rows hold ln f(u) and g(u) of Szekeres's (1951) formula
    ``q(m, n) = f(u) exp(sqrt(m) g(u)) / m``, on a grid of ``u = n / sqrt(m)``.
    """
    size = EXACT_PARTITIONS
    counts = np.ones((size, size))
    for total in range(1, size):
        largest = np.arange(1, total + 1)
        counts[total, largest] = counts[total - largest, largest].cumsum()
        counts[total, total:] = counts[total, total]

    u = np.maximum(np.arange(size) * LARGEST_U / (size - 2), 0.1)
    v = u.copy()
    for _ in range(60):
        v = u * np.sqrt(spence(np.exp(-v)))
    f = v / (2**1.5 * np.pi * u) / np.sqrt(1 - (1 + u**2 / 2) * np.exp(-v))
    g = 2 * v / u - u * np.log1p(-np.exp(-v))
    return np.vstack([np.log(counts), np.log(f), g])
