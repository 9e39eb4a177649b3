"""Description lengths and times on real graphs, against graph-tool: about six minutes.

Run ``python -m benchmarks.sbm.real_graphs [NAME...]``, with GRAPH_TOOL_PYTHON naming an
interpreter that has graph-tool. Loops, weights and repeated edges are dropped. Each
program fits each graph once, with degree correction and otherwise its defaults.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import gmean

from benchmarks._harness import data_folder, show, start, timed
from skgraphstat import SBMClusterer, as_graph

NAMES = [
    "polblogs",
    "netscience",
    "yeast_ppi",
    "power",
    "GrQc",
    "hep-th",
    "cond-mat",
    "as-22july06",
    "email-Enron",
]
# The graphs that are in the test data. The others come from graph-tool's collection.
FILES = {
    "yeast_ppi": ("yeast_ppi/edges.csv", {}),
    "GrQc": ("formats/CA-GrQc.txt", {"sep": r"\s+", "comment": "#", "header": None}),
}
MODELS = {
    "flat": {"degree_corrected": True},
    "nested": {"degree_corrected": True, "hierarchical": True},
    "default": {},
}


def graph_tool(*arguments):
    script = Path(__file__).with_name("graph_tool_lengths.py")
    command = [os.environ["GRAPH_TOOL_PYTHON"], script, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def load(folder, name):
    if name in FILES:
        path, options = FILES[name]
        ends = pd.read_csv(data_folder() / path, **options).to_numpy()
        nodes, edges = np.unique(ends.ravel(), return_inverse=True)
        edges, n_nodes, directed = edges.reshape(-1, 2), len(nodes), False
    else:
        saved = np.load(Path(folder, f"{name}.npz"))
        edges, n_nodes, directed = saved["edges"], saved["n_nodes"], saved["directed"]
    edges = edges[edges[:, 0] != edges[:, 1]]
    ties = sparse.csr_array((np.ones(len(edges)), edges.T), (int(n_nodes),) * 2)
    ties = ties if directed else ties + ties.T
    return as_graph(ties.sign(), directed=bool(directed))


def compare(folder, name):
    graph, seconds, fits = load(folder, name), {}, {}
    for model, options in MODELS.items():
        sbm = SBMClusterer(random_state=0, **options)
        seconds[model], fits[model] = timed(lambda s=sbm: s.fit(graph))
    ties = graph.adjacency if graph.directed else sparse.triu(graph.adjacency)
    np.savez(
        Path(folder, f"{name}.npz"),
        edges=np.transpose(ties.nonzero()),
        directed=graph.directed,
        flat=[fits["flat"].labels_],
        nested=fits["nested"].hierarchy_,
    )
    peer = json.loads(graph_tool("fit", folder, name))
    row = {"graph": name, "nodes": graph.n_nodes, "edges": graph.n_edges}
    for model, theirs in peer.items():
        length = fits[model].description_length_
        row[f"{model}: nats"] = f"{length:,.0f}"
        row[f"{model}: theirs"] = f"{theirs['length']:,.0f}"
        row[f"{model}: error"] = abs(length / theirs["length of ours"] - 1)
        row[f"{model}: CPU s"] = seconds[model]
        row[f"{model}: ratio"] = theirs["seconds"] / seconds[model]
    return row | {"default: ratio": peer["flat"]["seconds"] / seconds["default"]}


def main(names):
    for options in MODELS.values():  # compile
        SBMClusterer(random_state=0, **options).fit(nx.ring_of_cliques(200, 5))
    with tempfile.TemporaryDirectory() as folder:
        graph_tool("export", folder, *(name for name in names if name not in FILES))
        rows = [compare(folder, name) for name in names]
    show("Real graphs; the error is relative to graph-tool's score of our blocks", rows)
    means = {model: gmean([row[f"{model}: ratio"] for row in rows]) for model in MODELS}
    show("Geometric mean of graph-tool's CPU time over ours", [means])


if __name__ == "__main__":
    start()
    main(sys.argv[1:] or NAMES)
