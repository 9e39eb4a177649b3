"""Stochastic Lanczos quadrature: a large matrix's spectrum from sparse products.

For a probe z of random signs, z' f(A) z estimates the trace of f(A). Lanczos's method
turns that into a Gauss quadrature rule, whose points and masses stand in for the
eigenvalues. A block of probes runs as one long vector, and so gives one rule.
"""

import math
import zlib
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.linalg import eigh_tridiagonal
from scipy.linalg.blas import saxpy, sdot
from sklearn.exceptions import ConvergenceWarning

from ..._runtime import warn
from ._grid import DensityGrid
from ._spectrum import Bandwidth, Spectrum, silverman

MAX_STEPS = 4000  # A rule's time and memory grow as the square of the steps.
_FIRST_STEPS = 24
_GROWTH = 1.3  # The steps grow by this factor between checks for convergence.
_BLOCK_ENTRIES = 2**20  # Nodes times probes in one block, which makes 4 MB a vector.
# A typical graph needs nodes * probes * tol**2 to reach this value. A difficult one
# may get up to _MAX_TOP_UP times as many probes.
_FIRST_ENTRIES, _MAX_TOP_UP = 60.0, 12
_QUARTILE_SLACK = 0.2  # A quartile may be off by this share of one point's mass.
# If almost exactly half the eigenvalues are equal, the quartiles lie at the edge of a
# gap, and no number of steps makes them converge. So they are not checked beyond this
# many. The density is still accurate for the bandwidth that was found.
_MAX_QUARTILE_STEPS = 700
_CELL_POINTS = 8  # To find quartiles, each point's mass is spread over this many.
# Rough seconds: of a step, for each probe and matrix entry or node; and of a rule, for
# each step squared. A clock would make the choice of solver depend on the machine.
_ENTRY_SECONDS, _NODE_SECONDS, _RULE_SECONDS = 4e-10, 3e-9, 1e-7

Rule = tuple[np.ndarray, np.ndarray]


class OverBudgetError(Exception):
    """Quadrature cannot reach its tolerance in the time that it was given."""


@dataclass
class _TimeBudget:
    """The estimated seconds that are left, and those that one step takes."""

    left: float
    step: float

    def spend(self, n_steps: int, n_points: int) -> None:
        """Pay in advance for some steps, and for a rule of `n_points`."""
        self.left -= n_steps * self.step + _RULE_SECONDS * n_points**2
        if self.left < 0:
            raise OverBudgetError

    def give_up(self, message: str) -> None:
        """Hand over to the exact solver if there is one, and otherwise warn."""
        if math.isfinite(self.left):
            raise OverBudgetError
        warn(message, ConvergenceWarning)


class _LanczosRun:
    """Lanczos's three-term recurrence, in single precision, on one block of probes."""

    def __init__(
        self,
        matrix: sparse.csr_array,
        chosen: np.ndarray,
        n_probes: int,
        rng: Generator,
        budget: _TimeBudget,
    ) -> None:
        signs = rng.integers(2, size=(len(chosen), n_probes), dtype=np.int8) * 2 - 1
        self.vector = (signs * chosen[:, None]).astype(np.float32).ravel()
        self.vector /= math.sqrt(chosen.sum() * n_probes)
        self.previous = np.zeros_like(self.vector)
        self.matrix, self.budget = matrix, budget
        self.diagonal: list[float] = []
        self.beside = [0.0]
        self.exhausted = False

    def rule(self, n_steps: int) -> Rule:
        """Run on to `n_steps`, and return the points and their masses."""
        self.budget.spend(n_steps - len(self.diagonal), n_steps)
        while len(self.diagonal) < n_steps and not self.exhausted:
            probes = self.vector.reshape(self.matrix.shape[0], -1)
            product = (self.matrix @ probes).ravel()
            saxpy(self.previous, product, a=-self.beside[-1])
            self.diagonal.append(float(sdot(product, self.vector)))
            saxpy(self.vector, product, a=-self.diagonal[-1])
            self.beside.append(math.sqrt(sdot(product, product)))
            self.exhausted = self.beside[-1] < 1e-6 * max(self.beside)
            product /= self.beside[-1] or 1.0
            self.previous, self.vector = self.vector, product
        if len(self.diagonal) == 1:
            return np.array(self.diagonal), np.ones(1)
        points, vectors = eigh_tridiagonal(self.diagonal, self.beside[1:-1])
        return points, vectors[0] ** 2


