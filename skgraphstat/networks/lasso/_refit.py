"""Refit the graphical lasso's edges without a penalty, so that they are not shrunk."""

import contextlib
from dataclasses import replace

import numpy as np

from .._linalg import SingularError, shrink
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
