"""Bias, spread and coverage of the estimates, and how often selection is right.

python -m benchmarks.spectral.accuracy [estimates] [selection] [coverage] [fit]
"""

import networkx as nx
import numpy as np

from benchmarks._harness import run_parts, show
from benchmarks.spectral._graphs import (
    MODELS,
    draw,
    parameters_at_degree,
    published_parameters,
)
from skgraphstat import GraphParameterEstimator, SpectralModelSelector

SIZES = (20, 50, 100, 500)


def in_batches(make, graphs, n_batches):
    """Predict with several seeds, so that the draws' own error counts too."""
    batches = [graphs[seed::n_batches] for seed in range(n_batches)]
    return np.concatenate(
        [make(seed).fit(batch[0]).predict(batch) for seed, batch in enumerate(batches)]
    )


def estimates():
    rows = []
    for n_nodes in SIZES:
        for model, truth in published_parameters(n_nodes).items():
            n_graphs = 100 if n_nodes == 500 else 1000
            graphs = [draw(model, n_nodes, truth, seed) for seed in range(n_graphs)]
            values = in_batches(
                lambda seed, model=model: GraphParameterEstimator(
                    model, random_state=seed
                ),
                graphs,
                10,
            )
            bias, spread = values.mean() - truth, values.std(ddof=1)
            rows.append(
                {
                    "model": model,
                    "nodes": n_nodes,
                    "graphs": n_graphs,
                    "truth": truth,
                    "bias": bias,
                    "sd": spread,
                }
            )
    show("Estimates", rows)


def selection():
    settings = [(n, None) for n in SIZES] + [
        (n, d) for n in (100, 500) for d in (6, 30)
    ]
    rows = []
    for n_nodes, degree in settings:
        parameters = (
            parameters_at_degree(n_nodes, degree)
            if degree
            else published_parameters(n_nodes)
        )
        n_graphs, n_seeds = (100, 2) if n_nodes == 500 else (300, 3)
        row = {"nodes": n_nodes, "degree": degree or "published", "graphs": n_graphs}
        for model, truth in parameters.items():
            graphs = [
                draw(model, n_nodes, truth, 1000 + s, degree or 16)
                for s in range(n_graphs)
            ]
            chosen = in_batches(
                lambda s: SpectralModelSelector(random_state=s), graphs, n_seeds
            )
            row[model] = 100 * np.mean(
                chosen == model.replace("erdos_renyi", "gilbert")
            )
        rows.append(row)
    show("Right model, %", rows)


def coverage():
    rows = []
    for n_nodes in SIZES:
        n_graphs = 50 if n_nodes == 500 else 100
        row = {"nodes": n_nodes, "graphs": n_graphs}
        for model in MODELS[1:5]:
            truth, covered = published_parameters(n_nodes)[model], 0
            for seed in range(n_graphs):
                estimator = GraphParameterEstimator(model, random_state=seed)
                low, high = estimator.fit(
                    draw(model, n_nodes, truth, 2000 + seed)
                ).confidence_interval()
                covered += low <= truth <= high
            row[model] = 100 * covered / n_graphs
        rows.append(row)
    show("95% intervals that hold the truth, %", rows)


def fit():
    rows = []
    for model in MODELS[1:]:
        truth = parameters_at_degree(100, 10)[model]
        pvalues = [
            SpectralModelSelector([model], random_state=seed)
            .fit(draw(model, 100, truth, 3000 + seed, 10))
            .goodness_of_fit(99)["pvalue"]
            .item()
            for seed in range(200)
        ]
        rows.append(
            {
                "graph": model,
                "graphs": 200,
                "rejected": 100 * np.mean(np.less_equal(pvalues, 0.05)),
            }
        )
    for inside, between in [(0.3, 0.05), (0.12, 0.02), (0.7, 0.3)]:
        largest = [
            SpectralModelSelector(random_state=seed)
            .fit(nx.planted_partition_graph(2, 50, inside, between, seed))
            .goodness_of_fit(99)["pvalue"]
            .max()
            for seed in range(30)
        ]
        rejected = 100 * np.mean(np.less_equal(largest, 0.05))
        rows.append(
            {"graph": f"blocks {inside}/{between}", "graphs": 30, "rejected": rejected}
        )
    show(
        "Goodness of fit at 100 nodes: true model, or all models on two blocks, %", rows
    )


if __name__ == "__main__":
    run_parts(estimates, selection, coverage, fit)
