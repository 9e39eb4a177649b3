"""From a list of edges, with loops, repeats and gaps, to a simple graph.

Pairs are packed into integer keys and sorted, which numpy does faster than SciPy
builds a sparse matrix, on ten edges as on ten million.
"""

import sys
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._runtime import kernel
from .._data import CSR, GraphData, check_size

# Two weights closer than this, relative to their size, differ only by rounding. It
# covers single precision.
ROUNDING = 1e-6
BLOCK = 2**13  # edges packed at a time, so that temporaries stay in the cache


@dataclass(frozen=True)
class EdgeArrays:
    """Edges as they were listed. Attributes are arrays with one value an edge."""

    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None = None  # float64; NaN marks an unobserved pair
    attributes: Mapping[Any, Any] | None = None

    def __getitem__(self, rows: np.ndarray) -> "EdgeArrays":
        return EdgeArrays(
            self.sources[rows],
            self.targets[rows],
            None if self.weights is None else self.weights[rows],
            _take(self.attributes, rows),
        )

    def both_ways(self) -> "EdgeArrays":
        """Return these edges, and then their reverses."""
        twice = self[np.tile(np.arange(len(self.sources)), 2)]
        sources = np.concatenate([self.sources, self.targets])
        targets = np.concatenate([self.targets, self.sources])
        return EdgeArrays(sources, targets, twice.weights, twice.attributes)


def assemble(
    n_nodes: int,
    edges: EdgeArrays,
    directed: bool | None,
    weight: str | None = "weight",
    **parts: Any,
) -> GraphData:
    """Build the simple graph of `edges`; `parts` go to `GraphData`.

    With ``directed=None`` the edges must be those of an undirected graph. `weight` is
    the name that the weights had, or None to keep only which of them are edges.
    """
    check_size(n_nodes, len(edges.sources))
    labels = parts.get("nodes")
    edges, gaps = _real_edges(edges, labels)
    if weight is None:
        edges = EdgeArrays(edges.sources, edges.targets, None, edges.attributes)

    bits = n_nodes.bit_length()
    keys, weights, first = _merge_repeats(edges, bits, bool(directed))
    if not directed:
        keys, weights, first = _merge_ways(keys, weights, first, directed is None)
    if weights is not None and not (weights.all() and np.isfinite(weights).all()):
        if not np.isfinite(weights).all():
            raise ValueError(
                "Repeated edges' weights add up to infinity. Rescale them."
            )
        kept = weights != 0
        keys, weights = keys[kept], weights[kept]
        first = None if first is None else first[kept]

    attributes = _take(edges.attributes, first)
    if weights is not None and weight not in (None, "weight"):
        attributes = (attributes or {}) | {weight: weights.copy()}
    if gaps is not None:
        unknown = np.setdiff1d(
            _pack(gaps, bits, bool(directed)) >> (not directed), keys
        )
        parts["unobserved"] = np.column_stack(_unpack(unknown, bits)).astype(np.int32)
    csr = _to_csr(n_nodes, keys, weights, bits, bool(directed))
    return GraphData(csr, directed=bool(directed), edge_data=attributes, **parts)


def warn(message: str) -> None:
    """Warn at the user's own line, however deep in the package this is called."""
    frame: Any = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("skgraphstat."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)


def warn_of_loops(count: int) -> None:
    warn(f"Dropped {count:,} self-loop{'' if count == 1 else 's'}.")


def name_pair(labels: Any, source: int, target: int) -> str:
    """Return a pair of row numbers as the user knows it."""
    ends = [int(i) if labels is None else plain(labels[i]) for i in (source, target)]
    return repr(tuple(ends))


def plain(value: Any) -> Any:
    """Return a numpy scalar as the Python one, whose repr suits a message."""
    return value.item() if isinstance(value, np.generic) else value


def _real_edges(edges: EdgeArrays, labels: Any) -> tuple[EdgeArrays, EdgeArrays | None]:
    """Drop loops and zeros, and set the unobserved pairs apart."""
    real = edges.sources != edges.targets
    n_loops, gaps, weights = len(real) - np.count_nonzero(real), None, edges.weights
    if weights is not None and not (weights.all() and np.isfinite(weights).all()):
        for row in np.flatnonzero(np.isinf(weights) & real)[:1]:
            pair = name_pair(labels, edges.sources[row], edges.targets[row])
            raise ValueError(
                f"The pair {pair} has an infinite weight. Use a finite weight for an "
                "edge, 0 for no edge, and NaN for an unobserved pair."
            )
        unknown = np.isnan(weights)
        present = (weights != 0) & ~unknown
        n_loops = np.count_nonzero(present & ~real)
        gaps = edges[unknown & real] if unknown.any() else None
        real &= present
    if n_loops:
        warn_of_loops(int(n_loops))
    return (edges if real.all() else edges[real]), gaps


def _pack(edges: EdgeArrays, bits: int, directed: bool) -> np.ndarray:
    """Return keys that sort by row and column; undirected, the last bit is the way."""
    keys = edges.sources.astype(np.int64)
    for start in range(0, len(keys), BLOCK):
        block, targets = (
            keys[start : start + BLOCK],
            edges.targets[start : start + BLOCK],
        )
        if directed:
            block <<= bits
            block |= targets
        else:
            low, high = np.minimum(block, targets), np.maximum(block, targets)
            block[:] = (low << bits | high) << 1 | (block > targets)
    return keys


def _unpack(keys: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray]:
    return keys >> bits, keys & ((1 << bits) - 1)


