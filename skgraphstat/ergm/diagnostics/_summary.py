"""The tables that a fitted model reports."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from .._model import BoundERGM
from ..sampling._chains import autocorrelation_times, varies


def coefficient_table(
    model: BoundERGM,
    coef: np.ndarray,
    stderr: np.ndarray,
    mc_error: np.ndarray,
    level: float,
) -> pd.DataFrame:
    with np.errstate(over="ignore"):
        odds_ratio = np.where(model.is_decay, np.nan, np.exp(coef))
    table = wald_table(model.names, coef, stderr, level)
    return table.assign(odds_ratio=odds_ratio, mc_error=mc_error)


def wald_table(
    names: np.ndarray, estimate: np.ndarray, stderr: np.ndarray, level: float
) -> pd.DataFrame:
    spread = np.where(stderr > 0, stderr, np.nan)  # nothing to test where it is fixed
    margin = ndtri((1 + level) / 2) * spread
    columns = {
        "estimate": estimate,
        "stderr": stderr,
        "z": estimate / spread,
        "pvalue": 2 * ndtr(-np.abs(estimate / spread)),
        "lower": estimate - margin,
        "upper": estimate + margin,
    }
    return pd.DataFrame(columns, index=pd.Index(list(names), name="term"))


def trace_table(names: np.ndarray, deviations: np.ndarray) -> pd.DataFrame:
    n_chains, length, _ = deviations.shape
    index = pd.MultiIndex.from_product(
        [range(n_chains), range(length)], names=["chain", "draw"]
    )
    return pd.DataFrame(deviations.reshape(len(index), -1), index, list(names))


def diagnostic_table(traces: pd.DataFrame) -> pd.DataFrame:
    n_chains = traces.index.get_level_values("chain").nunique()
    draws = traces.to_numpy().reshape(n_chains, -1, traces.shape[1])
    half = draws.shape[1] // 2
    halves = np.concatenate([draws[:, :half], draws[:, half : 2 * half]])
    moving = varies(draws)
    within = np.where(moving, halves.var(axis=1).mean(axis=0), np.inf)
    between = halves.mean(axis=1).var(axis=0, ddof=1)
    columns = {
        "mean": draws.mean(axis=(0, 1)),
        "std": draws.std(axis=(0, 1)),
        "effective_size": len(traces) / autocorrelation_times(draws),
        "r_hat": np.sqrt(1 + between / np.maximum(within, 1e-100)),
    }
    return pd.DataFrame(columns, index=pd.Index(traces.columns, name="term"))
