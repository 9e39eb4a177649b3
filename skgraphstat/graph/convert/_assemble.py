"""Build a simple graph from edges that may include self-loops, repeats and NaN weights.

Each pair of nodes is packed into one integer key, and the keys are sorted. numpy does
this faster than SciPy builds a sparse matrix, for small and large graphs alike.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..._runtime import kernel, warn
from .._csr import CSR, check_size
from .._data import GraphData
from ._labels import all_whole

# Two weights whose relative difference is below this are taken to differ only by
# rounding error. The tolerance is wide enough for single precision.
ROUNDING = 1e-6
# Edges are packed in blocks of this size, so that temporary arrays stay in the cache.
BLOCK = 2**13


@dataclass(frozen=True)
class EdgeArrays:
    """Edges as they were listed. Each attribute has one value for each edge."""

    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None = None  # float64; NaN marks an unobserved pair
    attributes: Mapping[Any, Any] | None = None

    def __getitem__(self, rows: np.ndarray) -> "EdgeArrays":
        return EdgeArrays(
            self.sources[rows],
            self.targets[rows],
            _at(self.weights, rows),
            _take(self.attributes, rows),
        )

    def both_ways(self, rows: np.ndarray | None = None) -> "EdgeArrays":
        """Return these edges, and then the reverses of all, or of those in `rows`."""
        every = np.arange(len(self.sources))
        rows = every if rows is None else rows
        twice = self[np.concatenate([every, rows])]
        sources = np.concatenate([self.sources, self.targets[rows]])
        targets = np.concatenate([self.targets, self.sources[rows]])
        return EdgeArrays(sources, targets, twice.weights, twice.attributes)


class _SortedPairs(NamedTuple):
    """Pairs of nodes in sorted order, each packed into one key by `_pack`."""

    keys: np.ndarray
    weights: np.ndarray | None
    # The row of the edge list that first lists each pair, which supplies its
    # attributes. It is None if the edges have no attributes.
    first_rows: np.ndarray | None

    def select(self, rows: Any) -> "_SortedPairs":
        return _SortedPairs(*(_at(values, rows) for values in self))


def assemble(
    n_nodes: int,
    edges: EdgeArrays,
    directed: bool | None,
    weight: str | None = "weight",
    **parts: Any,
) -> GraphData:
    """Build the simple graph of `edges`, and pass `parts` on to `GraphData`.

    With ``directed=None`` the graph is undirected, and an error is raised if the edges
    look directed. `weight` is the name that the weights had in the input. If it is
    None, the weights only decide which pairs are edges.
    """
    check_size(n_nodes, len(edges.sources))
    labels = parts.get("nodes")
    edges, unobserved = _separate_edges(edges, labels)
    if weight is None:
        edges = EdgeArrays(edges.sources, edges.targets, None, edges.attributes)

    bits = n_nodes.bit_length()
    pairs = _merge_repeats(edges, bits, bool(directed))
    if not directed:
        pairs = _merge_directions(pairs, check=directed is None)
    keys, weights, first_rows = _drop_cancelled_edges(pairs)

    attributes = _take(edges.attributes, first_rows)
    if weights is not None and weight not in (None, "weight"):
        attributes = (attributes or {}) | {weight: weights.copy()}
    if unobserved is not None:
        missing = _pack(unobserved, bits, bool(directed))
        missing = np.setdiff1d(missing if directed else missing >> 1, keys)
        ends = missing >> bits, missing & ((1 << bits) - 1)
        parts["unobserved"] = np.column_stack(ends).astype(np.int32)
    csr = _to_csr(n_nodes, keys, weights, bits, bool(directed))
    return GraphData(csr, directed=bool(directed), edge_data=attributes, **parts)


def warn_of_loops(count: int | np.integer) -> None:
    if count:
        warn(f"Dropped {count:,} self-loop{'' if count == 1 else 's'}.")


def name_pair(labels: Any, source: int, target: int) -> str:
    """Return the labels of a pair of nodes, as text for a message."""
    ends = [int(i) if labels is None else plain(labels[i]) for i in (source, target)]
    return repr(tuple(ends))


def plain(value: Any) -> Any:
    """Return a numpy scalar as the Python one, whose repr suits a message."""
    return value.item() if isinstance(value, np.generic) else value


def _separate_edges(
    edges: EdgeArrays, labels: Any
) -> tuple[EdgeArrays, EdgeArrays | None]:
    """Return the edges without loops and zeros, and the unobserved pairs, if any."""
    real = edges.sources != edges.targets
    n_loops = len(real) - np.count_nonzero(real)
    unobserved, weights = None, edges.weights
    if weights is not None and not (weights.all() and np.isfinite(weights).all()):
        for row in np.flatnonzero(np.isinf(weights) & real)[:1]:
            pair = name_pair(labels, edges.sources[row], edges.targets[row])
            raise ValueError(
                f"The pair {pair} has an infinite weight. Use a finite weight for an "
                "edge, 0 for no edge, and NaN for an unobserved pair."
            )
        is_missing = np.isnan(weights)
        present = (weights != 0) & ~is_missing
        n_loops = np.count_nonzero(present & ~real)
        unobserved = edges[is_missing & real] if is_missing.any() else None
        real &= present
    warn_of_loops(n_loops)
    return (edges if real.all() else edges[real]), unobserved


def _pack(edges: EdgeArrays, bits: int, directed: bool) -> np.ndarray:
    """Pack each edge into a key that sorts by row and then by column.

    Each node takes `bits` bits. If the graph is undirected, the smaller node comes
    first, and an extra lowest bit records whether the edge was listed in reverse.
    """
    keys = edges.sources.astype(np.int64)
    for start in range(0, len(keys), BLOCK):
        rows = slice(start, start + BLOCK)
        block, targets = keys[rows], edges.targets[rows]
        if directed:
            block <<= bits
            block |= targets
        else:
            low, high = np.minimum(block, targets), np.maximum(block, targets)
            block[:] = (low << bits | high) << 1 | (block > targets)
    return keys


def _merge_repeats(edges: EdgeArrays, bits: int, directed: bool) -> _SortedPairs:
    """Sort the edges, and merge those that are repeated in the same direction."""
    keys = _pack(edges, bits, directed)
    if edges.weights is None and not edges.attributes:
        keys.sort()
        return _merge_equal_keys(_SortedPairs(keys, None, None), add=True)
    keys, rows = _stable_sort(keys)
    first_rows = rows if edges.attributes else None
    pairs = _SortedPairs(keys, _at(edges.weights, rows), first_rows)
    return _merge_equal_keys(pairs, add=True)


def _merge_directions(pairs: _SortedPairs, check: bool) -> _SortedPairs:
    """Merge the two directions of each pair into one undirected edge, in place.

    With `check`, raise an error if the directions carry information.
    """
    keys, weights, _ = pairs
    keys >>= 1  # Drop the bit that holds the direction.
    mutual, n_unequal = (keys[1:] == keys[:-1]).nonzero()[0], 0
    n_mutual, n_pairs = len(mutual), len(keys) - len(mutual)
    if not n_mutual:
        return pairs
    if weights is not None:
        # Halving the weights keeps their difference from overflowing.
        one, other = weights[mutual] / 2, weights[mutual + 1] / 2
        rounding = 0 if all_whole(weights) else ROUNDING  # Counts are exact.
        n_unequal = int(np.count_nonzero(abs(one - other) > rounding * abs(one)))
    if check and (n_mutual < n_pairs or n_unequal):
        found = f"{n_mutual:,} of the {n_pairs:,} pairs are listed both ways"
        found += f", {n_unequal:,} with unequal weights" if n_unequal else ""
        raise ValueError(
            f"{found}, so the edge list may be directed. Give as_graph or "
            "read_graph directed=True to keep the directions, or directed=False to "
            "drop them."
        )
    return _merge_equal_keys(pairs, add=n_unequal > 0)


def _merge_equal_keys(pairs: _SortedPairs, add: bool) -> _SortedPairs:
    """Keep one entry for each key, in place. With `add`, sum the key's weights."""
    if not (pairs.keys[1:] == pairs.keys[:-1]).any():
        return pairs
    weights = np.empty(0) if pairs.weights is None else pairs.weights
    rows = np.empty(0, np.int64) if pairs.first_rows is None else pairs.first_rows
    return pairs.select(slice(_compact(pairs.keys, weights, rows, add)))


