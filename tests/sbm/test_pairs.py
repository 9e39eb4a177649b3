"""Pairs that are unobserved, or have covariates."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, log_loss, roc_auc_score
from sklearn.model_selection import KFold, cross_val_score

from skgraphstat import SBMClusterer, as_graph
from skgraphstat.sbm.inference import _covariates
from tests.sbm import reference
from tests.sbm.planted import communities, weighted


def fit(graph, **parameters):
    return SBMClusterer(**{"random_state": 0} | parameters).fit(graph)


@pytest.mark.parametrize("degree_corrected", [False, True])
def test_unobserved_pairs_are_not_absent_ties(degree_corrected):
    ties, blocks = communities(160, 2, 40, 0.85, 0)
    ties, halves = ties.toarray(), np.arange(160) % 2
    ties[halves[:, None] != halves] = np.nan  # As zeros, these would halve each block.
    model = fit(ties, degree_corrected=degree_corrected)
    assert model.n_clusters_ == 2
    for half in (0, 1):
        assert adjusted_rand_score(blocks[half::2], model.labels_[half::2]) == 1
    np.testing.assert_allclose(model.connectivity_, 0.075 + 0.35 * np.eye(2), atol=0.03)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    "distribution", ["poisson", "negative_binomial", "gaussian", "lognormal"]
)
def test_every_distribution_leaves_out_unobserved_pairs(distribution, directed):
    weights, blocks = weighted(distribution, [40, 30], 3, 0, directed=directed)
    hidden = np.triu(np.random.default_rng(0).random(weights.shape) < 0.2, 1)
    weights[hidden if directed else hidden | hidden.T] = np.nan
    model = fit(weights, distribution=distribution)
    assert adjusted_rand_score(blocks, model.labels_) == 1
    np.fill_diagonal(weights, np.nan)
    values = np.sign(weights) if distribution == "lognormal" else weights
    means = [
        [np.nanmean(values[blocks == k][:, blocks == m]) for m in (0, 1)]
        for k in (0, 1)
    ]
    np.testing.assert_allclose(model.connectivity_, means, atol=1e-3)


def test_averaging_predicts_held_out_pairs_better_than_the_best_blocks(shared_graph):
    ties = shared_graph("fblog").adjacency.toarray()
    pairs = np.column_stack(np.triu_indices(len(ties), 1))
    pairs = np.random.default_rng(0).choice(pairs, len(pairs) // 10, replace=False)
    truth = ties[*pairs.T]
    ties[*pairs.T] = ties[*pairs.T[::-1]] = np.nan
    model = fit(ties)
    averaged = model.tie_probability(pairs)
    single = model.connectivity_[*model.labels_[pairs.T]]
    assert roc_auc_score(truth, averaged) > roc_auc_score(truth, single) + 0.01
    assert log_loss(truth, averaged) < log_loss(truth, single)
    assert averaged.sum() == pytest.approx(truth.sum(), rel=0.15)
    np.testing.assert_array_equal(fit(ties).tie_probability(pairs), averaged)


def spatial(distribution, contrast, seed, n_nodes=90):
    """Draw ties that fall with distance, and are raised by `contrast` inside blocks."""
    rng, blocks = np.random.default_rng(seed), np.arange(n_nodes) % 3
    places = rng.random((n_nodes, 2))
    distance = np.linalg.norm(places[:, None] - places, axis=2)
    predictor = 1 - 5 * distance + contrast * (blocks[:, None] == blocks)
    ties = rng.random(distance.shape) < expit(predictor)
    ties = np.triu(
        rng.poisson(np.exp(predictor)) if distribution == "poisson" else ties, 1
    )
    pair_data = {
        "distance": distance,
        "twice": 2 * distance,
        "arrow": np.triu(distance),
    }
    return as_graph(ties + ties.T, pair_data=pair_data), blocks


@pytest.mark.parametrize("distribution", ["bernoulli", "poisson"])
def test_a_covariate_explains_away_the_blocks_that_it_causes(distribution):
    graph, _ = spatial(distribution, 0, 0)
    assert fit(graph, weight=None).n_clusters_ > 1
    assert (
        fit(graph, distribution=distribution, covariates=["distance"]).n_clusters_ == 1
    )


@pytest.mark.parametrize("distribution", ["bernoulli", "poisson"])
def test_blocks_and_coefficients_are_recovered(distribution):
    graph, blocks = spatial(distribution, 2.5, 0)
    model = fit(graph, distribution=distribution, covariates=["distance"])
    assert adjusted_rand_score(blocks, model.labels_) == 1
    assert model.coef_["distance"] == pytest.approx(-5, abs=0.5)
    ties = graph.adjacency.toarray()
    icl, coef = reference.icl_with_covariates(
        ties, model.labels_, [graph.pair_data["distance"]], distribution
    )
    assert model.icl_ == pytest.approx(icl, abs=1e-4)
    np.testing.assert_allclose(model.coef_, coef, atol=1e-4)
    pairs = np.column_stack(np.triu_indices(90, 1))
    assert model.tie_probability(pairs).sum() == pytest.approx(graph.n_edges, rel=0.03)
    again = fit(model.sample(), distribution=distribution, covariates=["distance"])
    assert again.coef_["distance"] == pytest.approx(model.coef_["distance"], abs=0.6)


@pytest.fixture(scope="module")
def trees(shared_data):
    """Return the fungi that trees share, and the distances between the trees."""

    def read(name):
        return pd.read_csv(shared_data / "fungus_tree" / f"{name}.csv", index_col=0)

    names = ["genetic_dist", "taxonomic_dist", "geographic_dist"]
    return as_graph(read("shared_fungi"), pair_data={n: read(n) for n in names})


@pytest.mark.parametrize("n_clusters", [None, 4])
def test_the_coefficients_are_those_of_blockmodels(trees, n_clusters):
    options = {"distribution": "poisson", "covariates": list(trees.pair_data)}
    model = fit(trees, n_clusters=n_clusters, **options)
    assert model.icl_ >= -1395.28  # That of the labels from blockmodels 1.1.5.
    np.testing.assert_allclose(model.coef_, [0.197, -2.055, -0.358], atol=0.15)


def test_dense_binary_ties_get_no_more_blocks_than_their_exact_icl_asks(trees):
    options = {"covariates": list(trees.pair_data)}
    assert fit(trees, **options).icl_ >= fit(trees, n_clusters=3, **options).icl_ - 3


def test_covariates_of_a_two_mode_table():
    rng, rows, columns = np.random.default_rng(0), np.arange(60) % 2, np.arange(40) % 2
    effort = rng.normal(size=(60, 40))
    table = rng.poisson(np.exp(effort / 2 + (rows[:, None] == columns)))
    graph = as_graph(table, bipartite=True, pair_data={"effort": effort})
    model = fit(graph, distribution="poisson", covariates=["effort"])
    assert adjusted_rand_score([*rows, *(columns + 2)], model.labels_) == 1
    assert model.coef_["effort"] == pytest.approx(0.5, abs=0.05)


def test_cross_validation_does_not_score_unobserved_pairs_as_absent():
    ties = communities(40, 2, 10, 0.9, 0)[0].toarray()
    ties[:5, 20:] = ties[20:, :5] = np.nan
    estimator, folds = SBMClusterer(2, random_state=0), KFold(2)
    np.testing.assert_allclose(
        cross_val_score(estimator, as_graph(ties), cv=folds),
        cross_val_score(estimator, ties, cv=folds),
    )


def test_a_covariate_that_separates_the_ties_is_reported():
    ties = communities(30, 1, 8, 1, 0)[0]
    with pytest.warns(ConvergenceWarning, match="separate"):
        fit(as_graph(ties, pair_data={"copy": ties}), covariates=["copy"])


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        (["height"], "'height'.*has only"),
        (["distance", "twice"], "'twice' is constant, or a linear function"),
        (["arrow"], "not symmetric"),
        (np.eye(3), "list of names"),
    ],
)
def test_bad_covariates(covariates, message):
    with pytest.raises(ValueError, match=message):
        fit(spatial("bernoulli", 0, 0, 12)[0], covariates=covariates)


def test_the_limits_of_covariates(monkeypatch):
    graph, _ = spatial("bernoulli", 0, 0, 12)
    with pytest.raises(ValueError, match="new nodes with covariates"):
        fit(graph, covariates=["distance"]).predict(graph)
    monkeypatch.setattr(_covariates, "MAX_PAIRS", 65)
    with pytest.raises(ValueError, match="has 66, and the limit is 65"):
        fit(graph, covariates=["distance"])
