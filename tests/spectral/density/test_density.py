import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import trapezoid
from sklearn import config_context
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skgraphstat import (
    GraphParameterEstimator,
    SpectralDensity,
    SpectralFeatures,
    js_divergence,
    kl_divergence,
    read_tudataset,
    spectral_distances,
    spectral_entropy,
    spectrum,
)
from skgraphstat.models import Gilbert
from skgraphstat.spectral.density._smoothing import smooth_spectra
from skgraphstat.spectral.density._solver import CACHE, SpectrumSolver
from tests.common import EstimatorChecks
from tests.spectral import plain

GRAPHS = [nx.gnp_random_graph(20 + 3 * seed, 0.3, seed) for seed in range(6)]
ODD = [nx.empty_graph(5), nx.empty_graph(1), nx.complete_graph(9), nx.star_graph(12)]
small_graphs = st.builds(
    nx.gnp_random_graph, st.integers(1, 25), st.floats(0, 1), st.integers(0, 999)
)


class TestSpectralDensity(EstimatorChecks):
    estimator = SpectralDensity()
    attributes = ("grid_", "density_", "entropy_", "threshold_")
    methods = ("transform", "predict", "score")
    grid = {"bandwidth_factor": [0.5, 1]}  # noqa: RUF012

    def data(self):
        return [nx.gnp_random_graph(20, 0.3, seed) for seed in range(6)], None


def test_density_and_divergences_match_the_plain_formulas():
    fitted = SpectralDensity().fit(GRAPHS)
    np.testing.assert_allclose(
        fitted.density_, plain.density(GRAPHS, fitted.grid_), rtol=2e-3, atol=1e-6
    )
    grid = np.linspace(-4, 4, 2001)
    a, b = plain.density(GRAPHS[:2], grid), plain.density(GRAPHS[2:], grid)
    assert js_divergence(GRAPHS[:2], GRAPHS[2:]) == pytest.approx(
        plain.js([a, b], grid), rel=1e-4
    )
    assert kl_divergence(GRAPHS[:2], GRAPHS[2:]) == pytest.approx(
        plain.kl(a, b, grid), rel=0.01
    )


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        ("adjacency", nx.adjacency_spectrum),
        ("laplacian", nx.laplacian_spectrum),
        ("normalized_laplacian", nx.normalized_laplacian_spectrum),
    ],
)
def test_spectrum_matches_networkx(matrix, expected):
    scattered = nx.gnp_random_graph(520, 0.002, seed=0)  # solved component by component
    for graph in nx.karate_club_graph(), scattered:
        values = np.sort(expected(graph).real)[::-1]
        np.testing.assert_allclose(spectrum(graph, matrix=matrix), values, atol=1e-7)


def test_gilbert_entropy_approaches_the_closed_form():
    limit = math.log(4 * math.pi**2 * 0.3 * 0.7) / 2 - 0.5
    errors = [
        abs(spectral_entropy(Gilbert().sample(n, 0.3, random_state=0)) - limit)
        for n in (50, 250, 1000)
    ]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.1
    graph = Gilbert().sample(1000, 0.3, random_state=0)
    assert spectral_entropy(graph, bandwidth_factor=0.1) == pytest.approx(
        limit, abs=0.015
    )


# Reference values: statGraph 1.0.6 on its finest grids.
def test_yeast_entropies_match_statgraph(shared_graph):
    for name, expected in (
        ("yeast_ppi", -1.830261),
        ("yeast_ppi_cell_communication", -0.371552),
    ):
        assert spectral_entropy(shared_graph(name)) == pytest.approx(expected, abs=1e-4)


def test_molecules_match_statgraph_and_can_be_classified(shared_data):
    enzymes, _ = read_tudataset(shared_data / "ENZYMES")
    assert spectral_entropy(enzymes[0]) == pytest.approx(0.330387, abs=1e-3)
    graphs, y = read_tudataset(shared_data / "MUTAG")
    assert spectral_entropy(graphs[0]) == pytest.approx(0.494346, abs=1e-3)
    groups = [
        [g for g, label in zip(graphs, y, strict=True) if label == k] for k in set(y)
    ]
    assert js_divergence(*groups) == pytest.approx(0.01055287, rel=1e-4)
    pipeline = make_pipeline(SpectralDensity(), StandardScaler(), SVC())
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    assert cross_val_score(pipeline, graphs, y, cv=folds).mean() >= 0.82


