"""The standard errors of marginal effects, against their spread over simulated fits.

python -m benchmarks.ergm.temporal

The models of panels and many networks here are timed by benchmarks.ergm.constrained.
"""

import os
import subprocess
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks._harness import data_folder, show, start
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


def prepare_graphs(name):
    """Return our fit as a function of its seed and size, and R's as one of nothing."""
    (folder, load, estimator), formula = DATA[name.split("_")[0]], MODELS[name]
    graphs = load(data_folder())

    def fit(seed, size):
        return estimator(formula, effective_size=size, random_state=seed).fit(graphs)

    return fit, lambda: fit_in_r(data_folder() / folder, formula)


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


if __name__ == "__main__":
    start()
    effects()
