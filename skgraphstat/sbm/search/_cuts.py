"""Ways to cut every block into pieces at once, as proposals for the search."""

import numpy as np

from ..._runtime import interruptible_chunks, kernel
from ...graph._csr import CSR
from ..description._units import (
    IN_DEGREE,
    OUT_DEGREE,
    RECEIVED,
    SIZE,
    UnitGraph,
    members_in_order,
    renumber,
)
from ._bisection import contrast


def communities(
    units: UnitGraph, labels: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Join units of one block into small, well connected groups, and return these.

    This is one pass of the Louvain method, within each block.
    """
    degrees = units.degrees()
    groups = np.arange(units.n_units, dtype=np.int32)
    totals = np.bincount(labels, degrees)
    state = groups, degrees.copy(), np.zeros(units.n_units)
    order = rng.permutation(len(labels))
    for run in interruptible_chunks(len(order), 30 * len(units.links)):
        _join_neighbours(units, labels, degrees, totals, order[run], *state)
    return renumber(groups)[0]


def halves_by_ties(
    units: UnitGraph, labels: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Halve each block along the first axis of a correspondence analysis."""
    scales = 1 / np.sqrt(units.degrees() + 1)
    indptr = units.indptr.astype(np.int32)
    weights = np.diff(units.cumulative) * np.repeat(scales, np.diff(indptr))
    link_scales = np.zeros((max(units.n_units, units.n_classes), 4))
    link_scales[: units.n_units, : RECEIVED + 1] = scales[:, None]
    order = members_in_order(labels, labels.max() + 1)
    members = order[None], labels[order], (units.degrees() * scales)[None, order]
    ties = CSR(indptr, units.links, weights)
    halves = 2 * labels
    halves[order] += contrast(ties, *members, link_scales.ravel(), rng) > 0
    return renumber(halves)[0]


def halves_by_degree(
    units: UnitGraph, labels: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Halve each block by degree, at a random point near its geometric mean."""
    column = IN_DEGREE if units.directed and rng.random() < 0.5 else OUT_DEGREE
    scores = np.log(units.totals[:, column] / units.totals[:, SIZE] + 0.5)
    cuts = np.bincount(labels, scores) / np.bincount(labels)
    cuts += rng.uniform(-0.5, 1, len(cuts))
    return renumber(2 * labels + (scores > cuts[labels]))[0]


@kernel(allocates=False)
def _join_neighbours(
    units: UnitGraph,
    labels: np.ndarray,
    degrees: np.ndarray,
    block_degrees: np.ndarray,
    order: np.ndarray,
    groups: np.ndarray,
    group_degrees: np.ndarray,
    ties: np.ndarray,
) -> None:
    """Move each unit to the group that most exceeds its expected share of the ties.

    `ties` is scratch space, all zero.
    """
    indptr, links, cumulative = units[:3]
    for unit in order:
        best, most, block = groups[unit], 0.0, labels[unit]
        group_degrees[best] -= degrees[unit]
        for entry in range(indptr[unit], indptr[unit + 1]):
            other = links[entry] >> 2
            if links[entry] & 3 <= RECEIVED and labels[other] == block:
                ties[groups[other]] += cumulative[entry + 1] - cumulative[entry]
        share = degrees[unit] / block_degrees[block]
        for entry in range(indptr[unit], indptr[unit + 1]):
            if links[entry] & 3 <= RECEIVED:
                group = groups[links[entry] >> 2]
                excess = ties[group] - share * group_degrees[group]
                ties[group] = 0.0
                if excess > most:
                    best, most = group, excess
        groups[unit] = best
        group_degrees[best] += degrees[unit]
