import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import lsq_linear
from sklearn.exceptions import ConvergenceWarning

from skgraphstat import GraphicalLassoNetwork, JointGraphicalLasso
from skgraphstat.networks.joint import _solver
from skgraphstat.networks.joint._kernels import PATTERN
from skgraphstat.networks.joint._newton import refit_by_newton
from skgraphstat.networks.joint._problem import JointProblem, JointSolution
from skgraphstat.networks.joint._pruning import PatternPruner
from skgraphstat.networks.lasso._pruning import EdgePruner
from tests.networks.comparison.problems import (
    groups_f1,
    hard_groups,
    planted_groups,
    read_bfi,
)
from tests.networks.helpers import TableChecks, chain_table
from tests.networks.problems import autoregressive


def standard_form(joint, X, groups):
    """Return the precision matrices on the scale of correlations, and the gradients."""
    sizes, precisions, gradients = np.bincount(groups), [], []
    for group, precision in enumerate(joint.precisions_):
        rows = X[groups == group]
        precisions.append(precision * np.outer(rows.std(axis=0), rows.std(axis=0)))
        gap = np.linalg.inv(precisions[-1]) - np.corrcoef(rows.T)
        gradients.append(gap * sizes[group] / sizes.mean())
    return np.array(precisions), np.array(gradients)


def distance_to_subgradient(gradient, values, alpha, coupling, penalty):
    """Check one pair's optimality conditions from their definition."""
    unit = np.eye(len(values))
    terms = [alpha * row for row in unit]
    if penalty == "fused":
        terms += [coupling * (a - b) for a, b in itertools.combinations(unit, 2)]
    elif values.any():
        gradient = gradient - coupling * values / np.linalg.norm(values)
    else:
        excess = np.maximum(np.abs(gradient) - alpha, 0)
        return max(np.linalg.norm(excess) - coupling, 0)
    terms = np.array(terms)
    signs = np.sign((terms @ values).round(13))
    gradient = gradient - signs @ terms
    if signs.all():
        return np.abs(gradient).max()
    return np.abs(lsq_linear(terms[signs == 0].T, gradient, (-1, 1), "bvls").fun).max()


def assert_optimal(joint, X, groups, tolerance):
    precisions, gradients = standard_form(joint, X, groups)
    assert np.abs(np.einsum("kii->ki", gradients)).max() < tolerance
    penalties = joint.alpha_, joint.coupling_, joint.penalty
    for i, j in itertools.combinations(range(X.shape[1]), 2):
        pair = gradients[:, i, j], precisions[:, i, j]
        assert distance_to_subgradient(*pair, *penalties) < tolerance


class TestJointChecks(TableChecks):
    estimator = JointGraphicalLasso()
    attributes = ("precisions_", "alpha_", "coupling_", "path_")

    def data(self):
        return super().data()[0], np.arange(120) % 2


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    sizes=st.lists(st.integers(4, 80), min_size=2, max_size=5),
    alpha=st.floats(0.01, 0.4),
    coupling=st.floats(0.001, 0.3),
    penalty=st.sampled_from(["fused", "group"]),
)
def test_the_optimality_conditions_hold(sizes, alpha, coupling, penalty):
    X, groups, _ = planted_groups(7, sizes, sum(sizes))
    joint = JointGraphicalLasso(alpha, coupling, penalty=penalty, tol=1e-8)
    assert_optimal(joint.fit(X, groups), X, groups, 1e-6)


@pytest.mark.parametrize("penalty", ["fused", "group"])
def test_admm_and_screening_reach_the_same_optimum(penalty, monkeypatch):
    X, groups, _ = planted_groups(70, [80, 120, 100], 0)
    joint = JointGraphicalLasso(0.33, 0.04, penalty=penalty, tol=1e-8)
    expected = joint.fit(X, groups).precisions_
    assert len(joint.edges_) > 10
    monkeypatch.setattr(_solver, "_STEPS_BEFORE_ADMM", 0)
    monkeypatch.setattr(_solver, "screen", lambda links, _: [np.arange(len(links))])
    np.testing.assert_allclose(joint.fit(X, groups).precisions_, expected, atol=1e-6)


