"""Spectral bisection of one block, which proposes how to split it."""

import numpy as np

from ..._runtime import interruptible_chunks, kernel
from ..._runtime._prefetch import prefetch_row
from ...graph._data import CSR
from ..likelihoods._graph import SBMGraph

# The steps of power iteration. More give a cleaner cut, but node moves refine it.
POWER_STEPS = 6


def contrast(
    network: SBMGraph,
    signal: np.ndarray,
    members: np.ndarray,
    columns: np.ndarray,
    column_weights: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return a score for each of a block's members, whose sign suggests a split.

    The scores approximate the leading left singular vector of the residual ties
    (observed minus expected) from `members` to the nodes in `columns`. `signal` has the
    value of each entry, and each column is weighted by its entry in `column_weights`.
    """
    position = np.full(network.n_nodes, -1, dtype=np.int32)
    position[columns] = np.arange(len(columns))
    rows = (members + network.n_nodes * np.arange(network.n_sides)[:, None]).ravel()
    whole = CSR(network.rows.indptr, network.rows.indices, signal)
    size = (whole.indptr[rows + 1] - whole.indptr[rows]).sum()
    block = CSR(
        np.zeros(len(rows) + 1, np.int32), np.empty(size, np.int32), np.empty(size)
    )
    _gather(whole, rows, position, block)

    expected = network.activity.take(members, axis=1)
    expected /= np.sqrt((expected**2).sum(axis=1, keepdims=True)) + 1e-100
    scores = rng.standard_normal(len(members))
    scratch = np.empty(len(columns)), np.empty(len(members))
    weights = column_weights[columns]
    for run in interruptible_chunks(POWER_STEPS, size * POWER_STEPS):
        _power_steps(block, expected, run.stop - run.start, weights, scores, *scratch)
    return scores


@kernel(allocates=False)
def _gather(whole: CSR, rows: np.ndarray, position: np.ndarray, block: CSR) -> None:
    """Copy `rows` into `block`, keeping the columns that have a `position`."""
    indptr, indices, weights = whole
    size = 0
    for a in range(len(rows)):
        prefetch_row(indptr, indices, weights, rows, a)
        for entry in range(indptr[rows[a]], indptr[rows[a] + 1]):
            block.indices[size] = position[indices[entry]]
            block.weights[size] = weights[entry]
            size += block.indices[size] >= 0
        block.indptr[a + 1] = size


@kernel(allocates=False)
def _power_steps(
    block: CSR,
    expected: np.ndarray,
    n_steps: int,
    column_weights: np.ndarray,
    scores: np.ndarray,
    columns: np.ndarray,
    image: np.ndarray,
) -> None:
    """Run power iteration on the sum over sides of ``P A W A' P``, updating `scores`.

    A is `block`, W is the diagonal matrix of `column_weights`, and P projects out the
    direction `expected`. `columns` and `image` are scratch space.
    """
    indptr, indices, weights = block
    n_sides, n_members = expected.shape
    for _ in range(n_steps):
        for a in range(n_members):
            image[a] = 0.0
        for side in range(n_sides):
            along = 0.0
            for a in range(n_members):
                along += scores[a] * expected[side, a]
            for j in range(len(columns)):
                columns[j] = 0.0
            for a in range(n_members):
                row = side * n_members + a
                score = scores[a] - along * expected[side, a]
                for entry in range(indptr[row], indptr[row + 1]):
                    columns[indices[entry]] += weights[entry] * score
            for j in range(len(columns)):
                columns[j] *= column_weights[j]
            along = 0.0
            for a in range(n_members):
                row = side * n_members + a
                score = 0.0
                for entry in range(indptr[row], indptr[row + 1]):
                    score += weights[entry] * columns[indices[entry]]
                image[a] += score
                along += score * expected[side, a]
            for a in range(n_members):
                image[a] -= along * expected[side, a]
        largest = 1e-300
        for a in range(n_members):
            largest = max(largest, abs(image[a]))
        for a in range(n_members):
            scores[a] = image[a] / largest
