"""Check the arguments of terms, and interpret them as R's ergm does."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

MAX_COLUMNS = 1000  # statistics in a model


@dataclass(frozen=True)
class I:  # noqa: E742
    """Levels given by value, as with R's ``I()``; bare numbers are positions.

    Parameters
    ----------
    values : list
        The levels.

    Examples
    --------
    >>> from skgraphstat.ergm.terms import I, nodefactor
    >>> nodefactor("Grade", levels=I([7, 8]))
    nodefactor('Grade', levels=I(values=[7, 8]))
    """

    values: Any


def label(value: Any) -> str:
    """Write a value as R does in a coefficient's name."""
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    return f"{value:.15g}" if isinstance(value, float | np.floating) else str(value)


def choose(labels: list[str], levels: Any) -> list[int]:
    """Return the positions that ergm's ``levels=`` argument picks among `labels`."""
    if levels is None or levels is True:
        return list(range(len(labels)))
    given = levels.values if isinstance(levels, I) else levels
    if isinstance(given, range):
        check_width(len(given))
    values = (
        list(given) if isinstance(given, list | tuple | range | np.ndarray) else [given]
    )
    if isinstance(levels, I) or any(isinstance(x, str) for x in values):
        position = {text: k for k, text in enumerate(labels)}
        for text in map(label, values):
            if text not in position:
                raise ValueError(f"there is no level {text!r}. {nearest(text, labels)}")
        return list(dict.fromkeys(position[label(x)] for x in values))
    if all(isinstance(x, bool | np.bool_) for x in values):
        if len(values) == len(labels):
            return [k for k, keep in enumerate(values) if keep]
    elif all(isinstance(x, Real) and abs(x) in range(len(labels) + 1) for x in values):
        if min(values) > 0:
            return list(dict.fromkeys(int(x) - 1 for x in values))
        if max(values) <= 0:
            return [k for k in range(len(labels)) if -(k + 1) not in values]
    raise ValueError(
        f"{given!r} does not pick among the {len(labels)} levels {labels[:8]}. As in "
        "R, numbers are positions from 1, and negative ones drop; to give the values, "
        "write levels=I(c(...)) or quote them."
    )


def places(kept: list[int], size: int) -> np.ndarray:
    """Return the place of each of `size` positions in `kept`, or -1."""
    check_width(len(kept))
    slots = np.full(size, -1, dtype=np.int64)
    slots[kept] = np.arange(len(kept))
    return slots


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise ValueError(
            f"{n_columns:,} statistics are past the limit of {MAX_COLUMNS:,}. Merge "
            "levels, or use nodecov or absdiff for an attribute that is a number."
        )


def nearest(name: str, options: Iterable[Any]) -> str:
    """Return a sentence that suggests the closest options; empty if there are none."""
    texts = [str(option) for option in options][:10_000]
    folded = {text.casefold(): text for text in texts}
    close = difflib.get_close_matches(name.casefold()[:100], folded)
    if close:
        return f"Did you mean {' or '.join(repr(folded[text]) for text in close)}?"
    return f"The choices are: {', '.join(texts[:60])}." if texts else ""


def as_list(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        return value.ravel().tolist()
    if isinstance(value, Sequence) and not isinstance(value, str):
        check_width(len(value))
        return list(value)
    return [value]


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and value == value


def as_counts(name: str, value: Any, least: int) -> np.ndarray:
    """Return one or more whole numbers as an array."""
    values = as_list(value)
    if not values or not all(
        is_number(x) and least <= x < 2**31 and x == int(x) for x in values
    ):
        raise ValueError(
            f"{name} must be whole numbers from {least}, such as 2 or 2:4."
        )
    return np.array(values, dtype=np.int64)


def as_numbers(name: str, value: Any, names: list[str]) -> np.ndarray:
    values = as_list(value)
    if len(values) != len(names) or not all(map(is_number, values)):
        raise ValueError(f"{name} must hold one number for each of {names}.")
    return np.array(values, dtype=float)


def as_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be TRUE or FALSE; got {value!r}.")
    return bool(value)
