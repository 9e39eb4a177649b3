"""How often `EdgeTest` rejects true nulls, and how often it finds planted effects.

python -m benchmarks.edges.accuracy [level] [mice] [limits] [power] [strains]
"""

import numpy as np

from benchmarks._harness import data_folder, run_parts, show
from skgraphstat import EdgeTest

CORRECTIONS = ("max", "bh", "nbs", "tfnbs")
N_NODES, N_STUDIES, N_RESAMPLES = 40, 1000, 99


def noise(n_graphs, rng, n_nodes=N_NODES, shared=0.0):
    """Return unit normal edges, with a share of their variance from their nodes."""
    edges = np.triu(rng.standard_normal((n_graphs, n_nodes, n_nodes)), 1)
    edges = np.sqrt(1 - shared) * (edges + edges.transpose(0, 2, 1))
    nodes = np.sqrt(shared / 2) * rng.standard_normal((n_graphs, n_nodes, 1))
    return edges + nodes + nodes.transpose(0, 2, 1)


def each(values):
    return np.asarray(values)[:, None, None]


def confounder(rng):
    y = np.repeat([-1, 1], 30)
    age = 0.7 * y + np.sqrt(1 - 0.7**2) * rng.standard_normal(60)
    return noise(60, rng) + each(age) * noise(1, rng), y, {"covariates": age}


def confounded_score(rng):
    y, other = rng.standard_normal((2, 60))
    age = 0.7 * y + np.sqrt(1 - 0.7**2) * other
    return noise(60, rng, shared=0.3) + each(age), y, {"covariates": age}


def unequal_variances(rng):
    y = np.repeat([0, 1], [15, 60])
    return noise(75, rng) * each(3 - 2 * y), y, {}


def unequal_with_covariates(rng):
    graphs, y, _ = unequal_variances(rng)
    return graphs, y, {"covariates": rng.standard_normal((75, 3))}


def sites(rng):
    site = np.repeat([0, 1, 2], 20)
    y = np.tile(np.arange(20), 3) < np.array([4, 10, 16])[site]
    graphs = noise(60, rng, shared=0.3) * each(1 + site) + 2 * noise(3, rng)[site]
    return graphs, y, {"strata": site}


def pairs(rng):
    pair = np.arange(30) // 2
    graphs = noise(30, rng) + 3 * noise(15, rng)[pair]
    return graphs, np.arange(30) % 2, {"strata": pair}


def rare_edges(rng):
    return noise(75, rng) > 1.8, np.repeat([0, 1], [15, 60]), {}


def rejections(draw, n_studies, n_resamples=N_RESAMPLES, **options):
    """Return the percentage of studies in which each test finds anything."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(n_studies):
        graphs, y, design = draw(rng)
        tests = [
            EdgeTest(name, n_resamples=n_resamples, random_state=rng, **options)
            for name in CORRECTIONS
        ]
        found = [test.fit(graphs, y, **design).pvalue_ <= 0.05 for test in tests]
        found.append(tests[0].node_results_["adjusted_pvalue"].min() <= 0.05)
        rows.append([*found, (tests[0].edges_["pvalue"] <= 0.05).mean()])
    names = (*CORRECTIONS, "nodes", "one edge")
    return dict(zip(names, 100 * np.mean(rows, axis=0), strict=True))


def level():
    nulls = (
        confounder,
        confounded_score,
        unequal_variances,
        unequal_with_covariates,
        sites,
        pairs,
        rare_edges,
    )
    rows = [{"null": null.__name__, **rejections(null, N_STUDIES)} for null in nulls]
    plain = rejections(unequal_variances, 50, equal_var=True)
    show("True nulls rejected, %", [*rows, {"null": "equal_var=True", **plain}])


def load_mice():
    data = np.load(data_folder() / "mouse_connectomes" / "mice.npz")
    matrices = np.zeros((32, 332, 332))
    matrices[:, *np.triu_indices(332, 1)] = data["upper"]
    return matrices + matrices.transpose(0, 2, 1), data["genotype"], data["sex"]


def mice():
    """Split the 32 mice at random, on a new random set of regions each time."""
    matrices = load_mice()[0]
    rows = []
    for size in (16, 8):

        def split(rng, size=size):
            regions = rng.choice(332, N_NODES, replace=False)
            return (
                matrices[:, *np.ix_(regions, regions)],
                rng.permutation(32) < size,
                {},
            )

        rows.append(
            {"split": f"{size} and {32 - size}", **rejections(split, N_STUDIES)}
        )
    show("Random splits of the mice rejected, %", rows)


def limits(n_studies=500):
    """Try skewed weights under two designs for which no resampling is exact."""
    matrices, strain, sex = load_mice()

    def skewed_and_unequal(rng):
        y = np.repeat([0, 1], [15, 60])
        spread = each(1 - 0.4 * y)
        return np.exp(noise(75, rng) * spread - spread**2 / 2), y, {}

    def skewed_score(rng):
        regions = rng.choice(332, N_NODES, replace=False)
        score = rng.lognormal(size=32) + (strain == "BTBR")
        covariates = {"strain": strain, "sex": sex}
        return matrices[:, *np.ix_(regions, regions)], score, {"covariates": covariates}

    nulls = skewed_and_unequal, skewed_score
    rows = [{"null": null.__name__, **rejections(null, n_studies)} for null in nulls]
    show("True nulls rejected with skewed weights, %", rows)


def power(n_studies=100, n_nodes=60):
    rows = []
    for name, n_affected, shift in (("small, strong", 3, 1.2), ("wide, weak", 15, 0.4)):
        effect = np.zeros((n_nodes, n_nodes))
        effect[:n_affected, :n_affected] = shift

        def study(rng, effect=effect):
            y = np.repeat([0, 1], 30)
            return noise(60, rng, n_nodes, shared=0.1) + each(y) * effect, y, {}

        for equal_var in (False, True):
            found = rejections(study, n_studies, 199, equal_var=equal_var)
            del found["one edge"]
            rows.append({"effect": name, "equal_var": equal_var, **found})
    show("Studies in which an effect was found, %", rows)


def strains():
    """Count the edges that differ between two strains of 8 mice, given their sex."""
    matrices, strain, sex = load_mice()
    kept = np.isin(strain, ["B6", "BTBR"])
    rows = []
    for equal_var in (False, True):
        row = {"equal_var": equal_var}
        for correction in CORRECTIONS:
            test = EdgeTest(
                correction, equal_var=equal_var, transformation="log1p", random_state=0
            ).fit(matrices[kept], strain[kept], covariates=sex[kept])
            row[correction] = test.graph_.n_edges
        rows.append(row)
    show("Significant edges, BTBR against B6", rows)


if __name__ == "__main__":
    run_parts(level, mice, limits, power, strains)
