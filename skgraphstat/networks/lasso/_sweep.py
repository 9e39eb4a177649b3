"""One sweep of the graphical lasso: a lasso regression for each variable.

S is the correlation matrix, W the covariance estimate, and row j of B the lasso
coefficients of variable j. `penalty` has one row for each variable, or a single row
that they share.
"""

from typing import Any

import numpy as np

from ..._runtime import WORK_PER_CALL, kernel

# These flags let sums vectorise. Full fastmath would also assume that no number is
# infinite, which a penalty can be.
FASTMATH = {"reassoc", "contract", "nsz"}
# These limit the work on one column. A column that is still unsolved after that much is
# left unchanged until the next sweep.
_MAX_ROUNDS = 200
_MAX_NEWTON_STEPS = 8
# Writing one column of a matrix is slow, so columns are written in panels of this many,
# which fill whole cache lines.
PANEL = 8
_EPS = float(np.finfo(np.float64).eps)

# These are called only by `sweep`, and work in its scratch space.
_inner_kernel = kernel(fastmath=FASTMATH, inner=True, allocates=False)


@kernel(fastmath=FASTMATH, allocates=False)
def sweep(
    S: np.ndarray,
    penalty: np.ndarray,
    W: np.ndarray,
    B: np.ndarray,
    first: int,
    tol: float,
    squares: np.ndarray,
    vectors: np.ndarray,
    indices: np.ndarray,
) -> tuple[int, float, int]:
    """Update the columns of W in turn, from `first`.

    Column j becomes ``W b``, where b minimises ``b'Wb / 2 - s'b + sum(penalty |b|)``
    with ``b[j] = 0``. This lasso is solved on an active set of variables, which grows
    until no other variable violates the optimality conditions. Row j of W is written
    at once, and the matching columns are written one panel at a time.

    The last three arguments are scratch space. For the k active variables, G holds
    their block of W, `beta` their coefficients and `bound` their penalties. Variable i
    is active for column j if ``member_of[i] == j``.

    The kernel returns to Python after about WORK_PER_CALL multiplications, so that
    Ctrl-C works. It returns the next column to update, the largest change in W, and the
    number of columns that were skipped to keep W positive definite.
    """
    p = len(S)
    G, U = squares[0], squares[1]
    w, beta, gradient, bound = vectors[0], vectors[1], vectors[2], vectors[3]
    active, member_of, in_order = indices[0], indices[1], indices[3]
    for i in range(p):
        member_of[i], in_order[i] = -1, i
    change, n_skipped, work, panel = 0.0, 0, 0.0, first
    for j in range(first, p):
        if j - panel == PANEL or work > WORK_PER_CALL:
            _mirror_rows(W, panel, j)
            panel = j
        if work > WORK_PER_CALL:
            return j, change**0.125, n_skipped
        for t in range(panel, j):
            W[j, t] = W[t, j]
        s, b, limit = S[j], B[j], penalty[j % len(penalty)]
        member_of[j] = j
        # The active set starts as the nonzero coefficients. The loop has no branch,
        # because one would often be mispredicted.
        k: Any = np.int64(0)  # A literal 0 would make numba compile the callees twice.
        for i in range(p):
            active[np.uint64(k)] = i
            k += b[i] != 0
        for a in range(k):
            beta[a], member_of[active[a]] = b[active[a]], j
        n_gathered, accuracy, variance, safe = 0, tol, 0.0, False
        for _ in range(_MAX_ROUNDS):
            # Extend G to the variables that became active, and solve the lasso on it.
            for a in range(n_gathered, k):
                row = np.uint64(active[a])
                for t in range(np.uint64(panel), np.uint64(j)):
                    W[row, t] = W[t, row]
                for c in range(k):
                    G[a, c] = W[row, np.uint64(active[c])]
                for c in range(n_gathered):
                    G[c, a] = G[a, c]
                bound[a] = limit[active[a]]
            n_gathered, size, safe = k, 1.0, False
            for a in range(k):
                gradient[a], w[a] = s[active[a]], -beta[a]
                size += abs(beta[a])
            _add_rows(gradient, G, in_order, w, k, np.int64(0), k)
            rounding = 4 * _EPS * size
            accuracy = max(accuracy, rounding)
            work += p * (k + 4) + _lasso(G, U, k, vectors, indices, accuracy)

            # The proposed column is w = W b.
            for i in range(p):
                w[i] = 0.0
            _add_rows(w, W, active, beta, k, np.int64(0), p)

            # W stays positive definite if the residual variance is positive.
            variance, size, excess = W[j, j], 0.0, 0.0
            for a in range(k):
                variance -= beta[a] * w[active[a]]
                size += abs(beta[a])
                excess = max(excess, abs(s[active[a]] - w[active[a]]) - bound[a])
            if not variance > -2 * size * (accuracy + excess):
                break

            # Activate the variables that violate the optimality conditions.
            n_outside = 0
            for i in range(p):
                n_outside += (abs(s[i] - w[i]) - limit[i] > accuracy) & (
                    member_of[i] != j
                )
            if n_outside:
                # If there are many, only the worst violators enter. They are often
                # correlated with the rest, whose violations then disappear.
                entry = accuracy
                if n_outside > 8 + k:
                    for i in range(p):
                        if member_of[i] != j:
                            entry = max(entry, 0.4 * (abs(s[i] - w[i]) - limit[i]))
                for i in range(p):
                    if abs(s[i] - w[i]) - limit[i] > entry and member_of[i] != j:
                        active[k], beta[k], member_of[i] = i, 0.0, j
                        k += 1
                continue
            if excess > 2 * accuracy + 4 * _EPS * (size + 1) * (k + 4):
                continue  # The lasso ran out of Newton steps, so it is resumed.
            safe = variance > 16 * rounding
            # An inexact solution moves the variance by up to 2 * size * accuracy.
            if variance > 4 * size * accuracy or accuracy <= 2 * rounding:
                break
            accuracy *= 0.1

        if not safe:
            n_skipped += 1
            continue
        for a in range(k):
            b[active[a]] = beta[a]
            # An edge is in the regressions of both its variables, so this coefficient
            # is a good start for the other regression.
            if active[a] > j and B[active[a], j] == 0:
                B[active[a], j] = beta[a]
        w[j] = W[j, j]
        total = 0.0
        for i in range(p):  # The 8-norm is close to the maximum, and vectorises.
            total += (w[i] - W[j, i]) ** 8
            W[j, i] = w[i]
        change = max(change, total)
        for t in range(panel, j):
            W[t, j] = w[t]
    _mirror_rows(W, panel, p)
    return p, change**0.125, n_skipped


