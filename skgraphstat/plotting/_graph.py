"""Drawing a graph."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._base import check_graph, check_option
from .._runtime import RandomStateLike, as_seed
from ..graph import GraphData
from ._common import (
    BLUE,
    GREY,
    MARKERS,
    ORANGE,
    PALETTE,
    SEQUENTIAL,
    escape,
    get_axes,
)
from ._layout import layout
from ._values import read_edge_values, read_node_values, read_positions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_EDGES = 50_000  # more lines than this only blacken the figure
MAX_LABELLED_NODES = 50
MAX_ARROWS = 500
MAX_LEGEND_ENTRIES = 20
RASTER_SIZE = 5000  # more marks than this make a vector file slow to open
# Green, pink, yellow, black and purple: none is near the edges' blue or orange.
SIGN_FREE_PALETTE = (PALETTE[2], PALETTE[3], PALETTE[6], PALETTE[7], "#7B3294")
STRENGTHS = ("partial_correlation", "correlation")


def plot_network(
    graph: Any,
    *,
    node_color: Any = None,
    edge_color: str | None = None,
    pos: Any = None,
    labels: bool | str = "auto",
    ax: "Axes | None" = None,
    random_state: RandomStateLike = 0,
) -> "Axes":
    """Draw a graph, with its nodes coloured by group and its edges by sign.

    If there are more than 50,000 edges, a random sample of that size is drawn, and a
    note on the figure says so.

    Parameters
    ----------
    graph : graph or fitted network estimator
        An estimator's ``graph_`` is drawn.
    node_color : str, array-like, Series or dict, optional
        A node attribute's name, one value for each node in order (such as a block
        model's ``labels_``), or values by label. Floats get a colour bar, and other
        values a legend, in colours other than those of the edges' signs.
    edge_color : str, optional
        An edge attribute's name, or ``"weight"``. Its sign gives an edge's colour, and
        its size the width. The default is an estimated network's partial correlation
        or correlation, and otherwise the weights if any is negative.
    pos : dict or array-like of shape (n_nodes, 2), optional
        The nodes' positions. By default they are chosen so that distances in the figure
        approximate shortest-path distances in the graph, with strong correlations as
        short edges.
    labels : bool or "auto", default="auto"
        Whether to name the nodes; "auto" does so for up to 50.
    ax : matplotlib.axes.Axes, optional
    random_state : int, numpy random generator or None, default=0
        Seeds the layout.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.plotting import plot_network
    >>> ax = plot_network(nx.karate_club_graph(), node_color="club")
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['Mr. Hi', 'Officer']
    """
    check_option("labels", labels, (True, False, "auto"))
    if isinstance(graph, BaseEstimator):
        graph = _fitted_graph(graph)
    graph = check_graph(
        graph, allow_directed=True, allow_unobserved=True, allow_bipartite=True
    )
    strength = next((name for name in STRENGTHS if name in graph.edge_data), None)
    edge_color = edge_color or strength
    node_values = read_node_values(graph, node_color, "node_color")
    edge_values = read_edge_values(graph, edge_color)
    rng = np.random.default_rng(as_seed(random_state))
    ax = get_axes(ax, figsize=(7.5, 6))
    if pos is not None:
        points = read_positions(graph, pos)
    elif edge_values is not None and edge_color in STRENGTHS:
        sizes = np.fmax(np.abs(edge_values.to_numpy()), 1e-9), graph.edge_index()[:2]
        ties = sparse.csr_array(sizes, shape=graph.adjacency.shape)
        points = layout(ties, rng, weighted=True)
    else:
        points = layout(graph.adjacency, rng)

    size = float(np.clip(6000 / graph.n_nodes, 0.5, 110))
    edge_keys = _draw_edges(ax, graph, points, edge_values, size, rng)
    node_keys = _draw_nodes(ax, points, node_values, size, signed=bool(edge_keys))
    if graph.n_nodes <= MAX_LABELLED_NODES if labels == "auto" else labels:
        for label, point in zip(graph.nodes, points, strict=True):
            offset: dict[str, Any] = {
                "xytext": (0, np.sqrt(size) / 2 + 2),
                "textcoords": "offset points",
            }
            ax.annotate(escape(label), point, ha="center", fontsize="small", **offset)
    if node_keys or edge_keys:
        name = node_values.name if node_keys and node_values is not None else None
        ax.legend(
            handles=node_keys + edge_keys,
            title=None if name is None else escape(name),
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
        )
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    return ax


def _fitted_graph(estimator: Any) -> GraphData:
    check_is_fitted(estimator)
    if not hasattr(estimator, "graph_"):
        raise TypeError(
            f"{type(estimator).__name__} has no graph_ to draw. Pass the graph itself: "
            "one of its graphs_, or for a block model, the graph that it was fitted "
            "to, with node_color=model.labels_."
        )
    return estimator.graph_


def _draw_edges(
    ax: "Axes",
    graph: GraphData,
    points: np.ndarray,
    values: pd.Series | None,
    node_size: float,
    rng: np.random.Generator,
) -> list[Any]:
    """Draw the edges, and return their keys for the legend."""
    from matplotlib.collections import LineCollection
    from matplotlib.lines import Line2D
    from matplotlib.patches import FancyArrowPatch

    shown = np.arange(graph.n_edges)
    if graph.n_edges > MAX_EDGES:
        shown = rng.choice(graph.n_edges, MAX_EDGES, replace=False)
        note = f"{MAX_EDGES:,} of {graph.n_edges:,} edges, chosen at random"
        ax.text(0, 0, note, transform=ax.transAxes, va="top", fontsize="small")
    segments = points[np.column_stack(graph.edge_index()[:2])[shown]]
    alpha = float(np.clip(18 / np.sqrt(len(shown) + 1), 0.08, 0.9))
    widths, shades, keys = np.full(len(shown), 0.8), np.full(len(shown), GREY), []
    if values is not None:
        strengths = np.nan_to_num(values.to_numpy()[shown], posinf=0, neginf=0)
        widths = 0.2 + 3.8 * np.abs(strengths) / (np.abs(strengths).max(initial=0) or 1)
        name = escape(str(values.name).replace("_", " "))
        for sign, word, shade in ((1, "positive", ORANGE), (-1, "negative", BLUE)):
            if (chosen := np.sign(strengths) == sign).any():
                shades[chosen] = shade
                keys.append(Line2D([], [], color=shade, label=f"{word} {name}"))

    if graph.directed and len(shown) <= MAX_ARROWS:
        style = {"arrowstyle": "-|>", "mutation_scale": 9, "alpha": alpha, "zorder": 1}
        for (start, end), width, shade in zip(segments, widths, shades, strict=True):
            gap = np.sqrt(node_size) / 2
            arrow = FancyArrowPatch(start, end, shrinkB=gap, lw=width, color=shade)
            ax.add_artist(arrow).set(**style)
    else:
        lines = LineCollection(
            list(segments), linewidths=widths, colors=shades.tolist()
        )
        lines.set(alpha=alpha, zorder=1, rasterized=len(shown) > RASTER_SIZE)
        ax.add_collection(lines)
    return keys


def _draw_nodes(
    ax: "Axes", points: np.ndarray, values: pd.Series | None, size: float, signed: bool
) -> list[Any]:
    """Draw the nodes, and return their keys for the legend.

    If the edges are `signed`, groups of nodes get colours unlike those of the signs.
    """
    from matplotlib import colormaps
    from matplotlib.lines import Line2D

    style: dict[str, Any] = {
        "s": size,
        "edgecolors": "white",
        "linewidths": 0.5 * (size > 10),
        "zorder": 2,
        "rasterized": len(points) > RASTER_SIZE,
    }
    x, y = points.T
    if values is None:
        ax.scatter(x, y, color="#444444", **style)
        return []
    palette = SIGN_FREE_PALETTE if signed else PALETTE
    many = values.nunique() > len(palette) * len(MARKERS)
    if values.dtype.kind == "f" or (many and values.dtype.kind in "iu"):
        numbers = values.to_numpy(dtype=float, na_value=np.nan)
        scale = colormaps[SEQUENTIAL].with_extremes(bad=GREY)
        dots = ax.scatter(x, y, c=numbers, cmap=scale, plotnonfinite=True, **style)
        label = "" if values.name is None else escape(values.name)
        ax.figure.colorbar(dots, ax=ax, label=label, shrink=0.6, location="left")
        return []

    codes, groups = pd.factorize(values, sort=True)
    if (codes < 0).any():
        ax.scatter(*points[codes < 0].T, color=GREY, **style)
    shades = np.resize(palette, len(groups))
    shapes = np.arange(len(groups)) // len(palette) % len(MARKERS)
    for shape in np.unique(shapes):
        rows = (codes >= 0) & (shapes[codes] == shape)
        ax.scatter(
            x[rows], y[rows], c=shades[codes[rows]], marker=MARKERS[shape], **style
        )
    if len(groups) > MAX_LEGEND_ENTRIES:
        return []
    return [
        Line2D([], [], color=shade, marker=MARKERS[shape], ls="", label=escape(group))
        for group, shade, shape in zip(groups, shades, shapes, strict=True)
    ]
