"""Operations for kernels that need the internals of numba or llvmlite."""

import inspect
from collections.abc import Callable
from typing import Any

import numba
import numba.extending
from llvmlite import ir
from numba import types

intrinsic: Any = numba.extending.intrinsic  # its stubs keep the typing context


@intrinsic
def as_pointers(_: Any, group: Any) -> Any:
    """Return a tuple with each flat array of numbers replaced by a pointer to its data.

    A pointer needs no test for a negative index. Without this, Monte Carlo ERGM fits
    take 14% to 20% longer, and their kernels take 11% longer to compile.

    Under bounds checking the arrays stay arrays, so that the checks apply. The calling
    kernel must have ``allocates=False``.
    """
    result = pointer_types(group)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = _members(context, builder, args[0], group, result)
        return context.make_tuple(builder, result, values)

    return result(group), generate


def pointer_types(group: Any) -> Any:
    """Return the type that `as_pointers` gives to a tuple of this type."""
    checked = numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
    kinds = [
        types.CPointer(kind.dtype)
        if isinstance(getattr(kind, "dtype", None), types.Number) and not checked
        else kind
        for kind in group
    ]
    return types.BaseTuple.from_types(kinds, getattr(group, "instance_class", None))


def _members(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    """Unpack a tuple, taking the data of each array whose wanted type differs."""
    values = [builder.extract_value(value, k) for k in range(len(given))]
    return [
        item if kind == new else context.make_array(kind)(context, builder, item).data
        for item, kind, new in zip(values, given, wanted, strict=True)
    ]


@intrinsic
def short_loop(_: Any) -> Any:
    """Keep the compiler from vectorising the enclosing loop, which has few iterations.

    Without this, Monte Carlo ERGM fits take 7% to 10% longer, and their kernels take
    14% longer to compile.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        nothing = ir.FunctionType(ir.VoidType(), [])
        builder.asm(nothing, "", "", [], side_effect=True)
        return context.get_dummy_value()

    return types.none(), generate


@intrinsic
def call_address(_: Any, address: Any, arguments: Any) -> Any:
    """Call the C function at an address, which takes arrays as pointers.

    The function returns a double. Because its address is data, a cached kernel can call
    a function that is compiled later, without being compiled again itself. A tuple
    among the arguments is passed as it is.
    """
    kinds = [None if isinstance(kind, types.Array) else kind for kind in arguments]

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = _members(context, builder, args[1], arguments, kinds)
        prototype = ir.FunctionType(ir.DoubleType(), [value.type for value in values])
        return builder.call(builder.inttoptr(args[0], prototype.as_pointer()), values)

    return types.float64(address, arguments), generate


def add_method(cls: type, name: str, method: Callable[..., Any]) -> None:
    """Give a class of named tuples a method that compiled code can call.

    This is for the sake of users' functions, which can then read as they would with
    networkx, and not for speed.
    """

    def select(instance: Any, *arguments: Any) -> Any:
        return method if instance.instance_class is cls else None

    select.__signature__ = inspect.signature(method)  # type: ignore[attr-defined]
    numba.extending.overload_method(types.BaseNamedTuple, name)(select)
