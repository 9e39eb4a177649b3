"""Figures of a fitted block model."""

from typing import TYPE_CHECKING

import numpy as np

from .._runtime import RandomStateLike
from ..graph import GraphData
from ..sbm import SBMClusterer
from ._common import BLUE, GREY, ORANGE, SEQUENTIAL, check_fitted, get_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = [
    "plot_block_adjacency",
    "plot_block_criterion",
    "plot_block_degrees",
    "plot_block_probabilities",
]

# The cells along each side of the adjacency matrix. More would be smaller than a pixel.
MAX_CELLS = 300
MAX_ANNOTATED_BLOCKS = 12
MAX_BINS = 25
# The fitted degrees are averaged over graphs that have about this many edges in all.
SAMPLED_EDGES, MAX_SAMPLES = 500_000, 100


def plot_block_criterion(
    estimator: SBMClusterer, *, ax: "Axes | None" = None
) -> "Axes":
    """Plot the criterion against the number of blocks, and mark the chosen one.

    The criterion is the one that made the choice, ``estimator.criterion_``.

    Parameters
    ----------
    estimator : SBMClusterer
        A fitted block model.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import SBMClusterer
    >>> from skgraphstat.plotting import plot_block_criterion
    >>> sbm = SBMClusterer(random_state=0).fit(nx.karate_club_graph())
    >>> plot_block_criterion(sbm).get_xlabel()
    'Number of blocks'
    """
    ax = get_axes(ax)
    check_fitted(estimator, SBMClusterer)
    values, chosen = estimator.results_[estimator.criterion_], estimator.n_clusters_
    ax.plot(values.index, values.to_numpy(), marker=".", color=BLUE)
    ax.plot(chosen, values.loc[chosen], "o", color=ORANGE, label=f"Chosen: {chosen}")
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.set_xlabel("Number of blocks")
    ax.set_ylabel(f"{estimator.criterion_.upper()} (larger is better)")
    ax.legend()
    return ax


def plot_block_adjacency(
    estimator: SBMClusterer, *, ax: "Axes | None" = None
) -> "Axes":
    """Draw the adjacency matrix, with its nodes sorted by block and then by degree.

    Beyond 300 nodes, a cell shows the mean of the entries that it covers.

    Parameters
    ----------
    estimator : SBMClusterer
        A fitted block model.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import SBMClusterer
    >>> from skgraphstat.plotting import plot_block_adjacency
    >>> sbm = SBMClusterer(random_state=0).fit(nx.karate_club_graph())
    >>> plot_block_adjacency(sbm).get_xlabel()
    'Nodes, by block'
    """
    ax = get_axes(ax, figsize=(5.5, 5))
    check_fitted(estimator, SBMClusterer)
    graph, labels = estimator.graph_, estimator.labels_
    n_nodes, n_cells = graph.n_nodes, min(graph.n_nodes, MAX_CELLS)
    cells = np.argsort(np.lexsort((-_degrees(graph), labels))) * n_cells // n_nodes
    ties, widths = graph.adjacency.tocoo(), np.bincount(cells)
    totals = np.bincount(
        cells[ties.row] * n_cells + cells[ties.col], ties.data, minlength=n_cells**2
    )
    means = totals.reshape(n_cells, n_cells) / np.outer(widths, widths)
    # The scale ends at a quantile, or a few dense cells would leave the rest white.
    darkest = np.quantile(means[means > 0], 0.98) if graph.n_edges else 1
    extent = (0, n_nodes, n_nodes, 0)
    image = ax.imshow(means, cmap="Greys", vmin=0, vmax=darkest, extent=extent)
    if graph.weighted or n_cells < n_nodes:
        label = "Mean weight" if graph.weighted else "Share of pairs tied"
        extend = "max" if means.max() > darkest else "neither"
        ax.figure.colorbar(image, ax=ax, label=label, shrink=0.8, extend=extend)

    sizes = np.bincount(labels)
    ends = np.cumsum(sizes)
    for draw in (ax.hlines, ax.vlines):
        draw(ends[:-1], 0, n_nodes, color=ORANGE, linewidth=0.6)
    named = np.flatnonzero(sizes >= n_nodes / 25)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks((ends - sizes / 2)[named], [str(block) for block in named])
    rows, columns = ("Senders", "Receivers") if graph.directed else ("Nodes", "Nodes")
    ax.set(xlabel=f"{columns}, by block", ylabel=f"{rows}, by block")
    return ax


