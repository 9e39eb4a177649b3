"""The temporal model against sums over every graph on a few nodes."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from skgraphstat import Dyads, TemporalERGM
from skgraphstat.ergm import statistics, transitions
from tests.ergm.slow import all_graphs, as_data, small_statistics
from tests.ergm.temporal.panels import OPERATORS, random_matrices

MODELS = {  # whether directed, and each operator's columns of small_statistics
    "separable": (False, {"Form": [0, 3], "Persist": [0, 1]}),
    "dissolution": (True, {"Form": [0, 2], "Diss": [0, 2]}),
    "joint": (True, {"Cross": [0, 2, 3], "Change": [0, 2]}),
    "independent": (False, {"Form": [0, 1], "Change": [0]}),
}
TERMS = "edges", 'nodematch("g")', "mutual", "gwesp(0.5, fixed=TRUE)"


class Enumeration:
    def __init__(self, name):
        self.directed, self.columns = MODELS[name]
        n = 4 if self.directed else 5
        self.graphs = all_graphs(n, self.directed)
        self.matrices = random_matrices(n, self.directed, 13, density=0.4, seed=1)
        self.waves = [as_data(A, self.directed) for A in self.matrices]
        self.formula = " + ".join(
            f"{operator}(~{' + '.join(TERMS[k] for k in columns)})"
            for operator, columns in self.columns.items()
        )

    def table(self, before, graphs):
        blocks = []
        for operator, columns in self.columns.items():
            combine, sign = OPERATORS[operator]
            values = small_statistics(combine(before, graphs), self.directed)
            blocks.append(sign * values[:, columns])
        return np.hstack(blocks)

    def mle(self, allowed=slice(None)):
        A = self.matrices
        tables = np.array([self.table(x, self.graphs[allowed]) for x in A[:-1]])
        observed = sum(map(self.table, A[:-1], np.array(A)[1:, None]))[0]

        def loss(theta):
            return logsumexp(tables @ theta, axis=1).sum() - observed @ theta

        theta = minimize(loss, np.zeros(len(observed))).x
        information = sum(
            np.cov(table.T, aweights=softmax(table @ theta), ddof=0) for table in tables
        )
        return theta, np.sqrt(np.diag(np.linalg.inv(information))), -loss(theta)


@pytest.mark.parametrize("name", MODELS)
def test_tiny_waves_are_fitted_exactly(name):
    exact = Enumeration(name)
    model = TemporalERGM(exact.formula).fit(exact.waves)
    found = model.coef_, model.stderr_, model.loglik_
    np.testing.assert_allclose(np.hstack(found), np.hstack(exact.mle()), atol=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_estimate_draws_and_forecast(name, chains):
    exact = Enumeration(name)
    theta, stderr, loglik = exact.mle()
    model = TemporalERGM(exact.formula, effective_size=4000, random_state=0)
    model.fit(exact.waves)
    assert (model.method_ == "exact") == (name == "independent")
    assert (abs(model.coef_ - theta) < 0.06 * stderr).all()
    np.testing.assert_allclose(model.stderr_, stderr, rtol=0.05)
    assert abs(model.loglik_ - loglik) < 4 * model.loglik_error_ + 1e-6

    table = exact.table(exact.matrices[-1], exact.graphs)
    chances = softmax(table @ model.coef_)
    draws = np.array([draw.adjacency.toarray() for draw in model.sample(1500)], int)
    drawn = exact.table(exact.matrices[-1], draws)
    gaps = drawn.mean(axis=0) - chances @ table
    assert (abs(gaps) <= 4 * drawn.std(axis=0) / np.sqrt(len(draws))).all()

    margins = np.tensordot(chances, exact.graphs, 1)[*Dyads(exact.waves[-1]).pairs.T]
    np.testing.assert_allclose(
        model.predict_proba(exact.waves)[:, 1], margins, atol=0.02
    )


def test_estimate_under_a_bound_on_degrees():
    exact = Enumeration("dissolution")
    for A in exact.matrices:
        A[A.cumsum(axis=1) > 2] = 0
    theta, stderr, _ = exact.mle((exact.graphs.sum(axis=2) <= 2).all(axis=1))
    waves = [as_data(A, True) for A in exact.matrices]
    model = TemporalERGM(exact.formula, constraints="bd(maxout=2)", random_state=0)
    assert (abs(model.fit(waves).coef_ - theta) < 0.12 * stderr).all()
    assert max(draw.adjacency.sum(axis=1).max() for draw in model.sample(50)) == 2


def test_sparse_waves_turn_over_at_the_given_rates():
    empty = as_data(np.zeros((600, 600)), False)
    model = TemporalERGM(random_state=0)
    first = model.sample(coef=[-5, 0], graph=empty)
    draws = model.sample(40, coef=[-7, 1], graph=first)
    steps = [transitions([first, draw]) for draw in draws]
    counts = statistics(steps, "Form(~edges) + Persist(~edges)", each=True)
    counts.iloc[:, 0] -= first.n_edges
    chances = 1 / (1 + np.exp([7, -1]))
    means = chances * [600 * 599 / 2 - first.n_edges, first.n_edges]
    spreads = np.sqrt(means * (1 - chances))
    assert (abs(counts.mean() - means) < 4 * spreads / np.sqrt(40)).all()
    np.testing.assert_allclose(counts.std(), spreads, rtol=0.4)
