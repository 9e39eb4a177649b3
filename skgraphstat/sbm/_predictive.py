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
    model rows send and columns receive, and `weights` covers only the other mode.
    """
    distribution, dispersion = model.distribution, model.dispersion
    if distribution.signed and distribution.centre != 0:  # Zeros need centring too.
        cells = weights.toarray().ravel()
        weights = sparse.csr_array(np.ones(weights.shape))
        weights.data = cells
    partners = _nodes_on(model, -1 - side)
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
    if model.graph.bipartite:
        result[:, model.block_modes != -side] = -np.inf
    return (
        result + entries(distribution.log_base(values, dispersion)).sum(axis=1)[:, None]
    )


def log_likelihoods_of_either_mode(
    model: FittedBlockModel, weights: sparse.csr_array
) -> np.ndarray:
    """Return log P(mode, ties | block), given ties to all the nodes of both modes.

    A node with a tie to a column is a row, and the reverse. One with no tie is either.
    """
    parts = [weights[:, _nodes_on(model, side)] for side in (-1, 0)]
    tied = [np.diff(part.indptr) > 0 for part in parts]
    if (tied[0] & tied[1]).any():
        raise ValueError(
            f"Row {(tied[0] & tied[1]).argmax()} of X has ties to both modes. For new "
            "rows, give X one column for each fitted column."
        )
    result = np.full((weights.shape[0], len(model.rates)), -np.inf)
    for mode, part in enumerate(parts):
        share = 1 - part.shape[1] / weights.shape[1]
        possible = ~tied[1 - mode]
        joint = log_likelihoods(model, part, -mode) + math.log(share)
        result[possible] = np.maximum(result, joint)[possible]
    return result


def _nodes_on(model: FittedBlockModel, side: int) -> np.ndarray | slice:
    """Select the fitted nodes that can send (side 0) or receive (side -1) ties."""
    return slice(None) if model.graph.modes is None else model.graph.modes == -side


def _activity_prior(
    model: FittedBlockModel, side: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return a grid of degree parameters, and their log-probabilities by block."""
    if not model.degree_corrected:
        return np.ones(1), np.zeros((1, 1))
    alike = _nodes_on(model, side)
    logs = np.log(model.shrunk_activity(side))[alike]
    memberships = model.memberships[alike]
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
