import warnings
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.linalg import block_diag
from sklearn.datasets import load_breast_cancer
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_score

from skgraphstat import GraphicalLassoNetwork
from skgraphstat.networks._standardize import looks_gaussian
from skgraphstat.networks.lasso._pruning import EdgePruner
from skgraphstat.networks.lasso._refit import is_supported
from skgraphstat.networks.lasso._selection import draw_subsamples
from tests.networks.helpers import TableChecks, chain_table, pairs
from tests.networks.problems import autoregressive, f1, hard_problem, planted


class TestGraphicalLassoNetwork(TableChecks):
    estimator = GraphicalLassoNetwork()
    attributes = ("adjacency_", "precision_", "path_")
    methods = ("predict", "score")
    grid: ClassVar = {"alpha": [0.05, 0.3, "ebic"]}


class TestStars(TableChecks):
    estimator = GraphicalLassoNetwork("stars", n_subsamples=3, random_state=0)
    attributes = ("precision_", "path_")


PLAIN = {"method": "pearson", "prune": False, "refit": False}


def standard_precision(net, X):
    deviation = np.std(np.asarray(X), axis=0)
    return net.precision_ * np.outer(deviation, deviation)


def assert_optimal(net, X, tolerance):
    assert net.converged_
    assert_array_equal(net.precision_, net.precision_.T)
    precision = standard_precision(net, X)
    assert np.linalg.eigvalsh(precision)[0] > 0
    gap = np.linalg.inv(precision) - np.corrcoef(np.asarray(X).T)
    penalty = net.alpha_ * np.ones_like(gap)
    if not net.penalize_diagonal:
        np.fill_diagonal(penalty, 0)
    edge = precision != 0
    assert_allclose(gap[edge], np.copysign(penalty, precision)[edge], atol=tolerance)
    assert (np.abs(gap) <= penalty + tolerance).all()


@pytest.mark.parametrize(
    ("alpha", "diagonal", "objective", "n_edges"),
    [  # R's glasso 1.11, with thr=1e-9
        (0.5, False, 126.4268343041, 1097),
        (0.2, False, 47.2898913779, 1483),
        (0.05, False, -69.3266213188, 2685),
        (0.5, True, 200.8730758883, 1435),
        (0.2, True, 105.2770670831, 1815),
        (0.05, True, -30.8353473037, 2919),
    ],
)
def test_ecoli_equals_r(ecoli, alpha, diagonal, objective, n_edges):
    for tol, relative, slack in [
        (GraphicalLassoNetwork().tol, 1e-6, 0.005),
        (1e-9, 1e-10, 0),
    ]:
        net = GraphicalLassoNetwork(alpha, penalize_diagonal=diagonal, tol=tol)
        T = standard_precision(net.fit(ecoli), ecoli)
        size = np.abs(T).sum() - (0 if diagonal else T.trace())
        value = np.vdot(ecoli.corr(), T) - np.linalg.slogdet(T)[1] + alpha * size
        assert value == pytest.approx(objective, rel=relative)
        assert abs(len(net.edges_) - n_edges) <= slack * n_edges
        assert_optimal(net, ecoli, tol)


def hard_tables():
    rng = np.random.default_rng(0)
    rank_two = rng.normal(size=(15, 2)) @ rng.normal(size=(2, 40))
    return {
        "breast cancer": load_breast_cancer().data,
        "rank two": rank_two + 1e-3 * rng.normal(size=(15, 40)),
        "wide": rng.normal(size=(31, 200)),
        "equal columns": rng.normal(size=(50, 5))[:, [0, 0, 1, 2, 3, 4]],
        "two rows": rng.normal(size=(2, 7)),
    }


@pytest.mark.parametrize("name", hard_tables())
@pytest.mark.parametrize("alpha", [0.01, 0.1, "ebic"])
def test_hard_tables(name, alpha):
    X = hard_tables()[name]
    assert_optimal(GraphicalLassoNetwork(alpha, **PLAIN).fit(X), X, 5e-4)
    default = GraphicalLassoNetwork(alpha).fit(X)
    assert default.converged_
    assert np.linalg.eigvalsh(standard_precision(default, X))[0] > 0


