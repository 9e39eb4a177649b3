import pickle
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from skgraphstat import LogisticERGM, as_graph
from skgraphstat.ergm import F, N, Sum, edgecov, edges, gwesp, nodematch, statistics
from skgraphstat.ergm._model import BoundERGM
from skgraphstat.ergm._network import as_network
from skgraphstat.ergm.kernels import _adjacency
from skgraphstat.ergm.kernels._change import scan_pairs
from skgraphstat.ergm.kernels._metropolis import run_chain
from skgraphstat.ergm.kernels._views import TieView
from skgraphstat.ergm.terms._base import as_terms
from skgraphstat.ergm.terms._compose import in_view
from tests.ergm import slow
from tests.ergm.terms.graphs import generate, graphs_of


@pytest.mark.parametrize("directed", [False, True])
def test_a_filter_gives_the_definitions_on_the_subgraph(directed):
    A, group = slow.random_matrix(12, 0.6, directed, 0), slow.group(12)
    expected = slow.definitions(A * (group[:, None] != group), directed)
    formula = f'F(~{" + ".join(expected)}, ~!nodematch("g"))'
    found = statistics(slow.as_data(A, directed), formula)
    np.testing.assert_allclose(found, np.hstack(list(expected.values())), atol=1e-9)


@pytest.mark.parametrize("bitsets", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_a_view_with_a_base_is_the_union(directed, bitsets, monkeypatch):
    monkeypatch.setattr(_adjacency, "MAX_BITSET_NODES", 100 * bitsets)
    before, now = (slow.random_matrix(11, 0.3, directed, seed) for seed in (0, 1))
    formula = " + ".join(slow.definitions(now, directed))
    formula += ' + F(~triangle + cycle(4), ~!nodematch("g"))'
    model = BoundERGM.bind(as_terms(formula), as_network(slow.as_data(now, directed)))
    base = as_network(slow.as_data(before, directed)).edges
    view = TieView(np.zeros(11, dtype=int), np.ones((1, 1), bool), base, base)
    parts = tuple(in_view(part, view, model.network) for part in model.parts)
    found = replace(model, parts=parts).load(model.network.edges).statistics
    expected = statistics(slow.as_data(before | now, directed), formula)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_sparse_filter_and_many_levels_list_their_pairs():
    G = nx.gnp_random_graph(600, 0.3, seed=0)
    nx.set_node_attributes(G, {node: node // 3 for node in G}, "home")
    inner = nx.Graph([(i, j) for i, j in G.edges if i // 3 == j // 3])
    expected = [len(inner.edges), sum(nx.triangles(inner).values()) / 3]
    same = sparse.csr_array(sparse.block_diag([np.ones((3, 3))] * 200))
    for term in nodematch("home"), edgecov(same):
        assert statistics(G, F("edges + triangle", term)).tolist() == expected
    model = LogisticERGM('edges + nodematch("home")').fit(G)
    inside, outside = expected[0], len(G.edges) - expected[0]
    odds = outside / (600 * 597 / 2 - outside), inside / (600 - inside)
    np.testing.assert_allclose(np.cumsum(model.coef_), np.log(odds), atol=1e-6)


def test_a_fit_with_operators_equals_the_exact_mle():
    graphs, group = slow.all_graphs(6, False), slow.group(6)
    across = graphs * (group[:, None] != group)
    ties, stars = graphs.sum(axis=(1, 2)) / 2, (graphs.sum(axis=1) ** 2).sum(axis=1) / 2
    closed = (across @ across * across).sum(axis=(1, 2)) / 6
    table = np.column_stack([ties, closed, (stars - ties) / 4 + ties])
    observed = nx.to_numpy_array(
        nx.Graph([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (0, 3)])
    )
    seen = (graphs == observed).all(axis=(1, 2))
    theta, stderr, _ = slow.exact_mle(table, [seen])
    formula = (
        'edges + F(~triangle, ~!nodematch("g")) + Sum(c(0.25 ~ kstar(2), ~edges), "s")'
    )
    model = LogisticERGM(formula, random_state=0).fit(slow.as_data(observed, False))
    assert (abs(model.coef_ - theta) < 0.15 * stderr).all()
    limits = [str(signature[3]) for signature in run_chain.signatures]
    assert len(scan_pairs.signatures) == limits.count("none") == 1 and len(limits) <= 2


@pytest.mark.filterwarnings("ignore:.*end of their range")
def test_a_decay_is_estimated_inside_an_operator():
    graph = as_graph(nx.karate_club_graph(), weight=None)
    plain = LogisticERGM("edges + gwesp", "mple").fit(graph)
    for formula in "N(~edges + gwesp)", "F(~edges + gwesp, ~edges)":
        model = LogisticERGM(formula, "mple").fit(graph)
        np.testing.assert_allclose(model.coef_, plain.coef_, rtol=1e-6)
    with pytest.raises(ValueError, match="estimated decay"):
        LogisticERGM("edges + N(~gwesp, ~0 + log(n))", "mple").fit(graph)


def test_operators_as_objects_equal_their_text():
    graphs = graphs_of("several")
    objects = N(edges() + gwesp(0.5, fixed=True), "~log(n)", subset="~even")
    objects += F("triangle", nodematch("h")) + Sum([(2, edges())], "twice")
    text = "N(~edges + gwesp(0.5, TRUE), ~log(n), subset=~even)"
    text += ' + F(~triangle, ~nodematch("h")) + Sum(2 ~ edges, "twice")'
    assert statistics(graphs, objects).equals(statistics(graphs, text))


def test_graph_level_predictors_keep_their_levels_and_survive_a_pickle():
    graphs = graphs_of("several")
    formula = "N(~edges, ~site + scale(z)) + F(~edges, ~nodematch('h'))"
    model = pickle.loads(pickle.dumps(LogisticERGM(formula).fit(graphs)))
    last = model.decision_function(graphs[-1])
    np.testing.assert_allclose(last, model.decision_function(graphs)[-len(last) :])


def test_an_offset_of_n_is_added_to_the_coefficient():
    graph = generate("undirected")
    plain = LogisticERGM("edges").fit(graph)
    model = LogisticERGM("N(~edges, ~offset(-log(n)))").fit(graph)
    np.testing.assert_allclose(model.coef_, [plain.coef_[0] + np.log(17), 1])


def test_operators_nest_up_to_the_limit():
    formula = "N(~" * 24 + "edges" + ")" * 24
    assert statistics(nx.path_graph(3), formula).tolist() == [2]


def test_each_offset_of_n_follows_its_statistic():
    graphs = graphs_of("several")
    model = LogisticERGM('N(~edges + nodefactor("g"), offset=~n)').fit(graphs)
    fixed = 'N(~offset(edges, 1) + offset(nodefactor("g"), 1), ~0 + n)'
    apart = LogisticERGM(f'edges + nodefactor("g") + {fixed}').fit(graphs)
    np.testing.assert_allclose(model.coef_[::2], apart.coef_[:3])
    assert model.coef_[1::2].tolist() == [1, 1, 1]
    names = list(model.summary().index)
    assert names[1::2] == ["offset1", "offset2", "offset3"]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("N(~edges, ~sight)", "graph 0 has no value 'sight'. Did you mean 'site'"),
        ("N(~edges, ~n^2)", r"write I\(n\^2\)"),
        ("N(~edges, ~log(n - 4))", "not a finite number for graph 0"),
        ("N(~edges, ~factor(site, c('p', 'q')))", "one value for each graph"),
        ("N(~edges, subset=~n)", "must be a condition"),
        ("Sum(c(~edges, ~degree(1:2)), 'a')", "equally many"),
    ],
)
def test_faults_are_named(formula, message):
    with pytest.raises(ValueError, match=message):
        statistics(graphs_of("several"), formula)


def test_households_equal_ergm_multi(shared_data):
    nodes = pd.read_csv(shared_data / "households/nodes.csv", index_col="id")
    ties = nx.Graph(pd.read_csv(shared_data / "households/edges.csv").values.tolist())
    graphs = []
    for _, members in nodes.groupby("household"):
        G = nx.Graph(weekday=members["weekday"].iloc[0])
        G.add_nodes_from(members.to_dict("index").items())
        G.add_edges_from(ties.subgraph(G).edges)
        graphs.append(G)
    formula = """N(~edges, ~log(n) + weekday)
        + N(~nodematch("role") + nodefactor("role", levels="Mother"))"""
    model = LogisticERGM(formula).fit(graphs)
    expected = [3.86560, -0.53970, -0.67770, -0.81182, 0.62835]
    np.testing.assert_allclose(model.coef_, expected, atol=1e-4)
    expected = [0.69583, 0.44301, 0.22076, 0.20705, 0.22817]
    np.testing.assert_allclose(model.stderr_, expected, atol=1e-3)
