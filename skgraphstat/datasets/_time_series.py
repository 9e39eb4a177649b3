"""Simulated recordings of two groups of brains."""

from numbers import Integral, Real
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.utils import check_scalar

from .._runtime import RandomStateLike, as_seed

N_NEIGHBOURS = 4
# This is the size of a link's entry in the precision matrix. At the mean degree, a
# region's entries sum to 0.96, which is about the strongest dependence that keeps the
# matrix positive definite.
COUPLING = 0.24


def make_grouped_time_series(
    n_subjects: int = 20,
    n_regions: int = 30,
    n_timepoints: int = 300,
    *,
    rewiring: tuple[float, ...] = (0.05, 0.5),
    autocorrelation: float = 0.3,
    return_graphs: bool = False,
    random_state: RandomStateLike = None,
) -> tuple[Any, ...]:
    """Simulate time series of brain regions whose wiring differs between groups.

    Each subject has a Watts-Strogatz graph of their own, with a mean degree of four.
    Groups have the same number of links and differ only in how many are rewired. The
    signals are Gaussian, and two regions are conditionally independent unless linked.

    Parameters
    ----------
    n_subjects : int, default=20
        Subjects in each group.
    n_regions : int, default=30
        Regions, which are the columns of each table.
    n_timepoints : int, default=300
        Time points, which are the rows of each table.
    rewiring : tuple of float, default=(0.05, 0.5)
        The rewiring probability of each group. Equal values make the groups alike.
    autocorrelation : float, default=0.3
        The correlation of each signal with its previous value, from 0 to below 1.
    return_graphs : bool, default=False
        Whether to return the subjects' true graphs too.
    random_state : int, numpy.random.Generator or RandomState, optional
        The source of randomness.

    Returns
    -------
    tables : list of DataFrame
        One table for each subject, time points by regions.
    groups : ndarray of int
        Each subject's group, as a position in ``rewiring``.
    graphs : list of networkx.Graph
        Each subject's true graph. Only with ``return_graphs=True``.

    Examples
    --------
    >>> from skgraphstat.datasets import make_grouped_time_series
    >>> tables, groups = make_grouped_time_series(3, random_state=0)
    >>> tables[0].shape, groups.tolist()
    ((300, 30), [0, 0, 0, 1, 1, 1])
    """
    check_scalar(n_subjects, "n_subjects", Integral, min_val=1)
    check_scalar(n_regions, "n_regions", Integral, min_val=N_NEIGHBOURS + 1)
    check_scalar(n_timepoints, "n_timepoints", Integral, min_val=2)
    if not (isinstance(autocorrelation, Real) and 0 <= autocorrelation < 1):
        raise ValueError(
            f"autocorrelation must be at least 0 and below 1, got {autocorrelation!r}."
        )
    if np.ndim(rewiring) != 1 or not all(0 <= value <= 1 for value in rewiring):
        raise ValueError(
            f"rewiring must hold one probability for each group, got {rewiring!r}."
        )

    rng = np.random.default_rng(as_seed(random_state))
    regions = [f"region_{index}" for index in range(n_regions)]
    groups = np.repeat(np.arange(len(rewiring)), n_subjects)
    tables, graphs = [], []
    for group in groups:
        seed = int(rng.integers(2**32))
        graph = nx.watts_strogatz_graph(n_regions, N_NEIGHBOURS, rewiring[group], seed)
        signals = _signals(nx.to_numpy_array(graph), n_timepoints, autocorrelation, rng)
        tables.append(pd.DataFrame(signals, columns=regions))
        graphs.append(nx.relabel_nodes(graph, dict(enumerate(regions))))
    return (tables, groups, graphs) if return_graphs else (tables, groups)


def _signals(
    adjacency: np.ndarray,
    n_timepoints: int,
    autocorrelation: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draw a stationary AR(1) series whose precision matrix has this support."""
    # Scaling by degree bounds the eigenvalues, so hubs cannot break definiteness.
    scale = np.sqrt(N_NEIGHBOURS / adjacency.sum(axis=1))
    precision = np.eye(len(adjacency)) - COUPLING * adjacency * np.outer(scale, scale)
    factor = np.linalg.cholesky(np.linalg.inv(precision))
    shocks = rng.standard_normal((n_timepoints, len(adjacency))) @ factor.T
    shocks[1:] *= np.sqrt(1 - autocorrelation**2)
    return lfilter([1.0], [1.0, -autocorrelation], shocks, axis=0)
