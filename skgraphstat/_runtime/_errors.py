"""Say which graph, subject, file or term an error is about."""

import contextlib
from collections.abc import Iterator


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
