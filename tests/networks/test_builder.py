import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skgraphstat import (
    CorrelationNetwork,
    GraphBuilder,
    GraphicalLassoNetwork,
    PartialCorrelationNetwork,
    SpectralDensity,
)
from skgraphstat.datasets import make_grouped_time_series
from tests.common import EstimatorChecks, assert_same
from tests.networks.helpers import chain_table


class TestGraphBuilder(EstimatorChecks):
    estimator = GraphBuilder(GraphicalLassoNetwork(0.2))
    attributes = ("n_samples_",)
    methods = ("transform",)

    def data(self):
        return [chain_table(40, 50, seed).to_numpy() for seed in range(7)], None

    def containers(self, X):
        frames = list(map(pd.DataFrame, X))
        return [np.array(X), tuple(X), frames, dict(enumerate(X)), pd.Series(X)]


def subjects(*lengths):
    return {f"s{i}": chain_table(n, seed=i) for i, n in enumerate(lengths)}


@pytest.mark.parametrize(
    "net", [CorrelationNetwork(), PartialCorrelationNetwork(), GraphicalLassoNetwork()]
)
@pytest.mark.parametrize(("n_samples", "cut"), [("auto", 80), (50, 50), (None, None)])
def test_each_graph_is_the_fit_to_the_first_rows(net, n_samples, cut):
    tables = subjects(120, 80, 100)
    builder = GraphBuilder(net, n_samples=n_samples)
    for graph, table in zip(
        builder.fit_transform(tables), tables.values(), strict=True
    ):
        assert_same(graph.edges, net.fit(table[:cut]).graph_.edges)
    assert builder.n_samples_ == cut


def test_short_subjects():
    with pytest.raises(ValueError, match="'s1' has 49 rows, under half the median"):
        GraphBuilder().fit(subjects(120, 49, 100))
    with pytest.raises(ValueError, match="'s1' has 80 rows, fewer than n_samples=90"):
        GraphBuilder(n_samples=90).fit(subjects(120, 80))
    builder = GraphBuilder().fit(subjects(100, 100))
    with pytest.warns(UserWarning, match="'s0' has fewer rows than the 100"):
        assert len(builder.transform(subjects(90))) == 1
    with pytest.raises(ValueError, match="'s0' has 30 rows"):
        builder.transform(subjects(30))


def test_columns_are_aligned_by_name():
    table = chain_table()
    builder = GraphBuilder()
    first, *others = builder.fit_transform([table, table.iloc[:, ::-1], table.values])
    for other in [*others, *builder.transform([table.iloc[:, ::-1]])]:
        assert_same(other.edges, first.edges)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.drop(columns="v1"), "Subject 1: Column 'v1' is missing"),
        (lambda t: t.assign(x=t["v1"]), "Subject 1: Column 'x' is not in the first"),
        (lambda t: t.assign(v2=1), "Subject 1.*Column 'v2' is constant"),
        (lambda t: t.assign(v2=np.nan), "Subject 1.*Column 'v2' has a missing"),
        (lambda t: t.assign(v2="x"), "Subject 1: Column 'v2' holds 'x'"),
        (lambda t: t.to_numpy().T, "Subject 1: The table has 120 columns"),
        (lambda t: t.assign(v2=t["v1"]), "Subject 1: Column 'v2' is a linear"),
    ],
)
def test_errors_name_the_subject_and_column(spoil, message):
    builder = GraphBuilder(PartialCorrelationNetwork("full"))
    with pytest.raises(ValueError, match=message):
        builder.fit_transform([chain_table(), spoil(chain_table())])


def test_one_table_or_none_is_refused():
    with pytest.raises(TypeError, match="one table for each subject"):
        GraphBuilder().fit(chain_table())
    with pytest.raises(ValueError, match="no tables"):
        GraphBuilder().fit([])


def test_processes_give_the_serial_result():
    tables = [chain_table(40, 70, seed) for seed in range(4)]
    with parallel_config(backend="loky"):
        graphs = GraphBuilder(n_jobs=2).fit_transform(tables)
    assert_same(graphs, GraphBuilder().fit_transform(tables))


def test_a_pipeline_tunes_alpha_and_separates_groups():
    pipeline = make_pipeline(
        GraphBuilder(GraphicalLassoNetwork()), SpectralDensity(), LogisticRegression()
    ).set_output(transform="default")
    grid = {"graphbuilder__estimator__alpha": [0.9, 0.3]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise")
    search.fit(*make_grouped_time_series(12, random_state=0))
    assert search.best_params_ == {"graphbuilder__estimator__alpha": 0.3}
    assert search.score(*make_grouped_time_series(12, random_state=1)) >= 0.85


def test_a_singular_subject_is_still_named_after_pickling():
    """Errors are pickled on their way back from a worker process."""
    with pytest.raises(ValueError, match=r"Subject 0: .* singular") as caught:
        GraphBuilder(GraphicalLassoNetwork(0)).fit_transform([chain_table(5, 20)])
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
