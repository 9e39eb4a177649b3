"""Recognise the codes, such as -99, that surveys use for a missing answer."""

import numpy as np

_USUAL = (9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9999, 99999)
_CODES = np.array([-1, *_USUAL, *(-code for code in _USUAL)], dtype=float)
# A real value falls at the far end of a gap of g steps with a chance of about 1 / g. A
# value counts as a code once the odds against all of its cells doing so exceed this.
_ODDS = 5000


def find_missing_code(
    values: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[int, int] | None:
    """Return a customary code that stands apart in some columns, and one such column.

    `low` and `high` are the columns' extremes. A code stands apart if its gap to the
    column's other values is at least twice the widest step between those. In a wide
    table of counts that happens by chance, but values next to it are then commoner.
    """
    for extremes in (low, high):
        for code in np.intersect1d(extremes, _CODES):
            columns = np.flatnonzero(extremes == code)
            gaps = _relative_gaps(values[:, columns], code)
            columns, gaps = columns[gaps >= 2], gaps[gaps >= 2]
            if (values[:, columns] == code).sum(axis=0) @ np.log(gaps) < np.log(_ODDS):
                continue
            near = ((values >= code - 1) & (values <= code + 1)).any(axis=0)
            if near.sum() < 2 * len(columns):
                return int(code), int(columns[0])
    return None


def _relative_gaps(values: np.ndarray, code: float) -> np.ndarray:
    """Return each column's gap from `code` to its answers, in its widest steps.

    Other codes of similar size, such as 98 beside 99, are not answers.
    """
    similar = _CODES[np.abs(_CODES - code) < abs(code) / 4]
    answers = np.sort(np.where(np.isin(values, similar), np.nan, values), axis=0)
    with np.errstate(over="ignore"):
        step = np.fmax.reduce(np.diff(answers, axis=0), initial=0)
        gap = np.fmin.reduce(np.abs(answers - code))
        return gap / np.where(step > 0, step, np.inf)
