"""What people leave in a file that would parse, but to the wrong graph."""

import re
import unicodedata
from collections.abc import Callable

import pandas as pd

from ..._runtime import warn
from ..convert.tables._edge_columns import MISSING, NUMBER
from ._delimited import typed_ids

# An id that is not a number is out of place among this many that are, for each of it.
ODDS = 10
# An open quote, and a long number that a spreadsheet has rounded, so that nodes merge.
SPOILT_ID = re.compile(r"(?s).*\n.*|\d[.,]\d{1,5}E\+\d\d")
# An arrow between the ends or the rule of a Markdown table, the start of a tuple or a
# list, and a spreadsheet's error value.
NOT_AN_ID = re.compile(
    r"[-–—<>=:→↔]+|\([^)]*|\[[^]]*|#(N/A|NAME\?|(DIV/0|NULL|NUM|REF|VALUE)!)"  # noqa: RUF001
)
SUMMARY = re.compile(r"(?i)\W*((grand )?totals?|sum|(source|note)s?: .*)\W*")


def checked_ids(ids: pd.Index, listed: bool = True) -> pd.Index:
    """Type the ids, and refuse spoilt ones. Doubt more if no roster `listed` them."""
    suspects = [text for text in ids.tolist() if "\n" in text or "E+" in text]
    for text in filter(SPOILT_ID.fullmatch, suspects):
        raise ValueError(
            f"The id {text[:40]!r} runs over several lines, or has been rounded by a "
            "spreadsheet. Close every quote, and export ids formatted as text."
        )
    labels = typed_ids(ids)
    if listed or labels.dtype.kind == "i":
        return labels
    texts = labels.tolist()
    words = [text for text in texts if not (text.isdigit() and text.isascii())]
    strays = words if (ODDS + 1) * len(words) <= len(labels) else []
    strays += words if set(words) <= set(MISSING) and len(labels) > 3 else []
    marked = [text for text in words if text[:1] in "#%"]
    if 2 * len(marked) <= len(words):  # A row may have been commented out.
        strays += [text for text in marked if text[1:] in labels]
    for text in [*strays, *filter(NOT_AN_ID.fullmatch, words)]:
        raise ValueError(
            f"Among these ids, {text!r} does not look like a node. Correct or remove "
            "its row or, if it is a node, list the nodes in nodes=."
        )
    _warn_of_spellings(texts, "The edge list")
    return labels


def refuse_stray_rows(ids: list[pd.Series], name_row: Callable[[int], str]) -> None:
    """Refuse a repeated header, and a last row of totals or a note, among ids."""
    if not ids or ids[0].dtype.kind != "O":
        return
    repeats, last = ids[0][ids[0] == ids[0].name].index, ids[0].iloc[-1]
    for row in repeats[ids[-1][repeats] == ids[-1].name][:1]:
        raise ValueError(f"{name_row(int(row))} repeats the header. Remove it.")
    if SUMMARY.fullmatch(str(last)) and sum((x == last).sum() for x in ids) == 1:
        raise ValueError(
            f"{name_row(len(ids[0]) - 1)} starts with {last!r}, like a sum or a note. "
            "Remove it or, if that is a node, move it away from the end."
        )


def refuse_counts(edges: pd.DataFrame) -> None:
    """Refuse a first row that holds the numbers of nodes and of the other rows."""
    first, n_rest = edges.iloc[0].tolist(), len(edges) - 1
    numeric = all(dtype.kind == "i" for dtype in edges.dtypes.iloc[:2])
    if not numeric or first[-1] != n_rest or n_rest < 3:
        return
    if first[0] - edges.iloc[1:, :2].to_numpy().max() in (0, 1):  # Ids start at 0 or 1.
        raise ValueError(
            "The first row could count the nodes and edges. Remove it if it does, and "
            "pass header=False if it is an edge."
        )


def warn_of_typos(values: pd.Series) -> None:
    """Warn of a word among numbers, and of one category spelt in two ways."""
    counts = values.value_counts()
    words = [text for text in counts.index if not NUMBER.fullmatch(str(text))]
    spaced = all(NUMBER.fullmatch("".join(str(text).split())) for text in words)
    if words and (spaced or 3 * counts[words].sum() <= counts.sum()):
        warn(f"The column {values.name!r} is read as text because of {words[0]!r}.")
    else:
        _warn_of_spellings(list(map(str, counts.index)), f"The column {values.name!r}")


def _warn_of_spellings(texts: list[str], holder: str) -> None:
    """Warn of two texts that differ only in case, spaces or a final full stop."""
    # The texts are simplified all at once, which is much quicker than one by one.
    joined = unicodedata.normalize("NFKC", "\0".join([*texts, ""])).casefold()
    keys = re.sub(r"[ \u200b]|\.(?=\0)", "", joined).split("\0")[:-1]
    seen: dict[str, str] = {}
    for key, text in zip(keys, texts, strict=True):
        if (first := seen.setdefault(key, text)) != text:
            return warn(
                f"{holder} has both {first!r} and {text!r}, which stay distinct."
            )
