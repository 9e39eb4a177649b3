"""Tell a time series from independent rows that have been sorted.

Both look autocorrelated. But sorting by a column leaves only a trend in that column,
and sorting by group leaves only steps at rows that all columns share. The rows count as
sorted if such a pattern fits clearly better than an autoregression, and leaves little
autocorrelation behind. A slow drift under white noise could be either.
"""

import numpy as np
from scipy.fft import dct
from scipy.special import ndtri

from ._autocorrelation import (
    autocorrelations,
    band_powers,
    cosine_coefficients,
    is_time_series,
)
from ._tails import ColumnShapes

# The patterns are fitted to at most this many columns, the most autocorrelated.
_MAX_COLUMNS = 64
_MAX_STEPS = 200
# The first few of many steps explain little, so the search goes at least this far.
_PATIENCE = 20
# A pattern must beat the autoregression's BIC by this much. In doubt the rows are a
# series, since that mistake loses edges and the other invents them.
_CLEAR_LEAD = 10.0
# A pattern explains the rows' order if it leaves less than half of their
# autocorrelation, and less than this. Real groups are seldom in quite random order.
_MOST_LEFT = 0.25
# An autoregression this weak raises a correlation's variance by under 2%.
_NEGLIGIBLE = 0.1
# The choice matters if a series would lose more than this share of the edges.
_MOST_LOST = 0.1
_MANY_EDGES = 20


class RowOrderError(ValueError):
    """The rows could be a time series or sorted samples, and the choice matters."""


def rows_are_series(unit: np.ndarray, values: np.ndarray, shapes: ColumnShapes) -> bool:
    """Resolve ``time_series="auto"``, or raise `RowOrderError`.

    `unit` holds centred columns of length 1, which stand for the table's `values`.
    """
    if not is_time_series(unit, "auto", shapes=shapes):
        return False
    keys = sort_keys(values)
    if keys.mean() > 1 / 2:  # Most columns only rise or fall, as running totals do.
        return True
    X = _most_autocorrelated(unit[:, ~keys])
    most_left = min(_MOST_LEFT, _autocorrelation(X) / 2)

    def explains(residuals: np.ndarray) -> bool:
        scaled = _unit(residuals)
        return _autocorrelation(scaled) < most_left or not is_time_series(
            scaled, "auto"
        )

    if keys.any():
        X = _without_trend(X, unit[:, keys][:, :3])
        if explains(X):
            return False
    X = _unit(X)
    weight = _effective_columns(X)
    series = weight * _autoregression_bic(X)
    steps, without_steps = _fit_steps(X, weight)
    drift, without_drift = _fit_drift(X, weight)
    lead = series - min(steps, drift)
    stepped = lead > _CLEAR_LEAD and steps < drift - _CLEAR_LEAD
    explained = lead > _CLEAR_LEAD and explains(
        without_steps if steps < drift else without_drift
    )
    if explained and stepped:
        return False
    n_edges, n_lost = _edges_at_stake(X, unit.shape[1])
    weak = _autocorrelation(X) < (_MOST_LEFT if lead > _CLEAR_LEAD else _NEGLIGIBLE)
    if n_lost <= _MOST_LOST * n_edges:  # The choice changes the network little.
        return not (n_edges and (explained or weak))
    # A short table with mild autocorrelation fits everything about equally well. It
    # is taken for a series unless that would cost most of a sizeable network.
    mild = _MOST_LEFT < _autocorrelation(X) < 2 * _MOST_LEFT
    undecided = mild and lead > -2 * _CLEAR_LEAD
    undecided &= n_lost > max(n_edges / 2, _MANY_EDGES)
    if explained or stepped or undecided:
        raise RowOrderError(
            "Neighbouring rows resemble each other, as they do both in a time series "
            "and in samples that were sorted, and the network depends on which they "
            "are. Pass time_series=True if the rows are in the order of time, or "
            "time_series=False if they are separate samples."
        )
    return True


def sort_keys(values: np.ndarray) -> np.ndarray:
    """Tell which columns are in order, throughout or within a few runs of rows."""
    changes = np.diff(values, axis=0)
    rises, falls = (changes > 0).sum(axis=0), (changes < 0).sum(axis=0)
    return 10 * np.minimum(rises, falls) < np.maximum(rises, falls)


def _unit(X: np.ndarray) -> np.ndarray:
    return X / np.maximum(np.linalg.norm(X, axis=0), 1e-6)


def _autocorrelation(unit: np.ndarray) -> float:
    """Return the size of the columns' mean autocorrelation, where it peaks."""
    return float(np.abs(autocorrelations(unit).mean(axis=1)).max())


def _most_autocorrelated(unit: np.ndarray) -> np.ndarray:
    strength = np.square(autocorrelations(unit)).sum(axis=0)
    best = np.argsort(-strength, kind="stable")[:_MAX_COLUMNS]
    return unit[:, best[strength[best] >= strength.max() / 10]]


