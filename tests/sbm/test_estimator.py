import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, confusion_matrix
from sklearn.utils.estimator_checks import parametrize_with_checks

from skgraphstat import SBMClusterer, as_graph
from skgraphstat.sbm import _options
from skgraphstat.sbm.inference import _faint_blocks
from tests.common import EstimatorChecks
from tests.sbm import reference
from tests.sbm.planted import communities, planted

TRIANGLES = nx.disjoint_union(nx.complete_graph(3), nx.complete_graph(3))
WOMEN = nx.davis_southern_women_graph()
CYCLE = 0.02 + 0.15 * np.roll(np.eye(3), 1, axis=1)


def fit(graph, **parameters):
    return SBMClusterer(**{"random_state": 0} | parameters).fit(graph)


class TestCommon(EstimatorChecks):
    estimator = SBMClusterer(random_state=0)
    attributes = ("labels_", "memberships_", "connectivity_", "icl_", "results_")
    methods = ("predict", "predict_proba", "score")
    grid = {"n_clusters": [1, 2]}  # noqa: RUF012

    def data(self):
        ties, _ = communities(40, 2, 10, 0.9, 0)
        return nx.from_numpy_array(ties.toarray(), edge_attr=None), None

    def cv_data(self):
        return as_graph(self.data()[0]), None


class TestCommonDirected(TestCommon):
    estimator = SBMClusterer(degree_corrected=True, random_state=0)

    def data(self):
        ties = communities(40, 2, 10, 0.9, 0, directed=True)[0].toarray()
        return nx.from_numpy_array(ties, create_using=nx.DiGraph, edge_attr=None), None


class TestCommonWeighted(TestCommon):
    estimator = SBMClusterer(distribution="negative_binomial", n_init=2, random_state=0)


class TestCommonNested(TestCommon):
    estimator = SBMClusterer(hierarchical=True, n_init=2, random_state=0)
    attributes = (*TestCommon.attributes, "description_length_")


@pytest.mark.filterwarnings("ignore:.*self-loop")
@parametrize_with_checks(
    [SBMClusterer(distribution="gaussian", max_clusters=4, n_init=1)],
    expected_failed_checks=lambda _: {
        "check_clustering": "ignores the pairwise tag, and passes a table",
        "check_estimator_sparse_array": "takes predict_proba to mean a classifier",
        "check_estimator_sparse_matrix": "takes predict_proba to mean a classifier",
    },
)
def test_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("fblog", -3660),  # blockmodels 1.1.5 reaches -3666.2
        ("football", -1602),  # blockmodels 1.1.5 reaches -1605.2
        ("polblogs", -49_650),
        ("email_eu_core", -46_300),
    ],
)
def test_real_graphs(shared_graph, name, least):
    graph = shared_graph(name)
    model = fit(graph)
    assert model.icl_ >= least
    assert model.icl_ == pytest.approx(
        reference.icl(graph.adjacency.toarray(), model.labels_)
    )
    assert model.results_["icl"].idxmax() == model.n_clusters_
    assert np.diff(model.lower_bounds_).min() >= 0


def test_only_degree_correction_finds_the_parties(shared_graph):
    graph = shared_graph("polblogs")
    plain, corrected = (
        adjusted_rand_score(
            graph.node_data["label"],
            fit(graph, n_clusters=2, degree_corrected=correct).labels_,
        )
        for correct in (False, True)
    )
    assert plain < 0.05
    assert corrected >= 0.79


