"""Tables of the pairs that a chain proposes to tie, weighted by how likely they are."""

from dataclasses import astuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from .._model import BoundERGM
from .._network import ERGMNetwork, among
from ..kernels._limits import ChainLimits
from ..kernels._metropolis import TieProposals
from ..terms._base import INDEPENDENT
from ._node_classes import NodeClasses

_MAX_CELLS = 2**14  # more cells give better proposals, but do not fit in the cache
ENTRIES_PER_CELL = 8  # the average in the proposal table; each has at least one
UNIFORM = 0.1  # share of the table that ignores the weights, in case they mislead
_RUNAWAY = 4  # a graph with this many times the observed ties shows degeneracy
_CLOSING = 0.4  # share of additions that close a path, if the model has closure
_LEAST_CLOSING = 0.02  # the same, if the graph that is being fitted has no triangle
_SAMPLED_TIES = 500  # that show how many ties close a path
_MARKING = 0.3  # the greatest share that go to the pairs that sparse covariates mark
_RETURNING = 0.2  # share that reciprocate a tie, if the model has reciprocity


class ClassProposer:
    """Proposes any free pair, weighted by the attribute terms."""

    def __init__(self, model: BoundERGM, *, like_observed: bool = False) -> None:
        """With `like_observed`, expect the closure of the graph, if none is hidden.

        A rejected addition ends a run of additions. So a chain mixes best if each kind
        of proposal is about as common as the ties that it can make.
        """
        network = self.network = model.network
        space = network.space
        self.fixed, self.start = network.fixed_edges, network.free_edges
        self.n_pairs = space.n_free
        self.expected_ties = len(self.start) * self.n_pairs / network.n_observed
        self.runaway = _runaway(self.expected_ties, self.n_pairs)
        self.limits = chain_limits(network) if space.is_constrained else None
        classes = NodeClasses(space.groups, model.classes([space.groups, space.blocks]))
        self.tabled: list[int] = []
        for k, part in enumerate(model.parts):
            if part.reach == INDEPENDENT and not part.per_pair and part.pattern is None:
                codes = model.classes([classes.codes, *part.node_keys])
                finer = NodeClasses(space.groups, codes)
                if finer.n_peers.sum() <= max(_MAX_CELLS, classes.n_peers.sum()):
                    classes = finer
                    self.tabled.append(k)
        a, b, shifts = classes.cells(np.arange(len(classes.sizes)))
        starts, sizes, self.members = classes.starts, classes.sizes, classes.members
        self.cells = np.column_stack([starts[a], sizes[a], starts[b], sizes[b]])
        self.places = np.column_stack([shifts[classes.codes], classes.codes])
        self.mirrors = shifts[b] + a
        examples = self.members[self.cells[:, ::2]]
        self.is_open = space.is_open[tuple(space.blocks[examples].T)]
        self.rows = np.zeros((len(examples), len(model.names)))
        self.rows[self.is_open] = _table(model, self.tabled, examples[self.is_open])
        reach = max(part.reach for part in model.parts)
        self.closing = _CLOSING * (reach >= 2 and network.modes is None)
        if self.closing and like_observed and not len(network.missing):
            self.closing = min(_LEAST_CLOSING + 2 * _closed_share(network), _CLOSING)
        self.returning = _RETURNING * (network.directed and reach >= 1)
        patterns = [part.pattern for part in model.parts if part.pattern is not None]
        marked = np.concatenate([self.start[:0], *patterns])
        self.marked = _sorted_keys(network, marked[space.contains(marked)])
        first_keys = np.arange(network.n_nodes + 1) * network.n_nodes
        self.marked_starts = np.searchsorted(self.marked, first_keys)
        n_tied = among(network.keys(self.start), self.marked).sum()
        n_marked = len(self.marked) / (1 if network.directed else 2)
        untied = (n_marked - n_tied + 1) / (n_marked + 1)  # others waste the proposal
        self.marking = min(n_tied / max(len(self.start), 1) / untied, _MARKING)

    def chances(self, coef: np.ndarray) -> np.ndarray:
        """Return roughly the probability of a tie in each cell."""
        sizes = self.cells[:, 1] * self.cells[:, 3] * self.is_open
        log_odds = np.where(self.is_open, self.rows @ coef, -np.inf)
        odds = np.exp(log_odds - log_odds.max())
        density = (self.expected_ties + 1) / (self.n_pairs + 1)
        return np.minimum(odds * density / np.average(odds, weights=sizes), 1)

    def moves(self, model: BoundERGM, coef: np.ndarray) -> TieProposals:
        sizes = self.cells[:, 1] * self.cells[:, 3]
        weights = self.chances(coef) * sizes
        proposal_table, shares = build_proposal_table(weights, sizes * self.is_open)
        if not self.network.directed:
            shares = shares + shares[self.mirrors]
        shares *= (1 - self.closing - self.returning - self.marking) / sizes
        cells, rows, places = self.cells.ravel(), self.rows.ravel(), self.places.ravel()
        arrays = proposal_table, cells, shares, rows, self.members, places
        marks = self.marked, self.marked_starts, float(self.marking)
        return TieProposals(*arrays, self.closing, self.returning, *marks)

    def locate(self, ties: np.ndarray) -> np.ndarray:
        """Return the cell of each tie."""
        return self.places[ties[:, 0], 0] + self.places[ties[:, 1], 1]


