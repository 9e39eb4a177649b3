"""`as_graph`: the one conversion, from every container."""

import os
import sys
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from .._data import GraphData
from ._edge_lists import from_edge_list
from ._frame_layout import labelled_matrix
from ._graph_libraries import from_graph_data, from_igraph, from_networkx
from ._matrices import from_matrix
from ._rosters import join_roster


def as_graph(
    X: Any,
    *,
    nodes: Any = None,
    directed: bool | None = None,
    weight: str | None = "weight",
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
        The roster: every node, isolated ones too, in the order wanted. A table's ids
        are its index, a column such as ``id`` or ``name``, or its first column. It is
        joined by label, and its other columns become node attributes. For a matrix
        without labels it names the rows, unless a table's ids are the row numbers.
    directed : bool, optional
        By default a graph object keeps its direction, and a matrix is directed if it
        is asymmetric. An edge list is undirected if no pair, or every pair, is listed
        both ways; otherwise you must choose. False joins two nodes that have an arc
        either way.
    weight : str or None, default="weight"
        The edge attribute or column that holds weights. With None every edge weighs 1.

    Returns
    -------
    GraphData
        Nodes are in the order of the roster, or else of the graph or matrix. Those of
        an edge list are sorted. `X` is never changed.

    Notes
    -----
    Self-loops are dropped with a warning, and a weight of zero is no edge. Repeated
    edges become one, with the sum of their weights, if they have any, and the other
    attributes of the first. An undirected edge listed both ways counts once. But where
    the two ways of some pairs differ in weight they are flows, and ``directed=False``
    adds the two ways of every pair.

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
    check_options(directed, weight)
    directed = None if directed is None else bool(directed)
    labelled = True
    if isinstance(X, GraphData):
        graph = from_graph_data(X, directed, weight)
        labelled = graph._nodes is not None
    elif isinstance(X, np.ndarray | list | tuple) or sparse.issparse(X):
        graph, labelled = from_matrix(X, None, directed, weight), False
    elif isinstance(X, nx.Graph):
        graph = from_networkx(X, directed, weight)
    elif isinstance(X, pd.DataFrame):
        matrix = labelled_matrix(X)
        if matrix is None:
            return from_edge_list(X, nodes, directed, weight)
        values, labels = matrix
        graph = from_matrix(values, labels, directed, weight)
        labelled = labels is not None
    elif "igraph" in sys.modules and isinstance(X, sys.modules["igraph"].Graph):
        graph = from_igraph(X, directed, weight)
        labelled = graph._nodes is not None
    elif isinstance(X, str | os.PathLike):
        raise TypeError(f"Got {X!r}, not a graph. To read a file, use read_graph.")
    elif isinstance(getattr(X, "graph_", None), GraphData):
        raise TypeError(f"Got a {type(X).__name__}, not a graph. Pass its graph_.")
    else:
        raise TypeError(
            f"Cannot make a graph from {type(X).__name__}. Pass a networkx or igraph "
            "graph, an adjacency matrix, or an edge list as a DataFrame."
        )
    return graph if nodes is None else join_roster(graph, nodes, labelled)


def check_options(directed: Any, weight: Any) -> None:
    if not (directed is None or isinstance(directed, bool | np.bool_)):
        raise TypeError(f"directed must be True, False or None; got {directed!r}.")
    if not (weight is None or isinstance(weight, str)):
        raise TypeError(
            f"weight must be the name of an edge attribute, or None; got {weight!r}."
        )
