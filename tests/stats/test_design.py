import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skgraphstat._stats._read_design import read_design

N = 24
RNG = np.random.default_rng(0)
Y = np.array(["case", "control"] * (N // 2))
TABLE = pd.DataFrame(
    {"age": RNG.normal(40, 9, N), "hand": RNG.choice(["left", "right", "both"], N)}
)


def read(y=Y, strata=None, covariates=None, X=None, **options):
    return read_design(X, y, strata, covariates, n_rows=N, **options)


def residual_squares(columns, data):
    fitted = columns @ np.linalg.lstsq(columns, data, rcond=None)[0]
    return ((data - fitted) ** 2).sum(axis=0)


@given(st.integers(0, 1000), st.sampled_from([1, 3, 12]))
@settings(max_examples=15, deadline=None, derandomize=True)
def test_permuted_basis_refits_the_permuted_residuals(seed, n_strata):
    rng = np.random.default_rng(seed)
    strata = np.arange(N) * n_strata // N
    design, data = read(strata=strata, covariates=TABLE), rng.normal(size=(N, 3))
    reduced = np.hstack([np.eye(n_strata)[strata], pd.get_dummies(TABLE, dtype=float)])
    full = np.column_stack([reduced, Y == "case"])
    assert design.residual_freedom == N - np.linalg.matrix_rank(full)
    residuals = design.residuals(data)
    orders = design.resampling().draw_orders(2, rng)
    squares = (design.permuted_basis(orders) @ residuals) ** 2
    for k, order in enumerate(orders):
        error = residual_squares(full, residuals[order])
        assert (residuals**2).sum(axis=0) - squares[:, k].sum(0) == pytest.approx(error)
        explained = residual_squares(reduced, residuals[order]) - error
        assert squares[0, k] == pytest.approx(explained)


def test_targets():
    assert read().classes.tolist() == ["case", "control"]
    assert read().effect_basis[1, 0] > 0
    ordered = pd.Categorical(Y, ["unused", "control", "case"])
    assert read(ordered).classes.tolist() == ["control", "case"]
    assert read(Y == "case").classes.tolist() == [False, True]
    assert read((Y == "case") / 2).classes.tolist() == [0, 0.5]
    assert read(TABLE["age"]).classes is None
    assert read(TABLE[["age"]].astype(object)).classes is None
    thirds = np.arange(N) % 3
    assert read(thirds, target="score").effect_basis.shape == (N, 1)
    assert read(thirds, target="groups").effect_basis.shape == (N, 2)
    assert read(pd.Categorical(thirds)).effect_basis.shape == (N, 2)


def test_every_form_of_the_covariates_spans_the_same_space():
    expected = read(covariates=TABLE).effect_basis
    dated = pd.Timestamp("1970") + pd.to_timedelta(TABLE["age"] * 365, unit="D")
    for form in (
        TABLE.to_numpy(),
        TABLE.to_numpy().tolist(),
        dict(TABLE),
        TABLE.convert_dtypes(),
        pd.get_dummies(TABLE),
        TABLE.assign(age=TABLE["age"] * 1e200),
        TABLE.assign(age=dated),
    ):
        np.testing.assert_allclose(read(covariates=form).effect_basis, expected)


def test_strata_are_crossed_and_absorb_covariates():
    strata = pd.DataFrame({"site": np.arange(N) // 12, "sex": list("ffmm") * 6})
    design = read(strata=strata, covariates=strata["sex"])
    assert np.bincount(design.strata).tolist() == [6] * 4
    assert design.covariate_basis.shape == (N, 0)
    assert design.take(design.strata > 1).strata.max() == 1


NAMES = [f"s{k}" for k in range(N)]
GRAPHS = pd.Series(0, NAMES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": np.arange(N) % 3}, 'target="groups" or target="score"'),
        ({"y": Y[1:]}, "one label for each of the 24 graphs"),
        ({"y": ["a"] * N}, "only one group"),
        ({"y": [" ", *Y[1:]]}, "y is missing for graph 0"),
        ({"target": "score"}, "'case' for graph 0, which is not a finite"),
        ({"covariates": TABLE.assign(age=TABLE["age"].shift())}, "'age' .* missing"),
        ({"covariates": TABLE.assign(scanner="A")}, "'scanner' .* constant"),
        ({"covariates": TABLE.assign(ill=Y)}, "'ill' of covariates is collinear"),
        ({"covariates": TABLE.assign(b=TABLE["age"] + (Y == "case"))}, "together"),
        ({"covariates": TABLE.assign(id=NAMES)}, "'id' .* identifier"),
        ({"covariates": ["n/a", *map(str, range(N - 1))]}, "as text, such as 'n/a'"),
        ({"covariates": RNG.normal(size=(N, N))}, "degrees of freedom"),
        ({"covariates": "age"}, "values themselves"),
        ({"covariates": TABLE[::-1], "y": pd.Series(Y)}, "different orders"),
        ({"covariates": TABLE.rename(str), "X": GRAPHS}, "does not match that of X"),
        ({"strata": Y}, "confounded"),
        ({"strata": [0, 0, 1, 1, *range(2, N - 2)]}, "only 4 arrangements"),
    ],
)
def test_errors(arguments, message):
    with pytest.raises(ValueError, match=message):
        read(**arguments)


def test_row_numbers_match_any_labels_by_position():
    assert read(pd.Series(Y), covariates=TABLE, X=GRAPHS).n_rows == N


def test_a_subject_without_a_graph_is_named():
    with pytest.raises(ValueError, match=f"only one of them has .'{GRAPHS.index[0]}'"):
        read(pd.Series(Y, GRAPHS.index)[1:], X=GRAPHS)


def test_two_spellings_of_a_category_are_pointed_out():
    with pytest.warns(UserWarning, match="both 'F ' and 'f'"):
        read(covariates=["F ", *np.resize(list("ffm"), N - 1)])
