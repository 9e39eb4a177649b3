"""A formula's statistics and change statistics, without a model."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._base import GraphTransformerMixin, check_graphs, check_option
from ..graph import Dyads, GraphData
from ._formula_estimator import FormulaEstimator
from ._model import BoundERGM
from ._network import REQUIREMENTS, as_dyads, as_network
from .terms._base import as_terms, with_variables

MAX_ENTRIES = 500_000_000  # of the table that transform returns


def statistics(
    graph: Any, formula: Any, *, variables: Any = None, each: bool = False
) -> Any:
    """Return the statistics of a formula, as ergm's ``summary`` does.

    Parameters
    ----------
    graph : graph, or list of graphs
        Unobserved pairs count as absent.
    formula : str or terms
        As for :class:`LogisticERGM`, with every decay fixed.
    variables : dict, default=None
        The values of names in the formula.
    each : bool, default=False
        By default, the graphs of a list are summed, because they are one observation
        of a model that they share. With True, each item of the list has its own row,
        as suits the draws of :meth:`LogisticERGM.sample`.

    Returns
    -------
    pandas.Series, or pandas.DataFrame with `each`
        The statistics, by name.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import statistics
    >>> statistics(nx.karate_club_graph(), "edges + triangle + degree(1:2)")
    edges       78.0
    triangle    45.0
    degree1      1.0
    degree2     11.0
    dtype: float64
    >>> statistics([nx.path_graph(3), nx.cycle_graph(3)], "edges + triangle", each=True)
       edges  triangle
    0    2.0       0.0
    1    3.0       1.0
    """
    check_option("each", each, (False, True))
    model = _bind_fixed(with_variables(as_terms(formula), variables), _flat(graph))
    if not each:
        return pd.Series(model.load(model.network.edges).statistics, list(model.names))
    items = graph if isinstance(graph, list | tuple) else model.network.graphs
    parts = (model.on(as_network(item)) for item in items)
    rows = [part.load(part.network.edges).statistics for part in parts]
    return pd.DataFrame(rows, columns=list(model.names))


def _flat(graphs: Any) -> Any:
    """Unpack the draws of a model of several graphs, each of which is a list."""
    is_nested = isinstance(graphs, list | tuple) and all(
        isinstance(draw, list) and draw and isinstance(draw[0], GraphData)
        for draw in graphs
    )
    return [graph for draw in graphs for graph in draw] if is_nested else graphs


def _bind_fixed(terms: list[Any], X: Any) -> BoundERGM:
    model = BoundERGM.bind(terms, as_network(X))
    if model.is_decay.any():
        name = model.terms[model.owners[model.is_decay][0]].innermost.term_name
        raise ValueError(
            f"{name} has no value until its decay is known, and nothing is estimated "
            f"here. Give it one, as in {name}(0.5, fixed=TRUE)."
        )
    return model


class ChangeStatistics(GraphTransformerMixin, FormulaEstimator):
    """Turn pairs of nodes into their change statistics, as features for any classifier.

    A pair's row is the formula's statistics with the tie minus those without it. Rows
    come from the ties of the fitted pairs alone, for training and test pairs alike, so
    a held-out tie never reaches a feature.

    Parameters
    ----------
    formula : str or terms, default="edges"
        As for :class:`LogisticERGM`, with every decay fixed.
    variables : dict, default=None
        The values of names in the formula.

    Attributes
    ----------
    term_names_ : ndarray of str
        The name of each column.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import ChangeStatistics, Dyads
    >>> graph = nx.karate_club_graph()
    >>> features = ChangeStatistics('triangle + nodematch("club")').fit(graph)
    >>> features.transform(Dyads(graph, pairs=[(0, 1), (0, 33)]))
    array([[7., 1.],
           [4., 0.]])
    """

    def __init__(self, formula: Any = "edges", *, variables: Any = None) -> None:
        self.formula = formula
        self.variables = variables

    def fit(self, X: Any, y: Any = None) -> Self:
        """Remember the ties among these pairs.

        Parameters
        ----------
        X : Dyads, graph or list of graphs
            A graph stands for all its pairs.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        self._model = _bind_fixed(self._terms(), X)
        self.term_names_ = self._model.names.copy()
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the change statistics of pairs of the fitted nodes.

        Parameters
        ----------
        X : Dyads, graph or list of graphs
            A graph stands for all its pairs, in the order of ``Dyads(graph)``.

        Returns
        -------
        ndarray of shape (n_pairs, n_statistics)
        """
        check_is_fitted(self)
        network, views = self._model.network, as_dyads(X)
        if len(views) != len(network.graphs):
            raise ValueError(
                f"Got {len(views)} graphs, but {len(network.graphs)} were fitted. Rows "
                "come from the fitted ties, so pass the same graphs, or fit these."
            )
        if sum(map(len, views)) * len(self.term_names_) > MAX_ENTRIES:
            raise ValueError(
                f"The table would be past the limit of {MAX_ENTRIES:,} entries. "
                "Transform a random sample of pairs, such as Dyads(graph)[:100_000]."
            )
        placed = zip(views, network.graphs, network.starts, strict=False)
        pairs = [_fitted_rows(view, g.nodes) + start for view, g, start in placed]
        return self._model.load(network.edges).changes(np.concatenate(pairs))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the name of each column.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str
        """
        check_is_fitted(self)
        return self.term_names_.copy()

    def _without_false_index(self, X: Any) -> Any:
        """List the graphs of any pandas object, since the output's rows are pairs."""
        is_indexed = isinstance(X, pd.Series | pd.DataFrame)
        return check_graphs(X, **REQUIREMENTS) if is_indexed else X


def _fitted_rows(dyads: Dyads, nodes: pd.Index) -> np.ndarray:
    rows = nodes.get_indexer(dyads.graph.nodes)[dyads._rows()]
    if (rows < 0).any():
        raise ValueError(
            f"The node {dyads.pairs[rows < 0].tolist()[0]!r} is not in the fitted "
            "graph. Rows come from the fitted ties, so transform pairs of that graph, "
            "or fit this one."
        )
    return rows
