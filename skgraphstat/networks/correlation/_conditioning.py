"""Partial correlations given one other variable or all, with their sample sizes."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.linalg import lapack

from ..._runtime import batches, kernel, parallel_map
from ..._stats._autocorrelation import (
    band_powers,
    cosine_coefficients,
    residual_variance,
)
from .._linalg import LEAST_EIGENVALUE, SingularError, invert
from ..estimate._estimate import EM_ROWS_PER_VARIABLE, CorrelationEstimate
from ..estimate._missing import complete_rows, known_precisions
from ..estimate._tiles import WHOLE, IncompleteVariances, PairMatrix, dense_correlations

# A variable whose residual variance is below this proportion is taken to be an exact
# linear function of the conditioning variables.
_DETERMINED = 1e-12
# EM's small ridge keeps the eigenvalues of collinear columns from reaching 0.
_LEAST_EM_EIGENVALUE = 1e-6
# One parallel task handles this many triples of variables, which takes about a second.
_TRIPLES_PER_TASK = 1e9
# This many rows share one pass over the matrices, since reading them is the bottleneck.
_ROWS_PER_PASS = 8


@dataclass(frozen=True)
class PartialCorrelations:
    """Partial correlations, with their null variances if these differ by pair."""

    correlation: np.ndarray
    n_conditioned: int
    variance: PairMatrix | None


def full_order(estimate: CorrelationEstimate) -> PartialCorrelations:
    """Return each pair's correlation given all other variables."""
    n, p = estimate.unit.shape
    if estimate.method in ("spearman", "nonparanormal"):
        # Ranks blur a linear relation between columns, and would hide a lack of rank.
        _invert_or_explain(replace(estimate, method="pearson"))
    precision = _invert_or_explain(estimate)
    root = np.sqrt(precision.diagonal())
    correlation = np.clip(-precision / np.outer(root, root), -1, 1)
    np.fill_diagonal(correlation, 1)
    unit, variance = estimate.unit, None
    if estimate.time_series:
        if estimate.missing is not None:
            unit = complete_rows(estimate.z_scores, precision)[0] / np.sqrt(n)
        variance = _serial_variances(correlation, precision, cosine_coefficients(unit))
    if estimate.missing is not None and estimate.uses_em:
        # A cell says less about its variable's residual if its row has other gaps.
        weights = known_precisions(estimate.missing, precision) / precision.diagonal()
        # The regressions are fitted to incomplete rows too, so each variable that is
        # held fixed costs more than one degree of freedom.
        sizes = weights.T @ weights - (p - 2) * (n / estimate.n_common - 1)
    elif estimate.ordinal is not None:
        weights = estimate.row_weights(precision)
        sizes = estimate.counts[WHOLE] * np.outer(weights, weights)
    else:
        return PartialCorrelations(correlation, p - 2, variance)
    variances = IncompleteVariances(sizes - (p - 2), variance, n - (p - 2))
    return PartialCorrelations(correlation, p - 2, variances)


