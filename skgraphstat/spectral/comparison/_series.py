"""Correlation within and between series of graphs, through the spectral radius."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ..._base import as_pandas, check_number, check_option
from ..._runtime import RandomStateLike, as_seed, batches
from ..._stats import monte_carlo_pvalue
from ..._stats._autocorrelation import is_time_series
from ..._stats._resampling import MAX_RESAMPLES
from ..._stats._row_order import RowOrderError, sort_keys
from ..._stats._spearman import MAX_EXACT_PAIRS, exact_spearman_pvalue
from ._radius import spectral_radius

_TIE_TOLERANCE = 1e-10  # Radii that agree to this relative precision are ties.
# The chance, at each lag, that independent graphs are taken for a time series. Two
# short series carry little evidence, so a stricter limit misses autocorrelation that
# inflates the test's level. A false alarm costs only a few effective pairs.
_FALSE_ALARM = 0.02
_LEVEL = 0.05  # The order of the pairs matters if it decides a test of this size.


@dataclass(frozen=True)
class GraphCorrelationResult:
    """The result of :func:`graph_correlation`.

    Attributes
    ----------
    statistic : float
        The correlation of the spectral radii.
    pvalue : float
        Two-sided.
    n_effective : float
        The number of independent pairs that the p-value assumes.
    """

    statistic: float
    pvalue: float
    n_effective: float


def graph_correlation(
    a: Any,
    b: Any,
    *,
    method: str = "spearman",
    time_series: str | bool = "auto",
    **options: Any,
) -> GraphCorrelationResult:
    """Test whether two paired series of graphs vary together, by spectral radius.

    Parameters
    ----------
    a, b : collections of graphs, of equal length
        Two pandas Series are paired by their indexes, and all else by position.
    method : {"spearman", "pearson"}, default="spearman"
        Spearman's p-value is exact for up to 12 pairs, even with ties.
    time_series : "auto" or bool, default="auto"
        Whether to allow for autocorrelation, by Bartlett's effective sample size for
        two first-order autoregressions. "auto" does so if a test finds it. If the
        pairs may instead have been sorted, and that decides the result, it asks.
    **options
        Parameters of :func:`spectral_radius`.

    Returns
    -------
    GraphCorrelationResult
        With ``statistic``, ``pvalue`` and ``n_effective``.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import graph_correlation
    >>> densities = [0.3, 0.1, 0.7, 0.2, 0.9, 0.5]
    >>> a = [nx.gnp_random_graph(40, p, seed=1) for p in densities]
    >>> b = [nx.gnp_random_graph(60, p / 2, seed=2) for p in densities]
    >>> round(graph_correlation(a, b).statistic, 2)
    1.0
    """
    check_option("method", method, ("spearman", "pearson"))
    check_option("time_series", time_series, ("auto", True, False))
    a, b = _pair_by_index(as_pandas(a), as_pandas(b))
    is_timed = _time_order(a) is not None or _time_order(b) is not None
    x, y = _series("a", a, options), _series("b", b, options)
    if len(x) != len(y):
        raise ValueError(
            f"a has {len(x)} graphs and b has {len(y)}. Pass them in pairs."
        )
    if method == "spearman":
        x, y = stats.rankdata(x), stats.rankdata(y)
    pair = np.array([x - x.mean(), y - y.mean()])
    pair /= np.linalg.norm(pair, axis=1, keepdims=True)
    correlation, n = float(np.corrcoef(x, y)[0, 1]), len(x)

    pvalue = _pvalue(x, y, method, n)
    if not is_time_series(pair.T, time_series, _FALSE_ALARM):
        return GraphCorrelationResult(correlation, pvalue, float(n))
    lagged = _autocorrelations(pair, 1)[:, 0]
    lagged = np.clip(lagged + (1 + 4 * lagged) / n, -0.99, 0.99)  # without its bias
    product = max(float(lagged.prod()), 0.0)
    n_effective = float(min(n * (1 - product) / (1 + product) + 1, n))
    serial_pvalue = max(_pvalue(x, y, method, n_effective), pvalue)
    could_be_sorted = time_series == "auto" and not is_timed and sort_keys(pair.T).any()
    if could_be_sorted and pvalue <= _LEVEL < serial_pvalue:
        raise RowOrderError(
            "The spectral radii rise or fall steadily, as they do over time and in "
            "pairs that were sorted, and the result depends on which they are. Pass "
            "time_series=True if the pairs are in the order of time, or "
            "time_series=False if they are separate samples."
        )
    return GraphCorrelationResult(correlation, serial_pvalue, n_effective)


def _pvalue(x: np.ndarray, y: np.ndarray, method: str, n_effective: float) -> float:
    """Return the two-sided p-value of a correlation of so many independent pairs."""
    n, dof = len(x), max(n_effective - 2, 1.0)
    if method == "spearman" and n_effective == n <= MAX_EXACT_PAIRS:
        return exact_spearman_pvalue(x, y)
    pvalue = 2 * stats.beta.sf((1 + abs(np.corrcoef(x, y)[0, 1])) / 2, dof / 2, dof / 2)
    if method == "spearman":  # Two of the n! orders give a perfect correlation.
        pvalue = max(pvalue, 2 / math.factorial(min(n, 170)))
    return float(min(pvalue, 1))


def _pair_by_index(a: Any, b: Any) -> tuple[Any, Any]:
    """Pair the graphs by their indexes, if both have one, and sort them by time."""
    if _is_indexed(a) and _is_indexed(b) and not a.index.equals(b.index):
        unpaired = a.index.symmetric_difference(b.index, sort=False)
        if len(unpaired) or not (a.index.is_unique and b.index.is_unique):
            found = (
                f"only one has {unpaired[0]!r}" if len(unpaired) else "labels repeat"
            )
            raise ValueError(
                f"The indexes of a and b do not pair their graphs: {found}. Keep the "
                'labels that they share with a.align(b, join="inner"), or pass list(a) '
                "and list(b) to pair them by position."
            )
        b = b.loc[a.index]
    order = _time_order(a)
    if order is None or not _is_indexed(b):
        return a, b
    return a.iloc[order], b.iloc[order]


def _is_indexed(graphs: Any) -> bool:
    return isinstance(graphs, pd.Series | pd.DataFrame)


def _time_order(graphs: Any) -> np.ndarray | None:
    """Return the rows in order of time, if the index holds times."""
    times = pd.DatetimeIndex | pd.PeriodIndex | pd.TimedeltaIndex
    if _is_indexed(graphs) and isinstance(graphs.index, times):
        return graphs.index.argsort(kind="stable")
    return None


def graph_autocorrelation(
    graphs: Any,
    max_lag: int | None = None,
    *,
    n_resamples: int = 999,
    random_state: RandomStateLike = None,
    **options: Any,
) -> pd.DataFrame:
    """Return the autocorrelation of a series of graphs, by spectral radius.

    Parameters
    ----------
    graphs : collection of graphs, in order of time
        A pandas Series that is indexed by times is put in their order.
    max_lag : int, optional
        By default ``10 log10(n_graphs)``, as in R.
    n_resamples : int, default=999
        Shuffles of the series, from which the p-values come.
    random_state : int, numpy random generator or None, default=None
    **options
        Parameters of :func:`spectral_radius`.

    Returns
    -------
    pandas.DataFrame
        Indexed by ``lag``, from 1: the ``autocorrelation``, and its two-sided
        ``pvalue`` against a series of independent graphs, not corrected for the number
        of lags.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import graph_autocorrelation
    >>> graphs = [nx.gnp_random_graph(30, 0.2 + t / 50, seed=t) for t in range(30)]
    >>> graph_autocorrelation(graphs, 2, random_state=0).round(1)
         autocorrelation  pvalue
    lag
    1                0.9     0.0
    2                0.8     0.0
    """
    check_number("n_resamples", n_resamples, 1, MAX_RESAMPLES, integer=True)
    rng = np.random.default_rng(as_seed(random_state))
    radii = _series("graphs", graphs, options)
    if (order := _time_order(graphs)) is not None:
        radii = radii[order]
    n = len(radii)
    check_number("max_lag", max_lag, 1, n - 1, integer=True, also=[None])
    max_lag = max_lag or min(int(10 * math.log10(n)), n - 1)
    (observed,) = _autocorrelations(radii[None], max_lag)
    runs = batches([n] * n_resamples, 2**20)
    copies = (np.tile(radii, (run.stop - run.start, 1)) for run in runs)
    null = np.vstack(
        [_autocorrelations(rng.permuted(c, axis=1), max_lag) for c in copies]
    )
    centre = -(n - np.arange(1, max_lag + 1)) / (n * (n - 1))  # the mean over shuffles
    pvalues = [*map(monte_carlo_pvalue, abs(observed - centre), abs(null - centre).T)]
    lags = pd.RangeIndex(1, max_lag + 1, name="lag")
    return pd.DataFrame({"autocorrelation": observed, "pvalue": pvalues}, lags)


def _series(name: str, graphs: Any, options: dict[str, Any]) -> np.ndarray:
    """Return the spectral radii, scaled, with near ties replaced by their mean."""
    radii = spectral_radius(graphs, **options)
    if len(radii) < 4:
        raise ValueError(
            f"{name} has {len(radii)} graphs. A correlation needs at least 4."
        )
    order = radii.argsort()
    levels = np.empty_like(order)
    is_new = np.diff(radii[order], prepend=-np.inf) > _TIE_TOLERANCE * radii[order]
    levels[order] = np.cumsum(is_new) - 1
    if not levels.any():
        raise ValueError(
            f"All the graphs in {name} have spectral radius {radii[0]:.6g}, so nothing "
            "varies. Compare another feature, such as SpectralDensity's entropies_."
        )
    return (np.bincount(levels, radii) / np.bincount(levels))[levels] / radii.max()


def _autocorrelations(series: np.ndarray, max_lag: int) -> np.ndarray:
    centred = series - series.mean(axis=1, keepdims=True)
    power = np.abs(np.fft.rfft(centred, 2 * series.shape[1])) ** 2
    covariances = np.fft.irfft(power)[:, : max_lag + 1]
    return covariances[:, 1:] / covariances[:, :1]