def _drop_cancelled_edges(pairs: _SortedPairs) -> _SortedPairs:
    """Drop the edges whose weights have summed to zero, and refuse overflow."""
    if pairs.weights is None:
        return pairs
    if not np.isfinite(pairs.weights).all():
        raise ValueError("Repeated edges' weights add up to infinity. Rescale them.")
    return pairs if pairs.weights.all() else pairs.select(pairs.weights != 0)


@kernel
def _compact(
    keys: np.ndarray, weights: np.ndarray, first: np.ndarray, add: bool
) -> int:
    """Move one entry for each distinct key to the front, and return their number.

    `weights` and `first` are empty if they are not needed.
    """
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
    n_nodes: int, keys: np.ndarray, weights: Any, bits: int, directed: bool
) -> CSR:
    """Build the adjacency matrix from sorted keys. `weights` may be None."""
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
    """Fill a CSR matrix from sorted keys by counting sort.

    With `mirror`, each pair is stored in the rows of both its nodes. The columns of
    every row come out sorted. While the rows are filled, ``indptr[row + 1]`` is the
    row's next free position, so it finishes as the start of the next row. If `weights`
    is empty, `values` is not written.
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
    """Sort non-negative keys stably, and return them with their original positions.

    numpy's default sort uses SIMD instructions, but its stable sort does not. For long
    inputs we therefore append each key's position as its low bits and use the default
    sort. If key and position do not fit in 63 bits, the key's lowest bits are dropped,
    and the stable sort then corrects the few runs that are still out of order.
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
    position_mask = (1 << position_bits) - 1
    if not n_dropped:
        return order >> position_bits, order & position_mask
    order &= position_mask
    keys = keys.take(order)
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
