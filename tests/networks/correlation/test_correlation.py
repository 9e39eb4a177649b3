import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.fft import idct

from skgraphstat import CorrelationNetwork, PartialCorrelationNetwork
from skgraphstat._stats import CORRECTIONS, adjust_pvalues
from skgraphstat.networks.correlation import _edge_selection
from tests.networks.helpers import TableChecks, chain_table, pairs
from tests.networks.problems import autoregressive, with_gaps


class TestCorrelationNetwork(TableChecks):
    estimator = CorrelationNetwork()


class TestPartialCorrelationNetwork(TableChecks):
    estimator = PartialCorrelationNetwork()


TEXTBOOK = {"method": "pearson", "test": "fisher", "time_series": False}


def fisher(r, freedom):
    return 2 * stats.norm.sf(np.abs(np.arctanh(r)) * np.sqrt(freedom))


def one_factor(n_samples, n_variables, seed=0):
    rng = np.random.default_rng(seed)
    factor = rng.normal(size=(n_samples, 1)) * rng.uniform(-1, 1, n_variables)
    return factor + rng.normal(size=(n_samples, n_variables))


@pytest.mark.parametrize(
    ("correction", "n_edges", "n_partial"),
    [("bonferroni", 1501, 10), ("holm", 1527, 10), ("bh", 5227, 25), ("by", 3340, 10)],
)
def test_ecoli_counts_equal_r(ecoli, correction, n_edges, n_partial):
    # R 4.5's cor and p.adjust; 5227 and 25 are also in Kolaczyk and Csardi, chapter 7
    options = {"correction": correction} | TEXTBOOK
    assert len(CorrelationNetwork(**options).fit(ecoli).edges_) == n_edges
    assert len(PartialCorrelationNetwork(**options).fit(ecoli).edges_) == n_partial


def assert_equals_the_dense_test(X, correction, level=0.05):
    net = CorrelationNetwork(correction=correction, level=level, **TEXTBOOK)
    edges = net.fit(X).edges_
    i, j = np.triu_indices(X.shape[1], 1)
    r = np.corrcoef(X.T)[i, j]
    pvalues = fisher(r, len(X) - 3)
    adjusted = adjust_pvalues(pvalues, correction)
    expected = np.column_stack([i, j, r, pvalues, adjusted])[adjusted <= level]
    assert_allclose(edges.to_numpy(dtype=float), expected, rtol=1e-8)


@pytest.mark.parametrize("correction", [*CORRECTIONS, None])
def test_tiles_equal_the_dense_test(correction):
    assert_equals_the_dense_test(
        one_factor(40, 2 * _edge_selection.TILE + 1), correction
    )


@given(
    st.integers(5, 60),
    st.integers(2, 25),
    st.sampled_from([*CORRECTIONS, None]),
    st.floats(1e-4, 0.99),
)
def test_small_tables_equal_the_dense_test(n, p, correction, level):
    assert_equals_the_dense_test(one_factor(n, p, seed=n * p), correction, level)


@pytest.mark.parametrize("n_variables", [4, 400])
def test_correlations_equal_numpy_and_scipy(n_variables):
    X = np.random.default_rng(0).normal(size=(30, n_variables)).round(1)
    net = CorrelationNetwork().fit(X)
    assert_allclose(net.correlation_, np.corrcoef(X.T), atol=1e-14)
    net = CorrelationNetwork("spearman").fit(X)
    assert_allclose(net.correlation_, stats.spearmanr(X).statistic, atol=1e-14)


@pytest.mark.parametrize("sign", ["both", "positive"])
@pytest.mark.parametrize("n_variables", [9, 400])
def test_threshold_and_density(sign, n_variables):
    X = one_factor(30, n_variables)
    i, j = np.triu_indices(n_variables, 1)
    r = np.corrcoef(X.T)[i, j]
    size = np.abs(r) if sign == "both" else r
    net = CorrelationNetwork(threshold=0.3, sign=sign, n_jobs=2).fit(X)
    assert_allclose(net.edges_["correlation"], r[size >= 0.3])
    for density in (0, 0.1):
        net = CorrelationNetwork(density=density, sign=sign).fit(X)
        kept = np.sort(np.argsort(-size)[: round(density * len(r))])
        assert_array_equal(net.edges_[["source", "target"]].T, [i[kept], j[kept]])


def test_extreme_selections(monkeypatch):
    table = chain_table()
    assert len(CorrelationNetwork(density=1).fit(table).edges_) == 15
    copied = table.assign(copy=table["v2"] * -3)
    assert pairs(CorrelationNetwork(threshold=1).fit(copied)) == {("v2", "copy")}
    with pytest.warns(UserWarning, match="pairs have a positive correlation"):
        net = CorrelationNetwork(density=1, sign="positive").fit(table)
    assert (net.edges_["correlation"] > 0).all()
    with pytest.raises(ValueError, match="not both"):
        CorrelationNetwork(density=0.1, threshold=0.1).fit(table)
    monkeypatch.setattr(_edge_selection, "MAX_EDGES", 3)
    with pytest.raises(ValueError, match="limit is 3"):
        CorrelationNetwork().fit(table)


def test_positive_edges_are_the_positive_discoveries():
    both = CorrelationNetwork().fit(chain_table()).edges_
    positive = CorrelationNetwork(sign="positive").fit(chain_table()).edges_
    assert_array_equal(positive, both[both["correlation"] > 0])


