"""Two-mode graphs, and the attributes of a whole graph."""

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from skgraphstat import Dyads, as_graph, spectral_distances
from skgraphstat._base import check_graph
from tests.graph.helpers import assert_well_formed, edge_weights, pairs

CELLS = np.array([[2, 0, 1], [0, 0, 3]])
TABLE = pd.DataFrame(CELLS, [*"ab"], [*"xyz"])
EDGES = pd.DataFrame({"from": [*"aab"], "to": [*"xzz"], "weight": [2, 1, 3]})


@pytest.mark.parametrize(
    "X",
    [CELLS, CELLS.tolist(), sparse.csr_array(CELLS), TABLE, TABLE.reset_index()],
)
def test_incidence_matrices(X):
    graph = as_graph(X, bipartite=True)
    assert_well_formed(graph)
    assert graph.modes.tolist() == [0, 0, 1, 1, 1]
    assert (graph.adjacency.toarray()[:2, 2:] == CELLS).all()
    assert graph.n_edges == 3
    with pytest.raises(ValueError, match="bipartite=True"):
        as_graph(X)


def test_the_two_sides_may_share_ids():
    ratings = pd.DataFrame({"user": [1, 1, 2], "item": [1, 2, 1]})
    expected = pairs(((0, 1), (1, 1)), ((0, 1), (1, 2)), ((0, 2), (1, 1)))
    for X in (ratings, pd.crosstab(ratings["user"], ratings["item"])):
        graph = as_graph(X, bipartite=True)
        assert edge_weights(graph) == expected
    assert Dyads(graph, pairs=[((0, 2), (1, 2))]).ties.tolist() == [0]


def test_a_roster_gives_the_modes_of_isolated_nodes():
    roster = pd.DataFrame({"id": [*"zyxba"], "type": ["event"] * 3 + ["person"] * 2})
    graph = as_graph(EDGES, nodes=roster, bipartite=True)
    assert graph.modes.tolist() == [1, 1, 1, 0, 0]
    with pytest.raises(ValueError, match=r"'y' has no edges.*'bipartite'"):
        as_graph(EDGES, nodes=[*"zyxba"], bipartite=True)


@pytest.mark.parametrize("source", [TABLE, EDGES], ids=["matrix", "edge list"])
@pytest.mark.parametrize("ids", ["ba", "zx"])
def test_a_roster_may_list_only_one_mode(source, ids):
    source = source.drop(columns="y", errors="ignore")
    roster = pd.DataFrame({"id": [*ids], "size": [7, 8]})
    graph = as_graph(source, nodes=roster, bipartite=True)
    assert graph.modes.tolist() == [0, 0, 1, 1]
    assert edge_weights(graph) == edge_weights(as_graph(source, bipartite=True))
    sizes = graph.node_data["size"].set_axis(graph.nodes).dropna()
    assert sizes.to_dict() == {ids[0]: 7, ids[1]: 8}
    with pytest.raises(ValueError, match="not in the roster"):
        as_graph(source, nodes=roster[:1], bipartite=True)


def test_modes_survive_slicing_and_networkx():
    graph = as_graph(np.where(CELLS == 1, np.nan, CELLS), bipartite=True)
    rows = [4, 0, 2]
    for same in (graph, as_graph(graph.to_networkx()), as_graph(graph, directed=True)):
        assert same[np.ix_(rows, rows)].modes.tolist() == [1, 0, 1]
        assert len(Dyads(same)) == 5 * (1 + same.directed)


def test_libraries_declare_modes():
    G = igraph.Graph.Full_Bipartite(2, 3)
    assert as_graph(G).modes.tolist() == [0, 0, 1, 1, 1]
    assert not as_graph(G, bipartite=False).bipartite
    G.add_edge(0, 1)
    assert not as_graph(G).bipartite  # so its type is an ordinary attribute
    G = nx.complete_bipartite_graph(2, 3)
    assert not as_graph(nx.bipartite.projected_graph(G, [0, 1])).bipartite
    G.add_edge(0, 1)
    with pytest.raises(ValueError, match=r"\(0, 1\) joins.*bipartite=False"):
        as_graph(G)
    with pytest.raises(ValueError, match="which mode"):
        as_graph(nx.path_graph(3), bipartite=True)


def test_methods_refuse_modes_unless_they_allow_them():
    G = nx.davis_southern_women_graph()
    with pytest.raises(ValueError, match="one-mode"):
        check_graph(G)
    assert spectral_distances([G, nx.to_numpy_array(G)])[0, 1] == 0


def test_values_of_the_whole_graph_are_kept():
    G = nx.path_graph(3)
    G.graph.update(weekday=True, size=np.float32(2), notes={"a"})
    graph = as_graph(G, nodes=[2, 1, 0], directed=True)[np.ix_([0, 1], [0, 1])]
    assert graph.to_networkx().graph == {"weekday": True, "size": 2}


def test_an_attribute_becomes_the_weight_in_networkx():
    graph = as_graph(EDGES.assign(r=[0.5, -0.25, 1], kind="kin"))
    assert graph.to_networkx(weight="r").degree("z", weight="weight") == 0.75
    assert graph.to_networkx(weight=None).degree("z", weight="weight") == 2
    with pytest.raises(ValueError, match=r"weight='kind'.*'r'"):
        graph.to_networkx(weight="kind")


@pytest.mark.parametrize("items", [[1, 2, 1], [3, 4, 3], ["3", "x", "3"]])
def test_a_roster_tells_shared_ids_apart_by_mode(items):
    ratings = pd.DataFrame({"source": [1, 1, 2], "target": items})
    ids, modes = [*items[:2], 1, 2, 3], [1, 1, 0, 0, 0]
    if items[1] == "x":
        ids = list(map(str, ids))
    roster = pd.DataFrame({"id": ids, "bipartite": modes, "x": range(5)})
    graph = as_graph(ratings, bipartite=True, nodes=roster)
    assert graph.modes.tolist() == modes
    assert graph.node_data["x"].tolist() == [0, 1, 2, 3, 4]
    assert graph.adjacency.sum(axis=1).tolist() == [2, 1, 2, 1, 0]
    with pytest.raises(ValueError, match="column 'bipartite' with 0"):
        as_graph(ratings, bipartite=True, nodes=roster.drop(columns="bipartite"))


def test_marking_only_one_mode_is_an_error():
    G = nx.Graph([("Ann", "party"), ("Bo", "party")])
    G.add_nodes_from(["Ann", "Bo"], bipartite=0)
    with pytest.raises(ValueError, match="'party' has no mode"):
        as_graph(G)
