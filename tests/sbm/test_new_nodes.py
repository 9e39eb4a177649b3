"""The containers in which the ties of new nodes are given."""

import numpy as np
import pandas as pd
import pytest

from skgraphstat import SBMClusterer
from tests.sbm.planted import planted

NAMES = [f"n{i}" for i in range(40)]
TIES = planted([20, 20], [[0.6, 0.1], [0.3, 0.4]], 0, directed=True)[0].toarray()
TABLE = pd.DataFrame(TIES, NAMES, NAMES)


@pytest.fixture(scope="module")
def model():
    return SBMClusterer(2, random_state=0).fit(TABLE)


@pytest.mark.parametrize(
    ("library", "maker"), [("polars", "DataFrame"), ("pyarrow", "table")]
)
def test_other_libraries_tables_are_matched_by_name(model, library, maker):
    make = getattr(pytest.importorskip(library), maker)
    columns = TABLE.iloc[:3, ::-1].to_dict("list") | {"n0": [None, 1.0, 0.0]}
    ties = TIES[:3].copy()
    ties[:, 0] = np.nan, 1, 0
    np.testing.assert_allclose(
        model.predict_proba(make(columns)), model.predict_proba(ties)
    )
    assert model.score(make(columns)) == pytest.approx(model.score(ties))
    del columns["n7"]
    with pytest.raises(ValueError, match="'n7' is not among the columns"):
        model.predict(make(columns))


@pytest.mark.parametrize("container", [np.ma.array, list])
def test_masked_ties_are_unknown(model, container):
    hidden = container(np.ma.masked_array(TIES[:2], mask=True))
    np.testing.assert_allclose(model.predict_proba(hidden), [model.proportions_] * 2)


def test_a_repeated_column_is_refused(model):
    with pytest.raises(ValueError, match="'n3' is twice"):
        model.predict(TABLE[[*NAMES, "n3"]])


def test_incoming_rows_are_matched_by_name(model):
    expected = model.score(TIES[:9], incoming=TIES.T[:9])
    assert model.score(TABLE[:9], incoming=TABLE.T[8::-1]) == pytest.approx(expected)
    with pytest.raises(ValueError, match="'n0' is not among the rows of incoming"):
        model.score(TABLE[:9], incoming=TABLE.T[1:10])
