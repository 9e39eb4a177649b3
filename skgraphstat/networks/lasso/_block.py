"""Solve one block of the graphical lasso, by block coordinate ascent on its dual.

The dual maximises ``log det(W)`` over covariance matrices W within the penalty of S.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._linalg import (
    LEAST_EIGENVALUE,
    SingularError,
    invert,
    log_determinant,
    lower_inverse,
)
from ._kernels import assemble_precision, largest_violation, sweep

# Each lasso is solved to this share of the last sweep's change. Tighter wastes work
# on early sweeps; looser needs more of them.
_INNER_ACCURACY = 0.05
# Below this penalty the tolerance shrinks with it, so that it stays small beside it.
_SMALL_PENALTY = 0.1
# Ordinary problems end within this many sweeps, and would only pay for momentum.
_PLAIN_SWEEPS = 20
# Momentum adds up the errors of many sweeps, so each must be nearly exact.
_MOMENTUM_ACCURACY = 1e-5
# Sweeps between checks of the optimality conditions, at most.
_CHECK_INTERVAL = 50
# Sweeps, beyond as many again, that a solve waits for its violation to halve.
_PATIENCE = 1000
# On a singular S, a smaller penalty gives a precision matrix that is mostly rounding.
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
    """A block's problem, and perhaps the W and B to start from."""

    variables: np.ndarray
    S: np.ndarray
    penalty: np.ndarray
    start: tuple[np.ndarray, np.ndarray] | None = None


def nonzero(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.divmod(np.flatnonzero(matrix != 0), len(matrix))  # 5x np.nonzero's speed


def _cold_start(S: np.ndarray, penalty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shrink S toward its diagonal as far as the penalty allows."""
    W = S.copy()
    np.fill_diagonal(W, 0)
    if len(penalty) == 1:
        amount = penalty[0, 0] / max(W.max(), -W.min(), penalty[0, 0], _ROUNDING)
    else:
        amount = 1 / max((np.abs(W) / np.maximum(penalty, _ROUNDING)).max(), 1)
    W *= 1 - max(amount, LEAST_EIGENVALUE)
    np.fill_diagonal(W, S.diagonal())
    return W, np.zeros(S.shape)


def solve_block(problem: BlockProblem, tol: float, max_iter: int) -> BlockSolution:
    """Sweep until the optimality conditions hold for the matrix that is returned.

    Under a small penalty they must hold to a share of `tol`, or, where rounding
    prevents that, as closely as further sweeps can make them.
    """
    S, penalty = problem.S, problem.penalty
    if not penalty.any():
        return BlockSolution(problem.variables, invert(S), S.copy(), 1, True)
    scale = float(penalty.min(where=penalty > 0, initial=1.0))
    if penalty.max() < _LEAST_PENALTY:
        invert(S)  # refuses a singular S
    W, B = map(np.copy, problem.start) if problem.start else _cold_start(S, penalty)
    goal = next_check = tol * min(1.0, scale / _SMALL_PENALTY)
    best, best_violation = None, np.inf
    halved_at, halved_to = 0, np.inf
    for n_iter, change in enumerate(_sweeps(S, penalty, W, B, scale), start=1):
        if change > next_check and n_iter % _CHECK_INTERVAL and n_iter < max_iter:
            continue
        precision = np.zeros(S.shape)
        assemble_precision(W, B, precision)
        violation, covariance = _check_optimality(S, penalty, precision, W, goal)
        if violation <= goal:
            return BlockSolution(problem.variables, precision, covariance, n_iter, True)
        if violation < best_violation:
            best_violation = violation
            best = precision, covariance.copy()
        if violation < halved_to / 2:
            halved_at, halved_to = n_iter, violation
        if change <= 10 * _ROUNDING:  # W has stopped moving
            stuck = n_iter > halved_at + _PLAIN_SWEEPS
        else:
            near = best_violation <= max(tol, _LEAST_PENALTY)
            stuck = near and n_iter > 2 * halved_at + _PATIENCE
        if stuck or n_iter == max_iter:
            break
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
    p = len(S)
    scratch = np.empty((2, p, p)), np.empty((6, p)), np.empty((4, p), dtype=np.int64)
    momentum, share, change = _NesterovMomentum(S, penalty), _INNER_ACCURACY, 0.5
    for n_done in itertools.count():
        if n_done >= _PLAIN_SWEEPS:
            momentum.extrapolate(W)
            share = _MOMENTUM_ACCURACY
        accuracy = share * min(change, scale)
        column, change, n_skipped = 0, 0.0, 0
        while column < p:
            column, step, skipped = sweep(S, penalty, W, B, column, accuracy, *scratch)
            change, n_skipped = max(change, step), n_skipped + skipped
        if n_skipped and (change <= 10 * _ROUNDING or n_done > _PATIENCE):
            raise SingularError
        # Only a start from an indefinite S can fail this, and it need not recover.
        if (n_skipped or n_done == _PLAIN_SWEEPS) and log_determinant(W) == -np.inf:
            raise SingularError
        # A sweep that moves nothing shows only that its own accuracy was met.
        change = max(change, accuracy)
        yield change


class _NesterovMomentum:
    """Nesterov's extrapolation between sweeps, restarted when it overshoots.

    Among near copies of variables, whole blocks of W must move together, which plain
    sweeps do at a rate of about alpha. Momentum makes that its square root.
    """

    def __init__(self, S: np.ndarray, penalty: np.ndarray) -> None:
        self.S, self.penalty = S, penalty
        self.last: tuple[np.ndarray, np.ndarray] | None = None  # W before and after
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
            else:  # too near the edge of the positive-definite matrices
                self.n_steps = 0
        self.last = swept, W.copy()


def _check_optimality(
    S: np.ndarray, penalty: np.ndarray, precision: np.ndarray, W: np.ndarray, tol: float
) -> tuple[float, np.ndarray]:
    """Return a bound on the violation of the conditions, and the covariance matrix.

    The bound is infinite unless `precision` is positive definite.
    """
    p = len(S)
    if p > 400 and tol > 1e-8 and np.count_nonzero(precision) < p * p / 40:
        # Inverting would cost more than the solve. With R = precision W - I, each
        # entry of the inverse is within |R_i| |W_j| / (1 - |R|) of W's.
        rows, columns = nonzero(precision)
        entries = precision[rows, columns], (rows, columns)
        residual = sparse.csr_array(entries, shape=S.shape) @ W
        residual.flat[:: p + 1] -= 1
        squares = np.einsum("ij,ij->j", residual, residual)
        margin = 1 - np.sqrt(squares.sum())
        if not margin > 0:
            return np.inf, W
        error = np.sqrt(squares.max() * np.einsum("ij,ij->i", W, W).max()) / margin
        return largest_violation(S, penalty, precision, W) + error, W
    covariance = lower_inverse(precision)
    if covariance is None:
        return np.inf, W
    return largest_violation(S, penalty, precision, covariance), covariance


def _unconverged_block(
    problem: BlockProblem, precision: np.ndarray, n_iter: int
) -> BlockSolution:
    """Keep the last iterate's edges, with a diagonal that makes it a valid model."""
    if not np.isfinite(precision).all():
        raise SingularError
    lowest, highest = np.linalg.eigvalsh(precision)[[0, -1]]
    if lowest < LEAST_EIGENVALUE * highest:
        lift = 2 * abs(lowest) + LEAST_EIGENVALUE * abs(highest)
        precision = precision + lift * np.eye(len(precision))
    return BlockSolution(problem.variables, precision, invert(precision), n_iter, False)
