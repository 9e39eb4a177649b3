"""Solve the joint graphical lasso: split it into blocks, and sweep over each."""

from dataclasses import dataclass

import numpy as np

from ..lasso._solver import screen
from ._admm import solve_by_admm
from ._kernels import PATTERN, joint_sweep
from ._newton import refit_by_newton
from ._problem import JointProblem, JointSolution, take_variables

# Each column is solved to this fraction of the previous sweep's change. A smaller
# fraction wastes work in the early sweeps, and a larger one needs more sweeps.
_INNER_ACCURACY = 0.05
# Below this penalty, the tolerance is reduced in proportion, to stay much the smaller.
_SMALL_PENALTY = 0.1
# Rounding error in the inverse of a precision matrix allows no smaller tolerance.
_LEAST_GOAL = 1e-8
# ADMM takes over once the sweeps have cost as much as this many of its steps.
_STEPS_BEFORE_ADMM = 60
# A larger diagonal entry of a precision matrix means that the sweeps are diverging.
_LARGEST_PRECISION = 1e10
# ADMM goes on from the sweeps only if their violation is below this. Inexact sweeps can
# drift to huge matrices, from which it would take far longer than from the empty graph.
_USEFUL_START = 0.1


@dataclass(frozen=True)
class JointSolver:
    """Solve joint graphical lassos, with settings that an estimator's fits share."""

    tol: float
    max_iter: int

    def solve(
        self,
        problem: JointProblem,
        warm: tuple[JointProblem, JointSolution] | None = None,
    ) -> JointSolution:
        """Solve a problem; `warm` is one with other penalties, and its solution."""
        precisions, duals = _start(problem, warm)
        # An edge joins two sets of variables only if one would in the empty graph.
        links = np.abs(problem.proximal(problem.S)).max(axis=0)
        blocks = screen(links, np.zeros((1, len(links))))
        if len(blocks) == 1:
            return self._solve_block(problem, precisions, duals)
        whole, n_iter, converged = np.zeros((2, *problem.S.shape)), 0, True
        for variables in blocks:
            start = (take_variables(part, variables) for part in (precisions, duals))
            block = self._solve_block(problem.restrict(variables), *start)
            whole[:, :, variables[:, None], variables] = block.precisions, block.duals
            n_iter, converged = max(n_iter, block.n_iter), converged & block.converged
        return JointSolution(whole[0], whole[1], n_iter, converged)

    def _solve_block(
        self, problem: JointProblem, T: np.ndarray, W: np.ndarray
    ) -> JointSolution:
        """Sweep until the optimality conditions hold, or another method is faster."""
        n_groups, p, _ = T.shape
        scale = min(problem.alpha or 1.0, 1.0)
        goal = self.tol * min(1.0, scale / _SMALL_PENALTY)
        goal = next_check = max(goal, min(self.tol, _LEAST_GOAL))
        # This is the cost of one step of ADMM, in the multiplications of a sweep.
        budget = _STEPS_BEFORE_ADMM * n_groups * (p**3 / 4 + 100 * p**2 + 1e4)
        arguments = problem.S, problem.weights, problem.penalty, W, T
        scratch = (
            np.empty(T.shape),
            np.empty((3, n_groups, p)),
            np.empty((2, p), dtype=np.int64),
            problem.pair_scratch(),
        )
        change, n_iter = 0.5, 0
        while budget > 0 and n_iter < self.max_iter:
            accuracy = _INNER_ACCURACY * min(change, scale)
            column, change, n_iter = 0, accuracy, n_iter + 1
            while column < p:
                column, step, work = joint_sweep(*arguments, column, accuracy, *scratch)
                change, budget = max(change, step), budget - work
            if not T.max() < _LARGEST_PRECISION:
                break
            if change <= next_check:
                violation = problem.violation(T)
                if violation <= goal:
                    return JointSolution(T, W, n_iter, True)
                # A check is costly, so the next one waits until the change has fallen
                # about as far as the violation still has to.
                next_check = change * max(0.7 * goal / violation, 0.01)
                budget -= T.size * p / 10
        if not (T.max() < _LARGEST_PRECISION and problem.violation(T) < _USEFUL_START):
            T, W = _start(problem, None)
        reached = JointSolution(T, W, n_iter, False)
        if problem.kind == PATTERN and (
            refit := refit_by_newton(problem, reached, goal, self.max_iter)
        ):
            return refit
        return solve_by_admm(problem, reached, goal, self.max_iter)


def _start(
    problem: JointProblem, warm: tuple[JointProblem, JointSolution] | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return precision matrices, and covariance matrices that the penalty allows.

    The latter are those of the warm start or the empty graph, moved toward S.
    """
    S = problem.S
    if warm is None:
        precisions = duals = np.tile(np.eye(S.shape[1]), (len(S), 1, 1))
        largest = (np.abs(S - duals).max(axis=(1, 2)) * problem.weights).max()
        share = problem.alpha / max(largest, problem.alpha, _LEAST_GOAL)
    else:
        precisions, duals = warm[1].precisions.copy(), warm[1].duals
        share = min(problem.alpha / warm[0].alpha, 1.0)
        if problem.coupling < warm[0].coupling:
            share = min(share, problem.coupling / warm[0].coupling)
    return precisions, S + share * (duals - S)
