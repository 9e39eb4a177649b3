"""The sampler and the Monte Carlo MLE against sums over every small graph."""

import numpy as np
import pytest
from scipy import signal, stats
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from skgraphstat import Dyads, LogisticERGM
from skgraphstat.ergm._model import BoundERGM
from skgraphstat.ergm._network import as_network
from skgraphstat.ergm.kernels import _adjacency
from skgraphstat.ergm.sampling._chains import (
    TieSampler,
    autocorrelation_times,
    proposer_for,
    start_chains,
)
from skgraphstat.ergm.terms._base import as_terms
from tests.ergm import slow

pytestmark = pytest.mark.usefixtures("chains")

THETA = {False: [0.2, 0.8, -0.4, 0.5], True: [-1.0, 0.8, 0.9, 0.2]}


class World:
    def __init__(self, n, directed):
        self.directed, self.graphs = directed, slow.all_graphs(n, directed)
        self.table = slow.small_statistics(self.graphs, directed)
        self.formula = slow.small_formula(directed)
        self.chances = softmax(self.table @ THETA[directed])

    def draw(self, count, seed, hidden=()):
        rng = np.random.default_rng(seed)
        matrices = rng.choice(self.graphs, count, p=self.chances).astype(float)
        for i, j in hidden:
            matrices[:, i, j] = np.nan
            if not self.directed:
                matrices[:, j, i] = np.nan
        return matrices

    def matching(self, A):
        return ((self.graphs == A) | np.isnan(A)).all(axis=(1, 2))

    def data(self, matrices):
        return [slow.as_data(A, self.directed) for A in matrices]


@pytest.fixture(
    scope="module", params=[(5, False), (4, True)], ids=["undirected", "directed"]
)
def world(request):
    return World(*request.param)


@pytest.mark.parametrize("bitsets", [True, False])
@pytest.mark.parametrize("hidden", [(), [(0, 1), (1, 2), (0, 2), (3, 0), (2, 3)]])
def test_sampler_draws_from_the_exact_distribution(world, hidden, bitsets, monkeypatch):
    monkeypatch.setattr(_adjacency, "MAX_BITSET_NODES", 100 * bitsets)
    (A,) = world.draw(1, 0, hidden)
    network = as_network(world.data([A]))
    model = BoundERGM.bind(as_terms(world.formula), network)
    proposer = proposer_for(model, fill=bool(hidden))
    sampler = TieSampler.at(model, proposer, np.array(THETA[world.directed]))
    (chain,) = start_chains(network.edges[:0], np.random.SeedSequence(0), 1)
    draws = sampler.advance(chain, 10_000, 150)[1]

    allowed = world.matching(A) if hidden else slice(None)
    key = np.array([1, 0.1, 0.013, 0.0017]) * np.pi  # tells the statistics apart
    kinds, codes = np.unique((world.table[allowed] @ key).round(7), return_inverse=True)
    expected = np.bincount(codes, world.chances[allowed])
    expected *= len(draws) / expected.sum()
    found = np.searchsorted(kinds, draws @ key - 1e-6)
    np.testing.assert_allclose(kinds[found], draws @ key, atol=1e-6)
    counts, common = np.bincount(found, minlength=len(kinds)), expected > 5
    chi2 = ((counts - expected) ** 2 / expected)[common].sum()
    assert stats.chi2.sf(chi2, common.sum()) > 1e-3


def check(model, theta, stderr, loglik, free=slice(None)):
    assert model.converged_
    assert (abs(model.coef_[free] - theta) < 0.13 * stderr).all()
    np.testing.assert_allclose(model.stderr_[free], stderr, rtol=0.12)
    assert model.loglik_ == pytest.approx(loglik, abs=0.02 + 4 * model.loglik_error_)


@pytest.mark.parametrize("hidden", [(), [(0, 1), (2, 3)]])
def test_pooled_mle_is_the_exact_one(world, hidden):
    matrices = world.draw(12, 1, hidden)
    model = LogisticERGM(world.formula, random_state=0).fit(world.data(matrices))
    check(model, *slow.exact_mle(world.table, list(map(world.matching, matrices))))


