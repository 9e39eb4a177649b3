"""The maximum pseudo-likelihood estimate, and its sandwich covariance."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import SeedSequence
from scipy.optimize import minimize
from scipy.special import expit

from ..._runtime import child_seed, progress
from .._constraints import with_network
from .._errors import collinearity, involved
from .._model import BoundERGM
from ..sampling._chains import (
    TieChain,
    TieSampler,
    has_dependence,
    proposer_for,
    start_chains,
)
from ..sampling._simulate import ERGMSimulation
from ._design import DyadDesign, build_design
from ._logistic import (
    ERGMEstimate,
    extreme_signs,
    fit_logistic,
    open_rows,
    with_constants,
    with_extremes,
)
from ._mcmle import MCMLESettings

_PRIOR_PAIRS = 0.02  # pseudo-observations per coefficient, which keep it finite
_ROUNDS = 16  # of drawing and refitting, between two tests of convergence
_FILL_SWEEPS = 10  # between two draws of the unobserved pairs
_SETTLED = 0.5  # two stages agree if they are within this many naive standard errors
_SANDWICH_DRAWS = 400  # a standard error is then good to 4%
_LEAST_SANDWICH_DRAWS = 32  # on a large graph; the error is then about 13%
_SANDWICH_TIES = 1_500_000  # the budget of ties in all the draws together
_SANDWICH_SWEEPS = 4  # between draws of a large graph, whose score mixes quickly
_SANDWICH_FILLS = 6
_SLOW_TIES = 100_000  # reading stderr_ would look like a hang, so it shows progress

_Score = tuple[np.ndarray, np.ndarray]  # a gradient, and the information matrix


def ridge(model: BoundERGM, alpha: float) -> np.ndarray:
    """Return each parameter's penalty: none on the intercept, nor on decays."""
    is_intercept = [
        name == "edges" or name.endswith("(1)~edges") for name in model.names
    ]
    return float(alpha) * ~(model.is_decay | is_intercept)


def fit_roughly(
    model: BoundERGM, design: DyadDesign, start: ERGMEstimate, alpha: float = 0.0
) -> ERGMEstimate:
    """Return a finite estimate at the present decays, even under separation."""
    design = open_rows(model, design, start)[0]
    free = start.free & ~model.is_decay & design.rows.any(axis=0)
    prior = _PRIOR_PAIRS * free.sum() / max(len(design.rows), 1)
    density = (design.ties.sum() + 0.5) / (design.pairs.sum() + 1)
    ties, pairs = design.ties + prior * density, design.pairs + prior
    design = DyadDesign(design.rows, ties, pairs)
    start = ERGMEstimate(start.theta, free)
    return fit_logistic(model, design, start, ridge(model, alpha))


def fit_mple(
    model: BoundERGM,
    start: ERGMEstimate,
    alpha: float,
    settings: MCMLESettings,
    seed: SeedSequence,
) -> ERGMEstimate:
    """Maximise the pseudo-likelihood of the observed pairs.

    Unobserved pairs are filled in with draws from the current fit, given the observed
    ones. That is a stochastic EM algorithm, and its estimating equation is unbiased.
    It runs in stages until two agree, and the estimate is from both of their draws.
    """
    network = model.network
    unfilled = _ImputedGraphs.of(model, [network.edges])
    start = with_constants(model, unfilled.design, start)
    if not len(network.missing):
        return _maximise(unfilled, start, alpha)

    signs = extreme_signs(model, unfilled.design) * (ridge(model, alpha) == 0)
    working = with_extremes(model, start, signs * ~model.is_dependent)
    theta = fit_roughly(model, unfilled.design, working, alpha).theta
    proposer = proposer_for(model, fill=True)
    (chain,) = start_chains(proposer.start, seed, 1)
    stage, pooled = unfilled, working
    stages = range(1, settings.max_iter + 2)
    for n_iter in progress(stages, settings.verbose, "Filling unobserved pairs"):
        earlier, before, stage = stage, pooled, _ImputedGraphs(model.at(theta), [], [])
        sampler = TieSampler.at(stage.model, proposer, theta)
        for _ in range(_ROUNDS):
            sampler = replace(sampler, coef=model.natural(theta))
            chain, (graph,) = _fill(sampler, chain, 1)
            stage.graphs.append(graph)
            stage.designs.append(build_design(stage.model, graph))
            current = replace(working, theta=theta)
            theta = fit_roughly(model, stage.designs[-1], current, alpha).theta
        pooled = fit_roughly(model, stage.design, current, alpha)
        if settled := n_iter > 2 and _agree(before, pooled):
            break
        if model.is_decay.any():
            decays = _maximise(stage, current, alpha).theta
            theta = np.where(np.isinf(decays), theta, decays)
    graphs = earlier.graphs + stage.graphs
    designs = earlier.at(stage.model).designs + stage.designs
    both = _ImputedGraphs(stage.model, graphs, designs)
    start = replace(start, theta=np.where(model.is_decay, theta, start.theta))
    estimate = _maximise(both, start, alpha)
    return replace(estimate, converged=settled and estimate.converged, n_iter=n_iter)


