"""Invert, shrink and take determinants of correlation and precision matrices."""

import numpy as np
from scipy.linalg import lapack

# An eigenvalue under this share of the diagonal cannot be told from rounding error.
LEAST_EIGENVALUE = 1e-10


class SingularError(ValueError):
    """The penalty is too weak for any positive-definite solution to be computed."""

    def __init__(
        self,
        message: str = (
            "The correlation matrix is singular (there are more variables than "
            "samples, or some columns are combinations of others), and alpha is 0 or "
            "too near it for a solution to exist. Raise alpha, or use alpha='ebic'."
        ),
    ) -> None:
        super().__init__(message)


def shrink(S: np.ndarray, amount: float) -> np.ndarray:
    """Return S with the entries off its diagonal scaled by ``1 - amount``."""
    shrunk = S * (1 - amount)
    np.fill_diagonal(shrunk, S.diagonal())
    return shrunk


def log_determinant(matrix: np.ndarray) -> float:
    """Return the log determinant, or -inf if the matrix is not positive definite."""
    factor, failed = lapack.dpotrf(matrix.T, clean=False)
    return -np.inf if failed else 2 * float(np.log(factor.diagonal()).sum())


def lower_inverse(matrix: np.ndarray) -> np.ndarray | None:
    """Return the lower triangle of the inverse, if the matrix is positive definite."""
    factor, failed = lapack.dpotrf(matrix.T)
    if failed or not np.isfinite(factor.diagonal()).all():
        return None
    return np.ascontiguousarray(lapack.dpotri(factor, overwrite_c=True)[0].T)


def symmetric_inverse(matrix: np.ndarray) -> np.ndarray | None:
    """Return the inverse, if the matrix is positive definite."""
    lower = lower_inverse(matrix)
    if lower is None:
        return None
    inverse = lower + lower.T
    inverse.flat[:: len(lower) + 1] = lower.diagonal()
    return inverse


def invert(
    matrix: np.ndarray, least_eigenvalue: float = LEAST_EIGENVALUE
) -> np.ndarray:
    """Invert a matrix of about unit diagonal, or raise `SingularError`."""
    inverse = symmetric_inverse(matrix)
    if inverse is None or inverse.diagonal().max() > 1 / least_eigenvalue:
        raise SingularError
    return inverse


def lift_diagonal(precision: np.ndarray) -> np.ndarray:
    """Raise the diagonal of an unconverged iterate until it is positive definite."""
    lowest, highest = np.linalg.eigvalsh(precision)[[0, -1]]
    margin = LEAST_EIGENVALUE * abs(highest)
    if lowest >= margin:
        return precision
    return precision + (2 * abs(lowest) + margin) * np.eye(len(precision))


def make_positive_definite(R: np.ndarray) -> np.ndarray:
    """Raise a correlation matrix's negative eigenvalues, and restore its diagonal."""
    if log_determinant(R) > -np.inf:
        return R
    eigenvalues, vectors = np.linalg.eigh(R)
    vectors *= np.sqrt(np.maximum(eigenvalues, LEAST_EIGENVALUE))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    repaired = vectors @ vectors.T
    np.fill_diagonal(repaired, 1)
    return repaired
