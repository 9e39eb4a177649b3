"""Cut work into consecutive runs, for parallel tasks and for Ctrl-C."""

from collections.abc import Collection

import numpy as np

# The simple operations in one kernel call, which take about a tenth of a second. More
# would delay Ctrl-C, and fewer would spend the time on calls.
WORK_PER_CALL = 1e8


def batches(costs: Collection[float], budget: float) -> list[slice]:
    """Cut items into consecutive runs that each cost about `budget`."""
    runs, start, spent = [], 0, 0.0
    for stop, cost in enumerate(costs, start=1):
        spent += cost
        if spent >= budget or stop == len(costs):
            runs.append(slice(start, stop))
            start, spent = stop, 0.0
    return runs


def interruptible_chunks(n_items: int, work: float | np.ndarray) -> list[slice]:
    """Cut a kernel's pass over `n_items` items into runs, for one call each.

    Python answers Ctrl-C only between kernel calls. `work` estimates the simple
    operations of the whole pass or, as an array, those of each item. The runs depend on
    nothing else, so rounding is the same on every machine.
    """
    if isinstance(work, np.ndarray):
        if work.sum() > WORK_PER_CALL:
            return batches(work, WORK_PER_CALL)
        work = 0.0
    if work <= WORK_PER_CALL:
        return [slice(0, n_items)] if n_items else []
    step = max(1, int(n_items * (WORK_PER_CALL / work)))
    starts = range(0, n_items, step)
    return [slice(start, min(start + step, n_items)) for start in starts]