def test_short_tables_get_the_exact_test():
    X = one_factor(12, 40)
    edges = CorrelationNetwork(correction=None).fit(X).edges_.head()
    ends = zip(edges["source"], edges["target"], strict=True)
    exact = [stats.pearsonr(X[:, i], X[:, j]).pvalue for i, j in ends]
    assert_allclose(edges["pvalue"], exact)


def test_rank_pvalues_are_near_those_of_enumeration():
    orders = np.array(list(itertools.permutations(range(7))))
    distance = ((orders - np.arange(7)) ** 2).sum(axis=1)
    for order in ([0, 1, 2, 3, 4, 5, 6], [1, 0, 2, 3, 4, 5, 6]):
        net = CorrelationNetwork("spearman").fit(
            np.c_[np.arange(7), order][[3, 0, 2, 6, 5, 1, 4]]
        )
        exact = 2 * np.mean(distance <= ((order - np.arange(7)) ** 2).sum())
        assert 0.5 * exact < net.edges_["pvalue"].item() < 4 * exact


def partial_correlation(X, i, j, held):
    design = np.column_stack([np.ones(len(X)), X[:, held]])
    residuals = X[:, [i, j]] - design @ np.linalg.lstsq(design, X[:, [i, j]], None)[0]
    return np.corrcoef(residuals.T)[0, 1]


@pytest.mark.parametrize("order", [1, "full"])
@pytest.mark.parametrize("p", [2, 3, 11])
def test_partial_correlations_equal_those_of_residuals(order, p):
    X = chain_table(60, p).to_numpy()
    net = PartialCorrelationNetwork(order, correction=None, **TEXTBOOK).fit(X)
    expected = []
    for i, j in itertools.combinations(range(p), 2):
        others = [k for k in range(p) if k not in (i, j)]
        sets = [[k] for k in others] if order == 1 and others else [others]
        r = min((partial_correlation(X, i, j, held) for held in sets), key=abs)
        assert net.partial_correlation_[j, i] == pytest.approx(r)
        if (pvalue := fisher(r, 60 - 3 - len(sets[0]))) <= 0.05:
            expected.append([i, j, r, np.corrcoef(X.T)[i, j], pvalue, pvalue])
    assert_allclose(net.edges_.to_numpy(dtype=float), expected)


@pytest.mark.parametrize("time_series", [True, False])
def test_partial_correlations_of_singular_tables(time_series):
    table = chain_table()
    full = PartialCorrelationNetwork("full", time_series=time_series)
    with pytest.raises(ValueError, match=r"at least 8 samples.*GraphicalLassoNetwork"):
        full.fit(table.head(7))
    with pytest.raises(ValueError, match="'total' is a linear combination"):
        full.fit(table.assign(total=table.sum(axis=1)))
    first = PartialCorrelationNetwork(time_series=time_series)
    first.fit(table.assign(copy=table["v0"]))
    assert np.isfinite(first.partial_correlation_).all()
    assert {("v0", "copy"), ("v0", "v1"), ("v1", "copy"), ("v2", "v3")} <= pairs(first)


@pytest.mark.parametrize("gaps", [0, 0.001])
def test_band_passed_series_lack_rank(gaps):
    rng = np.random.default_rng(0)
    coefficients = rng.normal(size=(300, 60)) * (np.arange(300) // 40 == 1)[:, None]
    X = with_gaps(idct(coefficients, axis=0), gaps, rng)
    with pytest.raises(ValueError, match=r"whole lacks rank.*GraphicalLassoNetwork"):
        PartialCorrelationNetwork("full").fit(X)


def test_the_test_does_not_depend_on_time_series():
    X = np.random.default_rng(0).normal(size=(20, 100))
    auto = CorrelationNetwork(correction=None).fit(X).edges_
    assert auto.equals(
        CorrelationNetwork(correction=None, time_series=False).fit(X).edges_
    )
    assert auto.equals(
        CorrelationNetwork(correction=None, test="student").fit(X).edges_
    )
    fisher = CorrelationNetwork(correction=None, test="fisher").fit(X).edges_
    assert fisher["pvalue"].min() < auto["pvalue"].min()


TESTS = [
    CorrelationNetwork(correction=None),
    CorrelationNetwork("spearman", correction=None),
    PartialCorrelationNetwork(correction=None),
    PartialCorrelationNetwork("full", correction=None),
]


@pytest.mark.parametrize("net", TESTS, ids=repr)
@pytest.mark.parametrize("coefficient", [0, 0.8, 0.99, -0.6])
def test_independent_series_hold_the_level(net, coefficient):
    rng, pvalues = np.random.default_rng(0), []
    for _ in range(10):
        net.fit(autoregressive(rng.normal(size=(200, 30)), coefficient))
        assert net.time_series_ == (coefficient != 0)
        pvalues += net.edges_["pvalue"].tolist()
    assert len(pvalues) / 4350 < 0.06
    assert np.count_nonzero(np.array(pvalues) < 0.001) <= 10


@pytest.mark.parametrize("net", TESTS, ids=repr)
def test_time_series_keep_their_true_edges(net):
    net.fit(autoregressive(chain_table(600).to_numpy(), 0.8))
    assert pairs(net) >= set(itertools.pairwise(range(6)))


def test_the_textbook_test_fails_on_time_series_and_a_few_are_detected():
    noise = np.random.default_rng(0).normal(size=(200, 100))
    textbook = CorrelationNetwork(correction=None, time_series=False)
    assert len(textbook.fit(autoregressive(noise, 0.8)).edges_) / 4950 > 0.3
    mixed = autoregressive(noise, [0.8] * 2 + [0] * 98)
    assert CorrelationNetwork().fit(mixed).time_series_
