import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from skgraphstat import LogisticERGM
from skgraphstat.plotting import (
    plot_ergm_coefficients,
    plot_ergm_goodness_of_fit,
    plot_ergm_traces,
)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def model():
    G = nx.karate_club_graph()
    nx.set_node_attributes(G, nx.get_node_attributes(G, "club"), "$^$")
    formula = (
        'edges + nodematch("$^$") + gwesp(0.2, TRUE) + offset(degree(9), 0) + esp(25)'
    )
    with pytest.warns(UserWarning, match="esp25"):
        return LogisticERGM(formula, effective_size=100, random_state=0).fit(G)


def test_coefficients_show_intervals_offsets_and_infinities(model):
    ax = plot_ergm_coefficients(model, level=0.9)
    ax.figure.canvas.draw()
    ends = [segment[:, 0] for segment in ax.collections[0].get_segments()[:3]]
    np.testing.assert_allclose(ends, model.summary(0.9)[["lower", "upper"]][:3])
    assert [list(line.get_ydata()) for line in ax.lines[1:]] == [[0, 1, 2], [3], [4]]
    assert ax.get_yticklabels()[1].get_text() == r"nodematch.\$^\$"


@pytest.mark.parametrize("statistic", ["degree", "esp", "distance"])
def test_goodness_of_fit_draws_the_observed_counts(model, statistic):
    table, (_, given) = model.goodness_of_fit(20), plt.subplots()
    ax = plot_ergm_goodness_of_fit(table, statistic, ax=given)
    assert ax is given and ax.get_xlabel() and ax.get_ylabel()
    (line,) = (line for line in ax.lines if line.get_label() == "Observed")
    assert line.get_ydata().sum() == table.loc[statistic, "observed"].sum()


def test_goodness_of_fit_of_the_models_statistics(model):
    ax = plot_ergm_goodness_of_fit(model, "model")
    ax.figure.canvas.draw()
    assert (abs(ax.lines[0].get_xdata()[:3]) < 1).all()
    with pytest.raises(ValueError, match="'esp'"):
        plot_ergm_goodness_of_fit(model, "idegree")


def test_traces_have_a_line_for_each_chain_and_statistic(model):
    ax = plot_ergm_traces(model)
    ax.figure.canvas.draw()
    assert len(ax.lines) == 4 * 5
    with pytest.raises(ValueError, match="no chains"):
        plot_ergm_traces(LogisticERGM().fit(nx.path_graph(5)))


@pytest.mark.parametrize(
    "plot", [plot_ergm_coefficients, plot_ergm_goodness_of_fit, plot_ergm_traces]
)
def test_an_unfitted_model_is_refused(plot):
    with pytest.raises(NotFittedError):
        plot(LogisticERGM())


def test_several_fits_share_the_rows_of_their_terms(model):
    null = LogisticERGM().fit(nx.karate_club_graph())
    ax = plot_ergm_coefficients({"$null": null, "_full": model})
    ax.figure.canvas.draw()
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert labels == [r"\$null", " _full"]
    first, second = (line for line in ax.lines if line.get_label() in labels)
    np.testing.assert_allclose(first.get_xydata(), [[null.coef_[0], -0.175]])
    np.testing.assert_allclose(second.get_xdata(), model.coef_[:3])
    np.testing.assert_allclose(second.get_ydata(), [0.175, 1, 2])


def test_the_triad_census_has_a_tick_for_each_type(model):
    ax = plot_ergm_goodness_of_fit(model, "triadcensus")
    assert [text.get_text() for text in ax.get_xticklabels()] == list("0123")
    assert ax.lines[-1].get_ydata()[-1] == 45
