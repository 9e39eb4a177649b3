"""From degrees and node attributes to signals: columns of numbers over the nodes.

Every function takes the nodes of all the graphs in turn, as one long column.
"""

import itertools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_hashable

from ..._base import check_option
from ...graph import GraphData

_DEGREE_CLASSES = 5
# The indicators of degree have this height. At 1, they would drown the rarer labels.
_DEGREE_HEIGHT = 1 / 3
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")
# An attribute is an identifier if this share of the nodes of a graph, or of the graphs,
# have values of their own. It is below 1 because names may repeat by accident.
_IDENTIFIER_SHARE = 0.95
_LEAST_SHARE = 0.01  # of the nodes, for a neighbourhood to count as common
_MAX_SCORE = 5.0  # Standard scores are cut here, so that no one node dominates.


@dataclass(frozen=True)
class DegreeSignals:
    """An indicator for each class of degree. Classes are divided at `cuts`."""

    cuts: np.ndarray

    @classmethod
    def learn(cls, graphs: Sequence[GraphData]) -> "DegreeSignals":
        """Give each class an equal share of the nodes that the lower ones leave."""
        values, counts = np.unique(_degrees(graphs), return_counts=True)
        totals, taken, cuts = counts.cumsum(), 0, []
        for n_left in range(_DEGREE_CLASSES, 1, -1):
            last = totals.searchsorted(taken + (totals[-1] - taken) / n_left)
            if last + 1 == len(values):
                break
            taken = totals[last]
            cuts.append((values[last] + values[last + 1]) / 2)
        return cls(np.array(cuts))

    @property
    def names(self) -> list[str]:
        ends = itertools.pairwise([0, *self.cuts, np.inf])
        return [f"degree {low:.7g} to {high:.7g}" for low, high in ends]

    def __call__(self, graphs: Sequence[GraphData]) -> np.ndarray:
        classes = self.cuts.searchsorted(_degrees(graphs))
        return _DEGREE_HEIGHT * np.eye(len(self.cuts) + 1)[classes]


@dataclass(frozen=True)
class LabelSignals:
    """An indicator for each common label, and one for all others, seen or not."""

    attribute: Hashable
    labels: pd.Index

    @classmethod
    def learn(
        cls, attribute: Hashable, column: pd.Series, count: int
    ) -> "LabelSignals":
        counts = column.value_counts().items()
        ranked = sorted(counts, key=lambda item: (-item[1], str(item[0])))
        labels = [label for label, _ in ranked[:count]]
        return cls(attribute, pd.Index(labels, tupleize_cols=False))

    @property
    def names(self) -> list[str]:
        names = [f"{self.attribute}={label}" for label in self.labels]
        return [*names, f"other {self.attribute}"]

    def classes(self, graphs: Sequence[GraphData]) -> np.ndarray:
        """Return each node's place in `names`."""
        column = _column(graphs, self.attribute)
        codes, seen = pd.factorize(column, use_na_sentinel=False)
        places = {label: place for place, label in enumerate(self.labels)}
        return np.array([places.get(label, len(places)) for label in seen])[codes]

    def __call__(self, graphs: Sequence[GraphData]) -> np.ndarray:
        return np.eye(len(self.labels) + 1)[self.classes(graphs)]


