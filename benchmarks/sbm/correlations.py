"""Gaussian block models of sample correlation matrices.

python -m benchmarks.sbm.correlations [big_five independent planted]
"""

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks._harness import data_folder, run_parts, show
from skgraphstat import SBMClusterer
from tests.sbm.planted import correlations, weighted

EQUAL, UNEQUAL, N_SEEDS = (0.7, 0.7), (0.4, 0.9), 10
DESIGNS = {
    "60 unrelated": ([60], (0, 0), {}),
    "1 of 30, unequal": ([30], UNEQUAL, {}),
    "3 of 15, equal": ([15] * 3, EQUAL, {}),
    "3 of 15, unequal": ([15] * 3, UNEQUAL, {}),
    "3 of 4, unequal": ([4] * 3, UNEQUAL, {}),
    "8 of 8, equal": ([8] * 8, EQUAL, {}),
    "8 of 8, unequal, correlated": ([8] * 8, UNEQUAL, {"shared": 0.3}),
    "3 of 12, unequal, 15 unrelated": ([12] * 3, UNEQUAL, {"n_unrelated": 15}),
}


def fit(matrix, seed=0, **options):
    model = SBMClusterer(distribution="gaussian", random_state=seed, **options)
    return model.fit(matrix)


def recovery(design, n_rows, transform=np.asarray):
    """Count the fits with the planted number of blocks, and give their mean ARI."""
    sizes, loadings, extras = DESIGNS[design]
    n_right, scores = 0, []
    for seed in range(N_SEEDS):
        matrix, blocks = correlations(sizes, loadings, n_rows, seed, **extras)
        model = fit(transform(matrix), seed)
        n_right += model.n_clusters_ == blocks.max() + 1
        scores.append(adjusted_rand_score(blocks, model.labels_))
    return f"{n_right} ({np.mean(scores):.2f})"


def fisher_z(matrix):
    return np.arctanh(matrix * (1 - np.eye(len(matrix))))


def planted():
    rows = [
        {"modules": design}
        | {f"{n:,} rows": recovery(design, n) for n in (30, 100, 1000)}
        | {"Fisher's z of 100 rows": recovery(design, 100, fisher_z)}
        for design in DESIGNS
    ]
    show(f"The right number of {N_SEEDS} (mean ARI)", rows)


def independent():
    """Count the matrices of independent weights that are taken for correlations."""
    rows = []
    for sizes in [15], [120], [5] * 3, [50, 40, 30], [8] * 8:
        row = {"sizes": str(sizes)}
        for contrast in (-2, 0.5, 1, 2) if len(sizes) > 1 else (0,):
            fits = (
                fit(weighted("gaussian", sizes, contrast, seed)[0], seed)
                for seed in range(N_SEEDS)
            )
            row[str(contrast)] = sum(each.criterion_ == "wishart" for each in fits)
        rows.append(row)
    show(f"Taken for correlations, of {N_SEEDS}, by contrast", rows)


def big_five():
    answers = pd.read_csv(data_folder() / "bfi" / "answers.csv").drop(columns="gender")
    keyed = answers.copy()
    keyed[["A1", "C4", "C5", "E1", "E2", "O2", "O5"]] *= -1
    for name, table in {"As answered": answers, "Reverse-keyed": keyed}.items():
        for options in {}, {"n_clusters": 5}:
            labels = fit(table.corr(), **options).labels_by_node_
            score = adjusted_rand_score(labels.index.str[0], labels)
            blocks = [" ".join(block.index) for _, block in labels.groupby(labels)]
            print(f"{name} {options}: ARI {score:.2f}; {' | '.join(blocks)}")


if __name__ == "__main__":
    run_parts(big_five, independent, planted)
