"""Monte Carlo fits against R's long runs, and the MPLE's errors and folds.

python -m benchmarks.ergm.accuracy [N_SEEDS]
"""

import sys

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold

from benchmarks._harness import load_graph, show, start
from skgraphstat import Dyads, LogisticERGM, as_graph
from tests.ergm.reference import REAL_DATA_FITS, SLIDES, misses, prepare

N_GRAPHS, N_SANDWICHES = {0: 1000, 0.2: 100}, {0: 12, 0.2: 3}  # by unobserved share


def against_r(case, n_seeds):
    graph = prepare(load_graph, case["dataset"], case["missing"])
    models = [
        LogisticERGM(case["formula"], random_state=s).fit(graph) for s in range(n_seeds)
    ]
    coefs, errors, logliks, mc_errors = (
        np.array([getattr(model, name) for model in models])
        for name in ("coef_", "stderr_", "loglik_", "mc_error_")
    )
    return {
        "model": case["name"],
        "coef (SEs)": (abs(coefs - case["coef"]) / case["se"]).max(),
        "stderr (%)": 100 * abs(errors / case["se"] - 1).max(),
        "loglik": abs(logliks - case["loglik"]).max(),
        "share of tolerance": max(max(misses(m, case).values()) for m in models),
        "spread / stated": np.sqrt(np.mean(coefs.var(axis=0, ddof=1) / mc_errors**2)),
    }


def calibration(hidden_share):
    """The MPLE's stated standard errors, over its spread among simulated graphs."""
    formula, truth = (
        'edges + nodematch("g") + gwesp(0.25, fixed=TRUE)',
        [-4.4, 1.2, 0.9],
    )
    nodes = pd.DataFrame({"g": np.arange(80) % 3})
    empty = as_graph(np.zeros((80, 80)), nodes=nodes)
    graphs = LogisticERGM(formula).sample(
        N_GRAPHS[hidden_share], coef=truth, graph=empty, random_state=0
    )
    hidden = np.triu(np.random.default_rng(0).random((80, 80)) < hidden_share, 1)
    coefs, errors = [], []
    for seed, graph in enumerate(graphs):
        matrix = np.where(hidden | hidden.T, np.nan, graph.adjacency.toarray())
        model = LogisticERGM(formula, "mple", random_state=seed)
        coefs.append(model.fit(as_graph(matrix, nodes=nodes)).coef_)
        if seed < N_SANDWICHES[hidden_share]:
            errors.append(model.stderr_)
    ratios = np.mean(errors, axis=0) / np.std(coefs, axis=0)
    return {
        "unobserved": hidden_share,
        **dict(zip(model.term_names_, ratios, strict=True)),
    }


def folds():
    dyads = Dyads(load_graph("lazega"))
    model = LogisticERGM(SLIDES, "mple", random_state=0)
    search = GridSearchCV(model, {"formula": ["edges", SLIDES]}).fit(dyads)
    mean = np.mean(
        [model.fit(dyads[k]).coef_ for k, _ in KFold(5).split(dyads)], axis=0
    )
    gaps = abs(mean - model.fit(dyads).coef_) / model.stderr_
    scores = search.cv_results_["mean_test_score"]
    return {"edges": scores[0], "full model": scores[1], "folds' gap (SEs)": gaps.max()}


if __name__ == "__main__":
    start()
    n_seeds = int(sys.argv[1]) if sys.argv[1:] else 5
    show(
        f"Worst gap from R over {n_seeds} seeds",
        [against_r(c, n_seeds) for c in REAL_DATA_FITS],
    )
    show("Cross-validation on Lazega's pairs", [folds()])
    show("MPLE: stated over real standard error", [calibration(0), calibration(0.2)])
