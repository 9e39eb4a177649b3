"""SBMClusterer against graph-tool and sparsebm, with the number of blocks unknown.

Run ``python -m benchmarks.sbm.speed [CAP]``, with GRAPH_TOOL_PYTHON and SPARSEBM_PYTHON
naming interpreters that have those packages. A peer is stopped after CAP CPU seconds
(by default 13), which makes its ratio a lower bound.
"""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from benchmarks._harness import load_graph, show, start, timed
from skgraphstat import SBMClusterer
from tests.sbm.planted import communities
from tests.sbm.reference import icl

PEERS = {"graph-tool": "GRAPH_TOOL_PYTHON", "sparsebm": "SPARSEBM_PYTHON"}


def graphs():
    for name in ("fblog", "polblogs", "planted_sbm/unequal2k", "planted_sbm/sparse10k"):
        graph = load_graph(name)
        known = pd.factorize(graph.node_data["label"])[0]
        yield Path(name).name, graph.adjacency.copy(), known
    yield "2,000 nodes, 4 blocks", *communities(2000, 4, 16, 0.7, seed=0)
    yield "5,000 nodes, 20 blocks", *communities(5000, 20, 20, 0.6, seed=0)
    yield "20,000 nodes, 10 blocks", *communities(20_000, 10, 20, 0.625, seed=0)


def run_peer(peer, ties, cap):
    """Return the peer's CPU seconds and labels, which are None if it was stopped."""
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "graph.npz"), Path(folder, "result.npz")
        sparse.save_npz(source, ties)
        script = Path(__file__).with_name("peers.py")
        command = [os.environ[PEERS[peer]], script, peer, source, result, "0", str(cap)]
        # sparsebm writes a log where it runs.
        process = subprocess.run(command, capture_output=True, text=True, cwd=folder)
        if process.returncode == -signal.SIGPROF:
            return cap, None
        if process.returncode:
            sys.exit(f"{peer} failed:\n{process.stderr}")
        with np.load(result) as saved:
            return float(saved["seconds"]), saved["labels"]


def describe(ties, known, labels):
    if labels is None:
        return {"blocks": "stopped", "ARI": "", "ICL": ""}
    labels = pd.factorize(labels)[0]
    small = len(labels) <= 2000
    return {
        "blocks": labels.max() + 1,
        "ARI": f"{adjusted_rand_score(known, labels):.4f}",
        "ICL": f"{icl(ties.toarray(), labels):.1f}" if small else "",
    }


def main(cap=13):
    peers = [peer for peer, variable in PEERS.items() if variable in os.environ]
    SBMClusterer(random_state=0).fit(communities(500, 2, 4, 0.8, seed=0)[0])  # compile
    rows = []
    for name, ties, known in graphs():
        model = SBMClusterer(random_state=0)
        ours, _ = timed(lambda m=model, X=ties: m.fit(X), repeats=3)
        runs = {"skgraphstat": (ours, model.labels_)}
        runs |= {peer: run_peer(peer, ties, float(cap)) for peer in peers}
        for who, (seconds, labels) in runs.items():
            ratio = f"{'>' * (labels is None)}{seconds / ours:.1f}"
            row = {"graph": name, "by": who, "CPU s": seconds, "ratio": ratio}
            rows.append(row | describe(ties, known, labels))
    show("Block models, number of blocks unknown", rows)


if __name__ == "__main__":
    start()
    main(*sys.argv[1:])
