"""The kernels and the search, against the formulas written out in full."""

import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import entr, softmax
from sklearn.metrics import adjusted_rand_score

from skgraphstat import as_graph
from skgraphstat._runtime import _chunks, kernel_rng
from skgraphstat.graph._csr import CSR
from skgraphstat.sbm.inference._belief_propagation import TiedPairs, belief_propagation
from skgraphstat.sbm.inference._mean_field import _pool_rivals, variational_em
from skgraphstat.sbm.inference._memberships import EMStopping
from skgraphstat.sbm.likelihoods._distributions import DISTRIBUTIONS
from skgraphstat.sbm.likelihoods._graph import SBMGraph
from skgraphstat.sbm.likelihoods._scores import BERNOULLI
from skgraphstat.sbm.search._bisection import contrast
from skgraphstat.sbm.search._embedding import embed
from skgraphstat.sbm.search._icl_search import ICLSearch
from skgraphstat.sbm.search._limits import BlockLimits
from skgraphstat.sbm.search._local_search import SearchPatience
from skgraphstat.sbm.search._partition import Partition
from tests.sbm import reference
from tests.sbm.planted import communities, weighted

SEEDS = st.integers(0, 2**32)
every_model = pytest.mark.parametrize(
    ("directed", "distribution", "degree_corrected"),
    list(itertools.product([False, True], ["bernoulli", "poisson"], [False, True])),
)


def random_case(seed, directed, distribution, degree_corrected, n_nodes=16):
    rng = np.random.default_rng(seed)
    poisson = distribution == "poisson"
    ties, _ = communities(
        n_nodes, 2, rng.uniform(1, 9), 0.7, seed, directed=directed, poisson=poisson
    )
    graph = as_graph(ties, directed=directed)
    network = SBMGraph.from_graph(graph, distribution, degree_corrected)
    labels = rng.permutation(n_nodes) % rng.integers(2, 6)
    return ties.toarray(), Partition(network, labels), rng


@every_model
@given(seed=SEEDS)
def test_every_operation_keeps_the_icl_exact(
    seed, directed, distribution, degree_corrected
):
    ties, partition, rng = random_case(seed, directed, distribution, degree_corrected)

    def icl(labels):
        return reference.icl(
            ties, labels.astype(int), distribution, degree_corrected, directed
        )

    assert partition.score == pytest.approx(icl(partition.labels))
    split = partition.split(partition.members(0)[1:])
    assert split.score == pytest.approx(icl(split.labels))
    merges = [
        icl(np.unique(np.where(split.labels == a, b, split.labels), False, True)[1])
        for a, b in itertools.combinations(range(split.n_blocks), 2)
    ]
    for rank in (0, 1):
        assert split.merged_best(rank).score == pytest.approx(sorted(merges)[-1 - rank])
    for temperature in (2.0, 0.0):
        gain = split.sweep(np.arange(len(ties)), kernel_rng(rng), temperature)
        assert split.score == pytest.approx(icl(split.labels))
        assert np.bincount(split.labels, minlength=split.n_blocks).all()
    assert gain >= 0


@pytest.mark.parametrize("kind", ["undirected", "directed", "two-mode"])
@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
@given(seed=SEEDS, corrected=st.booleans())
def test_the_icl_is_exact_with_weights_modes_and_unobserved_pairs(
    kind, distribution, seed, corrected
):
    rng, directed = np.random.default_rng(seed), kind == "directed"
    corrected &= DISTRIBUTIONS[distribution].correctable
    ties, _ = weighted(distribution, [10, 10], 1, seed, directed=directed)
    hidden = np.triu(rng.random(ties.shape) < 0.1, 1)
    ties[hidden if directed else hidden | hidden.T] = np.nan
    graph, labels = as_graph(ties, directed=directed), np.arange(20) // 5
    if kind == "two-mode":
        graph = as_graph(ties[:10, 10:], bipartite=True)
        ties[:10, :10] = ties[10:, 10:] = 0

    def check(partition):
        options = distribution, corrected, directed, graph.modes
        expected = reference.icl(ties, partition.labels.astype(int), *options)
        assert partition.score == pytest.approx(expected, abs=2e-3)

    partition = Partition(SBMGraph.from_graph(graph, distribution, corrected), labels)
    check(partition)
    partition = partition.split(partition.members(3)[2:])
    partition.sweep(np.arange(20), kernel_rng(rng), 2.0)
    check(partition)
    check(partition.merged_best())
    fit = variational_em(partition, EMStopping(5, 0), anchored=True)
    assert np.diff(fit.history).min() > -1e-3


@pytest.mark.parametrize("n_sides", [1, 2])
def test_bisection_finds_each_blocks_leading_singular_vector(n_sides):
    rng, blocks = np.random.default_rng(0), np.repeat(np.arange(3), [6, 1, 9])
    halves = np.outer(rng.random(n_sides * 20) < 0.5, rng.random(20) < 0.5)
    ties = rng.poisson(0.3 + 3 * halves) / 10
    rows = rng.permutation(20)[:16] + 20 * np.arange(n_sides)[:, None]
    expected, scales = rng.random(rows.shape), rng.random(20) * (np.arange(20) > 3)
    matrix = CSR.from_scipy(sparse.csr_array(ties))
    scores = contrast(matrix, rows, blocks, expected, scales, rng, n_steps=40)
    for members in (blocks == 0, blocks == 2):
        residuals = []
        for own, along in zip(rows[:, members], expected[:, members], strict=True):
            scaled = ties[own] * scales
            residuals.append(scaled - np.outer(along, along @ scaled) / (along @ along))
        leading = np.linalg.svd(np.hstack(residuals))[0][:, 0]
        cosine = leading @ scores[members] / np.linalg.norm(scores[members])
        assert abs(cosine) == pytest.approx(1, abs=1e-4)


