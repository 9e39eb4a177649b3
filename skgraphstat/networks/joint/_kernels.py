"""Kernels of the joint graphical lasso.

Arrays have a matrix for each group along their first axis. S holds the correlation
matrices, T the precision matrices and W the covariance estimates.

The penalty acts on one pair of variables at a time, and `_minimise_pair` is the only
kernel that knows it. Its `kind` is FUSED, GROUP or PATTERN. The last is a constraint,
for refits: ``pattern[k, i, j]`` is 0 where group k must have no edge, and groups with
the same positive label must have equal entries.
"""

from typing import Any

import numpy as np

from ..._runtime import WORK_PER_CALL, kernel

FUSED, GROUP, PATTERN = range(3)

_FASTMATH = {"reassoc", "contract", "nsz"}
# These limit the work on one column. The next sweep resumes a column left unsolved.
_MAX_ROUNDS = 10
_MAX_PASSES = 30
# Minimising over one pair takes about as long as this many multiplications a group.
_PAIR_WORK = 30

_inner_kernel = kernel(fastmath=_FASTMATH, inner=True, allocates=False)


@kernel(fastmath=_FASTMATH, allocates=False)
def joint_sweep(
    S: np.ndarray,
    weights: np.ndarray,
    penalty: tuple[int, float, float, np.ndarray],
    W: np.ndarray,
    T: np.ndarray,
    first: int,
    tol: float,
    G: np.ndarray,
    vectors: np.ndarray,
    indices: np.ndarray,
    pair: np.ndarray,
) -> tuple[int, float, float]:
    """Update the columns of every group's W and T in turn, from `first`.

    Let t be the diagonal entry of a column of T, and b the rest. Together the groups'
    columns minimise ``sum(weight (b'Wb / t + 2 s'b + t - log t)) + 2 penalty(b)``, and
    the column of W becomes ``-Wb / t``. Coordinate descent solves this on an active set
    of variables, which grows until no other variable violates the optimality
    conditions. With t at its minimum W stays positive definite, however inexact b is.

    The last four arguments are scratch space. The kernel returns to Python after about
    WORK_PER_CALL multiplications, so that Ctrl-C works. It returns the next column to
    update, the largest change in W, and the work done.
    """
    n_groups, p = len(S), S.shape[1]
    b, column, excess = vectors[0], vectors[1], vectors[2, 0]
    active, member_of = indices[0], indices[1]
    curvature, pull, value = pair[0], pair[1], pair[2]
    slope, t, q = pair[4], pair[5], pair[6]
    for i in range(p):
        member_of[i] = -1
    change, work = 0.0, 0.0
    for j in range(first, p):
        if work > WORK_PER_CALL:
            return j, change, work
        member_of[j] = j
        m = n_gathered = 0
        for k in range(n_groups):
            for i in range(p):
                if T[k, j, i] != 0 and member_of[i] != j:
                    active[m], member_of[i] = i, j
                    m += 1
        for _ in range(_MAX_ROUNDS):
            # G is the block of W on the active variables, and q is b'Wb.
            for k in range(n_groups):
                q[k] = 0.0
                for a in range(n_gathered, m):
                    b[k, a] = T[k, j, active[a]]
                for a in range(m):
                    total = 0.0
                    for c in range(m):
                        G[k, a, c] = W[k, active[a], np.uint64(active[c])]
                        total += G[k, a, c] * b[k, c]
                    q[k] += total * b[k, a]
                t[k] = 0.5 + np.sqrt(0.25 + q[k])
            n_gathered = m
            for _ in range(_MAX_PASSES):
                step = 0.0
                for a in range(m):
                    for k in range(n_groups):
                        total = -b[k, a]
                        for c in range(m):
                            total += G[k, a, c] * b[k, c]
                        slope[k], curvature[k] = total, weights[k] / t[k]
                        pull[k] = -weights[k] * S[k, j, active[a]]
                        pull[k] -= curvature[k] * total
                    _minimise_pair(penalty, j, active[a], pair)
                    for k in range(n_groups):
                        q[k] += (value[k] - b[k, a]) * (
                            2 * slope[k] + value[k] + b[k, a]
                        )
                        step = max(step, abs(value[k] - b[k, a]))
                        b[k, a] = value[k]
                for k in range(n_groups):
                    t[k] = 0.5 + np.sqrt(0.25 + q[k])
                work += n_groups * m * (m + _PAIR_WORK)
                if not step > tol:
                    break

            for i in range(p):
                excess[i] = 0.0
            for k in range(n_groups):
                for i in range(p):
                    column[k, i] = 0.0
                for a in range(m):
                    factor, row = b[k, a] / t[k], active[a]
                    for i in range(p):
                        column[k, i] -= factor * W[k, row, i]
                for i in range(p):
                    gap = weights[k] * abs(column[k, i] - S[k, j, i])
                    excess[i] = max(excess[i], gap)
            work += n_groups * p * (m + 4)

            # Activate the variables that violate the optimality conditions.
            for i in range(p):
                if excess[i] > penalty[1] and member_of[i] != j:
                    for k in range(n_groups):
                        pull[k] = weights[k] * (column[k, i] - S[k, j, i])
                    if _minimise_pair(penalty, j, np.int64(i), pair):
                        active[m], member_of[i] = i, j
                        m += 1
            if m == n_gathered:
                break

        for k in range(n_groups):
            for a in range(n_gathered):
                T[k, j, active[a]] = T[k, active[a], j] = b[k, a]
            T[k, j, j], column[k, j] = t[k], 1.0
            for i in range(p):
                change = max(change, abs(column[k, i] - W[k, j, i]))
                W[k, j, i] = W[k, i, j] = column[k, i]
    return p, change, work


