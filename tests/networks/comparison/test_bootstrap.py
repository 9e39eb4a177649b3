import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skgraphstat import (
    CorrelationNetwork,
    GraphicalLassoNetwork,
    PartialCorrelationNetwork,
    bootstrap_edges,
)
from skgraphstat.networks.comparison._bootstrap import _SparseDraws
from tests.common import assert_same
from tests.networks.helpers import TableChecks, chain_table, pairs
from tests.networks.problems import autoregressive

EVERY_PAIR = CorrelationNetwork(threshold=0, method="pearson")


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(1, 12))
def test_order_statistics_count_the_missing_edges_as_zeros(seed, n_resamples):
    rng = np.random.default_rng(seed)
    dense = rng.normal(size=(8, n_resamples))
    dense *= rng.random(dense.shape) < np.linspace(0, 1, 8)[:, None]
    draws = _SparseDraws.of(dense.nonzero()[0], dense[dense != 0], 8, n_resamples)
    found = [draws.smallest(rank + 1) for rank in range(n_resamples)]
    np.testing.assert_array_equal(np.transpose(found), np.sort(dense))


def test_the_interval_of_a_correlation_is_fishers():
    edges = bootstrap_edges(EVERY_PAIR, chain_table(1000, 3), random_state=0)
    centre, margin = np.arctanh(edges["correlation"]), 1.96 / np.sqrt(997)
    np.testing.assert_allclose(edges["lower"], np.tanh(centre - margin), atol=0.012)
    np.testing.assert_allclose(edges["upper"], np.tanh(centre + margin), atol=0.012)
    assert edges.attrs["block_length"] == 1


def test_blocks_give_a_time_series_bartletts_width():
    X = autoregressive(np.random.default_rng(0).normal(size=(1500, 6)), 0.8)
    edges = bootstrap_edges(EVERY_PAIR, X, n_resamples=199, random_state=0)
    expected = 2 * 1.96 * np.sqrt(1.64 / 0.36 / 1500)
    assert (edges["upper"] - edges["lower"]).mean() == pytest.approx(expected, rel=0.15)
    rows = bootstrap_edges(EVERY_PAIR, X, n_resamples=99, block_length=1)
    assert (rows["upper"] - rows["lower"]).mean() < 0.6 * expected


@pytest.mark.parametrize(
    "estimator",
    [
        GraphicalLassoNetwork(),
        GraphicalLassoNetwork("stars", n_subsamples=3, random_state=0),
        GraphicalLassoNetwork(0.1, method="polychoric"),
        PartialCorrelationNetwork(),
    ],
    ids=repr,
)
def test_true_edges_are_stable_whatever_the_number_of_jobs(estimator):
    table = chain_table(400, 4).round().clip(-2, 2)
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.05)
    options = {"n_resamples": 12, "random_state": 0}
    edges = bootstrap_edges(estimator, table, **options)
    assert not hasattr(estimator, "n_features_in_")
    assert edges.equals(bootstrap_edges(estimator, table, n_jobs=2, **options))
    selected = edges.query("selected")
    found = set(zip(selected["source"], selected["target"], strict=True))
    assert found == pairs(estimator.fit(table))
    if getattr(estimator, "alpha", None) != "stars":
        assert sorted(edges["source"][:3]) == ["v0", "v1", "v2"]
        assert (edges["frequency"][:3] == 1).all()
        assert (edges["lower"] * edges["upper"])[:3].min() > 0


def test_a_rare_answer_may_be_absent_from_a_resample():
    table = chain_table(40, 3).assign(rare=np.arange(40) == 0)
    edges = bootstrap_edges(
        GraphicalLassoNetwork(), table, n_resamples=19, random_state=0
    )
    assert np.isfinite(edges.iloc[:, 2:].to_numpy(float)).all()


@pytest.mark.parametrize(
    "name", ["n_resamples", "confidence_level", "block_length", "random_state"]
)
def test_bad_parameters_are_named(name):
    with pytest.raises(ValueError, match=name):
        bootstrap_edges(EVERY_PAIR, chain_table(), **{name: -1})


def test_every_container_gives_one_result_and_stays_unchanged():
    X, _ = TableChecks().data()
    options = {"n_resamples": 9, "random_state": 0}
    expected = bootstrap_edges(CorrelationNetwork(), X, **options).iloc[:, 2:]
    for form in TableChecks().containers(X):
        edges = bootstrap_edges(CorrelationNetwork(), form, **options)
        assert_same(edges.iloc[:, 2:], expected)
        assert_same(np.asarray(form, dtype=float), X)
