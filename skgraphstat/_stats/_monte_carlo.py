"""The p-value of a statistic among simulated or resampled ones."""

import numpy as np
from numpy.typing import ArrayLike

# Relative gap under which two statistics tie. A resample that repeats the observed
# split sums in another order, and must still count as at least as extreme.
_TIE_TOLERANCE = 1e-10


def monte_carlo_pvalue(statistic: float, null_distribution: ArrayLike) -> float:
    """Return ``(1 + count of null >= statistic) / (1 + number of draws)``.

    The observed value counts as one of the draws, so the p-value is never 0 and
    the test holds its level. Values equal but for rounding are ties.

    Examples
    --------
    >>> monte_carlo_pvalue(0.1 + 0.2, [0.1, 0.2, 0.3])
    0.5
    """
    null = np.asarray(null_distribution, dtype=np.float64).ravel()
    if np.isnan(statistic) or np.isnan(null).any():
        raise ValueError(
            "The statistic or its null distribution holds NaN, so there is no p-value."
        )
    slack = 0.0
    if np.isfinite(statistic):
        # The null's typical size is the scale for a statistic that is 0 but for
        # rounding; its largest value could be an outlier.
        finite = np.abs(null[np.isfinite(null)])
        typical = float(np.median(finite)) if finite.size else 0.0
        slack = _TIE_TOLERANCE * max(abs(statistic), typical)
    return (1 + int(np.count_nonzero(null >= statistic - slack))) / (1 + null.size)


def monte_carlo_pvalues(statistics: np.ndarray, null: np.ndarray) -> np.ndarray:
    """Return `monte_carlo_pvalue` of many finite statistics, which share one null.

    Examples
    --------
    >>> monte_carlo_pvalues(np.array([0.1 + 0.2, 9.0]), np.array([0.1, 0.2, 0.3]))
    array([0.5 , 0.25])
    """
    least = statistics - _TIE_TOLERANCE * np.abs(statistics)
    return (1 + len(null) - np.sort(null).searchsorted(least)) / (1 + len(null))
