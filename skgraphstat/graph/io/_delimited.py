"""The layout of a delimited text file, and reading it with pandas."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

SEPARATORS = ("\t", ";", ",", "|", " ")  # in order of preference; " " is any whitespace
# The layout is judged from at most this much of the start of a file.
SAMPLE_ROWS, SAMPLE_BLOCKS = 1000, 8
CHUNK = 2**18  # rows parsed at a time
MISSING = ["", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "NULL", "null", "<NA>"]

NUMBER = re.compile(r"[-+]?(\d+([.,]\d+)*[.,]?|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
INTEGER = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)  # as Python would write it


# Yields a file's text from its start, in blocks of whole lines, each time it is called.
Blocks = Callable[[], Iterator[str]]


class TextRow(NamedTuple):
    line: int  # where it starts, from 1
    fields: list[str]

    @property
    def filled(self) -> list[str]:
        return [field for field in self.fields if field]


@dataclass(frozen=True)
class TextTable:
    """A delimited file: its separator, its first rows, and the way to the rest."""

    blocks: Blocks  # with the comments blanked
    head: str  # the first blocks
    sep: str
    rows: list[TextRow]
    last_comment: list[str]  # the fields of the comment just before the first row

    @classmethod
    def scan(cls, raw_blocks: Blocks, sep: str | None) -> "TextTable":
        start = "".join(islice(raw_blocks(), SAMPLE_BLOCKS))
        lines = start.split("\n", 2 * SAMPLE_ROWS)[: 2 * SAMPLE_ROWS]
        if declared := re.fullmatch(r'"?sep=(.)"?[,;]*', lines[0]):  # Excel's way
            sep = sep or declared[1]  # the line itself then passes for a title
        unmarked = [line for line in lines if line.strip()[:1] not in "#%`"] or lines
        sep = sep or _separator(unmarked)
        width = _common_width(unmarked, sep)[0]

        def blocks() -> Iterator[str]:
            return (_without_comments(text, sep, width) for text in raw_blocks())

        head = _without_comments(start, sep, width)
        rows = list(islice(split_rows([head], sep), SAMPLE_ROWS))
        if not rows:
            raise ValueError("The file is empty, or starts with only comments.")
        above = "".join(lines[: rows[0].line - 1][-1:]).lstrip("#% ")
        return cls(blocks, head, sep, rows, _fields(above, sep))

    def sample(self) -> "TextTable":
        """Return the table cut short after its first rows."""
        text = "\n".join(self.head.split("\n")[: self.rows[-1].line])
        return replace(self, blocks=lambda: iter([text]))

    @property
    def width(self) -> int:
        """The usual number of fields in a row."""
        return Counter(len(row.fields) for row in self.rows[::-1]).most_common(1)[0][0]

    def line_of(self, body: list[TextRow], position: int) -> int:
        """Return the line of the row that is `position` rows after the body's first."""
        rows = split_rows(self.blocks(), self.sep)
        rows = (row for row in rows if row.line >= body[0].line)
        return next(islice(rows, position, None), body[-1]).line

    def read(
        self,
        names: list[Any],
        body: list[TextRow],
        ids: Collection[int],
        decimal: str | None,
    ) -> pd.DataFrame:
        """Parse the rows from `body` on. The columns `ids` stay as they were typed."""
        if not body:
            return pd.DataFrame(columns=names)
        width = self._checked_width(len(names), body)
        others = [i for i in range(width) if i not in ids]
        numeric = [i for i in others if is_numeric(column(body, i))]
        marks = _number_marks(body, numeric, self.sep, decimal)
        options: dict[str, Any] = {
            "sep": r"\s+" if self.sep == " " else self.sep,
            "names": range(width),
            "index_col": False,
            "skipinitialspace": True,
            "keep_default_na": False,
            "na_values": {i: [""] if i in ids else MISSING for i in range(width)},
            **marks,
        }
        above = body[0].line - 1
        table = None
        if ids and all(INTEGER.fullmatch(x) for i in ids for x in column(body, i)):
            table = self._parse_integer_ids(ids, above, options)
        if table is None:
            options["dtype"] = dict.fromkeys(ids, object)
            table = _parse(map(self._mended, self.blocks()), above, options)
        for i in others:
            if table[i].dtype.kind == "O":
                table[i] = _stripped(table[i])
        for i in range(len(names), width):
            for row in np.flatnonzero(table.pop(i).notna())[:1]:
                raise _ragged(self.line_of(body, int(row)), width, len(names))
        return table.set_axis(names, axis=1)

    def _mended(self, text: str) -> bytes:
        """Blank the rows of empty cells; between two numbers, a space may be a tab."""
        text, cell = "\n" + text, rf'(?:[ \t{re.escape(self.sep)}]|"")'
        text = re.sub(rf"\n{cell}{cell}*(?=\n|\Z)", "\n", text)
        if self.sep == "\t" and " " in text:
            text = re.sub(r"(\n\d+) +(\d+)(?=\n|\Z)", r"\1\t\2", text)
        return text[1:].encode()

    def _checked_width(self, n_names: int, body: list[TextRow]) -> int:
        """Return the number of columns, of which any past the names must be blank."""
        for line, fields in body:
            if any(fields[n_names:]) or (self.sep == " " and len(fields) < n_names):
                raise _ragged(line, len(fields), n_names)
        return max(n_names, *(len(row.fields) for row in body))

    def _parse_integer_ids(
        self, ids: Collection[int], above: int, options: dict[str, Any]
    ) -> pd.DataFrame | None:
        """Parse ids as integers, which is much quicker, unless that changes any."""
        blocks = (_unpadded(text.encode(), self.sep) for text in self.blocks())
        options = options | {
            "na_filter": len(ids) < len(options["names"]),
            "na_values": options["na_values"] | {i: [] for i in ids},
        }
        try:
            return _parse(blocks, above, options, ids)
        except (ValueError, OverflowError):
            return None


