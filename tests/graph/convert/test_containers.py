"""Other libraries' data frames, and masked arrays."""

import subprocess
import sys

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest

from skgraphstat import Dyads, as_graph
from skgraphstat._base import as_pandas, check_graph, check_graphs
from tests.graph.helpers import assert_same_graph

pl, pa = pytest.importorskip("polars"), pytest.importorskip("pyarrow")

EDGES = {"to": ["b", "c"], "weight": [0.5, 2], "from": ["a", "b"]}
MASKED = np.ma.masked_equal([[0, 1, 9], [1, 0, 0], [9, 0, 0]], 9)


@pytest.mark.parametrize(
    "make", [pl.DataFrame, pl.LazyFrame, pa.table, pa.RecordBatch.from_pydict]
)
def test_any_frame_is_an_edge_list_a_matrix_a_roster_or_pairs(make):
    roster = {"age": [1, 2, 3, 4], "id": [*"dcba"]}
    expected = as_graph(pd.DataFrame(EDGES), nodes=pd.DataFrame(roster))
    assert_same_graph(as_graph(make(EDGES), nodes=make(roster)), expected)
    assert [graph.n_edges for graph in check_graphs(make(EDGES))] == [2]
    assert len(check_graphs([make(EDGES)] * 3)) == 3
    matrix = nx.to_pandas_adjacency(nx.path_graph("dcba"))
    assert_same_graph(as_graph(make(matrix.to_dict("list"))), as_graph(matrix))
    chosen = make({"i": ["a", "a"], "j": ["b", "c"]})
    assert Dyads(expected, pairs=chosen).ties.tolist() == [1, 0]


def test_polars_columns_keep_their_meaning():
    levels = pl.Series(["low", None], dtype=pl.Enum(["low", "high"]))
    table = as_pandas(pl.DataFrame({"level": levels, "id": [None, 2**60 + 1]}))
    assert table["level"].cat.categories.tolist() == ["low", "high"]
    assert table["id"][1] == 2**60 + 1
    series = as_pandas(pl.Series("score", [1, None]))
    pd.testing.assert_series_equal(series, pd.Series([1, np.nan], name="score"))


def test_polars_needs_no_pyarrow():
    script = (
        "import sys; sys.modules['pyarrow'] = None\n"
        "import polars, skgraphstat\n"
        "edges = polars.DataFrame({'from': ['a'], 'to': ['b']})\n"
        "assert skgraphstat.as_graph(edges).n_edges == 1"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "X",
    [
        MASKED,
        [MASKED],
        np.ma.stack([MASKED] * 2),
        list(MASKED),
        MASKED.astype(np.float32),
    ],
)
def test_masked_pairs_are_unobserved(X):
    assert check_graphs(X, allow_unobserved=True)[0].unobserved.tolist() == [[0, 2]]
    with pytest.raises(ValueError, match="unobserved"):
        check_graphs(X)


def test_a_mask_that_hides_nothing_changes_nothing():
    assert check_graph(np.ma.array(MASKED.data)).n_edges == 2


@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_large_counts_that_differ_are_not_rounding_error(dtype):
    flows = np.array([[0, 10**7], [10**7 + 5, 0]], dtype)
    assert as_graph(flows).directed
    listed = pd.DataFrame({"from": [0, 1], "to": [1, 0], "weight": flows.sum(axis=1)})
    with pytest.raises(ValueError, match="unequal weights"):
        as_graph(listed)


def test_only_networkx_has_a_default_weight():
    G = nx.Graph([(0, 1, {"weight": 50, "calls": 3}), (1, 2)])
    assert as_graph(G).edges["weight"].tolist() == [50, 1]
    other = igraph.Graph.from_networkx(G)
    for graph, name in [(G, "calls"), (as_graph(G), "calls"), (other, "weight")]:
        with pytest.raises(ValueError, match=rf"\(1, 2\) has no {name}"):
            as_graph(graph, weight=name)
        assert as_graph(graph, weight=None).n_edges == 2


@pytest.mark.parametrize(("dtype", "heavy"), [(np.float32, 2e7), (np.float64, 2e11)])
def test_light_arcs_among_many_heavy_edges_are_not_rounding_error(dtype, heavy):
    matrix = heavy * nx.to_numpy_array(nx.cycle_graph(6), dtype=dtype)
    matrix[0, 2], matrix[1, 4] = 0.5, 1.25
    graph = as_graph(matrix)
    assert graph.directed
    assert (graph.adjacency.toarray() == matrix).all()
