"""Goodness of fit: the observed graph against graphs simulated from the model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import SeedSequence
from scipy import sparse
from scipy.sparse import csgraph

from ..._runtime import child_seed
from .._model import BoundERGM
from ..sampling._simulate import ERGMSimulation
from ..terms.dependent._triads import shared_partner_count

# The most distances to compute in one graph. Past it, the source nodes are sampled.
_GEODESIC_ENTRIES = 4_000_000
_FILLS = 20  # draws of the unobserved pairs that the observed counts average over


@dataclass(frozen=True)
class _GraphProfile:
    """The distributions that describe one graph."""

    model: BoundERGM
    partners: BoundERGM
    sources: np.ndarray  # of the shortest paths

    def __call__(self, edges: np.ndarray, seed: object = None) -> dict[str, np.ndarray]:
        network = self.model.network
        sent, received = (np.bincount(x, minlength=network.n_nodes) for x in edges.T)
        degrees = {"idegree": received, "odegree": sent}
        counts = degrees if network.directed else {"degree": sent + received}
        if network.modes is None:
            counts["esp"] = self.partners.load(edges).changes(edges)[:, 0].astype(int)
        else:  # no tie has a shared partner, and each mode has its own degrees
            counts = {
                f"b{mode + 1}{name}": values[network.modes == mode]
                for mode in (0, 1)
                for name, values in counts.items()
            }
        profile = {name: np.bincount(values) for name, values in counts.items()}
        statistics = self.model.load(edges).statistics
        return profile | {"distance": self._distances(edges), "model": statistics}

    def _distances(self, edges: np.ndarray) -> np.ndarray:
        """Count the pairs at each distance, with the unreachable ones at position 0."""
        network, n_nodes = self.model.network, self.model.network.n_nodes
        ends = tuple(edges.T.astype(np.int32))
        matrix = sparse.csr_array((np.ones(len(edges)), ends), shape=(n_nodes, n_nodes))
        lengths = csgraph.dijkstra(
            matrix, directed=network.directed, indices=self.sources, unweighted=True
        )
        counts = np.bincount(lengths[np.isfinite(lengths)].astype(int)).astype(float)
        n_pairs = (network.sizes[network.membership[self.sources]] - 1).sum()
        counts[0] = n_pairs - counts[1:].sum()
        total = network.sizes @ (network.sizes - 1) / (1 if network.directed else 2)
        return counts * total / max(n_pairs, 1)


def goodness_of_fit(
    model: BoundERGM,
    theta: np.ndarray,
    count: int,
    seed: SeedSequence,
    n_jobs: int | None,
    targets: np.ndarray | None = None,
) -> pd.DataFrame:
    """Return the table of comparisons. With `targets`, only those can be compared."""
    network = model.network
    n_sources = min(network.n_nodes, max(_GEODESIC_ENTRIES // network.n_nodes, 16))
    rng = np.random.default_rng(child_seed(seed, 0))
    sources = rng.choice(network.n_nodes, n_sources, replace=False)
    partners = BoundERGM.bind([shared_partner_count()], network)
    profile = _GraphProfile(model, partners, sources)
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
        table = np.zeros((len(rows), max(map(len, rows))))
        for k, row in enumerate(rows):
            table[k, : len(row)] = row
        labels: list[object] = list(range(table.shape[1]))
        if name == "model":
            labels = list(model.names)
        elif name == "distance":
            table, labels = np.roll(table, -1, axis=1), [*labels[1:], np.inf]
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