def _merge_repeats(
    edges: EdgeArrays, bits: int, directed: bool
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
    """Return the distinct keys, their summed weights and their first rows."""
    keys, weights, first = _pack(edges, bits, directed), edges.weights, None
    if weights is None and not edges.attributes:
        keys.sort()
    else:
        keys, first = _stable_sort(keys)
        weights = _at(weights, first)
        first = first if edges.attributes else None
    return _merge_runs(keys, weights, first, add=True)


def _merge_ways(
    keys: np.ndarray, weights: np.ndarray | None, first: np.ndarray | None, check: bool
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
    """Make one edge of a pair's two ways; with `check`, only if that loses nothing."""
    keys >>= 1
    mutual, n_unequal = (keys[1:] == keys[:-1]).nonzero()[0], 0
    n_mutual, n_pairs = len(mutual), len(keys) - len(mutual)
    if not n_mutual:
        return keys, weights, first
    if weights is not None:
        one, other = weights[mutual] / 2, weights[mutual + 1] / 2
        n_unequal = int(np.count_nonzero(abs(one - other) > ROUNDING * abs(one)))
    if check and (n_mutual < n_pairs or n_unequal):
        found = f"{n_mutual:,} of the {n_pairs:,} pairs are listed both ways"
        found += f", {n_unequal:,} with unequal weights" if n_unequal else ""
        raise ValueError(
            f"{found}, so the edge list may be directed. Give as_graph or "
            "read_graph directed=True to keep the directions, or directed=False to "
            "drop them."
        )
    return _merge_runs(keys, weights, first, add=n_unequal > 0)


def _merge_runs(
    keys: np.ndarray, weights: np.ndarray | None, first: np.ndarray | None, add: bool
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
    """Make one entry of each run of equal keys, in place; `add` sums their weights."""
    if not (keys[1:] == keys[:-1]).any():
        return keys, weights, first
    given_weights = np.empty(0) if weights is None else weights
    given_first = np.empty(0, np.int64) if first is None else first
    kept = slice(_compact(keys, given_weights, given_first, add))
    return keys[kept], _at(weights, kept), _at(first, kept)


@kernel
def _compact(
    keys: np.ndarray, weights: np.ndarray, first: np.ndarray, add: bool
) -> int:
    last = 0
    for k in range(1, len(keys)):
        is_new = keys[k] != keys[last]
        last += is_new
        keys[last] = keys[k]
        if len(weights) and (is_new or add):
            weights[last] = weights[k] if is_new else weights[last] + weights[k]
        if len(first) and (is_new or first[k] < first[last]):
            first[last] = first[k]
    return last + 1


def _to_csr(
    n_nodes: int,
    keys: np.ndarray,
    weights: np.ndarray | None,
    bits: int,
    directed: bool,
) -> CSR:
    n_entries = len(keys) if directed else 2 * len(keys)
    check_size(n_nodes, n_entries)
    indptr, indices = np.zeros(n_nodes + 2, np.int32), np.empty(n_entries, np.int32)
    if weights is None:
        weights, values = np.empty(0), np.ones(n_entries)
    else:
        values = np.empty(n_entries)
    _fill_rows(keys, weights, bits, not directed, indptr, indices, values)
    return CSR(indptr[:-1], indices, values)


@kernel
def _fill_rows(
    keys: np.ndarray,
    weights: np.ndarray,
    bits: int,
    mirror: bool,
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
) -> None:
    """Deal sorted pairs into their rows, and with `mirror` into their columns' rows.

    Every row comes out sorted. ``indptr[row + 1]`` is the row's next free place, and
    so ends as the next row's start. Without `weights`, `values` is left alone.
    """
    mask = (1 << bits) - 1
    for k in range(len(keys)):
        indptr[(keys[k] >> bits) + 2] += 1
        if mirror:
            indptr[(keys[k] & mask) + 2] += 1
    for row in range(2, len(indptr)):
        indptr[row] += indptr[row - 1]
    for k in range(len(keys)):
        row, column = keys[k] >> bits, keys[k] & mask
        for _ in range(1 + mirror):
            place = indptr[row + 1]
            indptr[row + 1] = place + 1
            indices[place] = column
            if len(weights):
                values[place] = weights[k]
            row, column = column, row


def _stable_sort(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return keys that are not negative in sorted order, and where each came from.

    numpy's plain sort is vectorised and its stable one is not. So long inputs get the
    plain one, with their positions in the low bits. If that leaves no room for a key's
    last bits, the stable one finishes the few runs that are still out of order.
    """
    if len(keys) < 1000:
        order = keys.argsort(kind="stable")
        return keys[order], order
    position_bits = len(keys).bit_length()
    n_dropped = max(int(keys.max()).bit_length() + position_bits - 63, 0)
    order = keys >> n_dropped
    order <<= position_bits
    order |= np.arange(len(keys), dtype=np.int32)
    order.sort()
    order &= (1 << position_bits) - 1
    keys = keys[order]
    unsorted = np.unique(keys[1:][keys[1:] < keys[:-1]] >> n_dropped) << n_dropped
    starts = keys.searchsorted(unsorted)
    sizes = keys.searchsorted(unsorted | ((1 << n_dropped) - 1), "right") - starts
    places = np.arange(sizes.sum()) + (starts + sizes - sizes.cumsum()).repeat(sizes)
    finish = places[keys[places].argsort(kind="stable")]
    keys[places], order[places] = keys[finish], order[finish]
    return keys, order


def _at(values: np.ndarray | None, rows: Any) -> Any:
    return None if values is None else values[rows]


def _take(columns: Mapping[Any, Any] | None, rows: Any) -> dict[Any, Any] | None:
    return {name: values[rows] for name, values in columns.items()} if columns else None
