"""Measure the evidence that a pair of variables is an edge, and give its p-value.

Evidence is a number in [0, 1] that orders the pairs: the size of the correlation or,
if pairs differ in their sample sizes, a rescaled z statistic. It is computed for one
square tile of the correlation matrix at a time, so the whole matrix need not be stored.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import brentq
from scipy.special import erfc, ndtri, stdtr

from ..._stats import fisher_z, fisher_z_pvalue
from ..._stats._tails import ColumnShapes
from ..estimate._tiles import PairMatrix, Tile

# The z statistic is divided by this, at which its p-value underflows to 0.
_LARGEST_Z = 40.0
# Fisher's z test is used if its smallest p-values are right to within this factor.
_FISHER_TOLERANCE = 1.15


@dataclass(frozen=True)
class PairStrength:
    """Evidence that is the absolute value of the correlation.

    With `positive`, a negative correlation has no evidence.
    """

    correlation: PairMatrix
    positive: bool = field(default=False, kw_only=True)

    @property
    def n_pairs(self) -> int:
        return len(self.correlation) * (len(self.correlation) - 1) // 2

    def evidence(self, r: np.ndarray, tile: Tile, floor: float) -> np.ndarray:
        """Return a tile's evidence. Values below `floor` may be returned as 0."""
        return np.maximum(r, 0) if self.positive else np.abs(r)


@dataclass(frozen=True)
class FisherPairTest(PairStrength):
    """Fisher's z test of each correlation, for independent rows.

    With `tails`, each correlation is first reduced to its Gaussian equivalent.
    """

    n_samples: int  # The number of rows, minus the number of conditioning variables.
    tails: ColumnShapes | None = field(default=None, kw_only=True)

    def evidence(self, r: np.ndarray, tile: Tile, floor: float) -> np.ndarray:
        evidence = np.abs(r)
        if self.tails is not None:
            near = np.flatnonzero(evidence >= floor)
            evidence.put(near, self._sizes(r, tile, near, self.n_samples))
        return evidence

    def _sizes(
        self, r: np.ndarray, tile: Tile, near: np.ndarray, n_samples: np.ndarray | int
    ) -> np.ndarray:
        """Return the Gaussian equivalents at the flat positions `near` of a tile."""
        if self.tails is None:
            return np.abs(r.take(near))
        rows, columns = np.divmod(near, r.shape[1])
        ends = rows + tile[0].start, columns + tile[1].start
        return self.tails.gaussian_equivalent(r.take(near), *ends, n_samples)

    def pvalue(self, evidence: np.ndarray) -> np.ndarray:
        return fisher_z_pvalue(evidence, self.n_samples)


@dataclass(frozen=True)
class StudentPairTest(FisherPairTest):
    """Student's t test of each correlation, which is exact for Gaussian rows.

    The null distribution of a rank correlation has heavier tails. It is approximated by
    the beta distribution on ``[-reach, reach]`` that has the variance and kurtosis of
    the permutation distribution. This amounts to a t test of ``r / reach``.
    """

    ranked: bool = False

    def pvalue(self, evidence: np.ndarray) -> np.ndarray:
        n = self.n_samples
        freedom, reach = n - 2.0, 1.0
        if self.ranked:
            kurtosis = 3 * (25 * n**3 - 38 * n**2 - 35 * n + 72) / (25 * (n**3 - n))
            freedom = 3 * (kurtosis - 1) / (3 - kurtosis)
            reach = np.sqrt((freedom + 1) / (n - 1))
        return _student_pvalue(np.minimum(evidence / reach, 1), freedom)


@dataclass(frozen=True)
class UnequalPairTest(FisherPairTest):
    """Fisher's or Student's test with each pair's sample size, ``1 + 1 / variance``."""

    variance: PairMatrix
    student: bool

    def evidence(self, r: np.ndarray, tile: Tile, floor: float) -> np.ndarray:
        # arctanh is slow, so it is computed only for pairs that could reach the floor.
        # They are found from the inequality arctanh(r)^2 <= r^2 / (1 - r^2), whose
        # right side bounds Student's test too.
        variance = self.variance[tile]
        bound = variance * (floor * _LARGEST_Z) ** 2
        near = np.flatnonzero(r * r * (1 + bound) >= bound)
        variance = np.clip(variance.take(near), 1 / (self.n_samples - 1), 0.5)
        size = self._sizes(r, tile, near, 1 + 1 / variance)
        # Equal columns have an infinite z, and infinity times zero would be NaN.
        size = np.minimum(size, 1 - 1e-16)
        if self.student:
            z = -ndtri(_student_pvalue(size, 1 / variance - 1) / 2)
            z[variance == 0.5] = 0
        else:
            z = fisher_z(size) * np.sqrt(1 / variance - 2)
        evidence = np.zeros(r.shape)
        evidence.put(near, np.clip(z / _LARGEST_Z, 0, 1))
        return evidence

    def pvalue(self, evidence: np.ndarray) -> np.ndarray:
        return erfc(evidence * (_LARGEST_Z / np.sqrt(2)))


def _student_pvalue(size: np.ndarray, freedom: np.ndarray | float) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return 2 * stdtr(freedom, -size * np.sqrt(freedom / ((1 - size) * (1 + size))))


def accurate_test(fisher: FisherPairTest, level: float, ranked: bool) -> FisherPairTest:
    """Replace Fisher's z by Student's t if the table has too few rows for it.

    The normal tail is too light: with 40 rows and 150 columns, Bonferroni's
    correction would give a false edge twice as often as it states.
    """
    student = StudentPairTest(
        fisher.correlation, fisher.n_samples, ranked, tails=fisher.tails
    )
    smallest = min(level / fisher.n_pairs, 1e-4)
    exact = student.pvalue(np.array(evidence_at(fisher, smallest)))
    trusted = smallest / _FISHER_TOLERANCE < exact < smallest * _FISHER_TOLERANCE
    return fisher if trusted else student


def evidence_at(test: FisherPairTest, pvalue: float) -> float:
    """Return the evidence at which the test gives this p-value."""
    if test.pvalue(np.array(1.0)) >= pvalue:
        return 1.0
    return brentq(lambda e: test.pvalue(np.array(e)) - pvalue, 0, 1, xtol=1e-15)
