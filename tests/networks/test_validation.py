"""What the three estimators have in common."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.utils.estimator_checks import parametrize_with_checks

from skgraphstat import (
    CorrelationNetwork,
    GraphicalLassoNetwork,
    PartialCorrelationNetwork,
    as_graph,
)
from tests.networks.helpers import chain_table, pairs

NETWORKS = [CorrelationNetwork(), PartialCorrelationNetwork(), GraphicalLassoNetwork()]


@pytest.fixture(params=NETWORKS, ids=lambda net: type(net).__name__)
def net(request):
    return clone(request.param)


@parametrize_with_checks(NETWORKS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("labels", [list("fedcba"), [10, 7, 3, 2, 1, 0], [1, *"bcdef"]])
def test_the_views_agree_and_keep_labels(net, labels):
    net.fit(chain_table().set_axis(labels, axis=1))
    graph = net.graph_.to_networkx()
    assert list(graph) == labels
    assert set(graph.edges) == pairs(net) >= set(nx.utils.pairwise(labels))
    assert np.array_equal(nx.to_numpy_array(graph), net.adjacency_.toarray())
    assert as_graph(net.graph_).n_edges == len(net.edges_)
    assert not net.graph_.weighted
    assert graph.edges[labels[0], labels[1]]["correlation"] < -0.4


def test_a_new_fit_replaces_the_views_and_a_failed_one_keeps_them(net):
    assert net.fit(chain_table()).graph_.n_nodes == 6
    with pytest.raises(ValueError, match="constant"):
        net.fit(np.ones((10, 3)))
    assert net.n_features_in_ == 6
    assert net.fit(np.random.default_rng(0).normal(size=(50, 3))).edges_.empty
    assert net.adjacency_.shape == (3, 3)


def test_units_do_not_matter(net):
    X = load_wine().data
    expected = pairs(net.fit(X))
    for scale in (1e-4, 1e130, [1e6] + [1] * 12):
        assert pairs(net.fit(X * scale)) == expected


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (3.0, "'bad' is constant"),
        ([0.1 + 0.2, 0.3] * 60, "'bad' is constant"),
        ("yes", "'bad' holds 'yes'.*Drop it"),
        ("1,5", "'bad' holds '1,5'.*decimal="),
        (pd.Categorical([1, 2] * 60), "'bad' holds 1 .category"),
        (pd.date_range("2020", periods=120), "'bad' holds Timestamp"),
        (np.arange(120) * 1j, "'bad' holds 0j"),
        (np.nan, "'bad' has a missing value.*dropna"),
        (pd.array([None] * 117 + [1, 2, 3], "Int64"), "'bad' shares only 3 row.*'v0'"),
        ([np.inf, *range(119)], "'bad' has an infinite value"),
    ],
)
def test_a_bad_column_is_named(net, column, message):
    with pytest.raises(ValueError, match=message):
        net.fit(chain_table().assign(bad=column))


def test_saved_tables(net):
    table = chain_table()
    with pytest.raises(ValueError, match="index_col=0"):
        net.fit(pd.read_csv(io.StringIO(table.to_csv())))
    with pytest.raises(ValueError, match="sep="):
        net.fit(pd.read_csv(io.StringIO(table.to_csv(sep=";"))))
    with pytest.raises(ValueError, match="Two columns are named 'v0'"):
        net.fit(table[["v0", "v1", "v0"]])
    with pytest.raises(ValueError, match="Column 1 holds 'x'"):
        net.fit([[1, "x"]] * 9)
    assert pairs(net.fit(table.astype(str))) == pairs(net.fit(table))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda table: table.corr(),
        lambda table: table.cov().to_numpy(np.float32),
        lambda table: table.corr().round(2).iloc[::-1],
        lambda table: table.corr().to_numpy() - np.eye(6),
        lambda table: table.corr().where(np.tri(6, dtype=bool)),
        lambda table: np.triu(table.cov()),
    ],
)
def test_a_matrix_of_correlations_is_refused(net, spoil):
    with pytest.raises(ValueError, match=r"square.*covariance='precomputed'"):
        net.fit(spoil(chain_table()))


def test_the_correlation_matrix_of_two_variables_is_refused():
    with pytest.raises(ValueError, match="square and symmetric"):
        GraphicalLassoNetwork().fit(chain_table(120, 2).corr())


def test_a_square_table_of_samples_is_fitted(net):
    table = chain_table(30, 30)
    for X in table, table + 1e6, table > 1:
        assert net.fit(X).n_features_in_ == 30


def test_masked_cells_are_missing(net):
    X = chain_table().to_numpy().copy()
    X[::5, 2] = -999
    expected = net.fit(np.where(X == -999, np.nan, X)).edges_
    assert net.fit(np.ma.masked_equal(X, -999)).edges_.equals(expected)


def test_ordered_categories_are_numbered(net):
    table = (chain_table() > 0) * 1 + (chain_table() > 1)
    words = pd.Categorical.from_codes(table["v0"], ["no", "maybe", "yes"], ordered=True)
    assert net.fit(table.assign(v0=words)).edges_.equals(net.fit(table).edges_)


def test_too_many_variables_are_refused_before_any_copy(net):
    with pytest.raises(ValueError, match="limit is"):
        net.fit(np.broadcast_to(1.0, (10**5, 10**6)))
