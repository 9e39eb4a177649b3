"""Read the ties of new nodes, and pairs of fitted ones, as users give them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from .._base import check_graph
from ._fitted_model import FittedBlockModel

# With larger weights, the rounding error of the log-likelihood exceeds one nat.
MAX_WEIGHT = 1e12


def is_matrix(X: Any) -> bool:
    """Tell whether `X` is an array of numbers without labels."""
    return sparse.issparse(X) or (
        not isinstance(X, pd.DataFrame)
        and (isinstance(X, list | tuple) or hasattr(X, "__array__"))
    )


def check_weights(weights: np.ndarray) -> None:
    """Refuse weights that cannot be counts of ties."""
    if weights.min(initial=0) < 0:
        raise ValueError(
            "Negative values in data passed to SBMClusterer: ties must be absent, "
            "present or counted. Threshold the matrix, or take absolute values."
        )
    if weights.max(initial=0) > MAX_WEIGHT:
        raise ValueError(
            f"The largest weight is {weights.max():.3g}, and Poisson counts are "
            f"limited to {MAX_WEIGHT:.0e}. Divide the weights by a larger unit."
        )


def log_joint(
    model: FittedBlockModel,
    nodes: pd.Index,
    X: Any,
    incoming: Any,
    *,
    weight: str | None,
) -> np.ndarray:
    """Return log P(block, ties) for each new node and block."""
    ties = read_ties(X, nodes, weight=weight, binary=model.binary)
    joint = np.log(model.proportions) + model.log_likelihoods(ties, 0)
    if incoming is None:
        return joint
    if len(model.activity) == 1:
        raise ValueError("The fitted graph is undirected, so leave out incoming.")
    if not (is_matrix(incoming) or isinstance(incoming, pd.DataFrame)):
        raise TypeError("incoming must be a matrix, with a row for each new node.")
    ties = read_ties(incoming, nodes, weight=weight, binary=model.binary)
    if ties.shape[0] != len(joint):
        raise ValueError(
            f"X has {len(joint)} rows and incoming has {ties.shape[0]}. Give one "
            "row for each new node in both."
        )
    return joint + model.log_likelihoods(ties, -1)


def read_ties(
    X: Any, nodes: pd.Index, *, weight: str | None, binary: bool
) -> sparse.csr_array:
    """Return one row for each node of `X`, and one column for each of `nodes`."""
    if isinstance(X, pd.DataFrame) and X.columns.is_unique:
        if nodes.isin(X.columns).all():
            X = X.iloc[:, X.columns.get_indexer(nodes)].to_numpy()
        elif isinstance(X.columns, pd.RangeIndex):
            X = X.to_numpy()
        elif X.shape[1] == len(nodes) > 3:  # It is too wide to be an edge list.
            _positions(X.columns, nodes, "among the columns")
    if is_matrix(X):
        matrix = check_array(X, accept_sparse="csr", dtype=np.float64, input_name="X")
        ties = sparse.csr_array(matrix, copy=True)
    else:
        graph = check_graph(X, weight=weight, allow_directed=True)
        ties = graph.adjacency[:, _positions(graph.nodes, nodes, "in the graph")]
    ties.sum_duplicates()
    ties.eliminate_zeros()
    if binary or weight is None:
        ties.data = np.sign(ties.data)
    check_weights(ties.data)
    if ties.shape[1] != len(nodes):
        raise ValueError(
            f"X has {ties.shape[1]} features, but SBMClusterer is expecting "
            f"{len(nodes)} features as input: a row for each new node, and a column "
            "for each fitted node, in the order of nodes_."
        )
    return ties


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
    """Return the row numbers of pairs of labels, as an array of shape (2, n_pairs)."""
    if isinstance(pairs, pd.DataFrame) and {"source", "target"} <= set(pairs.columns):
        pairs = pairs[["source", "target"]]
    if not isinstance(pairs, pd.DataFrame | np.ndarray):
        pairs = list(pairs)
    table = pd.DataFrame(pairs)
    if len(table) == 0:
        return np.empty((2, 0), dtype=np.intp)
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
    return positions
