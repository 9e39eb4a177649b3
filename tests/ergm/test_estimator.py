import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline

from skgraphstat import ChangeStatistics, Dyads, LogisticERGM, as_graph
from skgraphstat.ergm import edges, gwesp, statistics
from tests.common import EstimatorChecks
from tests.ergm import slow
from tests.ergm.reference import SLIDES

KARATE = nx.karate_club_graph()
CLOSURE = 'edges + nodematch("club") + gwesp(0.25, fixed=TRUE)'


# Half the pairs of so small a graph may have no estimate, which the fit says.
@pytest.mark.filterwarnings("ignore::UserWarning")
class TestMonteCarlo(EstimatorChecks):
    estimator = LogisticERGM(
        "edges + gwesp(0.2, TRUE)", effective_size=50, random_state=0
    )
    attributes = ("coef_", "stderr_", "loglik_")
    methods = ("predict_proba", "predict", "score")
    grid = {"method": ["auto", "mple"]}  # noqa: RUF012

    def data(self):
        return nx.gnm_random_graph(16, 30, seed=0), None

    def cv_data(self):
        return Dyads(self.data()[0]), None


class TestConstrained(TestMonteCarlo):
    estimator = LogisticERGM(
        "triangle + cycle(4)", constraints="degrees", effective_size=50, random_state=0
    )
    attributes, methods, grid = ("coef_", "stderr_"), (), {}


class TestPooledMPLE(EstimatorChecks):
    estimator = LogisticERGM("edges + mutual", "mple", random_state=0)
    attributes = ("coef_", "pseudo_loglik_")
    methods = ("predict_proba",)
    grid = {"alpha": [0, 1]}  # noqa: RUF012

    def data(self):
        return [nx.gnp_random_graph(9, 0.3, seed, True) for seed in range(4)], None


class TestChangeStatistics(EstimatorChecks):
    estimator = ChangeStatistics("edges + triangle + kstar(2)")
    attributes = ("term_names_",)
    methods = ("transform",)

    def data(self):
        return nx.gnm_random_graph(16, 30, seed=0), None


@pytest.fixture(scope="module")
def fitted():
    return LogisticERGM(CLOSURE, random_state=0).fit(KARATE)


def test_summary(fitted):
    table = fitted.summary(level=0.9)
    assert list(table.index) == list(fitted.term_names_)
    np.testing.assert_allclose(
        table["upper"] - table["estimate"], 1.644854 * fitted.stderr_, rtol=1e-6
    )
    np.testing.assert_allclose(table["z"], fitted.coef_ / fitted.stderr_)
    np.testing.assert_allclose(np.log(table["odds_ratio"]), fitted.coef_)
    assert fitted.bic_ - fitted.aic_ == pytest.approx(3 * (np.log(561) - 2))


def test_predictions_are_the_logistic_of_the_change(fitted):
    dyads = Dyads(KARATE)
    chances = fitted.predict_proba(dyads)
    rows = ChangeStatistics(CLOSURE).fit_transform(dyads)
    np.testing.assert_allclose(chances[:, 1], expit(rows @ fitted.coef_))
    np.testing.assert_array_equal(fitted.predict_proba(dyads[[7, 3]]), chances[[7, 3]])
    np.testing.assert_array_equal(fitted.predict(KARATE), chances.argmax(axis=1))
    assert fitted.score(dyads, dyads.ties) == pytest.approx(
        -log_loss(dyads.ties, chances)
    )
    with pytest.raises(ValueError, match="y must equal"):
        fitted.score(dyads, 1 - dyads.ties)


def test_another_graph_keeps_the_fitted_levels():
    model = LogisticERGM('edges + nodefactor("club")').fit(KARATE)
    officers = KARATE.subgraph([31, 32, 33, 29, 9]).copy()
    np.testing.assert_allclose(model.decision_function(officers), model.coef_ @ [1, 2])
    officers.nodes[9]["club"] = "Chess"
    with pytest.raises(ValueError, match="Chess"):
        model.predict(officers)


