"""Level and power of the tests, at level 0.05 on graphs of 100 nodes.

    python -m benchmarks.spectral.level_and_power [PART ...]

The parts are level, power, single, series and mixture.

Each data set is a fresh choice, without replacement, from a pool of graphs.
"""

import numpy as np
from scipy.signal import lfilter
from sklearn.metrics import adjusted_rand_score

from benchmarks._harness import run_parts, show
from benchmarks.spectral._graphs import MODELS, draw
from skgraphstat import (
    GraphMixture,
    JSBootstrapTest,
    graph_autocorrelation,
    graph_correlation,
    parameter_test,
)
from skgraphstat.models import Gilbert, IncompatibleModelError

# The settings of Santos and others (2016), section 6.8.
NULL = dict(zip(MODELS, (2475, 0.5, 0.1, 0.5, 0.07, 5), strict=True))
ALTERNATIVE = dict(
    zip(
        MODELS,
        [(1980, 2030), (0.4, 0.41), (0.25, 0.26), (0.5, 0.6), (0.2, 0.21), (5, 6)],
        strict=True,
    )
)
WIDE = dict(
    zip(
        MODELS,
        [(300, 2400), (0.05, 0.5), (0.1, 0.5), (0, 2), (0.02, 0.8), (3, 31)],
        strict=True,
    )
)
RNG = np.random.default_rng(0)


def pool(model, parameter, size):
    graphs = np.empty(size, dtype=object)
    for index, seed in enumerate(RNG.integers(2**31, size=size)):
        graphs[index] = draw(model, 100, parameter, seed)
    return graphs


def pick(graphs, count):
    return list(graphs[RNG.permutation(len(graphs))[:count]])


def percent(pvalues):
    return 100 * np.mean(np.less_equal(pvalues, 0.05))


def rejections(make, groups, n_sets, strata=None, **options):
    test = JSBootstrapTest(random_state=RNG, **options)
    return percent([test.fit(make(), groups, strata).pvalue_ for _ in range(n_sets)])


def level_of(model, n_sets=100):
    graphs, row = pool(model, NULL[model], 200), {"model": model}
    for sizes in [(5, 5), (10, 10), (50, 50), (10, 50)]:
        groups = np.repeat([0, 1], sizes)
        row[str(sizes)] = rejections(
            lambda g=groups: pick(graphs, len(g)), groups, n_sets
        )
    pools = [pool(model, value, 20) for value in np.linspace(*WIDE[model], 15)]
    row["pairs"] = rejections(
        lambda: [g for graphs in pools for g in pick(graphs, 2)],
        [0, 1] * 15,
        n_sets,
        np.repeat(range(15), 2),
    )
    row["sites"] = rejections(
        lambda: pick(graphs, 20) + pick(pools[10], 20),
        np.repeat([0, 1, 0, 1], [16, 4, 4, 16]),
        n_sets,
        np.repeat([0, 1], 20),
    )
    for statistic in ("combined", "entropy"):
        groups = np.repeat([0, 1], 10)
        row[statistic] = rejections(
            lambda: pick(graphs, 20), groups, n_sets, statistic=statistic
        )
    test, groups = JSBootstrapTest(random_state=RNG), np.repeat([0, 1, 2], 10)
    fits = (test.fit(pick(graphs, 30), groups) for _ in range(n_sets))
    pvalues = np.array(
        [(f.pvalue_, f.pairwise()["adjusted_pvalue"].min()) for f in fits]
    )
    return row | {
        "3 groups": percent(pvalues[:, 0]),
        "pairwise": percent(pvalues[:, 1]),
    }


def level():
    rows = [level_of(model) for model in MODELS]
    means = {key: np.mean([row[key] for row in rows]) for key in list(rows[0])[1:]}
    show("True null hypotheses rejected, % of 100", [*rows, {"model": "all"} | means])


