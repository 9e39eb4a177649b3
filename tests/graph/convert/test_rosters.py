import networkx as nx
import numpy as np
import pandas as pd
import pytest

from skgraphstat import as_graph
from tests.graph.helpers import assert_well_formed, edge_weights, pairs

EDGES = pd.DataFrame({"source": [0, 0, 1], "target": [2, 11, 2]})
PEOPLE = pd.DataFrame({"id": [11, 2, 5, 1, 0], "age": [110, 20, 50, 10, 0]})


@pytest.mark.parametrize("X", [EDGES, nx.from_pandas_edgelist(EDGES), as_graph(EDGES)])
@pytest.mark.parametrize(
    "roster",
    [
        PEOPLE,
        PEOPLE[["age", "id"]],
        PEOPLE.set_index("id"),
        PEOPLE.set_index("id")["age"],
        PEOPLE.set_index("id").rename_axis(None),
        PEOPLE.set_axis([2, 1, 0, 11, 5]),
        PEOPLE.rename(columns={"id": " Node ID"}),
        PEOPLE.rename(columns={"id": "lawyer"}),
        PEOPLE.astype({"id": float}),
    ],
)
def test_joined_by_label(X, roster):
    graph = as_graph(X, nodes=roster)
    assert_well_formed(graph)
    assert graph.nodes.tolist() == [11, 2, 5, 1, 0]
    assert graph.node_data.to_dict("list") == {"age": [110, 20, 50, 10, 0]}
    assert edge_weights(graph) == pairs((0, 2), (0, 11), (1, 2))


def test_a_roster_adds_isolated_nodes():
    graph = as_graph(
        pd.DataFrame({"source": ["C"], "target": ["A"]}), nodes=list("ABCD")
    )
    assert (graph.nodes.tolist(), edge_weights(graph)) == (list("ABCD"), pairs("AC"))


def test_text_and_integer_ids_are_joined():
    by_text = as_graph(EDGES, nodes=PEOPLE.astype({"id": str}))
    assert by_text.node_data.loc["11", "age"] == 110
    assert by_text.adjacency[0, 4] == 1
    assert as_graph(EDGES.astype(str), nodes=PEOPLE).adjacency[0, 4] == 1


def test_edges_may_use_the_names_of_a_roster_with_ids():
    roster = PEOPLE.assign(name=list("vwxyz"))
    graph = as_graph(pd.DataFrame({"from": ["v"], "to": ["z"]}), nodes=roster)
    assert graph.node_data.loc["v"].tolist() == [11, 110]


def test_a_matrix_is_named_in_order_or_by_row_number():
    matrix = nx.to_numpy_array(nx.path_graph(3))
    assert edge_weights(as_graph(matrix, nodes=[2, 0, 1])) == pairs((2, 0), (0, 1))
    named = as_graph(matrix, nodes=pd.DataFrame({"who": list("xyz"), "age": [1, 2, 3]}))
    assert edge_weights(named) == pairs("xy", "yz")
    for first in (0, 1):
        table = pd.DataFrame({"id": np.array([1, 2, 0]) + first, "role": list("mee")})
        graph = as_graph(matrix, nodes=table)
        assert graph.adjacency.sum(axis=1).tolist() == [2, 1, 1]
    bare = as_graph(matrix, nodes=pd.DataFrame({"rank": [2, 0, 1]}))
    assert bare.node_data["rank"].to_dict() == {0: 2, 1: 0, 2: 1}


def test_reordering_moves_everything():
    G = nx.Graph(gap=np.arange(9.0).reshape(3, 3))
    G.add_nodes_from([("a", {"x": 1}), ("b", {"x": 2}), ("c", {"x": 3})])
    G.add_edges_from([("a", "b", {"k": "p"}), ("b", "c", {"k": "q", "weight": 2})])
    G.add_edge("a", "c", weight=np.nan)
    graph = as_graph(G, nodes=list("cab"))
    assert graph.node_data["x"].tolist() == [3, 1, 2]
    assert graph.edges.to_numpy().tolist() == [["c", "b", 2, "q"], ["a", "b", 1, "p"]]
    assert graph.pair_data["gap"][0].tolist() == [8, 6, 7]
    assert graph.unobserved.tolist() == [[0, 1]]
    with pytest.raises(ValueError, match="'gap'"):
        as_graph(G, nodes=list("abcd"))


@pytest.mark.parametrize(
    ("X", "roster", "message"),
    [
        (EDGES, PEOPLE.iloc[1:], "Row 1 .* node 11, which is not in the roster"),
        (nx.path_graph(3), pd.DataFrame({"id": [0, 1, 7]}), "node 2, which is not"),
        (EDGES, ["011", "002", "001", "000"], "node 0,.*'011'"),
        (EDGES, pd.concat([PEOPLE, PEOPLE[:1]]), "id 11 twice"),
        (EDGES, [0, 1, 2, 11, None], "Entry 5 .* blank"),
        (np.zeros((3, 3)), ["a", "b"], "3 nodes without labels.* 2"),
        (EDGES, "nodes.csv", "read_graph"),
        (EDGES, 12, "list of labels"),
    ],
)
def test_errors_name_the_cause(X, roster, message):
    with pytest.raises((TypeError, ValueError), match=message):
        as_graph(X, nodes=roster)
