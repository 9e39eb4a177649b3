import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from skgraphstat import (
    GraphMixture,
    GraphParameterEstimator,
    SpectralModelSelector,
    as_graph,
    kl_divergence,
    parameter_test,
)
from skgraphstat.models import (
    BarabasiAlbert,
    CustomModel,
    Geometric,
    Gilbert,
    WattsStrogatz,
)
from skgraphstat.spectral.fitting._synthetic_likelihood import SyntheticLikelihood
from skgraphstat.spectral.simulation._summaries import SUMMARIES, summarize
from tests.common import EstimatorChecks

GENERATORS = {
    "gilbert": lambda n, seed: nx.gnp_random_graph(n, 0.15, seed),
    "geometric": lambda n, seed: nx.random_geometric_graph(n, 0.25, seed=seed),
    "barabasi_albert": lambda n, seed: nx.barabasi_albert_graph(n, 8, seed),
    "watts_strogatz": lambda n, seed: nx.watts_strogatz_graph(n, 16, 0.07, seed),
    "k_regular": lambda n, seed: nx.random_regular_graph(6, n, seed),
}


def two_blocks(n_nodes, parameter, rng):
    side = np.arange(n_nodes) % 2
    upper = np.triu(rng.random((n_nodes, n_nodes)) < parameter[side[:, None] ^ side], 1)
    return upper | upper.T


BLOCKS = CustomModel(two_blocks, [(0, 1), (0, 1)])


class _RingChecks(EstimatorChecks):
    def data(self):
        return [nx.watts_strogatz_graph(16, 4, 0.2, seed) for seed in range(4)], None


class TestGraphParameterEstimator(_RingChecks):
    estimator = GraphParameterEstimator("watts_strogatz", n_draws=12, random_state=0)
    attributes = ("parameter_", "estimates_")
    methods = ("predict", "transform", "score")
    grid = {"method": ["auto", "kl"]}  # noqa: RUF012


class TestSpectralModelSelector(_RingChecks):
    estimator = SpectralModelSelector(
        ["gilbert", "watts_strogatz"], n_draws=12, random_state=0
    )
    attributes = ("results_", "best_model_", "best_parameter_")
    methods = ("predict", "score")
    grid = {"criterion": ["likelihood", "kl"]}  # noqa: RUF012


class TestGraphMixture(_RingChecks):
    estimator = GraphMixture(model="erdos_renyi", random_state=0)
    attributes = ("labels_", "parameters_", "bic_")
    methods = ("predict", "predict_proba", "score")
    grid = {"n_clusters": [1, 2]}  # noqa: RUF012


@given(st.integers(5, 19), st.floats(0.2, 0.8), st.integers(0, 999))
def test_summaries_are_those_of_the_spectrum(n_nodes, density, seed):
    matrix = nx.to_numpy_array(
        nx.gnm_random_graph(n_nodes, int(density * n_nodes * (n_nodes - 1) / 2), seed)
    )
    summaries = dict(zip(SUMMARIES, summarize(as_graph(matrix)._csr), strict=True))
    centred = np.linalg.eigvalsh(matrix - matrix.mean())
    unit = np.sqrt(np.mean(centred**2))
    assert np.sinh(summaries["triangles"]) == pytest.approx(
        np.mean((centred / unit) ** 3), abs=1e-9
    )
    assert np.exp(summaries["squares"]) == pytest.approx(np.mean((centred / unit) ** 4))
    assert np.sinh(summaries["smallest"]) * unit == pytest.approx(
        np.linalg.eigvalsh(matrix)[0]
    )


def test_summaries_do_not_depend_on_node_order():
    matrix = nx.to_numpy_array(GENERATORS["barabasi_albert"](200, 0))
    order = np.random.default_rng(0).permutation(200)
    a, b = (summarize(as_graph(m)._csr) for m in (matrix, matrix[order][:, order]))
    assert np.array_equal(a, b)


def test_closed_forms():
    graph = nx.karate_club_graph()  # weighted: each of its 78 edges counts once
    assert GraphParameterEstimator("erdos_renyi").fit(graph).parameter_ == 78
    assert GraphParameterEstimator("k_regular").fit(nx.petersen_graph()).parameter_ == 3
    gilbert = GraphParameterEstimator("gilbert").fit([graph, nx.path_graph(10)])
    assert gilbert.parameter_ == pytest.approx((78 + 9) / (561 + 45))
    low, high = GraphParameterEstimator().fit(graph).confidence_interval(0.9)
    assert (
        stats.binom.sf(77, 561, low),
        stats.binom.cdf(78, 561, high),
    ) == pytest.approx((0.05, 0.05))


