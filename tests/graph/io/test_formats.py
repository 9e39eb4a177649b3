"""GML, GraphML, Pajek, Matrix Market and TUDataset files."""

import shutil

import networkx as nx
import pandas as pd
import pytest

from skgraphstat import as_graph, read_graph, read_tudataset
from tests.graph.helpers import (
    assert_same_graph,
    assert_well_formed,
    edge_weights,
    pairs,
)

MATRIX_MARKET = "%%MatrixMarket matrix coordinate "


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "graph").write_text(text, encoding="utf-8")
        return read_graph(tmp_path / "graph", **options)

    return read


@pytest.mark.filterwarnings("ignore:Dropped")
@pytest.mark.parametrize(
    ("name", "n_nodes", "n_edges"),
    [
        ("football.gml", 115, 613),
        ("football.net", 115, 613),
        ("netscience.net", 1589, 2742),
        ("CA-GrQc.txt", 5242, 14484),
        ("soc-dolphins.mtx", 62, 159),
        ("fblog.graphml", 192, 1431),
    ],
)
def test_published_files(shared_data, name, n_nodes, n_edges):
    graph = read_graph(shared_data / "formats" / name)
    assert_well_formed(graph)
    assert (graph.n_nodes, graph.n_edges, graph.directed) == (n_nodes, n_edges, False)
    assert graph.weighted == (name == "netscience.net")


def test_polblogs_has_repeated_arcs(shared_data):
    with pytest.warns(UserWarning, match="3 self-loops"):
        graph = read_graph(shared_data / "formats" / "polblogs.gml")
    assert (graph.n_nodes, graph.n_edges, graph.weighted) == (1490, 19024 - 3, False)
    assert as_graph(graph, directed=False).n_edges == 16714


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml])
@pytest.mark.parametrize("directed", [False, True])
def test_export_and_read_again(tmp_path, write, directed):
    edges = pd.DataFrame({"source": [7, 3], "target": [3, 5], "weight": [0.5, 2]})
    roster = pd.DataFrame({"id": [7, 5, 3, 1], "age": [1.5, None, 3, 4]})
    graph = as_graph(
        edges.assign(kind=["a <b>", None], year=[1990, 1991]),
        nodes=roster.assign(city=["Zürich", "x", None, "y"]),
        directed=directed,
    )
    write(graph.to_networkx(), tmp_path / "graph")
    assert_same_graph(read_graph(tmp_path / "graph"), graph)


def test_gml_with_repeats_and_shared_labels(read):
    nodes = "".join(f'node [ id {i} label "x" ]' for i in (1, 2, 3))
    rows = [(1, 2, 5), (2, 1, 5), (2, 3, 1), (2, 3, 2)]
    edges = "".join("edge [ source {} target {} weight {} ]".format(*r) for r in rows)
    graph = read(f"graph [ {nodes} {edges} ]")
    assert edge_weights(graph) == pairs((1, 2, 5), (2, 3, 3))
    assert graph.node_data["label"].tolist() == ["x"] * 3


def test_graphml_defaults_apply(read):
    graph = read(
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
        '<key id="w" for="edge" attr.name="weight" attr.type="double">'
        '<default>3</default></key><graph edgedefault="undirected">'
        '<node id="007"/><node id="b"/><edge source="007" target="b"/>'
        "</graph></graphml>"
    )
    assert edge_weights(graph) == pairs(("007", "b", 3))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("*Vertices 3\n*Arcs\n*Edges\n1 2\n2 1\n2 3 c Red\n", pairs((1, 2), (2, 3))),
        ("*Vertices 3\n*Edges\n1 2 5\n*Arcs\n2 3\n", {(1, 2): 5, (2, 1): 5, (2, 3): 1}),
        ('*Vertices 2\n1 "a b" 0.1 0.2\n2 c\n*Edges\n1 2\n', pairs(("a b", "c"))),
        (
            '*Vertices 3\n1 "a"\n2 "a"\n3 "b"\n*Edgeslist\n1 2 3\n',
            pairs((1, 2), (1, 3)),
        ),
        ("*Network x\n*vertices 2\n*Matrix\n0 0.5\n0.5 0\n", pairs((1, 2, 0.5))),
        (MATRIX_MARKET + "real general\n3 3 1\n1 3 2.5\n", {(1, 3): 2.5}),
        (MATRIX_MARKET[1:] + "pattern symmetric\n3 3 2\n3 1\n3 1", pairs((1, 3))),
    ],
)
def test_pajek_and_matrix_market(read, text, expected):
    assert edge_weights(read(text)) == expected


