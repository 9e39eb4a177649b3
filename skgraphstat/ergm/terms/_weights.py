"""Weights on counts of neighbours or partners, which define most dependent terms."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import comb

from ..._base import check_number
from ..._runtime import warn
from ..formula._arguments import as_flag, label
from ._attributes import TermData
from ._base import Term

MAX_WEIGHTS = 50_000_000  # entries of one term's table
MAX_DECAY = 20.0  # by then the weights are the counts themselves
_STEP = 1e-5  # of the central difference: balances rounding against curvature


def check_table(n_entries: int, remedy: str) -> None:
    if n_entries > MAX_WEIGHTS:
        raise ValueError(
            f"it needs {n_entries:,} weights, which is past the limit of "
            f"{MAX_WEIGHTS:,}. On a graph of this size, {remedy}."
        )


def possible_counts(data: TermData, width: int = 1, times: int = 1) -> np.ndarray:
    """Return every count that a table of weights must cover, as a column."""
    size = times * int(data.network.sizes.max()) + 1
    check_table(size * width, "ask for fewer counts")
    return np.arange(size)[:, None]


def indicators(data: TermData, values: np.ndarray) -> np.ndarray:
    return (possible_counts(data, len(values)) == values).astype(float)


def binomials(data: TermData, sizes: np.ndarray) -> np.ndarray:
    return np.minimum(np.round(comb(possible_counts(data, len(sizes)), sizes)), 1e300)


def ranges(data: TermData, starts: np.ndarray, stops: Any) -> np.ndarray:
    counts = possible_counts(data, len(starts))
    return ((starts <= counts) & (counts < stops)).astype(float)


def running_sum(steps: np.ndarray) -> np.ndarray:
    """Return the cumulative sums of the steps, starting from zero."""
    return np.concatenate([np.zeros((1, 1)), np.cumsum(steps[:-1], axis=0)])


class DecayingTerm(Term):
    """A term whose weights have a parameter, which is either fixed or estimated."""

    decay: Any = None
    fixed: Any = None
    bounds: ClassVar[tuple[float, float]] = (0.0, MAX_DECAY)
    start: ClassVar[float] = 0.5
    decay_name: ClassVar[str] = "decay"

    def weights(self, counts: np.ndarray, decay: float) -> np.ndarray:
        """Return ``exp(a) * (1 - (1 - exp(-a)) ** d)``, as a numerically stable sum."""
        return running_sum((-np.expm1(-decay)) ** counts)

    def at_decay(self, decay: float) -> Term:
        return self.altered(decay=float(decay), fixed=False)

    def table(self, data: TermData) -> tuple[np.ndarray, float | None]:
        """Return the weights, beside their derivative if the decay is estimated."""
        if self.fixed is None and self.decay is not None:
            name, given = self.term_name, label(self.decay)
            warn(
                f"As in ergm, {name}({given}) estimates the {self.decay_name}. Write "
                f"{name}({given}, fixed=TRUE) to fix it, or add fixed=FALSE to "
                "estimate it without this warning."
            )
        fixed = self.fixed is not None and as_flag("fixed", self.fixed)
        if fixed and self.decay is None:
            raise ValueError(
                f"fixed=TRUE needs the {self.decay_name} to fix, as in "
                f"{self.term_name}({label(self.start)}, fixed=TRUE)."
            )
        decay = self.start if self.decay is None else self.decay
        low, high = self.bounds
        check_number(self.decay_name, decay, low, np.inf if fixed else high)
        counts, decay = possible_counts(data), float(decay)
        weights = self.weights(counts, decay)
        if fixed:
            return weights, None
        rise = self.weights(counts, decay + _STEP) - self.weights(counts, decay - _STEP)
        return np.hstack([weights, rise / (2 * _STEP)]), decay

    def names(self, fixed_stem: str, curved_stem: str) -> list[str]:
        if self.fixed:
            return [f"{fixed_stem}.{label(self.decay)}"]
        return [curved_stem, f"{curved_stem}.{self.decay_name}"]
