"""Spectral statistics against the published procedure in plain networkx and scipy.

    python -m benchmarks.spectral.speed [baseline] [test] [reuse] [parallel]

The baseline minimises KL over a grid of step 0.01, with 50 draws a point. It is timed
on six of its points with one draw each, and scaled up.
"""

import math
import time

import networkx as nx
import numpy as np
from scipy import special, stats

from benchmarks._harness import run_parts, show, timed
from benchmarks.spectral._graphs import MODELS, draw, published_parameters
from skgraphstat import (
    GraphParameterEstimator,
    JSBootstrapTest,
    SpectralDensity,
    SpectralModelSelector,
)
from skgraphstat.models import Gilbert, WattsStrogatz
from skgraphstat.spectral.density._solver import CACHE

N_DRAWS, N_TIMED = 50, 6


def uncached(function):
    def call():
        CACHE.clear()
        return function()

    return call


def plain_attachment(n_nodes, exponent):
    graph, degrees = nx.star_graph(8), np.array([8.0] + [1] * 8 + [8] * (n_nodes - 9))
    rng = np.random.default_rng(0)
    for node in range(9, n_nodes):
        appeal = degrees[:node] ** exponent
        chosen = rng.choice(node, 8, replace=False, p=appeal / appeal.sum())
        graph.add_edges_from((node, other) for other in chosen.tolist())
        degrees[chosen] += 1
    return graph


def plain_seconds(model, n):
    """The time of a whole grid. Edge counts and degrees go by 0.01 of their range."""
    generate, top = {
        "erdos_renyi": (lambda x: nx.gnm_random_graph(n, int(x * math.comb(n, 2))), 1),
        "gilbert": (lambda x: nx.gnp_random_graph(n, x), 1),
        "geometric": (lambda x: nx.random_geometric_graph(n, x), 2**0.5),
        "barabasi_albert": (lambda x: plain_attachment(n, x), 3),
        "watts_strogatz": (lambda x: nx.watts_strogatz_graph(n, 16, x), 1),
        # networkx's generator hardly ends on dense graphs, so this stops at n / 3.
        "k_regular": (lambda x: nx.random_regular_graph(int(x * n), n), 1 / 3),
    }[model]
    grid = np.linspace(-2, n**0.5, 512)

    def one_draw(value):
        values = np.linalg.eigvalsh(nx.to_numpy_array(generate(value))) / n**0.5
        bandwidth = 0.9 * min(values.std(), stats.iqr(values) / 1.34) * n**-0.2 + 1e-3
        density = np.exp(-(((grid[:, None] - values) / bandwidth) ** 2) / 2).sum(axis=1)
        return special.rel_entr(density, density).sum()

    values = (np.arange(N_TIMED) + 0.5) / N_TIMED * top
    seconds, _ = timed(lambda: [one_draw(value) for value in values], 2)
    return seconds / N_TIMED * N_DRAWS * (int(top * 100) + 1)


def baseline():
    rows = []
    for n_nodes in (100, 500):
        plain = {model: plain_seconds(model, n_nodes) for model in MODELS}
        for model, truth in published_parameters(n_nodes).items():
            graph = draw(model, n_nodes, truth, 0).to_networkx()
            row = {"nodes": n_nodes, "graph": model, "baseline s": plain[model]}
            jobs = {
                "auto": (GraphParameterEstimator(model), plain[model]),
                "kl": (GraphParameterEstimator(model, method="kl"), plain[model]),
                "select": (
                    SpectralModelSelector(),
                    sum(plain[name] for name in MODELS[1:]),
                ),
            }
            for name, (estimator, seconds) in jobs.items():
                estimator.set_params(random_state=0)
                ours, _ = timed(uncached(lambda e=estimator, g=graph: e.fit(g)), 2)
                row |= {f"{name} s": ours, f"{name} x": seconds / ours}
            rows.append(row)
    show(f"Estimation and selection (baseline scaled up from {N_TIMED} draws)", rows)


def test():
    rows = []
    for n_nodes, density in [(100, 0.1), (100, 0.5), (300, 0.1)]:
        graphs = Gilbert().sample(n_nodes, density, 100, random_state=0)
        arrays = [graph.adjacency.toarray() for graph in graphs]
        floor, _ = timed(lambda a=arrays: [np.linalg.eigvalsh(array) for array in a], 5)
        ours, _ = timed(
            uncached(lambda a=arrays: JSBootstrapTest().fit(a, [0, 1] * 50)), 5
        )
        rows.append(
            {
                "nodes": n_nodes,
                "density": density,
                "test s": ours,
                "times eigenvalues": ours / floor,
            }
        )
    show("The test on 2 x 50 arrays", rows)


def reuse():
    graphs = Gilbert().sample(100, 0.15, 1000, random_state=0)
    rows = []
    for estimator in GraphParameterEstimator("watts_strogatz"), SpectralModelSelector():
        one, _ = timed(lambda e=estimator: e.fit(graphs[0]), 2)
        many, _ = timed(lambda e=estimator: e.predict(graphs))
        rows.append(
            {
                "estimator": type(estimator).__name__,
                "predict s": many,
                "times one fit": many / one,
            }
        )
    show("1,000 graphs of 100 nodes", rows)


def parallel():
    many = Gilbert().sample(400, 0.1, 400, random_state=0)
    dense = Gilbert().sample(500, 0.4, random_state=0)
    large = WattsStrogatz(10).sample(50_000, 0.1, random_state=0)
    jobs = {
        "densities of 400 graphs of 400 nodes": (SpectralDensity(), many, None),
        "test of those": (JSBootstrapTest(), many, [0, 1] * 200),
        "selection, 500 nodes, dense": (SpectralModelSelector(), dense, None),
        "estimate, 50,000 nodes": (
            GraphParameterEstimator("watts_strogatz"),
            large,
            None,
        ),
    }
    rows = []
    for name, (estimator, *data) in jobs.items():
        seconds = []
        for n_jobs in (1, 2):
            estimator.set_params(n_jobs=n_jobs, random_state=0)
            fit = uncached(lambda e=estimator, d=data: e.fit(*d))
            seconds.append(timed(fit, 2, time.perf_counter)[0])
        rows.append(
            {"job": name, "one job s": seconds[0], "speed-up": seconds[0] / seconds[1]}
        )
    show("n_jobs=2, by the wall clock", rows)


if __name__ == "__main__":
    run_parts(baseline, test, reuse, parallel)
