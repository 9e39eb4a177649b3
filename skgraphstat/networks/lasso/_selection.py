"""Choose the graphical lasso's penalty: extended BIC, cross-validation or StARS."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..._runtime import RandomStateLike, parallel_map, progress, spawn_seeds
from ..._stats import fisher_z
from .._linalg import SingularError, shrink
from .._standardize import correlation_matrix
from ._solver import LassoSolution, LassoSolver

# The default grids, in decades under the first penalty. A search ends once its
# criterion has turned. Held-out likelihood changes more slowly than edge sets do, and
# ever more slowly, but among collinear columns it turns only at a tiny penalty.
_EDGE_GRID = np.arange(1, 61) / 20
_CV_GRID = np.cumsum(0.1 * 1.07 ** np.arange(23))
# Smaller penalties change little, and are slow to solve among near copies.
_LEAST_CV_ALPHA = 1e-4
# EBIC is not smooth in alpha: its search goes this many steps past the best.
_PATIENCE = 4
# Alphas that one task solves. More spares transfers, and runs further past the turn.
_ALPHAS_PER_TASK = 3
# The tolerance on folds and subsamples, which moves scores far less than their noise.
_RESAMPLE_TOL = 1e-3
# A refit in which a variable keeps less of its variance than this does not exist.
_LEAST_RESIDUAL_VARIANCE = 1e-7

WeightedEdges = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class PenaltySearch:
    """The penalties tried, largest first, with the edges and scores of each."""

    alphas: np.ndarray
    edges: list[WeightedEdges]
    scores: dict[str, Any]
    best: int
    converged: bool

    def table(self) -> pd.DataFrame:
        n_edges = [len(sources) for sources, _, _ in self.edges]
        return pd.DataFrame({"alpha": self.alphas, "n_edges": n_edges} | self.scores)


def default_alphas(S: np.ndarray, criterion: str) -> np.ndarray:
    """Return a grid that starts where the first edge is about to enter.

    It is laid out in Fisher's z, and so finer near 1, where correlations crowd.
    """
    largest = max(float(np.abs(np.triu(S, 1)).max()), 1e-3)
    shares = 10 ** -(_CV_GRID if criterion == "cv" else _EDGE_GRID)
    alphas = np.r_[largest, np.tanh(fisher_z(min(largest, 0.9999)) * shares)]
    return alphas[alphas >= _LEAST_CV_ALPHA] if criterion == "cv" else alphas


def refit_shrinkage(n_samples: float) -> float:
    """Return the weight of one more sample, in which nothing is correlated."""
    return 1 / (n_samples + 1)


def is_supported(sources: np.ndarray, targets: np.ndarray, max_degree: float) -> bool:
    """Tell whether the nodes can be removed in turn, each with few neighbours left.

    The likelihood on an edge set has a maximum if this holds for a `max_degree` under
    the rank of the data (Gross and Sullivant, Bernoulli 24, 2018).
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
        try:
            exact = replace(solver, max_iter=min(solver.max_iter, 1000)).refit(
                S, sources, targets
            )
        except SingularError:
            pass
        else:
            variance = 1 / exact.precision.diagonal().max()
            if exact.converged and variance > _LEAST_RESIDUAL_VARIANCE:
                return exact, 0.0
    amount = refit_shrinkage(n_samples)
    return solver.refit(shrink(S, amount), sources, targets), amount


def search_ebic(
    solver: LassoSolver,
    S: np.ndarray,
    alphas: np.ndarray,
    *,
    n_samples: float,
    gamma: float,
    stop_early: bool,
    verbose: int,
) -> PenaltySearch:
    """Score each edge set by the extended BIC of its unpenalised refit."""
    shrunk = shrink(S, refit_shrinkage(n_samples))
    edge_cost = np.log(n_samples) + 4 * gamma * np.log(len(S))
    noise_level = np.sqrt(np.log(len(S)) / n_samples)
    path: list[WeightedEdges] = []
    scores: list[float] = []
    best, converged = 0, True
    solutions = progress(solver.path(S, alphas), verbose, "EBIC", len(alphas))
    for step, solution in enumerate(solutions):
        edges = sources, targets, _ = solution.edges()
        # Near the edge sets that have no refit, the likelihood grows without bound.
        if path and not is_supported(sources, targets, (n_samples - 1) / 2):
            break
        if path and all(map(np.array_equal, edges[:2], path[-1][:2])):
            scores.append(scores[-1])
        else:
            refit = solver.refit(shrunk, sources, targets)
            scores.append(n_samples * refit.deviance(shrunk) + edge_cost * len(sources))
            converged &= refit.converged
        path.append(edges)
        converged &= solution.converged
        # Of equal edge sets, the last has the least shrunken strengths.
        best = step if scores[step] <= scores[best] else best
        if stop_early and step - best >= _PATIENCE and alphas[step] < noise_level:
            break
    return PenaltySearch(alphas[: len(path)], path, {"ebic": scores}, best, converged)


