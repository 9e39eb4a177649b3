"""Map integer ids to row numbers, which is most of the work on a long edge list."""

import numpy as np
import pandas as pd

from ...._runtime import kernel

# Ids are looked up in an array, rather than hashed, while its length stays within this
# many times the number of edges.
MAX_SPREAD = 8
# With fewer edges than this, compiling our hash table takes longer than it saves over
# pandas.factorize.
MIN_HASHED_EDGES = 1_000_000
BLOCK = 2**16
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing


def encode_integers(
    sources: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, pd.Index] | None:
    """Return the positions of both ends among the sorted ids, and those ids.

    Return None if the ids are scattered and few, since pandas is then the faster way.
    """
    stop = int(max(sources.max(), targets.max())) + 1
    if min(sources.min(), targets.min()) < 0 or stop > MAX_SPREAD * len(sources):
        return _hashed(sources, targets) if len(sources) >= MIN_HASHED_EDGES else None
    used = np.zeros(stop, dtype=bool)
    for block in _blocks(len(sources)):
        used[sources[block]] = used[targets[block]] = True
    if used.all():
        return sources, targets, pd.RangeIndex(stop)
    codes = used.cumsum(dtype=np.int32) - 1
    return codes[sources], codes[targets], pd.Index(np.flatnonzero(used))


def _blocks(length: int) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, length, BLOCK)]


def _hashed(
    sources: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    codes = np.empty((2, len(sources)), dtype=np.int32)
    seen, n_seen = np.empty(0, dtype=np.int64), 0
    for ids, out in zip((sources, targets), codes, strict=True):
        for block in _blocks(len(ids)):
            if n_seen + BLOCK > len(seen):  # the table is never more than half full
                old, seen = seen[:n_seen], np.empty(4 * len(seen) or BLOCK, np.int64)
                slots = np.full(2 * len(seen), -1, dtype=np.int32)
                _number(old, np.empty(n_seen, np.int32), slots, seen, 0)
            values = ids[block].astype(np.int64)
            n_seen = _number(values, out[block], slots, seen, n_seen)
    order = seen[:n_seen].argsort()
    ranks = np.empty(n_seen, dtype=np.int32)
    ranks[order] = np.arange(n_seen)
    for block in _blocks(len(sources)):
        codes[:, block] = ranks.take(codes[:, block])
    return codes[0], codes[1], pd.Index(seen[order])


@kernel
def _number(
    ids: np.ndarray, codes: np.ndarray, slots: np.ndarray, seen: np.ndarray, n_seen: int
) -> int:
    """Give each id its position in `seen`, adding new ones; return how many it holds.

    `slots` is an open hash table of those positions. The first loop only reads it, so
    that the processor can overlap the cache misses of many look-ups.
    """
    mask = len(slots) - 1
    for k in range(len(ids)):
        codes[k] = slots[_hash(ids[k]) & mask]
    for k in range(len(ids)):
        if codes[k] >= 0 and seen[codes[k]] == ids[k]:
            continue
        slot = _hash(ids[k]) & mask
        while slots[slot] >= 0 and seen[slots[slot]] != ids[k]:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], seen[n_seen] = n_seen, ids[k]
            n_seen += 1
        codes[k] = slots[slot]
    return n_seen


@kernel
def _hash(value: int) -> np.int64:
    bits = np.uint64(value)
    return np.int64(((bits ^ (bits >> np.uint64(32))) * _GOLDEN) >> np.uint64(32))
