import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import signal, sparse, stats

from skgraphstat import graph_autocorrelation, graph_correlation, spectral_radius


def with_radii(radii):
    return [np.array([[0, radius], [radius, 0]]) for radius in radii]


@pytest.mark.parametrize("size", [20, 300])
@pytest.mark.parametrize("sign", [1, -1])
def test_radius_is_the_largest_absolute_eigenvalue(size, sign):
    upper = sparse.triu(sparse.random(size, size, 0.2, random_state=0), 1)
    matrix = sign * (upper + upper.T).toarray()
    assert spectral_radius(matrix) == pytest.approx(np.linalg.norm(matrix, 2))


def test_radius_of_large_odd_graphs():
    graphs = [nx.empty_graph(200), nx.cycle_graph(200), nx.path_graph(200)]
    assert spectral_radius(graphs) == pytest.approx([0, 2, 2 * np.cos(np.pi / 201)])


@pytest.mark.parametrize(
    ("method", "peer"), [("spearman", stats.spearmanr), ("pearson", stats.pearsonr)]
)
def test_correlation_matches_scipy(method, peer):
    x, y = np.random.default_rng(0).integers(1, 9, (2, 30))
    a, b = with_radii(x), with_radii(y)
    result = graph_correlation(a, b, method=method, time_series=False)
    assert (result.statistic, result.pvalue) == pytest.approx(tuple(peer(x, y)))


def test_independent_graphs_are_seldom_taken_for_a_time_series():
    radii = 1 + np.random.default_rng(0).random((200, 2, 20))
    sizes = [graph_correlation(*map(with_radii, pair)).n_effective for pair in radii]
    assert np.mean(np.equal(sizes, 20)) > 0.93


def test_slow_independent_series_are_not_called_correlated():
    walks = 100 + np.random.default_rng(0).normal(size=(60, 2, 60)).cumsum(axis=2)
    pairs = [list(map(with_radii, pair)) for pair in walks]
    assert np.mean([graph_correlation(*p).pvalue < 0.05 for p in pairs]) < 0.12
    assert (
        np.mean([graph_correlation(*p, time_series=False).pvalue < 0.05 for p in pairs])
        > 0.4
    )


def test_autocorrelation_matches_the_plain_formula():
    radii = 5 + np.tile([1, 1, -1, -1], 10) + np.random.default_rng(0).random(40)
    table = graph_autocorrelation(with_radii(radii), 3, random_state=0)
    x = radii - radii.mean()
    np.testing.assert_allclose(
        table["autocorrelation"], [x[k:] @ x[:-k] / (x @ x) for k in (1, 2, 3)]
    )
    assert list(table["pvalue"] < 0.05) == [False, True, False]


def test_errors():
    regular = [nx.random_regular_graph(3, 10, seed) for seed in range(6)]
    with pytest.raises(ValueError, match="nothing varies"):
        graph_autocorrelation(regular)
    with pytest.raises(ValueError, match="in pairs"):
        graph_correlation(with_radii(range(1, 6)), with_radii(range(1, 7)))
    with pytest.raises(ValueError, match="at least 4"):
        graph_autocorrelation(regular[:2])


def test_short_autocorrelated_series_keep_the_level():
    noise = np.random.default_rng(0).normal(size=(600, 2, 40))
    radii = 100 + signal.lfilter([1], [1, -0.65], noise)[..., 25:]
    pvalues = [graph_correlation(*map(with_radii, pair)).pvalue for pair in radii]
    assert np.mean(np.less(pvalues, 0.05)) < 0.07


@pytest.mark.parametrize("highest", [4, 1000])  # with ties, and without
def test_spearman_is_exact_for_short_series(highest):
    x, y = np.random.default_rng(3).integers(1, highest, (2, 7))
    ranks = stats.rankdata(x) - 4
    exact = stats.permutation_test(
        [stats.rankdata(y)],
        lambda order, axis: abs(order @ ranks),
        permutation_type="pairings",
        alternative="greater",
    )
    result = graph_correlation(with_radii(x), with_radii(y), time_series=False)
    assert result.pvalue == pytest.approx(exact.pvalue)


def test_spearman_matches_r():
    x, y = [5, 8, 1, 3, 6, 4, 2, 7], [4, 6, 2, 1, 7, 5, 3, 8]
    result = graph_correlation(with_radii(x), with_radii(y))
    assert result.pvalue == pytest.approx(0.015376984, rel=1e-6)  # cor.test


def test_series_are_paired_by_their_indexes():
    rng = np.random.default_rng(0)
    radii, days = 50 + rng.normal(size=30).cumsum(), pd.date_range("2020", periods=30)
    a, b = (pd.Series(with_radii(r), days) for r in (radii, radii + rng.random(30)))
    expected = graph_correlation(list(a), list(b))
    first, second = a.sample(frac=1, random_state=0), b.sample(frac=1, random_state=1)
    assert graph_correlation(first, second) == expected
    assert graph_correlation(a.to_frame(), second.to_frame()) == expected
    pd.testing.assert_frame_equal(
        graph_autocorrelation(first, random_state=0),
        graph_autocorrelation(list(a), random_state=0),
    )
    with pytest.raises(ValueError, match=r"only one has.*list\(a\)"):
        graph_correlation(a[1:], b[:-1])
    with pytest.raises(ValueError, match="labels repeat"):
        graph_correlation(a.set_axis([0, 1] * 15), b.set_axis([1, 0] * 15))


def test_short_series_match_r():
    orders = range(1, 9), (3, 2, 1, 4, 6, 5, 8, 7)
    a, b = ([nx.star_graph(size) for size in order] for order in orders)
    result = graph_correlation(a, b, time_series=False)
    assert result.pvalue == pytest.approx(0.01071429)  # cor.test in R


def test_sorted_pairs_are_not_taken_for_a_series_in_silence():
    sizes = np.arange(5, 25)
    noisy = sizes + np.random.default_rng(0).integers(0, 6, 20)
    a, b = ([nx.complete_graph(int(n)) for n in each] for each in (sizes, noisy))
    with pytest.raises(ValueError, match="time_series=False if they are separate"):
        graph_correlation(a, b)
    assert graph_correlation(a, b, time_series=False).pvalue < 1e-6
    days = pd.date_range("2020-01-01", periods=20)
    assert graph_correlation(pd.Series(a, days), pd.Series(b, days)).n_effective < 5
