"""The exact MLE of several tiny graphs, against plain sums over their matrices."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax

from skgraphstat import LogisticERGM
from skgraphstat.ergm.estimation import _enumeration
from tests.ergm import slow
from tests.ergm.temporal.panels import households


def draw(sizes, directed, seed=0):
    return [
        slow.random_matrix(n, 0.5, directed, (seed, k)) for k, n in enumerate(sizes)
    ]


def assert_is_the_mle(model, matrices, directed, free=slice(None), allowed=None):
    """At the MLE, the expected statistics equal the observed ones."""
    loglik = score = information = 0
    for A in matrices:
        graphs = slow.all_graphs(len(A), directed)
        graphs = graphs if allowed is None else graphs[allowed(graphs, A)]
        gaps = slow.small_statistics(graphs, directed)
        gaps -= slow.small_statistics(A[None], directed)
        logs = gaps @ model.coef_.clip(-1e6, 1e6)
        loglik, score = loglik - logsumexp(logs), score + softmax(logs) @ gaps[:, free]
        information += np.cov(gaps[:, free].T, aweights=softmax(logs), ddof=0)
    assert model.method_ == "exact" and not model.mc_error_.any()
    np.testing.assert_allclose(score, 0, atol=1e-4)
    covariance = model.covariance_[free][:, free]
    np.testing.assert_allclose(covariance, np.linalg.inv(information), atol=1e-5)
    assert model.loglik_ == pytest.approx(loglik, abs=1e-4)


def fit(formula, matrices, directed=False, **options):
    graphs = [slow.as_data(A, directed) for A in matrices]
    return LogisticERGM(formula, **options).fit(graphs)


@settings(max_examples=3)
@given(st.booleans(), st.integers(0, 100))
def test_graphs_of_mixed_sizes(directed, seed):
    matrices = draw([2, 3, 4, 4 if directed else 5] * 4, directed, seed)
    model = fit(slow.small_formula(directed), matrices, directed)
    assert_is_the_mle(model, matrices, directed)


def test_states_are_visited_in_batches(monkeypatch):
    monkeypatch.setattr(_enumeration, "_BATCH", 100)
    matrices = draw([5] * 6, False)
    assert_is_the_mle(fit(slow.small_formula(False), matrices), matrices, False)


def test_offsets_and_fixed_pairs():
    matrices, across = draw([5] * 12, False), slow.group(5)[:, None] != slow.group(5)
    formula = slow.small_formula(False).replace("kstar(2)", "offset(kstar(2), 0.3)")
    assert_is_the_mle(fit(formula, matrices), matrices, False, [0, 1, 3])

    def allowed(graphs, A):
        return (graphs == A)[:, across].all(axis=1)

    formula = formula.replace('nodematch("g")', 'offset(nodematch("g"), 0)')
    model = fit(formula, matrices, constraints='blockdiag("g")')
    assert_is_the_mle(model, matrices, False, [0, 3], allowed)


def test_an_extreme_statistic_has_an_infinite_coefficient():
    matrices = [np.triu(A) for A in draw([4] * 12, True)]  # no tie is returned
    with pytest.warns(UserWarning, match="mutual"):
        model = fit(slow.small_formula(True), matrices, True)
    assert model.coef_[2] == -np.inf
    assert_is_the_mle(model, matrices, True, [0, 1, 3])


@pytest.mark.parametrize("closure", ["triangle", "gwesp(0.3, fixed=TRUE)"])
def test_graphs_that_are_all_empty_or_complete_have_no_estimate(closure):
    graphs = [nx.complete_graph(5), nx.empty_graph(5)] * 3
    with pytest.raises(ValueError, match="No finite estimate"):
        LogisticERGM(f"edges + kstar(2) + {closure}").fit(graphs)


def test_households_agree_with_ergm_multi(shared_data):
    """R's fit has a Monte Carlo error of 0.03 standard errors, and 0.43 in loglik."""
    formula = "N(~edges + kstar(2) + triangle, ~log(n))"
    model = LogisticERGM(formula).fit(households(shared_data))
    coef = np.array([5.3656, -3.1933, -2.0617, 0.9352, 6.5744, -2.6274])
    stderr = np.array([0.9969, 0.8212, 0.7156, 0.4099, 1.6564, 1.0092])
    assert (abs(model.coef_ - coef) < 0.1 * stderr).all()
    np.testing.assert_allclose(model.stderr_, stderr, rtol=0.05)
    assert model.loglik_ == pytest.approx(-429.75, abs=1)
