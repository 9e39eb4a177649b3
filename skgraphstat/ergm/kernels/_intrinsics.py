"""The few machine operations that the kernels need and numba does not spell."""

from typing import Any

import numba
import numba.extending
from llvmlite import ir
from numba import types

from ..._runtime import kernel

# A kernel that only other kernels call: it needs no wrapper for Python.
helper = kernel(no_cpython_wrapper=True, forceinline=True)
intrinsic: Any = numba.extending.intrinsic  # its stubs keep the typing context


@intrinsic
def pointer(_: Any, array: Any) -> Any:
    """Return a pointer to a flat array's data, or the array under bounds checking.

    Pointers need no reference counts or tests for negative indices, which makes the
    sampler quicker both to compile and to run.
    """
    checked = numba.config.BOUNDSCHECK  # type: ignore[attr-defined]

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if checked:
            context.nrt.incref(builder, array, args[0])
            return args[0]
        return context.make_array(array)(context, builder, args[0]).data

    return (array if checked else types.CPointer(array.dtype))(array), generate


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """Return the number of set bits of a 64-bit word."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(word), generate


@intrinsic
def short_loop(_: Any) -> Any:
    """Mark a loop of a few rounds, which vector instructions would only slow down."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        nothing = ir.FunctionType(ir.VoidType(), [])
        builder.asm(nothing, "", "", [], side_effect=True)
        return context.get_dummy_value()

    return types.none(), generate


@intrinsic
def call_address(_: Any, address: Any, arguments: Any) -> Any:
    """Call a C function that returns a double, passing arrays as pointers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = []
        for index, kind in enumerate(arguments):
            value = builder.extract_value(args[1], index)
            if isinstance(kind, types.Array):
                value = context.make_array(kind)(context, builder, value).data
            values.append(value)
        prototype = ir.FunctionType(ir.DoubleType(), [value.type for value in values])
        return builder.call(builder.inttoptr(args[0], prototype.as_pointer()), values)

    return types.float64(address, arguments), generate
