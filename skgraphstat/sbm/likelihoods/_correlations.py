"""The likelihood of a sample correlation matrix whose variables form modules.

Correlations that share a variable have dependent errors, which a model of independent
weights takes for blocks. Here the variables of a module load on one factor, the factors
may be correlated, and the matrix has a Wishart distribution. Its diagonal and its
number of rows are inferred from the other entries, so that their unit does not matter.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, stats
from scipy.special import xlogy

# A factor leaves at least this share of a variable's variance unexplained.
LEAST_UNIQUENESS = 0.005
# Loadings take this many steps. More raise the likelihood by much less than a nat.
LOADING_STEPS = 8
# The bounds on the number of rows. A matrix without noise reaches the upper one.
FEWEST_ROWS, MOST_ROWS = 5, 1e6


def dependence(weights: np.ndarray, labels: np.ndarray) -> float:
    """Return a z-score for the dependence of residuals that share a node.

    In a correlation matrix, the errors of (i, j) and (j, k) have a covariance that is
    proportional to entry (i, k). The score sums such products over all triangles. It
    is about standard normal if the weights are independent, whatever their variances.
    """
    means = _block_means(weights, labels)
    residuals = np.nan_to_num(weights - means)
    squares = residuals**2
    total = np.vdot(residuals @ residuals, means / 2 + residuals / 6)
    variance = np.vdot(squares @ squares, means**2 / 2 + squares / 6)
    return float(total / math.sqrt(variance)) if variance > 1e-12 else 0.0


def as_correlations(weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Give a symmetric matrix a diagonal that makes it positive definite, and rescale.

    The least such diagonal is the true one if there were fewer rows than variables.
    Otherwise it is too small, so the spread of the small eigenvalues is added. An
    unobserved pair takes the mean of its blocks.
    """
    weights = np.where(np.isnan(weights), _block_means(weights, labels), weights)
    eigenvalues = linalg.eigvalsh(weights)
    diagonal = np.median(eigenvalues) - 2 * eigenvalues[0]
    return weights / diagonal + np.eye(len(weights))


