"""`CorrelationEstimate`: a table's correlations, and how much information they hold."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri
from sklearn.exceptions import ConvergenceWarning

from ..._base import check_option
from ..._runtime import warn
from ..._stats._autocorrelation import (
    band_powers,
    cosine_coefficients,
    effective_sample_size,
)
from ..._stats._row_order import rows_are_series
from ..._stats._tails import ColumnShapes
from .._linalg import make_positive_definite
from .._standardize import (
    correlation_matrix,
    quantile_ranks,
    standardize,
)
from .._validation import SampleTable
from ._missing import GaussianMoments, expectation_maximization
from ._polychoric import (
    MAX_LEVELS,
    OrdinalItems,
    ordinal_columns,
    polychoric,
    polyserial,
)
from ._tiles import (
    TILE,
    WHOLE,
    IncompleteVariances,
    InnerProducts,
    PairMatrix,
    PairwiseCorrelations,
    dense_correlations,
)

METHODS = ("auto", "pearson", "spearman", "nonparanormal", "polychoric")
MAX_POLYCHORIC_VARIABLES = 5000
MIN_COMMON_ROWS = 4
# EM needs the average pair to have this many common rows for each variable. With
# fewer, the likelihood may have no maximum, and pairwise correlations are better.
EM_ROWS_PER_VARIABLE = 2


def check_estimate_parameters(method: object, time_series: object) -> None:
    check_option("method", method, METHODS)
    check_option("time_series", time_series, ("auto", True, False))


def estimate_correlations(
    table: SampleTable, method: str, time_series: bool | str
) -> "CorrelationEstimate":
    """Check the table, and resolve the parameters that are "auto"."""
    if method == "auto":
        method = "pearson" if table.gaussian else "nonparanormal"
    ordinal = _check_ordinal(table) if method == "polychoric" else None
    estimate = CorrelationEstimate(table, method, False, ordinal)
    _refuse_few_common_rows(estimate)
    if time_series == "auto":
        time_series = rows_are_series(estimate.unit, table.values, estimate.shapes)
    return replace(estimate, time_series=True) if time_series else estimate


@dataclass(frozen=True)
class CorrelationEstimate:
    """The correlations of a table's columns, each part computed on first use.

    `method` is not "auto". `ordinal` marks the ordinal columns for "polychoric".
    """

    table: SampleTable
    method: str
    time_series: bool
    ordinal: np.ndarray | None = None

    def for_values(self, values: np.ndarray) -> "CorrelationEstimate":
        """Return the estimate for other rows, with the same choices and no checks.

        A column that is constant on these rows is uncorrelated with the others.
        """
        return replace(self, table=SampleTable(values, self.table.columns))

    def take(self, rows: np.ndarray | slice) -> "CorrelationEstimate":
        """Return the estimate for a resample of the rows."""
        return self.for_values(self.table.values[rows])

    @property
    def n_rows(self) -> int:
        return len(self.table.values)

    @cached_property
    def missing(self) -> np.ndarray | None:
        """Which cells are missing, or None if none is."""
        missing = np.isnan(self.table.values)
        return missing if missing.any() else None

    @cached_property
    def n_known(self) -> np.ndarray:
        """The number of known cells in each column."""
        if self.missing is None:
            return np.full(self.table.values.shape[1], self.n_rows)
        return self.n_rows - self.missing.sum(axis=0)

    @cached_property
    def scores(self) -> np.ndarray:
        """The numbers that stand for the cells: values, ranks or normal scores."""
        values = self.table.values
        if self.method == "pearson":
            return values
        if self.method == "polychoric":
            scores = values.copy()
            scores[:, self.ordinal] = self._items.latent_means()
            return scores
        ranks = quantile_ranks(values)
        return ranks if self.method == "spearman" else ndtri(ranks)

    @cached_property
    def standardized(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`unit`, and the means and standard deviations of the scores."""
        return standardize(self.scores)

    @property
    def unit(self) -> np.ndarray:
        """The scores as centred columns of length 1, with 0 in the missing cells."""
        return self.standardized[0]

    @cached_property
    def z_scores(self) -> np.ndarray:
        """The scores with mean 0 and variance 1, and NaN in the missing cells."""
        z = self.unit * np.sqrt(self.n_known)
        return z if self.missing is None else np.where(self.missing, np.nan, z)

    @cached_property
    def shapes(self) -> ColumnShapes:
        return ColumnShapes.of(self.unit, self.n_known)

    @cached_property
    def tails(self) -> ColumnShapes | None:
        """The shapes that tests must allow for, or None if the columns are Gaussian."""
        gaussian = self.method == "pearson" and self.table.gaussian
        return None if gaussian else self.shapes

    @cached_property
    def score_correlations(self) -> PairMatrix:
        """The correlation of each pair's scores, on the rows where both are known."""
        n, p = self.unit.shape
        small = p <= max(n, TILE)
        if self.missing is None and small:
            return correlation_matrix(self.unit)
        vectors = np.ascontiguousarray(self.unit.T)
        if self.missing is None:
            return InnerProducts(vectors)
        pairwise = PairwiseCorrelations(vectors, self.counts.vectors)
        return dense_correlations(pairwise) if small else pairwise

    @property
    def pairwise(self) -> PairMatrix:
        """Each pair's own correlation. Together they may not be positive definite."""
        return self.score_correlations if self.ordinal is None else self._latent[0]

    @property
    def standard_errors(self) -> np.ndarray:
        """The standard errors of polychoric `pairwise` correlations."""
        return np.sqrt(self.serial_inflation / np.maximum(self._latent[1], 1e-100))

    @property
    def uses_em(self) -> bool:
        """Whether `matrix` is the maximum likelihood estimate from incomplete rows."""
        if self.missing is None or self.ordinal is not None:
            return False
        return self.n_common >= EM_ROWS_PER_VARIABLE * len(self.n_known)

    @cached_property
    def moments(self) -> GaussianMoments:
        """The joint mean and covariance of `z_scores`."""
        if self.missing is not None and self.uses_em:
            moments = expectation_maximization(
                np.nan_to_num(self.z_scores), self.missing
            )
            if not moments.converged:
                warn(
                    "The EM estimate of the correlations did not converge. Drop the "
                    "columns that have the most missing cells.",
                    ConvergenceWarning,
                )
            return moments
        return GaussianMoments(np.zeros(len(self.n_known)), self.pairwise_matrix)

    @cached_property
    def pairwise_matrix(self) -> np.ndarray:
        """`pairwise` as an array with no negative eigenvalue."""
        if self.missing is None and self.ordinal is None:
            return correlation_matrix(self.unit)
        return make_positive_definite(dense_correlations(self.pairwise))

    @cached_property
    def matrix(self) -> np.ndarray:
        """The joint estimate of all correlations, which has no negative eigenvalue."""
        if not self.uses_em:
            return self.pairwise_matrix
        covariance = self.moments.covariance
        root = np.sqrt(np.maximum(covariance.diagonal(), 1e-6))
        matrix = np.clip(covariance / np.outer(root, root), -1, 1)
        np.fill_diagonal(matrix, 1)
        return matrix

    @cached_property
    def reliabilities(self) -> np.ndarray:
        """The share of each column's latent variance that its ordinal levels keep."""
        if self.ordinal is None:
            return np.ones(len(self.n_known))
        return np.where(self.ordinal, np.maximum(self.standardized[2] ** 2, 1e-6), 1)

    @cached_property
    def counts(self) -> InnerProducts:
        """The number of rows on which both of a pair are known."""
        return InnerProducts(np.isfinite(self.table.values.T).astype(float, order="C"))

    @cached_property
    def n_common(self) -> float:
        """The number of rows on which the average pair is known."""
        if self.missing is None:
            return self.n_rows
        p = len(self.n_known)
        known = p - self.missing.sum(axis=1)
        return max(float(known @ (known - 1)) / (p * (p - 1)), 2)

    @cached_property
    def serial_inflation(self) -> float:
        """The factor by which autocorrelation raises the average pair's variance."""
        return self.n_rows / effective_sample_size(self.unit) if self.time_series else 1

    @property
    def n_independent(self) -> float:
        """How many complete, independent, continuous rows the average pair is worth."""
        n_continuous = self.n_common * self.reliabilities.mean() ** 2
        return max(float(n_continuous / self.serial_inflation), 2)

    @cached_property
    def noise(self) -> np.ndarray:
        """The variance of the measurement error that a column's levels and gaps equal.

        A partial correlation of `pairwise` correlations is as uncertain as if this
        error had been added to the columns, and then corrected for.
        """
        return self.n_rows / (self.reliabilities * np.maximum(self.n_known, 1)) - 1

    def row_weights(self, precision: np.ndarray, columns: Any = ...) -> np.ndarray:
        """Return how much of a known cell's worth is left in each column's residual.

        `precision` inverts the `pairwise` correlations of these `columns`, or is a
        stack of such inverses. The partial correlation of a pair has its common rows
        times both weights as its sample size.
        """
        diagonal = np.maximum(precision.diagonal(axis1=-2, axis2=-1), 1e-100)
        leaked = np.einsum("...ij,...j->...i", precision**2, self.noise[columns])
        share = diagonal / (diagonal + leaked)
        return share * self.n_rows / np.maximum(self.n_known[columns], 1)

    @cached_property
    def series(self) -> np.ndarray | None:
        """The cosine coefficients of the columns, if they are time series."""
        return cosine_coefficients(self.unit) if self.time_series else None

    @cached_property
    def null_variances(self) -> PairMatrix | None:
        """The variance of each of `score_correlations`, for independent columns.

        It is None if all pairs have the variance of complete, independent rows.
        """
        serial = (
            None if self.series is None else InnerProducts(band_powers(self.series))
        )
        if self.missing is None:
            return serial
        return IncompleteVariances(self.counts, serial, self.n_rows)

    def sample_sizes(self) -> np.ndarray:
        """Return the effective number of rows that each pair has in common."""
        if self.null_variances is None:
            return np.broadcast_to(float(self.n_rows), (len(self.n_known),) * 2)
        variances = self.null_variances[WHOLE]
        return 1 + 1 / np.clip(variances, 1 / (self.n_rows - 1), 1)

    @cached_property
    def _items(self) -> OrdinalItems:
        return OrdinalItems.of(self.table.values[:, self.ordinal])

    @cached_property
    def _latent(self) -> tuple[np.ndarray, np.ndarray]:
        """Polychoric, polyserial and Pearson correlations, and their information."""
        assert self.ordinal is not None
        r = dense_correlations(self.score_correlations).copy()
        information = self.counts[WHOLE] / np.maximum(1 - r * r, 1e-16) ** 2
        start = r / np.sqrt(np.outer(self.reliabilities, self.reliabilities))
        items, others = np.flatnonzero(self.ordinal), np.flatnonzero(~self.ordinal)
        among = np.ix_(items, items)
        r[among], information[among] = polychoric(self._items, start[among])
        for item, column in enumerate(items if len(others) else ()):
            found = polyserial(
                self._items, item, self.z_scores[:, others], start[column, others]
            )
            r[column, others], information[column, others] = found
            r[others, column], information[others, column] = found
        return r, information


