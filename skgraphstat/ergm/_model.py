"""A formula made concrete for a network, and the statistics that it computes."""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ._network import ERGMNetwork
from .formula._arguments import as_numbers, check_width
from .kernels._adjacency import NeighborLists, allocate
from .kernels._change import N_FIELDS, A, ComponentTable, scan_pairs
from .terms._attributes import TermData
from .terms._base import INDEPENDENT, BoundTerm, Term, bind

# Stands in for an infinite coefficient, so that a change of zero still adds zero.
HUGE = 1e100
_CALL_SECONDS = 0.05  # kernel calls grow until they last this long, for Ctrl-C's sake


@dataclass(frozen=True, eq=False)
class BoundERGM:
    """Terms bound to a network, with one column of statistics for each parameter.

    An estimated decay's column is the derivative of its term's statistic. A model is
    thus linear at its present decays, where those columns have a coefficient of zero,
    and a Newton step for that linear model is a scoring step for the curved one.
    """

    terms: tuple[Term, ...]
    parts: tuple[BoundTerm, ...]
    data: TermData

    @classmethod
    def bind(cls, terms: Any, network: ERGMNetwork, levels: Any = None) -> "BoundERGM":
        data = TermData(network, dict(levels or {}))
        parts: list[BoundTerm] = []
        for term in terms:
            parts.append(bind(term, data))
            check_width(sum(len(part.names) for part in parts))
        return cls(tuple(terms), tuple(parts), data)

    def on(self, network: ERGMNetwork) -> "BoundERGM":
        """Return the same statistics, levels included, for another network."""
        if network.directed != self.network.directed:
            kind = "directed" if self.network.directed else "undirected"
            raise ValueError(
                f"The model was fitted to a graph that is {kind}, and this one is not. "
                f"Use as_graph(G, directed={self.network.directed})."
            )
        return BoundERGM.bind(self.terms, network, self.data.levels)

    def at(self, theta: np.ndarray) -> "BoundERGM":
        """Return the model at the decays in `theta`."""
        if not self.is_decay.any():
            return self
        terms, parts = list(self.terms), list(self.parts)
        for column in np.flatnonzero(self.is_decay):
            k = self.owners[column]
            terms[k] = terms[k].at_decay(theta[column])
            parts[k] = bind(terms[k], self.data)
        return BoundERGM(tuple(terms), tuple(parts), self.data)

    def only(self, kept: list[int]) -> "BoundERGM":
        terms = tuple(self.terms[k] for k in kept)
        return BoundERGM(terms, tuple(self.parts[k] for k in kept), self.data)

    @property
    def network(self) -> ERGMNetwork:
        return self.data.network

    @cached_property
    def names(self) -> np.ndarray:
        return np.array([name for p in self.parts for name in p.names], dtype=object)

    @cached_property
    def owners(self) -> np.ndarray:
        """The term of each column."""
        widths = np.array([len(part.names) for part in self.parts], dtype=int)
        return np.repeat(np.arange(len(widths)), widths)

    @cached_property
    def is_dependent(self) -> np.ndarray:
        return np.array([part.reach != INDEPENDENT for part in self.parts])[self.owners]

    @cached_property
    def is_decay(self) -> np.ndarray:
        curved = np.array([part.decay is not None for part in self.parts])[self.owners]
        return curved & (np.diff(self.owners, prepend=-1) == 0)

    @cached_property
    def is_offset(self) -> np.ndarray:
        return np.array([part.offset is not None for part in self.parts])[self.owners]

    @cached_property
    def decay_bounds(self) -> np.ndarray:
        """The least and greatest value of each parameter, as two rows."""
        bounds = np.tile([[-np.inf], [np.inf]], len(self.names))
        for column in np.flatnonzero(self.is_decay):
            bounds[:, column] = self.terms[self.owners[column]].bounds
        return bounds

    def initial(self, offset_coef: Any = None) -> np.ndarray:
        """Return the offsets and the starting decays, with zero elsewhere."""
        theta = np.zeros(len(self.names))
        for k, part in enumerate(self.parts):
            if part.offset is not None:
                theta[self.owners == k] = part.offset
            elif part.decay is not None:
                theta[self.is_decay & (self.owners == k)] = part.decay
        lacking = np.isnan(theta)
        if lacking.any() or offset_coef is not None:
            names = self.names[lacking].tolist()
            theta[lacking] = as_numbers("offset_coef", offset_coef, names)
        return theta

    def natural(self, theta: np.ndarray) -> np.ndarray:
        """Return the coefficient of each column."""
        return np.where(self.is_decay, 0.0, np.clip(theta, -HUGE, HUGE))

    def jacobian(self, theta: np.ndarray) -> np.ndarray:
        """Return the derivative of each column's coefficient by its parameter."""
        return np.where(self.is_decay, np.roll(theta, 1), 1.0)

    @cached_property
    def _packed(self) -> ComponentTable:
        table, numbers, codes = [], _ArrayPool(np.float64), _ArrayPool(np.int64)
        column = 0
        for part in self.parts:
            for c in part.components:
                places = [codes.add(array) for array in (c.codes, c.within, c.slots)]
                layers = (*c.layers, 0, 0, 0, 0)[:4]
                head = [c.kind, column, c.width, c.end, numbers.add(c.numbers)]
                table.append([*head, *places, *layers, c.pairs])
            column += len(part.names)
        flat = np.array(table, dtype=np.int64).ravel()
        sizes = len(table), column, self.network.n_nodes
        return ComponentTable(flat, numbers.array(), codes.array(), *sizes)

    def program(self, without: Collection[int] = ()) -> ComponentTable:
        """Return the kernels' table, with no components for the terms in `without`.

        The addresses of users' terms hold in one process only, so it is made on use.
        """
        table = self._packed.components.reshape(-1, N_FIELDS).copy()
        components = [(k, c) for k, p in enumerate(self.parts) for c in p.components]
        for row, (_, component) in enumerate(components):
            if component.definition is not None:
                definition, arrays = component.definition
                table[row, A] = definition.address(arrays)
        if without:
            table = table[[k not in without for k, _ in components]]
        return self._packed._replace(components=table.ravel(), n_components=len(table))

    def load(self, edges: np.ndarray, room: int = 0) -> "LoadedGraph":
        """Build the graph one tie at a time, summing the changes into statistics."""
        network = self.network
        mutual = any(part.uses_mutual_layer for part in self.parts)
        graph = allocate(
            network.n_nodes, edges, directed=network.directed, mutual=mutual, room=room
        )
        empty = [np.zeros(len(part.names)) + part.empty for part in self.parts]
        state = LoadedGraph(self, self.program(), graph, np.concatenate(empty))
        edges = network.sort(edges)  # each tie then goes to the end of its lists
        for batch in timed_batches(0, len(edges)):
            scan_pairs(
                graph, state.program, edges[batch].ravel(), state.statistics, True
            )
        self.check_finite(state.statistics[None])
        return state

    def check_finite(self, rows: np.ndarray) -> None:
        if rows.size and not (rows.max() < HUGE and rows.min() > -HUGE):
            bad = ~(np.abs(rows) < HUGE).all(axis=0)
            raise ValueError(
                f"The statistics {self.names[bad].tolist()} are too large or not "
                "numbers. Rescale the attribute or lower the term's order; if the term "
                "is your own, it raised an error or indexed past an array's end."
            )

    def classes(self, keys: list[np.ndarray]) -> np.ndarray:
        """Number the kinds of node that the keys tell apart, graph by graph."""
        codes = self.network.membership
        for key in keys:
            values, levels = pd.factorize(key, sort=True)
            codes = pd.factorize(codes * len(levels) + values, sort=True)[0]
        return codes


