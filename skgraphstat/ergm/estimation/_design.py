"""The logistic regression of ties on change statistics, with equal rows merged.

A large sparse graph has too many pairs to list. However, most pairs are far apart, and
their change statistics depend only on the two nodes' attributes and degrees. So nearby
pairs are listed one by one, and the others are counted by their nodes' classes, with
the change statistics computed for one representative pair.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import SeedSequence
from scipy import sparse

from ..._runtime import batches, kernel_rng
from .._model import BoundERGM
from .._network import among, runs
from ..sampling._node_classes import NodeClasses
from ..sampling._swapping import SwapProposer
from ..terms._base import ANYWHERE

MAX_VISITS = 1_000_000_000  # pairs whose change statistics are computed
MAX_ENTRIES = 100_000_000  # of the merged design
_BATCH_ENTRIES = 2**21  # of the rows held at once before merging
_FEW_PAIRS = 10_000  # up to this, listing pairs is quicker than classifying them
_FEW_ROWS = 1000  # up to this, merging equal rows costs more than it saves
_LEAST_MOVES, _MOVES_PER_TIE = 20_000, 40  # sampled where no single tie can change

PairBatch = tuple[np.ndarray, np.ndarray]  # pairs, and how many pairs each stands for


@dataclass(frozen=True)
class DyadDesign:
    """Rows of change statistics, with the number of tied and of all pairs at each."""

    rows: np.ndarray
    ties: np.ndarray
    pairs: np.ndarray

    @classmethod
    def stack(
        cls, designs: list["DyadDesign"], *, average: bool = False
    ) -> "DyadDesign":
        share = 1 / len(designs) if average else 1.0
        return cls(
            np.concatenate([design.rows for design in designs]),
            np.concatenate([design.ties for design in designs]) * share,
            np.concatenate([design.pairs for design in designs]) * share,
        ).merged()

    def take(self, kept: np.ndarray) -> "DyadDesign":
        if kept.all():
            return self
        return DyadDesign(self.rows[kept], self.ties[kept], self.pairs[kept])

    def merged(self) -> "DyadDesign":
        if len(self.rows) <= _FEW_ROWS:
            return self
        digest = np.zeros(len(self.rows), dtype=np.uint64)
        for bits in self.rows.view(np.uint64).T:
            digest ^= bits
            digest ^= digest >> np.uint64(32)
            digest *= np.uint64(0xBF58476D1CE4E5B9)
            digest ^= digest >> np.uint64(29)
        codes, distinct = pd.factorize(digest)
        examples = np.empty(len(distinct), dtype=np.intp)
        examples[codes] = np.arange(len(codes))
        sums = (np.bincount(codes, counts) for counts in (self.ties, self.pairs))
        return DyadDesign(self.rows[examples], *sums)


def build_design(model: BoundERGM, edges: np.ndarray) -> DyadDesign:
    """Return the design of the observed free pairs, in the graph with these edges."""
    network = model.network
    plan = _plan(model, edges)
    state = model.load(edges)
    tied, missing = np.sort(network.keys(edges)), network.keys(network.missing)
    bounds = network.space.bounds
    degrees = np.zeros(0) if bounds is None else bounds.degrees(edges)
    parts: list[DyadDesign] = []
    held, allowed = 0, _BATCH_ENTRIES
    for pairs, counts in plan:
        keys = network.keys(pairs)
        is_tied, kept = among(keys, tied), ~among(keys, missing)
        if bounds is not None:  # the others have no choice, given the rest
            kept &= bounds.allow_switching(degrees, pairs, is_tied)
        if not kept.all():
            pairs, counts, is_tied = pairs[kept], counts[kept], is_tied[kept]
        design = DyadDesign(state.changes(pairs), counts * is_tied, counts)
        parts.append(design.merged())
        held += parts[-1].rows.size
        if held > allowed:
            parts = [DyadDesign.stack(parts)]
            held = parts[0].rows.size
            allowed = min(2 * held, MAX_ENTRIES) + _BATCH_ENTRIES
            if held > MAX_ENTRIES:
                raise _too_large(f"over {MAX_ENTRIES:,} distinct change statistics")
    return parts[0] if len(parts) == 1 else DyadDesign.stack(parts)


def build_move_design(model: BoundERGM, seed: SeedSequence) -> DyadDesign:
    """Return a design whose rows are moves from the observed graph, not single pairs.

    Where the number of ties is fixed, the pseudo-likelihood is that of the observed
    graph against each of a sample of its neighbours. The weights make a move and its
    reverse equally likely to be sampled, so the estimating equation is unbiased.
    """
    proposer, coef = SwapProposer(model), np.zeros(len(model.names))
    count = max(_LEAST_MOVES, _MOVES_PER_TIE * len(proposer.start))
    count = min(count, MAX_ENTRIES // 4 // len(coef))
    rows, weights = np.zeros((count, len(coef))), np.zeros(count)
    moves, rng = proposer.moves(model, coef), kernel_rng(seed)
    proposer.run(model, moves, coef, proposer.start, rng, rows, 1, weights)
    if not weights.any():
        raise ValueError(
            "The constraints leave no graph but the observed one, so there is nothing "
            "to compare it with. Drop a constraint."
        )
    # Every other move is written in reverse, as a tie, which balances the regression.
    reverse = np.arange(count) % 2
    rows *= (1 - 2 * reverse)[:, None]
    return DyadDesign(rows + 0.0, weights * reverse, weights).take(weights > 0).merged()


def _too_large(need: str) -> ValueError:
    return ValueError(
        f"This model needs {need}, which is past the limit. On a large graph, round "
        "numeric attributes to a few values, give edgecov a sparse matrix, and avoid "
        "dyadwise partners and terms of your own; or fit a subgraph."
    )


def _plan(model: BoundERGM, edges: np.ndarray) -> Iterator[PairBatch]:
    """Choose the cheaper way to visit the pairs, and refuse a job past the limit."""
    space = model.network.space
    size, budget = space.n_candidates, _BATCH_ENTRIES // max(len(model.names), 4)
    opaque = any(part.per_pair or part.reach == ANYWHERE for part in model.parts)
    if size > _FEW_PAIRS and not opaque and space.listed is None:
        census = _PairCensus(model, edges)
        if (cost := census.costs.sum()) < size:
            _check_visits(cost)
            few = cost <= budget
            blocks = [slice(None)] if few else batches(census.costs.tolist(), budget)
            return (batch for block in blocks for batch in census.visit(block))
    _check_visits(size)
    listed = (space.to_array(k, k + budget) for k in range(0, max(size, 1), budget))
    return ((pairs, np.ones(len(pairs))) for pairs in listed)


def _check_visits(count: float) -> None:
    if count > MAX_VISITS:
        raise _too_large(f"{count:,.0f} pairs visited (at most {MAX_VISITS:,})")


class _PairCensus:
    """Lists the nearby pairs of a sparse graph, and counts distant ones by class."""

    def __init__(self, model: BoundERGM, edges: np.ndarray) -> None:
        network = self.network = model.network
        n_nodes, space = network.n_nodes, network.space
        keys = [space.groups, space.blocks]
        keys += [key for part in model.parts for key in part.node_keys]
        if (bounds := space.bounds) is not None:
            is_full = bounds.degrees(edges) >= bounds.most
            keys += [*bounds.kinds.T, *is_full.T.reshape(-1, n_nodes)]
        if any(part.uses_degrees for part in model.parts):
            ends = edges.T if network.directed else [edges.ravel()]
            keys += [np.bincount(end, minlength=n_nodes) for end in ends]
        self.classes = NodeClasses(space.groups, model.classes(keys))
        self.reach = int(max(part.reach for part in model.parts))
        loops = np.repeat(np.arange(n_nodes), 2).reshape(-1, 2)
        self.step = _symmetric(n_nodes, [edges, network.previous, loops])
        patterns = [part.pattern for part in model.parts if part.pattern is not None]
        self.special = _symmetric(
            n_nodes, [network.missing, space.pairs.fixed, *patterns]
        )

        walks = np.ones(n_nodes)
        for _ in range(max(self.reach, 1)):
            walks = self.step @ walks
        near = np.minimum(walks, network.sizes[network.membership])
        classes = self.classes
        cells = classes.n_peers[classes.codes] / classes.sizes[classes.codes]
        self.costs = (near + np.diff(self.special.indptr) + cells)[classes.members]

    def visit(self, block: slice) -> Iterator[PairBatch]:
        """Yield the pairs that start at this run of the nodes, taken in class order."""
        network, classes, space = self.network, self.classes, self.network.space
        sources = classes.members[block]
        near = self.step[sources]
        for _ in range(self.reach - 1):
            near = near @ self.step
        near = near + self.special[sources]
        near.sort_indices()
        rows = np.repeat(np.arange(len(sources)), np.diff(near.indptr))
        i, j = sources[rows], near.indices.astype(np.int64)
        if space.is_restricted:
            together = space.groups[i] == space.groups[j]
            rows, i, j = rows[together], i[together], j[together]
        listed = i != j if network.directed else i < j
        pairs = np.column_stack([i[listed], j[listed]])
        if space.is_restricted or network.modes is not None:
            pairs = pairs[space.contains(pairs)]
        yield pairs, np.ones(len(pairs))

        # A cell holds the pairs from the sources of one class to the nodes of another.
        codes = classes.codes[sources]
        kinds, starts, sizes = np.unique(codes, return_index=True, return_counts=True)
        group = np.searchsorted(kinds, codes)
        owners, targets, shifts = classes.cells(kinds)
        near_cells = shifts[group][rows] + classes.codes[j]
        n_near = np.bincount(near_cells, minlength=len(owners))
        n_far = sizes[owners] * classes.sizes[targets] - n_near
        examples = classes.members[classes.starts]
        blocks = space.blocks[examples]
        n_far *= space.is_open[blocks[kinds[owners]], blocks[targets]]
        near_keys = rows * network.n_nodes + j
        pending, n_tries = np.flatnonzero(n_far), 1
        while len(pending):  # any n_near + 1 pairs of a cell include a far one
            counts = np.minimum(n_near[pending] + 1, n_tries)
            cells = np.repeat(pending, counts)
            column, row = np.divmod(runs(0 * counts, counts), sizes[owners[cells]])
            row += starts[owners[cells]]
            node = classes.members[classes.starts[targets[cells]] + column]
            far = np.flatnonzero(~among(row * network.n_nodes + node, near_keys))
            done, first = np.unique(cells[far], return_index=True)
            pairs = np.column_stack([sources[row[far[first]]], node[far[first]]])
            yield pairs, n_far[done] / (1 if network.directed else 2)
            pending, n_tries = pending[~among(pending, done)], 8 * n_tries


def _symmetric(n_nodes: int, lists: list[np.ndarray]) -> sparse.csr_array:
    pairs = np.concatenate(lists).astype(np.int32)
    ends = np.concatenate([pairs, pairs[:, ::-1]]).T
    marks = np.ones(2 * len(pairs), dtype=bool)
    return sparse.csr_array((marks, tuple(ends)), shape=(n_nodes, n_nodes))
