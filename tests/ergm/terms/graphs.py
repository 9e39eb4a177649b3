"""Small graphs of each kind, made by integer arithmetic so that they never change."""

import numpy as np
import pandas as pd

from skgraphstat import as_graph

KINDS = "undirected", "directed", "two-mode", "sparse", "several"


def generate(kind, n=17, seed=0):
    """Return a graph with the attributes g, h and x, and the pair covariate W."""
    i, j = np.indices((n, n))
    draw = (31 * i + 17 * j + 7 + 5 * seed) ** 2 * (i + 3 * j + 1 + seed) % 1009
    tied = (draw < (90 if kind == "sparse" else 380)) & (i != j)
    modes = (j[0] >= 3 * n // 7).astype(np.int8) if kind == "two-mode" else None
    if modes is not None:
        tied &= modes[:, None] != modes
    if kind != "directed":
        tied = np.triu(tied) | np.triu(tied).T
    nodes = pd.DataFrame(
        {
            "g": np.array(list("abcba"))[j[0] % 5],
            "h": 9 + (j[0] * 5 + seed) % 7 // 4,
            "x": 1 + 7 * j[0] % 9 / 2,
        }
    )
    graph = as_graph(tied.astype(float), nodes=nodes, directed=kind == "directed")
    covariate = 1 + (2 * i + 3 * j if kind == "directed" else i * j) % 7 / 2
    values = {"z": n / 3, "even": n % 2 == 0, "site": "pqr"[n % 3]}
    return graph._replace(pair_data={"W": covariate}, modes=modes, graph_data=values)


def graphs_of(kind, seed=0):
    if kind == "several":
        return [generate("undirected", n, seed + n) for n in range(4, 11)]
    return [generate(kind, seed=seed)]
