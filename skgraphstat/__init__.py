"""Statistical inference on graphs, as scikit-learn estimators."""

import ast
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .edges import *  # noqa: F403
    from .ergm import *  # noqa: F403
    from .graph import *  # noqa: F403
    from .networks import *  # noqa: F403
    from .sbm import *  # noqa: F403
    from .spectral import *  # noqa: F403

__version__ = "0.2.0.dev0"

# The public names of these folders can be imported from the package itself.
_FAMILIES = ("edges", "ergm", "graph", "networks", "sbm", "spectral")
_FOLDERS = (*_FAMILIES, "datasets", "models", "plotting")


def _public_names(folder: str) -> list[str]:
    """Read a folder's ``__all__ = [...]`` from its source, without importing it.

    A folder is imported when one of its names is first used, so that a user of one
    family of methods does not wait for the others. Names that a folder adds with
    ``__all__ += [...]`` are imported from that folder only.
    """
    source = (Path(__file__).parent / folder / "__init__.py").read_bytes()
    return next(
        ast.literal_eval(statement.value)
        for statement in ast.parse(source).body
        if isinstance(statement, ast.Assign)
        and ast.unparse(statement.targets[0]) == "__all__"
    )


_FOLDER_OF = {name: folder for folder in _FAMILIES for name in _public_names(folder)}

__all__ = sorted(_FOLDER_OF)


def __getattr__(name: str) -> Any:
    if name in _FOLDERS:
        return import_module(f".{name}", __name__)
    if name in _FOLDER_OF:
        return getattr(import_module(f".{_FOLDER_OF[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_FOLDERS, *_FOLDER_OF, "__version__"])
