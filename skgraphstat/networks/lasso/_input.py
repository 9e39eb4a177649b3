"""Check the graphical lasso's input, and bring it to the scale of correlations."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._base import as_pandas
from .._linalg import log_determinant, shrink
from .._standardize import ScoreMap, standardize
from .._validation import SampleTable, align_rows, read_table
from ..estimate._estimate import CorrelationEstimate
from ._passes import to_correlation

MAX_VARIABLES = 20_000
# Past this standard deviation, or its inverse, a variance or precision would overflow.
_LARGEST_DEVIATION = 1e140
# The asymmetry that rounding leaves in a matrix stored in single precision.
_ASYMMETRY = 1e-6


@dataclass(frozen=True)
class LassoInput:
    """The sample moments to which the graphical lasso is fitted.

    `estimate` is None for a precomputed matrix. `n_samples` is the number of rows, and
    `n_independent` the number of complete, independent rows that they are worth.
    """

    table: SampleTable
    correlation: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    n_samples: float
    n_independent: float
    estimate: CorrelationEstimate | None = None

    def refuse_extreme_units(self) -> None:
        exponent = np.abs(np.log(np.maximum(self.deviation, 1e-300)))
        if exponent.max() > np.log(_LARGEST_DEVIATION):
            column = exponent.argmax()
            raise ValueError(
                f"{self.table.name(column)} has a standard deviation of "
                f"{self.deviation[column]:.1e}, whose square is outside the range of "
                "floating-point numbers. Change its units."
            )


def from_estimate(estimate: CorrelationEstimate, pairwise: bool = False) -> LassoInput:
    """Give the scores the means and variances of the columns that they stand for.

    With `pairwise`, missing cells are left out pair by pair, and every row counts.
    """
    mean, deviation = _column_moments(estimate)
    n_independent = estimate.n_independent
    if pairwise:
        S = estimate.pairwise_matrix
        n_independent = estimate.n_rows / estimate.serial_inflation
    else:
        S, moments = estimate.matrix, estimate.moments
        mean = mean + deviation * moments.mean
        deviation = deviation * np.sqrt(moments.covariance.diagonal())
    return LassoInput(
        estimate.table, S, mean, deviation, estimate.n_rows, n_independent, estimate
    )


def score_map(estimate: CorrelationEstimate | None) -> ScoreMap | None:
    """Return the map from values to the scores that are modelled, if they differ."""
    if estimate is None or estimate.method == "pearson":
        return None
    mean, deviation = _column_moments(estimate)
    return ScoreMap.fit(estimate.table.values, mean + deviation * estimate.z_scores)


def _column_moments(estimate: CorrelationEstimate) -> tuple[np.ndarray, np.ndarray]:
    if estimate.method == "pearson":
        return estimate.standardized[1:]
    return standardize(estimate.table.values)[1:]


def from_covariance(X: Any, n_samples: float | None) -> LassoInput:
    table = read_table(align_rows(X), max_columns=MAX_VARIABLES)
    matrix = table.values
    if matrix.shape[0] != matrix.shape[1] or len(matrix) < 2:
        raise ValueError(
            "covariance='precomputed' needs a square matrix of at least 2 variables; "
            f"got shape {matrix.shape}. For a table of samples, use covariance=None."
        )
    if matrix.diagonal().min() <= 0:
        raise ValueError(
            f"{table.name(matrix.diagonal().argmin())} has a variance of "
            f"{matrix.diagonal().min()} on the diagonal, which must be positive. Drop "
            "constant variables; a correlation matrix has a diagonal of 1."
        )
    deviation = np.sqrt(matrix.diagonal())
    correlation, matrix = np.empty(matrix.shape), np.require(matrix, None, ["C", "W"])
    if not to_correlation(matrix, 1 / deviation, correlation, _ASYMMETRY):
        _refuse_missing(table)
        raise ValueError(
            "The precomputed covariance matrix is not symmetric. Fill in both of its "
            "triangles; for a table of samples, use covariance=None."
        )
    np.fill_diagonal(correlation, 1)
    n = n_samples or np.inf
    return LassoInput(table, correlation, np.zeros(len(matrix)), deviation, n, n)


def _refuse_missing(table: SampleTable) -> None:
    incomplete = np.isnan(table.values).any(axis=0)
    if incomplete.any():
        raise ValueError(
            f"{table.name(incomplete.argmax())} of the precomputed matrix has a "
            "missing value (NaN). Fill in both of its triangles, or fit the table of "
            "samples, whose cells may be missing."
        )


def refuse_indefinite(sample: LassoInput, alpha: float) -> None:
    """Refuse a precomputed matrix whose negative eigenvalues `alpha` cannot absorb.

    The penalty lets the estimate differ from the matrix, so slightly negative
    eigenvalues do no harm.
    """
    if sample.estimate is not None:
        return
    amount = min(max(alpha / 2, 1e-9), 0.5)
    if log_determinant(shrink(sample.correlation, amount)) == -np.inf:
        raise ValueError(
            "The precomputed covariance matrix has negative eigenvalues, as a rounded "
            "or pairwise-complete one can. Fit the table of samples, whose cells may "
            "be missing, or give a larger number as alpha."
        ) from None


def check_alphas(alphas: Any) -> np.ndarray | None:
    """Return the distinct penalties of a search, largest first."""
    if alphas is None:
        return None
    values = np.asarray(alphas)
    listed = values.ndim == 1 and values.size and values.dtype.kind in "iuf"
    if not (listed and (values > 0).all() and np.isfinite(values).all()):
        raise ValueError(
            f"alphas must be a list of positive numbers, or None; got {alphas!r}."
        )
    return np.unique(values.astype(np.float64))[::-1]


def check_penalty_matrix(alpha: Any, sample: LassoInput) -> Any:
    """Return a matrix of penalties in the order of the table's columns."""
    names, shape = sample.table.columns, sample.correlation.shape
    alpha = as_pandas(alpha)
    if np.shape(alpha) != shape:
        raise ValueError(
            f"alpha has shape {np.shape(alpha)}, and must be {shape}: one row and one "
            "column for each variable."
        )
    if isinstance(alpha, pd.DataFrame) and names is not None:
        if isinstance(alpha.index, pd.RangeIndex) and set(alpha.index) != set(names):
            # Polars and Arrow have no row labels.
            alpha = alpha.set_axis(alpha.columns)
        if not set(alpha.index) == set(alpha.columns) == set(names):
            raise ValueError(
                "The rows and columns of alpha must be labelled by the table's column "
                "names. To match them by position, pass alpha.to_numpy()."
            )
        alpha = alpha.loc[names, names]
    penalty = np.array(alpha, dtype=np.float64, order="C")
    if not (penalty >= 0).all() or not np.allclose(penalty, penalty.T, atol=0):
        raise ValueError("alpha must be symmetric, with no negative or missing entry.")
    return np.minimum(penalty, penalty.T, order="C")
