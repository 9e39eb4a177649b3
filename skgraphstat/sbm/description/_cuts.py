"""Ways to cut every block into pieces at once, as proposals for the search."""

import numpy as np

from ..._runtime import kernel
from ._units import (
    IN_DEGREE,
    OUT_DEGREE,
    RECEIVED,
    SIZE,
    UnitGraph,
    members_in_order,
    renumber,
)

# The steps of power iteration. More give a cleaner cut, but moves refine it.
POWER_STEPS = 5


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
    _join_neighbours(
        units, labels, degrees, totals, rng.permutation(len(labels)), *state
    )
    return renumber(groups)[0]


def halves_by_ties(
    units: UnitGraph, labels: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Halve each block along the first axis of a correspondence analysis."""
    sizes = np.bincount(labels)
    scores, degrees = rng.standard_normal(units.n_units), units.degrees()
    order = members_in_order(labels, len(sizes))
    columns = np.zeros(4 * max(units.n_units, units.n_classes))
    _reciprocal_averaging(units, order, sizes, degrees, scores, columns)
    return renumber(2 * labels + (scores > 0))[0]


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


@kernel(allocates=False)
def _reciprocal_averaging(
    units: UnitGraph,
    order: np.ndarray,
    sizes: np.ndarray,
    degrees: np.ndarray,
    scores: np.ndarray,
    columns: np.ndarray,
) -> None:
    """Give each unit the mean score of those in its block that share its neighbours.

    The scores are centred in each block. `columns` is scratch space, all zero.
    """
    indptr, links, cumulative = units[:3]
    last = 0
    for size in sizes:
        first, last = last, last + size
        for _ in range(POWER_STEPS):
            total, weight, largest = 0.0, 1e-300, 1e-300
            for stage in range(3):  # Spread the scores, collect them, and clear up.
                for turn in range(first, last):
                    unit, collected = order[turn], 0.0
                    for entry in range(indptr[unit], indptr[unit + 1]):
                        link, ties = (
                            links[entry],
                            cumulative[entry + 1] - cumulative[entry],
                        )
                        if stage == 2:
                            columns[link] = 0.0
                        elif stage == 1:
                            collected += ties * columns[link]
                        elif link & 3 <= RECEIVED:
                            columns[link] += (
                                ties * scores[unit] / (degrees[link >> 2] + 1)
                            )
                    if stage == 1:
                        scores[unit] = collected / (degrees[unit] + 1)
                        total += scores[unit] * degrees[unit]
                        weight += degrees[unit]
                        largest = max(largest, abs(scores[unit]))
                    elif stage == 2:
                        scores[unit] = (scores[unit] - total / weight) / largest
