"""The latent block model of two-mode graphs."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, KFold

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
@pytest.mark.parametrize("columns", [range(90), [f"c{j}" for j in range(90)]])
def test_new_rows_are_matched_to_the_columns_by_name(columns, degree_corrected):
    table = pd.DataFrame(TABLE, columns=columns)
    model = fit(table[20:], degree_corrected=degree_corrected)
    predicted = model.predict(table.iloc[:20, ::-1])
    assert adjusted_rand_score(ROWS, [*predicted, *model.row_labels_]) > 0.97
    np.testing.assert_array_equal(model.predict(TABLE[:20]), predicted)
    whole = model.predict(as_graph(table, bipartite=True))
    np.testing.assert_array_equal(whole[:20], predicted)
    with pytest.raises(ValueError, match="each fitted column"):
        model.predict(np.ones((1, 89)))
    with pytest.raises(ValueError, match="ties to both modes"):
        model.predict(np.ones((1, 210)))


def test_an_unlabelled_table_of_another_length_keeps_its_columns():
    model = fit(TABLE[:100])
    whole = model.predict(as_graph(TABLE, bipartite=True))
    np.testing.assert_array_equal(whole, model.predict(TABLE))


def test_a_pair_is_a_row_and_a_column():
    model = fit(TABLE)
    chances = model.tie_probability([(0, 140), (140, 0)])
    assert chances == pytest.approx([RATES[ROWS[0], COLUMNS[0]]] * 2, abs=0.05)
    with pytest.raises(ValueError, match=r"Pair 1 has two nodes of one mode.*0, 140"):
        model.tie_probability([(0, 140), (0, 1)])


def test_rows_and_columns_that_share_ids_go_by_those_ids():
    model = fit(pd.DataFrame(np.argwhere(TABLE), columns=["source", "target"]))
    np.testing.assert_array_equal(model.column_labels_.loc[range(90)], COLUMNS + 4)
    by_id, by_label = model.tie_probability([(3, 7), ((1, 7), (0, 3))])
    assert by_id == by_label == pytest.approx(RATES[ROWS[3], COLUMNS[7]], abs=0.05)


@pytest.mark.parametrize("degree_corrected", [False, True])
def test_held_out_rows_and_columns_choose_the_numbers_of_blocks(degree_corrected):
    search = GridSearchCV(
        SBMClusterer(degree_corrected=degree_corrected, n_init=1, random_state=0),
        {"n_clusters": [(2, 3), (4, 2), (4, 3)]},
        cv=KFold(2, shuffle=True, random_state=0),
        error_score="raise",
    ).fit(as_graph(TABLE, bipartite=True))
    assert search.best_params_ == {"n_clusters": (4, 3)}
    model = search.best_estimator_
    assert np.mean(model.predict(model.graph_.adjacency) == model.labels_) > 0.98


def test_blocks_of_rows_and_columns_that_only_differ_together():
    table, rows, _ = two_mode(([30] * 12, [20] * 12), 0.02 + 0.5 * np.eye(12), 0)
    model = fit(table, n_init=1)
    assert model.n_clusters_ == 24
    assert adjusted_rand_score(rows, model.row_labels_) > 0.99


def test_fungi_and_trees(shared_data):
    table = pd.read_csv(shared_data / "fungus_tree" / "incidence.csv", index_col=0)
    assert fit(table).icl_ >= -1616.31  # That of the labels from blockmodels 1.1.5.