@pytest.mark.parametrize(
    "text",
    ["*Vertices 3\n*Edges\n1 2\n", MATRIX_MARKET + "pattern symmetric\n3 3 1\n2 1\n"],
)
def test_numbered_nodes_take_a_roster(read, text):
    assert edge_weights(read(text, nodes=list("abc"))) == pairs("ab")
    roster = pd.DataFrame({"id": [3, 2, 1], "age": [30, 20, 10]})
    assert edge_weights(read(text, nodes=roster)) == pairs((1, 2))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("*Vertices 2\n*Edges\n1 3\n", "Line 3 has '3'"),
        ("*Vertices 2\n*Edges\n1 2 1,5\n", "Line 3 has '1,5'"),
        ("*Vertices 2000000000\n", "limit"),
        (MATRIX_MARKET + "real general\n2000000000 2000000000 1\n1 2 1\n", "limit"),
        (MATRIX_MARKET + "real general\n2 2 9000000000\n1 2 1\n", "cut short"),
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "GML.*undefined target"),
        ("<graphml><graph>", "GraphML"),
    ],
)
def test_errors_name_the_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


TOY = {
    "A": "3, 1\n1, 3\n2, 5\n5, 2\n4, 5\n5, 4\n",
    "graph_indicator": "1\n2\n1\n2\n2\n3\n",
    "graph_labels": "1\n-1\n1\n",
    "node_labels": "10\n20\n30\n40\n50\n60\n",
    "edge_attributes": "0.5, 1\n0.5, 1\n2, 2\n2, 2\n3, 3\n3, 3\n",
}


def write_toy(folder, **changes):
    folder.mkdir()
    for part, text in (TOY | changes).items():
        (folder / f"TOY_{part}.txt").write_text(text)
    return folder


def test_tudataset_in_a_folder_or_an_archive(tmp_path):
    folder = write_toy(tmp_path / "TOY")
    archive = shutil.make_archive(tmp_path / "TOY", "zip", tmp_path, "TOY")
    for path in (folder, tmp_path, archive):
        graphs, y = read_tudataset(path)
        assert y.tolist() == [1, -1, 1]
        expected = [pairs((0, 1)), pairs((0, 2), (1, 2)), {}]
        assert list(map(edge_weights, graphs)) == expected
        assert graphs[1].node_data["label"].tolist() == [20, 40, 50]
        assert graphs[1].edge_data["attribute_0"].tolist() == [2, 3]
        assert_well_formed(graphs[1])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"A": "1, 2\n"}, "Line 1 .* different graphs"),
        ({"A": "0, 2\n"}, "from 1 to 6"),
        ({"graph_labels": "1\n"}, "TOY_graph_labels.txt has 1 lines"),
        ({"node_labels": "a\n"}, "only numbers"),
    ],
)
def test_faulty_tudatasets(tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        read_tudataset(write_toy(tmp_path / "TOY", **changes))


@pytest.mark.parametrize(
    ("name", "counts"), [("MUTAG", (188, 3371, 3721)), ("ENZYMES", (600, 19580, 37282))]
)
def test_published_tudatasets(shared_data, name, counts):
    graphs, y = read_tudataset(shared_data / name)
    sizes = [sum(g.n_nodes for g in graphs), sum(g.n_edges for g in graphs)]
    assert (len(y), *sizes) == counts
