"""Figures of the edges that an `EdgeTest` found."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._base import check_number
from ..edges import EdgeTest
from ..graph import GraphData
from ._common import (
    DIVERGING,
    GREY,
    SEQUENTIAL,
    check_fitted,
    escape,
    get_axes,
    set_tick_labels,
)
from ._graph import MAX_LABELLED_NODES, plot_network
from ._values import read_node_values, read_positions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_MATRIX_NODES = 3000
MAX_VISIBLE_CELLS = 150  # In a wider matrix, a dot makes each edge large enough to see.
LABEL_GAP = 0.07  # The angle between labels on the circle at which they would touch.


def plot_edge_matrix(
    test: EdgeTest, *, node_groups: Any = None, ax: "Axes | None" = None
) -> "Axes":
    """Plot the significant edges as a matrix, coloured by their t or F statistic.

    Sources are rows and targets are columns. Other pairs are left white.

    Parameters
    ----------
    test : EdgeTest
    node_groups : str, array-like, Series or dict, optional
        Each node's group, such as its lobe: a node attribute's name, one value for each
        node in order, or values by label. Nodes are sorted and labelled by group.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import EdgeTest
    >>> from skgraphstat.plotting import plot_edge_matrix
    >>> graphs = [nx.path_graph(5)] * 10 + [nx.cycle_graph(5)] * 10
    >>> test = EdgeTest(random_state=0).fit(graphs, ["path"] * 10 + ["cycle"] * 10)
    >>> plot_edge_matrix(test).get_title()
    '1 of 1 edges significant'
    """
    check_fitted(test, EdgeTest)
    graph = test.graph_
    if graph.n_nodes > MAX_MATRIX_NODES:
        raise ValueError(
            f"The graphs have {graph.n_nodes:,} nodes, and a matrix can show "
            f"{MAX_MATRIX_NODES:,}. Use plot_edge_network."
        )
    groups, order = _group_order(test, node_groups)
    ax = get_axes(ax, figsize=(7, 6))
    statistics = _finite_statistics(test)
    # A few very large statistics would leave all the others pale.
    limit = np.quantile(np.abs(statistics), 0.9) if len(statistics) else 1.0
    sources, targets = np.argsort(order)[np.array(graph.edge_index()[:2])]
    matrix = np.full(graph.shape, np.nan)
    matrix[sources, targets] = statistics
    if not graph.directed:
        matrix[targets, sources] = statistics

    name = _statistic_name(test)
    scale, low = (SEQUENTIAL, 0) if name == "F" else (DIVERGING, -limit)
    image = ax.imshow(matrix, cmap=scale, vmin=low, vmax=limit, interpolation="none")
    if graph.n_nodes > MAX_VISIBLE_CELLS:
        rows, columns = np.nonzero(~np.isnan(matrix))
        style: dict[str, Any] = {"cmap": scale, "norm": image.norm, "rasterized": True}
        ax.scatter(columns, rows, 4, matrix[rows, columns], marker="s", lw=0, **style)
    extend = "max" if name == "F" else "both"
    ax.figure.colorbar(image, ax=ax, label=escape(name), shrink=0.7, extend=extend)
    if groups is None:
        set_tick_labels(ax.xaxis, graph.nodes, rotation=90)
        set_tick_labels(ax.yaxis, graph.nodes)
        ax.tick_params(labelsize="x-small")
    else:
        codes, labels = pd.factorize(groups.iloc[order], use_na_sentinel=False)
        sizes = np.bincount(codes)
        borders = sizes.cumsum() - 0.5
        ax.set_xticks(borders - sizes / 2, list(map(escape, labels)), rotation=90)
        ax.set_yticks(borders - sizes / 2, list(map(escape, labels)))
        for border in borders[:-1]:
            ax.axhline(border, color=GREY, linewidth=0.5)
            ax.axvline(border, color=GREY, linewidth=0.5)
    ax.set_title(_title(test))
    return ax


def plot_edge_network(
    test: EdgeTest,
    *,
    node_groups: Any = None,
    pos: Any = None,
    max_edges: int = 300,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the significant edges, with colours and widths from any t statistics.

    Up to 50 nodes are named, as far as there is room, starting from those with the most
    edges in the figure.

    Parameters
    ----------
    test : EdgeTest
    node_groups : str, array-like, Series or dict, optional
        Each node's group, as in :func:`plot_edge_matrix`. It sets the node's colour.
    pos : dict, DataFrame or array-like of shape (n_nodes, 2), optional
        The nodes' positions. By default they lie on a circle, in order of group.
    max_edges : int, default=300
        If more edges are significant, those with the largest statistics are drawn, and
        the title says so. Thousands of lines would hide one another.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import EdgeTest
    >>> from skgraphstat.plotting import plot_edge_network
    >>> graphs = [nx.path_graph(5)] * 10 + [nx.cycle_graph(5)] * 10
    >>> test = EdgeTest(random_state=0).fit(graphs, ["path"] * 10 + ["cycle"] * 10)
    >>> [text.get_text() for text in plot_edge_network(test).texts]
    ['0', '4']
    """
    check_fitted(test, EdgeTest)
    check_number("max_edges", max_edges, 1, integer=True)
    groups, order = _group_order(test, node_groups)
    name = _statistic_name(test)
    graph = _strongest_edges(test, name, max_edges)
    counts = np.bincount(np.ravel(graph.edge_index()[:2]), minlength=graph.n_nodes)
    angles = np.pi / 2 - 2 * np.pi * np.argsort(order) / graph.n_nodes
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    points = circle if pos is None else read_positions(graph, pos)
    signed = None if name == "F" else name
    ax = plot_network(
        graph, node_color=groups, edge_color=signed, pos=points, labels=False, ax=ax
    )

    named: list[int] = []
    for node in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:
        gaps = np.linalg.norm(circle[named] - circle[node], axis=1)
        if len(named) < MAX_LABELLED_NODES and (
            pos is not None or (gaps > LABEL_GAP).all()
        ):
            named.append(node)
    for label, point, angle in zip(
        graph.nodes[named], points[named], angles[named], strict=True
    ):
        # On the circle, labels point outwards, and are never upside down.
        turn = angle if pos is None else 0.0
        on_left = np.cos(turn) < -1e-9
        ax.annotate(
            escape(label),
            point,
            (8 * np.cos(turn), 8 * np.sin(turn)),
            textcoords="offset points",
            rotation=np.degrees(turn) + 180 * on_left,
            rotation_mode="anchor",
            horizontalalignment="right" if on_left else "left",
            verticalalignment="center",
            fontsize="x-small",
        )
    if pos is None:
        ax.set(adjustable="box", xlim=(-1.35, 1.35), ylim=(-1.35, 1.35))
    title = _title(test)
    if graph.n_edges < test.graph_.n_edges:
        title += f"\n(the strongest {graph.n_edges:,} are drawn)"
    ax.set_title(title)
    return ax