def _without_trend(X: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return the residuals of a cubic regression on each of the keys."""
    design = np.hstack([np.ones((len(X), 1)), keys, keys**2, keys**3])
    return X - design @ np.linalg.lstsq(design, X, rcond=None)[0]


def _effective_columns(X: np.ndarray) -> float:
    """Return how many independent columns the changes from row to row are worth."""
    changes = _unit(np.diff(X, axis=0))
    n, p = changes.shape
    squares = np.square(changes.T @ changes).sum() - p * (p - 1) / n
    return p * p / max(squares, p)


def _bic(
    variances: np.ndarray, lagged: np.ndarray, n_rows: int, n_terms: np.ndarray | int
) -> np.ndarray:
    """Return the average column's BIC under a pattern with so many terms.

    The residuals have these `variances` and `lagged` covariances. They are white noise
    or an autoregression of order 1, whichever is better.
    """
    variances = np.maximum(variances, 1e-12)
    # Many modest terms are better described as random effects, each of which costs
    # one more than the log of the F ratio.
    left = variances.mean(axis=-1)
    ratio = (1 - left) / left * (n_rows - n_terms) / n_terms
    cost = np.minimum(np.log(n_rows), 2 + np.log(np.maximum(ratio, 3)))
    # In a short table the terms overfit by more, as in Hurvich and Tsai's AICc.
    cost *= n_rows / np.maximum(n_rows - n_terms - 2, 1)
    white = n_rows * np.log(variances).mean(axis=-1) + n_terms * cost
    innovations = 1 - np.clip(lagged / variances, 0, 0.999) ** 2
    gain = n_rows * np.log(innovations).mean(axis=-1) + np.log(n_rows)
    return white + np.minimum(gain, 0)


def _squares_and_products(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sums of squares, and of neighbours' products with reflected ends."""
    changes, squares = np.diff(X, axis=0), np.einsum("ij,ij->j", X, X)
    return squares, squares - np.einsum("ij,ij->j", changes, changes) / 2


def _autoregression_bic(X: np.ndarray) -> float:
    """Return the better BIC of the autoregressions of order 1 and 2."""
    first = _squares_and_products(X)[1]
    second = np.einsum("ij,ij->j", X[2:], X[:-2]) + X[0] * X[1] + X[-1] * X[-2]
    left = np.maximum(1 - first**2, 1e-12)
    variances = np.array([left, left - (second - first**2) ** 2 / left])
    return float(_bic(variances, 0 * variances, len(X), np.arange(1, 3)).min())


def _fit_drift(X: np.ndarray, weight: float) -> tuple[float, np.ndarray]:
    """Return the BIC and residuals of the best number of slow cosines."""
    n = len(X)
    coefficients = dct(X, norm="ortho", axis=0)
    counts = np.arange(1, max(n // 8, 1) + 1)
    power = coefficients**2
    lagged = power * np.cos(np.pi * np.arange(n) / n)[:, None]
    left = (x.sum(axis=0) - np.cumsum(x[counts], axis=0) for x in (power, lagged))
    scores = _bic(next(left), next(left), n, counts)
    coefficients[: counts[scores.argmin()] + 1] = 0
    return weight * float(scores.min()), dct(coefficients, 3, norm="ortho", axis=0)


def _fit_steps(X: np.ndarray, weight: float) -> tuple[float, np.ndarray]:
    """Return the BIC and residuals of the best steps, found by binary segmentation."""
    n, residuals = len(X), X.copy()
    splits = {(0, n): _best_split(X)}
    best, best_residuals, best_count = np.inf, X, 0
    for count in range(1, min(n // 3, _MAX_STEPS) + 1):
        start, stop = max(splits, key=splits.__getitem__)
        middle = start + splits.pop((start, stop))[1]
        for first, last in (start, middle), (middle, stop):
            residuals[first:last] -= residuals[first:last].mean(axis=0)
            splits[first, last] = _best_split(residuals[first:last])
        variances, lagged = _squares_and_products(residuals)
        # Choosing the row of a step is worth two parameters, which the columns share.
        placing = 2 * count * np.log(n / count)
        score = weight * float(_bic(variances, lagged, n, count)) + placing
        if score < best:
            best, best_residuals, best_count = score, residuals.copy(), count
        elif count > 2 * best_count + _PATIENCE:
            break
    return best, best_residuals


def _best_split(centred: np.ndarray) -> tuple[float, int]:
    """Return the largest sum of squares that one step explains, and the step's row."""
    n = len(centred)
    if n < 2:
        return -1.0, 0
    sums, before = np.cumsum(centred[:-1], axis=0), np.arange(1, n)
    gains = np.einsum("ij,ij->i", sums, sums) * n / (before * (n - before))
    return float(gains.max()), int(gains.argmax()) + 1


def _edges_at_stake(X: np.ndarray, n_columns: int) -> tuple[int, int]:
    """Count the edges of independent rows, and those that a series would lose."""
    pairs = np.triu_indices(X.shape[1], 1)
    squares = -np.log1p(-np.minimum(np.square(X.T @ X)[pairs], 1 - 1e-16))
    powers = band_powers(cosine_coefficients(X))
    limit = ndtri(0.05 / (n_columns * (n_columns - 1))) ** 2
    clear = squares * (len(X) - 1) > limit
    lost = clear & (squares < limit * (powers @ powers.T)[pairs])
    return int(clear.sum()), int(lost.sum())
