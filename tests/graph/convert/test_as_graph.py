import copy
import pickle
import warnings
from collections import defaultdict

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from skgraphstat import CorrelationNetwork, as_graph
from skgraphstat.graph.convert._assemble import _stable_sort
from skgraphstat.graph.convert.tables import _integer_ids
from tests.common import assert_same
from tests.graph.helpers import (
    assert_same_graph,
    assert_well_formed,
    edge_weights,
    pairs,
)


def edge_list(*rows):
    return pd.DataFrame(rows, columns=["source", "target", "weight"][: len(rows[0])])


@st.composite
def matrices(draw, values=(0, 0, 1, 2.5, -3)):
    n = draw(st.integers(1, 7))
    matrix = draw(arrays(float, (n, n), elements=st.sampled_from(values)))
    np.fill_diagonal(matrix, 0)
    return np.triu(matrix) + np.triu(matrix).T if draw(st.booleans()) else matrix


@given(
    matrices(), st.sampled_from([None, True, False]), st.sampled_from(["weight", None])
)
def test_every_container_gives_one_graph(matrix, directed, weight):
    asymmetric = bool((matrix != matrix.T).any())
    G = nx.from_numpy_array(matrix, create_using=nx.DiGraph if asymmetric else nx.Graph)
    expected = as_graph(matrix, directed=directed, weight=weight)
    assert expected.directed == (asymmetric if directed is None else directed)
    if directed is not False and weight:
        assert (expected.adjacency.toarray() == matrix).all()
    formats = ("csr", "csc", "coo", "lil", "dok", "bsr", "dia")
    for form in [
        *(sparse.csr_array(matrix).asformat(name) for name in formats),
        sparse.csr_matrix(matrix),
        np.asfortranarray(matrix),
        matrix.astype(np.float32),
        matrix.tolist(),
        pd.DataFrame(matrix),
        G,
        igraph.Graph.from_networkx(G),
        as_graph(G),
    ]:
        graph = as_graph(form, directed=directed, weight=weight)
        assert_same_graph(graph, expected)
    rows, columns = matrix.nonzero()
    table = pd.DataFrame({"from": rows, "to": columns, "Weight": matrix[rows, columns]})
    graph = as_graph(table, nodes=list(G), directed=expected.directed, weight=weight)
    assert_same_graph(graph, expected)


@given(matrices((0, 0, 1, 2.5, np.nan)))
def test_networkx_round_trip_keeps_unobserved_pairs(matrix):
    graph = as_graph(matrix)
    gaps = np.isnan(matrix) if graph.directed else np.triu(np.isnan(matrix))
    assert graph.unobserved.tolist() == np.argwhere(gaps).tolist()
    assert (graph.adjacency.toarray() == np.nan_to_num(matrix)).all()
    assert_same_graph(as_graph(graph.to_networkx()), graph)
    assert_same_graph(as_graph(sparse.coo_array(matrix)), graph)
    assert_same_graph(
        as_graph(graph.to_networkx(), weight=None), as_graph(graph, weight=None)
    )


@given(
    st.lists(st.tuples(*[st.integers(0, 4)] * 2, st.integers(1, 2)), min_size=1),
    st.booleans(),
)
def test_repeats_against_plain_code(rows, directed):
    arcs = defaultdict(int)
    for source, target, weight in rows:
        if source != target:
            arcs[source, target] += weight
    expected = dict(arcs)
    if not directed:
        flows = any(arcs.get((b, a), w) != w for (a, b), w in arcs.items())
        expected = {
            frozenset((a, b)): w + flows * arcs.get((b, a), 0)
            for (a, b), w in arcs.items()
        }
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Dropped")
        table = edge_list(*rows)
        assert edge_weights(as_graph(table, directed=directed)) == expected
        plain = as_graph(table.iloc[:, :2], directed=directed)
    assert edge_weights(plain) == dict.fromkeys(expected, 1)


@pytest.mark.parametrize("n_bits", [5, 40, 62])
def test_long_stable_sort(n_bits):
    rng = np.random.default_rng(0)
    keys = rng.choice(rng.integers(2**n_bits - 4, size=300), 5000) + rng.integers(
        4, size=5000
    )
    ordered, order = _stable_sort(keys.copy())
    assert (order == np.argsort(keys, kind="stable")).all()
    assert (ordered == keys[order]).all()