@pytest.mark.parametrize("penalty", ["fused", "group"])
def test_it_reduces_to_the_single_lasso(penalty):
    X, groups, _ = planted_groups(12, [60, 60], 1)
    first = X[groups == 0]
    single = GraphicalLassoNetwork(0.15, tol=1e-8).fit(first).precision_
    joint = JointGraphicalLasso(0.15, 0, penalty=penalty, tol=1e-8).fit(X, groups)
    np.testing.assert_allclose(joint.precisions_[0], single, atol=1e-6)
    # With two copies of one table, the group penalty adds coupling / sqrt(2) to alpha.
    joint.set_params(alpha=0.15 if penalty == "fused" else 0.1, coupling=0.05 * 2**0.5)
    joint.fit(np.vstack([first, first]), groups)
    np.testing.assert_allclose(joint.precisions_, [single, single], atol=1e-6)


@pytest.mark.parametrize("seed", [1, 4, 6, 9, 19, 21, 22, 27])
def test_hard_problems_converge_to_positive_definite_matrices(seed):
    X, groups, parameters = hard_groups(seed)
    joint = JointGraphicalLasso(**parameters, time_series=False).fit(X, groups)
    assert joint.converged_
    assert np.linalg.eigvalsh(standard_form(joint, X, groups)[0]).min() > 0


def test_admm_does_not_start_from_sweeps_that_drifted():
    X, groups, _ = hard_groups(268)
    joint = JointGraphicalLasso(0.05, 0.05, refit=True, time_series=False, max_iter=900)
    assert joint.fit(X, groups).converged_


@pytest.mark.parametrize("max_iter", [1, 15])
def test_an_unconverged_fit_says_so_and_is_positive_definite(max_iter):
    X, groups, parameters = hard_groups(7)
    with pytest.warns(ConvergenceWarning):
        joint = JointGraphicalLasso(**parameters, max_iter=max_iter).fit(X, groups)
    assert not joint.converged_
    assert np.linalg.eigvalsh(standard_form(joint, X, groups)[0]).min() > 0


@pytest.mark.parametrize("penalty", ["fused", "group"])
def test_the_default_beats_separate_fits(penalty):
    X, groups, truth = planted_groups(40, [100] * 3, 5)
    joint = JointGraphicalLasso(penalty=penalty).fit(X, groups)
    separate = [GraphicalLassoNetwork().fit(X[groups == k]).graph_ for k in range(3)]
    assert groups_f1(joint.graphs_, truth) > groups_f1(separate, truth) + 0.1


def test_shared_edges_are_found_with_unshrunken_strengths():
    X, groups, truth = planted_groups(15, [3000, 3000], 2)
    joint = JointGraphicalLasso().fit(X, np.array(["b", "a"])[groups])
    edges = joint.edges_
    assert joint.classes_.tolist() == ["a", "b"]
    # In this sample, one false edge lowers the extended BIC, by 0.3.
    real = truth.any(axis=0)[edges["source"], edges["target"]]
    assert (~real).sum() <= 1
    for graph, own in zip(joint.graphs_, truth[::-1], strict=True):
        assert np.array_equal(graph.adjacency.toarray() * truth.any(axis=0), own)
    expected = truth.all(axis=0)[edges["source"], edges["target"]]
    assert edges["shared"][real].tolist() == expected[real].tolist()
    precision = np.linalg.inv(np.corrcoef(X[groups == 1].T))
    root = np.sqrt(precision.diagonal())
    partial = (-precision / np.outer(root, root))[edges["source"], edges["target"]]
    np.testing.assert_allclose(edges["partial_correlation_a"], partial, atol=0.06)


def test_the_refit_matches_each_group_on_its_edges():
    X, groups, _ = planted_groups(12, [400, 300], 3)
    joint = JointGraphicalLasso(0.1, 0.05, penalty="group", refit=True).fit(X, groups)
    precisions, gradients = standard_form(joint, X, groups)
    # The refit shrinks correlations by one sample's worth.
    assert np.abs(gradients[precisions != 0]).max() < 1 / 300


def test_one_penalty_can_be_fixed():
    X, groups, _ = planted_groups(12, [100, 100], 3)
    assert set(JointGraphicalLasso(0.2).fit(X, groups).path_["alpha"]) == {0.2}
    joint = JointGraphicalLasso(coupling=0.05).fit(X, groups)
    assert set(joint.path_["coupling"]) == {0.05}
    assert joint.alpha_ == joint.path_["alpha"][joint.path_["ebic"].idxmin()]


