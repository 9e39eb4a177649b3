"""Chains that move ties, and so keep their number or the nodes' degrees."""

import numpy as np

from ..._runtime import interruptible_chunks
from .._model import BoundERGM
from ..kernels._metropolis import NOT_FINITE, RUNNING
from ..kernels._swaps import LONGEST_ROTATION, STEPS_DONE, HeadProposals, run_swaps
from ._proposals import ENTRIES_PER_CELL, UNIFORM, ClassProposer, chain_limits

_RELOCATING = 0.5  # share of steps that move both ends, if only the ties are counted
_LEAST_ENTRIES = 64  # in the proposal table, for each class of tails
_PAIRS_PER_STEP = 4  # whose change statistics a typical move needs


class SwapProposer:
    """Proposes a new head for a tie. The tail is an end whose degree is fixed."""

    def __init__(self, model: BoundERGM) -> None:
        network = self.network = model.network
        conserved, self.classes = network.space.conserved, ClassProposer(model)
        self.fixed, self.start = network.fixed_edges, network.free_edges
        self.expected_ties, self.runaway = float(len(self.start)), len(self.start)
        self.limits = chain_limits(network)
        self.tabled: list[int] = []  # the kernel computes every term
        self.rotates = {"tails", "heads"} <= conserved
        self.is_reversed = "heads" in conserved and not self.rotates
        self.relocating = _RELOCATING * (conserved == {"edges"})
        self.is_symmetric = not network.directed and (
            network.modes is None or conserved == {"edges"}
        )

    def _oriented(self, ties: np.ndarray) -> np.ndarray:
        """Return the ties with their tails first."""
        modes = self.network.modes
        if modes is not None and not self.network.directed:
            ties = np.where(modes[ties[:, :1]] == 0, ties, ties[:, ::-1])
        return ties[:, ::-1] if self.is_reversed else ties

    def moves(self, model: BoundERGM, coef: np.ndarray) -> HeadProposals:
        classes, n_nodes, n_ties = self.classes, self.network.n_nodes, len(self.start)
        first_head = 0 if self.is_symmetric else n_ties
        masses = np.ones(n_nodes, dtype=np.int64)
        if self.rotates:
            heads = self._oriented(self.start).T.ravel()[first_head:]
            masses = np.bincount(heads, minlength=n_nodes)
        stubs = np.column_stack([first_head + masses.cumsum() - masses, masses])
        before = np.append(0, masses[classes.members].cumsum())
        starts = before[classes.cells[:, 2]]
        sizes = before[classes.cells[:, 2:].sum(axis=1)] - starts

        cells = classes.mirrors if self.is_reversed else slice(None)
        tails = classes.places[classes.members[classes.cells[:, 0]], 1]
        uniform = sizes * classes.is_open[cells]
        shares = sum(
            share * weights / np.bincount(tails, weights)[tails].clip(min=1e-300)
            for share, weights in [
                (UNIFORM, uniform),
                (1 - UNIFORM, uniform * classes.chances(coef)[cells]),
            ]
        )
        entries = np.maximum(ENTRIES_PER_CELL * np.bincount(tails), _LEAST_ENTRIES)
        counts = (shares * entries[tails]).astype(np.int64) + (uniform > 0)
        totals = np.bincount(tails, counts).astype(np.int64)
        runs = np.column_stack([totals.cumsum() - totals, totals])
        drawn = 1 - classes.closing - classes.returning
        layers = 0, n_nodes * self.network.directed
        forward, backward = layers[::-1] if self.is_reversed else layers
        return HeadProposals(
            proposal_table=np.repeat(np.arange(len(counts)), counts),
            runs=runs[classes.places[:, 1]].ravel(),
            cells=np.column_stack([starts, sizes]).ravel(),
            chances=drawn * counts / (totals[tails] * sizes).clip(min=1),
            members=np.repeat(classes.members, masses[classes.members]),
            places=classes.places.ravel(),
            stubs=stubs.ravel(),
            closing=classes.closing,
            returning=classes.returning,
            relocating=self.relocating,
            forward=forward,
            backward=backward,
            n_tails=2 * n_ties - first_head,
            first_head=first_head,
            rotates=self.rotates,
        )

    def _stubs(
        self, ties: np.ndarray, first_head: int, generator: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each stub's node and mate.

        The kernel visits the stubs in turn, which is valid because their order is
        random, apart from the sorting by node that rotations need.
        """
        ties = self._oriented(generator.permutation(ties))
        if self.is_symmetric:
            ties = generator.permuted(ties, axis=1)
        nodes, order = ties.T.ravel(), np.arange(ties.size)
        if self.rotates:
            shuffled = generator.permutation(order[first_head:])
            order[first_head:] = shuffled[nodes[shuffled].argsort(kind="stable")]
        return nodes[order], order.argsort()[(order + len(ties)) % ties.size]

    def run(
        self,
        model: BoundERGM,
        moves: HeadProposals,
        coef: np.ndarray,
        ties: np.ndarray,
        rng: np.ndarray,
        draws: np.ndarray,
        interval: int,
        weights: np.ndarray | None = None,
    ) -> np.ndarray:
        """Fill `draws` as `run_swaps` does, advancing `rng`. Return the last ties."""
        generator = np.random.default_rng(rng)
        nodes, mates = self._stubs(ties, moves.first_head, generator)
        counters = np.array([0, generator.integers(moves.n_tails)], dtype=np.int64)
        scratch = np.zeros(5 * LONGEST_ROTATION, dtype=np.int64)
        results = draws.ravel(), np.zeros(0) if weights is None else weights
        while left := len(draws) * interval - int(counters[STEPS_DONE]):
            edges = np.concatenate([self.fixed, ties])
            state = model.load(edges, room=16 + 2 * len(edges) // self.network.n_nodes)
            work, done = np.tile(state.statistics, 3), int(counters[STEPS_DONE])
            fixed = state.graph, state.program, moves, self.limits, coef
            changing = nodes, mates, counters, rng, scratch, work, *results
            cost = _PAIRS_PER_STEP * state.work_per_pair
            for chunk in interruptible_chunks(left, left * cost):
                status = run_swaps(*fixed, *changing, interval, done + chunk.stop)
                if status == NOT_FINITE:
                    model.check_finite(work.reshape(3, -1))
                if status != RUNNING:  # a list is full, so the graph is loaded again
                    break
            ties = np.column_stack([nodes, nodes[mates]])[np.arange(len(mates)) < mates]
            ties = ties[:, ::-1] if self.is_reversed else ties
        return ties
