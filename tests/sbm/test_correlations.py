"""Gaussian block models of sample correlation matrices."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import FactorAnalysis
from sklearn.metrics import adjusted_rand_score

from skgraphstat import SBMClusterer
from skgraphstat.sbm.likelihoods._correlations import (
    FactorModel,
    dependence,
    fit_module,
)
from tests.sbm.planted import correlations, weighted

UNEQUAL = 0.4, 0.9


def fit(matrix, **parameters):
    return SBMClusterer(distribution="gaussian", random_state=0, **parameters).fit(
        matrix
    )


def hollow(matrix):
    return matrix * (1 - np.eye(len(matrix)))


@pytest.mark.parametrize("n_rows", [30, 60, 300])
def test_unrelated_variables_have_one_block(n_rows):
    matrix, _ = correlations([60], (0, 0), n_rows, 0)
    assert fit(matrix).n_clusters_ == fit(hollow(matrix)).n_clusters_ == 1


@pytest.mark.parametrize(
    "form",
    [
        pd.DataFrame,
        hollow,
        lambda matrix: 1e-100 * matrix,
        lambda matrix: (100 * hollow(matrix)).round(),
        lambda matrix: np.arctanh(hollow(matrix)),
        lambda matrix: np.where(abs(np.eye(45) + np.eye(45)[::-1]), np.nan, matrix),
    ],
    ids=["table", "no diagonal", "unit", "percentages", "Fisher's z", "unobserved"],
)
def test_modules_of_unequal_loadings(form):
    matrix, blocks = correlations([20, 15, 10], UNEQUAL, 300, 0)
    with warnings.catch_warnings(action="error"):
        model = fit(form(matrix))
    assert adjusted_rand_score(blocks, model.labels_) == 1
    assert model.results_[model.criterion_].idxmax() == 3
    np.testing.assert_array_equal(model.memberships_.argmax(axis=1), model.labels_)


@pytest.mark.parametrize("n_clusters", [1, 2, 3, 12])
def test_the_number_of_modules_can_be_set(n_clusters):
    matrix, blocks = correlations([4] * 3, UNEQUAL, 1000, 0)
    model = fit(matrix, n_clusters=n_clusters)
    assert model.n_clusters_ == n_clusters
    assert len(set(zip(blocks, model.labels_, strict=True))) == max(3, n_clusters)


@pytest.mark.parametrize("n_clusters", [None, 2])
@pytest.mark.parametrize("contrast", [-2, 0, 2])
def test_independent_weights_keep_their_likelihood(contrast, n_clusters):
    weights = weighted("gaussian", [20] * 4, contrast, 0)[0] / 100
    model = fit(weights, n_clusters=n_clusters)
    assert model.criterion_ == "icl"


def test_the_score_of_dependence_is_standard_normal_for_independent_weights():
    draws = (weighted("gaussian", [30, 30], 1, seed) for seed in range(200))
    scores = [dependence(*draw) for draw in draws]
    assert abs(np.mean(scores)) < 0.5
    assert np.std(scores) == pytest.approx(1, abs=0.15)


def test_the_likelihoods_of_a_module():
    matrix, _ = correlations([8], UNEQUAL, 500, 0)
    module = fit_module(matrix, np.arange(8))

    def deviance(covariance):
        fitted = np.trace(np.linalg.solve(covariance, matrix))
        return np.linalg.slogdet(covariance)[1] + fitted - 8

    mean = hollow(matrix).sum() / 56
    assert module.equal_deviance == pytest.approx(
        deviance(mean + (1 - mean) * np.eye(8))
    )
    root = np.linalg.cholesky(matrix).T * np.sqrt(8)
    analysis = FactorAnalysis(1, tol=1e-8, svd_method="lapack").fit([*root, *-root])
    assert module.deviance == pytest.approx(
        deviance(analysis.get_covariance()), abs=1e-4
    )


@pytest.mark.parametrize("n_rows", [30, 1000])
def test_the_number_of_rows_is_recovered(n_rows):
    matrix, blocks = correlations([20] * 3, UNEQUAL, n_rows, 0)
    modules = [fit_module(matrix, np.flatnonzero(blocks == k)) for k in range(3)]
    assert 0.75 < FactorModel(blocks, modules, 1).least_rows(matrix) / n_rows < 1.05


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(3, 12), st.integers(2, 9), st.sampled_from([0, 0.7, 1]))
def test_degenerate_matrices_are_fitted(size, n_rows, loading):
    model = fit(correlations([size], (loading, loading), n_rows, 0)[0])
    assert np.isfinite(model.results_[model.criterion_]).all()
    np.testing.assert_allclose(model.memberships_.sum(axis=1), 1)
