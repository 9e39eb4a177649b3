"""Constrained and two-mode models against sums over every small graph."""

import copy
import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.special import expit, logit, softmax

from skgraphstat import Dyads, LogisticERGM, as_graph
from skgraphstat.ergm import statistics
from skgraphstat.ergm._constraints import as_constraints, constrain
from skgraphstat.ergm._model import BoundERGM
from skgraphstat.ergm._network import as_network
from skgraphstat.ergm.estimation import _design
from skgraphstat.ergm.estimation._fit import fit_model
from skgraphstat.ergm.estimation._mcmle import MCMLESettings
from skgraphstat.ergm.kernels import _adjacency
from skgraphstat.ergm.sampling._chains import TieSampler, proposer_for, start_chains
from skgraphstat.ergm.terms._base import as_terms
from tests.ergm import slow

KARATE = nx.karate_club_graph()
MODES = np.array([0, 1, 1, 0, 1, 0, 1])


class SmallSpace:
    """Every graph of one kind, and a model whose statistics tell most of them apart."""

    def __init__(self, kind):
        self.directed, self.modes = kind == "directed", None
        if kind == "two-mode":
            i, j = np.nonzero(MODES[:, None] < MODES)
            self.modes, self.graphs = MODES, np.zeros((2**12, 7, 7), dtype=int)
            states = list(itertools.product([0, 1], repeat=12))
            self.graphs[:, i, j] = self.graphs[:, j, i] = states
        else:
            self.graphs = slow.all_graphs(4 if self.directed else 6, self.directed)
        A, n, half = self.graphs, self.graphs.shape[1], 1 if self.directed else 0.5
        self.same = slow.group(n)[:, None] == slow.group(n)
        self.covariate = np.random.default_rng(0).normal(size=(n, n))
        self.covariate += 0 if self.directed else self.covariate.T.copy()
        paths = A @ A * (1 - np.eye(n))
        self.formula = 'edgecov("W") + nodematch("g") + '
        if kind == "two-mode":
            self.formula += "gwdsp(0.5, TRUE)"
            closure = np.exp(0.5) * (1 - (1 - np.exp(-0.5)) ** paths)
        else:
            self.formula += "gwesp(0.5, TRUE)"
            closure = np.exp(0.5) * (1 - (1 - np.exp(-0.5)) ** paths) * A
        parts = A * self.covariate, A * self.same, closure
        self.table = half * np.column_stack([x.sum(axis=(1, 2)) for x in parts])
        self.theta = np.array([0.3, 0.6, 0.4 if self.modes is None else -0.3])
        ties = {
            "directed": [(0, 1), (1, 2), (2, 0), (3, 0), (1, 3)],
            "undirected": [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (0, 3)],
            "two-mode": [(0, 1), (0, 2), (3, 2), (3, 4), (5, 6), (5, 1)],
        }[kind]
        self.start = np.zeros((n, n), dtype=int)
        self.start[tuple(np.transpose(ties))] = 1
        self.start |= 0 if self.directed else self.start.T

    def data(self, A):
        graph = slow.as_data(A, self.directed)
        return graph._replace(modes=self.modes, pair_data={"W": self.covariate})

    def allowed(self, constraints):
        """Apply each constraint's definition to every graph."""
        A, start = self.graphs, self.start
        sent, received = A.sum(axis=2), A.sum(axis=1)
        keeps_sent, keeps_received = sent == start.sum(1), received == start.sum(0)
        codes = slow.group(len(start))
        first_two = (codes[:, None] == 0) & (codes == 1)
        first_two |= False if self.directed else first_two.T
        rules = {
            "": lambda: np.ones((len(A), 1), dtype=bool),
            "edges": lambda: sent.sum(axis=1, keepdims=True) == start.sum(),
            "degrees": lambda: keeps_sent & keeps_received,
            "odegrees": lambda: keeps_sent,
            "idegrees": lambda: keeps_received,
            "b1degrees": lambda: keeps_sent[:, MODES == 0],
            "b2degrees": lambda: keeps_sent[:, MODES == 1],
            "bd(maxout=3)": lambda: sent <= 3,
            "bd(minout=1, maxout=3)": lambda: (sent >= 1) & (sent <= 3),
            "bd(maxin=2, minout=1)": lambda: (received <= 2) & (sent >= 1),
            'blockdiag("h")': lambda: (start == A)[:, half[:, None] != half],
            'blocks("g", levels2=2)': lambda: (start == A)[:, first_two],
            'blocks("g", levels2=4)': lambda: (start == A)[:, first_two],
        }
        half = np.arange(len(start)) < 4 - self.directed
        parts = constraints.split(" + ")
        return np.all([rules[part]().all(axis=1) for part in parts], axis=0)


