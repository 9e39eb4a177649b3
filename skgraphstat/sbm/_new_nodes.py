"""Read the ties of new nodes, and pairs of fitted ones, as users give them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from .._base import as_pandas, check_graph
from ..graph import GraphData, as_graph
from ..graph.convert._labels import as_index, locate
from ..graph.convert._modes import side_labels
from ._fitted_model import FittedBlockModel
from ._predictive import log_likelihoods, log_likelihoods_of_either_mode

# A table with more columns than this is not taken for an edge list if most of them, or
# their number, match the fitted nodes.
EDGE_LIST_WIDTH = 3


def log_joint(
    model: FittedBlockModel, X: Any, incoming: Any, *, weight: str | None
) -> np.ndarray:
    """Return log P(block, ties) for each new node and block."""
    if model.effects is not None:
        raise ValueError(
            "SBMClusterer does not support new nodes with covariates. Add the nodes to "
            "the graph and its pair_data, and fit again."
        )
    if incoming is not None and not model.graph.directed:
        raise ValueError("The fitted graph is undirected, so leave out incoming.")
    X = as_pandas(X)
    ties, prior = read_ties(model, X, weight), np.log(model.proportions)
    if model.graph.bipartite and ties.shape[1] == model.graph.n_nodes:
        return prior + log_likelihoods_of_either_mode(model, ties)
    joint = prior + log_likelihoods(model, ties, 0)
    if incoming is None:
        return joint
    ties = read_ties(model, _in_the_order_of(X, as_pandas(incoming)), weight)
    if ties.shape[0] != len(joint):
        raise ValueError(
            f"X has {len(joint)} rows and incoming has {ties.shape[0]}. Give one "
            "row for each new node in both."
        )
    return joint + log_likelihoods(model, ties, -1)


def _in_the_order_of(X: Any, incoming: Any) -> Any:
    """Match the rows of `incoming` to those of `X`, if both have labels."""
    if not (_is_matrix(incoming) or isinstance(incoming, pd.DataFrame)):
        raise TypeError("incoming must be a matrix, with a row for each new node.")
    labelled = all(
        isinstance(table, pd.DataFrame)
        and not table.index.equals(pd.RangeIndex(len(table)))
        for table in (X, incoming)
    )
    if not labelled or X.index.equals(incoming.index):
        return incoming
    return incoming.iloc[_positions(X.index, incoming.index, "the rows of incoming")]


def _is_matrix(X: Any) -> bool:
    """Tell whether `X` is an array of numbers without labels."""
    return sparse.issparse(X) or (
        not isinstance(X, pd.DataFrame)
        and (isinstance(X, list | tuple) or hasattr(X, "__array__"))
    )


def read_ties(model: FittedBlockModel, X: Any, weight: str | None) -> sparse.csr_array:
    """Return one row for each new node, and one column for each of its partners.

    These are the fitted nodes, or the columns of a two-mode graph. Cross-validation
    passes a matrix with a column for every fitted node in that case too. NaN marks a
    pair that is unobserved.
    """
    partners = _partners(model.graph)
    if isinstance(X, pd.DataFrame):
        X = _match_columns(X, partners)
    if _is_matrix(X):
        X = list(map(as_pandas, X)) if isinstance(X, list | tuple) else X
        options = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan"}
        matrix = check_array(X, dtype=np.float64, input_name="X", **options)
        ties = sparse.csr_array(matrix, copy=True)
    else:
        ties = _ties_in_graph(model, X, weight)
    ties.sum_duplicates()
    ties.eliminate_zeros()
    if weight is None:
        ties.data = abs(np.sign(ties.data))
    model.distribution.check(ties.data[~np.isnan(ties.data)])
    if ties.shape[1] not in (len(partners), model.graph.n_nodes):
        partner = "column" if model.graph.bipartite else "node"
        raise ValueError(
            f"X has {ties.shape[1]} features, but SBMClusterer is expecting "
            f"{len(partners)} features as input: a row for each new node, and a column "
            f"for each fitted {partner}, in the order of nodes_."
        )
    return ties


def _partners(graph: GraphData) -> pd.Index:
    """Return the labels of the nodes, or of a two-mode graph's columns.

    The columns of a matrix without labels count from 0, whatever its number of rows.
    """
    if graph.modes is None:
        return graph.nodes
    if graph._nodes is None:
        return pd.RangeIndex(int(graph.modes.sum()))
    return side_labels(graph.nodes, graph.modes)[1]


def _match_columns(table: pd.DataFrame, nodes: pd.Index) -> Any:
    """Return the columns of `nodes` as an array, or the table if it is an edge list."""
    names = as_index(table.columns)
    found = locate(nodes, names) >= 0
    if not found.all() and names.equals(pd.RangeIndex(len(names))):
        return table.to_numpy(dtype=float, na_value=np.nan)
    alike = 2 * found.sum() > len(names) or len(names) == len(nodes)
    if found.all() or (alike and len(names) > EDGE_LIST_WIDTH):
        table = table.iloc[:, _positions(nodes, names, "the columns of the table")]
        return table.to_numpy(dtype=float, na_value=np.nan)
    return table


def _ties_in_graph(
    model: FittedBlockModel, X: Any, weight: str | None
) -> sparse.csr_array:
    if model.graph.bipartite:
        X = as_graph(X, weight=weight, bipartite=True)
    graph = check_graph(
        X,
        weight=weight,
        allow_directed=True,
        allow_unobserved=True,
        allow_bipartite=True,
    )
    wanted, nodes = _partners(model.graph), np.arange(graph.n_nodes)
    if model.graph.bipartite:
        found = _positions(wanted, _partners(graph), "the graph's columns")
        rows, columns = nodes[graph.modes == 0], nodes[graph.modes == 1][found]
        return graph._weights_or_nan()[rows][:, columns]
    columns = _positions(wanted, graph.nodes, "the graph's nodes")
    ties = graph._weights_or_nan()
    if model.distribution.signed:  # A node's weight with itself is not a zero.
        ties = ties + sparse.diags_array(np.full(graph.n_nodes, np.nan))
    return ties[:, columns]


def _positions(wanted: pd.Index, offered: pd.Index, where: str) -> np.ndarray:
    """Find each wanted label among those offered, where it must occur once."""
    positions = locate(wanted, offered)
    missing = wanted[positions < 0].tolist()
    if missing:
        others = f" (and {len(missing) - 1:,} more)" if len(missing) > 1 else ""
        raise ValueError(
            f"The node {missing[0]!r}{others} is not among {where}. Give each new "
            "node's ties to every fitted one, with 0 for no tie and NaN for an "
            "unknown one."
        )
    for twice in wanted[offered.duplicated(keep=False)[positions]].tolist():
        raise ValueError(f"The node {twice!r} is twice among {where}. Keep one.")
    return positions


def read_pairs(pairs: Any, graph: GraphData) -> np.ndarray:
    """Return the row numbers of pairs of labels, as an array of shape (n_pairs, 2)."""
    pairs = as_pandas(pairs)
    if isinstance(pairs, pd.DataFrame) and {"source", "target"} <= set(pairs.columns):
        pairs = pairs[["source", "target"]]
    if not isinstance(pairs, pd.DataFrame | np.ndarray):
        pairs = list(pairs)
    table, nodes = pd.DataFrame(pairs), graph.nodes
    if len(table) == 0:
        return np.empty((0, 2), dtype=np.intp)
    if table.shape[1] != 2:
        raise ValueError(
            f"pairs must have two nodes in each row; got shape {table.shape}. "
            "Pass a single pair as [(source, target)]."
        )
    positions = np.array([nodes.get_indexer(column) for _, column in table.items()])
    if graph.modes is not None and (positions < 0).any():
        # If the modes share ids, the first of a pair is a row and the second a column.
        for mode, labels in enumerate(side_labels(nodes, graph.modes)):
            members = np.append(np.flatnonzero(graph.modes == mode), -1)
            by_id = members[labels.get_indexer(table.iloc[:, mode])]
            positions[mode] = np.where(positions[mode] < 0, by_id, positions[mode])
    if (positions < 0).any():
        end, row = np.argwhere(positions < 0)[0]
        raise ValueError(
            f"Pair {row} names {table.iloc[:, end].tolist()[row]!r}, which is not a "
            f"fitted node. Use the labels in nodes_, such as {nodes[:1].tolist()[0]!r}."
        )
    if graph.modes is not None:
        for row in np.flatnonzero(np.equal(*graph.modes[positions])):
            example = tuple(nodes[graph.modes == mode].tolist()[0] for mode in (0, 1))
            raise ValueError(
                f"Pair {row} has two nodes of one mode, which cannot be tied. Pair a "
                f"row with a column; the first of each are {example!r}."
            )
    return positions.T