@dataclass(frozen=True, eq=False)
class LoadedGraph:
    """One graph, loaded for the kernels. Not to be shared between threads."""

    model: BoundERGM
    program: ComponentTable
    graph: NeighborLists
    statistics: np.ndarray

    def changes(self, pairs: np.ndarray) -> np.ndarray:
        """Return each pair's change statistics, whether or not it is tied."""
        pairs = np.require(pairs, np.int64, ["C", "W"])
        rows = np.zeros((len(pairs), self.program.n_columns))
        for batch in timed_batches(0, len(pairs)):
            flat = pairs[batch].ravel(), rows[batch].ravel()
            scan_pairs(self.graph, self.program, *flat, False)
        self.model.check_finite(rows)
        return rows


class _ArrayPool:
    """Arrays laid end to end, each only once."""

    def __init__(self, dtype: Any) -> None:
        self.arrays = [np.zeros(1, dtype)]
        self.starts: dict[int, int] = {id(None): -1}
        self.size = 1

    def add(self, array: Any) -> int:
        if id(array) not in self.starts:
            self.starts[id(array)] = self.size
            self.arrays.append(array.ravel())
            self.size += array.size
        return self.starts[id(array)]

    def array(self) -> np.ndarray:
        return np.concatenate(self.arrays, dtype=self.arrays[0].dtype)


def timed_batches(start: int, stop: int) -> Iterator[slice]:
    """Cut a range into runs of a moment each. Results must not depend on the cut."""
    size = 256
    while start < stop:
        began = time.perf_counter()
        yield slice(start, min(start + size, stop))
        start += size
        quick = time.perf_counter() - began < _CALL_SECONDS
        size = min(4 * size, 2**18) if quick else max(size // 2, 16)
