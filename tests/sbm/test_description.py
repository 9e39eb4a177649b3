"""The description length, flat and nested, and the search for the shortest."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from sklearn.metrics import adjusted_rand_score

from skgraphstat import SBMClusterer, as_graph
from skgraphstat._runtime import kernel_rng
from skgraphstat.sbm.description._combinatorics import log_partitions, partition_table
from skgraphstat.sbm.description._hierarchy import BlockHierarchy
from skgraphstat.sbm.description._units import UnitGraph, renumber
from skgraphstat.sbm.likelihoods._graph import SBMGraph
from tests.sbm import reference
from tests.sbm.planted import communities, planted


def fit(graph, **parameters):
    return SBMClusterer(**{"random_state": 0} | parameters).fit(graph)


def units_of(graph, corrected):
    return UnitGraph.from_network(SBMGraph.from_graph(graph, "poisson", corrected))


@pytest.mark.parametrize(
    ("directed", "corrected", "flat", "nested"),  # From graph-tool 2.98's entropy().
    [
        (False, False, 370.626584, 379.615254),
        (False, True, 365.166728, 374.155398),
        (True, False, 664.247001, 674.565824),
        (True, True, 618.044727, 628.363550),
    ],
)
def test_the_length_is_graph_tools(directed, corrected, flat, nested):
    i, j = np.indices((24, 24))
    ties = ((i * j + 3 * i + j * j) % 7 < 2) * (1 + (i + j) % 3) * (i != j)
    graph = as_graph(ties if directed else np.triu(ties) + np.triu(ties).T)
    units, levels = (
        units_of(graph, corrected),
        [np.arange(24) // k for k in (4, 12, 24)],
    )
    assert BlockHierarchy.from_levels(units, levels[:1], False).score == pytest.approx(
        -flat
    )
    assert BlockHierarchy.from_levels(units, levels, True).score == pytest.approx(
        -nested
    )


def test_partitions_of_large_integers_are_counted_closely():
    table = partition_table()
    log_q = njit(lambda total, n, table: log_partitions(total, n, table))
    for total, tolerance in ((700, 1e-9), (1024, 0.02), (1900, 0.02)):
        for n_parts in (1, 2, 5, 9, 10, 13, 14, 20, 50, 200, 700):
            exact = math.log(reference.n_partitions(total)[n_parts])
            assert log_q(total, n_parts, table) == pytest.approx(exact, abs=tolerance)


@pytest.mark.parametrize("kind", ["undirected", "directed", "two-mode"])
@given(seed=st.integers(0, 2**32), corrected=st.booleans(), nested=st.booleans())
def test_every_operation_keeps_the_length_exact(kind, seed, corrected, nested):
    rng, directed = np.random.default_rng(seed), kind == "directed"
    ties, _ = communities(
        24, 2, rng.uniform(1, 6), 0.7, seed, directed=directed, poisson=True
    )
    graph = as_graph(ties, directed=directed)
    if kind == "two-mode":
        graph = as_graph(ties[:10, 10:], bipartite=True)
    modes = np.zeros(24, int) if graph.modes is None else graph.modes.astype(int)
    drawn = rng.integers(9, size=24)
    steps = (1, 2, 5, 9) if nested else (1,)
    levels = [renumber(9 * modes + drawn // step)[0] for step in steps]
    units, state = units_of(graph, corrected), kernel_rng(rng)

    def check(hierarchy, labels):
        levels = list(
            itertools.accumulate([labels, *hierarchy.parents], lambda a, b: b[a])
        )
        expected = reference.description_length(
            graph.adjacency.toarray(), levels, corrected, directed, modes, nested
        )
        assert -hierarchy.score == pytest.approx(expected)

    hierarchy = BlockHierarchy.from_levels(units, levels, nested)
    check(hierarchy, hierarchy.labels)
    hierarchy.sweep(np.arange(24), state, 3.0)
    check(hierarchy, hierarchy.labels)
    if nested:
        groups = hierarchy.upper_levels()
        gain = groups.sweep(np.arange(hierarchy.n_blocks), state, 3.0)
        parents = [groups.labels, *groups.parents]
        moved = BlockHierarchy(units, hierarchy.labels, parents, nested)
        assert moved.score == pytest.approx(hierarchy.score + gain)

    each = np.arange(hierarchy.n_blocks, dtype=np.int32)
    blocks = hierarchy.over(hierarchy.block_graph(), each)
    options = blocks.merge_options(rng, state)
    block = rng.choice(np.flatnonzero(np.isfinite(options.gains)), 1)
    promised = hierarchy.score + options.gains[block[0]]
    merged, renamed = blocks.merged(block, options, -np.inf, state)
    assert merged.score == pytest.approx(promised)
    check(merged, renamed[hierarchy.labels])


def test_memberships_are_the_posterior_given_the_other_labels():
    graph = as_graph(communities(30, 3, 7, 0.8, 0)[0])
    model, ties = fit(graph, n_clusters=3, criterion="mdl"), graph.adjacency.toarray()
    for node in range(0, 30, 5):
        changed = [np.where(np.arange(30) == node, k, model.labels_) for k in range(3)]
        lengths = [
            reference.description_length(ties, [c], False, False) for c in changed
        ]
        odds = np.exp(model.description_length_ - np.array(lengths))
        np.testing.assert_allclose(
            model.memberships_[node], odds / odds.sum(), atol=1e-8
        )


@pytest.mark.parametrize(
    ("name", "flat", "nested"),  # The lengths that graph-tool 2.98 reaches.
    [("football", 1787.5, 1782.5), ("yeast_ppi", 47_940, 45_646)],
)
def test_real_graphs(shared_graph, name, flat, nested):
    graph = shared_graph(name)
    model = fit(graph, degree_corrected=True, weight=None)
    assert model.description_length_ <= flat
    assert (model.criterion_, model.hierarchy_) == ("mdl", None)
    assert model.results_["mdl"].idxmin() == model.n_clusters_
    model = fit(graph, degree_corrected=True, hierarchical=True, weight=None)
    assert model.description_length_ <= nested
    expected = reference.description_length(
        np.sign(graph.adjacency.toarray()), model.hierarchy_, True, False, nested=True
    )
    assert model.description_length_ == pytest.approx(expected, rel=1e-5)


def test_degree_correction_keeps_the_small_conferences_of_football(shared_graph):
    graph = shared_graph("football")
    model = fit(graph, degree_corrected=True)
    assert model.n_clusters_ == 10
    assert adjusted_rand_score(graph.node_data["label"], model.labels_) > 0.81


@pytest.mark.parametrize("degree_corrected", [False, True])
def test_a_hundred_small_blocks_in_ten_groups(degree_corrected):
    rates = 0.0005 + 0.02 * np.kron(np.eye(10), np.ones((10, 10))) + 0.4 * np.eye(100)
    ties, blocks = planted([30] * 100, rates, 0)
    model = fit(ties, hierarchical=True, degree_corrected=degree_corrected)
    assert [level.max() + 1 for level in model.hierarchy_[:2]] == [100, 10]
    assert adjusted_rand_score(blocks, model.labels_) > 0.98
    assert adjusted_rand_score(blocks // 10, model.hierarchy_[1]) == 1
    np.testing.assert_array_equal(model.hierarchy_[0], model.labels_)
    assert not model.hierarchy_[-1].any()


def test_a_thousand_blocks():
    model = fit(nx.ring_of_cliques(1000, 8), hierarchical=True)
    assert model.n_clusters_ == 1000
    assert adjusted_rand_score(np.arange(8000) // 8, model.labels_) == 1


def test_weak_blocks_in_a_graph_without_short_cycles():
    ties, blocks = communities(4000, 8, 20, 0.45, 0)
    model = fit(ties, criterion="mdl", degree_corrected=True)
    assert model.n_clusters_ == 8
    assert adjusted_rand_score(blocks, model.labels_) > 0.8


@pytest.mark.parametrize("hierarchical", [False, True])
@pytest.mark.parametrize("n_clusters", [1, 2, 20, 34])
def test_a_given_number_of_blocks(n_clusters, hierarchical):
    options = {"criterion": "mdl", "hierarchical": hierarchical}
    model = fit(nx.karate_club_graph(), n_clusters=n_clusters, **options)
    assert len(set(model.labels_)) == model.n_clusters_ == n_clusters
