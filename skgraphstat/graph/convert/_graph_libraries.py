"""Convert networkx and igraph graphs, and apply new options to a `GraphData`."""

import contextlib
from collections.abc import Mapping, Sequence
from itertools import chain, compress
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from .._data import GraphData
from ._assemble import EdgeArrays, assemble, name_pair, plain
from ._labels import as_index, locate
from ._matrices import unweighted


def from_networkx(G: nx.Graph, directed: bool | None, weight: str | None) -> GraphData:
    """Convert any kind of networkx graph, keeping the order of its nodes."""
    labels = list(G)
    sources, targets, records = _networkx_edges(G, labels)
    columns = _columns(records)
    if "weight" in columns:  # networkx defines an edge without a weight to weigh 1.
        columns["weight"] = [1 if x is None else x for x in columns["weight"]]
    edges = weighted_edges(sources, targets, columns, weight, labels)
    parts = {
        "nodes": labels,
        "node_data": _columns([record for _, record in G.nodes(data=True)]),
        "pair_data": (pair_data := _pair_covariates(G.graph, labels)),
        "graph_data": _graph_values(G.graph, pair_data),
    }
    return _build(len(labels), edges, G.is_directed(), directed, weight, parts)


def from_igraph(G: Any, directed: bool | None, weight: str | None) -> GraphData:
    """Convert an igraph graph. Its vertex names are the labels if they are distinct."""
    n_nodes = G.vcount()
    node_data = {name: G.vs[name] for name in G.vs.attributes()}
    labels = None
    for name in ("_nx_name", "name"):
        if name in node_data and len(set(node_data[name]) - {None}) == n_nodes:
            labels = node_data.pop(name)
            break
    ends = np.fromiter(chain.from_iterable(G.get_edgelist()), np.int64, 2 * G.ecount())
    columns = {name: G.es[name] for name in G.es.attributes()}
    edges = weighted_edges(ends[::2], ends[1::2], columns, weight, labels)
    graph_attributes = {name: G[name] for name in G.attributes()}
    pair_data = _pair_covariates(graph_attributes, labels or range(n_nodes))
    parts = {"nodes": labels, "node_data": node_data, "pair_data": pair_data}
    parts["graph_data"] = _graph_values(graph_attributes, pair_data)
    return _build(n_nodes, edges, G.is_directed(), directed, weight, parts)


def from_graph_data(
    graph: GraphData, directed: bool | None, weight: str | None
) -> GraphData:
    """Apply the options to a converted graph, rebuilding it only if they change it."""
    if directed in (None, graph.directed) and weight in (None, "weight"):
        return unweighted(graph) if weight is None else graph
    edges = listed_edges(graph)
    if weight not in (None, "weight"):
        n_edges = graph.n_edges
        columns = {
            name: column.astype(object).where(column.notna(), None).tolist()
            for name, column in graph.edge_data.items()
        }
        ends = edges.sources[:n_edges], edges.targets[:n_edges]
        chosen = weighted_edges(*ends, columns, weight, graph._nodes).weights
        if chosen is not None and edges.weights is not None:
            edges.weights[:n_edges] = chosen
    parts = graph._node_parts()
    return _build(graph.n_nodes, edges, graph.directed, directed, weight, parts)


def listed_edges(graph: GraphData) -> EdgeArrays:
    """Return a graph's edges, and after them its unobserved pairs."""
    sources, targets, weights = graph.edge_index()
    missing = graph.unobserved
    # Unobserved pairs have no attributes, so the first edge's fill their places.
    # `assemble` discards them.
    rows = np.append(np.arange(graph.n_edges), np.zeros(len(missing), dtype=int))
    table = graph.edge_data if graph.n_edges else {}
    return EdgeArrays(
        np.append(sources, missing[:, 0]),
        np.append(targets, missing[:, 1]),
        np.append(weights, np.full(len(missing), np.nan)),
        {name: column.array[rows] for name, column in table.items()},
    )


def weighted_edges(
    sources: np.ndarray,
    targets: np.ndarray,
    columns: dict[Any, list[Any]],
    weight: str | None,
    labels: Any,
) -> EdgeArrays:
    """Split edge attributes into the weights and the rest."""
    if weight not in (None, "weight", *columns) and len(sources):
        raise ValueError(
            f"weight={weight!r}, but no edge has that attribute. The edges have "
            f"{list(columns) or 'no attributes'}. Name one, or pass weight=None."
        )
    # Even when weights are ignored, 0 is no edge and NaN is an unobserved pair.
    values, weights = columns.pop(weight or "weight", None), None
    columns.pop("weight", None)
    if values is not None:
        for row in [i for i, value in enumerate(values) if value is None]:
            if weight is not None:
                raise ValueError(
                    f"The edge {name_pair(labels, sources[row], targets[row])} has no "
                    f"{weight}, though others have. Give it one, or pass weight=None."
                )
            values[row] = 1
        try:
            weights = np.fromiter(values, np.float64, len(values))
        except (TypeError, ValueError, OverflowError):
            if weight is not None:
                row = next(i for i, value in enumerate(values) if not _is_real(value))
                raise ValueError(
                    f"The edge {name_pair(labels, sources[row], targets[row])} has "
                    f"{weight}={plain(values[row])!r}, which is not a real number. "
                    "Correct it, or pass weight=None."
                ) from None
    attributes = {name: _array(values) for name, values in columns.items()}
    return EdgeArrays(sources, targets, weights, attributes)


