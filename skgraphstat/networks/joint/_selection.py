"""Choose the joint graphical lasso's two penalties by the extended BIC.

A solution is judged by its *pattern*: which entries are zero and, under the fused
penalty, which are equal between groups. The pattern is pruned, and refitted without a
penalty. Each distinct value costs the logarithm of the samples behind it, and each pair
with an edge in any group costs ``4 gamma log(variables)`` once.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._linalg import shrink
from ..lasso._refit import is_supported, refit_shrinkage
from ..lasso._selection import default_alphas
from ._kernels import FUSED, PATTERN
from ._problem import JointProblem, JointSolution
from ._pruning import PatternPruner, joined_pairs
from ._solver import JointSolver

# The extended BIC is not smooth in alpha, so the search goes this far past its minimum.
_PATIENCE = 4
# The ratios of coupling to alpha that are searched, from separate fits to nearly equal
# networks. For the fused penalty they are divided among a group's partners.
_FUSED_RATIOS = (0, 0.25, 0.5, 1, 2)
_GROUP_RATIOS = (0, 1, 3, 10)


@dataclass(frozen=True)
class PatternFit:
    """The unpenalised refit of a pattern, and its extended BIC."""

    pattern: np.ndarray
    solution: JointSolution
    ebic: float


@dataclass(frozen=True)
class JointPath:
    """Each step's alpha, coupling, edges and extended BIC, and the best one's refit."""

    rows: list[tuple[float, float, int, float]]
    best: int
    fit: PatternFit
    converged: bool


@dataclass(frozen=True)
class JointSearch:
    """Refit, prune and score solutions. `sizes` are the groups' numbers of samples."""

    solver: JointSolver
    problem: JointProblem
    sizes: np.ndarray
    gamma: float
    pruner: PatternPruner

    def grid(self, alpha: float | str, coupling: float | str) -> list[np.ndarray]:
        """Return paths of (alpha, coupling) rows, searching those that are "ebic"."""
        S, weights = self.problem.S, self.problem.weights
        alphas = np.array([alpha])
        if isinstance(alpha, str):
            alphas = default_alphas(np.abs(S).max(axis=0), "ebic") * weights.max()
        if not isinstance(coupling, str):
            return [np.column_stack(np.broadcast_arrays(alphas, coupling))]
        if self.problem.kind == FUSED:
            rays = [(1.0, ratio / (len(S) - 1)) for ratio in _FUSED_RATIOS]
        elif isinstance(alpha, str):  # The group penalty also removes edges.
            rays = [(1 / (1 + ratio), ratio / (1 + ratio)) for ratio in _GROUP_RATIOS]
        else:
            rays = [(1, ratio) for ratio in _GROUP_RATIOS]
        return [np.outer(alphas, ray) for ray in rays]

    def follow(self, penalties: np.ndarray) -> JointPath:
        """Follow one path of the grid, until the extended BIC is past its best."""
        # True edges can still enter at penalties above this, so the search goes on.
        noise = np.sqrt(np.log(self.problem.S.shape[1]) / self.sizes)
        noise_level = (noise * self.problem.weights).min()
        rows: list[tuple[float, float, int, float]] = []
        best, converged, warm, last, fit = 0, True, None, None, None
        for step, (alpha, coupling) in enumerate(penalties):
            problem = self.problem.at(alpha, coupling)
            solution = self.solver.solve(problem, warm)
            pattern = self.pattern_of(solution)
            if last is not None and not self._has_refit(pattern):
                break
            if fit is None or last is None or not np.array_equal(pattern, last):
                fit = self.revise(pattern, fit)
            if last is None or fit.ebic < rows[best][3]:
                best, best_fit = step, fit
            n_edges = len(joined_pairs(fit.pattern)[0])
            rows.append((alpha, coupling, n_edges, fit.ebic))
            warm, last = (problem, solution), pattern
            converged &= solution.converged and fit.solution.converged
            threshold = alpha if problem.kind == FUSED else alpha + coupling
            if step - best >= _PATIENCE and threshold < noise_level:
                break
        return JointPath(rows, best, best_fit, converged)

    def pattern_of(self, solution: JointSolution) -> np.ndarray:
        """Label each edge by the first group that has the same value, from 1."""
        T = solution.precisions
        pattern = np.zeros(T.shape, dtype=np.int8)
        rows, columns = joined_pairs(T)
        values = T[:, rows, columns]
        equal = np.eye(len(T), dtype=bool)[:, :, None]
        if self.problem.kind == FUSED:
            equal = values == values[:, None]
        labels = np.where(values, equal.argmax(axis=0) + 1, 0)
        pattern[:, rows, columns] = pattern[:, columns, rows] = labels
        return pattern

    def revise(self, pattern: np.ndarray, last: PatternFit | None = None) -> PatternFit:
        """Prune a pattern, and refit what is left unless `last` is that refit."""
        pruned = self.pruner.prune(pattern)
        if last is not None and np.array_equal(pruned, last.pattern):
            return last
        return self._refit(pruned)

    @cached_property
    def _unpenalised(self) -> JointProblem:
        amounts = map(refit_shrinkage, self.sizes)
        S = np.array(list(map(shrink, self.problem.S, amounts)))
        return JointProblem(S, self.sizes / self.sizes.mean(), PATTERN)

    def _has_refit(self, pattern: np.ndarray) -> bool:
        """Tell whether the graphs are far from too dense for their likelihoods.

        A group's own samples must support the values that it shares with no other.
        """
        rows, columns = joined_pairs(pattern)
        members = _members(pattern, rows, columns)
        own = (members & (members.sum(axis=1, keepdims=True) == 1)).any(axis=0)
        return is_supported(rows, columns, (self.sizes - 1).sum() / 2) and all(
            is_supported(rows[edges], columns[edges], (size - 1) / 2)
            for edges, size in zip(own, self.sizes, strict=True)
        )

    def _refit(self, pattern: np.ndarray) -> PatternFit:
        problem = replace(self._unpenalised, pattern=pattern)
        # The extended BIC multiplies the deviance by the sample size, and with it the
        # error, so refits need a tighter tolerance.
        solution = replace(self.solver, tol=self.solver.tol / 10).solve(problem)
        deviances = problem.deviances(solution.precisions)
        members = _members(pattern, *joined_pairs(pattern))
        samples = np.einsum("k,vke->ve", self.sizes, members)
        cost = np.log(samples[samples > 0]).sum()
        cost += 4 * self.gamma * np.log(pattern.shape[1]) * members.shape[2]
        return PatternFit(pattern, solution, float(self.sizes @ deviances + cost))


def _members(pattern: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Tell, by label, group and pair, whether the group's entry has that label."""
    return pattern[:, rows, columns] == np.arange(1, len(pattern) + 1)[:, None, None]