def test_labels_units_and_means_do_not_matter():
    X, groups, _ = planted_groups(10, [70, 100, 90], 4)
    joint = JointGraphicalLasso(0.1, 0.03, tol=1e-8)
    expected = joint.fit(X, groups).edges_.iloc[:, 2:5].to_numpy()
    moved = X * (1 + groups[:, None] * np.arange(10)) + 5 * groups[:, None]
    found = joint.fit(moved, (groups + 1) % 3).edges_.iloc[:, [3, 4, 2]]
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("kind", ["gaussian", "lognormal", "series"])
def test_independent_columns_give_almost_no_edges(kind):
    X = np.random.default_rng(0).normal(size=(400, 30))
    X = {"gaussian": X, "lognormal": np.exp(X), "series": autoregressive(X, 0.8)}[kind]
    # At the series' effective sample size, the criterion admits 1.4 of the 435 pairs on
    # average. Taken as independent rows, they give 50.
    assert len(JointGraphicalLasso().fit(X, np.repeat([0, 1], 200)).edges_) <= 4


def test_the_questionnaire_has_mostly_shared_edges(shared_data):
    edges = JointGraphicalLasso(method="polychoric").fit(*read_bfi(shared_data)).edges_
    strongest = edges.loc[edges["partial_correlation_1"].idxmax()]
    assert (strongest["source"], strongest["target"]) == ("N1", "N2")
    assert edges["shared"].mean() > 0.7


def test_errors_name_the_group_and_the_remedy():
    table, groups = chain_table(), np.repeat(["a", "b"], 60)
    with pytest.raises(ValueError, match="'group' is constant within every group"):
        JointGraphicalLasso().fit(table.assign(group=groups == "a"), groups)
    with pytest.raises(ValueError, match="different orders"):
        JointGraphicalLasso().fit(table, pd.Series(groups)[::-1])
    with pytest.raises(ValueError, match="60 groups, and the limit is 50"):
        JointGraphicalLasso().fit(table, np.arange(120) // 2)
    wide = np.random.default_rng(0).normal(size=(12, 4200))
    with pytest.raises(ValueError, match="past the limit"):
        JointGraphicalLasso().fit(wide, np.arange(12) % 3)


def test_strong_dependence_does_not_cost_the_default_its_lead():
    X, groups, truth = planted_groups(20, [100, 100], seed=0, margin=0.1)
    separate = [GraphicalLassoNetwork().fit(part).graph_ for part in np.split(X, 2)]
    joint = JointGraphicalLasso().fit(X, groups)
    assert groups_f1(joint.graphs_, truth) > max(groups_f1(separate, truth), 0.85)


def test_pruning_one_group_is_the_single_lassos_pruning():
    X = planted_groups(12, [150], seed=0, margin=0.1)[0]
    pruner = EdgePruner(np.corrcoef(X.T), 150, 0.5, None)
    pairs = np.triu_indices(12, 1)
    complete = 1 - np.eye(12, dtype=np.int8)[None]
    kept = PatternPruner([pruner]).prune(complete)[0][pairs] > 0
    assert 5 < kept.sum() < 30
    assert np.array_equal(kept, pruner.needed(*pairs))


def test_newtons_refit_matches_the_moments_of_each_value():
    rng = np.random.default_rng(0)
    tables = rng.normal(size=(2, 80, 1)) + 0.03 * rng.normal(size=(2, 80, 6))
    S, weights = np.array([np.corrcoef(X.T) for X in tables]), np.array([0.5, 1.5])
    distance = np.abs(np.subtract.outer(range(6), range(6)))
    shared, own = distance == 1, distance == 2
    pattern = np.array([shared, shared + 2 * own], dtype=np.int8)
    problem = JointProblem(S, weights, PATTERN, pattern=pattern)
    empty = np.array([np.eye(6)] * 2)
    T = refit_by_newton(problem, JointSolution(empty, S, 0, False), 1e-9, 99).precisions
    gap = np.linalg.inv(T) - S
    assert np.array_equal(T != 0, (pattern > 0) | (distance == 0))
    assert np.array_equal(T[0][shared], T[1][shared])
    assert np.abs(weights @ gap[:, shared]).max() < 1e-8
    assert np.abs(np.r_[gap[1][own], gap[:, distance == 0].ravel()]).max() < 1e-8
