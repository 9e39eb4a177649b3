"""Where a delimited file's table starts, and whether its first row is a header."""

import re
from collections.abc import Callable, Collection
from itertools import chain, islice, pairwise

from ..convert._frame_layout import named_ends
from ..convert._labels import column_key
from ..convert._rosters import ID_NAMES, LIKELY_NAMES
from ._delimited import (
    INTEGER,
    NUMBER,
    SAMPLE_ROWS,
    TextRow,
    TextTable,
    column,
    counts_up,
    is_numeric,
)

MAX_TITLE_ROWS = 12


def edge_list_header(
    table: TextTable, header: bool | None, roster_ids: Callable[[], Collection[str]]
) -> tuple[list[str] | None, list[TextRow]]:
    """Return the column names, or None without a header, and the sample of the body."""
    named = (lambda fields: False) if header is False else named_ends
    first, *rest = _after_titles(table, named)
    comment = table.last_comment
    commented = len(comment) == len(first.fields) and named_ends(comment)
    if header is not False and commented and not named_ends(first.fields):
        return comment, [first, *rest]  # SNAP's and numpy's way
    if header is None:
        header = _is_header(table, first, rest, roster_ids)
    if not header:
        return None, [first, *rest]
    return _names(table, first, rest), rest


def roster_header(table: TextTable) -> tuple[list[str] | None, list[TextRow]]:
    """Like `edge_list_header`, but only a plain list of ids may lack a header."""
    first, *rest = _after_titles(table, _names_an_id)
    if _names_an_id(first.fields):
        return _names(table, first, rest), rest
    if table.width == 1:
        if is_numeric(column(rest, 0)) and not is_numeric(first.fields):
            return first.fields, rest
        return None, [first, *rest]
    repeated = any(x and x in column(rest, i) for i, x in enumerate(first.fields))
    numbers = any(map(NUMBER.fullmatch, first.fields))
    if repeated or numbers or _looks_like_data(first, rest, 0):
        raise ValueError(
            f"Line {first.line:,} looks like a node, not a header. Add a first line "
            "that names the columns, with id for the ids."
        )
    return _names(table, first, rest), rest


def shape(text: str) -> str:
    """Return the pattern of an id: YLR197W and YDL14C both give A0A."""
    for kind, letter in (("[A-Z]+", "A"), ("[a-z]+", "a"), ("[0-9]+", "0")):
        text = re.sub(kind, letter, text)
    return text


def _names_an_id(fields: list[str]) -> bool:
    return any(column_key(field) in (*ID_NAMES, *LIKELY_NAMES) for field in fields)


def _after_titles(
    table: TextTable, is_header: Callable[[list[str]], object]
) -> list[TextRow]:
    """Drop the rows above the table, such as a title and a date."""
    rows, width = table.rows, table.width
    top = range(min(len(rows), MAX_TITLE_ROWS))
    full = [
        i
        for i in top
        if len(rows[i].filled) >= min(width, 2) and len(rows[i].fields) >= width - 1
    ]
    headers = [i for i in full if is_header(rows[i].fields)]
    for start in [*headers[:1], *full[:1]]:
        below = {field for row in rows[start + 1 :] for field in row.fields[:2]}
        # A row that starts with a node is a faulty edge, never a title.
        if not any(
            row.filled[0] in below or is_numeric(row.filled) for row in rows[:start]
        ):
            return rows[start:]
    return rows


