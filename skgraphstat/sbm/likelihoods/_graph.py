"""The graph in the form that every block model reads, and the model's penalty.

The search and EM describe all models in the same terms:

- A *side* is a direction of ties. A directed graph has two, ties sent (0) and ties
  received (-1). An undirected graph has one, to which both indices refer. A two-mode
  graph is held as a directed one, in which rows only send and columns only receive.
- A node's *activity* is its degree parameter: its degree divided by the mean degree,
  or 1 without degree correction. It is 0 on the side that a mode does not have.
- The *exposure* of a pair of blocks is the sum of ``activity[i] * activity[j]`` over
  its observed pairs. Without degree correction it is the number of those pairs.
- The *rate* of a pair of blocks is its expected number of ties per unit of exposure.
- A *channel* is a sufficient statistic that is stored for some pairs of nodes.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from ...graph import GraphData
from ...graph._csr import CSR
from ...graph._pairs import FreePairs
from ._distributions import DISTRIBUTIONS, BernoulliTies
from ._scores import POISSON, TieLaw

# The channels, of which a graph stores as many as it needs. HIDDEN is the exposure that
# a pair lacks, because it is unobserved or has covariates.
TIES, HIDDEN, MARKS = range(3)


class SidedRows(NamedTuple):
    """Compressed sparse rows. Those of node i are ``side * n_nodes + i``.

    A pair can have one entry for its tie, and another for its hidden exposure.
    """

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray  # Its shape is (n_channels, n_entries).
    activity: np.ndarray  # Its shape is (n_sides, n_nodes).


@dataclass(frozen=True)
class SBMGraph:
    """A graph with the options of its block model."""

    rows: SidedRows
    degrees: np.ndarray  # The sum of each node's ties, by side and node.
    modes: np.ndarray  # All are 0 in a one-mode graph.
    mode_sizes: tuple[int, ...]
    n_pairs: int  # Those that exist and are observed.
    n_edges: int
    distribution: BernoulliTies
    degree_corrected: bool
    law: TieLaw
    constant: float  # The terms of the labels and degrees that no partition changes.
    n_covariates: int = 0

    @classmethod
    def from_graph(cls, graph: GraphData, distribution: str, corrected: bool) -> Self:
        """Prepare `graph` for a model that is degree-corrected if `corrected`."""
        n_nodes, unobserved = graph.n_nodes, graph.unobserved
        n_pairs = len(FreePairs.of(graph).without(unobserved))
        once = graph._csr.weights if graph.directed else graph.edge_index()[2]
        model = DISTRIBUTIONS[distribution](once, n_pairs)
        modes = np.zeros(n_nodes, np.int8) if graph.modes is None else graph.modes
        mode_sizes = tuple(np.bincount(modes).tolist())

        indptr, indices, weights = _by_side(graph._csr, graph.directed, graph.modes)
        channels = model.ties(weights)[None]
        if model.marked:
            channels = np.stack([channels[0], 0 * weights, model.marks(weights)])
        degrees = _row_sums(indptr, channels[TIES]).reshape(-1, n_nodes)
        activity = np.ones_like(degrees)
        if graph.bipartite:
            activity = np.stack([1.0 - modes, 1.0 * modes])
        total, constant = float(degrees[0].sum()), 0.0
        ends = _sided_ends(unobserved, n_nodes, graph.directed, graph.modes)
        if corrected and total > 0:
            # A node's degree is scaled up for the share of its pairs that is unknown.
            partners = activity.sum(axis=1, keepdims=True)[::-1] - activity[::-1]
            unknown = np.bincount(ends[0], minlength=activity.size)
            known = partners - unknown.reshape(activity.shape)
            activity = degrees / total * n_nodes * (partners / np.maximum(known, 1))
            constant = float(xlogy(degrees, activity).sum())
        network = cls(
            SidedRows(indptr, indices, channels, activity),
            degrees,
            modes,
            mode_sizes,
            n_pairs,
            graph.n_edges,
            model,
            degree_corrected=bool(corrected),
            law=TieLaw(POISSON if corrected else model.family, 1.0, 0.0),
            constant=constant - sum(n * math.log(n) for n in mode_sizes if n),
        )
        return network.with_exposure(unobserved, np.zeros(len(unobserved)))

    def with_exposure(self, pairs: np.ndarray, factors: np.ndarray) -> Self:
        """Return the graph with the exposure of `pairs` multiplied by `factors`."""
        indptr, indices, channels, activity = self.rows
        exposure = activity[0].sum() * activity[-1].sum() - activity[0] @ activity[-1]
        if len(pairs):
            modes = self.modes if self.n_modes == 2 else None
            owners, others = _sided_ends(pairs, self.n_nodes, self.directed, modes)
            added = np.zeros((max(2, len(channels)), len(owners)))
            added[HIDDEN] = np.tile(1 - factors, 2) * activity.ravel()[owners]
            added[HIDDEN] *= activity[-1 - owners // self.n_nodes, others]
            exposure -= added[HIDDEN].sum() / self.n_sides
            owners = np.append(CSR(indptr, indices, channels).rows(), owners)
            order = owners.argsort(kind="stable")
            channels = np.pad(channels, [(0, len(added) - len(channels)), (0, 0)])
            channels = np.hstack([channels, added]).take(order, axis=1)
            indices = np.append(indices, others).astype(np.int32)[order]
            lengths = np.bincount(owners, minlength=activity.size)
            indptr = np.append(0, lengths.cumsum()).astype(np.int32)
        density = (self.degrees[0].sum() + 0.5) / (exposure + 1)
        rows = SidedRows(indptr, indices, channels, activity)
        return replace(self, rows=rows, law=self.law._replace(density=float(density)))

    @property
    def activity(self) -> np.ndarray:
        return self.rows.activity

    @property
    def n_nodes(self) -> int:
        return len(self.modes)

    @property
    def n_sides(self) -> int:
        return len(self.degrees)

    @property
    def n_modes(self) -> int:
        return len(self.mode_sizes)

    @property
    def n_entries(self) -> int:
        return len(self.rows.indices)

    @property
    def directed(self) -> bool:
        return self.n_sides > self.n_modes

    @cached_property
    def signals(self) -> list[np.ndarray]:
        """The values of the entries in which blocks could show: ties, and any marks.

        Hidden exposure is filled with the ties that one block would give it.
        """
        channels = self.rows.weights
        if len(channels) == 1:
            return [channels[TIES]]
        filled = channels[TIES] + self.law.density * channels[HIDDEN]
        return [filled, *channels[MARKS:]]

    def side(self, side: int) -> sparse.csr_array:
        """Return the matrix of ties sent (side 0) or received (side -1)."""
        start = side % self.n_sides * self.n_nodes
        indptr = self.rows.indptr[start : start + self.n_nodes + 1]
        entries = slice(indptr[0], indptr[-1])
        parts = self.rows.weights[TIES, entries], self.rows.indices[entries]
        matrix = sparse.csr_array((*parts, indptr - indptr[0]), (self.n_nodes,) * 2)
        if len(self.rows.weights) > HIDDEN:
            # Hidden entries are out of order, and SciPy would sort them in place.
            matrix = matrix.copy()
            matrix.eliminate_zeros()
        return matrix

    def n_parameters(self, counts: tuple[int, ...]) -> int:
        """Return the number of parameters, given each mode's number of blocks."""
        return sum(number for number, _ in self._parameters(counts))

    def penalty(self, counts: tuple[int, ...]) -> float:
        """Return the penalty of ICL and BIC, given each mode's number of blocks."""
        if counts not in self._penalties:
            terms = (k * math.log(max(n, 1)) for k, n in self._parameters(counts))
            self._penalties[counts] = sum(terms) / 2
        return self._penalties[counts]

    @cached_property
    def _penalties(self) -> dict[tuple[int, ...], float]:
        return {}

    def _parameters(self, counts: tuple[int, ...]) -> list[tuple[int, int]]:
        """List how many parameters there are of each kind, and their observations."""
        n_rates = counts[0] * counts[-1]
        if self.n_sides == 1:
            n_rates = (n_rates + counts[0]) // 2
        kinds = [(n_rates + self.n_covariates, self.n_pairs)]
        if self.distribution.marked:
            kinds.append((n_rates + 1, self.n_edges))
        elif self.distribution.n_dispersions:
            kinds.append((1, self.n_pairs))
        per_node = self.degree_corrected * (1 + self.directed)
        for n_blocks, size in zip(counts, self.mode_sizes, strict=True):
            kinds.append((n_blocks - 1 + per_node * (size - n_blocks), size))
        return kinds

    def sweep_cost(self, n_blocks: int) -> float:
        """Return roughly how many operations it takes EM to update every node."""
        per_node = self.n_sides * (n_blocks + 4) ** 2
        per_channel = self.n_entries * n_blocks + self.n_nodes * per_node
        return len(self.rows.weights) * per_channel


def _by_side(ties: CSR, directed: bool, modes: np.ndarray | None) -> CSR:
    """Stack the ties that nodes receive below those that they send, if they differ."""
    if modes is None and not directed:
        return ties
    sent = ties.to_scipy()
    if modes is not None:
        sent = sparse.csr_array(sent * (modes == 0)[:, None])
        sent.eliminate_zeros()
    return CSR.from_scipy(sparse.vstack([sent, sent.T.tocsr()], format="csr"))


def _sided_ends(
    pairs: np.ndarray, n_nodes: int, directed: bool, modes: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and columns of the two entries of each pair."""
    owners, others = pairs.T.ravel().astype(np.int64), pairs[:, ::-1].T.ravel()
    if modes is not None:
        owners += modes[owners].astype(np.int64) * n_nodes
    elif directed:
        owners[len(pairs) :] += n_nodes
    return owners, others


def _row_sums(indptr: np.ndarray, values: np.ndarray) -> np.ndarray:
    sums, filled = np.zeros(len(indptr) - 1), np.diff(indptr) > 0
    sums[filled] = np.add.reduceat(values, indptr[:-1][filled])
    return sums