@pytest.mark.parametrize(
    ("model", "truth", "spread"),
    [
        ("geometric", 0.25, 0.01),
        ("barabasi_albert", 1, 0.11),
        ("watts_strogatz", 0.07, 0.013),
    ],
)
def test_estimates_are_unbiased_and_precise(model, truth, spread):
    graphs = [GENERATORS[model](100, seed) for seed in range(40)]
    fitted = GraphParameterEstimator(model, random_state=0).fit(graphs)
    assert fitted.estimates_.std() < spread
    assert abs(fitted.parameter_ - truth) < spread / 2
    low, high = fitted.confidence_interval(0.99, n_resamples=60)
    assert low < truth < high < low + 1.5 * spread
    alone = GraphParameterEstimator(model, random_state=0).fit(graphs[-1])
    assert alone.parameter_ == fitted.estimates_[-1] == fitted.predict(graphs[::-1])[0]


def test_intervals_cover():
    estimator, covered = GraphParameterEstimator("barabasi_albert", n_draws=40), 0
    for seed in range(30):
        estimator.set_params(random_state=seed).fit(
            nx.barabasi_albert_graph(40, 3, seed)
        )
        low, high = estimator.confidence_interval(0.8, n_resamples=20)
        covered += low <= 1 <= high
    assert 19 <= covered <= 29


def test_a_perfect_lattice_has_an_interval_of_some_width():
    fitted = GraphParameterEstimator("watts_strogatz", random_state=0)
    low, high = fitted.fit(nx.circulant_graph(50, [1, 2])).confidence_interval(
        n_resamples=60
    )
    assert low == 0 <= fitted.parameter_ < 0.003
    assert 0.02 < high < 0.07  # 0.036 leaves all 100 edges alone once in 40 times


@pytest.mark.parametrize(
    "model", [Gilbert(), Geometric(), WattsStrogatz(6), BarabasiAlbert(3)]
)
def test_kl_method_reaches_the_minimum_of_a_full_grid(model):
    graph = nx.powerlaw_cluster_graph(50, 3, 0.8, seed=0)  # from none of the models
    fitted = GraphParameterEstimator(model, method="kl", random_state=0).fit(graph)

    def divergence(value):
        return kl_divergence(graph, model.sample(50, value, 30, random_state=0))

    values = (
        np.linspace(0.05, 0.5, 16)
        if isinstance(model, Gilbert | Geometric)
        else np.linspace(*model.bounds(50), 16)
    )
    assert divergence(fitted.parameter_) < 1.15 * min(map(divergence, values)) + 0.003


def test_kl_method_with_whole_numbers():
    graph = nx.random_regular_graph(8, 41, seed=0)
    for model, expected in (
        ("k_regular", 8),
        ("erdos_renyi", pytest.approx(164, rel=0.15)),
    ):
        assert (
            GraphParameterEstimator(model, method="kl", random_state=0)
            .fit(graph)
            .parameter_
            == expected
        )


def test_samples_and_profile_follow_the_fit():
    graph = GENERATORS["watts_strogatz"](60, 0)
    fitted = GraphParameterEstimator("watts_strogatz", random_state=0).fit(graph)
    assert [(g.n_nodes, g.n_edges) for g in fitted.sample(2)] == [(60, 480)] * 2
    profile = fitted.kl_profile().set_index("parameter")["kl"]
    assert profile[fitted.parameter_] == -fitted.score(graph) < profile[1.0] / 10
    bounded = GraphParameterEstimator(
        "watts_strogatz", bounds=(0.3, 0.6), random_state=0
    )
    assert 0.3 <= bounded.fit(graph).parameter_ < 0.31  # the bound, up to noise


@pytest.mark.parametrize("method", ["auto", "kl"])
def test_a_function_with_two_parameters(method):
    graph = two_blocks(80, np.array([0.4, 0.1]), np.random.default_rng(0))
    estimator = GraphParameterEstimator(
        two_blocks, method=method, bounds=[(0, 1)] * 2, n_draws=150, random_state=0
    )
    np.testing.assert_allclose(estimator.fit(graph).parameter_, [0.4, 0.1], atol=0.05)
    assert estimator.predict([graph] * 3).shape == (3, 2)
    if method == "auto":
        low, high = estimator.confidence_interval(0.99, n_resamples=30).T
        assert (
            (low < [0.4, 0.1]).all()
            and (high > [0.4, 0.1]).all()
            and (high - low < 0.1).all()
        )


