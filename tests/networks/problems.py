"""Seeded tables for the tests and benchmarks of networks from data."""

import networkx as nx
import numpy as np
from scipy.linalg import solve_triangular
from scipy.signal import lfilter


def planted(kind, n_variables, n_samples, seed, margin=0.4):
    """Return Gaussian samples, and the chain, grid or random graph behind them.

    Weights have random signs and sizes from 0.8 to 1.2. The smallest eigenvalue of the
    precision matrix is `margin`: the smaller, the stronger the dependence.
    """
    rng = np.random.default_rng(seed)
    side = round(n_variables**0.5)
    if kind == "chain":
        graph = nx.path_graph(n_variables)
    elif kind == "grid":
        graph = nx.grid_2d_graph(side, side)
    else:
        graph = nx.gnm_random_graph(n_variables, 3 * n_variables // 2, seed=seed)
    truth = nx.to_numpy_array(graph) > 0
    weights = rng.uniform(0.8, 1.2, truth.shape) * rng.choice([-1, 1], truth.shape)
    precision = np.triu(truth * weights)
    precision += precision.T
    np.fill_diagonal(precision, margin - np.linalg.eigvalsh(precision)[0])
    noise = rng.standard_normal((len(truth), n_samples))
    return solve_triangular(np.linalg.cholesky(precision).T, noise).T, truth


def f1(matrix, truth):
    found = matrix.toarray() != 0
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def factor_model(n_variables, n_samples, seed):
    """Return a table like stock returns: one common factor, ten sectors and noise."""
    rng = np.random.default_rng(seed)
    market = rng.standard_normal((n_samples, 1)) * rng.uniform(0.3, 0.9, n_variables)
    sectors = rng.standard_normal((n_samples, 10))[
        :, rng.integers(10, size=n_variables)
    ]
    return market + 0.5 * sectors + rng.standard_normal((n_samples, n_variables))


def autoregressive(noise, coefficient):
    """Filter the columns of `noise` to stationary AR(1) series of the same variance."""
    coefficients = np.broadcast_to(coefficient, noise.shape[1])
    series = np.empty_like(noise)
    for value in np.unique(coefficients):
        shocks = noise[:, coefficients == value]
        shocks[1:] *= np.sqrt(1 - value**2)
        series[:, coefficients == value] = lfilter([1], [1, -value], shocks, axis=0)
    return series


def hard_problem(seed):
    """Return the kind, table and alpha of a problem that strains a solver."""
    rng = np.random.default_rng(seed)
    kinds = ["wide", "low rank", "near copies", "equal columns", "wild scales"]
    kind = kinds[seed % len(kinds)]
    p = int(rng.integers(5, 61))
    n = int(rng.integers(3, p)) if kind == "wide" else int(rng.integers(5, 120))
    X = rng.standard_normal((n, p))
    noise = 10 ** rng.uniform(-8, -1)
    if kind == "low rank":
        rank = rng.integers(1, 4)
        X = X[:, :rank] @ rng.standard_normal((rank, p)) + noise * X
    elif kind == "near copies":
        X = X[:, rng.integers(max(2, p // 3), size=p)] + noise * X
    elif kind == "equal columns":
        X = X.cumsum(axis=1)
        X[:, 1], X[:, 3] = X[:, 0], -2 * X[:, 2]
    elif kind == "wild scales":
        X = X @ rng.standard_normal((p, p)) * 10 ** rng.uniform(-8, 8, p)
    alpha = "ebic" if seed % 4 == 0 else 10 ** rng.uniform(-5, -0.3)
    return kind, X, alpha


def with_gaps(X, share, rng):
    """Return a copy in which each cell is missing with the given probability."""
    return np.where(rng.random(X.shape) < share, np.nan, X)


def ordinal(X, cuts):
    """Return the level of each cell of the standardised columns."""
    return np.searchsorted(cuts, X / X.std(axis=0)).astype(float)


def non_gaussian(kind, shape, rng):
    """Return independent columns that are skewed, heavy-tailed or mostly zero."""
    n, p = shape
    X = {
        "lognormal": lambda: rng.lognormal(size=shape),
        "Cauchy": lambda: rng.standard_cauchy(shape),
        "counts": lambda: rng.poisson(rng.gamma(0.5, rng.lognormal(-1, 1.5, p), shape)),
        "90% zeros": lambda: rng.normal(size=shape) * (rng.random(shape) < 0.1),
        "rare events": lambda: rng.random(shape) < 0.03,
    }[kind]().astype(float)
    X[rng.integers(n, size=p), np.arange(p)] += X.std(axis=0) == 0
    return X