def power():
    variants = {
        "default": {},
        "published": {"studentize": False, "resampling": "bootstrap"},
        "combined": {"statistic": "combined"},
        "entropy": {"statistic": "entropy"},
    }
    rows = []
    for model, values in ALTERNATIVE.items():
        a, b = (pool(model, value, 300) for value in values)
        for size in (50, 10):
            sets = [pick(a, size) + pick(b, size) for _ in range(100)]
            row = {"model": model, "graphs a group": size}
            for name, options in variants.items():
                groups = np.repeat([0, 1], size)
                row[name] = rejections(
                    iter(sets).__next__, groups, len(sets), **options
                )
            rows.append(row)
    show("Power, % of 100", rows)


def single_pvalue(graphs, model):
    try:
        return parameter_test(graphs, model, n_resamples=39, random_state=RNG).pvalue
    except IncompatibleModelError:
        return np.nan


def single():
    rows = []
    for model, same, other, n_sets in [
        ("gilbert", 0.1, 0.12, 400),
        ("geometric", 0.2, 0.23, 100),
        ("barabasi_albert", 1, 1.3, 200),
        ("watts_strogatz", 0.07, 0.12, 100),
    ]:
        row = {"model": model, "data sets": n_sets, "parameters": (same, other)}
        for name, last, count in [("level", same, n_sets), ("power", other, 50)]:
            sets = (
                [pool(model, value, 1)[0] for value in (same, last)]
                for _ in range(count)
            )
            pvalues = [single_pvalue(graphs, model) for graphs in sets]
            row[name], row[f"{name}, refused"] = (
                percent(pvalues),
                np.isnan(pvalues).sum(),
            )
        rows.append(row)
    show("parameter_test on two graphs, % rejected", rows)


def series():
    def graphs(signal):
        densities = np.clip(0.4 + 0.08 * signal, 0, 1)
        return [Gilbert().draw(30, density, RNG) for density in densities]

    def noise(memory):
        return lfilter([np.sqrt(1 - memory**2)], [1, -memory], RNG.normal(size=100))[
            50:
        ]

    def correlated(memory, correlation):
        x = noise(memory)
        y = correlation * x + np.sqrt(1 - correlation**2) * noise(memory)
        return graph_correlation(graphs(x), graphs(y)).pvalue

    def lagged(memory):
        table = graph_autocorrelation(
            graphs(noise(memory)), 1, n_resamples=199, random_state=RNG
        )
        return table["pvalue"].item()

    cases = {
        "correlation 0": lambda: correlated(0, 0),
        "correlation 0, both AR(0.4)": lambda: correlated(0.4, 0),
        "correlation 0, both AR(0.8)": lambda: correlated(0.8, 0),
        "correlation 0.5": lambda: correlated(0, 0.5),
        "autocorrelation 0": lambda: lagged(0),
        "autocorrelation 0.5": lambda: lagged(0.5),
    }
    rows = [
        {"truth": name, "rejected": percent([case() for _ in range(1000)])}
        for name, case in cases.items()
    ]
    show("Series of 50 graphs of 30 nodes, % of 1,000", rows)


def mixture():
    rows = []
    for model, values in [
        ("gilbert", (0.1, 0.13)),
        ("geometric", (0.2, 0.24)),
        ("barabasi_albert", (0.8, 1.4)),
        ("watts_strogatz", (0.05, 0.15)),
    ]:
        scores = []
        for seed in range(10):
            graphs = [graph for value in values for graph in pool(model, value, 20)]
            labels = GraphMixture(model=model, random_state=seed).fit_predict(graphs)
            scores.append(adjusted_rand_score(np.repeat([0, 1], 20), labels))
        rows.append({"model": model, "parameters": values, "mean ARI": np.mean(scores)})
    show("GraphMixture on two groups of 20 graphs, ten data sets", rows)


if __name__ == "__main__":
    run_parts(level, power, single, series, mixture)