@given(
    st.lists(small_graphs, min_size=3, max_size=4), st.sampled_from(["js", "l1", "l2"])
)
def test_distances_are_metrics(graphs, metric):
    d = spectral_distances(graphs, metric=metric)
    assert np.array_equal(d, d.T)
    assert (d[:, None] <= d[:, :, None] + d + 1e-7).all()
    rectangle = spectral_distances(graphs[:1], graphs, metric=metric)
    np.testing.assert_allclose(rectangle, d[:1], atol=1e-7)


def test_distances_match_the_plain_formulas():
    grid = np.linspace(-4, 4, 2001)
    a, b = (plain.density([graph], grid) for graph in GRAPHS[:2])
    expected = {
        "js": plain.js([a, b], grid) ** 0.5,
        "l1": trapezoid(abs(a - b), grid),
        "l2": trapezoid((a - b) ** 2, grid) ** 0.5,
    }
    for metric, value in expected.items():
        assert spectral_distances(GRAPHS[:2], metric=metric)[0, 1] == pytest.approx(
            value, rel=2e-3
        )


@given(small_graphs, small_graphs)
def test_mass_is_kept_whatever_the_grid(fitted, new):
    density = SpectralDensity().fit(fitted)
    grid = density.grid_.copy()
    assert trapezoid(density.transform(new), grid) == pytest.approx(1)
    assert np.array_equal(density.grid_, grid)
    assert -math.log(1000) - 1e-9 <= density.score(new) <= 0


def test_mass_beyond_the_grid_stays_at_its_ends():
    density = SpectralDensity(0.05).fit(nx.path_graph(20))
    (row,) = density.transform(100 * nx.to_numpy_array(nx.path_graph(2)))
    assert row[0] == pytest.approx(row[-1]) == row.max()


def test_many_equal_eigenvalues_do_not_collapse_the_bandwidth():
    fitted = SpectralDensity(scale=None).fit([nx.star_graph(99), nx.star_graph(49_999)])
    absolute_deviation, whole_range = 2 * 99**0.5 / 100, 2 * 49_999**0.5
    expected = [0.9 * absolute_deviation / 4 * 100**-0.2, whole_range / 10_000]
    np.testing.assert_allclose(fitted.bandwidths_, expected, rtol=1e-3)


@pytest.mark.parametrize(
    "graph",
    [nx.barabasi_albert_graph(200, 2, 0), nx.complete_graph(60), nx.path_graph(99)],
)
def test_bandwidth_is_continuous_in_the_weights(graph):
    """The weights go from equal to very heavy-tailed, with a mean of 1 throughout."""
    edges = np.triu(nx.to_numpy_array(graph))
    noise = np.random.default_rng(0).normal(size=edges.shape)
    weights = [edges * np.exp(sigma * noise) for sigma in np.geomspace(0.3, 5, 150)]
    matrices = [(upper + upper.T) / upper.sum() for upper in weights]
    bandwidths = SpectralDensity(n_points=9).fit(matrices).bandwidths_
    assert abs(np.diff(np.log(bandwidths))).max() < 0.2


@pytest.mark.parametrize("unit", [1e-55, 1e-26, 1e-5, 1e40])
@pytest.mark.parametrize("matrix", ["adjacency", "laplacian", "normalized_laplacian"])
def test_only_the_grid_depends_on_the_unit(unit, matrix):
    arrays = [nx.to_numpy_array(graph) for graph in GRAPHS + ODD]
    scaled = [unit * array for array in arrays]
    a, b = (SpectralDensity(matrix=matrix).fit(X) for X in (arrays, scaled))
    factor = 1 if matrix == "normalized_laplacian" else unit
    np.testing.assert_allclose(b.bandwidths_, factor * a.bandwidths_)
    assert b.score(scaled) == pytest.approx(a.score(arrays))
    np.testing.assert_allclose(b.score_samples(scaled), a.score_samples(arrays))


@pytest.mark.parametrize(
    "kind", [SpectralDensity, SpectralFeatures, GraphParameterEstimator]
)
@pytest.mark.parametrize("convert", [nx.to_pandas_adjacency, nx.to_pandas_edgelist])
def test_pandas_output_of_a_single_data_frame(kind, convert):
    frame = convert(GRAPHS[0])
    with config_context(transform_output="pandas"):
        tables = kind().fit_transform(frame), kind().fit(frame).transform(X=frame)
    for table in tables:
        assert list(table.index) == [0]
        np.testing.assert_array_equal(table, kind().fit_transform(frame))