def search_cv(
    solver: LassoSolver,
    X: np.ndarray,
    alphas: np.ndarray,
    *,
    splits: Sequence[tuple[np.ndarray, np.ndarray]],
    offset: float,
    stop_early: bool,
    verbose: int,
) -> PenaltySearch:
    """Score each alpha by the mean log-likelihood of held-out rows.

    X is standardised, and `offset` takes log-likelihoods back to the data's scale.
    """
    scores, converged = np.empty((len(splits), 0)), True
    for results in _in_rounds(_score_fold, solver, X, alphas, splits, verbose):
        scores = np.hstack([scores, [values for values, _ in results]])
        converged &= all(ok for _, ok in results)
        if stop_early and scores.mean(axis=0).argmax() < scores.shape[1] - 1:
            break
    mean = scores.mean(axis=0) + offset
    columns = {"mean_test_score": mean, "std_test_score": scores.std(axis=0)}
    return _with_path(solver, X, alphas[: len(mean)], columns, mean.argmax(), converged)


def search_stars(
    solver: LassoSolver,
    X: np.ndarray,
    alphas: np.ndarray,
    *,
    subsamples: Sequence[np.ndarray],
    threshold: float,
    stop_early: bool,
    verbose: int,
) -> PenaltySearch:
    """Find the smallest alpha down to which subsamples agree on the edges.

    Instability is the mean over pairs of ``2 f (1 - f)``, where f is the share of
    subsamples that have the edge (Liu, Roeder and Wasserman, NeurIPS 2010).
    """
    n_pairs = X.shape[1] * (X.shape[1] - 1) / 2
    instability, converged = [], True
    for results in _in_rounds(_find_edges, solver, X, alphas, subsamples, verbose):
        for pairs in zip(*(found for found, _ in results), strict=True):
            counts = np.unique(np.concatenate(pairs), return_counts=True)[1]
            share = counts / len(subsamples)
            instability.append(float(2 * share @ (1 - share) / n_pairs))
        converged &= all(ok for _, ok in results)
        if stop_early and max(instability) > threshold:
            break
    n_stable = np.count_nonzero(np.maximum.accumulate(instability) <= threshold)
    columns = {"instability": instability}
    tried = alphas[: len(instability)]
    return _with_path(solver, X, tried, columns, max(n_stable - 1, 0), converged)


def draw_subsamples(
    n_rows: int, n_effective: float, n_subsamples: int, random_state: RandomStateLike
) -> list[np.ndarray]:
    """Draw StARS's subsamples: random rows, or random windows of a time series."""
    size = max(2, int(n_rows * min(0.8, 10 / np.sqrt(n_effective))))
    generators = map(np.random.default_rng, spawn_seeds(random_state, n_subsamples))
    if n_effective < n_rows:
        return [(rng.integers(n_rows) + np.arange(size)) % n_rows for rng in generators]
    return [rng.choice(n_rows, size, replace=False) for rng in generators]


def path_matrices(
    path: list[WeightedEdges], n_variables: int
) -> list[sparse.csr_array]:
    """Return the partial correlations at each alpha, without their diagonal."""
    shape = n_variables, n_variables
    uppers = (sparse.csr_array((r, (i, j)), shape=shape) for i, j, r in path)
    return [upper + upper.T for upper in uppers]


def _in_rounds(
    function: Callable[..., Any],
    solver: LassoSolver,
    X: np.ndarray,
    alphas: np.ndarray,
    resamples: Sequence[Any],
    verbose: int,
) -> Iterator[list[Any]]:
    """Run every resample over the next few alphas, for as long as the caller asks."""
    serial = replace(solver, tol=max(solver.tol, _RESAMPLE_TOL), n_jobs=1)
    for start in progress(range(0, len(alphas), _ALPHAS_PER_TASK), verbose, "Path"):
        task = partial(function, serial, X, alphas[start : start + _ALPHAS_PER_TASK])
        yield parallel_map(task, resamples, n_jobs=solver.n_jobs)


def _with_path(
    solver: LassoSolver,
    X: np.ndarray,
    alphas: np.ndarray,
    scores: dict[str, Any],
    best: Any,
    converged: bool,
) -> PenaltySearch:
    edges = []
    for solution in solver.path(_moments(X)[0], alphas):
        edges.append(solution.edges())
        converged &= solution.converged
    return PenaltySearch(alphas, edges, scores, int(best), converged)


def _moments(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the correlations, means and deviations of some standardised rows."""
    mean = X.mean(axis=0)
    centred = X - mean
    deviation = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(X))
    # A column that is constant on these rows is uncorrelated, and keeps its variance.
    deviation[deviation < 1e-8] = 1
    return correlation_matrix(centred / (deviation * np.sqrt(len(X)))), mean, deviation


def _score_fold(
    solver: LassoSolver, X: np.ndarray, alphas: np.ndarray, split: tuple[Any, Any]
) -> tuple[list[float], bool]:
    S, mean, deviation = _moments(X[split[0]])
    held_out = (X[split[1]] - mean) / deviation
    scatter = held_out.T @ held_out / len(held_out)
    constant = len(S) * np.log(2 * np.pi) + 2 * np.log(deviation).sum()
    scores, converged = [], True
    for solution in solver.path(S, alphas):
        scores.append(-(solution.deviance(scatter) + constant) / 2)
        converged &= solution.converged
    return scores, converged


def _find_edges(
    solver: LassoSolver, X: np.ndarray, alphas: np.ndarray, rows: np.ndarray
) -> tuple[list[np.ndarray], bool]:
    pairs, converged = [], True
    for solution in solver.path(_moments(X[rows])[0], alphas):
        sources, targets, _ = solution.edges()
        pairs.append(sources * X.shape[1] + targets)
        converged &= solution.converged
    return pairs, converged
