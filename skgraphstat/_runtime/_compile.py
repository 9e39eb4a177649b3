"""Compile numba kernels on first use, and cache them on disk where that is possible."""

import contextlib
import functools
import gc
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, cast

import numba
from numba.extending import is_jitted

from ._linking import InnerCompiler


def kernel(
    function: Callable[..., Any] | None = None,
    /,
    *,
    inner: bool = False,
    allocates: bool = True,
    **options: Any,
) -> Any:
    """Decorate a numba kernel: ``@kernel`` or ``@kernel(fastmath=True)``.

    Kernels release the GIL and divide as numpy does. Nothing is compiled or written
    until the first call. Other `options` go to :func:`numba.njit`.

    With ``inner=True`` only other kernels may call this one, so it is compiled only
    as a part of them, and without the wrapper that Python would need.

    With ``allocates=False`` the kernel may not create arrays, and numba does not count
    references to those that it is given. The graphical lasso then compiles in a quarter
    less time, and runs up to 7% faster (3% in geometric mean over its benchmark).
    """
    if function is None:
        return functools.partial(kernel, inner=inner, allocates=allocates, **options)
    defaults: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
        "no_cpython_wrapper": inner,
    }
    if inner:
        defaults["pipeline_class"] = InnerCompiler
    if not allocates:
        defaults["_nrt"] = False
    dispatcher = cast(Any, numba.njit(**(defaults | options))(function))
    if dispatcher is function:  # NUMBA_DISABLE_JIT
        return dispatcher
    compile_signature = dispatcher.compile

    # numba's own cache=True creates folders at import, and raises there if it cannot.
    # So the dispatcher's compile method is replaced by one that turns caching on first.
    def compile_first(signature: Any) -> Any:
        with _versioned(dispatcher.py_func), contextlib.suppress(RuntimeError):
            dispatcher.enable_caching()
        dispatcher.compile = compile_signature
        with _without_garbage_collection():
            return compile_signature(signature)

    dispatcher.compile = compile_first
    return dispatcher


def compile_callback(function: Any, signature: Any, *, cache: bool = True) -> Any:
    """Compile a plain function now, to a C callback that has an ``address``.

    Keep the result alive for as long as its address is in use.
    """
    if cache:
        with _versioned(function), contextlib.suppress(RuntimeError):
            return numba.cfunc(signature, cache=True, error_model="numpy")(function)
    return numba.cfunc(signature, error_model="numpy")(function)


@contextlib.contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Pause Python's cycle collector, which takes a tenth of the time of compiling."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextlib.contextmanager
def _versioned(function: Any) -> Iterator[None]:
    """Name a function's cache after the other files whose kernels it calls.

    numba watches only the function's own file, and ignores its bounds-checking
    switch, so it would otherwise go on loading stale code.
    """
    files = _source_files(function, set()) - {function.__code__.co_filename}
    checksum = int(bool(numba.config.BOUNDSCHECK))  # type: ignore[attr-defined]
    for path in map(Path, sorted(files)):
        if path.is_file():
            checksum = zlib.crc32(path.read_bytes(), checksum)
    name = function.__qualname__
    function.__qualname__ = f"{name}_{checksum:x}"
    try:
        yield
    finally:
        function.__qualname__ = name


def _source_files(function: Any, seen: set[Any]) -> set[str]:
    seen.add(function)
    files = {function.__code__.co_filename}
    for name in function.__code__.co_names:
        callee: Any = function.__globals__.get(name)
        if is_jitted(callee) and callee.py_func not in seen:
            files |= _source_files(callee.py_func, seen)
    return files
