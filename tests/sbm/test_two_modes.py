"""The latent block model of two-mode graphs."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from skgraphstat import SBMClusterer, as_graph
from tests.sbm import reference
from tests.sbm.planted import two_mode

RATES = np.array([[0.7, 0.1, 0.1], [0.1, 0.6, 0.1], [0.1, 0.1, 0.8], [0.7, 0.7, 0.05]])
TABLE, ROWS, COLUMNS = two_mode(([50, 40, 30, 20], [40, 30, 20]), RATES, 0)
every_search = pytest.mark.parametrize(
    "options",
    [{}, {"criterion": "bic"}, {"degree_corrected": True}, {"hierarchical": True}],
    ids=str,
)


def fit(table, **parameters):
    return SBMClusterer(random_state=0, **parameters).fit(
        as_graph(table, bipartite=True)
    )


@every_search
def test_planted_rows_and_columns(options):
    model = fit(TABLE, **options)
    assert adjusted_rand_score(ROWS, model.row_labels_) > 0.97
    np.testing.assert_array_equal(model.column_labels_, COLUMNS + 4)
    np.testing.assert_allclose(model.connectivity_[:4, 4:], RATES, atol=0.05)
    np.testing.assert_array_equal(model.connectivity_, model.connectivity_.T)
    assert not model.connectivity_[:4, :4].any()
    assert not model.memberships_[:140, 4:].any()
    assert model.proportions_[:4].sum() == pytest.approx(1)
    expected = reference.icl(
        model.graph_.adjacency.toarray(),
        model.labels_,
        degree_corrected=model.degree_corrected,
        modes=model.graph_.modes,
    )
    assert model.icl_ == pytest.approx(expected)
    sample = model.sample()
    assert sample.bipartite
    assert sample.n_edges == pytest.approx(TABLE.sum(), rel=0.05)


@every_search
@pytest.mark.parametrize("pair", [(1, 1), (2, 5), (6, 1), (18, 14)])
def test_a_number_of_blocks_for_each_mode(pair, options):
    women = nx.davis_southern_women_graph()
    model = SBMClusterer(pair, random_state=0, **options).fit(women)
    assert (model.row_labels_.nunique(), model.column_labels_.nunique()) == pair
    assert model.row_labels_.max() < model.column_labels_.min()


@pytest.mark.parametrize("degree_corrected", [False, True])
@pytest.mark.parametrize(
    "columns",
    [
        pytest.param(
            range(90), marks=pytest.mark.xfail(reason="Numbered columns differ.")
        ),
        [f"c{j}" for j in range(90)],
    ],
)
def test_new_rows_are_matched_to_the_columns_by_name(columns, degree_corrected):
    table = pd.DataFrame(TABLE, columns=columns)
    model = fit(table[20:], degree_corrected=degree_corrected)
    predicted = model.predict(table.iloc[:20, ::-1])
    assert adjusted_rand_score(ROWS, [*predicted, *model.row_labels_]) > 0.97
    np.testing.assert_array_equal(model.predict(TABLE[:20]), predicted)
    whole = model.predict(as_graph(table, bipartite=True))
    np.testing.assert_array_equal(whole[:20], predicted)
    with pytest.raises(ValueError, match="each fitted column"):
        model.predict(np.ones((1, 210)))


def test_pairs_within_a_mode_cannot_be_tied():
    chances = fit(TABLE).tie_probability([(0, 1), (140, 141), (0, 140), (140, 0)])
    assert chances[0] == chances[1] == 0
    assert (
        chances[2] == chances[3] == pytest.approx(RATES[ROWS[0], COLUMNS[0]], abs=0.05)
    )


def test_fungi_and_trees(shared_data):
    table = pd.read_csv(shared_data / "fungus_tree" / "incidence.csv", index_col=0)
    assert fit(table).icl_ >= -1616.31  # That of the labels from blockmodels 1.1.5.
