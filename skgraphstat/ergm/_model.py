"""A formula bound to a network, and the statistics that it computes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._runtime import interruptible_chunks
from ._network import ERGMNetwork
from .formula._arguments import abridged, as_offsets, check_width
from .kernels._adjacency import NeighborLists, allocate
from .kernels._change import scan_pairs
from .kernels._components import CYCLES, ComponentTable, TermComponent
from .kernels._views import ViewLayout
from .kernels._walks import function_addresses
from .terms._attributes import TermData
from .terms._base import ANYWHERE, INDEPENDENT, BoundTerm, Term, bind, expand
from .terms._compose import empty_by_graph, pack_terms

# Stands in for an infinite coefficient, so that a change of zero still adds zero.
HUGE = 1e100
FORCED = HUGE**0.5  # log-odds past this come from an infinite coefficient
_OVERHEAD = 30  # operations that any component takes, for one pair
_BATCH_ENTRIES = 2**22  # change statistics that are held at once for log-odds


@dataclass(frozen=True, eq=False)
class BoundERGM:
    """Terms bound to a network, with one column of statistics for each parameter.

    In a curved model, the column of an estimated decay is the derivative of its term's
    statistic by that decay, and has a coefficient of zero. This linearises the model at
    its current decays, so that a Newton step for the linear model is a Fisher scoring
    step for the curved one.
    """

    terms: tuple[Term, ...]
    parts: tuple[BoundTerm, ...]
    data: TermData

    @classmethod
    def bind(cls, terms: Any, network: ERGMNetwork, levels: Any = None) -> "BoundERGM":
        data = TermData(network, dict(levels or {}))
        terms = expand(terms)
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
    def is_count(self) -> np.ndarray:
        """Which statistics have zero as their least value."""
        return np.array([part.counts for part in self.parts])[self.owners]

    @cached_property
    def is_offset(self) -> np.ndarray:
        free = [np.full(len(p.names), p.offset is None) | p.is_free for p in self.parts]
        return ~np.concatenate(free)

    @cached_property
    def decay_bounds(self) -> np.ndarray:
        """The least and greatest value of each parameter, as two rows."""
        bounds = np.tile([[-np.inf], [np.inf]], len(self.names))
        for column in np.flatnonzero(self.is_decay):
            bounds[:, column] = self.terms[self.owners[column]].innermost.bounds
        return bounds

    def is_at_bound(self, theta: np.ndarray) -> np.ndarray:
        """Return which parameters are decays at an end of their range."""
        return self.is_decay & (theta == self.decay_bounds).any(axis=0)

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
            theta[lacking] = as_offsets("offset_coef", offset_coef, names)
        return theta

    def natural(self, theta: np.ndarray) -> np.ndarray:
        """Return the coefficient of each column."""
        return np.where(self.is_decay, 0.0, np.clip(theta, -HUGE, HUGE))

    def jacobian(self, theta: np.ndarray) -> np.ndarray:
        """Return the derivative of each column's coefficient by its parameter."""
        return np.where(self.is_decay, np.roll(theta, 1), 1.0)

    @cached_property
    def _packed(self) -> tuple[ComponentTable, ViewLayout]:
        return pack_terms(self.parts, self.network)

    @cached_property
    def _components(self) -> list[TermComponent]:
        return [component for part in self.parts for component in part.components]

    def program(self) -> ComponentTable:
        """Return the kernels' table of components.

        The address of a compiled function is valid in one process only, so it is filled
        in at each use. The table has scratch space, so threads must not share one.
        """
        packed = self._packed[0]
        table = packed.components.copy()
        table["function"] = function_addresses(self._components)
        return packed._replace(components=table, scratch=packed.scratch.copy())

    def work_per_pair(self, edges: np.ndarray) -> float:
        """Estimate the operations that one pair's change statistics take."""
        reach, n_nodes = max(part.reach for part in self.parts), self.network.n_nodes
        components, visits = self._components, 0.0
        if reach >= 2:  # the neighbours of a node's neighbours
            visits = np.square(np.bincount(edges.ravel())).sum() / n_nodes
            lengths = [c.level or 0 for c in components if c.kind == CYCLES]
            visits **= max([4, *lengths]) / 2 - 1
        if reach == ANYWHERE:
            visits = max(visits, n_nodes + len(edges))
        return len(components) * (_OVERHEAD + visits) + len(self.names)

    @cached_property
    def _empty(self) -> np.ndarray:
        rows = [empty_by_graph(part, self.network) for part in self.parts]
        return np.hstack(rows).sum(axis=0)

    def load(self, edges: np.ndarray, room: int = 0) -> "LoadedGraph":
        """Build the graph one tie at a time, summing the changes into statistics."""
        network, graph = self.network, allocate(self._packed[1], edges, room)
        program, totals = self.program(), self._empty.copy()
        edges = network.sort(edges)  # each tie then goes to the end of its lists
        work = self.work_per_pair(edges)
        for chunk in interruptible_chunks(len(edges), len(edges) * work):
            scan_pairs(graph, program, edges[chunk].ravel(), totals, True)
        self.check_finite(totals[None])
        return LoadedGraph(self, program, graph, totals, work)

    def check_finite(self, rows: np.ndarray) -> None:
        if rows.size and not (rows.max() < HUGE and rows.min() > -HUGE):
            bad = ~(np.abs(rows) < HUGE).all(axis=0)
            raise ValueError(
                f"The statistics {abridged(self.names[bad])} are too large or not "
                "numbers. Rescale the attribute or lower the term's order; if the term "
                "is your own, it raised an error or indexed past an array's end."
            )

    def classes(self, keys: list[np.ndarray]) -> np.ndarray:
        """Return each node's class: nodes of one graph with equal keys share one."""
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
    work_per_pair: float

    def changes(self, pairs: np.ndarray, *, switch: bool = False) -> np.ndarray:
        """Return each pair's change statistics, whether or not it is tied.

        With `switch`, each pair in turn takes its other state, for which the graph must
        have room. `statistics` stay those of the graph as it was loaded.
        """
        pairs = np.require(pairs, np.int64, ["C", "W"])
        rows = np.zeros((len(pairs), self.program.n_columns))
        for batch in interruptible_chunks(len(pairs), len(pairs) * self.work_per_pair):
            flat = pairs[batch].ravel(), rows[batch].ravel()
            scan_pairs(self.graph, self.program, *flat, switch)
        self.model.check_finite(rows)
        return rows

    def log_odds(self, pairs: np.ndarray, coef: np.ndarray) -> np.ndarray:
        """Return each pair's log-odds of a tie, given the rest of the graph."""
        parts = np.array_split(pairs, 1 + len(pairs) * len(coef) // _BATCH_ENTRIES)
        return np.concatenate([self.changes(part) @ coef for part in parts])
