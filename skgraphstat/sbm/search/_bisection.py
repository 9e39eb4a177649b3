"""Spectral bisection, which proposes how to split one block or many at once."""

import numpy as np

from ..._runtime import interruptible_chunks, kernel
from ..._runtime._prefetch import prefetch_row
from ...graph._csr import CSR

# The steps of power iteration. More give a cleaner cut, but node moves refine it. A cut
# that no moves follow takes the larger number.
POWER_STEPS, THOROUGH_STEPS = 6, 40


def contrast(
    matrix: CSR,
    rows: np.ndarray,
    blocks: np.ndarray,
    expected: np.ndarray,
    column_scales: np.ndarray,
    rng: np.random.Generator,
    n_steps: int = POWER_STEPS,
) -> np.ndarray:
    """Return a score for each member of some blocks, whose sign suggests a split.

    ``rows[side, a]`` is a row of `matrix` that holds ties of member a, and `blocks`
    numbers the members' blocks in ascending order from 0. Within each block, the scores
    approximate the leading left singular vector of the residual ties: those observed,
    less their projection on ``expected[side]``. The columns are multiplied by
    `column_scales`, so a scale of 0 leaves one out.
    """
    size = int((matrix.indptr[rows + 1] - matrix.indptr[rows]).sum())
    diagonal = CSR(
        np.zeros(rows.size + 1, np.int32), np.empty(size, np.int32), np.empty(size)
    )
    places = np.zeros(len(column_scales), np.int32)
    n_columns = _gather(matrix, rows.ravel(), blocks, column_scales, places, diagonal)

    scores = rng.standard_normal(len(blocks))
    scratch = (
        np.empty(n_columns),
        np.empty(len(blocks)),
        tuple(np.empty((3, blocks[-1] + 1))),
    )
    for run in interruptible_chunks(n_steps, 4 * size * n_steps):
        _power_steps(diagonal, blocks, expected, run.stop - run.start, scores, *scratch)
    return scores


@kernel(allocates=False)
def _gather(
    matrix: CSR,
    rows: np.ndarray,
    blocks: np.ndarray,
    column_scales: np.ndarray,
    places: np.ndarray,
    diagonal: CSR,
) -> int:
    """Copy `rows` into a block-diagonal matrix, and return its number of columns.

    Each block gets its own copy of the columns in which it has entries, on each side.
    `places` is scratch space, all zero, for the latest copy of each column.
    """
    indptr, indices, weights = matrix
    size, first_column, n_columns = 0, 1, 1
    for row in range(len(rows)):
        prefetch_row(indptr, indices, weights, rows, row)
        member = row % len(blocks)
        if member == 0 or blocks[member] != blocks[member - 1]:
            first_column = n_columns
        for entry in range(indptr[rows[row]], indptr[rows[row] + 1]):
            column = indices[entry]
            kept = column_scales[column] != 0.0
            new = kept & (places[column] < first_column)
            places[column] += new * (n_columns - places[column])
            diagonal.indices[size] = places[column]
            diagonal.weights[size] = weights[entry] * column_scales[column]
            size, n_columns = size + kept, n_columns + new
        diagonal.indptr[row + 1] = size
    return n_columns


@kernel(allocates=False)
def _power_steps(
    diagonal: CSR,
    blocks: np.ndarray,
    expected: np.ndarray,
    n_steps: int,
    scores: np.ndarray,
    columns: np.ndarray,
    image: np.ndarray,
    totals: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Run power iteration on the sum over sides of ``P A A' P``, updating `scores`.

    A is `diagonal`, and P projects out each block's direction in `expected`. The last
    three arguments are scratch space.
    """
    indptr, indices, weights = diagonal
    before, after, squares = totals  # Products with `expected`, by block.
    n_sides, n_members = expected.shape
    total = 0.0
    for turn in range(n_steps * n_sides):
        side = turn % n_sides
        total = total if side else 1e-200  # Dividing by it prevents overflow.
        for j in range(len(columns)):
            columns[j] = 0.0
        for block in range(len(squares)):
            before[block], after[block], squares[block] = 0.0, 0.0, 1e-200
        for a in range(n_members):
            before[blocks[a]] += scores[a] * expected[side, a]
            squares[blocks[a]] += expected[side, a] * expected[side, a]
        for a in range(n_members):
            row = side * n_members + a
            score = (
                scores[a] - before[blocks[a]] / squares[blocks[a]] * expected[side, a]
            )
            for entry in range(indptr[row], indptr[row + 1]):
                columns[indices[entry]] += weights[entry] * score
        for a in range(n_members):
            row, score = side * n_members + a, 0.0
            for entry in range(indptr[row], indptr[row + 1]):
                score += weights[entry] * columns[indices[entry]]
            image[a] = image[a] + score if side else score
            total += abs(score)
            after[blocks[a]] += score * expected[side, a]
        for a in range(n_members):
            image[a] -= after[blocks[a]] / squares[blocks[a]] * expected[side, a]
            if side == n_sides - 1:
                scores[a] = image[a] / total
