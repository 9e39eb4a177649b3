"""The Monte Carlo maximum likelihood estimate.

The score is the observed statistics less their mean under the model. With unobserved
pairs, "observed" is their mean given the observed pairs, from a second set of chains.
Fisher scoring within a trust region brings the parameters near the root. There the
sample grows, and is reweighted to find the root, until the Monte Carlo error is small.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import SeedSequence
from scipy.special import softmax

from ..._runtime import child_seed, progress
from .._errors import DegeneracyError, SeparationError, degeneracy
from .._model import BoundERGM
from ..sampling._chains import (
    ChainSample,
    TieSampler,
    autocorrelation_times,
    grow,
    proposer_for,
    start_chains,
)
from ._design import DyadDesign
from ._logistic import ERGMEstimate, open_rows, whitening

MAX_FITTED_TIES = 200_000  # past this a fit would take hours
_SWEEPS_PER_DRAW = 500  # the budget per effective draw; most fits need 5 to 50
_PILOT_SIZE = 48  # effective draws that are enough to choose a scoring step
_FIRST_RADIUS = 3.0  # of the trust region, in standard deviations of the statistics
_MAX_LOG_ODDS = 2.0  # typical change in a pair's log-odds that one step may make
_MAX_DECAY_STEP = 0.5
# Distance from the estimate is measured by the variance of the log importance weights,
# less its Monte Carlo noise.
_NEAR = 0.1  # within this distance, the search stops and the sample grows
_REWEIGHTABLE = 0.7  # beyond this distance, reweighting wastes too much of the sample
_FAR = 9.0  # beyond this distance, even a poor sample shows which way to step
_LINEAR_DECAY = 0.06  # the largest change in a decay that is treated as linear
_JUMP = 10  # statistics that move this many times too far show a phase transition
# The steps that may end in degenerate graphs before the first search gives way to the
# cautious one, and before that gives up.
_MAX_SETBACKS = {False: 4, True: 8}
_MAX_STALLS = 3  # costly steps that may bring the statistics little closer
_LEAST_RADIUS = 0.02  # a search that can move no farther is pressed against a phase
_SPARE_TIES = 1000  # past twice the observed ties; a step that gives more is undone
# The first guess of the autocorrelation time is up to this many steps over a sweep. A
# high guess saves rounds, but spaces the draws too widely for a large graph.
_SPARE_STEPS = 20_000
_FROZEN = 1500  # sweeps of autocorrelation time, from which the chains do not mix
_SLOW = 50  # sweeps of autocorrelation time, from which a step is costly
_LEAST_INFORMATION = 0.02  # the least share of the information that is observed


@dataclass(frozen=True)
class MCMLESettings:
    effective_size: int
    max_iter: int
    n_jobs: int | None
    verbose: int


@dataclass(frozen=True)
class _SampledPoint:
    """The samples at one `theta`: of all pairs, then of the unobserved ones."""

    model: BoundERGM
    theta: np.ndarray
    samples: list[ChainSample]
    observed: np.ndarray


class _LocalScore:
    """The score and information at a point, with the statistics whitened."""

    def __init__(
        self, point: _SampledPoint, free: np.ndarray, basis: np.ndarray
    ) -> None:
        self.point, self.free = point, free
        draws = point.samples[0].kept[..., free]
        given = (
            point.samples[1].kept if point.samples[1:] else point.observed[None, None]
        )
        centre = self.centre = draws.mean(axis=(0, 1))
        draws, given = (draws - centre) @ basis, (given[..., free] - centre) @ basis
        variances, self.axes = np.linalg.eigh(_moments(draws)[1])
        self.is_stuck = variances[0] < 1e-9  # some combination never changed
        self.spreads = np.sqrt(np.maximum(variances, 1e-9))
        self.draws, self.given = (x @ self.axes / self.spreads for x in (draws, given))
        self.to_coef = basis @ self.axes / self.spreads

        self.score, hidden = _moments(self.given)
        self.inverse = _invert(np.eye(len(hidden)) - hidden)
        self.step = self.inverse @ self.score
        self.distance = float(self.step @ self.step)
        self.noise = float(np.square(self.inverse).sum())  # of `distance`, per draw
        self.size = point.samples[0].effective_size

    @property
    def is_near(self) -> bool:
        return not self.is_stuck and self.distance < _NEAR + 2 * self.noise / self.size

    @property
    def is_far(self) -> bool:
        return self.distance > _FAR + 2 * self.noise / self.size

    @property
    def is_slow(self) -> bool:
        sample = self.point.samples[0]
        return sample.memory > _SLOW * sample.sampler.sweep

    def is_closer_than(self, base: "_LocalScore") -> bool:
        """Whether the score has not grown, when measured by the base's information."""
        if base.is_stuck or (self.free != base.free).any():
            return True
        gap = np.linalg.solve(self.to_coef.T, self.score)
        step = base.inverse @ (gap @ base.to_coef)
        return bool(step @ step < base.distance + 1 + 2 * self.noise / self.size)

    def is_stalled_after(self, base: "_LocalScore") -> bool:
        """Whether the chains are slow here, yet the statistics are little closer."""
        return self.is_slow and self.is_far and self.distance > base.distance / 4

    def is_jump_to(self, point: _SampledPoint) -> bool:
        """Whether the statistics moved there far more than a smooth model's could."""
        if self.is_stuck or point.model.is_decay.any():
            return False
        change = point.theta[self.free] - self.point.theta[self.free]
        length = np.linalg.norm(np.linalg.solve(self.to_coef, change))
        shift = point.samples[0].kept.mean(axis=(0, 1))[self.free] - self.centre
        return bool(np.linalg.norm(shift @ self.to_coef) > _JUMP * (1 + length))

    def move(self, step: np.ndarray) -> np.ndarray:
        """Return the parameters after a step."""
        model, theta = self.point.model, self.point.theta.copy()
        change = np.zeros(len(theta))
        change[self.free] = self.to_coef @ step
        theta += change * ~model.is_decay
        slopes = model.jacobian(theta)
        slopes = np.copysign(np.maximum(np.abs(slopes), 1e-12), slopes)
        limit = _MAX_DECAY_STEP
        decays = (change / slopes * model.is_decay).clip(-limit, limit)
        return np.clip(theta + decays, *model.decay_bounds)

    def damped_step(self, radius: float) -> np.ndarray:
        """Return the scoring step, damped where the statistics hardly vary."""
        step = self.step
        for damping in 2.0 ** np.arange(-12, 30):
            if np.linalg.norm(step / self.spreads) <= _MAX_LOG_ODDS:
                break
            step = self.step / (1 + damping / self.spreads**2)
        return step * min(1, radius / max(float(np.linalg.norm(step)), 1e-12))

    def reweight(self) -> ERGMEstimate | None:
        """Solve the importance-weighted score equation, if the sample can."""
        step = np.zeros_like(self.step)
        for _ in range(10):
            weights = [softmax(x @ step) for x in (self.draws, self.given)]
            expected, spread = _moments(self.draws, weights[0])
            observed, hidden = _moments(self.given, weights[1])
            inverse = _invert(spread - hidden)
            step += (update := inverse @ (observed - expected))
            if step @ step > 2 * _REWEIGHTABLE + 4 * self.noise / self.size:
                return None
            if update @ update < 1e-8:
                break
        if update @ update > 1e-8 or np.linalg.eigvalsh(spread)[0] < 0.1:
            return None
        theta = self.move(step)
        to_theta = self.to_coef / self.point.model.jacobian(theta)[self.free, None]
        influence = to_theta @ inverse
        variance = _variance_of_mean(self.draws - expected, influence, weights[0])
        if self.given.shape[1] > 1:
            variance += _variance_of_mean(self.given - observed, influence, weights[1])
        covariance = influence @ to_theta.T
        errors = np.sqrt(variance)
        return ERGMEstimate(theta, self.free, covariance=covariance, mc_error=errors)


