"""The sample space: the graphs that a model ranges over."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from ..graph._pairs import FreePairs


@dataclass(frozen=True, eq=False)
class DegreeBounds:
    """The least and greatest number of ties that each node has with each kind of node.

    `least` and `most` have a column for each kind, and a row for each node's sent ties.
    In a directed graph, a row for each node's received ties follows.
    """

    kinds: np.ndarray  # boolean, nodes by kinds; a node may be of several kinds
    least: np.ndarray
    most: np.ndarray

    @property
    def incoming(self) -> int:
        """The first row of received ties, which is 0 if the graph is undirected."""
        return len(self.least) - len(self.kinds)

    def degrees(self, edges: np.ndarray) -> np.ndarray:
        """Return the numbers of ties that the bounds apply to."""
        counts, (i, j) = np.zeros(self.least.shape, dtype=np.int64), edges.T
        np.add.at(counts, i, self.kinds[j])
        np.add.at(counts, self.incoming + j, self.kinds[i])
        return counts

    def allow_switching(
        self, degrees: np.ndarray, pairs: np.ndarray, tied: np.ndarray
    ) -> np.ndarray:
        """Return whether each pair could take its other state within the bounds."""
        stuck, (i, j) = np.stack([degrees >= self.most, degrees <= self.least]), pairs.T
        state = tied.astype(int)
        sender = stuck[state, i] & self.kinds[j]
        return ~(sender | stuck[state, self.incoming + j] & self.kinds[i]).any(axis=1)


@dataclass(frozen=True, eq=False)
class SampleSpace:
    """Which pairs are free, and what all graphs in the space have in common.

    A pair that is not free keeps the state that it has in the observed graph.
    """

    pairs: FreePairs  # those that exist, less any that are fixed one by one
    groups: np.ndarray  # of the nodes, in the graphs' order; pairs across are not free
    blocks: np.ndarray  # of the nodes, such as their modes
    is_open: np.ndarray  # whether the pairs from one block to another are free
    listed: np.ndarray | None = None  # if given, the free pairs, in the order of rank
    bounds: DegreeBounds | None = None
    conserved: frozenset[str] = frozenset()  # of "edges", "tails" and "heads"
    is_restricted: bool = False  # whether any pair that exists may be fixed

    @classmethod
    def of(cls, pairs: FreePairs) -> Self:
        """Return the space of all graphs on these pairs."""
        if pairs.modes is None:
            blocks, is_open = np.zeros_like(pairs.membership), np.ones((1, 1), bool)
        else:
            blocks, is_open = pairs.modes.astype(np.int64), ~np.eye(2, dtype=bool)
        return cls(pairs, pairs.membership, blocks, is_open)

    def without(self, pairs: np.ndarray) -> Self:
        """Return the space in which these pairs are fixed too."""
        return replace(self, pairs=self.pairs.without(pairs))._narrowed(self.listed)

    def only(self, pairs: np.ndarray) -> Self:
        """Return the space in which all pairs but these are fixed too."""
        return self._narrowed(pairs[self.contains(pairs)])

    def within(self, codes: np.ndarray) -> Self:
        """Return the space in which the pairs whose codes differ are fixed too."""
        crossed = self.groups * (codes.max() + 1) + codes
        groups = np.unique(crossed, return_inverse=True)[1]
        return replace(self, groups=groups)._narrowed(self.listed)

    def between(self, codes: np.ndarray, is_open: np.ndarray) -> Self:
        """Return the space in which (i, j) needs ``is_open[codes[i], codes[j]]``."""
        crossed = self.blocks * len(is_open) + codes
        kinds, blocks = np.unique(crossed, return_inverse=True)
        old, new = np.divmod(kinds, len(is_open))
        both = self.is_open[np.ix_(old, old)] & is_open[np.ix_(new, new)]
        return replace(self, blocks=blocks, is_open=both)._narrowed(self.listed)

    def _narrowed(self, listed: np.ndarray | None) -> Self:
        space = replace(self, listed=None, is_restricted=True)
        if listed is None:
            return space
        ranks = np.unique(space.pairs.rank(listed[space.contains(listed)]))
        return replace(space, listed=space.pairs.unrank(ranks))

    @property
    def is_dependent(self) -> bool:
        """Whether the states that a pair may take depend on the other pairs."""
        return self.bounds is not None or bool(self.conserved)

    @property
    def is_constrained(self) -> bool:
        return self.is_restricted or self.is_dependent

    def _is_in_open_block(self, pairs: np.ndarray) -> np.ndarray:
        (i, j), groups = pairs.T, self.groups
        return (groups[i] == groups[j]) & self.is_open[self.blocks[i], self.blocks[j]]

    def contains(self, pairs: np.ndarray) -> np.ndarray:
        """Return whether each pair is free."""
        free = self.pairs.contains(pairs)
        if self.is_restricted:
            free &= self._is_in_open_block(pairs)
        if self.listed is not None:
            rank = self.pairs.rank
            free[free] = np.isin(rank(pairs[free]), rank(self.listed))
        return free

    @cached_property
    def n_free(self) -> int:
        if not self.is_restricted:
            return len(self.pairs)
        if self.listed is not None:
            return len(self.listed)
        entries = np.ones_like(self.groups), (self.groups, self.blocks)
        shape = self.groups.max() + 1, len(self.is_open)
        sizes = sparse.csr_array(entries, shape=shape)
        count = (sizes.T @ sizes).multiply(self.is_open).sum()
        count -= self.is_open.diagonal()[self.blocks].sum()
        count //= 1 if self.pairs.directed else 2
        return int(count - self._is_in_open_block(self.pairs.fixed).sum())

    @property
    def n_candidates(self) -> int:
        """The number of pairs that `to_array` goes through."""
        return len(self.pairs if self.listed is None else self.listed)

    def to_array(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        """List the free pairs, or those among this range of the candidates."""
        if self.listed is not None:
            return self.listed[start:stop]
        pairs = self.pairs.to_array(start, stop)
        return pairs[self._is_in_open_block(pairs)] if self.is_restricted else pairs
