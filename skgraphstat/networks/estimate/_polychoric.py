"""Polychoric and polyserial correlations, by the two-step method of Olsson (1979).

An ordinal column is taken to be a standard normal variable cut at thresholds. The
thresholds come from the column's own frequencies. Each correlation then maximises the
likelihood of the rows where both of its columns are known.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, owens_t

# This many levels admit a scale from 0 to 10.
MAX_LEVELS = 11
# This stands for an infinite threshold: the normal tail beyond it is under 1e-18.
_FAR = 9.0
_LARGEST_CORRELATION = 0.9999
_TOLERANCE = 1e-5
# Rounding error swamps a cell's probability below this.
_LEAST_PROBABILITY = 1e-14
# The contingency tables that are solved together have about this many cells in all.
_CELLS_PER_BATCH = 2**18

# A function of some problems' positions and correlations, which returns the slope of
# each one's log-likelihood and its Fisher information.
Slopes = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def ordinal_columns(values: np.ndarray) -> np.ndarray:
    """Tell which columns have few distinct values, most of which are repeated."""
    n_levels = 1 + (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0)
    return n_levels <= np.minimum(MAX_LEVELS, np.isfinite(values).sum(axis=0) / 2)


@dataclass(frozen=True)
class OrdinalItems:
    """Ordinal columns as level numbers, which are -1 in a missing cell.

    Level k of item i lies between ``thresholds[i, k]`` and ``thresholds[i, k + 1]``.
    """

    levels: np.ndarray
    thresholds: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "OrdinalItems":
        levels = np.full(values.shape, -1)
        thresholds = np.full((values.shape[1], MAX_LEVELS + 1), _FAR)
        thresholds[:, 0] = -_FAR
        for item, column in enumerate(values.T):
            known = ~np.isnan(column)
            distinct, counts = np.unique(column[known], return_counts=True)
            levels[known, item] = np.searchsorted(distinct, column[known])
            thresholds[item, 1 : len(counts)] = ndtri(
                counts.cumsum()[:-1] / known.sum()
            )
        return cls(levels, thresholds[:, : max(levels.max(), 1) + 2])

    def latent_means(self) -> np.ndarray:
        """Return the mean of the normal variable within each cell's level."""
        shares = np.maximum(np.diff(ndtr(self.thresholds)), _LEAST_PROBABILITY)
        means = -np.diff(_density(self.thresholds)) / shares
        cells = means[np.arange(len(means)), self.levels]
        return np.where(self.levels < 0, np.nan, cells)