@pytest.mark.parametrize("criterion", ["auto", "bic"])
@pytest.mark.parametrize(
    ("sizes", "rates", "draw"),
    [
        ([100] * 4, 0.02 + 0.2 * np.eye(4), {}),
        ([100] * 3, 0.2 - 0.19 * np.eye(3), {}),
        ([50, 250], [[0.5, 0.1], [0.1, 0.02]], {}),
        ([250, 80, 20], 0.02 + np.diag([0.1, 0.3, 0.7]), {}),
        ([100] * 3, 0.1 + (CYCLE - CYCLE.T) / 2, {"directed": True}),
        ([50] * 3, 2 + 1.5 * np.eye(3), {"poisson": True}),
        ([200] * 3, 0.01 + 0.1 * np.eye(3), {"tail": 2.5}),
        ([100] * 3, CYCLE, {"directed": True, "poisson": True, "tail": 2}),
    ],
)
def test_planted_blocks(sizes, rates, draw, criterion):
    ties, blocks = planted(sizes, rates, 0, **draw)
    model = fit(
        ties,
        criterion=criterion,
        distribution="poisson" if "poisson" in draw else "bernoulli",
        degree_corrected="tail" in draw,
    )
    sizes_found = np.bincount(model.labels_)
    if model.criterion_ == "mdl":  # An extreme hub is described more briefly alone.
        sizes_found = sizes_found[sizes_found > 1]
    assert len(sizes_found) == len(sizes)
    assert adjusted_rand_score(blocks, model.labels_) >= 0.95
    if "tail" not in draw:
        order = [np.bincount(model.labels_[blocks == k]).argmax() for k in set(blocks)]
        found = model.connectivity_[np.ix_(order, order)]
        np.testing.assert_allclose(found, rates, rtol=0.15, atol=0.01)


@pytest.mark.parametrize("degree", [2, 6, 60])
@pytest.mark.parametrize("degree_corrected", [False, True])
def test_random_graphs_have_one_block(degree, degree_corrected):
    for seed in range(3):
        ties, _ = communities(200, 1, degree, 1, seed)
        assert fit(ties, degree_corrected=degree_corrected).n_clusters_ == 1


@pytest.mark.parametrize(
    ("ties", "blocks", "parameters"),
    [
        (*communities(4000, 2, 5, 0.79, 0), {}),
        (*communities(4000, 2, 5, 0.21, 0), {"n_clusters": 2}),
        (*communities(4000, 2, 2.5, 0.79, 0, directed=True), {}),
        (*communities(4000, 2, 5, 0.79, 0, tail=4), {"degree_corrected": True}),
    ],
)
def test_faint_blocks_are_found_with_honest_confidence(ties, blocks, parameters):
    model = fit(ties, **parameters)
    assert (model.n_clusters_, model.criterion_) == (2, "bic")
    assert model.results_.loc[2, "method"] == "belief propagation"
    agreement = np.mean(model.labels_ == blocks)
    accuracy = max(agreement, 1 - agreement)
    assert accuracy > 0.75
    assert model.memberships_.max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)


def test_many_weak_blocks_are_not_lumped_together():
    ties, blocks = communities(10_000, 10, 20, 0.4, 0)
    model = fit(ties)
    assert model.n_clusters_ == 10
    assert adjusted_rand_score(blocks, model.labels_) > 0.8


@pytest.mark.parametrize(
    ("graph", "lumped"),
    [((3000, 12, 14, 0.395, 1), True), ((3000, 5, 8, 0.6, 11), False)],
)
def test_blocks_that_icl_barely_finds_are_found_with_honest_confidence(graph, lumped):
    ties, blocks = communities(*graph)
    by_icl = fit(ties, criterion="icl")
    assert by_icl.n_clusters_ > 1
    assert (by_icl.n_clusters_ < graph[1]) == lumped
    model = fit(ties)
    assert (model.n_clusters_, model.criterion_) == (graph[1], "bic")
    assert model.results_["bic"].idxmax() == model.n_clusters_
    table = confusion_matrix(blocks, model.labels_)
    accuracy = table[linear_sum_assignment(-table)].sum() / len(blocks)
    assert accuracy > 0.75
    assert model.memberships_.max(axis=1).mean() == pytest.approx(accuracy, abs=0.04)


def test_faint_blocks_that_differ_only_in_direction_are_found():
    cycle = np.roll(np.eye(3), 1, axis=1)
    ties, _ = planted([2000] * 3, 1e-3 + 8.5e-4 * (cycle - cycle.T), 0, directed=True)
    assert fit(ties).n_clusters_ == 3


