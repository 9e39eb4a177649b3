"""Convergence, recovery and error rates of networks from data.

Run as ``python -m benchmarks.networks.accuracy [hard] [recovery] [errors] [subjects]
[autocorrelation]``.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.signal import butter, sosfiltfilt
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import skgraphstat as sg
from benchmarks._harness import run_parts, show, timed
from skgraphstat.datasets import make_grouped_time_series
from tests.networks.problems import autoregressive, f1, hard_problem, planted


def violation(net, X):
    """Return the optimality conditions' largest violation, from `precision_` alone."""
    deviation = X.std(axis=0)
    precision = net.precision_ * np.outer(deviation, deviation)
    np.linalg.cholesky(precision)
    gap = np.linalg.inv(precision) - np.corrcoef(X.T)
    penalty = net.alpha_ * (1 - np.eye(len(gap)))
    on_edges = np.abs(gap - penalty * np.sign(precision))
    return np.where(precision != 0, on_edges, np.abs(gap) - penalty).max()


def hard():
    results = defaultdict(list)
    for seed in range(1000):
        kind, X, alpha = hard_problem(seed)
        net = sg.GraphicalLassoNetwork(
            alpha, method="pearson", prune=False, refit=False
        )
        seconds, _ = timed(lambda net=net, X=X: net.fit(X))
        error = violation(net, X) / net.alpha_
        symmetric = np.array_equal(net.precision_, net.precision_.T)
        default = alpha != "ebic" or sg.GraphicalLassoNetwork().fit(X).converged_
        failed = not (default and net.converged_ and symmetric and error < 5.05e-3)
        results[kind].append((failed, error, net.n_iter_, seconds))
    rows = []
    for kind, values in results.items():
        failed, *worst = np.array(values).T
        names = ["violation / alpha", "sweeps", "seconds"]
        row = {"kind": kind, "problems": len(failed), "failures": failed.sum()}
        rows.append(row | dict(zip(names, np.max(worst, axis=1), strict=True)))
    show("Hard problems (worst values)", rows)


def recovery():
    rows = []
    for n_samples, margin in [(1000, 0.67), (1000, 0.4), (1000, 0.2), (200, 0.67)]:
        for kind in ("chain", "grid", "random"):
            scores = []
            for seed in range(5):
                X, truth = planted(kind, 100, n_samples, seed, margin)
                net = sg.GraphicalLassoNetwork().fit(X)
                scores.append(f1(net.adjacency_, truth))
            row = {"graph": kind, "samples": n_samples, "margin": margin}
            row |= {"mean F1": np.mean(scores), "least": min(scores)}
            rows.append(row)
    show("Default graphical lasso, 100 variables, 5 seeds", rows)


def errors(n_tables=200):
    """With no true edge, every correction's error rate is the chance of any edge."""
    band = butter(4, [0.04, 0.4], "bandpass", output="sos")
    cases = {
        "independent rows": ((200, 30), lambda X: X),
        "independent rows, short": ((30, 60), lambda X: X),
        "AR(0.3)": ((100, 30), lambda X: autoregressive(X, 0.3)),
        "AR(0.8)": ((200, 30), lambda X: autoregressive(X, 0.8)),
        "AR(0.8), short": ((50, 30), lambda X: autoregressive(X, 0.8)),
        "AR(0.8), long": ((1000, 20), lambda X: autoregressive(X, 0.8)),
        "AR(0), AR(0.9)": ((200, 30), lambda X: autoregressive(X, [0, 0.9] * 15)),
        "band-passed": ((300, 30), lambda X: sosfiltfilt(band, X, axis=0)[50:-50]),
        "random walks": ((200, 30), lambda X: X.cumsum(axis=0)),
    }
    nets = {
        name: sg.CorrelationNetwork(correction=name)
        for name in ("bonferroni", "holm", "bh", "by", "storey")
    }
    nets["spearman"] = sg.CorrelationNetwork("spearman")
    nets["order=1"] = sg.PartialCorrelationNetwork()
    nets["full"] = sg.PartialCorrelationNetwork("full")
    uncorrected = sg.CorrelationNetwork(correction=None)
    rows = []
    for case, (shape, make) in cases.items():
        rng, rates = np.random.default_rng(0), defaultdict(list)
        for _ in range(n_tables):
            X = make(rng.standard_normal(shape))
            n_pairs = shape[1] * (shape[1] - 1) / 2
            try:
                default = uncorrected._estimate(X)
            except ValueError:  # The error asks what the order of the rows means.
                rates["asked"].append(True)
                continue
            rates["asked"].append(False)
            edges = uncorrected._find_edges(default)
            rates["each pair"].append(len(edges.sources) / n_pairs)
            for name, net in nets.items():
                ranked = name == "spearman"
                estimate = replace(default, method=name) if ranked else default
                if name != "full" or shape[0] > shape[1]:
                    rates[name].append(len(net._find_edges(estimate).sources) > 0)
        row = {"series": case, "shape": X.shape}
        rows.append(row | {name: np.mean(values) for name, values in rates.items()})
    show(f"Error rates at level 0.05, {n_tables} tables each", rows)