@pytest.mark.parametrize("spread", [1, 3, 10**9])
def test_long_edge_list_against_scipy(spread, monkeypatch):
    monkeypatch.setattr(_integer_ids, "MIN_HASHED_EDGES", 0)
    monkeypatch.setattr(_integer_ids, "BLOCK", 64)
    rng = np.random.default_rng(0)
    sources = rng.integers(500, size=20_000)
    targets = (sources + rng.integers(1, 500, size=20_000)) % 500
    weights = rng.integers(1, 9, size=20_000)
    ends = {"source": sources * spread, "target": targets * spread}
    table = pd.DataFrame(ends | {"weight": weights, "row": np.arange(20_000)})
    graph = as_graph(table, directed=False)
    matrix = sparse.csr_array((weights, (sources, targets)))
    assert_well_formed(graph)
    assert (graph.adjacency != matrix + matrix.T).nnz == 0
    assert graph.nodes.tolist() == [spread * i for i in range(500)]
    keys = np.minimum(sources, targets) * 500 + np.maximum(sources, targets)
    assert (graph.edge_data["row"] == np.unique(keys, return_index=True)[1]).all()


def test_graph_data_is_returned_as_it_is():
    graph = as_graph(nx.karate_club_graph())
    assert as_graph(graph) is graph
    assert as_graph(graph, directed=False) is graph
    assert as_graph(graph, weight=None).adjacency.sum() == 2 * 78
    assert_same_graph(pickle.loads(pickle.dumps(graph)), graph)


def test_networkx_keeps_order_attributes_and_covariates():
    G = nx.Graph(distance=np.arange(9).reshape(3, 3), name="toy", other=np.ones(2))
    G.add_nodes_from([("z", {"age": 3, "pos": [0, 1]}), ((0, 1), {"age": 4}), 7])
    G.add_edge(7, "z", weight=2, kind="kin", since=1990)
    G.add_edge((0, 1), 7, tags=["a", "b"])
    graph = as_graph(G)
    assert graph.nodes.tolist() == ["z", (0, 1), 7]
    assert list(graph.pair_data) == ["distance"]
    back = graph.to_networkx()
    assert list(back.nodes(data=True)) == list(G.nodes(data=True))
    assert back.edges[7, "z"] == {"weight": 2, "kind": "kin", "since": 1990}
    assert back.edges[7, (0, 1)] == {"weight": 1, "tags": ["a", "b"]}
    G.graph["distance"][0, 1] = 99
    assert graph.pair_data["distance"][0, 1] == 1


def test_a_labelled_covariate_is_aligned():
    G = nx.path_graph("abc")
    G.graph["gap"] = pd.DataFrame(np.arange(9).reshape(3, 3), list("cba"), list("abc"))
    assert as_graph(G).pair_data["gap"][:, 0].tolist() == [6, 3, 0]
    G.add_node("d")
    G.graph["gap"] = pd.DataFrame(np.eye(4), list("abcx"), list("abcx"))
    with pytest.raises(ValueError, match=r"'gap'.*'d'"):
        as_graph(G)


def test_views_and_multigraphs():
    G = nx.karate_club_graph()
    view = G.subgraph(range(3, 20))
    assert_same_graph(as_graph(view), as_graph(view.copy()))
    multi = nx.MultiGraph([(0, 1), (1, 0), (1, 2)])
    assert edge_weights(as_graph(multi)) == pairs((0, 1), (1, 2))
    nx.set_edge_attributes(multi, 2, "weight")
    assert edge_weights(as_graph(multi)) == pairs((0, 1, 4), (1, 2, 2))
    assert set(edge_weights(as_graph(multi, directed=True)).values()) == {4, 2}


def test_igraph_names_are_labels():
    G = igraph.Graph.TupleList([("b", "a", 2.0), ("a", "c", 3.0)], weights=True)
    assert edge_weights(as_graph(G)) == pairs(("b", "a", 2), ("a", "c", 3))


def test_another_attribute_as_weight():
    table = edge_list((0, 1, 5), (1, 2, 5)).assign(r=[0.5, -0.25])
    G = nx.from_pandas_edgelist(table, edge_attr=True)
    for form in (table, G, as_graph(G), as_graph(G, weight="r")):
        graph = as_graph(form, weight="r")
        assert edge_weights(graph) == pairs((0, 1, 0.5), (1, 2, -0.25))
        with pytest.raises(ValueError, match=r"weight='rr'.*'r'"):
            as_graph(form, weight="rr")


@pytest.mark.parametrize(
    "convert",
    [
        lambda G: G,
        nx.to_numpy_array,
        nx.to_scipy_sparse_array,
        nx.to_pandas_edgelist,
        igraph.Graph.from_networkx,
    ],
)
def test_loops_give_one_warning_and_input_is_unchanged(convert):
    X = convert(nx.Graph([(0, 0), (0, 1), (1, 1), (1, 2)]))
    before = copy.deepcopy(X)
    with pytest.warns(UserWarning, match="2 self-loops") as caught:
        graph = as_graph(X)
    assert edge_weights(graph) == pairs((0, 1), (1, 2))
    assert [warning.filename for warning in caught] == [__file__]
    assert_same(X, before)


