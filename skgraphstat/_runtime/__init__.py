"""The one place for compiling kernels, spawning seeds, joblib and progress bars."""

from ._chunks import WORK_PER_CALL, batches, interruptible_chunks
from ._compile import compile_callback, kernel
from ._errors import errors_about, warn
from ._parallel import parallel_map, progress, single_threaded_blas
from ._random import (
    RandomStateLike,
    as_seed,
    child_seed,
    kernel_rng,
    random_below,
    random_bits,
    random_uniform,
    spawn_seeds,
)

__all__ = [
    "WORK_PER_CALL",
    "RandomStateLike",
    "as_seed",
    "batches",
    "child_seed",
    "compile_callback",
    "errors_about",
    "interruptible_chunks",
    "kernel",
    "kernel_rng",
    "parallel_map",
    "progress",
    "random_below",
    "random_bits",
    "random_uniform",
    "single_threaded_blas",
    "spawn_seeds",
    "warn",
]
