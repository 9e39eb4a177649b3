"""Block models of weights, two-mode graphs and covariates.

    python -m benchmarks.sbm.weights [noise planted fungi two_modes covariates]

`fungi` compares with R's blockmodels 1.1.5, whose labels and times are recorded in
``reference/sbm_fungus_tree.json``, beside the folder of public data sets. `two_modes`
and `covariates` report this process's peak memory, so run each by itself.
"""

import json
import warnings
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from benchmarks._harness import data_folder, peak_memory, run_parts, show, timed
from skgraphstat import SBMClusterer, as_graph
from tests.sbm import reference
from tests.sbm.planted import weighted

DISTRIBUTIONS = "bernoulli", "poisson", "negative_binomial", "gaussian", "lognormal"


def fit(graph, seed=0, **options):
    return SBMClusterer(random_state=seed, **options).fit(graph)


def symmetric(matrix):
    return np.triu(matrix, 1) + np.triu(matrix, 1).T


def noise():
    """Count the graphs without blocks that get one block, and those with a warning."""

    def independent(distribution, seed):
        size = (15, 30, 60, 120)[seed % 4]
        return weighted(distribution, [size], 0, seed, directed=seed % 8 > 3)[0]

    def shuffled(seed):
        weights = nx.to_numpy_array(nx.les_miserables_graph())
        pairs = np.triu_indices(len(weights), 1)
        weights[pairs] = np.random.default_rng(seed).permutation(weights[pairs])
        return symmetric(weights)

    cases = [("its own", d, partial(independent, d), 100) for d in DISTRIBUTIONS] + [
        ("Les Misérables, shuffled", "negative_binomial", shuffled, 20),
        ("Les Misérables, shuffled", "poisson", shuffled, 20),
        ("geometric", "poisson", partial(independent, "negative_binomial"), 8),
        ("lognormal", "gaussian", partial(independent, "lognormal"), 20),
    ]
    rows = []
    for name, distribution, draw, n_graphs in cases:
        counts, n_warned = [], 0
        for seed in range(n_graphs):
            with warnings.catch_warnings(record=True, action="always") as caught:
                model = fit(draw(seed), seed, distribution=distribution)
            counts.append(model.n_clusters_)
            n_warned += bool(caught)
        rows.append(
            {"weights": name, "fitted as": distribution, "graphs": n_graphs}
            | {"one block": counts.count(1), "most": max(counts), "warned": n_warned}
        )
    show("Graphs without blocks", rows)


def planted():
    """Recover clear blocks of 50, 40 and 30 nodes, directed and undirected."""
    rows = []
    for distribution in DISTRIBUTIONS:
        scores = []
        for seed in range(20):
            weights, blocks = weighted(
                distribution, [50, 40, 30], 2, seed, directed=seed % 2
            )
            model = fit(weights, seed, distribution=distribution)
            scores.append(adjusted_rand_score(blocks, model.labels_))
        rows.append({"distribution": distribution, "least ARI of 20": min(scores)})
    show("Planted weights", rows)


def fungi():
    """Score blockmodels' labels by our ICL, and compare ten seeds with them."""

    def read(name):
        return pd.read_csv(data_folder() / "fungus_tree" / f"{name}.csv", index_col=0)

    path = data_folder().parent / "reference" / "sbm_fungus_tree.json"
    recorded, shared = json.loads(path.read_text())["fits"], read("shared_fungi")
    distances = {
        f"{name}_dist": read(f"{name}_dist")
        for name in ("genetic", "taxonomic", "geographic")
    }
    jobs = {
        "two_mode": (as_graph(read("incidence"), bipartite=True), "bernoulli"),
        "poisson": (as_graph(shared), "poisson"),
        "gaussian": (as_graph(np.log1p(shared)), "gaussian"),
        "covariates": (as_graph(shared, pair_data=distances), "poisson"),
    }
    rows = []
    for name, (graph, distribution) in jobs.items():
        theirs, ties = recorded[name], graph.adjacency.toarray()
        if graph.bipartite:
            columns = np.add(theirs["column_labels"], theirs["n_blocks"][0])
            labels = np.append(theirs["row_labels"], columns)
        else:
            labels = np.array(theirs["labels"])
        if graph.pair_data:
            values = graph.pair_data.values()
            icl = reference.icl_with_covariates(ties, labels, values, distribution)[0]
        else:
            icl = reference.icl(ties, labels, distribution, modes=graph.modes)
        options = {"distribution": distribution, "covariates": list(graph.pair_data)}
        runs = [timed(partial(fit, graph, seed, **options)) for seed in range(10)]
        seconds = np.median([took for took, _ in runs])
        rows.append(
            {
                "fit": name,
                "our worst ICL": f"{min(model.icl_ for _, model in runs):.2f}",
                "ICL of their labels": f"{icl:.2f}",
                "our seconds": seconds,
                "their recorded seconds": theirs["cpu_s"],
            }
        )
    show("Fungi and trees", rows)


def two_modes():
    """Fit 50,000 rows by 20,000 columns, with a million edges and 10 blocks of each."""
    rng, n_edges = np.random.default_rng(0), 1_020_000
    rows, columns = (
        rng.integers(50_000, size=n_edges),
        rng.integers(20_000, size=n_edges),
    )
    inside = rng.random(n_edges) < 0.7
    columns[inside] += rows[inside] % 10 - columns[inside] % 10
    table = sparse.csr_array((np.ones(n_edges, bool), (rows, columns)))
    graph, results = as_graph(table, bipartite=True), []
    for corrected in (False, True):
        fit(nx.davis_southern_women_graph(), degree_corrected=corrected)
        seconds, model = timed(partial(fit, graph, degree_corrected=corrected))
        ari = adjusted_rand_score(np.arange(50_000) % 10, model.row_labels_)
        results.append(
            {"degree_corrected": corrected, "blocks": model.n_clusters_}
            | {"ARI of rows": ari, "seconds": seconds, "peak GB": peak_memory()}
        )
    show(repr(graph), results)


def covariates():
    """Fit counts that fall with distance, just under the limit on pairs."""
    rng, blocks = np.random.default_rng(0), np.arange(3162) % 4
    places = rng.random(len(blocks))
    distance = abs(places[:, None] - places)
    ties = symmetric(
        rng.poisson(np.exp(2 * (blocks[:, None] == blocks) - 3 - 5 * distance))
    )
    graph = as_graph(ties, pair_data={"distance": distance})
    del ties, distance
    options = {"distribution": "poisson", "covariates": ["distance"]}
    seconds, model = timed(partial(fit, graph, **options))
    result = {"ARI": adjusted_rand_score(blocks, model.labels_), **model.coef_}
    show(repr(graph), [result | {"seconds": seconds, "peak GB": peak_memory()}])


if __name__ == "__main__":
    run_parts(noise, planted, fungi, two_modes, covariates)
