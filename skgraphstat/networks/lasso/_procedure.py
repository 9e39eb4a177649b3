"""From correlations to a network: choose a penalty, solve, prune and refit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from ..._runtime import RandomStateLike
from .._base import VariablePairs
from .._linalg import SingularError
from ._input import LassoInput, check_alphas, check_penalty_matrix, refuse_indefinite
from ._pruning import EdgePruner
from ._refit import refit_or_shrink, refit_shrinkage
from ._selection import (
    PenaltySearch,
    ScoredPath,
    default_alphas,
    draw_subsamples,
    with_fixed_scores,
)
from ._solver import LassoSolution, LassoSolver


@dataclass(frozen=True)
class LassoFit:
    """A fitted network. `search` and `shrinkage` are None if not needed."""

    alpha: Any
    solution: LassoSolution
    edges: VariablePairs
    search: ScoredPath | None
    shrinkage: float | None
    converged: bool


@dataclass(frozen=True)
class LassoProcedure:
    """The parameters of `GraphicalLassoNetwork`, checked and with "auto" resolved."""

    solver: LassoSolver
    alpha: Any
    prune: bool
    refit: bool
    alphas: Any
    gamma: float
    cv: Any
    n_subsamples: int
    instability: float
    random_state: RandomStateLike
    verbose: int

    def run(self, sample: LassoInput) -> LassoFit:
        solver, S, n = self.solver, sample.correlation, sample.n_independent
        pruner = EdgePruner(S, n, self.gamma, sample.estimate) if self.prune else None
        search = self._search(sample, pruner) if isinstance(self.alpha, str) else None
        if search is not None:
            alpha = float(search.alphas[search.best])
        elif np.ndim(self.alpha) == 0:
            alpha = float(self.alpha)
        else:
            alpha = check_penalty_matrix(self.alpha, sample)

        # The fit starts afresh after a search, so that its penalty repeats it exactly.
        try:
            solution = solver.solve(S, alpha)
        except SingularError:
            refuse_indefinite(sample, 0)
            raise
        converged = solution.converged and (search is None or search.converged)
        edges, shrinkage = solution.edges(), None
        if search is not None:
            # The search's warm start can give other edges among those within tol of 0.
            search.edges[search.best] = edges
        if self.prune or self.refit:
            refuse_indefinite(sample, refit_shrinkage(sample.n_samples))
        if pruner is not None:
            solution = solver.solve(S, pruner.penalty(alpha, *edges[:2]))
            edges, converged = solution.edges(), converged and solution.converged
        if self.refit:
            solution, shrinkage = refit_or_shrink(solver, S, edges, sample.n_samples)
            edges, converged = solution.edges(), converged and solution.converged
        sources, targets, strengths = edges
        columns = {"partial_correlation": strengths, "correlation": S[sources, targets]}
        pairs = VariablePairs(sources, targets, columns)
        return LassoFit(alpha, solution, pairs, search, shrinkage, converged)

    def _search(self, sample: LassoInput, pruner: EdgePruner | None) -> ScoredPath:
        S, estimate, n = sample.correlation, sample.estimate, sample.n_independent
        given = check_alphas(self.alphas)
        alphas = default_alphas(S, self.alpha) if given is None else given
        refuse_indefinite(sample, min(alphas[-1], refit_shrinkage(n)))
        search = PenaltySearch(self.solver, alphas, given is None, self.verbose)
        if self.alpha == "ebicglasso":
            return search.by_penalized_ebic(S, n, self.gamma)
        if estimate is None or self.alpha == "ebic":
            return search.by_ebic(S, n, self.gamma, pruner)
        scores, n_rows = with_fixed_scores(estimate), estimate.n_rows
        if self.alpha == "cv":
            splits = list(check_cv(self.cv).split(estimate.table.values))
            if not splits or not all(len(rows) for split in splits for rows in split):
                raise ValueError("cv must give folds with training and test rows.")
            offset = -estimate.n_known @ np.log(sample.deviation) / n_rows
            return search.by_cv(scores, splits, offset)
        n_effective = n_rows / estimate.serial_inflation
        rows = draw_subsamples(
            n_rows, n_effective, self.n_subsamples, self.random_state
        )
        return search.by_stars(scores, rows, self.instability)
