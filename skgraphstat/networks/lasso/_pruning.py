"""Drop the edges that the lasso added only to compensate for shrinking others."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._runtime import batches
from ..estimate._estimate import CorrelationEstimate
from ._refit import refit_shrinkage

# Regressions are eliminated side by side, in batches whose matrices have about this
# many entries. A larger batch makes fewer calls, but pads its smaller regressions more.
_BATCH_ENTRIES = 20_000
# Correlations with a smaller eigenvalue than this count as singular.
_SINGULAR = 1e-9

Edges = tuple[np.ndarray, np.ndarray]


def neighbourhoods(
    sources: np.ndarray, targets: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield batches of the regressions of each variable on its neighbours.

    A row of the first array is a response and then its predictors. The second array has
    the position of the edge to each predictor, or -1 where the row is padded.
    """
    responses, predictors = np.r_[sources, targets], np.r_[targets, sources]
    degrees = np.bincount(responses)
    # Each regression's predictors are consecutive, and the largest comes first.
    order = np.lexsort((predictors, responses, -degrees[responses]))
    variables = np.argsort(-degrees, kind="stable")[: np.count_nonzero(degrees)]
    done = 0
    for run in batches(((degrees[variables] + 1) ** 2).tolist(), _BATCH_ENTRIES):
        sizes = degrees[variables[run]]
        present = np.arange(sizes[0]) < sizes[:, None]
        positions = order[done : done + sizes.sum()]
        members = np.repeat(variables[run, None], sizes[0] + 1, axis=1)
        members[:, 1:][present] = predictors[positions]
        edges = np.full(present.shape, -1)
        edges[present] = positions % len(sources)
        yield members, edges
        done += len(positions)


def drop_predictors(precisions: np.ndarray, predictors: np.ndarray) -> None:
    """Take one predictor out of each precision matrix, by its Schur complement."""
    each, column = np.arange(len(precisions)), predictors + 1
    rows = precisions[each, column]
    precisions -= np.einsum("ri,rj->rij", rows, rows / rows[each, column, None])
    precisions[each, column, column] = 1


@dataclass(frozen=True)
class EdgePruner:
    """Backward elimination in the regression of each variable on its neighbours.

    The weakest neighbour is dropped for as long as that lowers the regression's
    extended BIC. The table's `estimate` gives each pair its own sample size and null
    distribution.
    """

    S: np.ndarray
    n_samples: float
    gamma: float
    estimate: CorrelationEstimate | None

    def needed(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Tell which edges stay in the regression of either of their variables.

        Several graphs are pruned at once if graph g numbers its variables from
        ``g * len(S)``.
        """
        kept = np.zeros(len(sources), dtype=bool)
        for members, edges in neighbourhoods(sources, targets):
            kept[edges[self._eliminate(members % len(self.S), edges >= 0)]] = True
        return kept

    def prune_all(self, graphs: list[Edges]) -> list[Edges]:
        """Return each graph's needed edges, faster than one graph at a time."""
        counts = [len(sources) for sources, _ in graphs]
        offsets = np.repeat(len(self.S) * np.arange(len(graphs)), counts)
        needed = self.needed(*(np.hstack(graphs) + offsets))
        parts = zip(graphs, np.split(needed, np.cumsum(counts)[:-1]), strict=True)
        return [(sources[kept], targets[kept]) for (sources, targets), kept in parts]

    def penalty(
        self, alpha: float | np.ndarray, sources: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        """Return `alpha` as a matrix that is infinite on all but the needed edges."""
        needed = self.needed(sources, targets)
        allowed = np.eye(len(self.S), dtype=bool)
        allowed[sources, targets] = allowed[targets, sources] = needed
        if np.ndim(alpha):
            allowed |= alpha == 0
        return np.where(allowed, alpha, np.inf)

    def _eliminate(self, members: np.ndarray, present: np.ndarray) -> np.ndarray:
        """Tell which predictors survive in each row of `members`.

        A row is a response and then its predictors, of which the `present` ones count.
        """
        precisions = self.precisions(members, present)
        left, going = present.copy(), np.arange(len(members))
        while len(going):
            gains = self.gains(precisions, members[going], left[going])
            dropping = gains.min(axis=1) <= np.log(self.n_samples) + self.search_cost
            going, precisions = going[dropping], precisions[dropping]
            weakest = gains[dropping].argmin(axis=1)
            left[going, weakest] = False
            drop_predictors(precisions, weakest)
        return left

    def precisions(self, members: np.ndarray, present: np.ndarray) -> np.ndarray:
        """Invert each regression's correlations, after shrinking any singular ones.

        To shrink the others would act as measurement error, which gives nearly
        collinear variables false neighbours.
        """
        real = np.c_[np.ones(len(members), dtype=bool), present]
        identity = np.eye(members.shape[1])
        blocks = self.S[members[:, :, None], members[:, None, :]]
        blocks = np.where(real[:, :, None] & real[:, None, :], blocks, identity)
        try:
            np.linalg.cholesky(blocks - _SINGULAR * identity)
        except np.linalg.LinAlgError:
            singular = np.linalg.eigvalsh(blocks)[:, 0] < _SINGULAR
            amount = refit_shrinkage(self.n_samples)
            blocks[singular] += amount * (identity - blocks[singular])
        # Rounding makes a large inverse asymmetric, which would ruin its complements.
        inverses = np.linalg.inv(blocks)
        return (inverses + inverses.transpose(0, 2, 1)) / 2

    def gains(
        self, precisions: np.ndarray, members: np.ndarray, left: np.ndarray
    ) -> np.ndarray:
        """Return how much each predictor that is `left` lowers the deviance."""
        estimate, pairs = self.estimate, (members[:, :1], members[:, 1:])
        diagonal = precisions.diagonal(axis1=1, axis2=2)
        r = -precisions[:, 0, 1:] / np.sqrt(diagonal[:, :1] * diagonal[:, 1:])
        n = self._sample_sizes[pairs]
        if estimate is not None and not estimate.uses_em and estimate.noise.any():
            weights = estimate.row_weights(precisions, members)
            n = np.maximum(n * weights[:, :1] * weights[:, 1:], 2)
        freedom = np.maximum(n - left.sum(axis=1, keepdims=True), 1e-9)
        gains = -freedom * np.log1p(-r * r)
        if estimate is not None and estimate.tails is not None:
            r = estimate.tails.gaussian_equivalent(r, *pairs, n)
            overstated = gains + freedom * np.log1p(-r * r)
            # The graph's own criterion charges each edge the search cost once more,
            # and it is misled by as much as the gain is overstated.
            gains -= overstated + np.minimum(overstated, self.search_cost)
        return np.where(left, gains, np.inf)

    @cached_property
    def search_cost(self) -> float:
        """What a regression pays for having chosen a predictor among all variables."""
        return float(2 * self.gamma * np.log(len(self.S)))

    @cached_property
    def _sample_sizes(self) -> np.ndarray:
        """The effective number of rows that each pair has in common."""
        if self.estimate is None:
            return np.broadcast_to(float(self.n_samples), self.S.shape)
        return self.estimate.sample_sizes()
