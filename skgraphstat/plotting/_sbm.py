"""Figures of a fitted block model."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from .._runtime import RandomStateLike
from ..graph import GraphData
from ..sbm import SBMClusterer
from ._common import (
    BLUE,
    DIVERGING,
    GREY,
    MAX_TICK_LABELS,
    ORANGE,
    PALETTE,
    SEQUENTIAL,
    check_fitted,
    escape,
    get_axes,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The cells along each side of the adjacency matrix. More would be smaller than a pixel.
MAX_CELLS = 300
MAX_ANNOTATED_BLOCKS = 12
# A block's number is printed if it holds at least this share of the nodes.
NAMED_SHARE = 1 / 25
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
    if estimator.criterion_ == "mdl":
        ax.set_ylabel("Description length in nats (smaller is better)")
    elif estimator.criterion_ == "wishart":
        ax.set_ylabel("ICL of the Wishart likelihood (larger is better)")
    else:
        ax.set_ylabel(f"{estimator.criterion_.upper()} (larger is better)")
    ax.legend()
    return ax


def plot_block_adjacency(
    estimator: SBMClusterer, *, ax: "Axes | None" = None
) -> "Axes":
    """Draw the adjacency matrix, with its nodes sorted by block and then by degree.

    A two-mode graph is drawn as its table of rows by columns, whose names are shown if
    there are at most 40. Blocks of one group in a hierarchy are next to each other.
    Beyond 300 nodes, a cell shows the mean of the entries that it covers. A cell whose
    pairs are all unobserved is yellow.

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
    rows = columns = _node_order(estimator)
    if graph.modes is not None:
        rows, columns = (rows[graph.modes[rows] == mode] for mode in (0, 1))
    means = _cell_means(graph, rows, columns)
    # The scale ends at a quantile, or a few dense cells would leave the rest white.
    sizes = abs(means[np.nan_to_num(means) != 0])
    end = np.quantile(sizes, 0.98) if len(sizes) else 1
    image = ax.imshow(
        means,
        extent=(0, len(columns), len(rows), 0),
        aspect="auto" if graph.bipartite else "equal",
        interpolation="nearest",
        **_colour_scale(means, end, "Greys"),
    )
    image.set_cmap(image.get_cmap().with_extremes(bad=PALETTE[6]))
    if graph.weighted or means.shape != (len(rows), len(columns)):
        label = "Mean weight" if graph.weighted else "Share of pairs tied"
        beyond = (means > end).any() + 2 * (means < -end).any()
        extend = ("neither", "max", "min", "both")[beyond]
        ax.figure.colorbar(image, ax=ax, label=label, shrink=0.8, extend=extend)

    sides = (ax.yaxis, ax.axhline, rows, 0), (ax.xaxis, ax.axvline, columns, 90)
    for axis, draw_line, nodes, rotation in sides:
        blocks, starts, widths = _runs(labels[nodes])
        for start in starts[1:]:
            draw_line(start, color=ORANGE, linewidth=0.8 if len(starts) < 30 else 0.2)
        if graph.bipartite and len(nodes) <= MAX_TICK_LABELS:
            names = map(escape, graph.nodes[nodes])
            style: dict[str, Any] = {"rotation": rotation, "fontsize": "small"}
            axis.set_ticks(np.arange(len(nodes)) + 0.5, list(names), **style)
        else:
            named = widths >= NAMED_SHARE * len(nodes)
            axis.set_ticks((starts + widths / 2)[named], blocks[named].astype(str))
    down, across = ("Senders", "Receivers") if graph.directed else ("Nodes", "Nodes")
    if graph.bipartite:
        down, across = "Rows", "Columns"
    ax.set(xlabel=f"{across}, by block", ylabel=f"{down}, by block")
    return ax


def plot_block_hierarchy(
    estimator: SBMClusterer, *, ax: "Axes | None" = None
) -> "Axes":
    """Draw the levels of a nested model, with each group above the blocks it holds.

    A block's width is its number of nodes, and the nodes are in the order of
    :func:`plot_block_adjacency`. Colours tell the largest groups apart.

    Parameters
    ----------
    estimator : SBMClusterer
        A block model that was fitted with ``hierarchical=True``.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import SBMClusterer
    >>> from skgraphstat.plotting import plot_block_hierarchy
    >>> sbm = SBMClusterer(hierarchical=True, random_state=0)
    >>> plot_block_hierarchy(sbm.fit(nx.ring_of_cliques(8, 6))).get_ylabel()
    'Level'
    """
    check_fitted(estimator, SBMClusterer)
    if estimator.hierarchy_ is None:
        raise ValueError("The model has no hierarchy. Fit it with hierarchical=True.")
    ax = get_axes(ax, figsize=(8, 3.5))
    order = _node_order(estimator)
    levels = [labels[order] for labels in estimator.hierarchy_]
    groups = levels[max(len(levels) - 2, 0)]
    group_rank = np.cumsum(np.diff(groups, prepend=groups[0]) != 0)
    light = np.array(PALETTE[:-1])  # Black would hide the numbers.
    ticks = []
    for height, labels in enumerate(levels):
        blocks, starts, widths = _runs(labels)
        is_top = 0 < height == len(levels) - 1
        ax.broken_barh(
            list(zip(starts, widths, strict=True)),
            (height - 0.45, 0.9),
            facecolors=GREY if is_top else light[group_rank[starts] % len(light)],
            edgecolor="white",
            linewidth=min(1, 60 / len(blocks)),
            alpha=0.7,
        )
        named = widths >= NAMED_SHARE * len(order)
        for block, middle in zip(
            blocks[named], (starts + widths / 2)[named], strict=True
        ):
            ax.text(middle, height, block, ha="center", va="center", fontsize="small")
        ticks.append(f"{height}: {len(blocks):,} block{'s' * (len(blocks) > 1)}")
    ax.set_yticks(range(len(levels)), ticks)
    ax.set(xlim=(0, len(order)), xlabel="Nodes, by block", ylabel="Level")
    return ax


