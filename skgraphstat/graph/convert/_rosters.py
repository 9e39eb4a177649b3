"""Join a roster, which lists all nodes and their attributes, to a graph by label."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._data import GraphData
from ._assemble import assemble, plain
from ._containers import as_pandas
from ._graph_libraries import listed_edges
from ._labels import as_index, as_text, column_key, is_blank, locate
from ._modes import MODE_NAMES, modes_of

ID_NAMES = ("id", "nodeid", "node", "nodes", "vertexid", "vertex")
# Columns that hold the ids if they are distinct and the graph uses them.
LIKELY_NAMES = ("name", "names", "vertexnames", "nodename", "label")
ID_SUFFIX = re.compile(r"([_. ][iI]|[a-z]I)[dD]$")  # person_id, PersonID


@dataclass(frozen=True)
class Roster:
    """The labels of all nodes, in order, with a row of attributes for each."""

    labels: pd.Index
    attributes: pd.DataFrame | None = None
    origin: str = "nodes"  # where the labels were found, for messages

    def modes(self, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Return every node's mode, given the modes of those in these rows."""
        modes = np.full(len(self.labels), -1, dtype=np.int8)
        modes[rows] = known
        columns: Any = {} if self.attributes is None else self.attributes
        for name in columns if (modes < 0).any() else ():
            listed = modes_of(columns[name]) if column_key(name) in MODE_NAMES else None
            if listed is not None and (listed >= 0).all():
                for candidate in (listed, 1 - listed):
                    if (candidate[rows] == known).all():
                        return candidate
        if (modes < 0).any():
            raise ValueError(
                f"The roster's node {plain(self.labels[modes.argmin()])!r} has no "
                "edges, so its mode is unknown. Give the roster a column 'bipartite', "
                "with 0 for every source or row and 1 for every target or column."
            )
        return modes

    def lacks(self, label: Any, n_missing: int, holder: str) -> ValueError:
        """Return the error for a node of the graph that is not in this roster."""
        others = f" ({n_missing:,} ids are not)" if n_missing > 1 else ""
        examples = ", ".join(repr(plain(x)) for x in self.labels[:3]) or "nothing"
        return ValueError(
            f"{holder} has the node {plain(label)!r}, which is not in the roster"
            f"{others}. The roster's ids ({self.origin}) start with {examples}. Add "
            "the node, write the ids alike in both, or call the ids' column id."
        )


def match_roster(nodes: Any, labels: pd.Index) -> tuple[Roster, np.ndarray]:
    """Return the roster, and the row in it of each of a graph's labels, or -1."""
    roster = _read_roster(nodes, labels)
    return roster, locate(labels, roster.labels)


def join_roster(graph: GraphData, nodes: Any, numbered: bool = False) -> GraphData:
    """Put a graph's nodes in the roster's order, and add the roster's attributes.

    `numbered` says that the graph's labels are only the numbers that its file gave.
    """
    if nodes is None:
        return graph
    labels = graph.nodes
    if graph.modes is not None and graph._nodes is not None and not numbered:
        nodes, labels = _paired_with_modes(as_pandas(nodes), labels, graph.modes)
    if graph._nodes is not None and not numbered:
        roster, rows = match_roster(nodes, labels)
        if graph.modes is not None:
            roster, rows = _with_other_mode(roster, rows, labels, graph.modes)
    else:
        roster, rows = _match_row_numbers(nodes, graph.n_nodes)
    if (rows < 0).any():
        raise roster.lacks(labels[rows < 0][0], int((rows < 0).sum()), "The graph")
    n_nodes = len(roster.labels)
    node_data = graph.node_data.set_axis(rows).reindex(range(n_nodes))
    if roster.attributes is not None:
        for name, column in roster.attributes.items():
            node_data[name] = column.array
    parts = graph._node_parts() | {"nodes": roster.labels, "node_data": node_data}
    if graph.modes is not None:
        parts["modes"] = roster.modes(rows, graph.modes)
    if np.array_equal(rows, np.arange(n_nodes)):
        return graph._replace(**parts)

    if graph.pair_data and n_nodes > graph.n_nodes:
        raise ValueError(
            "The roster adds nodes that the pair covariates "
            f"{list(graph.pair_data)} do not cover. Add the nodes to the graph first."
        )
    order = np.argsort(rows)
    parts["pair_data"] = {
        name: m[order][:, order] for name, m in graph.pair_data.items()
    }
    edges = listed_edges(graph)
    edges = replace(edges, sources=rows[edges.sources], targets=rows[edges.targets])
    return assemble(n_nodes, edges, graph.directed, **parts)


