"""Solve the graphical lasso: split it into blocks, and follow a path of penalties."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..._runtime import batches, parallel_map
from .._linalg import SingularError, log_determinant
from ._block import BlockProblem, BlockSolution, nonzero, solve_block, submatrix
from ._passes import label_components

# Small components are solved together, about this many variables at a time, since
# each solve has a fixed cost.
_BLOCK_SIZE = 48
# With this share of the variables in one component, splitting costs more than it saves.
_WHOLE_SHARE = 0.85
# Blocks are solved in parallel only if at least two have this many variables.
_PARALLEL_SIZE = 150
# A penalty on the diagonal is added to the variances. Above this value, the rounding
# error of that sum would exceed the tolerance.
_LARGEST_DIAGONAL_PENALTY = 1e6

# For each edge: its smaller variable, its larger variable and its partial correlation.
WeightedEdges = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class LassoSolution:
    """A block-diagonal precision matrix and its inverse."""

    blocks: list[BlockSolution]

    @property
    def n_iter(self) -> int:
        return max(block.n_iter for block in self.blocks)

    @property
    def converged(self) -> bool:
        return all(block.converged for block in self.blocks)

    @cached_property
    def precision(self) -> np.ndarray:
        return self._join([block.precision for block in self.blocks])

    @cached_property
    def covariance(self) -> np.ndarray:
        return self._join([block.covariance for block in self.blocks])

    def _join(self, parts: list[np.ndarray]) -> np.ndarray:
        if len(parts) == 1:
            return parts[0]
        size = sum(map(len, parts))
        whole = np.zeros((size, size))
        for block, part in zip(self.blocks, parts, strict=True):
            whole[np.ix_(block.variables, block.variables)] = part
        return whole

    def edges(self) -> WeightedEdges:
        """Return the nonzero entries above the diagonal, as partial correlations."""
        if len(self.blocks) == 1:
            return precision_edges(self.blocks[0].precision)
        found = []
        for block in self.blocks:
            rows, columns, strengths = precision_edges(block.precision)
            found.append((block.variables[rows], block.variables[columns], strengths))
        sources, targets, strengths = map(np.concatenate, zip(*found, strict=True))
        return sources, targets, strengths

    def deviance(self, S: np.ndarray) -> float:
        """Return ``trace(S precision) - log det(precision)``."""
        return sum(
            float(np.vdot(_restrict(S, block.variables), block.precision))
            - log_determinant(block.precision)
            for block in self.blocks
        )


@dataclass(frozen=True)
class LassoSolver:
    """Solve the graphical lasso, with settings that all fits of an estimator share."""

    penalize_diagonal: bool
    tol: float
    max_iter: int
    n_jobs: int | None

    def solve(
        self,
        S: np.ndarray,
        alpha: float | np.ndarray,
        warm: tuple[float, LassoSolution] | None = None,
    ) -> LassoSolution:
        """Solve for one penalty; `warm` is a larger alpha and its solution."""
        penalty = np.full((1, len(S)), float(alpha)) if np.ndim(alpha) == 0 else alpha
        assert isinstance(penalty, np.ndarray)
        groups = screen(S, penalty)
        problems = [
            self._block_problem(S, penalty, variables, warm) for variables in groups
        ]
        solve = partial(solve_block, tol=self.tol, max_iter=self.max_iter)
        if sum(len(variables) >= _PARALLEL_SIZE for variables in groups) < 2:
            return LassoSolution(list(map(solve, problems)))
        return LassoSolution(parallel_map(solve, problems, n_jobs=self.n_jobs))

    def path(self, S: np.ndarray, alphas: Iterable[float]) -> Iterator[LassoSolution]:
        """Solve for decreasing alphas, starting each from the previous solution."""
        warm = None
        for alpha in alphas:
            try:
                solution = self.solve(S, alpha, warm)
            except SingularError:  # A loose tol can leave the warm start infeasible.
                solution = self.solve(S, alpha)
            warm = (alpha, solution) if solution.converged else None
            yield solution

    def map_path(
        self, function: Callable[..., Any], S: np.ndarray, alphas: Iterable[float]
    ) -> tuple[list[Any], bool]:
        """Return `function` of each solution on the path, and whether all converged."""
        results = [(function(fit), fit.converged) for fit in self.path(S, alphas)]
        return [value for value, _ in results], all(ok for _, ok in results)

    def refit(
        self, S: np.ndarray, sources: np.ndarray, targets: np.ndarray
    ) -> LassoSolution:
        """Maximise the likelihood among precision matrices with these edges alone."""
        penalty = np.full(S.shape, np.inf)
        penalty[sources, targets] = penalty[targets, sources] = 0
        np.fill_diagonal(penalty, 0)
        # The extended BIC multiplies a refit's deviance by the sample size, and with
        # it the error, so refits need a tighter tolerance.
        return replace(self, tol=self.tol / 10).solve(S, penalty)

    def _block_problem(
        self,
        S: np.ndarray,
        penalty: np.ndarray,
        variables: np.ndarray,
        warm: tuple[float, LassoSolution] | None,
    ) -> BlockProblem:
        S = _restrict(S, variables)
        if len(penalty) == 1:
            penalty = penalty[:, : len(S)].copy()
        else:
            penalty = _restrict(penalty, variables)
        if self.penalize_diagonal:  # This is the same as adding it to the variances.
            diagonal = np.broadcast_to(penalty, S.shape).diagonal()
            if diagonal.max() > _LARGEST_DIAGONAL_PENALTY:
                raise ValueError(
                    "With penalize_diagonal=True, alpha must be at most "
                    f"{_LARGEST_DIAGONAL_PENALTY:g} on the diagonal; got "
                    f"{diagonal.max():g}. Lower alpha: it is on the scale of "
                    "correlations, so 1 already removes every edge."
                )
            S = S + np.diag(diagonal)
        if warm is None:
            return BlockProblem(variables, S, penalty)
        # A step toward S brings the last estimate within the new, smaller penalty.
        share = penalty[0, 0] / warm[0]
        W = S + share * (_restrict(warm[1].covariance, variables) - S)
        W.flat[:: len(S) + 1] = S.diagonal()
        precision = _restrict(warm[1].precision, variables)
        B = precision / -precision.diagonal()[:, None]
        B.flat[:: len(S) + 1] = 0
        return BlockProblem(variables, S, penalty, (W, B))


def edge_positions(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of the nonzero entries above the diagonal."""
    rows, columns = nonzero(matrix)
    upper = rows < columns
    return rows[upper], columns[upper]


