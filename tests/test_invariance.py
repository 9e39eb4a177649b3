"""Results depend on neither the order of nodes, the order of rows, nor the unit.

Each estimator is fitted to a sample as drawn, and again after all three have changed.
A row is a graph of a collection or a row of a table, and a table's nodes are its
columns. Results that rest on random draws are compared within their Monte Carlo error.
Containers are among the checks of `tests.common`.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import BaseEstimator

import skgraphstat as sg

NODES = pd.Index(list("abcdefghijklmnop"))
BLOCKS = np.arange(len(NODES)) % 2
CLOSURE = "edges + gwesp(0.25, fixed=TRUE)"


@dataclass(frozen=True)
class Sample:
    """Labelled data, with the rows in the order of `rows`."""

    matrices: list
    table: pd.DataFrame
    rows: np.ndarray
    unit: float = 1.0

    @classmethod
    def draw(cls, rng):
        chances = np.where(BLOCKS[:, None] == BLOCKS, 0.8, 0.1)
        ties = np.triu(rng.random((12, *chances.shape)) < chances, 1)
        weights = ties * rng.lognormal(0, 0.3, ties.shape)
        table = rng.normal(size=(120, 6))
        table[:, 1:] += 0.7 * table[:, :-1]
        return cls(
            [pd.DataFrame(half + half.T, NODES, NODES) for half in weights],
            pd.DataFrame(table, columns=NODES[:6]),
            np.arange(12),
        )

    def changed(self, rng):
        """Give each graph its own order of nodes, and each column its own unit."""
        orders = [rng.permutation(NODES) for _ in self.matrices]
        table = self.table.sample(frac=1, random_state=rng)
        table = table[rng.permutation(table.columns)] * 10 ** rng.uniform(-6, 6, 6)
        return replace(
            self,
            matrices=[A.loc[k, k] for A, k in zip(self.matrices, orders, strict=True)],
            table=table,
            rows=rng.permutation(self.rows),
            unit=10 ** rng.uniform(-6, 6),
        )

    @property
    def weighted(self):
        return [self.matrices[row] * self.unit for row in self.rows]

    @property
    def binary(self):
        return [self.matrices[row] > 0 for row in self.rows]

    @property
    def waves(self):
        """Three graphs whose order has a meaning, and so is kept."""
        return [matrix > 0 for matrix in self.matrices[:3]]

    @property
    def items(self):
        """The table as answers on a four-point scale, with a gap in each tenth row."""
        items = np.ceil(4 * self.table.rank(pct=True))
        items.loc[items.index % 10 == 0, "c"] = np.nan
        return items

    @property
    def halves(self):
        return self.table.index % 2

    def in_order(self, values):
        return np.asarray(values)[np.argsort(self.rows)]


def by_pair(edges):
    """Return the numbers of a table of undirected edges, sorted by their ends."""
    ends = np.sort(edges[["source", "target"]].to_numpy(str), axis=1)
    return edges.select_dtypes("number").to_numpy(float)[np.lexsort(ends.T)]


def together(labels):
    """Return which items share a cluster, which does not depend on their numbers."""
    return np.equal.outer(labels, labels).astype(float)


def network(estimator, table):
    """Fit independent rows. The order of a time series does have a meaning."""
    return by_pair(estimator.set_params(time_series=False).fit(table).edges_)


def blocks(graph, **options):
    fitted = sg.SBMClusterer(random_state=0, **options).fit(graph)
    return together(fitted.labels_[np.argsort(fitted.nodes_)])


def edge_features(s):
    features = sg.EdgeFeatures().fit(s.weighted)
    weights = s.in_order(features.transform(s.weighted)) / s.unit
    source, target = features.nodes_.to_numpy()[features.pairs_.T]
    return by_pair(pd.DataFrame(weights.T).assign(source=source, target=target))


def joint_lasso(s):
    joint = sg.JointGraphicalLasso(0.15, 0.05, time_series=False, tol=1e-7)
    return by_pair(joint.fit(s.table, s.halves).edges_)


def network_comparison(s):
    test = sg.NetworkComparisonTest(time_series=False, n_resamples=1, random_state=0)
    return test.fit(s.table, s.halves).results_["statistic"]


def bootstrap(s):
    estimator = sg.CorrelationNetwork(time_series=False)
    edges = sg.bootstrap_edges(estimator, s.table, n_resamples=1, random_state=0)
    return by_pair(edges.query("selected")[["source", "target", "correlation"]])


def builder(s):
    tables = [s.table[s.table.index % 2 == half] for half in (0, 1)]
    graphs = sg.GraphBuilder(sg.CorrelationNetwork(time_series=False)).fit_transform
    return np.concatenate([by_pair(graph.edges) for graph in graphs(tables)])


def mixture(s):
    pairs = zip(s.rows, s.binary, strict=True)
    graphs = [A if row % 2 else A & (A @ A.astype(int) > 4) for row, A in pairs]
    fitted = sg.GraphMixture(model="gilbert", random_state=0).fit(graphs)
    return together(s.in_order(fitted.labels_))


def change_statistics(s):
    pairs = sg.Dyads(s.waves[0])
    return np.sort(sg.ChangeStatistics(CLOSURE).fit_transform(pairs), axis=0)


def simulated_ergm(s):
    """Return z values, whose Monte Carlo error is about 0.07."""
    model = sg.LogisticERGM("edges + kstar(2)", effective_size=200, random_state=0)
    return model.fit(s.waves[0]).coef_ / model.stderr_


def temporal_ergm(s):
    formula = "Form(~edges + triangle) + Persist(~edges)"
    return sg.TemporalERGM(formula, method="mple").fit(s.waves).coef_


# The first word of a name is the estimator's.
RESULTS = {
    "SpectralDensity": lambda s: s.in_order(
        sg.SpectralDensity().fit(s.weighted).score_samples(s.weighted)
    ),
    "SpectralFeatures": lambda s: s.in_order(
        sg.SpectralFeatures().fit_transform(s.weighted)
    ),
    "JSBootstrapTest": lambda s: (
        sg.JSBootstrapTest(1).fit(s.weighted, s.rows % 2).statistic_
    ),
    "SpectralAssociationTest": lambda s: (
        sg.SpectralAssociationTest(1).fit(s.weighted, s.rows * s.unit).statistic_
    ),
    "GraphParameterEstimator": lambda s: (
        sg.GraphParameterEstimator("geometric", n_draws=12, random_state=0)
        .fit(s.waves[0])
        .parameter_
    ),
    "SpectralModelSelector": lambda s: (
        sg.SpectralModelSelector(["gilbert", "geometric"], n_draws=12, random_state=0)
        .fit(s.waves[0])
        .results_.select_dtypes("number")
    ),
    "GraphMixture": mixture,
    "EdgeTest": lambda s: by_pair(
        sg.EdgeTest(n_resamples=1)
        .fit(s.weighted, s.rows % 2, covariates=s.rows**2 / s.unit)
        .edges_[["source", "target", "statistic"]]
    ),
    "EdgeFeatures": edge_features,
    "GraphThreshold": lambda s: by_pair(
        sg.GraphThreshold(0.2).transform([s.matrices[0] * s.unit])[0].edges
    ),
    "CorrelationNetwork": lambda s: network(sg.CorrelationNetwork(), s.table),
    "PartialCorrelationNetwork": lambda s: network(
        sg.PartialCorrelationNetwork(), s.table
    ),
    "GraphicalLassoNetwork": lambda s: network(sg.GraphicalLassoNetwork(), s.table),
    "GraphicalLassoNetwork of items": lambda s: network(
        sg.GraphicalLassoNetwork(), s.items
    ),
    "JointGraphicalLasso": joint_lasso,
    "NetworkComparisonTest": network_comparison,
    "bootstrap_edges": bootstrap,
    "GraphBuilder": builder,
    "SBMClusterer": lambda s: blocks(s.waves[0]),
    "SBMClusterer, nested": lambda s: blocks(s.waves[0], hierarchical=True),
    "SBMClusterer of weights": lambda s: blocks(
        s.matrices[0] * s.unit, distribution="lognormal"
    ),
    "LogisticERGM": lambda s: sg.LogisticERGM(CLOSURE, "mple").fit(s.binary).coef_,
    "LogisticERGM by simulation": simulated_ergm,
    "TemporalERGM": temporal_ergm,
    "ChangeStatistics": change_statistics,
}
# These are absolute, for results of an iterative solver or of simulation.
TOLERANCES = {
    "GraphicalLassoNetwork": 1e-3,
    "GraphicalLassoNetwork of items": 1e-3,
    "NetworkComparisonTest": 1e-3,
    "LogisticERGM by simulation": 0.4,
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", RESULTS)
@settings(max_examples=max(settings().max_examples // 8, 1))
@given(seed=st.integers(0, 2**32))
def test_orders_and_units_do_not_matter(name, seed):
    rng = np.random.default_rng(seed)
    sample = Sample.draw(rng)
    expected = RESULTS[name](sample)
    assert np.size(expected)
    np.testing.assert_allclose(
        RESULTS[name](sample.changed(rng)), expected, 1e-6, TOLERANCES.get(name, 1e-6)
    )


def test_every_estimator_is_listed():
    public = {name: getattr(sg, name) for name in sg.__all__}
    estimators = {
        name
        for name, value in public.items()
        if isinstance(value, type) and issubclass(value, BaseEstimator)
    }
    assert estimators <= RESULTS.keys()
