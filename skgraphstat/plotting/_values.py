"""Read the colours, groups and positions that a figure's arguments give a graph."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..graph import GraphData


def read_node_values(graph: GraphData, values: Any, parameter: str) -> pd.Series | None:
    """Return an attribute, or values by label or in order, as one for each node."""
    if values is None:
        return None
    if isinstance(values, str):
        return _attribute(graph.node_data, parameter, values)
    if isinstance(values, Mapping):
        values = pd.Series(list(values.values()), list(values))
    if isinstance(values, pd.Series):
        values = _in_order_of_nodes(graph, values, parameter)
    if np.shape(values) != (graph.n_nodes,):
        raise ValueError(
            f"{parameter} must have one value for each of the {graph.n_nodes:,} nodes; "
            f"got shape {np.shape(values)}."
        )
    return pd.Series(values)


def _in_order_of_nodes(graph: GraphData, table: Any, parameter: str) -> Any:
    """Match a Series or DataFrame by label, or by position if it has no labels."""
    nodes, labels = graph.nodes, table.index
    lacking, extra = nodes[~nodes.isin(labels)], labels[~labels.isin(nodes)]
    remedy = "Index it by node label, or pass an array in the order of the nodes."
    if len(lacking) == len(nodes):
        if isinstance(labels, pd.RangeIndex):
            return table
        raise ValueError(
            f"{parameter} has values for none of the graph's labels. {remedy}"
        )
    # If one side is numbered from 1 and the other from 0, every value would shift.
    if len(lacking) and len(extra) and labels.dtype.kind in "iu":
        raise ValueError(
            f"{parameter} lacks the nodes {lacking[:3].tolist()}, and has "
            f"{extra[:3].tolist()}, which are not nodes. {remedy}"
        )
    return table.reindex(nodes)


def read_edge_values(graph: GraphData, edge_color: str | None) -> pd.Series | None:
    """Return the attribute that colours the edges, or else any signed weights."""
    weights = graph.edge_index()[2]
    if edge_color is None and not (weights < 0).any():
        return None
    table = graph.edge_data.assign(weight=weights)
    values = _attribute(table, "edge_color", edge_color or "weight")
    if values.dtype.kind not in "biuf":
        raise ValueError(
            f"edge_color={edge_color!r} is not numeric. Name a numeric edge "
            "attribute, whose sign will set the colour."
        )
    return values.astype(float)


def _attribute(table: pd.DataFrame, parameter: str, name: Any) -> pd.Series:
    if not isinstance(name, str) or name not in table:
        raise ValueError(
            f"{parameter}={name!r} is not an attribute. Choose from {list(table)}."
        )
    return table[name]


def read_positions(graph: GraphData, pos: Any) -> np.ndarray:
    """Return coordinates by label or in order, as one row for each node."""
    if isinstance(pos, pd.DataFrame):
        pos = _in_order_of_nodes(graph, pos, "pos")
    if isinstance(pos, Mapping):
        pos = [pos.get(label, (np.nan, np.nan)) for label in graph.nodes]
    points = np.asarray(pos, dtype=float)
    if points.shape != (graph.n_nodes, 2) or not np.isfinite(points).all():
        raise ValueError(
            f"pos must give two finite coordinates for each of {graph.n_nodes:,} nodes."
        )
    return points
