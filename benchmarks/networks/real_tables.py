"""Error rates and power on tables that are not complete and Gaussian.

Run as ``python -m benchmarks.networks.real_tables [shapes] [power] [permuted] [short]
[gaps] [gap_recovery] [ordered]``. ``permuted`` needs ``SKGRAPHSTAT_TEST_DATA``.
"""

import os
from collections import defaultdict

import numpy as np
import pandas as pd
from sklearn import datasets

import skgraphstat as sg
from benchmarks._harness import data_folder, run_parts, show
from skgraphstat.networks._linalg import make_positive_definite
from tests.networks.problems import (
    autoregressive,
    f1,
    non_gaussian,
    ordinal,
    planted,
    with_gaps,
)

N_TABLES = int(os.environ.get("N_TABLES", 400))


def tests(**options):
    return {
        "Bonferroni": sg.CorrelationNetwork(correction="bonferroni", **options),
        "BH": sg.CorrelationNetwork(**options),
        "Storey": sg.CorrelationNetwork(correction="storey", **options),
        "order 1": sg.PartialCorrelationNetwork(**options),
        "full": sg.PartialCorrelationNetwork("full", **options),
    }


def error_rates(make, nets, n_tables=N_TABLES):
    """Return the mean false discovery proportion, or for Bonferroni, of any error.

    `make` returns a table and its true edges. A refused table is not counted. The
    estimators share one estimate of the correlations, so they must have one method.
    """
    rng, errors = np.random.default_rng(0), defaultdict(list)
    for _ in range(n_tables):
        X, truth = make(rng)
        estimate = None
        for name, net in nets.items():
            try:
                estimate = estimate or net._estimate(X)
                edges = net._find_edges(estimate)
            except ValueError:
                errors[name].append(np.nan)
                continue
            false = ~np.broadcast_to(truth, (X.shape[1],) * 2)[
                edges.sources, edges.targets
            ]
            if "lasso" in name:
                errors[name].append(false.sum())
            else:
                share = false.sum() / max(len(false), 1)
                errors[name].append(false.any() if "Bonferroni" in name else share)
    return pd.DataFrame(errors, dtype=float).mean().to_dict()


def shapes():
    rows = []
    for kind in (
        "Gaussian",
        "lognormal",
        "Cauchy",
        "counts",
        "90% zeros",
        "rare events",
    ):
        for shape in (100, 100), (300, 30):

            def make(rng, kind=kind, shape=shape):
                if kind == "Gaussian":
                    return rng.normal(size=shape), False
                return non_gaussian(kind, shape, rng), False

            lasso = {"lasso edges": sg.GraphicalLassoNetwork()}
            rates = error_rates(make, tests()) | error_rates(
                make, lasso, N_TABLES // 10
            )
            rows.append({"columns": kind, "shape": shape} | rates)
    show("Independent columns", rows)