def _invert_or_explain(estimate: CorrelationEstimate) -> np.ndarray:
    n, p = estimate.unit.shape
    remedy = "Use GraphicalLassoNetwork, or order=1."
    if n < p + 2:
        raise ValueError(
            f"order='full' needs at least {p + 2} samples for {p} variables, and the "
            f"table has {n}. {remedy}"
        )
    if estimate.missing is not None and estimate.n_common < EM_ROWS_PER_VARIABLE * p:
        raise ValueError(
            f"With missing values (NaN), order='full' needs the average pair of {p} "
            f"variables to share {EM_ROWS_PER_VARIABLE * p} rows, and it shares "
            f"{estimate.n_common:.0f}. {remedy}"
        )
    R = estimate.matrix if estimate.uses_em else dense_correlations(estimate.pairwise)
    try:
        return invert(R, _LEAST_EM_EIGENVALUE if estimate.uses_em else LEAST_EIGENVALUE)
    except SingularError:
        n_lacking = np.count_nonzero(np.linalg.eigvalsh(R) < _LEAST_EM_EIGENVALUE)
    if estimate.ordinal is not None:
        raise ValueError(
            "The polychoric correlations are not positive definite, as happens with "
            f"few rows or rare answers, so no partial correlations fit them. "
            f"{remedy}"
        )
    if n_lacking > 1:
        raise ValueError(
            f"The table as a whole lacks rank: its {p} columns span only about "
            f"{p - n_lacking} dimensions, as filtered or smoothed series do, so "
            f"partial correlations given all other variables do not exist. {remedy}"
        )
    factor, failed = lapack.dpotrf(R)
    column = factor.diagonal()[: failed or p].argmin()
    raise ValueError(
        f"{estimate.table.name(column)} is a linear combination of other columns, so "
        "its partial correlations do not exist. Drop it, or use GraphicalLassoNetwork."
    )


def _serial_variances(
    correlation: np.ndarray, precision: np.ndarray, series: np.ndarray
) -> np.ndarray:
    """Return the upper triangle of null variances, from the cosine coefficients."""
    p, root = len(precision), np.sqrt(precision.diagonal())
    residuals = precision @ series
    leverage = np.einsum("ij,ij->j", residuals, series)
    residuals /= root[:, None]
    variance = np.zeros((p, p))
    for i in range(p - 1):
        # Turn residuals given all variables into residuals given all but the pair.
        r, others = correlation[i, i + 1 :, None], residuals[i + 1 :]
        length = np.sqrt(np.maximum(1 - r * r, _DETERMINED))
        first = (residuals[i] + r * others) / length
        second = (others + r * residuals[i]) / length
        held = leverage - first**2 - others**2
        variance[i, i + 1 :] = residual_variance(first, second, held)
    return variance


def first_order(
    estimate: CorrelationEstimate, n_jobs: int | None, verbose: int
) -> PartialCorrelations:
    """Return each pair's weakest correlation given one other variable."""
    R = dense_correlations(estimate.pairwise)
    p = len(R)
    # Given itself or a copy, a variable is constant and has no correlations. A scale of
    # 0 marks those pairs.
    scale = (1 - R) * (1 + R)
    scale = (scale > _DETERMINED) / np.sqrt(np.maximum(scale, _DETERMINED))
    strips = parallel_map(
        partial(_first_order_strip, estimate, R, scale),
        batches([p * (p - row) for row in range(p)], _TRIPLES_PER_TASK),
        n_jobs=n_jobs,
        verbose=verbose,
        description="Partial correlations",
    )
    upper, serial, sizes = map(np.vstack, zip(*strips, strict=True))
    correlation = np.clip(upper + upper.T, -1, 1)
    np.fill_diagonal(correlation, 1)
    variance: PairMatrix | None = serial if len(serial) else None
    if len(sizes):
        variance = IncompleteVariances(sizes - 1, variance, estimate.n_rows - 1)
    return PartialCorrelations(correlation, 1, variance)


