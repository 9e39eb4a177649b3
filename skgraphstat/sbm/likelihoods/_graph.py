"""What tells the eight block models apart: direction, distribution and degrees.

Every model gives the ordered pair of blocks (k, l) a total of ties, an *exposure* and a
rate. The exposure is the sum of ``activity[i] * activity[j]`` over the pairs of
distinct nodes, so it counts pairs unless the model corrects for degree. A directed
graph has two *sides*, ties sent and ties received; an undirected one has one. The
search and the EM are written in these terms alone.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import gammaln, xlogy

from ...graph import GraphData
from ...graph._data import CSR


class SBMGraph(NamedTuple):
    """A graph and the model's view of it. Node i's ties are in row ``side * n + i``."""

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray
    activity: np.ndarray  # (n_sides, n_nodes): ones, or degrees over their mean
    bernoulli: bool  # the likelihood; with degree correction it is always Poisson's
    degree_corrected: bool
    density: float  # the rate of the one-block model
    constant: float  # the part of the log-likelihood that no partition changes

    @classmethod
    def from_graph(
        cls, graph: GraphData, distribution: str, degree_corrected: bool
    ) -> "SBMGraph":
        ties = graph._csr
        if graph.directed:
            sent = ties.to_scipy()
            ties = CSR.from_scipy(sparse.vstack([sent, sent.T.tocsr()], format="csr"))
        degrees = _degrees(ties, graph.n_nodes)
        total = float(degrees[0].sum())
        activity = np.ones_like(degrees)
        if degree_corrected and total > 0:
            activity = degrees / total * graph.n_nodes
        constant = xlogy(degrees, activity).sum()
        if distribution == "poisson":
            constant -= gammaln(ties.weights + 1).sum() / 2
        exposure = float(graph.n_nodes**2 - activity[0] @ activity[-1])
        return cls(
            *ties,
            activity,
            bernoulli=distribution == "bernoulli" and not degree_corrected,
            degree_corrected=bool(degree_corrected),
            density=(total + 0.5) / (exposure + 1),
            constant=float(constant),
        )

    @property
    def n_nodes(self) -> int:
        return self.activity.shape[1]

    @property
    def n_sides(self) -> int:
        return len(self.activity)

    def degrees(self) -> np.ndarray:
        """Return the total weight of each node's ties, by side."""
        return _degrees(CSR(self.indptr, self.indices, self.weights), self.n_nodes)

    def side(self, side: int) -> sparse.csr_array:
        """Return the matrix of ties sent (side 0) or received (side -1)."""
        start = side % self.n_sides * self.n_nodes
        indptr = self.indptr[start : start + self.n_nodes + 1]
        entries = slice(indptr[0], indptr[-1])
        part = CSR(indptr - indptr[0], self.indices[entries], self.weights[entries])
        return part.to_scipy()

    def n_parameters(self, n_blocks: int) -> int:
        return sum(self._parameter_counts(n_blocks))

    def penalty(self, n_blocks: int) -> float:
        """Return what ICL and BIC charge: half a log of its data for each parameter."""
        n_rates, n_others = self._parameter_counts(n_blocks)
        n_pairs = max(self.n_sides * self.n_nodes * (self.n_nodes - 1) / 2, 1)
        return (n_rates * math.log(n_pairs) + n_others * math.log(self.n_nodes)) / 2

    def _parameter_counts(self, n_blocks: int) -> tuple[int, int]:
        n_rates = n_blocks**2 if self.n_sides == 2 else n_blocks * (n_blocks + 1) // 2
        n_degrees = self.degree_corrected * self.n_sides * (self.n_nodes - n_blocks)
        return n_rates, n_blocks - 1 + n_degrees

    def sweep_cost(self, n_blocks: int) -> float:
        """Return roughly how many operations it takes to update every node."""
        per_node = self.n_sides * (n_blocks + 4) ** 2
        return len(self.indices) * n_blocks + self.n_nodes * per_node


def _degrees(ties: CSR, n_nodes: int) -> np.ndarray:
    shape = (len(ties.indptr) - 1, n_nodes)
    matrix = sparse.csr_array((ties.weights, ties.indices, ties.indptr), shape=shape)
    return (matrix @ np.ones(n_nodes)).reshape(-1, n_nodes)
