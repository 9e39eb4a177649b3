import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from skgraphstat import ChangeStatistics, Dyads, as_graph
from skgraphstat.ergm import edgecov, statistics
from skgraphstat.ergm._model import BoundERGM
from skgraphstat.ergm._network import as_network
from skgraphstat.ergm.kernels import _adjacency
from skgraphstat.ergm.terms._base import as_terms
from tests.ergm import slow
from tests.ergm.reference import R, prepare
from tests.ergm.terms.graphs import generate


@pytest.mark.parametrize("dataset", sorted({row[0] for row in R["statistics"]}))
def test_statistics_equal_rs(load_on_demand, dataset):
    graph = prepare(load_on_demand, dataset)
    for name, term, names, values in R["statistics"] + R["more_statistics"]:
        if name == dataset:
            found = statistics(graph, term)
            assert list(found.index) == names
            np.testing.assert_allclose(found, values, rtol=0, atol=1e-9, err_msg=term)


@pytest.mark.parametrize(("term", "state"), [("esp", 1), ("nsp", 0)])
def test_reciprocated_partners_follow_their_definition(term, state):
    # ergm 4.12.0 agrees only with cache.sp=FALSE: see statnet/ergm pull 656.
    graph = generate("directed")
    A = graph.adjacency.toarray()
    shared = ((A * A.T) @ (A * A.T))[(state == A) & ~np.eye(len(A), dtype=bool)]
    found = statistics(
        graph, f'{term}(0:2, "RTP") + gw{term}(log(2), TRUE, type="RTP")'
    )
    counts = [(shared == d).sum() for d in range(3)]
    np.testing.assert_allclose(found, [*counts, (2 - 2 * 0.5**shared).sum()])


def test_the_triples_of_one_level_are_those_among_its_nodes():
    # ergm 4.12.0 adds the triples among the other levels, and gives 36 and 9.
    graph = generate("directed")
    rows = (graph.node_data["g"] == "b").to_numpy()
    A = graph.adjacency.toarray()[np.ix_(rows, rows)]
    found = statistics(graph, 'ttriple("g", TRUE, "b") + ctriple("g", TRUE, "b")')
    assert found.tolist() == [(A @ A * A).sum(), np.trace(A @ A @ A) / 3] == [6, 1]


def test_textbook_degree_statistics(shared_graph):
    found = statistics(shared_graph("lazega"), "gwd(log(2), TRUE) + altkstar(3, TRUE)")
    np.testing.assert_allclose(found, [4.8363, 434.73], rtol=1e-4)


@given(
    n=st.sampled_from([3, 5, 8, 12]),
    density=st.floats(0, 1),
    directed=st.booleans(),
    bitsets=st.booleans(),
    seed=st.integers(0, 10**6),
)
def test_changes_are_differences_of_statistics(n, density, directed, bitsets, seed):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_adjacency, "MAX_BITSET_NODES", 100 * bitsets)
        check_against_definitions(
            slow.random_matrix(n, density, directed, seed), directed, 4
        )


@pytest.mark.parametrize(("n", "directed"), [(70, True), (270, False)])
def test_graphs_of_several_words(n, directed):
    check_against_definitions(
        slow.random_matrix(n, 6 / n, directed, 0).astype(float), directed, 1
    )


def check_against_definitions(A, directed, n_pairs):
    def expected(A):
        return np.hstack(list(slow.definitions(A, directed).values()))

    graph, formula = (
        slow.as_data(A, directed),
        " + ".join(slow.definitions(A, directed)),
    )
    np.testing.assert_allclose(statistics(graph, formula), expected(A), atol=1e-8)
    dyads = Dyads(graph)[:n_pairs]
    rows = ChangeStatistics(formula).fit(graph).transform(dyads)
    for (i, j), row in zip(dyads.pairs, rows, strict=True):
        cells = ([i], [j]) if directed else ([i, j], [j, i])
        tied, untied = A.copy(), A.copy()
        tied[cells], untied[cells] = 1, 0
        np.testing.assert_allclose(row, expected(tied) - expected(untied), atol=1e-8)


@pytest.mark.parametrize("directed", [False, True])
def test_several_graphs_sum(directed):
    matrices = [slow.random_matrix(n, 0.4, directed, n) for n in (5, 9, 7)]
    formula = " + ".join(slow.definitions(matrices[0], directed))
    graphs = [slow.as_data(A, directed) for A in matrices]
    expected = sum(statistics(graph, formula).to_numpy() for graph in graphs)
    np.testing.assert_allclose(statistics(graphs, formula), expected, atol=1e-9)


