"""Odd cases of the block models."""

import skgraphstat as sg

from .cases import odd_kind


@odd_kind
def block_model(case):
    sbm = case.make(
        sg.SBMClusterer,
        n_clusters=(None, 1, 2, 5),
        min_clusters=case.odd(1, 1, 3),
        criterion=("auto", "icl", "bic", "aic"),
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
