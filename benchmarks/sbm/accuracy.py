"""How well SBMClusterer fits, with default settings: about four minutes.

Run ``python -m benchmarks.sbm.accuracy [real] [planted] [null] [faint] [validation]``.
"""

import sys

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, confusion_matrix
from sklearn.model_selection import GridSearchCV, KFold

from benchmarks._harness import load_graph, show, start, timed
from skgraphstat import SBMClusterer
from skgraphstat.sbm.description._hierarchy import BlockHierarchy
from skgraphstat.sbm.description._units import UnitGraph
from skgraphstat.sbm.likelihoods._graph import SBMGraph
from tests.sbm.planted import communities, planted
from tests.sbm.reference import icl

SEEDS = range(10)
DEGREES = {"degree_corrected": True}
COUNTS = {"distribution": "poisson"}
CYCLE = 0.01 + 0.07 * np.roll(np.eye(3), 1, axis=1)
PLANTED = {
    "assortative": (lambda s: communities(1000, 5, 20, 0.7, s), {}),
    "30 blocks": (lambda s: communities(1500, 30, 30, 0.6, s), {}),
    "disassortative": (lambda s: communities(900, 3, 25, 0.04, s), {}),
    "core-periphery": (
        lambda s: planted([100, 500], [[0.3, 0.06], [0.06, 0.01]], s),
        {},
    ),
    "unequal": (
        lambda s: planted([600, 250, 100, 30], 0.01 + np.diag([3, 8, 20, 50]) / 100, s),
        {},
    ),
    "directed cycle": (lambda s: planted([200] * 3, CYCLE, s, directed=True), {}),
    "direction alone": (
        lambda s: planted([200] * 3, 0.04 + (CYCLE - CYCLE.T) / 2, s, directed=True),
        {},
    ),
    "Poisson": (
        lambda s: planted([80] * 4, 1 + 0.8 * np.eye(4), s, poisson=True),
        COUNTS,
    ),
    "heavy-tailed": (lambda s: communities(1500, 4, 25, 0.8, s, tail=2.5), DEGREES),
    "heavier-tailed": (lambda s: communities(1500, 4, 25, 0.8, s, tail=2), DEGREES),
    "very heavy-tailed": (
        lambda s: communities(1500, 4, 25, 0.8, s, tail=1.5),
        DEGREES,
    ),
    "all three": (
        lambda s: planted([200] * 3, CYCLE, s, directed=True, poisson=True, tail=2),
        DEGREES | COUNTS,
    ),
}


def real():
    rows = []
    cases = [(name, {}) for name in ("fblog", "football", "polblogs", "email_eu_core")]
    for name, options in [*cases, ("polblogs", DEGREES | {"n_clusters": 2})]:
        graph = load_graph(name)
        models = [SBMClusterer(random_state=seed, **options) for seed in SEEDS]
        seconds = [timed(lambda m=m, g=graph: m.fit(g))[0] for m in models]
        known = graph.node_data["label"]
        steps = np.concatenate([np.diff(m.lower_bounds_) for m in models])
        rows.append(
            {
                "graph": name + " (corrected, K=2)" * bool(options),
                "worst ICL": f"{min(m.icl_ for m in models):.1f}",
                "best ICL": f"{max(m.icl_ for m in models):.1f}",
                "blocks": sorted({m.n_clusters_ for m in models}),
                "worst ARI": min(adjusted_rand_score(known, m.labels_) for m in models),
                "least step of bound": steps.min() if len(steps) else np.nan,
                "median s": np.median(seconds),
            }
        )
    show("Real graphs, ten seeds", rows)


def beats(model, ties, blocks):
    """Tell whether the model's criterion prefers its labels to the planted ones."""
    options = model.distribution, model.degree_corrected
    if model.criterion_ != "mdl":
        return model.icl_ > icl(ties, blocks, *options, model.graph_.directed)
    units = UnitGraph.from_network(SBMGraph.from_graph(model.graph_, *options))
    length = -BlockHierarchy.from_levels(units, [blocks], nested=False).score
    return model.description_length_ < length


