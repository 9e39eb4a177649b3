"""What people leave in a file that would parse, but to the wrong graph."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ..convert._assemble import warn
from ._delimited import (
    MISSING,
    NUMBER,
    TextRow,
    column,
    counts_up,
    is_numeric,
    typed_ids,
)
from ._headers import shape

# A value is out of place among at least this many others for each of its kind.
ODDS = 10
NOT_IDS = {text.lower() for text in MISSING} - {"na"} | {"inf", "infinity", "none"}
# Arrows between the ends, the rule of a Markdown table, and the start of a tuple.
DECORATION = re.compile(r"[-–—<>=:→↔]+|\([^)]*|\[[^]]*")  # noqa: RUF001


def checked_ids(ids: pd.Index) -> pd.Index:
    """Type the ids, and refuse those that an open quote or a spreadsheet spoilt."""
    for text in ids.tolist():
        if "\n" in text:
            raise ValueError(
                f"The id {text[:40]!r} runs over several lines. Close every quote."
            )
        if "E+" in text and re.fullmatch(r"\d[.,]\d{1,5}E\+\d\d", text):
            raise ValueError(
                f"The id {text!r} has been rounded by a spreadsheet, so nodes may have "
                "merged. Export the ids again, formatted as text."
            )
    return typed_ids(ids)


def unlisted_ids(ids: pd.Index) -> pd.Index:
    """Like `checked_ids`, with more doubt, since no roster vouches for these."""
    labels = checked_ids(ids)
    if labels.dtype.kind == "i":
        return labels
    texts = labels.tolist()
    words = [text for text in texts if not (text.isdigit() and text.isascii())]
    if words and ODDS * len(words) <= len(texts) - len(words):
        for text in words:
            if text.lower() in NOT_IDS or not (text.isalnum() and text.isascii()):
                raise ValueError(
                    f"The ids are numbers, but for {text!r}. Correct or remove its row "
                    "or, if it is a node, list the nodes in nodes=."
                )
        warn(f"The ids are numbers, but for {words[:3]}, so all are read as text.")
    for text in filter(DECORATION.fullmatch, words):
        raise ValueError(
            f"{text!r} does not look like a node. Leave only a separator between an "
            "edge's ends or, if it is a node, list the nodes in nodes=."
        )
    _warn_of_spellings(words, "The edge list", "nodes")
    marked = [text for text in words if text[:1] in "#%"]
    if 0 < len(marked) <= len(words) // 2:
        for text in sorted({text[1:] for text in marked}.intersection(words))[:1]:
            raise ValueError(
                f"The id {text!r} also occurs after # or %. Put a space after a mark "
                "that starts a comment or, if both are nodes, list them in nodes=."
            )
    return labels


def has_fractions(values: list[str]) -> bool:
    """Tell whether these are measurements: numbers, and mostly not whole ones."""
    if not is_numeric(values):
        return False
    return typed_ids(pd.Index(values)).dtype.kind != "i" and (
        2 * sum("." in value or "," in value for value in values) > len(values)
    )


def refuse_measurements(body: list[TextRow], ends: Sequence[int]) -> None:
    for end in ends:
        if has_fractions(values := column(body, end)):
            raise ValueError(
                f"Column {end + 1} holds numbers such as {values[0]!r}, which do not "
                "look like node ids. Name an edge list's ends source and target in a "
                "header, or give a matrix the same labels on both sides."
            )


def refuse_row_numbers(body: list[TextRow], source: int, n_others: int) -> None:
    """Refuse to take for an end what may only count the rows."""
    values = column(body, source)
    if n_others >= 2 and len(values) >= ODDS and counts_up(values):
        raise ValueError(
            f"Column {source + 1} counts the rows, so it may not hold node ids. Name "
            "the ends source and target in a header."
        )


def refuse_stray_rows(
    table: pd.DataFrame, ids: Sequence[int], name_row: Callable[[int], str]
) -> None:
    """Refuse a repeated header, and a last row of totals or a note."""
    columns = [table.iloc[:, i] for i in ids]
    if not columns or not len(table) or columns[0].dtype.kind != "O":
        return
    texts = [values.to_numpy(dtype=object) for values in columns]
    repeats = np.flatnonzero(texts[0] == columns[0].name)
    for row in repeats[texts[-1][repeats] == columns[-1].name][:1]:
        raise ValueError(f"{name_row(int(row))} repeats the header. Remove it.")
    last = texts[0][-1]
    if re.fullmatch(
        r"(?i)\W*((grand )?totals?|sum|(source|note)s?: .*)\W*", str(last)
    ) and (sum((values == last).sum() for values in texts) == 1):
        raise ValueError(
            f"{name_row(len(table) - 1)} starts with {last!r}, like a sum or a note. "
            "Remove it or, if that is a node, move the row up."
        )


def refuse_footnote(roster: pd.DataFrame, name_row: Callable[[int], str]) -> None:
    """Refuse a last line of prose, which would become an isolated node."""
    if min(roster.shape) < 2 or roster.iloc[-1, 1:].notna().any():
        return
    *others, last = map(str, roster.iloc[-1000:, 0])
    if shape(last) not in map(shape, others):
        raise ValueError(
            f"{name_row(len(roster) - 1)} holds only {last[:40]!r}, like a note. "
            "Remove it or, if that is a node, move the row up."
        )


def warn_of_typos(values: pd.Series) -> None:
    """Warn of a word among numbers, and of one category spelt in two ways."""
    if values.dtype.kind != "O":
        return
    counts = values.value_counts()
    words = [text for text in counts.index if not NUMBER.fullmatch(str(text))]
    spaced = all(NUMBER.fullmatch("".join(str(text).split())) for text in words)
    if words and (spaced or 3 * counts[words].sum() <= counts.sum()):
        warn(f"The column {values.name!r} is read as text because of {words[0]!r}.")
    else:
        texts = list(map(str, counts.index))
        _warn_of_spellings(texts, f"The column {values.name!r}", "values")


def _warn_of_spellings(texts: list[str], holder: str, things: str) -> None:
    """Warn of two texts that differ only in case, spaces or a final full stop."""
    seen: dict[str, str] = {}
    for text in texts:
        key = unicodedata.normalize("NFKC", text).replace("\u200b", "").casefold()
        first = seen.setdefault(key.replace(" ", "").rstrip("."), text)
        if first != text:
            warn(
                f"{holder} has both {first!r} and {text!r}, which count as two "
                f"{things}."
            )
            return
