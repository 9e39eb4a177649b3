"""`GraphData`, which represents every graph inside the package."""

from collections.abc import Hashable, Mapping
from types import MappingProxyType
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from ._csr import CSR


class GraphData:
    """An immutable simple graph, with its labels and attributes.

    Make one with :func:`as_graph` or :func:`read_graph`, because the constructor does
    not validate its arguments.

    Attributes
    ----------
    adjacency : scipy.sparse.csr_array of shape (n_nodes, n_nodes)
        Edge weights, read-only. Symmetric unless `directed`.
    nodes : pandas.Index
        Node labels, in row order.
    node_data : pandas.DataFrame
        Node attributes, indexed by label.
    edges : pandas.DataFrame
        One row for each edge, with ``source``, ``target``, ``weight`` and any other
        attributes.
    pair_data : mapping of str to matrices of shape (n_nodes, n_nodes)
        Covariates of pairs of nodes.
    graph_data : mapping of str to values
        Attributes of the whole graph, such as the numbers and text in ``G.graph``.
    modes : ndarray of shape (n_nodes,) or None
        In a two-mode graph, 0 or 1 for each node. Edges join nodes of different modes.
    unobserved : ndarray of shape (n_unobserved, 2)
        Row numbers of the pairs whose state is unknown.
    n_nodes, n_edges : int
    directed, bipartite : bool

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import as_graph
    >>> graph = as_graph(nx.karate_club_graph())
    >>> graph
    GraphData(34 nodes, 78 edges, undirected, weighted)
    >>> graph.node_data.loc[0, "club"]
    'Mr. Hi'
    """

    __slots__ = (
        "__weakref__",
        "_csr",
        "_directed",
        "_edge_data",
        "_graph_data",
        "_modes",
        "_node_data",
        "_nodes",
        "_pair_data",
        "_unobserved",
    )

    def __init__(
        self,
        csr: CSR,
        *,
        directed: bool = False,
        nodes: pd.Index | list[Hashable] | None = None,
        node_data: pd.DataFrame | Mapping[Any, Any] | None = None,
        edge_data: pd.DataFrame | Mapping[Any, Any] | None = None,
        pair_data: Mapping[str, Any] | None = None,
        graph_data: Mapping[str, Any] | None = None,
        modes: np.ndarray | None = None,
        unobserved: np.ndarray | None = None,
    ) -> None:
        # The graph takes ownership of its arguments and does not copy them. Attributes
        # are matched by position: node_data is in row order, and edge_data is in the
        # order of edge_index(). In an undirected graph, each unobserved pair is listed
        # once, with the smaller row first. pandas objects are built only on demand,
        # because building them takes longer than analysing a small graph.
        self._csr = csr
        self._directed = directed
        self._nodes = nodes
        self._node_data = node_data
        self._edge_data = edge_data
        self._pair_data = pair_data
        self._graph_data = graph_data
        self._modes = modes  # int8
        self._unobserved = unobserved

    @classmethod
    def _from_edges(
        cls,
        n_nodes: int,
        sources: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray | None = None,
        *,
        directed: bool = False,
        edge_data: pd.DataFrame | Mapping[Any, Any] | None = None,
        **parts: Any,
    ) -> "GraphData":
        """Build a graph from edges that are listed once each, with no self-loops."""
        if weights is None:
            weights = np.ones(len(sources))
        if not directed:
            ends = sources, targets
            sources, targets = np.minimum(*ends), np.maximum(*ends)
        if edge_data is not None:
            keys = sources.astype(np.int64) * n_nodes + targets
            order = keys.argsort(kind="stable")
            edge_data = pd.DataFrame(edge_data).iloc[order].reset_index(drop=True)
        matrix = sparse.csr_array((weights, (sources, targets)), (n_nodes, n_nodes))
        csr = CSR.from_scipy(matrix if directed else matrix + matrix.T)
        return cls(csr, directed=directed, edge_data=edge_data, **parts)

    def _replace(self, **changes: Any) -> "GraphData":
        """Return a graph that shares every constructor argument but `changes`."""
        parts = {name[1:]: getattr(self, name) for name in self.__slots__[1:]}
        return GraphData(**(parts | changes))

    def _node_parts(self) -> dict[str, Any]:
        """Return the constructor arguments that do not depend on the edges."""
        names = "nodes", "node_data", "pair_data", "graph_data", "modes"
        return {name: getattr(self, f"_{name}") for name in names}

    @property
    def n_nodes(self) -> int:
        return self._csr.n_nodes

    @property
    def n_edges(self) -> int:
        return len(self._csr.indices) // (1 if self._directed else 2)

    @property
    def directed(self) -> bool:
        return self._directed

    @property
    def bipartite(self) -> bool:
        return self._modes is not None

    @property
    def modes(self) -> np.ndarray | None:
        return None if self._modes is None else _read_only(self._modes)

    @property
    def weighted(self) -> bool:
        """Whether any edge has a weight other than 1."""
        return bool((self._csr.weights != 1).any())

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the adjacency matrix."""
        return self.n_nodes, self.n_nodes

    @property
    def adjacency(self) -> sparse.csr_array:
        return CSR(*map(_read_only, self._csr)).to_scipy()

    @property
    def nodes(self) -> pd.Index:
        if self._nodes is None:
            return pd.RangeIndex(self.n_nodes)
        if not isinstance(self._nodes, pd.Index):
            self._nodes = pd.Index(self._nodes, tupleize_cols=False)
        return self._nodes.copy()

    @property
    def node_data(self) -> pd.DataFrame:
        return _table(self._node_data, self.nodes)

    @property
    def edge_data(self) -> pd.DataFrame:
        """Edge attributes other than the weight, in the order of :meth:`edge_index`."""
        return _table(self._edge_data, pd.RangeIndex(self.n_edges))

    @property
    def edges(self) -> pd.DataFrame:
        sources, targets, weights = self.edge_index()
        nodes = self.nodes
        ends = {"source": nodes[sources], "target": nodes[targets], "weight": weights}
        others = self.edge_data.rename(
            columns={name: f"{name}_attribute" for name in ends}
        )
        return pd.concat([pd.DataFrame(ends), others], axis=1)

    @property
    def pair_data(self) -> Mapping[str, Any]:
        return MappingProxyType(
            {
                name: matrix.copy() if sparse.issparse(matrix) else _read_only(matrix)
                for name, matrix in (self._pair_data or {}).items()
            }
        )

    @property
    def graph_data(self) -> Mapping[str, Any]:
        return MappingProxyType(self._graph_data or {})

    @property
    def unobserved(self) -> np.ndarray:
        if self._unobserved is None:
            return np.empty((0, 2), dtype=np.int32)
        return _read_only(self._unobserved)

    def edge_index(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each edge once, by row and then column.

        Returns
        -------
        sources, targets : ndarray of shape (n_edges,)
            Row numbers. In an undirected graph the source is the smaller.
        weights : ndarray of shape (n_edges,)
        """
        rows, (_, columns, weights) = self._csr.rows(), self._csr
        if self._directed:
            return rows, columns.copy(), weights.copy()
        upper = rows < columns
        return rows[upper], columns[upper], weights[upper]

    def to_networkx(self, weight: str | None = "weight") -> nx.Graph:
        """Return the graph, with all its attributes, as a networkx graph.

        Missing attribute values are left out. `pair_data` and `graph_data` go to
        ``G.graph``, and modes to the node attribute ``bipartite``. An unobserved pair
        becomes an edge of weight NaN, as :func:`as_graph` reads it.

        Parameters
        ----------
        weight : str or None, default="weight"
            The edge attribute that becomes ``weight``, which networkx's algorithms use.
            By default the graph's own weights do, if any. With None nothing does.

        Returns
        -------
        networkx.Graph or networkx.DiGraph
        """
        graph = nx.DiGraph() if self._directed else nx.Graph()
        graph.graph.update(self.graph_data)
        graph.graph.update({name: m.copy() for name, m in self.pair_data.items()})
        nodes, node_data = self.nodes, self.node_data
        if self._modes is not None:
            node_data["bipartite"] = self._modes
        graph.add_nodes_from(zip(nodes.tolist(), _records(node_data), strict=True))
        sources, targets, weights = self.edge_index()
        attributes = self.edge_data
        if weight not in (None, "weight") and self.n_edges:
            attributes["weight"] = self._edge_numbers(weight)
        elif weight is not None and self.weighted:
            attributes["weight"] = weights
        ends = nodes[sources].tolist(), nodes[targets].tolist()
        graph.add_edges_from(zip(*ends, _records(attributes), strict=True))
        unknown = (nodes[column].tolist() for column in self.unobserved.T)
        graph.add_edges_from(zip(*unknown, strict=True), weight=float("nan"))
        return graph

    def _edge_numbers(self, name: Any) -> np.ndarray:
        """Return an edge attribute that is to serve as the weight."""
        table = self.edge_data
        usable = table.select_dtypes(["number", "bool"]).dropna(axis=1)
        if name not in usable:
            raise ValueError(
                f"weight={name!r} is not an attribute with a number for every edge. "
                f"Choose among {['weight', *usable]}."
            )
        return usable[name].to_numpy(dtype=np.float64)

    def _take(self, rows: np.ndarray) -> "GraphData":
        """Return the subgraph on these distinct row numbers, in their order."""
        position = np.full(self.n_nodes, -1, dtype=np.int32)
        position[rows] = np.arange(len(rows))
        sources, targets, weights = self.edge_index()
        sources, targets = position[sources], position[targets]
        kept = (sources >= 0) & (targets >= 0)
        unobserved = position[self.unobserved]
        unobserved = unobserved[(unobserved >= 0).all(axis=1)]
        return GraphData._from_edges(
            len(rows),
            sources[kept],
            targets[kept],
            weights[kept],
            directed=self._directed,
            nodes=self.nodes[rows],
            node_data=None if self._node_data is None else self.node_data.iloc[rows],
            edge_data=None if self._edge_data is None else self.edge_data[kept],
            pair_data={name: m[rows][:, rows] for name, m in self.pair_data.items()},
            graph_data=self._graph_data,
            modes=None if self._modes is None else self._modes[rows],
            unobserved=unobserved if self._directed else np.sort(unobserved, axis=1),
        )

    def _weights_or_nan(self) -> sparse.csr_array:
        """Return the adjacency matrix, with NaN for the unobserved pairs."""
        pairs = self.unobserved
        if not len(pairs):
            return self._csr.to_scipy()
        gaps = sparse.csr_array((np.full(len(pairs), np.nan), pairs.T), self.shape)
        return self._csr.to_scipy() + (gaps if self._directed else gaps + gaps.T)

    def __getitem__(self, key: Any) -> Any:
        """Index as cross-validation does: ``graph[np.ix_(rows, columns)]``.

        If the rows and columns are the same distinct nodes, the result is their
        subgraph. Otherwise it is that part of the sparse adjacency matrix, with NaN
        for unobserved pairs.
        """
        if not isinstance(key, tuple) or len(key) != 2 or key[1] is Ellipsis:
            raise TypeError(
                "A single graph cannot be split by rows. To cross-validate, pass a "
                "list of graphs, or Dyads(graph) to hold out pairs of nodes. For a "
                "subgraph, index with np.ix_(rows, rows)."
            )
        rows, columns = (np.arange(self.n_nodes)[part].ravel() for part in key)
        if np.array_equal(rows, columns) and len(np.unique(rows)) == len(rows):
            return self._take(rows)
        return self._weights_or_nan()[rows][:, columns]

    def __repr__(self) -> str:
        facts = [f"{self.n_nodes:,} nodes", f"{self.n_edges:,} edges"]
        facts.append("directed" if self._directed else "undirected")
        if self._modes is not None:
            n_second = int(self._modes.sum())
            facts.append(f"two-mode {self.n_nodes - n_second:,} x {n_second:,}")
        if self.weighted:
            facts.append("weighted")
        if len(self.unobserved):
            facts.append(f"{len(self.unobserved):,} unobserved pairs")
        return f"GraphData({', '.join(facts)})"


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


def _table(columns: Any, index: pd.Index) -> pd.DataFrame:
    if columns is None or len(columns.keys()) == 0:
        return pd.DataFrame(index=index)
    return pd.DataFrame(columns, copy=True).set_axis(index)


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """Return each row as a dict of Python values, without the missing ones."""
    records: list[dict[Any, Any]] = [{} for _ in range(len(table))]
    for name, column in table.items():
        known = column.notna().to_numpy()
        rows = np.flatnonzero(known)
        for row, value in zip(rows, column[known].tolist(), strict=True):
            records[row][name] = value
    return records
