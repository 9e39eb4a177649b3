"""The Monte Carlo MLE, log-likelihood included, against R's ergm at its defaults.

python -m benchmarks.ergm.speed [--cap SECONDS] [MODEL ...]

RSCRIPT names an Rscript that has ergm. A fit that R does not finish within the cap
counts as the cap, which makes its ratio a lower bound. Errors are as each side reports
them: the largest of a coefficient in standard errors, and that of the log-likelihood.
dixon_gwesp takes minutes, so it runs only when named.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks._harness import load_graph, show, start, timed
from skgraphstat import LogisticERGM, as_graph
from tests.ergm.reference import REAL_DATA_FITS, prepare

MODELS = {case["name"]: case for case in REAL_DATA_FITS}
START_UP = 8  # CPU seconds allowed for R to load ergm and the graph
FRIENDS = 'edges + mutual + nodematch("grade") + nodematch("sex")'
DIRECTED = {
    "dixon_mutual": f'{FRIENDS} + nodematch("race") + gwidegree(0.5, fixed=TRUE)',
    "planted_400": f"{FRIENDS} + gwesp(0.25, fixed=TRUE)",
    "dixon_gwesp": f'{FRIENDS} + nodematch("race") + gwesp(0.1, fixed=TRUE)',
}


def run_r(*arguments, limit=60):
    """Return what the peer printed, or nothing if it used `limit` CPU seconds."""
    script = Path(__file__).with_name("peer.R")
    command = [os.environ.get("RSCRIPT", "Rscript"), script, *map(str, arguments)]
    done = subprocess.run(
        command,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
    )
    if done.returncode > 0:
        sys.exit("R failed: set RSCRIPT to an Rscript that has the ergm package.")
    return done.stdout


def load_model(name):
    case = MODELS[name]
    return prepare(load_graph, case["dataset"], case["missing"]), case["formula"]


def load_directed(name, folder):
    if name.startswith("dixon"):
        run_r(folder)
        edges, nodes = (pd.read_csv(folder / f"{x}.csv") for x in ("edges", "nodes"))
        return as_graph(edges, nodes=nodes, directed=True), DIRECTED[name]
    rng = np.random.default_rng(0)
    nodes = pd.DataFrame(
        {"grade": rng.integers(6, size=400), "sex": rng.integers(2, size=400)}
    )
    empty = as_graph(np.zeros((400, 400)), nodes=nodes, directed=True)
    model = LogisticERGM(DIRECTED[name], random_state=0)
    return model.sample(coef=[-6.8, 2.5, 2, 0.5, 0.8], graph=empty), DIRECTED[name]


def fit_in_r(graph, formula, folder, cap, *arguments):
    """Return the numbers that peer.R prints. Any nodes of mode 0 must come first."""
    pairs = np.vstack([np.column_stack(graph.edge_index()[:2]), graph.unobserved]) + 1
    edges = pd.DataFrame(pairs, columns=["source", "target"])
    edges["unobserved"] = (edges.index >= graph.n_edges).astype(int)
    edges.to_csv(folder / "edges.csv", index=False)
    modes = {} if graph.modes is None else {"mode": graph.modes}
    nodes = graph.node_data.assign(position=range(graph.n_nodes), **modes)
    nodes.to_csv(folder / "nodes.csv", index=False)
    # R overlooks its own time limit inside compiled code, so the system sets one too.
    task = folder, formula, graph.directed, cap, *arguments
    lines = run_r(*task, limit=int(cap) + START_UP).splitlines()
    return np.array(lines[-1].split() if lines else [cap, *["nan"] * 3], dtype=float)


def compare(name, folder, cap):
    graph, formula = load_model(name) if name in MODELS else load_directed(name, folder)
    fits = [
        timed(lambda seed=seed: LogisticERGM(formula, random_state=seed).fit(graph))
        for seed in range(3)
    ]
    seconds, model = sorted(fits, key=lambda fit: fit[0])[1]
    r_seconds, r_error, r_loglik, r_loglik_error = fit_in_r(
        graph, formula, folder, cap
    )[:4]
    print(f"{name}: {seconds:.2f} s, R {r_seconds:.2f} s", file=sys.stderr)
    return {
        "model": name,
        "nodes": graph.n_nodes,
        "ties": graph.n_edges,
        "seconds": seconds,
        "R": r_seconds,
        "ratio": r_seconds / seconds,
        "error": (model.mc_error_ / model.stderr_).max(),
        "R error": r_error,
        "loglik": f"{model.loglik_:.2f} ({model.loglik_error_:.2f})",
        "R loglik": f"{r_loglik:.2f} ({r_loglik_error:.2f})",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cap", type=float, default=45)
    parser.add_argument("models", nargs="*", default=[*MODELS, *DIRECTED][:-1])
    options = parser.parse_args()
    start()
    LogisticERGM("edges + triangle").fit(
        load_model("florentine_triangle")[0]
    )  # compiles
    with tempfile.TemporaryDirectory() as folder:
        version = run_r(folder)
        rows = [compare(name, Path(folder), options.cap) for name in options.models]
    show(f"CPU seconds against ergm {version} (ours: median of three seeds)", rows)
    slow = [row["ratio"] for row in rows if row["R"] > 1]
    if slow:
        mean = np.exp(np.mean(np.log(slow)))
        print(f"Geometric mean where R takes over a second: {mean:.1f}")


if __name__ == "__main__":
    main()
