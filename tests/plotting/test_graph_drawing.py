import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist, squareform

from skgraphstat import CorrelationNetwork, SpectralDensity, as_graph
from skgraphstat.plotting import _graph, _layout, plot_network
from skgraphstat.plotting._common import BLUE, ORANGE, set_tick_labels


@pytest.fixture
def ax():
    return Figure(figsize=(3, 3)).subplots()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.axes", None)
    with pytest.raises(ImportError, match=r"pip install matplotlib.*\[plot\]"):
        plot_network(nx.path_graph(2))


def test_a_figure_is_made_if_none_is_given():
    ax = plot_network(nx.path_graph(2))
    assert ax.figure is plt.gcf()
    plt.close(ax.figure)


def test_colours_follow_labels_and_signs(ax):
    G = nx.Graph([("a", "b", {"weight": 1}), ("b", "c", {"weight": -2})])
    pos = {"c": (2, 0), "b": (1, 0), "a": (0, 0)}
    groups = pd.Series({"c": "y", "a": "x", "b": "x"})
    assert plot_network(G, node_color=groups, pos=pos, ax=ax) is ax
    edges, nodes = ax.collections
    green, pink = "#009E73", "#CC79A7"  # The signs have blue and orange.
    assert [to_hex(c).upper() for c in nodes.get_facecolors()] == [green, green, pink]
    assert [to_hex(c).upper() for c in edges.get_colors()] == [ORANGE, BLUE]
    assert edges.get_segments()[1].tolist() == [[1, 0], [2, 0]]
    assert legend(ax) == ["x", "y", "positive weight", "negative weight"]


@pytest.mark.parametrize(
    "options",
    [{"node_color": pd.Series(list("xyz"))}, {"pos": pd.DataFrame(np.eye(3, 2))}],
)
def test_rows_numbered_from_0_are_not_shifted_onto_nodes_from_1(ax, options):
    with pytest.raises(ValueError, match=r"lacks the nodes \[3\], and has \[0\]"):
        plot_network(nx.path_graph([1, 2, 3]), ax=ax, **options)


def test_an_estimator_shows_signed_edges(ax):
    x, noise = np.random.default_rng(0).normal(size=(2, 100))
    network = CorrelationNetwork().fit(np.column_stack([x, noise / 3 - x]))
    assert legend(plot_network(network, ax=ax)) == ["negative correlation"]


def test_text_is_never_taken_for_maths(ax):
    names = [r"$\nonsense$", "_hidden"]
    plot_network(nx.path_graph(names), node_color=names, ax=ax)
    set_tick_labels(ax.xaxis, names * 100)
    ax.figure.draw_without_rendering()
    assert legend(ax) == [r"\$\nonsense\$", " _hidden"]
    assert len(ax.get_xticks()) == 40


@pytest.mark.parametrize(
    "G",
    [
        nx.empty_graph(1),
        nx.empty_graph(5),
        nx.complete_graph(3),
        nx.star_graph(9),
        nx.gn_graph(9, seed=0),
        nx.gnm_random_graph(60, 40, seed=0),
    ],
)
@pytest.mark.parametrize("kind", [int, float, str])
def test_odd_graphs_have_every_node_in_its_own_place(ax, G, kind):
    plot_network(G, node_color=[kind(node) for node in G], labels=False, ax=ax)
    ax.figure.draw_without_rendering()
    dots = [c.get_offsets() for c in ax.collections if hasattr(c, "get_sizes")]
    assert len(np.unique(np.concatenate(dots).round(3), axis=0)) == len(G)


@pytest.mark.parametrize("limit", ["none", "MAX_EXACT_NODES", "MAX_REFINED_NODES"])
def test_the_layout_of_a_grid_keeps_distances(monkeypatch, limit):
    monkeypatch.setattr(_layout, limit, 0, raising=False)
    G = nx.grid_2d_graph(12, 12)
    points = _layout.layout(as_graph(G).adjacency, np.random.default_rng(0))
    hops = squareform(nx.floyd_warshall_numpy(G))
    assert np.corrcoef(pdist(points), hops)[0, 1] > 0.9


def test_a_sample_of_many_edges_is_announced(ax, monkeypatch):
    monkeypatch.setattr(_graph, "MAX_EDGES", 20)
    plot_network(nx.karate_club_graph(), labels=False, ax=ax)
    assert len(ax.collections[0].get_segments()) == 20
    assert "20 of 78 edges" in ax.texts[0].get_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"node_color": "clubs"}, r"\['club'\]"),
        ({"node_color": [1, 2]}, "34 nodes"),
        ({"edge_color": "sign"}, r"\['weight'\]"),
        ({"pos": {0: (0, 0)}}, "pos must"),
        ({"ax": "left"}, "Axes"),
        ({"graph": SpectralDensity()}, "not fitted"),
    ],
)
def test_errors_name_the_cause(ax, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        plot_network(**({"graph": nx.karate_club_graph(), "ax": ax} | options))


def test_strengths_colour_an_estimated_graph_and_shorten_its_edges():
    edges = [(0, 1, 0.6), (1, 2, 0.1), (2, 3, -0.6), (3, 0, 0.1)]
    graph = nx.Graph()
    graph.add_weighted_edges_from(edges, "partial_correlation")
    ax = plot_network(graph)
    assert len(ax.get_legend().get_texts()) == 2
    points = np.asarray(ax.collections[-1].get_offsets())
    lengths = np.linalg.norm(points - np.roll(points, -1, axis=0), axis=1)
    assert 3 * lengths[[0, 2]].max() < lengths[[1, 3]].min()
