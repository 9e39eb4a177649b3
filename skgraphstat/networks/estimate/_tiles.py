"""Matrices with an entry for each pair of variables, computed a tile at a time.

A table of 200,000 columns has too many pairs to store a number for each.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

# The side of a tile, which is small enough for a few tiles to fit in the CPU's cache.
TILE = 384

Tile = tuple[slice, slice]
WHOLE: Tile = slice(None), slice(None)


class PairMatrix(Protocol):
    """A square array, or an object that computes the same tiles."""

    def __len__(self) -> int: ...

    def __getitem__(self, tile: Tile, /) -> np.ndarray: ...


@dataclass(frozen=True)
class InnerProducts:
    """The matrix ``vectors @ vectors.T``."""

    vectors: np.ndarray

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, tile: Tile) -> np.ndarray:
        return self.vectors[tile[0]] @ self.vectors[tile[1]].T


@dataclass(frozen=True)
class PairwiseCorrelations:
    """Each pair's correlation on the rows where both are known.

    `vectors` has a row of length 1 for each variable, and is 0 where `known` is 0. A
    pair has a correlation of 0 if either variable is constant on their common rows.
    """

    vectors: np.ndarray
    known: np.ndarray

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, tile: Tile) -> np.ndarray:
        x, y = (self.vectors[side] for side in tile)
        has_x, has_y = (self.known[side] for side in tile)
        n = np.maximum(has_x @ has_y.T, 1)
        sum_x, sum_y = x @ has_y.T, has_x @ y.T
        squares_x = (x * x) @ has_y.T - sum_x**2 / n
        squares_y = has_x @ (y * y).T - sum_y**2 / n
        varying = np.minimum(squares_x, squares_y) > 1e-14
        scale = np.sqrt(np.where(varying, squares_x * squares_y, np.inf))
        return np.clip((x @ y.T - sum_x * sum_y / n) / scale, -1, 1)


@dataclass(frozen=True)
class IncompleteVariances:
    """The null variance of each pair's correlation on its common rows.

    For a time series, `serial` has the variances that `n_rows` complete rows give.
    """

    counts: PairMatrix
    serial: PairMatrix | None
    n_rows: int

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, tile: Tile) -> np.ndarray:
        variance = 1 / np.maximum(self.counts[tile] - 1, 1)
        if self.serial is not None:
            variance *= np.maximum(self.serial[tile] * (self.n_rows - 1), 1)
        return variance


def dense_correlations(correlations: PairMatrix) -> np.ndarray:
    """Return all the correlations as one symmetric array with a unit diagonal."""
    if isinstance(correlations, np.ndarray):
        return correlations
    matrix = np.empty((len(correlations),) * 2)
    for top in range(0, len(matrix), TILE):
        rows, onward = slice(top, top + TILE), slice(top, None)
        strip = np.clip(correlations[rows, onward], -1, 1)
        square = strip[:, :TILE]
        square[:] = (square + square.T) / 2
        matrix[rows, onward], matrix[onward, rows] = strip, strip.T
    np.fill_diagonal(matrix, 1)
    return matrix
