import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from scipy.integrate import trapezoid
from scipy.spatial.distance import squareform
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from skgraphstat import JSBootstrapTest, as_graph, js_divergence
from skgraphstat.models import ErdosRenyi, Geometric, Gilbert
from tests.common import EstimatorChecks
from tests.spectral import plain

GRAPHS = [nx.gnp_random_graph(25, 0.3, seed) for seed in range(12)]
GROUPS = np.repeat(["a", "b"], 6)


class TestJSBootstrapTest(EstimatorChecks):
    estimator = JSBootstrapTest(99, random_state=0)
    attributes = ("pvalue_", "statistic_", "null_distribution_", "js_divergence_")
    methods = ("predict",)
    grid = {"bandwidth_factor": [0.5, 1]}  # noqa: RUF012

    def data(self):
        return [nx.gnp_random_graph(25, 0.3, seed) for seed in range(12)], GROUPS


def rejections(make, groups, strata=None, n_sets=150, **options):
    test = JSBootstrapTest(99, random_state=np.random.default_rng(0), **options)
    return np.mean(
        [test.fit(make(s), groups, strata).pvalue_ <= 0.05 for s in range(n_sets)]
    )


@pytest.mark.parametrize("n_groups", [2, 3])
def test_unstudentized_test_is_the_published_bootstrap(n_groups):
    groups = np.repeat(range(n_groups), 12 // n_groups)
    test = JSBootstrapTest(resampling="bootstrap", studentize=False, random_state=0)
    test.fit(GRAPHS, groups)
    grid = np.linspace(-3, 3.5, 300)
    densities = np.array([plain.density([graph], grid) for graph in GRAPHS])

    def divergence(rows):
        return plain.js(densities[rows].reshape(n_groups, -1, 300).mean(axis=1), grid)

    assert test.statistic_ == pytest.approx(test.js_divergence_)
    assert test.statistic_ == pytest.approx(divergence(np.arange(12)), rel=1e-4)
    null = [
        divergence(rows)
        for rows in np.random.default_rng(1).integers(12, size=(500, 12))
    ]
    assert stats.ks_2samp(null, test.null_distribution_).pvalue > 0.01


@pytest.mark.parametrize("statistic", ["js", "combined", "entropy"])
def test_pvalue_follows_from_the_null_distribution(statistic):
    test = JSBootstrapTest(2500, statistic=statistic, random_state=0).fit(
        GRAPHS, GROUPS
    )
    assert (
        test.pvalue_ == (1 + np.sum(test.null_distribution_ >= test.statistic_)) / 2501
    )


def test_entropy_test_is_a_permutation_test_of_welchs_t():
    grid = np.linspace(-3, 3.5, 600)
    entropies = np.array(
        [trapezoid(special.entr(plain.density([g], grid)), grid) for g in GRAPHS]
    )
    exact = stats.permutation_test(
        (entropies[:5], entropies[5:]),
        lambda a, b, axis: (
            stats.ttest_ind(a, b, axis=axis, equal_var=False).statistic ** 2
        ),
        alternative="greater",
    )
    test = JSBootstrapTest(
        9999, resampling="permutation", statistic="entropy", random_state=0
    )
    test.fit(GRAPHS, [0] * 5 + [1] * 7)
    assert test.statistic_ == pytest.approx(exact.statistic, rel=1e-4)
    assert test.pvalue_ == pytest.approx(exact.pvalue, abs=0.02)
    assert test.mean_entropies_[0] == pytest.approx(entropies[:5].mean())


@pytest.mark.parametrize("statistic", ["js", "combined"])
def test_level_and_power(statistic):
    def make(radius):
        return lambda s: [
            *Geometric().sample(25, 0.3, 8, random_state=2 * s),
            *Geometric().sample(25, radius, 8, random_state=2 * s + 1),
        ]

    groups = np.repeat([0, 1], 8)
    assert rejections(make(0.3), groups, statistic=statistic) <= 0.09
    assert rejections(make(0.4), groups, n_sets=20, statistic=statistic) >= 0.8


def test_studentizing_protects_a_small_variable_group():
    def make(s):
        steady = ErdosRenyi().sample(30, 87, 30, random_state=s)
        return Gilbert().sample(30, 0.2, 6, random_state=s) + steady

    groups = np.repeat([0, 1], [6, 30])
    assert (
        rejections(make, groups, n_sets=80)
        < 0.2
        < rejections(make, groups, n_sets=80, studentize=False)
    )


def test_sign_flips_only_ever_raise_the_pvalue():
    def pvalues(resampling):
        test = JSBootstrapTest(99, resampling=resampling, random_state=0)
        orders = map(np.random.default_rng(0).permutation, [[0] * 4 + [1] * 8] * 10)
        return np.array([test.fit(GRAPHS, groups).pvalue_ for groups in orders])

    excess = pvalues("auto") - pvalues("permutation")
    assert excess.min() >= 0
    assert excess.max() > 0


def test_strata_remove_a_difference_between_sites():
    def make(s):
        return [
            g
            for p in (0.2, 0.5)
            for g in Gilbert().sample(20, p, 12, random_state=s + int(p * 1e4))
        ]

    groups, sites = np.repeat([0, 1, 0, 1], [10, 2, 2, 10]), np.repeat(["x", "y"], 12)
    assert rejections(make, groups, sites) <= 0.09
    assert rejections(make, groups, n_sets=10) >= 0.8


def test_pairwise_finds_the_group_that_differs():
    graphs = [
        g
        for s, p in enumerate([0.2, 0.2, 0.5])
        for g in Gilbert().sample(30, p, 10, random_state=s + 1)
    ]
    test = JSBootstrapTest(random_state=0).fit(graphs, np.repeat(list("abc"), 10))
    table = test.pairwise("bonferroni").set_index(["group_1", "group_2"])
    assert list(table.index[table["adjusted_pvalue"] < 0.05]) == [
        ("a", "c"),
        ("b", "c"),
    ]
    np.testing.assert_allclose(
        table["adjusted_pvalue"], np.minimum(3 * table["pvalue"], 1)
    )
    assert set(test.predict(graphs[20:])) == {"c"}


@pytest.mark.parametrize("statistic", ["js", "combined", "entropy"])
def test_isomorphic_graphs_are_no_evidence(statistic):
    matrix, rng = nx.to_numpy_array(GRAPHS[0]), np.random.default_rng(0)
    copies = [matrix[order][:, order] for order in map(rng.permutation, [25] * 12)]
    assert JSBootstrapTest(statistic=statistic).fit(copies, GROUPS).pvalue_ == 1
    unlike = [nx.path_graph(9)] * 6 + [nx.star_graph(8)] * 6
    assert (
        JSBootstrapTest(statistic=statistic, random_state=0).fit(unlike, GROUPS).pvalue_
        < 0.02
    )


def test_groups_of_unequal_size_are_pointed_out():
    graphs = [nx.cycle_graph(n) for n in range(10, 22)]
    with pytest.warns(UserWarning, match=r"scale=None.*strata"):
        JSBootstrapTest().fit(graphs, GROUPS)
    with warnings.catch_warnings(action="error"):
        JSBootstrapTest().fit(graphs, [0, 1] * 6)


def test_groups_that_share_no_stratum_get_no_pvalue():
    groups, sites = [0, 1] * 3 + [1, 2] * 3, [0] * 6 + [1] * 6
    test = JSBootstrapTest(99, random_state=0).fit(GRAPHS, groups, sites)
    table = test.pairwise("bonferroni")
    assert table["pvalue"].isna().tolist() == [False, True, False]
    np.testing.assert_allclose(
        table["adjusted_pvalue"], np.minimum(2 * table["pvalue"], 1)
    )


def test_strata_pass_through_a_pipeline_in_a_grid_search():
    doses, sites = np.repeat([0.1, 0.5], 6), np.arange(12) % 2
    test = JSBootstrapTest(99, random_state=0)
    folds = [(np.arange(1, 11), np.array([0, 11]))]
    search = GridSearchCV(Pipeline([("test", test)]), {"test__tol": [0.02]}, cv=folds)
    search.fit(GRAPHS, doses, test__strata=sites)
    test.fit(GRAPHS, doses, sites)
    assert np.array_equal(
        search.best_estimator_[-1].null_distribution_, test.null_distribution_
    )
    assert search.score(GRAPHS, doses) == np.mean(test.predict(GRAPHS) == doses)


def test_pandas_columns():
    table = pd.DataFrame({"graph": pd.Series(GRAPHS, dtype=object), "group": GROUPS})
    test = JSBootstrapTest(99, random_state=0)
    expected = test.fit(GRAPHS, GROUPS).statistic_
    assert test.fit(table[["graph"]], table["group"]).statistic_ == expected
    with pytest.raises(ValueError, match=r"y\.loc\[X\.index\]"):
        test.fit(table["graph"], table["group"][::-1])
    with pytest.raises(ValueError, match=r"y\.loc\[X\.index\]"):
        test.score(table["graph"], table["group"][::-1])


def test_a_divergence_needs_two_sides():
    with pytest.raises(TypeError, match="NoneType"):
        js_divergence(GRAPHS, None)


def test_mouse_strains_differ(shared_data):
    mice = np.load(shared_data / "mouse_connectomes" / "mice.npz")
    kept = np.isin(mice["genotype"], ["B6", "BTBR"])
    graphs, strains = list(map(squareform, mice["upper"][kept])), mice["genotype"][kept]
    assert JSBootstrapTest(random_state=0).fit(graphs, strains).pvalue_ <= 0.01
    test = JSBootstrapTest(weight=None, random_state=0).fit(graphs, strains)
    assert test.pvalue_ <= 0.002
    assert test.js_divergence_ == pytest.approx(0.00627835, rel=1e-3)  # statGraph 1.0.6


def test_a_small_weighted_study_is_calibrated(shared_data):
    mice = np.load(shared_data / "mouse_connectomes" / "mice.npz")
    graphs = np.array([as_graph(squareform(upper)) for upper in mice["upper"]])
    kept = np.isin(mice["genotype"], ["B6", "DBA2"])
    test = JSBootstrapTest(9999, random_state=0)
    assert test.fit(graphs[kept], mice["genotype"][kept]).pvalue_ <= 0.002

    rng, test = np.random.default_rng(0), JSBootstrapTest()
    splits = (rng.permutation(graphs)[:16] for _ in range(40))
    pvalues = [
        test.set_params(random_state=rng).fit(X, [0, 1] * 8).pvalue_ for X in splits
    ]
    assert 0.1 < np.mean(np.less_equal(pvalues, 0.25)) < 0.4


def test_plain_permutation_pvalue_is_that_of_all_the_splits():
    grid = np.linspace(-3, 3.5, 300)
    densities = np.array([plain.density([graph], grid) for graph in GRAPHS[:8]])

    def divergence(a, b):
        return plain.js([densities[a].mean(axis=0), densities[b].mean(axis=0)], grid)

    halves = np.arange(8).reshape(2, 4)
    exact = stats.permutation_test(halves, divergence, alternative="greater")
    test = JSBootstrapTest(9999, studentize=False, random_state=0)
    test.fit(GRAPHS[:8], np.repeat([0, 1], 4))
    assert test.pvalue_ == pytest.approx(exact.pvalue, abs=0.015)


@pytest.mark.parametrize("statistic", ["js", "combined", "entropy"])
@pytest.mark.parametrize("resampling", ["auto", "bootstrap"])
def test_pvalue_does_not_depend_on_the_unit(statistic, resampling):
    arrays = np.array([*map(nx.to_numpy_array, GRAPHS[1:]), np.zeros((25, 25))])
    test = JSBootstrapTest(
        99, statistic=statistic, resampling=resampling, random_state=0
    )
    pvalues = {
        test.fit(u * arrays, [0] * 5 + [1] * 7).pvalue_ for u in (1, 1e-26, 1e50)
    }
    assert len(pvalues) == 1


@pytest.mark.parametrize(
    ("groups", "strata", "options", "message"),
    [
        (None, None, {}, "one label for each of the 12"),
        (GROUPS[1:], None, {}, "one label for each of the 12"),
        (["a"] * 12, None, {}, "one group"),
        (["a"] * 11 + ["b"], None, {}, "Group b has one graph"),
        (list("abcdefghijkl"), None, {}, "parameter_test"),
        (np.linspace(20, 60, 12), None, {}, "SpectralAssociationTest"),
        ([31, 45, 45, 52, 28, 31, 60, 47, 33, 52, 39, 41], None, {}, "SpectralAssoc"),
        (GROUPS, [0, 1, 2, 3, 4, 5, 0, 6, 7, 8, 9, 10], {}, "nothing to permute"),
        (["a", "b"] * 5 + ["a", np.nan], None, {}, "missing for graph 11"),
        (GROUPS, GROUPS, {}, "No stratum"),
        (GROUPS, [0, 1] * 6, {"resampling": "bootstrap"}, "cannot respect strata"),
    ],
)
def test_errors(groups, strata, options, message):
    with pytest.raises(ValueError, match=message):
        JSBootstrapTest(**options).fit(GRAPHS, groups, strata)
