"""Odd cases of the exponential random graph models."""

import numpy as np
import pandas as pd

import skgraphstat as sg

from .cases import odd_kind

TERMS = [
    "triangle", "kstar(2)", "isolates", "degree(0:2)", "mutual", "esp(1)", "twopath",
    "gwesp(0.5, fixed=TRUE)", "gwdsp(0, fixed=TRUE)", "gwdegree(20, fixed=TRUE)",
    "gwesp(fixed=FALSE)", 'nodematch("kind", diff=TRUE)', 'nodefactor("kind")',
    'nodemix("kind")', 'nodecov("size")', 'absdiff("size", pow=2)', "istar(2)",
]  # fmt: skip
# Any valid graph has an estimate for each of these.
ESTIMABLE = ['nodecov("size")', 'nodefactor("kind")', "gwesp(0.25, fixed=TRUE)"]


@odd_kind
def ergm(case):
    matrix = case.matrix(0.2)
    sizes = case.rng.normal(size=len(matrix)) * case.odd(case.any(1, 1e9), 0)
    roster = pd.DataFrame(
        {"kind": case.rng.integers(3, size=len(matrix)), "size": sizes}
    )
    graph = sg.as_graph(
        matrix, nodes=roster.rename_axis("id").reset_index(), weight=None
    )
    terms = case.rng.choice(TERMS, case.any(0, 1, 1, 2), replace=False)
    formula = " + ".join(["edges", *case.odd([case.any(*ESTIMABLE)], terms, terms)])
    model = case.make(
        sg.LogisticERGM, formula, method=("mple", "auto"), effective_size=50, max_iter=8
    )
    pairs = sg.Dyads(graph)
    yield sg.ChangeStatistics(formula).fit_transform(pairs)
    model.fit(case.pick(graph, graph, pairs[::2], [graph, graph]))
    yield (
        np.arctan(model.coef_),
        model.predict_proba(pairs),
        model.score(pairs),
    )  # may be infinite
    if model.converged_ and case.rng.random() < 0.3:
        yield (
            np.arctan(model.stderr_),
            len(model.sample(1)),
            model.goodness_of_fit(3)["pvalue"],
        )