@dataclass(frozen=True)
class NeighborhoodSignals:
    """An indicator for each common neighbourhood: a label with its neighbours' labels.

    Cross densities see only the two ends of a walk, so they cannot tell that one node
    has several kinds of neighbour at once.
    """

    labels: LabelSignals
    hashes: np.ndarray
    names: list[str]

    @classmethod
    def learn(
        cls, labels: LabelSignals, graphs: Sequence[GraphData], count: int
    ) -> "NeighborhoodSignals":
        classes = labels.classes(graphs)
        hashes, examples, counts = np.unique(
            _hash_neighborhoods(graphs, classes), return_index=True, return_counts=True
        )
        common = np.argsort(-counts, kind="stable")[:count]
        common = common[counts[common] > max(_LEAST_SHARE * len(classes), 1)]
        starts = np.cumsum([0] + [graph.n_nodes for graph in graphs])
        words, names = [*map(str, labels.labels), "other"], []
        for node in examples[common]:
            owner = starts.searchsorted(node, "right") - 1
            (indptr, indices, _), row = graphs[owner]._csr, node - starts[owner]
            around = classes[starts[owner] + indices[indptr[row] : indptr[row + 1]]]
            listed = ", ".join(words[place] for place in np.sort(around)) or "none"
            names.append(f"{labels.names[classes[node]]} next to {listed}")
        return cls(labels, hashes[common], names)

    def __call__(self, graphs: Sequence[GraphData]) -> np.ndarray:
        hashes = _hash_neighborhoods(graphs, self.labels.classes(graphs))
        return hashes[:, None] == self.hashes


def _hash_neighborhoods(graphs: Sequence[GraphData], classes: np.ndarray) -> np.ndarray:
    """Add random numbers, modulo 2^64, for a node's class and for its neighbours'."""
    numbers = np.random.PCG64(0).random_raw(2 * classes.max() + 2)
    hashes, as_neighbor, start = numbers[2 * classes], numbers[2 * classes + 1], 0
    for graph in graphs:
        indptr, indices, _ = graph._csr
        sums = np.zeros(len(indices) + 1, np.uint64)
        as_neighbor[start:][indices].cumsum(out=sums[1:])
        hashes[start : start + graph.n_nodes] += sums[indptr[1:]] - sums[indptr[:-1]]
        start += graph.n_nodes
    return hashes


@dataclass(frozen=True)
class NumericSignal:
    """An attribute's standard score. A missing value counts as the mean."""

    attribute: Hashable
    mean: float
    deviation: float

    @classmethod
    def learn(cls, attribute: Hashable, column: pd.Series) -> "NumericSignal":
        numbers = _as_numbers(attribute, column.dropna())
        if len(np.unique(numbers)) < 2:
            return cls(attribute, 0.0, np.inf)
        unit = np.abs(numbers).max()  # Squares could otherwise overflow.
        numbers = numbers / unit
        return cls(attribute, unit * numbers.mean(), unit * numbers.std())

    @property
    def names(self) -> list[str]:
        return [str(self.attribute)]

    def __call__(self, graphs: Sequence[GraphData]) -> np.ndarray:
        numbers = _as_numbers(self.attribute, _column(graphs, self.attribute))
        scores = np.nan_to_num((numbers - self.mean) / self.deviation)
        return scores.clip(-_MAX_SCORE, _MAX_SCORE)[:, None]


def learn_attributes(
    graphs: Sequence[GraphData], wanted: Any, max_labels: int
) -> list[LabelSignals | NumericSignal]:
    """Return the signals of the attributes that `node_attributes` asks for."""
    automatic = isinstance(wanted, str) and wanted == "auto"
    kinds = _shared_attributes(graphs) if automatic else _named_attributes(wanted)
    labels, numbers = [], []
    for attribute, kind in kinds.items():
        column = _column(graphs, attribute, strict=not automatic)
        if automatic and _says_nothing(column, graphs):
            continue
        if (kind or _kind(column, max_labels)) == "label":
            labels.append(LabelSignals.learn(attribute, column, max_labels))
        else:
            numbers.append(NumericSignal.learn(attribute, column))
    return [*labels, *numbers]


def _shared_attributes(graphs: Sequence[GraphData]) -> dict[Hashable, str | None]:
    names = set.intersection(*(set(_attributes(graph)) for graph in graphs))
    return dict.fromkeys(sorted(names, key=str))