@dataclass(frozen=True)
class _RuleAssembler:
    """Joins rules for the large components to the eigenvalues of the small ones."""

    known: np.ndarray
    n_nodes: int
    mean: float
    deviation: float
    unit: float

    def _join(self, rules: list[Rule]) -> Rule:
        share = (1 - len(self.known) / self.n_nodes) / len(rules)
        values = np.concatenate([self.known, *(self.unit * p for p, _ in rules)])
        known_masses = np.full(len(self.known), 1 / self.n_nodes)
        masses = np.concatenate([known_masses, *(share * m for _, m in rules)])
        order = np.argsort(values, kind="stable")
        return values[order], masses[order]

    def spectrum(
        self, rules: list[Rule], slack: float = 0.0, error: float = 0.0
    ) -> Spectrum:
        """Return the whole spectrum, with its quartiles moved outward by `slack`.

        `error` is as in `_absolute_deviation`.
        """
        values, masses = self._join([_spread(rule) for rule in rules])
        shares = [0.25 - slack, 0.5, 0.75 + slack]
        lower, median, upper = values[np.searchsorted(masses.cumsum(), shares)]
        absolute = self._absolute_deviation(values, masses, median, error)
        spreads = upper - lower, absolute, values[-1] - values[0]
        bandwidth = float(silverman(self.n_nodes, self.deviation, *spreads))
        return Spectrum(*self._join(rules), bandwidth)

    def _absolute_deviation(
        self, values: np.ndarray, masses: np.ndarray, median: float, error: float
    ) -> float:
        """Return the mean distance from the median, plus `error` times its spread.

        Probes weigh a few far eigenvalues poorly. The variance is known exactly, and
        removes most of that error as a control variate.
        """
        distances, squares = abs(values - median), (values - self.mean) ** 2
        variance = self.deviation**2 * (1 - 1 / self.n_nodes)
        (own, shared), (_, control) = np.cov(
            distances / self.deviation, squares / variance, aweights=masses, ddof=0
        )
        slope = shared / max(control, 1e-12)
        correction = slope * (1 - masses @ squares / variance)
        spread = math.sqrt(max(own - slope * shared, 0.0))
        return masses @ distances + self.deviation * (correction + error * spread)

    def bandwidth_gap(
        self, rules: list[Rule], bandwidth: Bandwidth, slack: float, error: float = 0.0
    ) -> float:
        """Return how much an error in Silverman's rule would change the density."""
        wide, narrow = (self.spectrum(rules, s * slack, s * error) for s in (1, -1))
        return _gap(wide, narrow, bandwidth)


def _smooth_part(masses: np.ndarray) -> np.ndarray:
    """Cap each mass at its neighbours'. Any excess is a repeated eigenvalue."""
    near = np.pad(masses, 2)  # two a side, as two points may share one eigenvalue
    sides = np.minimum(near[:-4], near[1:-3]), np.minimum(near[3:-1], near[4:])
    return np.minimum(masses, np.maximum(*sides))


def _spread(rule: Rule) -> Rule:
    """Spread the smooth part of each point's mass as far as halfway to the next."""
    points, masses = rule
    if len(points) < 3:
        return rule
    smooth = _smooth_part(masses)
    offsets = (np.arange(_CELL_POINTS) + 0.5) / _CELL_POINTS - 0.5
    ranks = np.arange(len(points))
    cells = np.interp((ranks[:, None] + offsets).ravel(), ranks, points)
    spread = np.repeat(smooth / _CELL_POINTS, _CELL_POINTS)
    return np.concatenate([points, cells]), np.concatenate([masses - smooth, spread])


def _gap(first: Spectrum, second: Spectrum, bandwidth: Bandwidth) -> float:
    """Return the L1 distance of two densities, or twice their entropies' if larger."""
    grid = DensityGrid.covering([first, second], [bandwidth])
    a, b = grid.densities([first, second], bandwidth)
    entropy_gap = abs(grid.entropy(a) - grid.entropy(b))
    return float(np.maximum(grid.integral(abs(a - b)), 2 * entropy_gap))


def _noise(spectrum: Spectrum, bandwidth: Bandwidth) -> float:
    """Return a high value of `_gap` from the truth, times sqrt(nodes * probes).

    A probe's estimate of the mean of f over the eigenvalues has variance
    2 Var(f) / n at most. Here f is the kernel at each point, or the log density.
    """
    grid = DensityGrid.covering([spectrum], [bandwidth])
    (density,) = grid.densities([spectrum], bandwidth)
    expected_l1 = 0.6 * grid.integral(np.sqrt(density / bandwidth(spectrum)))
    surprise = np.log(density + grid.tiny) + grid.entropy(density)
    entropy_deviation = math.sqrt(2 * grid.integral(density * surprise**2))
    return max(2.5 * expected_l1, 2 * 3 * entropy_deviation)


