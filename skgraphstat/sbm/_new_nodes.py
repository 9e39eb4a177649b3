"""Read the ties of new nodes, and pairs of fitted ones, as users give them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from .._base import as_pandas, check_graph
from ._fitted_model import FittedBlockModel
from ._predictive import log_likelihoods


def is_matrix(X: Any) -> bool:
    """Tell whether `X` is an array of numbers without labels."""
    return sparse.issparse(X) or (
        not isinstance(X, pd.DataFrame)
        and (isinstance(X, list | tuple) or hasattr(X, "__array__"))
    )


def log_joint(
    model: FittedBlockModel, X: Any, incoming: Any, *, weight: str | None
) -> np.ndarray:
    """Return log P(block, ties) for each new node and block."""
    if model.effects is not None:
        raise ValueError(
            "SBMClusterer does not support new nodes with covariates. Add the nodes to "
            "the graph and its pair_data, and fit again."
        )
    ties = read_ties(model, as_pandas(X), weight)
    joint = np.log(model.proportions) + log_likelihoods(model, ties, 0)
    if incoming is None:
        return joint
    if not model.graph.directed:
        raise ValueError("The fitted graph is undirected, so leave out incoming.")
    incoming = as_pandas(incoming)
    if not (is_matrix(incoming) or isinstance(incoming, pd.DataFrame)):
        raise TypeError("incoming must be a matrix, with a row for each new node.")
    ties = read_ties(model, incoming, weight)
    if ties.shape[0] != len(joint):
        raise ValueError(
            f"X has {len(joint)} rows and incoming has {ties.shape[0]}. Give one "
            "row for each new node in both."
        )
    return joint + log_likelihoods(model, ties, -1)


def read_ties(model: FittedBlockModel, X: Any, weight: str | None) -> sparse.csr_array:
    """Return one row for each new node, and one column for each of its partners.

    These are the fitted nodes, or the columns of a two-mode graph. NaN marks a pair
    that is unobserved.
    """
    nodes, modes, distribution = (
        model.graph.nodes,
        model.graph.modes,
        model.distribution,
    )
    if modes is not None:
        nodes = nodes[modes == 1]
    if isinstance(X, pd.DataFrame) and X.columns.is_unique:
        X = _match_columns(X, nodes if modes is None else _without_mode(nodes))
    if is_matrix(X):
        options = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan"}
        matrix = check_array(X, dtype=np.float64, input_name="X", **options)
        ties = sparse.csr_array(matrix, copy=True)
    else:
        ties = _ties_in_graph(X, nodes, weight, modes is not None, distribution.signed)
    ties.sum_duplicates()
    ties.eliminate_zeros()
    if weight is None:
        ties.data = np.sign(ties.data)
    distribution.check(ties.data[~np.isnan(ties.data)])
    if ties.shape[1] != len(nodes):
        partner = "node" if modes is None else "column"
        raise ValueError(
            f"X has {ties.shape[1]} features, but SBMClusterer is expecting "
            f"{len(nodes)} features as input: a row for each new node, and a column "
            f"for each fitted {partner}, in the order of nodes_."
        )
    if distribution.signed and distribution.centre != 0:  # Zeros need centring too.
        values, ties = ties.toarray().ravel(), sparse.csr_array(np.ones(ties.shape))
        ties.data = values
    return ties


def _match_columns(table: pd.DataFrame, nodes: pd.Index) -> Any:
    """Return the columns of `nodes` as an array, or the table if it is an edge list."""
    for labels in (nodes, nodes.map(str)):  # Polars and Arrow have only text names.
        if labels.isin(table.columns).all():
            table = table.iloc[:, table.columns.get_indexer(labels)]
            return table.to_numpy(dtype=float, na_value=np.nan)
    if isinstance(table.columns, pd.RangeIndex):
        return table.to_numpy(dtype=float, na_value=np.nan)
    if table.shape[1] == len(nodes) > 3:  # It is too wide to be an edge list.
        _positions(table.columns, nodes, "among the columns")
    return table


def _without_mode(columns: pd.Index) -> pd.Index:
    """Undo the labels (1, id) that columns get when a row has the same id."""
    if all(isinstance(c, tuple) and len(c) == 2 and c[0] == 1 for c in columns):
        return pd.Index([label for _, label in columns], tupleize_cols=False)
    return columns


def _ties_in_graph(
    X: Any, nodes: pd.Index, weight: str | None, two_mode: bool, signed: bool
) -> sparse.csr_array:
    graph = check_graph(
        X,
        weight=weight,
        allow_directed=True,
        allow_unobserved=True,
        allow_bipartite=True,
    )
    columns, unknown = _positions(graph.nodes, nodes, "in the graph"), graph.unobserved
    if not graph.directed:
        unknown = np.vstack([unknown, unknown[:, ::-1]])
    if signed:  # A node's weight with itself is not a zero.
        unknown = np.vstack([unknown, np.column_stack([columns, columns])])
    gaps = sparse.csr_array((np.full(len(unknown), np.nan), unknown.T), graph.shape)
    ties = (graph.adjacency + gaps)[:, columns]
    if not two_mode:
        return ties
    if graph.modes is not None:
        return ties[graph.modes != graph.modes[columns[0]]]
    return ties[np.setdiff1d(np.arange(graph.n_nodes), columns)]


def _positions(offered: pd.Index, nodes: pd.Index, where: str) -> np.ndarray:
    positions = offered.get_indexer(nodes)
    if (positions < 0).any():
        missing = nodes[positions < 0].tolist()
        raise ValueError(
            f"{len(missing):,} fitted nodes, such as {missing[0]!r}, are not {where}. "
            "Give the new nodes' ties to every fitted node, under the labels in nodes_."
        )
    return positions


def read_pairs(pairs: Any, nodes: pd.Index) -> np.ndarray:
    """Return the row numbers of pairs of labels, as an array of shape (n_pairs, 2)."""
    pairs = as_pandas(pairs)
    if isinstance(pairs, pd.DataFrame) and {"source", "target"} <= set(pairs.columns):
        pairs = pairs[["source", "target"]]
    if not isinstance(pairs, pd.DataFrame | np.ndarray):
        pairs = list(pairs)
    table = pd.DataFrame(pairs)
    if len(table) == 0:
        return np.empty((0, 2), dtype=np.intp)
    if table.shape[1] != 2:
        raise ValueError(
            f"pairs must have two nodes in each row; got shape {table.shape}. "
            "Pass a single pair as [(source, target)]."
        )
    positions = np.array([nodes.get_indexer(column) for _, column in table.items()])
    if (positions < 0).any():
        end, row = np.argwhere(positions < 0)[0]
        raise ValueError(
            f"Pair {row} names {table.iloc[:, end].tolist()[row]!r}, which is not a "
            f"fitted node. Use the labels in nodes_, such as {nodes[:1].tolist()[0]!r}."
        )
    return positions.T
