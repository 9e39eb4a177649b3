"""Block models with covariates of pairs, by alternating regression and search.

The log mean (Poisson) or log odds (Bernoulli) of a tie is the intercept of its two
blocks plus a linear function of its covariates (Mariadassou, Robin and Vacher, 2010).
Given that function, a Poisson model only has another exposure for each pair, so the
usual search applies. For Bernoulli ties that search is an approximation. Its partitions
are therefore refined, and compared, by the exact likelihood.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit, xlogy

from ..._runtime import child_seed, progress, spawn_seeds
from ...graph import GraphData
from ...graph._pairs import FreePairs
from ..likelihoods._graph import SBMGraph
from ..likelihoods._regression import (
    inverse_link,
    log_likelihoods,
    newton,
    read_covariates,
    rows_first,
)
from ..likelihoods._residuals import excess_variance
from ..search._icl_search import ICLSearch
from ..search._limits import BlockLimits
from ..search._local_search import LOOKAHEAD
from ..search._partition import Partition
from ._criteria import CriteriaTable, SBMSettings, SelectedSBM
from ._memberships import MembershipFit, labels_by_size, memberships_around

# Every pair is stored, and this many take about 1.7 GB.
MAX_PAIRS = 5_000_000
# The best blocks are improved under new coefficients until the ICL stops rising.
MAX_ROUNDS = 8
# The most blocks of the first search, which ignores the covariates. More are slower.
PILOT_BLOCKS = 10
# Exact refits go this many numbers of blocks past the best so far, in each direction.
PATIENCE = 2
MAX_REFINEMENTS = 20
# The intercept of two blocks with no ties, or minus that of two with every tie.
EMPTY = -40.0


class BlockRegression(NamedTuple):
    """The regression for one partition."""

    labels: np.ndarray
    counts: tuple[int, ...]
    intercepts: np.ndarray  # At the mean of the covariates.
    slopes: np.ndarray  # Of the standardised covariates.
    log_likelihood: float  # Of the ties and the labels.
    converged: bool


@dataclass(frozen=True)
class CovariateEffects:
    """The coefficients, and the intercepts of blocks where all covariates are 0."""

    coef: pd.Series
    intercepts: np.ndarray
    overdispersion: float | None

    def offsets(self, graph: GraphData, pairs: np.ndarray) -> np.ndarray:
        return (
            read_covariates(graph, list(self.coef.index), pairs) @ self.coef.to_numpy()
        )


@dataclass(frozen=True)
class PairTable:
    """Every observed pair, with its ties and standardised covariates."""

    network: SBMGraph
    pairs: np.ndarray
    ties: np.ndarray
    values: np.ndarray
    centres: np.ndarray
    scales: np.ndarray
    constant: float

    @classmethod
    def from_graph(cls, graph: GraphData, network: SBMGraph, names: list[str]) -> Self:
        if network.n_pairs > MAX_PAIRS:
            raise ValueError(
                f"A fit with covariates stores every pair of nodes. The graph has "
                f"{network.n_pairs:,}, and the limit is {MAX_PAIRS:,}. Fit a subgraph, "
                "or leave out covariates."
            )
        pairs = FreePairs.of(graph).without(graph.unobserved).to_array()
        pairs = rows_first(pairs, graph.modes)
        values = read_covariates(graph, names, pairs)
        if network.n_sides == 1:
            differing = ~np.isclose(
                values, read_covariates(graph, names, pairs[:, ::-1]), atol=0
            )
            if differing.any():
                raise ValueError(
                    f"The covariate {names[differing.any(axis=0).argmax()]!r} is not "
                    "symmetric, but the graph is undirected. Make it symmetric."
                )
        centres, scales = values.sum(axis=0) / max(len(pairs), 1), np.ones(len(names))
        values -= centres
        for column, name in enumerate(names):
            scales[column] = abs(values[:, column]).max(initial=0)
            varies = scales[column] > 1e-12 * abs(centres[column])
            values[:, column] /= scales[column] or 1
            if not varies or np.linalg.matrix_rank(values[:, : column + 1]) <= column:
                raise ValueError(
                    f"The covariate {name!r} is constant, or a linear function of "
                    "those before it, so its effect cannot be estimated. Leave it out."
                )
        ties = graph.adjacency[pairs[:, 0], pairs[:, 1]]
        constant = network.distribution.log_base(ties, 1.0).sum() + network.constant
        return cls(network, pairs, ties, values, centres, scales, float(constant))

    @property
    def binary(self) -> bool:
        return self.network.distribution.binary

    def icl(self, fit: BlockRegression) -> float:
        return fit.log_likelihood - self.network.penalty(fit.counts)

    def regress(self, labels: np.ndarray, slopes: np.ndarray) -> BlockRegression:
        """Fit the intercepts and slopes by Newton's method, starting from `slopes`."""
        n_blocks, ends = int(labels.max()) + 1, labels[self.pairs.T].astype(np.intp)
        if self.network.n_sides == 1:
            ends = np.minimum(*ends), np.maximum(*ends)
        cells = ends[0] * n_blocks + ends[1]
        sizes = np.bincount(cells, minlength=n_blocks**2)
        totals = np.bincount(cells, self.ties, n_blocks**2)
        full = (totals == sizes) & (totals > 0) & self.binary
        free = (totals > 0) & ~full  # The other cells are fitted perfectly.
        kept = free[cells]
        cells = (free.cumsum() - 1)[cells[kept]]
        start = totals[free] / sizes[free]
        start = logit(start) if self.binary else np.log(start)
        fitted, slopes, value, converged = newton(
            self.ties[kept], self.values[kept], cells, start, slopes, self.binary
        )
        intercepts = np.where(full, -EMPTY, EMPTY)
        intercepts[free] = fitted
        intercepts = intercepts.reshape(n_blocks, n_blocks)
        if self.network.n_sides == 1:
            intercepts = np.triu(intercepts) + np.triu(intercepts, 1).T
        members = np.bincount(labels)
        value += xlogy(members, members).sum() + self.constant
        first = len(np.unique(labels[self.network.modes == 0]))
        counts = (first, n_blocks - first)[: self.network.n_modes]
        return BlockRegression(labels, counts, intercepts, slopes, value, converged)

    def block_scores(self, fit: BlockRegression) -> np.ndarray:
        """Return each node's log-likelihood in each block, given the others' blocks."""
        modes, labels = self.network.modes, fit.labels
        sizes = np.bincount(labels)
        scores = np.tile(np.log(sizes), (len(labels), 1))
        offsets, ends = self.values @ fit.slopes, self.pairs.T
        # Two blocks with no ties are given half of one, and two with every tie lose as
        # much. Otherwise one pair could bar a node from its best block.
        half = np.log(2 * np.outer(sizes, sizes))
        perfect = abs(fit.intercepts) == -EMPTY
        smoothed = np.where(perfect, np.sign(fit.intercepts) * half, fit.intercepts)
        for own, other, intercepts in ((*ends, smoothed), (*ends[::-1], smoothed.T)):
            for block, row in enumerate(intercepts):
                predictor = row[labels[other]] + offsets
                terms = log_likelihoods(self.ties, predictor, self.binary)
                scores[:, block] += np.bincount(own, terms, len(labels))
        block_modes = np.empty(len(fit.intercepts))
        block_modes[labels] = modes
        return np.where(modes[:, None] == block_modes, scores, -np.inf)

    def refine(
        self, fit: BlockRegression, target: float = -math.inf
    ) -> BlockRegression:
        """Move nodes to their best blocks, in smaller batches if that does not pay.

        It gives up if the ICL is not heading above `target`.
        """
        batch = len(fit.labels)
        for _ in range(MAX_REFINEMENTS):
            scores = self.block_scores(fit)
            gains = scores.max(axis=1) - scores[np.arange(len(scores)), fit.labels]
            movers = np.argsort(-gains)[: min(batch, (gains > 1e-6).sum())]
            if len(movers) == 0 or self.icl(fit) + LOOKAHEAD * gains.sum() < target:
                break
            labels = fit.labels.copy()
            labels[movers] = scores[movers].argmax(axis=1)
            complete = len(np.unique(labels)) == scores.shape[1]
            other = self.regress(labels, fit.slopes) if complete else fit
            if other.log_likelihood > fit.log_likelihood:
                fit = other
            else:
                batch = len(movers) // 2
        return fit

    def effects(self, fit: BlockRegression, names: list[str]) -> CovariateEffects:
        """Return the coefficients in the covariates' own units."""
        coef = fit.slopes / self.scales
        predictor = fit.intercepts[*fit.labels[self.pairs.T]] + self.values @ fit.slopes
        means = inverse_link(predictor, self.binary)
        return CovariateEffects(
            pd.Series(coef, names, name="coef"),
            fit.intercepts - self.centres @ coef,
            excess_variance(self.ties, means, means @ means),
        )

    def for_search(self, graph: GraphData, fit: BlockRegression) -> SBMGraph:
        """Return the Poisson model whose exposures carry the covariates' effects."""
        offsets = self.values @ fit.slopes
        factors = np.exp(offsets - offsets.max())
        if self.binary:
            intercepts = fit.intercepts[tuple(fit.labels[self.pairs.T])]
            usual = np.average(intercepts, weights=self.ties + 1e-9)
            factors = expit(usual + offsets) + 1e-12
            # A binary tie varies less than a count, so it weighs as several counts.
            absent = np.average(expit(-intercepts - offsets), weights=self.ties + 1e-9)
            weights = graph._csr.weights / max(absent, 0.1)
            graph = graph._replace(csr=graph._csr._replace(weights=weights))
        network = SBMGraph.from_graph(graph, "poisson", corrected=False)
        return network.with_exposure(self.pairs, factors / factors.mean())