def split_rows(blocks: Iterable[str], sep: str) -> Iterator[TextRow]:
    """Yield the rows that are not blank, with their fields stripped."""
    lines: Iterator[str] = chain.from_iterable(map(io.StringIO, blocks))
    if sep == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    line = 1
    try:
        for fields in reader:
            row = TextRow(line, [field.strip() for field in fields])
            line = reader.line_num + 1
            if any(row.fields):
                yield row
    except csv.Error as error:
        raise ValueError(
            f"Line {line:,} cannot be split ({error}). Close every quote."
        ) from None


def column(rows: list[TextRow], position: int) -> list[str]:
    return [row.fields[position] for row in rows if position < len(row.fields)]


def is_numeric(values: list[str]) -> bool:
    """Tell whether some values are numbers, and the rest are missing."""
    known = set(values).difference(MISSING)
    return bool(known) and all(map(NUMBER.fullmatch, known))


def counts_up(values: list[str]) -> bool:
    """Tell whether values are 0, 1, 2, ... or 1, 2, 3, ..."""
    return any(values == [str(i + k) for i in range(len(values))] for k in (0, 1))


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


def _fields(line: str, sep: str) -> list[str]:
    return next(split_rows([line], sep), TextRow(0, [])).fields


def _common_width(lines: list[str], sep: str) -> tuple[int, float]:
    """Return the commonest number of fields above one, and its share of the lines."""
    widths = []
    for line in lines[: SAMPLE_ROWS // 5]:
        if sep in line or sep == " ":
            try:
                widths.append(len(_fields(line, sep)))
            except ValueError:  # one huge field: this is not the separator
                widths.append(1)
        elif line.strip():
            widths.append(1)
    counts = Counter(width for width in widths[::-1] if width > 1)
    if not counts:
        return 1, 0.0
    width, count = counts.most_common(1)[0]
    return width, count / sum(width > 0 for width in widths)


def _separator(lines: list[str]) -> str:
    """Return the separator that cuts the most lines into equally many fields."""
    lines = lines[: SAMPLE_ROWS // 5]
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
    if shares[best] > 0.5 or shares[best] >= shares[" "] > 0:
        return best
    return " " if shares[" "] > 0.5 else best if shares[best] else ","


def _without_comments(text: str, sep: str, width: int) -> str:
    """Blank comments and code fences. A row may still start with an id like #python."""

    def blanked(match: re.Match[str]) -> str:
        line = match[0].strip()
        if line[1:2].isalnum():
            fields = _fields(line[1:], sep)
            if len(fields) == width and not all(map(NUMBER.fullmatch, fields)):
                return match[0]
        return ""

    if not any(mark in text for mark in "#%`"):
        return text
    return re.sub(r"^ *([#%]|```).*", blanked, text, flags=re.MULTILINE)


def _number_marks(
    body: list[TextRow], numeric: list[int], sep: str, decimal: str | None
) -> dict[str, str | None]:
    """Return the decimal and thousands marks that the columns of numbers show."""
    values = {value for i in numeric for value in column(body, i)}
    other = {".": ",", ",": "."}
    marked = {mark: [value for value in values if mark in value] for mark in other}
    grouped = {
        mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other[mark]}\d+)?")
        for mark in other
    }
    if decimal is None:
        shown = [m for m in other if not all(map(grouped[m].fullmatch, marked[m]))]
        if shown:
            decimal = shown[0]
        elif doubtful := marked[","] or (marked["."] if sep == ";" else []):
            line = next(row.line for row in body if min(doubtful) in row.fields)
            raise ValueError(
                f"Line {line:,} has {min(doubtful)!r}, whose mark could be for "
                "decimals or for thousands. Pass decimal=',' or decimal='.'."
            )
        else:
            decimal = "."
    mark = other[decimal]
    groups = marked[mark] and all(map(grouped[mark].fullmatch, marked[mark]))
    return {"decimal": decimal, "thousands": mark if groups else None}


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


