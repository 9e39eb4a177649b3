"""Single passes over the graphical lasso's matrices, before and after its sweeps.

On a large sparse problem, these passes take as long as the sweeps, so each reads its
matrices once and along their rows. The letters are those of `_sweep`.
"""

import numpy as np

from ..._runtime import kernel
from ._sweep import FASTMATH, PANEL

_pass = kernel(fastmath=FASTMATH, allocates=False)


@kernel(allocates=False)
def to_correlation(
    covariance: np.ndarray, scale: np.ndarray, out: np.ndarray, rounding: float
) -> bool:
    """Scale and symmetrise a matrix, and tell if it was symmetric up to `rounding`."""
    p, n_asymmetric = len(covariance), 0
    for top in range(0, p, PANEL):
        rows = np.uint64(top), np.uint64(min(top + PANEL, p))
        for j in range(p):
            for i in range(*rows):
                out[i, j] = covariance[j, i]
        for i in range(*rows):
            for j in range(p):
                factor = scale[i] * scale[j]
                entry, mirrored = covariance[i, j] * factor, out[i, j] * factor
                n_asymmetric += not abs(entry - mirrored) <= rounding
                out[i, j] = (entry + mirrored) / 2
    return n_asymmetric == 0


@kernel(allocates=False)
def restore_units(
    precision: np.ndarray, covariance: np.ndarray, deviation: np.ndarray
) -> None:
    """Take both matrices from the scale of correlations to the variables' own."""
    for i in range(len(deviation)):
        for j in range(len(deviation)):
            factor = deviation[i] * deviation[j]
            precision[i, j] /= factor
            covariance[i, j] *= factor


@kernel(allocates=False)
def label_components(
    S: np.ndarray, penalty: np.ndarray, labels: np.ndarray, order: np.ndarray
) -> None:
    """Label the components of the graph ``|S| > penalty``, by breadth-first search.

    `order` starts as any order of the variables. Those that have been reached move to
    its front, so that only the others are looked at again.
    """
    p, n_reached, component = len(S), 0, -1
    for position in range(p):
        if position == n_reached:
            n_reached, component = n_reached + 1, component + 1
        j = order[position]
        labels[j], limit = component, penalty[j % len(penalty)]
        for t in range(np.uint64(n_reached), np.uint64(p)):
            i = np.uint64(order[t])
            if abs(S[j, i]) > limit[i]:
                order[t], order[n_reached] = order[n_reached], i
                n_reached += 1


@kernel(allocates=False)
def largest_ratios(
    S: np.ndarray, penalty: np.ndarray, least_penalty: float, by_column: np.ndarray
) -> None:
    """Raise `by_column` to the largest ``|S| / penalty`` below the diagonal."""
    for j in range(len(S)):
        limit = penalty[j % len(penalty)]
        for i in range(j):
            ratio = abs(S[j, i]) / max(limit[i], least_penalty)
            by_column[i] = max(by_column[i], ratio)


@kernel(allocates=False)
def maximum_cardinality_order(
    penalty: np.ndarray, order: np.ndarray, n_taken: np.ndarray
) -> None:
    """Order the variables so that each has the most neighbours among those before it.

    Neighbours have a penalty of 0, and `n_taken` starts at zero. In a chordal graph,
    each variable's earlier neighbours then form a clique (Tarjan and Yannakakis, 1984).
    """
    p = len(order)
    for position in range(p):
        j = 0
        for i in range(p):
            j = i if n_taken[i] > n_taken[j] else j
        order[position], n_taken[j] = j, -2 * p
        for i in range(p):
            n_taken[i] += penalty[j, i] == 0


@_pass
def assemble_precision(W: np.ndarray, B: np.ndarray, precision: np.ndarray) -> int:
    """Fill `precision`, which starts at zero, and count the nonzero coefficients.

    The regressions of i and of j each imply a value for entry (i, j), and the two are
    averaged.
    """
    p, n_nonzero = len(W), 0
    for j in range(p):
        variance = W[j, j]
        for i in range(p):
            variance -= B[j, i] * W[j, i]
        precision[j, j] = 1 / variance
        factor = -0.5 / variance
        for i in range(p):
            if B[j, i] != 0:
                precision[i, j] = precision[j, i] = precision[j, i] + factor * B[j, i]
                n_nonzero += 1
    return n_nonzero


@_pass
def inverse_error(precision: np.ndarray, W: np.ndarray, vectors: np.ndarray) -> float:
    """Bound the largest difference between W and the inverse of a sparse `precision`.

    With R = precision W - I, entry (i, j) of the inverse is within
    ``|W_i| |R_j| / (1 - |R|)`` of W's, where W_i is a row and R_j a column. The bound
    is infinite unless ``|R| < 1``, which also proves that `precision` is positive
    definite if W is. `vectors` is scratch space of two rows, which start at zero.
    """
    p, longest_row = len(W), 0.0
    residual, column_squares = vectors[0], vectors[1]
    for j in range(p):
        residual[j] = -1.0
        for t in range(p):
            entry = precision[j, t]
            if entry != 0:
                for i in range(p):
                    residual[i] += entry * W[t, i]
        row_squares = 0.0
        for i in range(p):
            column_squares[i] += residual[i] ** 2
            row_squares += W[j, i] ** 2
            residual[i] = 0.0
        longest_row = max(longest_row, row_squares)
    total, longest_column = 0.0, 0.0
    for squares in column_squares:
        total, longest_column = total + squares, max(longest_column, squares)
    if not total < 1:
        return np.inf
    return np.sqrt(longest_row * longest_column) / (1 - np.sqrt(total))


@kernel(allocates=False)
def largest_violation(
    S: np.ndarray,
    penalty: np.ndarray,
    precision: np.ndarray,
    covariance: np.ndarray,
    by_column: np.ndarray,
) -> None:
    """Raise `by_column` to each column's worst violation of the optimality conditions.

    At the optimum ``covariance - S`` is ``penalty * sign(precision)`` on the edges
    and no larger than `penalty` elsewhere, and 0 on the diagonal. Only the lower
    triangle of `covariance` is read.
    """
    for j in range(len(S)):
        limit = penalty[j % len(penalty)]
        by_column[j] = max(by_column[j], abs(covariance[j, j] - S[j, j]))
        for i in range(j):
            gap, entry = covariance[j, i] - S[j, i], precision[j, i]
            off_edge = abs(gap) - limit[i]
            on_edge = abs(gap - np.copysign(limit[i], entry))
            by_column[i] = max(by_column[i], off_edge if entry == 0 else on_edge)
