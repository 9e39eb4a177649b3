"""`NetworkComparisonTest` and `bootstrap_edges`: speed, level, power and coverage.

Run as ``python -m benchmarks.networks.resampling [speed] [level] [power] [coverage]``.
RSCRIPT names an Rscript that has qgraph. Times are CPU seconds on one thread.
"""

import os
import subprocess
from functools import partial

import numpy as np
from sklearn.preprocessing import scale

from benchmarks._harness import data_folder, run_parts, show, timed
from skgraphstat import (
    CorrelationNetwork,
    GraphicalLassoNetwork,
    NetworkComparisonTest,
    bootstrap_edges,
)
from tests.networks.comparison.problems import planted_groups, read_bfi
from tests.networks.problems import autoregressive, planted

# Slow loops are timed for this many resamples, and scaled up to 999.
N_TIMED = 99
# A permutation test has its level with any number of permutations, and 19 is the least
# that can reject at 0.05.
N_PERMUTATIONS = 19

QGRAPH = """
suppressMessages(library(qgraph)); args <- commandArgs(TRUE); set.seed(0)
answers <- read.csv(args[1]); n <- as.integer(args[2]); X <- as.matrix(answers[1:25])
pearson <- function(X) cor(X, use = "pairwise")
polychoric <- function(X) cor_auto(X, verbose = FALSE)
correlate <- get(args[3])
fit <- function(rows) suppressWarnings(suppressMessages(
  EBICglasso(correlate(X[rows, ]), length(rows), verbose = FALSE)))
permute <- function() lapply(split(seq_len(nrow(X)), sample(answers$gender)), fit)
resample <- function() fit(sample(nrow(X), replace = TRUE))
invisible(resample())
for (step in c(permute, resample))
  cat(sum(system.time(for (i in 1:n) step())[1:2]) / n, "")
"""


def qgraph(method, n_resamples):
    """Return the seconds that 999 permutations and 999 bootstrap refits take in R."""
    arguments = [data_folder() / "bfi" / "answers.csv", n_resamples, method]
    command = [os.environ["RSCRIPT"], "-", *map(str, arguments)]
    output = subprocess.check_output(command, input=QGRAPH, text=True)
    return 999 * np.array(output.split(), dtype=float)


def speed():
    items, gender = read_bfi(data_folder())
    peers = {"pearson": qgraph("pearson", 50), "polychoric": qgraph("polychoric", 1)}
    rows = []

    def record(job, estimator, method, run, n_resamples=N_TIMED):
        run(n_resamples=1)
        seconds = timed(partial(run, n_resamples=n_resamples))[0]
        seconds *= 1000 / (n_resamples + 1)
        peer = peers[method][int(job == "bootstrap")]
        rows.append({"job": job, "estimator": estimator, "against": method})
        rows[-1] |= {"s": seconds, "qgraph s": peer, "x": peer / seconds}

    def test(estimator, **parameters):
        NetworkComparisonTest(estimator, random_state=0, **parameters).fit(
            items, gender
        )

    record("test", "default", "pearson", partial(test, None), 999)
    for method in peers:
        same = GraphicalLassoNetwork("ebicglasso", method=method)
        record("test", "qgraph's", method, partial(test, same))
        record("bootstrap", "qgraph's", method, partial(bootstrap_edges, same, items))
    default = partial(bootstrap_edges, GraphicalLassoNetwork(), items)
    record("bootstrap", "default", "pearson", default)
    show("999 resamples of the Big Five questionnaire", rows)


def rejections(name, draw, n_tables, estimator=None):
    """Return how often each test rejects, in percent, on tables from `draw`."""
    # The rows are independent, so the check for time series is skipped. It would refuse
    # the odd table by chance.
    pvalues, time_series = [], "auto" if estimator else False
    for seed in range(n_tables):
        test = NetworkComparisonTest(
            estimator,
            time_series=time_series,
            n_resamples=N_PERMUTATIONS,
            random_state=seed,
        ).fit(*draw(np.random.default_rng(seed)))
        pvalues.append([test.pvalue_, *test.results_["pvalue"]])
    names = ["overall", *test.results_.index]
    rates = 100 * np.mean(np.array(pvalues) <= 0.05, axis=0)
    row = {"design": name, "tables": n_tables} | dict(zip(names, rates, strict=True))
    show("Percent rejected at 0.05", [row])


def random_split(items, sizes, rng):
    return rng.permutation(items)[: sum(sizes)], np.repeat([0, 1], sizes)


def other_means_and_scales(sizes, rng):
    X, _ = planted("random", 10, sum(sizes), int(rng.integers(1000)))
    X[: sizes[0]] = X[: sizes[0]] * rng.uniform(0.2, 5, 10) + rng.normal(0, 3, 10)
    return X, np.repeat([0, 1], sizes)


def other_thresholds(sizes, rng):
    X, groups = other_means_and_scales(sizes, rng)
    for rows in (groups == 0, groups == 1):
        X[rows] = scale(X[rows]) * rng.uniform(0.7, 1.4, 10) + rng.normal(0, 0.6, 10)
    return np.digitize(X, [-1.3, -0.6, 0, 0.6, 1.3]), groups


def gaps_in_one_group(sizes, rng):
    X, groups = other_means_and_scales(sizes, rng)
    X[: sizes[0]][rng.random((sizes[0], 10)) < 0.2] = np.nan
    return X, groups


def level():
    items = read_bfi(data_folder())[0].to_numpy()
    for sizes in ([1400, 1400], [100, 1000]):
        rejections(f"bfi, {sizes}", partial(random_split, items, sizes), 300)
    for sizes in ([100, 100], [100, 1000]):
        draw = partial(other_means_and_scales, sizes)
        rejections(f"means and scales, {sizes}", draw, 500)
    rejections("six-point items", partial(other_thresholds, [200, 800]), 300)
    rejections("gaps in one group", partial(gaps_in_one_group, [200, 200]), 200)


def different_networks(shared, size, rng):
    return planted_groups(10, [size] * 2, int(rng.integers(1000)), shared)[:2]


def power():
    for shared, size in [(0.8, 100), (14 / 15, 100), (14 / 15, 250)]:
        draw = partial(different_networks, shared, size)
        name = f"{shared:.0%} of 15 edges shared, {size} rows each"
        rejections(name, draw, 100)
    selecting = GraphicalLassoNetwork(time_series=False)
    rejections(f"{name}, selected edges", draw, 40, selecting)


def coverage():
    rows, every_pair = [], CorrelationNetwork(threshold=0, method="pearson")
    for coefficient in (0, 0.5, 0.8):
        covered = []
        for seed in range(20):
            rng = np.random.default_rng(seed)
            X = rng.standard_normal((500, 20))
            X[:, 10:] = 0.5 * X[:, :10] + np.sqrt(0.75) * X[:, 10:]
            X = autoregressive(X, coefficient)
            edges = bootstrap_edges(every_pair, X, n_resamples=199, random_state=seed)
            truth = 0.5 * (edges["target"] - edges["source"] == 10)
            covered.append(truth.between(edges["lower"], edges["upper"]).mean())
        rows.append({"autocorrelation": coefficient, "covered": np.mean(covered)})
    show("95% intervals of correlations, from 500 rows", rows)


if __name__ == "__main__":
    run_parts(speed, level, power, coverage)