def power():
    """The baseline is told that the columns are Gaussian and the rows independent."""
    rows, told = [], {"method": "pearson", "time_series": False}
    for estimator, n_tables in [
        (sg.CorrelationNetwork, N_TABLES // 4),
        (sg.PartialCorrelationNetwork, N_TABLES // 4),
        (sg.GraphicalLassoNetwork, N_TABLES // 16),
    ]:
        for n in 30, 100, 300:
            found = defaultdict(int)
            for seed in range(n_tables):
                X, truth = planted("random", 25, n, seed)
                for name, net in ("default", estimator()), ("told", estimator(**told)):
                    edges = net.fit(X)._edges
                    found[name] += truth[edges.sources, edges.targets].sum()
            rows.append({"estimator": estimator.__name__, "rows": n} | found)
    show("True edges found in Gaussian tables", rows)


def permuted():
    folder = data_folder()
    digits = datasets.load_digits().data[:400]
    answers = pd.read_csv(folder / "bfi" / "answers.csv").iloc[:300, :25]
    tables = {
        "wine": datasets.load_wine().data,
        "breast cancer": datasets.load_breast_cancer().data,
        "digits": digits[:, digits.std(axis=0) > 0],
        "E. coli": pd.read_csv(folder / "ecoli" / "expression.csv", index_col=0),
        "bfi": answers,
    }
    rows = []
    for name, table in tables.items():
        X = np.asarray(table, dtype=float)
        rates = error_rates(lambda rng, X=X: (rng.permuted(X, axis=0), False), tests())
        rows.append({"table": name} | rates)
    show("Real columns, permuted independently", rows)


def short():
    rows, net = [], {"BH": sg.CorrelationNetwork()}
    for shape in (15, 2), (20, 2), (30, 2), (60, 2), (15, 5), (30, 5):
        row = {"shape": shape}
        for phi in 0, 0.3, 0.5, 0.8, 0.95:

            def make(rng, shape=shape, phi=phi):
                return autoregressive(rng.normal(size=shape), phi), False

            row[f"AR({phi})"] = error_rates(make, net, 2 * N_TABLES)["BH"]
        rows.append(row)
    show("Short, narrow series", rows)


def conditional(**options):
    """Return the tests whose null hypotheses hold off the edges of a chain."""
    return {
        f"{order}, {name}": sg.PartialCorrelationNetwork(
            order, correction=key, **options
        )
        for order in (1, "full")
        for name, key in [("Bonferroni", "bonferroni"), ("BH", "bh")]
    }


def changed_tables(title, changes, **options):
    """Show the error rates on noise and on a strong chain, after each change."""
    nulls, chains = [], []
    for (name, n), change in changes.items():

        def noise(rng, n=n, change=change):
            return change(rng.normal(size=(n, 12)), rng), False

        def chain(rng, n=n, change=change):
            X, truth = planted("chain", 12, n, rng.integers(2**31), margin=0.2)
            return change(X, rng), truth

        row = {"table": name, "rows": n}
        nulls.append(row | error_rates(noise, tests(**options)))
        chains.append(row | error_rates(chain, conditional(**options)))
    show(f"{title}: independent columns", nulls)
    show(f"{title}: a chain", chains)


def gaps():
    def by_first_column(X, rng):
        share = np.where(X[:, :1] > 0, 0.35, 0.05) * (np.arange(X.shape[1]) > 0)
        return with_gaps(X, share, rng)

    changes = {
        ("at random", 60): lambda X, rng: with_gaps(X, 0.2, rng),
        ("at random", 300): lambda X, rng: with_gaps(X, 0.2, rng),
        ("by the first column", 300): by_first_column,
        ("AR(0.7)", 300): lambda X, rng: with_gaps(autoregressive(X, 0.7), 0.2, rng),
    }
    changed_tables("20% of cells missing", changes)


def gap_recovery():
    rows = []
    for margin in 0.67, 0.4, 0.2:
        for kind in "chain", "grid", "random":
            scores = defaultdict(list)
            for seed in range(2):
                X, truth = planted(kind, 100, 1000, seed, margin)
                holed = with_gaps(X, 0.2, np.random.default_rng(seed))
                for name, table in ("complete", X), ("20% missing", holed):
                    net = sg.GraphicalLassoNetwork().fit(table)
                    scores[name].append(f1(net.adjacency_, truth))
                pairwise = pd.DataFrame(holed).corr().to_numpy()
                net.set_params(covariance="precomputed", n_samples=640)
                net.fit(make_positive_definite(pairwise))
                scores["pairwise instead of EM"].append(f1(net.adjacency_, truth))
            means = {name: np.mean(values) for name, values in scores.items()}
            rows.append({"graph": kind, "margin": margin} | means)
    show("F1 of the default lasso, 100 variables and 1,000 rows", rows)


def ordered():
    changes = {
        ("five levels", 100): lambda X, _: ordinal(X, [-1.5, -0.5, 0.3, 1]),
        ("five levels", 500): lambda X, _: ordinal(X, [-1.5, -0.5, 0.3, 1]),
        ("binary, 15% ones", 300): lambda X, _: ordinal(X, [1.04]),
        ("mixed, with gaps", 300): lambda X, rng: with_gaps(
            np.where(np.arange(12) % 2, X, ordinal(X, [0, 1])), 0.1, rng
        ),
    }
    changed_tables("Polychoric correlations", changes, method="polychoric")


if __name__ == "__main__":
    run_parts(shapes, power, permuted, short, gaps, gap_recovery, ordered)
