from typing import ClassVar

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from skgraphstat import EdgeFeatures, GraphThreshold, as_graph
from tests.common import EstimatorChecks, assert_same

SERIES = np.random.default_rng(0).normal(size=(3, 30, 6))
MATRICES = np.array([np.corrcoef(table.T) for table in SERIES])
UPPER = MATRICES[:, *np.triu_indices(6, 1)]


class TestEdgeFeatures(EstimatorChecks):
    estimator = EdgeFeatures()
    attributes: ClassVar = ("nodes_", "pairs_")
    methods: ClassVar = ("transform",)

    def data(self):
        return [nx.gnp_random_graph(7, 0.4, seed) for seed in range(4)], None


class TestGraphThreshold(TestEdgeFeatures):
    estimator = GraphThreshold(threshold=0.5)
    attributes: ClassVar = ()

    def test_not_fitted(self):
        X, _ = self.data()
        assert_same(clone(self.estimator).transform(X), self.run(X, None)[0])


@pytest.mark.filterwarnings("error")
def test_correlation_matrices_go_straight_in():
    frames = [pd.DataFrame(table, columns=list("abcdef")).corr() for table in SERIES]
    infinite = np.where(np.eye(6), np.inf, MATRICES)
    for form in (MATRICES, frames, infinite, MATRICES.astype(np.float32)):
        features = EdgeFeatures("fisher").fit_transform(form)
        np.testing.assert_allclose(features, np.arctanh(UPPER), rtol=1e-6)
        assert GraphThreshold(0.2).transform(form)[0].n_edges == 3
    assert (EdgeFeatures(weight=None).fit_transform(MATRICES) == 1).all()


def test_directed_graphs_have_a_column_for_each_direction():
    features = EdgeFeatures("log1p").fit([nx.DiGraph([("a", "b")])])
    assert features.get_feature_names_out().tolist() == ["a -> b", "b -> a"]
    assert features.transform(nx.DiGraph([("b", "a")])).tolist() == [[0, np.log(2)]]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.path_graph([0, 1, 2, 3, 4, "x"]), r"lacks \[5\] and adds \['x'\]"),
        (np.ones((5, 5)), "has 5 against 6"),
        (np.triu(MATRICES[0]), "Graph 1 is directed"),
        (np.where(MATRICES[0] < 0, np.nan, 1), "Graph 1 has .* unobserved"),
        (np.where(MATRICES[0] < 0, np.inf, 1), "Graph 1.*finite"),
        (np.ones((6, 6)), "Graph 1 has weight 1 on the edge 0 -- 1"),
        (as_graph(np.ones((3, 3)), bipartite=True), "same two modes"),
    ],
)
def test_graphs_that_do_not_match_are_named(graph, message):
    with pytest.raises(ValueError, match=message):
        EdgeFeatures("fisher").fit(MATRICES).transform([MATRICES[0], graph])


def test_too_many_pairs_are_refused():
    with pytest.raises(ValueError, match="the limits are"):
        EdgeFeatures().fit([nx.empty_graph(7000)])


@pytest.mark.parametrize("sign", ["both", "positive"])
def test_the_strongest_edges_are_kept(sign):
    strengths = np.abs(UPPER) if sign == "both" else UPPER
    for rule, kept in (
        ({"density": 0.2}, strengths >= np.sort(strengths)[:, [-3]]),
        ({"density": 0.95}, strengths > np.sort(strengths)[:, [0]].clip(0)),
        ({"threshold": 0.1}, strengths >= 0.1),
    ):
        threshold = GraphThreshold(**rule, sign=sign, binary=False)
        result = make_pipeline(threshold, EdgeFeatures()).fit_transform(MATRICES)
        np.testing.assert_allclose(result, UPPER * kept)


def test_ties_and_attributes_are_kept():
    G = nx.karate_club_graph()
    (graph,) = GraphThreshold(0.01).transform(G)
    assert graph.n_edges == sum(weight >= 5 for *_, weight in G.edges(data="weight"))
    assert graph.node_data["club"].nunique() == 2
    with pytest.raises(ValueError, match="none is the strongest"):
        GraphThreshold(0.1).transform(nx.complete_graph(9))
    with pytest.raises(ValueError, match="either a density or a threshold"):
        GraphThreshold().fit([G])


@pytest.mark.parametrize("form", [np.asarray, as_graph])
def test_a_last_decimal_does_not_make_a_study_directed(form):
    matrices = MATRICES.round(5) * (1 - np.eye(6))
    matrices[1, 4, 2] += 1e-5
    graphs = list(map(form, matrices))
    np.testing.assert_allclose(EdgeFeatures().fit_transform(graphs), UPPER, atol=2e-5)
    assert not GraphThreshold(0.2).transform(graphs)[1].directed
    matrices[1, 4, 2] += 0.01
    assert EdgeFeatures().fit_transform(list(map(form, matrices))).shape == (3, 30)


def test_a_region_outside_the_scan_is_named():
    frames = [pd.DataFrame(table, columns=list("abcdef")) for table in SERIES]
    frames[2] = frames[2].assign(e=0.0)
    matrices = pd.Series([frame.corr() for frame in frames], ["s1", "s2", "s3"])
    with pytest.raises(ValueError, match=r"Graph 's3' has 5 .* nodes \['e'\]"):
        EdgeFeatures().fit(matrices)
    with pytest.raises(ValueError, match="rebuild the matrices"):
        EdgeFeatures().fit(UPPER)


def test_pandas_output_has_one_row_for_a_single_labelled_matrix():
    matrix = nx.to_pandas_adjacency(nx.path_graph("abc"))
    features = EdgeFeatures().set_output(transform="pandas")
    assert features.fit_transform(matrix).to_numpy().tolist() == [[1, 0, 1]]
    subjects = pd.Series({"Ann": matrix, "Bo": matrix})
    assert features.transform(subjects).index.tolist() == ["Ann", "Bo"]
