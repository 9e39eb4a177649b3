"""Time every public method and function, through each container, at three sizes.

    python -m benchmarks.everything [subject ...]

Each subject has a baseline: a Python peer, or the library call that does the bulk of
the work. A subject's later methods are set against that same baseline. R's peers have
their own scripts. `ratio` is our time over the baseline's; `growth` is that of time and
of memory from the usual input to the large one, which is ten times the size.
"""

import sys
import tempfile
import tracemalloc
import warnings
from dataclasses import dataclass
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.covariance import GraphicalLasso
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import skgraphstat as sg
from benchmarks._harness import show, start, timed
from benchmarks.responsiveness import factors, planted
from benchmarks.spectral.speed import uncached
from skgraphstat.models import BarabasiAlbert, Geometric, Gilbert, WattsStrogatz

SIZES = ("tiny", "usual", "large")
MAX_DENSE_NODES = 3000
CONTAINERS = {
    "GraphData": lambda graph: graph,
    "networkx": lambda graph: graph.to_networkx(),
    "dense": lambda graph: graph.adjacency.toarray(),
    "sparse": lambda graph: graph.adjacency.copy(),
    "DataFrame": lambda graph: graph.edges[["source", "target"]],
}
TABLES = {"dense": lambda table: table, "DataFrame": pd.DataFrame}


@dataclass
class Subject:
    """`calls` take the data and the fitted estimator; `once`, only the estimator."""

    make: object
    sizes: tuple
    baseline: tuple
    calls: dict
    fit: object = None
    once: dict | None = None


def methods(*names):
    return {
        name: lambda X, fitted, name=name: getattr(fitted, name)(X) for name in names
    }


def reports(**arguments):
    return {
        name: lambda fitted, name=name, given=given: getattr(fitted, name)(*given)
        for name, given in arguments.items()
    }


def halves(X):
    return np.arange(len(X)) % 2


def rings(n_graphs, n_nodes=90):
    return WattsStrogatz(8).sample(n_nodes, 0.3, n_graphs, random_state=5)


def one(model, parameter):
    return lambda n_nodes: model.sample(n_nodes, parameter, random_state=5)


def eigenvalues(graphs):
    arrays = [graph.adjacency.toarray() for graph in graphs]
    return lambda: [np.linalg.eigvalsh(array) for array in arrays]


def products(graph):
    matrix, vector = graph.adjacency, np.ones(graph.n_nodes)
    return lambda: [matrix @ vector for _ in range(200)]


def networkx_draws(graph):
    n, m = graph.n_nodes, graph.n_edges
    return lambda: [
        nx.to_scipy_sparse_array(nx.gnm_random_graph(n, m)) for _ in range(5)
    ]


def louvain(graph):
    G = graph.to_networkx()
    return lambda: nx.community.louvain_communities(G, seed=0)


def logistic(graph):
    """Regress ties on shared partners, for the ties and as many other pairs."""
    A, (sources, targets, _) = graph.adjacency, graph.edge_index()
    rows, columns = np.tile(sources, 2), np.concatenate([targets, targets[::-1]])
    ties = np.repeat([1, 0], len(sources))
    return lambda: LogisticRegression().fit((A @ A)[rows, columns][:, None], ties)


def conversion(graph):
    G = graph.to_networkx()
    return lambda: nx.to_scipy_sparse_array(G)


def write_and_read(graph):
    with tempfile.TemporaryDirectory() as folder:
        graph.edges.to_csv(Path(folder, "edges.csv"), index=False)
        return sg.read_graph(Path(folder, "edges.csv"))


def glasso(table):
    scaled = (table - table.mean(axis=0)) / table.std(axis=0)
    return lambda: GraphicalLasso(0.3).fit(scaled)


def some_pairs(X):
    return sg.Dyads(X)[:2000]