def test_selection_names_each_model():
    graphs = [draw(60, seed) for draw in GENERATORS.values() for seed in range(2)]
    selector = SpectralModelSelector(n_draws=60, random_state=0).fit(graphs[4:6])
    assert list(selector.predict(graphs)) == list(np.repeat(list(GENERATORS), 2))
    assert selector.best_model_ == selector.results_.index[0] == "barabasi_albert"
    fit = selector.goodness_of_fit(39)
    assert list(fit.index[fit["pvalue"] > 0.05]) == ["barabasi_albert"]
    assert list(selector.densities()) == ["observed", *selector.results_.index]


def test_kl_criterion_is_the_published_one():
    selector = SpectralModelSelector(criterion="kl", random_state=0)
    results = selector.fit(GENERATORS["watts_strogatz"](60, 0)).results_
    assert selector.best_model_ == "watts_strogatz"
    assert results["kl"].is_monotonic_increasing
    np.testing.assert_allclose(results["kl_criterion"], 2 * results["kl"] + 2)


def test_two_blocks_fit_no_default_model_and_a_true_one_wins():
    rng = np.random.default_rng(0)
    graph = two_blocks(60, np.array([0.4, 0.08]), rng)
    selector = SpectralModelSelector([*GENERATORS, BLOCKS], random_state=0).fit(graph)
    assert selector.best_model_ == "two_blocks"
    fit = selector.goodness_of_fit(39)
    assert list(fit.index[fit["pvalue"] > 0.05]) == ["two_blocks"]
    assert selector.predict(two_blocks(60, np.array([0.24, 0.24]), rng)) == "gilbert"


def test_impossible_candidates_are_marked():
    dense = nx.gnp_random_graph(20, 0.8, seed=0)
    sparse_only = CustomModel(Gilbert().draw, (0, 0.1), name="sparse")
    selector = SpectralModelSelector(
        ["barabasi_albert", sparse_only, "gilbert"], random_state=0
    )
    notes = selector.fit(dense).results_["note"]
    assert selector.best_model_ == "gilbert"
    assert "at most 100 edges" in notes["barabasi_albert"]
    assert "Widen its bounds" in notes["sparse"]
    assert selector.goodness_of_fit(19).loc["sparse", "pvalue"] == 0
    with pytest.raises(ValueError, match="No candidate model"):
        SpectralModelSelector(["barabasi_albert"]).fit(dense)
    with pytest.raises(ValueError, match=r"Graph 1: .* at most 100 edges"):
        GraphParameterEstimator("barabasi_albert").fit([nx.path_graph(5), dense])


@given(st.integers(2, 12), st.sampled_from([0, 0.1, 0.5, 0.9, 1]), st.booleans())
def test_odd_graphs_give_finite_results(n_nodes, density, by_kl):
    graph = (
        nx.star_graph(n_nodes)
        if density == 0.5
        else nx.gnp_random_graph(n_nodes, density, 0)
    )
    selector = SpectralModelSelector(
        criterion="kl" if by_kl else "likelihood", n_draws=12, random_state=0
    )
    possible = selector.fit(graph).results_.query("note == ''").drop(columns="note")
    assert np.isfinite(possible.to_numpy(float)).all()
    assert selector.goodness_of_fit(5)["pvalue"].between(0, 1).all()
    assert np.isfinite(selector.score([nx.complete_graph(5), nx.empty_graph(3)]))


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.empty_graph(1), "Graph 0 has one node"),
        (np.corrcoef(np.eye(4)) - np.eye(4), "Threshold it"),
    ],
)
def test_graphs_that_no_model_takes(graph, message):
    with pytest.raises(ValueError, match=message):
        SpectralModelSelector().fit(graph)


def test_yeast_is_nearest_to_preferential_attachment_but_fits_nothing(shared_graph):
    selector = SpectralModelSelector(random_state=0).fit(
        shared_graph("yeast_ppi_cell_communication")
    )
    assert selector.best_model_ == "barabasi_albert"
    assert (selector.goodness_of_fit(39)["pvalue"] < 0.05).all()