@dataclass
class _ImputedGraphs:
    """Complete graphs that agree with the observed pairs, and their designs."""

    model: BoundERGM
    graphs: list[np.ndarray]
    designs: list[DyadDesign]

    @cached_property
    def design(self) -> DyadDesign:
        if len(self.designs) == 1:
            return self.designs[0]
        return DyadDesign.stack(self.designs, average=True)

    def at(self, model: BoundERGM) -> "_ImputedGraphs":
        return self if model is self.model else self.of(model, self.graphs)

    @classmethod
    def of(cls, model: BoundERGM, graphs: list[np.ndarray]) -> "_ImputedGraphs":
        return cls(model, graphs, [build_design(model, graph) for graph in graphs])


def _agree(a: ERGMEstimate, b: ERGMEstimate) -> bool:
    variances = np.diag(b.covariance) if b.covariance is not None else np.zeros(0)
    gaps = a.theta[b.free] - b.theta[b.free]
    return bool((gaps**2 <= _SETTLED**2 * variances).all())


def _fill(
    sampler: TieSampler, chain: TieChain, count: int
) -> tuple[TieChain, list[np.ndarray]]:
    graphs = []
    for _ in range(count):
        chain, _ = sampler.advance(chain, 1, _FILL_SWEEPS * sampler.sweep)
        graphs.append(sampler.edges(chain))
    return chain, graphs


def _maximise(
    filled: _ImputedGraphs, start: ERGMEstimate, alpha: float
) -> ERGMEstimate:
    """Fit the coefficients, and any decays by their profile pseudo-likelihood."""
    model, design = filled.model, filled.design
    penalty = ridge(model, alpha)
    signs = extreme_signs(model, design) * (penalty == 0)
    start = with_extremes(model, start, signs)
    decays, linear = start.free & model.is_decay, start.free & ~model.is_decay
    if not decays.any():
        return fit_logistic(model, design, start, penalty)

    def profile(values: np.ndarray) -> tuple[ERGMEstimate, np.ndarray]:
        theta = start.theta.copy()
        theta[decays] = values
        bound = model.at(theta)
        design = filled.at(bound).design
        fitted = fit_logistic(bound, design, ERGMEstimate(theta, linear), penalty)
        return fitted, score(bound, design, fitted.theta, decays)[0]

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        fitted, slope = profile(values)
        shrinkage = penalty[linear] @ fitted.theta[linear] ** 2 / 2
        return shrinkage - fitted.loglik, -slope

    bounds = model.decay_bounds[:, decays]
    options = {"ftol": 1e-13, "gtol": 1e-6, "maxiter": 100}
    result = minimize(
        loss, start.theta[decays], jac=True, bounds=bounds.T, options=options
    )
    fitted = profile(result.x)[0]
    free = start.free & ~model.is_at_bound(fitted.theta)
    converged = result.success or np.abs(result.jac).max() < 1e-3
    return ERGMEstimate(fitted.theta, free, fitted.loglik, converged=bool(converged))


