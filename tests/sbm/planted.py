"""Planted graphs for tests and benchmarks, drawn without the package's own sampler."""

import numpy as np
from scipy import sparse


def planted(sizes, rates, seed, *, directed=False, poisson=False, tail=None):
    """Return a CSR matrix and its shuffled blocks.

    `rates` are probabilities, or mean counts. With `tail`, they are multiplied by both
    nodes' Pareto weights, of that shape and of mean 1. Small graphs are drawn pair by
    pair; large ones as Poisson counts, which is the same when rates are small.
    """
    rng = np.random.default_rng(seed)
    rates = np.asarray(rates, dtype=float)
    blocks = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    weights = np.ones(len(blocks))
    if tail:
        weights += rng.pareto(tail, len(blocks))
        weights /= weights.mean()
    if len(blocks) <= 1500:
        mean = rates[blocks][:, blocks] * np.outer(weights, weights)
        ties = rng.poisson(mean) if poisson else rng.random(mean.shape) < mean
        ties = sparse.csr_array(ties.astype(float))
    else:
        ties = _draw_counts(blocks, rates, weights, rng)
    upper = sparse.triu(ties, 1, format="csr")
    ties = sparse.csr_array(upper + (sparse.tril(ties, -1) if directed else upper.T))
    if not poisson:
        ties.data[:] = 1
    return ties, blocks


def _draw_counts(blocks, rates, weights, rng):
    members = [np.flatnonzero(blocks == k).astype(np.int32) for k in range(len(rates))]
    mass = np.bincount(blocks, weights)
    counts = rng.poisson(rates * np.outer(mass, mass))
    ends = [[], []]
    for pair, count in np.ndenumerate(counts):
        for end, k in zip(ends, pair, strict=True):
            end.append(rng.choice(members[k], count, p=weights[members[k]] / mass[k]))
    ends = tuple(map(np.concatenate, ends))
    return sparse.csr_array((np.ones(len(ends[0])), ends), shape=(len(blocks),) * 2)


def communities(n_nodes, n_blocks, degree, inside, seed, **options):
    """Plant equal blocks, with the share `inside` of each node's ties in its own."""
    size = n_nodes // n_blocks
    between = degree * (1 - inside) / max(n_nodes - size, 1)
    rates = np.full((n_blocks, n_blocks), between)
    np.fill_diagonal(rates, degree * inside / size)
    return planted([size] * n_blocks, rates, seed, **options)


def weighted(distribution, sizes, contrast, seed, *, directed=False):
    """Return a dense matrix of weights that are higher inside blocks, and the blocks.

    With a `contrast` of 0 all weights are independent, with one distribution.
    """
    rng = np.random.default_rng(seed)
    blocks = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    shift = contrast * (blocks[:, None] == blocks)
    weights = {
        "bernoulli": lambda: rng.random(shift.shape) < 0.15 + shift / 3,
        "poisson": lambda: rng.poisson(2 * np.exp(shift)),
        "negative_binomial": lambda: rng.geometric(1 / (1 + 4 * np.exp(shift))) - 1,
        "gaussian": lambda: rng.normal(shift),
        "lognormal": lambda: rng.lognormal(shift) * (rng.random(shift.shape) < 0.3),
    }[distribution]() * (1 - np.eye(len(blocks)))
    return weights if directed else np.triu(weights) + np.triu(weights).T, blocks


def two_mode(sizes, rates, seed):
    """Return a 0/1 table, and the blocks of its rows and of its columns."""
    rng = np.random.default_rng(seed)
    rows, columns = (rng.permutation(np.repeat(range(len(s)), s)) for s in sizes)
    chances = np.asarray(rates)[rows][:, columns]
    return (rng.random(chances.shape) < chances).astype(float), rows, columns


def correlations(sizes, loadings, n_rows, seed, *, shared=0.0, n_unrelated=0):
    """Return the correlations of variables that load on one factor each, and blocks.

    `loadings` is their range, and `shared` is the correlation between the factors.
    """
    rng = np.random.default_rng(seed)
    blocks = np.repeat(np.arange(len(sizes) + 1), [*sizes, n_unrelated])
    blocks = rng.permutation(blocks)
    strength = rng.uniform(*loadings, len(blocks)) * (blocks < len(sizes))
    factors = np.sqrt(1 - shared) * rng.normal(size=(n_rows, len(sizes) + 1))
    factors += np.sqrt(shared) * rng.normal(size=(n_rows, 1))
    noise = np.sqrt(1 - strength**2) * rng.normal(size=(n_rows, len(blocks)))
    return np.corrcoef((strength * factors[:, blocks] + noise).T), blocks
