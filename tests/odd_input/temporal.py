"""Odd cases of the temporal exponential random graph model, and of its tables."""

import numpy as np
import pandas as pd

import skgraphstat as sg

from .cases import odd_kind

OPERATORS = "Form", "Persist", "Diss", "Cross", "Change"
TERMS = [
    "triangle", "isolates", "mutual", "gwesp(fixed=FALSE)", "degree(0:2)",
    "offset(kstar(2), -0.1)", "edges, ~.Time", "edges, subset=~.TimeID > 5",
]  # fmt: skip


def _labelled(matrix):
    labels = [f"n{row}" for row in range(len(matrix))]
    return pd.DataFrame(matrix, labels, labels)


@odd_kind
def temporal_ergm(case):
    first = case.matrix(0.1)
    waves = [_labelled(first)]
    for _ in range(case.odd(case.any(1, 2), 0, 3)):
        order = case.rng.permutation(len(first))
        shuffled = first[np.ix_(order, order)]
        wave = _labelled(
            case.odd(shuffled, first, np.zeros_like(first), case.matrix(0.1))
        )
        stayed = wave.index[case.pick(0, 1, 2) :]
        waves.append(wave.loc[stayed, stayed])
    inner = case.odd("gwesp(0.25, fixed=TRUE)", *TERMS)
    formula = f"Form(~edges) + Diss(~edges) + {case.any(*OPERATORS)}(~{inner})"
    model = case.make(
        sg.TemporalERGM, formula, method=("mple", "auto"), effective_size=50, max_iter=8
    )
    model.fit(waves)
    yield np.arctan(model.coef_), model.score(waves)  # may be infinite
    if model.converged_ and case.rng.random() < 0.4:
        yield (
            model.predict_proba(waves),
            model.sample().n_edges,
            len(model.marginal_effects()),
            model.goodness_of_fit(3, statistics=["dsp", "triadcensus"])["pvalue"],
            len(sg.ergm.compare_models([model]).to_latex()),
        )
