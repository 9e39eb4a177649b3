"""Covariates of pairs, given as arrays, labelled tables or graphs."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...._base import as_pandas
from ....graph import GraphData, as_graph
from ....graph.convert._labels import locate
from ....graph.convert._modes import as_square
from ..._network import ERGMNetwork
from ...formula._arguments import I, LevelsBySize, nearest
from ...formula._functions import SUMMARIES, as_array
from ...formula._syntax import SyntaxTree
from ...formula._values import CONSTANTS, Expression, compute, function_name
from ...kernels._components import DENSE_COVARIATE, SPARSE_COVARIATE, TermComponent
from .._attributes import TermData
from .._base import BoundTerm, Term, register


@register()
class edgecov(Term):
    """The sum over ties of a covariate of pairs.

    A table or a graph is matched to the nodes by label, and an array by position. For
    a two-mode graph, the rows may be the first mode and the columns the second.

    >>> statistics(G, edgecov(2 * nx.to_numpy_array(G))).to_dict()
    {'edgecov.x': 10.0}
    """

    x: Any
    attrname: str | None = None
    name: str | None = None
    _per_graph = ("x",)

    @staticmethod
    def read_x(reader: Any, tree: SyntaxTree) -> Any:
        return tree.text if tree.kind == "name" else reader.value(tree)

    def bind(self, data: TermData) -> BoundTerm:
        x, default = self.x, "x"
        if isinstance(x, str):
            default, x = x, Expression(SyntaxTree("name", x))
        elif isinstance(x, Expression):
            default = x.tree.written(" ")
        indexes = range(len(data.network.graphs))
        sources = [_CovariateSource(data, k, self.attrname) for k in indexes]
        if isinstance(x, Expression):
            tree = _with_summaries(x.tree, sources)
            matrices = [compute(tree, source.complete) for source in sources]
        else:
            matrices = [source.aligned(x) for source in sources]
        matrices = list(map(_checked, matrices, data.network.graphs))
        name = f"edgecov.{self.name or self.attrname or default}"
        return pair_covariate(name, matrices, data.network)


def pair_covariate(name: str, matrices: list[Any], network: ERGMNetwork) -> BoundTerm:
    """Sum a square matrix of floats for each graph over its ties."""
    if all(map(sparse.issparse, matrices)):
        matrix = sparse.csr_array(sparse.block_diag(matrices))
        matrix.sum_duplicates()
        codes = np.concatenate([matrix.indptr, matrix.indices])
        return BoundTerm(
            [name],
            [TermComponent(SPARSE_COVARIATE, numbers=matrix.data, codes=codes)],
            pattern=np.column_stack(matrix.nonzero()).astype(np.int64),
        )
    flat = [(m.toarray() if sparse.issparse(m) else m).ravel() for m in matrices]
    lengths = network.sizes[network.membership]
    rows = np.cumsum(lengths) - lengths - network.starts[network.membership]
    component = TermComponent(DENSE_COVARIATE, numbers=np.concatenate(flat), codes=rows)
    return BoundTerm([name], [component], per_pair=True)


class _CovariateSource:
    """Finds covariates for one graph, as square matrices in the order of its nodes."""

    def __init__(self, data: TermData, index: int, attrname: str | None) -> None:
        self.data, self.index, self.attrname = data, index, attrname
        self.graph = data.network.graphs[index]

    @property
    def is_rectangular(self) -> bool:
        """Whether a user's matrix has a row for one mode and a column for the other."""
        return self.graph.modes is not None and not self.graph.directed

    def entries(self, tree: SyntaxTree) -> np.ndarray:
        """Return the entries of an expression, as those of the user's matrix."""
        matrix = as_array(compute(tree, self.complete))
        if self.is_rectangular and matrix.shape == self.graph.shape:
            first = np.asarray(self.graph.modes) == 0
            matrix = matrix[np.ix_(first, ~first)]
        return matrix.ravel()

    def complete(self, name: str) -> Any:
        """Look up a name. Gaps are refused now, since a comparison would hide them."""
        value = self.look_up(name)
        if getattr(value, "shape", None) == self.graph.shape:
            missing = value != value if sparse.issparse(value) else pd.isna(value)
            rows, columns = (_groups(self.graph)[k] for k in missing.nonzero())
            if (rows != columns).any():
                raise ValueError(f"{name} has missing entries. Fill them in.")
        return value

    def look_up(self, name: str) -> Any:
        graph, variables = self.graph, self.data.variables
        if name in variables:
            value = variables[name]
            if isinstance(value, str) and value not in variables:  # it holds a name
                return self.look_up(value)
            return self.aligned(value)
        if name in graph.pair_data:
            return graph.pair_data[name]
        if name in graph.graph_data or name in CONSTANTS:
            value = graph.graph_data.get(name, CONSTANTS.get(name))
            if isinstance(value, np.ndarray) or sparse.issparse(value):
                # Had it fitted the graph as given, it would be in `pair_data`.
                raise self._wrong_shape(value.shape, graph.n_nodes, graph.modes)
            return self.aligned(value)
        advice = (
            f"{nearest(name, [*variables, *graph.pair_data])} Give a matrix, a table "
            f"or a graph as variables={{{name!r}: ...}} or in G.graph[{name!r}]."
        )
        raise ValueError(
            f"{self.data.where(self.index)} has no pair covariate {name!r}. "
            + advice.lstrip()
        )

    def aligned(self, value: Any) -> Any:
        value = as_pandas(value)
        if value is None or np.isscalar(value) or isinstance(value, I | LevelsBySize):
            return value
        if isinstance(value, pd.DataFrame):
            return self._by_label(value.to_numpy(), value.index, value.columns)
        arrays = np.ndarray, list, tuple, pd.Series, pd.Categorical
        if isinstance(value, arrays) or sparse.issparse(value):
            return self._by_position(value)
        if isinstance(value, Expression):
            raise ValueError("it takes a name or a matrix, with no tilde.")
        other = as_graph(value)
        if self.attrname is not None and (other.weighted or other.edge_data.size):
            other = as_graph(value, weight=self.attrname)
        elif other.weighted:
            raise ValueError(
                "the covariate is a weighted graph, and ergm would ignore its weights. "
                'Add attrname="weight" to use them, or pass as_graph(H, weight=None).'
            )
        if len(other.unobserved):
            raise ValueError("the covariate has unobserved pairs. Fill them in.")
        return self._by_label(other.adjacency, other.nodes, other.nodes)

    def _by_label(self, matrix: Any, index: pd.Index, columns: pd.Index) -> Any:
        graph, nodes = self.graph, self.graph.nodes
        rows, places = locate(nodes, index), locate(nodes, columns)
        lost = (rows < 0) | (places < 0)
        if not lost.any():
            return matrix[rows][:, places]
        if graph.modes is not None:
            first = graph.modes == 0
            if all(isinstance(node, tuple) for node in nodes):  # the modes share ids
                ids = pd.Index([node[-1] for node in nodes])
                rows, places = locate(ids, index), locate(ids, columns)
            for block, own, other in (matrix, rows, places), (matrix.T, places, rows):
                if (np.where(first, own, other) >= 0).all():
                    return _spread(block[own[first]][:, other[~first]], graph.modes)
            lost = np.where(first, rows, places) < 0
        raise ValueError(
            "the covariate must be labelled by the graph's nodes, and it lacks "
            f"{nodes[lost][:3].tolist()}. To match by position, pass an array."
        )

    def _by_position(self, value: Any) -> Any:
        matrix = (
            sparse.csr_array(value) if sparse.issparse(value) else np.asarray(value)
        )
        rows, modes = self.data.fitted_rows(self.index)
        square, *between = _shapes(len(modes), modes)
        if matrix.shape in between:
            matrix = _spread(matrix, modes)
        elif matrix.shape != square:
            raise self._wrong_shape(matrix.shape, len(modes), modes)
        is_in_order = np.array_equal(rows, np.arange(len(modes)))
        return matrix if is_in_order else matrix[rows][:, rows]

    def _wrong_shape(self, shape: Any, n_nodes: int, modes: Any) -> ValueError:
        needed = " or ".join(map(str, _shapes(n_nodes, modes)))
        return ValueError(
            f"the covariate has shape {shape}, and {self.data.where(self.index)} needs "
            f"a matrix of numbers of shape {needed}. If it covers other nodes too, "
            "pass a DataFrame that is labelled by node."
        )