def planted_graphs():
    rows = []
    by_icl = {
        f"{name}, by ICL": (draw, options | {"criterion": "icl"})
        for name, (draw, options) in PLANTED.items()
        if "degree_corrected" in options
    }
    for name, (draw, options) in (PLANTED | by_icl).items():
        right, better, scores = 0, 0, []
        for seed in SEEDS:
            ties, blocks = draw(seed)
            model = SBMClusterer(random_state=seed, **options).fit(ties)
            found = model.n_clusters_ == blocks.max() + 1
            right += found
            better += not found and beats(model, ties.toarray(), blocks)
            scores.append(adjusted_rand_score(blocks, model.labels_))
        row = {"right number": right, "other, better criterion": better}
        rows.append({"graphs": name, **row, "worst ARI": min(scores)})
    show("Planted graphs, ten of each", rows)


def null():
    rows = []
    for n_nodes, degree, draw, options in [
        (30, 6, {}, {}),
        (100, 4, {}, {}),
        (200, 60, {}, {}),
        (500, 1.5, {}, {}),
        (1000, 4, {}, {}),
        (1000, 10, {}, {}),
        (300, 5, {"directed": True}, {}),
        (100, 200, {"poisson": True}, COUNTS),
        (500, 5, {}, DEGREES),
    ]:
        single = 0
        for seed in range(100):
            ties, _ = communities(n_nodes, 1, degree, 1, seed, **draw)
            model = SBMClusterer(random_state=seed, **options).fit(ties)
            single += model.n_clusters_ == 1
        kind = ", ".join(draw or options)
        rows.append({"nodes": n_nodes, "degree": degree, "": kind, "one block": single})
    show("Erdős-Rényi graphs, 100 of each", rows)


def faint():
    graph = load_graph("planted_sbm/sparse10k")
    cases = {
        "sparse10k": lambda seed: (graph, graph.node_data["label"].to_numpy()),
        "2 blocks": lambda seed: communities(5000, 2, 5, 0.78, seed),
        "2 opposed": lambda seed: communities(5000, 2, 5, 0.22, seed),
        "3 blocks": lambda seed: communities(6000, 3, 6, 0.66, seed),
        "directed": lambda seed: communities(5000, 2, 2.5, 0.78, seed, directed=True),
        "direction alone": lambda seed: planted(
            [2000] * 3, 1e-3 + (CYCLE - CYCLE.T) / 82, seed, directed=True
        ),
    }
    rows = []
    for name, draw in cases.items():
        right, scores, stated, actual = 0, [], [], []
        for seed in SEEDS:
            ties, blocks = draw(seed)
            model = SBMClusterer(random_state=seed).fit(ties)
            right += model.n_clusters_ == blocks.max() + 1
            scores.append(adjusted_rand_score(blocks, model.labels_))
            stated.append(model.memberships_.max(axis=1).mean())
            table = confusion_matrix(blocks, model.labels_)
            actual.append(table[linear_sum_assignment(-table)].sum() / len(blocks))
        rows.append(
            {
                "graphs": name,
                "right number": right,
                "worst ARI": min(scores),
                "confidence": np.mean(stated),
                "accuracy": np.mean(actual),
                "widest gap": abs(np.subtract(stated, actual)).max(),
            }
        )
    show("Sparse graphs near the limit of detection, ten seeds", rows)


def validation():
    numbers = {"n_clusters": [1, 2, 3, 4, 5, 6]}
    correction = {"degree_corrected": [False, True]}
    rows = []
    for name, grid, wanted, draw, options in [
        ("plain", numbers, 3, {}, {}),
        ("directed", numbers, 3, {"directed": True}, {}),
        ("heavy-tailed", numbers, 3, {"tail": 2.5}, DEGREES),
        ("plain", correction, False, {}, {"n_clusters": 3}),
        ("heavy-tailed", correction, True, {"tail": 2.5}, {"n_clusters": 3}),
        ("plain, number free", correction, False, {}, {}),
        ("heavy-tailed, number free", correction, True, {"tail": 2.5}, {}),
    ]:
        right = 0
        for seed in SEEDS:
            ties, _ = communities(300, 3, 24, 0.75, seed, **draw)
            model = SBMClusterer(random_state=seed, **options)
            folds = KFold(shuffle=True, random_state=seed)
            search = GridSearchCV(model, grid, cv=folds, refit=False).fit(ties)
            right += list(search.best_params_.values()) == [wanted]
        rows.append({"graphs": name, "grid": next(iter(grid)), "right": right})
    show("GridSearchCV on three-block graphs, ten of each", rows)


if __name__ == "__main__":
    start()
    parts = {
        "real": real,
        "planted": planted_graphs,
        "null": null,
        "faint": faint,
        "validation": validation,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
