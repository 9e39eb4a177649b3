"""Delimited text, as people and programs save it."""

import bz2
import csv
import gzip
import lzma

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from skgraphstat import as_graph, read_graph
from skgraphstat.graph.io import _delimited, _read_graph
from tests.graph.helpers import assert_same_graph, edge_weights, pairs


@pytest.fixture
def read(tmp_path):
    def read(text, roster=None, **options):
        (tmp_path / "edges.csv").write_bytes(text.encode())
        if roster is not None:
            options["nodes"] = tmp_path / "nodes.csv"
            options["nodes"].write_bytes(roster.encode())
        return read_graph(tmp_path / "edges.csv", **options)

    return read


def as_csv(table, **options):
    return table.to_csv(**({"index": False, "lineterminator": "\n"} | options))


def from_r(table, **options):
    table = table.set_axis(range(1, len(table) + 1)).rename(index=str)
    return as_csv(table, index=True, quoting=csv.QUOTE_NONNUMERIC, **options)


def padded(table, text):
    return text + "," * (table.shape[1] - 1) + "\n"


SAVES = {
    "plain": as_csv,
    "semicolons": lambda t: as_csv(t, sep=";"),
    "decimal commas": lambda t: as_csv(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: as_csv(t, decimal=","),
    "tabs": lambda t: as_csv(t, sep="\t"),
    "bars": lambda t: as_csv(t, sep="|"),
    "aligned": lambda t: t.to_string(index=False),
    "spaces and decimal commas": lambda t: as_csv(t, sep=" ", decimal=","),
    "spaces around commas": lambda t: as_csv(t).replace(",", " , "),
    "byte order mark": lambda t: "\ufeff" + as_csv(t),
    "CRLF": lambda t: as_csv(t, lineterminator="\r\n"),
    "CR": lambda t: as_csv(t, lineterminator="\r"),
    "all quoted": lambda t: as_csv(t, quoting=csv.QUOTE_ALL),
    "capitals": lambda t: as_csv(
        t.rename(
            columns={x: f" {x.upper()} " for x in ("id", "source", "target", "weight")}
        )
    ),
    "blank rows": lambda t: "\n" + as_csv(t).replace("\n", "\n\n  \n", 3) + "\n\n",
    "empty cells": lambda t: as_csv(t).replace("\n", "\n" + padded(t, ""), 3),
    "trailing commas": lambda t: as_csv(t).replace("\n", ",\n"),
    "title": lambda t: "Lazega's lawyers\n" + as_csv(t),
    "title with commas": lambda t: 'Lawyers, 1991, the "firm\'s" own\n\n' + as_csv(t),
    "padded title": lambda t: padded(t, "Lawyers") + padded(t, "") + as_csv(t),
    "comments": lambda t: (
        "# one, two\n% three\n" + as_csv(t).replace("\n", "\n# x\n", 2)
    ),
    "Excel": lambda t: "\ufeffsep=;\r\n" + as_csv(t, sep=";", decimal=","),
    "pandas": lambda t: as_csv(t, index=True),
    "R write.csv": from_r,
    "R write.csv2": lambda t: from_r(t, sep=";", decimal=","),
    "R write.table": lambda t: from_r(t, sep=" ", index_label=False),
    "columns reversed": lambda t: as_csv(t.iloc[:, ::-1]),
}


@pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)
@pytest.mark.parametrize("label", [int, "V{}".format], ids=["numbers", "names"])
def test_every_way_of_saving_gives_one_graph(read, save, label):
    G = nx.karate_club_graph()
    edges = nx.to_pandas_edgelist(nx.relabel_nodes(G, label))
    edges["weight"] /= 4
    roster = pd.DataFrame({"id": [label(i) for i in range(35, -1, -1)]})
    roster = roster.assign(age=np.arange(36) / 2, office=list("abc") * 12)
    assert_same_graph(read(save(edges), save(roster)), as_graph(edges, nodes=roster))
    for table in (edges, edges.iloc[:, :2]):
        assert_same_graph(read(save(table)), as_graph(table))


@pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)
def test_lazega_saved_in_every_way(read, shared_data, shared_graph, save):
    files = [shared_data / "lazega" / name for name in ("edges.csv", "nodes.csv")]
    graph = read(*(save(pd.read_csv(file)) for file in files))
    assert (graph.n_nodes, graph.n_edges) == (36, 115)
    assert_same_graph(graph, shared_graph("lazega"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 2\n2\t3\n", pairs((1, 2), (2, 3))),
        ("1\t2\n2\t3\n3\t4\n4 5\n", pairs((1, 2), (2, 3), (3, 4), (4, 5))),
        ("1,2", pairs((1, 2))),
        ("1,2\n2,3\n", pairs((1, 2), (2, 3))),
        ("1 2 5\n2 3 6\n3 1 7\n", pairs((1, 2, 5), (2, 3, 6), (3, 1, 7))),
        ("% sym\n1 2 0.5 1999\n2 3 2 2001\n", pairs((1, 2, 0.5), (2, 3, 2))),
        ("# weight,to,from\n5,1,2\n", pairs((1, 2, 5))),
        ("1.000000e+00 2.000000e+00\n2.000000e+00 3.0\n", pairs((1, 2), (2, 3))),
        ("007,7\nNA,7\n", pairs(("007", "7"), ("NA", "7"))),
        ("from,to\n1.10,1.1\n", pairs(("1.10", "1.1"))),
        ("from,to\n+44,True\n", pairs(("+44", "True"))),
        ("from,to\n1," + "9" * 20, pairs(("1", "9" * 20))),
        ("from,to\n#ai,#ml\n#ml,c#\n", pairs(("#ai", "#ml"), ("#ml", "c#"))),
        ("from,to\ne\u0301,b\n\u00e9,c\n", pairs("éb", "éc")),
        (
            "Ann Lee,Bo Li\nBo Li,Cy Wu\n",
            pairs(("Ann Lee", "Bo Li"), ("Bo Li", "Cy Wu")),
        ),
        ("Li, B\tWu, C\nWu, C\tXi, D\n", pairs(("Li, B", "Wu, C"), ("Wu, C", "Xi, D"))),
        ("gene1,gene2\ncdc42,actin\n", pairs(("cdc42", "actin"))),
        ("lawyer,colleague\n1,2\n", pairs((1, 2))),
        ("V1,V2\nAnn,Bo\n", pairs(("Ann", "Bo"))),
        (
            '"","V1","V2"\n"1","V1","V17"\n"2","V2","V7"\n',
            pairs(("V1", "V17"), ("V2", "V7")),
        ),
        (
            'from,to,weight\na,b,"1,234.5"\nb,c,2\n',
            pairs(("a", "b", 1234.5), ("b", "c", 2)),
        ),
        (
            "from;to;weight\na;b;1.234\nb;c;2,5\n",
            pairs(("a", "b", 1234), ("b", "c", 2.5)),
        ),
        ("0 1 {'weight': 4}\n1 2 {'weight': 1}\n", pairs((0, 1, 4), (1, 2))),
        ("TF,Target\ncrp,fis\n", pairs(("crp", "fis"))),
        ("subject,verb,object\na,knows,b\n", pairs("ab")),
        ("from,to,Weight (kg)\na,b,3\nb,c,0\n", pairs(("a", "b", 3))),
        ('from,to\n"1,000",2\n1,3\n', pairs(("1,000", "2"), "13")),
        ("1 2 0.5\n3 4 1\n", pairs((1, 2, 0.5), (3, 4, 1))),
        ("Source,Target,Type\n2,1,Directed\n", {(2, 1): 1}),
        ("Source,Target,Type\n2,1,Undirected\n", pairs((1, 2))),
    ],
)
def test_edge_lists(read, text, expected):
    assert edge_weights(read(text)) == expected


NUMBERS = "from,to\n" + "".join(f"{i},{i + 1}\n" for i in range(1500))


def test_what_comes_late_in_a_file_counts(read, monkeypatch):
    monkeypatch.setattr(_read_graph, "BLOCK_SIZE", 100)
    monkeypatch.setattr(_delimited, "CHUNK", 1501)
    assert read(f"{NUMBERS}0,9\n{2**40},7").nodes[-1] == 2**40
    graph = read(NUMBERS + "# more\n,\n007,7\n")
    assert (graph.n_edges, edge_weights(graph)[frozenset(("007", "7"))]) == (1501, 1)
    names = NUMBERS.replace("\n", "\nv").replace(",1", ",v1") + "x,y\n007,1.0\n"
    assert {"007", "1.0"} <= set(read(names, directed=True).nodes)
    assert read(NUMBERS + "# more\n\n2000,7").nodes[-1] == 2000
    for last, fault in [("1,2,3", "has 3 fields"), ("1,", "has a blank end")]:
        with pytest.raises(ValueError, match=f"Line 1,504 {fault}"):
            read(f"Title\n{NUMBERS}\n{last}\n")


