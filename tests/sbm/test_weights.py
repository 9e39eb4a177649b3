"""The distributions of weights."""

import warnings

import networkx as nx
import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp
from sklearn.metrics import adjusted_rand_score

from skgraphstat import SBMClusterer, as_graph
from tests.sbm import reference
from tests.sbm.planted import weighted

NEW = ["negative_binomial", "gaussian", "lognormal"]


def fit(graph, distribution, **parameters):
    return SBMClusterer(distribution=distribution, random_state=0, **parameters).fit(
        graph
    )


@pytest.mark.parametrize("distribution", ["poisson", *NEW])
def test_independent_weights_have_one_block(distribution):
    with warnings.catch_warnings(action="error"):
        for seed, size in enumerate([8, 30, 60]):
            weights, _ = weighted(distribution, [size], 0, seed)
            assert fit(weights, distribution).n_clusters_ == 1


@pytest.mark.parametrize("criterion", ["auto", "bic"])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("distribution", NEW)
def test_planted_weights(distribution, directed, criterion):
    weights, blocks = weighted(distribution, [40, 30, 30], 2, 0, directed=directed)
    model = fit(weights, distribution, criterion=criterion)
    assert adjusted_rand_score(blocks, model.labels_) >= 0.95
    expected = reference.icl(weights, model.labels_, distribution)
    assert model.icl_ == pytest.approx(expected, abs=1e-2)
    assert model.dispersion_ == pytest.approx(1, rel=0.15)
    if distribution != "negative_binomial":
        means = (
            model.connectivity_
            if distribution == "gaussian"
            else model.mean_log_weights_
        )
        np.testing.assert_allclose(means, 2 * np.eye(3), atol=0.25)


@pytest.mark.parametrize("distribution", NEW)
def test_a_sample_gives_back_its_model(distribution):
    model = fit(weighted(distribution, [70, 50], 2, 0)[0], distribution)
    again = fit(model.sample(), distribution)
    np.testing.assert_array_equal(again.labels_, model.labels_)
    np.testing.assert_allclose(
        again.connectivity_, model.connectivity_, rtol=0.1, atol=0.06
    )
    assert again.dispersion_ == pytest.approx(model.dispersion_, rel=0.1)


@pytest.mark.parametrize("distribution", NEW)
def test_the_score_is_the_mixture_likelihood(distribution):
    weights, _ = weighted(distribution, [45, 35], 3, 0)
    model, new = fit(weights[5:, 5:], distribution), weights[:5, None, 5:].copy()
    new[0, 0, :3] = 0
    means, spread = model.connectivity_[:, model.labels_], model.dispersion_
    if distribution == "negative_binomial":
        terms = stats.nbinom.logpmf(new, spread, spread / (spread + means))
    elif distribution == "gaussian":
        terms = stats.norm.logpdf(new, means, np.sqrt(spread))
    else:
        scale = np.exp(model.mean_log_weights_[:, model.labels_])
        tied = np.log(means) + stats.lognorm.logpdf(new, np.sqrt(spread), scale=scale)
        terms = np.where(new > 0, tied, np.log1p(-means))
    joint = np.log(model.proportions_) + terms.sum(axis=2)
    assert model.score(new[:, 0]) == pytest.approx(logsumexp(joint, axis=1).mean())


@pytest.mark.filterwarnings("ignore:The weights have heavier tails")
@pytest.mark.parametrize("distribution", ["gaussian", "lognormal"])
@pytest.mark.parametrize("unit", [1e-150, 0.37, 1e150])
def test_the_unit_does_not_matter(distribution, unit):
    weights = nx.to_numpy_array(nx.les_miserables_graph())
    labels = [fit(weights * factor, distribution).labels_ for factor in (1, unit)]
    np.testing.assert_array_equal(*labels)


def test_a_correlation_matrix():
    rng, blocks = np.random.default_rng(0), np.arange(45) % 3
    table = rng.normal(size=(2000, 3))[:, blocks] + rng.normal(size=(2000, 45))
    correlations = np.corrcoef(table.T) * (1 - np.eye(45))
    with pytest.raises(ValueError, match="distribution='gaussian'"):
        fit(correlations, "bernoulli")
    model = fit(correlations, "gaussian")
    assert adjusted_rand_score(blocks, model.labels_) == 1
    np.testing.assert_allclose(model.connectivity_, np.eye(3) / 2, atol=0.05)
    with pytest.raises(ValueError, match="every pair has a weight"):
        model.tie_probability([(0, 1)])


def test_shuffled_counts_have_one_block_and_poisson_says_why_it_has_more():
    weights = nx.to_numpy_array(nx.les_miserables_graph())
    pairs = np.triu_indices(len(weights), 1)
    weights[pairs] = np.random.default_rng(0).permutation(weights[pairs])
    weights = np.triu(weights) + np.triu(weights).T
    assert fit(weights, "negative_binomial").n_clusters_ == 1
    with pytest.warns(UserWarning, match="overdispersed.*negative_binomial"):
        assert fit(weights, "poisson").n_clusters_ > 1


def test_the_remedies_for_heavy_tailed_counts_lead_to_the_blocks():
    rng, blocks = np.random.default_rng(0), np.arange(80) % 2
    counts = np.triu(rng.poisson(rng.lognormal(blocks[:, None] == blocks, 1.5)), 1)
    counts += counts.T
    with pytest.warns(UserWarning, match="Use distribution='lognormal'"):
        fit(counts, "negative_binomial")
    assert adjusted_rand_score(blocks, fit(counts, "lognormal").labels_) > 0.9


def test_an_enormous_count_does_not_hide_overdispersion():
    counts = np.triu(np.random.default_rng(0).geometric(0.5, (40, 40)) - 1, 1)
    counts[0, 1] = 10**6
    with pytest.warns(UserWarning, match="overdispersed"):
        fit(counts + counts.T, "poisson")


def test_mild_overdispersion_is_reported():
    counts = np.triu(np.random.default_rng(0).geometric(0.75, (100, 100)) - 1, 1)
    with pytest.warns(UserWarning, match=r"vary 1\.2\d times"):
        fit(counts + counts.T, "poisson")


@pytest.mark.parametrize("kind", ["undirected", "directed", "two-mode"])
@pytest.mark.parametrize("distribution", ["gaussian", "lognormal"])
def test_heavy_tails_are_reported_with_their_kurtosis(distribution, kind):
    rng = np.random.default_rng(0)
    values = rng.standard_t(3, (60, 60))
    weights = values if distribution == "gaussian" else np.exp(values)
    weights *= rng.choice([0, 1, np.nan], values.shape, p=[0.3, 0.6, 0.1])
    if kind == "undirected":
        weights = np.triu(weights) + np.triu(weights).T
    np.fill_diagonal(weights, np.nan)
    graph = as_graph(weights, bipartite=kind == "two-mode")
    with pytest.warns(UserWarning, match="heavier tails.*normal scores") as caught:
        model = fit(graph, distribution, n_clusters=3)
    cells = np.ix_(model.labels_[:60], model.labels_[-60:])
    if distribution == "gaussian":
        residuals = weights - model.connectivity_[cells]
    else:
        logs = np.log(np.where(weights > 0, weights, np.nan))
        residuals = logs - model.mean_log_weights_[cells]
    expected = np.nanmean(residuals**4) / np.nanmean(residuals**2) ** 2 - 3
    assert f"kurtosis {expected:.3g})" in str(caught[0].message)