def test_masked_pairs_are_not_read_as_edges():
    stack = np.array([nx.to_numpy_array(GRAPHS[0])] * 4)
    masked = np.ma.masked_array(stack)
    assert spectral_entropy(masked) == spectral_entropy(stack)
    masked[2, [0, 1], [1, 0]] = np.ma.masked
    for function in spectral_entropy, spectral_distances, SpectralFeatures().fit:
        with pytest.raises(ValueError, match="Graph 2 has 1 unobserved"):
            function(masked)


def test_odd_graphs_give_finite_scores_in_a_grid_search():
    search = GridSearchCV(
        SpectralDensity(), {"bandwidth": [0.1, "silverman"]}, cv=4
    ).fit(ODD)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()


def test_tuning_does_not_run_to_zero():
    trees = [nx.barabasi_albert_graph(30, 1, seed) for seed in range(30)]
    factors = [0.01, 0.1, 0.5, 1, 2, 10]
    search = GridSearchCV(SpectralDensity(), {"bandwidth_factor": factors}, cv=3).fit(
        trees
    )
    assert search.best_params_["bandwidth_factor"] in (0.5, 1)


def test_outliers_are_flagged_at_the_stated_level():
    fitted = SpectralDensity(level=0.1).fit(
        Gilbert().sample(30, 0.3, 400, random_state=0)
    )
    typical = fitted.predict(Gilbert().sample(30, 0.3, 800, random_state=1))
    assert np.mean(typical == -1) == pytest.approx(0.1, abs=0.04)
    assert fitted.predict(nx.cycle_graph(30)) == -1
    assert SpectralDensity().fit([ODD[2]] * 3).predict(ODD[2]) == 1


def test_pandas_output():
    density = SpectralDensity(n_points=40).set_output(transform="pandas")
    table = density.fit_transform(pd.Series(GRAPHS, index=list("abcdef")))
    assert list(table.columns) == list(density.get_feature_names_out())
    assert table.shape == (6, 40)
    np.testing.assert_array_equal(
        table, SpectralDensity(n_points=40).fit_transform(GRAPHS)
    )


def test_weights_count_unless_ignored():
    graph = nx.karate_club_graph()
    binary = spectral_entropy(nx.to_numpy_array(graph, weight=None))
    assert spectral_entropy(graph, weight=None) == binary != spectral_entropy(graph)
    doubled = spectral_entropy(2 * nx.to_numpy_array(graph, weight=None))
    assert doubled == pytest.approx(binary + math.log(2))


def test_progress_bar(capsys):
    SpectralDensity(verbose=1).fit(Gilbert().sample(300, 0.1, 12))
    assert "Spectra: 100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: spectrum(np.triu(np.ones((4, 4)), 1)),
            r"as_graph\(G, directed=False\)",
        ),
        (
            lambda: spectral_entropy([GRAPHS[0], nx.DiGraph([(0, 1)])]),
            "Graph 1 is directed",
        ),
        (lambda: spectrum(np.array([[0, np.nan], [np.nan, 0]])), "NaN"),
        (lambda: spectral_entropy([]), "no graphs"),
        (lambda: spectral_entropy(GRAPHS, bandwidth=1e-9), "grid points"),
        (lambda: spectrum(nx.path_graph(15_001)), 'solver="auto"'),
        (lambda: spectrum(1e300 * (1 - np.eye(3))), "Rescale"),
        (lambda: spectrum(np.eye(3) - 1, matrix="normalized_laplacian"), "negative"),
        (lambda: SpectralDensity().fit(GRAPHS[0]).predict(GRAPHS), "several graphs"),
        (lambda: cross_val_score(SpectralDensity(), GRAPHS[0]), "list of graphs"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_functions_take_the_parameters_and_defaults_of_the_estimator():
    defaults = SpectralDensity().get_params()
    assert defaults == smooth_spectra.__kwdefaults__ | {"weight": "weight"}
    fitted = SpectralDensity().fit(GRAPHS)
    assert spectral_entropy(GRAPHS, **defaults) == fitted.entropy_


def test_a_graph_that_another_thread_is_solving_still_gets_its_spectrum():
    graphs, solver = Gilbert().sample(30, 0.3, 3, random_state=0), SpectrumSolver()
    keys = [(solver._key(graph._csr), 0) for graph in graphs]
    CACHE.clear()
    with CACHE.claim(keys[:1]), CACHE.claim(keys[:2]) as free:
        assert free == keys[1:2]
        spectra = solver.spectra(graphs)
    for found, graph in zip(spectra, graphs, strict=True):
        values = np.linalg.eigvalsh(graph.adjacency.toarray()) / 30**0.5
        np.testing.assert_allclose(found.values, values, atol=1e-12)
