import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_val_score

from skgraphstat import Dyads, LogisticERGM, TemporalERGM, as_graph
from skgraphstat.ergm import statistics, transitions
from tests.common import EstimatorChecks
from tests.ergm.slow import as_data
from tests.ergm.temporal.panels import random_matrices, random_waves

CLOSURE = "Form(~edges + gwesp(0.25, fixed=TRUE)) + Persist(~edges)"


class TestTemporalERGM(EstimatorChecks):
    estimator = TemporalERGM(CLOSURE, effective_size=50, random_state=0)
    attributes = ("coef_", "stderr_", "loglik_")
    methods = ("predict_proba",)
    grid = {"formula": [CLOSURE, "Cross(~edges)"]}  # noqa: RUF012
    cv = TimeSeriesSplit(2)

    def data(self):
        matrices = random_matrices(12, False, 2, density=0.25)
        return [nx.from_numpy_array(A, edge_attr=None) for A in matrices], None

    def cv_data(self):
        return transitions(random_waves(12, False, count=4, density=0.25)), None


def labelled(A, names):
    return pd.DataFrame(A, list(names), list(names))


def test_nodes_join_leave_and_change_places():
    A = [labelled(x, "abcdefghijkl") for x in random_matrices(12, True)]
    present = [list("abcdefghij"), list("lkjihgfedc"), list("acegikbdfh")]
    waves = [x.loc[nodes, nodes] for x, nodes in zip(A, present, strict=True)]
    counts = np.zeros((2, 2))
    for k in (0, 1):
        both = sorted({*present[k]} & {*present[k + 1]})
        states = (
            x.loc[both, both].to_numpy()[~np.eye(8, dtype=bool)] for x in A[k : k + 2]
        )
        np.add.at(counts, tuple(states), 1)
    model = TemporalERGM(random_state=0).fit(waves)
    np.testing.assert_allclose(model.coef_, np.log(counts[:, 1] / counts[:, 0]))
    stderr = np.sqrt((1 / counts).sum(axis=1))
    np.testing.assert_allclose(model.stderr_, stderr, rtol=1e-5)
    assert list(model.sample().nodes) == present[-1]


def test_edge_lists_without_a_roster_warn_that_isolates_are_lost():
    lists = [nx.to_pandas_edgelist(nx.path_graph(n)) for n in (6, 4)]
    with pytest.warns(UserWarning, match="join or leave 2 times"):
        transitions([as_graph(ties, directed=False) for ties in lists])
    (step,) = transitions([as_graph(x, nodes=range(6), directed=False) for x in lists])
    assert step.n_nodes == 6


def test_two_mode_waves_count_only_pairs_across():
    rng = np.random.default_rng(0)
    before, after = rng.random((2, 7, 9)) < 0.4
    waves = [as_graph(x, bipartite=True) for x in (before, after)]
    model = TemporalERGM().fit(waves)
    rates = after[~before].mean(), after[before].mean()
    np.testing.assert_allclose(model.coef_, logit(rates))
    model.set_params(formula="Form(~edges + b1star(2)) + Diss(~edges)", random_state=0)
    assert model.fit(waves).converged_ and model.sample().bipartite


def test_unobserved_pairs_drop_out_of_the_last_wave_and_are_refused_before():
    before, after = random_matrices(12, True, 2)
    gappy = np.where(np.arange(12)[:, None] < 3, np.nan, after)
    np.fill_diagonal(gappy, 0)
    seen = ~np.isnan(gappy) & ~np.eye(12, dtype=bool)
    rates = [after[seen & (before == state)].mean() for state in (0, 1)]
    np.testing.assert_allclose(TemporalERGM().fit([before, gappy]).coef_, logit(rates))
    model = TemporalERGM("Form(~edges + mutual) + Persist(~edges)", random_state=0)
    assert np.isfinite(model.fit([before, gappy]).score([before, gappy]))
    with pytest.raises(ValueError, match="Wave 0 has 33 unobserved pairs"):
        TemporalERGM().fit([gappy, before])


def test_the_score_is_the_log_loss_of_a_forecast_that_never_sees_the_wave():
    waves = random_waves(12, False, count=4)
    model = TemporalERGM(CLOSURE, effective_size=100, random_state=0).fit(waves[:3])
    forecast = model.predict_proba(waves[2])
    loss = log_loss(Dyads(waves[3]).ties, forecast)
    assert model.score(waves[2:]) == pytest.approx(-loss)
    some = model.predict_proba(Dyads(waves[2])[[1, 0]])
    np.testing.assert_allclose(some, forecast[[1, 0]])


