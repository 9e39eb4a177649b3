import warnings

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skgraphstat import JSBootstrapTest, SpectralAssociationTest
from skgraphstat._stats._read_design import read_design
from skgraphstat.models import Gilbert
from skgraphstat.spectral.comparison._regression import RegressionStatistic
from tests.common import EstimatorChecks
from tests.spectral import plain

RNG = np.random.default_rng(0)
GRAPHS = Gilbert().sample(20, 0.3, 24, random_state=0)
TABLE = pd.DataFrame(
    {
        "group": list("ab") * 12,
        "score": RNG.normal(size=24),
        "age": RNG.normal(50, 9, 24),
        "sex": list("ffmm") * 6,
        "site": [0] * 12 + [1] * 12,
    }
)
BOTH = pytest.mark.parametrize(
    ("kind", "y"), [(JSBootstrapTest, "group"), (SpectralAssociationTest, "score")]
)


class TestSpectralAssociationTest(EstimatorChecks):
    estimator = SpectralAssociationTest(99, random_state=0)
    attributes = ("pvalue_", "statistic_", "null_distribution_", "slope_", "r_squared_")

    def data(self):
        graphs = [nx.gnp_random_graph(25, 0.3, seed) for seed in range(12)]
        return graphs, np.arange(12) / 7


@given(st.integers(0, 999), st.integers(1, 4), st.integers(0, 2), st.booleans())
def test_statistic_matches_its_definition(seed, n_groups, n_covariates, stratified):
    rng, rows = np.random.default_rng(seed), np.arange(21)
    features, covariates = rng.normal(size=(21, 5)), rng.normal(size=(21, n_covariates))
    y = rng.normal(size=21) if n_groups == 1 else rows % n_groups
    strata = stratified * (rows > 8).astype(int)
    target = "score" if n_groups == 1 else "groups"
    design = read_design(None, y, strata, covariates, n_rows=21, target=target)
    orders = np.vstack([rows, design.resampling().draw_orders(2, rng)])

    def hat(columns):
        return columns @ np.linalg.pinv(columns, 1e-10)

    rest = np.eye(21) - hat(np.column_stack([np.eye(2)[strata], covariates]))
    terms = rest @ (y[:, None] if n_groups == 1 else np.eye(n_groups)[y])
    gram = rest @ features @ features.T @ rest
    scaled = gram / np.sqrt(np.outer(rest.diagonal(), rest.diagonal()))
    expected = []
    signs = rng.choice([-1.0, 1.0], size=(2, 21))
    for moved in [*terms[np.argsort(orders)], *(signs[..., None] * terms)]:
        H = hat(rest @ moved)
        between = (H * scaled)[~np.eye(21, dtype=bool)]
        excess = (H * gram).sum() - H.diagonal() @ scaled.diagonal()
        expected.append(excess / np.sqrt(2 * between @ between))
    statistic = RegressionStatistic.of(design, features)
    found = np.vstack([statistic(orders), statistic.flipped(signs)])
    np.testing.assert_allclose(found.ravel(), expected, atol=1e-9)


def test_slopes_are_least_squares_within_sites():
    test = SpectralAssociationTest(9).fit(GRAPHS, TABLE["score"], TABLE["site"])
    densities = [plain.density([graph.to_networkx()], test.grid_) for graph in GRAPHS]
    solver = np.linalg.pinv(model := TABLE[["score", "site"]].assign(one=1).to_numpy())
    residuals = densities - model @ solver @ densities
    np.testing.assert_allclose(test.slope_, solver[0] @ densities, atol=1e-7)
    robust = np.sqrt(solver[0] ** 2 @ residuals**2 * 24 / 21)  # HC1
    np.testing.assert_allclose(test.slope_stderr_, robust, atol=1e-7)


