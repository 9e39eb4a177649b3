"""The choices that are "auto": the order of the rows, and the shape of the columns."""

import numpy as np
import pytest
from numpy.random import default_rng
from scipy import stats
from sklearn import datasets
from sklearn.base import clone

from skgraphstat import (
    CorrelationNetwork,
    GraphicalLassoNetwork,
    PartialCorrelationNetwork,
)
from tests.networks.helpers import chain_table, pairs
from tests.networks.problems import autoregressive, non_gaussian, planted

NETWORKS = [CorrelationNetwork(), PartialCorrelationNetwork(), GraphicalLassoNetwork()]


def sorted_tables():
    cancer, diabetes = datasets.load_breast_cancer(), datasets.load_diabetes().data
    X, rng = planted("chain", 20, 300, 0)[0], default_rng(0)
    groups = np.sort(rng.integers(6, size=300))
    grouped = X + rng.normal(size=(6, 20))[groups]
    gaps = np.where(rng.random(X.shape) < 0.1, np.nan, grouped)
    return {
        "iris": datasets.load_iris().data,
        "wine": datasets.load_wine().data,
        "cancer": cancer.data,
        "cancer by class": cancer.data[np.argsort(cancer.target, kind="stable")],
        "diabetes by a column": diabetes[np.argsort(-diabetes[:, 2])],
        "six groups": grouped,
        "groups, then a column": grouped[np.lexsort((grouped[:, 3], groups))],
        "groups with gaps": gaps,
        "groups in two columns": np.where(np.arange(20) < 2, grouped, X),
    }


@pytest.mark.parametrize("net", NETWORKS, ids=repr)
@pytest.mark.parametrize(("name", "X"), sorted_tables().items(), ids=sorted_tables())
def test_sorted_rows_give_the_network_of_shuffled_rows(net, name, X):
    shuffled = clone(net).fit(default_rng(0).permutation(X))
    assert pairs(clone(net).fit(X)) == pairs(shuffled)


@pytest.mark.parametrize(
    "make",
    [
        lambda X: X.cumsum(axis=0),
        lambda X: (X + 5).cumsum(axis=0),
        lambda X: np.c_[np.arange(len(X)), autoregressive(X, 0.5)],
        lambda X: autoregressive(X, 0.9) + X[::-1],
        lambda X: X[1:] + X[:-1],
        lambda X: X[4:] + X[:-4],
    ],
)
def test_series_stay_protected(make):
    for seed in range(3):
        X = make(default_rng(seed).normal(size=(200, 20)))
        assert CorrelationNetwork().fit(X).time_series_


def test_doubtful_rows_are_asked_about_only_if_it_matters(ecoli):
    drifting = default_rng(0).normal(size=(200, 8)) + np.linspace(-2, 2, 200)[:, None]
    for X in drifting, ecoli:
        for net in NETWORKS:
            with pytest.raises(
                ValueError, match=r"time_series=True.*time_series=False"
            ):
                clone(net).fit(X)
        assert not CorrelationNetwork(density=0.1).fit(X).time_series_
        assert not GraphicalLassoNetwork(0.5).fit(X).time_series_


@pytest.mark.parametrize("coefficient", [0.5, 0.8])
def test_two_short_series_hold_the_level(coefficient):
    rng, found = default_rng(0), []
    for _ in range(600):
        try:
            net = CorrelationNetwork().fit(
                autoregressive(rng.normal(size=(20, 2)), coefficient)
            )
        except ValueError:
            continue
        found.append(net.adjacency_.nnz > 0)
    assert len(found) > 0.9 * 600
    assert np.mean(found) < 0.08


@pytest.mark.parametrize(
    "kind", ["lognormal", "Cauchy", "counts", "90% zeros", "rare events"]
)
def test_columns_that_are_not_gaussian_give_few_false_edges(kind):
    rng = default_rng(0)
    tables = [non_gaussian(kind, (100, 100), rng) for _ in range(5)]
    for net, most in zip(map(clone, NETWORKS), [2, 2, 15], strict=True):
        assert sum(len(net.fit(X).edges_) for X in tables) <= most
        assert net.method_ == "nonparanormal"
    textbook = CorrelationNetwork("pearson", test="fisher", time_series=False)
    assert len(textbook.fit(tables[0]).edges_) > 10


@pytest.mark.parametrize("net", NETWORKS, ids=repr)
def test_true_edges_survive_any_shape(net):
    table = chain_table(600)
    chain = {(f"v{i}", f"v{i + 1}") for i in range(5)}
    assert clone(net).fit(table).method_ == "pearson"
    for X in np.exp(3 * table), table**3, table.clip(lower=0.5):
        assert pairs(clone(net).fit(X)) >= chain


@pytest.mark.parametrize(
    ("n_ones", "overlap"), [(2, 1), (5, 2), (10, 4), (20, 7), (50, 20)]
)
def test_pvalues_of_rare_events_are_near_the_exact_ones(n_ones, overlap):
    X = np.zeros((500, 2))
    X[:n_ones, 0] = X[n_ones - overlap : 2 * n_ones - overlap, 1] = 1
    net = CorrelationNetwork(time_series=False).fit(X)
    exact = stats.hypergeom.sf(overlap - 1, 500, n_ones, n_ones)
    assert exact / 2 < net.edges_["pvalue"].item() < 100 * exact