EIGENVALUES, PRODUCTS = ("eigvalsh", eigenvalues), ("200 products", products)
DRAWS, CORRCOEF = (
    ("5 networkx draws", networkx_draws),
    ("corrcoef", lambda X: lambda: np.corrcoef(X.T)),
)
FORMULA = "edges + gwesp(0.25, fixed=TRUE)"
ENTROPY = {"spectral_entropy": lambda X, _: sg.spectral_entropy(X)}
SEARCH = GridSearchCV(sg.SpectralDensity(), {"bandwidth_factor": [0.5, 1, 2]}, cv=3)

SUBJECTS = {
    "graph": Subject(
        planted,
        (100, 2000, 20_000),
        ("to_scipy_sparse_array", conversion),
        {},
        sg.as_graph,
        reports(to_networkx=(), edge_index=()) | {"to_csv, read_graph": write_and_read},
    ),
    "density": Subject(
        rings,
        (6, 30, 300),
        EIGENVALUES,
        methods("transform", "predict", "score")
        | ENTROPY
        | {
            "spectrum": lambda X, _: [sg.spectrum(graph) for graph in X],
            "kl_divergence": lambda X, _: sg.kl_divergence(X[::2], X[1::2]),
            "js_divergence": lambda X, _: sg.js_divergence(X[::2], X[1::2]),
            "spectral_distances": lambda X, _: sg.spectral_distances(X),
            "spectral_radius": lambda X, _: sg.spectral_radius(X),
            "graph_correlation": lambda X, _: sg.graph_correlation(X, X[::-1]),
            "graph_autocorrelation": lambda X, _: sg.graph_autocorrelation(X),
            "GridSearchCV": lambda X, _: SEARCH.fit(X),
        },
        lambda X: sg.SpectralDensity().fit(X),
    ),
    "tiny graphs": Subject(
        lambda n: rings(n, 15), (10, 1000, 10_000), EIGENVALUES, ENTROPY
    ),
    "hubs": Subject(
        one(BarabasiAlbert(2), 2), (100, 10_000, 100_000), PRODUCTS, ENTROPY
    ),
    "dense graphs": Subject(
        lambda n: [one(Gilbert(), 0.6)(n)], (30, 300, 950), EIGENVALUES, ENTROPY
    ),
    "test": Subject(
        rings,
        (6, 30, 300),
        EIGENVALUES,
        methods("predict"),
        lambda X: sg.JSBootstrapTest(random_state=0).fit(X, halves(X)),
        reports(pairwise=()),
    ),
    "mixture": Subject(
        rings,
        (6, 30, 300),
        EIGENVALUES,
        methods("predict", "score")
        | {"parameter_test": lambda X, _: sg.parameter_test(X[:2], "gilbert")},
        lambda X: sg.GraphMixture(random_state=0).fit(X),
    ),
    "estimate": Subject(
        lambda n: one(Geometric(), (4 / n) ** 0.5)(n),
        (30, 200, 2000),
        DRAWS,
        methods("predict", "score"),
        lambda X: sg.GraphParameterEstimator("geometric", random_state=0).fit(X),
        reports(confidence_interval=(), sample=(5,), kl_profile=()),
    ),
    "select": Subject(
        one(WattsStrogatz(8), 0.3),
        (30, 200, 2000),
        DRAWS,
        methods("predict", "score"),
        lambda X: sg.SpectralModelSelector(random_state=0).fit(X),
        reports(goodness_of_fit=(), densities=()),
    ),
    "correlation": Subject(
        lambda p: factors(150, p),
        (10, 600, 1900),
        CORRCOEF,
        {},
        lambda X: sg.CorrelationNetwork().fit(X),
    ),
    "partial": Subject(
        lambda p: factors(150, p),
        (10, 150, 475),
        CORRCOEF,
        {},
        lambda X: sg.PartialCorrelationNetwork().fit(X),
    ),
    "lasso": Subject(
        lambda p: factors(150, p),
        (10, 80, 250),
        ("GraphicalLasso", glasso),
        methods("predict", "score")
        | {
            "fit, EBIC": lambda X, _: sg.GraphicalLassoNetwork().fit(X),
            "GraphBuilder, 4 tables": lambda X, fitted: sg.GraphBuilder(
                fitted
            ).fit_transform([X] * 4),
        },
        lambda X: sg.GraphicalLassoNetwork(0.3).fit(X),
    ),
    "blocks": Subject(
        lambda n: planted(n, 4, 12),
        (60, 1000, 10_000),
        ("louvain", louvain),
        methods("predict", "predict_proba", "score"),
        lambda X: sg.SBMClusterer(random_state=0).fit(X),
        reports(sample=(5,), tie_probability=([(0, 1)] * 1000,)),
    ),
    "mple": Subject(
        one(WattsStrogatz(6), 0.4),
        (30, 1000, 10_000),
        ("LogisticRegression", logistic),
        {
            "statistics": lambda X, _: sg.ergm.statistics(X, FORMULA),
            "predict_proba": lambda X, fitted: fitted.predict_proba(some_pairs(X)),
            "score": lambda X, fitted: fitted.score(some_pairs(X)),
            "ChangeStatistics": lambda X, _: (
                sg.ChangeStatistics(FORMULA).fit(X).transform(some_pairs(X))
            ),
        },
        lambda X: sg.LogisticERGM(FORMULA, method="mple").fit(X),
    ),
    "ergm": Subject(
        one(WattsStrogatz(4), 0.5),
        (15, 40, 400),
        DRAWS,
        {},
        lambda X: sg.LogisticERGM(FORMULA, random_state=0).fit(X),
        reports(summary=(), diagnostics=(), sample=(5,), goodness_of_fit=()),
    ),
}


