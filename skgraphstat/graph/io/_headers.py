"""Where a delimited file's table starts, and whether its first row is a header."""

import re
from typing import Any

import pandas as pd

from ..._runtime import warn
from ..convert._labels import column_key
from ..convert._rosters import ID_NAMES, LIKELY_NAMES, match_roster
from ..convert.tables._edge_columns import (
    MISSING,
    NUMBER,
    TableOptions,
    counts_up,
    kind_of,
    named_ends,
)
from ._delimited import TextRow, TextTable, column, split_line, split_rows

MAX_TITLE_ROWS = 12
NUMERIC = ("integer", "fraction")
# Names such as these head columns, but they are also given to nodes.
NUMBERED_NAMES = re.compile(r"(v|x|id|node|vertex|gene|protein)(1 \1[2]|a \1b)")

# The names of the columns, or None without a header, and the first rows of the body.
Split = tuple[list[str] | None, list[TextRow]]


def graph_header(table: TextTable, header: bool | None, options: TableOptions) -> Split:
    """Split an edge list or a matrix into its header and its body."""
    targets = options.target if options.lists_targets else [options.target]
    given = {name for name in (options.source, *targets) if isinstance(name, str)}

    def is_named(fields: list[str]) -> bool:
        return header is not False and bool(named_ends(fields) or given & set(fields))

    width = 2 if options.lists_targets else table.width  # Such rows may be short.
    first, *rest = rows = _after_titles(table.rows, width, is_named)
    comment = split_line("".join(table.preamble[-1:]).lstrip("#% "), table.sep)
    if len(comment) == len(first.fields) and is_named(comment) > is_named(first.fields):
        return comment, rows  # This is how SNAP and numpy write a header.
    if header is None:
        header = _is_header(table, rows, is_named(first.fields), options)
    if header is None:
        raise ValueError(
            f"Line {first.line:,} ({', '.join(first.fields[:3])}) could be a header or "
            "an edge. Pass header=True or header=False."
        )
    if not header and table.other_sep:
        raise ValueError(f"{table.other_sep!r} could be the separator too. Pass sep=.")
    if not header and first != table.rows[0]:
        warn(f"Skipped the text above line {first.line:,}, as a title.")
    return (_names(table, first, rest), rest) if header else (None, rows)


def roster_header(table: TextTable) -> Split:
    """Split a roster, in which only a plain list of ids may lack a header."""

    def is_named(fields: list[str]) -> bool:
        return any(column_key(x) in (*ID_NAMES, *LIKELY_NAMES) for x in fields)

    first, *rest = rows = _after_titles(table.rows, table.width, is_named)
    if is_named(first.fields):
        return _names(table, first, rest), rest
    if table.width == 1:
        return (first.fields, rest) if _words_above_numbers(rows) else (None, rows)
    for i, text in enumerate(first.fields):
        if not rest or NUMBER.fullmatch(text) or (text and text in column(rest, i)):
            raise ValueError(
                f"Line {first.line:,} looks like a node, not a header. List one node a "
                "line, below a line that names the columns, with id for the ids."
            )
    return _names(table, first, rest), rest


def _after_titles(rows: list[TextRow], width: int, is_named: Any) -> list[TextRow]:
    """Drop the rows above the table, such as a title and a date."""
    filled = [list(filter(None, fields)) for _, fields in rows[:MAX_TITLE_ROWS]]
    least = 1 if width == 2 and not rows[0].fields[0] else min(width, 2)
    full = [i for i, fields in enumerate(filled) if len(fields) >= least]
    full = [i for i in full if len(rows[i].fields) >= width - 1]
    for start in [i for i in full if is_named(rows[i].fields)][:1] + full[:1]:
        below = {field for row in rows[start + 1 :] for field in row.fields[:2]}
        # A row that starts with a node is a faulty edge, never a title.
        if not any(x[0] in below or kind_of(x) in NUMERIC for x in filled[:start]):
            return rows[start:]
    return rows


