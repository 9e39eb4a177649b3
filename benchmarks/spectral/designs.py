"""Level of the two tests under hard designs and on real data, at level 0.05.

    python -m benchmarks.spectral.designs [PART ...]

The parts are confounded, unequal, edge_counts, mice, large and misfit.

Each data set is a fresh choice, without replacement, from a pool of graphs.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import squareform
from sklearn.datasets import load_breast_cancer, load_digits

from benchmarks._harness import data_folder, run_parts, show
from skgraphstat import (
    JSBootstrapTest,
    SpectralAssociationTest,
    SpectralDensity,
    as_graph,
    parameter_test,
    read_graph,
)
from skgraphstat.models import (
    ErdosRenyi,
    Geometric,
    Gilbert,
    IncompatibleModelError,
    WattsStrogatz,
)

RNG = np.random.default_rng(0)
N_SETS = 400
TESTS = {"groups": JSBootstrapTest, "score": SpectralAssociationTest}


def rejected(make, n_sets=N_SETS, tests=tuple(TESTS), **options):
    """`make(kind)` returns the arguments of `fit`, for "groups" or a "score"."""
    row = {}
    for kind in tests:
        test = TESTS[kind](random_state=RNG, **options)
        pvalues = [test.fit(*make(kind)).pvalue_ for _ in range(n_sets)]
        row[kind] = 100 * np.mean(np.less_equal(pvalues, 0.05))
    return row


def as_pool(graphs):
    return pd.Series(list(graphs), dtype=object).to_numpy()


def pick(pool, count):
    return pool[RNG.permutation(len(pool))[:count]]


def correlated(confounder, kind):
    """Return a score, or two groups, whose correlation with `confounder` is 0.7."""
    share = 0.7 if kind == "score" else 0.877
    latent = share * confounder + RNG.normal(0, np.sqrt(1 - share**2), len(confounder))
    return latent if kind == "score" else latent > 0


def confounded():
    rows = []
    for name, model, parameter in [
        ("edge probability", Gilbert(), lambda c: np.clip(0.3 + 0.05 * c, 0, 1)),
        ("rewiring", WattsStrogatz(8), lambda c: min(0.2 * np.exp(0.4 * c), 1)),
    ]:
        values = RNG.normal(size=2000)
        pool = as_pool(model.sample(50, parameter(c), random_state=RNG) for c in values)

        def study(kind, adjusted=True, pool=pool, values=values):
            chosen = RNG.permutation(len(pool))[:60]
            others = RNG.normal(size=60), RNG.integers(2, size=60)
            covariates = np.column_stack([values[chosen], *others])
            y = correlated(values[chosen], kind)
            return pool[chosen], y, None, covariates if adjusted else None

        def stratified(kind, size, pool=pool, values=values):
            """Strata of neighbouring values, in which `y` has different means."""
            starts = np.linspace(100, 1880, 40 // size).astype(int)
            places = [start + RNG.permutation(2 * size)[:size] for start in starts]
            chosen = np.argsort(values)[np.concatenate(places)]
            strata = np.arange(40) // size
            y = np.repeat([0, 1, 0, 1], [16, 4, 4, 16]) if size > 2 else [0, 1] * 20
            score = strata + RNG.normal(size=40)
            return pool[chosen], score if kind == "score" else y, strata

        for design, make, n_sets in [
            ("confounder, adjusted", study, N_SETS),
            ("confounder, ignored", lambda kind, f=study: f(kind, False), 20),
            ("two sites", lambda kind, f=stratified: f(kind, 20), 200),
            ("20 pairs", lambda kind, f=stratified: f(kind, 2), 200),
        ]:
            row = {"acts on": name, "design": design, "data sets": n_sets}
            rows.append(row | rejected(make, n_sets))
    show("True null hypotheses rejected, %", rows)


def unequal():
    """A steady graph is six variable ones side by side, so mean densities are equal."""
    rows = []
    for name, draw in {
        "Gilbert": lambda: Gilbert().sample(
            20, RNG.uniform(0.2, 0.4), random_state=RNG
        ),
        "geometric": lambda: Geometric().sample(20, 0.4, random_state=RNG),
    }.items():
        variable = as_pool(draw() for _ in range(6000))
        steady = as_pool(
            as_graph(sparse.block_diag([graph.adjacency for graph in six]))
            for six in variable.reshape(-1, 6)
        )

        for sizes, n_sets in [((15, 60), 500), ((10, 10), 500), ((10, 10, 10), 200)]:

            def study(kind, sizes=sizes, variable=variable, steady=steady):
                y = np.repeat(np.arange(len(sizes)), sizes)
                graphs = [*pick(variable, sizes[0]), *pick(steady, sum(sizes[1:]))]
                return graphs, y + (kind == "score") * RNG.normal(0, 0.2, len(y))

            row = rejected(study, n_sets, bandwidth=0.3, scale=None)
            rows.append({"model": name, "sizes": sizes, "data sets": n_sets} | row)
    show("Variable graphs against steady ones, % rejected", rows)


def edge_counts():
    """G(n,p) and G(n,m) differ greatly in spread, and slightly in mean density."""
    rows, y = [], np.repeat([0, 1], [10, 50])
    for density in (0.1, 0.5):
        a = as_pool(Gilbert().sample(100, density, 1000, random_state=RNG))
        n_edges = round(4950 * density)
        b = as_pool(ErdosRenyi().sample(100, n_edges, 1000, random_state=RNG))

        def study(kind, a=a, b=b):
            return [*pick(a, 10), *pick(b, 50)], y

        whole = JSBootstrapTest(random_state=0).fit([*a, *b], [0] * 1000 + [1] * 1000)
        plain = rejected(study, 100, ["groups"], studentize=False)
        rows.append(
            {
                "density": density,
                "default, of 500": rejected(study, 500, ["groups"])["groups"],
                "studentize=False, of 100": plain["groups"],
                "p-value of 1,000 against 1,000": whole.pvalue_,
            }
        )
    show("10 G(n,p) against 50 G(n,m) graphs, % rejected", rows)


def mice():
    data = np.load(data_folder() / "mouse_connectomes" / "mice.npz")
    graphs, strains = data["upper"], data["genotype"]
    graphs = as_pool(as_graph(squareform(upper)) for upper in graphs)
    factors = pd.DataFrame({"strain": strains, "sex": data["sex"]})

    def split(kind, sizes, adjusted=False):
        chosen = RNG.permutation(32)[: sum(sizes)]
        y = RNG.normal(size=sum(sizes)) if kind == "score" else np.repeat([0, 1], sizes)
        return graphs[chosen], y, None, factors.iloc[chosen] if adjusted else None

    rows = [
        {"split": name} | rejected(lambda kind, a=arguments: split(kind, *a), 400)
        for name, arguments in {
            "8 and 8": [(8, 8)],
            "8 and 24, given strain and sex": [(8, 24), True],
        }.items()
    ]
    show("Random splits of the mice, % of 400 rejected", rows)
    test = JSBootstrapTest(9999, random_state=0).fit(graphs, strains)
    show("The strains", test.pairwise())


def large():
    """Graphs too large for exact eigenvalues, against themselves in another order."""
    upper = sparse.triu(read_graph(data_folder() / "formats" / "CA-GrQc.txt").adjacency)
    rows = []
    for name, dropped in [("1% of edges dropped", 0.01), ("copies", 0)]:
        pvalues, flagged = [], []
        for seed in range(10):
            first = [upper.copy() for _ in range(16)]
            for matrix in first:
                matrix.data *= RNG.random(matrix.nnz) >= dropped
            graphs, order = (
                [(m + m.T).tocsr() for m in first],
                RNG.permutation(upper.shape[0]),
            )
            graphs[8:] = [matrix[order][:, order] for matrix in graphs[8:]]
            test = JSBootstrapTest(random_state=seed).fit(graphs, [0] * 8 + [1] * 8)
            pvalues.append(test.pvalue_)
            density = SpectralDensity(random_state=seed).fit(graphs[:8])
            flagged.append(np.mean(density.predict(graphs[8:]) < 0))
        row = {"graphs": name, "rejected": np.less_equal(pvalues, 0.05).sum()}
        rows.append(
            row | {"median p": np.median(pvalues), "outliers": np.mean(flagged)}
        )
    show("CA-GrQc, 10 tests of 8 against 8 (predict should flag one in nine)", rows)


def misfit():
    """`parameter_test` on the correlation graphs of random halves of a table."""
    digits = load_digits().data
    tables = {
        "cancer": load_breast_cancer().data,
        "digits": digits[:, digits.std(0) > 1],
    }
    rows = []
    for name, table in tables.items():
        for model, n_sets in [("gilbert", 40), ("barabasi_albert", 10)]:
            pvalues = []
            for _ in range(n_sets):
                halves = np.array_split(RNG.permutation(table), 2)
                off_diagonal = ~np.eye(table.shape[1], dtype=bool)
                graphs = [(abs(np.corrcoef(h.T)) > 0.4) & off_diagonal for h in halves]
                try:
                    pvalues.append(
                        parameter_test(graphs, model, random_state=RNG).pvalue
                    )
                except IncompatibleModelError:
                    pvalues.append(np.nan)
            row = {"table": name, "model": model, "halves": n_sets}
            rows.append(
                row
                | {
                    "refused": np.isnan(pvalues).sum(),
                    "rejected": np.less_equal(pvalues, 0.05).sum(),
                }
            )
    show("parameter_test under a wrong model", rows)


if __name__ == "__main__":
    run_parts(confounded, unequal, edge_counts, mice, large, misfit)
