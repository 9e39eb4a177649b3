"""Seeded tables of several groups, for the tests and benchmarks."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import solve_triangular

from tests.networks.problems import f1, hard_problem


def planted_groups(n_variables, sizes, seed, shared=0.8, margin=0.4):
    """Return Gaussian rows, their groups, and each group's random graph.

    Each graph has 1.5 edges a variable, of which the proportion `shared` are in every
    group with the same weight. Weights and `margin` are as in `planted`.
    """
    rng = np.random.default_rng(seed)
    n_edges = 3 * n_variables // 2
    n_own = n_edges - round(shared * n_edges)
    pairs = rng.permutation(np.transpose(np.triu_indices(n_variables, 1)))
    weights = rng.uniform(0.8, 1.2, len(pairs)) * rng.choice([-1, 1], len(pairs))
    precisions = np.zeros((len(sizes), n_variables, n_variables))
    for group, precision in enumerate(precisions):
        own = n_edges + group * n_own + np.arange(n_own)
        edges = np.r_[np.arange(n_edges - n_own), own]
        precision[*pairs[edges].T] = precision[*pairs[edges].T[::-1]] = weights[edges]
    truth = precisions != 0
    precisions += (margin - np.linalg.eigvalsh(precisions).min()) * np.eye(n_variables)
    tables = [
        solve_triangular(factor.T, rng.standard_normal((n_variables, size))).T
        for factor, size in zip(np.linalg.cholesky(precisions), sizes, strict=True)
    ]
    return np.vstack(tables), np.repeat(np.arange(len(sizes)), sizes), truth


def hard_groups(seed):
    """Return rows, groups and parameters that strain the joint lasso's solver.

    These are the single lasso's hard tables, cut into 2 to 5 groups of unequal size.
    """
    _, X, alpha = hard_problem(seed)
    rng = np.random.default_rng([seed, 1])
    if len(X) < 6:
        X = np.vstack([X, X[::-1] + X.std(axis=0) * rng.standard_normal(X.shape)])
    n_groups = min(rng.integers(2, 6), len(X) // 3)
    sizes = 3 + rng.multinomial(len(X) - 3 * n_groups, rng.dirichlet([2] * n_groups))
    coupling = "ebic" if alpha == "ebic" else alpha * 10 ** rng.uniform(-2, 1)
    penalty = str(rng.choice(["fused", "group"]))
    parameters = {"alpha": alpha, "coupling": coupling, "penalty": penalty}
    return X, np.repeat(np.arange(n_groups), sizes), parameters


def read_bfi(folder):
    """Return the Big Five questionnaire's 25 items, and the respondents' gender."""
    answers = pd.read_csv(folder / "bfi" / "answers.csv")
    return answers.drop(columns="gender"), answers["gender"]


def groups_f1(graphs, truth):
    """Return the F1 score of all groups' edges together."""
    return f1(sparse.vstack([graph.adjacency for graph in graphs]), np.vstack(truth))
