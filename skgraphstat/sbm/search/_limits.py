"""The numbers of blocks that a search may choose."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class BlockLimits:
    """Bounds on the number of blocks, and perhaps an exact number for each mode.

    The methods take the present number of blocks of each mode.
    """

    fewest: int
    most: int
    by_mode: tuple[int, ...] | None = None

    @property
    def numbers(self) -> range:
        return range(self.fewest, self.most + 1)

    def admit(self, counts: tuple[int, ...]) -> bool:
        within = self.fewest <= sum(counts) <= self.most
        return within and self.by_mode in (None, counts)

    def lacking(self, counts: tuple[int, ...]) -> int | None:
        """Return a mode that has fewer blocks than it must, if there is one."""
        return self._first(np.less, counts)

    def exceeding(self, counts: tuple[int, ...]) -> int | None:
        """Return a mode that has more blocks than it may, if there is one."""
        return self._first(np.greater, counts)

    def shares(self, n_blocks: int, mode_sizes: tuple[int, ...]) -> tuple[int, ...]:
        """Share blocks between the modes as is required, or else evenly."""
        if self.by_mode is not None or len(mode_sizes) == 1:
            return self.by_mode or (n_blocks,)
        first = min(max(n_blocks // 2, n_blocks - mode_sizes[1]), mode_sizes[0])
        return first, n_blocks - first

    def _first(self, compare: np.ufunc, counts: tuple[int, ...]) -> int | None:
        if self.by_mode is None:
            return None
        return next(iter(np.flatnonzero(compare(counts, self.by_mode)).tolist()), None)
