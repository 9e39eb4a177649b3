"""Standardise the columns of a table, by their moments or by their ranks.

A missing cell is NaN in values, and 0 in centred columns of length 1.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

# The chance that each of the two checks of `looks_gaussian` rejects Gaussian columns.
_FALSE_ALARM = 1e-3


def standardize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return columns of mean 0 and length 1, with their means and deviations.

    A constant column, which a resample of the rows can have, becomes 0.
    """
    missing = np.isnan(values)
    gaps = missing.any()
    n_known = np.maximum(len(values) - missing.sum(axis=0), 1) if gaps else len(values)
    if gaps:
        values = np.where(missing, 0, values)
    # Dividing by a power of two is exact, and keeps the squares from overflowing or
    # underflowing.
    size = np.ldexp(1.0, np.frexp(np.abs(values).max(axis=0))[1] - 1)
    unit = values / size
    mean = unit.sum(axis=0) / n_known
    unit -= mean
    if gaps:
        unit[missing] = 0
    length = np.sqrt(np.einsum("ij,ij->j", unit, unit))
    # The mean of a constant column may be rounded, which leaves a constant behind.
    constant = np.abs(unit.sum(axis=0)) >= (1 - 1e-9) * length * np.sqrt(n_known)
    unit /= np.where(constant, np.inf, length)
    return unit, mean * size, length / np.sqrt(n_known) * size


def correlation_matrix(unit: np.ndarray) -> np.ndarray:
    """Return the correlation matrix of centred columns of length 1."""
    correlation = unit.T @ unit
    np.clip(correlation, -1, 1, out=correlation)
    np.fill_diagonal(correlation, 1)
    return correlation


def quantile_ranks(values: np.ndarray) -> np.ndarray:
    """Return each cell's rank in its column, over the number of known cells plus 1."""
    missing = np.isnan(values)
    ranks = rankdata(np.where(missing, np.inf, values), axis=0)
    ranks[missing] = np.nan
    return ranks / (len(values) - missing.sum(axis=0) + 1)


def has_ties(values: np.ndarray) -> bool:
    """Tell whether any column repeats a value."""
    return bool((np.diff(np.sort(values, axis=0), axis=0) == 0).any())


def looks_gaussian(values: np.ndarray) -> bool:
    """Tell whether the columns pass Shapiro and Francia's test, singly and together.

    Each column's statistic is made standard normal by Royston's (1993) approximation.
    """
    n_known = len(values) - np.isnan(values).sum(axis=0)
    counts, which = np.unique(n_known, return_inverse=True)
    positions = np.arange(1, len(values) + 1)[:, None]
    shares = np.where(
        positions <= counts, (positions - 3 / 8) / (counts + 1 / 4), np.nan
    )
    expected = standardize(ndtri(shares))[0]
    if len(counts) > 1:
        expected = expected[:, which]
    fit = (standardize(np.sort(values, axis=0))[0] * expected).sum(axis=0)
    log_n = np.log(np.maximum(n_known, 5))
    mean = -1.2725 + 1.0521 * (np.log(log_n) - log_n)
    deviation = 1.0308 - 0.26758 * (np.log(log_n) + 2 / log_n)
    z = (np.log(np.maximum(1 - fit**2, 1e-16)) - mean) / deviation
    if z.max() >= -ndtri(_FALSE_ALARM / len(z)):
        return False
    # The approximation's own error would decide the sum of very many columns.
    variance, limit = 1 / min(len(z), 400), -ndtri(_FALSE_ALARM)
    if z.mean() < limit * np.sqrt(variance):
        return True
    return bool(z.mean() < limit * np.sqrt(variance + _shared_variance(values)))


def _shared_variance(values: np.ndarray) -> float:
    """Return how far the mean squared correlation of the columns exceeds chance.

    Correlated columns have similar shapes. This bounds what they add to the variance of
    the mean of their statistics.
    """
    n, p = values.shape
    unit = standardize(values)[0]
    gram = unit.T @ unit if p < n else unit @ unit.T
    return max(float(np.vdot(gram, gram)) / p**2 - 1 / p - 1 / (n - 1), 0)


@dataclass(frozen=True)
class ScoreMap:
    """The increasing map from each column's values to the scores that stand for them.

    It interpolates linearly between each column's sorted `values` and their `scores`.
    """

    values: np.ndarray
    scores: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, scores: np.ndarray) -> "ScoreMap":
        # Missing cells are sorted to the end, where they repeat the largest value.
        filled = (np.fmin(x, np.nanmax(x, axis=0)) for x in (values, scores))
        return cls(*(np.sort(x, axis=0) for x in filled))

    def transform(self, X: np.ndarray) -> np.ndarray:
        return _interpolate(X, self.values, self.scores)

    def inverse_transform(self, X: np.ndarray) -> np.ndarray:
        return _interpolate(X, self.scores, self.values)


def _interpolate(X: np.ndarray, known: np.ndarray, image: np.ndarray) -> np.ndarray:
    return np.column_stack(list(map(np.interp, X.T, known.T, image.T)))
