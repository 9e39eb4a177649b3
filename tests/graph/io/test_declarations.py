"""What a file declares is followed, and what it leaves open is asked for."""

import re

import networkx as nx
import pandas as pd
import pytest

from skgraphstat import Dyads, as_graph, read_graph
from tests.graph.helpers import assert_well_formed, edge_weights, pairs

TWO_MODE = {"bipartite": True}
TIMES = "".join(f"{i % 5} {i % 7 + 5} {20 * i}\n" for i in range(12))


@pytest.fixture
def read(tmp_path):
    def read(text, name="graph", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        graph = read_graph(tmp_path / name, **options)
        assert_well_formed(graph)
        return graph

    return read


def graphml(body, keys="", default="undirected"):
    nodes = "".join(f'<node id="{name}"/>' for name in "abc")
    return (
        f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{keys}'
        f'<graph edgedefault="{default}">{nodes}{body}</graph></graphml>'
    )


def key(name="weight", scope='for="edge"', default=""):
    default = default and f"<default>{default}</default>"
    return f'<key id="w" {scope} attr.name="{name}" attr.type="double">{default}</key>'


def gexf(edges, default):
    nodes = "".join(f'<node id="{name}" label="{name}"/>' for name in "abc")
    return (
        '<?xml version="1.0"?><gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">'
        f'<graph defaultedgetype="{default}"><nodes>{nodes}</nodes>'
        f"<edges>{edges}</edges></graph></gexf>"
    )


def gml(*edges, top=""):
    nodes = "".join(f'node [ id {i} label "{x}" ]\n' for i, x in enumerate("abc"))
    rows = (f"edge [ source {i} target {i + 1} {x} ]\n" for i, x in enumerate(edges))
    return f"graph\n[\n{top}\n{nodes}{''.join(rows)}]\n"


AB = '<edge source="a" target="b"{}/>'.format
BC4 = '<edge source="b" target="c"><data key="w">4</data></edge>'
RELATIONS = '*Vertices 3\n*Arcs :1 "likes"\n1 2 1\n*Arcs :2 "dislikes"\n1 2 -1\n'


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        # Which columns are the ends.
        (
            ",x,y,z\na,2,0,5\nb,0,0,1\n",
            TWO_MODE,
            pairs(("a", "x", 2), ("a", "z", 5), "bz"),
        ),
        (",x,y\na,2,1\nb,0,1\n", TWO_MODE, pairs(("a", "x", 2), "ay", "by")),
        (
            "plant;x;y\na;1;0\nb;0;3\nc;0;1\n",
            TWO_MODE,
            pairs("ax", ("b", "y", 3), "cy"),
        ),
        ('"x" "y" "z"\n"a" 0 1 0\n"b" 1 0 0\n', TWO_MODE, pairs("ay", "bx")),
        ("0 2 0 0\n1 0 0 0\n", TWO_MODE, pairs((0, 3, 2), (1, 2))),
        (
            "id,first,second\n1,2,3\n2,1,\n3,,\n",
            {"source": "id", "target": ["first", "second"]},
            {(1, 2): 1, (1, 3): 1, (2, 1): 1},
        ),
        (
            "ego,age,f1,f2\nAl,9,Bo,Cy\nBo,8,Al,\n",
            {"source": "ego", "target": ["f1", "f2"], "header": True},
            {("Al", "Bo"): 1, ("Al", "Cy"): 1, ("Bo", "Al"): 1},
        ),
        (
            "a b c d\nb c\nd\n",
            {"target": [1, 2, 3], "sep": " "},
            pairs("ab", "ac", "ad", "bc"),
        ),
        ("a\tpd\tx\nb\tpd\tx\n", {"source": 0, "target": 2}, pairs("ax", "bx")),
        (
            "user,item,rating\n1,2,5\n2,3,4\n3,1,1\n4,1,2\n",
            {"source": "user", "target": "item", "weight": "rating"},
            pairs((1, 2, 5), (2, 3, 4), (3, 1), (4, 1, 2)),
        ),
        ("1 2 1082040961\n3 4 1082155839\n", {"weight": None}, pairs((1, 2), (3, 4))),
        ("1,2,1999\n2,3,2004\n", {"weight": 2}, pairs((1, 2, 1999), (2, 3, 2004))),
        ("a b 20240131\nb c 20231201\n", {"weight": None}, pairs("ab", "bc")),
        (TIMES, {"weight": None}, pairs(*((i % 5, i % 7 + 5) for i in range(12)))),
        # Header or edge.
        ("0,1\n5,6\n", {"header": True}, pairs((5, 6))),
        ("0,1,2\na,b,3\n", {"header": True, "weight": 2}, pairs(("a", "b", 3))),
        ("P1,P2\nP53,P21\n", {"header": True}, pairs(("P53", "P21"))),
        (
            "node1,node2\nnode2,node3\n",
            {"header": False},
            pairs(("node1", "node2"), ("node2", "node3")),
        ),
        ("a,b,2019\n1,2,7\n", {"header": True, "weight": "2019"}, pairs((1, 2, 7))),
        (
            "site,2001,2002,2003\na,0,1,0\nb,2,0,0\n",
            TWO_MODE | {"header": True},
            pairs(("a", 2002), ("b", 2001, 2)),
        ),
        # What the file declares.
        (RELATIONS, {"relation": "dislikes"}, {(1, 2): -1}),
        (RELATIONS, {"relation": 1}, {(1, 2): 1}),
        (
            '*Vertices 2\n*Matrix :1 "a"\n0 1\n1 0\n*Matrix :2 "b"\n0 2\n2 0\n',
            {"relation": "b"},
            pairs((1, 2, 2)),
        ),
        # Weights.
        (graphml(AB("") + BC4, key()), {"weight": None}, pairs("ab", "bc")),
        (gml("weight 2", ""), {"weight": None}, pairs("ab", "bc")),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "",
)
def test_following_the_advice_gives_the_right_graph(read, text, options, expected):
    assert edge_weights(read(text, **options)) == expected
    with pytest.raises(ValueError, match="|".join(f"{name}=" for name in options)):
        read(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0,1\n1,2\n", pairs((0, 1), (1, 2))),
        ("ID1,ID2\nTP53,MDM2\n", pairs(("TP53", "MDM2"))),
        ('from,to,note\na,b,"see\n# 12"\nb,c,"x\n% y\n"\n', pairs("ab", "bc")),
        (
            'from to note\na b "see\n#12"\n# gone for good now\nb c x\n',
            pairs("ab", "bc"),
        ),
        (",head,tail,leg\nhead,0,0,1\ntail,0,0,0\nleg,1,0,0\n", pairs(("head", "leg"))),
        ("# Directed graph: x\n# FromNodeId\tToNodeId\n1\t0\n", {(1, 0): 1}),
        ("# Directed graph: x\n0 1\n1 0\n", {(0, 1): 1, (1, 0): 1}),
        ("# Undirected graph: x\n0 1\n1 0\n1 2\n", pairs((0, 1), (1, 2))),
        ("% asym posweighted\n2 1 2000 17\n", {(2, 1): 2000}),
        ("% sym unweighted\n% 3 3 3\n1\t2\n2 1 \n2 3\n", pairs((1, 2), (2, 3))),
        ("% bip unweighted\n1 1\n2 1\n", pairs(((0, 1), (1, 1)), ((0, 2), (1, 1)))),
        ("from,to,type\nb,a,directed\n", {("b", "a"): 1}),
        (
            "Source,Target,TYPE\n1,2,Directed\n2,3,Undirected\n",
            {(1, 2): 1, (2, 3): 1, (3, 2): 1},
        ),
        ("*Vertices 3 1\n*Matrix\n0 4\n", pairs((1, 3, 4))),
        ('*Vertices 2 1\n1 "a"\n2 "a"\n*Edges\n1 2\n', pairs(((0, "a"), (1, "a")))),
        ("*Vertices 2\n*Edges\n1 2\n*Partition p\n*Vertices 2\n1\n2\n", pairs((1, 2))),
        (
            "%%MatrixMarket matrix array real general\n1 2\n0\n3\n",
            pairs(((0, 1), (1, 2), 3)),
        ),
        (graphml(AB(' directed="true"')), {("a", "b"): 1}),
        (graphml(AB(' directed="false"'), default="directed"), pairs("ab")),
        (
            graphml(AB(' directed="true"') + '<edge source="b" target="c"/>'),
            {("a", "b"): 1, ("b", "c"): 1, ("c", "b"): 1},
        ),
        (gexf(AB(' id="0" weight="2"'), "directed"), {("a", "b"): 2}),
        (gexf(AB(' id="0" type="undirected"'), "directed"), pairs("ab")),
        (
            gexf(
                AB(' id="0" type="directed"')
                + '<edge id="1" source="b" target="c" weight="3"/>',
                "undirected",
            ),
            {("a", "b"): 1, ("b", "c"): 3, ("c", "b"): 3},
        ),
        (
            gml("weight 1e-05", "weight 1e+20"),
            pairs(("a", "b", 1e-5), ("b", "c", 1e20)),
        ),
        (gml("weight -2E3", "weight 1.5e2"), pairs(("a", "b", -2000), ("b", "c", 150))),
        (gml("value 5", "value 2"), pairs(("a", "b", 5), ("b", "c", 2))),
        (gml("Weight 5 value 2"), pairs(("a", "b", 5))),
        (gml("value 3.0", top="  Creator Gephi"), pairs(("a", "b", 3))),
        (graphml(BC4, key("Weight")), pairs(("b", "c", 4))),
        (graphml(BC4, key("edge_weight")), pairs(("b", "c", 4))),
        (
            graphml(AB("") + BC4, key(scope='for="all"', default="2.5")),
            pairs(("a", "b", 2.5), ("b", "c", 4)),
        ),
        (
            graphml(AB("") + BC4, key("WEIGHT", "", "2.5")),
            pairs(("a", "b", 2.5), ("b", "c", 4)),
        ),
        (
            "from,to,weight\na,b,0.000000000000000000012345678901234567\n",
            pairs(("a", "b", 1.2345678901234567e-20)),
        ),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "",
)
def test_files_that_say_what_they_mean(read, text, expected):
    assert edge_weights(read(text)) == expected


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("DL\nNR=4 NC=3\nFORMAT = FULLMATRIX\n", "UCINET DL"),
        ("dl n=3 format=edgelist1\ndata:\n1 2\n", "UCINET DL"),
        ("nodedef> name\na\nedgedef> node1,node2\n", "GDF"),
        ("# a\nb 1.5\nc 2\n# b\nc 1\n", "LGL"),
        ("*Node data\nID\na\n*Tie data\n", "VNA"),
        ("c flow\np edge 3 2\ne 1 2\ne 2 3\n", "DIMACS"),
        ("/* by igraph */\nstrict graph G {\n a -- b\n}\n", "DOT"),
        ("LEDA.GRAPH\nvoid\nvoid\n", "LEDA"),
        ('[{"source": 1, "target": 2}]', "JSON"),
        (graphml('<node id="g"><graph><node id="x"/></graph></node>'), "nested graphs"),
        (graphml('</graph><graph edgedefault="directed">'), "several graphs"),
        (
            "*Vertices 2\n*Partition\n*Vertices 2\n*Network b\n*Vertices 2\n",
            "second network",
        ),
        ("*Vertices 3 1\n*Edges\n2 3\n", "two nodes of one mode"),
        ("*Vertices 2\n*Edges\n1 2 NaN\n", "'NaN' where a weight"),
    ],
    ids=lambda value: value[-20:],
)
def test_what_is_not_read_is_named(read, text, name):
    with pytest.raises(ValueError, match=name):
        read(text)