@given(st.integers(0, 10**6), st.booleans())
def test_generated_hard_problems(seed, diagonal):
    _, X, alpha = hard_problem(seed)
    net = GraphicalLassoNetwork(alpha, penalize_diagonal=diagonal, **PLAIN).fit(
        X[:, :25]
    )
    assert_optimal(net, X[:, :25], min(1e-3, 5.1e-3 * net.alpha_))


@pytest.mark.parametrize(("seed", "alpha"), [(247, 1e-5), (8, 1e-8)])
def test_near_copies_at_a_tiny_alpha(seed, alpha):
    X = hard_problem(seed)[1]
    assert_optimal(GraphicalLassoNetwork(alpha).fit(X), X, 1e-5)


def test_a_tolerance_under_rounding_ends_soon():
    with pytest.warns(ConvergenceWarning, match="rounding"):
        net = GraphicalLassoNetwork(0.01, tol=1e-18).fit(load_breast_cancer().data)
    assert net.n_iter_ < 500


def test_extreme_parameters():
    copies = np.random.default_rng(0).normal(size=(3, 2)).repeat(30, axis=1)
    net = GraphicalLassoNetwork(1 - 1e-15, tol=1e-15)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        assert_allclose(
            standard_precision(net.fit(copies), copies), np.eye(60), atol=1e-9
        )
    assert GraphicalLassoNetwork(1e300).fit(copies).edges_.empty
    with pytest.raises(ValueError, match="at most 1e"):
        GraphicalLassoNetwork(1e300, penalize_diagonal=True).fit(copies)


def test_a_large_sparse_fit_is_certified_without_its_inverse():
    X = planted("chain", 500, 400, 0)[0]
    net = GraphicalLassoNetwork(0.15).fit(X)
    assert_optimal(net, X, 5e-4)
    assert_allclose(net.covariance_ @ net.precision_, np.eye(500), atol=2e-3)


def test_components_are_solved_apart_on_any_backend():
    lags = np.abs(np.subtract.outer(np.arange(160), np.arange(160)))
    S = block_diag(0.6**lags, np.eye(70), 0.5**lags, 0.7 ** lags[:3, :3])
    order = np.random.default_rng(0).permutation(len(S))
    net = GraphicalLassoNetwork(0.1, covariance="precomputed", tol=1e-8)
    first = net.fit(0.6**lags).precision_
    serial = net.fit(S[order][:, order]).precision_
    back = np.argsort(order)[:160]
    assert_allclose(serial[back][:, back], first, atol=1e-6)
    with parallel_config(backend="threading", n_jobs=2):
        assert_array_equal(net.fit(S[order][:, order]).precision_, serial)


def test_no_penalty_inverts_or_is_refused():
    table = chain_table()
    net = GraphicalLassoNetwork(0).fit(table)
    assert_allclose(net.precision_, np.linalg.inv(table.cov(ddof=0)))
    for alpha in (0, 1e-14):
        with pytest.raises(ValueError, match=r"singular.*Raise alpha"):
            GraphicalLassoNetwork(alpha).fit(table.head(4))


def test_a_matrix_of_penalties():
    table = chain_table(8, 12)
    alpha = pd.DataFrame(0.2, index=table.columns, columns=table.columns)
    alpha.loc["v0", "v1"] = alpha.loc["v1", "v0"] = np.inf
    alpha.loc["v0", "v9"] = alpha.loc["v9", "v0"] = 0
    net = GraphicalLassoNetwork(alpha.iloc[::-1, ::-1]).fit(table)
    assert_array_equal(net.alpha_, alpha)
    assert_optimal(net, table, 1e-3)
    assert ("v0", "v9") in pairs(net)
    assert ("v0", "v1") not in pairs(net)
    with pytest.raises(ValueError, match="singular"):
        net.fit(table.assign(v9=table["v0"]))
    for bad in (np.ones((3, 3)), -alpha, np.triu(alpha), alpha.add_prefix("x")):
        with pytest.raises(ValueError, match="alpha"):
            GraphicalLassoNetwork(bad).fit(table)


@pytest.mark.parametrize("max_iter", [1, 2, 3])
def test_an_unconverged_fit_says_so_and_is_a_valid_model(max_iter):
    X = hard_tables()["rank two"]
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        net = GraphicalLassoNetwork(1e-3, max_iter=max_iter).fit(X)
    assert not net.converged_
    assert np.isfinite(net.score(X))


