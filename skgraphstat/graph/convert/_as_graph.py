"""`as_graph`, which recognises a container and calls the converter for it."""

import os
import sys
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from .._data import GraphData
from ._containers import as_pandas
from ._edge_lists import from_edge_list
from ._frame_layout import labelled_matrix
from ._graph_libraries import from_graph_data, from_igraph, from_networkx
from ._labels import as_index
from ._matrices import from_matrix
from ._modes import from_incidence, with_declared_modes
from ._rosters import join_roster


def as_graph(
    X: Any,
    *,
    nodes: Any = None,
    directed: bool | None = None,
    weight: str | None = "weight",
    bipartite: bool | None = None,
) -> GraphData:
    """Convert a graph, in any container, to a :class:`GraphData`.

    Every estimator calls this on its input. Call it yourself to attach node
    attributes, to choose a direction or a weight, or to convert only once.

    Parameters
    ----------
    X : graph
        A networkx or igraph graph; a dense or sparse adjacency matrix, where NaN marks
        an unobserved pair; a DataFrame that is a labelled square matrix or an edge
        list; or a `GraphData`. An edge list's ends are the columns ``source`` and
        ``target`` (or ``from`` and ``to``, and the like), or else its first two.
    nodes : list of labels or DataFrame, optional
        The roster, which lists every node, including isolated ones, in the order that
        you want. It is joined to the graph by label. In a table, the ids are taken from
        the index, from a column such as ``id`` or ``name``, or from the first column,
        and the other columns become node attributes. If `X` is a matrix without labels,
        the roster names its rows in order, unless the roster is a table whose ids are
        the row numbers.
    directed : bool, optional
        By default a graph object keeps its direction, and a matrix is directed if it
        is asymmetric. An edge list is undirected if no pair, or every pair, is listed
        both ways; otherwise you must choose. With False, two nodes are joined if there
        is an arc between them in either direction.
    weight : str or None, default="weight"
        The edge attribute or column that holds weights. With None every edge weighs 1.
    bipartite : bool, optional
        Whether the graph is two-mode. By default it is if it says so, by networkx's
        node attribute ``bipartite`` or igraph's ``type``. With True a matrix is an
        incidence matrix, whose rows are mode 0 and come first. If the two modes share
        an id, every label is a pair ``(mode, id)``. With False modes are ignored.

    Returns
    -------
    GraphData
        Nodes are in the order of the roster, or else of the graph or matrix. Those of
        an edge list are sorted. `X` is never changed.

    Notes
    -----
    Self-loops are dropped with a warning, and a weight of zero is no edge. Repeated
    edges become one, with the sum of their weights, if they have any, and the other
    attributes of the first. An undirected edge that is listed in both directions counts
    once. However, if the two directions of any pair differ in weight, the weights are
    read as flows, and ``directed=False`` sums the two directions of every pair.

    Examples
    --------
    >>> import pandas as pd
    >>> from skgraphstat import as_graph
    >>> ties = pd.DataFrame({"source": ["Ann", "Bo"], "target": ["Bo", "Cy"]})
    >>> people = pd.DataFrame({"id": ["Di", "Cy", "Bo", "Ann"], "age": [4, 3, 2, 1]})
    >>> graph = as_graph(ties, nodes=people)
    >>> graph
    GraphData(4 nodes, 2 edges, undirected)
    >>> graph.node_data["age"].to_dict()
    {'Di': 4, 'Cy': 3, 'Bo': 2, 'Ann': 1}
    """
    check_options(directed, weight, bipartite)
    bipartite = None if bipartite is None else bool(bipartite)
    X = as_pandas(X)
    declaring: tuple[str, ...] = ()  # the node attributes that may declare modes
    directed = None if directed is None else bool(directed)
    if isinstance(X, GraphData):
        graph = from_graph_data(X, directed, weight)
    elif isinstance(X, np.ndarray | list | tuple) or sparse.issparse(X):
        graph = (from_incidence if bipartite else from_matrix)(
            X, None, directed, weight
        )
    elif isinstance(X, nx.Graph):
        graph, declaring = from_networkx(X, directed, weight), ("bipartite",)
    elif isinstance(X, pd.DataFrame) and bipartite:
        numbered = all(isinstance(axis, pd.RangeIndex) for axis in X.axes)
        sides = None if numbered else (as_index(X.index), as_index(X.columns))
        graph = from_incidence(X.to_numpy(), sides, directed, weight)
    elif isinstance(X, pd.DataFrame):
        matrix = labelled_matrix(X)
        if matrix is None:
            return from_edge_list(X, nodes, directed, weight)
        graph = from_matrix(*matrix, directed, weight)
    elif "igraph" in sys.modules and isinstance(X, sys.modules["igraph"].Graph):
        graph, declaring = from_igraph(X, directed, weight), ("bipartite", "type")
    elif isinstance(X, str | os.PathLike):
        raise TypeError(f"Got {X!r}, not a graph. To read a file, use read_graph.")
    elif isinstance(getattr(X, "graph_", None), GraphData):
        raise TypeError(f"Got a {type(X).__name__}, not a graph. Pass its graph_.")
    else:
        raise TypeError(
            f"Cannot make a graph from {type(X).__name__}. Pass a networkx or igraph "
            "graph, an adjacency matrix, or an edge list as a DataFrame."
        )
    labelled = graph._nodes is not None
    graph = with_declared_modes(graph, bipartite, declaring)
    return graph if nodes is None else join_roster(graph, nodes, labelled)


def check_options(directed: Any, weight: Any, bipartite: Any = None) -> None:
    """Validate the options that `as_graph` and `read_graph` share."""
    for name, value in (("directed", directed), ("bipartite", bipartite)):
        if not (value is None or isinstance(value, bool | np.bool_)):
            raise TypeError(f"{name} must be True, False or None; got {value!r}.")
    if not (weight is None or isinstance(weight, str)):
        raise TypeError(
            f"weight must be the name of an edge attribute, or None; got {weight!r}."
        )