def _first_order_strip(
    estimate: CorrelationEstimate, R: np.ndarray, scale: np.ndarray, rows: slice
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return some rows of the upper triangles of correlations, variances and sizes.

    Only a time series has the variances, and only ordinal or incomplete columns have
    the sample sizes.
    """
    p = len(R)
    correlation = np.zeros((rows.stop - rows.start, p))
    given = np.zeros(correlation.shape, dtype=np.int64)
    for row in range(0, len(given), _ROWS_PER_PASS):
        part = slice(row, row + _ROWS_PER_PASS)
        _weakest_given_one(R, scale, rows.start + row, correlation[part], given[part])
    conditioned = correlation < 2  # It is false if all other variables are copies.
    np.copyto(correlation, R[rows], where=~conditioned)
    series, unequal = estimate.series, bool(estimate.noise.any())
    variance = np.zeros((len(given) * (series is not None), p))
    sizes = np.zeros((len(given) * unequal, p))
    for row, i in enumerate(range(rows.start, min(rows.stop, p - 1))):
        j, k = np.arange(i + 1, p), given[row, i + 1 :]
        if series is not None:
            held = series[k] * conditioned[row, j, None]
            first = series[i] - R[i, k, None] * held
            second = series[j] - R[j, k, None] * held
            variance[row, j] = residual_variance(first, second, held**2)
        if estimate.ordinal is not None:
            weights = _weight_given(estimate, R, i, k) * _weight_given(
                estimate, R, j, k
            )
            sizes[row, j] = estimate.counts[i : i + 1, i + 1 :][0] * weights
        elif unequal:
            correlation[row, j], sizes[row, j] = _on_common_rows(estimate, i, j, k)
    if series is not None and estimate.missing is not None:
        # Gaps in one series alone leave white noise in the residuals, which hides
        # their autocorrelation.
        powers = band_powers(series)
        variance = np.maximum(variance, powers[rows] @ powers.T)
    return correlation, variance, sizes


def _weight_given(
    estimate: CorrelationEstimate, R: np.ndarray, i: np.ndarray | int, k: np.ndarray
) -> np.ndarray:
    """Return the estimate's `row_weights` for variables i, each given only one k."""
    explained, noise = R[i, k] ** 2, estimate.noise
    left = np.maximum(1 - explained, _DETERMINED)
    share = left / (left + noise[i] + explained * noise[k])
    return share * estimate.n_rows / np.maximum(estimate.n_known[i], 1)


def _on_common_rows(
    estimate: CorrelationEstimate, i: int, j: np.ndarray, k: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the correlation of i with each j given its k, and the number of rows.

    Only rows in which all three are known count. Correlations from different rows would
    not cancel as they should when k explains the pair.
    """
    known, vectors = estimate.counts.vectors, estimate.unit.T
    common = known[i] * known[j] * known[k]
    n = common.sum(axis=1)
    first, second, held = (vectors[x] * common for x in (i, j, k))
    for x in first, second, held:
        x -= common * (x.sum(axis=1) / np.maximum(n, 1))[:, None]
    dot = partial(np.einsum, "ij,ij->i")
    for x in first, second:
        x -= held * (dot(x, held) / np.maximum(dot(held, held), _DETERMINED))[:, None]
    squares = dot(first, first), dot(second, second)
    defined = np.minimum(*squares) > _DETERMINED
    lengths = np.sqrt(np.where(defined, squares[0] * squares[1], np.inf))
    return dot(first, second) / lengths, n


@kernel(fastmath=True)
def _weakest_given_one(
    R: np.ndarray, scale: np.ndarray, top: int, weakest: np.ndarray, given: np.ndarray
) -> None:
    """For rows i from `top` and each j > i, find the weakest partial correlation.

    Given k, the partial correlation is
    ``(R[i, j] - R[i, k] R[j, k]) scale[i, k] scale[j, k]``. The one of least absolute
    value is written to `weakest`, and its k to `given`. A k with a scale of 0 is
    skipped. The loop over j is innermost so that it runs along rows and vectorises.
    """
    p = np.uint64(len(R))
    for row in range(len(weakest)):
        for j in range(np.uint64(top + row + 1), p):
            weakest[row, j] = 2.0
    for k in range(len(R)):
        for row in range(len(weakest)):
            i = top + row
            r_ik, scale_ik = R[i, k], scale[i, k]
            if scale_ik == 0:
                continue
            for j in range(np.uint64(i + 1), p):
                value = (R[i, j] - r_ik * R[k, j]) * scale_ik * scale[k, j]
                if (abs(value) < abs(weakest[row, j])) & (scale[k, j] > 0):
                    weakest[row, j], given[row, j] = value, k
