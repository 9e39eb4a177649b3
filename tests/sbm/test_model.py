"""What a fitted model says of pairs, new graphs and new nodes."""

import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, KFold

from skgraphstat import SBMClusterer, as_graph
from tests.sbm import reference
from tests.sbm.planted import communities, planted

every_model = pytest.mark.parametrize(
    ("directed", "distribution", "degree_corrected"),
    list(itertools.product([False, True], ["bernoulli", "poisson"], [False, True])),
)


def small_fit(n_nodes, degree, directed, distribution, degree_corrected):
    options = {"directed": directed, "poisson": distribution == "poisson"}
    ties, _ = communities(n_nodes, 2, degree, 0.8, 1, tail=2, **options)
    return SBMClusterer(
        2,
        criterion="icl",
        distribution=distribution,
        degree_corrected=degree_corrected,
        random_state=0,
    ).fit(as_graph(ties, directed=directed))


@every_model
def test_samples_and_tie_probabilities_follow_the_formula(
    directed, distribution, degree_corrected
):
    model = small_fit(16, 5, directed, distribution, degree_corrected)
    tau = model.memberships_
    ties = model.graph_.adjacency.toarray()
    rates, exposure = reference.expected_ties(ties, tau, degree_corrected)
    means = exposure[:, :, None, None] * rates
    chances = np.minimum(means, 1) if distribution == "bernoulli" else -np.expm1(-means)
    chance = np.einsum("ik,jl,ijkl->ij", tau, tau, chances)
    pairs = itertools.product(range(16), repeat=2)
    np.testing.assert_allclose(model.tie_probability(pairs), chance.ravel(), atol=1e-9)

    samples = model.sample(400)
    assert samples[0].directed == directed
    drawn = np.array([sample.adjacency.toarray() for sample in samples])
    error = np.sqrt(np.maximum(chance * (1 - chance), 0) / 400)
    assert (abs((drawn > 0).mean(axis=0) - chance) <= 4.5 * error + 0.005).all()
    if distribution == "poisson":
        assert drawn.sum() / 400 == pytest.approx(ties.sum(), rel=0.03)


def test_sample_is_seeded_and_named():
    model = SBMClusterer(random_state=0).fit(nx.les_miserables_graph())
    first = model.sample()
    assert first.nodes.equals(model.nodes_)
    assert np.mean(first.node_data["block"] == model.labels_) > 0.9
    assert first.edges.equals(model.sample().edges)
    assert not first.edges.equals(model.sample(random_state=1).edges)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("degree_corrected", [False, True])
def test_scores_of_all_possible_nodes_sum_to_one(directed, degree_corrected):
    model = small_fit(8, 3, directed, "bernoulli", degree_corrected)
    rows = np.array(list(itertools.product([0, 1], repeat=8)))
    scores = [model.score(row[None]) for row in rows]
    assert logsumexp(scores) == pytest.approx(0, abs=1e-9)
    assert model.score(rows) == pytest.approx(np.mean(scores))


def test_poisson_score_is_the_mixture_likelihood():
    ties, _ = planted([30, 20], [[3, 1], [0.3, 5]], 0, directed=True, poisson=True)
    ties = ties.toarray()
    model = SBMClusterer(2, distribution="poisson", random_state=0).fit(ties[5:, 5:])
    sent, received = ties[:5, 5:], ties[5:, :5].T

    def by_block(rows, rates):
        means = rates[:, model.labels_]
        return reference.log_pmf(rows[:, None], means, "poisson", False).sum(axis=2)

    joint = np.log(model.proportions_) + by_block(sent, model.connectivity_)
    assert model.score(sent) == pytest.approx(logsumexp(joint, axis=1).mean())
    joint += by_block(received, model.connectivity_.T)
    both = model.score(sent, incoming=received)
    assert both == pytest.approx(logsumexp(joint, axis=1).mean())


def test_new_nodes_are_matched_by_label():
    ties, blocks = communities(150, 3, 25, 0.9, 0)
    names = [f"n{i}" for i in range(150)]
    table = pd.DataFrame(ties.toarray(), names, names)
    model = SBMClusterer(random_state=0).fit(table.iloc[30:, 30:])
    predicted = model.predict(table.iloc[:30, 30:].to_numpy())
    assert adjusted_rand_score(blocks, [*predicted, *model.labels_]) == 1
    np.testing.assert_array_equal(model.predict(table.iloc[:30, ::-1]), predicted)
    whole = nx.from_pandas_adjacency(table)
    np.testing.assert_array_equal(model.predict(whole)[:30], predicted)
    with pytest.raises(ValueError, match="'n149' is not among the graph's nodes"):
        model.predict(whole.subgraph(names[:-1]))
    with pytest.raises(ValueError, match="'n149' is not among the columns"):
        model.predict(table.iloc[:30, 29:-1])
    with pytest.raises(ValueError, match="a column for each fitted node"):
        model.predict(np.ones((2, 150)))
    with pytest.raises(ValueError, match="undirected"):
        model.predict(np.ones((2, 120)), incoming=np.ones((2, 120)))
    with pytest.raises(ValueError, match="Pair 1 names 'n0'"):
        model.tie_probability([("n30", "n31"), ("n30", "n0")])
    with pytest.raises(ValueError, match="single pair"):
        model.tie_probability(("n30", "n31"))


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_other_tables_are_matched_by_name(library):
    module = pytest.importorskip(library)
    make = module.DataFrame if library == "polars" else module.table
    ties = communities(60, 2, 20, 0.9, 0)[0].toarray()
    model = SBMClusterer(random_state=0).fit(ties)
    table = make({str(j): ties[:9, j] for j in reversed(range(60))})
    np.testing.assert_allclose(
        model.predict_proba(table), model.predict_proba(ties[:9])
    )
    pairs = make({"target": [1, 2], "source": [0, 5]})
    expected = model.tie_probability([(0, 1), (5, 2)])
    np.testing.assert_allclose(model.tie_probability(pairs), expected)


@pytest.mark.parametrize("degree_corrected", [False, True])
def test_a_masked_tie_is_summed_out(degree_corrected):
    model = small_fit(8, 3, False, "bernoulli", degree_corrected)
    rows = np.array([[0, 1, 0, 1, 1, 0, 0, 0], [1, 1, 0, 1, 1, 0, 0, 0]])
    either = logsumexp([model.score(row[None]) for row in rows])
    masked = np.ma.masked_array(rows[:1], mask=np.arange(8) == 0)
    assert model.score(masked) == pytest.approx(either)
    assert model.score(masked.astype(float).filled(np.nan)) == pytest.approx(either)


def test_pairs_of_nodes_that_are_tuples():
    grid = nx.grid_2d_graph(4, 4)
    model = SBMClusterer(1).fit(grid)
    np.testing.assert_allclose(model.tie_probability(grid.edges), 24 / 120)


@pytest.mark.parametrize(
    ("tail", "grid", "best"),
    [
        (None, {"n_clusters": [2, 3, 4]}, {"n_clusters": 3}),
        (None, {"degree_corrected": [False, True]}, {"degree_corrected": False}),
        (2.5, {"degree_corrected": [False, True]}, {"degree_corrected": True}),
    ],
)
def test_cross_validation_picks_the_planted_model(tail, grid, best):
    graph = as_graph(communities(240, 3, 24, 0.8, 0, tail=tail)[0])
    folds = KFold(shuffle=True, random_state=0)
    search = GridSearchCV(SBMClusterer(3, random_state=0), grid, cv=folds)
    assert search.fit(graph).best_params_ == best
