"""Logistic and Poisson regression on covariates of pairs, with many intercepts."""

import numpy as np
from scipy.special import expit

from ...graph import GraphData

MAX_NEWTON_STEPS, MAX_HALVINGS = 50, 30
# This penalty on the squared coefficients of standardised covariates keeps them finite
# if the blocks alone determine a covariate. It changes nothing else.
RIDGE = 1e-6
# Coefficients are on their way to infinity if one is larger than this, while the
# information about them is smaller than that.
SEPARATING_SLOPE, LEAST_INFORMATION = 5, 1e-4


def rows_first(pairs: np.ndarray, modes: np.ndarray | None) -> np.ndarray:
    """Put the node of mode 0 first in each pair, if there are modes."""
    if modes is None:
        return pairs
    return np.where(modes[pairs[:, :1]] == 0, pairs, pairs[:, ::-1])


def read_covariates(
    graph: GraphData, names: list[str], pairs: np.ndarray
) -> np.ndarray:
    """Return the values of `graph.pair_data`, by pair and name."""
    values, matrices = np.empty((len(pairs), len(names))), graph.pair_data
    for column, name in enumerate(names):
        if name not in matrices:
            raise ValueError(
                f"covariates names {name!r}, but the graph's pair_data has only "
                f"{list(matrices)}. Attach it with as_graph(G, pair_data={{{name!r}: "
                "matrix})."
            )
        if len(pairs):  # SciPy would answer an empty index with a sparse array.
            values[:, column] = matrices[name][pairs[:, 0], pairs[:, 1]]
        unknown = pairs[~np.isfinite(values[:, column])]
        if len(unknown):
            raise ValueError(
                f"The covariate {name!r} is NaN or infinite for {len(unknown):,} "
                f"pairs, such as {tuple(graph.nodes[unknown[0]].tolist())}. "
                "Fill them in."
            )
    return values


def inverse_link(predictor: np.ndarray, binary: bool) -> np.ndarray:
    """Return the probability or the mean count."""
    return expit(predictor) if binary else np.exp(np.minimum(predictor, 600))


def log_likelihoods(
    ties: np.ndarray, predictor: np.ndarray, binary: bool
) -> np.ndarray:
    """Return each pair's log-likelihood, without the factorial of its count."""
    mean = inverse_link(predictor, binary=False)
    return ties * predictor - (np.log1p(mean) if binary else mean)


def newton(
    ties: np.ndarray,
    values: np.ndarray,
    cells: np.ndarray,
    intercepts: np.ndarray,
    slopes: np.ndarray,
    binary: bool,
) -> tuple[np.ndarray, np.ndarray, float, bool]:
    """Fit an intercept for each of `cells`, and common slopes, from a start.

    Return both, the log-likelihood, and whether they converged. The intercepts are
    eliminated from each step, by centring the covariates within cells.
    """
    n_cells = len(intercepts)
    predictor = intercepts[cells] + values @ slopes
    value = log_likelihoods(ties, predictor, binary).sum()
    for _ in range(MAX_NEWTON_STEPS):
        mean = inverse_link(predictor, binary)
        weights, residuals = mean * (1 - mean) if binary else mean, ties - mean
        totals = np.bincount(cells, weights, n_cells) + 1e-12
        sums = [np.bincount(cells, weights * column, n_cells) for column in values.T]
        centres = np.transpose(sums) / totals[:, None]
        centred = values - centres[cells]
        information = (centred.T * weights) @ centred + RIDGE * np.eye(len(slopes))
        turn = np.linalg.solve(information, residuals @ centred - RIDGE * slopes)
        shift = np.bincount(cells, residuals, n_cells) / totals - centres @ turn
        change = shift[cells] + values @ turn
        if residuals @ change < 1e-8 + 1e-12 * abs(value):
            # Under separation the likelihood is flat, and only the penalty curves it.
            flat = np.linalg.eigvalsh(information)[0] < LEAST_INFORMATION
            separated = flat and abs(slopes).max() > SEPARATING_SLOPE
            return intercepts, slopes, float(value), not separated
        step = min(1.0, 10 / abs(change).max())
        for _ in range(MAX_HALVINGS):
            tried = log_likelihoods(ties, predictor + step * change, binary).sum()
            if tried >= value:
                break
            step /= 2
        intercepts, slopes = intercepts + step * shift, slopes + step * turn
        predictor, value = predictor + step * change, tried
    return intercepts, slopes, float(value), False