def test_samples_keep_labels_and_match_the_statistics(fitted):
    named = nx.relabel_nodes(KARATE, lambda node: f"n{node}")
    draws = fitted.sample(200, graph=named)
    pd.testing.assert_frame_equal(draws[0].node_data, as_graph(named).node_data)
    values = pd.DataFrame([statistics(draw, CLOSURE) for draw in draws])
    assert (abs(values.mean() - statistics(KARATE, CLOSURE)) < 0.3 * values.std()).all()
    assert abs(values["edges"].autocorr()) < 0.25


def test_sample_is_one_graph_without_a_count_and_a_list_with_one(fitted):
    (listed,) = fitted.sample(1, random_state=0)
    assert (fitted.sample(random_state=0).adjacency != listed.adjacency).nnz == 0


@pytest.mark.parametrize("start", [nx.empty_graph(150), nx.complete_graph(150)])
def test_sampling_from_given_coefficients_forgets_the_start(start):
    draws = LogisticERGM("edges").sample(
        20, coef={"edges": -2}, graph=start, random_state=0
    )
    counts = [draw.n_edges for draw in draws]
    assert np.mean(counts) == pytest.approx(11175 * expit(-2), abs=30)
    assert 17 < np.std(counts) < 60  # 34 for independent draws
    with pytest.raises(ValueError, match="coef must hold"):
        LogisticERGM("edges").sample(coef=[1, 2], graph=start)


def test_goodness_of_fit_counts_as_networkx_does(fitted):
    table = fitted.goodness_of_fit(50)
    observed = table["observed"]
    assert observed["degree"].tolist()[:18] == nx.degree_histogram(KARATE)
    shared = np.bincount(
        [len(set(KARATE[i]) & set(KARATE[j])) for i, j in KARATE.edges]
    )
    assert observed["esp"].tolist()[: len(shared)] == shared.tolist()
    lengths = np.bincount(
        nx.floyd_warshall_numpy(KARATE, weight=None).astype(int).ravel()
    )
    assert observed["distance"].tolist()[:5] == (lengths[1:] / 2).tolist()
    assert table.loc["distance", "mean"].sum() == pytest.approx(561)
    assert (table.loc["model", "pvalue"] > 0.3).all()
    assert table.loc[("degree", 17), "pvalue"] < 0.1  # the model has no hubs


def test_goodness_of_fit_of_directed_graphs_with_unobserved_pairs():
    A = slow.random_matrix(12, 0.2, True, 0).astype(float)
    A[0, 1:6] = np.nan
    model = LogisticERGM("edges + mutual", "mple", random_state=0).fit([A, A[:9, :9]])
    sums = model.goodness_of_fit(10).groupby("statistic")[["observed", "mean"]].sum()
    np.testing.assert_allclose(
        sums.loc[["idegree", "odegree", "distance"]].T, [[21, 21, 204]] * 2
    )
    assert [graph.n_nodes for graph in model.sample()] == [12, 9]


def test_grid_search_prefers_the_published_model(shared_graph):
    search = GridSearchCV(
        LogisticERGM(method="mple", random_state=0), {"formula": ["edges", SLIDES]}
    )
    assert search.fit(Dyads(shared_graph("lazega"))).best_params_ == {"formula": SLIDES}


def test_folds_average_to_the_whole_graphs_mple(shared_graph):
    dyads = Dyads(shared_graph("lazega"))
    model = LogisticERGM(SLIDES, "mple", random_state=0)
    folds = [model.fit(dyads[train]).coef_ for train, _ in KFold(5).split(dyads)]
    model.fit(dyads)
    assert (abs(np.mean(folds, axis=0) - model.coef_) < 0.5 * model.stderr_).all()


def test_held_out_ties_change_nothing():
    graph = as_graph(KARATE, weight=None)
    A = graph.adjacency.toarray()
    i, j = Dyads(graph)[450:].pairs.T
    A[i, j] = A[j, i] = 1 - A[i, j]
    views = Dyads(graph), Dyads(as_graph(A, nodes=graph.node_data))
    for method in ("mple", "auto"):
        model = LogisticERGM(CLOSURE, method, effective_size=50, random_state=0)
        np.testing.assert_array_equal(*(model.fit(v[:450]).coef_ for v in views))
    rows = (ChangeStatistics(CLOSURE).fit(v[:450]).transform(v) for v in views)
    np.testing.assert_array_equal(*rows)


