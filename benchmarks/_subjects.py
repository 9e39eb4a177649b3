"""The calls that `benchmarks.everything` times, with their inputs and baselines."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import networkx as nx
import numpy as np
from scipy import stats
from sklearn.base import clone
from sklearn.covariance import GraphicalLasso
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import skgraphstat as sg
from benchmarks import _inputs as inputs
from benchmarks._inputs import factors, planted
from skgraphstat.models import BarabasiAlbert, Geometric, Gilbert, WattsStrogatz


@dataclass
class Subject:
    """`calls` take the data and the fitted estimator; `once`, only the estimator.

    `sizes` are those of a tiny, a usual and a large input, or else names of real ones.
    """

    make: object
    sizes: tuple
    baseline: tuple
    calls: dict
    fit: object = None
    once: dict | None = None
    each_container: bool = True


def methods(*names):
    return {
        name: lambda X, fitted, name=name: getattr(fitted, name)(X) for name in names
    }


def reports(**arguments):
    return {
        name: lambda fitted, name=name, given=given: getattr(fitted, name)(*given)
        for name, given in arguments.items()
    }


def fit(kind, *arguments, y=None, **options):
    """Return a call that fits a seeded estimator, to the groups ``y(X)`` if given."""
    estimator = kind(*arguments, **options)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    return lambda X, _=None: clone(estimator).fit(X, y and y(X))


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


def t_tests(graphs):
    upper = np.triu_indices(graphs[0].n_nodes, 1)
    weights = np.array([graph.adjacency.toarray()[upper] for graph in graphs])
    return lambda: stats.ttest_ind(weights[::2], weights[1::2], equal_var=False)


def scores(X):
    return np.sin(np.arange(len(X)))


def conversion(graph):
    G = graph.to_networkx()
    return lambda: nx.to_scipy_sparse_array(G)


def write_and_read(graph):
    with tempfile.TemporaryDirectory() as folder:
        graph.edges.to_csv(Path(folder, "edges.csv"), index=False)
        return sg.read_graph(Path(folder, "edges.csv"))


def glasso(table):
    scaled = np.nan_to_num(stats.zscore(table, nan_policy="omit"))
    return lambda: GraphicalLasso(0.3).fit(scaled)


def some_pairs(X):
    return sg.Dyads(X)[:2000]


EIGENVALUES, PRODUCTS = ("eigvalsh", eigenvalues), ("200 products", products)
DRAWS, CORRCOEF = (
    ("5 networkx draws", networkx_draws),
    ("corrcoef", lambda X: lambda: np.corrcoef(X.T)),
)
LOUVAIN, GLASSO = ("louvain", louvain), ("GraphicalLasso", glasso)
GWESP = "gwesp(0.25, fixed=TRUE)"
FORMULA = f"edges + {GWESP}"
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
            "SpectralFeatures": lambda X, _: sg.SpectralFeatures().fit_transform(X),
            "SpectralAssociationTest": fit(sg.SpectralAssociationTest, y=scores),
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
        fit(sg.JSBootstrapTest, y=halves),
        reports(pairwise=()),
    ),
    "mixture": Subject(
        rings,
        (6, 30, 300),
        EIGENVALUES,
        methods("predict", "score")
        | {"parameter_test": lambda X, _: sg.parameter_test(X[:2], "watts_strogatz")},
        fit(sg.GraphMixture),
    ),
    "estimate": Subject(
        lambda n: one(Geometric(), (4 / n) ** 0.5)(n),
        (30, 200, 2000),
        DRAWS,
        methods("predict", "score"),
        fit(sg.GraphParameterEstimator, "geometric"),
        reports(confidence_interval=(), sample=(5,), kl_profile=()),
    ),
    "select": Subject(
        one(WattsStrogatz(8), 0.3),
        (30, 200, 2000),
        DRAWS,
        methods("predict", "score"),
        fit(sg.SpectralModelSelector),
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
        GLASSO,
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
        LOUVAIN,
        methods("predict", "predict_proba", "score")
        | {
            "fit, nested": fit(sg.SBMClusterer, hierarchical=True),
            "fit, negative binomial": fit(
                sg.SBMClusterer, distribution="negative_binomial"
            ),
        },
        fit(sg.SBMClusterer),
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
        fit(sg.LogisticERGM, FORMULA),
        reports(
            summary=(),
            diagnostics=(),
            sample=(5,),
            goodness_of_fit=(),
            marginal_effects=(),
        ),
    ),
    "constrained": Subject(
        one(WattsStrogatz(4), 0.5),
        (15, 40, 400),
        DRAWS,
        {"bd": fit(sg.LogisticERGM, FORMULA, constraints="bd(maxout=12)")},
        fit(sg.LogisticERGM, GWESP, constraints="degrees"),
        each_container=False,
    ),
    "temporal": Subject(
        inputs.waves,
        (30, 60, 600),
        ("5 networkx draws", lambda graphs: networkx_draws(graphs[0])),
        methods("score"),
        fit(sg.TemporalERGM, f"Form(~{FORMULA}) + Persist(~edges)"),
        reports(sample=(), goodness_of_fit=()),
        each_container=False,
    ),
    "two modes": Subject(
        inputs.two_modes,
        (60, 600, 6000),
        LOUVAIN,
        {
            "SBMClusterer": fit(sg.SBMClusterer),
            "MPLE": fit(sg.LogisticERGM, "edges + gwb1dsp(0.25, fixed=TRUE)", "mple"),
        },
        each_container=False,
    ),
    "edges": Subject(
        inputs.connectomes,
        (10, 60, 190),
        ("ttest_ind", t_tests),
        {
            "EdgeFeatures": lambda X, _: sg.EdgeFeatures().fit_transform(X),
            "GraphThreshold": lambda X, _: sg.GraphThreshold(0.1).fit_transform(X),
            "tfnbs": fit(sg.EdgeTest, "tfnbs", n_resamples=99, y=halves),
        },
        fit(sg.EdgeTest, y=halves),
    ),
    "groups": Subject(
        lambda p: inputs.chain(400, p),
        (5, 20, 63),
        GLASSO,
        {
            "JointGraphicalLasso": fit(sg.JointGraphicalLasso, y=halves),
            "NetworkComparisonTest, 19": fit(
                sg.NetworkComparisonTest, n_resamples=19, y=halves
            ),
            "bootstrap_edges, 19": lambda X, _: sg.bootstrap_edges(
                sg.GraphicalLassoNetwork(), X, n_resamples=19, random_state=0
            ),
        },
    ),
}

# These calls are made on graphs and tables of awkward shapes, and on real ones.
ANY_GRAPH = Subject(
    None,
    (100, 4000, 40_000),
    LOUVAIN,
    ENTROPY
    | {
        "SpectralFeatures": lambda X, _: sg.SpectralFeatures().fit_transform([X]),
        "GraphThreshold": lambda X, _: sg.GraphThreshold(threshold=1).transform([X]),
        "SBMClusterer": fit(sg.SBMClusterer, weight=None),
        "nested SBM": fit(
            sg.SBMClusterer, hierarchical=True, degree_corrected=True, weight=None
        ),
        "statistics": lambda X, _: sg.ergm.statistics(X, FORMULA),
    },
    each_container=False,
)
ANY_TABLE = Subject(
    inputs.questionnaire,
    (100, 1000, 10_000),
    GLASSO,
    SUBJECTS["groups"].calls
    | {
        kind.__name__: fit(kind)
        for kind in (
            sg.CorrelationNetwork,
            sg.PartialCorrelationNetwork,
            sg.GraphicalLassoNetwork,
        )
    },
    each_container=False,
)
SHAPES = {
    "heavy tails": inputs.heavy_tails,
    "one hub": inputs.one_hub,
    "components": inputs.many_components,
}
REAL_GRAPHS = {"make": inputs.real, "sizes": ("polblogs", "yeast_ppi", "CA-GrQc")}
SUBJECTS |= {name: replace(ANY_GRAPH, make=make) for name, make in SHAPES.items()}
SUBJECTS |= {
    f"graph, {name}": replace(
        SUBJECTS["graph"], make=make, sizes=(100, 20_000, 200_000)
    )
    for name, make in (SHAPES | {"star": inputs.star}).items()
}
SUBJECTS |= {
    "questionnaire": ANY_TABLE,
    "real graphs": replace(ANY_GRAPH, **REAL_GRAPHS),
    "real MPLE": replace(SUBJECTS["mple"], **REAL_GRAPHS, each_container=False),
    "real tables": replace(ANY_TABLE, make=inputs.real, sizes=("bfi", "ecoli")),
    "real spectra": replace(
        SUBJECTS["density"],
        make=inputs.real,
        sizes=("ENZYMES", "mice"),
        each_container=False,
    ),
    "real edges": replace(SUBJECTS["edges"], make=inputs.real, sizes=("mice",)),
}