def _build(
    n_nodes: int,
    edges: EdgeArrays,
    was_directed: bool,
    directed: bool | None,
    weight: str | None,
    parts: dict[str, Any],
) -> GraphData:
    """Assemble the graph. If it becomes directed, each edge becomes two arcs."""
    if directed and not was_directed:
        undirected = assemble(n_nodes, edges, False, weight, **parts)
        edges = listed_edges(undirected).both_ways()
    directed = was_directed if directed is None else directed
    return assemble(n_nodes, edges, directed, weight, **parts)


def _networkx_edges(
    G: nx.Graph, labels: list[Any]
) -> tuple[np.ndarray, np.ndarray, list[dict[Any, Any]]]:
    """Return each edge's ends and attributes, without a Python loop over the edges."""
    row_of = dict(zip(labels, range(len(labels)), strict=True)).__getitem__
    adjacency = dict(G.adjacency())
    neighbours = adjacency.values()
    degrees = list(map(len, neighbours))
    sources = np.fromiter(map(row_of, adjacency), np.int64, len(labels)).repeat(degrees)
    targets = np.fromiter(
        map(row_of, chain.from_iterable(neighbours)), np.int64, len(sources)
    )
    # A list of these views would make the garbage collector scan the whole graph.
    records = list(chain.from_iterable(row.values() for row in neighbours))
    if not G.is_directed():
        once = sources <= targets
        sources, targets = sources[once], targets[once]
        records = list(compress(records, once.tolist()))
    if G.is_multigraph():
        repeats = list(map(len, records))
        sources, targets = sources.repeat(repeats), targets.repeat(repeats)
        records = [record for parallel in records for record in parallel.values()]
    return sources, targets, records


def _columns(records: list[dict[Any, Any]]) -> dict[Any, list[Any]]:
    """Turn a dict for each node or edge into columns, with None where one is absent."""
    if not any(records):
        return {}
    names = dict.fromkeys(chain.from_iterable(records))
    return {name: [record.get(name) for record in records] for name in names}


def _array(values: list[Any]) -> np.ndarray:
    """Return a boolean or numeric array if possible, and otherwise one of objects."""
    kinds = set(map(type, values))
    if kinds == {bool}:
        return np.array(values)
    numbers = int, float, np.integer, np.floating, type(None)
    if bool not in kinds and all(issubclass(kind, numbers) for kind in kinds):
        return np.array([np.nan if value is None else value for value in values])
    return np.fromiter(values, object, len(values))


def _is_real(value: Any) -> bool:
    try:
        np.fromiter([value], np.float64, 1)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def _graph_values(attributes: Mapping[Any, Any], pair_data: Any) -> dict[str, Any]:
    """Copy the other graph attributes that a model's formula could name."""
    values: dict[str, Any] = {}
    for name, value in attributes.items():
        if np.isscalar(value):
            values[name] = plain(value)
        elif name in pair_data:
            continue
        elif isinstance(value, GraphData):
            values[name] = value
        elif isinstance(value, nx.Graph) or getattr(value, "ndim", 0) == 2:
            values[name] = value.copy() if hasattr(value, "copy") else value
        elif isinstance(value, list | tuple) and all(map(np.isscalar, value)):
            values[name] = tuple(value)
    return values


def _pair_covariates(
    attributes: Mapping[Any, Any], labels: Sequence[Any]
) -> dict[str, Any]:
    """Copy the graph attributes that are numeric matrices of nodes by nodes."""
    shape = len(labels), len(labels)
    covariates = {}
    for name, value in attributes.items():
        if isinstance(value, pd.DataFrame):
            value = _aligned(name, value, labels)
        if sparse.issparse(value):
            if value.shape == shape:
                covariates[name] = sparse.csr_array(value.copy(), dtype=np.float64)
        elif isinstance(value, np.ndarray | list):
            with contextlib.suppress(TypeError, ValueError):  # It is not a matrix.
                if np.shape(value) == shape and not np.iscomplexobj(value):
                    covariates[name] = np.array(value, dtype=np.float64)
    return covariates


def _aligned(name: Any, table: pd.DataFrame, labels: Sequence[Any]) -> Any:
    """Return a labelled matrix in the order of the nodes, or None for other tables."""
    if table.shape[0] != table.shape[1] or len(table) < len(labels):
        return None
    nodes = as_index(labels)
    rows, columns = (locate(nodes, axis) for axis in table.axes)
    if (rows >= 0).all() and (columns >= 0).all():
        return table.to_numpy()[np.ix_(rows, columns)]
    if all(isinstance(axis, pd.RangeIndex) for axis in table.axes):
        return table.to_numpy()
    lost = plain(nodes[(rows < 0) | (columns < 0)][0])
    raise ValueError(
        f"The graph attribute {name!r} is a square table without a row and a column "
        f"for the node {lost!r}. Label both by node, or remove the attribute."
    )
