"""A synthetic likelihood: the distribution of a model's summaries, fitted to draws."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.special import gammaln

from ..simulation._box import trial_points
from ..simulation._summaries import resolution

# The most degrees of freedom of Student's t, since summaries are not quite normal.
_MAX_DOF = 12.0
# Residuals that are this many times the local noise show a lack of fit.
_LACK_OF_FIT = 2.5
# Correlations shrink by this over the squared number of draws, so few draws suffice.
_SHRINKAGE = 40.0
_NORMAL_MAD = 0.67  # the median absolute deviation of a standard normal variable


def _design(points: np.ndarray, degree: int) -> np.ndarray:
    """Return the monomials of the points' centred coordinates, up to `degree`."""
    axes = (points - 0.5).T
    terms = itertools.chain.from_iterable(
        itertools.combinations_with_replacement(axes, power)
        for power in range(degree + 1)
    )
    ones = np.ones(len(points))
    return np.column_stack([math.prod(term, start=ones) for term in terms])


@dataclass(frozen=True)
class SyntheticLikelihood:
    """Summaries as polynomials of the parameter within one box, plus Student-t noise.

    `whitener` is the inverse Cholesky factor of the noise's covariance. It is lower
    triangular and the edge count comes first, so the other whitened summaries are
    those given the edge count.
    """

    slopes: np.ndarray
    whitener: np.ndarray
    deviations: np.ndarray
    lack_of_fit: np.ndarray  # for each summary, whether the polynomial is too stiff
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
        # If the parameter determines the edge count, that count needs enough variance
        # to be matched at one of the trial points.
        points_per_axis = len(trial_points(n_axes)) ** (1 / max(n_axes, 1))
        floors[0] += np.abs(slopes[:, 0]).sum() / points_per_axis
        loading = np.diag(covariance) * (1e-3 + _SHRINKAGE / dof**2) + floors**2
        covariance += np.diag(loading)
        noise = _local_noise(points, summaries) + floors
        return cls(
            slopes,
            np.linalg.inv(np.linalg.cholesky(covariance)),
            np.sqrt(np.diag(covariance)),
            residuals.std(axis=0) > _LACK_OF_FIT * noise,
            n_draws,
            min(max(dof - len(floors), 4.0), _MAX_DOF),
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

    def fits_badly(self, moment: int | None) -> bool:
        """Whether the polynomial cannot follow one summary, or for None most."""
        flags = self.lack_of_fit
        return bool(flags.mean() >= 0.5 if moment is None else flags[moment])

    def suffices(self, moment: int | None) -> bool:
        """Whether using all summaries gains no more than overfitting would explain."""
        allowance = 1 + 3 * len(self.deviations) / self.n_draws
        return bool((self.stderr(moment) < allowance * self.stderr(None)).all())

    def log_densities(self, summaries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the log densities of the edge count, and of the rest given it."""
        squares, scales = self.scores(summaries) ** 2, np.log(np.diag(self.whitener))
        rest = _student(squares[:, 1:].sum(axis=1), len(scales) - 1, self.dof)
        return scales[0] + _student(squares[:, 0], 1, self.dof), scales[1:].sum() + rest


def _local_noise(points: np.ndarray, summaries: np.ndarray) -> np.ndarray | float:
    """Return a robust standard deviation of each summary that needs no polynomial.

    It comes from how far each draw lies off the plane through its nearest neighbours.
    """
    n_draws, n_axes = points.shape
    if not n_axes:
        return math.inf
    near = KDTree(points).query(points, min(n_axes + 2, n_draws))[1][:, 1:]
    planes = np.insert(points[near] - points[:, None], 0, 1.0, axis=2)
    # The ridge is for neighbours that coincide, as whole-number parameters do.
    gram = planes.swapaxes(1, 2) @ planes + 1e-12 * np.eye(n_axes + 1)
    weights = np.einsum("dka,da->dk", planes, np.linalg.inv(gram)[:, 0])
    offsets = summaries - np.einsum("dk,dks->ds", weights, summaries[near])
    offsets /= np.sqrt(1 + (weights**2).sum(axis=1, keepdims=True))
    return np.median(np.abs(offsets), axis=0) / _NORMAL_MAD


def _student(distances: np.ndarray, n_axes: int, dof: float) -> np.ndarray:
    """Return the log density of a spherical Student's t, at squared distances."""
    power = (dof + n_axes) / 2
    constant = gammaln(power) - gammaln(dof / 2) - n_axes / 2 * math.log(dof * math.pi)
    return constant - power * np.log1p(distances / dof)