@kernel(fastmath=_FASTMATH, allocates=False)
def minimise_pairs(
    centre: np.ndarray,
    penalty: tuple[int, float, float, np.ndarray],
    out: np.ndarray,
    start: int,
    stop: int,
    pair: np.ndarray,
) -> None:
    """Apply the penalty's proximal operator to some rows of the lower triangle.

    `out` starts at zero, and `pair` with the groups' curvatures in its first row.
    """
    curvature, pull, value = pair[0], pair[1], pair[2]
    for j in range(start, stop):
        for i in range(j):
            largest = 0.0
            for k in range(len(centre)):
                pull[k] = curvature[k] * centre[k, j, i]
                largest = max(largest, abs(pull[k]))
            if largest > penalty[1] and _minimise_pair(penalty, j, np.int64(i), pair):
                for k in range(len(centre)):
                    out[k, j, i] = out[k, i, j] = value[k]
        for k in range(len(centre)):
            out[k, j, j] = centre[k, j, j]


@_inner_kernel
def _minimise_pair(penalty: Any, j: int, i: int, pair: np.ndarray) -> bool:
    """Minimise ``sum(curvature x^2 / 2 - pull x) + penalty(x)`` for one pair.

    The first rows of `pair` are the curvatures, the pulls, which are overwritten, and
    the result x. The return value says whether any entry of x is nonzero.
    """
    kind, alpha, coupling, pattern = penalty
    n_groups = pair.shape[1]
    for k in range(n_groups):
        pair[2, k] = 0.0
    if kind == FUSED:
        for _ in range(2):
            _fuse_positive(alpha, coupling, pair)
    elif kind == GROUP:
        _shrink_together(alpha, coupling, pair)
    else:
        for k in range(n_groups):
            if pattern[k, j, i]:
                curvature = pull = 0.0
                for other in range(n_groups):
                    if pattern[other, j, i] == pattern[k, j, i]:
                        curvature += pair[0, other]
                        pull += pair[1, other]
                pair[2, k] = pull / curvature
    found = False
    for k in range(n_groups):
        found |= pair[2, k] != 0
    return found


@_inner_kernel
def _shrink_together(alpha: float, coupling: float, pair: np.ndarray) -> None:
    """Solve one pair under the penalty ``alpha |x|_1 + coupling |x|_2``.

    With u the soft-thresholded pull, ``x = u r / (curvature r + coupling)``, where r is
    the length of x. Newton's method finds r from below, in one step if the curvatures
    are equal.
    """
    squares = largest = 0.0
    for k in range(pair.shape[1]):
        pair[1, k] -= max(min(pair[1, k], alpha), -alpha)
        squares += pair[1, k] ** 2
        largest = max(largest, pair[0, k])
    length = (np.sqrt(squares) - coupling) / largest
    if not length > 0:
        return
    for _ in range(50):
        squares = slope = 0.0
        for k in range(pair.shape[1]):
            factor = 1 / (pair[0, k] * length + coupling)
            squares += (pair[1, k] * factor) ** 2
            slope += (pair[1, k] * factor) ** 2 * factor * pair[0, k]
        step = (np.sqrt(squares) - 1) * squares / slope
        length += step
        if not step > 1e-7 * length:
            break
    for k in range(pair.shape[1]):
        pair[2, k] = pair[1, k] * length / (pair[0, k] * length + coupling)


@_inner_kernel
def _fuse_positive(alpha: float, coupling: float, pair: np.ndarray) -> None:
    """Find the positive entries under the fused penalty, and then reverse all signs.

    A second call therefore finds the negative entries. The groups with the highest
    value are the set A, among the n still at zero, with the largest ratio of
    ``sum(pull - alpha) - coupling |A| (n - |A|)`` to ``sum(curvature)``, and that ratio
    is their value. Dinkelbach's method finds it, since the best set of each size for a
    trial value holds the groups with the largest remaining pull.
    """
    curvature, pull, value, order = pair[0], pair[1], pair[2], pair[3]
    n_groups = pair.shape[1]
    while True:
        level = 0.0
        while True:
            n = 0
            for k in range(n_groups):  # This is an insertion sort.
                if value[k] == 0:
                    place = n
                    while place:
                        above = int(order[place - 1])
                        lead = pull[above] - pull[k]
                        if lead >= level * (curvature[above] - curvature[k]):
                            break
                        order[place] = above
                        place -= 1
                    order[place] = k
                    n += 1
            total, mass, best, size = 0.0, 0.0, 0.0, 0
            for place in range(n):
                total += pull[int(order[place])] - alpha
                mass += curvature[int(order[place])]
                ratio = (total - coupling * (place + 1) * (n - place - 1)) / mass
                if ratio > best:
                    best, size = ratio, place + 1
            if not best > level:
                break
            level = best
        if size == 0:
            break
        for place in range(n):
            if place < size:
                value[int(order[place])] = level
            else:
                pull[int(order[place])] += coupling * size
        if size == n:
            break
    for k in range(n_groups):
        pull[k], value[k] = -pull[k], 0.0 - value[k]
