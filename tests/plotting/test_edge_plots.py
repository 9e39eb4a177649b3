import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from skgraphstat import EdgeTest
from skgraphstat.plotting import plot_edge_matrix, plot_edge_network
from tests.edges.test_edge_test import fit, planted


@pytest.fixture
def ax():
    return Figure().subplots()


def test_the_matrix_shows_significant_edges_in_order_of_group(ax):
    test = fit(*planted(6), level=0.01)
    plot_edge_matrix(test, node_groups=list("bbbaaa"), ax=ax)
    matrix = ax.images[0].get_array()
    assert matrix.count() == matrix[3:, 3:].count() == 6
    assert matrix[4, 3] == test.edges_["statistic"][0]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b"]


def test_the_network_names_the_nodes_of_significant_edges(ax):
    plot_edge_network(fit(*planted(6), level=0.01), pos=np.eye(6)[:, :2], ax=ax)
    assert [text.get_text() for text in ax.texts] == ["0", "1", "2"]
    assert len(ax.collections[0].get_segments()) == 3


@pytest.mark.parametrize("plot", [plot_edge_matrix, plot_edge_network])
def test_no_edges_and_odd_labels(plot, ax):
    graphs, y = planted(6, shift=0)
    test = fit(graphs, np.array(["$a_", r"\b$^"])[y], level=0.01)
    assert plot(test, ax=ax).get_title() == "0 of 15 edges significant"
    ax.figure.draw_without_rendering()
    with pytest.raises(ValueError, match="node_groups"):
        plot(test, node_groups=[1], ax=ax)
    with pytest.raises(ValueError, match="not fitted"):
        plot(EdgeTest(), ax=ax)


def test_the_network_draws_the_strongest_edges_at_labelled_positions(ax):
    test = fit(*planted(6), level=0.01)
    pos = pd.DataFrame({"x": range(6), "y": 0})[::-1]
    plot_edge_network(test, pos=pos, max_edges=1, ax=ax)
    (segment,) = ax.collections[0].get_segments()
    best = test.edges_.loc[test.edges_["statistic"].idxmax()]
    assert segment[:, 0].tolist() == [best["source"], best["target"]]
    assert "the strongest 1 " in ax.get_title()


def test_an_atlas_numbered_from_one_is_not_shifted(ax):
    lobes = pd.Series(list("aaabbb"), range(1, 7))
    with pytest.raises(ValueError, match=r"lacks the nodes \[0\], and has \[6\]"):
        plot_edge_matrix(fit(*planted(6)), node_groups=lobes, ax=ax)
