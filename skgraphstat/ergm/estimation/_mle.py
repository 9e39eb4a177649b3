"""Maximum likelihood: exact if pairs are independent, and otherwise by Monte Carlo."""

import warnings
from dataclasses import replace

import numpy as np
from numpy.random import SeedSequence

from ..._runtime import child_seed
from .._errors import DegeneracyError
from .._model import BoundERGM
from ._design import DyadDesign, build_design
from ._logistic import ERGMEstimate, extreme_signs, fit_logistic, with_extremes
from ._mcmle import MAX_FITTED_TIES, MCMLESettings, MonteCarloFit
from ._mple import fit_roughly, ridge
from ._path_sampling import path_loglik


def fit_exactly(model: BoundERGM, start: ERGMEstimate, alpha: float) -> ERGMEstimate:
    """Fit a dyad-independent model, whose unobserved pairs simply drop out."""
    design = build_design(model, model.network.edges)
    penalty = ridge(model, alpha)
    start = with_extremes(model, start, extreme_signs(model, design) * (penalty == 0))
    return fit_logistic(model, design, start, penalty)


def fit_monte_carlo(
    model: BoundERGM, start: ERGMEstimate, settings: MCMLESettings, seed: SeedSequence
) -> tuple[ERGMEstimate, np.ndarray]:
    """Return the estimate, and the last chains' statistics less the observed ones."""
    network = model.network
    if len(network.edges) > MAX_FITTED_TIES:
        raise ValueError(
            f"The graph has {len(network.edges):,} ties, and the limit for the Monte "
            f"Carlo MLE is {MAX_FITTED_TIES:,}. Use method='mple'."
        )
    design = build_design(model, network.edges)
    start = with_extremes(model, start, _certain_extremes(model, design))
    if not start.free.any():
        raise ValueError(
            f"None of {model.names.tolist()} has a finite coefficient to estimate. Add "
            "a term such as edges; or, to simulate from given coefficients, use sample."
        )
    dependent = model.is_dependent
    zeroed = np.where(dependent, 0.0, start.theta)
    independent = ERGMEstimate(zeroed, start.free & ~dependent)
    submodel = fit_logistic(model, design, independent)
    safe = np.where(dependent, start.theta, submodel.theta)
    rough = fit_roughly(model, design, start).theta
    halfway = safe.copy()
    halfway[start.free] = (safe[start.free] + rough[start.free]) / 2

    fit = MonteCarloFit(model, design, start, settings, child_seed(seed, 0))
    # A separated pseudo-likelihood gives a start at which the chains would not move.
    estimate = fit.run([safe] if fit.separated else [rough, halfway, safe])
    if estimate.converged:
        try:
            loglik, error = path_loglik(fit, estimate, submodel, child_seed(seed, 1))
        except DegeneracyError as cause:
            message = f"loglik_, aic_ and bic_ are NaN. Near the estimate: {cause}"
            warnings.warn(message, stacklevel=3)
            loglik = error = np.nan
        estimate = replace(estimate, loglik=loglik, loglik_error=error)
    estimate = replace(estimate, n_pairs=submodel.n_pairs)
    samples, observed = fit.point.samples, fit.point.observed
    if len(samples) > 1:
        observed = samples[1].kept.mean(axis=(0, 1))
    return estimate, samples[0].kept - observed


def _certain_extremes(model: BoundERGM, design: DyadDesign) -> np.ndarray:
    """Keep the extremes that hold among all graphs, not just those one tie away."""
    network = model.network
    state = model.load(network.edges)
    is_zero = model.is_count & (np.abs(state.statistics) < 1e-9)
    if is_zero.any():  # an unobserved tie might have made the count positive
        is_zero &= (state.changes(network.missing) < 1e-9).all(axis=0)
    signs = extreme_signs(model, design)
    return signs * (~model.is_dependent | is_zero & (signs < 0))
