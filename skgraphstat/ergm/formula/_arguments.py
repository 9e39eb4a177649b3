"""Check the arguments of terms, and interpret them as R's ergm does."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

MAX_COLUMNS = 1000  # statistics in a model
_MAX_LISTED = 8  # names that a message gives in full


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


@dataclass(frozen=True, repr=False)
class LevelsBySize:
    """The `count` levels that have the most nodes, or the fewest.

    ``LARGEST`` and ``SMALLEST`` pick one level, ``LARGEST(2)`` picks two, and a minus
    sign picks all the others. Of two equal levels, the later counts as the larger.

    Examples
    --------
    >>> from skgraphstat.ergm import LARGEST, nodefactor
    >>> nodefactor("Race", levels=-LARGEST)
    nodefactor('Race', levels=-LARGEST(1))
    """

    largest: bool
    count: int = 1
    dropped: bool = False

    def __call__(self, count: int) -> "LevelsBySize":
        return replace(self, count=int(as_counts("count", count, 1)[0]))

    def __neg__(self) -> "LevelsBySize":
        return replace(self, dropped=not self.dropped)

    def __repr__(self) -> str:
        name = "LARGEST" if self.largest else "SMALLEST"
        return f"{'-' * self.dropped}{name}({self.count})"

    def positions(self, sizes: np.ndarray) -> list[int]:
        """Return the choice as R's positions, given the size of each level."""
        order = np.argsort(sizes, kind="stable") + 1
        picked = order[-self.count :] if self.largest else order[: self.count]
        return (np.sort(picked) * (-1 if self.dropped else 1)).tolist()


LARGEST, SMALLEST = LevelsBySize(True), LevelsBySize(False)


class _DefaultLevels(int):
    """The default of ``levels=-1``. Unlike a -1 that is given, it yields to `base`."""

    def __reduce__(self) -> str:
        return "ALL_BUT_FIRST"  # a copy is then the default itself


ALL_BUT_FIRST = _DefaultLevels(-1)


def levels_or_base(levels: Any, base: Any) -> Any:
    """Return `levels` if given, and otherwise what ergm's older `base` leaves."""
    if base is None or not (levels is None or isinstance(levels, _DefaultLevels)):
        return levels
    if not all(map(is_number, as_list(base))):
        raise ValueError("base must be positions from 1. For labels, use levels.")
    return [-position for position in as_list(base) if position] or True


def levels_or_keep(levels: Any, keep: Any) -> Any:
    return keep if levels is None else levels


def label(value: Any) -> str:
    """Write a value as R does in a coefficient's name."""
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float | np.floating):
        return f"{value + 0.0:.15g}".replace("inf", "Inf")  # adding zero turns -0 to 0
    return str(value)


def factorize(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return codes and labels, in category order or else sorted, numbers first."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = pd.factorize(column, sort=True)
        return codes, [label(value) for value in values]
    try:
        codes, values = pd.factorize(column.to_numpy())
    except TypeError:
        raise ValueError(f"{column.name!r} must hold one value per node.") from None
    labels = [label(value) for value in values]
    keys = [
        (0, float(value), "") if isinstance(value, Real) else (1, 0.0, text.casefold())
        for value, text in zip(values, labels, strict=True)
    ]
    order = sorted(range(len(keys)), key=lambda k: (keys[k], labels[k].swapcase()))
    merged = list(dict.fromkeys(labels[k] for k in order))  # 1 and "1" are one level
    position = {text: k for k, text in enumerate(merged)}
    return np.array([position[text] for text in labels], dtype=np.int64)[codes], merged


def choose(labels: list[str], levels: Any) -> list[int]:
    """Return the positions that ergm's ``levels=`` argument picks among `labels`."""
    if levels is None or levels is True:
        return list(range(len(labels)))
    given = levels.values if isinstance(levels, I) else levels
    values = as_list(given)
    if isinstance(levels, I) or any(isinstance(x, str) for x in values):
        position = {text: k for k, text in enumerate(labels)}
        for text in map(label, values):
            if text not in position:
                raise ValueError(f"there is no level {text!r}. {nearest(text, labels)}")
        return list(dict.fromkeys(position[label(x)] for x in values))
    if all(isinstance(x, bool | np.bool_) for x in values):
        if 0 < len(values) <= len(labels):  # as in R, a short list is recycled
            return np.flatnonzero(np.resize(values, len(labels))).tolist()
    elif all(isinstance(x, Real) and abs(x) in range(len(labels) + 1) for x in values):
        if min(values) > 0:
            return list(dict.fromkeys(int(x) - 1 for x in values))
        if max(values) <= 0 and min(values) < 0:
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


def abridged(values: np.ndarray) -> str:
    """Return a list for a message, with the middle of a long one left out."""
    items = [repr(value) for value in values.tolist()]
    if len(items) > _MAX_LISTED:
        n_shown = _MAX_LISTED // 2
        items[n_shown:-1] = [f"{len(items) - n_shown - 1:,} more"]
    return f"[{', '.join(items)}]"


def as_list(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray | pd.Series | pd.Index):
        return np.ravel(value, order="F").tolist()  # R lists a matrix by its columns
    if isinstance(value, range):
        check_width(len(value))
    if isinstance(value, Sequence) and not isinstance(value, str):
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
    check_width(len(values))
    return np.array(values, dtype=np.int64)


def as_numbers(name: str, value: Any, names: list[str]) -> np.ndarray:
    values = as_list(value)
    if len(values) != len(names) or not all(map(is_number, values)):
        raise ValueError(f"{name} must hold one number for each of {names}.")
    return np.array(values, dtype=float)


def as_offsets(name: str, value: Any, names: list[str]) -> np.ndarray:
    """Return a coefficient for each name. A single number stands for all."""
    values = as_list(value)
    is_single = len(values) == 1 and len(names) > 1
    return as_numbers(name, values * len(names) if is_single else values, names)


def as_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be TRUE or FALSE; got {value!r}.")
    return bool(value)
