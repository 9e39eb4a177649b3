"""Fit one graph with a peer, in the peer's own environment.

Usage: ``python peers.py PEER GRAPH.npz RESULT.npz SEED CAP``. After CAP seconds of
CPU time in the fit the process ends, and writes no result.
"""

import signal
import sys
import time

import numpy as np
from scipy import sparse


def graph_tool(ties, seed):
    import graph_tool.all as gt

    gt.openmp_set_num_threads(1)
    gt.seed_rng(seed + 1)
    graph = gt.Graph(ties.shape[0], directed=False)
    graph.add_edge_list(np.transpose(sparse.triu(ties).nonzero()))

    def fit():
        state = gt.minimize_blockmodel_dl(graph, state_args={"deg_corr": False})
        return state.get_blocks().a.copy()

    return fit


def sparsebm(ties, seed):
    from sparsebm import ModelSelection

    np.random.seed(seed)  # noqa: NPY002
    selection = ModelSelection("SBM", plot=False, use_gpu=False)
    return lambda: selection.fit(ties, symmetric=True).best.labels


if __name__ == "__main__":
    peer, source, result, seed, cap = sys.argv[1:]
    prepare = {"graph-tool": graph_tool, "sparsebm": sparsebm}[peer]
    fit = prepare(sparse.csr_matrix(sparse.load_npz(source)), int(seed))
    signal.setitimer(signal.ITIMER_PROF, float(cap))
    begin = time.process_time()
    labels = fit()
    seconds = time.process_time() - begin
    signal.setitimer(signal.ITIMER_PROF, 0)
    np.savez(result, labels=labels, seconds=seconds)
