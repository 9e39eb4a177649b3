"""The sufficient statistics of a partition, and the rates estimated from them."""

import math
from typing import NamedTuple, Self

import numpy as np

from ..._runtime import kernel
from ._distributions import log_likelihood_terms, pair_score
from ._graph import SBMGraph


class BlockTally(NamedTuple):
    """The sufficient statistics of a hard or soft partition into K blocks."""

    # The ties from the row's block to the column's. An undirected tie counts both ways.
    ties: np.ndarray
    # The total activity of each block, with shape (n_sides, K).
    mass: np.ndarray
    # The exposure of nodes to themselves, which the product of two masses overcounts.
    excluded: np.ndarray
    sizes: np.ndarray

    @classmethod
    def zeros(cls, n_sides: int, n_blocks: int) -> "BlockTally":
        square = (n_blocks, n_blocks)
        mass = np.zeros((n_sides, n_blocks))
        return cls(np.zeros(square), mass, np.zeros(square), np.zeros(n_blocks))

    @classmethod
    def from_memberships(
        cls, network: SBMGraph, memberships: np.ndarray, ties: np.ndarray
    ) -> Self:
        own = network.activity[0] * network.activity[-1]
        excluded = (memberships.T * own) @ memberships
        mass = network.activity @ memberships
        return cls(ties, mass, excluded, np.ones(len(own)) @ memberships)

    def regroup(self, shares: np.ndarray) -> "BlockTally":
        """Return the tally after ``shares[k, l]`` of block k goes to a new block l."""
        ties, excluded = (shares.T @ m @ shares for m in (self.ties, self.excluded))
        return BlockTally(ties, self.mass @ shares, excluded, self.sizes @ shares)

    def exposure(self) -> np.ndarray:
        return np.maximum(np.outer(self.mass[0], self.mass[-1]) - self.excluded, 0)

    def log_likelihood(self, network: SBMGraph) -> float:
        """Return the log-likelihood of ties and labels, at the best parameters."""
        return network.constant + _log_likelihood(self, network.bernoulli)


class BlockRates(NamedTuple):
    """The parameters, as the terms of a node's log-likelihood if it is in block k.

    ``per_tie[side, l, k]`` is the term for each of the node's ties with block l, and
    ``per_exposure[side, l, k]`` is the term for each unit of its exposure to block l.
    """

    per_tie: np.ndarray
    per_exposure: np.ndarray
    log_prior: np.ndarray

    @classmethod
    def empty(cls, n_sides: int, n_blocks: int) -> Self:
        shape = (n_sides, n_blocks, n_blocks)
        return cls(np.empty(shape), np.empty(shape), np.empty(n_blocks))

    @classmethod
    def estimate(cls, graph: SBMGraph, tally: BlockTally, floor: float = 1e-9) -> Self:
        """Return the maximum likelihood estimates, smoothed as in `fill_rates`."""
        rates = cls.empty(*tally.mass.shape)
        fill_rates(tally, graph.bernoulli, graph.density, floor, rates)
        return rates


@kernel(inner=True)
def size_score(size: float) -> float:
    """Return a block's term in the log-likelihood of the labels."""
    return size * math.log(size) if size > 0.0 else 0.0


@kernel
def _log_likelihood(tally: BlockTally, bernoulli: bool) -> float:
    ties, mass, excluded, sizes = tally
    of_ties = of_labels = n_nodes = 0.0
    for k in range(len(sizes)):
        n_nodes += sizes[k]
        of_labels += size_score(sizes[k])
        for m in range(len(sizes)):
            exposure = mass[0, k] * mass[-1, m] - excluded[k, m]
            of_ties += pair_score(ties[k, m], exposure, bernoulli)
    return of_ties * len(mass) / 2 + of_labels - size_score(n_nodes)


@kernel
def fill_rates(
    tally: BlockTally, bernoulli: bool, density: float, floor: float, rates: BlockRates
) -> None:
    """Estimate `rates` by maximum likelihood, with a pseudo-count at the boundaries.

    A pair of blocks without ties is given up to `floor` of them, and a complete pair
    loses as many, so that every logarithm is finite.
    """
    ties, mass, excluded, sizes = tally
    per_tie, per_exposure, log_prior = rates
    n_nodes = 0.0
    for k in range(len(sizes)):
        n_nodes += sizes[k]
    for k in range(len(sizes)):
        log_prior[k] = math.log(sizes[k] / n_nodes + 1e-300)
        for m in range(k if len(mass) == 1 else 0, len(sizes)):
            exposure = mass[0, k] * mass[-1, m] - excluded[k, m]
            rate = density
            if exposure > 1e-9:
                least = floor * min(density, 1.0 / exposure)
                rate = max(ties[k, m] / exposure, least)
            present, absent = log_likelihood_terms(rate, exposure, floor, bernoulli)
            per_tie[0, m, k] = per_tie[-1, k, m] = present
            per_exposure[0, m, k] = per_exposure[-1, k, m] = absent