def plot_block_probabilities(
    estimator: SBMClusterer, *, ax: "Axes | None" = None
) -> "Axes":
    """Draw the probability of a tie, or its mean weight, within and between blocks.

    This is ``estimator.connectivity_``. Up to 12 blocks, the values are printed too.
    For a two-mode graph it shows the blocks of rows by those of columns.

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
    graph, labels = estimator.graph_, estimator.labels_
    rows = columns = np.arange(estimator.n_clusters_)
    if graph.modes is not None:
        rows, columns = (np.unique(labels[graph.modes == mode]) for mode in (0, 1))
    values = estimator.connectivity_[np.ix_(rows, columns)]
    largest = abs(values).max() or 1
    extent = columns[0] - 0.5, columns[-1] + 0.5, rows[-1] + 0.5, -0.5
    image = ax.imshow(
        values, extent=extent, **_colour_scale(values, largest, SEQUENTIAL)
    )
    label = estimator._model.distribution.mean_label
    ax.figure.colorbar(image, ax=ax, label=label, shrink=0.8)
    if max(values.shape) <= MAX_ANNOTATED_BLOCKS:
        decimals = max(0, 1 - int(np.floor(np.log10(0.999 * largest))))
        style = f".{decimals}f" if decimals < 4 and largest < 1e5 else ".1e"
        for (row, column), value in np.ndenumerate(values):
            red, green, blue, _ = image.to_rgba(value)
            is_light = 0.3 * red + 0.6 * green + 0.1 * blue > 0.5
            ax.text(
                int(columns[0]) + column,
                row,
                f"{value:z{style}}",
                color="black" if is_light else "white",
                fontsize="x-small" if max(values.shape) > 6 else "medium",
                horizontalalignment="center",
                verticalalignment="center",
            )
    ax.locator_params(integer=True, nbins=MAX_ANNOTATED_BLOCKS + 1, min_n_ticks=1)
    if graph.bipartite:
        ax.set(xlabel="Block of columns", ylabel="Block of rows")
    elif graph.directed:
        ax.set(xlabel="Receiving block", ylabel="Sending block")
    else:
        ax.set(xlabel="Block", ylabel="Block")
    return ax


def plot_block_degrees(
    estimator: SBMClusterer,
    *,
    ax: "Axes | None" = None,
    random_state: RandomStateLike = 0,
) -> "Axes":
    """Compare the observed degrees with those of graphs drawn from the model.

    If the observed degrees have the longer tail, try ``degree_corrected=True``. A
    node's degree is the total weight of the ties that it sends and receives, in the
    pairs that were observed.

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
    unknown = _unobserved(graph)
    observed = _degrees(graph)
    fitted = np.concatenate([_degrees(sample, unknown) for sample in samples])
    both = np.append(observed, fitted)
    stop = both.max() + 1
    if (both < 0).any() or (both != both.round()).any():
        edges = np.histogram_bin_edges(both, MAX_BINS)
    elif stop > MAX_BINS * (np.median(observed) + 1):  # equal bins would show one bar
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


def _degrees(graph: GraphData, left_out: sparse.csr_array | None = None) -> np.ndarray:
    ties = graph.adjacency
    if left_out is not None:
        ties = ties - ties * left_out
    return ties.sum(axis=1) + (ties.sum(axis=0) if graph.directed else 0)


def _unobserved(graph: GraphData) -> sparse.csr_array:
    """Return the matrix that has 1 for each unobserved pair."""
    pairs = graph.unobserved
    unknown = sparse.csr_array((np.ones(len(pairs)), pairs.T), graph.shape)
    return unknown if graph.directed else unknown + unknown.T


def _node_order(estimator: SBMClusterer) -> np.ndarray:
    """Sort the nodes by their block on each level from the top, and then by degree."""
    levels = estimator.hierarchy_ or [estimator.labels_]
    return np.lexsort((-_degrees(estimator.graph_), *levels))


def _runs(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the label, start and length of each run of equal labels."""
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    return labels[starts], starts, np.diff(starts, append=len(labels))


def _cell_means(graph: GraphData, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Average the observed entries of these rows and columns over a grid of cells."""

    def cells_of(nodes: np.ndarray) -> sparse.csr_array:
        n_cells = min(len(nodes), MAX_CELLS)
        cells = np.arange(len(nodes)) * n_cells // len(nodes)
        shape = n_cells, graph.n_nodes
        return sparse.csr_array((np.ones(len(nodes)), (cells, nodes)), shape)

    down, across = cells_of(rows), cells_of(columns)
    totals = (down @ graph.adjacency @ across.T).toarray()
    n_pairs = np.outer(down.sum(axis=1), across.sum(axis=1))
    n_pairs -= (down @ _unobserved(graph) @ across.T).toarray()
    return totals / np.where(n_pairs > 0, n_pairs, np.nan)


def _colour_scale(values: np.ndarray, end: float, sequential: str) -> dict[str, Any]:
    """Return the options of `imshow`, with 0 in the middle if values are negative."""
    if (values < 0).any():
        return {"cmap": DIVERGING, "vmin": -end, "vmax": end}
    return {"cmap": sequential, "vmin": 0, "vmax": end}
