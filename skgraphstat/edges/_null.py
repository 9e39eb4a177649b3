"""Resample every edge's partial R squared, a batch of resamples at a time.

The partial R squared is an increasing function of F, and of the size of t. The design
is resampled in place of the data, so a block of edges takes one matrix product, in
single precision. Each block is reduced at once to what the correction needs.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import SeedSequence

from .._runtime import child_seed, kernel
from .._stats._design import RANK_TOLERANCE, StudyDesign
from .._stats._resampling import flip_batches, null_batches
from ._corrections import EdgeCorrection
from ._linear_model import EdgeFits

# A resample that ties with the data must count against them, however it is rounded.
# Binary edges tie often. So resampled statistics are raised by this factor, which is
# well above the rounding error of single precision.
_TIE_MARGIN = 1 + 1e-4
_BATCH_SIZE = 256  # Fewer resamples would spend the time on reading the residuals.
_BATCH_WORK = 8e10  # Multiplications in a batch, which a worker finishes after Ctrl-C.
_BLOCK_CELLS = 2**18  # The product of one block stays in the processor's cache.
_MIN_BLOCK = 256  # Fewer edges would spend the time on reading the resampled design.


@dataclass(frozen=True)
class EdgeNull:
    """What the correction keeps of each batch, and the nodes' sums by resample."""

    summaries: list[np.ndarray]
    node_sums: np.ndarray


