"""The sufficient statistics of a partition, and the rates estimated from them."""

import math
from typing import NamedTuple, Self

import numpy as np

from ..._runtime import kernel
from ._graph import HIDDEN, MARKS, TIES, SBMGraph
from ._scores import TieLaw, log_likelihood_terms, pair_score


class BlockTally(NamedTuple):
    """The sufficient statistics of a hard or soft partition into K blocks."""

    # The sum of each channel from the row's block to the column's, with shape
    # (n_channels, K, K). An undirected tie counts both ways.
    sums: np.ndarray
    # The total activity of each block, with shape (n_sides, K).
    mass: np.ndarray
    # The exposure of nodes to themselves, which the product of two masses overcounts.
    excluded: np.ndarray
    sizes: np.ndarray
    modes: np.ndarray

    @classmethod
    def zeros(cls, network: SBMGraph, n_blocks: int) -> "BlockTally":
        square = (n_blocks, n_blocks)
        return cls(
            np.zeros((len(network.rows.weights), *square)),
            np.zeros((network.n_sides, n_blocks)),
            np.zeros(square),
            np.zeros(n_blocks),
            np.zeros(n_blocks, np.int8),
        )

    def with_memberships(self, network: SBMGraph, shares: np.ndarray) -> "BlockTally":
        """Return these sums, with the other statistics of the memberships `shares`."""
        own = network.activity[0] * network.activity[-1]
        excluded = (shares.T * own) @ shares
        mass, sizes = network.activity @ shares, np.ones(len(own)) @ shares
        return BlockTally(self.sums, mass, excluded, sizes, self.modes)

    def copy(self) -> "BlockTally":
        return BlockTally(*map(np.ndarray.copy, self))

    def take(self, blocks: np.ndarray) -> "BlockTally":
        """Return the tally of these blocks, in this order."""
        sums, mass, excluded, sizes, modes = (p.take(blocks, axis=-1) for p in self)
        squares = sums.take(blocks, axis=1), excluded.take(blocks, axis=0)
        return BlockTally(squares[0], mass, squares[1], sizes, modes)

    def merged(self, kept: int, removed: int) -> "BlockTally":
        """Return the tally after two blocks merge. Later blocks move down by one."""
        tally = self.copy()
        for part in (*tally[:4], tally.sums.swapaxes(1, 2), tally.excluded.T):
            part[..., kept] += part[..., removed]
        order = np.arange(len(self.sizes) - 1)
        order[removed:] += 1
        return tally.take(order)

    def extended(self, like: int) -> "BlockTally":
        """Return the tally with an empty last block, of the mode of block `like`."""
        n = len(self.sizes) + 1
        sums, mass = np.zeros((len(self.sums), n, n)), np.zeros((len(self.mass), n))
        excluded, sizes, modes = np.zeros((n, n)), np.zeros(n), np.empty(n, np.int8)
        sums[:, :-1, :-1], excluded[:-1, :-1] = self.sums, self.excluded
        mass[:, :-1], sizes[:-1] = self.mass, self.sizes
        modes[:-1], modes[-1] = self.modes, self.modes[like]
        return BlockTally(sums, mass, excluded, sizes, modes)

    def counts(self) -> tuple[int, ...]:
        """Return the number of blocks of each mode."""
        return tuple(np.bincount(self.modes).tolist())

    def statistics(self) -> np.ndarray:
        """Return the ties, exposure and marks of all pairs of blocks, stacked."""
        table = np.zeros((3, *self.excluded.shape))
        table[: len(self.sums)] = self.sums
        table[HIDDEN] = (
            self.mass[0, :, None] * self.mass[-1] - self.excluded - table[HIDDEN]
        )
        return table

    def fit(self, network: SBMGraph, start: TieLaw) -> tuple[float, TieLaw]:
        """Return the best log-likelihood of the ties and labels, and its law."""
        family, dispersion, density = start
        value, dispersion = network.distribution.fit_dispersion(
            lambda tried: _log_likelihood(self, TieLaw(family, tried, density)),
            dispersion,
        )
        return network.constant + value, TieLaw(family, dispersion, density)


class BlockRates(NamedTuple):
    """The parameters, as the terms of a node's log-likelihood if it is in block k.

    ``per_sum[channel, side, l, k]`` is the term for each unit of a channel between the
    node and block l, and ``per_exposure[side, l, k]`` is that for a unit of exposure.
    """

    per_sum: np.ndarray
    per_exposure: np.ndarray
    log_prior: np.ndarray

    @classmethod
    def empty(cls, tally: BlockTally) -> Self:
        shape = (len(tally.sums), len(tally.mass), *tally.excluded.shape)
        return cls(np.empty(shape), np.empty(shape[1:]), np.empty(shape[-1]))

    @classmethod
    def estimate(cls, tally: BlockTally, law: TieLaw, floor: float = 1e-9) -> Self:
        """Return the maximum likelihood estimates, smoothed by `floor` pseudo-ties."""
        rates = cls.empty(tally)
        fill_rates(tally, law, floor, rates)
        return rates


@kernel(inner=True, allocates=False, forceinline=True)
def pair_statistics(tally: BlockTally, k: int, m: int) -> tuple[float, float, float]:
    """Return the ties, exposure and marks from block k to block m."""
    sums = tally.sums
    exposure, marks = tally.mass[0, k] * tally.mass[-1, m] - tally.excluded[k, m], 0.0
    if len(sums) > HIDDEN:
        exposure -= sums[HIDDEN, k, m]
        if len(sums) > MARKS:
            marks = sums[MARKS, k, m]
    return sums[TIES, k, m], exposure, marks


@kernel(inner=True, allocates=False)
def size_score(size: float) -> float:
    """Return a block's term in the log-likelihood of the labels."""
    return size * math.log(size) if size > 0.0 else 0.0


@kernel(allocates=False)
def _log_likelihood(tally: BlockTally, law: TieLaw) -> float:
    of_ties = of_labels = 0.0
    for k in range(len(tally.sizes)):
        of_labels += size_score(tally.sizes[k])
        for m in range(len(tally.sizes)):
            ties, exposure, marks = pair_statistics(tally, k, m)
            of_ties += pair_score(ties, exposure, marks, law)
    return of_ties * len(tally.mass) / 2 + of_labels


@kernel(allocates=False)
def fill_rates(tally: BlockTally, law: TieLaw, floor: float, rates: BlockRates) -> None:
    """Estimate `rates` by maximum likelihood, with a pseudo-count at the boundaries."""
    per_sum, per_exposure, log_prior = rates
    n_nodes = 0.0
    for k in range(len(log_prior)):
        n_nodes += tally.sizes[k]
    for k in range(len(log_prior)):
        log_prior[k] = math.log(tally.sizes[k] / n_nodes + 1e-300)
        for m in range(k if len(per_exposure) == 1 else 0, len(log_prior)):
            ties, exposure, marks = pair_statistics(tally, k, m)
            present, absent = log_likelihood_terms(ties, exposure, floor, law)
            mark = marks / ties if ties > 1e-12 else 0.0
            per_mark = mark / law.dispersion
            terms = present - mark * per_mark / 2, -absent, per_mark
            per_exposure[0, m, k] = per_exposure[-1, k, m] = absent
            for channel in range(len(per_sum)):
                per_sum[channel, 0, m, k] = per_sum[channel, -1, k, m] = terms[channel]
