"""`as_graph`, which recognises a container and calls the converter for it."""

import os
import sys
from collections.abc import Mapping
from functools import partial
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from .._data import GraphData
from ._assemble import plain
from ._containers import as_pandas
from ._graph_libraries import from_graph_data, from_igraph, from_networkx
from ._matrices import from_matrix
from ._modes import from_incidence, with_declared_modes, with_square_covariates
from ._pair_data import with_pair_data
from ._rosters import join_roster
from .tables._edge_columns import TableOptions, edge_columns, sample_of
from .tables._edge_lists import from_edge_list
from .tables._matrix_layout import (
    from_adjacency_table,
    from_incidence_table,
    incidence_start,
    labelled_matrix,
)


def as_graph(
    X: Any,
    *,
    nodes: Any = None,
    directed: bool | None = None,
    weight: str | int | None = "weight",
    bipartite: bool | None = None,
    source: Any = None,
    target: Any = None,
    pair_data: Mapping[str, Any] | None = None,
) -> GraphData:
    """Convert a graph, in any container, to a :class:`GraphData`.

    Every estimator calls this on its input. Call it yourself to attach node
    attributes, to choose a direction or a weight, or to convert only once.

    Parameters
    ----------
    X : graph
        A networkx or igraph graph; a dense or sparse adjacency matrix, where NaN marks
        an unobserved pair; a data frame (pandas, polars, Arrow...) that is a labelled
        matrix or an edge list; or a `GraphData`.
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
    weight : str, int or None, default="weight"
        The edge attribute that holds weights, or the name or position of such a column.
        With None every edge weighs 1.
    bipartite : bool, optional
        Whether the graph is two-mode. By default it is if it says so, by networkx's
        node attribute ``bipartite`` or igraph's ``type``. With True a matrix is an
        incidence matrix, whose rows are mode 0 and come first, and an edge list's
        sources are mode 0. If the two modes share an id, every label is a pair
        ``(mode, id)``. With False modes are ignored.
    source, target : column label or position, optional
        An edge list's ends. By default they are the columns ``source`` and ``target``
        (or ``from`` and ``to``, and the like), or else the first two, if no other
        column could be meant. For a table of nominations, `target` is a list of
        columns, in which a blank cell is no nomination. Nominations are directed if
        some are returned and some are not.
    pair_data : dict of str to matrix, optional
        Covariates of pairs, such as distances. A DataFrame is matched to the nodes by
        label, and an array by position in the result. For a two-mode graph a matrix
        may have the shape of the incidence matrix.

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
    directed, bipartite = map(plain, (directed, bipartite))
    X = as_pandas(X)
    if isinstance(X, pd.DataFrame):
        options = TableOptions(nodes, directed, weight, bipartite, source, target)
        return with_pair_data(_from_table(X, options), pair_data)
    if source is not None or target is not None or isinstance(weight, int):
        raise TypeError(
            "source, target and a position as weight name an edge list's columns, so X "
            f"must be a DataFrame; got {type(X).__name__}."
        )
    declaring: tuple[str, ...] = ()  # the node attributes that may declare modes
    if isinstance(X, GraphData):
        graph = from_graph_data(X, directed, weight)
    elif isinstance(X, np.ndarray | list | tuple) or sparse.issparse(X):
        convert = from_incidence if bipartite else from_matrix
        graph = convert(X, None, directed, weight)
    elif isinstance(X, nx.Graph):
        graph, declaring = from_networkx(X, directed, weight), ("bipartite",)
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
    if declaring or bipartite is not None:
        graph = with_declared_modes(graph, bipartite, declaring)
    if declaring:
        graph = with_square_covariates(graph)
    return with_pair_data(join_roster(graph, nodes), pair_data)


def _from_table(table: pd.DataFrame, options: TableOptions) -> GraphData:
    """Convert a DataFrame, which may be a matrix or an edge list."""
    names, sample = list(table.columns), partial(sample_of, table)
    if options.bipartite and not options.names_columns:
        indexed = any(table.index.names) or table.index.dtype.kind not in "iu"
        if (start := incidence_start(names, sample(), indexed)) is not None:
            return from_incidence_table(table, start, options)
    elif not options.names_columns and (matrix := labelled_matrix(table)) is not None:
        return from_adjacency_table(*matrix, options)
    headed = names != list(range(len(names)))
    return from_edge_list(table, edge_columns(names, sample, options, headed), options)


def check_options(directed: Any, weight: Any, bipartite: Any = None) -> None:
    """Validate the options that `as_graph` and `read_graph` share."""
    for name, value in (("directed", directed), ("bipartite", bipartite)):
        if not (value is None or isinstance(value, bool | np.bool_)):
            raise TypeError(f"{name} must be True, False or None; got {value!r}.")
    if not isinstance(weight, str | int | None) or isinstance(weight, bool):
        raise TypeError(
            "weight must be the name of an edge attribute, the position of a column, "
            f"or None; got {weight!r}."
        )
