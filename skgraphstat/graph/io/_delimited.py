"""Split a delimited text file into rows, and parse its columns with pandas."""

import contextlib
import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, islice
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from ..convert.tables._edge_columns import MISSING, NUMBER, SAMPLE_ROWS, kind_of

SEPARATORS = ("\t", ";", ",", "|", " ")  # in order of preference; " " is any whitespace
SAMPLE_BLOCKS = 8  # The layout is judged from at most this much of a file's start.
CHUNK = 2**18  # rows parsed at a time
INTEGER = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)  # as Python would write it
# Before version 3.1, pandas' default parser loses digits of long numbers.
EXACT_FLOATS = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)

# Yields a file's text from its start, in blocks of whole lines, each time it is called.
Blocks = Callable[[], Iterator[str]]


class TextRow(NamedTuple):
    line: int  # where it starts, from 1
    fields: list[str]


class TextTable:
    """A delimited file: its separator, its first rows, and the way to the rest."""

    def __init__(self, raw_blocks: Blocks, sep: str | None) -> None:
        short_lines = next(raw_blocks(), "").count("\n") > 4 * SAMPLE_ROWS
        self.n_head_blocks = 1 if short_lines else SAMPLE_BLOCKS
        start = "".join(islice(raw_blocks(), self.n_head_blocks))
        lines = start.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
        if declared := re.fullmatch(r'"?sep=(.)"?[,;]*', lines[0]):  # Excel's way
            sep, start = sep or declared[1], start[declared.end() :]
        unmarked = [line for line in lines if line.strip()[:1] not in "#%`"] or lines
        self.sep, self.other_sep = (sep, None) if sep else _separators(unmarked[:200])
        self.width = _common_width(unmarked[:200], self.sep)[0]
        self.row_like_comments: set[str] = set()
        self.head, self.raw_blocks = self._without_comments(start), raw_blocks
        self.rows = list(islice(split_rows([self.head], self.sep), SAMPLE_ROWS))
        if not self.rows:
            raise ValueError("The file is empty, or starts with only comments.")
        self.preamble = [line.strip() for line in lines[: self.rows[0].line - 1]]
        self.width = Counter(len(x) for _, x in self.rows[::-1]).most_common(1)[0][0]

    def blocks(self) -> Iterator[str]:
        """Yield the text without its comments. The first block holds all of `rows`."""
        yield self.head
        later = islice(self.raw_blocks(), self.n_head_blocks, None)
        yield from map(self._without_comments, later)

    def name_line(self, body: list[TextRow], position: int) -> str:
        """Name the line of the row that is `position` rows after the body's first."""
        rows = split_rows(self.blocks(), self.sep)
        rows = (row for row in rows if row.line >= body[0].line)
        return f"Line {next(islice(rows, position, None), body[-1]).line:,}"

    def read(
        self,
        names: list[Any],
        body: list[TextRow],
        ids: Collection[int],
        decimal: str | None,
        ragged: bool = False,
    ) -> pd.DataFrame:
        """Parse the rows from `body` on. The columns `ids` stay as they were typed."""
        for line, fields in body:
            short = self.sep == " " and len(fields) < len(names) and not ragged
            if short or any(fields[len(names) :]):
                raise _ragged(f"Line {line:,}", len(fields), len(names))
        width = max(len(names), *(len(row.fields) for row in body))
        others = [i for i in range(width) if i not in ids]
        options: dict[str, Any] = {
            "sep": r"\s+" if self.sep == " " else self.sep,
            "names": range(width),
            "index_col": False,
            "skipinitialspace": True,
            "keep_default_na": False,
            "na_values": dict.fromkeys(others, MISSING),
            **_number_marks(body, others, self.sep, decimal),
            **({} if EXACT_FLOATS else {"float_precision": "round_trip"}),
        }
        table, above = None, body[0].line - 1
        if ids and all(INTEGER.fullmatch(x) for i in ids for x in column(body, i)):
            # Parse ids as integers, which is much quicker, unless that changes any.
            blocks = (_unpadded(text.encode(), self.sep) for text in self.blocks())
            with contextlib.suppress(ValueError, OverflowError):
                table = _parse(blocks, above, na_filter=bool(others), **options)
        if table is None or any(table.dtypes[i] != np.int64 for i in ids):
            options["na_values"] |= {i: [""] for i in ids}
            # pandas is far quicker if it finds that ids are text than if it is told.
            told = [i for i in ids if kind_of(column(body, i)) != "text"]
            for texts in (told, ids):
                options["dtype"] = dict.fromkeys(texts, str)
                table = _parse(map(self._mended, self.blocks()), above, **options)
                if all(is_string_dtype(table[i]) for i in ids if i not in texts):
                    break
        assert table is not None
        for i in others:
            if table[i].dtype.kind == "O":
                table[i] = _stripped(table[i])
        for i in range(len(names), width):
            for row in np.flatnonzero(table.pop(i).notna())[:1]:
                raise _ragged(self.name_line(body, int(row)), width, len(names))
        return table.set_axis(names, axis=1)

    def _without_comments(self, text: str) -> str:
        """Blank comments outside quotes. A row may start with an id like #python."""

        def blanked(match: re.Match[str]) -> str:
            line = (match["comment"] or "").strip()
            fields = split_line(line, self.sep)
            if len(fields) == self.width and len(list(filter(None, fields))) > 1:
                unmarked = [fields[0][1:], *fields[1:]]
                if not (line[1].isspace() or all(map(NUMBER.fullmatch, unmarked))):
                    return match[0]
                self.row_like_comments.add(line)
            return "" if line else match[0]

        if not (any(x in text for x in "#%`") and re.search("\n *[#%`]", "\n" + text)):
            return text
        gap = re.escape(self.sep) + ("\t" if self.sep == " " else "")
        quoted = rf'(?<![^\n{gap}]) *"(?:[^"]|"")*+"'
        comment = r"(?m)^ *(?P<comment>(?:[#%]|```).*)"
        return re.sub(f"{comment}|{quoted}" if '"' in text else comment, blanked, text)

    def _mended(self, text: str) -> bytes:
        """Blank the rows of empty cells; between two numbers, a space may be a tab."""
        text, cell = "\n" + text, rf'(?:[ \t{re.escape(self.sep)}]|"")'
        text = re.sub(rf"\n{cell}{cell}*(?=\n|\Z)", "\n", text)
        if self.sep == "\t" and " " in text:
            text = re.sub(r"(\n\d+) +(\d+)(?=\n|\Z)", r"\1\t\2", text)
        return text[1:].encode()


