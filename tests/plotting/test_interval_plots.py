import numpy as np
import pandas as pd
import pytest

from skgraphstat import CorrelationNetwork, GraphicalLassoNetwork, bootstrap_edges
from skgraphstat.plotting import plot_edge_intervals, plot_network
from tests.networks.helpers import chain_table


def test_the_plot_shows_the_intervals_and_frequencies():
    table = chain_table().rename(columns={"v0": "$x$"})
    edges = bootstrap_edges(
        CorrelationNetwork(threshold=0), table, n_resamples=19, random_state=0
    )
    ax = plot_edge_intervals(edges, max_edges=5)
    shown = edges[:5].sort_values("correlation")
    ends = np.array(ax.collections[0].get_segments())[:, :, 0]
    np.testing.assert_allclose(ends, shown[["lower", "upper"]])
    assert ax.get_title() == "The first 5 of 15 pairs"
    assert ax.child_axes[0].get_yticklabels()[0].get_text() == "100%"
    for rows in (edges, edges[:0], pd.concat([edges] * 5)):
        plot_edge_intervals(rows, max_edges=None).figure.canvas.draw()
    with pytest.raises(TypeError, match="bootstrap_edges"):
        plot_edge_intervals(CorrelationNetwork(threshold=0))


def test_nodes_never_have_the_colours_of_the_signs():
    network = GraphicalLassoNetwork().fit(chain_table(300, 9))
    edges, *nodes = plot_network(network, node_color=np.arange(9)).collections
    signs = {tuple(color[:3]) for color in edges.get_colors()}
    groups = {tuple(color[:3]) for dots in nodes for color in dots.get_facecolors()}
    assert len(signs) == 2
    assert len(groups) == 5
    assert not signs & groups
