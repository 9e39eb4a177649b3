"""Fit a model to target statistics, with no observed ties.

The likelihood depends on a graph only through its statistics. So the dyad-independent
terms are fitted exactly to their targets, and a graph drawn from that submodel stands
in for the observed one: the chains start there, and aim at the targets.
"""

from dataclasses import replace

import numpy as np
from numpy.random import SeedSequence
from scipy.special import expit

from .._constraints import with_network
from .._errors import SeparationError
from .._model import BoundERGM
from ..formula._arguments import abridged
from ..sampling._chains import TieSampler, proposer_for, start_chains
from ._design import DyadDesign, build_design
from ._logistic import (
    ERGMEstimate,
    fit_logistic,
    open_rows,
    whitening,
    with_constants,
    with_extremes,
)

_SWEEPS = 20  # in which a chain from the empty graph reaches a typical one


def draw_stand_in(
    model: BoundERGM, start: ERGMEstimate, targets: np.ndarray, seed: SeedSequence
) -> tuple[BoundERGM, ERGMEstimate]:
    """Return the model on a graph drawn from the submodel, and that submodel's fit."""
    if model.is_decay.any():
        raise ValueError(
            "A statistic has no target until its decay is known. Fix every decay, as "
            "in gwesp(0.5, fixed=TRUE)."
        )
    network, space = model.network, model.network.space
    model = with_network(model, replace(network, missing=network.missing[:0]))
    if (
        not np.isfinite(targets[start.free]).all()
        or (targets[model.is_count] < 0).any()
    ):
        raise ValueError("target_stats must be finite, and no count can be negative.")
    absent = -1 * (model.is_count & (targets == 0))
    if space.conserved:  # the given graph's ties say what is fixed
        start = with_extremes(model, start, absent)
        return _with_draw(model, start, len(network.free_edges), seed), start

    unbounded = model.network.restricted(replace(space, bounds=None))
    design = build_design(with_network(model, unbounded), network.fixed_edges)
    start = with_constants(model, design, start, among=~model.is_dependent)
    start = with_extremes(model, start, absent)
    zeroed = np.where(model.is_dependent, 0.0, start.theta)
    independent = ERGMEstimate(zeroed, start.free & ~model.is_dependent)
    design = open_rows(model, design, independent)[0]
    wanted = targets - model.load(network.fixed_edges).statistics
    try:
        design = _with_sums(model, design, independent.free, wanted)
        submodel = fit_logistic(model, design, independent)
    except SeparationError:
        raise ValueError(
            f"No model has these targets for {abridged(model.names[independent.free])} "
            "as its means: together they are at or past what a graph on these nodes "
            "can have. Check target_stats."
        ) from None
    n_ties = design.pairs @ expit(design.rows @ model.natural(submodel.theta))
    theta = np.where(model.is_dependent, start.theta, submodel.theta)
    start = replace(submodel, theta=theta, free=start.free)
    return _with_draw(model, start, n_ties, seed), start


def _with_sums(
    model: BoundERGM, design: DyadDesign, free: np.ndarray, sums: np.ndarray
) -> DyadDesign:
    """Return the design with fractional ties whose statistics are `sums`."""
    if not free.any():
        return design
    basis = whitening(design.rows[:, free], model.names[free], np.zeros(free.sum()))
    z = design.rows[:, free] @ basis
    shares = z @ np.linalg.solve(z.T * design.pairs @ z, sums[free] @ basis)
    return replace(design, ties=design.pairs * shares)


def _with_draw(
    model: BoundERGM, start: ERGMEstimate, n_ties: float, seed: SeedSequence
) -> BoundERGM:
    network, proposer = model.network, proposer_for(model)
    proposer.expected_ties = n_ties
    sampler = TieSampler.at(model, proposer, start.theta, guard=False)
    ties = proposer.start if network.space.is_dependent else proposer.start[:0]
    (chain,) = start_chains(ties, seed, 1)
    chain, _ = sampler.advance(chain, 1, _SWEEPS * (sampler.sweep + network.n_nodes))
    edges = network.sort(sampler.edges(chain))
    return with_network(model, replace(network, edges=edges))


def with_stand_in_loglik(model: BoundERGM, estimate: ERGMEstimate) -> ERGMEstimate:
    """Return a dyad-independent estimate with the log-likelihood of the stand-in."""
    design = build_design(model, model.network.edges)
    held = replace(estimate, free=np.zeros_like(estimate.free))
    return replace(estimate, loglik=fit_logistic(model, design, held).loglik)


def at_targets(
    model: BoundERGM, estimate: ERGMEstimate, targets: np.ndarray
) -> ERGMEstimate:
    """Turn the stand-in's log-likelihood into that of a graph with these statistics."""
    gaps = targets - model.load(model.network.edges).statistics
    counted = np.isfinite(estimate.theta) & (estimate.theta != 0)
    shift = float(gaps[counted] @ estimate.theta[counted])  # NaN with a finite offset
    phase = None if estimate.phase_loglik is None else estimate.phase_loglik + shift
    return replace(estimate, loglik=estimate.loglik + shift, phase_loglik=phase)
