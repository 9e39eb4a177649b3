import json
from pathlib import Path

import numpy as np
import pytest

from skgraphstat import ChangeStatistics, Dyads, LogisticERGM, TemporalERGM, as_graph
from skgraphstat.ergm import Form, Persist, edges, statistics, transitions
from skgraphstat.ergm.estimation import _design
from tests.ergm.slow import as_data, definitions
from tests.ergm.temporal.panels import (
    OPERATORS,
    random_matrices,
    random_waves,
    sampson_waves,
)

TERGM = json.loads(Path(__file__).with_name("reference.json").read_text())


def by_definition(operator, before, after, directed):
    combine, sign = OPERATORS[operator]
    values = definitions(combine(before, after), directed)
    return sign * np.hstack(list(values.values()))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("operator", OPERATORS)
def test_statistics_and_their_changes_equal_the_definitions(operator, directed):
    A = random_matrices(8, directed, density=0.4)
    steps = transitions([as_data(matrix, directed) for matrix in A])
    formula = f"{operator}(~{' + '.join(definitions(A[0], directed))})"
    expected = sum(by_definition(operator, *A[k : k + 2], directed) for k in (0, 1))
    np.testing.assert_allclose(statistics(steps, formula), expected, atol=1e-9)

    rows = ChangeStatistics(formula).fit_transform(steps[0])
    pairs = Dyads(steps[0]).pairs
    for (i, j), row in list(zip(pairs, rows, strict=True))[::3]:
        tie = np.zeros((8, 8), dtype=int)
        tie[i, j], tie[j, i] = 1, not directed
        tied, untied = (
            by_definition(operator, A[0], after, directed)
            for after in (A[1] | tie, A[1] & ~tie)
        )
        np.testing.assert_allclose(row, tied - untied, atol=1e-9)


def test_names_and_values_equal_tergms(shared_data):
    waves = sampson_waves(shared_data)
    mutual = [as_graph(wave, directed=False, weight=None) for wave in waves]
    steps = {True: transitions(waves), False: transitions(mutual)}
    for formula, directed, names, values in TERGM["summaries"]:
        found = statistics(steps[directed], formula)
        assert list(found.index) == names
        np.testing.assert_allclose(found, values, atol=1e-6, err_msg=formula)


@pytest.mark.parametrize("case", TERGM["fits"], ids=lambda case: case["names"][-1])
def test_fits_agree_with_tergm(shared_data, case):
    model = TemporalERGM(case["formula"], random_state=0).fit(
        sampson_waves(shared_data)
    )
    assert list(model.term_names_) == case["names"]
    assert (abs(model.coef_ - case["coef"]) < 0.2 * np.array(case["stderr"])).all()
    np.testing.assert_allclose(model.stderr_, case["stderr"], rtol=0.15)
    assert model.loglik_ == pytest.approx(case["loglik"], abs=1)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("operator", OPERATORS)
def test_counting_distant_pairs_by_class_changes_nothing(
    operator, directed, monkeypatch
):
    waves = random_waves(160, directed, density=0.02)
    formula = f'{operator}(~edges + nodematch("g") + twopath + gwesp(0.5, TRUE))'
    for chosen in formula, formula.replace("twopath", "isolates"):
        model = TemporalERGM(chosen, "mple", alpha=1.0)
        monkeypatch.setattr(_design, "_FEW_PAIRS", 0)
        counted = model.fit(waves).coef_
        monkeypatch.setattr(_design, "_FEW_PAIRS", np.inf)
        np.testing.assert_allclose(counted, model.fit(waves).coef_, atol=1e-7)


def test_operators_are_objects_too():
    steps = transitions(random_waves(8, False))
    found = statistics(steps, Form(edges()) + Persist("edges", lm="~.Time"))
    assert found.equals(statistics(steps, "Form(~edges) + Persist(~edges, ~.Time)"))


def test_misplaced_operators_are_refused():
    waves = random_waves(8, False)
    for operator in OPERATORS:
        with pytest.raises(ValueError, match="Fit the waves with TemporalERGM"):
            LogisticERGM(f"{operator}(~edges)").fit(waves)
    with pytest.raises(ValueError, match="Put them around it"):
        TemporalERGM('F(~Form(~edges), ~nodematch("g"))').fit(waves)
