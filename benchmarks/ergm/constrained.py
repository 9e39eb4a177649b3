"""Fits of two modes, constraints, targets, panels and many networks, against R.

python -m benchmarks.ergm.constrained [--cap SECONDS] [MODEL ...]

One fit by R gives both its time and its estimate. The gaps are the largest over three
seeds of ours. Our default Monte Carlo error is smaller than R's, so each model is timed
again at the least effective size whose errors are bounded by both of R's. RSCRIPT, the
cap and the errors are as in benchmarks.ergm.speed; R also needs tergm and ergm.multi,
whose fits have no cap. households_roles takes R nearly two minutes, so it runs only
when named.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks._harness import data_folder, load_graph, show, start, timed
from benchmarks.ergm import temporal
from benchmarks.ergm.degeneracy import load_wave
from benchmarks.ergm.speed import fit_in_r
from skgraphstat import LogisticERGM, as_graph

GRAPHS = {
    "davis": lambda: as_graph(nx.davis_southern_women_graph()),
    "fungus": lambda: as_graph(
        pd.read_csv(data_folder() / "fungus_tree" / "incidence.csv", index_col=0),
        bipartite=True,
    ),
    "mesa": lambda: load_graph("faux_mesa_high"),
    "lazega": lambda: load_graph("lazega"),
    "sampson": lambda: load_graph("sampson", directed=True),
    "wave3": lambda: load_wave(3),
    "empty": lambda: as_graph(
        np.zeros((500, 500)), nodes=pd.DataFrame({"risk": np.arange(500) % 2})
    ),
}
GWESP = "gwesp(0.25, fixed=TRUE)"
# By graph and name: the formula, and the constraints or the target statistics.
MODELS = {
    "davis_stars": ("edges + b1star(2)", None),
    "davis_partners": ("edges + gwb2degree(1, fixed=TRUE) + b1dsp(0)", None),
    "fungus_degrees": ("edges + b1degree(1:3)", None),
    # With gwb2degree(1, fixed=TRUE) too, this is degenerate, here and in ergm.
    "fungus_weighted": ("edges + gwb1degree(1, fixed=TRUE)", None),
    "fungus_b2degrees": ("gwb1degree(1, fixed=TRUE)", "b2degrees"),
    "mesa_degrees": (f'nodematch("Grade") + nodematch("Sex") + {GWESP}', "degrees"),
    "mesa_bd": (f'edges + nodematch("Grade") + {GWESP}', "bd(maxout=13)"),
    "lazega_edges": (f'nodematch("Office") + nodematch("Practice") + {GWESP}', "edges"),
    "mesa_edges": (f'nodematch("Grade") + nodematch("Sex") + {GWESP}', "edges"),
    "lazega_degrees": (
        f'nodematch("Office") + nodematch("Practice") + {GWESP}',
        "degrees",
    ),
    "sampson_odegrees": ('mutual + nodematch("group")', "odegrees"),
    "wave3_bd": (f"edges + mutual + {GWESP}", "bd(maxout=4)"),
    "mesa_blocks": (
        f'edges + nodematch("Grade") + {GWESP}',
        'blocks("Sex", levels2=2)',
    ),
    "empty_targets": ('edges + nodematch("risk") + concurrent', [175, 130, 60]),
}


def prepare_graph(name, folder, cap):
    """Return our fit as a function of its seed and size, and R's as one of nothing."""
    graph, (formula, extra) = GRAPHS[name.split("_")[0]](), MODELS[name]
    constraints, targets = (None, extra) if isinstance(extra, list) else (extra, None)
    arguments = [f"constraints = ~{constraints}"] if constraints else []
    arguments += [f"target.stats = c{tuple(targets)}"] if targets else []

    def fit(seed, size):
        options = {"constraints": constraints, "effective_size": size}
        model = LogisticERGM(formula, **options, random_state=seed)
        return model.fit(graph, target_stats=targets)

    return fit, lambda: fit_in_r(graph, formula, folder, cap, *arguments)


def compare(name, fit, fit_peer):
    fit(0, 50)  # compiles
    fits = [timed(lambda seed=seed: fit(seed, 1000)) for seed in range(3)]
    seconds, model = sorted(fits, key=lambda fit: fit[0])[1]
    r = fit_peer()
    coef, stderr = r[4:].reshape(2, -1) if len(r) > 4 else (np.nan, np.nan)
    size, matched = 1000, seconds
    if np.isfinite(r[1]) and model.method_ == "monte_carlo":
        # The error of the log-likelihood scales as that of the coefficients.
        size = int(max(r[1] ** -2, 1000 * (model.loglik_error_ / r[3]) ** 2, 50)) + 1
        matched = np.median([timed(lambda s=s: fit(s, size))[0] for s in range(3)])
    print(f"{name}: {seconds:.2f} s, R {r[0]:.2f} s", file=sys.stderr)
    return {
        "model": name,
        "seconds": seconds,
        "R": r[0],
        "ratio": r[0] / seconds,
        "matched size": size,
        "matched ratio": r[0] / matched,
        "coef (SEs)": max((abs(m.coef_ - coef) / stderr).max() for _, m in fits),
        "stderr (%)": max(100 * abs(m.stderr_ / stderr - 1).max() for _, m in fits),
        "error": (model.mc_error_ / model.stderr_).max(),
        "R error": r[1],
        "loglik": f"{model.loglik_:.2f} ({model.loglik_error_:.2f})",
        "R loglik": f"{r[2]:.2f} ({r[3]:.2f})",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cap", type=float, default=45)
    parser.add_argument("models", nargs="*", default=[*MODELS, *temporal.MODELS][:-1])
    options = parser.parse_args()
    start()
    with tempfile.TemporaryDirectory() as folder:
        rows = []
        for name in options.models:
            if name in MODELS:
                fits = prepare_graph(name, Path(folder), options.cap)
            else:
                fits = temporal.prepare_graphs(name)
            rows.append(compare(name, *fits))
    show("CPU seconds against R (ours: median of three seeds)", rows)
    if slow := [[x["ratio"], x["matched ratio"]] for x in rows if x["R"] > 1]:
        means = np.exp(np.log(slow).mean(axis=0)).round(1)
        print(f"Geometric means where R takes over a second: {means}")


if __name__ == "__main__":
    main()