def test_short_cycles_do_not_send_belief_propagation_through_dozens_of_blocks():
    model = fit(nx.watts_strogatz_graph(2000, 4, 0.3, seed=1))
    assert model.criterion_ == "bic"
    assert model.results_.query("method == 'belief propagation'").index.max() <= 20


def test_belief_propagation_keeps_to_its_budget(monkeypatch):
    ties, _ = communities(4000, 2, 5, 0.79, 0)
    monkeypatch.setattr(_faint_blocks, "LARGE_BUDGET", 4 * _faint_blocks.USUAL_SWEEPS)
    tried = fit(ties).results_.query("method == 'belief propagation'")
    assert tried.index.tolist() == [2]


def test_icl_alone_misses_faint_blocks(shared_graph):
    graph = shared_graph("planted_sbm/sparse10k")
    assert fit(graph, criterion="icl").n_clusters_ == 1
    for seed in range(3):
        model = fit(graph, random_state=seed)
        assert model.n_clusters_ == 2
        assert adjusted_rand_score(graph.node_data["label"], model.labels_) >= 0.28


@pytest.mark.parametrize("criterion", ["icl", "bic", "aic"])
def test_the_criterion_chooses_its_best_row(criterion):
    model = fit(nx.les_miserables_graph(), criterion=criterion)
    assert model.results_[criterion].idxmax() == model.n_clusters_
    assert model.results_.loc[model.n_clusters_, "icl"] == model.icl_


@pytest.mark.parametrize("degree_corrected", [False, True])
def test_two_triangles(degree_corrected):
    model = fit(TRIANGLES, n_clusters=2, degree_corrected=degree_corrected)
    np.testing.assert_array_equal(model.labels_, [0, 0, 0, 1, 1, 1])
    np.testing.assert_allclose(model.connectivity_, np.eye(2), atol=1e-9)


def test_weights_are_edges_unless_they_are_counts():
    karate = nx.karate_club_graph()
    assert fit(karate, n_clusters=1).connectivity_[0, 0] == pytest.approx(78 / 561)
    counts = {"n_clusters": 1, "distribution": "poisson"}
    with pytest.warns(UserWarning, match="overdispersed"):
        assert fit(karate, **counts).connectivity_[0, 0] == pytest.approx(231 / 561)
    ignored = fit(karate, weight=None, **counts)
    assert ignored.connectivity_[0, 0] == pytest.approx(78 / 561)


def test_labels_by_node():
    model = fit(nx.relabel_nodes(TRIANGLES, dict(enumerate("fedcba"))), n_clusters=2)
    assert model.labels_by_node_.to_dict() == dict(
        zip("fedcba", [0, 0, 0, 1, 1, 1], strict=True)
    )


@st.composite
def odd_graphs(draw):
    n_nodes = draw(st.integers(1, 14))
    makers = [nx.empty_graph, nx.complete_graph, nx.star_graph, nx.path_graph]
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    if draw(st.booleans()):
        graph = draw(st.sampled_from(makers))(n_nodes)
    else:
        directed = draw(st.booleans())
        graph = nx.gnp_random_graph(n_nodes, rng.random() ** 2, rng, directed)
    graph = nx.disjoint_union_all([graph] * draw(st.integers(1, 3)))
    graph.add_nodes_from(range(-draw(st.integers(0, 3)), 0))
    low, high = draw(st.sampled_from([(0, 0), (0, 2), (-12, 12), (11, 12)]))
    for *_, attributes in graph.edges(data=True):
        attributes["count"] = np.ceil(10 ** rng.uniform(low, high))
    return graph


