"""Checks that weights vary about their blocks' means as their distribution says.

Where they vary more, the search fits the extreme weights with blocks of their own.
"""

import math

import numpy as np

from ._graph import HIDDEN, MARKS, TIES, SBMGraph

# Counts are overdispersed if their variance exceeds the model's by this factor. Among
# independent counts, false blocks start to appear at about 1.3.
LEAST_RATIO = 1.2
# Residuals have heavy tails above this excess kurtosis, which is that of the Laplace
# distribution. False blocks are rare below it, and real correlations seldom reach it.
LEAST_KURTOSIS = 3
# Either statistic must also exceed its expected value by this many standard errors.
STANDARD_ERRORS = 3


def excess_kurtosis(
    network: SBMGraph, labels: np.ndarray, means: np.ndarray
) -> float | None:
    """Return that of the residuals of Gaussian ties or marks, if it is too high."""
    indptr, indices, channels, _ = network.rows
    n_nodes, end = network.n_nodes, indptr[network.n_nodes]
    sources = np.repeat(labels, np.diff(indptr[: n_nodes + 1]))
    fitted = means[sources, labels[indices[:end]]]
    if network.distribution.marked:
        squares = (channels[MARKS, :end] - fitted)[channels[TIES, :end] > 0] ** 2
        count, second, fourth = network.n_edges, squares.sum(), squares @ squares
    else:
        # Sum as if every pair had the weight 0, and then correct the stored entries.
        sent, received = (
            np.bincount(labels, side) for side in network.activity[[0, -1]]
        )
        n_pairs = np.outer(sent, received) - np.diag(sent) * (network.n_modes == 1)
        observed = 1 - channels[HIDDEN, :end] if len(channels) > HIDDEN else 1
        squares, at_zero = observed * (channels[TIES, :end] - fitted) ** 2, fitted**2
        second = (n_pairs * means**2).sum() + squares.sum() - at_zero.sum()
        fourth = (n_pairs * means**4).sum() + squares @ squares - at_zero @ at_zero
        count = network.n_pairs
    n_values = count * (3 - network.n_sides)  # An undirected pair is stored twice.
    if second <= 1e-6 * n_values:  # The weights are standardised, so this is rounding.
        return None
    kurtosis = n_values * fourth / second**2 - 3
    least = max(LEAST_KURTOSIS, STANDARD_ERRORS * math.sqrt(24 / count))
    return float(kurtosis) if kurtosis > least else None


def overdispersion(
    network: SBMGraph, labels: np.ndarray, rates: np.ndarray, shape: float = math.inf
) -> float | None:
    """Return the ratio of the counts' variance to the model's, if it is too high.

    `shape` is the negative binomial's, and Poisson counts have an infinite one. Pairs
    of blocks with high rates are weighted down, because a few enormous counts that have
    blocks of their own would otherwise hide the variance of all the rest.
    """
    indptr, indices, channels, activity = network.rows
    n_nodes, end = network.n_nodes, indptr[network.n_nodes]
    sources = np.repeat(np.arange(n_nodes), np.diff(indptr[: n_nodes + 1]))
    targets, counts = indices[:end], channels[TIES, :end]
    cells = labels[sources].astype(np.int64) * len(rates) + labels[targets]

    def by_blocks(values: np.ndarray) -> np.ndarray:
        return np.bincount(cells, values, rates.size).reshape(rates.shape)

    exposure = activity[0, sources] * activity[-1, targets]
    sent, received = (np.bincount(labels, activity[side] ** 2) for side in (0, -1))
    own = np.bincount(labels, (activity[0] * activity[-1]) ** 2)
    squared_means = np.outer(sent, received) - np.diag(own)
    if len(channels) > HIDDEN:
        squared_means = squared_means - by_blocks(channels[HIDDEN, :end] ** 2)
    squared_means = np.maximum(squared_means, 0) * rates**2
    squares = by_blocks(counts**2) - 2 * rates * by_blocks(counts * exposure)

    weights, totals = 1 / (1 + rates), by_blocks(counts)
    expected, inflation = np.vdot(weights, totals), 1 + rates / shape
    if expected == 0:
        return None
    ratio = np.vdot(weights / inflation, squares + squared_means) / expected
    noise = np.vdot(weights**2, totals / inflation + (2 + 6 / shape) * squared_means)
    return _too_high(ratio, math.sqrt((3 - network.n_sides) * noise) / expected)


def excess_variance(
    counts: np.ndarray, means: np.ndarray, squared_means: float
) -> float | None:
    """Return the variance ratio if it is too high, from the edges' counts and means.

    `squared_means` is a sum over all pairs.
    """
    total = counts.sum()
    if total == 0:
        return None
    ratio = (counts @ counts - 2 * counts @ means + squared_means) / total
    error = math.sqrt(total + 2 * max(squared_means, 0)) / total
    return _too_high(ratio, error)


def _too_high(ratio: float, error: float) -> float | None:
    least = max(LEAST_RATIO, 1 + STANDARD_ERRORS * error)
    return float(ratio) if ratio > least else None
