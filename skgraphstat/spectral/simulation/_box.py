"""Boxes of parameter values, on a lattice, so that searches can share their draws."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import qmc

_POSITIONS = 4  # boxes of one width start at every quarter of that width
_MAX_LEVEL = 40


@dataclass(frozen=True)
class SearchBox:
    """A part of the unit cube, which stands for the parameters' bounds.

    Along each axis it is ``2**-level`` wide, and starts at `offset` quarters of that.
    """

    levels: tuple[int, ...] = ()
    offsets: tuple[int, ...] = ()

    @classmethod
    def whole(cls, n_axes: int) -> "SearchBox":
        return cls((0,) * n_axes, (0,) * n_axes)

    @classmethod
    def around(cls, centre: np.ndarray, width: np.ndarray) -> "SearchBox":
        """Return the smallest box that is at least this wide, nearest the centre."""
        levels, offsets = [], []
        for middle, least in zip(centre.tolist(), width.tolist(), strict=True):
            level = max(int(-math.log2(max(least, 2.0**-_MAX_LEVEL))), 0)
            offset = round((middle * 2**level - 0.5) * _POSITIONS)
            levels.append(level)
            offsets.append(min(max(offset, 0), (2**level - 1) * _POSITIONS))
        return cls(tuple(levels), tuple(offsets))

    @property
    def n_axes(self) -> int:
        return len(self.levels)

    @property
    def key(self) -> tuple[int, ...]:
        """The whole numbers that stand for this box in a seed key."""
        return self.levels + self.offsets

    @functools.cached_property
    def width(self) -> np.ndarray:
        return 0.5 ** np.array(self.levels)

    @functools.cached_property
    def start(self) -> np.ndarray:
        return self.width * np.array(self.offsets) / _POSITIONS

    def place(self, points: np.ndarray) -> np.ndarray:
        """Take points from the box's own coordinates, 0 to 1, to the cube's."""
        return self.start + self.width * points

    def is_at_edge(self, point: np.ndarray, margin: float) -> bool:
        """Whether a point of the box is near a side that is not a parameter's bound."""
        low = (point < margin) & (self.start > 0)
        high = (point > 1 - margin) & (self.start + self.width < 1)
        return bool((low | high).any())


@functools.cache
def spread_points(n_points: int, n_axes: int) -> np.ndarray:
    """Return Halton points, without the first, which is a corner of the unit cube."""
    return qmc.Halton(n_axes, scramble=False).random(n_points + 1)[1:]


@functools.cache
def trial_points(n_axes: int) -> np.ndarray:
    """Return the points of a box at which a fitted surface is evaluated."""
    side = [1, 257, 41, 13, 7, 5][n_axes]
    indices = np.indices((side,) * n_axes).reshape(n_axes, side**n_axes)
    return indices.T / max(side - 1, 1)