def _with_other_mode(
    roster: Roster, rows: np.ndarray, labels: pd.Index, modes: np.ndarray
) -> tuple[Roster, np.ndarray]:
    """Complete a roster that lists all of one mode, and nothing of the other."""
    absent = rows < 0
    if not (absent.any() and np.array_equal(absent, modes == modes[absent.argmax()])):
        return roster, rows
    added, listed = labels[absent].tolist(), roster.labels.tolist()
    shift = len(added) * int(modes[absent.argmax()] == 0)  # mode 0 comes first
    ids = as_index(added + listed if shift else listed + added)
    rows = rows + shift
    rows[absent] = np.arange(len(added)) + (0 if shift else len(listed))
    attributes = roster.attributes
    if attributes is not None:
        attributes = attributes.reindex(np.arange(len(ids)) - shift)
    return Roster(ids, attributes, roster.origin), rows


def _paired_with_modes(
    nodes: Any, labels: pd.Index, modes: np.ndarray
) -> tuple[Any, pd.Index]:
    """Label a roster and its graph by (mode, id), if the modes share ids in either."""
    table = nodes if isinstance(nodes, pd.DataFrame) else pd.DataFrame()
    names = {column_key(name): name for name in table}
    id_name = next((names[k] for k in (*ID_NAMES, *LIKELY_NAMES) if k in names), None)
    ids = as_index(table.index if id_name is None else table[id_name]).tolist()
    sides, own = modes.tolist(), labels.tolist()
    paired = all(
        isinstance(x, tuple) and len(x) == 2 and x[0] == mode
        for x, mode in zip(own, sides, strict=True)
    )
    if not ids or isinstance(ids[0], tuple) or not (paired or len(set(ids)) < len(ids)):
        return nodes, labels
    columns = [table[names[key]] for key in MODE_NAMES if key in names]
    column = next((x for x in columns if x.isin([0, 1]).all()), None)
    if column is None:
        raise ValueError(
            "An id occurs twice among these nodes. If it names a node of each mode, "
            "give the roster a column 'id', and a column 'bipartite' with 0 for every "
            "source or row and 1 for every target or column."
        )
    # As text, a roster's ids match one mode's numbers beside the other's names.
    own = [x[1] for x in own] if paired else own
    pairs = list(zip(sides, own, strict=True))
    known = {(mode, str(x)): (mode, x) for mode, x in pairs}
    listed = zip(column.astype(int).tolist(), ids, strict=True)
    index = as_index([known.get((mode, str(x)), (mode, x)) for mode, x in listed])
    attributes = table.drop(columns=[] if id_name is None else id_name)
    return attributes.set_axis(index), as_index(pairs)


def _match_row_numbers(nodes: Any, n_nodes: int) -> tuple[Roster, np.ndarray]:
    """Match an unlabelled graph by the row numbers in the roster, or else in order."""
    roster = _read_roster(nodes, None)
    if len(roster.labels) != n_nodes:
        raise ValueError(
            f"The graph has {n_nodes:,} nodes without labels, and the roster has "
            f"{len(roster.labels):,}. Give one entry for each row of the matrix."
        )
    if roster.attributes is not None:
        for first in (0, 1):
            rows = locate(pd.RangeIndex(first, first + n_nodes), roster.labels)
            if (rows >= 0).all():
                return roster, rows
    return roster, np.arange(n_nodes)


