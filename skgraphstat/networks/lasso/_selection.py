"""Choose the graphical lasso's penalty: extended BIC, cross-validation or StARS."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..._runtime import RandomStateLike, parallel_map, progress, spawn_seeds
from ..._stats import fisher_z
from .._linalg import shrink
from ..estimate._estimate import CorrelationEstimate
from ..estimate._missing import mean_log_likelihood
from ._pruning import EdgePruner
from ._refit import is_supported, refit_shrinkage
from ._solver import LassoSolution, LassoSolver, WeightedEdges

# The default grids, as powers of ten below the largest penalty. The grid of
# cross-validation takes growing steps, because the held-out likelihood flattens as the
# penalty falls, and with collinear columns it peaks only at a tiny penalty.
_EDGE_GRID = np.arange(1, 61) / 20
_CV_GRID = np.cumsum(0.1 * 1.07 ** np.arange(23))
# Smaller penalties change the fit little, and are slow to solve for collinear columns.
_LEAST_CV_ALPHA = 1e-4
# The extended BIC is not smooth in alpha, so the search goes this far past its minimum.
_PATIENCE = 4
# One parallel task solves this many penalties. With more, the data are sent to workers
# less often, but more penalties are solved needlessly after the best one.
_ALPHAS_PER_TASK = 3
# The tolerance on folds and subsamples. It moves scores far less than their noise does.
_RESAMPLE_TOL = 1e-3
# The grid of qgraph's EBICglasso, as shares of the largest penalty.
_QGRAPH_GRID = np.geomspace(1, 0.01, 100)


@dataclass(frozen=True)
class ScoredPath:
    """The penalties that were tried, largest first, with their edges and scores."""

    alphas: np.ndarray
    edges: list[WeightedEdges]
    scores: dict[str, Any]
    best: int
    converged: bool

    def table(self) -> pd.DataFrame:
        n_edges = [len(sources) for sources, _, _ in self.edges]
        return pd.DataFrame({"alpha": self.alphas, "n_edges": n_edges} | self.scores)


@dataclass(frozen=True)
class PenaltySearch:
    """A search through decreasing penalties, with a method for each criterion.

    With `stop_early`, the search ends once the criterion has passed its best value.
    """

    solver: LassoSolver
    alphas: np.ndarray
    stop_early: bool
    verbose: int

    def by_ebic(
        self, S: np.ndarray, n_samples: float, gamma: float, pruner: EdgePruner | None
    ) -> ScoredPath:
        """Score each edge set, after any pruning, by the extended BIC of its refit."""
        solver, alphas = self.solver, self.alphas
        shrunk = shrink(S, refit_shrinkage(n_samples))
        edge_cost = np.log(n_samples) + 4 * gamma * np.log(len(S))
        # True edges can still enter at penalties above this, so the search goes on.
        noise_level = np.sqrt(np.log(len(S)) / n_samples)
        least = np.sum(alphas >= noise_level) + 1 if self.stop_early else len(alphas)
        path: list[WeightedEdges] = []
        scores: list[float] = []
        scored: dict[bytes, float] = {}
        steps, converged = self._supported_path(S, n_samples), True
        # Each round takes all the steps that are sure to be needed, since their graphs
        # are pruned faster together.
        n_wanted = int(least)
        while found := list(islice(steps, n_wanted - len(path))):
            path += [edges for edges, _ in found]
            converged &= all(solved for _, solved in found)
            graphs = [edges[:2] for edges, _ in found]
            for sources, targets in pruner.prune_all(graphs) if pruner else graphs:
                graph = np.sort(sources * len(S) + targets).tobytes()
                if graph not in scored:
                    refit = solver.refit(shrunk, sources, targets)
                    deviance = n_samples * refit.deviance(shrunk)
                    scored[graph] = deviance + edge_cost * len(sources)
                    converged &= refit.converged
                scores.append(scored[graph])
            n_wanted = max(n_wanted, int(np.argmin(scores)) + _PATIENCE + 1)
        # A tie goes to the smaller penalty, which shrinks the same edges less.
        best = len(scores) - 1 - int(np.argmin(scores[::-1]))
        return ScoredPath(alphas[: len(path)], path, {"ebic": scores}, best, converged)

    def _supported_path(
        self, S: np.ndarray, n_samples: float
    ) -> Iterator[tuple[WeightedEdges, bool]]:
        """Yield each solution's edges and convergence, until they become too dense.

        The likelihood grows without bound as the graph approaches one that has no
        refit, so such dense graphs would win for no good reason.
        """
        alphas = self.alphas
        path = progress(self.solver.path(S, alphas), self.verbose, "EBIC", len(alphas))
        for step, fit in enumerate(path):
            edges = fit.edges()
            if step and not is_supported(*edges[:2], (n_samples - 1) / 2):
                return
            yield edges, fit.converged

    def by_penalized_ebic(
        self, S: np.ndarray, n_samples: float, gamma: float
    ) -> ScoredPath:
        """Score each penalised fit by its own extended BIC, as qgraph does."""
        edge_cost = np.log(n_samples) + 4 * gamma * np.log(len(S))
        alphas: Any = progress(self.alphas, self.verbose, "EBIC")
        fits, converged = self.solver.map_path(
            lambda fit: (fit.edges(), fit.deviance(S)), S, alphas
        )
        path = [edges for edges, _ in fits]
        scores = [n_samples * fit[1] + edge_cost * len(fit[0][0]) for fit in fits]
        best = int(np.argmin(scores))
        return ScoredPath(self.alphas, path, {"ebic": scores}, best, converged)

    def by_cv(
        self, X: CorrelationEstimate, splits: Sequence[Any], offset: float
    ) -> ScoredPath:
        """Score each penalty by the mean log-likelihood of held-out rows.

        X is standardised, and `offset` takes log-likelihoods back to the data's scale.
        """
        scores, converged = np.empty((len(splits), 0)), True
        for new_scores, all_converged in self._in_rounds(_score_fold, X, splits):
            scores = np.hstack([scores, new_scores])
            converged &= all_converged
            if self.stop_early and scores.mean(axis=0).argmax() < scores.shape[1] - 1:
                break
        mean = scores.mean(axis=0) + offset
        columns = {"mean_test_score": mean, "std_test_score": scores.std(axis=0)}
        return self._fit_all_rows(X, columns, mean.argmax(), converged)

    def by_stars(
        self, X: CorrelationEstimate, subsamples: Sequence[np.ndarray], threshold: float
    ) -> ScoredPath:
        """Find the smallest penalty at which the edges are stable across subsamples.

        Instability is the mean over pairs of ``2 f (1 - f)``, where f is the proportion
        of subsamples that have the edge (Liu, Roeder and Wasserman, NeurIPS 2010).
        """
        n_pairs = len(X.n_known) * (len(X.n_known) - 1) / 2
        instability, converged = [], True
        for found, all_converged in self._in_rounds(_find_edges, X, subsamples):
            for pairs in zip(*found, strict=True):
                counts = np.unique(np.concatenate(pairs), return_counts=True)[1]
                share = counts / len(subsamples)
                instability.append(float(2 * share @ (1 - share) / n_pairs))
            converged &= all_converged
            if self.stop_early and max(instability) > threshold:
                break
        n_stable = np.count_nonzero(np.maximum.accumulate(instability) <= threshold)
        best = max(n_stable - 1, 0)
        return self._fit_all_rows(X, {"instability": instability}, best, converged)

    def _in_rounds(
        self,
        function: Callable[..., Any],
        X: CorrelationEstimate,
        resamples: Sequence[Any],
    ) -> Iterator[tuple[Any, bool]]:
        """Solve all resamples for a few penalties a round, until the caller stops.

        Each round yields the resamples' results, and whether all their fits converged.
        """
        serial = replace(self.solver, tol=max(self.solver.tol, _RESAMPLE_TOL), n_jobs=1)
        starts = range(0, len(self.alphas), _ALPHAS_PER_TASK)
        for start in progress(starts, self.verbose, "Path"):
            alphas = self.alphas[start : start + _ALPHAS_PER_TASK]
            task = partial(function, serial, X, alphas)
            results = parallel_map(task, resamples, n_jobs=self.solver.n_jobs)
            yield [values for values, _ in results], all(ok for _, ok in results)

    def _fit_all_rows(
        self, X: CorrelationEstimate, scores: dict[str, Any], best: Any, converged: bool
    ) -> ScoredPath:
        """Find the edges of the whole table at each penalty that has a score."""
        S, alphas = X.matrix, self.alphas[: min(map(len, scores.values()))]
        edges, all_converged = self.solver.map_path(LassoSolution.edges, S, alphas)
        return ScoredPath(alphas, edges, scores, int(best), converged and all_converged)


def default_alphas(S: np.ndarray, criterion: str) -> np.ndarray:
    """Return a grid that starts where the first edge is about to enter.

    It is geometric on the scale of Fisher's z. This makes it finer near 1, where the
    correlations of strongly dependent variables lie close together.
    """
    largest = max(float(np.abs(np.triu(S, 1)).max()), 1e-3)
    if criterion == "ebicglasso":
        return largest * _QGRAPH_GRID
    shares = 10 ** -(_CV_GRID if criterion == "cv" else _EDGE_GRID)
    alphas = np.r_[largest, np.tanh(fisher_z(min(largest, 0.9999)) * shares)]
    return alphas[alphas >= _LEAST_CV_ALPHA] if criterion == "cv" else alphas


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


def with_fixed_scores(estimate: CorrelationEstimate) -> CorrelationEstimate:
    """Return an estimate whose resamples keep the whole table's standardised scores."""
    if estimate.ordinal is not None:
        return estimate
    return replace(estimate, method="pearson").for_values(estimate.z_scores)