def approximate_spectrum(
    matrix: sparse.csr_array,
    chosen: np.ndarray,
    known: np.ndarray,
    bandwidth: Bandwidth,
    tol: float,
    seed: tuple[int, ...],
    seconds: float,
) -> Spectrum:
    """Return a spectrum whose density is within `tol` in L1, and entropy within half.

    `chosen` marks the nodes of the components to probe, and `known` holds the other
    components' eigenvalues. The probes depend on `seed` and on the matrix, but not on
    its unit. If `seconds` is finite and not enough, `OverBudgetError` is raised.
    """
    n_nodes, n_chosen = len(chosen), int(chosen.sum())
    unit = float(max(matrix.data.max(), -matrix.data.min()))
    mean = matrix.trace() / n_nodes
    variance = (matrix.data @ matrix.data - n_nodes * mean**2) / (n_nodes - 1)
    assembly = _RuleAssembler(known, n_nodes, mean, math.sqrt(variance), unit)
    entries = (matrix.data / unit).astype(np.float32)
    matrix = sparse.csr_array((entries, matrix.indices, matrix.indptr), matrix.shape)
    n_probes = math.ceil(min(_FIRST_ENTRIES / tol**2, _BLOCK_ENTRIES) / n_nodes)
    step = n_probes * (_ENTRY_SECONDS * matrix.nnz + _NODE_SECONDS * n_nodes)
    budget = _TimeBudget(seconds, step)
    content = [zlib.crc32(part.data) for part in (matrix.indices, entries)]
    rng = np.random.default_rng([*seed, *content])

    first = _LanczosRun(matrix, chosen, n_probes, rng, budget)
    rule, n_steps = _converge(first, assembly, bandwidth, tol)
    rules = [rule]
    most_blocks = _MAX_TOP_UP * _FIRST_ENTRIES / tol**2 / (n_nodes * n_probes)
    while True:
        spectrum = assembly.spectrum(rules)
        error = math.sqrt(n_chosen / (n_probes * len(rules))) / n_nodes
        gap = assembly.bandwidth_gap(rules, bandwidth, error / 2, 1.5 * error)
        if math.hypot(error * _noise(spectrum, bandwidth), gap) <= tol:
            return spectrum
        if len(rules) >= most_blocks:
            if gap > 2 * tol:  # The gap spans an error in both directions.
                budget.give_up(
                    "Lanczos quadrature cannot place the quartiles of a spectrum, as "
                    "when almost exactly half its eigenvalues are equal, so the "
                    "bandwidth is uncertain. Pass a number as the bandwidth."
                )
            return spectrum
        rules.append(_LanczosRun(matrix, chosen, n_probes, rng, budget).rule(n_steps))


def _converge(
    recurrence: _LanczosRun, assembly: _RuleAssembler, bandwidth: Bandwidth, tol: float
) -> tuple[Rule, int]:
    """Take steps until the density stops changing; return the rule and their number.

    About spectral range / bandwidth steps always suffice. Far fewer do if the range is
    set by a few outliers, as with hubs, since a rule spends few points on a gap.
    """
    n_steps = _FIRST_STEPS
    before = assembly.spectrum([recurrence.rule(n_steps)])
    while True:
        nominal = (before.values[-1] - before.values[0]) / bandwidth(before)
        wanted = max(_GROWTH * n_steps, min(nominal / 4, 4 * n_steps))
        n_steps = min(int(wanted), MAX_STEPS)
        rule = recurrence.rule(n_steps)
        after = assembly.spectrum([rule])
        change = _gap(before, after, bandwidth)
        if change < tol / 3 and n_steps < _MAX_QUARTILE_STEPS:
            # Are the points also close enough to place the quartiles?
            shares = rule[1].cumsum()
            middle = _smooth_part(rule[1])[(shares > 0.15) & (shares - rule[1] < 0.85)]
            slack = min(_QUARTILE_SLACK * float(np.median(middle)), 0.2)
            change = max(change, assembly.bandwidth_gap([rule], bandwidth, slack) / 3)
        if recurrence.exhausted or change < tol / 3:
            return rule, n_steps
        if n_steps == MAX_STEPS:
            recurrence.budget.give_up(
                f"The spectral density did not converge in {MAX_STEPS} Lanczos steps: "
                f"it last changed by {change:.2g}, against tol={tol}. Use a larger "
                'bandwidth, or solver="exact".'
            )
            return rule, n_steps
        before = after