def split_rows(blocks: Iterable[str], sep: str) -> Iterator[TextRow]:
    """Yield the rows that are not blank, with their fields stripped."""
    lines: Iterator[str] = chain.from_iterable(map(io.StringIO, blocks))
    if sep == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader, line = csv.reader(lines, delimiter=sep, skipinitialspace=True), 1
    try:
        for fields in reader:
            if any(fields := [field.strip() for field in fields]):
                yield TextRow(line, fields)
            line = reader.line_num + 1
    except csv.Error as error:
        raise _unclosed(f"line {line:,}: {error}") from None


def split_line(line: str, sep: str) -> list[str]:
    """Return a line's fields, or none if it is blank."""
    if '"' in line and sep in line:
        return next(split_rows([line], sep), TextRow(0, [])).fields
    fields = line.split() if sep == " " else list(map(str.strip, line.split(sep)))
    return fields if any(fields) else []


def column(rows: list[TextRow], position: int) -> list[str]:
    return [fields[position] if position < len(fields) else "" for _, fields in rows]


def typed_ids(ids: pd.Index) -> pd.Index:
    """Return ids as integers if all are plainly that, and else as stripped text."""
    texts = list(map(str.strip, ids.tolist()))
    if all(map(INTEGER.fullmatch, texts)):
        return pd.Index(np.array(list(map(int, texts)), dtype=np.int64))
    # Programs that hold integers as floats write 3.0, 3.000e+00 or 1e+05.
    whole = re.compile(r"-?(0|[1-9]\d{0,14})([.,]0+|(\.\d+)?[eE]\+[01]\d)?", re.ASCII)
    if all(map(whole.fullmatch, texts)) and not (
        any(re.fullmatch(r"\d{1,3}[.,]000", text) for text in texts)  # a thousand
        and any(map(INTEGER.fullmatch, texts))
    ):
        numbers = np.array([float(text.replace(",", ".")) for text in texts])
        if (numbers % 1 == 0).all() and np.abs(numbers).max() < 2**53:
            return pd.Index(numbers.astype(np.int64))
    return pd.Index(texts)


def _common_width(lines: list[str], sep: str) -> tuple[int, float]:
    """Return the commonest number of fields above one, and its share of the lines."""
    widths = [len(split_line(line, sep)) for line in lines[::-1]]
    counts = Counter(width for width in widths if width > 1)
    width, count = counts.most_common(1)[0] if counts else (1, 0)
    return width, count / max(sum(map(bool, widths)), 1)


