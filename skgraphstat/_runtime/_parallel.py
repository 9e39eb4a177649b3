"""Run tasks through joblib, with a progress bar."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")


def parallel_map(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    *,
    n_jobs: int | None = None,
    verbose: int = 0,
    description: str = "",
) -> list[Result]:
    """Return ``[function(task) for task in tasks]``, computed through joblib.

    Threads are preferred, but ``joblib.parallel_config`` decides, so `function` must
    pickle and must not rely on shared memory. Each of several tasks gets one BLAS
    thread, which also keeps rounding the same for every `n_jobs`. Cut work into tasks,
    and seed them, without regard to `n_jobs`.
    """
    tasks = list(tasks)
    if len(tasks) <= 1:
        return [function(task) for task in progress(tasks, verbose, description)]
    with single_threaded_blas():
        results: Iterable[Result]
        if n_jobs == 1 or effective_n_jobs(n_jobs) == 1:
            results = map(function, tasks)
        else:
            # The multiprocessing backend cannot hand over results as they come.
            backend, _ = get_active_backend(prefer="threads")
            streams = verbose and backend.supports_return_generator
            parallel = Parallel(
                n_jobs=n_jobs,
                prefer="threads",
                return_as="generator" if streams else "list",
                max_nbytes=None,  # a read-only memory map would compile kernels again
            )
            results = parallel(delayed(_run)(function, task) for task in tasks)
        return list(progress(results, verbose, description, total=len(tasks)))


def _run(function: Callable[[Task], Result], task: Task) -> Result:
    with single_threaded_blas():
        return function(task)


def progress(
    steps: Iterable[Task], verbose: int, description: str, total: int | None = None
) -> Iterable[Task]:
    """Wrap `steps` in a progress bar, for a terminal or a notebook, if `verbose`."""
    if not verbose:
        return steps
    from tqdm.auto import tqdm

    return tqdm(steps, desc=description, total=total)


class _BlasCap:
    """The cap is process-wide, so the first thread in sets it and the last lifts it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.limiter: Any = None


_BLAS_CAP = _BlasCap()


@functools.cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that it is found)

    return ThreadpoolController().select(user_api="blas")


@contextlib.contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Cap BLAS at one thread. Safe to nest, and to enter from several threads."""
    with _BLAS_CAP.lock:
        if _BLAS_CAP.holders == 0:
            _BLAS_CAP.limiter = _blas().limit(limits=1)
        _BLAS_CAP.holders += 1
    try:
        yield
    finally:
        with _BLAS_CAP.lock:
            _BLAS_CAP.holders -= 1
            if _BLAS_CAP.holders == 0:
                _BLAS_CAP.limiter.restore_original_limits()
