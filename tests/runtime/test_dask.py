"""Every family's parallel work runs on a real cluster, and gives the serial result."""

import networkx as nx
import numpy as np
import pytest
from distributed import Client, LocalCluster, get_task_stream
from joblib import parallel_config
from sklearn.base import clone

import skgraphstat as sg
from skgraphstat.models import Gilbert
from skgraphstat.spectral.density._solver import CACHE
from tests.common import assert_same

pytestmark = pytest.mark.xdist_group("dask")


def table(seed, n_columns):
    return np.random.default_rng(seed).normal(size=(100, n_columns)).cumsum(axis=1)


JOBS = {
    "test": lambda: (
        sg.JSBootstrapTest(9999, random_state=0),
        (Gilbert().sample(200, 0.1, 40, random_state=0), [0, 1] * 20),
        lambda fitted, X: fitted.null_distribution_,
    ),
    "association": lambda: (
        sg.SpectralAssociationTest(39_999, random_state=0),
        (Gilbert().sample(30, 0.2, 40, random_state=0), np.arange(40)),
        lambda fitted, X: fitted.null_distribution_,
    ),
    "spectral features": lambda: (
        sg.SpectralFeatures(),
        (Gilbert().sample(200, 0.1, 30, random_state=0),),
        lambda fitted, X: fitted.transform(X),
    ),
    "edge test": lambda: (
        sg.EdgeTest("tfnbs", n_resamples=999, random_state=0),
        (Gilbert().sample(30, 0.5, 20, random_state=0), [0, 1] * 10),
        lambda fitted, X: (fitted.edges_, fitted.node_results_),
    ),
    "selection": lambda: (
        sg.SpectralModelSelector(["gilbert", "watts_strogatz"], random_state=0),
        (nx.watts_strogatz_graph(100, 16, 0.1, seed=0),),
        lambda fitted, X: fitted.results_,
    ),
    "builder": lambda: (
        sg.GraphBuilder(sg.GraphicalLassoNetwork(0.2)),
        ([table(seed, 40) for seed in range(40)],),
        lambda fitted, X: fitted.transform(X),
    ),
    "stars": lambda: (
        sg.GraphicalLassoNetwork("stars", random_state=0),
        (table(0, 30),),
        lambda fitted, X: (fitted.alpha_, fitted.precision_),
    ),
    "network comparison": lambda: (
        sg.NetworkComparisonTest(n_resamples=39, random_state=0),
        (table(0, 6), [0, 1] * 50),
        lambda fitted, X: (fitted.null_distribution_, fitted.edges_),
    ),
    "joint lasso": lambda: (
        sg.JointGraphicalLasso(),
        (table(0, 6), [0, 1] * 50),
        lambda fitted, X: (fitted.path_, fitted.precisions_),
    ),
    "bootstrap": lambda: (
        sg.CorrelationNetwork(),
        (table(0, 6),),
        lambda fitted, X: sg.bootstrap_edges(
            sg.CorrelationNetwork(),
            X,
            random_state=0,
            n_resamples=39,
            n_jobs=fitted.n_jobs,
        ),
    ),
    "nested block model": lambda: (
        sg.SBMClusterer(hierarchical=True, n_init=2, random_state=0),
        (nx.planted_partition_graph(3, 40, 0.3, 0.05, seed=0),),
        lambda fitted, X: (fitted.description_length_, fitted.hierarchy_),
    ),
    "block model": lambda: (
        sg.SBMClusterer(n_init=3, random_state=0),
        (nx.planted_partition_graph(3, 40, 0.3, 0.05, seed=0),),
        lambda fitted, X: (fitted.icl_, fitted.memberships_),
    ),
    "ergm": lambda: (
        sg.LogisticERGM("edges + gwesp(0.25, fixed=TRUE)", random_state=0),
        (nx.karate_club_graph(),),
        lambda fitted, X: (fitted.coef_, fitted.loglik_),
    ),
    "constrained ergm": lambda: (
        sg.LogisticERGM(
            "triangle + cycle(4)",
            constraints="degrees",
            effective_size=50,
            random_state=0,
        ),
        (nx.gnp_random_graph(20, 0.2, seed=0),),
        lambda fitted, X: fitted.coef_,
    ),
    "temporal ergm": lambda: (
        sg.TemporalERGM(
            "Form(~edges + triangle) + Diss(~edges)", effective_size=50, random_state=0
        ),
        ([nx.gnp_random_graph(12, 0.2, seed=seed) for seed in range(3)],),
        lambda fitted, X: (fitted.coef_, fitted.predict_proba(X)),
    ),
}


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options)
    with cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("name", JOBS)
def test_cluster_gives_the_serial_result(client, name):
    estimator, data, result = JOBS[name]()
    expected = result(clone(estimator).fit(*data), data[0])
    CACHE.clear()
    with get_task_stream(client) as stream, parallel_config(backend="dask"):
        actual = result(estimator.set_params(n_jobs=2).fit(*data), data[0])
    assert_same(actual, expected)
    workers = {task["worker"] for task in stream.data}
    assert workers
    assert workers <= set(client.nthreads())