def test_many_common_neighbours_do_not_overflow():
    G = nx.complete_bipartite_graph(2, 300)
    G.add_edge(0, 1)
    matrix = nx.to_numpy_array(G).astype(np.uint8)
    assert statistics(matrix, "triangle + esp(300)").tolist() == [300, 1]


def test_pair_covariates_in_every_form():
    G = nx.path_graph("abc")
    matrix = np.array([[np.nan, 1, 10], [1, 7, 100], [10, 100, 0]])
    table = pd.DataFrame(matrix, list("abc"), list("abc")).iloc[::-1, [1, 0, 2]]
    for form in (matrix, sparse.csr_array(matrix), table):
        assert statistics(G, edgecov(form, name="d")).to_dict() == {"edgecov.d": 101}
    G.graph["d"] = matrix
    assert statistics(G, 'edgecov(d) + edgecov("d")').tolist() == [101, 101]
    with pytest.raises(ValueError, match="not symmetric"):
        statistics(G, edgecov(np.triu(matrix)))
    with pytest.raises(ValueError, match=r"shape \(3, 3\)"):
        statistics(G, edgecov(np.ones((2, 2))))


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([10, 9, 2], ["2", "9", "10"]),
        ([10.0, 9.5, 2.0], ["2", "9.5", "10"]),
        (["b", "C", "a"], ["a", "b", "C"]),
        ([True, False, True], ["FALSE", "TRUE"]),
        (pd.Categorical(["lo", "hi", "lo"], ["lo", "unused", "hi"]), ["lo", "hi"]),
    ],
)
def test_order_and_names_of_levels(values, labels):
    graph = as_graph(nx.path_graph(3), nodes=pd.DataFrame({"a": values}))
    found = statistics(graph, 'nodefactor("a", levels=TRUE)')
    assert list(found.index) == [f"nodefactor.a.{label}" for label in labels]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ('nodematch("Club")', "Did you mean 'club'"),
        ('nodecov("club")', "not a finite number.*nodefactor"),
        ('nodecov("age")', r"missing on 2 nodes.*\[3, 5\]"),
        ('nodefactor("club", levels=7)', r"positions.*I\(c"),
        ('nodefactor("club", levels="Oficer")', "Did you mean 'Officer'"),
        ("nodematch(club)", 'in quotes: "club"'),
        ("nodefactor(~age > 9)", "'age' is missing on 2 nodes"),
        ("nodecov(~log(agee))", "Did you mean 'age'"),
        ("nodecov(~club > 1)", "needs numbers, and not text"),
        ("b1degree(1)", "two-mode graphs"),
        ("edges:triangle", "only dyad-independent"),
        ("F(~edges, ~triangle)", "filter must be one dyad-independent"),
        ("cycle(9)", "past the limit"),
        ("mutual", "for directed graphs"),
        ("degree(-1)", "whole numbers"),
        ("gwesp(-1, fixed=TRUE)", "decay must be"),
        ("gwesp(fixed=TRUE)", "needs the decay to fix"),
        ('nodefactor("club", levels=0)', "positions from 1"),
        ("triadcensus(levels=-2)", "from 0 to 3"),
        ("nodecov(~factor(club) + 1)", "not text or a factor"),
        ("gwesp(fixed=FALSE)", "no value until"),
        ('gwesp(1, TRUE, type="TP")', "type must be"),
        ("edgecov(distance)", "no pair covariate 'distance'"),
        ("degree(0:999) + edges", "limit of 1,000"),
    ],
)
def test_faults_are_named(formula, message):
    G = nx.karate_club_graph()
    nx.set_node_attributes(G, {node: node for node in set(G) - {3, 5}}, "age")
    with pytest.raises(ValueError, match=message):
        statistics(G, formula)


@pytest.mark.parametrize(
    "term", ["gwesp", "gwdsp", "gwnsp", "gwdegree", "altkstar", "gwd"]
)
def test_a_decay_without_fixed_is_estimated_with_a_warning(term):
    network = as_network(nx.path_graph(4))
    with pytest.warns(UserWarning, match=rf"{term}\(0.5, fixed=TRUE\) to fix it"):
        model = BoundERGM.bind(as_terms(f"{term}(0.5)"), network)
    assert model.is_decay.tolist() == [False, True]
