"""Ask for a neighbour's row early: on a large graph, waiting for it is the cost."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils

from ._compile import kernel

# Entries of the adjacency matrix, or its rows, between asking for memory and using it.
AHEAD, ROWS_AHEAD = 16, 4


def _prefetch(typing_context: Any, array: Any, position: Any) -> Any:
    """Start to load ``array.flat[position]`` into the cache. It cannot fault."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # read, keep, data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        name = "llvm.prefetch.p0"
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        builder.call(function, [address, *flags])
        return context.get_dummy_value()

    return numba.types.void(array, position), generate


prefetch: Any = numba.extending.intrinsic(_prefetch)
if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
    prefetch = lambda array, position: None  # noqa: E731


@kernel(inner=True, forceinline=True)
def prefetch_row(
    indptr: Any, indices: Any, weights: Any, rows: Any, current: int
) -> None:
    """Ask for the ties of a row that comes soon after ``rows[current]``."""
    row = rows[min(current + ROWS_AHEAD, len(rows) - 1)]
    for entry in range(indptr[row], indptr[row + 1], 8):
        prefetch(indices, entry)
        prefetch(weights, entry)
