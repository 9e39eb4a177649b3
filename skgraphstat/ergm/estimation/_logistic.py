"""Weighted logistic regression, with errors for separation and collinearity."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit

from .._errors import collinearity, involved, separation
from .._model import FORCED, BoundERGM
from ..formula._arguments import abridged
from ._design import DyadDesign

_RANK_TOLERANCE = 1e-10  # relative singular value below which columns are collinear
_ROUNDING = 1e-12  # relative size below which a change statistic is zero
_MAX_STEPS = 200
_BLOCK = 2**16  # rows factorised at once


@dataclass(frozen=True)
class ERGMEstimate:
    """The parameters of a model. Those marked `free` are estimated and finite."""

    theta: np.ndarray
    free: np.ndarray
    loglik: float = np.nan
    covariance: np.ndarray | None = None  # of the free parameters
    mc_error: np.ndarray | None = None  # of the free parameters
    loglik_error: float = 0.0
    phase_loglik: float | None = None  # given the chains' phase, if it is metastable
    n_pairs: float = 1.0  # observed, and not decided by an infinite coefficient
    n_iter: int = 1
    converged: bool = True


def extreme_signs(model: BoundERGM, design: DyadDesign) -> np.ndarray:
    """Return the sign of each statistic that is at an extreme, and otherwise 0.

    It is -1 if changing a single tie cannot lower the statistic, and 1 if changing a
    single tie cannot raise it.
    """
    rows, tied, untied = design.rows, design.ties > 0, design.ties < design.pairs
    tolerance = _ROUNDING * np.maximum(rows.max(axis=0), -rows.min(axis=0))
    rises, falls = rows > tolerance, rows < -tolerance
    can_fall = rises[tied].any(axis=0) | falls[untied].any(axis=0)
    can_rise = falls[tied].any(axis=0) | rises[untied].any(axis=0)
    is_least = ~can_fall & (can_rise | model.is_count)
    signs = (can_fall & ~can_rise).astype(int) - is_least
    return signs * ~(model.is_offset | model.is_decay)


def with_constants(
    model: BoundERGM, design: DyadDesign, start: ERGMEstimate, among: Any = True
) -> ERGMEstimate:
    """Fix at zero the coefficients of statistics that the constraints hold constant.

    A dependent count of zero may only be more than one move from rising, so it is left
    to be treated as an extreme, which gives the same model if it is constant.
    """
    network = model.network
    if not network.space.is_constrained:
        return start
    constant = among & ~design.rows.any(axis=0)
    if (doubtful := constant & model.is_count & model.is_dependent).any():
        constant &= ~doubtful | (model.load(network.edges).statistics != 0)
    return replace(start, free=start.free & ~constant)


def with_extremes(
    model: BoundERGM, start: ERGMEstimate, signs: np.ndarray
) -> ERGMEstimate:
    """Fix at infinity the coefficients of statistics that are at an extreme."""
    signs = signs * start.free
    theta = np.where(signs == 0, start.theta, np.where(signs > 0, np.inf, -np.inf))
    idle_decays = model.is_decay & np.roll(signs != 0, 1)
    return ERGMEstimate(theta, start.free & (signs == 0) & ~idle_decays)


def open_rows(
    model: BoundERGM, design: DyadDesign, start: ERGMEstimate
) -> tuple[DyadDesign, np.ndarray]:
    """Return the rows that no infinite coefficient decides, and their offset."""
    offset = design.rows @ np.where(start.free, 0.0, model.natural(start.theta))
    barred = (offset < -FORCED) & (design.ties > 0)
    if (barred | (offset > FORCED) & (design.ties < design.pairs)).any():
        raise ValueError(
            "The observed graph is impossible under the infinite offsets "
            f"{abridged(model.names[model.is_offset & np.isinf(start.theta)])}. "
            "Change the offsets, or the ties that they rule out."
        )
    undecided = np.abs(offset) < FORCED
    return design.take(undecided), offset[undecided]


def whitening(rows: np.ndarray, names: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """Return W such that ``rows @ W`` has orthogonal columns with a mean square of 1.

    Every later step is then the same whatever the units and origin of a covariate.
    """
    factor: Any = np.diag(np.sqrt(penalty))
    for start in range(0, max(len(rows), 1), _BLOCK):
        stacked = np.vstack([factor, rows[start : start + _BLOCK]])
        factor = np.linalg.qr(stacked, mode="r")
    scale = np.linalg.norm(factor, axis=0)
    if not scale.all():
        raise collinearity(names[scale == 0][:1])
    _, singular, directions = np.linalg.svd(factor / scale)
    if singular[-1] < _RANK_TOLERANCE * singular[0]:
        raise collinearity(names[involved(directions[-1])])
    return directions.T / singular / scale[:, None] * np.sqrt(max(len(rows), 1))


def fit_logistic(
    model: BoundERGM,
    design: DyadDesign,
    start: ERGMEstimate,
    penalty: np.ndarray | None = None,
) -> ERGMEstimate:
    """Maximise the likelihood of the design, less ``sum(penalty * theta**2) / 2``.

    Parameters that are not free keep their values, and decays must not be free.
    """
    design, offset = open_rows(model, design, start)
    free, ties, pairs = start.free, design.ties, design.pairs
    n_pairs = max(float(pairs.sum()), 1.0)
    if not free.any():
        return ERGMEstimate(
            start.theta, free, design_loglik(design, offset), n_pairs=n_pairs
        )
    penalty = np.zeros(free.sum()) if penalty is None else penalty[free]
    rows = design.rows if free.all() else design.rows[:, free]
    basis = whitening(rows, model.names[free], penalty)
    z, ridge = rows @ basis, basis.T * penalty @ basis

    def objective(beta: np.ndarray) -> float:
        return design_loglik(design, z @ beta + offset) - beta @ ridge @ beta / 2

    n_ties = np.clip(ties.sum(), 0, pairs.sum())  # target statistics may be past that
    density = np.log((n_ties + 0.5) / (pairs.sum() - n_ties + 0.5))
    beta = z.T @ (density - offset) / max(len(z), 1)
    value = objective(beta)
    for _ in range(_MAX_STEPS):
        log_odds = z @ beta + offset
        fitted, unfitted = expit(log_odds), expit(-log_odds)
        gradient = z.T @ (ties * unfitted - (pairs - ties) * fitted) - ridge @ beta
        curvatures, axes = np.linalg.eigh(z.T * (pairs * fitted * unfitted) @ z + ridge)
        inverse = axes / np.maximum(curvatures, 1e-16 * max(curvatures[-1], 1)) @ axes.T
        step = inverse @ gradient
        reach = np.abs(z @ step).max(initial=0)  # the largest change in log-odds
        if gradient @ step < 1e-10:
            break
        step *= min(1, 10 / max(reach, 1))
        while (tried := objective(beta + step)) < value - 1e-12 * abs(value):
            step /= 2
        beta, value = beta + step, tried
    if reach > 0.01:  # the likelihood has stopped rising, but the log-odds have not
        scale = np.sqrt(np.square(rows).sum(axis=0))
        direction = np.zeros(len(free))
        direction[free] = basis @ step / reach
        named = np.isinf(start.theta) & model.is_dependent
        named[free] = involved(direction[free] * scale)
        raise separation(model.names[named], direction)
    theta = start.theta.copy()
    theta[free] = basis @ (beta + step)
    loglik = design_loglik(design, z @ (beta + step) + offset)
    return ERGMEstimate(theta, free, loglik, basis @ inverse @ basis.T, n_pairs=n_pairs)


def design_loglik(design: DyadDesign, log_odds: np.ndarray) -> float:
    shared = np.log1p(np.exp(-np.abs(log_odds)))
    misses = np.where(log_odds > 0, design.pairs - design.ties, design.ties)
    return -float(design.pairs @ shared + misses @ np.abs(log_odds))
