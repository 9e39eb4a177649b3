"""Odd cases of the block models."""

import skgraphstat as sg

from .cases import odd_kind


@odd_kind
def block_model(case):
    sbm = case.make(
        sg.SBMClusterer,
        n_clusters=(None, 1, 2, 5),
        min_clusters=case.odd(1, 1, 3),
        criterion=("auto", "icl", "mdl", "bic", "aic"),
        degree_corrected=(False, True),
        distribution=("bernoulli", "poisson"),
        max_iter=(500, 1),
        n_init=1,
    )
    graph = case.graph(0.2)
    yield (
        sbm.fit(graph).memberships_,
        sbm.connectivity_,
        sbm.icl_,
        sbm.degree_parameters_,
    )
    yield sbm.score(graph), sbm.predict_proba(graph), len(sbm.sample(1))


@odd_kind
def nested_block_model(case):
    sbm = case.make(
        sg.SBMClusterer,
        n_clusters=(None, 1, 5),
        hierarchical=True,
        degree_corrected=(True, False),
        distribution=("bernoulli", "poisson"),
    )
    yield (
        sbm.fit(case.graph(0.2)).description_length_,
        sbm.memberships_,
        *sbm.hierarchy_,
    )


@odd_kind
def weighted_block_model(case):
    sbm = case.make(
        sg.SBMClusterer,
        n_clusters=(None, 2),
        distribution=case.any(
            "gaussian", "negative_binomial", case.odd("gaussian", "lognormal")
        ),
        n_init=1,
    )
    graph = case.graph(0.3)
    yield sbm.fit(graph).memberships_, sbm.connectivity_, sbm.icl_
    yield sbm.score(graph), sbm.predict_proba(graph), len(sbm.sample(1))


@odd_kind
def two_mode_block_model(case):
    sbm = case.make(
        sg.SBMClusterer,
        n_clusters=(None, (1, 2), 3),
        degree_corrected=(False, True),
        distribution=("bernoulli", "poisson"),
        n_init=1,
    )
    table = case.matrix(0.2)[:, 1:]
    yield sbm.fit(sg.as_graph(table, bipartite=True)).memberships_, sbm.connectivity_
    yield (
        sbm.score(table),
        sbm.tie_probability([sbm.nodes_[[0, -1]]]),
        len(sbm.sample(1)),
    )


@odd_kind
def block_model_with_covariates(case):
    sbm = case.make(
        sg.SBMClusterer,
        n_clusters=(None, 2),
        distribution=("bernoulli", "poisson"),
        covariates=["x"],
        n_init=1,
    )
    ties = case.matrix(0.2)
    values = case.rng.normal(size=ties.shape) * case.any(1, 1e-9, 1e9)
    graph = sg.as_graph(ties, pair_data={"x": values + values.T})
    yield sbm.fit(graph).memberships_, sbm.coef_, sbm.icl_, len(sbm.sample(1))
