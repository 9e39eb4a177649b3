"""The exact MLE of several tiny graphs, from sums over every state of each.

Markov chains are slow on households and other small groups, because a group seldom
passes between being nearly complete and being sparse. But the likelihood is a product
over the graphs, and a graph with m free pairs has only 2 ** m states.
"""

from dataclasses import dataclass

import numpy as np

from .._errors import involved, separation
from .._model import BoundERGM, LoadedGraph
from ..kernels._components import CUSTOM
from ._design import DyadDesign, build_design
from ._logistic import (
    ERGMEstimate,
    extreme_signs,
    open_rows,
    whitening,
    with_constants,
    with_extremes,
)

STATES_PER_PAIR = 5000  # up to this, summing takes no longer than chains that mix well
_MAX_PAIRS = 21  # of one graph, which is 7 nodes if it is undirected
_MAX_ENTRIES = 10**8  # the states of all graphs, times the statistics
_BATCH = 2**14  # states that are visited before equal ones are merged
_BITS = 36  # statistics that agree to this many binary digits are equal
_FLAT = 1e-6  # information below which the estimate is on its way to infinity
_LONGEST_STEP = 5  # the change that one step makes to a typical state's log weight
_MAX_STEPS = 200


def is_enumerable(model: BoundERGM) -> bool:
    """Whether the likelihood is a product over graphs with few enough states."""
    network = model.network
    n_graphs, n_pairs = len(network.graphs), network.space.n_free
    if n_graphs == 1 or network.space.n_candidates > _MAX_PAIRS * n_graphs:
        return False
    kinds = {component.kind for part in model.parts for component in part.components}
    is_plain = not (network.space.is_dependent or model.is_decay.any())
    if not is_plain or len(network.missing) or CUSTOM in kinds:
        return False
    counts = np.array([len(pairs) for pairs in _pairs_by_graph(model)])
    most = min(STATES_PER_PAIR * n_pairs, _MAX_ENTRIES / len(model.names))
    return bool(counts.max() <= _MAX_PAIRS and np.exp2(counts).sum() <= most)


def _pairs_by_graph(model: BoundERGM) -> list[np.ndarray]:
    network = model.network
    pairs = network.sort(network.space.to_array())
    parts = np.split(pairs, np.searchsorted(pairs[:, 0], network.starts[1:-1]))
    return [part for part in parts if len(part)]


def _list_states(graph: LoadedGraph, pairs: np.ndarray, tied: np.ndarray) -> DyadDesign:
    """Count the states of these pairs by their statistics less the observed ones.

    A Gray code visits every state by switching one pair at a time. The result's `pairs`
    are the numbers of states.
    """
    width = graph.program.n_columns
    parts, reached = [DyadDesign(np.zeros((1, width)), np.zeros(1), np.ones(1))], 0.0
    for first in range(1, 2 ** len(pairs), _BATCH):
        steps = np.arange(first, min(first + _BATCH, 2 ** len(pairs)))
        switched = np.frexp(steps & -steps)[1] - 1  # the lowest bit that is set
        is_added = ((steps ^ steps >> 1) >> switched & 1) != tied[switched]
        rows = graph.changes(pairs[switched], switch=True)
        rows *= np.where(is_added, 1.0, -1.0)[:, None]
        rows[0] += reached
        np.cumsum(rows, axis=0, out=rows)
        reached = rows[-1].copy()
        # Adding and subtracting a large number rounds away the errors of the long sum.
        large = np.ldexp(1.5, np.frexp(np.abs(rows).max(axis=0))[1] + 52 - _BITS)
        rows += large
        rows -= large
        ones = np.ones(len(rows))
        parts.append(DyadDesign(rows, 0 * ones, ones).merged())
    return DyadDesign.stack(parts)


@dataclass(frozen=True)
class _StateSums:
    """The states of all graphs, with each graph's in one run of rows."""

    rows: np.ndarray  # of the free statistics, whitened
    offset: np.ndarray  # the log weight of each row when the free coefficients are zero
    sizes: np.ndarray  # of the runs

    def at(self, beta: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """Return the log-likelihood, the score and the information."""
        starts = np.cumsum(self.sizes) - self.sizes
        logs = self.rows @ beta + self.offset
        tops = np.maximum.reduceat(logs, starts)
        weights = np.exp(logs - np.repeat(tops, self.sizes))
        totals = np.add.reduceat(weights, starts)
        weighted = self.rows * (weights / np.repeat(totals, self.sizes))[:, None]
        means = np.add.reduceat(weighted, starts)
        information = weighted.T @ self.rows - means.T @ means
        return -float(np.sum(tops + np.log(totals))), -means.sum(axis=0), information


def fit_by_enumeration(model: BoundERGM, start: ERGMEstimate) -> ERGMEstimate:
    """Maximise the exact likelihood by Newton's method."""
    network = model.network
    graph = model.load(network.edges, room=_MAX_PAIRS)
    tied = set(network.keys(network.edges).tolist())
    tables = [
        _list_states(graph, pairs, np.array([k in tied for k in network.keys(pairs)]))
        for pairs in _pairs_by_graph(model)
    ]
    whole = DyadDesign.stack(tables)
    start = with_constants(model, whole, start)
    start = with_extremes(model, start, extreme_signs(model, whole))
    kept, offsets = zip(*(open_rows(model, t, start) for t in tables), strict=True)
    free = start.free
    rows = np.concatenate([table.rows[:, free] for table in kept])
    offset = np.concatenate(offsets) + np.log(np.concatenate([t.pairs for t in kept]))

    basis = np.zeros((0, 0))
    if free.any():
        basis = whitening(rows, model.names[free], np.zeros(free.sum()))
    sums = _StateSums(rows @ basis, offset, np.array([len(t.rows) for t in kept]))
    beta = _maximise(sums)
    loglik, _, information = sums.at(beta)
    curvatures, axes = np.linalg.eigh(information)
    if (curvatures < _FLAT).any():
        direction, named = np.zeros(len(free)), np.isinf(start.theta) & ~model.is_offset
        direction[free] = basis @ axes[:, 0] * np.copysign(1, axes[:, 0] @ beta)
        named[free] = involved(direction[free] * np.linalg.norm(rows, axis=0))
        raise separation(model.names[named], direction)
    design = open_rows(model, build_design(model, network.edges), start)[0]
    theta, n_pairs = start.theta.copy(), max(float(design.pairs.sum()), 1.0)
    theta[free] = basis @ beta
    covariance = basis @ (axes / curvatures @ axes.T) @ basis.T
    return ERGMEstimate(theta, free, loglik, covariance, n_pairs=n_pairs)


def _maximise(sums: _StateSums) -> np.ndarray:
    """Climb until the likelihood stops rising."""
    beta = np.zeros(sums.rows.shape[1])
    value, score, information = sums.at(beta)
    for _ in range(_MAX_STEPS):
        curvatures, axes = np.linalg.eigh(information)
        step = axes @ (score @ axes / np.maximum(curvatures, 1e-16))
        if score @ step < 1e-12:
            break
        step /= max(np.linalg.norm(step) / _LONGEST_STEP, 1)
        while (tried := sums.at(beta + step))[0] < value - 1e-12 * (1 + abs(value)):
            step /= 2
        beta, (value, score, information) = beta + step, tried
    return beta