def test_crossing_restarts_takes_the_better_part_of_each():
    graph, cliques = as_graph(nx.caveman_graph(6, 10)), np.arange(60) // 10
    network = SBMGraph.from_graph(graph, "bernoulli", False)
    search = ICLSearch(network, BlockLimits(1, 60), np.random.SeedSequence(0))
    search.patience = SearchPatience(0, 0, 0, 0)  # Exploring would also find them.
    first, second = np.maximum(cliques - 1, 0), np.minimum(cliques, 3)
    search.combine([[first, first], [second, second]])
    assert adjusted_rand_score(cliques, search.best().labels) == 1


def test_the_best_merge_is_found_among_hundreds_of_blocks():
    labels = np.arange(1200) // 6
    labels[:3] = 200
    network = SBMGraph.from_graph(
        as_graph(nx.caveman_graph(200, 6)), "bernoulli", False
    )
    merged = Partition(network, labels).merged_best()
    np.testing.assert_array_equal(merged.labels, np.arange(1200) // 6)


@every_model
@given(seed=SEEDS, anchored=st.booleans())
def test_the_bound_is_the_textbook_one_and_never_falls(
    seed, anchored, directed, distribution, degree_corrected
):
    ties, start, _ = random_case(seed, directed, distribution, degree_corrected)
    fit = variational_em(start, EMStopping(30, 0), anchored=anchored)
    assert np.diff(fit.history).min() > -1e-7
    if anchored:
        np.testing.assert_array_equal(fit.memberships.argmax(axis=1), start.labels)

    tau = fit.memberships
    rates, exposure = reference.expected_ties(ties, tau, degree_corrected)
    most = 1 - 1e-15 if start.law.family == BERNOULLI else np.inf
    bound = entr(tau).sum() - len(ties) * entr(tau.mean(axis=0)).sum()
    for (k, m), rate in np.ndenumerate(np.clip(rates, 1e-300, most)):
        terms = reference.log_pmf(ties, rate * exposure, distribution, degree_corrected)
        bound += tau[:, k] @ terms @ tau[:, m] / (1 if directed else 2)
    assert fit.log_likelihood == pytest.approx(bound, abs=1e-6)


@given(seed=SEEDS)
def test_pooling_is_the_best_distribution_that_keeps_the_label(seed):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=4)
    pooled = scores.copy()
    _pool_rivals(pooled, 0)
    rivals = rng.dirichlet(np.ones(4), 5000)
    rivals = np.vstack([softmax(pooled), rivals[rivals.argmax(axis=1) == 0]])
    assert pooled.argmax() == 0
    assert (rivals @ scores + entr(rivals).sum(axis=1)).argmax() == 0


@every_model
def test_bethe_likelihood_of_one_block_is_the_exact_one(
    directed, distribution, degree_corrected
):
    _, start, _ = random_case(0, directed, distribution, degree_corrected)
    network = start.network
    single = Partition(network, np.zeros(network.n_nodes))
    pairs = TiedPairs.from_network(network)
    fit = belief_propagation(single, pairs, EMStopping(20, 1e-9), -np.inf)
    assert fit.log_likelihood == pytest.approx(single.score + network.penalty((1,)))


@every_model
def test_bethe_likelihood_of_certain_blocks_is_the_complete_one(
    directed, distribution, degree_corrected
):
    options = {"directed": directed, "poisson": distribution == "poisson"}
    ties, blocks = communities(120, 3, 30, 0.9, 0, **options)
    network = SBMGraph.from_graph(as_graph(ties), distribution, degree_corrected)
    start = Partition(network, blocks)
    pairs = TiedPairs.from_network(network)
    fit = belief_propagation(start, pairs, EMStopping(50, 1e-9), -np.inf)
    assert fit.log_likelihood == pytest.approx(
        start.score + network.penalty((3,)), abs=1e-3
    )


@pytest.mark.parametrize("inside", [0.7, 0.02])
def test_embedding_counts_the_negative_eigenvalues_of_the_bethe_hessian(inside):
    ties, _ = communities(450, 3, 20, inside, 0)
    degrees = ties.sum(axis=1)
    r = np.sqrt(degrees @ degrees / degrees.sum() - 1)
    hessians = [np.diag(degrees + r**2 - 1) - s * ties.toarray() for s in (r, -r)]
    network = SBMGraph.from_graph(as_graph(ties), "bernoulli", False)
    [embedding] = embed(network, np.random.default_rng(0))
    assert embedding.n_informative == (np.linalg.eigvalsh(hessians) < 0).sum() == 3


def test_cutting_a_pass_into_calls_does_not_change_it(monkeypatch):
    _, start, _ = random_case(1, True, "poisson", True)
    pairs, stopping = TiedPairs.from_network(start.network), EMStopping(5, 0)

    def run():
        return (
            variational_em(start, stopping, anchored=False).history
            + belief_propagation(start, pairs, stopping, -np.inf).history
        )

    whole = run()
    monkeypatch.setattr(_chunks, "WORK_PER_CALL", 100)
    assert run() == pytest.approx(whole)
