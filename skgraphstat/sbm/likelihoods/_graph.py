"""The graph in the form that every block model reads, and the model's penalty.

Eight models arise from three choices: directed or not, Bernoulli or Poisson, and
degree-corrected or not. The search and EM describe them all in the same terms:

- A *side* is a direction of ties. A directed graph has two, ties sent (0) and ties
  received (-1). An undirected graph has one, to which both indices refer.
- A node's *activity* is its degree parameter: its degree divided by the mean degree,
  or 1 without degree correction.
- The *exposure* of a pair of blocks is the sum of ``activity[i] * activity[j]`` over
  its pairs of distinct nodes. Without degree correction it is the number of pairs.
- The *rate* of a pair of blocks is its expected number of ties per unit of exposure.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import gammaln, xlogy

from ...graph import GraphData
from ...graph._data import CSR


class SBMGraph(NamedTuple):
    """A graph in compressed sparse rows, with the options of its block model.

    The ties of node i on a side are in row ``side * n_nodes + i``.
    """

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray
    activity: np.ndarray  # Its shape is (n_sides, n_nodes).
    degrees: np.ndarray  # The total weight of each node's ties, in the same shape.
    bernoulli: bool  # False with degree correction, which always uses Poisson's.
    degree_corrected: bool
    density: float  # The rate of the model with one block.
    constant: float  # The part of the log-likelihood that no partition changes.

    @classmethod
    def from_graph(cls, graph: GraphData, distribution: str, corrected: bool) -> Self:
        """Prepare `graph` for a model that is degree-corrected if `corrected`."""
        ties = graph._csr
        if graph.directed:
            sent = ties.to_scipy()
            ties = CSR.from_scipy(sparse.vstack([sent, sent.T.tocsr()], format="csr"))
        shape = (len(ties.indptr) - 1, graph.n_nodes)
        rows = sparse.csr_array((ties.weights, ties.indices, ties.indptr), shape=shape)
        degrees = (rows @ np.ones(graph.n_nodes)).reshape(-1, graph.n_nodes)
        total = float(degrees[0].sum())
        activity = np.ones_like(degrees)
        if corrected and total > 0:
            activity = degrees / total * graph.n_nodes
        constant = xlogy(degrees, activity).sum()
        if distribution == "poisson":
            constant -= gammaln(ties.weights + 1).sum() / 2
        exposure = float(graph.n_nodes**2 - activity[0] @ activity[-1])
        return cls(
            *ties,
            activity,
            degrees,
            bernoulli=distribution == "bernoulli" and not corrected,
            degree_corrected=bool(corrected),
            density=(total + 0.5) / (exposure + 1),
            constant=float(constant),
        )

    @property
    def n_nodes(self) -> int:
        return self.activity.shape[1]

    @property
    def n_sides(self) -> int:
        return len(self.activity)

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
        """Return the penalty of ICL and BIC.

        Each parameter costs half the logarithm of its number of observations, which are
        the pairs for a rate, and the nodes for a proportion or a degree parameter.
        """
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
