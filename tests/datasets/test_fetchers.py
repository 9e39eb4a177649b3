"""The fetchers, against a server on loopback: never the real hosts."""

import hashlib
import io
import shutil
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from skgraphstat.datasets import (
    _download,
    _sand,
    _tudataset,
    fetch_ecoli,
    fetch_fblog,
    fetch_lazega,
    fetch_tudataset,
    get_data_home,
)
from skgraphstat.datasets._download import cached_file


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.server.files.get(self.path[1:])
        if body is None:
            self.send_error(404)
        elif self.path.startswith(
            "/stalls"
        ):  # It sends the start of a reply, and waits.
            self.wfile.write(body)
            self.server.done.wait()
        else:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = {}, []
        server.done = threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(_sand, "BASE_URL", server.url)
        monkeypatch.setattr(_tudataset, "BASE_URL", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("SKGRAPHSTAT_DATA", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.done.set()
        server.shutdown()


@pytest.fixture
def originals(server, shared_data):
    for path in (shared_data / "originals").glob("*.rda"):
        server.files[path.name] = path.read_bytes()


def test_lazega_is_downloaded_once(server, originals, shared_graph):
    fetch_lazega()
    graph, expected = fetch_lazega(), shared_graph("lazega")
    assert len(server.requests) == 2
    assert (graph.adjacency != expected.adjacency).nnz == 0
    assert graph.node_data.to_dict() == expected.node_data.set_index("name").to_dict()


def test_fblog_from_a_filled_cache(server, shared_data, shared_graph, tmp_path):
    shutil.copyfile(shared_data / "originals" / "fblog.rda", tmp_path / "fblog.rda")
    graph, expected = fetch_fblog(data_home=tmp_path), shared_graph("fblog")
    assert not server.requests
    assert (graph.adjacency != expected.adjacency).nnz == 0
    assert graph.nodes.tolist() == expected.node_data["name"].tolist()
    assert graph.node_data["party"].tolist() == expected.node_data["label"].tolist()


def test_ecoli(originals, shared_data):
    data = fetch_ecoli()
    expected = pd.read_csv(shared_data / "ecoli" / "expression.csv", index_col=0)
    assert list(data.expression) == list(expected) == list(data.known_network.nodes)
    np.testing.assert_allclose(data.expression, expected)
    links = nx.from_pandas_edgelist(pd.read_csv(shared_data / "ecoli/known_edges.csv"))
    assert nx.utils.edges_equal(data.known_network.to_networkx().edges, links.edges)


def test_tudataset(server):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("TOY/TOY_A.txt", "1, 2\n2, 1\n")
        files.writestr("TOY/TOY_graph_indicator.txt", "1\n1\n2\n")
        files.writestr("TOY/TOY_graph_labels.txt", "5\n6\n")
    server.files |= {"TOY.zip": archive.getvalue(), "PAGE.zip": b"<html>"}
    graphs, y = fetch_tudataset("TOY")
    assert ([graph.n_edges for graph in graphs], y.tolist()) == ([1, 0], [5, 6])
    with pytest.raises(OSError, match=r"PAGE\.zip is not a zip"):
        fetch_tudataset("PAGE")
    with pytest.raises(ValueError, match="not the name"):
        fetch_tudataset("../TOY")


@pytest.mark.parametrize("files", [{}, {"fblog.rda": b"something else"}])
def test_a_failed_download_says_which_file_to_put_where(server, files):
    server.files |= files
    with pytest.raises(OSError, match="save it as") as caught:
        fetch_fblog()
    assert f"{server.url}/fblog.rda" in str(caught.value)
    assert str(get_data_home() / "fblog.rda") in str(caught.value)
    assert not list(get_data_home().iterdir())


@pytest.mark.parametrize(
    "start",
    [
        b"",
        b"HTTP/1.0 200 OK\r\nContent-",
        b"HTTP/1.0 200 OK\r\nContent-Length: 9\r\n\r\npart",
        b"HTTP/1.0 200 OK\r\n\r\npart",
    ],
)
def test_a_stalled_download_times_out(server, monkeypatch, start):
    monkeypatch.setattr(_download, "TIMEOUT", 0.05)
    server.files["stalls.zip"] = start
    with pytest.raises(OSError, match=r"timed out.*save it as"):
        fetch_tudataset("stalls")
    assert not list(get_data_home().iterdir())


def test_a_damaged_copy_is_replaced(server, tmp_path):
    server.files["a"] = b"whole"
    (tmp_path / "a").write_bytes(b"wh")
    checksum = hashlib.sha256(b"whole").hexdigest()
    with pytest.warns(UserWarning, match="SHA256"):
        assert (
            cached_file(f"{server.url}/a", tmp_path, checksum).read_bytes() == b"whole"
        )


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdata", None)
    with pytest.raises(ImportError, match="pip install rdata"):
        fetch_lazega()