SPACES = {}
CASES = [
    ("undirected", "edges"),
    ("undirected", "degrees"),
    ("undirected", "bd(minout=1, maxout=3)"),
    ("undirected", "edges + bd(maxout=3)"),
    ("undirected", 'blocks("g", levels2=2)'),
    ("undirected", 'blockdiag("h")'),
    ("undirected", 'edges + blockdiag("h")'),
    ("undirected", 'degrees + blocks("g", levels2=2)'),
    ("directed", "edges"),
    ("directed", "degrees"),
    ("directed", "odegrees"),
    ("directed", "idegrees"),
    ("directed", "bd(maxin=2, minout=1)"),
    ("directed", "odegrees + bd(maxin=2, minout=1)"),
    ("directed", 'blocks("g", levels2=4)'),
    ("directed", 'idegrees + blocks("g", levels2=4)'),
    ("directed", 'blockdiag("h")'),
    ("two-mode", ""),
    ("two-mode", "edges"),
    ("two-mode", "degrees"),
    ("two-mode", "b1degrees"),
    ("two-mode", "b2degrees"),
    ("two-mode", "bd(maxout=3)"),
]


def small_space(kind):
    if kind not in SPACES:
        SPACES[kind] = SmallSpace(kind)
    return SPACES[kind]


def with_halves(space, A):
    graph = space.data(A)
    nodes = graph.node_data.assign(h=np.arange(len(A)) < 4 - space.directed)
    return as_graph(graph, nodes=nodes)


