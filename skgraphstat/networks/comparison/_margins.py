"""Move rows between groups, while each group keeps its own levels and gaps.

Ties and missing cells weaken and blur a correlation. If one group has more of them, as
when its answers crowd at the top of a scale, then the rows are not exchangeable
although the networks are equal. So such a cell is given a continuous latent value,
which is what moves. It is then read on the scale of the group that it moves to, and
that group's gaps stay where they are.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

from .._linalg import invert, shrink
from .._standardize import correlation_matrix, standardize

# The sweeps of the Gibbs sampler. Each leaves at most about two thirds of the error in
# the latent correlations, which is what two-point items leave.
_N_SWEEPS = 12
# With more variables than this, or than rows, a regression on the others is too costly
# or too noisy, and latent values are drawn independently.
_MAX_REGRESSORS = 1000
# Quantiles are kept this far inside their intervals, so that rounding cannot move them
# to another level, or make a latent value infinite.
_INSET = 1e-10


@dataclass(frozen=True)
class GroupScale:
    """A group's sorted values in each column, how many are known, and its gaps."""

    ordered: np.ndarray
    n_known: np.ndarray
    gaps: tuple[np.ndarray, ...]

    @classmethod
    def of(cls, values: np.ndarray) -> "GroupScale":
        missing = np.isnan(values)
        return cls(np.sort(values, axis=0), (~missing).sum(axis=0), missing.nonzero())

    def read(self, quantiles: np.ndarray) -> np.ndarray:
        """Return the group's values at these quantiles, with its gaps."""
        places = (quantiles * self.n_known).astype(np.intp)
        values = self.ordered.take(
            places * len(self.n_known) + np.arange(places.shape[1])
        )
        values[self.gaps] = np.nan
        return values


@dataclass(frozen=True)
class MovableRows:
    """All rows. The `coarse` columns have ties or gaps, and latent `quantiles`."""

    values: np.ndarray
    coarse: np.ndarray
    quantiles: np.ndarray
    scales: list[GroupScale]

    @classmethod
    def of(
        cls, values: np.ndarray, groups: np.ndarray, rng: Generator
    ) -> "MovableRows":
        members = [groups == code for code in range(groups.max() + 1)]
        lower, upper = np.empty((2, *values.shape))
        coarse = np.zeros(values.shape[1], dtype=bool)
        for rows in members:
            lower[rows], upper[rows] = _quantile_intervals(values[rows])
            coarse |= (upper[rows] - lower[rows]).max(axis=0) > 1.5 / rows.sum()
        columns = np.flatnonzero(coarse)
        quantiles = _draw_quantiles(lower + _INSET, upper - _INSET, columns, rng)
        scales = [GroupScale.of(values[rows].take(columns, axis=1)) for rows in members]
        return cls(values, columns, quantiles.take(columns, axis=1), scales)

    def as_group(self, rows: np.ndarray, group: int) -> np.ndarray:
        """Return these rows as they would be recorded in a group of the same size.

        A group's own rows, in their order, come back unchanged.
        """
        recorded = self.scales[group].read(self.quantiles[rows])
        if len(self.coarse) == self.values.shape[1]:
            return recorded
        values = self.values[rows]
        values[:, self.coarse] = recorded
        return values


def _quantile_intervals(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the shares of each column that are below a cell, and not above it."""
    missing = np.isnan(values)
    filled, n_known = np.where(missing, np.inf, values), (~missing).sum(axis=0)
    below = (rankdata(filled, method="min", axis=0) - 1) / n_known
    not_above = rankdata(filled, method="max", axis=0) / n_known
    return np.where(missing, 0, below), np.where(missing, 1, not_above)


def _draw_quantiles(
    lower: np.ndarray, upper: np.ndarray, columns: np.ndarray, rng: Generator
) -> np.ndarray:
    """Draw each cell's quantile within its interval, given the rest of its row.

    The model is one Gaussian copula for all groups. A Gibbs sampler draws the latent
    values of `columns` from truncated normal distributions, and their correlations are
    estimated again after each sweep (compare Hoff, Ann. Appl. Stat. 1, 2007).
    """
    n, p = lower.shape
    quantiles = rng.uniform(lower, upper)
    if p > min(n, _MAX_REGRESSORS) or not len(columns):
        return quantiles
    latent, bounds = ndtri(quantiles), ndtri([lower.T, upper.T])
    for _ in range(_N_SWEEPS):
        correlation = correlation_matrix(standardize(latent)[0])
        precision = invert(shrink(correlation, p / (n + p)))
        for j in columns:
            mean = latent[:, j] - latent @ precision[j] / precision[j, j]
            deviation = precision[j, j] ** -0.5
            drawn = ndtri(rng.uniform(*ndtr((bounds[:, j] - mean) / deviation)))
            latent[:, j] = np.clip(mean + deviation * drawn, *bounds[:, j])
    return ndtr(latent)
