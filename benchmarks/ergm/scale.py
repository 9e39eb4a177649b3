"""The MPLE of a large sparse graph, and fits that are hard for their size.

python -m benchmarks.ergm.scale [sparse] [hard]

The hard fits take a school's friendships from R's ergm, which RSCRIPT must have.
"""

import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks._harness import peak_memory, run_parts, show, timed
from benchmarks.ergm.speed import load_directed
from skgraphstat import LogisticERGM, as_graph
from skgraphstat.ergm import DegeneracyError

DECAY = 0.5
FORMULA = f'edges + nodematch("a") + nodematch("b") + gwesp({DECAY}, fixed=TRUE)'
CLOSURE = "edges + gwesp(0.25, fixed=TRUE)"
DIXON = """edges + mutual + absdiff("grade") + nodefactor("race") + nodefactor("grade")
    + nodefactor("sex") + nodematch("race", diff=TRUE, levels=c("B", "O", "W"))
    + nodematch("grade", diff=TRUE) + nodematch("sex") + idegree(0:1) + odegree(0:1)
    + gwesp(0.1, fixed=TRUE)"""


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


def sparse(n_nodes=100_000):
    rng = np.random.default_rng(0)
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


def with_hub(degree):
    graph = nx.gnm_random_graph(1000, 3000, seed=0)
    graph.add_edges_from((0, node) for node in range(1, degree + 1))
    return graph


def couples(n_levels):
    """Random ties, and a tie within every other couple."""
    graph = nx.gnm_random_graph(2 * n_levels, 3 * n_levels, seed=0)
    graph.add_edges_from((node, node + 1) for node in range(0, len(graph), 4))
    nx.set_node_attributes(graph, {node: node // 2 for node in graph}, "couple")
    return as_graph(graph)


def outcome(graph, formula):
    try:
        model = LogisticERGM(formula, random_state=0).fit(graph)
    except DegeneracyError:
        return "degenerate"
    return "converged" if model.converged_ else "not converged"


def hard():
    with tempfile.TemporaryDirectory() as folder:
        dixon = load_directed("dixon_gwesp", Path(folder))[0]
    cases = {
        "no hub": (with_hub(0), CLOSURE),
        "hub of 100": (with_hub(100), CLOSURE),
        "hub of 999": (with_hub(999), CLOSURE),
        "16,000 levels": (couples(16_000), 'edges + nodematch("couple")'),
        "those and gwesp": (couples(16_000), f'{CLOSURE} + nodematch("couple")'),
        "Dixon": (dixon, DIXON),
    }
    outcome(nx.karate_club_graph(), CLOSURE)  # compiles
    rows = []
    for name, case in cases.items():
        seconds, verdict = timed(lambda case=case: outcome(*case))
        rows.append({"case": name, "seconds": seconds, "outcome": verdict})
    show("Hard fits", rows)


if __name__ == "__main__":
    run_parts(sparse, hard)
