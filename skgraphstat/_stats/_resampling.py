"""Null distributions by permutation or the bootstrap, for any statistic.

A resample is a *row order*: ``order[i]`` is the row of the data that takes the place of
row i, while the design (groups, scores, covariates) stays where it is. The observed
data have the order ``0, 1, ..., n - 1``.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.random import Generator, SeedSequence

from .._runtime import batches, child_seed, parallel_map

MAX_RESAMPLES = 10_000_000

Result = TypeVar("Result")


@dataclass(frozen=True)
class ResamplingDesign:
    """Each row's group and stratum, as codes from 0, and how rows are resampled.

    Rows are permuted within their strata or, if `bootstrap`, drawn with replacement
    from all rows, which requires a single stratum. The draws never depend on `groups`.
    """

    groups: np.ndarray
    strata: np.ndarray
    bootstrap: bool = False

    def __post_init__(self) -> None:
        if self.bootstrap and np.ptp(self.strata):
            raise ValueError("The bootstrap pools all rows, so it cannot use strata.")

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1

    def draw_orders(self, n_resamples: int, rng: Generator) -> np.ndarray:
        """Return random row orders, of shape (n_resamples, n_rows)."""
        shape = (n_resamples, len(self.groups))
        if self.bootstrap:
            return rng.integers(len(self.groups), size=shape)
        orders = np.empty(shape, dtype=np.intp)
        places = np.argsort(self.strata, kind="stable")
        orders[:, places] = np.argsort(self.strata + rng.random(shape), axis=1)
        return orders

    def group_counts(self, orders: np.ndarray) -> np.ndarray:
        """Count how often each row falls in each group, by group, resample and row.

        The matrix product of these counts with the data gives every group's sum.
        """
        n_resamples, n_rows = orders.shape
        cells = (self.groups * n_resamples + np.arange(n_resamples)[:, None]) * n_rows
        size = self.n_groups * orders.size
        counts = np.bincount((cells + orders).ravel(), minlength=size)
        return counts.reshape(self.n_groups, *orders.shape).astype(float)


def null_batches(
    statistic: Callable[[np.ndarray], Result],
    design: ResamplingDesign,
    n_resamples: int,
    seed: SeedSequence,
    batch_size: int,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> list[Result]:
    """Return the statistic of each batch of `batch_size` resamples, in order.

    `statistic` takes row orders of shape (n_resamples, n_rows). A batch is one parallel
    task, so it must pickle. All results are kept, so a statistic with many columns
    should reduce them, for example to their maximum or to counts of exceedances. The
    resamples depend on `seed` and `batch_size`, and not on `n_jobs`.

    Examples
    --------
    >>> values = np.array([1, 2, 10, 20])
    >>> pairs = ResamplingDesign(np.array([0, 1, 0, 1]), np.array([0, 0, 1, 1]))
    >>> def first_total(orders):
    ...     return pairs.group_counts(orders)[0] @ values
    >>> null = null_batches(first_total, pairs, 99, SeedSequence(0), batch_size=50)
    >>> np.unique(np.concatenate(null))
    array([11., 12., 21., 22.])
    """
    evaluate = partial(_evaluate_batch, statistic, design.draw_orders, seed)
    runs = batches([1] * n_resamples, batch_size)
    return parallel_map(
        evaluate, runs, n_jobs=n_jobs, verbose=verbose, description="Resamples"
    )


def flip_batches(
    statistic: Callable[[np.ndarray], Result],
    n_rows: int,
    n_resamples: int,
    seed: SeedSequence,
    batch_size: int,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> list[Result]:
    """Act as `null_batches`, but give `statistic` a random sign for each row.

    Permutations assume that the rows' errors are exchangeable. Sign flips assume
    instead that they are symmetric, and allow each row its own variance.
    """
    evaluate = partial(_evaluate_batch, statistic, partial(_draw_signs, n_rows), seed)
    runs = batches([1] * n_resamples, batch_size)
    return parallel_map(
        evaluate, runs, n_jobs=n_jobs, verbose=verbose, description="Sign flips"
    )


def _draw_signs(n_rows: int, n_resamples: int, rng: Generator) -> np.ndarray:
    return rng.choice([-1.0, 1.0], size=(n_resamples, n_rows))


def _evaluate_batch(
    statistic: Callable[[np.ndarray], Result],
    draw: Callable[[int, Generator], np.ndarray],
    seed: SeedSequence,
    run: slice,
) -> Result:
    rng = np.random.default_rng(child_seed(seed, run.start))
    return statistic(draw(run.stop - run.start, rng))
