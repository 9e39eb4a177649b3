"""The MPLE of a large sparse graph: time, memory, and exactness.

python -m benchmarks.ergm.scale [N_NODES]
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks._harness import peak_memory, show, start, timed
from skgraphstat import LogisticERGM, as_graph

DECAY = 0.5
FORMULA = f'edges + nodematch("a") + nodematch("b") + gwesp({DECAY}, fixed=TRUE)'


def make_graph(n_nodes, rng):
    """Mean degree 10: random ties, ties within levels of `a`, and planted triangles."""
    nodes = pd.DataFrame(
        {"a": np.arange(n_nodes) % 8, "b": rng.integers(3, size=n_nodes)}
    )
    random = rng.integers(n_nodes, size=(2 * n_nodes, 2))
    alike = 8 * rng.integers(n_nodes // 8, size=(3 * n_nodes // 2, 2))
    alike += rng.integers(8, size=(len(alike), 1))
    corners = rng.integers(n_nodes, size=(n_nodes // 2, 3))
    pairs = np.vstack([random, alike, corners[:, :2], corners[:, 1:], corners[:, ::2]])
    edges = pd.DataFrame(
        pairs[pairs[:, 0] != pairs[:, 1]], columns=["source", "target"]
    )
    return as_graph(edges, nodes=nodes, directed=False)


def distance_from_exact(graph, coef):
    """Return the Newton step left, from a design built with sparse matrix products."""
    A, ratio = graph.adjacency, -np.expm1(-DECAY)
    partners = A @ A
    own, steps = partners.copy(), (A.multiply(partners) + A).tocsr()
    own.data = np.exp(DECAY) * (1 - ratio**own.data)
    steps.data = ratio ** (steps.data - 1)
    others = steps @ A + A @ steps
    change = own + others + others.multiply(A) * (1 / ratio - 1)
    near = (change + A).tocoo()
    upper = near.row < near.col
    i, j = near.row[upper], near.col[upper]
    tied = A[i, j]
    a, b = (graph.node_data[name].to_numpy() for name in "ab")
    rows = np.column_stack(
        [np.ones(len(i)), a[i] == a[j], b[i] == b[j], near.data[upper] - tied]
    )

    def n_matching(codes):
        return (np.bincount(codes) * (np.bincount(codes) - 1) // 2).sum()

    every, in_a, in_b, both = map(n_matching, (0 * a, a, b, 3 * a + b))
    far = np.array([every - in_a - in_b + both, in_b - both, in_a - both, both])
    far -= np.bincount((2 * rows[:, 1] + rows[:, 2]).astype(int))
    rows = np.vstack([rows, [[1, 0, 0, 0], [1, 0, 1, 0], [1, 1, 0, 0], [1, 1, 1, 0]]])
    pairs, tied = np.append(np.ones(len(i)), far), np.append(tied, np.zeros(4))
    fitted = expit(rows @ coef)
    information = rows.T * (pairs * fitted * (1 - fitted)) @ rows
    return abs(np.linalg.solve(information, rows.T @ (tied - pairs * fitted))).max()


if __name__ == "__main__":
    start()
    rng, n_nodes = (
        np.random.default_rng(0),
        int(sys.argv[1]) if sys.argv[1:] else 100_000,
    )
    model, rows = LogisticERGM(FORMULA, "mple").fit(make_graph(80, rng)), []
    for size in (n_nodes // 10, n_nodes):
        graph = make_graph(size, rng)
        seconds, _ = timed(lambda graph=graph: model.fit(graph))
        rows.append(
            {
                "nodes": size,
                "ties": graph.n_edges,
                "seconds": seconds,
                "peak GB": peak_memory(),
            }
        )
        rows[-1]["distance from exact"] = distance_from_exact(graph, model.coef_)
    show(FORMULA, rows)
