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
    "cycle(4)", "threetrail", "triadcensus(1)", "isolatededges", "concurrent",
    'F(~triangle, ~nodematch("kind"))', 'nodecov("size"):nodematch("kind")',
    "offset(triangle, -0.5)", "N(~edges, ~log(n))", "edgecov(near)",
]  # fmt: skip
# Any valid graph has an estimate for each of these.
ESTIMABLE = ['nodecov("size")', 'nodefactor("kind")', "gwesp(0.25, fixed=TRUE)"]
CONSTRAINTS = [
    "edges", "degrees", "odegrees", "bd(maxout=3)", "bd(minout=1)", 'blockdiag("kind")',
    'blocks("kind", levels2=1)', 'degrees + blocks("kind", levels2=1)',
]  # fmt: skip
QUICK = {"method": ("mple", "auto"), "effective_size": 50, "max_iter": 8}


def with_attributes(case, matrix, bipartite=None):
    n_nodes = sum(matrix.shape) if bipartite else len(matrix)
    sizes = case.rng.normal(size=n_nodes) * case.odd(case.any(1, 1e9), 0)
    roster = pd.DataFrame({"kind": case.rng.integers(3, size=n_nodes), "size": sizes})
    nodes = roster.rename_axis("id").reset_index()
    return sg.as_graph(matrix, nodes=nodes, weight=None, bipartite=bipartite)


@odd_kind
def ergm(case):
    graph = with_attributes(case, case.matrix(0.2))
    variables = {"near": np.eye(graph.n_nodes)[::-1] * case.any(1, 1e-9, 1e9)}
    terms = case.rng.choice(TERMS, case.any(0, 1, 1, 2), replace=False)
    formula = " + ".join(["edges", *case.odd([case.any(*ESTIMABLE)], terms, terms)])
    model = case.make(sg.LogisticERGM, formula, variables=variables, **QUICK)
    pairs = sg.Dyads(graph)
    yield sg.ChangeStatistics(formula, variables=variables).fit_transform(pairs)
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


def reports(case, model):
    yield np.arctan(model.coef_)
    if model.converged_ and case.rng.random() < 0.4:
        yield len(model.sample(1)), model.goodness_of_fit(3)["pvalue"]


@odd_kind
def constrained_ergm(case):
    constraints = case.odd(case.any("edges", "degrees"), *CONSTRAINTS)
    terms = case.odd("gwesp(0.25, fixed=TRUE)", "edges", "triangle", *TERMS[:10])
    options = QUICK | {"method": case.odd("auto", "auto", "mple")}
    model = case.make(sg.LogisticERGM, terms, constraints=constraints, **options)
    yield from reports(case, model.fit(with_attributes(case, case.matrix(0.1))))


@odd_kind
def two_mode_ergm(case):
    graph = with_attributes(case, case.matrix(0.1)[:, 1:], bipartite=True)
    term = case.odd(
        'b1cov("size")', "b1star(2)", "cycle(4)", "gwb2degree(0.5, fixed=TRUE)",
        "gwb1dsp(0.5, fixed=TRUE)", 'b2factor("kind")', 'b1nodematch("kind")',
    )  # fmt: skip
    constraints = case.odd(None, None, "b1degrees", "bd(maxout=3)")
    formula = term if constraints == "b1degrees" else f"edges + {term}"
    model = case.make(sg.LogisticERGM, formula, constraints=constraints, **QUICK)
    yield from reports(case, model.fit(graph))


@odd_kind
def ergm_of_targets(case):
    graph = with_attributes(case, np.zeros_like(case.matrix(0)))
    term = case.odd('nodematch("kind")', "isolates", "triangle", "degree(1)")
    targets = case.odd([30, 10], [3, 1], [0, 0], [2.5, 1.5], [5, 1e9], [-1, 0], [3])
    model = case.make(sg.LogisticERGM, f"edges + {term}", effective_size=50, max_iter=8)
    yield from reports(case, model.fit(graph, target_stats=targets))
