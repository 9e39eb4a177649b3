"""Fits against R's, and the ways in which a fit can fail."""

import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from skgraphstat import ChangeStatistics, Dyads, LogisticERGM, as_graph
from skgraphstat.ergm import (
    DegeneracyError,
    edgecov,
    edges,
    offset,
    statistics,
)
from skgraphstat.ergm._model import BoundERGM
from skgraphstat.ergm._network import as_network
from skgraphstat.ergm.estimation import _design, _mple
from skgraphstat.ergm.kernels._change import scan_pairs
from skgraphstat.ergm.kernels._metropolis import run_chain
from skgraphstat.ergm.sampling._chains import proposer_for
from skgraphstat.ergm.terms._base import as_terms
from tests.ergm import slow
from tests.ergm.reference import R, misses, prepare

KARATE = nx.karate_club_graph()
CLOSURE = 'edges + nodematch("club") + gwesp(0.25, fixed=TRUE)'


@pytest.mark.parametrize("case", R["mple"], ids=lambda case: case["dataset"])
def test_mple_equals_rs(load_on_demand, case):
    model = LogisticERGM(case["formula"], "mple").fit(
        prepare(load_on_demand, case["dataset"])
    )
    assert list(model.term_names_) == case["names"]
    np.testing.assert_allclose(model.coef_, case["coef_tight"], rtol=0, atol=1e-8)
    assert model.pseudo_loglik_ == pytest.approx(case["log_pseudolikelihood"])
    assert not hasattr(model, "loglik_") and not hasattr(model, "aic_")


@pytest.mark.parametrize("case", R["exact"], ids=lambda case: case["dataset"])
def test_exact_mle_equals_rs(load_on_demand, case):
    graph = prepare(load_on_demand, case["dataset"], case["missing"])
    model = LogisticERGM(case["formula"]).fit(graph)
    assert (model.method_, list(model.term_names_)) == ("exact", case["names"])
    np.testing.assert_allclose(model.coef_, case["coef_tight"], rtol=0, atol=1e-8)
    np.testing.assert_allclose(model.stderr_, case["se_tight"], rtol=1e-5)
    found = model.loglik_, model.aic_, model.bic_
    np.testing.assert_allclose(found, [case[key] for key in ("loglik", "aic", "bic")])


@pytest.mark.parametrize("case", R["monte_carlo"], ids=lambda case: case["name"])
def test_monte_carlo_mle_agrees_with_rs(load_on_demand, case):
    graph = prepare(load_on_demand, case["dataset"], case["missing"])
    size = 300 if "magnolia" in case["name"] else 1000  # to keep the suite quick
    model = LogisticERGM(case["formula"], effective_size=size, random_state=0).fit(
        graph
    )
    assert model.converged_ and list(model.term_names_) == case["names"]
    assert max(misses(model, case).values()) < 1
    assert (model.mc_error_ <= model.stderr_ / model.effective_size**0.5).all()
    assert (model.diagnostics()["r_hat"] < 1.05).all()


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    "terms",
    [
        'nodemix("g")',
        'nodematch("g") + gwesp(0.5, TRUE) + twopath + isolates',
        'triangle("g") + gwnsp(0.5, TRUE, type="OSP") + dsp(0:1, type="RTP")',
    ],
)
def test_counting_far_pairs_equals_listing_them(terms, directed, monkeypatch):
    graphs = []
    for n in (240, 150):
        A = slow.random_matrix(n, 0.5 / n if directed else 1.2 / n, directed, n).astype(
            float
        )
        A[0, 1:12] = A[1:12, 0] = 1
        A[20, 30:40] = A[30:40, 20] = np.nan
        covariate = sparse.csr_array(slow.random_matrix(n, 0.01, directed, 1) * 0.5)
        graphs.append(slow.as_data(A, directed)._replace(pair_data={"S": covariate}))
    network = as_network(graphs)
    model = BoundERGM.bind(as_terms(f"edges + edgecov(S) + {terms}"), network)

    def tabulate():
        design = _design.build_design(model, network.edges)
        table = pd.DataFrame({"ties": design.ties, "pairs": design.pairs})
        return table.groupby(list(design.rows.round(9).T + 0.0)).sum()

    monkeypatch.setattr(_design, "_BATCH_ENTRIES", 30_000)
    visits = []
    visit = _design._PairCensus.visit
    monkeypatch.setattr(
        _design._PairCensus, "visit", lambda *a: visits.append(1) or visit(*a)
    )
    counted = tabulate()
    assert visits and counted["pairs"].sum() == network.n_observed
    monkeypatch.setattr(_design, "_FEW_PAIRS", np.inf)
    pd.testing.assert_frame_equal(counted, tabulate())


