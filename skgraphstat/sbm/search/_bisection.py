"""Cut a block in two."""

import numpy as np

from ..._runtime import WORK_PER_CALL, kernel
from ..._runtime._prefetch import prefetch_row
from ...graph._data import CSR
from ..likelihoods._graph import SBMGraph

POWER_STEPS = 6


def contrast(
    network: SBMGraph,
    members: np.ndarray,
    columns: np.ndarray,
    trust: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return a score for each of a block's members that tells their ties apart.

    It tends to the leading left singular vector of the block's ties to the nodes in
    `columns`, each weighted by its `trust`, less what the model expects of them.
    """
    position = np.full(network.n_nodes, -1, dtype=np.int32)
    position[columns] = np.arange(len(columns))
    rows = (members + network.n_nodes * np.arange(network.n_sides)[:, None]).ravel()
    size = (network.indptr[rows + 1] - network.indptr[rows]).sum()
    block = CSR(
        np.zeros(len(rows) + 1, np.int32), np.empty(size, np.int32), np.empty(size)
    )
    _gather(network, rows, position, block)

    expected = network.activity.take(members, axis=1)
    expected /= np.sqrt((expected**2).sum(axis=1, keepdims=True)) + 1e-100
    scores = rng.standard_normal(len(members))
    state = trust[columns], scores, np.empty(len(columns)), np.empty(len(members))
    large = size * POWER_STEPS > WORK_PER_CALL
    for n_steps in [1] * POWER_STEPS if large else [POWER_STEPS]:
        _power_steps(block, expected, n_steps, *state)
    return scores


@kernel
def _gather(
    network: SBMGraph, rows: np.ndarray, position: np.ndarray, block: CSR
) -> None:
    """Copy `rows` side by side, with the columns that have a `position`."""
    indptr, indices, weights = network[:3]
    size = 0
    for a in range(len(rows)):
        prefetch_row(indptr, indices, weights, rows, a)
        for entry in range(indptr[rows[a]], indptr[rows[a] + 1]):
            block.indices[size] = position[indices[entry]]
            block.weights[size] = weights[entry]
            size += block.indices[size] >= 0
        block.indptr[a + 1] = size


@kernel
def _power_steps(
    block: CSR,
    expected: np.ndarray,
    n_steps: int,
    trust: np.ndarray,
    scores: np.ndarray,
    columns: np.ndarray,
    image: np.ndarray,
) -> None:
    """Repeat ``x = sum over sides of P A T A' P x``; P projects `expected` away."""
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
                columns[j] *= trust[j]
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
