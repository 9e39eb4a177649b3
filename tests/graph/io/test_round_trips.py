"""A graph that another library writes comes back equal, or is refused."""

import warnings
from typing import NamedTuple

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import io, sparse

from skgraphstat import read_graph
from tests.graph.helpers import assert_well_formed, edge_weights

AWKWARD = [
    *[
        "007",
        "7",
        "NA",
        "nan",
        "null",
        "True",
        "1e5",
        "1.10",
        "1.1",
        "-3",
        "a b",
        "a,b",
    ],
    *["a;b", "a|b", 'say "a"', "it's", "#a", "a#", "%a", "é", "<a>", "a&b", "*a", "x"],
    *["source", "target", "id", "V1", "V2", "node1", "node2", "Total", "[a]", "A", "a"],
]


class Case(NamedTuple):
    G: nx.Graph  # Its edges run from mode 0 to mode 1, if it has modes.
    n_first: int  # the size of mode 0, or 0
    weighted: bool


@st.composite
def cases(draw):
    ids = draw(st.sampled_from([st.integers(0, 12), st.sampled_from(AWKWARD)]))
    nodes = draw(st.lists(ids, min_size=2, max_size=7, unique=True))
    n_first = draw(st.sampled_from([0, 0, 1, len(nodes) // 2]))
    G = nx.DiGraph() if not n_first and draw(st.booleans()) else nx.Graph()
    for i, node in enumerate(nodes):
        G.add_node(node, **({"bipartite": int(i >= n_first)} if n_first else {}))
    ends = [(a, b) for a in nodes[: n_first or None] for b in nodes[n_first:] if a != b]
    weighted = draw(st.booleans())
    weights = st.floats(-30, 30).map(lambda x: 10.0**x) | st.integers(1, 9).map(float)
    for a, b in draw(st.lists(st.sampled_from(ends), min_size=1, unique=True)):
        G.add_edge(a, b, **({"weight": draw(weights)} if weighted else {}))
    return Case(G, n_first, weighted)


def as_igraph(case):
    graph = igraph.Graph.from_networkx(case.G)
    del graph.vs["_nx_name"]
    graph.vs["name"] = list(map(str, case.G))
    if case.n_first:
        graph.vs["type"] = list(map(bool, graph.vs["bipartite"]))
        del graph.vs["bipartite"]
    return graph


def matrix_of(case):
    table = nx.to_pandas_adjacency(case.G)
    return table.iloc[: case.n_first or None, case.n_first :]


def edges_to_csv(**options):
    return lambda case, path: nx.to_pandas_edgelist(case.G).to_csv(path, **options)


def igraph_pajek(case, path):
    graph = as_igraph(case)
    graph.vs["id"] = graph.vs["name"]
    graph.write_pajek(str(path))


def networkx_triples(case, path):
    nx.write_edgelist(case.G, path, data=["weight"] if case.weighted else False)


# Each writer has what its file keeps, out of labels (l), isolated nodes (i), direction
# (d), modes (m), and every digit (x). The reader is told what the file does not keep.
WRITERS = {
    "csv": (edges_to_csv(index=False), "lx"),
    "tsv with index": (edges_to_csv(sep="\t"), "lx"),
    "semicolons": (edges_to_csv(sep=";", decimal=",", index=False), "lx"),
    "spaces": (edges_to_csv(sep=" ", index=False), "lx"),
    "no header": (edges_to_csv(header=False, index=False), "lx"),
    "labelled matrix": (lambda case, path: matrix_of(case).to_csv(path), "lix"),
    "bare matrix": (lambda case, path: np.savetxt(path, matrix_of(case)), "ix"),
    "networkx dicts": (lambda case, path: nx.write_edgelist(case.G, path), "lx"),
    "networkx triples": (networkx_triples, "lx"),
    "networkx GML": (lambda case, path: nx.write_gml(case.G, path), "lidmx"),
    "networkx GraphML": (lambda case, path: nx.write_graphml(case.G, path), "lidmx"),
    "networkx GEXF": (lambda case, path: nx.write_gexf(case.G, path), "lidmx"),
    "networkx Pajek": (lambda case, path: nx.write_pajek(case.G, path), "lidx"),
    "igraph GML": (lambda case, path: as_igraph(case).write_gml(str(path)), "idm"),
    "igraph GraphML": (
        lambda case, path: as_igraph(case).write_graphml(str(path)),
        "idm",
    ),
    "igraph Pajek": (igraph_pajek, "idm"),
    "igraph NCOL": (
        lambda case, path: as_igraph(case).write_ncol(
            str(path), weights="weight" if case.weighted else None
        ),
        "l",
    ),
    "scipy sparse": (
        lambda case, path: io.mmwrite(
            path, sparse.coo_array(matrix_of(case)), precision=17
        ),
        "ix",
    ),
    "scipy dense": (
        lambda case, path: io.mmwrite(path, matrix_of(case).to_numpy(), precision=17),
        "ix",
    ),
}
# These write an id as it is, so one that holds a space or a quote is lost in writing.
UNQUOTED = ("networkx dicts", "networkx triples", "networkx Pajek", "igraph NCOL")


def round_trip(name, case, path):
    """Return whether a written graph was read, and assert that it is then equal."""
    (write, kept), G = WRITERS[name], case.G
    if name in UNQUOTED and any(set(str(node)) & set(' "') for node in G):
        return None
    if name == "igraph NCOL" and "é" in G:
        return None
    # Two or three columns of whole numbers are an edge list, if nothing labels them.
    if name == "bare matrix" and len(G) - case.n_first < (4 if case.n_first else 3):
        return None
    options = {} if "d" in kept else {"directed": G.is_directed()}
    if case.n_first and "m" not in kept and name != "networkx Pajek":
        options["bipartite"] = True
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        write(case, path)
        try:
            graph = read_graph(path, **options)
        except ValueError:
            return False
    assert_well_formed(graph)
    nodes = [node for node in G if "i" in kept or G.degree(node)]
    label = dict(
        zip(graph.nodes, map(str, graph.nodes if "l" in kept else G), strict=True)
    )
    assert sorted(label.values()) == sorted(map(str, nodes))
    assert graph.directed == G.is_directed()
    pair = tuple if graph.directed else frozenset
    found = {pair(map(label.get, ends)): x for ends, x in edge_weights(graph).items()}
    expected = {pair(map(str, e[:2])): e[2] for e in G.edges(data="weight", default=1)}
    assert found == pytest.approx(expected, rel=0 if "x" in kept else 1e-14, abs=0)
    if case.n_first and name != "networkx Pajek":
        modes = dict(zip(label.values(), graph.modes.tolist(), strict=True))
        assert modes == {str(node): G.nodes[node]["bipartite"] for node in nodes}
    else:
        assert not graph.bipartite
    return True


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("round_trips") / "graph.mtx"


@pytest.mark.parametrize("name", WRITERS)
def test_a_written_graph_never_comes_back_different(path, name):
    outcomes = []

    @settings(max_examples=30, deadline=None, derandomize=True)
    @given(cases())
    def check(case):
        outcomes.append(round_trip(name, case, path))

    check()
    assert outcomes.count(True) > 5