def test_other_columns_become_edge_attributes(read):
    text = "from,to,kind,calls\n1,2, kin ,3\n2,3,NA,4\n"
    assert read(text).to_networkx().adj[2] == {
        1: {"kind": "kin", "calls": 3},
        3: {"calls": 4},
    }
    assert edge_weights(read(text, weight="calls")) == pairs((1, 2, 3), (2, 3, 4))


def test_a_quoted_value_may_end_on_a_line_of_its_own(read):
    graph = read('from,to,note\na,b,"one\ntwo\n"\nb,c,three\n')
    assert graph.edge_data["note"].tolist() == ["one\ntwo", "three"]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("lawyer,friend\nAnn,Bo\n", {"header": True}, pairs(("Ann", "Bo"))),
        ("Cy,Di\nAnn,Bo\n", {"header": False}, pairs(("Ann", "Bo"), ("Cy", "Di"))),
        ("lawyer,friend\nAnn,Bo\n", {"nodes": ["Ann", "Bo"]}, pairs(("Ann", "Bo"))),
        ("a,b\nc,d\n", {"header": False}, pairs("ab", "cd")),
        ("Ann,Bo\n", {"header": False}, pairs(("Ann", "Bo"))),
        ("V1,V2\nV1,V7\n", {"header": True}, pairs(("V1", "V7"))),
        ("from;to;weight\n1;2;1,234\n", {"decimal": ","}, pairs((1, 2, 1.234))),
        ("from;to;weight\n1;2;1,234\n", {"decimal": "."}, pairs((1, 2, 1234))),
        ("a b,c\nd b,c\n", {"sep": " "}, pairs(("a", "b,c"), ("d", "b,c"))),
        ("1:2\n", {"sep": ":"}, pairs((1, 2))),
    ],
)
def test_what_is_ambiguous_takes_an_option(read, text, options, expected):
    assert edge_weights(read(text, **options)) == expected
    with pytest.raises(ValueError, match=r"[pP]ass (header|decimal|sep)="):
        read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "edges.csv: The file is empty"),
        ("source,target\n", "no rows follow"),
        ("0 1 {'weight': 4}\n1 2 {}\n", "no weight"),
        ("from,to\n\n1,2\n3,\n", "Line 4 has a blank end"),
        ("1,\n1,2\n2,3\n", "Line 1 has a blank end"),
        ("from,to,weight\n1,2,3\n2,3,0,5\n3,4,1\n", "Line 3 has 4 fields"),
        ("1 2 3 4\n2 3\n3 4\n", "Line 1 has 4 fields"),
        ("from,to,weight\n1,2,high\n", "Line 2 has the weight 'high'"),
        ('from,to\na,"b\nc,d\ne",f\n', "Line 2 has 3 fields"),
        ('from,to\n"a,b\nc",d\n', "several lines"),
        ('from,to\na,"b\n', "quote"),
        ('0 "0\n1 0 1\n0 1 0\n', "quote"),
        ("from;to;weight\n1;2;1,5\n2;3;n.d.\n", "Line 3 has the weight 'n.d.'"),
        ("from,to\nAnn,Bo\nBo,#N/A\n", "'#N/A' does not look like"),
        ("from,to\nAnn,Bo\n#REF!,Cy\n", "'#REF!' does not look like"),
        ("from,to\n1,2\nfrom,to\n2,3\n", "Line 3 repeats the header"),
        ("from,to\n1,2\nTotal,1\n", "Line 3 starts with 'Total'"),
        ("from,to\nAnn,Bo\n#Ann,Cy\n", "'#Ann' does not look like a node"),
        (NUMBERS + "#N/A,3\n", "'#N/A' does not look like"),
        (NUMBERS + "nan,3\n", "'nan' does not look like"),
        ("x,y\n0.5,1.25\n0.7,3.5\n1.1,2.2\n", "node ids"),
        ("".join(f"{i},{i % 4},7\n" for i in range(1, 12)), "source= and target="),
        (",a,b,c\na,,1,\nb,1,,1\nc,,1,\n", "write 0"),
        (",a,b,c,d\na,0,1,0,0\nb,1,0,1,0\nc,0,1,0,1\n", "'d'"),
        (",e1,e2,e3\na,0,1,0\nb,1,0,1\nc,0,1,1\nd,1,1,0\n", "bipartite=True"),
        ("0 1 0 0\n1 0 1 0\n0 1 0 1\n", "bipartite=True"),
        ('{"nodes": []}', "networkx"),
        ("A pp B\nB pp C\nC pd D\nA pp D\n", "column 2 could be one"),
        ("year,a,b\n2001,Ann,Bo\n2002,Bo,Cy\n2003,Cy,Di\n", "column 'b' could be one"),
        ("".join(f"{t + 50} {t % 9} {t % 7}\n" for t in range(30)), "column 2 could"),
        ("Ann,Bo,Cy\nBo,Cy,Di\nCy,Di\nDi,Ed,Ann\n", "target may be a list"),
        ("id,name,age,years\n1,Ann,30,5\n2,Bo,40,6\n", "source= and target="),
        ("1 -- 2\n2 -- 3\n3 -- 4\n", "source= and target="),
        ("| from | to |\n|---|---|\n| a | b |\n", "'---' does not look like"),
        ("(1, 2)\n(1, 3)\n", "does not look like a node"),
        ("from,to\n1.23457E+11,5\n", "rounded by a spreadsheet"),
        ("from,to\nAnn,Bo\n\nSource: a survey, 2019\n", "Line 4 starts with"),
    ],
    ids=lambda value: value[-24:],
)
def test_errors_name_the_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize(
    "labels", [list("abcd"), [4, 2, 9, 1], ["007", "NA", "a b", "7"]]
)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sep": ";", "decimal": ","},
        {"sep": "\t", "index_label": "node"},
        {"sep": " ", "index_label": False},
    ],
)
def test_labelled_matrices(read, labels, options):
    table = nx.to_pandas_adjacency(nx.path_graph(labels)) / 2
    assert_same_graph(read(table.to_csv(**options)), as_graph(table))


