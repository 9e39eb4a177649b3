"""Read Pajek networks.

We do not use networkx's reader, because it merges nodes that share a label and ignores
every section after the first list of edges.
"""

import re

import numpy as np
import pandas as pd

from .._data import GraphData, check_declared_nodes
from ..convert._assemble import EdgeArrays, assemble
from ._delimited import INTEGER, NUMBER, split_rows, typed_ids

EDGE_SECTIONS = ("edges", "arcs", "edgeslist", "arcslist", "matrix")


def read_pajek(
    text: str, directed: bool | None, weight: str | None
) -> tuple[GraphData, bool]:
    """Return the graph, and whether the file labels its nodes."""
    sections = _sections(re.sub(r"(?m)^[ \t]*[%#].*", "", text))
    if "vertices" not in sections:
        raise ValueError("A Pajek file needs a line such as '*Vertices 10'.")
    (_, heading), *vertices = sections["vertices"]
    n_nodes = _number(heading[1] if len(heading) > 1 else "", 1, np.inf, least=0)
    check_declared_nodes(n_nodes)
    names = {
        _number(fields[0], line, n_nodes): fields[1]
        for line, fields in vertices
        if len(fields) > 1
    }
    labels, node_data = pd.RangeIndex(1, n_nodes + 1), None
    if names:
        texts = typed_ids(pd.Index([names.get(i, str(i)) for i in labels]))
        if texts.is_unique:
            labels = texts
        else:
            node_data = {"label": texts}

    def listed(*kinds: str) -> list[tuple[int, int, float]]:
        return [e for k in kinds for e in _edges(k, sections.get(k, []), n_nodes)]

    edges, arcs = listed("edges", "edgeslist"), listed("arcs", "arcslist")
    cells = listed("matrix")
    if directed is None:
        mirrored = {(target, source, value) for source, target, value in cells}
        directed = bool(arcs) or set(cells) != mirrored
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
    return graph, bool(names)


def _sections(text: str) -> dict[str, list[tuple[int, list[str]]]]:
    """Return the line number and the fields of each row, for each kind of section.

    The rows of the vertices start with their heading, which holds the number of nodes.
    """
    sections: dict[str, list[tuple[int, list[str]]]] = {}
    rows: list[tuple[int, list[str]]] = []
    for line, fields in split_rows([text], " "):
        if not fields[0].startswith("*"):
            rows.append((line, fields))
            continue
        kind = fields[0][1:].lower()
        if kind in ("partition", "vector", "cluster", "permutation", "hierarchy"):
            break  # The rest of a project file does not describe the network.
        if kind not in (*EDGE_SECTIONS, "vertices", "network"):
            raise ValueError(f"Line {line:,} starts an unknown section, {fields[0]!r}.")
        if kind in ("vertices", "matrix") and kind in sections:
            raise ValueError(
                f"Line {line:,} starts a second network. Save each in its own file."
            )
        rows = sections.setdefault(kind, [])
        if kind == "vertices":
            rows.append((line, fields))
    return sections


def _edges(
    kind: str, rows: list[tuple[int, list[str]]], n_nodes: int
) -> list[tuple[int, int, float]]:
    """Return a section's edges, with NaN for a weight that is not given."""
    edges = []
    for row, (line, fields) in enumerate(rows, start=1):
        if kind == "matrix":
            if not len(fields) == len(rows) == n_nodes:
                raise ValueError(
                    f"Line {line:,}: the matrix must be square, with one row "
                    f"for each of the {n_nodes:,} vertices."
                )
            cells = enumerate((_weight(field, line) for field in fields), start=1)
            edges += [(row, column, value) for column, value in cells if value]
            continue
        source = _number(fields[0], line, n_nodes)
        if kind.endswith("list"):
            edges += [(source, _number(x, line, n_nodes), np.nan) for x in fields[1:]]
        else:
            target = _number("".join(fields[1:2]), line, n_nodes)
            # Drawing options, such as "c Red", may stand where the weight would.
            given = len(fields) > 2 and not fields[2].isalpha()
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
