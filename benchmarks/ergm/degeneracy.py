"""The verdicts on models that are near degeneracy, over several seeds.

python -m benchmarks.ergm.degeneracy [bounds] [enumeration]

On real graphs, each log-likelihood is compared with the bounds that the empty and the
complete graph put on it. On graphs of seven nodes, each fit is compared with the exact
estimate, from a sum over all 2,097,152 graphs.
"""

import itertools
import sys
import time
import warnings

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import comb

from benchmarks._harness import data_folder, load_graph, run_parts, show
from skgraphstat import LogisticERGM, as_graph
from skgraphstat.ergm import statistics
from tests.ergm import slow

MODELS = {
    "wave 1": ["mutual + ttriple", "ttriple", "mutual + istar(2)"],
    "wave 2": ["mutual + ttriple", "ttriple", "mutual + ttriple + ctriple"],
    "wave 3": ["mutual + ttriple", "mutual + ttriple + twopath", "triangle"],
    "florentine_marriage": ["triangle", "kstar(2)", "kstar(2:3) + triangle"],
    "karate": ["triangle", "kstar(2)", 'nodematch("club") + triangle', "kstar(2:3)"],
    "kapferer": ["triangle", "kstar(2)"],
    "lazega": ["triangle", "kstar(2) + triangle", "gwesp(log(3), fixed=TRUE)"],
    "davis": ["kstar(2)"],
}
SMALL_TERMS = {"triangle": [0, 1], "kstar(2)": [0, 2], "triangle + kstar(2)": [0, 1, 2]}


def load_wave(wave):
    edges = pd.read_csv(data_folder() / "sampson_waves" / "edges.csv")
    return as_graph(
        edges.loc[edges["wave"] == wave, ["source", "target"]], directed=True
    )


def load(name):
    if name.startswith("wave"):
        return load_wave(int(name[-1]))
    built = {"karate": nx.karate_club_graph, "davis": nx.davis_southern_women_graph}
    return as_graph(built[name](), weight=None) if name in built else load_graph(name)


def converged_fits(graph, formula, n_seeds):
    for seed in range(n_seeds):
        try:
            with warnings.catch_warnings(action="ignore"):
                model = LogisticERGM(formula, random_state=seed).fit(graph)
        except ValueError:
            continue
        if model.converged_:
            yield model


def against_bounds(name, terms, n_seeds):
    graph, formula, begin = load(name), f"edges + {terms}", time.process_time()
    modes = np.arange(graph.n_nodes) if graph.modes is None else graph.modes
    complete = (modes[:, None] != modes).astype(float)
    complete = as_graph(complete, directed=graph.directed)
    complete = graph._replace(csr=complete._csr, edge_data=None)
    observed = statistics(graph, formula)
    gaps = np.array([observed, observed - statistics(complete, formula)])
    fits = list(converged_fits(graph, formula, n_seeds))
    print(f"{name}, {terms}: {len(fits)} converged", file=sys.stderr)
    return {
        "graph": name,
        "terms": terms,
        "converged": len(fits),
        "above a bound": sum(m.loglik_ > (gaps @ m.coef_).min() for m in fits),
        "seconds each": (time.process_time() - begin) / n_seeds,
    }


def count_small_graphs(n=7):
    """Return each row of edges, triangles and 2-stars, and how many have it."""
    bit = {pair: 1 << k for k, pair in enumerate(itertools.combinations(range(n), 2))}
    graphs = np.arange(2 ** len(bit), dtype=np.int32)
    has = {pair: (graphs & mask > 0).astype(np.int16) for pair, mask in bit.items()}
    triples = itertools.combinations(range(n), 3)
    triangles = sum(has[i, j] * has[j, k] * has[i, k] for i, j, k in triples)
    degrees = [sum(has[pair] for pair in bit if node in pair) for node in range(n)]
    stars = sum(comb(np.arange(n), 2).astype(int)[degree] for degree in degrees)
    table = pd.DataFrame({0: sum(has.values()), 1: triangles, 2: stars}).value_counts()
    return table.index.to_frame().to_numpy(float), table.to_numpy()


def against_enumeration(terms, rows, counts, n_seeds):
    table, errors, verdicts = rows[:, SMALL_TERMS[terms]], [[0, 0, 0]], []
    for seed in range(8):
        graph = nx.gnm_random_graph(7, 5 + seed, seed)
        fits = list(converged_fits(graph, f"edges + {terms}", n_seeds))
        verdicts.append(len(fits))
        fits = [model for model in fits if np.isfinite(model.coef_).all()]
        if fits:
            seen = (table == statistics(graph, f"edges + {terms}").to_numpy()).all(1)
            theta, stderr, loglik = slow.exact_mle(table, [seen], np.log(counts))
            loglik -= np.log(counts[seen].sum())
        errors += [
            [
                (abs(model.coef_ - theta) / stderr).max(),
                100 * abs(model.stderr_ / stderr - 1).max(),
                abs(model.loglik_ - loglik),
            ]
            for model in fits
        ]
    worst = zip(["coef (SEs)", "stderr (%)", "loglik"], np.max(errors, 0), strict=True)
    return {"terms": terms, "converged, by graph": str(verdicts), **dict(worst)}


def bounds(n_seeds=10):
    cases = [(name, terms) for name in MODELS for terms in MODELS[name]]
    show(f"Of {n_seeds} seeds", [against_bounds(*case, n_seeds) for case in cases])


def enumeration(n_seeds=3):
    small = count_small_graphs()
    rows = [against_enumeration(terms, *small, n_seeds) for terms in SMALL_TERMS]
    show("Worst gap from the exact estimate, on eight graphs of seven nodes", rows)


if __name__ == "__main__":
    run_parts(bounds, enumeration)