def check_distribution(space, model, allowed):
    proposer = proposer_for(model)
    sampler = TieSampler.at(model, proposer, space.theta)
    (chain,) = start_chains(proposer.start, np.random.SeedSequence(0), 1)
    parts = []
    for _ in range(4):  # the state must survive between calls too
        chain, draws = sampler.advance(chain, 1000, 150)
        parts.append(draws)
    table, key = space.table[allowed], np.array([1, 0.1, 0.013]) * np.pi
    kinds, codes = np.unique((table @ key).round(8), return_inverse=True)
    values = np.concatenate(parts) @ key
    found = np.searchsorted(kinds, values - 2e-8)
    np.testing.assert_allclose(kinds[found], values, atol=1e-7)
    expected = len(values) * np.bincount(codes, softmax(table @ space.theta))
    bins = np.unique(expected.cumsum() // 20, return_inverse=True)[1]
    counts = np.bincount(bins[found], minlength=bins.max() + 1)
    assert len(counts) > 2
    assert stats.chisquare(counts, np.bincount(bins, expected)).pvalue > 1e-3


@pytest.mark.parametrize("bitsets", [True, False])
@pytest.mark.parametrize(("kind", "constraints"), CASES)
def test_sampler_draws_from_the_exact_distribution(
    kind, constraints, bitsets, monkeypatch
):
    monkeypatch.setattr(_adjacency, "MAX_BITSET_NODES", 100 * bitsets)
    space = small_space(kind)
    network = as_network(with_halves(space, space.start))
    model = BoundERGM.bind(as_terms(space.formula), network)
    model = constrain(model, as_constraints(constraints))
    check_distribution(space, model, space.allowed(constraints))


@pytest.mark.parametrize("kind", ["undirected", "directed", "two-mode"])
@pytest.mark.parametrize("method", ["without", "only"])
def test_pairs_can_be_fixed_or_freed_one_by_one(kind, method):
    space = small_space(kind)
    network = as_network(space.data(space.start))
    pairs = network.space.to_array()[::2]
    named = np.zeros_like(space.start, dtype=bool)
    named[tuple(pairs.T)] = True
    named |= False if space.directed else named.T
    allowed = (space.graphs == space.start)[:, named == (method == "without")].all(1)
    network = network.restricted(getattr(network.space, method)(pairs))
    assert 2**network.space.n_free == allowed.sum()
    check_distribution(space, BoundERGM.bind(as_terms(space.formula), network), allowed)

    seen = [(space.graphs[allowed] == space.start).all(axis=(1, 2))]
    theta, stderr, loglik = slow.exact_mle(space.table[allowed][:, :1], seen)
    options = "auto", 0, None, MCMLESettings(100, 9, 1, 0), np.random.SeedSequence(0)
    fit = fit_model(as_terms('edgecov("W")'), network, *options)
    assert fit.theta == pytest.approx(theta, abs=1e-3 * stderr[0])
    assert fit.estimate.loglik == pytest.approx(loglik)


@pytest.mark.parametrize(("kind", "constraints"), CASES)
def test_mle_is_the_exact_one(kind, constraints):
    space = small_space(kind)
    allowed = space.allowed(constraints)
    table, graphs = space.table[allowed][:, [0, 2]], space.graphs[allowed]
    formula = " + ".join(space.formula.split(" + ")[::2])
    if allowed.sum() < 30:  # too few graphs for two statistics
        table, formula = table[:, :1], 'edgecov("W")'
    index = abs(stats.zscore(table) - 0.4).max(axis=1).argmin()
    model = LogisticERGM(formula, constraints=constraints, random_state=0)
    model.fit(with_halves(space, graphs[index]))
    theta, stderr, loglik = slow.exact_mle(table, [np.arange(len(table)) == index])
    if model._result.model.network.space.is_dependent:
        loglik += np.log(len(table))
    assert model.converged_ and (abs(model.coef_ - theta) < 0.13 * stderr).all()
    np.testing.assert_allclose(model.stderr_, stderr, rtol=0.12)
    assert model.loglik_ == pytest.approx(loglik, abs=0.02 + 4 * model.loglik_error_)


@pytest.mark.parametrize("kind", ["undirected", "directed", "two-mode"])
def test_proposing_the_pairs_of_a_sparse_covariate_keeps_the_distribution(kind):
    space = copy.copy(small_space(kind))
    marked = space.covariate * (space.covariate > -0.3)
    np.fill_diagonal(marked, 0)
    half = 1 if space.directed else 0.5
    space.table = space.table.copy()
    space.table[:, 0] = half * (space.graphs * marked).sum(axis=(1, 2))
    space.covariate = sparse.csr_array(marked)
    model = BoundERGM.bind(as_terms(space.formula), as_network(space.data(space.start)))
    assert proposer_for(model).marking > 0
    check_distribution(space, model, slice(None))


def test_bounds_with_unobserved_pairs_give_the_exact_mle():
    space = small_space("undirected")
    allowed, A = space.allowed("bd(maxout=3)"), space.start.astype(float)
    A[1, 4] = A[4, 1] = A[0, 5] = A[5, 0] = A[1, 5] = A[5, 1] = np.nan
    seen = ((space.graphs[allowed] == A) | np.isnan(A)).all(axis=(1, 2))
    theta, stderr, loglik = slow.exact_mle(space.table[allowed][:, :2], [seen])
    formula = 'edgecov("W") + nodematch("g")'
    model = LogisticERGM(formula, constraints="bd(maxout=3)", random_state=0)
    assert (abs(model.fit(space.data(A)).coef_ - theta) < 0.13 * stderr).all()
    assert model.loglik_ == pytest.approx(loglik - np.log(seen.mean()), abs=0.15)


def test_two_mode_density_counts_only_the_pairs_between_the_modes():
    davis = nx.davis_southern_women_graph()
    model = LogisticERGM("edges", random_state=0).fit(davis)
    assert model.coef_[0] == pytest.approx(logit(89 / 252))
    assert model.bic_ - model.aic_ == pytest.approx(np.log(252) - 2)
    assert model.sample().bipartite
    sums = model.goodness_of_fit(5).groupby("statistic")[["observed", "mean"]].sum()
    np.testing.assert_allclose(
        sums.loc[["b1degree", "b2degree", "distance"]].T, [[18, 14, 496]] * 2
    )
    held_out = LogisticERGM().fit(Dyads(davis)[:200])
    assert expit(held_out.coef_[0]) == pytest.approx(Dyads(davis)[:200].ties.mean())


@pytest.mark.parametrize("kind", ["undirected", "directed", "two-mode"])
@pytest.mark.parametrize(
    "constraints", ["", 'blocks("g", levels2=1:2) + bd(maxout=3)', 'blockdiag("g")']
)
def test_counting_free_pairs_equals_listing_them(kind, constraints, monkeypatch):
    A = slow.random_matrix(400, 0.001, kind == "directed", 0)
    modes = np.arange(400) % 2 if kind == "two-mode" else None
    A *= 1 if modes is None else modes[:, None] != modes
    small = A.sum(axis=1) <= 3
    graph = slow.as_data(A * np.outer(small, small), kind == "directed")
    network = as_network(graph._replace(modes=modes))
    pairs = network.space.pairs
    fixed = pairs.unrank(np.random.default_rng(0).choice(len(pairs), 99, replace=False))
    network = network.restricted(network.space.without(fixed))
    model = BoundERGM.bind(as_terms("edges + twopath + triangle"), network)
    model = constrain(model, as_constraints(constraints))
    assert model.network.space.n_free == len(model.network.space.to_array())

    def tabulate():
        design = _design.build_design(model, network.edges)
        table = pd.DataFrame({"ties": design.ties, "pairs": design.pairs})
        return table.groupby(list(design.rows.T)).sum()

    counted = tabulate()
    monkeypatch.setattr(_design, "_FEW_PAIRS", np.inf)
    pd.testing.assert_frame_equal(counted, tabulate())


@pytest.mark.parametrize(
    ("constraints", "terms", "names"),
    [
        ("edges", "edges + gwesp(0.2, TRUE)", r"\['edges'\]"),
        ("degrees", 'kstar(2) + nodefactor("club") + nodematch("club")', "kstar2.*Off"),
        ('blocks("club", levels2=1)', 'edges + nodematch("club", diff=TRUE)', "Mr. Hi"),
    ],
)
def test_a_term_that_a_constraint_fixes_is_named(constraints, terms, names):
    model = LogisticERGM(terms, constraints=constraints, effective_size=50)
    with pytest.warns(UserWarning, match=f"constraints hold.*{names}"):
        model.set_params(random_state=0).fit(KARATE)
    assert ((model.coef_ == 0) == (model.stderr_ == 0)).all() and model.coef_.any()


def test_samples_and_goodness_of_fit_keep_the_degrees():
    model = LogisticERGM('nodematch("club")', constraints="degrees", random_state=0)
    fitted = model.fit(KARATE)
    degrees = [degree for _, degree in KARATE.degree]
    for draw in (fitted.sample(), fitted.sample(coef=[0], graph=KARATE)):
        assert draw.adjacency.sum(axis=1).tolist() == degrees
    table = fitted.goodness_of_fit(20)
    assert (table.loc["degree", "std"] == 0).all() and table.loc["esp", "std"].any()
    with pytest.raises(ValueError, match="nothing to predict"):
        fitted.predict(KARATE)


def test_predictions_keep_the_constraints():
    constraints = 'bd(maxout=17) + blocks("club", levels2=1)'
    model = LogisticERGM("edges", "mple", constraints=constraints).fit(KARATE)
    pairs = Dyads(KARATE, pairs=[(0, 1), (1, 4), (33, 24), (32, 24), (33, 32)])
    chance = expit(model.coef_[0])
    np.testing.assert_allclose(
        model.predict_proba(pairs)[:, 1], [1, 0, 0, *[chance] * 2]
    )
    # 35 ties are fixed among 136 pairs, and node 33 is too full for 16 more.
    assert chance == pytest.approx((78 - 35) / (561 - 136 - 16))


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ("bd(maxout=10)", r"nodes \[0, 32, 33\] are outside"),
        ("bd(maxin=20)", "minout and maxout"),
        ("bd(20)", "name the bound"),
        ("bd(maxout=c(20, 20))", "one for each of the 34 nodes"),
        ("odegrees", "need directions"),
        ("b1degrees", "two-mode"),
        ("degree", "degrees"),
        ('blockdiag("clubs")', "no node attribute"),
        ('blocks("club", levels2=TRUE)', "0 ties among 0 free pairs"),
    ],
)
def test_a_bad_constraint_is_named(constraints, message):
    with pytest.raises(ValueError, match=message):
        LogisticERGM("triangle", constraints=constraints).fit(KARATE)


