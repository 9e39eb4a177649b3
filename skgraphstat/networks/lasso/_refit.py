"""Revise the graphical lasso's fit without its penalty.

Refitting removes the shrinkage of the chosen edges. Pruning drops the edges that
entered only to compensate for the shrinkage of others.
"""

import contextlib
from dataclasses import replace

import numpy as np

from .._linalg import SingularError, invert, shrink
from ..estimate._estimate import CorrelationEstimate
from ._solver import LassoSolution, LassoSolver, WeightedEdges

# If a variable's residual variance in a refit is below this, the likelihood is taken to
# have no maximum.
_LEAST_RESIDUAL_VARIANCE = 1e-7


def refit_shrinkage(n_samples: float) -> float:
    """Return how far to shrink correlations so that an unpenalised refit exists.

    This is the weight of one extra sample in which no variables are correlated.
    """
    return 1 / (n_samples + 1)


def is_supported(sources: np.ndarray, targets: np.ndarray, max_degree: float) -> bool:
    """Tell whether every subgraph has a node of degree at most `max_degree`.

    That is, the graph's degeneracy is at most `max_degree`. If this holds for a value
    below the rank of the data, the maximum likelihood estimate on the graph exists
    (Gross and Sullivant, Bernoulli 24, 2018).
    """
    while len(sources):
        degrees = np.bincount(np.concatenate([sources, targets]))
        kept = np.minimum(degrees[sources], degrees[targets]) > max_degree
        if kept.all():
            return False
        sources, targets = sources[kept], targets[kept]
    return True


def refit_or_shrink(
    solver: LassoSolver, S: np.ndarray, edges: WeightedEdges, n_samples: float
) -> tuple[LassoSolution, float]:
    """Return the unpenalised refit, and the shrinkage of S that it needed to exist."""
    sources, targets, _ = edges
    if is_supported(sources, targets, n_samples - 2):
        limited = replace(solver, max_iter=min(solver.max_iter, 1000))
        with contextlib.suppress(SingularError):
            exact = limited.refit(S, sources, targets)
            variance = 1 / exact.precision.diagonal().max()
            if exact.converged and variance > _LEAST_RESIDUAL_VARIANCE:
                return exact, 0.0
    amount = refit_shrinkage(n_samples)
    return solver.refit(shrink(S, amount), sources, targets), amount


def pruned_penalty(
    S: np.ndarray,
    alpha: float | np.ndarray,
    edges: WeightedEdges,
    n_samples: float,
    gamma: float,
    estimate: CorrelationEstimate | None,
) -> np.ndarray:
    """Return `alpha` as a matrix that is infinite on all pairs but the needed edges.

    Each variable is regressed on its neighbours without a penalty, and the weakest
    neighbour is dropped for as long as that lowers the regression's extended BIC. An
    edge is needed if it stays in the regression of either of its variables. The
    table's `estimate` gives each pair its own sample size and null distribution.
    """
    S = shrink(S, refit_shrinkage(n_samples))
    search_cost = 2 * gamma * np.log(len(S))
    kept = np.zeros(S.shape, dtype=bool)
    kept[edges[0], edges[1]] = kept[edges[1], edges[0]] = True
    for variable in np.flatnonzero(kept.any(axis=1)):
        members = np.r_[variable, np.flatnonzero(kept[variable])]
        precision = invert(S[np.ix_(members, members)])
        kept[variable, members[1:]] = _needed(
            precision, members, n_samples, search_cost, estimate
        )
    kept |= kept.T
    np.fill_diagonal(kept, True)
    if np.ndim(alpha):
        kept |= alpha == 0
    return np.where(kept, alpha, np.inf)


def _needed(
    precision: np.ndarray,
    members: np.ndarray,
    n_samples: float,
    search_cost: float,
    estimate: CorrelationEstimate | None,
) -> np.ndarray:
    """Tell which predictors of the first member survive backward elimination."""
    sizes, tails, noisy = np.full(len(members), float(n_samples)), None, False
    if estimate is not None:
        sizes, tails = estimate.sample_sizes(members[0])[members], estimate.tails
        noisy = not estimate.uses_em and bool(estimate.noise.any())
    left = np.arange(1, len(precision))
    while len(left):
        r = -precision[0, left] / np.sqrt(precision[0, 0] * precision[left, left])
        n = sizes[left]
        if estimate is not None and noisy:
            weights = estimate.row_weights(precision, members)
            n = np.maximum(n * weights[0] * weights[left], 2)
        freedom = np.maximum(n - len(left), 1e-9)
        gains = -freedom * np.log1p(-r * r)
        if tails is not None:
            r = tails.gaussian_equivalent(r, members[0], members[left], n)
            overstated = gains + freedom * np.log1p(-r * r)
            # The graph's own criterion charges each edge the search cost once more,
            # and it was misled by as much as the gain was overstated.
            gains -= overstated + np.minimum(overstated, search_cost)
        if gains.min() > np.log(n_samples) + search_cost:
            break
        weakest = left[gains.argmin()]
        row = precision[weakest]
        # The Schur complement is the precision matrix without the weakest predictor.
        precision = precision - np.outer(row, row / row[weakest])
        left = left[left != weakest]
    return np.bincount(left, minlength=len(precision))[1:] > 0
