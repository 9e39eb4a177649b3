"""Read Pajek networks.

We do not use networkx's reader, because it merges nodes that share a label and ignores
every section after the first list of edges.
"""

import html
import re

import numpy as np
import pandas as pd

from .._csr import check_declared_nodes
from .._data import GraphData
from ..convert._assemble import EdgeArrays, assemble
from ..convert._modes import joined_labels, sorted_modes, with_modes
from ..convert.tables._edge_columns import NUMBER
from ._delimited import INTEGER, split_rows, typed_ids

EDGE_SECTIONS = ("edges", "arcs", "edgeslist", "arcslist", "matrix")
OTHER_SECTIONS = ("partition", "vector", "cluster", "permutation", "hierarchy")

Rows = list[tuple[int, list[str]]]  # the line number and the fields of each row


def read_pajek(
    text: str, directed: bool | None, weight: str | None, relation: str | int | None
) -> tuple[GraphData, bool]:
    """Return the graph, and whether the file labels its nodes."""
    sections = _sections(re.sub(r"(?m)^[ \t]*[%#].*", "", text), relation)
    if "vertices" not in sections:
        raise ValueError("A Pajek file needs a line such as '*Vertices 10'.")
    (_, heading), *vertices = sections["vertices"]
    n_nodes = _number(heading[1] if len(heading) > 1 else "", 1, np.inf, least=0)
    check_declared_nodes(n_nodes)
    # A second number counts the nodes of the first mode, which come first.
    n_first = _number(heading[2], 1, n_nodes, least=0) if len(heading) > 2 else 0
    names = {
        _number(fields[0], line, n_nodes): _unescaped(fields[1])
        for line, fields in vertices
        if len(fields) > 1
    }
    labels, node_data = pd.RangeIndex(1, n_nodes + 1), None
    if names:
        texts = typed_ids(pd.Index([names.get(i, str(i)) for i in labels]))
        # pandas 2.2 lets a slice inherit "not unique", so make each side afresh.
        sides = [pd.Index(x.tolist()) for x in (texts[:n_first], texts[n_first:])]
        if texts.is_unique:
            labels = texts
        elif all(side.is_unique for side in sides):
            labels = joined_labels(*sides)
        else:
            node_data = {"label": texts}

    def listed(*kinds: str) -> list[tuple[int, int, float]]:
        sizes = n_nodes, n_first
        return [e for k in kinds for e in _edges(k, sections.get(k, []), *sizes)]

    edges, arcs = listed("edges", "edgeslist"), listed("arcs", "arcslist")
    cells = listed("matrix")
    if directed is None:
        mirrored = {(target, source, value) for source, target, value in cells}
        only_arcs = set(sections) & set(EDGE_SECTIONS) == {"arcs"}
        directed = bool(arcs) or only_arcs or (not n_first and set(cells) != mirrored)
    if directed:
        edges += [(b, a, value) for a, b, value in edges if a != b]
    table = np.array(edges + arcs + cells, dtype=np.float64).reshape(-1, 3)
    sources, targets = table[:, :2].T.astype(np.int64) - 1
    given = ~np.isnan(table[:, 2])
    weights = np.where(given, table[:, 2], 1) if given.any() else None
    graph = assemble(
        n_nodes,
        EdgeArrays(sources, targets, weights),
        directed,
        weight and "weight",
        nodes=labels,
        node_data=node_data,
    )
    if 0 < n_first < n_nodes:
        graph = with_modes(graph, sorted_modes(n_first, n_nodes - n_first))
    return graph, bool(names)


def _unescaped(label: str) -> str:
    """Undo the numbered entities in which Pajek and igraph write quotes."""
    if "&#" not in label:
        return label
    return re.sub(r"&#\d+;", lambda match: html.unescape(match[0]), label)


def _sections(text: str, relation: str | int | None) -> dict[str, Rows]:
    """Return the rows of each kind of section, with the edges of one relation.

    The rows of the vertices start with their heading, which holds the number of nodes.
    """
    sections: dict[str, Rows] = {}
    relations: dict[str, str] = {}  # the name of each relation's number
    rows: Rows = []
    in_network = True  # A project file also holds partitions and vectors.
    for line, fields in split_rows([text], " "):
        if not fields[0].startswith("*"):
            rows.append((line, fields))
            continue
        kind, rows = fields[0][1:].lower(), []
        in_network = kind == "network" or (in_network and kind not in OTHER_SECTIONS)
        if not in_network or kind == "network":
            continue
        if kind not in (*EDGE_SECTIONS, "vertices"):
            raise ValueError(f"Line {line:,} starts an unknown section, {fields[0]!r}.")
        if kind != "vertices":
            tag = re.match(r":\s*(\d+)\s*(.*)", " ".join(fields[1:]))
            number, name = tag.groups() if tag else ("", "")
            relations[number] = name or relations.get(number, number)
            is_chosen = str(relation) in (number, relations[number])
            if relation is not None and not is_chosen:
                continue
        if kind in ("vertices", "matrix") and kind in sections and len(relations) < 2:
            raise ValueError(
                f"Line {line:,} starts a second network. Save each in its own file."
            )
        rows = sections.setdefault(kind, [])
        if kind == "vertices":
            rows.append((line, fields))
    names = [name for name in relations.values() if name]
    found = str(relation) in (*relations, *names)
    if not found and (len(names) > 1 or relation is not None):
        raise ValueError(
            f"The file's relations are {names}. Choose one with relation=."
        )
    return sections


def _edges(
    kind: str, rows: Rows, n_nodes: int, n_first: int
) -> list[tuple[int, int, float]]:
    """Return a section's edges, with NaN for a weight that is not given."""
    edges = []
    for row, (line, fields) in enumerate(rows, start=1):
        if kind == "matrix":
            shape = n_first or n_nodes, n_nodes - n_first
            if (len(rows), len(fields)) != shape:
                raise ValueError(
                    f"Line {line:,}: the counts after *Vertices call for a matrix of "
                    f"{shape[0]:,} rows and {shape[1]:,} columns."
                )
            cells = enumerate((_weight(x, line) for x in fields), start=n_first + 1)
            edges += [(row, column, value) for column, value in cells if value]
            continue
        source = _number(fields[0], line, n_nodes)
        if kind.endswith("list"):
            edges += [(source, _number(x, line, n_nodes), np.nan) for x in fields[1:]]
        else:
            target = _number("".join(fields[1:2]), line, n_nodes)
            # Drawing options, such as "c Red", may stand where the weight would.
            given = len(fields) > 2 and not re.fullmatch(
                r"(?i)(?!nan?$|inf)[a-z]+", fields[2]
            )
            value = _weight(fields[2], line) if given else np.nan
            edges.append((source, target, value))
    return edges


def _number(text: str, line: int, most: float, least: int = 1) -> int:
    if not (INTEGER.fullmatch(text) and least <= int(text) <= most):
        raise ValueError(
            f"Line {line:,} has {text!r} where a vertex number belongs; vertices are "
            "numbered from 1 to the count after *Vertices."
        )
    return int(text)


def _weight(text: str, line: int) -> float:
    if not NUMBER.fullmatch(text) or "," in text or text.count(".") > 1:
        raise ValueError(f"Line {line:,} has {text!r} where a weight belongs.")
    return float(text)