def test_bounds_by_node_and_by_kind_come_from_variables():
    clubs = pd.get_dummies(as_graph(KARATE).node_data["club"])
    most = pd.DataFrame(nx.to_numpy_array(KARATE, weight=None) @ clubs.to_numpy(float))
    variables = {"clubs": clubs[::-1], "most": most[::-1]}  # aligned by label
    model = LogisticERGM(constraints="bd(clubs, maxout=most)", variables=variables)
    for draw in model.sample(3, coef=[1], graph=KARATE, random_state=0):
        counts = draw.adjacency @ clubs.to_numpy(float)
        assert (counts <= most).all(axis=None) and draw.n_edges > 60


def test_an_array_of_bounds_keeps_the_labels_of_the_fitted_nodes():
    most = np.array([degree + node % 2 for node, degree in KARATE.degree])
    model = LogisticERGM("edges", "mple", constraints="bd(maxout=most)")
    model.set_params(variables={"most": most}).fit(KARATE)
    most[:] = 0
    backwards = nx.empty_graph(range(33, -1, -1))
    backwards.add_edges_from(KARATE.edges)
    chances = model.predict_proba(Dyads(backwards, pairs=[(1, 33), (0, 33), (2, 4)]))
    np.testing.assert_allclose(chances[:, 1], [expit(model.coef_[0]), 0, 0])


