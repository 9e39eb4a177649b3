"""R's answers, which reference.R computes, and the graphs that they are for."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from skgraphstat import as_graph

R = json.loads(Path(__file__).with_suffix(".json").read_text())
REAL_DATA_FITS = [m for m in R["monte_carlo"] if "generated" not in m["dataset"]]
SLIDES = next(m["formula"] for m in R["monte_carlo"] if m["name"] == "lazega_slides")


def generate(directed):
    """Generate a graph of 30 nodes by integer arithmetic, as reference.R does."""
    i, j = np.indices((30, 30))
    draw = (31 * i + 17 * j + 7) ** 2 * (i + 3 * j + 1) % 1009
    tied = (draw < np.where(i % 3 == j % 3, 300, 100)) & (i != j)
    if not directed:
        tied = np.triu(tied) | np.triu(tied).T
    nodes = pd.DataFrame({"group": list("abc") * 10, "age": 20 + 7 * j[0] % 11})
    return as_graph(tied.astype(float), nodes=nodes, directed=directed)


def prepare(load, dataset, missing=False):
    """Load a data set with the pair covariate X, or a tenth of pairs unobserved."""
    directed = dataset in ("sampson", "generated_directed")
    generated = dataset.startswith("generated")
    graph = generate(directed) if generated else load(dataset, directed=directed)
    i, j = np.indices(graph.shape)
    if missing:
        matrix = graph.adjacency.toarray()
        matrix[((i + j) % 10 == 3) & (i != j)] = np.nan
        return as_graph(matrix, nodes=graph.node_data)
    covariate = (2 * i + 3 * j if graph.directed else i * j) % 7 / 7
    return graph._replace(pair_data={"X": covariate})


def misses(model, case):
    """Return a Monte Carlo fit's worst errors, as shares of what is tolerated."""
    se = np.array(case["se"])
    loglik_tolerance = 1.5 if "magnolia" in case["name"] else 0.5
    return {
        "coef": (
            abs(model.coef_ - case["coef"]) / (0.2 * se + case["coef_slack"])
        ).max(),
        "stderr": (abs(model.stderr_ - se) / (0.15 * se + case["se_slack"])).max(),
        "loglik": abs(model.loglik_ - case["loglik"])
        / (loglik_tolerance + case["loglik_slack"]),
    }
