"""The documented formulas, written out pair by pair on dense matrices."""

import functools
import itertools
import math

import numpy as np
from scipy import optimize, stats
from scipy.special import gammaln, log_expit, xlogy


def expected_ties(ties, memberships, degree_corrected=False, exists=None):
    """Return the rates of the blocks, and the exposure of each pair of nodes.

    NaN marks an unobserved pair.
    """
    exists = 1 - np.eye(len(ties)) if exists is None else exists
    exposure, ties = exists * ~np.isnan(ties), np.nan_to_num(ties)
    if degree_corrected:
        sent, received = (
            ties.sum(axis) * exists.sum(axis) / np.maximum(exposure.sum(axis), 1)
            for axis in (1, 0)
        )
        exposure = exposure * np.outer(sent, received)
    totals = memberships.T @ exposure @ memberships
    return memberships.T @ ties @ memberships / np.where(totals, totals, 1), exposure


def log_pmf(ties, mean, distribution, degree_corrected):
    if distribution == "bernoulli" and not degree_corrected:
        return xlogy(ties, mean) + xlogy(1 - ties, 1 - mean)
    return stats.poisson.logpmf(ties, mean)


def _gaussian(values, means):
    """Return the log-likelihood with one more squared residual: the total variance."""
    variance = (((values - means) ** 2).sum() + values.var()) / len(values)
    return -len(values) / 2 * np.log(2 * np.pi * np.e * variance)


def _negative_binomial(counts, means):
    def loss(log_shape):
        shape = np.exp(log_shape)
        return -stats.nbinom.logpmf(counts, shape, shape / (shape + means)).sum()

    return -optimize.minimize_scalar(loss, bounds=(-12, 12), method="bounded").fun


def icl(
    ties,
    labels,
    distribution="bernoulli",
    degree_corrected=False,
    directed=None,
    modes=None,
):
    n_nodes, blocks = len(ties), np.eye(labels.max() + 1)[labels]
    if directed is None:
        directed = not np.array_equal(ties, ties.T, equal_nan=True)
    exists = 1 - np.eye(n_nodes) if modes is None else 1.0 * (modes[:, None] != modes)
    pairs = (exists if directed else np.triu(exists)) * ~np.isnan(ties) > 0
    modes = np.zeros(n_nodes) if modes is None else modes

    counts = [len(set(labels[modes == mode])) for mode in np.unique(modes)]
    n_rates = counts[0] * counts[-1]
    if len(counts) == 1 and not directed:
        n_rates = counts[0] * (counts[0] + 1) / 2
    total = -n_rates / 2 * np.log(max(pairs.sum(), 1))
    for n_blocks, size in zip(
        counts, np.unique(modes, return_counts=True)[1], strict=True
    ):
        n_degrees = degree_corrected * (1 + directed) * (size - n_blocks)
        total -= (size + (n_blocks - 1 + n_degrees) / 2) * np.log(size)
    total += xlogy(blocks.sum(axis=0), blocks.sum(axis=0)).sum()

    if distribution == "lognormal":
        logs = np.log(np.where(ties > 0, ties, np.nan))
        means = expected_ties(logs, blocks)[0][labels][:, labels]
        edges = pairs & (ties > 0)
        total += _gaussian(logs[edges], means[edges]) - logs[edges].sum()
        total -= (n_rates + 1) / 2 * np.log(edges.sum())
        ties, distribution = np.sign(ties), "bernoulli"
    rates, exposure = expected_ties(ties, blocks, degree_corrected, exists)
    values, means = ties[pairs], (rates[labels][:, labels] * exposure)[pairs]
    if distribution in ("bernoulli", "poisson"):
        return total + log_pmf(values, means, distribution, degree_corrected).sum()
    fit = _gaussian if distribution == "gaussian" else _negative_binomial
    return total + fit(values, means) - np.log(pairs.sum()) / 2


def icl_with_covariates(ties, labels, covariates, distribution):
    """Return the ICL of an undirected graph's labels, and the coefficients."""
    sources, targets = np.triu_indices(len(ties), 1)
    cells = np.sort([labels[sources], labels[targets]], axis=0)
    cells = np.unique(cells[0] * len(ties) + cells[1], return_inverse=True)[1]
    design = np.column_stack(
        [
            *(each[sources, targets] for each in covariates),
            np.eye(cells.max() + 1)[cells],
        ]
    )
    y = ties[sources, targets]

    def loss(coef):
        eta = design @ coef
        if distribution == "poisson":
            return -stats.poisson.logpmf(y, np.exp(eta)).sum(), (
                np.exp(eta) - y
            ) @ design
        return -(y @ eta + log_expit(-eta).sum()), (np.exp(log_expit(eta)) - y) @ design

    best = optimize.minimize(loss, np.zeros(design.shape[1]), jac=True)
    sizes = np.bincount(labels)
    n_rates = len(covariates) + len(sizes) * (len(sizes) + 1) / 2
    penalty = (n_rates * np.log(len(y)) + (len(sizes) - 1) * np.log(len(ties))) / 2
    return sizes @ np.log(sizes / len(ties)) - best.fun - penalty, best.x[
        : len(covariates)
    ]


@functools.cache
def n_partitions(total):
    """Count the partitions of `total` into at most 0, 1, 2, ... parts."""
    ways, counts = [1] + [0] * total, [int(total == 0)]
    for part in range(1, total + 1):
        for reached in range(part, total + 1):
            ways[reached] += ways[reached - part]
        counts.append(ways[total])
    return counts


def _log_factorials(values):
    return gammaln(np.asarray(values) + 1.0).sum()


def _log_multisets(n_kinds, size):
    return math.log(math.comb(int(n_kinds + size - 1), int(size))) if size else 0.0


def description_length(
    ties, levels, degree_corrected, directed, modes=None, nested=False
):
    """Follow Peixoto (2017). `levels` has each node's block on every level."""
    modes = np.zeros(len(ties), int) if modes is None else modes
    levels = [*levels, modes] if len(levels) == 1 else levels
    length, members = 0.0, np.arange(len(ties))
    for depth, labels in enumerate(levels):
        blocks = np.eye(labels.max() + 1)[labels]
        between = blocks.T @ ties @ blocks
        sizes = np.array([len(set(members[labels == k])) for k in range(len(between))])
        if nested or depth == 0:
            for mode in np.unique(modes):
                n_members = len(set(members[modes == mode]))
                n_blocks = len(set(labels[modes == mode]))
                length += math.log(n_members * math.comb(n_members - 1, n_blocks - 1))
                length += _log_factorials(n_members)
            length -= _log_factorials(sizes)
        members, places = labels, np.outer(sizes, sizes)
        edges = (
            between if directed else np.triu(between) - np.diag(between.diagonal()) / 2
        )
        if not directed:
            np.fill_diagonal(places, sizes * (sizes + 1) // 2)
        if depth > 0:
            length += sum(map(_log_multisets, places.ravel(), edges.ravel()))
            continue
        length += _log_factorials(ties if directed else np.triu(ties))
        length -= _log_factorials(edges) + (not directed) * edges.trace() * math.log(2)
        for axis, block in itertools.product(range(1 + directed), range(len(sizes))):
            degrees = ties.sum(axis)[labels == block].astype(int)
            if not degree_corrected:
                length += degrees.sum() * math.log(len(degrees))
                continue
            length += _log_factorials(degrees.sum()) - _log_factorials(degrees)
            length += _log_factorials(len(degrees)) - _log_factorials(
                np.bincount(degrees)
            )
            length += math.log(
                n_partitions(int(degrees.sum()))[min(len(degrees), degrees.sum())]
            )
    return length