def score(
    model: BoundERGM, design: DyadDesign, theta: np.ndarray, free: np.ndarray
) -> _Score:
    """Return the pseudo-likelihood's gradient and information, where `free`."""
    fitted = expit(design.rows @ model.natural(theta))
    rows = design.rows[:, free] * model.jacobian(theta)[free]
    information = rows.T * (design.pairs * fitted * (1 - fitted)) @ rows
    return rows.T @ (design.ties - design.pairs * fitted), information


def sandwich(
    model: BoundERGM,
    estimate: ERGMEstimate,
    alpha: float,
    seed: SeedSequence,
    n_jobs: int | None,
    verbose: int,
) -> np.ndarray:
    """Return Godambe's covariance of the estimate, from graphs simulated at it.

    It is ``inv(H) @ V @ inv(H).T``, where V is the variance of the score and H is the
    mean of its negative derivative.
    """
    theta, free = estimate.theta, estimate.free
    affordable = _SANDWICH_TIES // (len(model.network.edges) + 1)
    count = max(min(_SANDWICH_DRAWS, affordable), _LEAST_SANDWICH_DRAWS, 2 * free.sum())
    sweeps = None if affordable >= _SANDWICH_DRAWS else _SANDWICH_SWEEPS
    verbose = verbose or len(model.network.edges) >= _SLOW_TIES
    simulation = ERGMSimulation(
        model, theta, child_seed(seed, 0), n_jobs, sweeps=sweeps, verbose=verbose
    )
    scorer = _SimulatedScore(model, theta, free)
    scores, slopes = zip(*simulation.map(scorer, int(count)), strict=True)
    slope = np.mean(slopes, axis=0) + np.diag(ridge(model, alpha)[free])
    scale = np.sqrt(np.maximum(np.abs(np.diag(slope)), 1e-300))
    _, singular, directions = np.linalg.svd(slope / scale / scale[:, None])
    if singular[-1] <= 1e-15 * singular[0]:
        raise collinearity(model.names[free][involved(directions[-1])])
    shifts = np.linalg.solve(slope / scale / scale[:, None], (scores / scale).T)
    return shifts @ shifts.T / count / scale / scale[:, None]


@dataclass(frozen=True)
class _SimulatedScore:
    """The estimating function of one simulated graph, and minus its derivative."""

    model: BoundERGM
    theta: np.ndarray
    free: np.ndarray

    def _score(self, edges: np.ndarray) -> _Score:
        return score(self.model, build_design(self.model, edges), self.theta, self.free)

    def __call__(self, edges: np.ndarray, seed: SeedSequence) -> _Score:
        model, network = self.model, self.model.network
        if not len(network.missing) or not has_dependence(model):
            return self._score(edges)
        hidden = np.isin(network.keys(edges), network.keys(network.missing))
        seen = replace(network, edges=network.sort(edges[~hidden]))
        masked = with_network(model, seen)
        proposer = proposer_for(masked, fill=True)
        (chain,) = start_chains(edges[hidden], seed, 1)
        sampler = TieSampler.at(masked, proposer, self.theta, guard=False)
        _, graphs = _fill(sampler, chain, _SANDWICH_FILLS)
        parts = [self._score(graph) for graph in graphs]
        scores, slopes = map(np.array, zip(*parts, strict=True))
        # The parameters also move the score through the draws that fill the pairs.
        filled = np.array([model.load(g).statistics for g in graphs])[:, self.free]
        filled = (filled - filled.mean(axis=0)) * model.jacobian(self.theta)[self.free]
        indirect = scores.T @ filled / (len(graphs) - 1)
        return scores.mean(axis=0), slopes.mean(axis=0) - indirect
