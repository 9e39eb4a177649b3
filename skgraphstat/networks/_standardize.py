"""Standardise the columns of a table, by their moments or by their ranks."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata


def standardize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return columns of mean 0 and length 1, with their means and deviations."""
    # Dividing by a power of two is exact, and keeps the squares from overflowing or
    # underflowing.
    size = np.ldexp(1.0, np.frexp(np.abs(values).max(axis=0))[1] - 1)
    unit = values / size
    mean = unit.mean(axis=0)
    unit -= mean
    length = np.sqrt(np.einsum("ij,ij->j", unit, unit))
    unit /= length
    return unit, mean * size, length / np.sqrt(len(unit)) * size


def correlation_matrix(unit: np.ndarray) -> np.ndarray:
    """Return the correlation matrix of centred columns of length 1."""
    correlation = unit.T @ unit
    np.clip(correlation, -1, 1, out=correlation)
    np.fill_diagonal(correlation, 1)
    return correlation


@dataclass(frozen=True)
class NormalScores:
    """The nonparanormal transformation, which makes each column Gaussian by its ranks.

    It interpolates linearly between each column's sorted `values` and their `scores`.
    """

    values: np.ndarray
    scores: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray) -> "NormalScores":
        """Map to normal quantiles that keep each column's mean and variance."""
        values = np.sort(X, axis=0)
        unit = standardize(ndtri(rankdata(values, axis=0) / (len(X) + 1)))[0]
        _, mean, deviation = standardize(X)
        return cls(values, mean + unit * np.sqrt(len(X)) * deviation)

    def transform(self, X: np.ndarray) -> np.ndarray:
        return _interpolate(X, self.values, self.scores)

    def inverse_transform(self, X: np.ndarray) -> np.ndarray:
        return _interpolate(X, self.scores, self.values)


def _interpolate(X: np.ndarray, known: np.ndarray, image: np.ndarray) -> np.ndarray:
    return np.column_stack(list(map(np.interp, X.T, known.T, image.T)))
