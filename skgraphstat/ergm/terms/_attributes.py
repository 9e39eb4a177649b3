"""Node attributes and variables, read and checked as terms need them."""

import copy
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...graph.convert._labels import locate
from .._network import ERGMNetwork
from ..formula._arguments import I, LevelsBySize, choose, factorize, nearest, places
from ..formula._syntax import SyntaxTree, read_syntax
from ..formula._values import CONSTANTS, Expression, compute


@dataclass(frozen=True)
class CategoricalAttribute:
    """A categorical attribute, with the levels and their sizes as first seen.

    Codes past `labels` are levels not seen in fitting. Nodes left out have -1.
    """

    name: str
    codes: np.ndarray
    labels: list[str]
    sizes: np.ndarray
    unseen: list[str]

    def slots(self, levels: Any) -> tuple[np.ndarray, list[str]]:
        """Return each node's place among the chosen levels, or -1, and their labels."""
        if self.unseen:
            raise ValueError(
                f"{self.name!r} has the levels {self.unseen[:5]}, which the fitted "
                "graph did not. Fit on data that has every level."
            )
        kept = self._choose(levels)
        slots = places(kept, len(self.labels) + 1)[self.codes]
        return slots, [self.labels[k] for k in kept]

    def only(self, levels: Any) -> np.ndarray:
        """Return the codes, with -1 for the levels that are not chosen."""
        if levels is None:
            return self.codes
        return np.where(np.isin(self.codes, self._choose(levels)), self.codes, -1)

    def _choose(self, levels: Any) -> list[int]:
        by_size = isinstance(levels, LevelsBySize)
        return choose(self.labels, levels.positions(self.sizes) if by_size else levels)