@_inner_kernel
def _mirror_rows(W: np.ndarray, start: int, stop: int) -> None:
    """Copy rows `start` to `stop` of W into the matching columns."""
    for i in range(len(W)):
        for t in range(np.uint64(start), np.uint64(stop)):
            W[i, t] = W[t, i]


@_inner_kernel
def _lasso(
    G: np.ndarray,
    U: np.ndarray,
    k: int,
    vectors: np.ndarray,
    indices: np.ndarray,
    tol: float,
) -> float:
    """Solve the lasso on the leading k by k block of G, and return the work done.

    Coordinate descent is cheapest on well-conditioned problems, but converges slowly on
    collinear ones. A Newton step is therefore taken whenever the observed rate of
    convergence predicts that it would cost less.
    """
    beta, gradient, bound = vectors[1], vectors[2], vectors[3]
    newton_cost = 3.0 + k / 4  # The unit is one pass of coordinate descent.
    work, n_passes, n_steps, previous = 0.0, 0, 0, np.inf
    while True:
        # Four coordinates share a pass over the gradient. At the end the last one is
        # repeated, which changes nothing.
        for a in range(0, k, 4):
            b, c, d = min(a + 1, k - 1), min(a + 2, k - 1), min(a + 3, k - 1)
            da = _descend(G, beta, bound, a, gradient[a])
            db = _descend(G, beta, bound, b, gradient[b] - da * G[a, b])
            dc = _descend(G, beta, bound, c, gradient[c] - da * G[a, c] - db * G[b, c])
            slope = gradient[d] - da * G[a, d] - db * G[b, d] - dc * G[c, d]
            dd = _descend(G, beta, bound, d, slope)
            for i in range(k):
                gradient[i] -= da * G[a, i] + db * G[b, i] + dc * G[c, i] + dd * G[d, i]
        error = 0.0
        for a in range(k):
            size = gradient[a] - np.copysign(bound[a], beta[a])
            size = max(abs(gradient[a]) - bound[a], 0.0) if beta[a] == 0 else size
            error += size**8
        error = np.sqrt(np.sqrt(np.sqrt(error)))
        work += k * k
        n_passes += 1
        if not error > tol or n_steps == _MAX_NEWTON_STEPS:
            return work
        if n_passes > newton_cost or (
            n_passes > 2 and error * (error / previous) ** int(newton_cost) > tol
        ):
            _newton_step(G, U, k, vectors, indices)
            work += newton_cost * k * k
            n_passes, n_steps = 0, n_steps + 1
        previous = error