def _block_means(weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return for each pair the mean of the observed weights between its blocks."""
    members = np.eye(labels.max() + 1)[labels]
    n_pairs = members.T @ ~np.isnan(weights) @ members - np.diag(members.sum(axis=0))
    sums = members.T @ np.nan_to_num(weights) @ members
    means = (sums / np.maximum(n_pairs, 1))[np.ix_(labels, labels)]
    np.fill_diagonal(means, 0)
    return means


@dataclass(frozen=True)
class FactorModule:
    """One factor, fitted to some variables.

    A *deviance* is minus twice the log-likelihood of one row, less that of unrelated
    variables.
    """

    members: np.ndarray
    uniqueness: np.ndarray  # The variance of each member that the factor leaves.
    coefficients: np.ndarray  # Those of the factor's score, which has variance 1.
    correlations: np.ndarray  # Those of that score with all the variables.
    deviance: float
    equal_deviance: float  # The deviance if all the loadings are equal.

    def log_likelihood(self, n_rows: float) -> float:
        """Return it with the loadings integrated over a fitted normal distribution."""
        n_free = len(self.members) - 1
        gain = n_rows * (self.equal_deviance - self.deviance)
        if gain <= n_free:
            return -n_rows * self.equal_deviance / 2
        return -(n_rows * self.deviance + n_free * (1 + math.log(gain / n_free))) / 2


def fit_module(matrix: np.ndarray, members: np.ndarray) -> FactorModule:
    """Fit one factor with loadings of at least 0, by Lawley's iteration."""
    rows, size = matrix[members], len(members)
    inner = rows[:, members]
    total = max(inner.sum() / size, LEAST_UNIQUENESS)
    rest = max((size - total) / max(size - 1, 1), LEAST_UNIQUENESS)
    equal = math.log(total) + (size - 1) * math.log(rest)
    uniqueness, coefficients, deviance = np.full(size, rest), np.ones(size), equal
    if size > 2 and total > 1:
        free, loadings = uniqueness, np.ones(size)
        for _ in range(LOADING_STEPS):
            scaled = loadings / free
            product = inner @ scaled
            variance = scaled @ product
            eigenvalue = variance / (scaled @ loadings)
            share = max(1 - 1 / eigenvalue, 1e-9)
            loadings = np.maximum(product, 0) * math.sqrt(share / variance)
            free = np.maximum(1 - loadings**2, LEAST_UNIQUENESS)
        scaled = loadings / free
        eigenvalue = scaled @ inner @ scaled / (scaled @ loadings)
        fitted = (np.log(free) + 1 / free - 1).sum()
        fitted += math.log(eigenvalue) + 1 - eigenvalue
        if fitted < equal:
            uniqueness, coefficients, deviance = free, scaled, fitted
    covariances = coefficients @ rows
    spread = math.sqrt(max(covariances[members] @ coefficients, LEAST_UNIQUENESS))
    return FactorModule(
        members,
        uniqueness,
        coefficients / spread,
        covariances / spread,
        deviance,
        equal,
    )


@dataclass(frozen=True)
class FactorModel:
    """A partition of the variables into modules, for a matrix of `n_rows` rows."""

    labels: np.ndarray
    modules: list[FactorModule]
    n_rows: float

    @cached_property
    def correlations(self) -> np.ndarray:
        """The correlation of each module's score with each variable."""
        return np.array([module.correlations for module in self.modules])

    @cached_property
    def between(self) -> np.ndarray:
        """The correlations between the modules' scores."""
        return np.array(
            [self.correlations[:, m.members] @ m.coefficients for m in self.modules]
        )

    @cached_property
    def score(self) -> float:
        """The ICL, less the log-likelihood of unrelated variables."""
        n_rows, n_modules, n_nodes = self.n_rows, len(self.modules), len(self.labels)
        # One more row of unrelated scores keeps their correlations from being singular.
        between = (n_rows * self.between + np.eye(n_modules)) / (n_rows + 1)
        fitted = sum(module.log_likelihood(n_rows) for module in self.modules)
        fitted -= n_rows / 2 * np.linalg.slogdet(between)[1]
        sizes = np.bincount(self.labels)
        penalty = n_modules * (n_modules + 1) / 2 * math.log(n_rows)
        penalty += (n_modules - 1) * math.log(n_nodes)
        return float(fitted + xlogy(sizes, sizes / n_nodes).sum() - penalty / 2)

    @cached_property
    def affinities(self) -> np.ndarray:
        """Roughly the log-probability of each module for each variable."""
        table = np.empty_like(self.correlations)
        for row, module in zip(table, self.modules, strict=True):
            members, own = module.members, module.coefficients
            # A member is compared with the score of the other members.
            r = module.correlations.copy()
            others = np.maximum(1 - 2 * own * r[members] + own**2, 1e-9)
            r[members] = (r[members] - own) / np.sqrt(others)
            z = np.arctanh(r.clip(-0.999, 0.999))
            variance = max(z[members].var(), 1 / self.n_rows)
            row[:] = self.n_rows * np.log(np.cosh(z)) + math.log(len(members))
            row -= ((z - z[members].mean()) ** 2 / variance + math.log(variance)) / 2
        return table

    def least_rows(self, matrix: np.ndarray) -> float:
        """Return a lower 95% confidence bound on the number of rows.

        What the factors leave of the variables is unrelated, so its correlations have a
        variance of 1 over that number. Misfit counts as noise, and lowers the bound.
        """
        n_nodes, n_modules = len(self.labels), len(self.modules)
        n_left = n_nodes - n_modules
        n_fitted = sum(len(m.members) - 1 for m in self.modules if len(m.members) > 2)
        freedom = n_left * (n_left - 1) / 2 - n_fitted
        if freedom < 1:
            return FEWEST_ROWS
        scales, basis = np.empty(n_nodes), np.zeros((n_nodes, n_modules))
        for column, module in zip(basis.T, self.modules, strict=True):
            scales[module.members] = np.sqrt(module.uniqueness)
            column[module.members] = module.coefficients * scales[module.members]
        basis /= np.linalg.norm(basis, axis=0)
        errors = matrix / np.outer(scales, scales) - np.eye(n_nodes)
        errors -= basis @ (basis.T @ errors)
        errors -= (errors @ basis) @ basis.T
        squares = max(np.vdot(errors, errors) / 2, 1e-300)
        bound = stats.chi2.ppf(0.05, freedom) / squares
        return float(np.clip(bound, FEWEST_ROWS, MOST_ROWS))
