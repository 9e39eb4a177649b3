"""Solve one block of the graphical lasso, by block coordinate ascent on its dual.

The dual maximises ``log det(W)`` over covariance matrices W whose entries differ from
those of S by at most the penalty. A sweep updates each column of W by solving one lasso
regression, whose coefficients are kept in a row of B.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._linalg import (
    LEAST_EIGENVALUE,
    SingularError,
    invert,
    lift_diagonal,
    log_determinant,
    shrink,
    symmetric_inverse,
)
from ._passes import (
    assemble_precision,
    inverse_error,
    largest_ratios,
    largest_violation,
    maximum_cardinality_order,
)
from ._sweep import sweep

# Each lasso regression is solved to this fraction of the previous sweep's change. A
# smaller fraction wastes work in the early sweeps, and a larger one needs more sweeps.
_INNER_ACCURACY = 0.05
# Below this penalty, the tolerance is reduced in proportion, to stay much the smaller.
_SMALL_PENALTY = 0.1
# Momentum starts after this many sweeps. Ordinary problems have converged by then, and
# would only be slowed by it.
_PLAIN_SWEEPS = 20
# Momentum adds up the errors of many sweeps, so each must be nearly exact.
_MOMENTUM_ACCURACY = 1e-5
# A refit's start matches S on the edges to this accuracy.
_COMPLETION_ACCURACY = 1e-9
# The optimality conditions are checked at least once in this many sweeps.
_CHECK_INTERVAL = 50
# If the violation of the conditions last halved at sweep t, the solver is taken to have
# stalled at sweep 2 t plus this number.
_PATIENCE = 1000
# If S is singular, a smaller penalty gives a precision matrix of mostly rounding error.
_LEAST_PENALTY = 1e-9
_ROUNDING = 16 * float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class BlockSolution:
    """The solution for a set of variables that has no edge to the others."""

    variables: np.ndarray
    precision: np.ndarray
    covariance: np.ndarray
    n_iter: int
    converged: bool


@dataclass(frozen=True)
class BlockProblem:
    """One block's problem. `start` is a warm start for W and B, and is overwritten."""

    variables: np.ndarray
    S: np.ndarray
    penalty: np.ndarray
    start: tuple[np.ndarray, np.ndarray] | None = None