def _check_ordinal(table: SampleTable) -> np.ndarray:
    if table.values.shape[1] > MAX_POLYCHORIC_VARIABLES:
        raise ValueError(
            f"The table has {table.values.shape[1]:,} columns, and the limit of "
            f"method='polychoric' is {MAX_POLYCHORIC_VARIABLES:,} variables. Use "
            "method='nonparanormal'."
        )
    ordinal = ordinal_columns(table.values)
    if not ordinal.any():
        raise ValueError(
            f"method='polychoric' needs a column of at most {MAX_LEVELS} distinct "
            "values, with at least two rows for each value on average, and the table "
            "has none. Use method='nonparanormal'."
        )
    return ordinal


def _refuse_few_common_rows(estimate: CorrelationEstimate) -> None:
    n_known, table = estimate.n_known, estimate.table
    if estimate.missing is None:
        return
    # Two columns have at least as many rows in common as their known cells exceed the
    # table's rows, so only columns with many gaps need counting.
    doubtful = n_known + n_known.min() - estimate.n_rows < MIN_COMMON_ROWS
    for first in sorted(np.flatnonzero(doubtful), key=n_known.__getitem__):
        counts = estimate.counts[first : first + 1, :][0]
        counts[first] = np.inf
        if counts.min() < MIN_COMMON_ROWS:
            raise ValueError(
                f"{table.name(first)} shares only {counts.min():.0f} row(s) with "
                f"{table.label(counts.argmin())!r}, since one of them is missing (NaN) "
                f"in every other row, and a correlation needs {MIN_COMMON_ROWS}. Drop "
                "one of the two columns."
            )