class _BlockStream:
    """Blocks as a file for pandas, less the first lines, where quotes may not close."""

    def __init__(self, blocks: Iterator[bytes], n_skipped: int) -> None:
        self.blocks, self.n_skipped = blocks, n_skipped

    def __iter__(self) -> Iterator[bytes]:  # pandas asks for this, but does not use it
        return self.blocks

    def read(self, size: int = -1) -> bytes:
        for block in self.blocks:
            if self.n_skipped:
                *skipped, block = block.split(b"\n", self.n_skipped)
                self.n_skipped -= len(skipped)
            if block:
                return block
        return b""


def _parse(
    blocks: Iterator[bytes],
    above: int,
    options: dict[str, Any],
    integers: Collection[int] = (),
) -> pd.DataFrame:
    """Parse in chunks, so that the columns that must be `integers` stay small."""
    parts: dict[int, list[np.ndarray]] = {i: [] for i in options["names"]}
    stream = _BlockStream(blocks, above)
    try:
        for chunk in pd.read_csv(stream, chunksize=CHUNK, low_memory=False, **options):
            for i, values in chunk.items():
                array = values.to_numpy()
                parts[i].append(_narrowed(array) if i in integers else array)
    except pd.errors.ParserError as error:
        found = re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error))
        if found:
            expected, line, seen = map(int, found.groups())
            raise _ragged(line + above, seen, expected) from None
        raise ValueError(
            f"The table cannot be split ({str(error).strip()}). Close every quote."
        ) from None
    columns = {i: np.concatenate(parts.pop(i)) for i in options["names"]}
    series = {i: pd.Series(x, dtype=x.dtype, copy=False) for i, x in columns.items()}
    return pd.DataFrame(series, copy=False)


def _narrowed(values: np.ndarray) -> np.ndarray:
    if values.dtype != np.int64:
        raise ValueError("Some id is not an integer.")
    narrow = values.astype(np.int32)
    return narrow if (narrow == values).all() else values


def _stripped(values: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(values)
    texts = [x.strip() or None if isinstance(x, str) else x for x in distinct.tolist()]
    return pd.Series([*texts, None]).take(codes).set_axis(values.index)


def _ragged(line: int, found: int, expected: int) -> ValueError:
    return ValueError(
        f"Line {line:,} has {found} fields, where the table has {expected}. Give every "
        "row the same columns, quote values that hold the separator, or pass sep=."
    )