def test_ridge_equals_scikit_learns():
    rows = ChangeStatistics(CLOSURE).fit_transform(KARATE)[:, 1:]
    expected = LogisticRegression(C=0.2, tol=1e-10).fit(rows, Dyads(KARATE).ties)
    model = LogisticERGM(CLOSURE, "mple", alpha=5).fit(KARATE)
    np.testing.assert_allclose(
        model.coef_, [*expected.intercept_, *expected.coef_[0]], atol=1e-5
    )


def test_curved_mple_is_the_best_fixed_decay(shared_graph):
    graph = shared_graph("lazega")
    curved = LogisticERGM("edges + gwesp(fixed=FALSE)", "mple").fit(graph)
    below, best, above = (
        LogisticERGM(f"edges + gwesp({curved.coef_[2] + step}, TRUE)", "mple").fit(
            graph
        )
        for step in (-1e-3, 0, 1e-3)
    )
    np.testing.assert_allclose(curved.coef_[:2], best.coef_)
    assert best.pseudo_loglik_ > max(below.pseudo_loglik_, above.pseudo_loglik_)


@pytest.mark.parametrize("ties", [10**6, 35_000], ids=["small", "as if large"])
def test_sandwich_equals_the_closed_form(shared_graph, ties, monkeypatch):
    monkeypatch.setattr(_mple, "_SANDWICH_TIES", ties)
    # The MPLE is the MLE here, with errors from the dyad census. The naive one is 0.29.
    model = LogisticERGM("edges + mutual", "mple", random_state=0)
    model.fit(prepare(shared_graph, "sampson"))
    np.testing.assert_allclose(model.stderr_, [0.2049, 0.4141], rtol=0.1)


def test_degeneracy_is_named(shared_graph):
    graph = shared_graph("faux_mesa_high")
    with pytest.raises(DegeneracyError, match=r"triangle.*gwesp"):
        LogisticERGM("edges + triangle", random_state=0).fit(graph)
    model = LogisticERGM("edges + triangle", "mple", random_state=0).fit(graph)
    with pytest.warns(UserWarning, match="no valid standard errors.*triangle"):
        assert model.summary()["pvalue"].isna().all()


def test_separated_levels_are_infinite_as_in_r(shared_graph):
    (case,), graph = R["separation"], shared_graph("faux_mesa_high")
    with pytest.warns(UserWarning, match=r"Race\.Black.*Race\.Other"):
        model = LogisticERGM(case["formula"]).fit(graph)
    np.testing.assert_allclose(model.coef_, np.array(case["coef"], float), atol=1e-4)
    np.testing.assert_allclose(model.stderr_, case["se"], atol=1e-3)
    np.testing.assert_allclose([model.aic_, model.bic_], [case["aic"], case["bic"]])
    assert np.isfinite(model.score(graph))
    draw = model.sample(random_state=0)
    assert statistics(draw, case["formula"])["nodematch.Race.Black"] == 0


@pytest.mark.parametrize(
    ("graph", "formula", "names"),
    [
        (
            nx.disjoint_union(nx.complete_graph(4), nx.complete_graph(4)),
            "edges + nodemix('g')",
            None,
        ),
        (nx.karate_club_graph().to_directed(), "edges + mutual", "edges.*mutual"),
    ],
)
def test_a_separating_combination_is_named(graph, formula, names):
    nx.set_node_attributes(graph, {node: node < 4 for node in graph}, "g")
    graph.add_edge(0, 5)
    for method in ("auto", "mple"):
        with pytest.raises(ValueError, match=f"No finite estimate.*{names or 'edges'}"):
            LogisticERGM(formula, method, random_state=0).fit(graph)
    assert np.isfinite(LogisticERGM(formula, "mple", alpha=1).fit(graph).coef_).all()


@pytest.mark.parametrize("method", ["auto", "mple"])
@pytest.mark.parametrize(
    ("terms", "names"),
    [
        (
            'nodefactor("club", levels=TRUE)',
            "'edges', 'nodefactor.club.Mr. Hi', 'nodef",
        ),
        (
            "triangle + altkstar(2, TRUE) + gwdegree(log(2), TRUE)",
            "'edges', 'altkstar.2', 'gwdeg",
        ),
    ],
)
def test_collinear_terms_are_named(terms, names, method):
    with pytest.raises(ValueError, match=f"{names}.*collinear"):
        LogisticERGM(f"edges + {terms}", method).fit(KARATE)


@pytest.mark.parametrize("extra", ["", "+ gwesp(0.25, TRUE)"])
@pytest.mark.parametrize(("scale", "shift"), [(1e6, 0), (1e-9, 0), (1, 1e6)])
def test_units_of_a_covariate_do_not_matter(extra, scale, shift):
    x = np.random.default_rng(0).normal(size=34)
    plain, moved = (
        LogisticERGM(f"edges + nodecov('x') {extra}", random_state=0).fit(
            as_graph(KARATE, nodes=pd.DataFrame({"x": values}))
        )
        for values in (x, x * scale + shift)
    )
    tolerance = 0.15 if extra else 1e-6
    assert abs(moved.coef_[1] * scale - plain.coef_[1]) < tolerance * plain.stderr_[1]
    assert moved.stderr_[1] * scale == pytest.approx(plain.stderr_[1], rel=tolerance)
    assert moved.loglik_ == pytest.approx(plain.loglik_, abs=4 * tolerance)


