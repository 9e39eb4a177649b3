"""Average marginal effects on the probability of a tie, with delta-method errors."""

import numpy as np
from numpy.random import SeedSequence
from scipy.special import expit

from .._model import BoundERGM
from .._network import PREVIOUS_WAVE, is_transition
from .._prediction import refuse_determined
from ..estimation._design import DyadDesign, build_design
from ..sampling._chains import has_dependence
from ..sampling._simulate import ERGMSimulation, keep_edges
from ..terms.independent._covariates import edgecov

_FILLS = 20  # draws of the unobserved pairs, on which the others' statistics depend


def average_effects(
    model: BoundERGM, theta: np.ndarray, covariance: np.ndarray, seed: SeedSequence
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean derivative of a tie's probability by each change statistic.

    For a pair with the change statistics x and the probability p, the derivative by
    x[k] is theta[k] p (1 - p). The second array holds the standard errors.
    """
    refuse_determined(model.network)
    design, width = _design(model, theta, seed), len(theta)
    rows, coef = design.rows[:, :width], model.natural(theta)
    chances = expit(rows @ coef)
    slopes = chances * (1 - chances)
    finite = np.where(np.isfinite(theta), theta, 0.0)

    # A temporal operator can act only on the pairs that were tied, or were untied.
    states = [getattr(term, "at_risk", None) for term in model.terms]
    effects, gradients = np.zeros(width), np.zeros((width, width))
    for state in set(states):
        weights = design.pairs * (state is None or design.rows[:, -1] == state)
        weights = weights * slopes / max(weights.sum(), 1e-100)
        bends = weights * (1 - 2 * chances) @ rows * model.jacobian(finite)
        own = np.array([other == state for other in states])[model.owners]
        effects[own] = finite[own] * weights.sum()
        gradients[own] = (np.eye(width) * weights.sum() + np.outer(finite, bends))[own]
    stderr = np.sqrt(((gradients @ covariance) * gradients).sum(axis=1))
    effects[np.isinf(theta)] = stderr[np.isinf(theta)] = np.nan
    return effects, stderr


def _design(model: BoundERGM, theta: np.ndarray, seed: SeedSequence) -> DyadDesign:
    """Return the observed pairs' design. That of waves ends with the previous tie."""
    network, graphs = model.network, [model.network.edges]
    if len(network.missing) and has_dependence(model):
        filling = ERGMSimulation(model, theta, seed, None, guard=False, fill=True)
        graphs = filling.map(keep_edges, _FILLS)
    if all(map(is_transition, network.graphs)):
        terms = [*model.terms, edgecov(PREVIOUS_WAVE)]
        model = BoundERGM.bind(terms, network, model.data.levels)
    designs = [build_design(model, edges) for edges in graphs]
    return DyadDesign.stack(designs, average=True)