def _is_header(
    table: TextTable,
    first: TextRow,
    rest: list[TextRow],
    roster_ids: Callable[[], Collection[str]],
) -> bool:
    fields = first.fields
    if named_ends(fields) or "weight" in map(column_key, fields[2:]):
        return True
    if not rest:
        return False
    square = min(len(fields), SAMPLE_ROWS) - 1 <= len(rest) <= len(fields)
    if len(fields) > 3 and square and counts_up(fields):
        return True  # a matrix's column numbers
    if len(fields) > 2 and (not fields[0] or _labels_a_matrix(first, rest)):
        return (
            _is_counter(column(rest, 0))
            or not is_numeric(fields)
            or _labels_a_matrix(first, rest)
        )
    if any(map(NUMBER.fullmatch, fields)) or len(first.filled) < 2:
        return False
    if any(
        is_numeric(column(rest, i)) for i, x in enumerate(fields) if x not in ("", "NA")
    ):
        return True

    # Every column is text, so it remains to see whether the first two are node ids.
    ends = fields[:2]
    alike = all(_looks_like_data(first, rest, i) for i in (0, 1))
    if ends in (["V1", "V2"], ["X1", "X2"]):  # R's names for columns, and for nodes
        if not alike:
            return True
    elif alike or any(_recurs(table, first, rest, end) for end in ends):
        return False
    elif known := roster_ids():
        return not any(end in known for end in ends)
    elif re.fullmatch(r"(.{2,})([1a]) \1(?(2)[2b])", " ".join(map(column_key, ends))):
        return True  # gene1 and gene2
    raise ValueError(
        f"Line {first.line:,} ({ends[0]!r}, {ends[1]!r}) could be a header or an edge. "
        "Pass header=True or header=False, or name the columns source and target."
    )


def _labels_a_matrix(first: TextRow, rest: list[TextRow]) -> bool:
    labels = column(rest, 0)
    n_columns = len(rest[0].fields) - 1
    return (
        n_columns > 1
        and len(labels) >= min(n_columns, 3)
        and len(set(labels)) == len(labels) <= n_columns
        and set(labels) <= set(first.fields[-n_columns:])
        and not (len(first.fields) > n_columns and NUMBER.fullmatch(first.fields[0]))
        and is_numeric(column(rest, 1))
    )


def _looks_like_data(first: TextRow, rest: list[TextRow], position: int) -> bool:
    """Tell whether a field is a code of the same pattern as others in the file."""
    text = first.fields[position]
    others = {field for row in rest for field in row.fields[:2]}
    if len(text) == 1:
        return any(len(other) == 1 for other in others)
    stem = re.match(r"[^\d]*", text)
    if stem is None or stem[0] == text:
        return False
    # gene1 is like gene7, and YLR197W like YDL014W, but gene1 is not like cdc42.
    if not stem[0].isupper():
        others = {other for other in others if other.startswith(stem[0])}
    return shape(text) in map(shape, others)


def _recurs(table: TextTable, first: TextRow, rest: list[TextRow], text: str) -> bool:
    if any(text in row.fields[:2] for row in rest):
        return True
    word = re.escape(text)
    inner = '[^\n"' + re.escape(table.sep) + ("\t]" if table.sep == " " else "]")
    pattern = re.compile(f"{word}(?<!{inner}{word})(?!{inner})")
    places = chain.from_iterable(map(pattern.finditer, table.blocks()))
    return len(list(islice(places, 2))) == 2


def _is_counter(values: list[str]) -> bool:
    return all(map(INTEGER.fullmatch, values)) and all(
        int(a) < int(b) for a, b in pairwise(values)
    )


def _names(table: TextTable, first: TextRow, rest: list[TextRow]) -> list[str]:
    """Return a header's names, with a blank one for R's row names where it has none."""
    names = list(first.fields)
    if column_key(names[0]):
        names[0] = names[0].lstrip("#%") if named_ends(names) else names[0]
    if rest and all(len(row.fields) == len(names) + 1 for row in rest):
        labels = column(rest, 0)
        quoted = table.head.split("\n", rest[0].line)[rest[0].line - 1].startswith('"')
        row_names = _is_counter(labels) or _labels_a_matrix(first, rest)
        if any(column(rest, len(names))) and (
            row_names or (quoted and len(set(labels)) == len(labels))
        ):
            names.insert(0, "")
    while names and not names[-1] and not any(column(rest, len(names) - 1)):
        names.pop()
    return names