def _score_fold(
    solver: LassoSolver,
    X: CorrelationEstimate,
    alphas: np.ndarray,
    split: tuple[Any, Any],
) -> tuple[list[float], bool]:
    """Fit a fold's training rows, and return its test rows' mean log-likelihoods."""
    train, test = X.take(split[0]), X.take(split[1])
    S, (_, mean, deviation) = train.matrix, train.standardized
    if X.ordinal is not None:  # The latent variables are seen only in correlations.
        scatter, deviation = test.matrix, np.ones(len(S))
    else:
        # A column that is constant on these rows keeps the whole table's variance.
        deviation = np.where(deviation < 1e-8, 1, deviation)
        held_out = (test.scores - mean) / deviation
        if test.missing is not None:
            offset = test.n_known @ np.log(deviation) / test.n_rows
            return solver.map_path(
                lambda fit: mean_log_likelihood(held_out, fit.precision) - offset,
                S,
                alphas,
            )
        scatter = held_out.T @ held_out / len(held_out)
    constant = len(S) * np.log(2 * np.pi) + 2 * np.log(deviation).sum()
    deviances, converged = solver.map_path(lambda fit: fit.deviance(scatter), S, alphas)
    return [-(deviance + constant) / 2 for deviance in deviances], converged


def _find_edges(
    solver: LassoSolver, X: CorrelationEstimate, alphas: np.ndarray, rows: np.ndarray
) -> tuple[list[np.ndarray], bool]:
    """Fit a subsample, and return its edges at each penalty as one number a pair."""
    S = X.take(rows).matrix
    path, converged = solver.map_path(LassoSolution.edges, S, alphas)
    return [sources * len(S) + targets for sources, targets, _ in path], converged
