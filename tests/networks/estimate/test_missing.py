import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import clone

from skgraphstat import (
    CorrelationNetwork,
    GraphicalLassoNetwork,
    PartialCorrelationNetwork,
)
from skgraphstat.networks.estimate._estimate import METHODS
from tests.networks.helpers import chain_table, pairs
from tests.networks.problems import f1, ordinal, planted, with_gaps


def holed(n_samples=120, n_variables=6, seed=0):
    X = chain_table(n_samples, n_variables, seed).to_numpy()
    return with_gaps(X, 0.2, default_rng(seed))


@pytest.mark.parametrize("n_variables", [6, 400])
def test_each_pair_is_tested_on_its_own_rows(n_variables):
    X = holed(60, n_variables)
    net = CorrelationNetwork("pearson", test="student", correction=None).fit(X)
    assert_allclose(net.correlation_, pd.DataFrame(X).corr(), atol=1e-12)
    for edge in net.edges_.tail().itertuples():
        known = pd.DataFrame(X[:, [edge.source, edge.target]]).dropna()
        assert edge.pvalue == pytest.approx(stats.pearsonr(known[0], known[1]).pvalue)


def test_first_order_correlations_use_the_rows_of_their_triple():
    X = holed(n_variables=3)
    complete = X[np.isfinite(X).all(axis=1)]
    net = PartialCorrelationNetwork(method="pearson", test="student")
    assert_allclose(
        clone(net).fit(X).edges_,
        net.fit(complete).edges_.assign(
            correlation=clone(net).fit(X).edges_["correlation"]
        ),
    )


def test_em_equals_the_closed_form_for_gaps_in_one_column():
    """Anderson (1957): regress the incomplete column on the complete ones."""
    X = chain_table(200, 3).to_numpy().copy()
    X[X[:, 1] > 0.5, 2] = np.nan
    known, design = np.isfinite(X[:, 2]), np.c_[np.ones(200), X[:, :2]]
    slopes, squares = np.linalg.lstsq(design[known], X[known, 2], rcond=None)[:2]
    filled = np.c_[X[:, :2], design @ slopes]
    expected = np.cov(filled.T, ddof=0) + np.diag([0, 0, squares[0] / known.sum()])
    net = GraphicalLassoNetwork(0).fit(X)
    assert_allclose(net.covariance_, expected, atol=1e-3)
    assert_allclose(net.location_, filled.mean(axis=0), atol=1e-3)


@given(st.integers(0, 1000))
def test_predict_and_score_condition_on_the_known_cells(seed):
    net = GraphicalLassoNetwork(0.1).fit(holed(seed=seed))
    C, mean, new = net.covariance_, net.location_, holed(6, seed=seed + 1)
    new[0] = np.nan
    predicted, total = net.predict(new), 0
    for r, row in enumerate(new):
        known = np.flatnonzero(np.isfinite(row))
        if len(known):
            normal = stats.multivariate_normal(mean[known], C[np.ix_(known, known)])
            total += normal.logpdf(row[known])
        for j in range(6):
            k = known[known != j]
            shift = C[j, k] @ np.linalg.solve(C[np.ix_(k, k)], row[k] - mean[k])
            assert predicted[r, j] == pytest.approx(mean[j] + shift)
    assert net.score(new) == pytest.approx(total / 6)


@pytest.mark.parametrize("order", [1, "full"])
def test_partial_correlations_hold_the_level_beside_strong_edges(order):
    net, n_false = PartialCorrelationNetwork(order, correction=None), 0
    for seed in range(30):
        X, truth = planted("chain", 10, 300, seed, margin=0.2)
        found = net.fit(with_gaps(X, 0.2, default_rng(seed))).adjacency_.toarray() > 0
        n_false += (found & ~truth).sum()
        assert found[truth].mean() > 0.85
    assert n_false / (30 * 72) < 0.07


def test_the_lasso_recovers_a_graph_with_a_fifth_of_its_cells_missing():
    X, truth = planted("grid", 49, 1000, seed=0, margin=0.2)
    net = GraphicalLassoNetwork().fit(with_gaps(X, 0.2, default_rng(0)))
    assert f1(net.adjacency_, truth) > 0.95


def test_a_wide_table_with_gaps():
    X = holed(100, 120)
    net = GraphicalLassoNetwork().fit(X)
    assert f1(net.adjacency_, np.abs(np.subtract.outer(*[range(120)] * 2)) == 1) > 0.85
    assert np.isfinite(net.score(X))
    with pytest.raises(ValueError, match="to share 100 rows"):
        PartialCorrelationNetwork("full").fit(X[:, :50])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "net",
    [
        CorrelationNetwork(),
        PartialCorrelationNetwork(),
        PartialCorrelationNetwork("full", time_series=True),
        GraphicalLassoNetwork(),
        GraphicalLassoNetwork("cv"),
        GraphicalLassoNetwork("stars", n_subsamples=3, instability=0.3, random_state=0),
    ],
    ids=repr,
)
def test_every_estimator_takes_every_method_with_gaps(net, method):
    X = chain_table(500).to_numpy().copy()
    X[:, :4] = ordinal(X[:, :4], [-1, 0, 0.5, 1])
    X = with_gaps(X, 0.1, default_rng(0))
    net = clone(net).set_params(method=method).fit(X)
    assert pairs(net) >= set(itertools.pairwise(range(6)))
    if hasattr(net, "predict"):
        assert np.isfinite(net.predict(X)).all()


def test_a_resample_keeps_the_choices_and_allows_a_constant_column():
    X = np.exp(holed())
    X[:60, 0] = 0.1
    net = GraphicalLassoNetwork()
    part = net._estimate(X, check_order=False).take(np.arange(60))
    assert part.method == "nonparanormal"
    assert 0 not in net._find_edges(part).sources
