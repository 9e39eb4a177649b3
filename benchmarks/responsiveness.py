"""What a user feels: the first call, Ctrl-C, refusals, and nested parallel work.

    python -m benchmarks.responsiveness [first_call] [interrupt] [limits] [nested]

These are wall times, so run it on an idle machine. It needs a POSIX system.
"""

import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold

import skgraphstat as sg
from benchmarks._harness import run_parts, show, timed
from benchmarks._inputs import RNG, chain, connectomes, factors, planted, waves
from benchmarks.spectral.speed import uncached
from skgraphstat.models import Gilbert, WattsStrogatz

SMALL = """
import networkx as nx, numpy as np
rng = np.random.default_rng(0)
G, X = nx.karate_club_graph(), rng.normal(size=(60, 8)).cumsum(1)
graphs = [nx.gnm_random_graph(34, 70 + seed, seed) for seed in range(12)]
groups, halves = [0, 1] * 6, [0, 1] * 30
items = np.digitize(X, [-1, 0, 1])
"""
GWESP = "edges + gwesp(0.25, fixed=TRUE)"
PANEL = "Form(~edges + gwesp(0.25, fixed=TRUE)) + Persist(~edges)"
FIRST_FITS = [
    "SpectralDensity().fit(G)",
    "SpectralFeatures().fit_transform(graphs)",
    "JSBootstrapTest().fit(graphs, groups)",
    "SpectralAssociationTest().fit(graphs, rng.normal(size=12))",
    "GraphParameterEstimator('watts_strogatz').fit(G)",
    "SpectralModelSelector().fit(G)",
    "GraphMixture().fit(graphs)",
    "EdgeTest().fit(graphs, groups)",
    "EdgeTest('tfnbs').fit(graphs, groups)",
    "EdgeFeatures().fit_transform(graphs)",
    "GraphThreshold(density=0.1).fit_transform([G, G])",
    "CorrelationNetwork().fit(X)",
    "PartialCorrelationNetwork().fit(X)",
    "GraphicalLassoNetwork().fit(X)",
    "GraphicalLassoNetwork().fit(items)",
    "JointGraphicalLasso().fit(X, halves)",
    "NetworkComparisonTest(n_resamples=99).fit(X, halves)",
    "bootstrap_edges(sg.GraphicalLassoNetwork(), X, n_resamples=99)",
    "GraphBuilder().fit_transform([X, X])",
    "SBMClusterer().fit(G)",
    "SBMClusterer(degree_corrected=True).fit(G)",
    "SBMClusterer(hierarchical=True).fit(G)",
    "SBMClusterer(distribution='negative_binomial').fit(G)",
    "LogisticERGM('edges + nodematch(\"club\")').fit(G)",
    f"LogisticERGM('{GWESP}').fit(G)",
    f"LogisticERGM('{GWESP}', constraints='bd(maxout=17)').fit(G)",
    "LogisticERGM('triangle', constraints='degrees').fit(G)",
    f"TemporalERGM('{PANEL}').fit(graphs[:3])",
    "ChangeStatistics('edges + triangle').fit_transform(sg.Dyads(G))",
]


def in_new_process(code, setup="", repeats=1, **variables):
    clock = "from time import perf_counter as now; begin = now()"
    script = f"{setup}\n{clock}\n{code}\nprint(now() - begin)"
    command, environment = [sys.executable, "-c", script], os.environ | variables
    return min(
        float(subprocess.check_output(command, env=environment)) for _ in range(repeats)
    )


def first_call():
    libraries = "import sklearn.base, pandas, networkx, numba"
    unit = in_new_process(libraries, repeats=3)
    rows = [
        {"call": code, "warm": in_new_process(code, repeats=3) / unit}
        for code in ("import skgraphstat", "from skgraphstat import *")
    ]
    for call in FIRST_FITS:
        with tempfile.TemporaryDirectory() as cache:
            setup = f"{libraries}\nimport skgraphstat as sg\n{SMALL}"
            cold, warm = (
                in_new_process(f"sg.{call}", setup, NUMBA_CACHE_DIR=cache)
                for _ in range(2)
            )
        rows.append({"call": call, "warm": warm / unit, "empty cache": cold / unit})
    show(f"First fit in a new process, in units of `{libraries}` ({unit:.2f} s)", rows)