def polychoric(items: OrdinalItems, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the correlations among the items, and the information about each."""
    p, k = items.thresholds.shape[0], items.thresholds.shape[1] - 1
    indicators = (items.levels[:, :, None] == np.arange(k)).reshape(-1, p * k)
    indicators = indicators.astype(
        np.float32 if len(indicators) < 2**24 else np.float64
    )
    results = np.zeros((2, p, p))
    step = max(_CELLS_PER_BATCH // (p * k * k), 1)
    for top in range(0, p - 1, step):
        counts = indicators[:, top * k : (top + step) * k].T @ indicators[:, top * k :]
        counts = counts.reshape(-1, k, p - top, k)
        i, j = np.triu_indices(len(counts), 1, p - top)
        tables = _fill_empty_corner(counts[i, :, j].astype(np.float64))
        i, j = i + top, j + top
        slopes = _table_slopes(tables, items.thresholds[i], items.thresholds[j])
        results[:, i, j] = results[:, j, i] = _maximize(slopes, start[i, j])
    np.fill_diagonal(results[0], 1)
    return results[0], results[1]


def polyserial(
    items: OrdinalItems, item: int, continuous: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return one item's correlations with standardised columns, and the information."""
    levels = items.levels[:, item]
    continuous, levels = continuous[levels >= 0].T, levels[levels >= 0]
    known, continuous = ~np.isnan(continuous), np.nan_to_num(continuous)
    cuts = items.thresholds[item, np.stack([levels, levels + 1])][:, None]
    cuts = np.where(np.abs(cuts) < _FAR, cuts, cuts * 1e3)

    def slopes(which: np.ndarray, r: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x, r = continuous[which], r[:, None]
        spread = np.sqrt(1 - r * r)
        z = (cuts - r * x) / spread
        # The difference is taken in the nearer tail, where it is not lost to rounding.
        side = np.where(z[0] > 0, -1, 1)
        share = np.maximum(side * np.diff(ndtr(side * z), axis=0)[0], 1e-300)
        change = np.diff(_density(z) * (r * cuts - x), axis=0)[0] / spread**3
        scores = known[which] * change / share
        return scores.sum(axis=1), np.einsum("ij,ij->i", scores, scores)

    return _maximize(slopes, start)


def _maximize(slopes: Slopes, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find where each slope is 0, by Fisher scoring inside a shrinking bracket."""
    r = np.clip(start, -0.9, 0.9)
    high = np.full(len(r), _LARGEST_CORRELATION)
    low, last_step, information = -high, 2 * high, np.zeros(len(r))
    which = np.arange(len(r))
    while len(which):
        here = r[which]
        slope, information[which] = slopes(which, here)
        low[which] = np.where(slope > 0, here, low[which])
        high[which] = np.where(slope < 0, here, high[which])
        step = slope / np.maximum(information[which], 1e-100)
        # Bisection takes over from a step that leaves the bracket or shrinks slowly.
        good = (low[which] <= here + step) & (here + step <= high[which])
        good &= np.abs(step) <= last_step[which] / 2
        step = np.where(good, step, (low[which] + high[which]) / 2 - here)
        r[which], last_step[which] = here + step, np.abs(step)
        which = which[np.abs(step) > _TOLERANCE]
    return r, information


def _fill_empty_corner(tables: np.ndarray) -> np.ndarray:
    """Move up to half a row into the empty cell of a 2 x 2 table, keeping its margins.

    Such a table would otherwise have a correlation of 1 or -1, however few its rows.
    """
    corner = tables[:, :2, :2]
    n = tables.sum(axis=(1, 2))
    binary = corner.sum(axis=(1, 2)) == n
    expected = corner.sum(axis=2)[:, :, None] * corner.sum(axis=1)[:, None]
    wanted = (
        (corner == 0) * np.minimum(expected / np.maximum(n, 1)[:, None, None], 1) / 2
    )
    signs = np.array([[1, -1], [-1, 1]])
    direction = np.sign((wanted * signs).sum(axis=(1, 2)))
    corner += (binary * direction * wanted.max(axis=(1, 2)))[:, None, None] * signs
    return tables


def _table_slopes(tables: np.ndarray, first: np.ndarray, second: np.ndarray) -> Slopes:
    """Return the slopes for contingency tables whose margins have these thresholds."""
    # Owen's formula divides by the thresholds, so one of exactly 0 is moved a little.
    first, second = (np.where(x == 0, 1e-12, x) for x in (first, second))
    n = tables.sum(axis=(1, 2))

    def slopes(which: np.ndarray, r: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        h, k, r = first[which, :, None], second[which, None], r[:, None, None]
        spread = np.sqrt(1 - r * r)
        below = np.minimum(ndtr(h), ndtr(k))  # This is right if either is infinite.
        h, k = h[:, 1:-1], k[:, :, 1:-1]
        given_h, given_k = (k - r * h) / spread, (h - r * k) / spread
        below[:, 1:-1, 1:-1] = (
            (ndtr(h) + ndtr(k) - (h * k < 0)) / 2
            - owens_t(h, given_h / h)
            - owens_t(k, given_k / k)
        )
        # The derivative of the distribution function in r is the density.
        density = np.zeros(below.shape)
        density[:, 1:-1, 1:-1] = _density(h) * _density(given_h) / spread
        shares, changes = (np.diff(np.diff(x, axis=1)) for x in (below, density))
        scores = changes / np.maximum(shares, _LEAST_PROBABILITY)
        slope = np.einsum("tij,tij->t", tables[which], scores)
        # A row in a cell that is all but impossible shows that r is too extreme.
        impossible = ((shares < _LEAST_PROBABILITY) & (tables[which] > 0)).any(
            axis=(1, 2)
        )
        slope = np.where(impossible, -r.ravel() * 1e100, slope)
        return slope, n[which] * np.einsum("tij,tij->t", changes, scores)

    return slopes


def _density(z: np.ndarray) -> np.ndarray:
    return np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
