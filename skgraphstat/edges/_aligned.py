"""Match the nodes of many graphs by label, and tabulate their edges' weights.

Connectivity matrices are read where they lie. Converting a study's dense matrices to
sparse graphs would take more time and memory than testing them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._base import as_pandas, check_graph, check_graphs, is_single_graph
from .._runtime import errors_about
from ..graph import GraphData
from ..graph._csr import CSR
from ..graph._pairs import FreePairs
from ..graph.convert._matrices import DOUBLE_NOISE

MAX_WEIGHTS = 1_000_000_000  # Graphs times pairs, which take 8 GB.
MAX_PAIRS = 20_000_000
# A symmetric matrix that was computed in single precision and saved with a few decimals
# has a few entries that were rounded the other way than their mirror images. These are
# the largest mean and single differences that count as such, over the mean weight.
_MEAN_ROUNDING, _LARGEST_ROUNDING = 1e-5, 1e-2


@dataclass(frozen=True)
class _DenseGraph:
    """A user's matrix, which is finite off its diagonal."""

    matrix: np.ndarray
    nodes: pd.Index
    directed: bool
    modes: None = None


@dataclass(frozen=True)
class NodePairs:
    """Some pairs of labelled nodes, as row numbers of shape (n_pairs, 2)."""

    nodes: pd.Index
    ends: np.ndarray
    directed: bool
    modes: np.ndarray | None

    def take(self, kept: np.ndarray) -> "NodePairs":
        return NodePairs(self.nodes, self.ends[kept], self.directed, self.modes)

    def names(self) -> np.ndarray:
        """Return "a -- b" for each pair, or "a -> b" if it is directed."""
        labels = np.array(list(map(str, self.nodes)), dtype=object)
        link = " -> " if self.directed else " -- "
        return labels[self.ends[:, 0]] + link + labels[self.ends[:, 1]]