def _with_summaries(tree: SyntaxTree, sources: list[_CovariateSource]) -> SyntaxTree:
    """Replace each summary, such as ``mean(x)``, by its value on the fitted graphs."""
    written = tree.written()
    tree = replace(tree, parts=tuple(_with_summaries(x, sources) for x in tree.parts))
    name = function_name(tree) if tree.kind == "call" else ""
    if name == "t" and sources[0].is_rectangular:
        raise ValueError("t() cannot swap two modes. Transpose the covariate first.")
    if name not in SUMMARIES or not tree.parts:
        return tree

    def summary() -> Any:
        first, *others = tree.parts
        pooled = np.concatenate([source.entries(first) for source in sources])
        call = replace(tree, parts=(SyntaxTree("name", "x"), *others))
        return compute(
            call, lambda name: pooled if name == "x" else CONSTANTS.get(name)
        )

    value = sources[0].data.remember(("pairs", written), summary)
    return SyntaxTree("number", repr(value))


def _groups(graph: GraphData) -> np.ndarray:
    """Return groups such that two nodes can be tied only if theirs differ."""
    return np.arange(graph.n_nodes) if graph.modes is None else graph.modes


def _shapes(n_nodes: int, modes: Any) -> list[tuple[int, ...]]:
    """Return the shapes of a covariate: square, or else between the two modes."""
    is_two_mode = modes is not None and modes.any()
    between = [tuple(np.bincount(modes).tolist())] if is_two_mode else []
    return [(n_nodes, n_nodes), *between]


def _spread(block: Any, modes: np.ndarray) -> Any:
    return as_square(block if sparse.issparse(block) else _floats(block), modes)


def _floats(matrix: Any) -> np.ndarray:
    try:
        return np.array(matrix, dtype=float)
    except (TypeError, ValueError):
        raise ValueError("the covariate must hold only numbers.") from None


def _checked(matrix: Any, graph: GraphData) -> Any:
    """Return the matrix as floats, with nothing at pairs that cannot be tied."""
    if getattr(matrix, "shape", None) != graph.shape:
        raise ValueError(f"it needs a name, or a matrix of shape {graph.shape}.")
    groups = _groups(graph)
    if sparse.issparse(matrix):
        matrix = sparse.coo_array(matrix)
        kept = np.where(groups[matrix.row] != groups[matrix.col], matrix.data, 0.0)
        matrix = sparse.csr_array((kept, (matrix.row, matrix.col)), graph.shape, float)
    else:
        matrix = _floats(matrix)
        matrix[groups[:, None] == groups] = 0
    largest = abs(matrix).max()
    if not largest < 1e100:
        raise ValueError("the matrix has missing or infinite entries. Fill them in.")
    if graph.directed:
        return matrix
    if abs(matrix - matrix.T).max() > 1e-6 * largest:
        raise ValueError(
            "the graph is undirected, and the matrix is not symmetric. Use x + x.T."
        )
    return (matrix + matrix.T) / 2
