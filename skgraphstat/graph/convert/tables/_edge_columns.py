"""Decide which columns of an edge list hold its ends and its weights."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import pandas as pd

from .._labels import as_text, column_key

# Names for an edge's two ends, each of which may be followed by "node", "id" or both.
END_NAMES = [
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("source", "destination"),
    ("origin", "destination"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("tail", "head"),
    ("ego", "alter"),
    ("caller", "callee"),
    ("subject", "object"),
    ("regulator", "target"),
    ("tf", "target"),
    ("bait", "prey"),
    ("node1", "node2"),
    ("nodea", "nodeb"),
]
# A first column with one of these names may number the rows.
COUNTER_NAMES = {"id", "edge", "edgeid", "index", "row", "rownames", "no", "nr"}
WEIGHT_NAME = re.compile(r"\s*(edge.?)?weights?\s*([(\[].*)?", re.IGNORECASE)
NUMBER = re.compile(
    r"[-+]?(\d+([.,]\d+)*[.,]?|[.,]\d+)([eE][-+]?\d+)?|[-+]?[Ii]nf", re.ASCII
)
WHOLE_NUMBER = re.compile(r"[-+]?\d+([.,]0+|(\.\d+)?[eE]\+\d+)?", re.ASCII)
MISSING = ["", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "NULL", "null", "<NA>"]
# A table's layout is judged from about this many of its rows.
SAMPLE_ROWS = 1000
# A wider table is more likely a matrix or a table of measurements than an edge list.
MAX_UNNAMED_COLUMNS = 5
# In fewer rows than this, a column may be in order by chance.
MIN_ORDERED_ROWS = 10
# Two columns hold the same ids if they have more than these shares of them in common.
SOME_SHARED, MOST_SHARED = 0.1, 0.5

# Returns the values of each column in some rows, as text, with "" for a blank.
Sample = Callable[[], list[list[str]]]


@dataclass(frozen=True)
class TableOptions:
    """The arguments of `as_graph` and `read_graph` that say how to read a table."""

    nodes: Any
    directed: bool | None
    weight: str | int | None
    bipartite: bool | None
    source: Any
    target: Any

    @property
    def names_ends(self) -> bool:
        return self.source is not None or self.target is not None

    @property
    def names_columns(self) -> bool:
        """Whether an option picks a column, so that the table is an edge list."""
        return self.names_ends or isinstance(self.weight, int)

    @property
    def cell_weight(self) -> str | None:
        """The `weight` for a matrix, whose cells have no name."""
        return None if self.weight is None else "weight"

    @property
    def lists_targets(self) -> bool:
        return pd.api.types.is_list_like(self.target)


class EdgeColumns(NamedTuple):
    """The positions of an edge list's columns."""

    source: int
    targets: list[int]
    weight: int | None


def edge_columns(
    names: Sequence[Any], sample: Sample, options: TableOptions, headed: bool
) -> EdgeColumns:
    """Find the columns from the options, or else the header, or else the values."""
    weight = _named_weight(names, options.weight)
    if options.names_ends:
        ends = _given_ends(names, options, weight)
    else:
        ends = list(named_ends(names) or ())
        if ends and f"{column_key(names[ends[1]])}2" in map(column_key, names):
            raise ValueError(
                f"The column {names[ends[1]]!r} may be the first of several targets. "
                f"Pass source= and target=, which may be a list, from {list(names)}."
            )
    if len(ends) > 2 and weight is not None and options.weight == "weight":
        raise ValueError(
            f"The column {names[weight]!r} could describe a row's node or weigh its "
            f"nominations. Pass weight={weight} if it weighs them, or else weight=None."
        )
    labels, third = names if headed else range(len(names)), []
    if weight is None and not headed and len(names) > 2 and set(ends) <= {0, 1}:
        first, second, values, *_ = sample()
        if not ends and _third_may_be_an_end(first, second, values):
            raise unknown_ends(labels, "column 2 could be one, or else weight=2")
        if 2 * len(numbers := list(filter(NUMBER.fullmatch, values))) > len(values):
            weight, third = 2, numbers
    ends = ends or _ends_by_position(labels, sample(), weight, options.bipartite)
    if third and not _holds_weights(third, options.weight):
        weight = None
    if weight in ends or len(set(ends)) < len(ends):
        raise ValueError("source, target and weight must name different columns.")
    return EdgeColumns(ends[0], ends[1:], weight)