def _strongest_edges(test: EdgeTest, name: str, n_edges: int) -> GraphData:
    """Return the strongest significant edges, with their statistics under `name`."""
    graph, statistics = test.graph_, _finite_statistics(test)
    kept = np.argsort(-np.abs(statistics), kind="stable")[:n_edges]
    sources, targets, _ = graph.edge_index()
    return GraphData._from_edges(
        graph.n_nodes,
        sources[kept],
        targets[kept],
        directed=graph.directed,
        edge_data={name: statistics[kept]},
        **graph._node_parts(),
    )


def _group_order(test: EdgeTest, node_groups: Any) -> tuple[Any, np.ndarray]:
    """Return the nodes' groups, if any, and the nodes in order of group."""
    groups = read_node_values(test.graph_, node_groups, "node_groups")
    if groups is None:
        return None, np.arange(len(test.nodes_))
    codes = pd.factorize(groups, sort=True)[0]
    return groups.set_axis(test.nodes_), np.argsort(codes, kind="stable")


def _finite_statistics(test: EdgeTest) -> np.ndarray:
    """Return the significant edges' statistics, with perfect fits as the largest."""
    statistics = test.graph_.edge_data.get("statistic", pd.Series()).to_numpy(float)
    limit = np.abs(statistics[np.isfinite(statistics)]).max(initial=1)
    return statistics.clip(-limit, limit)


def _statistic_name(test: EdgeTest) -> str:
    if test.classes_ is None:
        return "t"
    first, *others = test.classes_
    return "F" if len(others) > 1 else f"t ({others[0]} - {first})"


def _title(test: EdgeTest) -> str:
    by_component = test.correction in ("nbs", "tfnbs")
    found = "in significant components" if by_component else "significant"
    return f"{test.graph_.n_edges:,} of {len(test.edges_):,} edges {found}"