def test_matrices_with_fewer_labels(read):
    rows = "0,1,0\n1,0,2\n0,2,0\n"
    assert edge_weights(read(rows)) == pairs((0, 1), (1, 2, 2))
    assert edge_weights(read("a,b,c\n" + rows)) == pairs("ab", ("b", "c", 2))
    assert read(rows, "name\nx\ny\nz\n").nodes.tolist() == list("xyz")
    assert read(",a,b,c\na,0,1,NA\nb,1,0,0\nc,NA,0,0\n").unobserved.tolist() == [[0, 2]]


@pytest.mark.parametrize("n_nodes", [4, 34])
def test_matrices_as_pandas_r_and_people_number_them(read, n_nodes):
    matrix = nx.to_numpy_array(nx.karate_club_graph())[:n_nodes, :n_nodes]
    table, expected = pd.DataFrame(matrix.astype(int)), as_graph(matrix)
    assert_same_graph(read(as_csv(table)), expected)
    half = np.tri(n_nodes, dtype=bool)
    for kept in (half, half.T):
        assert_same_graph(read(table.where(kept).to_csv()), expected)
    graph = read(from_r(table.rename(columns=lambda i: f"V{i + 1}")))
    assert graph.nodes.tolist() == list(range(1, n_nodes + 1))
    assert (graph.adjacency.toarray() == matrix).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to\nAnn,Bo\nann,Cy\n", "both 'Ann' and 'ann'"),
        ("from,to\nAnn Li,Bo\nAnn\xa0Li,Cy\n", "stay distinct"),
        ("from,to\n1,2\n\uff12,3\n", "stay distinct"),
        ("1 2\n#2 3\n3 4\n", "Skipped '#2 3' as a comment"),
        ("Friends\n1,2\n2,3\n", "above line 2, as a title"),
        ("i,j,tie\n1,2,1\n1,3,0\n", "has zeros.*weight='tie'"),
        ("from,to,tie\n1,2,y\n1,3,n\n1,4,n\n2,3,y\n2,4,n\n3,4,y\n", "Every pair"),
    ],
)
def test_likely_slips_in_an_edge_list_are_reported(read, text, message):
    with pytest.warns(UserWarning, match=message):
        read(text)


def test_a_roster_is_not_joined_by_position_when_it_has_ids(read):
    edges = "from,to\n1,2\n2,3\n"
    graph = read(edges, "age,person_id\n30,3\n40,2\n50,1\n60,4\n")
    assert graph.node_data["age"].to_dict() == {3: 30, 2: 40, 1: 50, 4: 60}
    with pytest.raises(ValueError, match="the node 3, which is not in the roster"):
        read(edges, "person,age\n1,30\n2,40\n4,50\n5,60\n")
    with pytest.raises(ValueError, match="column 1 or its column 'rank'"):
        read(edges, '"","rank","office"\n"1",3,1\n"2",1,2\n"3",2,1\n')


