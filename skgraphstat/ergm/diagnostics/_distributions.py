"""The distributions by which goodness of fit describes a graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import SeedSequence
from scipy import sparse
from scipy.sparse import csgraph

from ..._runtime import batches
from .._model import BoundERGM
from .._network import ERGMNetwork
from ..terms.dependent._triads import shared_partner_count, triadcensus

# The most distances to compute in one graph. Past it, the source nodes are sampled.
_GEODESIC_ENTRIES = 4_000_000
_BATCH_PATHS = 2**22  # two-paths that are held at once


def check_statistics(statistics: Any, network: ERGMNetwork) -> list[str]:
    """Return the names asked for, or the default ones for this kind of graph."""
    degrees = ["idegree", "odegree"] if network.directed else ["degree"]
    if network.modes is None:
        usual, others = [*degrees, "esp"], ["dsp", "triadcensus"]
    else:  # no tie has a shared partner, and each mode has its own degrees
        usual = [f"b{mode}{name}" for mode in (1, 2) for name in degrees]
        others = [*degrees, "dsp", "b1dsp", "b2dsp"]
    usual += ["distance", "model"]
    if statistics is None:
        return usual
    names = [statistics] if isinstance(statistics, str) else statistics
    is_listed = isinstance(names, list | tuple) and len(names) > 0
    if not (is_listed and all(name in usual + others for name in map(str, names))):
        raise ValueError(
            f"For this kind of graph, statistics must be a list of some of "
            f"{usual + others}; got {statistics!r:.100}."
        )
    return list(dict.fromkeys(names))


class GraphProfile:
    """Counts the named distributions in any graph on a model's nodes."""

    def __init__(
        self, model: BoundERGM, names: Sequence[str], seed: SeedSequence
    ) -> None:
        network = self.network = model.network
        self.names, self.models, n_nodes = names, {"model": model}, network.n_nodes
        every_type = list(range(16 if network.directed else 4))
        terms = {"esp": shared_partner_count(), "triadcensus": triadcensus(every_type)}
        for name in terms.keys() & set(names):
            self.models[name] = BoundERGM.bind([terms[name]], network)
        n_sources = min(n_nodes, max(_GEODESIC_ENTRIES // n_nodes, 16))
        self.sources = np.random.default_rng(seed).choice(n_nodes, n_sources, False)

    def __call__(self, edges: np.ndarray, seed: object = None) -> dict[str, np.ndarray]:
        return {name: self._count(name, edges) for name in self.names}

    def labels(self, name: str, size: int) -> list[object]:
        """Return the value that each count stands for."""
        if name in ("model", "triadcensus"):
            prefix = "" if name == "model" else "triadcensus."
            return [text.removeprefix(prefix) for text in self.models[name].names]
        return [np.inf, *range(1, size)] if name == "distance" else list(range(size))

    def _count(self, name: str, edges: np.ndarray) -> np.ndarray:
        if name == "distance":
            return self._distances(edges)
        if name in self.models:
            graph = self.models[name].load(edges)
            if name == "esp":
                return np.bincount(graph.changes(edges)[:, 0].astype(int))
            return graph.statistics
        kept: Any = np.ones(self.network.n_nodes, dtype=bool)
        if name.startswith("b"):
            kept, name = self.network.modes == int(name[1]) - 1, name[2:]
        if name == "dsp":
            return self._dyadwise_partners(edges, kept)
        ends = {"odegree": edges[:, 0], "idegree": edges[:, 1]}.get(name, edges.ravel())
        return np.bincount(np.bincount(ends, minlength=len(kept))[kept])

    def _matrix(self, edges: np.ndarray) -> sparse.csr_array:
        ends, shape = tuple(edges.T.astype(np.int32)), (self.network.n_nodes,) * 2
        return sparse.csr_array((np.ones(len(edges)), ends), shape=shape)

    def _dyadwise_partners(self, edges: np.ndarray, kept: np.ndarray) -> np.ndarray:
        """Count the pairs by their two-paths. With two modes, a pair is within one."""
        network, matrix = self.network, self._matrix(edges)
        matrix = matrix if network.directed else matrix + matrix.T
        nodes, counts = np.flatnonzero(kept), np.zeros(network.n_nodes)
        n_paths = (matrix @ np.diff(matrix.indptr))[nodes]
        for batch in batches(n_paths.tolist(), _BATCH_PATHS):
            paths = (matrix[nodes[batch]] @ matrix).tocoo()
            shared = paths.data[nodes[batch][paths.row] != paths.col].astype(int)
            counts += np.bincount(shared, minlength=len(counts))
        modes = 0 if network.modes is None else network.modes
        sizes = np.bincount((2 * network.membership + modes)[kept])
        counts[0] = sizes @ (sizes - 1) - counts.sum()
        return np.trim_zeros(counts, "b") / (1 if network.directed else 2)

    def _distances(self, edges: np.ndarray) -> np.ndarray:
        """Count the pairs at each distance, with the unreachable ones at position 0."""
        network, matrix = self.network, self._matrix(edges)
        lengths = csgraph.dijkstra(
            matrix, directed=network.directed, indices=self.sources, unweighted=True
        )
        counts = np.bincount(lengths[np.isfinite(lengths)].astype(int)).astype(float)
        n_pairs = (network.sizes[network.membership[self.sources]] - 1).sum()
        counts[0] = n_pairs - counts[1:].sum()
        total = network.sizes @ (network.sizes - 1) / (1 if network.directed else 2)
        return counts * total / max(n_pairs, 1)
