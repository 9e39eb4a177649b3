"""A check that counts vary about as much as a fitted Poisson model says."""

import math

import numpy as np

from ._graph import HIDDEN, TIES, SBMGraph

# Counts are overdispersed if their variance exceeds the model's by this factor, and by
# this many standard errors. A smaller excess seldom adds a block.
LEAST_RATIO, STANDARD_ERRORS = 1.5, 3


def overdispersion(
    network: SBMGraph, labels: np.ndarray, rates: np.ndarray
) -> float | None:
    """Return the sum of squared residuals over that of the means, if it is too high."""
    indptr, indices, channels, activity = network.rows
    n_nodes, end = network.n_nodes, indptr[network.n_nodes]
    sources = np.repeat(np.arange(n_nodes), np.diff(indptr[: n_nodes + 1]))
    targets, counts = indices[:end], channels[TIES, :end]
    pair_rates = rates[labels[sources], labels[targets]]
    means = activity[0, sources] * activity[-1, targets] * pair_rates
    sent, received = (np.bincount(labels, activity[side] ** 2) for side in (0, -1))
    own = activity[0] * activity[-1] * rates[labels, labels]
    squared_means = sent @ rates**2 @ received - own @ own
    if len(channels) > HIDDEN:
        squared_means -= ((channels[HIDDEN, :end] * pair_rates) ** 2).sum()
    return excess_variance(counts, means, squared_means, n_copies=3 - network.n_sides)


def excess_variance(
    counts: np.ndarray, means: np.ndarray, squared_means: float, n_copies: int = 1
) -> float | None:
    """Return the variance ratio if it is too high, from the edges' counts and means.

    `squared_means` is a sum over all pairs. Each pair is listed `n_copies` times.
    """
    total = counts.sum()
    if total == 0:
        return None
    ratio = (counts @ counts - 2 * counts @ means + squared_means) / total
    error = math.sqrt(n_copies * (total + 2 * max(squared_means, 0))) / total
    return (
        float(ratio) if ratio > max(LEAST_RATIO, 1 + STANDARD_ERRORS * error) else None
    )