@dataclass(eq=False)
class TermData:
    """A network's attributes, and the variables that a formula may name.

    `levels` keeps what must stay as it was on the fitted graph, so that a statistic
    means the same on any other: each factor's levels, and summaries such as a mean.
    """

    network: ERGMNetwork
    levels: dict[Any, Any] = field(default_factory=dict)
    variables: Mapping[str, Any] = field(default_factory=dict)
    views: list[Any] = field(default_factory=list)  # each filter, with its TieView
    graph_level: set[str] = field(default_factory=set)  # the names that N has read

    def with_variables(self, variables: Mapping[str, Any]) -> "TermData":
        return replace(self, variables={**self.variables, **variables})

    def where(self, index: int) -> str:
        return f"graph {index}" if len(self.network.graphs) > 1 else "the graph"

    def nodes_on(self, side: str) -> np.ndarray:
        """Mark the nodes of the mode "b1" or "b2"; for any other side, all nodes."""
        network = self.network
        if side not in ("b1", "b2"):
            return np.ones(network.n_nodes, dtype=bool)
        if network.modes is None or network.directed:
            raise ValueError(
                "it is for undirected two-mode graphs, and this one is not. Use "
                "as_graph(G, bipartite=True, directed=False), or a one-mode term."
            )
        return network.modes == (side == "b2")

    def count_by_graph(self, slots: np.ndarray, width: int = 1) -> np.ndarray:
        """Count the nodes in each slot, with a row for each graph."""
        cells = (self.network.membership * width + slots)[slots >= 0]
        counts = np.bincount(cells, minlength=len(self.network.graphs) * width)
        return counts.reshape(-1, width)

    def fitted_rows(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """Return where a graph's nodes were in the fitted one, and that one's modes.

        An array has no labels of its own, so it takes those of the fitted graph.
        """
        graphs = self.network.graphs
        fitted = self.remember(
            "fitted nodes", lambda: [(g.nodes, g.modes) for g in graphs]
        )
        for nodes, modes in fitted[index : index + 1] + fitted[:1]:
            rows = locate(graphs[index].nodes, nodes)
            if (rows >= 0).all():
                return rows, np.zeros(len(nodes)) if modes is None else modes
        raise ValueError(
            f"an array stands for the fitted graph's nodes, and {self.where(index)} "
            "has others. Store each graph's own covariate in its G.graph, and name it."
        )

    def resolve(self, term: Any, without: Collection[str] = ()) -> Any:
        """Return a dataclass with the names in its arguments replaced by values."""
        for item in fields(term):
            value = getattr(term, item.name)
            is_named = isinstance(value, Expression) and not value.is_formula
            if is_named and item.name not in without:
                term = copy.copy(term)
                setattr(term, item.name, self.value(value.tree))
        return term

    def value(self, tree: SyntaxTree) -> Any:
        """Compute an argument that is the same for every graph."""
        return compute(tree, self._variable)

    def _variable(self, name: str) -> Any:
        if name in self.variables or name in CONSTANTS:
            return self.variables.get(name, CONSTANTS.get(name))
        return self.remember(("variable", name), lambda: self._graph_value(name))

    def _graph_value(self, name: str) -> Any:
        values = [graph.graph_data.get(name) for graph in self.network.graphs]
        if not any(np.isscalar(x) or isinstance(x, tuple) for x in values):
            raise ValueError(
                f"there is no variable {name!r}. Give it in variables={{...}} or "
                f'G.graph, or put an attribute\'s name in quotes: "{name}".'
            )
        if len(set(map(repr, values))) > 1:
            raise ValueError(
                f"the graphs differ in G.graph[{name!r}]. Give one value for all of "
                "them in variables={...}."
            )
        return values[0]

    def compute(self, tree: SyntaxTree, look_up: Callable[[str], Any], of: str) -> Any:
        """Compute an expression of "nodes" or "graphs", with summaries as fitted."""
        return compute(tree, look_up, lambda text, f: self.remember((of, "~", text), f))

    def remember(self, key: Any, find: Callable[[], Any]) -> Any:
        """Return what `find` gave on the fitted graph."""
        if key not in self.levels:
            self.levels[key] = find()
        return self.levels[key]

    def columns(self, attr: Any, side: str = "") -> list[pd.Series]:
        """Return the named columns of an attribute, an expression or a list of them.

        Only the nodes on `side` need values.
        """
        if isinstance(attr, list | tuple) and attr:
            return [column for item in attr for column in self.columns(item, side)]
        if isinstance(attr, str) and attr.startswith("~"):
            attr = Expression(read_syntax(attr))
        if isinstance(attr, str):
            return [self._stored(attr, side)]
        if not isinstance(attr, Expression) or attr.tree.kind != "prefix":
            raise ValueError(
                "it needs an attribute's name in quotes, or an expression such as "
                f"~log(age); got {attr!r:.100}."
            )
        tree = attr.tree.parts[0]
        if tree.kind == "text" or (tree.kind == "name" and self._has(tree.text)):
            return [self._stored(tree.text, side)]
        look_up = partial(self._node_values, side=side)
        values = self.compute(tree, look_up, "nodes")
        values = values.values if isinstance(values, I) else values
        if isinstance(values, pd.Categorical):  # ergm takes the codes of a factor
            coded = SyntaxTree("call", "as.numeric", (tree,), ("",))
            values = self.compute(coded, look_up, "nodes")
        name, n_nodes = tree.written().replace(" ", ""), self.network.n_nodes
        if np.isscalar(values):
            values = np.full(n_nodes, values)
        is_table = isinstance(values, pd.DataFrame)
        if not (is_table or np.ndim(values) == 1) or len(values) != n_nodes:
            raise ValueError(
                f"~{name} must have one value for each of {n_nodes} nodes."
            )
        table = values if is_table else {name: pd.Series(values, name=name)}
        return [self._complete(column, side) for _, column in table.items()]

    def _has(self, name: str) -> bool:
        table = self.network.graphs[0]._node_data
        return table is not None and name in table

    def _node_values(self, name: str, side: str) -> Any:
        graphs = self.network.graphs
        if not self._has(name):
            if name in self.variables or name in CONSTANTS:
                return self._by_node(name, self._variable(name))
            if all(np.isscalar(graph.graph_data.get(name)) for graph in graphs):
                values = [graph.graph_data[name] for graph in graphs]
                return np.repeat(values, self.network.sizes)
        column = self._stored(name, side)
        is_numeric = pd.api.types.is_numeric_dtype(column)
        return (
            column.to_numpy(float, na_value=np.nan)
            if is_numeric and column.hasnans
            else column.to_numpy()
        )

    def _by_node(self, name: str, value: Any) -> Any:
        """Put a variable that has a value for each node in the nodes' order."""
        graphs = self.network.graphs
        if isinstance(value, pd.Series | pd.DataFrame):
            rows = np.concatenate([locate(g.nodes, value.index) for g in graphs])
            if (rows < 0).any():
                raise ValueError(f"the variable {name!r} must be labelled by node.")
            value = value.iloc[rows].reset_index(drop=True)
            return value
        if isinstance(value, np.ndarray | list) and len(graphs) == 1:
            rows, modes = self.fitted_rows(0)
            return np.asarray(value)[rows] if len(value) == len(modes) else value
        return value

    def _stored(self, name: str, side: str) -> pd.Series:
        tables: list[Any] = [g._node_data for g in self.network.graphs]  # not copied
        for index, table in enumerate(tables):
            if table is None or name not in table:
                hint = nearest(name, self.network.graphs[index].node_data)
                hint = hint or "It has none. Attach them with as_graph(G, nodes=table)."
                raise ValueError(
                    f"{self.where(index)} has no node attribute {name!r}. {hint}"
                )
        columns = [pd.Series(table[name], name=name) for table in tables]
        column = (
            columns[0] if len(columns) == 1 else pd.concat(columns, ignore_index=True)
        )
        return self._complete(column, side)

    def _complete(self, column: pd.Series, side: str) -> pd.Series:
        blank = column.isna().to_numpy()
        if pd.api.types.is_string_dtype(column.dtype):
            blank = blank | (column.astype(str).str.strip() == "").to_numpy()
        remedy, modes = "Fill it in, or drop those nodes.", self.network.modes
        holders = np.unique([] if modes is None else modes[~blank])
        blank = blank & self.nodes_on(side)
        if len(holders) == 1 and (blank & (modes != holders[0])).any():
            b = f"b{holders[0] + 1}"
            remedy = f"Only one mode has it, so use a term such as {b}cov or {b}factor."
        self._refuse(blank, column, "is missing", remedy)
        return column

    def _refuse(self, bad: np.ndarray, column: pd.Series, fault: str, fix: str) -> None:
        if bad.any():
            network = self.network
            index = network.membership[bad.argmax()]
            nodes = network.graphs[index].nodes[bad[network.membership == index]]
            raise ValueError(
                f"the attribute {column.name!r} {fault} on {len(nodes):,} nodes of "
                f"{self.where(index)}, such as {nodes[:5].tolist()}. {fix}"
            )

    def numerics(self, attr: Any, side: str = "") -> list[tuple[str, np.ndarray]]:
        """Return each column's name and numbers, with zero for nodes off the `side`."""
        found = []
        for column in self.columns(attr, side):
            is_numeric = pd.api.types.is_numeric_dtype(column)
            plain = pd.to_numeric(
                column if is_numeric else column.astype(object), errors="coerce"
            )
            values = np.where(
                self.nodes_on(side), plain.to_numpy(float, na_value=np.nan), 0.0
            )
            fix = "Correct it; for categories, use nodefactor or nodematch."
            self._refuse(~(abs(values) < 1e100), column, "is not a finite number", fix)
            found.append((str(column.name), values))
        return found

    def numeric(self, attr: Any) -> tuple[str, np.ndarray]:
        first, *others = self.numerics(attr)
        if others:
            raise ValueError("it takes one attribute. Write a term for each.")
        return first

    def factor(self, attr: Any, side: str = "") -> CategoricalAttribute:
        """Return the levels of the nodes on `side`. Several attributes are crossed."""
        kept, columns = self.nodes_on(side), self.columns(attr, side)
        name = ".".join(str(column.name) for column in columns)
        codes, labels = factorize(columns[0][kept])
        for column in columns[1:]:
            more, suffixes = factorize(column[kept])
            crossed, codes = np.unique(
                codes * len(suffixes) + more, return_inverse=True
            )
            parts = zip(*np.divmod(crossed, len(suffixes)), strict=True)
            # As in ergm, crossed levels are sorted as text, so "F.10" precedes "F.7".
            pasted = pd.Series([f"{labels[a]}.{suffixes[b]}" for a, b in parts])
            ranks, labels = factorize(pasted)
            codes = ranks[codes]
        return self.as_fitted(name, codes, labels, kept, key=(side, len(columns)))

    def as_fitted(
        self,
        name: str,
        codes: np.ndarray,
        labels: list[str],
        kept: np.ndarray,
        key: Any,
    ) -> CategoricalAttribute:
        """Number the levels of the `kept` nodes as they were on the fitted graph."""
        first_seen = labels, np.bincount(codes, minlength=len(labels))
        known, sizes = self.levels.setdefault(("levels", name, key), first_seen)
        unseen = sorted(set(labels) - set(known))
        position = {text: k for k, text in enumerate(known + unseen)}
        spread = np.full(len(kept), -1, dtype=np.int64)
        spread[kept] = np.array([position[text] for text in labels], np.int64)[codes]
        return CategoricalAttribute(name, spread, known, sizes, unseen)