class AlignedGraphs:
    """Graphs on the nodes of the first or, if given, on those of `fitted` pairs.

    If any graph is directed, all are, since a directed graph's matrix can happen to be
    symmetric.
    """

    def __init__(
        self, X: Any, weight: str | None, fitted: NodePairs | None = None
    ) -> None:
        named = [
            (name, _read(item, name, weight)) for name, item in named_graphs(X, weight)
        ]
        self.names = [name for name, _ in named]
        self.graphs = [graph for _, graph in named]
        self.weighted = weight is not None
        reference = fitted or self.graphs[0]
        source = "the graphs seen in fit" if fitted else "the first graph"
        self.nodes, self.modes = reference.nodes, reference.modes
        self.directed = any(graph.directed for graph in self.graphs)
        if fitted and self.directed and not fitted.directed:
            name = next(name for name, graph in named if graph.directed)
            raise ValueError(
                f"{name} is directed (or its matrix is not symmetric), unlike "
                f"{source}. Make it symmetric, for example with (M + M.T) / 2."
            )
        self.rows = [self._match(graph, name, source) for name, graph in named]

    def all_pairs(self) -> NodePairs:
        """Return every pair that can be tied, by row and then column."""
        free = FreePairs(len(self.nodes), self.directed, self.modes)
        self._check_size(len(free))
        ends = free.to_array()
        return self._pairs(np.sort(ends[:, 0] * len(self.nodes) + ends[:, 1]))

    def occupied_pairs(self) -> NodePairs:
        """Return pairs that include all edges, and no others if all are sparse."""
        keys = []
        for graph, rows in zip(self.graphs, self.rows, strict=True):
            if isinstance(graph, _DenseGraph):
                return self.all_pairs()
            cells = self._entries(graph, rows)[0]
            sources, targets = np.divmod(cells, len(self.nodes))
            keys.append(cells if self.directed else cells[sources < targets])
        return self._pairs(np.sort(pd.unique(np.concatenate(keys))))

    def weights(self, pairs: NodePairs) -> np.ndarray:
        """Return the weights of these sorted pairs, with one row for each graph."""
        self._check_size(len(pairs.ends))
        n_nodes, (sources, targets) = len(self.nodes), pairs.ends.T
        keys = sources * n_nodes + targets
        columns = pd.Index(keys)
        table = np.zeros((len(self.graphs), len(keys)))
        for out, graph, rows in zip(table, self.graphs, self.rows, strict=True):
            if isinstance(graph, GraphData):
                cells, values = self._entries(graph, rows)
                places = columns.get_indexer(cells)
                out[places[places >= 0]] = values[places >= 0]
            else:
                matrix = graph.matrix
                if rows is not None:
                    matrix = matrix[np.ix_(rows, rows)]
                values = matrix.take(keys)
                out[:] = values if self.weighted else values != 0
        return table

    def _pairs(self, keys: np.ndarray) -> NodePairs:
        ends = np.column_stack(np.divmod(keys, len(self.nodes)))
        return NodePairs(self.nodes, ends, self.directed, self.modes)

    def _entries(
        self, graph: GraphData, rows: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the flat positions and values of the matrix, in the shared order."""
        place = np.arange(graph.n_nodes) if rows is None else np.argsort(rows)
        csr = graph._csr
        return place[csr.rows()] * graph.n_nodes + place[csr.indices], csr.weights

    def _match(
        self, graph: GraphData | _DenseGraph, name: str, source: str
    ) -> np.ndarray | None:
        """Return the graph's row of each shared node, or None if the orders agree."""
        nodes, rows = graph.nodes, None
        if not nodes.equals(self.nodes):
            rows = nodes.get_indexer(self.nodes)
            if len(nodes) != len(self.nodes) or (rows < 0).any():
                lacking = self.nodes[rows < 0][:3].tolist()
                extra = nodes[~nodes.isin(self.nodes)][:3].tolist()
                found = [f"lacks {lacking}"] * bool(lacking)
                found += [f"adds {extra}"] * bool(extra)
                raise ValueError(
                    f"{name} has other nodes than {source}: it has {len(nodes):,} "
                    f"against {len(self.nodes):,}, and {' and '.join(found)}. Give "
                    "every graph the same labels. An edge list omits isolated nodes, "
                    "which as_graph(edges, nodes=...) adds."
                )
        modes = graph.modes
        if modes is not None and rows is not None:
            modes = modes[rows]
        if not np.array_equal(modes, self.modes):  # type: ignore[arg-type]
            raise ValueError(
                f"{name} does not have the same two modes of nodes as {source}. Give "
                "every graph the same modes, or none with as_graph(G, bipartite=False)."
            )
        return rows

    def _check_size(self, n_pairs: int) -> None:
        if n_pairs > MAX_PAIRS or n_pairs * len(self.graphs) > MAX_WEIGHTS:
            raise ValueError(
                f"There are {len(self.graphs):,} graphs with {n_pairs:,} pairs of "
                f"nodes each; the limits are {MAX_PAIRS:,} pairs, and {MAX_WEIGHTS:,} "
                "in all graphs together. Merge the nodes into regions, or keep fewer."
            )


def named_graphs(X: Any, weight: str | None) -> Iterator[tuple[str, Any]]:
    """Yield each graph of a collection, unconverted if possible, with its name."""
    X = as_pandas(X)
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[0] != X.shape[1]:
        raise ValueError(
            f"An array of graphs must have shape (n_graphs, n_nodes, n_nodes); got "
            f"{X.shape}. If each row is a triangle of a matrix, rebuild the matrices, "
            "as SciPy's squareform or nilearn's vec_to_sym_matrix does."
        )
    if is_single_graph(X):
        yield "The graph", X
        return
    if isinstance(X, np.ndarray) and X.ndim == 3 and len(X) == X.shape[1] != X.shape[2]:
        raise ValueError(
            f"An array of graphs must have shape (n_graphs, n_nodes, n_nodes); got "
            f"{X.shape}. If the graphs are on the last axis, as in MATLAB, pass "
            "np.moveaxis(X, -1, 0)."
        )
    if not (isinstance(X, list | tuple | np.ndarray | pd.Series) and len(X)):
        X = check_graphs(X, weight=weight, allow_directed=True, allow_bipartite=True)
    for key, item in X.items() if isinstance(X, pd.Series) else enumerate(X):
        yield f"Graph {key!r}", item


def convert(item: Any, name: str, weight: str | None) -> GraphData:
    """Convert a graph of any kind, ignoring the diagonal of a dense matrix."""
    if _is_matrix(item):
        matrix = _hollow(item)
        is_frame = isinstance(item, pd.DataFrame)
        item = pd.DataFrame(matrix, item.index, item.columns) if is_frame else matrix
    with errors_about(name):
        graph = check_graph(
            item,
            weight=weight,
            allow_directed=True,
            allow_unobserved=True,
            allow_bipartite=True,
            name=name,
        )
    if len(graph.unobserved):
        raise _unobserved_error(graph, name)
    return _without_rounding(graph) if graph.directed and graph.weighted else graph


def _unobserved_error(graph: GraphData, name: str) -> ValueError:
    """Name the nodes at fault. A region outside the scan leaves a whole row of NaN."""
    counts = np.bincount(graph.unobserved.ravel())
    worst = graph.nodes[np.flatnonzero(counts == counts.max())]
    return ValueError(
        f"{name} has {len(graph.unobserved):,} unobserved pairs (NaN), most of all at "
        f"the nodes {worst[:10].tolist()}. Drop those nodes from every graph, or drop "
        "this graph. Write 0 only where NaN means that there is no edge."
    )


def _without_rounding(graph: GraphData) -> GraphData:
    """Make a graph undirected if its two directions differ by rounding alone.

    Otherwise one such graph would make a whole study directed, and double its edges.
    """
    matrix = graph._csr.to_scipy()
    gaps, size = np.abs((matrix - matrix.T).data), np.abs(matrix.data).mean()
    small = gaps.sum() / matrix.nnz <= _MEAN_ROUNDING * size
    if not (small and 0 < gaps.max(initial=0) <= _LARGEST_ROUNDING * size):
        return graph
    csr = CSR.from_scipy(matrix / 2 + matrix.T / 2)
    return GraphData(csr, directed=False, **graph._node_parts())


def _read(item: Any, name: str, weight: str | None) -> GraphData | _DenseGraph:
    if not _is_matrix(item):
        return convert(item, name, weight)
    matrix = _hollow(item)
    with np.errstate(all="ignore"):
        gap = (matrix - matrix.T).max()
    # This is false for NaN and infinity too, which the conversion then refuses.
    is_symmetric = gap == 0 or gap < DOUBLE_NOISE * np.abs(matrix).max()
    directed = not is_symmetric and convert(item, name, weight).directed
    nodes = item.index if isinstance(item, pd.DataFrame) else pd.RangeIndex(len(item))
    return _DenseGraph(np.asarray(item), nodes, directed)


def _is_matrix(item: Any) -> bool:
    """Whether this is plainly a dense adjacency matrix."""
    if isinstance(item, pd.DataFrame):
        labels = item.index
        if labels.nlevels > 1 or not (labels.is_unique and labels.equals(item.columns)):
            return False
        item = item.to_numpy()
    is_table = type(item) in (np.ndarray, np.memmap) and item.ndim == 2
    return is_table and item.shape[0] == item.shape[1] > 0 and item.dtype.kind in "biuf"


def _hollow(item: Any) -> np.ndarray:
    """Return a floating-point copy of a matrix, with zeros on the diagonal."""
    matrix = np.asarray(item)
    matrix = matrix.astype(matrix.dtype if matrix.dtype.kind == "f" else np.float64)
    np.fill_diagonal(matrix, 0)
    return matrix
