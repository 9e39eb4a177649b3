import numpy as np
import pytest
from matplotlib.figure import Figure

from skgraphstat import GraphicalLassoNetwork
from skgraphstat.plotting import _networks, plot_lasso_criterion, plot_lasso_path
from tests.networks.helpers import chain_table


@pytest.fixture
def ax():
    return Figure().subplots()


def test_the_path_passes_through_the_fitted_edges(ax):
    net = GraphicalLassoNetwork(prune=False, refit=False, tol=1e-8).fit(chain_table())
    assert plot_lasso_path(net, ax=ax) is ax
    marker, *lines = ax.lines
    assert marker.get_xdata()[0] == net.alpha_
    chosen = net.path_["alpha"].tolist().index(net.alpha_)
    drawn = sorted(filter(None, (line.get_ydata()[chosen] for line in lines)))
    assert drawn == pytest.approx(sorted(net.edges_["partial_correlation"]), abs=1e-6)
    assert ax.xaxis_inverted()


def test_many_edges_are_thinned_and_none_is_drawn_as_none(ax, monkeypatch):
    monkeypatch.setattr(_networks, "MAX_LINES", 3)
    plot_lasso_path(GraphicalLassoNetwork().fit(chain_table()), ax=ax)
    assert len(ax.lines) == 4
    assert ax.get_legend().get_title().get_text().startswith("Strongest 3 of")
    ax.clear()
    plot_lasso_path(GraphicalLassoNetwork(alphas=[1.0]).fit(chain_table()), ax=ax)
    assert len(ax.lines) == 1


@pytest.mark.parametrize(
    ("alpha", "column"),
    [("ebic", "ebic"), ("cv", "mean_test_score"), ("stars", "instability")],
)
def test_criterion(ax, alpha, column):
    net = GraphicalLassoNetwork(alpha, random_state=0).fit(chain_table())
    plot_lasso_criterion(net, ax=ax).figure.draw_without_rendering()
    np.testing.assert_array_equal(ax.lines[1].get_ydata(), net.path_[column])


def test_a_fixed_alpha_is_refused(ax):
    with pytest.raises(ValueError, match="no path"):
        plot_lasso_path(GraphicalLassoNetwork(0.1).fit(chain_table()), ax=ax)