def interrupt():
    large, small = planted(300_000), [nx.cycle_graph(9), nx.path_graph(9)] * 2
    many = Gilbert().sample(1500, 0.01, 60, random_state=0)
    ring, table = (
        WattsStrogatz(6).sample(3000, 0.4, random_state=0),
        factors(60, 8),
    )
    karate, halves = nx.karate_club_graph(), [0, 1] * 30
    brains, wide = connectomes(400, 60), chain(600, 500)
    lasso = sg.GraphicalLassoNetwork()
    paired = [connectomes(5, 60), halves]
    jobs = [
        (sg.SpectralDensity(tol=0.002), [large], [small]),
        (sg.JSBootstrapTest(), [many, [0, 1] * 30], [small, [0, 0, 1, 1]]),
        (
            sg.SpectralAssociationTest(10**6),
            [Gilbert().sample(90, 0.2, 300), RNG.normal(size=300)],
            [small * 2, RNG.normal(size=8)],
        ),
        (sg.SpectralFeatures(), [[large] * 4], [small]),
        (sg.EdgeTest(n_resamples=99_999), [brains, halves], paired),
        (sg.EdgeTest("tfnbs", n_resamples=99_999), [brains, halves], paired),
        (sg.EdgeFeatures(), [brains * 40], [small]),
        (sg.GraphThreshold(0.1), [brains * 200], paired[:1]),
        (sg.GraphParameterEstimator("geometric"), [large], [small]),
        (sg.SpectralModelSelector(), [large], [small]),
        (sg.CorrelationNetwork(), [RNG.normal(size=(300, 60_000))], [table]),
        (sg.PartialCorrelationNetwork(), [factors(1000, 6000)], [table]),
        (sg.GraphicalLassoNetwork(0.02), [factors(300, 3000)], [table]),
        (sg.JointGraphicalLasso(), [factors(600, 1000), halves * 10], [table, halves]),
        (
            sg.NetworkComparisonTest(time_series=False),
            [wide, halves * 10],
            [table, halves],
        ),
        (sg.bootstrap_edges, [lasso, wide], [lasso, table]),
        (sg.SBMClusterer(), [large], small[:1]),
        (sg.SBMClusterer(hierarchical=True), [large], [karate]),
        (sg.LogisticERGM(GWESP), [ring], [karate]),
        (sg.LogisticERGM("triangle", constraints="degrees"), [ring], [karate]),
        (sg.TemporalERGM(PANEL), [waves(10_000)], [waves(30)]),
    ]
    rows = []
    for job, long, short in jobs:
        run(job, short, 1)  # compiles
        row = {"call": getattr(job, "__name__", repr(job)[:50])}
        for n_jobs, delay in (1, 1.5), (2, 1.0):
            timer = threading.Timer(delay, os.kill, [os.getpid(), signal.SIGINT])
            sent = time.perf_counter() + delay
            timer.start()
            try:
                uncached(partial(run, job, long, n_jobs))()
                timer.cancel()
                waited = np.nan  # it had finished
            except KeyboardInterrupt:
                waited = time.perf_counter() - sent
            row[f"n_jobs={n_jobs}, at {delay} s"] = waited
        run(job, short, 1)
        rows.append(row)
    show("Seconds from Ctrl-C to its answer; each call is then made again", rows)


def run(job, data, n_jobs):
    """Call a function, or fit an estimator and transform its input if it can."""
    if callable(job):
        return job(*data, n_jobs=n_jobs)
    if "n_jobs" in job.get_params():
        job.set_params(n_jobs=n_jobs)
    return getattr(job, "fit_transform", job.fit)(*data)


