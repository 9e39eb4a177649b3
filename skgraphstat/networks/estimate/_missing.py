"""Gaussian models of rows with missing cells: conditional means, likelihood and EM.

With T the precision matrix and M a row's missing cells, those cells have covariance
``inv(T[M, M])`` given the others. So each row costs only the inverse of a matrix as
large as its number of gaps, and rows with equally many gaps are handled in one stack.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._linalg import invert, log_determinant

# A stack of rows has at most about this many numbers in each of its arrays.
_STACK_SIZE = 2**21
# EM stops when no covariance changes by more than this share of a standard error.
_EM_TOLERANCE = 1e-3
_EM_MAX_ITER = 1000
# This is added to the variances, so that EM can go on when columns are collinear.
_RIDGE = 1e-8


@dataclass(frozen=True)
class GapStack:
    """Rows that have equally many missing cells, and those cells' columns."""

    rows: np.ndarray
    columns: np.ndarray

    def covariances(self, precision: np.ndarray) -> np.ndarray:
        """Return the covariance matrix of each row's gaps, given its other cells."""
        return np.linalg.inv(precision[self.columns[:, :, None], self.columns[:, None]])


def gap_stacks(missing: np.ndarray) -> Iterator[GapStack]:
    """Group the incomplete rows by their number of missing cells."""
    n_gaps = missing.sum(axis=1)
    for count in np.unique(n_gaps[n_gaps > 0]):
        rows = np.flatnonzero(n_gaps == count)
        step = max(_STACK_SIZE // (count * missing.shape[1]), 1)
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            yield GapStack(part, np.nonzero(missing[part])[1].reshape(-1, count))


def _fill(
    centred: np.ndarray, pull: np.ndarray, stack: GapStack, covariances: np.ndarray
) -> None:
    """Write the gaps' conditional means. `pull` is the known cells times precision."""
    cells = stack.rows[:, None], stack.columns
    centred[cells] = -np.einsum("rij,rj->ri", covariances, pull[cells])


def complete_rows(
    centred: np.ndarray, precision: np.ndarray
) -> tuple[np.ndarray, float]:
    """Replace each NaN by its conditional mean.

    Also return the sum of the log determinants of the gaps' conditional covariances.
    """
    missing = np.isnan(centred)
    filled, log_volume = np.where(missing, 0, centred), 0.0
    pull = filled @ precision
    for stack in gap_stacks(missing):
        covariances = stack.covariances(precision)
        _fill(filled, pull, stack, covariances)
        log_volume += np.linalg.slogdet(covariances)[1].sum()
    return filled, log_volume


def mean_log_likelihood(centred: np.ndarray, precision: np.ndarray) -> float:
    """Return the mean over rows of the log density of their known cells."""
    filled, log_volume = complete_rows(centred, precision)
    distance = np.vdot(filled @ precision, filled)
    constant = np.isfinite(centred).sum() * np.log(2 * np.pi)
    total = log_volume - distance - constant
    return float(log_determinant(precision) + total / len(centred)) / 2


def leave_one_out_means(centred: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Return each cell's conditional mean given the other known cells of its row."""
    missing, filled = np.isnan(centred), complete_rows(centred, precision)[0]
    own = np.where(missing, np.inf, known_precisions(missing, precision))
    return filled - filled @ precision / own


def known_precisions(missing: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Return each cell's precision given the other known cells of its row.

    It is 0, but for rounding, in a missing cell.
    """
    diagonals = np.tile(precision.diagonal(), (len(missing), 1))
    for stack in gap_stacks(missing):
        links = precision[stack.columns]
        lost = np.einsum("rij,rij->rj", stack.covariances(precision) @ links, links)
        diagonals[stack.rows] -= lost
    return diagonals


@dataclass(frozen=True)
class GaussianMoments:
    """A mean and covariance matrix, and whether the search for them converged."""

    mean: np.ndarray
    covariance: np.ndarray
    converged: bool = True


def expectation_maximization(X: np.ndarray, missing: np.ndarray) -> GaussianMoments:
    """Maximise the Gaussian likelihood of the known cells of standardised columns.

    X is 0 where it is `missing`. Each cycle takes two EM steps and extrapolates along
    them (SQUAREM: Varadhan and Roland, 2008), since plain EM is slow with many gaps.
    """
    p = X.shape[1]
    n_gaps = missing.sum(axis=1)
    partly = (n_gaps > 0) & (n_gaps < p)
    whole, X, missing = X[n_gaps == 0], X[partly], missing[partly]
    n = len(whole) + len(X)
    whole_sum, whole_scatter = whole.sum(axis=0), whole.T @ whole
    stacks = list(gap_stacks(missing))

    def step(moments: np.ndarray) -> np.ndarray:
        """Update an array whose first row is the mean, and the rest the covariance."""
        mean, precision = moments[0], invert(moments[1:] + _RIDGE * np.eye(p))
        filled = np.where(missing, 0, X - mean)
        pull, spread = filled @ precision, np.zeros(p * p)
        for stack in stacks:
            covariances = stack.covariances(precision)
            _fill(filled, pull, stack, covariances)
            cells = stack.columns[:, :, None] * p + stack.columns[:, None]
            spread += np.bincount(cells.ravel(), covariances.ravel(), p * p)
        filled += mean
        mean = (whole_sum + filled.sum(axis=0)) / n
        scatter = whole_scatter + filled.T @ filled + spread.reshape(p, p)
        return np.vstack([mean, (scatter + scatter.T) / (2 * n) - np.outer(mean, mean)])

    moments = np.vstack([np.zeros(p), (whole_scatter + X.T @ X) / n])
    np.fill_diagonal(moments[1:], 1)
    for _ in range(_EM_MAX_ITER // 2):
        once = step(moments)
        twice = step(once)
        if np.abs(twice - once).max() < _EM_TOLERANCE / np.sqrt(n):
            return GaussianMoments(twice[0], twice[1:])
        change, bend = once - moments, twice - 2 * once + moments
        reach = np.clip(np.linalg.norm(change) / np.linalg.norm(bend), 1, 10)
        moments = moments + 2 * reach * change + reach**2 * bend
        # An extrapolation may not take the matrix much nearer to being singular.
        if np.linalg.eigvalsh(moments[1:] - twice[1:] / 2)[0] <= 0:
            moments = twice
    return GaussianMoments(twice[0], twice[1:], converged=False)