def test_a_spreadsheet_is_named(read):
    with pytest.raises(ValueError, match=r"Excel.*CSV"):
        read("PK", name="ties.xlsx")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",x,y,z\na,1,0,0\nb,0,?,0\nc,0,0,1\n", r"'\?' in row 'b', column 'y'"),
        (",source,target\na,7,0\n", "or rename the columns"),
        (",x,y,z\na,1,,\nb,,2,\n", "write 0"),
        (",x,y,z\na,1,0,0\nb,0,2,0\nTotal,1,2,0\n", "row 'Total'"),
        (",x,y,Total\na,1,0,1\nb,0,2,2\n", "column 'Total'"),
        (",x,y,z\na,1,0,0\na,0,2,0\nb,0,0,1\n", "two rows labelled 'a'"),
        ("genus,species,x,y\nApis,sp,1,0\nBombus,sp,0,2\n", "one column of names"),
        ("plot,w,x,y\n11,0,0,1\n12,0,1,0\n13,1,0,0\n14,0,0,1\n", "Call it id"),
    ],
)
def test_faulty_incidence_tables(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text, bipartite=True)


def test_a_roster_on_one_line_is_refused(read, tmp_path):
    (tmp_path / "labels").write_text("left,middle,right\n")
    with pytest.raises(ValueError, match="one node a line"):
        read("0,1,0\n1,0,1\n0,1,0\n", nodes=tmp_path / "labels")


