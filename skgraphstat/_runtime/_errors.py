"""Say what an error is about, and which of the user's lines a warning is for."""

import contextlib
import sys
import warnings
from collections.abc import Iterator
from types import FrameType

# The packages whose frames can stand between a user's call and one of our warnings.
_INTERMEDIATE = ("skgraphstat", "sklearn", "joblib", "functools", "contextlib")


@contextlib.contextmanager
def errors_about(subject: str) -> Iterator[None]:
    """Open the message of a ValueError or TypeError with `subject`.

    The error keeps its class and its traceback. A message that already opens with the
    subject is left as it is.
    """
    try:
        yield
    except (TypeError, ValueError) as error:
        if not str(error).startswith(subject):
            error.args = (f"{subject}: {error}",)
        raise


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the user's own line, however deep in the package this is called.

    Python shows a message only once for each line, so a warning that is attributed to
    a line of a library would be hidden the next time that it applies.
    """
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in _INTERMEDIATE:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
