"""Link prediction with a tenth of the pairs held out, against the Adamic-Adar index.

Run ``python -m benchmarks.sbm.links``.
"""

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks._harness import load_graph, show, start
from skgraphstat import SBMClusterer

GRAPHS = [
    "fblog",
    "football",
    "polblogs",
    "email_eu_core",
    "yeast_ppi",
    "lazega",
    "faux_mesa_high",
]
SEEDS = range(3)


def held_out(name, seed):
    """Return a matrix with NaN in a tenth of its pairs, these pairs, and their ties."""
    ties = (load_graph(name).adjacency.toarray() > 0).astype(float)
    pairs = np.column_stack(np.triu_indices(len(ties), 1))
    pairs = np.random.default_rng(seed).choice(pairs, len(pairs) // 10, replace=False)
    truth = ties[pairs[:, 0], pairs[:, 1]]
    ties[pairs[:, 0], pairs[:, 1]] = ties[pairs[:, 1], pairs[:, 0]] = np.nan
    return ties, pairs, truth


def adamic_adar(ties, pairs):
    known = np.nan_to_num(ties)
    shared = (known / np.log(np.maximum(known.sum(axis=0), 2))) @ known
    return shared[pairs[:, 0], pairs[:, 1]]


def main():
    rows = []
    for name in GRAPHS:
        scores = {"default": [], "degree-corrected": [], "Adamic-Adar": []}
        for seed in SEEDS:
            ties, pairs, truth = held_out(name, seed)
            scores["Adamic-Adar"].append(roc_auc_score(truth, adamic_adar(ties, pairs)))
            for setting, corrected in (("default", False), ("degree-corrected", True)):
                model = SBMClusterer(degree_corrected=corrected, random_state=seed)
                chances = model.fit(ties).tie_probability(pairs)
                scores[setting].append(roc_auc_score(truth, chances))
        rows.append(
            {"graph": name} | {key: np.mean(aucs) for key, aucs in scores.items()}
        )
    means = {key: np.mean([row[key] for row in rows]) for key in scores}
    show(
        "AUC on held-out pairs, mean of three splits",
        [*rows, {"graph": "mean"} | means],
    )


if __name__ == "__main__":
    start()
    main()