@pytest.mark.parametrize("degree_corrected", [False, True])
@pytest.mark.parametrize("distribution", ["bernoulli", "poisson"])
@given(graph=odd_graphs(), data=st.data())
def test_odd_graphs_give_a_coherent_fit(graph, data, distribution, degree_corrected):
    fewest = data.draw(st.integers(1, min(len(graph), 6)))
    most = data.draw(st.integers(fewest, fewest + 4))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The counts are overdispersed")
        criterion = data.draw(st.sampled_from(["auto", "icl", "mdl", "bic", "aic"]))
        model = fit(
            graph,
            min_clusters=fewest,
            max_clusters=most,
            criterion=criterion,
            hierarchical=criterion == "mdl" and data.draw(st.booleans()),
            distribution=distribution,
            degree_corrected=degree_corrected,
            weight="count" if distribution == "poisson" else None,
        )
    sizes = np.bincount(model.labels_, minlength=model.n_clusters_)
    assert fewest <= model.n_clusters_ <= most
    assert sizes.all()
    assert (np.diff(sizes) <= 0).all()
    np.testing.assert_array_equal(model.memberships_.argmax(axis=1), model.labels_)
    np.testing.assert_allclose(model.memberships_.sum(axis=1), 1)
    np.testing.assert_allclose(model.proportions_.sum(), 1)
    assert model.sample().n_nodes == len(graph)
    for values in (
        model.connectivity_,
        model.degree_parameters_,
        model.results_[["icl", "bic", "aic"]].to_numpy(),
        model.predict_proba(graph),
        model.score(np.ones((1, len(graph)))),
        model.tie_probability(graph.edges),
    ):
        assert np.isfinite(values).all()


def test_unfinished_fits_say_so(monkeypatch):
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        assert not fit(nx.karate_club_graph(), n_clusters=3, max_iter=1).converged_
    monkeypatch.setattr(_options, "MAX_DENSE_BLOCKS", 2)
    with pytest.warns(ConvergenceWarning, match="limit of 2 blocks"):
        fit(communities(90, 3, 20, 0.95, 0)[0])


@pytest.mark.parametrize(
    ("X", "parameters", "message"),
    [
        (TRIANGLES, {"n_clusters": 7}, "n_clusters=7.*at most 6"),
        (TRIANGLES, {"min_clusters": 7}, "min_clusters=7.*at most 6"),
        (TRIANGLES, {"min_clusters": 3, "max_clusters": 2}, "above max_clusters"),
        (TRIANGLES, {"n_clusters": 5001}, "at most 5,000"),
        (TRIANGLES, {"n_clusters": (2, 2)}, "has one mode"),
        (WOMEN, {"n_clusters": (2, 15)}, "14 columns"),
        (WOMEN, {"n_clusters": 1}, "at least two blocks"),
        (WOMEN.to_directed(), {}, "directed=False"),
        (TRIANGLES, {"distribution": "lognormal"}, "no two of them differ"),
        (
            TRIANGLES,
            {"hierarchical": True, "criterion": "icl"},
            "hierarchical=True with crit",
        ),
        (
            TRIANGLES,
            {"criterion": "mdl", "distribution": "gaussian"},
            "'mdl' with distrib",
        ),
        (
            TRIANGLES,
            {"degree_corrected": True, "distribution": "gaussian"},
            "True with distrib",
        ),
        (
            TRIANGLES,
            {"degree_corrected": True, "covariates": ["x"]},
            "covariates with degree",
        ),
        (
            TRIANGLES,
            {"criterion": "bic", "covariates": ["x"]},
            "covariates with criterion",
        ),
        (
            [[0, 0.5], [0.5, 0]],
            {"distribution": "poisson"},
            "0.5 is not a whole.*lognormal",
        ),
        ([[0, -1], [-1, 0]], {"distribution": "poisson"}, "Negative values"),
        ([[0, 1e13], [1, 0]], {"distribution": "poisson"}, "limited to 1e"),
        ([[0, np.nan], [np.nan, 0]], {"hierarchical": True}, "unobserved pairs .NaN"),
        (pd.DataFrame(0.5 - np.eye(3) / 2), {}, "correlation matrix"),
    ],
)
def test_bad_input(X, parameters, message):
    with pytest.raises(ValueError, match=message):
        fit(X, **parameters)
