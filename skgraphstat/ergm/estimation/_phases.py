"""Look for a phase of the fitted model that its chains did not explore.

A model can have two phases, such as sparse and nearly complete graphs, between which a
chain almost never passes. Chains that start at the observed graph then converge to the
estimate of a model that has their phase only. So the empty and the complete graph are
weighed, and so is wherever a chain settles that starts from either side.

The probability of a phase is the mean probability of its graphs, in logarithms, plus
its entropy. The pseudo-likelihood gives a lower bound on that entropy, which is nearly
exact close to the empty or the complete graph.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import SeedSequence
from scipy.special import comb, gammaln

from ..._runtime import child_seed
from .._constraints import with_network
from .._errors import DegeneracyError, degeneracy
from ..sampling._chains import TieSampler, start_chains
from ._design import DyadDesign, build_design
from ._logistic import ERGMEstimate, design_loglik
from ._mcmle import MonteCarloFit

_FAR = 6.0  # standard deviations of some statistic, from which graphs are another phase
_NEGLIGIBLE = 0.1  # what another phase may add to a statistic's variance, as a share
# With at most this many free pairs, a phase that adds more than this share is sampled
# by chains of this effective size.
_TINY, _FAINT, LONG_CHAINS = 60, 0.003, 50_000
# A graph is large and sparse if it has more free pairs than this, and than this many
# for each tie. Its complete graph would take too long to build.
_FEW_PAIRS, _PAIRS_PER_TIE = 5000, 20
_STAGES, _STAGE_SWEEPS = 10, 5  # for which a chain may run on its way back
_CONDENSING = 3.0  # the factor on the coefficients that drives a chain to an extreme
_CLIQUES = 32, 64  # the sizes from which a large complete graph is extrapolated
_MAX_ORDER = 9  # the most nodes in a configuration that is extrapolated


@dataclass(frozen=True)
class _RivalPhase:
    statistics: np.ndarray
    log_weight: float  # its probability over that of the chains' phase


class PhaseSearch:
    """The phases of the model at an estimate, other than that of the fit's chains."""

    def __init__(
        self,
        fit: MonteCarloFit,
        design: DyadDesign,
        estimate: ERGMEstimate,
        seed: SeedSequence,
    ) -> None:
        self.estimate, self.has_escaped = estimate, fit.has_escaped
        self.model, self.design, self.seed = fit.model.at(estimate.theta), design, seed
        self.sample, self.network = fit.point.samples[0], fit.model.network
        self.coef = self.model.natural(estimate.theta)
        self.is_infinite = np.isinf(estimate.theta)
        self.columns = estimate.free & ~self.model.is_decay
        draws = self.sample.kept[..., self.columns]
        self.centre, self.spread = draws.mean(axis=(0, 1)), draws.std(axis=(0, 1))
        self.scores = (draws - self.centre) / self.spread
        self.sampler = replace(self.sample.sampler, model=self.model, coef=self.coef)
        n_ties, space = self.sampler.proposer.expected_ties, self.network.space
        few = max(_FEW_PAIRS, _PAIRS_PER_TIE * n_ties)
        self.is_large_and_sparse = space.n_free > few

        # Every weight is measured from one graph whose probability is known.
        reference, self.log_probability = self.network.edges, estimate.loglik
        if len(self.network.missing):
            filling = fit.point.samples[1]
            reference = filling.sampler.edges(filling.chains[0])
            log_odds = self.model.load(reference).log_odds(
                self.network.missing, self.coef
            )
            keys = self.network.keys
            tied = np.isin(keys(self.network.missing), keys(reference))
            self.log_probability -= np.logaddexp(0, log_odds * (1 - 2 * tied)).sum()
        if space.conserved:  # the space has at most as many graphs as have these ties
            ways = gammaln(np.array([space.n_free, n_ties, space.n_free - n_ties]) + 1)
            self.log_probability -= ways @ [1, -1, -1]
        elif space.is_dependent:
            self.log_probability = -self._entropy(reference)
        self.reference = self.model.load(reference).statistics
        self.rivals = list(self._find_rivals())

    @property
    def needs_longer_chains(self) -> bool:
        """Whether the space is so small that long chains can weigh a rare phase."""
        is_tiny = self.network.space.n_free <= _TINY
        return is_tiny and any(
            self._influence(r, _FAR / 2) > _FAINT for r in self.rivals
        )

    def verdict(self, *, chains_are_long: bool) -> ERGMEstimate:
        """Return the estimate, or raise DegeneracyError if another phase matters.

        On a large sparse graph, such a phase may be out of any chain's reach, and the
        estimate still describes graphs like the observed one. It is then returned, with
        the log-likelihood of its own phase set apart from that of the whole model.
        """
        estimate = self.estimate
        weights = [
            rival.log_weight
            for rival in self.rivals
            if self._influence(rival, _FAR) > _NEGLIGIBLE
            and not (chains_are_long and self._is_visited(rival))
        ]
        if not weights:
            return estimate
        if self.has_escaped or not self.is_large_and_sparse:
            raise degeneracy(self.model, elsewhere=True)
        known = max(filter(np.isfinite, weights), default=-np.inf)
        loglik = float(estimate.loglik - np.logaddexp(0, known))
        return replace(estimate, loglik=loglik, phase_loglik=estimate.loglik)

    def _influence(self, rival: _RivalPhase, least_distance: float) -> float:
        """Return the share that a phase adds to a variance, if the phase is far."""
        distance = np.abs(self._gaps(rival.statistics)).max()
        weight = np.exp(min(rival.log_weight, 0))
        return float(weight * distance**2) if distance > least_distance else 0.0

    def _is_visited(self, rival: _RivalPhase) -> bool:
        """Whether every chain went most of the way to the phase."""
        gaps = self._gaps(rival.statistics)
        return bool((self.scores @ gaps > 0.8 * gaps @ gaps).any(axis=1).all())

    def _find_rivals(self) -> Iterator[_RivalPhase]:
        network, space = self.network, self.network.space
        drawn = [chain.ties for chain in self.sample.chains]
        if space.is_dependent:
            factors = np.where(self.model.is_dependent, _CONDENSING, 1.0)
            if (factors > 1).any():
                yield from self._settle(drawn[0], 0, factors)
            return
        yield self._weigh(self.model.load(network.fixed_edges).statistics)
        yield from self._settle(network.edges[:0], 1)
        if self.is_large_and_sparse:
            yield self._weigh(self._extrapolate_complete())
            keys = np.unique(network.keys(np.concatenate(drawn)))
            yield from self._settle(
                np.column_stack(np.divmod(keys, network.n_nodes)), 2
            )
            return
        pairs = space.to_array()
        yield self._weigh(self.model.load(self._edges(pairs)).statistics)
        yield from self._settle(pairs, 2)
        if space.groups.any():  # each of several graphs can change phase on its own
            largest = np.bincount(space.groups[pairs[:, 0]]).argmax()
            inside = space.groups[drawn[0][:, 0]] == largest
            clique = pairs[space.groups[pairs[:, 0]] == largest]
            for rival in self._settle(np.concatenate([drawn[0][~inside], clique]), 3):
                # The other graphs' share of the bound's shortfall cancels.
                shortfall = -self._weigh_phase(drawn[0]).log_weight
                others = (~inside).sum() / max(len(inside), 1)
                yield replace(rival, log_weight=rival.log_weight + shortfall * others)

    def _gaps(self, statistics: np.ndarray) -> np.ndarray:
        return (statistics[self.columns] - self.centre) / self.spread

    def _edges(self, ties: np.ndarray) -> np.ndarray:
        return np.concatenate([self.network.fixed_edges, ties])

    def _weigh(self, statistics: np.ndarray, entropy: float = 0.0) -> _RivalPhase:
        gaps = statistics - self.reference
        gaps = np.where(self.is_infinite, gaps.round(6), gaps)
        return _RivalPhase(
            statistics, self.log_probability + gaps @ self.coef + entropy
        )

    def _weigh_phase(self, ties: np.ndarray) -> _RivalPhase:
        edges = self._edges(ties)
        entropy = 0.0 if self.network.space.conserved else self._entropy(edges)
        return self._weigh(self.model.load(edges).statistics, entropy)

    def _entropy(self, edges: np.ndarray) -> float:
        network = replace(self.network, missing=self.network.missing[:0])
        design = build_design(with_network(self.model, network), edges)
        return -design_loglik(design, design.rows @ self.coef)

    def _settle(
        self, ties: np.ndarray, key: int, factors: np.ndarray | None = None
    ) -> Iterator[_RivalPhase]:
        """Yield the phase in which a chain stays, unless it returns to the sample's.

        With `factors`, the chain first runs at the coefficients times these.
        """
        limit = self.network.space.n_free
        if self.is_large_and_sparse:
            limit = len(ties) + self.sampler.max_ties
        sampler: TieSampler = replace(self.sampler, max_ties=limit)
        (chain,) = start_chains(ties, child_seed(self.seed, key), 1)
        try:
            if factors is not None:
                driven = replace(sampler, coef=self.coef * factors)
                chain, _ = driven.advance(chain, 1, _STAGE_SWEEPS * sampler.sweep)
        except DegeneracyError:
            return
        for _ in range(_STAGES):
            sweep = max(sampler.sweep, 2 * len(chain.ties))
            try:
                chain, draws = sampler.advance(chain, _STAGE_SWEEPS, sweep)
            except DegeneracyError:  # it is still on its way to a much denser phase
                yield _RivalPhase(self.reference + 1e9 * self.spread.max(), np.inf)
                return
            if any(np.abs(self._gaps(row)).max() < _FAR / 2 for row in draws):
                return
        yield self._weigh_phase(chain.ties)

    def _extrapolate_complete(self) -> np.ndarray:
        """Return the complete graph's statistics, without building it.

        A dependent statistic counts configurations of some number of nodes, which two
        cliques reveal, and so it grows as a binomial coefficient. The others are sums.
        """
        space, design = self.network.space, self.design
        empty = self.model.load(self.network.fixed_edges).statistics
        sizes = np.bincount(space.groups)
        members = np.flatnonzero(space.groups == sizes.argmax())
        members = np.random.default_rng(0).permutation(members)
        cliques, rises = np.minimum(_CLIQUES, [len(members) // 2, len(members)]), []
        for size in cliques:
            nodes = members[:size]
            pairs = nodes[np.argwhere(~np.tri(size, dtype=bool))]
            if self.network.directed:
                pairs = np.concatenate([pairs, pairs[:, ::-1]])
            edges = self._edges(pairs[space.contains(pairs)])
            rises.append(self.model.load(edges).statistics - empty)
        orders = np.arange(1, min(_MAX_ORDER, max(cliques[0], 1)) + 1)
        small, large = comb(cliques[:, None], orders).clip(min=1)
        grows = rises[0] * rises[1] > 0
        ratios = np.where(grows, rises[1], 1) / np.where(grows, rises[0], 1)
        best = np.abs(np.log(ratios[:, None] * small / large)).argmin(axis=1)
        scales = comb(sizes[:, None], orders).sum(axis=0) / large
        sums = design.pairs @ design.rows * space.n_free / design.pairs.sum()
        return empty + np.where(
            self.model.is_dependent, grows * rises[1] * scales[best], sums
        )
