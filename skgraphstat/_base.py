"""Tags and validation that the estimators share."""

import functools
import math
import os
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, Self

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from ._runtime import errors_about
from .graph import GraphData, as_graph
from .graph._csr import CSR
from .graph._pairs import FreePairs
from .graph.convert._containers import as_pandas as as_pandas


class GraphEstimator(BaseEstimator):
    """Base of the estimators whose samples are not the rows of a table."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


class GraphTransformerMixin(TransformerMixin):
    """For transformers from graphs to a table of features.

    scikit-learn's pandas output copies the index of a pandas `X`. Where the rows of `X`
    are not those of the output, it is first put in a list, which has no index.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in vars(cls).keys() & {"transform", "fit_transform"}:
            setattr(cls, name, _hiding_false_index(vars(cls)[name]))

    def _without_false_index(self, X: Any) -> Any:
        """List a single graph's DataFrame, whose rows are its nodes or edges."""
        return [X] if isinstance(X, pd.DataFrame) and is_single_graph(X) else X


def _hiding_false_index(method: Any) -> Any:
    @functools.wraps(method)
    def wrapper(self: Any, X: Any, *args: Any, **options: Any) -> Any:
        return method(self, self._without_false_index(X), *args, **options)

    return wrapper


class GraphOutputMixin(TransformerMixin):
    """For transformers that return graphs, which a pipeline must not make a table."""

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing, since the output is graphs.

        Parameters
        ----------
        transform : str, default=None
            Ignored.

        Returns
        -------
        self
        """
        return self


class LazyAttributesMixin:
    """For estimators with costly attributes that are computed on first use.

    A notebook's display and tab completion read every attribute that `dir` lists.
    """

    def _pending_attributes(self) -> set[str]:
        raise NotImplementedError

    def __dir__(self) -> list[str]:
        names = set(object.__dir__(self)) - self._pending_attributes()
        return [name for name in names if hasattr(self, name)]


def check_option(name: str, value: Any, options: Collection[Any]) -> None:
    """Refuse a parameter that is not one of `options` (strings, booleans or None)."""
    if not (isinstance(value, str | bool | np.bool_ | None) and value in options):
        listed = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {listed}; got {value!r}.")


def check_number(
    name: str,
    value: Any,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    integer: bool = False,
    strict: bool = False,
    also: Collection[str | None] = (),
) -> None:
    """Refuse a parameter that is neither a finite number in range nor one of `also`.

    The range includes its ends unless `strict`.
    """
    if isinstance(value, str | None) and value in also:
        return
    number: Any = value
    if isinstance(value, Integral if integer else Real) and not isinstance(value, bool):
        inside = low < number < high if strict else low <= number <= high
        if inside and abs(number) != math.inf:
            return
    wanted = "an integer" if integer else "a number"
    ends = [
        ("above" if strict else "at least", low),
        ("below" if strict else "at most", high),
    ]
    limits = " and ".join(f"{word} {end:,}" for word, end in ends if math.isfinite(end))
    wanted += f" that is {limits}" if limits else ""
    wanted += "".join(f", or {option!r}" for option in also)
    raise ValueError(f"{name} must be {wanted}; got {value!r}.")


def is_single_graph(X: Any) -> bool:
    """Tell one graph, in any container, from a collection of graphs."""
    X = as_pandas(X)
    if isinstance(X, pd.DataFrame) and X.shape[1] == 1 and len(X):
        return pd.api.types.is_scalar(X.iloc[0, 0])  # else a column of graphs
    if isinstance(X, GraphData | nx.Graph | pd.DataFrame) or sparse.issparse(X):
        return True
    if isinstance(X, np.ndarray):
        return X.ndim == 2 or (X.ndim == 1 and X.dtype != object)
    if isinstance(X, list | tuple):  # a matrix, written as rows of numbers
        row = X[0] if X else None
        if isinstance(row, np.ndarray):
            return row.ndim == 1
        return isinstance(row, list | tuple) and all(isinstance(x, Real) for x in row)
    return isinstance(X, str | os.PathLike) or not isinstance(X, Iterable)


def check_graph(
    X: Any,
    *,
    weight: str | None = "weight",
    binary: bool = False,
    allow_directed: bool = False,
    allow_unobserved: bool = False,
    allow_bipartite: bool = False,
    name: str = "The graph",
) -> GraphData:
    """Convert one graph, and refuse it if the method cannot handle its kind.

    With `binary`, every positive weight becomes 1. `name` opens the error messages.
    """
    _refuse_slices(X)
    graph = as_graph(X, weight=weight)
    if graph.n_nodes == 0:
        raise ValueError(f"{name} has no nodes. Leave it out.")
    if graph.directed and not allow_directed:
        raise ValueError(
            f"{name} is directed (or its matrix is not symmetric), and this method "
            "needs an undirected graph. Drop the directions with as_graph(G, "
            "directed=False)."
        )
    if graph.bipartite and not allow_bipartite:
        raise ValueError(
            f"{name} is two-mode, and this method's models are one-mode: they would "
            "count the pairs within a mode as absent edges. If such edges were "
            "possible, drop the modes with as_graph(G, bipartite=False)."
        )
    if not allow_unobserved and len(graph.unobserved):
        raise ValueError(
            f"{name} has {len(graph.unobserved):,} unobserved pairs (NaN), which this "
            "method cannot handle. Fill them in, or drop their nodes."
        )
    return _binarize(graph, name) if binary and graph.weighted else graph


def check_graphs(X: Any, **requirements: Any) -> list[GraphData]:
    """Apply `check_graph` to a collection; a single graph is a list of one."""
    X = as_pandas(X)
    if is_single_graph(X):
        return [check_graph(X, **requirements)]
    _refuse_slices(X)
    if isinstance(X, Mapping):
        raise TypeError("Got a dict. Pass the graphs as a list: list(graphs.values()).")
    if isinstance(X, pd.DataFrame):
        X = X.iloc[:, 0]
    graphs = []
    for key, item in X.items() if isinstance(X, pd.Series) else enumerate(X):
        name = f"Graph {key!r}"
        with errors_about(name):
            graphs.append(check_graph(item, name=name, **requirements))
    if not graphs:
        raise ValueError("Got no graphs. Pass a graph, or a list of them.")
    return graphs


def _refuse_slices(X: Any) -> None:
    if isinstance(X, list) and X and isinstance(X[0], nx.classes.coreviews.AtlasView):
        raise TypeError(
            "Got the neighbours of some nodes, which is what cross-validation makes "
            "of a single networkx graph. Pass a list of graphs, or Dyads(graph) to "
            "hold out pairs of nodes, or as_graph(graph) to hold out nodes of a "
            "block model."
        )


def _binarize(graph: GraphData, name: str) -> GraphData:
    indptr, indices, weights = graph._csr
    n_nodes = graph.n_nodes
    negative = (weights < 0).any()
    if negative or (n_nodes > 2 and graph.n_edges == len(FreePairs.of(graph))):
        found = "has negative weights" if negative else "is complete and weighted"
        raise ValueError(
            f"{name} {found}, like a correlation matrix, and this model needs each "
            "pair to be an edge or not. Threshold it (abs(matrix) > 0.3), or build "
            "the graph from the data with CorrelationNetwork or "
            "GraphicalLassoNetwork."
        )
    return graph._replace(csr=CSR(indptr, indices, np.ones(len(weights))))
