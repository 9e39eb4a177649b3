"""Lanczos quadrature against exact eigenvalues, and graphs too large for those.

python -m benchmarks.spectral.large [million] [accuracy] [speed] [selection]
"""

import numpy as np
from scipy.integrate import trapezoid

from benchmarks._harness import load_graph, peak_memory, run_parts, show, timed
from benchmarks.spectral._graphs import MODELS, draw, parameters_at_degree
from benchmarks.spectral.speed import uncached
from skgraphstat import SpectralDensity, SpectralModelSelector
from skgraphstat.models import BarabasiAlbert, Gilbert


def graphs_of(n_nodes, degree):
    parameters = parameters_at_degree(n_nodes, degree)
    return {
        model: draw(model, n_nodes, value, 7, degree)
        for model, value in parameters.items()
    }


def trees(n_nodes, exponents):
    return {
        f"tree, exponent {e}": draw("barabasi_albert", n_nodes, e, 7, 2)
        for e in exponents
    }


def million():
    """Comes first, since peak memory is that of the whole process."""
    rows = []
    for model, parameter in (Gilbert(), 1e-5), (BarabasiAlbert(5), 1):
        graph = model.sample(10**6, parameter, random_state=0)
        matrix, vector = graph.adjacency, np.ones(10**6)
        product, _ = timed(lambda m=matrix, v=vector: m @ v, 10)
        seconds, _ = timed(lambda g=graph: SpectralDensity().fit(g))
        rows.append(
            {
                "model": model.name,
                "seconds": seconds,
                "products": seconds / product,
                "peak GB": peak_memory(),
            }
        )
    show("A million nodes, five million edges", rows)


def accuracy():
    graphs = {"yeast": load_graph("yeast_ppi")} | trees(2000, (1, 1.15, 1.3, 1.5, 2))
    for degree in (4, 10, 40):
        graphs |= {
            f"{name}, degree {degree}": g for name, g in graphs_of(2000, degree).items()
        }
    rows = []
    for name, graph in graphs.items():
        exact = SpectralDensity(solver="exact", n_points=20_000).fit(graph)
        errors = []
        for seed in range(3):
            rough = SpectralDensity(
                solver="lanczos", n_points=20_000, random_state=seed
            ).fit(graph)
            density = np.interp(exact.grid_, rough.grid_, rough.density_, 0, 0)
            l1 = trapezoid(abs(density - exact.density_), exact.grid_)
            errors.append((l1, abs(rough.entropy_ - exact.entropy_)))
        l1, entropy = np.max(errors, axis=0)
        rows.append({"graph": name, "L1": l1, "entropy": entropy})
    show("Largest error in three seeds, from 2,000 nodes", rows)


def speed():
    graphs = graphs_of(5000, 10) | trees(5000, (1, 1.5, 2))
    exact, _ = timed(lambda: np.linalg.eigvalsh(graphs["gilbert"].adjacency.toarray()))
    rows = []
    for name, graph in graphs.items():
        seconds, _ = timed(uncached(lambda g=graph: SpectralDensity().fit(g)), 3)
        rows.append(
            {"graph": name, "seconds": seconds, "times eigvalsh": exact / seconds}
        )
    show(f"5,000 nodes, mean degree 10 (eigvalsh: {exact:.1f} s)", rows)


def selection():
    rows = []
    for model in MODELS[1:]:
        truth = parameters_at_degree(100_000, 10)[model]
        graph = draw(model, 100_000, truth, 7, 10)
        seconds, fitted = timed(
            lambda g=graph: SpectralModelSelector(random_state=0).fit(g)
        )
        margin = -fitted.results_["log_likelihood"].diff().iloc[1]
        rows.append(
            {
                "graph": model,
                "truth": truth,
                "chosen": fitted.best_model_,
                "estimate": fitted.best_parameter_,
                "margin, nats": margin,
                "seconds": seconds,
            }
        )
    show("100,000 nodes, mean degree 10", rows)


if __name__ == "__main__":
    run_parts(million, accuracy, speed, selection)
