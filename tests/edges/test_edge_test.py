import itertools
from typing import ClassVar

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from skgraphstat import EdgeFeatures, EdgeTest, as_graph
from tests.common import EstimatorChecks

CORRECTIONS = ("max", "bh", "nbs", "tfnbs")


def noise(n_graphs, n_nodes, seed=0):
    upper = np.random.default_rng(seed).normal(size=(n_graphs, n_nodes, n_nodes))
    return np.triu(upper, 1) + np.triu(upper, 1).transpose(0, 2, 1)


def planted(n_nodes=12, shift=2.0):
    """The edges among the first three nodes are stronger in the second group."""
    y, graphs = np.repeat([0, 1], 20), noise(40, n_nodes)
    graphs[20:, :3, :3] += shift
    return graphs, y


def fit(graphs, y, covariates=None, strata=None, **options):
    options = {"n_resamples": 99, "random_state": 0} | options
    return EdgeTest(**options).fit(graphs, y, covariates, strata)


def significant(test):
    return test.graph_.edges[["source", "target"]].to_numpy().tolist()


class TestEdgeTest(EstimatorChecks):
    estimator = EdgeTest("tfnbs", n_resamples=299, random_state=0)
    attributes: ClassVar = ("pvalue_", "edges_", "node_results_", "graph_")
    methods: ClassVar = ("transform",)

    def data(self):
        graphs, y = planted(6)
        return [nx.Graph(np.triu(matrix > 1, 1) * 1) for matrix in graphs], y


@pytest.mark.parametrize("kind", ["two", "three", "score"])
def test_statistics_equal_plain_least_squares(kind):
    rng, n = np.random.default_rng(1), 36
    graphs, site = noise(n, 5) * rng.uniform(1, 3, (n, 1, 1)) + 100, np.arange(n) // 12
    table = pd.DataFrame({"age": rng.normal(size=n), "sex": rng.choice(["f", "m"], n)})
    y = {"two": np.arange(n) % 4 == 0, "three": list("abc") * 12}.get(kind)
    y = rng.normal(size=n) if y is None else y
    edges = fit(graphs, y, table, site, equal_var=True, confidence_level=0.9).edges_

    tested = y[:, None] if kind == "score" else pd.get_dummies(y, drop_first=True)
    others = [np.eye(3)[site], pd.get_dummies(table, drop_first=True)]
    X, Y = np.hstack([tested, *others]).astype(float), graphs[:, *np.triu_indices(5, 1)]
    inverse, q, freedom = np.linalg.pinv(X), tested.shape[1], n - X.shape[1]
    beta, errors = inverse @ Y, Y - X @ inverse @ Y
    covariance, variance = inverse @ inverse.T, (errors**2).sum(axis=0) / freedom
    hc2 = inverse**2 @ (errors**2 / (1 - np.diag(X @ inverse))[:, None])
    for k, suffix in enumerate(["_b", "_c"] if kind == "three" else [""]):
        stderr = np.sqrt(covariance[k, k] * variance)
        expected = {
            "effect": beta[k],
            "stderr": stderr,
            "robust_stderr": np.sqrt(hc2[k]),
            "lower": beta[k] - stats.t.ppf(0.95, freedom) * stderr,
        }
        for name, values in expected.items():
            np.testing.assert_allclose(edges[name + suffix], values, rtol=1e-9)
    f = (beta[:q] * np.linalg.solve(covariance[:q, :q], beta[:q])).sum(0) / q / variance
    statistic = f if kind == "three" else beta[0] / stderr
    np.testing.assert_allclose(edges["statistic"], statistic, rtol=1e-9)
    np.testing.assert_allclose(edges["pvalue"], stats.f.sf(f, q, freedom), rtol=1e-9)


