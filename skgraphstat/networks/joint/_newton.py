"""Refit a pattern by Newton's method, which collinear variables do not slow down."""

import numpy as np
from scipy.linalg import lapack

from .._linalg import symmetric_inverse
from ._problem import JointProblem, JointSolution

# A step factorises a matrix with a row for each free value. With more values than
# this for each variable, or in all, ADMM is the faster.
_VALUES_PER_VARIABLE = 20
_MAX_VALUES = 2000
# From the empty graph, each step about doubles the largest precision.
_MAX_STEPS = 60
# Where the squared Newton decrement is below this, a full step is safe. The objective
# may then fall by less than its rounding error, so it is not compared.
_FULL_STEP = 1e-3


def refit_by_newton(
    problem: JointProblem, start: JointSolution, goal: float, max_iter: int
) -> JointSolution | None:
    """Continue from positive-definite matrices that have the problem's pattern.

    The result is None if there are too many values, or if the method fails.
    """
    S, weights, T = problem.S, problem.weights, start.precisions
    n_groups, p, _ = S.shape
    # Each diagonal entry is a value of its own.
    labels = np.triu(problem.pattern).astype(np.intp)
    labels[:, range(p), range(p)] = np.arange(1, n_groups + 1)[:, None]
    groups, rows, columns = np.nonzero(labels)
    keys = (labels[groups, rows, columns] * p + rows) * p + columns
    distinct, values = np.unique(keys, return_inverse=True)
    if len(distinct) > min(_VALUES_PER_VARIABLE * p, _MAX_VALUES):
        return None
    by_group = groups == np.arange(n_groups)[:, None]
    entries = [(rows[own], columns[own], values[own]) for own in by_group]

    objective = _objective(problem, T)
    for n_iter in range(start.n_iter, min(start.n_iter + _MAX_STEPS, max_iter)):
        W = np.array(list(map(symmetric_inverse, T)))
        if problem.violation(T) <= goal:
            return JointSolution(T, W, n_iter, True)
        # The step is E + E', where E holds the values at their upper entries.
        slopes = weights[groups] * (W - S)[groups, rows, columns]
        descent, hessian = np.bincount(values, slopes), np.zeros((len(distinct),) * 2)
        for weight, matrix, (i, j, own) in zip(weights, W, entries, strict=True):
            first, second = weight * matrix[i], matrix[j]
            block = first.take(i, axis=1) * second.take(j, axis=1)
            block += first.take(j, axis=1) * second.take(i, axis=1)
            hessian[own[:, None], own] += block
        _, solution, failed = lapack.dposv(hessian.T, descent, overwrite_a=True)
        if failed:
            return None
        step = np.zeros(S.shape)
        step[groups, rows, columns] = solution[values]
        step += step.transpose(0, 2, 1)
        decrement = 2 * solution @ descent
        for length in 0.5 ** np.arange(30):
            reached = _objective(problem, T + length * step)
            safe = decrement < _FULL_STEP * weights.min() and reached < np.inf
            if safe or reached <= objective - length * decrement / 10:
                break
        else:
            return None
        T, objective = T + length * step, reached
    return None


def _objective(problem: JointProblem, T: np.ndarray) -> float:
    """Return the weighted deviance, which is infinite unless T is positive definite."""
    return float(problem.weights @ problem.deviances(T))
