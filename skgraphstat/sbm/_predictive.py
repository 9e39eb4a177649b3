"""The probability of a new node's ties to the fitted nodes, given its block."""

import math

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from ._fitted_model import FittedBlockModel
from .likelihoods._distributions import LognormalTies

# Degree correction may not raise a tie's probability above this, so that one missing
# tie cannot make a likelihood zero.
MAX_PROBABILITY = 0.99
# A new node's log degree parameter has a Student's t prior, whose heavy tails allow for
# hubs. These are its degrees of freedom and its smallest scale.
PRIOR_FREEDOM, LEAST_PRIOR_SCALE = 4, 0.1
# The fewest and the most points at which that prior is integrated. More are slower, and
# are needed only for nodes of high degree, whose likelihood is narrow.
GRID_POINTS = 32, 128


def log_likelihoods(
    model: FittedBlockModel, weights: sparse.csr_array, side: int
) -> np.ndarray:
    """Return log P(a new node's ties | its block), by node and block.

    `weights` are those of the ties that it sends (side 0) or receives (side -1), with
    NaN for unobserved pairs. Its degree parameter is integrated out. In a two-mode
    model it is a row, and `weights` has a column for each fitted column.
    """
    distribution, dispersion, modes = (
        model.distribution,
        model.dispersion,
        model.graph.modes,
    )
    partners = slice(None) if modes is None else modes == 1
    memberships = model.memberships[partners]
    known = ~np.isnan(weights.data)

    def entries(
        values: np.ndarray | float, where: np.ndarray = known
    ) -> sparse.csr_array:
        data = np.zeros(len(known))
        data[where] = values
        return sparse.csr_array(
            (data, weights.indices, weights.indptr), weights.shape, copy=True
        )

    def by_partner(by_blocks: np.ndarray) -> np.ndarray:
        return memberships @ (by_blocks.T if side == 0 else by_blocks)

    values = weights.data[known]
    ties, unknown = entries(distribution.ties(values)), entries(1.0, ~known)
    unknown.eliminate_zeros()
    expected = by_partner(model.predictive_rates)
    expected *= model.shrunk_activity(-1 - side)[partners, None]
    result = np.full((weights.shape[0], expected.shape[1]), -np.inf)
    for activity, log_prior in zip(*_activity_prior(model, side), strict=True):
        mean = activity * expected
        if distribution.binary:
            most = MAX_PROBABILITY if model.degree_corrected else 1 - 1e-15
            mean = np.minimum(mean, most)
        absent, present = distribution.log_terms(mean, dispersion)
        joint = ties @ present - unknown @ absent + (absent.sum(axis=0) + log_prior)
        result = np.logaddexp(result, joint)
    if isinstance(distribution, LognormalTies):
        each, per_mark = distribution.logs.log_terms(
            by_partner(model.mean_marks), dispersion
        )
        result += ties @ each + entries(distribution.marks(values)) @ per_mark
    result[:, model.block_modes == 1] = -np.inf
    return (
        result + entries(distribution.log_base(values, dispersion)).sum(axis=1)[:, None]
    )


def _activity_prior(
    model: FittedBlockModel, side: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return a grid of degree parameters, and their log-probabilities by block."""
    if not model.degree_corrected:
        return np.ones(1), np.zeros((1, 1))
    alike = slice(None) if model.graph.modes is None else model.graph.modes == 0
    logs, memberships = (
        np.log(model.shrunk_activity(side))[alike],
        model.memberships[alike],
    )
    shares = memberships / np.maximum(memberships.sum(axis=0), 1e-300)
    centre = logs @ shares
    variance = np.maximum(logs**2 @ shares - centre**2, LEAST_PRIOR_SCALE**2)
    low, high = logs.min() - 2, logs.max() + 2
    # A node of degree d pins its log parameter down to about 1 / sqrt(d).
    steps = (high - low) * math.sqrt(model.activity[side].max() * model.mean_degree)
    grid = np.linspace(low, high, int(np.clip(steps, *GRID_POINTS)))
    squares = (grid[:, None] - centre) ** 2 / variance
    density = -(PRIOR_FREEDOM + 1) / 2 * np.log1p(squares / PRIOR_FREEDOM)
    return np.exp(grid), density - logsumexp(density, axis=0)
