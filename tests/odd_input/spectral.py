"""Odd cases of the spectral methods."""

import skgraphstat as sg

from .cases import odd_kind

MODELS = [
    "erdos_renyi",
    "gilbert",
    "geometric",
    "barabasi_albert",
    "watts_strogatz",
    "k_regular",
]
# These can produce any number of edges, so they can be fitted to any valid graph.
UNCONSTRAINED = ["erdos_renyi", "gilbert", "geometric"]


def smoothing(case):
    return {
        "bandwidth": case.odd(case.any("silverman", 0.1), "silverman", 1e-3, 1e6),
        "matrix": ("adjacency", "laplacian", "normalized_laplacian"),
        "solver": ("auto", "exact", "lanczos"),
    }


@odd_kind
def density(case):
    estimator = case.make(
        sg.SpectralDensity,
        n_points=("auto", 2, 9),
        scale=("auto", None),
        level=(0.05, 0.999),
        **smoothing(case),
    )
    yield estimator.fit_transform(case.graphs(3)), estimator.entropy_
    new = case.graphs(2)
    yield (
        estimator.transform(new),
        estimator.decision_function(new),
        estimator.score(new),
    )


@odd_kind
def functions(case):
    a, b = case.graphs(5), case.graphs(5)
    yield sg.spectrum(a[0]), sg.kl_divergence(a, b), sg.js_divergence(a[0], b[0])
    yield sg.spectral_distances(a, b, metric=case.any("js", "l1", "l2"))
    yield sg.graph_autocorrelation(a, n_resamples=9, random_state=0)
    yield sg.graph_correlation(a, b, method=case.any("spearman", "pearson")).pvalue


@odd_kind
def group_test(case):
    test = case.make(
        sg.JSBootstrapTest,
        n_resamples=(19, 1),
        studentize=(True, False),
        statistic=("js", "combined", "entropy"),
        **smoothing(case),
    )
    graphs = case.graphs(7) if case.pick(True, False) else case.graphs(1) * 7
    test.fit(
        graphs,
        case.any([0, 0, 1, 1, 1, 1, 1], list("aabbccc")),
        case.pick(None, [0, 1] * 3 + [2]),
    )
    yield (
        test.pvalue_,
        test.null_distribution_,
        test.pairwise()["pvalue"],
        len(test.predict(graphs)),
    )


@odd_kind
def parameter(case):
    estimator = case.make(
        sg.GraphParameterEstimator,
        case.odd(case.any(*UNCONSTRAINED), *MODELS),
        method=("auto", "kl"),
        n_draws=12,
        bounds=case.odd(None, None, [0.2, 0.2], [0, 2]),
    )
    yield (
        estimator.fit(case.graphs(case.any(1, 2))).parameter_,
        len(estimator.sample(1)),
    )
    yield estimator.score(case.graph())
    if case.rng.random() < 0.3:
        yield estimator.confidence_interval(case.any(0.5, 0.999), n_resamples=5)


@odd_kind
def selector(case):
    models = list(case.rng.choice(case.odd(UNCONSTRAINED, MODELS), 2, replace=False))
    estimator = case.make(
        sg.SpectralModelSelector, models, criterion=("likelihood", "kl"), n_draws=12
    )
    results = estimator.fit(case.graphs(case.any(1, 2))).results_
    yield (
        results.query("note == ''").drop(columns="note"),
        estimator.goodness_of_fit(3)["pvalue"],
    )
    yield estimator.densities()


@odd_kind
def mixture(case):
    graphs, model = case.graphs(3), case.odd("gilbert", *MODELS)
    estimator = case.make(
        sg.GraphMixture, n_clusters=(2, 1, 3), model=model, n_draws=12
    )
    yield estimator.fit(graphs).memberships_, estimator.bic_, estimator.score(graphs)
    yield sg.parameter_test(
        graphs, model, n_resamples=3, n_draws=12, random_state=0
    ).pvalue
