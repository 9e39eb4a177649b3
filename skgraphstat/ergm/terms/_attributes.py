"""Node attributes and pair covariates, read and checked as terms need them."""

from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .._network import ERGMNetwork
from ..formula._arguments import choose, label, nearest, places


@dataclass(frozen=True)
class CategoricalAttribute:
    """A categorical attribute. Codes past `labels` are levels not seen in fitting."""

    name: str
    codes: np.ndarray
    labels: list[str]
    unseen: list[str]

    def slots(self, levels: Any) -> tuple[np.ndarray, list[str]]:
        """Return each node's place among the chosen levels, or -1, and their labels."""
        if self.unseen:
            raise ValueError(
                f"{self.name!r} has the levels {self.unseen[:5]}, which the fitted "
                "graph did not. Fit on data that has every level."
            )
        kept = choose(self.labels, levels)
        slots = places(kept, len(self.labels))[self.codes]
        return slots, [self.labels[k] for k in kept]


@dataclass(eq=False)
class TermData:
    """A network's attributes. `levels` keeps each factor's levels as first seen."""

    network: ERGMNetwork
    levels: dict[tuple[str, ...], list[str]] = field(default_factory=dict)

    def _where(self, index: int) -> str:
        return f"graph {index}" if len(self.network.graphs) > 1 else "the graph"

    def column(self, name: Any) -> pd.Series:
        if not isinstance(name, str):
            raise ValueError(f"it needs an attribute's name, in quotes; got {name!r}.")
        tables: list[Any] = [g._node_data for g in self.network.graphs]  # not copied
        for index, table in enumerate(tables):
            if table is None or name not in table:
                hint = nearest(name, self.network.graphs[index].node_data)
                hint = hint or "It has none. Attach them with as_graph(G, nodes=table)."
                raise ValueError(
                    f"{self._where(index)} has no node attribute {name!r}. {hint}"
                )
        columns = [pd.Series(table[name], name=name) for table in tables]
        column = (
            columns[0] if len(columns) == 1 else pd.concat(columns, ignore_index=True)
        )
        blank = column.isna().to_numpy()
        if pd.api.types.is_string_dtype(column.dtype):
            blank = blank | (column.astype(str).str.strip() == "").to_numpy()
        self._refuse(blank, column, "is missing", "Fill it in, or drop those nodes.")
        return column

    def _refuse(self, bad: np.ndarray, column: pd.Series, fault: str, fix: str) -> None:
        if bad.any():
            network = self.network
            index = network.membership[bad.argmax()]
            nodes = network.graphs[index].nodes[bad[network.membership == index]]
            raise ValueError(
                f"the attribute {column.name!r} {fault} on {len(nodes):,} nodes of "
                f"{self._where(index)}, such as {nodes[:5].tolist()}. {fix}"
            )

    def numeric(self, name: Any) -> np.ndarray:
        column = self.column(name)
        plain = (
            column if pd.api.types.is_numeric_dtype(column) else column.astype(object)
        )
        values = pd.to_numeric(plain, errors="coerce").to_numpy(float, na_value=np.nan)
        fix = "For categories, use nodefactor or nodematch."
        self._refuse(~(np.abs(values) < 1e100), column, "is not a finite number", fix)
        return values

    def factor(self, attr: Any) -> CategoricalAttribute:
        names = tuple(attr) if isinstance(attr, list | tuple) and attr else (attr,)
        codes, labels = _factorize(self.column(names[0]))
        for name in names[1:]:
            more, suffixes = _factorize(self.column(name))
            crossed, codes = np.unique(
                codes * len(suffixes) + more, return_inverse=True
            )
            parts = zip(*np.divmod(crossed, len(suffixes)), strict=True)
            labels = [f"{labels[a]}.{suffixes[b]}" for a, b in parts]
        known = self.levels.setdefault(names, labels)
        unseen = sorted(set(labels) - set(known))
        position = {label: k for k, label in enumerate(known + unseen)}
        codes = np.array([position[label] for label in labels], dtype=np.int64)[codes]
        return CategoricalAttribute(".".join(names), codes, known, unseen)

    def matrices(self, name: str) -> list[Any]:
        for index, graph in enumerate(self.network.graphs):
            if name not in graph.pair_data:
                raise ValueError(
                    f"{self._where(index)} has no pair covariate {name!r}. "
                    f"{nearest(name, graph.pair_data)} Store a square matrix in "
                    f"networkx's G.graph[{name!r}], or use the term object "
                    "edgecov(matrix)."
                )
        return [graph.pair_data[name] for graph in self.network.graphs]


def _factorize(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return codes and labels, in category order or else sorted, numbers first."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = pd.factorize(column, sort=True)
        return codes, [label(value) for value in values]
    try:
        codes, values = pd.factorize(column.to_numpy())
    except TypeError:
        raise ValueError(f"{column.name!r} must hold one value per node.") from None
    labels = [label(value) for value in values]
    keys = [
        (0, float(value), "") if isinstance(value, Real) else (1, 0.0, text.casefold())
        for value, text in zip(values, labels, strict=True)
    ]
    order = sorted(range(len(keys)), key=lambda k: (keys[k], labels[k].swapcase()))
    merged = list(dict.fromkeys(labels[k] for k in order))  # 1 and "1" are one level
    position = {text: k for k, text in enumerate(merged)}
    return np.array([position[text] for text in labels])[codes], merged