def limits():
    ring = WattsStrogatz(6).sample(100_000, 0.1, random_state=0)
    tiny, wide = [sg.as_graph(nx.path_graph(3))], RNG.normal(size=(10, 200_001))
    halves = [0, 1] * 5
    attributes = pd.DataFrame(RNG.normal(size=(20, 40))).add_prefix("x")
    annotated = sg.as_graph(nx.path_graph(20), nodes=attributes.reset_index(names="id"))
    features = sg.SpectralFeatures(list(attributes)).fit([annotated])
    calls = {
        "exact eigenvalues": lambda: sg.SpectralDensity(solver="exact").fit(ring),
        "grid points": lambda: sg.SpectralDensity(1e-9).fit(tiny),
        "distances": lambda: sg.spectral_distances(tiny * 20_000),
        "resamples": lambda: sg.JSBootstrapTest(10**9).fit(tiny * 4, [0, 1] * 2),
        "association": lambda: sg.SpectralAssociationTest(10**9).fit(
            tiny * 8, range(8)
        ),
        "spectral features": lambda: features.transform([annotated] * 30_000),
        "edge test": lambda: sg.EdgeTest(n_resamples=10**7).fit(tiny * 4, [0, 1] * 2),
        "sums of an edge test": lambda: sg.EdgeTest(n_resamples=10**4).fit(
            [ring] * 4, [0, 1] * 2
        ),
        "edge features": lambda: sg.EdgeFeatures().fit_transform([ring] * 2),
        "edges of a draw": lambda: Gilbert().sample(10**6, 0.5),
        "correlations": lambda: sg.CorrelationNetwork().fit(wide),
        "partial correlations": lambda: sg.PartialCorrelationNetwork().fit(
            wide[:, :10_001]
        ),
        "graphical lasso": lambda: sg.GraphicalLassoNetwork().fit(wide[:, :20_001]),
        "polychoric": lambda: sg.CorrelationNetwork(method="polychoric").fit(
            wide[:, :5001].argsort(axis=0) % 3
        ),
        "joint lasso": lambda: sg.JointGraphicalLasso().fit(wide[:, :5001], halves),
        "network comparison": lambda: sg.NetworkComparisonTest().fit(
            wide[:, :20_001], halves
        ),
        "bootstrap": lambda: sg.bootstrap_edges(
            sg.CorrelationNetwork(), wide[:, :5], n_resamples=10**7
        ),
        "blocks": lambda: sg.SBMClusterer(1001, criterion="icl").fit(ring),
        "nested blocks": lambda: sg.SBMClusterer(5001, hierarchical=True).fit(ring),
        "pairs with covariates": lambda: sg.SBMClusterer(covariates=["x"]).fit(
            sg.as_graph(ring, pair_data={"x": ring.adjacency})
        ),
        "ERGM ties": lambda: sg.LogisticERGM("edges + triangle").fit(ring),
        "ERGM statistics": lambda: sg.LogisticERGM("degree(1:100000)").fit(ring),
        "temporal ERGM ties": lambda: sg.TemporalERGM("Cross(~edges + triangle)").fit(
            [ring] * 2
        ),
        "listed pairs": lambda: sg.Dyads(ring).ties,
    }
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, before[1]))
    rows = []
    for name, call in calls.items():
        begin, message = time.perf_counter(), "NOT REFUSED"
        try:
            call()
        except ValueError as error:
            message = str(error)[:70]
        rows.append(
            {
                "past the limit": name,
                "seconds": time.perf_counter() - begin,
                "error": message,
            }
        )
    resource.setrlimit(resource.RLIMIT_AS, before)
    show("Refusals under a 4 GB cap", rows)


def nested():
    graphs, labels = Gilbert().sample(700, 0.03, 360, random_state=0), [0, 1] * 180
    others = Gilbert().sample(700, 0.03, 220, random_state=1)  # workers keep spectra
    rings = WattsStrogatz(20).sample(500, 0.1, 6, random_state=0)
    pairs = sg.Dyads(WattsStrogatz(6).sample(150, 0.4, random_state=0))
    formulas = [f"edges + gwesp({decay}, fixed=TRUE)" for decay in (0.1, 0.25, 0.5)]
    jobs = [
        (sg.SpectralDensity(), {"matrix": ["adjacency", "laplacian"]}, [others]),
        (sg.JSBootstrapTest(), {"bandwidth_factor": [0.5, 1]}, [graphs, labels]),
        (
            sg.GraphParameterEstimator("watts_strogatz", method="kl"),
            {"n_draws": [120, 160, 200]},
            [rings],
        ),
        (sg.SpectralModelSelector(), {"n_draws": [60, 100]}, [rings]),
        (
            sg.GraphicalLassoNetwork(),
            {"alpha": [0.04, 0.06, 0.08, 0.1]},
            [factors(300, 900)],
        ),
        (sg.SBMClusterer(), {"n_clusters": [8, 10, 12]}, [planted(60_000)]),
        (sg.LogisticERGM(), {"formula": formulas}, [pairs]),
    ]
    rows = []
    for estimator, grid, data in jobs:
        seconds, folds = [], KFold(3, shuffle=True, random_state=0)
        for n_jobs in 1, 2:
            search = GridSearchCV(
                estimator.set_params(random_state=0),
                grid,
                cv=folds,
                n_jobs=n_jobs,
                refit=False,
                error_score="raise",
            )
            fit = uncached(lambda s=search, d=data: s.fit(*d))
            seconds.append(timed(fit, 1, time.perf_counter)[0])
        rows.append(
            {
                "estimator": type(estimator).__name__,
                "one job s": seconds[0],
                "speed-up": seconds[0] / seconds[1],
            }
        )
    show("GridSearchCV(n_jobs=2)", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    run_parts(limits, first_call, interrupt, nested)