@pytest.mark.parametrize("statistic", ["js", "combined", "entropy"])
@pytest.mark.parametrize("kind", [JSBootstrapTest, SpectralAssociationTest])
def test_a_confounder_is_removed_and_a_true_effect_is_not(kind, statistic):
    rng = np.random.default_rng(0)
    ages, others = rng.normal(size=(2, 400))
    densities = 0.4 + 0.08 * ages + 0.04 * others
    pool = np.array([Gilbert().sample(25, p, random_state=rng) for p in densities])
    test = kind(19, statistic=statistic, random_state=rng)

    def rejected(n_sets, cause, adjusted):
        pvalues = []
        for _ in range(n_sets):
            rows = rng.permutation(400)[:50]
            y = 0.88 * ages[rows] + 0.48 * cause[rows]
            y = y > 0 if kind is JSBootstrapTest else y
            test.fit(pool[rows], y, covariates=ages[rows] if adjusted else None)
            pvalues.append(test.pvalue_)
        return np.mean(np.less_equal(pvalues, 0.2))

    noise = rng.normal(size=400)
    assert rejected(3, noise, adjusted=False) == 1
    assert rejected(40, noise, adjusted=True) < 0.36
    assert rejected(8, others, adjusted=True) > 0.6


@BOTH
def test_containers_and_units_of_the_design(kind, y):
    def null(y, strata, covariates):
        test = kind(19, random_state=0).fit(GRAPHS, y, strata, covariates)
        return [test.statistic_, *test.null_distribution_]

    strata, covariates = ["site", "sex"], ["age"]
    expected = null(TABLE[y], TABLE[strata], TABLE[covariates])
    other = pl.DataFrame(TABLE.to_dict("list"))
    crossed = TABLE["site"].astype(str) + TABLE["sex"]
    for arguments in [
        (other[y], other[strata], other[covariates]),
        (list(TABLE[y]), list(crossed), 1e-9 * TABLE["age"].to_numpy() + 1e-6),
    ]:
        np.testing.assert_allclose(null(*arguments), expected, atol=1e-8)


@BOTH
def test_masked_values_are_missing(kind, y):
    ages = np.ma.masked_array(TABLE["age"], np.arange(24) == 5)
    with pytest.raises(ValueError, match="missing for graph 5"):
        kind().fit(GRAPHS, TABLE[y], covariates=ages)


@BOTH
@pytest.mark.parametrize("statistic", ["js", "combined", "entropy"])
def test_isomorphic_graphs_are_no_evidence(kind, y, statistic):
    matrix, rng = GRAPHS[0].adjacency.toarray(), np.random.default_rng(0)
    copies = [matrix[order][:, order] for order in map(rng.permutation, [20] * 24)]
    test = kind(99, statistic=statistic).fit(copies, TABLE[y], covariates=TABLE["age"])
    assert test.pvalue_ == 1


def test_pairwise_tests_are_adjusted_too():
    rng, groups = np.random.default_rng(0), np.repeat(list("abc"), 20)
    ages = rng.normal(size=60) + 1.5 * (groups == "b")
    densities = 0.3 + 0.04 * ages + 0.15 * (groups == "c")
    graphs = [Gilbert().sample(30, p, random_state=rng) for p in densities]
    test = JSBootstrapTest(199, random_state=0)
    assert (test.fit(graphs, groups).pairwise()["pvalue"] < 0.05).all()
    table = test.fit(graphs, groups, covariates=ages).pairwise()
    assert list(table["pvalue"] < 0.05) == [False, True, True]


@pytest.mark.parametrize(
    ("test", "y", "covariates", "message"),
    [
        (JSBootstrapTest(resampling="bootstrap"), "group", "age", "cannot respect"),
        (JSBootstrapTest(studentize=False), "group", "age", "studentize=True"),
        (JSBootstrapTest(), "group", "group", "collinear"),
        (SpectralAssociationTest(), "score", "score", "collinear"),
        (SpectralAssociationTest(), "sex", "age", "not a finite number"),
    ],
)
def test_errors(test, y, covariates, message):
    with pytest.raises(ValueError, match=message):
        test.fit(GRAPHS, TABLE[y], covariates=TABLE[[covariates]])


def test_a_score_that_follows_size_is_pointed_out_unless_adjusted_for():
    sizes = np.arange(20, 50)
    graphs = [nx.gnp_random_graph(n, 0.3, seed=int(n)) for n in sizes]
    scores = sizes + np.random.default_rng(0).normal(0, 5, len(sizes))
    test = SpectralAssociationTest(n_resamples=19, random_state=0)
    with pytest.warns(UserWarning, match="follows the graphs' number of nodes"):
        test.fit(graphs, scores)
    with warnings.catch_warnings(action="error"):
        test.fit(graphs, scores, covariates=np.log(sizes))
