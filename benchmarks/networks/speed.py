"""The graphical lasso against R's glassoFast and scikit-learn, and large networks.

Run as ``python -m benchmarks.networks.speed [lasso] [curves] [cv] [large]
[polychoric]``.
RSCRIPT names an Rscript that has glassoFast, lavaan and psych. Times are
CPU seconds on one thread.
"""

import os
import signal
import subprocess
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.covariance import GraphicalLassoCV, graphical_lasso
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.preprocessing import scale

from benchmarks._harness import data_folder, peak_memory, run_parts, show, start, timed
from skgraphstat import (
    CorrelationNetwork,
    GraphicalLassoNetwork,
    PartialCorrelationNetwork,
)
from tests.networks.problems import autoregressive, f1, factor_model, planted

# Two objectives are equal if they differ by less than this share.
EQUAL = 1e-5
# Seconds after which scikit-learn is stopped, which makes its ratio a lower bound.
SKLEARN_CAP = 10

GLASSOFAST = """
args <- commandArgs(TRUE); p <- as.integer(args[2]); alpha <- as.numeric(args[3])
library(glassoFast)
S <- matrix(readBin(args[1], "double", p * p), p)
rho <- matrix(alpha, p, p); diag(rho) <- 0
for (thr in 10^-(1:7)) {
  run <- function(k) system.time(for (i in 1:k) fit <<- glassoFast(S, rho, thr = thr))
  k <- max(1, round(0.05 / max(sum(run(1)[1:2]), 1e-3)))
  seconds <- min(replicate(if (p < 400) 3 else 1, sum(run(k)[1:2]) / k))
  factor <- tryCatch(chol(fit$wi), error = function(e) matrix(0))
  value <- sum(S * fit$wi) + sum(rho * abs(fit$wi)) - 2 * sum(log(diag(factor)))
  good <- value <= as.numeric(args[4])
  cat(thr, seconds, as.integer(good), "\\n")
  if (good && thr <= 1e-4) break
}
"""


def problems():
    ecoli = pd.read_csv(data_folder() / "ecoli" / "expression.csv", index_col=0)
    digits = load_digits().data
    yield "breast cancer", load_breast_cancer().data, 0.1
    yield "breast cancer", load_breast_cancer().data, 0.01
    yield "digits", digits[:, digits.std(axis=0) > 0], 0.05
    yield "random", planted("random", 100, 1000, 1)[0], 0.1
    for alpha in (0.5, 0.2, 0.05):
        yield "E. coli", ecoli.to_numpy(), alpha
    yield "random, dense", planted("random", 200, 400, 1)[0], 0.02
    yield "factors", factor_model(452, 1250, 1), 0.1
    yield "grid", planted("grid", 1024, 500, 1)[0], 0.15
    yield "chain", planted("chain", 2000, 500, 1)[0], 0.2


def objective(S, precision, alpha):
    penalty = alpha * (np.abs(precision).sum() - precision.trace())
    return np.vdot(S, precision) - np.linalg.slogdet(precision)[1] + penalty


def glassofast(S, alpha, goal):
    """Return the times at the default and at the loosest tolerance that meet `goal`."""
    with tempfile.TemporaryDirectory() as folder:
        script, matrix = Path(folder, "run.R"), Path(folder, "S.bin")
        script.write_text(GLASSOFAST)
        S.tofile(matrix)
        command = [os.environ["RSCRIPT"], script, matrix, len(S), alpha, goal]
        output = subprocess.check_output(list(map(str, command)), text=True)
    runs = np.loadtxt(output.splitlines(), ndmin=2)
    return runs[-1, 1], runs[runs[:, 2] == 1, 1].min()


def capped(function, cap):
    """Return the time and result of a call, or `cap` and None if it takes longer."""

    def interrupt(*_):
        raise TimeoutError

    signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, cap)
    try:
        with warnings.catch_warnings(action="ignore"):
            return timed(function)
    except TimeoutError:
        return cap, None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def scikit_learn(S, alpha, goal):
    """Return the time of scikit-learn's solver, and how it ended."""
    try:
        seconds, result = capped(partial(graphical_lasso, S, alpha), SKLEARN_CAP)
    except FloatingPointError:
        return np.nan, "crashed"
    if result is None:
        return seconds, "cap"
    return seconds, "solved" if objective(S, result[1], alpha) <= goal else "missed"


