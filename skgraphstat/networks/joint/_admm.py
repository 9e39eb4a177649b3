"""Solve an ill-conditioned joint graphical lasso, on which coordinate descent is slow.

This is the alternating direction method of multipliers (ADMM) of Danaher, Wang and
Witten (2014), written as the Douglas-Rachford iteration on one array. It runs in
stages, each of which takes steps with Anderson's acceleration, checks the optimality
conditions and balances the step size.
"""

import numpy as np

from .._linalg import lift_diagonal
from ._problem import JointProblem, JointSolution

# The steps in a stage. A new stage adapts the step size, but loses the acceleration.
_STAGE = 20
# Anderson's acceleration combines this many steps, and stores two arrays for each.
_MEMORY = 10
# The step size keeps the relative dual residual this many times the primal one. Much
# more is slow on singular matrices, and much less is slow on near copies of a variable.
_DUAL_TO_PRIMAL = 10
_TINY = 1e-300


def solve_by_admm(
    problem: JointProblem, start: JointSolution, goal: float, max_iter: int
) -> JointSolution:
    """Continue from `start` until the violation is at most `goal`."""
    S = problem.S
    sparse, duals, n_iter = start.precisions, start.duals, start.n_iter
    rho = float(np.einsum("kii->ki", sparse).mean()) ** -1
    while n_iter < max_iter:
        point, accelerator = sparse + (duals - S) / rho, _Anderson(S.size)
        for _ in range(min(_STAGE, max_iter - n_iter)):
            previous, sparse = sparse, problem.proximal(point, rho)
            multiplier = point - sparse
            residual = _likelihood_step(sparse - multiplier - S / rho, rho) - sparse
            point = accelerator.advance(point, residual)
            n_iter += 1
        duals = S + rho * multiplier
        if problem.violation(sparse) <= goal:
            return JointSolution(sparse, duals, n_iter, True)
        primal = _norm(residual) / max(_norm(sparse), _TINY)
        dual = _norm(sparse - previous) / max(_norm(multiplier), _TINY)
        balance = np.sqrt(_DUAL_TO_PRIMAL * primal / max(dual, _TINY))
        rho = float(np.clip(rho * np.clip(balance, 0.2, 5), 1e-20, 1e10))
    lifted = np.array([lift_diagonal(precision) for precision in sparse])
    return JointSolution(lifted, duals, n_iter, False)


def _norm(array: np.ndarray) -> float:
    return float(np.linalg.norm(array))


def _likelihood_step(centre: np.ndarray, rho: float) -> np.ndarray:
    """Minimise ``rho |T - centre|^2 / 2 - log det(T)`` for each matrix."""
    values, vectors = np.linalg.eigh(centre)
    larger = (np.abs(values) + np.hypot(values, 2 / np.sqrt(rho))) / 2
    vectors *= np.sqrt(np.where(values > 0, larger, 1 / (rho * larger)))[:, None, :]
    return vectors @ vectors.transpose(0, 2, 1)


class _Anderson:
    """Anderson's acceleration of ``point += residual``, restarted when it does harm."""

    def __init__(self, size: int) -> None:
        self.moves, self.changes = np.empty((2, _MEMORY, size))
        self.products = np.empty((_MEMORY, _MEMORY))
        self.n_steps = 0
        self.last: tuple[np.ndarray, np.ndarray, float] | None = None

    def advance(self, point: np.ndarray, residual: np.ndarray) -> np.ndarray:
        """Return the mixture of recent steps whose residual is predicted least."""
        plain, size = point + residual, _norm(residual)
        last, self.last = self.last, (plain, residual, size)
        if last is None:
            return plain
        if self.n_steps and size > 2 * last[2]:
            self.last, self.n_steps = None, 0
            return last[0]
        slot, n = self.n_steps % _MEMORY, min(self.n_steps + 1, _MEMORY)
        self.n_steps += 1
        self.moves[slot] = (plain - last[0]).ravel()
        self.changes[slot] = (residual - last[1]).ravel()
        products = self.products[:n, :n]
        products[slot] = products[:, slot] = self.changes[:n] @ self.changes[slot]
        ridge = (1e-8 * (products.trace() + size**2) + _TINY) * np.eye(n)
        shares = np.linalg.solve(products + ridge, self.changes[:n] @ residual.ravel())
        return plain - (shares @ self.moves[:n]).reshape(point.shape)
