"""Odd cases of the methods that resample a table or compare its groups."""

import numpy as np

import skgraphstat as sg

from .cases import odd_kind


def table_and_groups(case):
    table = case.table()
    return table, np.arange(len(table)) % case.any(2, 2, 3)


def any_estimator(case):
    return case.any(
        sg.GraphicalLassoNetwork(),
        sg.CorrelationNetwork(),
        sg.GraphicalLassoNetwork(0.3),
    )


@odd_kind
def joint_lasso(case):
    joint = case.make(
        sg.JointGraphicalLasso,
        alpha=(0.1, "ebic", "ebic", 1e-6, 1e9),
        coupling=(0.05, "ebic", 0, 1e9),
        penalty=("fused", "group"),
        refit=("auto", True, False),
        method=("auto", "pearson", "spearman"),
        max_iter=(200, 1),
    )
    yield joint.fit(*table_and_groups(case)).precisions_
    yield joint.edges_.select_dtypes("number")


@odd_kind
def network_comparison(case):
    test = case.make(
        sg.NetworkComparisonTest,
        case.any(None, any_estimator(case)),
        n_resamples=(3, 1),
        correction=("max", "holm", None),
        random_state=0,
    )
    yield test.fit(*table_and_groups(case)).pvalue_, test.results_
    yield test.edges_.select_dtypes("number")


@odd_kind
def edge_bootstrap(case):
    edges = sg.bootstrap_edges(
        any_estimator(case),
        case.table(),
        n_resamples=case.pick(3, 1),
        confidence_level=case.pick(0.95, 1e-9),
        block_length=case.pick("auto", 1, 2),
        random_state=0,
    )
    yield edges.select_dtypes("number")
