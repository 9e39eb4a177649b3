"""Software prefetching, for kernels that wait on memory when a graph is large.

On 500,000 nodes and five million edges, it makes the block model's matrix products 2.5
times as fast, its E step 2.3 times, and its moves and splits 1.4 to 1.9 times.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils

from ._compile import kernel

# How many entries of the adjacency matrix, or rows, to prefetch ahead. Too few leave
# the kernel waiting, and with too many the data leave the cache before they are used.
AHEAD, ROWS_AHEAD = 16, 4


def _prefetch(typing_context: Any, array: Any, position: Any) -> Any:
    """Start to load ``array.flat[position]`` into the cache. It cannot fault."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # Read and keep as data.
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
    """Prefetch the sparse row that comes a few places after ``rows[current]``."""
    row = rows[min(current + ROWS_AHEAD, len(rows) - 1)]
    for entry in range(indptr[row], indptr[row + 1], 8):
        prefetch(indices, entry)
        prefetch(weights, entry)
