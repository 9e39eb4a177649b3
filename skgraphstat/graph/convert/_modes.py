"""Two-mode graphs: incidence matrices, and the modes that node attributes declare."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._data import GraphData
from ._assemble import EdgeArrays, assemble, name_pair, plain
from ._labels import as_index, as_text, is_blank
from ._matrices import as_matrix

# With bipartite=True, a node attribute of one of these names gives the modes.
MODE_NAMES = ("bipartite", "type", "mode")


def from_incidence(
    X: Any,
    sides: tuple[pd.Index, pd.Index] | None,
    directed: bool | None,
    weight: str | None,
) -> GraphData:
    """Convert an incidence matrix, whose rows and columns have the labels `sides`."""
    X = as_matrix(X, square=False)
    dtype = bool if X.dtype == bool else np.float64  # A repeated True stays True.
    cells = sparse.coo_array(X.astype(dtype))
    cells.sum_duplicates()
    n_rows = X.shape[0]
    edges = EdgeArrays(cells.row, cells.col + n_rows, cells.data.astype(np.float64))
    return assemble(
        sum(X.shape),
        edges,
        bool(directed),
        weight and "weight",
        nodes=None if sides is None else joined_labels(*sides),
        modes=sorted_modes(*X.shape),
    )


def sorted_modes(n_first: int, n_second: int) -> np.ndarray:
    return np.repeat(np.array([0, 1], dtype=np.int8), [n_first, n_second])


def joined_labels(first: pd.Index, second: pd.Index) -> pd.Index:
    """Return the labels of both modes. If they share an id, each is (mode, id)."""
    for side, name in ((first, "rows"), (second, "columns")):
        if is_blank(side).any():
            raise ValueError(f"One of the matrix's {name} has no label. Give it one.")
        if side.has_duplicates:
            twice = plain(side[side.duplicated()][0])
            raise ValueError(
                f"The matrix has two {name} labelled {twice!r}. Rename one."
            )
    labels = as_index(first.tolist() + second.tolist())
    if (labels if labels.dtype.kind in "iu" else as_text(labels)).is_unique:
        return labels
    pairs = [
        (mode, x) for mode, side in enumerate((first, second)) for x in side.tolist()
    ]
    return pd.Index(pairs, tupleize_cols=False)


def side_labels(nodes: pd.Index, modes: np.ndarray) -> tuple[pd.Index, pd.Index]:
    """Return the labels of the rows and of the columns, undoing `joined_labels`."""
    if nodes.dtype == object and all(
        isinstance(node, tuple) and len(node) == 2 and node[0] == mode
        for node, mode in zip(nodes, modes, strict=True)
    ):
        nodes = pd.Index([label for _, label in nodes], tupleize_cols=False)
    return as_index(nodes[modes == 0]), as_index(nodes[modes == 1])


def with_declared_modes(
    graph: GraphData, bipartite: bool | None, names: tuple[str, ...]
) -> GraphData:
    """Give a graph the modes that one of the node attributes `names` declares.

    networkx calls the attribute "bipartite". igraph calls it "type", which is also a
    name for ordinary attributes, so it counts only if it is boolean and fits the edges.
    """
    if bipartite is False:
        return graph._replace(modes=None) if graph.bipartite else graph
    if graph.bipartite:
        return graph
    columns: Any = {} if graph._node_data is None else graph._node_data
    for name in MODE_NAMES if bipartite else names:
        modes = modes_of(columns[name]) if name in columns else None
        if modes is None:
            continue
        if bipartite or name == "bipartite":
            return with_modes(graph, modes)
        is_boolean = pd.api.types.infer_dtype(columns[name]) == "boolean"
        if is_boolean and (modes >= 0).all() and not len(_within_modes(graph, modes)):
            return graph._replace(modes=modes)
    if bipartite:
        raise ValueError(
            "bipartite=True, but the graph does not say which mode each node has. Give "
            "every node the attribute 'bipartite', which is 0 or 1, or pass an "
            "incidence matrix or an edge list."
        )
    return graph


def modes_of(values: Any) -> np.ndarray | None:
    """Return 0 and 1 for an attribute's two values and -1 for a gap, or else None."""
    column = pd.Series(values, dtype=object)
    known = column.notna().to_numpy()
    texts = as_text(pd.Index(column[known], tupleize_cols=False))
    used = sorted(set(texts))
    if used in (["0"], ["1"]) and not known.all():  # Only one side has been marked.
        used = ["0", "1"]
    if len(used) != 2:
        return None
    modes = np.full(len(column), -1, dtype=np.int8)
    modes[known] = texts == used[1]
    return modes


def with_modes(graph: GraphData, modes: np.ndarray) -> GraphData:
    """Give a graph these modes, if every node has one and no edge lies within one."""
    remedy = "or give as_graph or read_graph bipartite=False to ignore the modes."
    if (modes < 0).any():
        node = plain(graph.nodes[modes.argmin()])
        raise ValueError(
            f"The graph is two-mode, but the node {node!r} has no mode. Set its "
            f"attribute 'bipartite', {remedy}"
        )
    for pair in _within_modes(graph, modes)[:1]:
        raise ValueError(
            f"The graph is two-mode, but the edge {name_pair(graph._nodes, *pair)} "
            f"joins two nodes of one mode. Remove it, {remedy}"
        )
    unobserved = graph.unobserved
    between = modes[unobserved[:, 0]] != modes[unobserved[:, 1]]
    return graph._replace(modes=modes, unobserved=unobserved[between])


def _within_modes(graph: GraphData, modes: np.ndarray) -> np.ndarray:
    sources, targets, _ = graph.edge_index()
    return np.column_stack([sources, targets])[modes[sources] == modes[targets]]


def as_square(block: Any, modes: np.ndarray) -> sparse.csr_array:
    """Return the symmetric matrix that has this block between the two modes."""
    ranks = np.argsort(np.argsort(modes, kind="stable"))
    stored = sparse.csr_array(block, dtype=np.float64)
    matrix = sparse.csr_array(sparse.bmat([[None, stored], [stored.T, None]]))
    return matrix[ranks][:, ranks]


def with_square_covariates(graph: GraphData) -> GraphData:
    """Turn arrays of one mode by the other into pair covariates, which follow nodes."""
    if graph.modes is None:
        return graph
    squares = {
        name: as_square(value, graph.modes)
        for name, value in graph.graph_data.items()
        if (isinstance(value, np.ndarray) or sparse.issparse(value))
        and value.shape == tuple(np.bincount(graph.modes))
        and value.dtype.kind in "biuf"
    }
    rest = {name: x for name, x in graph.graph_data.items() if name not in squares}
    return graph._replace(pair_data={**graph.pair_data, **squares}, graph_data=rest)
