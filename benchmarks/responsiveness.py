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

import networkx as nx
import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold

import skgraphstat as sg
from benchmarks._harness import run_parts, show, timed
from benchmarks.spectral.speed import uncached
from skgraphstat.models import Gilbert, WattsStrogatz

RNG = np.random.default_rng(0)
SMALL = """
import networkx as nx, numpy as np
G, X = nx.karate_club_graph(), np.random.default_rng(0).normal(size=(60, 8)).cumsum(1)
"""
FIRST_FITS = {
    "SpectralDensity": "().fit(G)",
    "JSBootstrapTest": "().fit([G, nx.cycle_graph(34)] * 4, [0] * 4 + [1] * 4)",
    "GraphParameterEstimator": "('watts_strogatz').fit(G)",
    "SpectralModelSelector": "().fit(G)",
    "GraphMixture": "().fit([G, nx.cycle_graph(34)] * 4)",
    "CorrelationNetwork": "().fit(X)",
    "PartialCorrelationNetwork": "().fit(X)",
    "GraphicalLassoNetwork": "().fit(X)",
    "GraphBuilder": "().fit_transform([X, X])",
    "SBMClusterer": "().fit(G)",
    "SBMClusterer(degree_corrected=True)": ".fit(G)",
    "LogisticERGM": "('edges + gwesp(0.25, fixed=TRUE)').fit(G)",
    "ChangeStatistics": "('edges + triangle').fit_transform(sg.Dyads(G))",
}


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
    for name, call in FIRST_FITS.items():
        with tempfile.TemporaryDirectory() as cache:
            setup = f"{libraries}\nimport skgraphstat as sg\n{SMALL}"
            cold, warm = (
                in_new_process(f"sg.{name}{call}", setup, NUMBA_CACHE_DIR=cache)
                for _ in range(2)
            )
        rows.append({"call": name, "warm": warm / unit, "empty cache": cold / unit})
    show(f"First fit in a new process, in units of `{libraries}` ({unit:.2f} s)", rows)


def planted(n_nodes, n_blocks=10, degree=20):
    sources = RNG.integers(n_nodes, size=n_nodes * degree // 2)
    inside = RNG.random(len(sources)) < 0.8
    steps = RNG.integers(1, n_nodes // n_blocks, len(sources)) * n_blocks
    targets = np.where(
        inside,
        sources + steps,
        sources + steps + RNG.integers(1, n_blocks, len(sources)),
    )
    matrix = sparse.coo_array(
        (np.ones(len(sources)), (sources, targets % n_nodes)), (n_nodes,) * 2
    )
    return sg.as_graph(matrix + matrix.T, weight=None)


def factors(n_rows, n_columns):
    signal = RNG.normal(size=(n_rows, 10)) @ RNG.normal(size=(10, n_columns))
    return signal + 3 * RNG.normal(size=(n_rows, n_columns))


def interrupt():
    large, small = planted(300_000), [nx.cycle_graph(9), nx.path_graph(9)] * 2
    many = Gilbert().sample(1500, 0.01, 60, random_state=0)
    ring, table = (
        WattsStrogatz(6).sample(3000, 0.4, random_state=0),
        factors(60, 8),
    )
    gwesp = "edges + gwesp(0.25, fixed=TRUE)"
    jobs = [
        (sg.SpectralDensity(tol=0.002), [large], [small]),
        (sg.JSBootstrapTest(), [many, [0, 1] * 30], [small, [0, 0, 1, 1]]),
        (sg.GraphParameterEstimator("geometric"), [large], [small]),
        (sg.SpectralModelSelector(), [large], [small]),
        (sg.CorrelationNetwork(), [RNG.normal(size=(300, 60_000))], [table]),
        (sg.PartialCorrelationNetwork(), [factors(1000, 6000)], [table]),
        (sg.GraphicalLassoNetwork(0.02), [factors(300, 3000)], [table]),
        (sg.SBMClusterer(), [large], small[:1]),
        (sg.SBMClusterer(hierarchical=True), [large], small[:1]),
        (
            sg.LogisticERGM(gwesp, effective_size=20_000),
            [ring],
            [nx.karate_club_graph()],
        ),
    ]
    rows = []
    for estimator, long, short in jobs:
        clone(estimator).fit(*short)  # compiles
        row = {"estimator": type(estimator).__name__}
        for n_jobs, delay in (1, 1.0), (1, 3.0), (2, 2.0):
            timer = threading.Timer(delay, os.kill, [os.getpid(), signal.SIGINT])
            sent = time.perf_counter() + delay
            timer.start()
            try:
                uncached(
                    lambda e=estimator, n=n_jobs, d=long: e.set_params(n_jobs=n).fit(*d)
                )()
                timer.cancel()
                waited = np.nan  # it had finished
            except KeyboardInterrupt:
                waited = time.perf_counter() - sent
            row[f"n_jobs={n_jobs}, at {delay:.0f} s"] = waited
            estimator.fit(*short)
        rows.append(row)
    show("Seconds from Ctrl-C to its answer; each estimator is then fitted again", rows)


def limits():
    ring = WattsStrogatz(6).sample(100_000, 0.1, random_state=0)
    tiny, wide = [sg.as_graph(nx.path_graph(3))], RNG.normal(size=(10, 200_001))
    calls = {
        "exact eigenvalues": lambda: sg.SpectralDensity(solver="exact").fit(ring),
        "grid points": lambda: sg.SpectralDensity(1e-9).fit(tiny),
        "distances": lambda: sg.spectral_distances(tiny * 20_000),
        "resamples": lambda: sg.JSBootstrapTest(10**9).fit(tiny * 4, [0, 1] * 2),
        "edges of a draw": lambda: Gilbert().sample(10**6, 0.5),
        "correlations": lambda: sg.CorrelationNetwork().fit(wide),
        "partial correlations": lambda: sg.PartialCorrelationNetwork().fit(
            wide[:, :10_001]
        ),
        "graphical lasso": lambda: sg.GraphicalLassoNetwork().fit(wide[:, :20_001]),
        "blocks": lambda: sg.SBMClusterer(1001).fit(ring),
        "ERGM ties": lambda: sg.LogisticERGM("edges + triangle").fit(ring),
        "ERGM statistics": lambda: sg.LogisticERGM("degree(1:100000)").fit(ring),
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