def named_ends(names: Any) -> tuple[int, int] | None:
    """Return the positions of the columns whose names say that they are the ends."""
    keys = [re.sub(r"(?<=.)(node)?(id)?$", "", column_key(name)) for name in names]
    for source, target in END_NAMES:
        if source in keys and target in keys:
            return keys.index(source), keys.index(target)
    return None


def unknown_ends(names: Sequence[Any], reason: str) -> ValueError:
    """Return the error for a table that does not say which columns are the ends."""
    listed = ", ".join(map(repr, names[:6])) + (", ..." if len(names) > 6 else "")
    return ValueError(
        f"None of the {len(names):,} columns ({listed}) is named as an edge's end, and "
        f"{reason}. For an edge list, give as_graph or read_graph source= and target=, "
        "as names or as positions from 0; target may be a list. Quote any id that "
        "holds the separator. An incidence matrix needs bipartite=True, only numbers "
        "as cells, and one row and one column of names with a blank corner, or a named "
        "index. For a table of measurements, build a graph with CorrelationNetwork or "
        "GraphicalLassoNetwork."
    )


def sample_of(table: pd.DataFrame) -> list[list[str]]:
    """Return the `Sample` of a DataFrame."""
    rows = table.iloc[:: len(table) // SAMPLE_ROWS + 1]
    words = {"True": "1", "False": "0"}
    columns = (
        cells.astype(object).where(cells.notna(), "") for _, cells in rows.items()
    )
    return [[words.get(x, x) for x in as_text(cells)] for cells in columns]


def kind_of(values: list[str]) -> str:
    """Return "blank", "integer", "fraction" or "text" for the values of a column."""
    known = set(values).difference(MISSING)
    if all(map(WHOLE_NUMBER.fullmatch, known)):
        return "integer" if known else "blank"
    return "fraction" if all(map(NUMBER.fullmatch, known)) else "text"


def counts_up(values: list[str]) -> bool:
    """Tell whether values are 0, 1, 2, ... or 1, 2, 3, ..."""
    return any(values == [str(i + k) for i in range(len(values))] for k in (0, 1))


def _position(names: Sequence[Any], option: str, value: Any) -> int:
    """Return the position of the column that an option names by label or position."""
    matches = [i for i, name in enumerate(names) if name == value]
    if not matches and isinstance(value, str):
        matches = [i for i, x in enumerate(names) if column_key(x) == column_key(value)]
    elif not matches and isinstance(value, Integral) and 0 <= int(value) < len(names):
        matches = [int(value)]
    if len(matches) > 1:
        raise ValueError(f"The edge list has two columns called {value!r}. Drop one.")
    if not matches or isinstance(value, bool):
        raise ValueError(
            f"{option}={value!r}, but the edge list's columns are {list(names)}. Name "
            "one, or give its position from 0."
        )
    return matches[0]


def _named_weight(names: Sequence[Any], weight: str | int | None) -> int | None:
    if weight not in (None, "weight"):
        return _position(names, "weight", weight)
    if "weight" in map(column_key, names):
        return _position(names, "weight", "weight")
    return next((i for i, x in enumerate(names) if WEIGHT_NAME.fullmatch(str(x))), None)


def _given_ends(
    names: Sequence[Any], options: TableOptions, weight: int | None
) -> list[int]:
    """Return the source and targets. One may be left out if no other column remains."""
    source, target = options.source, options.target
    sources = [] if source is None else [_position(names, "source", source)]
    listed = target if options.lists_targets else [] if target is None else [target]
    targets = [_position(names, "target", name) for name in listed]
    rest = [i for i in range(len(names)) if i not in (*sources, *targets, weight)]
    if not (sources and targets) and len(rest) != 1:
        raise ValueError(f"Pass both source= and target=, from among {list(names)}.")
    return (sources or rest) + (targets or rest)


def _third_may_be_an_end(first: list[str], second: list[str], third: list[str]) -> bool:
    """Tell whether the first column counts rows, or the third repeats another's ids.

    Any two columns of small integers share some values, so most must be shared, unless
    the first two columns share none, as in "time i j" or "i relation j".
    """
    if kind_of(third) != "integer":
        return False
    if kind_of(second) != "integer":
        return kind_of(first) == "integer" and _overlap(first, third) > SOME_SHARED
    counter = len(first) >= MIN_ORDERED_ROWS and counts_up(first)
    least = MOST_SHARED if _overlap(first, second) else SOME_SHARED
    return counter or (len({*second, *third}) > 3 and _overlap(second, third) > least)


def _overlap(one: list[str], other: list[str]) -> float:
    """Return the share of two columns' distinct values that are in both."""
    return len(set(one) & set(other)) / len({*one, *other})


def _holds_weights(texts: list[str], weight: str | int | None) -> bool:
    """Tell whether a third column of numbers, without a name, is not one of times."""
    numbers = pd.to_numeric(pd.Series(texts), errors="coerce")
    low, high = numbers.min(), numbers.max()
    # Years, dates and Unix times are large and close together; a log's times rise.
    rising = len(texts) >= MIN_ORDERED_ROWS and numbers.is_monotonic_increasing
    if not ((low >= 1000 and high < 3 * low) or (rising and low < high)):
        return True
    if weight is not None:
        raise ValueError(
            f"The third column has no name, and its values, from {texts[0]} to "
            f"{texts[-1]}, could be times. Is it a weight? Pass weight=2 if so, and "
            "weight=None if not."
        )
    return False


def _ends_by_position(
    names: Sequence[Any],
    values: list[list[str]],
    weight: int | None,
    bipartite: bool | None,
) -> list[int]:
    """Return the first two columns, if no other could hold an end."""
    kinds, ids = list(map(kind_of, values)), [set(x) - {""} for x in values]
    columns = [i for i in range(len(names)) if i != weight and (i < 2 or ids[i])]
    if len(columns) < 2:
        raise ValueError(
            "An edge list needs two columns, source and target; this table has "
            f"{list(names)}. If a file's separator is not a comma, semicolon, tab, bar "
            "or space, pass sep=."
        )
    if len(columns) > 2 and kinds[0] == "integer" and len(ids[0]) == len(values[0]):
        # pandas and R leave the column of row numbers without a name.
        key, apart = column_key(names[0]), not ids[0] & (ids[1] | ids[2])
        if not key or (key in COUNTER_NAMES and apart):
            columns = [i for i in columns if i != 0]
    first, second, *others = columns
    for end in (first, second):
        if kinds[end] == "fraction":
            reason = f"column {names[end]!r} holds fractions, which are not node ids"
            raise unknown_ends(names, reason)
    if len(names) > 2 and len(values[0]) > 2 and ids[first] | ids[second] <= {"0", "1"}:
        raise unknown_ends(names, "the first two hold only zeros and ones")
    if _are_a_pair([column_key(names[i]) for i in columns]):
        return [first, second]
    # Ends that share ids are told from other columns by that. Ends that do not, as in
    # a two-mode graph, leave room only for one column of another kind.
    rivals = [i for i in others if kinds[i] != "fraction" or len(others) > 1]
    if ids[first] & ids[second] and not bipartite:
        rivals = [i for i in rivals if ids[i] & (ids[first] | ids[second])]
    elif len(others) == 1 and kinds[first] == kinds[second]:
        rivals = [i for i in rivals if kinds[i] == kinds[first]]
    if rivals or len(names) > (3 if bipartite else MAX_UNNAMED_COLUMNS):
        rival = names[(rivals or others or [-1])[0]]
        raise unknown_ends(
            names, f"column {rival!r} could be one as well as the first two"
        )
    return [first, second]


def _are_a_pair(keys: list[str]) -> bool:
    """Tell whether just the first two names go together, as gene1 and gene2 do."""
    pair = re.fullmatch(r"(.{2,})(?:1 \1(2)|a \1b)|i j|u v", " ".join(keys[:2]))
    return bool(pair) and not (pair and f"{pair[1]}{3 if pair[2] else 'c'}" in keys)
