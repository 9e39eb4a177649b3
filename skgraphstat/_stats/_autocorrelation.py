"""Detect autocorrelated rows, and find how much they inflate a correlation's variance.

In the cosine basis a series has nearly independent coefficients, whatever its
spectrum, and a correlation is the sum of products of two series' coefficients. For
independent series its variance is therefore the sum, over frequency bands, of the
products of their powers: Bartlett's formula, with no model and no cut-off lag.
"""

import numpy as np
from scipy.fft import dct
from scipy.special import ndtri

from ._tails import ColumnShapes

# The number of cosine coefficients in a band. Wider bands blur a steep spectrum, which
# gives false edges, and narrower bands lose power.
BAND_WIDTH = 3
_MAX_LAG = 5
# The chance, for each lag, that independent rows are taken for a time series.
_FALSE_ALARM = 2e-4
# A table of fewer cells than this needs a more sensitive test, or most of its series
# would be missed. The chance then grows with the inverse square of its size.
_SMALL_TABLE = 600
_MOST_FALSE_ALARM = 0.05


def autocorrelations(unit: np.ndarray) -> np.ndarray:
    """Return a row of autocorrelations for each of the first few lags."""
    lags = range(1, np.clip(len(unit) // 4, 1, _MAX_LAG) + 1)
    return np.array([np.einsum("ij,ij->j", unit[lag:], unit[:-lag]) for lag in lags])


def is_time_series(
    unit: np.ndarray,
    option: bool | str,
    false_alarm: float | None = None,
    shapes: ColumnShapes | None = None,
) -> bool:
    """Resolve the ``time_series`` parameter for centred columns of length 1.

    With "auto", the rows count as a time series if, at one of the first lags, the
    autocorrelation is larger than randomly ordered rows would give, either summed over
    all columns or in at least two single columns. `false_alarm` is roughly the chance
    of that, at each lag, for independent rows. `shapes` keeps it so for columns that
    are mostly zero.
    """
    if option != "auto":
        return bool(option)
    n, p = unit.shape
    if n < 4:
        return False
    # The null variance of the summed autocorrelation comes from the inner products of
    # all pairs of different rows, so it allows for correlation between the columns.
    products = unit @ unit.T if n < p else unit.T @ unit
    own = np.einsum("ij,ij->i", unit, unit)
    n_pairs = n * (n - 1)
    variance = (np.vdot(products, products) - own @ own) / n_pairs - (p / n_pairs) ** 2
    small = min(_FALSE_ALARM * max(_SMALL_TABLE / (n * p), 1) ** 2, _MOST_FALSE_ALARM)
    for lag, observed in enumerate(autocorrelations(unit), start=1):
        # A short series shows at the first lag if at all.
        chance = false_alarm or (small if lag == 1 else _FALSE_ALARM)
        excess = observed + (n - lag) / n_pairs
        sum_variance = (n - lag) * max(variance, 1e-20)
        if excess.sum() ** 2 > ndtri(chance / 2) ** 2 * sum_variance:
            return True
        if shapes is not None:
            excess = shapes.gaussian_equivalent(excess, ..., ..., n)
        limit = -ndtri(np.sqrt(chance) / (2 * p)) / np.sqrt(n)
        if np.count_nonzero(np.abs(excess) > limit) >= 2:
            return True
    return False


def cosine_coefficients(unit: np.ndarray) -> np.ndarray:
    """Return the discrete cosine transform of each centred column, as a row."""
    return np.ascontiguousarray(dct(unit.T, norm="ortho", axis=1)[:, 1:])


def band_powers(
    coefficients: np.ndarray, weights: np.ndarray | float = 1.0
) -> np.ndarray:
    """Return each series' proportion of variance in each frequency band.

    The rows are scaled so that the inner product of two of them is the variance of the
    correlation between those series, if they are independent.
    """
    power = np.square(coefficients)
    total = power.sum(axis=1, keepdims=True)
    starts = np.arange(0, power.shape[1], BAND_WIDTH)
    widths = np.diff(starts, append=power.shape[1])
    bands = np.add.reduceat(power * weights, starts, axis=1)
    return bands / np.sqrt(widths) / np.maximum(total, np.finfo(np.float64).tiny)


def residual_variance(
    first: np.ndarray, second: np.ndarray, leverage: np.ndarray
) -> np.ndarray:
    """Return the null variance of the correlation of each pair of residual series.

    The arguments have a row for each pair and a column for each cosine coefficient. A
    regression fits the strongest frequencies most closely, so its residuals understate
    their power. As in a jackknife, each power is therefore divided by one minus its
    leverage. That overcorrects on average, and the excess is removed so that white
    noise gets the textbook variance.
    """
    leverage = np.clip(leverage, 1e-12, 1 - 1e-6)
    n_held = leverage.sum(axis=1)
    excess = np.einsum("ij,ij->i", leverage, leverage) / n_held
    # The excess holds as an average over many regressors, so none is removed for one.
    excess *= 1 - 1 / np.maximum(n_held, 1)
    weights = 1 / (1 - leverage)
    powers = band_powers(first, weights), band_powers(second, weights)
    return (1 - excess) * np.einsum("ij,ij->i", *powers)


def effective_sample_size(unit: np.ndarray) -> float:
    """Return how many independent rows would give the average pair its variance."""
    n, p = unit.shape
    powers = band_powers(cosine_coefficients(unit))
    total = powers.sum(axis=0)
    variance = (total @ total - np.vdot(powers, powers)) / (p * (p - 1))
    return float(1 + 1 / max(variance, 1 / (n - 1)))
