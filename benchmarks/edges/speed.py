"""`EdgeTest` against nilearn, bctpy and statsmodels, which must be installed.

python -m benchmarks.edges.speed [agreement] [tangent] [nilearn] [bctpy] [memory]

A slow peer is timed at two small numbers of permutations, and its time is extrapolated
along the line through them.
"""

import contextlib
import io

import numpy as np

from benchmarks._harness import peak_memory, run_parts, show, timed
from skgraphstat import EdgeFeatures, EdgeTest

N_RESAMPLES = 999


def study(n_graphs, n_nodes):
    """Return matrices, two groups and three covariates, with a weak wide effect."""
    rng, y = np.random.default_rng(1), np.arange(n_graphs) % 2
    matrices = np.empty((n_graphs, n_nodes, n_nodes))
    for matrix, group in zip(matrices, y, strict=True):
        cells = rng.standard_normal(matrix.shape)
        cells[:10, :10] += 0.3 * group
        matrix[:] = cells + cells.T
    return matrices, y, rng.standard_normal((n_graphs, 3))


def extrapolated(run, n_permutations):
    few, more = timed(lambda: run(2), 2)[0], timed(lambda: run(n_permutations))[0]
    return few + (more - few) * (N_RESAMPLES - 2) / (n_permutations - 2)


def nbs_bct(matrices, y, threshold, n_permutations):
    from bct import nbs_bct

    groups = [matrices[y == group].transpose(1, 2, 0) for group in (0, 1)]
    with contextlib.redirect_stdout(io.StringIO()):
        return nbs_bct(*groups, threshold, k=n_permutations, seed=0)


def agreement():
    import statsmodels.api as sm

    matrices, y, covariates = study(60, 30)
    edges = EdgeTest(equal_var=True).fit(matrices, y, covariates).edges_
    X, expected = sm.add_constant(np.column_stack([y, covariates])), []
    for weights in EdgeFeatures().fit_transform(matrices).T:
        fit = sm.OLS(weights, X).fit()
        values = fit.params, fit.bse, fit.HC2_se, fit.tvalues, fit.pvalues
        expected.append(np.column_stack([*values, fit.conf_int()])[1])
    names = "effect", "stderr", "robust_stderr", "statistic", "pvalue", "lower", "upper"
    gaps = (edges[list(names)] - np.array(expected)).abs().max()
    show("Largest difference from statsmodels", [gaps.to_dict()])

    rows = []
    for threshold in (1.5, 2.0, 2.5, 3.0):
        theirs = nbs_bct(matrices, y, threshold, 1)[1][np.triu_indices(30, 1)]
        test = EdgeTest("nbs", threshold=threshold).fit(matrices, y)
        ours = test.edges_["component"].to_numpy()
        same = np.array_equal(ours[:, None] == ours, theirs[:, None] == theirs)
        same &= np.array_equal(ours < 0, theirs == 0)
        rows.append({"t": threshold, "components": ours.max() + 1, "equal": same})
    show("Components against bctpy's", rows)


def tangent():
    from nilearn.connectome import ConnectivityMeasure, sym_matrix_to_vec

    series = list(np.random.default_rng(0).standard_normal((20, 100, 15)))
    matrices = ConnectivityMeasure(kind="tangent").fit_transform(series)
    ours = np.sort(EdgeFeatures().fit_transform(matrices))
    theirs = np.sort(sym_matrix_to_vec(matrices, discard_diagonal=True))
    n_tested = len(EdgeTest().fit(matrices, np.arange(20) % 2).edges_)
    show("Tangent matrices", [{"gap": np.abs(ours - theirs).max(), "edges": n_tested}])


def nilearn():
    from nilearn.mass_univariate import permuted_ols

    rows = []
    EdgeTest().fit(*study(20, 5))
    for n_graphs, n_nodes, n_permutations in (
        (60, 116, 999),
        (60, 400, 200),
        (200, 200, 200),
        (1000, 116, 400),
        (1000, 400, 100),
    ):
        matrices, y, covariates = data = study(n_graphs, n_nodes)
        repeats = 3 if matrices.size < 1e8 else 1
        ours = timed(lambda data=data: EdgeTest().fit(*data), repeats)[0]
        arguments = y[:, None] * 1.0, EdgeFeatures().fit_transform(matrices), covariates
        theirs = extrapolated(
            lambda n, given=arguments: permuted_ols(*given, n_perm=n, random_state=0),
            n_permutations,
        )
        size = {"subjects": n_graphs, "nodes": n_nodes}
        rows.append(size | {"ours": ours, "nilearn": theirs, "ratio": theirs / ours})
    mean = np.exp(np.mean([np.log(row["ratio"]) for row in rows]))
    show(f"Seconds for {N_RESAMPLES} permutations; geometric mean {mean:.1f}", rows)


def bctpy():
    rows = []
    EdgeTest("nbs").fit(*study(20, 5))
    for n_graphs, n_nodes, n_permutations in ((60, 116, 12), (1000, 116, 8)):
        matrices, y, _ = data = study(n_graphs, n_nodes)
        row = {"subjects": n_graphs, "nodes": n_nodes}
        for name in ("max", "bh", "nbs", "tfnbs"):
            test = EdgeTest(name, threshold=3.0)
            row[name] = timed(lambda test=test, data=data: test.fit(*data))[0]
        row["bctpy"] = extrapolated(
            lambda n, given=(matrices, y): nbs_bct(*given, 3.0, n), n_permutations
        )
        rows.append(row | {"ratio": row["bctpy"] / row["nbs"]})
    show(f"Seconds for {N_RESAMPLES} permutations", rows)


def memory():
    """Run this part in a process of its own."""
    data = study(1000, 400)
    before = peak_memory()
    seconds = timed(lambda: EdgeTest(n_resamples=10_000).fit(*data))[0]
    row = {"seconds": seconds, "GB beyond the input": peak_memory() - before}
    show("1,000 subjects, 400 nodes and 10,000 permutations", [row])


if __name__ == "__main__":
    run_parts(agreement, tangent, nilearn, bctpy, memory)
