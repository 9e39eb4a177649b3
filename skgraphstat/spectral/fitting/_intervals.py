"""Confidence intervals for a model's parameter, by inverting a parametric bootstrap."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

from ...models import Gilbert
from ..simulation._simulator import Purpose
from ._fitter import ModelFitter

# The first value tried lies this factor beyond the end that a constant variance gives.
_OVERSHOOT = 1.2
_MAX_DOUBLINGS = 14


def confidence_interval(
    fitter: ModelFitter,
    sizes: Sequence[tuple[int, int]],
    estimates: np.ndarray,
    level: float,
    n_resamples: int,
    verbose: int,
) -> np.ndarray:
    """Return ``(low, high)`` by parameter, given each graph's size and estimate."""
    n_nodes = [size[0] for size in sizes]
    pooled, weights = fitter.pool(n_nodes, estimates), fitter.weights(n_nodes)
    bounds = fitter.simulator.bounds(max(n_nodes))
    if fitter.by_kl or not fitter.model.settled_by_edges:
        ends = _invert(fitter, sizes, pooled, level, n_resamples, verbose)
    elif isinstance(fitter.model, Gilbert):  # the exact binomial interval
        n_pairs = sum(math.comb(n, 2) for n in n_nodes)
        test = stats.binomtest(sum(size[1] for size in sizes), n_pairs)
        ends = np.array([test.proportion_ci(level)])
    else:
        ends = np.column_stack([pooled, pooled])
    # Real graphs may differ from one another by more than the model's draws do.
    scatter = weights**2 @ (estimates - pooled) ** 2
    scatter = scatter * len(sizes) / max(len(sizes) - 1, 1)
    reach = stats.norm.ppf((1 + level) / 2) * np.sqrt(scatter)
    low = np.minimum(ends[:, 0], pooled - reach)
    high = np.maximum(ends[:, 1], pooled + reach)
    ends = np.array([low, high]).clip(*bounds.T)
    return np.where(fitter.model.integer, ends.round(), ends).T


def _invert(
    fitter: ModelFitter,
    sizes: Sequence[tuple[int, int]],
    pooled: np.ndarray,
    level: float,
    n_resamples: int,
    verbose: int,
) -> np.ndarray:
    """Find the values under which the estimate would be just unusual, on either side.

    Drawing only at the estimate would give an interval of no width for a perfect
    lattice, and too short a one wherever the spread changes with the parameter.
    """
    n_graphs, n_nodes = len(sizes), max(sizes)[0]
    # The bootstrap graphs take their sizes from evenly spaced quantiles of the sizes.
    ordered, parts = sorted(sizes), 2 * n_resamples
    like = [ordered[odd * n_graphs // parts] for odd in range(1, parts, 2)]
    weights = fitter.weights([size[0] for size in like])
    quantile = stats.t.ppf((1 + level) / 2, n_resamples - 1)

    def usual_range(parameter: np.ndarray) -> np.ndarray:
        estimates = fitter.bootstrap(like, parameter, (Purpose.INTERVAL,), verbose)
        mean = pooled + weights @ (estimates - pooled)  # exact if all are equal
        variance = weights**2 @ (estimates - mean) ** 2  # of that mean
        reach = quantile * np.sqrt(variance * (1 + n_resamples / n_graphs))
        return np.array([mean - reach, mean + reach])

    bounds = fitter.simulator.bounds(n_nodes)
    ends, central = bounds.copy(), usual_range(pooled)
    least_step = np.broadcast_to(fitter.model.integer, len(bounds))
    for axis, side in np.ndindex(*bounds.shape):
        sign, trial = 2 * side - 1, pooled.copy()
        room = abs(bounds[axis, side] - pooled[axis])
        # At a parameter `near` from the estimate, the estimate lies `slack` inside the
        # usual range. Double the step until it lies outside, then interpolate.
        near, slack = 0.0, max(sign * (pooled[axis] - central[1 - side, axis]), 0.0)
        step = max(_OVERSHOOT * slack, np.ptp(central[:, axis]) / 4) or room / 2**10
        for _ in range(_MAX_DOUBLINGS):
            if near >= room:
                break
            far = min(max(step, float(least_step[axis])), room)
            trial[axis] = pooled[axis] + sign * far
            left = sign * (pooled[axis] - usual_range(trial)[1 - side, axis])
            if left < 0:
                crossing = near + (far - near) * slack / (slack - left)
                ends[axis, side] = pooled[axis] + sign * crossing
                break
            near, slack, step = far, left, 2 * far
    return ends
