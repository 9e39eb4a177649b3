"""Attach covariates of pairs to a graph, matched to its nodes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..._runtime import errors_about
from .._data import GraphData
from ._assemble import plain
from ._containers import as_pandas
from ._labels import as_index, locate
from ._modes import as_square, side_labels


def with_pair_data(graph: GraphData, pair_data: Any) -> GraphData:
    """Return the graph with copies of these matrices among its covariates."""
    if pair_data is None:
        return graph
    if not isinstance(pair_data, Mapping):
        raise TypeError(
            "pair_data must be a dict of matrices, such as {'distance': matrix}; got "
            f"{type(pair_data).__name__}."
        )
    matrices = dict(graph._pair_data or {})
    for name, value in pair_data.items():
        with errors_about(f"pair_data[{name!r}]"):
            matrices[name] = _square(as_pandas(value), graph)
    return graph._replace(pair_data=matrices)


def _square(value: Any, graph: GraphData) -> Any:
    if isinstance(value, pd.DataFrame):
        value = _by_label(value, graph)
    if sparse.issparse(value):
        matrix = sparse.csr_array(value, dtype=np.float64, copy=True)
    else:
        try:
            matrix = np.array(value, dtype=np.float64)
        except (TypeError, ValueError):
            raise ValueError("It must be a matrix that holds only numbers.") from None
    if matrix.shape == graph.shape:
        return matrix
    shapes: list[tuple[int, ...]] = [graph.shape]
    if graph.modes is not None:
        shapes.append(tuple(np.bincount(graph.modes, minlength=2).tolist()))
        if matrix.shape == shapes[1]:
            return as_square(matrix, graph.modes)
    raise ValueError(
        f"It has shape {matrix.shape}, and the graph needs "
        f"{' or '.join(map(str, shapes))}. If it covers other nodes too, pass a "
        "DataFrame that is labelled by node."
    )


def _by_label(table: pd.DataFrame, graph: GraphData) -> np.ndarray:
    """Return a table's cells in the order of the nodes, or of the two modes."""
    if all(axis.equals(pd.RangeIndex(len(axis))) for axis in table.axes):
        return table.to_numpy(na_value=np.nan)
    sides = graph.nodes, graph.nodes
    if graph.modes is not None:
        sides = side_labels(graph.nodes, graph.modes)
    # Data frames without an index hold the rows' labels in their first column.
    if isinstance(table.index, pd.RangeIndex):
        if locate(as_index(table.columns[:1]), sides[1])[0] < 0:
            table = table.iloc[:, 1:].set_axis(table.iloc[:, 0])
        elif len(table) == table.shape[1] and not graph.bipartite:
            table = table.set_axis(table.columns)
    positions = []
    for nodes, axis, kind in zip(sides, table.axes, ("row", "column"), strict=True):
        positions.append(locate(nodes, as_index(axis)))
        for lost in nodes[positions[-1] < 0][:1]:
            raise ValueError(
                f"It has no {kind} for the node {plain(lost)!r}. Label it by node, or "
                "pass an array to match by position."
            )
        for twice in axis[axis.duplicated()][:1]:
            raise ValueError(f"It has two {kind}s labelled {plain(twice)!r}. Keep one.")
    return table.iloc[*positions].to_numpy(na_value=np.nan)