def _is_header(
    table: TextTable, rows: list[TextRow], named: bool, options: TableOptions
) -> bool | None:
    """Return whether the first row is a header, or None if nothing shows it."""
    (_, fields), *rest = rows
    keys, ends = list(map(column_key, fields)), set(fields[:2])
    if (pair := NUMBERED_NAMES.fullmatch(" ".join(keys[:2]))) is not None:
        others = (column_key(x) for row in rest for x in row.fields[:2])
        return not any(re.fullmatch(rf"{pair[1]}(\d+|.)", x) for x in others) or None
    # A symmetric matrix's first row repeats its first column, as labels would. If its
    # diagonal is missing, it seems to have a blank corner too.
    diagonal = {text for i, row in enumerate(rows) for text in row.fields[i : i + 1]}
    if len(fields) > 2 and diagonal == {fields[0]} and fields[0] in MISSING:
        if fields[0] and kind_of(fields) in NUMERIC:
            return False
        if kind_of(fields) == "fraction":
            return None
    if named or "weight" in keys[2:] or _heads_a_matrix(rows, options.bipartite):
        return True
    numbers = any(map(NUMBER.fullmatch, fields))
    if words := _words_above_numbers(rows):
        recurs = any(ends.intersection(row.fields[:2]) for row in rest)
        weak = words in ([0], [1]) and len(rest) < 3  # A few ids may just be numbers.
        return not (numbers or recurs or weak) or None
    if numbers and fields != [str(i) for i in range(len(fields))]:  # pandas' header
        return False
    every = split_rows(table.blocks(), table.sep)
    later = (row.fields[:2] for row in every if row.line > rows[0].line)
    if "" in ends or len(fields) < 2 or any(map(ends.intersection, later)):
        return False
    if options.nodes is None:
        return None
    return bool((match_roster(options.nodes, pd.Index(fields[:2]))[1] < 0).all())


def _words_above_numbers(rows: list[TextRow]) -> list[int]:
    """Return the columns of numbers that have a word in the first row."""
    words = [i for i, text in enumerate(rows[0].fields) if kind_of([text]) == "text"]
    return [i for i in words if kind_of(column(rows[1:], i)) in NUMERIC]


def _heads_a_matrix(rows: list[TextRow], bipartite: bool | None) -> bool:
    """Tell whether the first row has a blank corner, or labels a matrix's columns."""
    (_, fields), *rest = rows
    labels = column(rest, 0)
    if len(fields) > 3 and counts_up(fields):  # The sample cuts a large matrix short.
        return bool(bipartite) or len(rest) == len(fields) or len(fields) > 100
    if bipartite and not fields[0]:
        return True
    if len(fields) < 3 or not rest or len(set(labels)) < len(labels):
        return False
    above = fields[1 - len(rest[0].fields) :]  # R writes no corner.
    corner = len(above) == len(fields) or not NUMBER.fullmatch(fields[0])
    same = len(labels) >= min(len(above), 3) and set(labels) <= set(above)
    return not fields[0] or (corner and same and kind_of(column(rest, 1)) != "text")


def _names(table: TextTable, first: TextRow, rest: list[TextRow]) -> list[str]:
    """Return a header's names, with a blank one for R's row names where it has none."""
    if not rest:
        raise ValueError(f"Line {first.line:,} is a header, and no rows follow it.")
    names, labels = list(first.fields), column(rest, 0)
    names[0] = names[0].lstrip("#%") if named_ends(names) else names[0]
    if all(len(row.fields) == len(names) + 1 for row in rest) and any(column(rest, -1)):
        quoted = table.head.split("\n", rest[0].line)[rest[0].line - 1].startswith('"')
        cells = len(names) > 2 and kind_of(labels) == "text" != kind_of(column(rest, 1))
        if quoted or cells or counts_up(labels) or set(labels) <= set(names):
            names.insert(0, "")
    while len(names) > 1 and not names[-1] and not any(column(rest, len(names) - 1)):
        names.pop()
    return names