def _moments(
    draws: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    flat = draws.reshape(-1, draws.shape[-1])
    shares = np.full(len(flat), 1 / len(flat)) if weights is None else weights.ravel()
    mean = shares @ flat
    return mean, (flat - mean).T * shares @ (flat - mean)


def _invert(information: np.ndarray) -> np.ndarray:
    values, axes = np.linalg.eigh(information)
    return axes / np.maximum(values, _LEAST_INFORMATION) @ axes.T


def _variance_of_mean(gaps: np.ndarray, influence: Any, weights: np.ndarray) -> Any:
    """Return the Monte Carlo variance that a weighted mean gives each parameter."""
    terms = gaps @ influence.T * weights[..., None]
    return np.square(terms).sum(axis=(0, 1)) * autocorrelation_times(terms)


class MonteCarloFit:
    """One search for the estimate. `point` is its last point with a usable sample."""

    point: _SampledPoint
    separated: SeparationError | None = None  # what the pseudo-likelihood found
    n_iter = 0
    has_escaped = False  # whether a chain near the estimate ran to far denser graphs

    def __init__(
        self,
        model: BoundERGM,
        design: DyadDesign,
        start: ERGMEstimate,
        targets: np.ndarray | None,
        settings: MCMLESettings,
        seed: SeedSequence,
    ) -> None:
        self.model, self.free = model, start.free
        self.observed = model.load(model.network.edges).statistics
        if targets is not None:
            self.observed = np.where(np.isnan(targets), self.observed, targets)
        self.settings, self.seed = settings, seed
        self.rows = open_rows(model, design, start)[0].rows
        self.bases: dict[bytes, np.ndarray] = {}
        self.proposers = [proposer_for(model, like_observed=targets is None)]
        if len(model.network.missing):
            self.proposers.append(proposer_for(model, fill=True))
        sweep = 2 * self.proposers[0].expected_ties + 100
        self.budget = _SWEEPS_PER_DRAW * sweep * max(settings.effective_size, 400)
        self.pilot_budget = self.budget / 50
        self.effective_size = settings.effective_size

    def lengthen(self, effective_size: int) -> None:
        """Make later searches draw a sample of this size, if that is larger."""
        factor = max(effective_size / self.effective_size, 1)
        self.effective_size = max(effective_size, self.effective_size)
        self.budget *= factor

    def run(self, starts: list[np.ndarray]) -> ERGMEstimate:
        """Search from the first of `starts` at which the model is not degenerate.

        Bold steps can land where two phases meet, and stall there although the estimate
        is elsewhere. The search then begins again from the last start, which has one
        phase, and takes only steps that bring the statistics closer.
        """
        settings = self.settings
        rounds = range(1, settings.max_iter + 1)
        self.rounds = iter(progress(rounds, settings.verbose, "Monte Carlo MLE"))
        try:
            return self._search(list(starts), cautious=False)
        except DegeneracyError:
            if self.n_iter == settings.max_iter or self.budget <= 0:
                raise
        return self._search(starts[-1:], cautious=True)

    def _search(self, starts: list[np.ndarray], *, cautious: bool) -> ERGMEstimate:
        radius, setbacks, stalls, step = _FIRST_RADIUS, 0, 0, np.zeros(0)
        base: _LocalScore | None = None
        scoring: _LocalScore | None
        theta = starts.pop(0)
        for n_iter in self.rounds:
            self.n_iter, is_near, budget = n_iter, False, self.budget
            try:
                scoring = self._explore(theta, base)
                self._refuse_boundary(scoring.point)
                gain = np.inf if base is None else _gain(base, scoring)
                is_near = scoring.is_near
                estimate, scoring = self._refine(scoring)
                if cautious and base and not scoring.is_closer_than(base):
                    gain = -np.inf
            except DegeneracyError:
                self.has_escaped |= is_near
                is_costly = budget - self.budget >= self.pilot_budget
                stalls += is_costly or bool(base and base.is_slow)
                setbacks, gain, estimate, scoring = setbacks + 1, -np.inf, None, None
                if setbacks >= _MAX_SETBACKS[cautious] or (base is None and not starts):
                    raise
            if estimate and scoring:
                self.point = scoring.point
                return replace(estimate, n_iter=n_iter)
            length = float(np.linalg.norm(step))
            if base and gain > step @ base.score / 3 and length > 0.99 * radius:
                radius *= 2
            elif base and scoring and scoring.is_stalled_after(base):
                stalls += 1
            if gain > -1:
                base = scoring
            elif base is not None:
                radius = length / 3
            if stalls >= _MAX_STALLS or radius < _LEAST_RADIUS:
                raise degeneracy(self.model)
            if self.budget <= 0:
                break
            if base is None:
                theta = starts.pop(0)
            else:
                step = base.damped_step(radius)
                theta = base.move(step)
        return self._give_up(base, setbacks, radius)

    def _explore(self, theta: np.ndarray, base: _LocalScore | None) -> _LocalScore:
        """Draw a small sample at `theta`, with chains that go on from `base`."""
        model, samples = self.model.at(theta), []
        observed = self.observed
        if model.is_decay.any():
            observed = model.load(model.network.edges).statistics
        for k, proposer in enumerate(self.proposers):
            sampler = TieSampler.at(model, proposer, theta)
            limit = int(2 * proposer.expected_ties) + _SPARE_TIES
            sampler = replace(sampler, max_ties=min(sampler.max_ties, limit))
            chains = start_chains(proposer.start, child_seed(self.seed, self.n_iter, k))
            memory = sampler.sweep + min(2.0 * sampler.sweep, _SPARE_STEPS)
            if base is not None:
                earlier = base.point.samples[k]
                memory = min(earlier.memory, 20 * sampler.sweep)
                if not base.is_stuck:
                    pairs = zip(chains, earlier.chains, strict=True)
                    chains = [replace(new, ties=old.ties) for new, old in pairs]
            samples.append(ChainSample(sampler, chains, memory))
        point = _SampledPoint(model, theta, samples, observed)
        size = _PILOT_SIZE + 2 * self.free.sum()
        scoring = self._grow(point, size, self.pilot_budget / 20)
        if base is not None and base.is_jump_to(point):
            raise degeneracy(model)
        if scoring.size < size and not scoring.is_far:
            scoring = self._grow(point, size, self.pilot_budget)
        return scoring

    def _refine(self, scoring: _LocalScore) -> tuple[ERGMEstimate | None, _LocalScore]:
        """Grow the sample while reweighting it can still reach the estimate."""
        target, point = self.effective_size, scoring.point
        if scoring.is_near and scoring.size < 12 * scoring.noise:
            size = min(12 * scoring.noise, target)
            scoring = self._grow(point, size, self.pilot_budget)
        if not scoring.is_near:
            return None, scoring
        while scoring.distance < _REWEIGHTABLE + 2 * scoring.noise / scoring.size:
            estimate = scoring.reweight()
            if estimate is None:
                break
            decays = point.model.is_decay
            drift = np.abs(estimate.theta[decays] - point.theta[decays])
            if (drift > _LINEAR_DECAY * np.maximum(point.theta[decays], 1) ** 2).any():
                break
            variances = np.diag(np.asarray(estimate.covariance))
            excess = target * (np.asarray(estimate.mc_error) ** 2 / variances).max()
            if excess <= 1 and scoring.size >= max(target / 3, _PILOT_SIZE):
                return estimate, scoring
            if self.budget <= 0:
                break
            size = scoring.size * min(max(excess, 1.05), 4)
            scoring = self._grow(point, size, self.pilot_budget)
        return None, scoring

    def _grow(self, point: _SampledPoint, size: float, max_steps: float) -> _LocalScore:
        targets = [(sample, size) for sample in point.samples]
        self.budget -= grow(targets, max_steps, self.settings.n_jobs)
        sample = point.samples[0]
        if sample.memory > _FROZEN * sample.sampler.sweep:
            raise degeneracy(self.model)
        scoring = self._score(point, self.free)
        moved = scoring.move(scoring.step)
        pinned = point.model.is_at_bound(point.theta) & (moved == point.theta)
        return self._score(point, self.free & ~pinned) if pinned.any() else scoring

    def _score(self, point: _SampledPoint, free: np.ndarray) -> _LocalScore:
        if free.tobytes() not in self.bases:
            no_penalty = np.zeros(free.sum())
            basis = whitening(self.rows[:, free], self.model.names[free], no_penalty)
            self.bases[free.tobytes()] = basis
        return _LocalScore(point, free, self.bases[free.tobytes()])

    def _give_up(
        self, base: _LocalScore | None, setbacks: int, radius: float
    ) -> ERGMEstimate:
        if base is None or setbacks > 1 or radius < 0.1:
            raise degeneracy(self.model)
        self.point = base.point
        unknown = ERGMEstimate(base.point.theta, base.free, loglik_error=np.nan)
        return replace(unknown, n_iter=self.n_iter, converged=False)

    def _refuse_boundary(self, point: _SampledPoint) -> None:
        """Raise if the chains confirm that no graph is more extreme than the observed.

        Separation in the pseudo-likelihood proves this only for the graphs that differ
        from the observed one by a single tie.
        """
        if self.separated is not None:
            excess = (point.samples[0].kept - point.observed) @ self.separated.direction
            if excess.max() > 1e-3:
                self.separated = None
            elif (excess > -1e-3).mean() > 0.5:
                raise self.separated


def _gain(before: _LocalScore, after: _LocalScore) -> float:
    """Estimate the rise in log-likelihood between two points, by the trapezoid rule."""
    total = 0.0
    for end in (before, after):
        change = after.point.theta[end.free] - before.point.theta[end.free]
        change *= end.point.model.jacobian(end.point.theta)[end.free]
        total += np.linalg.solve(end.to_coef, change) @ end.score / 2
    return total
