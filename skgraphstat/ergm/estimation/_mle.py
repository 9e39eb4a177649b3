"""Maximum likelihood: exact if pairs are independent, and otherwise by Monte Carlo."""

from dataclasses import replace

import numpy as np
from numpy.random import SeedSequence

from ..._runtime import child_seed
from .._errors import SeparationError
from .._model import BoundERGM
from ..formula._arguments import abridged
from ._design import DyadDesign, build_design, build_move_design
from ._logistic import (
    ERGMEstimate,
    extreme_signs,
    fit_logistic,
    with_constants,
    with_extremes,
)
from ._mcmle import MAX_FITTED_TIES, MCMLESettings, MonteCarloFit
from ._mple import fit_roughly, ridge
from ._path_sampling import path_loglik
from ._phases import LONG_CHAINS, PhaseSearch


def fit_exactly(model: BoundERGM, start: ERGMEstimate, alpha: float) -> ERGMEstimate:
    """Fit a dyad-independent model, whose unobserved pairs simply drop out."""
    design = build_design(model, model.network.edges)
    penalty, start = ridge(model, alpha), with_constants(model, design, start)
    start = with_extremes(model, start, extreme_signs(model, design) * (penalty == 0))
    return fit_logistic(model, design, start, penalty)


def fit_monte_carlo(
    model: BoundERGM,
    start: ERGMEstimate,
    settings: MCMLESettings,
    seed: SeedSequence,
    targets: np.ndarray | None = None,
) -> tuple[ERGMEstimate, np.ndarray]:
    """Return the estimate, and the last chains' statistics less the observed ones.

    With `targets`, the network is a stand-in, and `start` is the submodel's fit.
    """
    network, space = model.network, model.network.space
    if len(network.edges) > MAX_FITTED_TIES:
        raise ValueError(
            f"The graph has {len(network.edges):,} ties, and the limit for the Monte "
            f"Carlo MLE is {MAX_FITTED_TIES:,}. Use method='mple'."
        )
    if space.conserved:
        design = build_move_design(model, child_seed(seed, 2))
    else:
        design = build_design(model, network.edges)
    start = with_constants(model, design, start)
    held = ~start.free & ~model.is_offset & np.isfinite(start.theta)
    if targets is None:
        start = with_extremes(model, start, _certain_extremes(model, design))
    if not start.free.any():
        if held.any():
            raise ValueError(
                f"The constraints hold the statistics {abridged(model.names[held])} "
                "constant, which leaves nothing to estimate. Add a term that can vary."
            )
        raise ValueError(
            f"None of {abridged(model.names)} has a finite coefficient to estimate. "
            "Add a term such as edges; or, to simulate from given coefficients, use "
            "sample."
        )
    dependent = model.is_dependent
    zeroed = np.where(dependent, 0.0, start.theta)
    estimated = start.free & ~dependent & (targets is None)
    if space.is_dependent:  # no submodel has an exact likelihood
        rough_start = ERGMEstimate(zeroed, estimated & (not space.conserved))
        theta = fit_roughly(model, design, rough_start).theta
        size, uniform = network.n_observed, np.zeros(len(theta))
        submodel = ERGMEstimate(uniform, estimated, loglik=0.0, n_pairs=size)
    else:
        submodel = fit_logistic(model, design, ERGMEstimate(zeroed, estimated))
        theta = submodel.theta
    safe = np.where(dependent, start.theta, theta)

    fit = MonteCarloFit(model, design, start, targets, settings, child_seed(seed, 0))
    starts = [safe]
    if targets is None:
        fit.separated = _find_separation(model, design, start)
        # A separated pseudo-likelihood gives a start where the chains would not move.
        if not fit.separated:
            rough, halfway = fit_roughly(model, design, start).theta, safe.copy()
            halfway[start.free] = (safe[start.free] + rough[start.free]) / 2
            starts = [rough, halfway, safe]
    for chains_are_long in (False, True):
        estimate = fit.run(starts)
        if not estimate.converged:
            break
        loglik, error = path_loglik(fit, estimate, submodel, child_seed(seed, 1))
        estimate = replace(estimate, loglik=loglik, loglik_error=error)
        phases = PhaseSearch(fit, design, estimate, child_seed(seed, 3))
        if chains_are_long or not phases.needs_longer_chains:
            estimate = phases.verdict(chains_are_long=chains_are_long)
            break
        fit.lengthen(LONG_CHAINS)
        starts = [estimate.theta]
    estimate = replace(estimate, n_pairs=submodel.n_pairs)
    samples, observed = fit.point.samples, fit.point.observed
    if len(samples) > 1:
        observed = samples[1].kept.mean(axis=(0, 1))
    return estimate, samples[0].kept - observed


def _find_separation(
    model: BoundERGM, design: DyadDesign, start: ERGMEstimate
) -> SeparationError | None:
    if not len(model.network.missing):
        linear = replace(start, free=start.free & ~model.is_decay)
        try:
            fit_logistic(model, design, linear)
        except SeparationError as error:
            return error
    return None


def _certain_extremes(model: BoundERGM, design: DyadDesign) -> np.ndarray:
    """Keep the extremes that hold among all graphs, not just those one tie away."""
    network = model.network
    state = model.load(network.edges)
    is_zero = model.is_count & (np.abs(state.statistics) < 1e-9)
    if is_zero.any():  # an unobserved tie might have made the count positive
        is_zero &= (state.changes(network.missing) < 1e-9).all(axis=0)
    signs = extreme_signs(model, design)
    independent = ~model.is_dependent & (not network.space.is_dependent)
    return signs * (independent | is_zero & (signs < 0))
