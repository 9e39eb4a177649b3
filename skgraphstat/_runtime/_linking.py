"""Compile an inner kernel only as a part of the kernels that call it.

numba optimises every function and makes machine code of it, and then does both again in
each caller, because callers are linked with their own copy. No machine code of an inner
kernel alone is ever run, so that work is wasted. It takes a fifth of the time that an
ERGM or the graphical lasso needs to compile.
"""

from functools import partial
from typing import Any

from numba.core.compiler import Compiler


class InnerCompiler(Compiler):
    """numba's compiler, but it leaves the code unoptimised for the callers to link."""

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        library = target.codegen().create_library("inner kernel")
        library.enable_object_caching()
        # A numba that lacks these private names compiles in its usual way.
        if hasattr(library, "_shared_module") and hasattr(library, "_final_module"):
            library._optimize_final_module = partial(_keep_for_linking, library)
        super().__init__(typing, target, library, *rest)


def _keep_for_linking(library: Any) -> None:
    """Copy the code for the callers, and keep the original from being compiled."""
    library._shared_module = library._final_module.clone()
    for function in library._shared_module.functions:
        if not function.is_declaration and function.linkage.name == "external":
            function.linkage = "linkonce_odr"  # several callees may bring the same one
    for function in library._final_module.functions:
        if not function.is_declaration:
            function.linkage = "available_externally"
