import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.exceptions import NotFittedError

from skgraphstat import (
    GraphParameterEstimator,
    JSBootstrapTest,
    SpectralAssociationTest,
    SpectralDensity,
    SpectralModelSelector,
)
from skgraphstat.plotting import (
    plot_kl_profile,
    plot_model_densities,
    plot_null_distribution,
    plot_spectral_density,
)

GRAPHS = [nx.gnp_random_graph(30, 0.2 + 0.3 * (i % 2), seed=i) for i in range(12)]
GROUPS = [r"$\low$", "high"] * 6


@pytest.fixture
def ax():
    ax = Figure(figsize=(3, 3)).subplots()
    yield ax
    ax.figure.draw_without_rendering()
    assert ax.get_xlabel()
    assert ax.get_ylabel()


def test_densities_by_group_have_bands(ax):
    test = JSBootstrapTest(99, random_state=0).fit(GRAPHS, GROUPS)
    assert plot_spectral_density(test, ax=ax) is ax
    np.testing.assert_array_equal(
        [line.get_ydata() for line in ax.lines], test.densities_
    )
    top = (test.densities_ + 1.96 * test.density_stderr_)[0].max()
    band = ax.collections[0].get_paths()[0].vertices
    assert band[:, 1].max() == pytest.approx(top, rel=1e-4)


def test_a_far_eigenvalue_does_not_squeeze_the_rest(ax):
    density = SpectralDensity().fit(nx.gnp_random_graph(300, 0.7, seed=0))
    plot_spectral_density(density, ax=ax)
    assert ax.get_xlim()[1] < 2 < density.grid_[-1]
    assert "central 98%" in ax.get_xlabel()


def test_heavy_tailed_weights_are_not_one_spike(ax):
    weights = np.triu(np.random.default_rng(0).lognormal(0, 2.5, (6, 150, 150)), 1)
    density = SpectralDensity().fit(weights + weights.swapaxes(1, 2))
    plot_spectral_density(density, ax=ax)
    curve = np.column_stack([density.grid_, density.density_])
    x, y = (ax.transData + ax.transAxes.inverted()).transform(curve).T
    assert np.ptp(x[y > 0.25]) > 0.2
    assert "asinh" in ax.get_xlabel()
    assert "square-root" in ax.get_ylabel()


def test_densities_at_a_low_and_a_high_score(ax):
    scores = np.arange(12) % 2 * 3.0
    test = SpectralAssociationTest(99, random_state=0).fit(GRAPHS, scores)
    low, high = plot_spectral_density(test, ax=ax).lines
    groups = JSBootstrapTest(1).fit(GRAPHS, scores).densities_
    np.testing.assert_allclose([low.get_ydata(), high.get_ydata()], groups, atol=1e-12)
    assert (
        "Standardized"
        in plot_null_distribution(test, ax=Figure().subplots()).get_xlabel()
    )


@pytest.mark.parametrize("statistic", ["js", "entropy", "combined"])
@pytest.mark.parametrize("graphs", [GRAPHS, [nx.path_graph(5), nx.star_graph(4)] * 6])
def test_null_distribution(ax, graphs, statistic):
    test = JSBootstrapTest(99, statistic=statistic, random_state=0).fit(graphs, GROUPS)
    plot_null_distribution(test, ax=ax)
    n_finite = np.isfinite(test.null_distribution_).sum()
    assert sum(bar.get_height() for bar in ax.patches) == n_finite
    assert f"p = {test.pvalue_:.3g}" in ax.get_legend().get_texts()[1].get_text()


def test_model_densities(ax):
    selector = SpectralModelSelector(["k_regular", "gilbert"], random_state=0)
    plot_model_densities(selector.fit(GRAPHS[0]), ax=ax)
    assert ax.lines[0].get_label().startswith("Gilbert (KL ")
    np.testing.assert_array_equal(
        ax.lines[0].get_ydata(), selector.densities()["gilbert"]
    )


def test_kl_profile(ax):
    estimator = GraphParameterEstimator(random_state=0).fit(GRAPHS[0])
    profile, estimate = plot_kl_profile(estimator, parameters=[0.6, 0.2], ax=ax).lines
    assert profile.get_xdata().tolist() == [0.2, 0.6]
    assert profile.get_ydata()[0] < profile.get_ydata()[1]
    assert estimate.get_xdata()[0] == estimator.parameter_


def test_the_wrong_estimator_is_named():
    with pytest.raises(TypeError, match=r"fitted JSBootstrapTest.*got SpectralDensity"):
        plot_null_distribution(SpectralDensity())
    with pytest.raises(NotFittedError):
        plot_spectral_density(SpectralDensity())
