"""The joint graphical lasso's problem, and its optimality conditions."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..._runtime import interruptible_chunks
from .._linalg import log_determinant, lower_inverse
from ._kernels import PATTERN, minimise_pairs

# Applying the proximal operator to one entry takes about this many operations.
_ENTRY_WORK = 30


@dataclass(frozen=True)
class JointProblem:
    """The groups' correlation matrices and weights, and a penalty of `_kernels`."""

    S: np.ndarray
    weights: np.ndarray
    kind: int
    alpha: float = 0.0
    coupling: float = 0.0
    pattern: np.ndarray = field(default_factory=partial(np.empty, (0, 0, 0), np.int8))

    @property
    def penalty(self) -> tuple[int, float, float, np.ndarray]:
        """The penalty, as the kernels take it."""
        return self.kind, float(self.alpha), float(self.coupling), self.pattern

    def at(self, alpha: float, coupling: float) -> "JointProblem":
        """Return the problem with other penalties."""
        return replace(self, alpha=alpha, coupling=coupling)

    def restrict(self, variables: np.ndarray) -> "JointProblem":
        """Return the problem of some variables."""
        pattern = self.pattern
        if self.kind == PATTERN:
            pattern = take_variables(pattern, variables)
        return replace(self, S=take_variables(self.S, variables), pattern=pattern)

    def pair_scratch(self) -> np.ndarray:
        """Return the space in which the kernels minimise over one pair."""
        return np.ones((7, len(self.S)))

    def proximal(self, centre: np.ndarray, rho: float = 1.0) -> np.ndarray:
        """Minimise the penalty plus ``rho sum(weight |T - centre|^2) / 2`` over T.

        Only the lower triangle of `centre` is read.
        """
        out, pair = np.zeros(self.S.shape), self.pair_scratch()
        pair[0] = rho * self.weights
        for run in interruptible_chunks(self.S.shape[1], _ENTRY_WORK * out.size):
            minimise_pairs(centre, self.penalty, out, run.start, run.stop, pair)
        return out

    def deviances(self, precisions: np.ndarray) -> np.ndarray:
        """Return each group's ``trace(S T) - log det(T)``."""
        parts = zip(self.S, precisions, strict=True)
        return np.array([np.vdot(S, T) - log_determinant(T) for S, T in parts])

    def violation(self, precisions: np.ndarray) -> float:
        """Return how far a proximal gradient step of length 1 moves any entry.

        This is 0 only at the optimum, and is on the scale of correlations. It is
        infinite unless every matrix is positive definite.
        """
        ahead = precisions - self.S
        for matrix, precision in zip(ahead, precisions, strict=True):
            inverse = lower_inverse(precision)
            if inverse is None:
                return np.inf
            matrix += inverse
        step = self.proximal(ahead)
        step -= precisions
        return float(max(step.max(), -step.min()))


@dataclass(frozen=True)
class JointSolution:
    """Positive-definite precision matrices, and estimates of their inverses.

    The estimates are the solver's dual variables, and serve as a warm start.
    """

    precisions: np.ndarray
    duals: np.ndarray
    n_iter: int
    converged: bool


def take_variables(matrices: np.ndarray, variables: np.ndarray) -> np.ndarray:
    """Return some rows and the same columns of each matrix."""
    if len(variables) == matrices.shape[1]:
        return matrices
    return matrices.take(variables, axis=1).take(variables, axis=2)