def precision_edges(precision: np.ndarray) -> WeightedEdges:
    """Return the edges of one precision matrix, with their partial correlations."""
    rows, columns = edge_positions(precision)
    root = np.sqrt(precision.diagonal())
    return rows, columns, -precision[rows, columns] / (root[rows] * root[columns])


def _restrict(matrix: np.ndarray, variables: np.ndarray) -> np.ndarray:
    return matrix if len(variables) == len(matrix) else submatrix(matrix, variables)


def screen(S: np.ndarray, penalty: np.ndarray) -> list[np.ndarray]:
    """Split the variables into blocks that can be solved separately.

    No edge of the solution joins two connected components of ``|S| > penalty``.
    """
    if len(S) <= _BLOCK_SIZE:
        return [np.arange(len(S))]
    labels = np.empty(len(S), dtype=np.int64)
    label_components(S, penalty, labels, np.arange(len(S), dtype=np.int64))
    sizes = np.bincount(labels)
    if sizes.max() > _WHOLE_SHARE * len(S):
        return [np.arange(len(S))]
    order = np.argsort(-sizes, kind="stable")
    block_of = np.empty_like(order)
    runs = batches(sizes[order].tolist(), _BLOCK_SIZE)
    for block, run in enumerate(runs):
        block_of[order[run]] = block
    labels = block_of[labels]
    return [np.flatnonzero(labels == block) for block in range(len(runs))]