def test_later_waves_choose_the_formula_that_made_them():
    true = 'Form(~edges + nodematch("g")) + Persist(~edges)'
    waves, source = random_waves(30, False, count=1), TemporalERGM(true, random_state=0)
    for _ in range(4):
        waves.append(source.sample(coef=[-3.5, 2, 1], graph=waves[-1]))
    grid = {"formula": ["edges", "Form(~edges) + Persist(~edges)", true]}
    search = GridSearchCV(TemporalERGM(), grid, cv=TimeSeriesSplit(3))
    assert list(search.fit(transitions(waves)).cv_results_["rank_test_score"]) == [
        3,
        2,
        1,
    ]
    with pytest.raises(ValueError, match=r"graph=waves\[-1\]"):
        search.best_estimator_.sample()
    with pytest.raises(ValueError, match=r"split skgraphstat.ergm.transitions"):
        cross_val_score(source, waves, cv=TimeSeriesSplit(3), error_score="raise")


def test_time_goes_on_in_forecasts():
    waves = random_waves(12, False, count=4)
    steps = transitions(waves, times=[0, 1, 3, 7])
    assert statistics(steps, "Cross(~edges, ~0 + .TimeDelta)").item() == np.dot(
        [1, 2, 4], [wave.n_edges for wave in waves[1:]]
    )
    model = TemporalERGM("Cross(~edges, ~.Time)", random_state=0).fit(steps)
    draw = model.sample(graph=waves[-1])
    for wave, time in (waves[-1], 11), (draw, 15):
        chances = model.predict_proba(wave)[:, 1]
        np.testing.assert_allclose(chances, expit(model.coef_ @ [1, time]))


def test_a_time_or_position_is_never_guessed():
    waves = random_waves(12, False, count=5)
    steps, model = transitions(waves), TemporalERGM("Cross(~edges, ~.Time)")
    model.fit(waves[:3])
    chance, ties = expit(model.coef_ @ [1, 4]), Dyads(waves[4]).ties
    np.testing.assert_allclose(model.predict_proba(steps[2])[:, 1], chance)
    assert model.score(steps[3:]) == pytest.approx(-log_loss(ties, 0 * ties + chance))
    for method in model.score, model.predict:
        with pytest.raises(ValueError, match="does not say when it was observed"):
            method(waves[3:])
    pooled = LogisticERGM("N(~edges, ~.NetworkID)").fit(waves)
    assert len(np.unique(pooled.decision_function(waves))) == 5
    for fitted in pooled, TemporalERGM("Cross(~edges, ~.NetworkID)").fit(waves):
        with pytest.raises(ValueError, match="position among the"):
            fitted.predict(waves[-1])


def test_several_panels_share_a_model():
    panels = [transitions(random_waves(n, True, seed=n)) for n in (8, 14)]
    model = TemporalERGM("Form(~edges, ~0 + factor(n)) + Persist(~edges)")
    alone = [TemporalERGM().fit(steps).coef_[0] for steps in panels]
    np.testing.assert_allclose(model.fit(panels[0] + panels[1]).coef_[:2], alone)


def test_diss_reverses_the_coefficients_of_persist_but_not_its_decay():
    waves = random_waves(20, False, density=0.35)
    kept, lost = (
        TemporalERGM(
            f"Form(~edges) + {name}(~edges + gwdegree(0.5, fixed=FALSE))", "mple"
        )
        .fit(waves)
        .coef_
        for name in ("Persist", "Diss")
    )
    np.testing.assert_allclose(lost, kept * [1, -1, -1, 1], rtol=1e-4)


def test_ties_that_all_persist_have_an_infinite_coefficient():
    before, after = random_matrices(10, False, 2)
    waves = [as_data(before, False), as_data(before | after, False)]
    with pytest.warns(UserWarning, match="Persist"):
        model = TemporalERGM(CLOSURE, random_state=0).fit(waves)
    assert model.coef_[-1] == np.inf and model.converged_
    assert (model.sample().adjacency.toarray() >= (before | after)).all()


@pytest.mark.parametrize(
    ("waves", "times", "message"),
    [
        (nx.path_graph(3), None, "Got one wave"),
        ([nx.path_graph(3), nx.DiGraph([(0, 1)])], None, "different kinds"),
        ([np.zeros((3, 3)), np.zeros((4, 4))], None, "no labels to match"),
        ([nx.path_graph(3), nx.path_graph("abc")], None, "no pair of nodes in common"),
        ([nx.path_graph(3)] * 2, [2, 1], "2 increasing numbers"),
        ([nx.path_graph(3)] * 2, ["a", "b"], "2 increasing numbers"),
        (transitions([nx.path_graph(3)] * 3), None, "transitions already"),
    ],
)
def test_bad_panels_are_refused(waves, times, message):
    with pytest.raises(ValueError, match=message):
        transitions(waves, times=times)


@pytest.mark.parametrize("term", ["memory", "delrecip", "timecov"])
def test_btergms_terms_name_one_that_fits(term):
    waves = random_waves(15, True)
    with pytest.raises(ValueError, match="is a term of btergm") as caught:
        TemporalERGM(term).fit(waves)
    advice = str(caught.value).split(", use ")[1].removesuffix(".")
    assert np.isfinite(TemporalERGM(advice).fit(waves).coef_).all()
