"""Constraints on the sample space, with the names and arguments of ergm's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .._runtime import errors_about
from ._model import BoundERGM
from ._network import ERGMNetwork
from ._sample_space import DegreeBounds, SampleSpace
from .formula._parser import parse_formula
from .terms import nodemix
from .terms._attributes import TermData
from .terms._base import Term, with_variables

_UNBOUNDED = 2**40


class SpaceConstraint(Term):
    """Base of the constraints, which take their arguments as terms do."""

    def narrow(self, space: SampleSpace, data: TermData) -> SampleSpace:
        raise NotImplementedError


class _Conserving(SpaceConstraint):
    conserved: ClassVar[set[str]]

    def check(self, network: ERGMNetwork) -> None:
        """Refuse a kind of graph that does not have these degrees."""

    def narrow(self, space: SampleSpace, data: TermData) -> SampleSpace:
        self.check(data.network)
        return replace(space, conserved=space.conserved | self.conserved)


class _FixedEdges(_Conserving):
    conserved: ClassVar = {"edges"}


class _FixedDegrees(_Conserving):
    conserved: ClassVar = {"tails", "heads"}


class _FixedOutDegrees(_Conserving):
    conserved: ClassVar = {"tails"}

    def check(self, network: ERGMNetwork) -> None:
        if not network.directed:
            raise ValueError("odegrees and idegrees need directions. Use degrees.")


class _FixedInDegrees(_FixedOutDegrees):
    conserved: ClassVar = {"heads"}


class _FixedFirstModeDegrees(_Conserving):
    conserved: ClassVar = {"tails"}

    def check(self, network: ERGMNetwork) -> None:
        if network.modes is None or network.directed:
            raise ValueError(
                "b1degrees and b2degrees are for undirected two-mode graphs. Use "
                "degrees, or as_graph(G, bipartite=True, directed=False)."
            )


class _FixedSecondModeDegrees(_FixedFirstModeDegrees):
    conserved: ClassVar = {"heads"}


class _BlockDiagonal(SpaceConstraint):
    attr: Any
    noncontig: str = "merge"

    def narrow(self, space: SampleSpace, data: TermData) -> SampleSpace:
        if self.noncontig != "merge":
            raise ValueError(
                "blockdiag makes one block of each level, whatever the nodes' order. "
                "Drop noncontig, and give each block a level of its own."
            )
        return space.within(data.factor(self.attr).codes)


class _FixedBlocks(SpaceConstraint):
    attr: Any
    levels: Any = None
    levels2: Any = False
    b1levels: Any = None
    b2levels: Any = None

    def narrow(self, space: SampleSpace, data: TermData) -> SampleSpace:
        """Fix the pairs that ``nodemix`` would count with the same arguments."""
        if self.levels2 is False:
            return space
        term = nodemix(**self.get_params()).altered(_variables=data.variables)
        mixing = BoundERGM.bind([term], data.network, data.levels)
        keys = np.column_stack([space.blocks, *mixing.parts[0].node_keys])
        _, nodes, codes = np.unique(keys, True, True, axis=0)
        pairs = np.stack(np.meshgrid(nodes, nodes, indexing="ij"), -1).reshape(-1, 2)
        is_open = space.is_open[tuple(space.blocks[pairs].T)]
        is_open[is_open] = ~mixing.load(pairs[:0]).changes(pairs[is_open]).any(axis=1)
        return space.between(codes.ravel(), is_open.reshape(len(nodes), -1))


class _BoundedDegrees(SpaceConstraint):
    attribs: Any = None
    maxout: Any = None
    maxin: Any = None
    minout: Any = None
    minin: Any = None

    def narrow(self, space: SampleSpace, data: TermData) -> SampleSpace:
        network = data.network
        if space.bounds is not None:
            raise ValueError("bd is given twice. Put all the bounds in one.")
        if not network.directed and not (self.maxin is None and self.minin is None):
            raise ValueError("bd bounds an undirected degree by minout and maxout.")
        kinds = np.ones((network.n_nodes, 1), dtype=bool)
        if self.attribs is not None:
            kinds = _by_node("attribs", self.attribs, data)
            if kinds.ndim != 2 or len(kinds) != network.n_nodes:
                raise ValueError(
                    "bd needs attribs to be a boolean matrix with a row for each node. "
                    "To bound whole degrees, name the bound, as in bd(maxout=4)."
                )
        layers = ["out", "in"][: 1 + network.directed]
        least, most = (
            np.vstack([self._bound(side + x, kinds, data) for x in layers])
            for side in ("min", "max")
        )
        return replace(space, bounds=DegreeBounds(kinds > 0, least, most))

    def _bound(self, name: str, kinds: np.ndarray, data: TermData) -> np.ndarray:
        values = _by_node(name, getattr(self, name), data)
        values = values[:, None] if values.ndim == 1 else values
        fits = values.shape in (kinds.shape, (len(kinds), 1)) or values.size == 1
        if not fits or (values < 0).any() or (np.floor(values) < values).any():
            raise ValueError(
                f"bd needs {name} to be a whole number from 0, or one for each of the "
                f"{len(kinds):,} nodes, or a matrix of the shape of attribs."
            )
        default = _UNBOUNDED if name.startswith("max") else 0
        values = np.where(np.isnan(values), default, values.clip(max=_UNBOUNDED))
        return np.broadcast_to(values, kinds.shape).astype(np.int64)


def _by_node(name: str, values: Any, data: TermData) -> np.ndarray:
    """Return numbers in the order of the nodes.

    A pandas object is aligned by its labels, and an array by those of the fitted graph.
    """
    graphs = data.network.graphs
    if is_labelled := isinstance(values, pd.Series | pd.DataFrame):
        labels = [node for graph in graphs for node in graph.nodes]
        if lacking := [node for node in labels if node not in values.index]:
            raise ValueError(f"bd finds no row of {name} for the nodes {lacking[:5]}.")
        values = values.loc[labels]
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"bd needs numbers for {name}; got {values!r:.50}.") from None
    if is_labelled or array.size == 1:
        return array
    rows, n_fitted = [], 0
    for places, modes in map(data.fitted_rows, range(len(graphs))):
        rows.append(n_fitted + places)
        n_fitted += len(modes)
    return array[np.concatenate(rows)] if len(array) == n_fitted else array


CONSTRAINTS: dict[str, type[SpaceConstraint]] = {
    "edges": _FixedEdges,
    "degrees": _FixedDegrees,
    "nodedegrees": _FixedDegrees,
    "odegrees": _FixedOutDegrees,
    "idegrees": _FixedInDegrees,
    "b1degrees": _FixedFirstModeDegrees,
    "b2degrees": _FixedSecondModeDegrees,
    "bd": _BoundedDegrees,
    "blocks": _FixedBlocks,
    "blockdiag": _BlockDiagonal,
}


def as_constraints(source: Any, variables: Any = None) -> list[Any]:
    """Return the constraints that a formula names."""
    if source is not None and not isinstance(source, str):
        raise TypeError(
            f"constraints must be a string such as 'bd(maxout=4)'; got {source!r:.100}."
        )
    if source is None or not source.strip("~. "):
        return []
    with errors_about("In constraints"):
        return with_variables(parse_formula(source, CONSTRAINTS), variables)


def constrain(model: BoundERGM, constraints: Sequence[SpaceConstraint]) -> BoundERGM:
    """Return the model on the sample space that the constraints leave."""
    if not constraints:
        return model
    with errors_about("In constraints"):
        space = model.network.space
        for constraint in constraints:
            data = model.data.with_variables(constraint._variables)
            space = data.resolve(constraint).narrow(space, data)
        network = model.network.restricted(space)
        if space.bounds is not None:
            _check_bounds(network, space.bounds)
        if space.conserved and len(network.missing):
            raise ValueError(
                f"{len(network.missing):,} pairs are unobserved, so the counts to hold "
                "fixed are not known. Fill those pairs in, or use bd."
            )
    return with_network(model, network)


def with_network(model: BoundERGM, network: ERGMNetwork) -> BoundERGM:
    """Return the model with other ties, or another sample space, on the same nodes."""
    return replace(model, data=replace(model.data, network=network))


def _check_bounds(network: ERGMNetwork, bounds: DegreeBounds) -> None:
    degrees = bounds.degrees(network.edges)
    possible = degrees + bounds.degrees(network.missing)
    labels = [node for graph in network.graphs for node in graph.nodes]

    def nodes(marks: np.ndarray) -> list[Any]:
        return [labels[row % len(labels)] for row in np.flatnonzero(marks.any(1))[:5]]

    if outside := nodes((degrees > bounds.most) | (possible < bounds.least)):
        raise ValueError(
            f"the degrees of the nodes {outside} are outside the bounds of bd. Widen "
            "the bounds, or give a graph that keeps them."
        )
    pinned = nodes((bounds.least == bounds.most) & (bounds.most > 0))
    if pinned and not network.space.conserved:
        raise ValueError(
            f"bd has equal bounds for the nodes {pinned}, so no single tie of theirs "
            "can change. To fix degrees, use degrees, odegrees or idegrees."
        )