@pytest.mark.parametrize("kind", ["chain", "grid", "random"])
def test_the_default_recovers_planted_graphs(kind):
    X, truth = planted(kind, 100, 1000, seed=0, margin=0.67)
    net = GraphicalLassoNetwork().fit(X)
    assert f1(net.adjacency_, truth) >= 0.97
    again = GraphicalLassoNetwork(net.alpha_, prune=True, refit=True).fit(X)
    assert_array_equal(again.precision_, net.precision_)
    counts = [matrix.nnz // 2 for matrix in net.path_partial_correlations_]
    assert counts == net.path_["n_edges"].tolist()


def test_pruning_recovers_a_strongly_dependent_grid():
    X, truth = planted("grid", 100, 1000, seed=5, margin=0.2)
    net = GraphicalLassoNetwork(refit=False).fit(X)
    plain = GraphicalLassoNetwork(net.alpha_).fit(X)
    assert f1(plain.adjacency_, truth) < 0.93
    assert f1(net.adjacency_, truth) > 0.97
    again = GraphicalLassoNetwork(net.alpha_, prune=True).fit(X)
    assert_array_equal(again.precision_, net.precision_)


def test_the_default_keeps_every_link_of_a_chain_of_unequal_strengths():
    """The weaker links enter the path only after many false edges have."""
    X = np.random.default_rng(1).normal(size=(300, 60)).cumsum(axis=1)
    found = GraphicalLassoNetwork().fit(X).adjacency_
    assert found.diagonal(1).all()
    assert found.nnz // 2 <= 61


def test_pruning_leaves_smooth_curves_their_two_lags():
    """The second lag's partial correlation is only 1/6, so this needs many rows."""
    X = np.random.default_rng(1).normal(size=(2000, 70)).cumsum(axis=1).cumsum(axis=1)
    sources, targets = np.nonzero(np.tri(70, k=-1) - np.tri(70, k=-5))  # Four lags.
    needed = EdgePruner(np.corrcoef(X.T), 2000, 0.5, None).needed(sources, targets)
    near = sources - targets <= 2
    assert needed[near].all()
    assert needed[~near].mean() < 0.02


def test_nearly_equal_gaussian_columns_are_seldom_taken_for_skewed_ones():
    tables = np.random.default_rng(0).normal(size=(200, 100, 30)).cumsum(2).cumsum(2)
    assert np.mean([looks_gaussian(X) for X in tables]) > 0.95


def test_the_default_reports_unshrunken_strengths():
    X = planted("random", 30, 1000, seed=0)[0]
    net = GraphicalLassoNetwork().fit(X)
    new = GraphicalLassoNetwork(0).fit(planted("random", 30, 50_000, seed=0)[0])
    true = new.partial_correlation_[net.edges_["source"], net.edges_["target"]]
    found = net.edges_["partial_correlation"]
    assert found.abs().mean() == pytest.approx(np.abs(true).mean(), rel=0.05)


def test_a_numeric_alpha_is_the_plain_lasso_on_skewed_columns():
    X = np.exp(chain_table())
    net = GraphicalLassoNetwork(0.1).fit(X)
    assert net.method_ == "pearson"
    assert_optimal(net, X, 5e-4)


def test_pruning_equals_stepwise_regressions():
    X = planted("random", 12, 150, seed=0)[0]
    lasso = GraphicalLassoNetwork(0.03).fit(X).adjacency_.toarray()
    S = np.corrcoef(X.T)

    def residual(j, others):
        block = S[np.ix_(others, others)]
        return 1 - S[j, others] @ np.linalg.solve(block, S[j, others])

    alpha = np.full((12, 12), np.inf)
    for j in range(12):
        kept = list(np.flatnonzero(lasso[j]))
        while kept:
            after = [residual(j, [i for i in kept if i != k]) for k in kept]
            loss = (150 - len(kept)) * np.log(min(after) / residual(j, kept))
            if loss > np.log(150) + np.log(12):
                break
            del kept[np.argmin(after)]
        alpha[j, kept] = alpha[kept, j] = 0.03
    net = GraphicalLassoNetwork(0.03, prune=True).fit(X)
    assert 0 < net.adjacency_.nnz < lasso.sum() / 2
    assert_allclose(net.precision_, GraphicalLassoNetwork(alpha).fit(X).precision_)


def test_pruning_spares_a_free_pair():
    alpha = np.full((6, 6), 0.01)
    alpha[0, 5] = alpha[5, 0] = 0
    net = GraphicalLassoNetwork(alpha, prune=True).fit(chain_table(500))
    assert pairs(net) == {("v0", "v5")} | {(f"v{i}", f"v{i + 1}") for i in range(5)}


def test_ebic_of_a_tree_has_a_closed_form():
    table = chain_table(2000)
    net = GraphicalLassoNetwork(alphas=[0.99, 0.5]).fit(table)
    r = net.edges_["correlation"] * 2000 / 2001
    assert len(r) == 5
    expected = 2000 * np.log(1 - r**2).sum() + 5 * (np.log(2000) + 2 * np.log(6))
    assert_allclose(net.path_["ebic"], [2000 * 6, 2000 * 6 + expected])


def test_ebic_finds_ecoli_edges_and_none_in_independent_series(ecoli):
    assert (
        len(GraphicalLassoNetwork(time_series=False, **PLAIN).fit(ecoli).edges_) > 100
    )
    X = autoregressive(np.random.default_rng(0).normal(size=(200, 30)), 0.8)
    net = GraphicalLassoNetwork().fit(X)
    assert net.time_series_
    assert len(net.edges_) <= 1
    assert len(net.set_params(time_series=False).fit(X).edges_) > 10
    assert not net.time_series_
    assert not hasattr(net.set_params(alpha=0.5).fit(X), "path_partial_correlations_")


def test_supported_edge_sets():
    star, clique = (np.zeros(9, int), np.arange(1, 10)), np.triu_indices(5, 1)
    assert is_supported(*star, 1)
    assert is_supported(*clique, 4)
    assert not is_supported(*clique, 3)


def test_cv_scores_equal_cross_val_score():
    table = chain_table(60, 10)
    net = GraphicalLassoNetwork("cv", cv=3).fit(table)
    path = net.path_.set_index("alpha")["mean_test_score"]
    assert path.index[-1] < net.alpha_ == path.idxmax()
    for alpha in (net.alpha_, path.index[0]):
        scores = cross_val_score(GraphicalLassoNetwork(alpha), table, cv=3)
        assert path[alpha] == pytest.approx(scores.mean(), abs=1e-2)


def test_cv_reaches_its_optimum_among_collinear_columns():
    X = load_breast_cancer().data
    wide = GraphicalLassoNetwork("cv", alphas=np.geomspace(1e-3, 1e-5, 7)).fit(X)
    best = GraphicalLassoNetwork("cv").fit(X).path_["mean_test_score"].max()
    assert best == pytest.approx(wide.path_["mean_test_score"].max(), abs=0.02)


def test_cv_with_a_column_that_is_constant_in_a_fold():
    table = chain_table().assign(rare=[1.0] + [0.0] * 119)
    assert np.isfinite(GraphicalLassoNetwork("cv").fit(table).path_).all(axis=None)


def test_stars_equals_its_definition():
    X = chain_table(200, 12).to_numpy()
    net = GraphicalLassoNetwork("stars", n_subsamples=6, random_state=1).fit(X)
    fixed = GraphicalLassoNetwork(net.alpha_)
    fits = [fixed.fit(X[rows]).adjacency_ for rows in draw_subsamples(200, 200, 6, 1)]
    share = (sum(fits).toarray() / 6)[np.triu_indices(12, 1)]
    chosen = net.path_["alpha"].tolist().index(net.alpha_)
    instability = net.path_["instability"]
    assert instability[chosen] == pytest.approx(
        np.mean(2 * share * (1 - share)), rel=0.05
    )
    assert instability[: chosen + 1].max() <= 0.05 < instability[chosen + 1]


def test_refit_matches_the_covariance_on_its_edges():
    table = chain_table()
    net = GraphicalLassoNetwork(0.2, refit=True, tol=1e-9).fit(table)
    assert pairs(net) == pairs(GraphicalLassoNetwork(0.2).fit(table))
    kept = net.precision_ != 0
    assert_allclose(net.covariance_[kept], table.cov(ddof=0).to_numpy()[kept], 1e-7)
    assert net.shrinkage_ == 0
    for singular in (table.assign(copy=table["v0"]), chain_table(4, 20)):
        net = GraphicalLassoNetwork(0.01, refit=True).fit(singular)
        assert net.converged_
        assert net.shrinkage_ == 1 / (len(singular) + 1)


def test_a_refit_on_a_chordal_graph_starts_at_its_solution():
    rng = np.random.default_rng(0)
    order = rng.permutation(40)
    X = rng.normal(size=(300, 40)).cumsum(axis=1).cumsum(axis=1)[:, order]
    band = np.abs(order[:, None] - order) <= 2
    net = GraphicalLassoNetwork(np.where(band, 0, np.inf), tol=1e-5).fit(X)
    assert net.converged_ and net.n_iter_ < 10
    assert_allclose(net.covariance_[band], np.cov(X.T, ddof=0)[band], rtol=1e-4)


def test_precomputed_equals_the_table():
    table = chain_table()
    expected = GraphicalLassoNetwork().fit(table)
    net = GraphicalLassoNetwork(covariance="precomputed", n_samples=len(table))
    net.fit(table.cov(ddof=0).iloc[::-1])
    assert_allclose(net.precision_, expected.precision_)
    assert pairs(net) == pairs(expected)


@pytest.mark.parametrize(
    ("options", "matrix", "message"),
    [
        ({"alpha": "ebic"}, np.eye(2), "need n_samples"),
        ({"alpha": "cv"}, np.eye(2), "need the table"),
        ({}, np.ones((3, 2)), "square"),
        ({}, [[1, 0.5], [0, 1]], "not symmetric"),
        ({}, [[0, 0.5], [0.5, 0]], "must be positive"),
        ({}, [[1, 2], [2, 1]], "negative eigenvalues"),
    ],
)
def test_bad_precomputed_input(options, matrix, message):
    net = GraphicalLassoNetwork(0.1, covariance="precomputed").set_params(**options)
    with pytest.raises(ValueError, match=message):
        net.fit(matrix)


def test_predict_and_score_follow_the_fitted_gaussian():
    table, new = chain_table() * 3 + 7, chain_table(seed=1)
    net = GraphicalLassoNetwork(0.1).fit(table)
    C, mean = net.covariance_, table.mean().to_numpy()
    slopes = np.linalg.solve(C[1:, 1:], C[1:, 0])
    expected = mean[0] + (new.to_numpy()[:, 1:] - mean[1:]) @ slopes
    assert_allclose(net.predict(new)[:, 0], expected)
    assert_allclose(net.predict(new.iloc[:, ::-1]), net.predict(new)[:, ::-1])
    density = stats.multivariate_normal(mean, C)
    assert net.score(new) == pytest.approx(density.logpdf(new).mean())
    root = np.sqrt(net.precision_.diagonal())
    partial = 2 * np.eye(6) - net.precision_ / np.outer(root, root)
    assert_allclose(net.partial_correlation_, partial)


def test_nonparanormal_ignores_monotone_changes():
    table = chain_table(400)
    net = GraphicalLassoNetwork(method="nonparanormal")
    expected = net.fit(table).partial_correlation_
    skewed = np.exp(2 * table)
    assert_allclose(net.fit(skewed).partial_correlation_, expected, atol=1e-9)
    assert len(net.edges_) == 5
    assert stats.spearmanr(net.predict(skewed)[:, 2], table["v2"]).statistic > 0.6


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", [172, 956])
def test_pruning_nearly_singular_regressions_gives_no_negative_variance(seed):
    assert GraphicalLassoNetwork().fit(hard_problem(seed)[1]).converged_


def test_graphs_are_pruned_together_as_they_are_alone():
    X = planted("random", 12, 150, seed=0)[0]
    pruner, pairs = EdgePruner(np.corrcoef(X.T), 150, 0.5, None), np.triu_indices(12, 1)
    graphs = [(pairs[0][:size], pairs[1][:size]) for size in (0, 20, 66)]
    for graph, pruned in zip(graphs, pruner.prune_all(graphs), strict=True):
        assert np.array_equal(pruned, np.array(graph)[:, pruner.needed(*graph)])
