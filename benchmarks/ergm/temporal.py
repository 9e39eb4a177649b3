"""Panels against R's tergm, and many networks against ergm.multi, at their defaults.

python -m benchmarks.ergm.temporal [effects | MODEL ...]

One fit by R gives both its time and its estimate. The gaps are the largest over three
seeds of ours. RSCRIPT names an Rscript that has both packages. households_roles takes
R nearly two minutes, so it runs only when named.

"effects" needs no R. It compares the standard errors of marginal effects with their
spread over fits to simulated data.
"""

import os
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks._harness import data_folder, show, start, timed
from skgraphstat import LogisticERGM, TemporalERGM
from tests.ergm.temporal.panels import households, sampson_waves

CLOSURE = 'edges + mutual + nodematch("group") + gwesp(0.5, fixed=TRUE)'
DATA = {
    "waves": ("sampson_waves", sampson_waves, TemporalERGM),
    "households": ("households", households, LogisticERGM),
}
MODELS = {
    "waves_mutual": "Form(~edges + mutual) + Persist(~edges + mutual)",
    "waves_closure": f"Form(~{CLOSURE}) + Diss(~{CLOSURE})",
    "households_size": "N(~edges + kstar(2) + triangle, ~log(n))",
    "households_weekday": ("N(~edges, ~log(n) + weekday) + N(~gwesp(0.5, fixed=TRUE))"),
    "households_roles": (
        'N(~edges, ~log(n) + weekday) + N(~nodematch("role") + kstar(2) + triangle)'
    ),
}


def fit_in_r(folder, formula):
    """Return the numbers that temporal.R prints."""
    script = Path(__file__).with_suffix(".R")
    command = [os.environ.get("RSCRIPT", "Rscript"), script, folder, formula]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return np.array(output.stdout.splitlines()[-1].split(), dtype=float)


def compare(name):
    (folder, load, estimator), formula = DATA[name.split("_")[0]], MODELS[name]
    graphs = load(data_folder())
    estimator(formula, effective_size=50, random_state=0).fit(graphs)  # compiles
    fits = [
        timed(lambda seed=seed: estimator(formula, random_state=seed).fit(graphs))
        for seed in range(3)
    ]
    seconds, model = sorted(fits, key=lambda fit: fit[0])[1]
    r = fit_in_r(data_folder() / folder, formula)
    coef, stderr = r[4:].reshape(2, -1)
    print(f"{name}: {model.coef_} in {seconds:.2f} s, R {r}", file=sys.stderr)
    return {
        "model": name,
        "seconds": seconds,
        "R": r[0],
        "ratio": r[0] / seconds,
        "coef (SEs)": max((abs(m.coef_ - coef) / stderr).max() for _, m in fits),
        "stderr (%)": max(100 * abs(m.stderr_ / stderr - 1).max() for _, m in fits),
        "error": (model.mc_error_ / model.stderr_).max(),
        "R error": r[1],
        "loglik": f"{model.loglik_:.2f} ({model.loglik_error_:.2f})",
        "R loglik": f"{r[2]:.2f} ({r[3]:.2f})",
    }


def effects(count=200):
    karate = LogisticERGM('edges + nodematch("club") + gwesp(0.25, fixed=TRUE)')
    panel, rows = TemporalERGM(MODELS["waves_mutual"]), []
    data = nx.karate_club_graph(), sampson_waves(data_folder())
    for model, observed in zip((karate, panel), data, strict=True):
        model.set_params(effective_size=100, random_state=0).fit(observed)
        draws = LogisticERGM.sample(model, count)  # for a panel, of every transition
        truth, fits = model.coef_, []
        for draw in draws:
            fitted = model.fit(draw).marginal_effects()
            model.coef_ = truth  # gives the true effects in this same graph
            fits.append(fitted.assign(truth=model.marginal_effects()["estimate"]))
        for term, table in pd.concat(fits).dropna().groupby("term", sort=False):
            stderr = np.sqrt(np.mean(table["stderr"] ** 2))
            rows.append(
                {
                    "term": term,
                    "fits": len(table),
                    "its graph": stderr / (table["estimate"] - table["truth"]).std(),
                    "all graphs": stderr / table["estimate"].std(),
                }
            )
    show("Standard errors, over the spread about the true effect in", rows)


def main():
    start()
    if sys.argv[1:] == ["effects"]:
        return effects()
    rows = [compare(name) for name in sys.argv[1:] or list(MODELS)[:-1]]
    show("CPU seconds against R (ours: median of three seeds)", rows)
    if slow := [row["ratio"] for row in rows if row["R"] > 1]:
        mean = np.exp(np.mean(np.log(slow)))
        print(f"Geometric mean where R takes over a second: {mean:.1f}")


if __name__ == "__main__":
    main()
