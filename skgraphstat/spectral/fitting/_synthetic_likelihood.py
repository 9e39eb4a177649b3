"""A synthetic likelihood: the distribution of a model's summaries, fitted to draws."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from ..simulation._box import trial_points
from ..simulation._summaries import resolution

_TAIL = 12.0  # most degrees of freedom of Student's t: summaries are not quite normal
_BEND = 2.5  # residuals this many times the noise are the polynomial's own error
_SHRINKAGE = (
    40.0  # correlations shrink by this over (draws squared), so few draws serve
)


def _design(points: np.ndarray, degree: int) -> np.ndarray:
    """Return the monomials of the points' centred coordinates, up to `degree`."""
    axes = (points - 0.5).T
    terms = itertools.chain.from_iterable(
        itertools.combinations_with_replacement(axes, power)
        for power in range(degree + 1)
    )
    return np.column_stack(
        [math.prod(term, start=np.ones(len(points))) for term in terms]
    )


@dataclass(frozen=True)
class SyntheticLikelihood:
    """Summaries as polynomials of the parameter within one box, plus Student-t noise.

    `whitener` is the inverse Cholesky factor of the noise's covariance. It is lower
    triangular and the edge count comes first, so the other whitened summaries are
    those given the edge count.
    """

    degree: int
    coefficients: np.ndarray
    slopes: np.ndarray
    whitener: np.ndarray
    deviations: np.ndarray
    bent: np.ndarray  # by summary: whether the polynomial is too stiff to follow it
    n_draws: int
    dof: float
    edge_range: tuple[float, float]
    means: np.ndarray  # at the trial points

    @classmethod
    def fit(
        cls, n_nodes: int, points: np.ndarray, summaries: np.ndarray
    ) -> "SyntheticLikelihood":
        n_draws, n_axes = points.shape
        degree = 3 if n_axes == 1 and n_draws >= 12 else 2
        while math.comb(n_axes + degree, degree) > n_draws / 2:
            degree -= 1
        design = _design(points, degree)
        coefficients = np.linalg.lstsq(design, summaries, rcond=1e-9)[0]
        slopes = np.linalg.lstsq(_design(points, 1), summaries, rcond=1e-9)[0][1:]
        residuals = summaries - design @ coefficients
        dof = n_draws - design.shape[1]
        covariance = residuals.T @ residuals / dof * (1 + design.shape[1] / n_draws)

        floors = resolution(n_nodes, summaries[:, 0].mean())
        # Where the parameter fixes the edge count, that must be broad enough to be met
        # at some trial point.
        floors[0] += np.abs(slopes[:, 0]).sum() / len(trial_points(n_axes)) ** (
            1 / max(n_axes, 1)
        )
        loading = np.diag(covariance) * (1e-3 + _SHRINKAGE / dof**2) + floors**2
        covariance += np.diag(loading)
        return cls(
            degree,
            coefficients,
            slopes,
            np.linalg.inv(np.linalg.cholesky(covariance)),
            np.sqrt(np.diag(covariance)),
            residuals.std(axis=0) > _BEND * (_local_noise(points, summaries) + floors),
            n_draws,
            min(max(dof - len(floors), 4.0), _TAIL),
            (summaries[:, 0].min(), summaries[:, 0].max()),
            _design(trial_points(n_axes), degree) @ coefficients,
        )

    def scores(self, summaries: np.ndarray) -> np.ndarray:
        """Return the whitened residuals at each trial point."""
        return (summaries - self.means) @ self.whitener.T

    def match(self, summaries: np.ndarray, moment: int | None) -> int:
        """Return the trial point nearest in one summary, or in all for None."""
        if moment is None:
            return int((self.scores(summaries) ** 2).sum(axis=1).argmin())
        return int(np.abs(summaries[moment] - self.means[:, moment]).argmin())

    def stderr(self, moment: int | None) -> np.ndarray:
        """Return the standard error of `match`, in widths of the box."""
        if moment is None:
            gradient = self.slopes @ self.whitener.T
        else:
            gradient = self.slopes[:, [moment]] / self.deviations[moment]
        information = gradient @ gradient.T + np.eye(len(gradient))
        return np.sqrt(np.diag(np.linalg.inv(information)))

    def suffices(self, moment: int | None) -> bool:
        """Whether all summaries beat one by no more than overfitting explains."""
        allowance = 1 + 3 * len(self.deviations) / self.n_draws
        return bool((self.stderr(moment) < allowance * self.stderr(None)).all())

    def log_densities(self, summaries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return, by trial point, that of the edge count and of the rest given it."""
        squares, scales = self.scores(summaries) ** 2, np.log(np.diag(self.whitener))
        return (
            scales[0] + _student(squares[:, 0], 1, self.dof),
            scales[1:].sum()
            + _student(squares[:, 1:].sum(axis=1), len(scales) - 1, self.dof),
        )


def _local_noise(points: np.ndarray, summaries: np.ndarray) -> np.ndarray | float:
    """Estimate noise robustly, from how far draws lie off their neighbours' line."""
    if points.shape[1] != 1:
        return math.inf
    order = points[:, 0].argsort(kind="stable")
    x, y = points[order], summaries[order]
    share = (x[1:-1] - x[:-2]) / np.maximum(x[2:] - x[:-2], 1e-300)
    offsets = y[1:-1] - (1 - share) * y[:-2] - share * y[2:]
    return (
        np.median(np.abs(offsets) / np.sqrt(1 + share**2 + (1 - share) ** 2), axis=0)
        / 0.67
    )


def _student(distances: np.ndarray, n_axes: int, dof: float) -> np.ndarray:
    """Return the log density of a spherical Student's t, at squared distances."""
    power = (dof + n_axes) / 2
    constant = gammaln(power) - gammaln(dof / 2) - n_axes / 2 * math.log(dof * math.pi)
    return constant - power * np.log1p(distances / dof)
