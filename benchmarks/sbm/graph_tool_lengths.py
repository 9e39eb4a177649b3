"""graph-tool's side of `real_graphs.py`, which runs in graph-tool's own environment.

``python graph_tool_lengths.py export FOLDER NAME...`` saves the edges of graphs from
graph-tool's collection. ``python graph_tool_lengths.py fit FOLDER NAME`` fits a saved
graph, flat and nested, and scores the partitions that are saved beside it.
"""

import itertools
import json
import sys
import time
from pathlib import Path

import graph_tool.all as gt
import numpy as np


def export(folder, *names):
    for name in names:
        graph = gt.collection.data[name]
        shape = {"n_nodes": graph.num_vertices(), "directed": graph.is_directed()}
        np.savez(Path(folder, name), edges=graph.get_edges(), **shape)


def entropy(graph, levels):
    """Score each node's blocks on one level, or on all the levels of a hierarchy."""
    if len(levels) == 1:
        return gt.BlockState(graph, b=graph.new_vp("int", levels[0])).entropy()
    blocks = [levels[0]]
    for lower, upper in itertools.pairwise(levels):
        blocks.append(upper[np.unique(lower, return_index=True)[1]])
    return gt.NestedBlockState(graph, bs=blocks).entropy()


def fit(folder, name):
    saved = np.load(Path(folder, f"{name}.npz"))
    graph = gt.Graph(len(saved["flat"][0]), directed=bool(saved["directed"]))
    graph.add_edge_list(saved["edges"])
    results = {}
    for model, minimize in [
        ("flat", gt.minimize_blockmodel_dl),
        ("nested", gt.minimize_nested_blockmodel_dl),
    ]:
        # These calls load libraries and fill graph-tool's tables before it is timed.
        minimize(gt.collection.data["karate"])
        length_of_ours = entropy(graph, saved[model])
        gt.seed_rng(1)
        np.random.seed(1)  # noqa: NPY002
        begin = time.process_time()
        state = minimize(graph)
        results[model] = {
            "seconds": time.process_time() - begin,
            "length": state.entropy(),
            "length of ours": length_of_ours,
        }
    print(json.dumps(results))


if __name__ == "__main__":
    gt.openmp_set_num_threads(1)
    {"export": export, "fit": fit}[sys.argv[1]](*sys.argv[2:])