def _separators(lines: list[str]) -> tuple[str, str | None]:
    """Return the separator that cuts the most lines into equally many fields.

    Also return another that cuts every line into two ids and perhaps a weight, if any.
    """
    shapes = {sep: _common_width(lines, sep) for sep in SEPARATORS}
    shares = {sep: share for sep, (_, share) in shapes.items()}
    if shapes[" "][0] > 2 and shares[" "] >= shares[","] > 0:
        words = (word for line in lines for word in line.split()[:2])
        commas = (word for line in lines for word in line.split() if "," in word)
        spaced = shares[" "] > shares[","] or not any("," in word for word in words)
        if spaced and all(map(NUMBER.fullmatch, commas)):
            shares[","] = 0  # they are decimal commas
    if re.search(r"^\t|\t\t", "\n".join(lines), re.MULTILINE) and shares[" "] == 1:
        shares["\t"] *= shares["\t"] == 1  # tabs that only align columns
    # Spaces also occur inside names, so they separate only if nothing else does well.
    best = max(SEPARATORS[:-1], key=shares.__getitem__)
    if shares[best] <= 0.5 and shares[" "] > max(shares[best], 0.5):
        best = " "
    elif not shares[best]:
        best = ","
    last = "\n".join(lines).rstrip().rpartition("\n")[2]
    for sep, (width, share) in shapes.items():
        fits = share == 1 and width >= shapes[best][0] and best not in (sep, "\t")
        weights = split_line(last, sep)[2:]
        if fits and all(map(NUMBER.fullmatch, weights)) and f"{best} " not in last:
            return best, sep
    return best, None


def _number_marks(
    body: list[TextRow], positions: list[int], sep: str, decimal: str | None
) -> dict[str, str | None]:
    """Return the decimal and thousands marks that the columns of numbers show."""
    columns = (column(body, i) for i in positions)
    values = set().union(*(texts for texts in columns if kind_of(texts) != "text"))
    other = {".": ",", ",": "."}
    marked = {mark: [value for value in values if mark in value] for mark in other}
    grouping = r"[-+]?[1-9]\d{{0,2}}(\{}\d{{3}})+(\{}\d+)?".format
    groups = {
        mark: all(re.fullmatch(grouping(mark, other[mark]), x) for x in marked[mark])
        for mark in other
    }
    decimal = decimal or next((mark for mark in other if not groups[mark]), None)
    if decimal is None and (doubtful := marked[","] or marked["."] * (sep == ";")):
        line = next(row.line for row in body if min(doubtful) in row.fields)
        raise ValueError(
            f"Line {line:,} has {min(doubtful)!r}, whose mark could be for "
            "decimals or for thousands. Pass decimal=',' or decimal='.'."
        )
    mark = other[decimal or "."]
    thousands = mark if marked[mark] and groups[mark] else None
    return {"decimal": other[mark], "thousands": thousands}


def _unpadded(data: bytes, sep: str) -> bytes:
    """Return the data, unless a field starts like 007 or +7."""
    codes = np.frombuffer(b"\n" + data, np.uint8)
    before, first = codes[:-2], codes[1:-1]
    digit = codes - np.uint8(ord("0")) < 10
    padding = first == ord("0")
    if b"+" in data:
        padding |= first == ord("+")
    padding &= digit[2:] > digit[:-2]
    padding &= before != ord(".")  # the commonest innocent case: 0.05
    if padding.any() and set(before[padding].tobytes()) & set(f'{sep}\n\t "'.encode()):
        raise ValueError("Some integer is padded.")
    return data


def _parse(blocks: Iterator[bytes], above: int, **options: Any) -> pd.DataFrame:
    """Parse all but the first `above` lines."""
    # pandas' skiprows would stumble on a title in which a quote does not close.
    rest = filter(None, chain(next(blocks).split(b"\n", above)[-1:], blocks))
    stream = SimpleNamespace(read=lambda size: next(rest, b""), __iter__=None)
    try:
        chunks = pd.read_csv(stream, chunksize=CHUNK, low_memory=False, **options)
        return pd.concat(chunks)
    except pd.errors.ParserError as error:
        found = re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error))
        if not found:
            raise _unclosed(str(error).strip()) from None
        expected, line, seen = map(int, found.groups())
        raise _ragged(f"Line {line + above:,}", seen, expected) from None


def _stripped(values: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(values)
    texts = [x.strip() or None if isinstance(x, str) else x for x in distinct.tolist()]
    return pd.Series([*texts, None]).take(codes).set_axis(values.index)


def _ragged(where: str, found: int, expected: int) -> ValueError:
    return ValueError(
        f"{where} has {found} fields, where the table has {expected}. Give every row "
        "the same columns, quote values that hold the separator, or pass sep=. If a "
        "row lists a node's neighbours, pass their columns as a list in target=."
    )


def _unclosed(cause: str) -> ValueError:
    return ValueError(f"The table cannot be split ({cause}). Close every quote.")