def test_rosters_of_names(read):
    edges = "from,to\nAnn Li,Bo Wu\n"
    assert read(edges, "name\nBo Wu\nAnn Li\n").nodes.tolist() == ["Bo Wu", "Ann Li"]
    graph = read(edges, "age,person\n30,Bo Wu\n40,Ann Li\n")
    assert graph.node_data["age"].to_dict() == {"Bo Wu": 30, "Ann Li": 40}


def test_roster_ids_stay_as_typed(read):
    graph = read("from,to\n007,NA\n", "id,region\nNA,EU\n7,NA\n007,\n")
    assert graph.nodes.tolist() == ["NA", "7", "007"]
    assert graph.node_data["region"].isna().tolist() == [False, True, True]
    assert read("1,2\n", "2\n3\n1\n").nodes.tolist() == [2, 3, 1]
    assert read("1,2\n", "id\n2\n007\n1\n").nodes.tolist() == ["2", "007", "1"]


@pytest.mark.parametrize(
    ("roster", "message"),
    [
        ("id,age\nAnn,1\n", "edges.csv: Line 2 has the node 'Bo'"),
        ("Cy,5\nAnn,6\nBo,7\n", "nodes.csv: Line 1 looks like a node"),
        ("lawyer\nAnn\nBo\n", "'lawyer', which could be a header"),
        ("id,age\nAnn,1\nBo,2\nFrom a survey\n", "Line 4 holds only"),
        ("id,age\nAnn,1\nBo,2\nTotal,3\n", "'Total'"),
    ],
)
def test_faulty_rosters(read, roster, message):
    with pytest.raises(ValueError, match=message):
        read("from,to\nAnn,Bo\n", roster)


@pytest.mark.parametrize(
    ("usual", "odd", "message"),
    [
        ("Boston", "boston.", "both 'Boston' and 'boston.'"),
        ("31", "3l", "because of '3l'"),
    ],
)
def test_likely_typos_in_a_roster_are_reported(read, usual, odd, message):
    rows = "".join(f"{i},{usual}\n" for i in range(1, 20))
    with pytest.warns(UserWarning, match=message):
        read("1,2\n", f"id,x\n{rows}0,{odd}\n")


@pytest.mark.parametrize(
    ("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)]
)
def test_compressed_files(tmp_path, suffix, module):
    path, data = tmp_path / f"edges.txt.{suffix}", module.compress(NUMBERS.encode())
    path.write_bytes(data)
    assert read_graph(str(path)).n_edges == 1500
    path.write_bytes(data[:-20])
    with pytest.raises(ValueError, match="damaged"):
        read_graph(path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named(tmp_path, encoding):
    path = tmp_path / "edges.csv"
    path.write_text("from,to\nZoë,Bo\n", encoding=encoding)
    with pytest.raises(ValueError, match="encoding="):
        read_graph(path)
    assert read_graph(path, encoding=encoding).nodes.tolist() == ["Bo", "Zoë"]


@pytest.mark.parametrize("name", ["sep", "header", "decimal", "weight", "directed"])
def test_nonsense_options_are_named(read, name):
    with pytest.raises((TypeError, ValueError), match=name):
        read("1,2\n", **{name: 1j})


@pytest.mark.filterwarnings("ignore:Dropped 8 self-loops")
@pytest.mark.parametrize("diagonal", ["1", "inf", "Inf", "nan", "NaN", "NA", ""])
@pytest.mark.parametrize("labelled", [False, True])
def test_the_diagonal_of_a_correlation_matrix_may_hold_anything(
    read, diagonal, labelled
):
    matrix = np.corrcoef(np.random.default_rng(0).normal(size=(8, 30))).round(6)
    np.fill_diagonal(matrix, np.nan)
    table = pd.DataFrame(matrix, list("abcdefgh"), list("abcdefgh"))
    text = table.to_csv(na_rep=diagonal, header=labelled, index=labelled)
    options = {}
    if not (diagonal or labelled):
        with pytest.raises(ValueError, match="header=False"):
            read(text)
        options = {"header": False}
    found = read(text, **options).adjacency.toarray()
    np.testing.assert_array_equal(found, np.nan_to_num(matrix))


@pytest.mark.parametrize("half", [np.triu, np.tril])
def test_one_triangle_of_weights_needs_a_direction(read, half):
    matrix = np.add.outer(np.arange(8), np.arange(8)) * (1 - np.eye(8))
    text = pd.DataFrame(half(matrix)).to_csv(header=False, index=False)
    with pytest.raises(ValueError, match="one side of its diagonal"):
        read(text)
    assert (read(text, directed=False).adjacency.toarray() == matrix).all()
    assert (read(text, directed=True).adjacency.toarray() == half(matrix)).all()
