"""Tables of the pairs that a chain proposes to tie, weighted by how likely they are."""

import numpy as np
from scipy.special import expit

from .._model import BoundERGM
from ..kernels._metropolis import TieProposals
from ..terms._base import INDEPENDENT
from ._node_classes import NodeClasses

_MAX_CELLS = 2**14  # more cells give better proposals, but do not fit in the cache
_ENTRIES_PER_CELL = 8  # the average in the proposal table; each has at least one
_UNIFORM = 0.1  # share of the table that ignores the weights, in case they mislead
_RUNAWAY = 4  # a graph with this many times the observed ties shows degeneracy
_CLOSING = 0.4  # share of additions that close a path, if the model has closure
_RETURNING = 0.2  # share that reciprocate a tie, if the model has reciprocity


class AllPairsSpace:
    """The space of all graphs. Proposals are weighted by the attribute terms."""

    def __init__(self, model: BoundERGM) -> None:
        network = self.network = model.network
        self.fixed = network.edges[:0]
        self.expected_ties = len(network.edges) * network.n_pairs / network.n_observed
        untied = network.n_pairs - self.expected_ties
        self.runaway = int(_RUNAWAY * self.expected_ties) + 100
        if untied > 150:  # a smaller graph may be nearly complete by chance
            self.runaway = min(self.runaway, int(network.n_pairs - untied / 4))
        classes, self.tabled = NodeClasses(network, network.membership), []
        for k, part in enumerate(model.parts):
            if part.reach == INDEPENDENT and not part.per_pair and part.pattern is None:
                codes = model.classes([classes.codes, *part.node_keys])
                finer = NodeClasses(network, codes)
                if finer.n_peers.sum() <= max(_MAX_CELLS, classes.n_peers.sum()):
                    classes = finer
                    self.tabled.append(k)
        a, b, shifts = classes.cells(np.arange(len(classes.sizes)))
        starts, sizes, self.members = classes.starts, classes.sizes, classes.members
        self.cells = np.column_stack([starts[a], sizes[a], starts[b], sizes[b]])
        self.places = np.column_stack([shifts[classes.codes], classes.codes])
        self.mirrors = shifts[b] + a
        self.rows = _table(model, self.tabled, self.members[self.cells[:, ::2]])
        reaches = [part.reach for part in model.parts]
        self.closing = _CLOSING * (max(reaches) >= 2)
        self.returning = _RETURNING * (network.directed and max(reaches) >= 1)

    def moves(self, model: BoundERGM, coef: np.ndarray) -> TieProposals:
        sizes = self.cells[:, 1] * self.cells[:, 3]
        log_odds = self.rows @ coef
        odds = np.exp(log_odds - log_odds.max())
        density = (self.expected_ties + 1) / (self.network.n_pairs + 1)
        chances = np.minimum(odds * density / np.average(odds, weights=sizes), 1)
        proposal_table, shares = _build_proposal_table(chances * sizes, sizes)
        if not self.network.directed:
            shares = shares + shares[self.mirrors]
        shares *= (1 - self.closing - self.returning) / sizes
        cells, rows, places = self.cells.ravel(), self.rows.ravel(), self.places.ravel()
        arrays = proposal_table, cells, shares, rows, self.members, places
        return TieProposals(*arrays, self.closing, self.returning)

    def locate(self, ties: np.ndarray) -> np.ndarray:
        """Return the cell of each tie."""
        return self.places[ties[:, 0], 0] + self.places[ties[:, 1], 1]


class MissingPairsSpace:
    """The graphs that agree with the observed pairs.

    An unobserved pair is proposed in proportion to its conditional probability.
    """

    def __init__(self, model: BoundERGM) -> None:
        network = self.network = model.network
        self.fixed = network.edges
        size = len(network.missing)
        self.expected_ties = len(network.edges) * size / network.n_observed
        self.runaway = int(_RUNAWAY * self.expected_ties) + len(self.fixed) + 100
        self.cells = np.ones((size, 4), dtype=np.int64)
        self.cells[:, ::2] = np.arange(2 * size).reshape(-1, 2)
        self.keys = network.keys(network.missing)
        self.tabled: list[int] = []
        self.rows = np.zeros((1, len(model.names)))
        if size <= _MAX_CELLS:
            parts = enumerate(model.parts)
            self.tabled = [k for k, part in parts if part.reach == INDEPENDENT]
            self.rows = _table(model, self.tabled, network.missing)

    def moves(self, model: BoundERGM, coef: np.ndarray) -> TieProposals:
        missing = self.network.missing
        chances = expit(model.load(self.fixed).log_odds(missing, coef))
        sizes, no_places = np.ones(len(missing)), np.zeros(0, dtype=np.int64)
        proposal_table, shares = _build_proposal_table(chances + 1e-300, sizes, 2)
        arrays = self.cells.ravel(), shares, self.rows.ravel(), missing.ravel()
        return TieProposals(proposal_table, *arrays, no_places, 0.0, 0.0)

    def locate(self, ties: np.ndarray) -> np.ndarray:
        """Return the cell of each tie."""
        return np.searchsorted(self.keys, self.network.keys(ties))


def _table(model: BoundERGM, terms: list[int], pairs: np.ndarray) -> np.ndarray:
    """Return the change statistics of these dyad-independent terms only."""
    rows = np.zeros((len(pairs), len(model.names)))
    if terms:
        state = model.only(terms).load(pairs[:0])
        rows[:, np.isin(model.owners, terms)] = state.changes(pairs)
    return rows


def _build_proposal_table(
    weights: np.ndarray, sizes: np.ndarray, per_cell: int = _ENTRIES_PER_CELL
) -> tuple[np.ndarray, np.ndarray]:
    """Return a table that repeats each cell by weight, and each cell's share of it."""
    shares = (1 - _UNIFORM) * weights / weights.sum() + _UNIFORM * sizes / sizes.sum()
    counts = 1 + (shares * max(per_cell * len(shares), 256)).astype(np.int64)
    return np.repeat(np.arange(len(counts)), counts), counts / counts.sum()