def subjects(n_studies=100):
    tables, groups = make_grouped_time_series(random_state=0)
    pipeline = make_pipeline(
        sg.GraphBuilder(sg.GraphicalLassoNetwork()),
        sg.SpectralDensity(),
        LogisticRegression(),
    )
    grid = {"graphbuilder__estimator__alpha": [0.1, 0.2, 0.3, 0.9]}
    search = GridSearchCV(pipeline, grid).fit(tables, groups)
    accuracy = search.score(*make_grouped_time_series(random_state=1))
    show("Two groups", [search.best_params_ | {"accuracy on new subjects": accuracy}])

    groups, rejected = np.repeat([0, 1], 15), defaultdict(list)
    for seed in range(n_studies):
        X = planted("random", 20, 30 * 200, seed)[0].reshape(30, 200, 20)
        tables = [table[: 150 + 50 * g] for table, g in zip(X, groups, strict=True)]
        for n_samples in ["auto", None] if seed < 20 else ["auto"]:
            builder = sg.GraphBuilder(
                sg.GraphicalLassoNetwork(0.15), n_samples=n_samples
            )
            graphs = builder.fit_transform(tables)
            test = sg.JSBootstrapTest(n_resamples=199, random_state=seed)
            test.fit(graphs, groups)
            rejected[n_samples].append(test.pvalue_ <= 0.05)
    rows = [
        {"n_samples": str(name), "studies": len(values), "rejected": np.mean(values)}
        for name, values in rejected.items()
    ]
    show("Groups of 150 and 200 rows from one covariance", rows)


def autocorrelation():
    """The groups share a correlation matrix, and differ only in autocorrelation."""
    groups = np.repeat([0, 1], 15)
    for estimator, n_studies in [
        (sg.CorrelationNetwork(), 400),
        (sg.GraphicalLassoNetwork(), 60),
    ]:
        rejected = defaultdict(list)
        for seed in range(n_studies):
            X = planted("random", 20, 30 * 300, seed)[0].reshape(30, 300, 20)
            tables = list(map(autoregressive, X, 0.4 + 0.2 * groups))
            for n_samples in ["auto", 300] if seed < 20 else ["auto"]:
                builder = sg.GraphBuilder(estimator, n_samples=n_samples)
                test = sg.JSBootstrapTest(n_resamples=199, random_state=seed)
                test.fit(builder.fit_transform(tables), groups)
                rejected[str(n_samples)].append(test.pvalue_ <= 0.05)
        rates = {name: np.mean(values) for name, values in rejected.items()}
        row = {"estimator": type(estimator).__name__, "studies": n_studies}
        show("Groups of AR(0.4) and AR(0.6) series, by n_samples", [row | rates])


if __name__ == "__main__":
    run_parts(hard, recovery, errors, subjects, autocorrelation)
