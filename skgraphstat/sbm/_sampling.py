"""Draw graphs from a fitted block model."""

import math

import numpy as np

from .._runtime import kernel, kernel_rng, random_uniform
from ..graph import GraphData
from ..graph._pairs import FreePairs
from ._fitted_model import FittedBlockModel
from .likelihoods._regression import rows_first
from .likelihoods._scores import BERNOULLI, POISSON

# The limit on the nodes and edges of all the graphs that one call draws.
MAX_SAMPLED = 2**30
# A Gaussian sample of a sparse graph is dense. This many pairs take about 4 GB to draw.
MAX_FILLED = 40_000_000


def most_samples(model: FittedBlockModel) -> int:
    """Return how many graphs one call may draw."""
    graph = model.graph
    n_edges = len(FreePairs.of(graph)) if model.distribution.signed else graph.n_edges
    if n_edges > max(MAX_FILLED, 2 * graph.n_edges):
        raise ValueError(
            f"A Gaussian sample has a weight for each of {n_edges:,} pairs, and the "
            f"limit is {MAX_FILLED:,}. Fit a subgraph, or use 'lognormal'."
        )
    return max(1, MAX_SAMPLED // (graph.n_nodes + n_edges + 500))


def draw_graph(model: FittedBlockModel, rng: np.random.Generator) -> GraphData:
    """Draw each node's block from its memberships, and then the ties."""
    like, distribution = model.graph, model.distribution
    totals = model.memberships.cumsum(axis=1)
    blocks = (totals <= rng.random((like.n_nodes, 1)) * totals[:, -1:]).sum(axis=1)
    if distribution.signed or model.effects is not None:
        sources, targets = rows_first(FreePairs.of(like).to_array(), like.modes).T
        terms = model.pair_terms(sources, targets)
        mean = model.means(terms, blocks[sources], blocks[targets])
        tied = rng.random(len(mean)) < distribution.chance(mean, model.dispersion)
        sources, targets, mean = sources[tied], targets[tied], mean[tied]
    else:
        sources, targets = _sparse_ties(model, blocks, rng)
        terms = model.pair_terms(sources, targets)
        mean = model.means(terms, blocks[sources], blocks[targets])
    if distribution.marked:
        mean = model.mean_marks[blocks[sources], blocks[targets]]
    return GraphData._from_edges(
        like.n_nodes,
        sources,
        targets,
        distribution.draw(mean, model.dispersion, rng),
        directed=like.directed,
        nodes=like.nodes,
        node_data={"block": blocks},
        modes=like.modes,
        pair_data=None if model.effects is None else like._pair_data,
    )


def _sparse_ties(
    model: FittedBlockModel, blocks: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return the sources and targets of the ties, without visiting every pair."""
    order = np.lexsort((-model.activity[-1], blocks))
    starts = np.searchsorted(blocks[order], np.arange(len(model.rates) + 1))
    activity = np.take(model.activity, order, axis=1)
    law = model.distribution.family, model.dispersion
    state, n_ties = kernel_rng(rng), int(1.1 * model.graph.n_edges) + 100
    ends = np.empty((0, 2), dtype=np.int32)
    while n_ties > len(ends):  # If the ties did not fit, redraw them with room.
        ends = np.empty((n_ties, 2), dtype=np.int32)
        n_ties = _draw_ties(activity, starts, model.rates, *law, state.copy(), ends)
    return order[ends[:n_ties].T]


@kernel(allocates=False)
def _draw_ties(
    activity: np.ndarray,
    starts: np.ndarray,
    rates: np.ndarray,
    family: int,
    shape: float,
    rng: np.ndarray,
    ends: np.ndarray,
) -> int:
    """Draw ties, write as many as fit into `ends`, and return how many there were.

    Nodes are sorted by block and then by decreasing activity, so the probability of a
    tie never rises within a block. Pairs are skipped by geometric jumps at the last
    probability seen, and each candidate is thinned to its true probability. The time
    is therefore proportional to the number of ties (Miller and Hagberg, 2011).
    """
    n_ties = 0
    for k in range(len(rates)):
        for i in range(starts[k], starts[k + 1]):
            for m in range(len(rates)):
                j = starts[m] if len(activity) == 2 else max(starts[m], i + 1)
                bound = 1.0
                while j < starts[m + 1]:
                    mean = activity[0, i] * activity[-1, j] * rates[k, m]
                    chance = min(mean, 1.0)
                    if family != BERNOULLI:
                        if family != POISSON:
                            mean = shape * math.log1p(mean / shape)
                        chance = -math.expm1(-mean)
                    if random_uniform(rng) * bound < chance and i != j:
                        if n_ties < len(ends):
                            ends[n_ties, 0], ends[n_ties, 1] = i, j
                        n_ties += 1
                    if chance <= 0.0:
                        break
                    j, bound = j + 1, chance
                    if bound < 1.0:
                        jump = math.log1p(-random_uniform(rng)) / math.log1p(-bound)
                        j += int(min(jump, 4e9))
    return n_ties