def select_with_covariates(
    graph: GraphData, network: SBMGraph, names: list[str], settings: SBMSettings
) -> tuple[SelectedSBM, CovariateEffects]:
    """Choose the blocks by ICL, and estimate the effects of the covariates `names`."""
    network = replace(network, n_covariates=len(names))
    table = PairTable.from_graph(graph, network, names)
    found = _best_of_each_size(graph, table, settings)
    best = table.refine(max(found.values(), key=table.icl))
    labels = labels_by_size(best.labels, network.modes)
    best = found[sum(best.counts)] = table.regress(labels, best.slopes)

    results = CriteriaTable(network)
    for each in found.values():
        estimate = each.log_likelihood, "labels", each.converged
        results.add_row(each.counts, table.icl(each), *estimate)
    partition = Partition(network, labels)
    soft = MembershipFit(
        memberships_around(table.block_scores(best), labels),
        partition.tally,
        partition.law,
        [best.log_likelihood],
        best.converged,
        "labels",
    )
    selection = SelectedSBM(soft, labels, table.icl(best), "icl", results.to_frame())
    return selection, table.effects(best, names)


def _best_of_each_size(
    graph: GraphData, table: PairTable, settings: SBMSettings
) -> dict[int, BlockRegression]:
    """Alternate search and regression, and return the fits by number of blocks."""
    network, limits = table.network, settings.limits
    seeds = iter(
        spawn_seeds(child_seed(settings.seed, 4), settings.n_init + MAX_ROUNDS + 1)
    )
    trivial = table.regress(network.modes.astype(np.intp), np.zeros(len(table.scales)))
    found: dict[int, BlockRegression] = {}

    def refit(search: ICLSearch, n_blocks: int, slopes: np.ndarray) -> BlockRegression:
        for fit in _refits(table, search.allowed(), n_blocks, slopes):
            known = found.get(sum(fit.counts), fit)
            found[sum(fit.counts)] = max(fit, known, key=table.icl)
        return max(found.values(), key=table.icl)

    # Without blocks, the slopes take up whatever the blocks have in common with the
    # covariates, and the search may never get it back. So the first restart takes the
    # slopes within the blocks that the ties have by themselves.
    most = min(max(PILOT_BLOCKS, limits.fewest), network.n_nodes)
    pilot = ICLSearch(network, BlockLimits(network.n_modes, most), next(seeds))
    labels = pilot.climb(pilot.start()).labels.astype(np.intp)
    starts = [table.regress(labels, trivial.slopes), trivial]
    best = starts[0]
    for _ in progress(range(settings.n_init), settings.verbose, "Restarts"):
        start = starts.pop(0) if starts else best
        search = ICLSearch(table.for_search(graph, start), limits, next(seeds))
        search.run()
        search.survey()
        best = refit(search, search.best().n_blocks, start.slopes)

    for _ in range(MAX_ROUNDS):
        before, adjusted = table.icl(best), table.for_search(graph, best)
        search = ICLSearch(adjusted, limits, next(seeds))
        search.explore(search.climb(search.settle(Partition(adjusted, best.labels))))
        search.survey()
        best = refit(search, sum(best.counts), best.slopes)
        if table.icl(best) < before + 0.01:
            break
    return found


def _refits(
    table: PairTable, partitions: list[Partition], n_blocks: int, slopes: np.ndarray
) -> Iterator[BlockRegression]:
    """Fit partitions exactly, from `n_blocks` down and then up while the ICL rises."""
    first = int(np.argmin([abs(each.n_blocks - n_blocks) for each in partitions]))
    best = -math.inf
    for path in (partitions[first::-1], partitions[first + 1 :]):
        failures = 0
        for partition in path:
            fit = table.regress(partition.labels.astype(np.intp), slopes)
            yield (fit := table.refine(fit, best) if table.binary else fit)
            failures = 0 if table.icl(fit) > best else failures + 1
            best = max(best, table.icl(fit))
            if failures == PATIENCE:
                break
