"""Sufficient statistics and rates."""

import math
from typing import NamedTuple

import numpy as np

from ..._runtime import (
    kernel,
)
from ._distributions import pair_score, size_score
from ._graph import SBMGraph


class BlockTally(NamedTuple):
    """The statistics of a partition, hard or soft, on which the likelihood depends."""

    ties: np.ndarray  # (K, K), from row to column; an undirected edge counts both ways
    mass: np.ndarray  # (n_sides, K): the activity in each block
    excluded: np.ndarray  # (K, K): the exposure of nodes to themselves
    sizes: np.ndarray  # (K,)

    @classmethod
    def zeros(cls, n_sides: int, n_blocks: int) -> "BlockTally":
        square = (n_blocks, n_blocks)
        mass = np.zeros((n_sides, n_blocks))
        return cls(np.zeros(square), mass, np.zeros(square), np.zeros(n_blocks))

    @classmethod
    def from_memberships(
        cls, network: SBMGraph, memberships: np.ndarray, ties: np.ndarray
    ) -> "BlockTally":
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
    """Parameters, as the log-likelihood that a node would have in block k."""

    per_tie: np.ndarray  # [side, l, k]: for each tie with block l
    per_exposure: np.ndarray  # [side, l, k]: for each unit of exposure to block l
    log_prior: np.ndarray  # [k]

    @classmethod
    def empty(cls, n_sides: int, n_blocks: int) -> "BlockRates":
        shape = (n_sides, n_blocks, n_blocks)
        return cls(np.empty(shape), np.empty(shape), np.empty(n_blocks))

    @classmethod
    def estimate(cls, network: SBMGraph, tally: BlockTally) -> "BlockRates":
        """Return the M step: maximum likelihood, kept just off 0 and 1."""
        rates = cls.empty(*tally.mass.shape)
        fill_rates(tally, network.bernoulli, network.density, 1e-9, rates)
        return rates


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
    """Estimate `rates`, as if an empty pair of blocks had up to `floor` ties.

    A full pair, likewise, is taken to lack that many.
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
            if bernoulli:
                rate = min(rate, 1.0 - max(floor / (exposure + 1.0), 1e-15))
            absent = math.log1p(-rate) if bernoulli else -rate
            present = math.log(rate) - absent if bernoulli else math.log(rate)
            per_tie[0, m, k] = per_tie[-1, k, m] = present
            per_exposure[0, m, k] = per_exposure[-1, k, m] = absent