def lasso():
    """Every solver is given the correlation matrix; ours is timed through `fit`."""
    rows, default_tol = [], GraphicalLassoNetwork().tol
    for name, X, alpha in problems():
        S = np.corrcoef(X.T)
        net = partial(GraphicalLassoNetwork, alpha, covariance="precomputed")
        best = objective(S, net(tol=1e-7).fit(S).precision_, alpha)
        goal = best + EQUAL * abs(best)
        times = {}
        for tol in (1e-1, 1e-2, 1e-3, default_tol):
            seconds, fit = timed(partial(net(tol=tol).fit, S), 2 + 1000 // len(S))
            if objective(S, fit.precision_, alpha) <= goal:
                times[tol] = seconds
        default, loosest = glassofast(S, alpha, goal)
        peer, outcome = scikit_learn(S, alpha, goal)
        rows.append(
            {
                "problem": name,
                "variables": len(S),
                "alpha": alpha,
                "edges": len(fit.edges_),
                "ms": 1000 * times[default_tol],
                "glassoFast's loosest ms": 1000 * loosest,
                "x glassoFast": default / times[default_tol],
                "x both loosest": loosest / min(times.values()),
                "x sklearn": peer / times[default_tol],
                "sklearn": outcome,
            }
        )
    ratios = pd.DataFrame(rows).filter(like="x ")
    ratios.loc[[row["sklearn"] != "solved" for row in rows], "x sklearn"] = np.nan
    means = {name: gmean(values.dropna()) for name, values in ratios.items()}
    slow = [
        row["x both loosest"] for row in rows if row["glassoFast's loosest ms"] > 10
    ]
    rows.append({"problem": "geometric mean"} | means)
    rows.append({"problem": "the same, over 10 ms", "x both loosest": gmean(slow)})
    show("Graphical lasso", rows)


def curves():
    """Noise summed twice along each row is nearly collinear, with edges at two lags."""
    rows = []
    for p in 50, 100, 200:
        X = np.random.default_rng(0).normal(size=(300, p)).cumsum(axis=1).cumsum(axis=1)
        seconds, net = timed(partial(GraphicalLassoNetwork().fit, X), 1 + (p == 50))
        lags = np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
        score = f1(net.adjacency_, (lags > 0) & (lags < 3))
        rows.append({"variables": p, "seconds": seconds, "F1": score})
    show("The default graphical lasso on smooth curves", rows)


def cv():
    rows = []
    tables = {
        "breast cancer": load_breast_cancer().data,
        "chain": planted("chain", 50, 200, 2)[0],
        "random": planted("random", 100, 1000, 2)[0],
        "factors": factor_model(100, 300, 2),
    }
    for name, table in tables.items():
        X = scale(table)
        ours, net = timed(partial(GraphicalLassoNetwork("cv").fit, X), 3)
        theirs, peer = capped(partial(GraphicalLassoCV().fit, X), 2 * SKLEARN_CAP)
        row = {"table": name, "shape": X.shape, "s": ours, "x sklearn": theirs / ours}
        rows.append(
            row | {"alpha": net.alpha_, "sklearn's": peer.alpha_ if peer else "cap"}
        )
    show("alpha='cv' against GraphicalLassoCV", rows)


def large_job(name):
    """Time one job, with its graph and table of edges, in a process of its own."""
    start()
    rng = np.random.default_rng(0)
    X = rng.standard_normal((100, 20_000))
    X += 1.5 * rng.standard_normal((100, 100)).repeat(200, axis=1)  # 1% of the pairs
    if name == "numpy.corrcoef":
        return timed(partial(np.corrcoef, X.T))[0], 0, peak_memory()
    net = CorrelationNetwork(density=0.01 if "density" in name else None)
    if "series" in name:
        X = autoregressive(X, 0.5)
    if "partial" in name:
        net, X = PartialCorrelationNetwork(), planted("chain", 2000, 200, 0)[0]
        net.fit(X[:, :5])
    seconds, edges = timed(lambda: net.fit(X).edges_)
    return seconds, len(edges), peak_memory()


def large():
    rows = []
    names = ["numpy.corrcoef", "default", "density=0.01", "default, time series"]
    for name in [*names, "partial, 2,000 variables"]:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            seconds, n_edges, memory = pool.submit(large_job, name).result()
        rows.append({"job": name, "s": seconds, "edges": n_edges, "peak GB": memory})
        rows[-1]["time / corrcoef"] = seconds / rows[0]["s"]
    show("Correlation network of 20,000 variables and 100 samples", rows)


POLYCHORIC = """
args <- commandArgs(TRUE); answers <- read.csv(args[1])[, 1:25]
least <- function(f) min(replicate(2, sum(system.time(f())[c(1, 2, 4, 5)])))
ours <- as.matrix(read.csv(args[2]))
items <- names(answers)
by_lavaan <- function() lavaan::lavCor(answers, ordered=items, missing="pairwise")
by_psych <- function() psych::polychoric(answers)
options(mc.cores=1)
cat(least(by_lavaan), least(by_psych), max(abs(unclass(by_lavaan()) - ours)))
"""


def polychoric():
    path = data_folder() / "bfi" / "answers.csv"
    answers = pd.read_csv(path).drop(columns="gender")
    seconds, net = timed(partial(CorrelationNetwork("polychoric").fit, answers), 5)
    with tempfile.TemporaryDirectory() as folder:
        script, ours = Path(folder, "peer.R"), Path(folder, "ours.csv")
        script.write_text(POLYCHORIC)
        pd.DataFrame(net.correlation_).to_csv(ours, index=False)
        output = subprocess.check_output([os.environ["RSCRIPT"], script, path, ours])
    lavaan, psych, error = map(float, output.split()[-3:])
    row = {
        "s": seconds,
        "lavaan / ours": lavaan / seconds,
        "psych / ours": psych / seconds,
    }
    show("Polychoric correlations of bfi", [row | {"largest difference": error}])


if __name__ == "__main__":
    run_parts(large, lasso, curves, cv, polychoric)