def test_the_graph_shares_no_memory_with_its_input():
    dense = np.array([[0, 2.0], [2.0, 0]])
    stored, table = sparse.csr_array(dense), edge_list((0, 1, 2.0)).assign(x=[1.0])
    graphs = [as_graph(X) for X in (dense, stored, table)]
    dense[:], stored.data[:], table.iloc[0, 2:] = 9, 9, 9
    assert [edge_weights(graph) for graph in graphs] == [pairs((0, 1, 2))] * 3
    assert graphs[2].edge_data["x"].tolist() == [1]


def test_small_types_do_not_overflow():
    matrix = nx.to_numpy_array(nx.complete_bipartite_graph(2, 300))
    for dtype in (np.uint8, bool):
        adjacency = as_graph(matrix.astype(dtype)).adjacency
        assert (adjacency @ adjacency)[0, 1] == 300
    entries = np.full(2, 200, np.uint8), ([0, 0], [1, 1])
    repeated = sparse.coo_array(entries, shape=(2, 2))
    assert edge_weights(as_graph(repeated)) == {(0, 1): 400}
    assert repeated.nnz == 2


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("dtype", "noise"), [(float, 1e-13), (np.float32, 1e-7)])
def test_rounding_is_not_direction(container, dtype, noise):
    matrix = nx.to_numpy_array(nx.karate_club_graph())
    errors = noise * np.random.default_rng(0).random((34, 34)) * (1 - np.eye(34))
    graph = as_graph(container((matrix + errors).astype(dtype)))
    assert_well_formed(graph)
    assert (graph.directed, graph.n_edges) == (False, 78)
    matrix[0, 1] += 1e-3
    assert as_graph(container(matrix.astype(dtype))).directed


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("dtype", "large", "small"),
    [
        (np.float32, 2e7, 1),
        (np.float32, 2e7, 0.3),
        (float, 1e13, 0.5),
        (float, 1, 1e-12),
    ],
)
@pytest.mark.parametrize("back", [0, 3])
def test_a_large_weight_does_not_make_the_others_noise(
    container, dtype, large, small, back
):
    matrix = np.diag(np.full(7, small), 1) + np.diag(np.full(7, back * small), -1)
    matrix[0, 7] = matrix[7, 0] = large
    graph = as_graph(container(matrix.astype(dtype)))
    assert graph.directed
    assert (graph.adjacency.toarray() == matrix.astype(dtype)).all()


def test_small_counts_are_not_noise_among_large_ones():
    matrix = (2e7 * (1 - np.eye(6))).astype(np.float32)
    matrix[0, 1], matrix[1, 0] = 2, 0
    assert (as_graph(matrix).adjacency.toarray() == matrix).all()


def test_zeros_are_not_edges():
    stored = sparse.csr_array(([0.0, 1, 1], ([0, 1, 2], [1, 2, 1])))
    G = nx.Graph([(0, 1, {"weight": 0}), (1, 2)])
    for X in (stored, G, edge_list((0, 1, 0), (1, 2, 1))):
        for weight in ("weight", None):
            assert edge_weights(as_graph(X, weight=weight)) == pairs((1, 2))
    assert stored.nnz == 3
    assert as_graph(edge_list((0, 1, 2), (0, 1, -2))).n_edges == 0


def test_a_triangle_of_a_matrix_is_directed():
    upper = np.triu(np.ones((4, 4)), 1)
    assert as_graph(upper).directed
    assert as_graph(upper, directed=False).adjacency.sum() == 12


def test_masked_entries_are_unobserved():
    matrix = np.ma.masked_equal([[0, 1, 9], [1, 0, 0], [9, 0, 0]], 9)
    assert as_graph(matrix).unobserved.tolist() == [[0, 2]]


def test_direction_of_an_edge_list():
    assert not as_graph(edge_list((0, 1), (2, 1))).directed
    both = as_graph(edge_list((0, 1, 2), (1, 0, 2), (2, 1, 3), (1, 2, 3)))
    assert edge_weights(both) == pairs((0, 1, 2), (1, 2, 3))
    with pytest.raises(ValueError, match=r"1 of the 2 pairs.*directed="):
        as_graph(edge_list((0, 1), (1, 0), (1, 2)))
    with pytest.raises(ValueError, match=r"unequal weights.*directed="):
        as_graph(edge_list((0, 1, 2), (1, 0, 3)))


def test_sampson_needs_a_direction(shared_data):
    table = pd.read_csv(shared_data / "sampson" / "edges.csv")
    with pytest.raises(ValueError, match="directed="):
        as_graph(table)
    assert [as_graph(table, directed=way).n_edges for way in (True, False)] == [88, 60]


