"""Totals, codes and counts never become nodes, in a file or in a DataFrame."""

import numpy as np
import pandas as pd
import pytest

from skgraphstat import as_graph, read_graph
from tests.graph.helpers import edge_weights, pairs

WEB = pd.DataFrame(
    [[3, 0, 1, 0], [0, 2, 0, 5], [1, 1, 0, 0]],
    ["rose", "iris", "lily"],
    ["bee", "fly", "ant", "moth"],
)
NOMINATIONS = "id,f1,f2,f3\n1,2,3,{0}\n2,1,{0},{0}\n3,4,1,2\n4,{0},{0},{0}\n"
NOMINEES = {"source": "id", "target": ["f1", "f2", "f3"]}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "graph").write_text(text, encoding="utf-8")
        return read_graph(tmp_path / "graph", **options)

    return read


@pytest.fixture(params=["file", "frame"])
def convert(request, read):
    if request.param == "frame":
        return as_graph
    return lambda table, **options: read(table.to_csv(), **options)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (WEB.assign(visits=WEB.sum(axis=1)), "column 'visits' is the sum"),
        (WEB.T.assign(Summe=WEB.sum()).T.iloc[::-1], "row 'Summe' is the sum"),
        (WEB.assign(All=WEB.sum(axis=1)) / 7, "column 'All' is the sum"),
        (WEB.assign(Abundance=[9, 2, 4]), "'Abundance' is named like"),
        (WEB.assign(**{"Num. of hosts sampled": 9}), "sampled' is named like"),
        (WEB.assign(No=[1, 2, 3]).iloc[:, ::-1], "'No' numbers the rows"),
    ],
)
def test_margins_are_refused_unless_the_roster_lists_them(convert, table, message):
    with pytest.raises(ValueError, match=message):
        convert(table, bipartite=True)
    graph = convert(table, bipartite=True, nodes=[*table.index, *table.columns])
    assert graph.n_edges == np.count_nonzero(table)


def test_an_adjacency_matrix_with_totals_is_refused(convert):
    table = pd.crosstab([*"aabc"], [*"bcaa"], margins=True).rename_axis(None)
    with pytest.raises(ValueError, match="'All' is the sum"):
        convert(table)
    assert edge_weights(convert(table.iloc[:-1, :-1])) == pairs("ab", "ac")


def test_a_generalist_is_not_a_total(convert):
    table = pd.DataFrame(np.eye(3), WEB.index, ["fly", "ant", "moth"]).assign(bee=1.0)
    assert convert(table, bipartite=True).n_edges == 6


def test_blanks_in_place_of_zeros_are_not_unobserved(convert):
    with pytest.raises(ValueError, match="fillna"):
        convert(WEB.replace(0, np.nan), bipartite=True)


def test_numbered_rows_are_not_cells(read):
    text = "site,bee,fly,ant,moth\n4,3,0,0,4\n7,0,2,1,0\n9,1,0,2,0\n"
    with pytest.raises(ValueError, match="Call it id"):
        read(text, bipartite=True)
    assert read(text.replace("site", "id"), bipartite=True).n_edges == 6


def test_unquoted_row_names_without_a_corner(read):
    graph = read(WEB.to_csv(sep="\t", index_label=False), bipartite=True)
    assert edge_weights(graph) == edge_weights(as_graph(WEB, bipartite=True))


@pytest.mark.parametrize("code", ["0", "-99", "99", "77", ".", "none"])
def test_codes_for_no_nomination_are_refused(read, code):
    with pytest.raises(ValueError, match="code for no nomination"):
        read(NOMINATIONS.format(code), **NOMINEES)


def test_nominees_need_no_row_and_na_is_nobody(read):
    blank = edge_weights(read(NOMINATIONS.format(""), **NOMINEES))
    assert edge_weights(read(NOMINATIONS.format("NA"), **NOMINEES)) == blank
    assert read("id,f1,f2,f3\n97,98,99,\n98,97,,\n", **NOMINEES).n_nodes == 3
    with pytest.raises(ValueError, match="'NA' looks like a code"):
        read("id,f1,f2,f3\nAnn,Bo,NA,\nBo,Ann,,\n", **NOMINEES)


def test_a_respondents_weight_does_not_weigh_nominations(read):
    text = "id,weight,f1,f2,f3\n1,70,2,3,\n2,55,1,,\n"
    with pytest.raises(ValueError, match="weight=1"):
        read(text, **NOMINEES)
    assert not read(text, weight=None, **NOMINEES).weighted
    assert read(text, weight=1, **NOMINEES).edges["weight"].tolist() == [70, 70, 55]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target\nAnn,Bo;Cy\nBo,Ann\nCy,Ann\n", "list of nodes"),
        ('source,target\nAnn,"Bo, Cy"\nBo,Ann\nCy,Ann\n', "list of nodes"),
        ("ego,alter,alter2\na,b,c\nb,c,d\n", "several targets"),
        ("from,to\n1,2\n2,3\n4,NA\n", "'NA' does not look like a node"),
        ("4 3\n0 1\n1 2\n2 3\n", "count the nodes and edges"),
        ("5 3\n1 2\n2 3\n4 5\n", "count the nodes and edges"),
        ("1\tpp\t2\n2\tpp\t3\n3\tpp\t4\n", "source= and target="),
        ("8820 492 938\n8860 267 272\n9300 181 826\n9780 938 267\n", "source= and"),
    ],
)
def test_doubtful_edge_lists_are_refused(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_the_advice_on_doubtful_edge_lists_works(read):
    assert read("4 3\n0 1\n1 2\n2 3\n", header=False).n_edges == 4
    assert edge_weights(read("1 pp 2\n2 pp 3\n", source=0, target=2)) == pairs(
        (1, 2), (2, 3)
    )
    assert read('source,target\n"Li, A",Bo\nBo,Li\n').n_nodes == 3


def test_a_list_of_nodes_above_the_edges_is_refused_by_name(read):
    with pytest.raises(ValueError, match="Trivial Graph Format"):
        read("1 Ann\n2 Bo\n3 Cy\n#\n1 2\n2 3\n")
    assert read("1 2\n2 3\n#\n3 4\n").n_edges == 3


def test_a_weights_position_makes_a_square_table_an_edge_list(read):
    table = pd.DataFrame([[5, 6, 0.5], [6, 7, 1.5], [7, 8, 2]])
    expected = pairs((5, 6, 0.5), (6, 7, 1.5), (7, 8, 2))
    assert edge_weights(as_graph(table, weight=2)) == expected
    text = table.to_csv(index=False)
    assert edge_weights(read(text, header=True, weight=2)) == expected


def test_networkx_attributes_are_not_ends(read):
    with pytest.raises(ValueError, match="Leave out source="):
        read("1 2 {'since': 4}\n2 3 {}\n", source=0, target=[1, 2])


def test_konect_declarations_may_be_in_capitals(read):
    assert read("% BIP unweighted\n1 1\n1 2\n2 1\n").bipartite
    assert read("% ASYM unweighted\n1 2\n2 3\n").directed
