import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import parametrize_with_checks

from skgraphstat import (
    CorrelationNetwork,
    GraphicalLassoNetwork,
    JointGraphicalLasso,
    NetworkComparisonTest,
    PartialCorrelationNetwork,
)
from skgraphstat.networks.comparison._margins import MovableRows
from tests.networks.comparison.problems import planted_groups, read_bfi
from tests.networks.helpers import TableChecks, chain_table
from tests.networks.problems import autoregressive

EVERY_PAIR = CorrelationNetwork(threshold=0, method="pearson", time_series=False)


def compare(X, groups, estimator=None, strata=None, **parameters):
    parameters = {"n_resamples": 39, "random_state": 0} | parameters
    return NetworkComparisonTest(estimator, **parameters).fit(X, groups, strata)


class TestComparisonChecks(TableChecks):
    estimator = NetworkComparisonTest(n_resamples=19, random_state=0)
    attributes = ("pvalue_", "results_", "null_distribution_")

    def data(self):
        return super().data()[0], np.arange(120) % 2


@parametrize_with_checks(
    [NetworkComparisonTest(n_resamples=1), JointGraphicalLasso(0.2, 0.1)]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def plain_differences(X, first):
    a, b = (np.corrcoef(X[rows].T)[np.triu_indices(3, 1)] for rows in (first, ~first))
    gaps = np.abs(a - b)
    return [gaps @ gaps / 4, gaps.max(), abs(np.abs(a).sum() - np.abs(b).sum()), *gaps]


@pytest.mark.parametrize("paired", [False, True])
def test_pvalues_match_the_enumeration_of_all_assignments(paired):
    X, first = np.random.default_rng(3).normal(size=(12, 3)), np.arange(12) < 6
    pooled = np.vstack([(x - x.mean(axis=0)) / x.std(axis=0) for x in np.split(X, 2)])
    subsets = itertools.combinations(range(12), 6)
    masks = [np.isin(range(12), rows) for rows in subsets]
    masks = [mask for mask in masks if not paired or (mask[:6] != mask[6:]).all()]
    null = np.array([plain_differences(pooled, mask) for mask in masks])
    observed = np.array(plain_differences(X, first))
    exact = (null >= observed - 1e-9).mean(axis=0)

    strata = np.arange(12) % 6 if paired else None
    test = compare(X, first, EVERY_PAIR, strata, n_resamples=1499)
    edges = test.edges_.sort_values(["source", "target"])
    np.testing.assert_allclose(test.results_["statistic"], observed[:3], atol=1e-8)
    np.testing.assert_allclose(test.results_["pvalue"], exact[:3], atol=0.04)
    np.testing.assert_allclose(edges["pvalue"], exact[3:], atol=0.04)
    adjusted = (null[:, 1, None] >= observed[3:] - 1e-9).mean(axis=0)
    np.testing.assert_allclose(edges["adjusted_pvalue"], adjusted, atol=0.04)
    pvalues = (null[:, None, :3] >= null[:, :3] - 1e-9).mean(axis=0)
    combined = np.mean([sorted(row) <= sorted(exact[:3]) for row in pvalues])
    assert test.pvalue_ == pytest.approx(combined, abs=0.05)


@pytest.mark.parametrize(
    "estimator",
    [
        GraphicalLassoNetwork(),
        GraphicalLassoNetwork(0.1, method="spearman"),
        CorrelationNetwork(),
        PartialCorrelationNetwork(order="full"),
    ],
    ids=repr,
)
def test_the_networks_are_the_estimators_own_and_ignore_means_and_scales(estimator):
    X, groups, _ = planted_groups(8, [150, 200], 0)
    X[np.random.default_rng(0).random(X.shape) < 0.03] = np.nan
    test = compare(X, groups, estimator, n_resamples=9)
    for group, graph in enumerate(test.graphs_):
        own = estimator.fit(X[groups == group]).edges_
        columns = ["source", "target", estimator._strength]
        pd.testing.assert_frame_equal(graph.edges[columns], own[columns], atol=1e-6)
    moved = X * (1 + groups[:, None] * np.arange(8)) + 3 * groups[:, None]
    again = compare(moved, groups, estimator, n_resamples=9)
    np.testing.assert_allclose(again.null_distribution_, test.null_distribution_, 1e-5)


def test_the_level_holds_for_unequal_groups_with_other_means_and_scales():
    pvalues, groups = [], np.repeat([0, 1], [25, 100])
    for seed in range(100):
        X = chain_table(125, 4, seed).to_numpy() * (1 + 4 * groups[:, None])
        test = compare(X + 9 * groups[:, None], groups, EVERY_PAIR, n_resamples=9)
        pvalues.append(test.pvalue_)
    assert np.mean(pvalues) == pytest.approx(0.55, abs=0.08)
    assert np.mean(np.array(pvalues) <= 0.1) <= 0.17


@given(st.integers(0, 1000), st.integers(2, 30))
def test_moved_rows_take_the_levels_and_gaps_of_their_new_group(seed, n_variables):
    rng, groups = np.random.default_rng(seed), np.arange(24) % 3
    X = rng.normal(size=(24, n_variables)) + groups[:, None]
    X[:, ::2] = X[:, ::2].round()
    X[3:, ::3][rng.random(X[3:, ::3].shape) < 0.3] = np.nan
    rows, own = MovableRows.of(X, groups, rng), X[groups == 1]
    np.testing.assert_array_equal(rows.as_group(np.flatnonzero(groups == 1), 1), own)
    moved = rows.as_group(np.flatnonzero(groups == 2), 1)
    np.testing.assert_array_equal(np.isnan(moved), np.isnan(own))
    assert set(moved[np.isfinite(moved[:, 0]), 0]) <= set(own[:, 0])


def test_a_ceiling_effect_is_not_a_difference_of_networks():
    groups, pvalues = np.repeat([0, 1], 2000), []
    for seed in range(5):
        latent = chain_table(4000, 4, seed).to_numpy() + 2 * groups[:, None]
        test = compare(np.digitize(latent, [-1, 0, 1]), groups, n_resamples=19)
        assert test.edges_["difference"][0] > 0.09  # This is 3 standard errors.
        pvalues.append(test.pvalue_)
    assert np.median(pvalues) > 0.1


def test_the_edge_that_differs_among_three_groups_is_found():
    table, groups = chain_table(600), np.tile(["x", "y", "z"], 200)
    table["v5"] += 0.9 * table["v0"] * (groups == "z")
    test = compare(table, groups)
    assert test.pvalue_ <= 0.05
    top = test.edges_.iloc[0]
    assert (top["source"], top["target"]) == ("v0", "v5")
    assert top["difference"] == pytest.approx(np.ptp(top.iloc[2:5].to_numpy(float)))
    assert top["adjusted_pvalue"] == test.results_["pvalue"]["largest difference"]


def test_the_default_finds_a_difference_between_very_unequal_groups():
    X, groups, truth = planted_groups(20, [100, 1000], 0, shared=0.8)
    test = compare(np.exp(X), groups)
    assert test.method_ == "nonparanormal"
    assert test.estimator_.alpha == pytest.approx(np.sqrt(np.log(20) / 100) / 2)
    assert test.pvalue_ <= 0.05
    found = test.edges_.query("adjusted_pvalue <= 0.05")
    assert len(found)
    assert (truth[0] != truth[1])[found["source"], found["target"]].all()


def test_corrections_count_all_pairs_and_not_only_the_edges():
    table, groups = chain_table(400), np.arange(400) % 2
    table["v1"] *= 1 - 2 * groups
    test = compare(
        table, groups, CorrelationNetwork(threshold=0.5), correction="bonferroni"
    )
    edges = test.edges_
    assert len(edges) < 15
    expected = np.minimum(15 * edges["pvalue"], 1)
    np.testing.assert_allclose(edges["adjusted_pvalue"], expected)


def test_empty_networks_do_not_differ():
    test = compare(chain_table(), np.arange(120) % 2, GraphicalLassoNetwork(5))
    assert test.pvalue_ == 1
    assert test.edges_.empty


def test_polychoric_networks_of_the_questionnaire(shared_data):
    items, gender = read_bfi(shared_data)
    test = compare(items, gender, method="polychoric", n_resamples=3)
    own = test.estimator_.fit(items[gender == 1]).edges_
    pd.testing.assert_frame_equal(test.graphs_[0].edges[own.columns], own)


def test_a_table_for_each_group_is_refused_with_the_remedy():
    first, second = chain_table(100), chain_table(120)
    for X, y in ([first, second], [0, 1]), ({"a": first}, ["a"]), (first, second):
        for estimator in NetworkComparisonTest(), JointGraphicalLasso():
            with pytest.raises(ValueError, match=r"separate table.*pd\.concat"):
                estimator.fit(X, y)


def test_what_cannot_be_permuted_is_refused():
    groups = np.repeat(["rest", "task"], 200)
    series = autoregressive(chain_table(400).to_numpy(), 0.7)
    with pytest.raises(ValueError, match=r"group rest .* time series.*GraphBuilder"):
        compare(series, groups)
    with pytest.raises(ValueError, match="precomputed"):
        compare(series, groups, GraphicalLassoNetwork(covariance="precomputed"))
    with pytest.raises(ValueError, match="Set them on the estimator"):
        compare(series, groups, CorrelationNetwork(), time_series=False)
    with pytest.raises(ValueError, match="confounded"):
        compare(chain_table(400), groups, strata=groups)