@_inner_kernel
def _descend(
    G: np.ndarray, beta: np.ndarray, bound: np.ndarray, a: int, gradient: float
) -> float:
    """Minimise over coefficient `a` alone, and return its step."""
    old = beta[a]
    pull = gradient + G[a, a] * old
    beta[a] = (pull - max(min(pull, bound[a]), -bound[a])) * (1 / G[a, a])
    return beta[a] - old


@_inner_kernel
def _newton_step(
    G: np.ndarray, U: np.ndarray, k: int, vectors: np.ndarray, indices: np.ndarray
) -> None:
    """Minimise exactly over the nonzero coefficients, dropping those that reach 0."""
    beta, gradient, bound = vectors[1], vectors[2], vectors[3]
    step, factors, free, in_order = vectors[4], vectors[5], indices[2], indices[3]
    m = np.int64(0)
    for a in range(k):
        free[m] = a
        m += beta[a] != 0
    end = np.uint64(m)
    # Compute the Cholesky factor U, so that U'U is the block of G on `free`.
    for a in range(m):
        for c in range(np.uint64(a), end):
            U[a, c] = G[free[a], np.uint64(free[c])]
        for t in range(a):
            factors[t] = -U[t, a]
        _add_rows(U[a], U, in_order, factors, a, a, m)
        U[a, a] = max(U[a, a], _EPS)
        scale = 1 / np.sqrt(U[a, a])
        for c in range(np.uint64(a), end):
            U[a, c] *= scale
    # Solve for the Newton step, and follow it until a coefficient would change sign.
    # That coefficient is dropped from `free` and from U, and the step is solved again.
    while m:
        end = np.uint64(m)
        for a in range(m):
            step[a] = gradient[free[a]] - np.copysign(bound[free[a]], beta[free[a]])
        for a in range(m):
            total = step[a] = step[a] * (1 / U[a, a])
            for c in range(np.uint64(a + 1), end):
                step[c] -= total * U[a, c]
        length, dropped = 1.0, -1
        for a in range(m - 1, -1, -1):
            total = step[a]
            for c in range(np.uint64(a + 1), end):
                total -= U[a, c] * step[c]
            total = step[a] = total * (1 / U[a, a])
            old = beta[free[a]]
            if bound[free[a]] > 0 and old * (old + length * total) < 0:
                length, dropped = -old / total, a
        for a in range(m):
            factors[a] = -length * step[a]
            beta[free[a]] = 0.0 if a == dropped else beta[free[a]] - factors[a]
        _add_rows(gradient, G, free, factors, m, np.int64(0), k)
        if dropped < 0:
            return
        m -= 1
        end = np.uint64(m)
        for a in range(m + 1):
            for c in range(np.uint64(max(dropped, a - 1)), end):
                U[a, c] = U[a, c + np.uint64(1)]
        for a in range(dropped, m):  # Givens rotations make U triangular again.
            free[a] = free[a + 1]
            scale = 1 / np.sqrt(U[a, a] ** 2 + U[a + 1, a] ** 2)
            cosine, sine = U[a, a] * scale, U[a + 1, a] * scale
            for c in range(np.uint64(a), end):
                upper, lower = U[a, c], U[a + 1, c]
                U[a, c] = cosine * upper + sine * lower
                U[a + 1, c] = cosine * lower - sine * upper


@_inner_kernel
def _add_rows(
    out: np.ndarray,
    M: np.ndarray,
    rows: np.ndarray,
    factors: np.ndarray,
    k: int,
    start: int,
    stop: int,
) -> None:
    """Add ``factors[:k] @ M[rows[:k], start:stop]`` to ``out[start:stop]``."""
    for a in range(0, k - 3, 4):  # Four rows in each pass save loads and stores.
        f0, f1, f2, f3 = factors[a], factors[a + 1], factors[a + 2], factors[a + 3]
        r0, r1, r2, r3 = rows[a], rows[a + 1], rows[a + 2], rows[a + 3]
        for i in range(np.uint64(start), np.uint64(stop)):
            out[i] += f0 * M[r0, i] + f1 * M[r1, i] + f2 * M[r2, i] + f3 * M[r3, i]
    for a in range(k - k % 4, k):
        f0, r0 = factors[a], rows[a]
        for i in range(np.uint64(start), np.uint64(stop)):
            out[i] += f0 * M[r0, i]
