"""Odd cases of the networks from tables."""

import skgraphstat as sg

from .cases import odd_kind

TESTING = {
    "correction": ("bh", "holm", "by", "storey", "bonferroni", None),
    "level": (0.05, 1e-300, 0.999),
    "test": ("auto", "fisher", "student"),
    "sign": ("both", "positive"),
    "time_series": ("auto", True, False),
}


def methods(case):
    """A valid table is continuous, so it has no polychoric correlations."""
    ordinal = case.odd("auto", "polychoric", "polychoric", "polychoric")
    return "auto", "pearson", "spearman", "nonparanormal", ordinal


@odd_kind
def correlation(case):
    rule = case.pick({}, {"threshold": (0.5, 0, 1)}, {"density": (0.2, 1e-9, 1)})
    network = case.make(
        sg.CorrelationNetwork, method=methods(case), **TESTING, **rule
    ).fit(case.table())
    yield network.edges_.select_dtypes("number"), network.correlation_


@odd_kind
def partial(case):
    network = case.make(
        sg.PartialCorrelationNetwork, order=(1, "full"), method=methods(case), **TESTING
    )
    yield network.fit(case.table()).edges_.select_dtypes("number")


@odd_kind
def lasso(case):
    network = case.make(
        sg.GraphicalLassoNetwork,
        alpha=(0.1, "ebic", "ebic", "cv", "stars", "ebicglasso", 0, 1e-6, 1e9),
        penalize_diagonal=(False, True),
        refit=("auto", False, True),
        n_subsamples=3,
        method=methods(case),
    )
    table = case.table()
    yield (
        network.fit(table).precision_,
        network.partial_correlation_,
        network.covariance_,
    )
    yield network.predict(table), network.score(table)


@odd_kind
def builder(case):
    inner = case.any(sg.CorrelationNetwork(), sg.GraphicalLassoNetwork(0.3))
    estimator = case.make(sg.GraphBuilder, inner, n_samples=("auto", None, 4))
    yield sg.spectral_entropy(estimator.fit_transform([case.table(4), case.table(4)]))