@pytest.mark.parametrize(
    ("table", "labels"),
    [
        (edge_list((10, 2), (-1, 2)), [-1, 2, 10]),
        (edge_list((10.0, 2), (1.0, 2)), [1, 2, 10]),
        (edge_list((10, 2), (1, 2)).astype("Int64"), [1, 2, 10]),
        (edge_list(("c", "a"), ("b", "a")).astype("category"), ["a", "b", "c"]),
        (edge_list((1, "2"), (2, "x")), ["1", "2", "x"]),
        (edge_list((5, "b"), (1, "a")), [5, 1, "b", "a"]),
        (edge_list(((0, 1), (0, 0)), ((1, 0), (0, 0))), [(0, 0), (0, 1), (1, 0)]),
        (pd.DataFrame([("b", "a"), ("a", "c")]), ["a", "b", "c"]),
        (pd.DataFrame({"n": [7, 8], "Target ID": [1, 2], "Source ID": 3}), [1, 2, 3]),
        (pd.DataFrame({"Unnamed: 0": [7, 8], "a": [1, 2], "b": 3}), [1, 2, 3]),
    ],
)
def test_labels_of_an_edge_list(table, labels):
    graph = as_graph(table)
    assert (graph.nodes.tolist(), graph.n_edges) == (labels, 2)


def test_labelled_matrices():
    table = nx.to_pandas_adjacency(nx.path_graph([4, 2, 9, 1]))
    expected = as_graph(table)
    assert edge_weights(expected) == pairs((4, 2), (2, 9), (9, 1))
    for form in (table.iloc[:, ::-1], table.rename(columns=str), table.reset_index()):
        assert_same_graph(as_graph(form), expected)
    named = table.rename(columns="n{}".format).reset_index(drop=True)
    assert as_graph(named).nodes.tolist() == ["n4", "n2", "n9", "n1"]


SQUARE = nx.to_pandas_adjacency(nx.cycle_graph("abcde"))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.ones((3, 2)), r"square.*\(3, 2\).*Dyads"),
        (sparse.csr_array((3, 2)), "square"),
        (sparse.coo_array((2**32, 2**32)), "limit"),
        ([[0, 1], [1]], "square table of numbers"),
        ([nx.path_graph(2)] * 2, "one graph"),
        (np.eye(2) * 1j, "real numbers"),
        (np.array([[0, np.inf], [np.inf, 0]]), r"\(0, 1\) has an infinite"),
        (nx.Graph([("a", "b", {"weight": "heavy"})]), r"\('a', 'b'\).*'heavy'"),
        (edge_list((0, 1), (2, None)), "Row 1 .* blank end, in column 'target'"),
        (edge_list(("a", "b"), (" ", "a")), "Row 1 .* blank end"),
        (edge_list((0, 1, 1), (1, 2, None)), "Row 1 .* no weight"),
        (edge_list((0, 1, "x")), "Row 0 .* 'x'"),
        (edge_list((0, 1, 1e308), (0, 1, 1e308)), "infinity"),
        (edge_list(([0], [1])), "numbers or text"),
        (pd.DataFrame({"a": [1]}), "two columns"),
        (pd.DataFrame(np.arange(30).reshape(10, 3) / 7), "measurements"),
        (SQUARE.iloc[:3], "Dyads"),
        (SQUARE.rename(columns={"a": "z"}), "no column is called 'a'"),
        (SQUARE.iloc[:4].reset_index(), r"\['e'\]"),
        (SQUARE.replace(1.0, "x"), "'x' in row 'b', column 'a'"),
        ("edges.csv", "read_graph"),
        ({0: [1]}, "from dict"),
    ],
)
def test_errors_name_the_cause(X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        as_graph(X)


@pytest.mark.parametrize("option", [{"weight": True}, {"directed": "yes"}])
def test_nonsense_options_are_named(option):
    with pytest.raises(TypeError, match=next(iter(option))):
        as_graph(nx.path_graph(2), **option)


@pytest.mark.parametrize(
    "X",
    [
        nx.Graph(),
        igraph.Graph(),
        np.zeros((0, 0)),
        sparse.csr_array((1, 1)),
        nx.empty_graph(3),
        pd.DataFrame(columns=["source", "target"]),
    ],
)
def test_edgeless_graphs(X):
    graph = as_graph(X)
    assert_well_formed(graph)
    assert graph.n_edges == as_graph(graph, directed=True).n_edges == 0


def test_a_fitted_network_is_told_from_its_graph():
    network = CorrelationNetwork().fit(np.random.default_rng(0).normal(size=(30, 3)))
    with pytest.raises(TypeError, match="Pass its graph_"):
        as_graph(network)


@pytest.mark.parametrize("false", [False, np.False_])
def test_directed_false_overrides_the_direction_that_a_table_states(false):
    edges = pd.DataFrame({"source": [1, 2], "target": [2, 3], "Type": "Directed"})
    assert as_graph(edges).directed
    assert not as_graph(edges, directed=false).directed