def nonzero(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return ``np.nonzero(matrix)`` for a square matrix, about five times faster."""
    return np.divmod((matrix != 0).ravel().nonzero()[0], len(matrix))


def submatrix(matrix: np.ndarray, variables: np.ndarray) -> np.ndarray:
    """Return a copy of the rows and columns of these variables, in their order."""
    return matrix.take(variables, axis=0).take(variables, axis=1)


def _cold_start(S: np.ndarray, penalty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a feasible W, and coefficients of zero."""
    is_refit = len(penalty) > 1 and np.isinf(penalty[penalty > 0]).all()
    if is_refit and (start := _greedy_completion(S, penalty)) is not None:
        return start, np.zeros(S.shape)
    # S is shrunk toward its diagonal as far as the penalty allows.
    ratios = np.ones(len(S))
    largest_ratios(S, penalty, _ROUNDING, ratios)
    return shrink(S, max(1 / ratios.max(), LEAST_EIGENVALUE)), np.zeros(S.shape)


def _greedy_completion(S: np.ndarray, penalty: np.ndarray) -> np.ndarray | None:
    """Complete S from its unpenalised entries, by adding one variable at a time.

    Each variable is regressed on its earlier neighbours. On a chordal graph, such as a
    tree or a band, that is the solution, and near one it saves about half of the
    sweeps. The result is None if it is not positive definite.
    """
    p = len(S)
    order = np.empty(p, dtype=np.int64)
    maximum_cardinality_order(penalty, order, np.zeros_like(order))
    S, penalty = submatrix(S, order), submatrix(penalty, order)
    penalty[~np.tri(p, dtype=bool)] = np.inf
    W, B = np.diag(S.diagonal()), np.zeros(S.shape)
    _, n_skipped = _sweep_all(S, penalty, W, B, _COMPLETION_ACCURACY, _scratch(p))
    return None if n_skipped else submatrix(W, np.argsort(order))


def solve_block(problem: BlockProblem, tol: float, max_iter: int) -> BlockSolution:
    """Sweep until the optimality conditions hold for the matrix that is returned.

    Under a small penalty they must hold to a fraction of `tol`. If rounding prevents
    that, the best iterate is returned, and counts as converged if it meets `tol`.
    """
    S, penalty = problem.S, problem.penalty
    largest = penalty.max()
    if largest == 0:
        return BlockSolution(problem.variables, invert(S), S.copy(), 1, True)
    scale = float(penalty.min(where=penalty > 0, initial=1.0))
    if largest < _LEAST_PENALTY:
        invert(S)  # This raises SingularError if S is singular.
    W, B = problem.start or _cold_start(S, penalty)
    goal = next_check = tol * min(1.0, scale / _SMALL_PENALTY)
    best, best_violation = None, np.inf
    halved_at, halved_to = 0, np.inf
    for n_iter, change in enumerate(_sweeps(S, penalty, W, B, scale), start=1):
        if change > next_check and n_iter % _CHECK_INTERVAL and n_iter < max_iter:
            continue
        precision, covariance, violation = _check_optimality(S, penalty, W, B, goal)
        if violation <= goal:
            return BlockSolution(problem.variables, precision, covariance, n_iter, True)
        if violation < best_violation:
            best_violation = violation
            best = precision, covariance.copy()
        if violation < halved_to / 2:
            halved_at, halved_to = n_iter, violation
        if change <= 10 * _ROUNDING:  # W has stopped changing.
            stuck = n_iter > halved_at + _PLAIN_SWEEPS
        else:
            near = best_violation <= max(tol, _LEAST_PENALTY)
            stuck = near and n_iter > 2 * halved_at + _PATIENCE
        if stuck or n_iter == max_iter:
            break
        # A check is costly, so the next one waits until the change has fallen about as
        # far as the violation still has to.
        next_check = max(change * max(0.7 * goal / violation, 0.01), 10 * _ROUNDING)
    if best is None:
        return _unconverged_block(problem, precision, n_iter)
    return BlockSolution(
        problem.variables, *best, n_iter, stuck and best_violation <= tol
    )


def _sweeps(
    S: np.ndarray, penalty: np.ndarray, W: np.ndarray, B: np.ndarray, scale: float
) -> Iterator[float]:
    """Update W and B in place, and yield the largest change of each sweep."""
    scratch = _scratch(len(S))
    momentum, share, change = _NesterovMomentum(S, penalty), _INNER_ACCURACY, 0.5
    for n_done in itertools.count():
        if n_done >= _PLAIN_SWEEPS:
            momentum.extrapolate(W)
            share = _MOMENTUM_ACCURACY
        accuracy = share * min(change, scale)
        change, n_skipped = _sweep_all(S, penalty, W, B, accuracy, scratch)
        if n_skipped and (change <= 10 * _ROUNDING or n_done > _PATIENCE):
            raise SingularError
        # W can be indefinite only if S was, and further sweeps may never repair it.
        if (n_skipped or n_done == _PLAIN_SWEEPS) and log_determinant(W) == -np.inf:
            raise SingularError
        # A sweep cannot detect changes smaller than the accuracy of its regressions.
        change = max(change, accuracy)
        yield change


def _scratch(p: int) -> tuple[np.ndarray, ...]:
    return np.empty((2, p, p)), np.empty((6, p)), np.empty((4, p), dtype=np.int64)


def _sweep_all(
    S: np.ndarray,
    penalty: np.ndarray,
    W: np.ndarray,
    B: np.ndarray,
    accuracy: float,
    scratch: tuple[np.ndarray, ...],
) -> tuple[float, int]:
    """Update every column, and return the largest change and the number skipped."""
    column, change, n_skipped = 0, 0.0, 0
    while column < len(S):
        column, step, skipped = sweep(S, penalty, W, B, column, accuracy, *scratch)
        change, n_skipped = max(change, step), n_skipped + skipped
    return change, n_skipped


class _NesterovMomentum:
    """Nesterov's extrapolation between sweeps, restarted when it overshoots.

    With nearly collinear variables, whole blocks of W must move together. Plain sweeps
    then reduce the error by a fraction of only about alpha each, and momentum raises
    that fraction to about the square root of alpha.
    """

    def __init__(self, S: np.ndarray, penalty: np.ndarray) -> None:
        self.S, self.penalty = S, penalty
        # These are W before and after the previous extrapolation.
        self.last: tuple[np.ndarray, np.ndarray] | None = None
        self.n_steps = 0

    def extrapolate(self, W: np.ndarray) -> None:
        swept = W.copy()
        if self.last is not None:
            step = W - self.last[0]
            overshot = np.vdot(W - self.last[1], step) < 0
            self.n_steps = 0 if overshot else self.n_steps + 1
            step *= self.n_steps / (self.n_steps + 3)
            ahead = np.clip(W + step, self.S - self.penalty, self.S + self.penalty)
            if log_determinant(ahead) > log_determinant(W) - 1:
                W[:] = ahead
            else:  # The step would bring W too close to a singular matrix.
                self.n_steps = 0
        self.last = swept, W.copy()


def _check_optimality(
    S: np.ndarray, penalty: np.ndarray, W: np.ndarray, B: np.ndarray, tol: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the precision and covariance matrices, and a bound on their violation.

    The bound is infinite unless the precision matrix is positive definite.
    """
    p = len(S)
    precision, violations = np.zeros(S.shape), np.zeros(p)
    n_nonzero = assemble_precision(W, B, precision)
    if p > 400 and tol > 1e-8 and n_nonzero < p * p / 40:
        # Inverting would cost more than the solve, so W stands in for the inverse.
        covariance, error = W, inverse_error(precision, W, np.zeros((2, p)))
    elif (inverse := symmetric_inverse(precision)) is not None:
        covariance, error = inverse, 0.0
    else:
        return precision, W, np.inf
    largest_violation(S, penalty, precision, covariance, violations)
    return precision, covariance, float(violations.max()) + error


def _unconverged_block(
    problem: BlockProblem, precision: np.ndarray, n_iter: int
) -> BlockSolution:
    """Return the last iterate, with its diagonal raised to be positive definite."""
    if not np.isfinite(precision).all():
        raise SingularError
    precision = lift_diagonal(precision)
    return BlockSolution(problem.variables, precision, invert(precision), n_iter, False)