@dataclass(frozen=True)
class EdgeResampler:
    """Draws the null distributions of the edges whose nodes are `ends`."""

    design: StudyDesign
    fits: EdgeFits
    ends: np.ndarray
    n_nodes: int
    correction: EdgeCorrection

    def nulls(
        self,
        n_resamples: int,
        cautious: bool,
        seed: SeedSequence,
        n_jobs: int | None,
        verbose: int,
    ) -> list[EdgeNull]:
        """Return the null under permuted residuals and, if `cautious`, the others."""
        work = self.fits.residuals.size * self.design.basis.shape[1]
        size = int(np.clip(_BATCH_WORK // work // 32 * 32, 32, _BATCH_SIZE))
        design, options = self.design.resampling(), (size, n_jobs, verbose)
        schemes = [self.permute]
        if cautious and self.design.classes is None and self.design.covariates.size:
            schemes.append(self.permute_score)
        permuted = [
            _join(null_batches(scheme, design, n_resamples, seed, *options))
            for scheme in schemes
        ]
        if not cautious:
            return permuted
        n_rows, seed = self.design.n_rows, child_seed(seed, 0, 1)
        flipped = _join(flip_batches(self.flip, n_rows, n_resamples, seed, *options))

        # Flips leave each graph's squared residual as it is, so a node's sum varies
        # less among them than among studies. The missing share of its variance is the
        # sum of the graphs' squared contributions to the effect's variance.
        parts = self._variances * (self.design.effect_basis**2).sum(axis=1)
        missing = min((parts**2).sum() / parts.sum() ** 2, 0.5)
        means = flipped.node_sums.mean(axis=1, keepdims=True)
        widened = means + (flipped.node_sums - means) / float(np.sqrt(1 - missing))
        return [*permuted, EdgeNull(flipped.summaries, widened)]

    def permute(self, orders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Evaluate Freedman and Lane's permutations of the residuals."""
        return self._evaluate(self.design.permuted_basis(orders))

    def permute_score(self, orders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Evaluate Draper and Stoneman's permutations of the score itself.

        Fitting covariates spreads a graph's outlying weight over other graphs. Permuted
        residuals then meet an outlying score less sharply than the data can by chance,
        which makes that test reject too often. Here both outliers stay whole.
        """
        design = self.design
        score = design.centre(design.effect_columns)[:, 0]
        columns = design.residuals((score / np.abs(score).max())[orders].T)
        columns /= np.maximum(np.linalg.norm(columns, axis=0), RANK_TOLERANCE)
        return self._evaluate(columns.T[None])

    def flip(self, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Evaluate the design with the signs of some graphs reversed.

        This is a wild bootstrap, which keeps each graph's variance in its place. The
        flipped columns are adjusted for the strata and covariates, and made orthonormal
        again. That moves a little weight between variable and steady graphs, alike for
        all edges, which would bias sums over many edges. So the tested columns are
        scaled to explain the same expected share of the variance as the observed ones.
        """
        design, variances = self.design, self._variances
        n_effects = design.effect_basis.shape[1]
        flipped = signs.T[:, :, None] * self._flipped_basis[:, None]
        adjusted = design.residuals(flipped.reshape(design.n_rows, -1))
        columns, triangle = np.linalg.qr(adjusted.reshape(flipped.shape).swapaxes(0, 1))
        columns *= np.abs(triangle.diagonal(axis1=1, axis2=2))[:, None] > RANK_TOLERANCE

        observed = (variances @ design.effect_basis**2).sum()
        total = observed + variances @ (1 - design.leverages)
        tested, others = np.split(variances @ columns**2, [n_effects], axis=1)
        rest = np.maximum(total - others.sum(axis=1), observed)
        scales = observed / total * rest / (tested.sum(axis=1) + 1e-30)
        columns[:, :, :n_effects] *= np.sqrt(scales)[:, None, None]
        return self._evaluate(columns.transpose(2, 0, 1))

    @cached_property
    def _variances(self) -> np.ndarray:
        """Each graph's error variance, relative to the mean."""
        variances = self.fits.graph_variances + 1e-20
        return variances / variances.mean()

    @cached_property
    def _flipped_basis(self) -> np.ndarray:
        """The effect's basis, and the part of the other columns that must be refitted.

        Under unequal variances, the effect's estimate is correlated with the fit of the
        strata and covariates along one direction for each tested column. Refitting the
        other directions would change little, and there may be one for every stratum.
        """
        basis = self.design.effect_basis
        weighted = self._variances[:, None] * basis
        correlated = weighted - self.design.residuals(weighted)
        directions, lengths, _ = np.linalg.svd(correlated, full_matrices=False)
        return np.hstack([basis, directions[:, lengths > RANK_TOLERANCE]])

    def _evaluate(self, bases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Reduce the statistics of bases of shape (n_columns, n_resamples, n_rows)."""
        n_columns, n_resamples, n_rows = bases.shape
        n_effects, residuals = self.design.effect_basis.shape[1], self.fits.residuals
        matrix = np.ascontiguousarray(bases.reshape(-1, n_rows).T, dtype=np.float32)
        step = max(_BLOCK_CELLS // matrix.shape[1], _MIN_BLOCK)
        products = np.empty((step, matrix.shape[1]), dtype=np.float32)
        shares = np.empty((step, n_resamples), dtype=np.float32)
        node_sums = np.zeros((self.n_nodes, n_resamples), dtype=np.float32)

        state = self.correction.start(n_resamples)
        order = self.correction.order(len(residuals))
        for start in range(0, len(order), step):
            block = slice(start, start + step)
            edges = order[block]
            size = len(edges)
            np.matmul(residuals[edges], matrix, out=products[:size])
            scores = products[:size].reshape(size, n_columns, n_resamples)
            _partial_r2(scores, n_effects, self.ends[edges], shares, node_sums)
            self.correction.add(state, block, shares[:size])
        return self.correction.finish(state), node_sums


def _join(batches: list[tuple[np.ndarray, np.ndarray]]) -> EdgeNull:
    summaries, node_sums = zip(*batches, strict=True)
    return EdgeNull(list(summaries), np.hstack(node_sums))


@kernel(allocates=False)
def _partial_r2(
    scores: np.ndarray,
    n_effects: int,
    ends: np.ndarray,
    out: np.ndarray,
    node_sums: np.ndarray,
) -> None:
    """Write each edge's partial R squared to `out`, and add it to both nodes' sums.

    ``scores[edge, column, resample]`` are the coordinates of unit residuals in the
    basis, whose first `n_effects` columns are tested. The partial R squared is their
    sum of squares, over 1 less that of the other columns.
    """
    n_edges, n_columns, n_resamples = scores.shape
    one, margin, least = np.float32(1), np.float32(_TIE_MARGIN), np.float32(1e-6)
    for edge in range(n_edges):
        row = out[edge]
        for k in range(n_resamples):
            row[k] = one
        for column in range(n_effects, n_columns):
            score = scores[edge, column]
            for k in range(n_resamples):
                row[k] -= score[k] * score[k]
        explained = scores[edge, 0]
        for k in range(n_resamples):
            explained[k] *= explained[k]
        for column in range(1, n_effects):
            score = scores[edge, column]
            for k in range(n_resamples):
                explained[k] += score[k] * score[k]
        for k in range(n_resamples):
            row[k] = min(explained[k] / max(row[k], least), one) * margin
        for side in range(2):
            sums = node_sums[ends[edge, side]]
            for k in range(n_resamples):
                sums[k] += row[k]
