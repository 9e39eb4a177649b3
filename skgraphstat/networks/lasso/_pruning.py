"""Drop the graphical lasso's edges that only make up for its shrinkage of others."""

import numpy as np

from .._linalg import invert, shrink
from ._selection import WeightedEdges, refit_shrinkage


def pruned_penalty(
    S: np.ndarray,
    alpha: float | np.ndarray,
    edges: WeightedEdges,
    n_samples: float,
    gamma: float,
) -> np.ndarray:
    """Return `alpha` as a matrix that forbids every edge which neither end needs.

    Each variable is regressed on its neighbours, with no penalty, and drops the weakest
    while that lowers the regression's extended BIC.
    """
    S = shrink(S, refit_shrinkage(n_samples))
    cost = np.log(n_samples) + 2 * gamma * np.log(len(S))
    kept = np.zeros(S.shape, dtype=bool)
    kept[edges[0], edges[1]] = kept[edges[1], edges[0]] = True
    for variable in np.flatnonzero(kept.any(axis=1)):
        members = np.r_[variable, np.flatnonzero(kept[variable])]
        precision = invert(S[np.ix_(members, members)])
        kept[variable, members[1:]] = _needed(precision, n_samples, cost)
    kept |= kept.T
    np.fill_diagonal(kept, True)
    if np.ndim(alpha):
        kept |= alpha == 0
    return np.where(kept, alpha, np.inf)


def _needed(precision: np.ndarray, n_samples: float, cost: float) -> np.ndarray:
    """Tell which others stay in the regression of the first variable."""
    left = np.arange(1, len(precision))
    while len(left):
        squares = precision[0, left] ** 2 / (precision[0, 0] * precision[left, left])
        if -(n_samples - len(left)) * np.log1p(-squares.min()) > cost:
            break
        weakest = left[squares.argmin()]
        row = precision[weakest]
        precision = precision - np.outer(row, row / row[weakest])  # marginalises it
        left = left[left != weakest]
    return np.isin(np.arange(1, len(precision)), left)
