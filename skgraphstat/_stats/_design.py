"""The linear model of a study, and its permutation by Freedman and Lane's method.

The data are regressed on the strata and covariates alone, and the rows of the
residuals are permuted within strata (Winkler and others, 2014). Strata are fixed
effects, which are removed by centring within them. A permutation within strata keeps
residuals centred, so the strata need no columns in any basis, however many they are.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ._resampling import ResamplingDesign

# A column is redundant if the others leave less than this share of its length. It
# allows for columns that were stored in single precision.
RANK_TOLERANCE = 1e-6


@dataclass(frozen=True)
class StudyDesign:
    """Groups or a score, with covariates and strata. `read_design` makes one.

    Attributes
    ----------
    classes : ndarray of shape (n_groups,) or None
        The labels of the groups, or None for a score.
    target : ndarray of shape (n_rows,)
        Each row's position in `classes`, or its score.
    strata : ndarray of shape (n_rows,)
        Codes from 0. Without strata, all are 0.
    covariates : ndarray of shape (n_rows, n_columns)
        Numbers and indicator columns, with no intercept.

    Examples
    --------
    >>> pairs = np.array([0, 0, 1, 1])
    >>> design = StudyDesign(None, np.array([1.0, 2, 3, 4]), pairs, np.empty((4, 0)))
    >>> design.residuals(np.array([[1.0], [3.0], [10.0], [20.0]])).ravel()
    array([-1.,  1., -5.,  5.])
    """

    classes: np.ndarray | None
    target: np.ndarray
    strata: np.ndarray
    covariates: np.ndarray

    @property
    def n_rows(self) -> int:
        return len(self.target)

    @property
    def groups(self) -> np.ndarray:
        """Each row's group. With a score, all rows are in group 0."""
        return np.zeros_like(self.strata) if self.classes is None else self.target

    @property
    def effect_columns(self) -> np.ndarray:
        """The tested columns: the score, or an indicator of each group but one."""
        if self.classes is None:
            return self.target[:, None]
        return np.eye(len(self.classes))[self.target, 1:]

    @cached_property
    def covariate_basis(self) -> np.ndarray:
        """Orthonormal columns that span the covariates, less the strata's means."""
        return self._basis(self.covariates, np.empty((self.n_rows, 0)))

    @cached_property
    def effect_basis(self) -> np.ndarray:
        """Orthonormal columns that span what `y` adds to the strata and covariates.

        If there is one column, it points in the direction of a positive effect.
        """
        return self._basis(self.effect_columns, self.covariate_basis)

    @cached_property
    def basis(self) -> np.ndarray:
        """The effect's basis, followed by the covariates'."""
        return np.hstack([self.effect_basis, self.covariate_basis])

    @property
    def residual_freedom(self) -> int:
        """The residual degrees of freedom of the full model."""
        return self.n_rows - int(self.strata.max()) - 1 - self.basis.shape[1]

    @property
    def leverages(self) -> np.ndarray:
        """The diagonal of the full model's hat matrix."""
        return 1 / np.bincount(self.strata)[self.strata] + (self.basis**2).sum(axis=1)

    def resampling(self, bootstrap: bool = False) -> ResamplingDesign:
        """Return the design that `null_batches` takes."""
        return ResamplingDesign(self.groups, self.strata, bootstrap)

    def take(self, rows: np.ndarray) -> "StudyDesign":
        """Return the design of some rows, unchecked, with its codes renumbered."""
        classes, target = self.classes, self.target[rows]
        if classes is not None:
            present, target = np.unique(target, return_inverse=True)
            classes = classes[present]
        strata = np.unique(self.strata[rows], return_inverse=True)[1]
        return StudyDesign(classes, target, strata, self.covariates[rows])

    def centre(self, data: np.ndarray) -> np.ndarray:
        """Subtract each stratum's mean from the columns of `data`."""
        return data - (self._stratum_averager @ data)[self.strata]

    def residuals(self, data: np.ndarray) -> np.ndarray:
        """Return what the strata and covariates leave of the columns of `data`."""
        centred = self.centre(data)
        centred -= self.covariate_basis @ (self.covariate_basis.T @ centred)
        return centred

    def permuted_basis(self, orders: np.ndarray) -> np.ndarray:
        """Return `basis` for each row order, by basis column, resample and row.

        ``permuted_basis(orders)[:, k] @ data`` is ``basis.T @ data[orders[k]]``, so one
        matrix product fits a whole batch. `orders` must be permutations.
        """
        return self.basis.T[:, np.argsort(orders, axis=1)]

    @cached_property
    def _stratum_averager(self) -> sparse.csr_array:
        shares = 1 / np.bincount(self.strata)[self.strata]
        return sparse.csr_array((shares, (self.strata, np.arange(self.n_rows))))

    def _basis(self, columns: np.ndarray, given: np.ndarray) -> np.ndarray:
        """Return an orthonormal basis of what `columns` add to strata and `given`."""
        columns = columns[:, np.ptp(columns, axis=0) > 0]
        if not columns.size:
            return columns
        columns = columns - columns.mean(axis=0)
        columns /= np.abs(columns).max(axis=0)  # Their squares then cannot overflow.
        rest = self.centre(columns / np.linalg.norm(columns, axis=0))
        rest -= given @ (given.T @ rest)
        vectors, lengths, _ = np.linalg.svd(rest, full_matrices=False)
        vectors = vectors[:, lengths > RANK_TOLERANCE]
        return vectors * np.where(rest[:, 0] @ vectors < 0, -1.0, 1.0)
