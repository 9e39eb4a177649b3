"""Odd cases of the statistics of graphs on the same nodes."""

import numpy as np

import skgraphstat as sg

from .cases import odd_kind


def study(case, n_graphs):
    """Return rescaled copies of one odd matrix, or else unrelated graphs."""
    matrix = case.matrix(0.1)
    factors = case.rng.integers(3, size=(n_graphs, *matrix.shape))
    factors = np.maximum(factors, factors.transpose(0, 2, 1))
    alike = np.where(factors > 0, matrix, 0) * factors
    return case.odd(alike, alike, list(alike), [matrix] * n_graphs, case.graphs(2))


@odd_kind
def edge_test(case):
    n = case.odd(16, 4, 6)
    rows, score = np.arange(n), case.rng.normal(size=n)
    test = case.make(
        sg.EdgeTest,
        case.any("max", "bh", "nbs", "tfnbs"),
        n_resamples=(19, 1),
        threshold=(None, 1e-3, 1e6),
        equal_var=(False, True),
    )
    graphs = study(case, n)
    test.fit(
        graphs,
        case.odd(rows % 2, score, score * 1e150, (rows % 3).astype(str), rows < 2),
        case.odd(case.pick(None, score**2), rows == 0, rows % 2, rows * 1e-200),
        case.odd(case.pick(None, rows // 2), rows // 3, rows % 2),
    )
    yield test.edges_.filter(regex="pvalue|effect|lower|stderr"), test.node_results_
    yield test.pvalue_, test.transform(graphs)


@odd_kind
def edge_features(case):
    transformation = case.odd(case.pick(None, "log1p"), "log", "fisher")
    yield case.make(sg.EdgeFeatures, transformation).fit_transform(study(case, 3))


@odd_kind
def graph_threshold(case):
    rule = case.any({"density": (0.9, 1)}, {"threshold": (0.5, 0, 1e300)})
    rule = case.odd(rule, {"density": (0.1, 0)})
    threshold = case.make(
        sg.GraphThreshold, **rule, sign=("both", "positive"), binary=(True, False)
    )
    yield from (graph.adjacency.data for graph in threshold.transform(case.graphs(2)))
