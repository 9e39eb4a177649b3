"""Rates of ties under many plausible partitions, for predicting unobserved pairs.

The best partition keeps only the structure that is certain, but weaker structure also
helps to predict ties. So each partition here is finer than the best one, and is shaken
by random moves. Any one of them overfits, and their average does not.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._runtime import single_threaded_blas
from ..search._icl_search import ICLSearch
from ..search._limits import BlockLimits
from ..search._partition import Partition

# The partitions that are averaged. More predict a little better, and take longer, so
# graphs with more than AMPLE_NODES get fewer in proportion.
FEWEST_PARTITIONS, MOST_PARTITIONS, AMPLE_NODES = 4, 24, 5000
# The sweeps at temperature 1 that shake each of them.
SWEEPS = 4
# Each has twice the blocks of the best partition, or the square root of the number of
# edges if that is more. Splits stop at this number, beyond which they become slow.
MOST_BLOCKS = 128
# A rate is shrunk towards the best partition's by this many pseudo-ties.
SHRINKAGE = 1.0


@dataclass(frozen=True)
class PartitionAverage:
    """Partitions around the `best` one, which are drawn when they are first needed."""

    best: Partition
    most_blocks: int
    seed: np.random.SeedSequence

    def rates(self, sources: np.ndarray, targets: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the rates of these pairs under each partition."""
        for labels, rates in self.draws:
            yield rates[labels[sources], labels[targets]]

    @cached_property
    def draws(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The labels and rates of each partition."""
        best, network = self.best, self.best.network
        search = ICLSearch(network, BlockLimits(1, self.most_blocks), self.seed)
        n_blocks = max(2 * best.n_blocks, math.isqrt(network.n_edges))
        n_blocks = min(n_blocks, MOST_BLOCKS, self.most_blocks)
        n_draws = MOST_PARTITIONS * AMPLE_NODES // max(network.n_nodes, AMPLE_NODES)
        draws = []
        with single_threaded_blas():
            for _ in range(max(n_draws, FEWEST_PARTITIONS)):
                partition = search.shaken(best, n_blocks, SWEEPS)
                draws.append((partition.labels, self._shrunk_rates(partition)))
        return draws

    def _shrunk_rates(self, partition: Partition) -> np.ndarray:
        best, density = self.best, self.best.law.density
        shares = np.zeros((partition.n_blocks, best.n_blocks))
        np.add.at(shares, (partition.labels, best.labels), 1)
        shares /= partition.sizes[:, None]
        prior = shares @ _posterior_mean(best, density, 0.5) @ shares.T
        return _posterior_mean(partition, prior, SHRINKAGE)


def _posterior_mean(
    partition: Partition, prior: np.ndarray | float, weight: float
) -> np.ndarray:
    """Return the rates under a gamma prior that has this mean and `weight` in ties."""
    ties, exposure, _ = np.maximum(partition.tally.statistics(), 0)
    return (ties + weight) / (exposure + weight / prior)
