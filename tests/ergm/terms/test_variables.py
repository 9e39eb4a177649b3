import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from skgraphstat import ChangeStatistics, Dyads, LogisticERGM, as_graph
from skgraphstat.ergm import edgecov, edges, statistics
from tests.ergm.terms.graphs import generate, graphs_of

DISTANCE = np.array([[0, 1, 10], [1, 0, 100], [10, 100, 0]])


def test_names_come_from_variables_and_then_from_the_graph():
    G = nx.karate_club_graph()
    expected = statistics(G, 'gwesp(0.5, TRUE) + degree(1:3) + nodematch("club")')
    formula = "gwesp(decay / 2, TRUE) + degree(1:d$most[[k]]) + nodematch(which)"
    G.graph.update(decay=1, which="size")
    variables = {"d": {"most": [9, 3]}, "k": 2, "which": "club", "unused": nx}
    assert statistics(G, formula, variables=variables).equals(expected)
    with pytest.raises(TypeError, match="variables must be a dict"):
        statistics(G, formula, variables=[1])


def test_an_expression_takes_attributes_series_and_numbers():
    G = nx.path_graph("abc")
    nx.set_node_attributes(G, {"a": 1, "b": 2, "c": 4}, "age")
    variables = {"wage": pd.Series({"c": 100, "b": 10, "a": 1}), "least": 2, "age": 0}
    found = statistics(G, "nodecov(~wage * (age >= least))", variables=variables)
    assert found.to_dict() == {"nodecov.wage*(age>=least)": 120}


def covariate_forms():
    graph = nx.Graph()
    graph.add_weighted_edges_from(
        [("c", "b", 100), ("a", "c", 10), ("b", "a", 1)], "km"
    )
    graph.add_edge("a", "elsewhere", km=5)
    table = pd.DataFrame(DISTANCE, list("abc"), list("abc")).iloc[::-1, [1, 0, 2]]
    return [DISTANCE, DISTANCE.tolist(), sparse.csr_array(DISTANCE), table, graph]


@pytest.mark.parametrize("form", covariate_forms(), ids=lambda x: type(x).__name__)
@pytest.mark.parametrize("is_stored", [False, True])
def test_a_covariate_is_aligned_by_label(form, is_stored):
    G, variables = nx.path_graph("abc"), {"d": form}
    if is_stored:
        G.graph, variables = variables, None
    found = statistics(
        G, 'edgecov(d, "km") + edgecov(d > 5, "km")', variables=variables
    )
    assert found.tolist() == [101, 1]


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize(
    ("form", "message"),
    [
        (np.ones((4, 4)), r"has shape \(4, 4\).*shape \(3, 3\)"),
        (nx.path_graph("ab"), r"lacks \['c'\]"),
        (nx.Graph([("a", "b", {"weight": 2}), ("b", "c")]), 'attrname="weight"'),
    ],
)
def test_a_covariate_that_does_not_fit_is_called_that(form, message, is_stored):
    G = nx.path_graph("abc")
    G.graph.update({"d": form} if is_stored else {})
    with pytest.raises(ValueError, match=message):
        statistics(G, "edgecov(d)", variables=None if is_stored else {"d": form})


def test_a_two_mode_covariate_and_attributes_of_one_mode():
    G = nx.Graph()
    G.add_nodes_from([("x", {"bipartite": 1}), ("a", {"bipartite": 0, "age": 20})])
    G.add_nodes_from([("y", {"bipartite": 1}), ("b", {"bipartite": 0, "age": 40})])
    G.add_node("z", bipartite=1)
    G.add_edges_from(["ax", "az", "by"])
    table = pd.DataFrame([[1, 2, 4], [8, 16, 32]], list("ab"), list("xyz"))
    for form in table.iloc[::-1], table.T, table.to_numpy():
        assert statistics(G, edgecov(form)).item() == 21
        G.graph["d"] = form
        assert statistics(G, "edgecov(d)").item() == 21
    found = statistics(G, "b1cov(~age - mean(age)) + b1factor('age') + b2sociality")
    assert found.to_dict() == {
        "b1cov.age-mean(age)": -10,
        "b1factor.age.40": 1,
        "b2sociality4": 1,
        "b2sociality5": 1,
    }


