"""Goodness of fit: the observed graph against graphs simulated from the model."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.random import SeedSequence

from ..._runtime import child_seed
from .._model import BoundERGM
from ..sampling._simulate import ERGMSimulation
from ._distributions import GraphProfile, check_statistics

_FILLS = 20  # draws of the unobserved pairs that the observed counts average over


def goodness_of_fit(
    model: BoundERGM,
    theta: np.ndarray,
    count: int,
    seed: SeedSequence,
    n_jobs: int | None,
    targets: np.ndarray | None,
    statistics: Any,
) -> pd.DataFrame:
    """Return the table of comparisons. With `targets`, only those can be compared."""
    network, names = model.network, check_statistics(statistics, model.network)
    if targets is not None:
        if statistics is not None and names != ["model"]:
            raise ValueError(
                "A fit to target_stats has no observed graph, so only 'model' can be "
                "compared. Leave statistics out."
            )
        names = ["model"]
    profile = GraphProfile(model, names, child_seed(seed, 0))
    simulation = ERGMSimulation(model, theta, child_seed(seed, 1), n_jobs)
    simulated = simulation.map(profile, count)
    if targets is not None:
        observed = [{"model": targets}]
    elif len(network.missing):
        filling = ERGMSimulation(model, theta, child_seed(seed, 2), n_jobs, fill=True)
        observed = filling.map(profile, _FILLS)
    else:
        observed = [profile(network.edges)]

    tables = {}
    for name in observed[0]:
        rows = [graph[name] for graph in simulated + observed]
        table = np.zeros((len(rows), max(1, *map(len, rows))))
        for k, row in enumerate(rows):
            table[k, : len(row)] = row
        labels = profile.labels(name, table.shape[1])
        if name == "distance":  # the unreachable pairs go last
            table, labels = np.roll(table, -1, axis=1), [*labels[1:], labels[0]]
        tables[name] = _compare(table[count:].mean(axis=0), table[:count], labels)
    return pd.concat(tables, names=["statistic", "value"])


def _compare(
    observed: np.ndarray, simulated: np.ndarray, labels: list[object]
) -> pd.DataFrame:
    is_equal = np.isclose(simulated, observed, rtol=1e-11)
    gaps = np.where(is_equal, 0, simulated - observed)
    tail = np.minimum((gaps <= 0).sum(axis=0), (gaps >= 0).sum(axis=0))
    lower, median, upper = np.quantile(simulated, [0.025, 0.5, 0.975], axis=0)
    pvalues = 2 * (tail + 1) / (len(simulated) + 1)
    columns = {
        "observed": observed,
        "mean": simulated.mean(axis=0),
        "std": simulated.std(axis=0),
        "lower": lower,
        "median": median,
        "upper": upper,
        "pvalue": np.where(np.isnan(observed), np.nan, np.minimum(pvalues, 1)),
    }
    return pd.DataFrame(columns, index=pd.Index(labels, dtype=object))