def test_pairs_give_the_paired_t_test():
    graphs = noise(20, 4) + 5 * noise(10, 4, seed=1).repeat(2, axis=0)
    edges = fit(graphs, np.arange(20) % 2, strata=np.arange(20) // 2).edges_
    weights = EdgeFeatures().fit_transform(graphs)
    expected = stats.ttest_rel(weights[1::2], weights[::2])
    np.testing.assert_allclose(edges["statistic"], expected.statistic)
    np.testing.assert_allclose(edges["pvalue"], expected.pvalue)
    np.testing.assert_allclose(edges["upper"], expected.confidence_interval().high)


def test_binary_edges_agree_with_all_the_permutations():
    """Nearly every permutation ties with some edge, so rounding would show."""
    graphs, y = noise(9, 4, seed=3) > 0.3, np.arange(9) < 4
    test = fit(graphs, y, n_resamples=20_000, equal_var=True)
    weights = graphs[:, test.edges_["source"], test.edges_["target"]].astype(float)
    splits = [np.isin(range(9), c) for c in itertools.combinations(range(9), 4)]
    r2 = np.array([np.corrcoef(split, weights.T)[0, 1:] ** 2 for split in splits])
    bars = r2[0] - 1e-12
    steps = np.array([r2[:, bars <= bar].max(axis=1) >= bar for bar in bars]).mean(1)
    exact = [steps[bars >= bar].max() for bar in bars]
    np.testing.assert_allclose(test.edges_["adjusted_pvalue"], exact, atol=0.012)
    ends = test.edges_[["source", "target"]].to_numpy()
    sums = r2 @ np.eye(4)[ends].sum(axis=1)
    exact = (sums >= sums[0] - 1e-12).mean(axis=0)
    np.testing.assert_allclose(test.node_results_["pvalue"], exact, atol=0.012)

    pooled = (r2.ravel()[:, None] >= r2[0] - 1e-12).mean(axis=0)
    test = fit(graphs, y, correction="bh", n_resamples=20_000, equal_var=True)
    exact = stats.false_discovery_control(pooled)
    np.testing.assert_allclose(test.edges_["adjusted_pvalue"], exact, atol=0.012)


@pytest.mark.parametrize("correction", CORRECTIONS)
def test_a_planted_triangle_is_found(correction):
    test = fit(*planted(), correction=correction, threshold=4, level=0.02)
    assert significant(test) == [[0, 1], [0, 2], [1, 2]]
    assert test.components_.iloc[0].tolist() == [3, 3, test.pvalue_, [0, 1, 2]]
    nodes = test.node_results_
    assert nodes.index[nodes["adjusted_pvalue"] <= 0.02].tolist() == [0, 1, 2]
    assert test.get_feature_names_out().tolist() == ["0 -- 1", "0 -- 2", "1 -- 2"]


def test_components_are_those_above_the_threshold():
    test = fit(noise(20, 30), np.arange(20) % 2, correction="nbs", threshold=2.2)
    above = test.edges_[test.edges_["statistic"].abs() > 2.2]
    G = nx.from_pandas_edgelist(above)
    expected = {(G.subgraph(c).size(), *sorted(c)) for c in nx.connected_components(G)}
    rows = test.components_.itertuples()
    assert {(row.n_edges, *row.nodes) for row in rows} == expected
    by_edge = test.components_["adjusted_pvalue"][above["component"]]
    assert by_edge.tolist() == above["adjusted_pvalue"].tolist()


def test_a_small_variable_group_is_not_found_to_differ():
    y = np.repeat([0, 1], [15, 60])
    studies = [noise(75, 12, seed) * (3 - 2 * y)[:, None, None] for seed in range(40)]
    assert sum(fit(X, y, n_resamples=19).pvalue_ <= 0.05 for X in studies) <= 5
    assert fit(studies[0], y, equal_var=True).pvalue_ == 0.01


def test_an_outlier_that_meets_an_outlying_score_is_not_significant():
    """Each graph has an edge of its own, so one edge is bound to follow the score."""
    rng, graphs = np.random.default_rng(0), np.zeros((28, 8, 8))
    graphs[np.arange(28), *np.triu_indices(8, 1)] = 1
    graphs += graphs.transpose(0, 2, 1)
    score, covariates = rng.normal(size=28), rng.normal(size=(28, 4))
    score[0] = 30
    studies = [(graphs, rng.permutation(score), covariates) for _ in range(20)]
    assert sum(fit(*study, equal_var=True).pvalue_ <= 0.05 for study in studies) > 10
    assert sum(fit(*study).pvalue_ <= 0.05 for study in studies) <= 3


def test_a_covariate_removes_the_effect_of_a_confounder():
    y = np.repeat([-1, 1], 30)
    age = y + np.random.default_rng(2).normal(size=60)
    graphs = noise(60, 8) + age[:, None, None]
    assert fit(graphs, y).pvalue_ == 0.01
    assert fit(graphs, y, covariates=age).pvalue_ > 0.05


@pytest.mark.parametrize("correction", CORRECTIONS)
def test_constant_and_perfect_edges(correction):
    graphs, y = planted(5, shift=0)
    age = np.arange(40.0) % 7
    for (i, j), weights in {(0, 1): 0.1, (0, 2): 0, (0, 3): age, (0, 4): y}.items():
        graphs[:, i, j] = graphs[:, j, i] = weights
    test = fit(graphs, y, age, correction=correction)
    assert len(test.edges_) == 7
    assert test.edges_.loc[0, ["target", "statistic"]].tolist() == [4, np.inf]
    assert test.edges_["adjusted_pvalue"].idxmin() == 0
    assert not test.edges_.isna().any(axis=None)


def test_results_depend_on_neither_node_order_nor_unit():
    graphs, y = planted(6)
    labels, rng = list("abcdef"), np.random.default_rng(0)
    frames = [pd.DataFrame(matrix, labels, labels) for matrix in graphs * 1e-200]
    for k in range(1, 40):
        order = rng.permutation(labels)
        frames[k] = frames[k].loc[order, order]
    frames[1] = as_graph(frames[1])
    columns = ["statistic", "pvalue", "adjusted_pvalue"]
    pd.testing.assert_frame_equal(
        fit(frames, y).edges_[columns], fit(graphs, y).edges_[columns]
    )


def test_directed_and_two_mode_graphs():
    graphs, y = np.random.default_rng(0).normal(size=(40, 4, 4)), np.arange(40) % 2
    graphs[:, 3, 1] += 3 * y
    graphs[0] = 0
    test = fit(graphs, y)
    assert (len(test.edges_), significant(test)) == (12, [[3, 1]])
    test = fit([as_graph(matrix[:, :3], bipartite=True) for matrix in graphs], y)
    assert len(test.edges_) == 12
    assert test.graph_.bipartite
    assert np.ravel(test.graph_.edge_index()[:2]).tolist() == [3, 5]


def test_sparse_graphs_are_tested_on_their_edges_alone():
    entries = [([1.0 + k] * 2, ([0, 7], [7, 0])) for k in range(12)]
    graphs = [sparse.coo_array(entry, shape=(20_000, 20_000)) for entry in entries]
    assert significant(fit(graphs, np.arange(12) < 6)) == [[0, 7]]


def test_selects_features_in_a_pipeline():
    pipeline = make_pipeline(EdgeTest(n_resamples=99), LogisticRegression())
    assert cross_val_score(pipeline, *planted(shift=3), cv=2).mean() > 0.9
    graphs, y = planted(shift=0)
    with pytest.warns(UserWarning, match="No edge is significant"):
        assert fit(graphs, y, level=0.01).transform(graphs).shape == (40, 0)


def test_min_features_adds_the_strongest_edges():
    graphs, y = planted(6)
    for minimum, expected in (2, 3), (5, 5), (99, 15):
        test = fit(graphs, y, level=0.01, min_features=minimum)
        strongest = test.edges_["statistic"].abs().nlargest(expected).index
        ends = test.edges_.loc[sorted(strongest), ["source", "target"]].to_numpy().T
        assert np.array_equal(test.transform(graphs), graphs[:, *ends])
        assert test.graph_.n_edges == 3


def test_errors():
    graphs, y = planted(4)
    with pytest.raises(ValueError, match="No edge varies"):
        fit(np.ones_like(graphs), y)
    with pytest.raises(ValueError, match="moveaxis"):
        fit(graphs.T, y)
    with pytest.raises(ValueError, match="share no stratum"):
        fit(graphs, list("ab" * 10 + "cd" * 10), strata=y)
    with pytest.raises(ValueError, match="different orders"):
        fit(pd.Series(list(graphs)), y, pd.Series(np.arange(40) % 7)[::-1])
    with pytest.warns(UserWarning, match="Raise n_resamples"):
        fit(graphs, y, n_resamples=9)


def test_mouse_strains_differ_and_a_random_split_does_not(shared_data):
    mice = np.load(shared_data / "mouse_connectomes" / "mice.npz")
    matrices = np.zeros((32, 332, 332))
    matrices[:, *np.triu_indices(332, 1)] = mice["upper"]
    matrices = (matrices + matrices.transpose(0, 2, 1))[:, :60, :60]
    test = fit(matrices, mice["genotype"], mice["sex"], transformation="log1p")
    assert test.pvalue_ == 0.01
    assert fit(matrices, np.random.default_rng(0).permutation(32) < 8).pvalue_ > 0.05