@pytest.mark.parametrize("is_named", [False, True])
def test_a_fitted_model_keeps_its_own_labelled_copy_of_an_array(is_named):
    G = nx.karate_club_graph()
    matrix = np.add.outer(np.arange(34.0), np.arange(34.0)) % 5
    formula = "edges + edgecov(W)" if is_named else edges() + edgecov(matrix)
    model = LogisticERGM(formula, variables={"W": matrix}).fit(G)
    pairs = [(0, 1), (3, 33), (20, 7)]
    expected = model.decision_function(Dyads(G, pairs=pairs))
    matrix[:] = 0
    shuffled = nx.Graph()
    shuffled.add_nodes_from(np.random.default_rng(0).permutation(34).tolist())
    shuffled.add_edges_from(G.edges)
    for fitted in model, pickle.loads(pickle.dumps(model)):
        found = fitted.decision_function(Dyads(shuffled, pairs=pairs))
        np.testing.assert_allclose(found, expected)
    with pytest.raises(ValueError, match="fitted graph's nodes"):
        model.decision_function(nx.relabel_nodes(G, lambda node: f"n{node}"))


def test_statistics_mean_the_same_on_another_graph():
    graph = generate("undirected")
    formula = """edges + nodefactor("g", levels=-LARGEST) + nodecov(~scale(x))
        + nodecov(~h == max(h)) + absdiffcat("x", levels=1:2) + sociality(nodes=2:3)
        + absdiff(~as.numeric(factor(x))) + edgecov(W > mean(W))"""
    model = LogisticERGM(formula).fit(graph)
    rows, pairs = np.array([12, 7, 2, 1, 0]), [(7, 2), (1, 12), (0, 2)]
    found = model.decision_function(Dyads(graph[np.ix_(rows, rows)], pairs=pairs))
    np.testing.assert_allclose(
        found, model.decision_function(Dyads(graph, pairs=pairs))
    )


def test_a_summary_of_a_covariate_is_over_all_graphs_and_between_modes():
    graphs = graphs_of("several")
    mean = np.concatenate([g.pair_data["W"].ravel() for g in graphs]).mean()
    found = statistics(graphs, "edgecov(W - mean(W)) + edgecov(W) + edges")
    assert found.iloc[0] == pytest.approx(found.iloc[1] - mean * found.iloc[2])
    graph = as_graph(np.eye(2, 3), bipartite=True)
    variables = {"W": np.array([[5, 6, 7], [8, 9, 10]])}
    assert statistics(graph, "edgecov(W - min(W))", variables=variables).item() == 4


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("gaps > 5", "gaps has missing entries"),
        ("sparse_gaps > 5", "sparse_gaps has missing entries"),
        ("scale(d)", "each column apart"),
        ("d * 1:3", "combines values of the shapes"),
    ],
)
def test_arithmetic_that_would_mislead_is_refused(expression, message):
    gaps = np.where(DISTANCE == 10, np.nan, DISTANCE)
    variables = {"d": DISTANCE, "gaps": gaps, "sparse_gaps": sparse.csr_array(gaps)}
    with pytest.raises(ValueError, match=message):
        statistics(nx.path_graph(3), f"edgecov({expression})", variables=variables)


def test_a_categorical_variable_keeps_its_order():
    pay = pd.Series(pd.Categorical(["low", "high", "low"], ["low", "high"]))
    found = statistics(nx.path_graph(3), "nodefactor(~pay)", variables={"pay": pay})
    assert found.to_dict() == {"nodefactor.pay.high": 2}


def test_a_single_offset_is_recycled():
    graph = generate("undirected")
    given = LogisticERGM('edges + offset(nodefactor("g"))', offset_coef=-1).fit(graph)
    inline = LogisticERGM('edges + offset(nodefactor("g"), -1)').fit(graph)
    assert given.coef_.tolist() == inline.coef_.tolist()
    assert given.coef_[1:].tolist() == [-1, -1]


def test_the_transformer_takes_variables():
    features = ChangeStatistics("edgecov(d)", variables={"d": DISTANCE})
    rows = features.fit_transform(as_graph(nx.path_graph(3)))
    assert sorted(rows.ravel()) == [1, 10, 100]


@pytest.mark.parametrize("kind", ["undirected", "several"])
def test_each_draw_can_have_its_own_row(kind):
    formula = 'edges + nodefactor("g") + triangle'
    draws = LogisticERGM(random_state=0).fit(graphs_of(kind)).sample(3)
    table = statistics(draws, formula, each=True)
    assert table.to_dict("records") == [statistics(x, formula).to_dict() for x in draws]
    assert table.sum().equals(statistics(draws, formula))