def plot_block_probabilities(
    estimator: SBMClusterer, *, ax: "Axes | None" = None
) -> "Axes":
    """Draw the probability of a tie, or its mean count, within and between blocks.

    This is ``estimator.connectivity_``. Up to 12 blocks, the values are printed too.

    Parameters
    ----------
    estimator : SBMClusterer
        A fitted block model.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import SBMClusterer
    >>> from skgraphstat.plotting import plot_block_probabilities
    >>> sbm = SBMClusterer(random_state=0).fit(nx.karate_club_graph())
    >>> plot_block_probabilities(sbm).get_xlabel()
    'Block'
    """
    ax = get_axes(ax, figsize=(6, 5))
    check_fitted(estimator, SBMClusterer)
    values = estimator.connectivity_
    largest = values.max() or 1
    image = ax.imshow(values, cmap=SEQUENTIAL, vmin=0, vmax=largest)
    counts = estimator.distribution == "poisson"
    label = "Mean count" if counts else "Probability of a tie"
    ax.figure.colorbar(image, ax=ax, label=label, shrink=0.8)
    if len(values) <= MAX_ANNOTATED_BLOCKS:
        decimals = max(0, 1 - int(np.floor(np.log10(0.999 * largest))))
        for (row, column), value in np.ndenumerate(values):
            ax.text(
                column,
                row,
                f"{value:.{decimals}f}" if decimals < 4 else f"{value:.1e}",
                color="black" if value > 0.6 * largest else "white",
                fontsize="x-small" if len(values) > 6 else "medium",
                horizontalalignment="center",
                verticalalignment="center",
            )
    ax.locator_params(integer=True, nbins=MAX_ANNOTATED_BLOCKS + 1, min_n_ticks=1)
    directed = estimator.graph_.directed
    ax.set_xlabel("Receiving block" if directed else "Block")
    ax.set_ylabel("Sending block" if directed else "Block")
    return ax


def plot_block_degrees(
    estimator: SBMClusterer,
    *,
    ax: "Axes | None" = None,
    random_state: RandomStateLike = 0,
) -> "Axes":
    """Compare the observed degrees with those of graphs drawn from the model.

    If the observed degrees have the longer tail, try ``degree_corrected=True``. A
    node's degree is the total weight of the ties that it sends and receives.

    Parameters
    ----------
    estimator : SBMClusterer
        A fitted block model.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.
    random_state : int or numpy random generator, default=0
        Seeds the graphs drawn.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import SBMClusterer
    >>> from skgraphstat.plotting import plot_block_degrees
    >>> sbm = SBMClusterer(random_state=0).fit(nx.karate_club_graph())
    >>> plot_block_degrees(sbm).get_xlabel()
    'Degree'
    """
    ax = get_axes(ax)
    check_fitted(estimator, SBMClusterer)
    graph = estimator.graph_
    n_samples = min(1 + SAMPLED_EDGES // (graph.n_edges + graph.n_nodes), MAX_SAMPLES)
    samples = estimator.sample(n_samples, random_state=random_state)
    observed = _degrees(graph)
    fitted = np.concatenate([_degrees(sample) for sample in samples])
    stop = np.floor(max(observed.max(), fitted.max())) + 1
    if stop > MAX_BINS * (np.median(observed) + 1):  # equal bins would show one bar
        edges = np.unique(np.geomspace(1, stop + 1, MAX_BINS).round()) - 1
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    else:
        width = np.ceil(stop / MAX_BINS)
        edges = np.arange(0, stop + width, width) - 0.5
    counts = np.histogram(observed, edges)[0]
    ax.stairs(counts, edges, fill=True, color=GREY, label="Observed")
    expected = np.histogram(fitted, edges)[0] / n_samples
    ax.stairs(expected, edges, color=BLUE, linewidth=2, label="Fitted")
    ax.set_xlim(edges[0], edges[-1])
    ax.set(xlabel="Weighted degree" if graph.weighted else "Degree", ylabel="Nodes")
    ax.legend()
    return ax


def _degrees(graph: GraphData) -> np.ndarray:
    ties = graph.adjacency
    return ties.sum(axis=1) + (ties.sum(axis=0) if graph.directed else 0)
