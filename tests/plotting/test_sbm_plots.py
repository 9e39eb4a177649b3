import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from skgraphstat import SBMClusterer, as_graph, plotting
from tests.sbm.planted import communities, planted, weighted

ALL_PLOTS = [getattr(plotting, name) for name in plotting.__all__]
PLOTS = [plot for plot in ALL_PLOTS if plot.__module__.endswith("._sbm")]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def model():
    ties, _ = planted([40, 20], [[0.5, 0.3], [0.0, 0.8]], 0, directed=True)
    return SBMClusterer(random_state=0).fit(ties)


def test_criterion_marks_the_best(model):
    curve, mark = plotting.plot_block_criterion(model).lines
    np.testing.assert_array_equal(curve.get_ydata(), model.results_["icl"])
    assert mark.get_xydata().tolist() == [[2, model.icl_]]


def test_adjacency_is_sorted_by_block_with_senders_in_rows(model):
    image = plotting.plot_block_adjacency(model).images[0].get_array()
    assert image.sum() == model.graph_.n_edges
    assert image[40:, :40].sum() == 0
    assert image[:40, 40:].mean() == pytest.approx(model.connectivity_[0, 1])


def test_a_large_adjacency_matrix_is_averaged():
    ties, _ = communities(3000, 2, 20, 0.9, 0)
    ax = plotting.plot_block_adjacency(SBMClusterer(2, random_state=0).fit(ties))
    image = ax.images[0].get_array()
    assert image.shape == (300, 300)
    assert image.mean() == pytest.approx(ties.mean())


def test_probabilities_are_printed(model):
    ax = plotting.plot_block_probabilities(model)
    printed = [float(text.get_text()) for text in ax.texts]
    np.testing.assert_allclose(printed, model.connectivity_.ravel(), atol=0.005)
    assert ax.get_ylabel() == "Sending block"


@pytest.mark.parametrize("tail", [None, 1.2])
def test_degree_histograms_hold_every_node(tail):
    ties, _ = communities(500, 1, 6, 1, 0, tail=tail)
    ax = plotting.plot_block_degrees(SBMClusterer(1).fit(ties))
    assert ax.get_xscale() == ("symlog" if tail else "linear")
    totals = [patch.get_data().values.sum() for patch in ax.patches]
    assert totals == pytest.approx([500, 500])


def test_a_two_mode_table_is_drawn_as_rows_by_named_columns():
    table = pd.DataFrame(
        [[0, 1, 0, 1, 1], [1, 0, 1, 0, 0], [0, 1, 0, 1, np.nan]],
        list("abc"),
        list("vwxyz"),
    )
    model = SBMClusterer((2, 2), random_state=0).fit(as_graph(table, bipartite=True))
    ax = plotting.plot_block_adjacency(model)
    rows, columns = (
        [label.get_text() for label in axis.get_ticklabels()]
        for axis in (ax.yaxis, ax.xaxis)
    )
    assert rows == list("acb")
    image = ax.images[0].get_array().filled(np.nan)
    np.testing.assert_array_equal(image, table.loc[rows, columns])
    image = plotting.plot_block_probabilities(model).images[0].get_array()
    np.testing.assert_array_equal(image, model.connectivity_[:2, 2:])


def test_signed_weights_are_drawn_around_zero():
    weights = -weighted("gaussian", [20, 20], 2, 0)[0] / 1000
    model = SBMClusterer(distribution="gaussian", random_state=0).fit(weights)
    for plot in (plotting.plot_block_adjacency, plotting.plot_block_probabilities):
        low, high = plot(model).images[0].get_clim()
        assert -low == high > 0.001
    totals = [p.get_data().values for p in plotting.plot_block_degrees(model).patches]
    assert np.sum(totals, axis=1) == pytest.approx([40, 40])
    assert np.max(totals) < 20


def test_the_hierarchy_has_a_bar_for_each_block_under_its_group():
    model = SBMClusterer(hierarchical=True, random_state=0).fit(
        nx.ring_of_cliques(12, 8)
    )
    bars = plotting.plot_block_hierarchy(model).collections
    assert len(bars) == len(model.hierarchy_) > 1
    finer = None
    for level, labels in zip(bars, model.hierarchy_, strict=True):
        boxes = [path.get_extents() for path in level.get_paths()]
        assert sorted(box.width for box in boxes) == sorted(np.bincount(labels))
        starts = {box.x0 for box in boxes}
        assert finer is None or starts <= finer
        finer = starts
    assert "smaller is better" in plotting.plot_block_criterion(model).get_ylabel()


def test_a_flat_model_has_no_hierarchy(model):
    with pytest.raises(ValueError, match="hierarchical=True"):
        plotting.plot_block_hierarchy(model)


@pytest.mark.filterwarnings("ignore:The counts are overdispersed")
@pytest.mark.parametrize("plot", PLOTS)
@pytest.mark.parametrize(
    "graph", [nx.empty_graph(1), nx.complete_graph(5), nx.karate_club_graph()]
)
def test_odd_fits_render_on_the_given_axes(plot, graph):
    figure, ax = plt.subplots()
    nested = plot is plotting.plot_block_hierarchy
    model = SBMClusterer(distribution="poisson", hierarchical=nested).fit(graph)
    assert plot(model, ax=ax) is ax
    assert ax.get_xlabel()
    assert ax.get_ylabel()
    figure.canvas.draw()


@pytest.mark.parametrize("plot", PLOTS)
def test_needs_a_fitted_block_model(plot):
    with pytest.raises(NotFittedError):
        plot(SBMClusterer())
    with pytest.raises(TypeError, match="SBMClusterer"):
        plot(nx.path_graph(3))