class ListProposer:
    """Proposes the pairs in a list, each in proportion to its conditional probability.

    The list holds the unobserved pairs, or the free ones if the sample space lists
    them. All other pairs stay as observed.
    """

    def __init__(self, model: BoundERGM, pairs: np.ndarray) -> None:
        network = self.network = model.network
        self.pairs, size = network.sort(pairs), len(pairs)
        self.keys = network.keys(self.pairs)
        is_listed = among(network.keys(network.edges), self.keys)
        self.fixed, self.start = network.edges[~is_listed], network.edges[is_listed]
        self.expected_ties = len(network.free_edges) * size / network.n_observed
        self.runaway = int(_RUNAWAY * self.expected_ties) + len(self.fixed) + 100
        self.limits = None if network.space.bounds is None else chain_limits(network)
        self.cells = np.ones((size, 4), dtype=np.int64)
        self.cells[:, ::2] = np.arange(2 * size).reshape(-1, 2)
        self.tabled: list[int] = []
        self.rows = np.zeros((1, len(model.names)))
        if size <= _MAX_CELLS:
            parts = enumerate(model.parts)
            self.tabled = [k for k, part in parts if part.reach == INDEPENDENT]
            self.rows = _table(model, self.tabled, self.pairs)

    def moves(self, model: BoundERGM, coef: np.ndarray) -> TieProposals:
        chances = expit(model.load(self.network.edges).log_odds(self.pairs, coef))
        sizes, no_places = np.ones(len(self.pairs)), np.zeros(0, dtype=np.int64)
        proposal_table, shares = build_proposal_table(chances + 1e-300, sizes, 2)
        arrays = self.cells.ravel(), shares, self.rows.ravel(), self.pairs.ravel()
        no_marks = no_places, no_places, 0.0
        return TieProposals(proposal_table, *arrays, no_places, 0.0, 0.0, *no_marks)

    def locate(self, ties: np.ndarray) -> np.ndarray:
        """Return the cell of each tie."""
        return np.searchsorted(self.keys, self.network.keys(ties))


def _closed_share(network: ERGMNetwork) -> float:
    """Estimate the share of the ties beside which a two-path runs."""
    ties, size = network.edges, network.n_nodes
    arcs = ties if network.directed else np.concatenate([ties, ties[:, ::-1]])
    matrix = sparse.csr_array((np.ones(len(arcs)), tuple(arcs.T)), (size, size))
    senders, receivers = ties[:: 1 + len(ties) // _SAMPLED_TIES].T
    paths = matrix[senders].multiply(matrix.T.tocsr()[receivers])
    return float(np.mean(paths.sum(axis=1) > 0))


def _runaway(n_ties: float, n_pairs: int) -> int:
    """Return the number of ties past which a simulated graph shows degeneracy."""
    limit, untied = int(_RUNAWAY * n_ties) + 100, n_pairs - n_ties
    if untied <= 150:  # so small a graph may be nearly complete by chance
        return limit
    return min(limit, int(n_pairs - untied / 4))


def _sorted_keys(network: ERGMNetwork, pairs: np.ndarray) -> np.ndarray:
    """Return the keys by which the kernels look pairs up, in either order."""
    if not network.directed:
        pairs = np.concatenate([pairs, pairs[:, ::-1]])
    return np.unique(pairs.astype(np.int64) @ [network.n_nodes, 1])


def chain_limits(network: ERGMNetwork) -> ChainLimits:
    space, bounds = network.space, network.space.bounds
    pairs = space.pairs.fixed if space.listed is None else space.listed
    keys = _sorted_keys(network, pairs)
    arrays = [space.groups, space.blocks, space.is_open, keys, network.fixed_edges]
    arrays += [keys[:0]] * 3 if bounds is None else [*astuple(bounds)]
    n_kinds = 0 if bounds is None else bounds.kinds.shape[1]
    sizes = network.n_nodes, len(space.is_open), len(keys), n_kinds
    flags = (
        bool(space.groups.any() or space.is_restricted or network.modes is not None),
        space.listed is not None,
    )
    flat = [np.array(array, dtype=np.int64).ravel() for array in arrays]
    return ChainLimits._make([*flat, *sizes, *flags])


def _table(model: BoundERGM, terms: list[int], pairs: np.ndarray) -> np.ndarray:
    """Return the change statistics of these dyad-independent terms only."""
    rows = np.zeros((len(pairs), len(model.names)))
    if terms:
        state = model.only(terms).load(pairs[:0])
        rows[:, np.isin(model.owners, terms)] = state.changes(pairs)
    return rows


def build_proposal_table(
    weights: np.ndarray, sizes: np.ndarray, per_cell: int = ENTRIES_PER_CELL
) -> tuple[np.ndarray, np.ndarray]:
    """Return a table that repeats each cell by weight, and each cell's share of it.

    A cell whose size is 0 is left out.
    """
    shares = (1 - UNIFORM) * weights / weights.sum() + UNIFORM * sizes / sizes.sum()
    counts = (shares * max(per_cell * len(shares), 256)).astype(np.int64) + (sizes > 0)
    return np.repeat(np.arange(len(counts)), counts), counts / counts.sum()
