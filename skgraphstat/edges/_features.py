"""`EdgeFeatures`: one column for each pair of nodes."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._base import GraphEstimator, GraphTransformerMixin, check_option
from ._aligned import AlignedGraphs, NodePairs

# Each transformation, the open interval on which it is finite, and the remedy outside.
_TRANSFORMATIONS = {
    "fisher": (np.arctanh, -1, 1, "Use None if the weights are Fisher's z already."),
    "log": (np.log, 0, np.inf, 'For counts that can be zero, use "log1p".'),
    "log1p": (np.log1p, -1, np.inf, "For signed weights, use None."),
}


class EdgeFeatures(GraphTransformerMixin, GraphEstimator):
    """Turn graphs on the same nodes into a table, with one column for each pair.

    Nodes are matched by label. An absent edge has weight 0, and the diagonal of a
    matrix is ignored. A directed graph has a column for each ordered pair, and a
    two-mode graph for each pair that joins its modes.

    Parameters
    ----------
    transformation : {"fisher", "log", "log1p"}, optional
        Applied to every weight. "fisher" is Fisher's z of a correlation, and "log1p"
        is ``log(1 + weight)``, which suits counts.
    weight : str or None, default="weight"
        The edge attribute that holds the weights. With None, every edge has weight 1.

    Attributes
    ----------
    nodes_ : pandas.Index
        The labels of the nodes, in the first graph's order.
    pairs_ : ndarray of shape (n_pairs, 2)
        The positions in `nodes_` of each column's source and target.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import EdgeFeatures
    >>> graphs = [nx.path_graph("abc"), nx.path_graph("bca")]
    >>> EdgeFeatures().set_output(transform="pandas").fit_transform(graphs)
       a -- b  a -- c  b -- c
    0     1.0     0.0     1.0
    1     0.0     1.0     1.0
    """

    def __init__(
        self, transformation: str | None = None, *, weight: str | None = "weight"
    ) -> None:
        self.transformation = transformation
        self.weight = weight

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the nodes.

        Parameters
        ----------
        X : collection of graphs, or array of shape (n_graphs, n_nodes, n_nodes)
        y : None
            Ignored.

        Returns
        -------
        self
        """
        check_transformation(self.transformation)
        self._pairs = AlignedGraphs(X, self.weight).all_pairs()
        self.nodes_, self.pairs_ = self._pairs.nodes, self._pairs.ends
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return each graph's weights.

        Parameters
        ----------
        X : graph or collection of graphs

        Returns
        -------
        ndarray of shape (n_graphs, n_pairs)
        """
        check_is_fitted(self)
        graphs = AlignedGraphs(X, self.weight, self._pairs)
        return edge_table(graphs, self._pairs, self.transformation)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the columns' names: "a -- b", or "a -> b" in a directed graph.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of shape (n_pairs,)
        """
        check_is_fitted(self)
        return self._pairs.names()


def check_transformation(transformation: Any) -> None:
    """Refuse a transformation of the weights that is not known."""
    check_option("transformation", transformation, (None, *_TRANSFORMATIONS))


def edge_table(
    graphs: AlignedGraphs, pairs: NodePairs, transformation: str | None
) -> np.ndarray:
    """Return the transformed weights of these pairs, with one row for each graph."""
    table = graphs.weights(pairs)
    if transformation is None or not table.size:
        return table
    function, low, high, remedy = _TRANSFORMATIONS[transformation]
    if table.min() <= low or table.max() >= high:
        place = table.argmin() if table.min() <= low else table.argmax()
        row, column = divmod(int(place), table.shape[1])
        raise ValueError(
            f"{graphs.names[row]} has weight {table[row, column]:g} on the edge "
            f"{pairs.names()[column]}, at which transformation={transformation!r} is "
            f"not finite. {remedy}"
        )
    return function(table, out=table)
