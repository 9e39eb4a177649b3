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
        case.odd(None, [0, 1] * 3 + [2], [0] * 6 + [1]),
    )
    yield (
        test.pvalue_,
        test.null_distribution_,
        test.pairwise()["pvalue"],
        len(test.predict(graphs)),
    )


@odd_kind
def adjusted_tests(case):
    graphs = case.graphs(12) if case.pick(True, False) else case.graphs(1) * 12
    scores = case.rng.normal(size=12) * case.any(1, 1e-30, 1e30)
    ages = case.odd(case.rng.normal(size=12), scores, [1] * 12, [None, 1] * 6)
    covariates = case.any(None, ages, {"age": ages, "sex": list("ffmfmmmffmfm")})
    strata = case.odd(case.any(None, [0] * 6 + [1] * 6), range(12))
    options = {"n_resamples": (19, 1), "statistic": ("js", "combined", "entropy")}
    test = case.make(sg.SpectralAssociationTest, **options, **smoothing(case))
    test.fit(graphs, case.odd(scores, scores > 0, list("ab") * 6), strata, covariates)
    yield test.null_distribution_, test.r_squared_, test.slope_, test.slope_stderr_
    test = case.make(sg.JSBootstrapTest, **options)
    yield test.fit(graphs, list("abc") * 4, strata, covariates).null_distribution_


@odd_kind
def features(case):
    def labelled():
        graph = sg.as_graph(case.graph(0.03)).to_networkx()
        odd = case.odd(
            1.5, None, float("nan"), float("inf"), "text", [1], (1, 2), 1e300
        )
        for node in graph:
            graph.add_node(node, kind=case.any("a", "b", 3), size=case.any(0.5, 2, odd))
        return graph

    estimator = case.make(
        sg.SpectralFeatures,
        case.odd(case.any("auto", None, ["kind", "size"]), {"kind": "numeric"}, ["no"]),
        max_labels=(8, 1),
        standardize=(True, False),
    )
    yield estimator.fit_transform([labelled() for _ in range(case.any(1, 3))])
    yield estimator.transform(labelled())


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
    options = {"n_resamples": 3, "n_draws": 12, "check_fit": case.odd(False, True)}
    yield sg.parameter_test(graphs, model, random_state=0, **options).pvalue