def test_single_graph_mle_is_the_exact_one(world):
    centre = world.chances @ world.table
    index = (abs(world.table - centre) / world.table.std(axis=0)).max(axis=1).argmin()
    A, table = world.graphs[index], world.table[:, [0, 3]]
    model = LogisticERGM("edges + gwesp(0.5, TRUE)", random_state=0).fit(
        world.data([A])
    )
    check(model, *slow.exact_mle(table, [world.matching(A)]))


def test_offsets(world):
    matrices = world.draw(12, 2)
    parts = world.formula.split(" + ")
    formula = f"edges + offset({parts[1]}) + {parts[2]} + offset({parts[3]}, 0.3)"
    model = LogisticERGM(formula, offset_coef=0.5, random_state=0).fit(
        world.data(matrices)
    )
    seen, offset = list(map(world.matching, matrices)), world.table @ [0, 0.5, 0, 0.3]
    check(model, *slow.exact_mle(world.table[:, [0, 2]], seen, offset), free=[0, 2])
    assert model.coef_[[1, 3]].tolist() == [0.5, 0.3]
    assert model.aic_ == pytest.approx(4 - 2 * model.loglik_)


def test_no_triangles_gives_the_mle_among_triangle_free_graphs():
    graphs = slow.all_graphs(5, False)
    free = graphs[np.trace(graphs @ graphs @ graphs, axis1=1, axis2=2) == 0]
    chosen = free[[40, 150, 300]]
    with pytest.warns(UserWarning, match="triangle"):
        model = LogisticERGM("edges + triangle", random_state=0).fit(chosen)
    seen = [(free == A).all(axis=(1, 2)) for A in chosen]
    check(model, *slow.exact_mle(free.sum(axis=(1, 2))[:, None] / 2, seen), free=[0])
    assert model.coef_[1] == -np.inf


def test_curved_mle_is_the_exact_one():
    graphs = slow.all_graphs(6, False)
    shared = np.where(graphs == 1, graphs @ graphs, -1)
    counts = np.column_stack([(shared == k).sum(axis=(1, 2)) / 2 for k in range(5)])
    kinds, repeats = np.unique(counts, axis=0, return_counts=True)

    def log_chances(theta):
        weights = np.exp(theta[2]) * (1 - (1 - np.exp(-theta[2])) ** np.arange(5))
        natural = theta[0] + theta[1] * weights
        return counts @ natural - logsumexp(kinds @ natural, b=repeats)

    rng = np.random.default_rng(0)
    chosen = rng.choice(len(graphs), 60, p=np.exp(log_chances([-1.8, 0.8, 0.6])))
    exact = minimize(lambda theta: -log_chances(theta)[chosen].sum(), [-1, 0.5, 0.5])
    steps = 1e-5 * np.eye(3)
    scores = (
        np.array([log_chances(exact.x + h) - log_chances(exact.x - h) for h in steps])
        / 2e-5
    )
    information = 60 * scores * np.exp(log_chances(exact.x)) @ scores.T
    model = LogisticERGM("edges + gwesp(fixed=FALSE)", random_state=0).fit(
        graphs[chosen]
    )
    check(model, exact.x, np.sqrt(np.diag(np.linalg.inv(information))), -exact.fun)


def test_predictions_sum_over_unobserved_pairs(world):
    model = LogisticERGM(world.formula, "mple", random_state=0).fit(
        world.data(world.draw(12, 1))
    )
    (A,) = world.draw(1, 3, [(0, 1), (1, 2)])
    chances, pairs, expected = softmax(world.table @ model.coef_), [(0, 1), (0, 2)], []
    for i, j in pairs:
        rest = A.copy()
        rest[i, j] = np.nan
        rest[j, i] = rest[j, i] if world.directed else np.nan
        seen = world.matching(rest)
        expected.append(np.average(world.graphs[seen, i, j], weights=chances[seen]))
    found = model.predict_proba(Dyads(world.data([A])[0], pairs=pairs))[:, 1]
    np.testing.assert_allclose(found, expected, atol=0.04)


def test_autocorrelation_time_of_an_autoregression():
    noise = np.random.default_rng(0).normal(size=(4, 20_000, 1))
    draws = signal.lfilter([1], [1, -0.8], noise, axis=1)
    assert autocorrelation_times(draws)[0] == pytest.approx(9, rel=0.1)
    assert autocorrelation_times(noise + np.arange(4)[:, None, None])[0] > 1000
