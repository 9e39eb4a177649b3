"""Fit one linear model to every edge, in double precision."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from .._stats._design import StudyDesign

# An edge is constant if the strata and covariates leave residuals under this share of
# its largest weight, and fits perfectly if y leaves under this share of those.
_ROUNDING = 1e-12
_BLOCK_CELLS = 2**16  # The weights of one block of edges stay in the processor's cache.


@dataclass(frozen=True)
class EdgeFits:
    """The fits of the edges that vary. Arrays have the edges on their first axis.

    Attributes
    ----------
    tested : ndarray of int
        The columns of the weights that vary, given the strata and covariates.
    residuals : ndarray of shape (n_edges, n_graphs)
        From the model without `y`, with unit length and in single precision.
    partial_r2 : ndarray of shape (n_edges,)
        The share of those residuals' sum of squares that `y` explains.
    effect, stderr, robust_stderr : ndarray of shape (n_edges, n_effects)
        The coefficients of `y`, and their least squares and HC2 standard errors.
    f_statistic, robust_f, robust_freedom : ndarray of shape (n_edges,)
        The usual F, and Brown and Forsythe's with its numerator's degrees of freedom.
        With one effect, they are the squares of the effect over each standard error.
    graph_variances : ndarray of shape (n_graphs,)
        Each graph's relative error variance, summed over the edges.
    """

    tested: np.ndarray
    residuals: np.ndarray
    partial_r2: np.ndarray
    effect: np.ndarray
    stderr: np.ndarray
    robust_stderr: np.ndarray
    f_statistic: np.ndarray
    robust_f: np.ndarray
    robust_freedom: np.ndarray
    graph_variances: np.ndarray


def fit_edges(weights: np.ndarray, design: StudyDesign) -> EdgeFits:
    """Regress each column of `weights` on the design."""
    n_graphs, n_pairs = weights.shape
    basis, n_effects = design.effect_basis, design.effect_basis.shape[1]
    to_effects = np.linalg.inv(basis.T @ design.centre(design.effect_columns))
    influence = to_effects @ basis.T  # The effects are influence @ weights.
    inflation = 1 / _residual_shares(design)
    products = np.einsum("ia,ib,i->abi", basis, basis, inflation).reshape(-1, n_graphs)
    unit_stderr = np.linalg.norm(influence, axis=1)[:, None]

    residuals = np.empty((n_pairs, n_graphs), dtype=np.float32)
    blocks, n_tested, graph_variances = [], 0, np.zeros(n_graphs)
    step = max(_BLOCK_CELLS // n_graphs, 64)
    for start in range(0, max(n_pairs, 1), step):
        varies, lengths, rest = _unit_residuals(
            weights[:, start : start + step], design
        )
        residuals[n_tested : n_tested + len(varies)] = rest.T
        n_tested += len(varies)

        scores = basis.T @ rest
        rest -= basis @ scores
        squares = np.square(rest, out=rest)
        explained, error = (scores**2).sum(axis=0), squares.sum(axis=0)
        variance = np.where(error > _ROUNDING**2, error / design.residual_freedom, 0.0)
        graph_variances += squares.sum(axis=1) * inflation
        sandwich = products @ squares  # The scores' covariance matrices, flattened.
        trace = sandwich[:: n_effects + 1].sum(axis=0) + 1e-100
        with np.errstate(divide="ignore"):
            f_statistic = explained / n_effects / variance
        blocks.append(
            (
                start + varies,
                explained,
                (to_effects @ scores * lengths).T,
                (unit_stderr * np.sqrt(variance) * lengths).T,
                (np.sqrt((influence**2 * inflation) @ squares) * lengths).T,
                f_statistic,
                explained / trace,
                np.maximum(trace**2 / ((sandwich**2).sum(axis=0) + 1e-200), 1.0),
            )
        )
    tested, *columns = map(np.concatenate, zip(*blocks, strict=True))
    return EdgeFits(tested, residuals[:n_tested], *columns, graph_variances)  # type: ignore[call-arg]


def pvalues_and_margins(
    fits: EdgeFits, design: StudyDesign, confidence_level: float, equal_var: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return each edge's p-value, and half the width of each effect's interval.

    Unless `equal_var`, they are the larger of the least squares and the robust ones.
    The robust ones alone fail on a rare edge that is constant in the smaller group.
    """
    basis, quantile = design.effect_basis, (1 + confidence_level) / 2
    freedom = design.residual_freedom
    pvalues = special.fdtrc(basis.shape[1], freedom, fits.f_statistic)
    margins = special.stdtrit(freedom, quantile) * fits.stderr
    if equal_var:
        return pvalues, margins
    error_freedom = _satterthwaite((basis**2).sum(axis=1), design)
    robust = special.fdtrc(fits.robust_freedom, error_freedom, fits.robust_f)
    influence = np.linalg.pinv(design.residuals(design.effect_columns))
    freedoms = [_satterthwaite(row**2, design) for row in influence]
    robust_margins = special.stdtrit(freedoms, quantile) * fits.robust_stderr
    return np.maximum(pvalues, robust), np.maximum(margins, robust_margins)


def _unit_residuals(
    weights: np.ndarray, design: StudyDesign
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the columns that vary, their residuals' lengths, and unit residuals."""
    units = np.abs(weights).max(axis=0)
    units[units == 0] = 1.0
    rest = design.residuals(weights / units)  # Its squares cannot overflow.
    lengths = np.sqrt(np.einsum("ij,ij->j", rest, rest))
    varies = np.flatnonzero(lengths > _ROUNDING * np.sqrt(len(weights)))
    if len(varies) < len(lengths):
        rest, lengths, units = rest[:, varies], lengths[varies], units[varies]
    rest /= lengths
    return varies, lengths * units, rest


def _residual_shares(design: StudyDesign) -> np.ndarray:
    """Return 1 less each graph's leverage, or infinity if it is always fit exactly."""
    shares = 1 - design.leverages
    return np.where(shares > 1e-10, shares, np.inf)


def _satterthwaite(weights: np.ndarray, design: StudyDesign) -> float:
    """Approximate the degrees of freedom of a weighted sum of HC2's squared residuals.

    For two groups, this is Welch's formula at equal variances.
    """
    spread = (weights**2 / _residual_shares(design)).sum()
    return min(weights.sum() ** 2 / (spread + 1e-300), design.residual_freedom)
