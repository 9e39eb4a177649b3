"""The log-likelihood of a dependent model, by path sampling.

Along a path of coefficients from the dyad-independent submodel, whose likelihood is
exact, the log-likelihood's slope is the path's direction times the observed statistics
less their mean. Gauss-Legendre quadrature sums the slopes, and draws go to the points
where they reduce the error most.

Under a constraint that makes pairs dependent, the path starts at zero coefficients, and
the log-likelihood is relative to theirs.
"""

import numpy as np
from numpy.random import SeedSequence

from ..._runtime import child_seed
from .._model import HUGE
from ..sampling._chains import (
    ChainSample,
    TieSampler,
    autocorrelation_times,
    grow,
    start_chains,
)
from ._logistic import ERGMEstimate
from ._mcmle import MonteCarloFit

_N_POINTS = 10
_LEAST_ERROR = 0.12  # the error aimed for, at an effective size of 1,000
_RELATIVE_ERROR = 0.02  # times the root of the gain, if larger; keeps the work linear
_PILOT_SIZE = 12
_PILOT_STEPS = 8000  # so few that they cost no more than setting a chain up
_MAX_ROUNDS = 4


def path_loglik(
    fit: MonteCarloFit,
    estimate: ERGMEstimate,
    submodel: ERGMEstimate,
    seed: SeedSequence,
) -> tuple[float, float]:
    """Return the log-likelihood at the estimate, and its Monte Carlo standard error."""
    model = fit.model.at(estimate.theta)
    observed = model.load(model.network.edges).statistics
    first, last = model.natural(submodel.theta), model.natural(estimate.theta)
    span, signs = last - first, np.sign(last)
    endless = np.abs(span) >= HUGE  # an infinite coefficient grows as -2 log(1 - t)
    times, weights = np.polynomial.legendre.leggauss(_N_POINTS)

    guard = not model.network.space.is_dependent  # its uniform graphs may be dense
    samples, directions, constant = [], [], submodel.loglik
    for point, (t, weight) in enumerate(zip((times + 1) / 2, weights / 2, strict=True)):
        coef = np.where(endless, -2 * np.log1p(-t) * signs, first + t * span)
        direction = weight * np.where(endless, 2 / (1 - t) * signs, span)
        for k, earlier in enumerate(fit.point.samples):
            ties = earlier.chains[point % len(earlier.chains)].ties
            sampler = TieSampler.at(model, earlier.sampler.proposer, coef, guard)
            chains = start_chains(ties, child_seed(seed, point, k), 1)
            memory = sampler.sweep + t**2 * earlier.memory
            samples.append(ChainSample(sampler, chains, memory))
            directions.append(direction if k else -direction)
        if len(fit.proposers) == 1:
            constant += direction @ observed

    sizes = np.array([max(_PILOT_SIZE, _PILOT_STEPS / s.memory) for s in samples])
    budget = 25 * fit.pilot_budget
    for _ in range(_MAX_ROUNDS):
        targets = list(zip(samples, sizes, strict=True))
        budget -= grow(targets, budget, fit.settings.n_jobs)
        means, variances = np.transpose(list(map(_slope, samples, directions)))
        loglik = constant + means.sum()
        gain = abs(loglik - submodel.loglik)
        allowed = max(_LEAST_ERROR**2, _RELATIVE_ERROR**2 * gain)
        allowed *= 1000 / fit.settings.effective_size
        if variances.sum() <= allowed:
            break
        # Neyman allocation: each point's steps are proportional to its standard
        # deviation per step.
        steps = np.array([sample.n_steps for sample in samples])
        spreads = np.sqrt(variances * steps)
        growth = spreads * spreads.sum() / (0.95 * allowed) / steps
        sizes = np.minimum(growth, 8) * [sample.effective_size for sample in samples]
    return float(loglik), float(np.sqrt(variances.sum()))


def _slope(sample: ChainSample, direction: np.ndarray) -> tuple[float, float]:
    """Return the mean of the statistics along a direction, and that mean's variance."""
    values = sample.kept @ direction
    tau = autocorrelation_times(values[..., None])[0]
    return values.mean(), values.var() * tau / values.size