def test_a_node_without_nominations_is_kept(read):
    graph = read("Class 4\nid,a,b\n1,2,\n2,,\n3,,\n", source=0, target=[1, 2])
    assert (graph.nodes.tolist(), graph.n_edges) == ([1, 2, 3], 1)


def test_a_quoted_comment_mark_at_the_start_of_a_block(read, monkeypatch):
    monkeypatch.setattr("skgraphstat.graph.io._read_graph.BLOCK_SIZE", 5)
    rows = "".join(f'{i},{i + 1},"see\n# {i}"\n' for i in range(30))
    assert read("from,to,note\n" + rows).n_edges == 30


@pytest.mark.parametrize(
    "text", ["% bip unweighted\n1 1\n", "*Vertices 2 1\n*Arcs\n1 2\n"]
)
def test_dropping_directions_keeps_the_modes(read, text):
    assert read(text, directed=False).modes.tolist() == [0, 1]
    assert read(text, bipartite=False).modes is None


def test_fungi_on_trees(shared_data):
    path = shared_data / "fungus_tree" / "incidence.csv"
    with pytest.raises(ValueError, match=re.escape("bipartite=True")):
        read_graph(path)
    for graph in (
        read_graph(path, bipartite=True),
        as_graph(pd.read_csv(path), bipartite=True),
        as_graph(pd.read_csv(path, index_col=0), bipartite=True),
    ):
        assert graph.modes.tolist() == [0] * 154 + [1] * 51
        assert (graph.n_edges, len(Dyads(graph))) == (543, 7854)


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml, nx.write_gexf])
def test_modes_survive_a_file(tmp_path, write):
    graph = as_graph(pd.DataFrame([[1, 0], [0, 0]], [*"ab"], [*"xy"]), bipartite=True)
    write(graph.to_networkx(), tmp_path / "graph")
    assert read_graph(tmp_path / "graph").modes.tolist() == [0, 0, 1, 1]