def test_an_unconverged_fit_does_not_pass_for_a_result(shared_graph):
    model = LogisticERGM(
        "edges + gwesp(0.25, TRUE) + gwdsp(0.25, TRUE)", max_iter=1, random_state=0
    )
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model.fit(shared_graph("kapferer"))
    assert not model.converged_ and np.isnan([model.loglik_, model.aic_]).all()
    with pytest.warns(ConvergenceWarning):
        assert model.summary()[["stderr", "pvalue"]].isna().all(axis=None)


def test_an_infinite_offset_rules_pairs_out():
    barred = np.zeros((34, 34))
    barred[:4, 23:27] = barred[23:27, :4] = 1
    model = LogisticERGM(edges() + offset(edgecov(barred), -np.inf)).fit(KARATE)
    assert model.coef_[0] == pytest.approx(np.log(78 / (561 - 16 - 78)))
    with pytest.raises(ValueError, match="impossible"):
        LogisticERGM("edges + offset(triangle)", offset_coef=-np.inf).fit(KARATE)
    with pytest.raises(ValueError, match=r"offset_coef.*offset\(triangle\)"):
        LogisticERGM("edges + offset(triangle)").fit(KARATE)


@pytest.mark.parametrize(
    "G", [nx.empty_graph(5), nx.empty_graph(1), nx.complete_graph(5)]
)
def test_a_graph_with_nothing_to_explain_is_named(G):
    with pytest.raises(ValueError, match=r"The graph has \d+ ties"):
        LogisticERGM().fit(G)


def test_a_new_formula_compiles_nothing():
    for formula in (CLOSURE, "edges + degree(2) + offset(gwnsp(1, TRUE), 0.01)"):
        LogisticERGM(formula, effective_size=50).fit(KARATE).goodness_of_fit(2)
    # Constraints have one more signature. With None, their tests are not compiled.
    limits = [str(signature[3]) for signature in run_chain.signatures]
    assert len(scan_pairs.signatures) == limits.count("none") == 1 and len(limits) <= 2


def test_a_job_past_the_limit_is_refused():
    n = 100_000
    graph = as_graph(sparse.eye_array(n, k=1), nodes=pd.DataFrame({"x": np.arange(n)}))
    with pytest.raises(ValueError, match=r"past the limit.*round"):
        LogisticERGM("edges + absdiff('x')").fit(graph)
    assert LogisticERGM().fit(graph).coef_[0] == pytest.approx(-np.log(n - 1))


@given(
    sizes=st.lists(st.integers(1, 9), min_size=1, max_size=2),
    density=st.floats(0, 1),
    hidden=st.sampled_from([0, 0, 0.2]),
    directed=st.booleans(),
    method=st.sampled_from(["auto", "mple"]),
    seed=st.integers(0, 10**6),
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_odd_fits_end_in_a_result_or_a_named_fault(
    sizes, density, hidden, directed, method, seed
):
    graphs = []
    for n in sizes:
        A = slow.random_matrix(n, density, directed, seed).astype(float)
        A[slow.random_matrix(n, hidden, directed, seed + 1) == 1] = np.nan
        graphs.append(slow.as_data(A, directed))
    terms = [*slow.definitions(np.zeros((4, 4)), directed), "gwesp()", "gwdsp()"]
    formula = " + ".join(
        ["edges", *np.random.default_rng(seed).choice(terms, 1 + seed % 2)]
    )
    model = LogisticERGM(formula, method, effective_size=50, max_iter=8, random_state=0)
    try:
        model.fit(graphs)
    except ValueError as error:
        known = "The (graph|statistics|model is)|No (finite|tie)|In the term|None of"
        assert re.match(known, str(error))
        return
    assert not np.isnan(model.coef_).any() and np.isfinite(model.score(graphs))
    if model.converged_ and method == "auto":
        assert np.isfinite([*model.stderr_, model.loglik_]).all()


def test_several_graphs_with_weak_dependence_are_not_called_degenerate():
    graphs = [nx.gnp_random_graph(15, 0.3, seed=seed, directed=True) for seed in (0, 9)]
    assert LogisticERGM("edges + mutual", random_state=0).fit(graphs).converged_


def test_a_graph_with_few_triangles_gets_few_proposals_that_close_one():
    def closing(graph):
        model = BoundERGM.bind(as_terms("edges + triangle"), as_network(graph))
        return proposer_for(model, like_observed=True).closing

    ring = nx.cycle_graph(60)
    assert closing(ring) == 0.02
    ring.add_edge(0, 2)
    assert closing(ring) == pytest.approx(0.02 + 2 * 3 / 61)
    assert closing(nx.karate_club_graph()) == 0.4
