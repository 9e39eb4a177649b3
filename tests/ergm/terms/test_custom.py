import pickle

import networkx as nx
import numpy as np
import pytest

from skgraphstat import ChangeStatistics, LogisticERGM
from skgraphstat.ergm import change_statistic, edges, statistics
from skgraphstat.ergm.terms._base import REGISTRY
from tests.ergm import slow

GRAPH = slow.as_data(slow.random_matrix(14, 0.25, True, 0), True)


@pytest.fixture(scope="module", autouse=True)
def term():
    @change_statistic(directed=True)
    def mixture(graph, i, j, x, weight=2.0):
        cycles = 0
        for k in graph.neighbors(j):
            cycles += graph.has_edge(k, i)
        return cycles + weight * graph.in_degree(j) + x[i]

    known = dict(REGISTRY)
    yield mixture
    REGISTRY.clear()
    REGISTRY.update({name: cls for name, cls in known.items() if name != "mixture"})


def test_a_users_term_equals_the_built_in_ones(term):
    built_in, weights = "ctriple + istar(2) + nodeocov('x')", [1, 2, 1]
    found = statistics(GRAPH, "mixture('x')")
    assert found["mixture.x.2"] == pytest.approx(statistics(GRAPH, built_in) @ weights)
    rows = ChangeStatistics(term("x")).fit_transform(GRAPH)[:, 0]
    np.testing.assert_allclose(
        rows, ChangeStatistics(built_in).fit_transform(GRAPH) @ weights
    )


def test_a_users_term_can_be_fitted_and_sampled(term):
    formula = edges() + term("x", 0)
    model = LogisticERGM(formula, effective_size=200, random_state=0, n_jobs=2).fit(
        GRAPH
    )
    table = model.goodness_of_fit().loc["model"]
    assert (abs(table["mean"] - table["observed"]) < 0.4 * table["std"]).all()


def test_users_terms_travel_with_the_estimator(term, monkeypatch):
    expected = LogisticERGM("edges + mixture('x')", "mple").fit(GRAPH)
    blank, fitted = pickle.dumps(LogisticERGM(method="mple")), pickle.dumps(expected)
    monkeypatch.delitem(REGISTRY, "mixture")  # as in a worker process
    model = pickle.loads(blank).set_params(formula="edges + mixture('x')").fit(GRAPH)
    np.testing.assert_array_equal(model.coef_, expected.coef_)
    assert pickle.loads(fitted).score(GRAPH) == expected.score(GRAPH)


def test_faults_in_a_users_term_are_named():
    @change_statistic
    def outside(graph, i, j):
        return graph.degree(i + 1000)

    @change_statistic
    def untyped(graph, i, j):
        return nx.degree(graph, i)

    with pytest.raises(ValueError, match=r"outside.*raised an error"):
        statistics(GRAPH, outside)
    with pytest.raises(TypeError, match="untyped could not be compiled"):
        statistics(GRAPH, untyped)
    with pytest.raises(ValueError, match="built-in"):

        @change_statistic
        def triangle(graph, i, j):
            return 0
