"""Survey files as they are saved: codes for missing answers, and a column of groups."""

import numpy as np
import pandas as pd
import pytest

from skgraphstat import (
    CorrelationNetwork,
    GraphicalLassoNetwork,
    JointGraphicalLasso,
    NetworkComparisonTest,
)


@pytest.fixture
def items():
    rng = np.random.default_rng(0)
    answers = pd.DataFrame(rng.integers(1, 6, (200, 4)), columns=[*"abcd"])
    return answers.mask(rng.random(answers.shape) < 0.03)


@pytest.mark.parametrize("code", [-999, -99, -9, -1, 9, 88, 99, 999])
def test_a_code_is_refused_and_both_remedies_work(items, code):
    coded = items.fillna(code).assign(id=range(200), age=np.arange(200) % 70 + 18)
    with pytest.raises(ValueError, match=rf"'a' holds {code}, .*na_values=\[{code}\]"):
        GraphicalLassoNetwork().fit(coded)
    for table in coded.replace(code, np.nan), coded + 0.5:
        assert CorrelationNetwork(time_series=False).fit(table).n_features_in_ == 6


def test_two_codes_do_not_hide_each_other(items):
    coded = items.fillna(99)
    coded.iloc[0] = 98
    with pytest.raises(ValueError, match="holds 99"):
        CorrelationNetwork().fit(coded)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.poisson(2, (300, 500)),
        lambda rng: rng.poisson(rng.gamma(0.2, rng.lognormal(1, 2, 999), (40, 999))),
        lambda rng: rng.choice([1, 3, 5, 7, 9], (200, 5)),
        lambda rng: rng.choice([-1, 1], (200, 5)),
        lambda rng: rng.integers(-1, 2, (200, 5)),
        lambda rng: rng.normal(80, 20, (200, 5)).round().clip(0, 99),
    ],
)
def test_real_values_are_not_taken_for_codes(draw):
    for seed in range(5):
        X = draw(np.random.default_rng(seed))
        X = X[:, X.std(axis=0) > 0]
        assert CorrelationNetwork(threshold=0.9).fit(X).n_features_in_ == X.shape[1]


def test_a_file_name_is_not_a_table():
    with pytest.raises(ValueError, match=r"Read the file first, as with pd\.read_csv"):
        GraphicalLassoNetwork().fit("answers.csv")


@pytest.mark.parametrize("estimator", [NetworkComparisonTest(), JointGraphicalLasso()])
def test_mistakes_with_the_groups_are_named(items, estimator):
    gender = pd.Series(np.arange(200) % 2 + 1)
    with pytest.raises(ValueError, match="'gender' is constant within every group"):
        estimator.fit(items.assign(gender=gender), gender)
    with pytest.raises(ValueError, match="y holds -99"):
        estimator.fit(items, gender.mask(gender.index < 20, -99))
    items.iloc[:3, 0] = 2
    with pytest.raises(ValueError, match=r"Group 3: .* all 3 rows.*the group's rows"):
        estimator.fit(items, gender.mask(gender.index < 3, 3))