def test_large_graphs_are_selected_without_exact_eigenvalues():
    graph = WattsStrogatz(6).sample(4000, 0.2, random_state=0)
    selector = SpectralModelSelector(n_draws=14, random_state=0).fit(graph)
    assert selector.best_model_ == "watts_strogatz" == selector.results_["kl"].idxmin()
    assert selector.best_parameter_ == pytest.approx(0.2, abs=0.015)


def test_a_large_graph_is_not_fitted_across_a_bend_in_its_moment():
    graph = BarabasiAlbert(3).sample(30_000, 1, random_state=0)
    estimator = GraphParameterEstimator("barabasi_albert", n_draws=14, random_state=0)
    assert estimator.fit(graph).parameter_ == pytest.approx(1, abs=0.02)


def test_parameter_test_agrees_with_chi_squared_for_gilbert_graphs():
    graphs = [
        nx.gnm_random_graph(n, m, 0) for n, m in [(30, 100), (40, 150), (50, 290)]
    ]
    table = [[len(g.edges), len(list(nx.non_edges(g)))] for g in graphs]
    result = parameter_test(graphs, "gilbert", n_resamples=1500, random_state=0)
    assert result.pvalue == pytest.approx(
        stats.chi2_contingency(table).pvalue, abs=0.025
    )


@pytest.mark.parametrize(
    ("model", "draw"),
    [
        ("gilbert", lambda seed: nx.random_geometric_graph(40, 0.3, seed=seed)),
        ("k_regular", lambda seed: nx.gnp_random_graph(40, 0.2, seed)),
        ("watts_strogatz", lambda seed: nx.barabasi_albert_graph(60, 3, seed)),
        ("barabasi_albert", lambda seed: nx.ring_of_cliques(6, 7 + seed)),
    ],
)
def test_parameter_test_refuses_a_model_that_does_not_fit(model, draw):
    graphs, options = [draw(0), draw(1)], {"n_draws": 40, "random_state": 0}
    with pytest.raises(ValueError, match=r"does not fit.*JSBootstrapTest"):
        parameter_test(graphs, model, **options)
    unchecked = parameter_test(graphs, model, n_resamples=3, check_fit=False, **options)
    assert unchecked.pvalue >= 0.25


def test_parameter_test_of_an_exact_parameter():
    a, b, c = (nx.random_regular_graph(k, n, 0) for k, n in [(3, 20), (3, 30), (4, 20)])
    assert parameter_test([a, b], "k_regular", n_resamples=19).pvalue == 1
    assert parameter_test([a, c], "k_regular", n_resamples=19).pvalue == 0.05


def test_mixture_recovers_groups_among_graphs_of_any_size():
    truth = np.arange(24) % 2
    graphs = [
        nx.watts_strogatz_graph(50 + 50 * (s % 3), 8, (0.05, 0.35)[k], s)
        for s, k in enumerate(truth.tolist())
    ]
    fits = [
        GraphMixture(k, model="watts_strogatz", n_draws=40, random_state=0).fit(graphs)
        for k in (1, 2, 3)
    ]
    assert np.argmin([fit.bic_ for fit in fits]) == 1
    assert np.array_equal(fits[1].labels_, truth)
    assert fits[1].converged_
    np.testing.assert_allclose(fits[1].parameters_, [0.05, 0.35], atol=0.03)


@pytest.mark.parametrize(
    ("model", "sizes", "truth"),
    [
        (Gilbert(), (6, 10, 100), 0.05),
        (Geometric(), (10, 50), 0.15),
        (WattsStrogatz(4), (30,), 0.02),
    ],
)
def test_small_graphs_with_nothing_to_count_are_no_group(model, sizes, truth):
    graphs = [g for n in sizes for g in model.sample(n, truth, 40, random_state=n)]
    one, two = (
        GraphMixture(k, model=model, random_state=0).fit(graphs) for k in (1, 2)
    )
    assert one.bic_ < two.bic_
    assert one.parameters_ == pytest.approx([truth], abs=0.006)


def test_a_lack_of_fit_is_found_with_several_parameters():
    rng = np.random.default_rng(0)
    points, noise = rng.random((200, 2)), rng.normal(0, 0.01, (200, len(SUMMARIES)))
    quadratic = points.prod(axis=1, keepdims=True)
    wavy = np.sin(8 * points[:, :1])
    assert not SyntheticLikelihood.fit(500, points, quadratic + noise).fits_badly(None)
    assert SyntheticLikelihood.fit(500, points, wavy + noise).fits_badly(None)