@pytest.mark.parametrize(
    ("formula", "constraints", "targets"),
    [("edges + concurrent", None, [20, 30]), ("edges", "bd(maxout=1)", [60])],
)
def test_targets_that_no_graph_has_are_named(formula, constraints, targets):
    model = LogisticERGM(formula, constraints=constraints, random_state=0)
    with pytest.raises(ValueError, match=r"not reached.*target_stats"):
        model.fit(nx.empty_graph(100), target_stats=targets)


def test_spaces_that_cannot_be_fitted_are_named():
    with pytest.raises(ValueError, match=r"hold the statistics \['edges'\] constant"):
        LogisticERGM(constraints="edges").fit(KARATE)
    model = LogisticERGM("triangle", constraints="degrees")
    with pytest.raises(ValueError, match="no graph but the observed"):
        model.fit(nx.star_graph(5))
    with pytest.raises(ValueError, match="unobserved"):
        model.fit(Dyads(KARATE)[:500])
    with pytest.raises(ValueError, match="no pseudo-likelihood"):
        model.set_params(method="mple").fit(KARATE)
    with pytest.raises(ValueError, match="equal bounds"):
        model.set_params(constraints="bd(minout=2, maxout=2)").fit(nx.cycle_graph(9))


def test_targets_of_independent_terms_give_the_exact_fit():
    formula, empty = 'edges + nodematch("club")', nx.create_empty_copy(KARATE)
    observed = LogisticERGM(formula).fit(KARATE)
    model = LogisticERGM(formula, random_state=0)
    model.fit(empty, target_stats=statistics(KARATE, formula)[::-1])
    for name in ("coef_", "stderr_", "loglik_", "bic_"):
        np.testing.assert_allclose(getattr(model, name), getattr(observed, name))
    table = model.fit(empty, target_stats=[40.5, 30]).goodness_of_fit(200)
    np.testing.assert_allclose(table["mean"], table["observed"], atol=1.5)
    with pytest.warns(UserWarning, match="nodematch"):
        assert model.fit(empty, target_stats=[40, 0]).coef_[1] == -np.inf
    assert model.coef_[0] == pytest.approx(logit(40 / 289))
    for targets in ([40, 41], [600, 300]):
        with pytest.raises(ValueError, match="past what a graph"):
            model.fit(empty, target_stats=targets)
    with pytest.raises(ValueError, match="target_stats must hold"):
        model.fit(empty, target_stats=[40])


@pytest.mark.parametrize("constraints", ["", "bd(maxout=3)", "edges"])
def test_targets_of_dependent_terms_are_the_exact_means(constraints):
    space = small_space("undirected")
    table = space.table[space.allowed(constraints)]
    chances = softmax(table @ space.theta)
    targets, covariance = chances @ table, np.cov(table.T, aweights=chances, ddof=0)
    stderr = np.sqrt(np.diag(np.linalg.inv(covariance)))
    model = LogisticERGM(space.formula, constraints=constraints, random_state=0)
    model.fit(space.data(space.start * (constraints == "edges")), target_stats=targets)
    assert (abs(model.coef_ - space.theta) < 0.13 * stderr).all()
    np.testing.assert_allclose(model.stderr_, stderr, rtol=0.12)
    loglik = chances @ np.log(chances * (len(table) if constraints else 1))
    assert model.loglik_ == pytest.approx(loglik, abs=0.02 + 4 * model.loglik_error_)