def _named_attributes(wanted: Any) -> Mapping[Hashable, str | None]:
    if isinstance(wanted, Mapping):
        for attribute, kind in wanted.items():
            check_option(f"node_attributes[{attribute!r}]", kind, ("label", "numeric"))
        return wanted
    if wanted is None or isinstance(wanted, str):
        return {} if wanted is None else {wanted: None}
    if isinstance(wanted, list | tuple | pd.Index | np.ndarray):
        return dict.fromkeys(wanted)
    raise ValueError(
        'node_attributes must be "auto", None, a list of names, or a dict from names '
        f'to "label" or "numeric"; got {wanted!r}.'
    )


def _attributes(graph: GraphData) -> Any:
    """Return the columns as stored. A DataFrame costs more than a small spectrum."""
    return {} if graph._node_data is None else graph._node_data


def _column(
    graphs: Sequence[GraphData], attribute: Hashable, strict: bool = True
) -> pd.Series:
    """Return an attribute of every node. If not `strict`, vectors give no values."""
    for index, graph in enumerate(graphs):
        if attribute not in _attributes(graph):
            raise ValueError(
                f"Graph {index} has no node attribute {attribute!r}; it has "
                f"{list(_attributes(graph))}. Add it, or set node_attributes."
            )
    parts = [_attributes(graph)[attribute] for graph in graphs]
    if all(isinstance(part, np.ndarray) and part.dtype.kind in "iuf" for part in parts):
        return pd.Series(np.concatenate(parts))
    column = pd.Series([*itertools.chain(*parts)], dtype=object)
    if not all(map(is_hashable, column)):
        if not strict:
            return column[:0]
        raise ValueError(
            f"Node attribute {attribute!r} holds lists or arrays. Give each of their "
            "entries an attribute of its own."
        )
    is_factor = isinstance(getattr(parts[0], "dtype", None), pd.CategoricalDtype)
    return column.astype("category") if is_factor else column.infer_objects()


def _is_fractional(column: pd.Series) -> bool:
    return infer_dtype(column) in _NUMBERS and bool((column.dropna() % 1 != 0).any())


def _kind(column: pd.Series, max_labels: int) -> str:
    """Read whole numbers as labels, unless the commonest few cover under half."""
    if infer_dtype(column) not in _NUMBERS:
        return "label"
    covered = column.value_counts(normalize=True).iloc[:max_labels].sum()
    return "numeric" if _is_fractional(column) or covered < 0.5 else "label"


def _says_nothing(column: pd.Series, graphs: Sequence[GraphData]) -> bool:
    """Whether an attribute is constant, or identifies the nodes or the graphs."""
    codes, distinct = pd.factorize(column)
    if len(distinct) < 2:
        return True
    if _is_fractional(column):
        return False
    owners = np.repeat(np.arange(len(graphs)), [graph.n_nodes for graph in graphs])
    known = codes >= 0
    n_cells = len(pd.unique(owners[known] * len(distinct) + codes[known]))
    of_graphs = n_cells <= len(graphs) and len(distinct) >= _IDENTIFIER_SHARE * n_cells
    return of_graphs or n_cells >= _IDENTIFIER_SHARE * known.sum()


def _as_numbers(attribute: Hashable, column: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    wrong = ~np.isfinite(numbers) & column.notna().to_numpy()
    if wrong.any():
        raise ValueError(
            f"Node attribute {attribute!r} is {str(column[wrong].iloc[0])!r} for some "
            "node, which is not a finite number. Correct it, or set node_attributes."
        )
    return numbers


def _degrees(graphs: Sequence[GraphData]) -> np.ndarray:
    """Return degrees or, with weights, strengths in units of the mean weight."""
    degrees = []
    for graph in graphs:
        csr = graph._csr
        if graph.weighted:
            sizes = np.abs(csr.weights) / np.abs(csr.weights).max()
            degrees.append(np.bincount(csr.rows(), sizes / sizes.mean(), csr.n_nodes))
        else:
            degrees.append(csr.degrees())
    return np.concatenate(degrees).round(4)  # Rounding must not split equal strengths.
