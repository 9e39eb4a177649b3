import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.random import default_rng
from scipy.signal import butter, sosfiltfilt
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
from tests.networks.problems import autoregressive, planted, with_gaps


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


@pytest.mark.parametrize(
    "spoil",
    [
        lambda X, rng: autoregressive(X, 0.6),
        lambda X, rng: autoregressive(X, -0.6),
        lambda X, rng: sosfiltfilt(butter(2, 0.3, output="sos"), X, axis=0),
        lambda X, rng: with_gaps(X, 0.25, rng),
    ],
)
def test_groups_that_differ_only_in_information_get_equally_many_edges(spoil):
    X, rng = planted("random", 20, 24 * 300, 0)[0].reshape(24, 300, 20), default_rng(0)
    tables = [autoregressive(x, 0.2) for x in X[:12]] + [spoil(x, rng) for x in X[12:]]

    def ratio(builder):
        counts = [graph.n_edges for graph in builder.fit_transform(tables)]
        return sum(counts[12:]) / sum(counts[:12])

    assert ratio(GraphBuilder(n_samples=300)) < 0.85
    assert ratio(GraphBuilder()) == pytest.approx(1, abs=0.1)


def test_subjects_with_little_information():
    X = default_rng(0).normal(size=(4, 400, 8))
    tables = [autoregressive(x, 0.3) for x in X[:3]]
    slow = autoregressive(X[3], 0.95)
    with pytest.raises(ValueError, match="Subject 3 is so autocorrelated"):
        GraphBuilder().fit([*tables, slow])
    builder = GraphBuilder().fit(tables)
    assert builder.time_series_
    assert builder.n_effective_ == pytest.approx(400 * 0.91 / 1.09, rel=0.1)
    with pytest.warns(UserWarning, match="not comparable"):
        builder.transform([slow])


def test_a_doubtful_table_follows_the_study():
    X = default_rng(0).normal(size=(3, 200, 8))
    drifting = X[0] + np.linspace(-2, 2, 200)[:, None]
    with pytest.raises(ValueError, match=r"Subject 0: .*time_series=True"):
        GraphBuilder().fit([drifting, X[1], X[2]])
    tables = [drifting, autoregressive(X[1], 0.9), autoregressive(X[2], 0.9)]
    assert len(GraphBuilder().fit_transform(tables)) == 3


def test_matrices_are_refused_unless_the_estimator_takes_them():
    matrices = [chain_table(seed=seed).corr() for seed in range(2)]
    with pytest.raises(ValueError, match=r"Subject 0: .*precomputed"):
        GraphBuilder().fit(matrices)
    lasso = GraphicalLassoNetwork(0.2, covariance="precomputed")
    graphs = GraphBuilder(lasso).fit_transform(
        [matrices[0], matrices[1].iloc[::-1, ::-1]]
    )
    assert_same(graphs[1].edges, lasso.fit(matrices[1]).graph_.edges)


def test_a_generator_of_tables():
    tables = subjects(100, 100).values()
    graphs = GraphBuilder().fit_transform(table for table in tables)
    assert_same(graphs, GraphBuilder().fit_transform(list(tables)))


@pytest.mark.parametrize(
    ("module", "name"), [("polars", "DataFrame"), ("pyarrow", "table")]
)
def test_other_data_frames_are_aligned_by_name(module, name):
    make, table = getattr(pytest.importorskip(module), name), chain_table()
    tables = [make(x.to_dict("list")) for x in (table, table.iloc[:, ::-1])]
    first, second = GraphBuilder().fit_transform(tables)
    assert_same(first.edges, second.edges)
    lasso = GraphicalLassoNetwork().fit(tables[0])
    assert_same(lasso.predict(tables[1]), lasso.predict(table)[:, ::-1])
    assert lasso.score(tables[1]) == lasso.score(table)
    alpha = pd.DataFrame(0.3, index=table.columns, columns=table.columns)
    alpha.loc["v0", "v1"] = alpha.loc["v1", "v0"] = np.inf
    backward = make(alpha.iloc[::-1, ::-1].to_dict("list"))
    fits = [GraphicalLassoNetwork(x).fit(table) for x in (alpha, backward)]
    assert_same(fits[0].edges_, fits[1].edges_)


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