def forms(data):
    """Yield the data in each container that suits it."""
    if isinstance(data, np.ndarray):
        yield from ((name, convert(data)) for name, convert in TABLES.items())
        return
    graphs = data if isinstance(data, list) else [data]
    for name, convert in CONTAINERS.items():
        if name != "dense" or graphs[0].n_nodes <= MAX_DENSE_NODES:
            converted = list(map(convert, graphs))
            yield name, converted if isinstance(data, list) else converted[0]


def seconds(call):
    first, _ = timed(uncached(call))
    return first if first > 0.05 else min(first, timed(uncached(call), 2)[0])


def megabytes(call):
    tracemalloc.start()
    uncached(call)()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure(name, subject):
    for label, size in zip(SIZES, subject.sizes, strict=True):
        data = subject.make(size)
        unit = seconds(subject.baseline[1](data))
        for index, (container, X) in enumerate(forms(data)):
            fitted = subject.fit(X) if subject.fit else None
            calls = {"fit": lambda X=X: subject.fit(X)} if subject.fit else {}
            calls |= {
                k: lambda f=f, X=X, e=fitted: f(X, e) for k, f in subject.calls.items()
            }
            if index == 0:
                calls |= {
                    k: lambda f=f, e=fitted: f(e)
                    for k, f in (subject.once or {}).items()
                }
            for method, call in calls.items():
                if label == "tiny":
                    call()  # compiles
                took = seconds(call)
                yield {
                    "call": f"{name}: {method}",
                    "size": label,
                    "container": container,
                    "ms": 1e3 * took,
                    "MB": megabytes(call) if index == 0 else np.nan,
                    "baseline": subject.baseline[0],
                    "ratio": took / unit,
                }


def main():
    start()
    warnings.simplefilter("ignore")
    table = pd.DataFrame(
        row
        for name in sys.argv[1:] or SUBJECTS
        for row in measure(name, SUBJECTS[name])
    )
    show("Every call, worst first", table.sort_values("ratio", ascending=False))
    by_size = table.pivot(
        index=["call", "container"], columns="size", values=["ms", "MB"]
    )
    growth = (
        pd.DataFrame(
            {
                unit: by_size[unit, "large"] / by_size[unit, "usual"]
                for unit in ("ms", "MB")
            }
        )
        .groupby("call")
        .max()
    )
    growth.columns = ["time", "memory"]
    show(
        "Growth, in the worst container",
        growth.sort_values("time", ascending=False).reset_index(),
    )


if __name__ == "__main__":
    main()
