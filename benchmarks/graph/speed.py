"""Time reading and conversion against pandas, networkx and SciPy.

Run as ``python -m benchmarks.graph.speed [conversion] [reading]``.
"""

import tempfile
from functools import partial
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks._harness import run_parts, show, timed
from skgraphstat import as_graph, read_graph


def compare(job, ours, peer, peer_name, repeats=3):
    seconds, peer_seconds = (timed(run, repeats)[0] for run in (ours, peer))
    return {
        "job": job,
        "seconds": seconds,
        "baseline": peer_name,
        "baseline seconds": peer_seconds,
        "ratio": seconds / peer_seconds,
    }


def each(function, items):
    return lambda: [function(item) for item in items]


def random_matrix(n_nodes, density, rng, weighted=False):
    upper = np.triu(rng.random((n_nodes, n_nodes)) < density, 1).astype(float)
    upper *= rng.random(upper.shape) if weighted else 1
    return upper + upper.T


def conversion_times(rng):
    labelled = nx.relabel_nodes(nx.gnm_random_graph(20_000, 100_000, 0), "n{}".format)
    for *_, record in labelled.edges(data=True):
        record.update(weight=rng.random(), kind="ab"[rng.integers(2)])
    graphs = {
        "10,000 graphs of 20 nodes": [
            nx.gnm_random_graph(20, 40, seed) for seed in range(10_000)
        ],
        "1,000 karate clubs": [nx.karate_club_graph()] * 1000,
        "100,000 edges": [nx.gnm_random_graph(20_000, 100_000, 0)],
        "100,000 edges, attributes": [labelled],
        "1,000,000 edges, hubs, attributes": [
            igraph.Graph.Barabasi(200_000, 5).to_networkx()
        ],
        "a star of 200,000": [nx.star_graph(200_000)],
    }
    for job, items in graphs.items():
        peer = each(nx.to_scipy_sparse_array, items)
        name = "to_scipy_sparse_array"
        yield compare(f"networkx: {job}", each(as_graph, items), peer, name, 2)
    del graphs

    for count, n_nodes, density, kind in [
        (10_000, 20, 0.2, "0/1"),
        (100, 100, 0.5, "0/1"),
        (10, 332, 0.7, "weighted"),
        (10, 332, 0.7, "rounded"),
        (10, 1000, 0.1, "directed"),
        (1, 5000, 0.002, "0/1"),
        (1, 3000, 0.5, "weighted"),
    ]:
        matrix = random_matrix(n_nodes, density, rng, kind != "0/1")
        if kind in ("rounded", "directed"):
            spread = 1e-15 if kind == "rounded" else 1
            matrix *= 1 + spread * rng.random(matrix.shape)
        items = [matrix] * count
        job = f"dense: {count:,} of {n_nodes:,} nodes, density {density}, {kind}"
        peer = each(sparse.csr_array, items)
        yield compare(job, each(as_graph, items), peer, "csr_array")


def reading_times(n_edges, rng):
    n_nodes = n_edges // 10
    sources = rng.integers(n_nodes, size=n_edges)
    targets = (sources + rng.integers(1, n_nodes, size=n_edges)) % n_nodes
    edges = pd.DataFrame({"source": sources, "target": targets})
    names = np.array([f"user{index}" for index in range(n_nodes)], dtype=object)
    tables = {
        "integer ids": edges,
        "integer ids, weights": edges.assign(weight=rng.random(n_edges).round(4) + 1),
        "scattered integer ids": edges * 1009 + 10**9,
        "text ids": pd.DataFrame({"source": names[sources], "target": names[targets]}),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.csv")
        for kind, table in tables.items():
            table.to_csv(path, index=False)
            ours = partial(read_graph, path, directed=False)
            repeats = 1 if kind == "text ids" else 3
            job = f"file: {n_edges:,} edges, {kind}"
            yield compare(job, ours, partial(pd.read_csv, path), "read_csv", repeats)


def conversion():
    rows = list(conversion_times(np.random.default_rng(0)))
    show("Conversion (CPU time; a lower ratio is better)", rows)


def reading():
    for n_edges in (1_000_000, 10_000_000):
        rows = list(reading_times(n_edges, np.random.default_rng(0)))
        show("Reading (CPU time; a lower ratio is better)", rows)


if __name__ == "__main__":
    run_parts(conversion, reading)