def _read_roster(nodes: Any, labels: pd.Index | None) -> Roster:
    """Find a roster's ids, given the graph's labels if it has any, and check them."""
    nodes = as_pandas(nodes)
    if isinstance(nodes, pd.Series) and not _has_ids(nodes.index):
        nodes = nodes.tolist()
    elif isinstance(nodes, pd.Series):
        nodes = nodes.to_frame()
    if isinstance(nodes, pd.DataFrame):
        roster = _read_table(nodes, labels)
    elif isinstance(nodes, str | bytes | os.PathLike | dict) or not (
        isinstance(nodes, Iterable) and getattr(nodes, "ndim", 1) == 1
    ):
        raise TypeError(
            f"nodes must be a list of labels or a DataFrame; got {type(nodes).__name__}"
            ". For a roster in a file, use read_graph or pandas.read_csv."
        )
    else:
        roster = Roster(as_index(list(nodes) if isinstance(nodes, Mapping) else nodes))

    ids = roster.labels
    blank = is_blank(ids)
    if blank.any():
        raise ValueError(
            f"Entry {blank.argmax() + 1} of the roster has a blank id "
            f"({roster.origin}). Fill it in or remove the entry."
        )
    if ids.has_duplicates:
        raise ValueError(
            f"The roster lists the id {plain(ids[ids.duplicated()][0])!r} twice "
            f"({roster.origin}). Keep one entry for each node."
        )
    return roster


def _read_table(table: pd.DataFrame, labels: pd.Index | None) -> Roster:
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"The roster has two columns called {twice!r}. Rename one.")
    column = _id_column(table, labels)
    kept = [i for i, name in enumerate(table) if i != column and column_key(name)]
    attributes = table.iloc[:, kept].reset_index(drop=True).copy()
    if column is None:
        return Roster(as_index(table.index), attributes, "its index")
    origin = f"its column {table.columns[column]!r}"
    return Roster(as_index(table.iloc[:, column]), attributes, origin)


def _has_ids(index: pd.Index) -> bool:
    """Return whether an index holds ids, rather than pandas' default row numbers."""
    return index.name is not None or index.dtype.kind not in "iu"


def _id_column(table: pd.DataFrame, labels: pd.Index | None) -> int | None:
    """Return the position of the column that holds the ids, or None for the index.

    Candidates are tried from the most to the least explicit. The first one that
    contains every label of the graph is chosen. If none does, the one that contains the
    most is chosen, so that the caller's error can name the labels that are missing.
    """
    keys = [column_key(name) for name in table.columns]
    declared: list[int | None] = [None] if _has_ids(table.index) else []
    declared += [keys.index(name) for name in ID_NAMES if name in keys]
    likely = [keys.index(name) for name in LIKELY_NAMES if name in keys]
    # The first column with a name, and then R's row names, which have none.
    first = [i for i, key in enumerate(keys) if key][:1]
    first += [0] if keys[:1] == [""] else []

    def ids(column: int | None) -> pd.Index:
        return as_index(table.index if column is None else table.iloc[:, column])

    def distinct(column: int) -> bool:
        values = ids(column)
        return values.inferred_type in ("string", "integer") and values.is_unique

    if labels is None or not len(labels):
        named = [i for i in likely if distinct(i)]
        text = [i for i in first if distinct(i) and ids(i).dtype.kind == "O"]
        return [*declared, *named, *text, None][0]

    def found(column: int | None) -> int:
        return int((locate(labels, ids(column)) >= 0).sum())

    counts: dict[int | None, int] = {}
    for column in [*declared, *filter(distinct, likely)]:
        counts[column] = found(column)
        if counts[column] == len(labels):
            return column
    # An id column with some errors must be reported, not replaced by row numbers.
    if any(counts.values()):
        return max(counts, key=counts.__getitem__)
    if len(keys) == 1 and not declared and found(None) == len(labels):
        return None
    suffixed = [i for i, name in enumerate(table) if ID_SUFFIX.search(str(name))]
    counts = {i: found(i) for i in filter(distinct, [*first, *suffixed])}
    complete = [i for i in counts if counts[i] == len(labels)]
    if complete:
        return _only_ids(table, complete)
    if 2 * max(counts.values(), default=0) > len(labels):
        return max(counts, key=counts.__getitem__)
    texts = [i for i, dtype in enumerate(table.dtypes) if dtype.kind == "O"]
    for column in [*filter(distinct, texts), *([] if declared else [None])]:
        if found(column) == len(labels):
            return column
    return [*declared, *first, None][0]


def _only_ids(table: pd.DataFrame, columns: list[Any]) -> int:
    """Return the first of the columns that hold every label, if they agree."""
    for other in columns[1:]:
        one, two = (as_text(pd.Index(table.iloc[:, i])) for i in (columns[0], other))
        if not one.equals(two):
            raise ValueError(
                f"The roster's ids could be its column {other + 1} or its column "
                f"{table.columns[columns[0]]!r}. Call the right one id."
            )
    return int(columns[0])
