"""Allow for skewed and heavy-tailed columns in the null distribution of a correlation.

When the rows of one of two columns are permuted, the skewness of their correlation is
about the product of the columns' skewnesses over ``sqrt(n)``. Its kurtosis exceeds that
of Gaussian columns by about the product of their excess kurtoses over ``n``. Both are
large if a few rows decide the correlation, as they do for counts that are mostly zero.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

# Smaller jumps leave a correlation as it is, and would only add rounding error.
_LEAST_JUMP = 1e-3


@dataclass(frozen=True)
class ColumnShapes:
    """The skewness and excess kurtosis of each column."""

    skewness: np.ndarray
    kurtosis: np.ndarray

    @classmethod
    def of(cls, unit: np.ndarray, n_known: Any) -> "ColumnShapes":
        """Measure centred columns of length 1, whose missing cells are 0."""
        squares = unit * unit
        third = np.einsum("ij,ij->j", squares, unit)
        fourth = np.einsum("ij,ij->j", squares, squares)
        return cls(third * np.sqrt(n_known), fourth * n_known - 3)

    def gaussian_equivalent(
        self, r: np.ndarray, first: Any, second: Any, n_samples: Any
    ) -> np.ndarray:
        """Return the size of correlation that is as rare between Gaussian columns.

        `r` holds correlations between the columns at positions `first` and `second`.
        The standardised correlation is taken to be a sum of jumps up and down, whose
        numbers are Poisson. The jumps' size and balance are set by its skewness and
        kurtosis. The signed root of that distribution's deviance is nearly normal.
        """
        skewness = self.skewness[first] * self.skewness[second] / np.sqrt(n_samples)
        kurtosis = self.kurtosis[first] * self.kurtosis[second] / n_samples
        jump = np.maximum(np.sqrt(np.maximum(kurtosis, skewness**2)), _LEAST_JUMP)
        # The short tail of a skewed distribution is treated as a symmetric one's.
        balance = np.maximum(skewness * np.sign(r) / jump, 0)
        scale = jump * np.sqrt(n_samples - 1)
        net = scale * np.abs(r) + balance
        total = np.sqrt(net * net + np.maximum(1 - balance * balance, 0))
        deviance = 2 * (net * np.log((net + total) / (1 + balance)) + 1 - total)
        equivalent = np.sqrt(np.maximum(deviance, 0)) / scale
        return np.where(
            jump > _LEAST_JUMP, np.minimum(equivalent, np.abs(r)), np.abs(r)
        )
