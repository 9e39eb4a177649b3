import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.random import default_rng
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

from skgraphstat import (
    CorrelationNetwork,
    GraphicalLassoNetwork,
    PartialCorrelationNetwork,
)
from tests.networks.helpers import chain_table
from tests.networks.problems import ordinal, planted


@pytest.fixture(scope="module")
def bfi(shared_data):
    return pd.read_csv(shared_data / "bfi" / "answers.csv").drop(columns="gender")


def latent_pair(r, n_samples, seed):
    X = default_rng(seed).normal(size=(n_samples, 2))
    return np.c_[X[:, 0], r * X[:, 0] + np.sqrt(1 - r * r) * X[:, 1]]


def cuts(levels):
    counts = np.unique(levels, return_counts=True)[1]
    return np.r_[-9, stats.norm.ppf(counts.cumsum()[:-1] / len(levels)), 9]


def best(log_likelihood):
    return optimize.minimize_scalar(
        lambda r: -log_likelihood(r), bounds=(-0.999, 0.999)
    ).x


@pytest.mark.parametrize("r", [-0.95, 0.1, 0.6])
def test_polychoric_maximises_the_likelihood(r):
    X = ordinal(latent_pair(r, 300, 0), [-0.7, 0.4])
    table, a, b = pd.crosstab(*X.T).to_numpy(), cuts(X[:, 0]), cuts(X[:, 1])

    def log_likelihood(r):
        def strip(x):
            given = np.diff(stats.norm.cdf((b - r * x[:, None]) / np.sqrt(1 - r * r)))
            return (stats.norm.pdf(x)[:, None] * given).T

        shares = [
            integrate.fixed_quad(strip, *a[i : i + 2], n=200)[0] for i in range(3)
        ]
        return np.vdot(table, np.log(np.maximum(shares, 1e-300)))

    found = CorrelationNetwork("polychoric").fit(X).correlation_[0, 1]
    assert found == pytest.approx(best(log_likelihood), abs=1e-4)


@settings(max_examples=10)
@given(st.floats(-0.97, 0.97), st.integers(0, 1000))
def test_polyserial_maximises_the_likelihood(r, seed):
    X = latent_pair(r, 200, seed)
    x, levels = stats.zscore(X[:, 0]), ordinal(X[:, 1], [-0.5, 0.2, 1]).astype(int)
    ends = np.r_[-np.inf, cuts(levels)[1:-1], np.inf][np.stack([levels, levels + 1])]

    def log_likelihood(r):
        shares = np.diff(stats.norm.cdf((ends - r * x) / np.sqrt(1 - r * r)), axis=0)
        return np.log(np.maximum(shares, 1e-300)).sum()

    found = CorrelationNetwork("polychoric").fit(np.c_[x, levels]).correlation_[0, 1]
    assert found == pytest.approx(best(log_likelihood), abs=1e-4)


def test_an_even_two_by_two_table_has_a_closed_form():
    X = np.repeat([[0, 0], [1, 1], [0, 1], [1, 0]], [40, 40, 10, 10], axis=0)
    net = CorrelationNetwork("polychoric", time_series=False).fit(X)
    assert net.correlation_[0, 1] == pytest.approx(np.sin(2 * np.pi * 0.15), abs=1e-5)


def test_empty_cells():
    X = np.zeros((200, 3))
    X[:4, 0] = X[4:8, 1] = X[4:8, 2] = 1
    net = CorrelationNetwork("polychoric", time_series=False).fit(X)
    assert -0.3 < net.correlation_[0, 1] < 0
    assert 0.95 < net.correlation_[1, 2] < 1
    assert len(net.edges_) == 1


def test_bfi_equals_lavaan(bfi):
    # lavaan 0.7-2: lavCor with ordered columns, missing="pairwise" and se="standard".
    R = CorrelationNetwork("polychoric").fit(bfi).correlation_
    assert_allclose(
        [R[0, 1], R[15, 16], np.abs(R).sum()],
        [-0.408451, 0.764240, 137.8950],
        rtol=1e-5,
    )
    rows = bfi.dropna()
    mixed = pd.DataFrame({"A1": rows["A1"] > 2, "A2": rows["A2"], "A3": rows["A3"]})
    mixed["N"] = rows.filter(like="N").sum(axis=1)
    edges = CorrelationNetwork("polychoric").fit(mixed).edges_.head(3)
    assert_allclose(edges["correlation"], [-0.411853, -0.325198, 0.144779], atol=1e-5)
    assert_allclose(edges["standard_error"][:2], [0.023, 0.025], atol=1e-3)


@pytest.mark.parametrize(
    ("method", "n_edges", "total", "strongest"),
    [("polychoric", 181, 14.0717, 0.5703), ("auto", 155, 11.9842, 0.5185)],
)
def test_bfi_equals_qgraph(bfi, method, n_edges, total, strongest):
    # qgraph 1.9.8: EBICglasso of the pairwise correlations, with n = 2800.
    edges = GraphicalLassoNetwork("ebicglasso", method=method).fit(bfi).edges_
    strengths = edges["partial_correlation"].abs()
    assert len(edges) == n_edges
    assert_allclose([strengths.sum(), strengths.max()], [total, strongest], atol=1e-3)


@pytest.mark.parametrize("order", [1, "full"])
def test_partial_correlations_of_ordinal_items_hold_the_level(order):
    n_false = {"polychoric": 0, "pearson": 0}
    for seed in range(10):
        X, truth = planted("chain", 8, 2000, seed, margin=0.2)
        for method in n_false:
            net = PartialCorrelationNetwork(order, method=method, correction=None)
            found = net.fit(ordinal(X, [-0.3, 0.8])).adjacency_.toarray() > 0
            n_false[method] += (found & ~truth).sum() / (10 * 42)
            assert found[truth].all()
    assert n_false["polychoric"] < 0.07 < 0.15 < n_false["pearson"]


def test_tables_that_polychoric_correlations_do_not_suit():
    with pytest.raises(ValueError, match="at most 11 distinct values"):
        CorrelationNetwork("polychoric").fit(chain_table())
    with pytest.raises(ValueError, match="not positive definite"):
        PartialCorrelationNetwork("full", method="polychoric").fit(
            chain_table(30, 20) > 0
        )
