"""Any file gives a sound graph, or a message of ours."""

import csv
import io
import traceback
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skgraphstat import read_graph
from tests.graph.helpers import assert_well_formed, edge_weights

PIECES = [
    *'\n\n\n,,;\t |"#%-+.\r\ufeff\xa0é{}',
    *[
        "0",
        "1",
        "2",
        "007",
        "1.5",
        "2,5",
        "1e5",
        "1e999",
        "9" * 20,
        "NA",
        "nan",
        "a",
        "Bo",
    ],
    *["source", "target", "weight", "id", "V1", "True", "sep=", "Total"],
]
SEEDS = [
    "source,target,weight\n1,2,0.5\n2,3,1\n3,4,2\n",
    "1 2\n2 3\n3 4\n",
    "Ann;Bo;1,5\nBo;Cy;2\n",
    ",a,b,c\na,0,1,0\nb,1,0,2\nc,0,2,0\n",
    "0 1 0\n1 0 1\n0 1 0\n",
    "1 2 {'weight': 4}\n2 3 {}\n",
    '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Edges\n1 2 1.5\n*Arcs\n2 3\n',
    'graph [\nnode [ id 1 label "a" ]\nnode [ id 2 ]\nedge [ source 1 target 2 ]\n]\n',
]
ROSTERS = ["id,age,name\n1,3.5,Ann\n2,4,Bo\n3,5,Cy\n4,6,Di\n", "1\n2\n3\n4\n"]
noise = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@st.composite
def damaged(draw, seeds):
    text = draw(st.sampled_from(seeds))
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(text)))
        piece = draw(st.sampled_from(["", *PIECES]))
        text = text[:start] + piece + text[start + draw(st.integers(0, 3)) :]
    return text


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@given(
    damaged(SEEDS) | noise,
    st.none() | damaged(ROSTERS) | noise,
    st.sampled_from([None, True, False]),
)
def test_damaged_files(folder, text, roster, header):
    (folder / "edges").write_bytes(text.encode())
    (folder / "nodes").write_bytes((roster or "").encode())
    nodes = None if roster is None else folder / "nodes"
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=UserWarning)
        try:
            graph = read_graph(folder / "edges", nodes, header=header)
        except ValueError as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            assert "skgraphstat" in frame.filename
            assert frame.line.startswith("raise")
        else:
            assert_well_formed(graph)
            assert not graph.nodes.isna().any()


labels = st.text('abN A01.,;|"#é-', min_size=1, max_size=5).map(str.strip).filter(bool)


@given(
    st.dictionaries(
        st.tuples(labels, labels).filter(lambda ends: ends[0] != ends[1]),
        st.floats(1e-3, 1e6).map(lambda value: round(value, 2) or 1),
        max_size=8,
    ),
    st.sampled_from(",;\t|"),
)
def test_what_the_csv_module_writes_is_read_back(folder, arcs, sep):
    arcs = {("x", "y"): 0.5} | arcs
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=sep, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["source", "target", "weight"])
    writer.writerows((*ends, weight) for ends, weight in arcs.items())
    (folder / "edges").write_bytes(stream.getvalue().encode())
    roster = sorted({label for ends in arcs for label in ends})
    graph = read_graph(folder / "edges", roster, directed=True)
    assert edge_weights(graph) == pytest.approx(arcs)