def test_grid_search_tunes_a_decay():
    model = LogisticERGM(edges() + gwesp(0.5, fixed=True), "mple", random_state=0)
    search = GridSearchCV(
        model, {"formula__gwesp__decay": [0.1, 1]}, cv=3, scoring="roc_auc"
    )
    dyads = Dyads(KARATE)
    decay = search.fit(dyads, dyads.ties).best_params_["formula__gwesp__decay"]
    assert search.best_estimator_.term_names_[1] == f"gwesp.fixed.{decay}"


def test_change_statistics_feed_any_classifier():
    features = ChangeStatistics(CLOSURE).set_output(transform="pandas")
    pipeline = make_pipeline(features, HistGradientBoostingClassifier(max_iter=10))
    dyads = Dyads(KARATE)
    assert (
        cross_val_score(pipeline, dyads, dyads.ties, cv=3, scoring="roc_auc").mean()
        > 0.7
    )
    assert list(features.fit_transform(dyads)) == list(
        statistics(KARATE, CLOSURE).index
    )
    with pytest.raises(ValueError, match="not in the fitted graph"):
        features.transform(nx.path_graph("ab"))


def test_a_single_graph_cannot_be_cross_validated():
    with pytest.raises(TypeError, match="Dyads"):
        cross_val_score(LogisticERGM(), KARATE, error_score="raise")


@pytest.mark.parametrize(
    ("verbose", "slow_ties", "shown"), [(0, 79, False), (1, 79, True), (0, 78, True)]
)
def test_slow_standard_errors_show_progress(
    verbose, slow_ties, shown, monkeypatch, capsys
):
    monkeypatch.setattr("skgraphstat.ergm.estimation._mple._SLOW_TIES", slow_ties)
    model = LogisticERGM(CLOSURE, "mple", random_state=0, verbose=verbose).fit(KARATE)
    model._repr_html_()  # a notebook's display must not start the simulation
    assert "coef_" in dir(model)  # nor must tab completion
    assert not capsys.readouterr().err
    assert (model.stderr_ > 0).all()
    assert "stderr_" in dir(model)
    assert ("Simulating 400 graphs" in capsys.readouterr().err) == shown


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("triangle", "no triangles, so triangle is always 0"),
        ("N(~gwesp(0.5, fixed=TRUE))", "use gwb1dsp"),
        ('b1cov("size")', "such as b2cov"),
        ('nodefactor("size")', "such as b2cov"),
    ],
)
def test_terms_that_two_modes_rule_out_are_named(terms, message):
    cells = pd.DataFrame([[1, 0, 1], [0, 1, 1]], [*"ab"], [*"xyz"])
    roster = pd.DataFrame({"size": [1, 2, 3]}, [*"xyz"])
    graph = as_graph(cells, bipartite=True, nodes=roster)
    with pytest.raises(ValueError, match=message):
        LogisticERGM(f"edges + {terms}").fit(graph)


def test_a_long_list_of_separated_terms_is_abridged():
    graph = nx.gnp_random_graph(30, 0.4, seed=0, directed=True)
    graph.remove_edges_from(list(graph.in_edges(0)))  # the reference level
    with pytest.raises(ValueError, match=r"'receiver4', 25 more, 'receiver30'\] is"):
        LogisticERGM("edges + sender + receiver").fit(graph)


def test_a_table_of_change_statistics_never_takes_the_index_of_the_graphs():
    features = ChangeStatistics().set_output(transform="pandas")
    edge_list = nx.to_pandas_edgelist(nx.path_graph(5))
    assert features.fit_transform(edge_list).index.equals(pd.RangeIndex(10))
    graphs = pd.Series({"a": nx.path_graph(4), "b": nx.path_graph(3)})
    assert features.fit(graphs).transform(graphs).index.equals(pd.RangeIndex(9))


def test_sociality_refuses_levels_without_an_attribute():
    with pytest.raises(ValueError, match="To pick nodes, use nodes"):
        statistics(KARATE, "sociality(levels=1)")
