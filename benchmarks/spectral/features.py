"""`SpectralFeatures` against GraKeL's Weisfeiler-Lehman kernel.

    python -m benchmarks.spectral.features [large] [speed] [accuracy] [mice]

GRAKEL_PYTHON names the Python of an environment that has GraKeL.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial.distance import squareform
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from benchmarks._harness import data_folder, peak_memory, run_parts, show, timed
from skgraphstat import SpectralFeatures, read_tudataset
from skgraphstat.models import BarabasiAlbert

DATA_SETS = ["MUTAG", "ENZYMES", "PROTEINS", "IMDB-BINARY", "NCI1"]
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def load(name):
    folder = data_folder() / name
    archive = data_folder() / "tudataset" / f"{name}.zip"
    return read_tudataset(folder if folder.exists() else archive)


def grakel(graphs):
    """Return the seconds and the kernel. Nodes with no label have their degree."""
    rows = []
    for graph in graphs:
        labels = graph.node_data.get("label", np.diff(graph.adjacency.indptr))
        rows.append([np.transpose(graph.adjacency.nonzero()).tolist(), labels.tolist()])
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "graphs.json"), Path(folder, "kernel.npy")
        source.write_text(json.dumps(rows))
        script = Path(__file__).with_name("grakel_kernel.py")
        command = [os.environ["GRAKEL_PYTHON"], script, source, result]
        return float(subprocess.check_output(command)), np.load(result)


def fold_accuracy(kernel, y, train, test):
    search = GridSearchCV(SVC(kernel="precomputed"), {"C": [0.3, 3, 30]}, cv=3)
    search.fit(kernel[np.ix_(train, train)], y[train])
    return search.score(kernel[np.ix_(test, train)], y[test])


def accuracy():
    """Features are fitted in each fold. Their kernel is SVC's default, precomputed."""
    rows = []
    for name in DATA_SETS:
        graphs, y = load(name)
        (_, theirs), scores = grakel(graphs), []
        for train, test in FOLDS.split(y, y):
            fitted = SpectralFeatures().fit([graphs[index] for index in train])
            features = fitted.transform(graphs)
            ours = rbf_kernel(
                features, gamma=1 / features.shape[1] / features[train].var()
            )
            scores.append([fold_accuracy(k, y, train, test) for k in (ours, theirs)])
        rows.append([name, *np.mean(scores, axis=0)])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    columns = ["data", "SpectralFeatures", "GraKeL"]
    show("Accuracy of an SVC", [dict(zip(columns, row, strict=True)) for row in rows])


def mice():
    data, rows = np.load(data_folder() / "mouse_connectomes" / "mice.npz"), []
    model = make_pipeline(SpectralFeatures(), LogisticRegression())
    for unit in (1e-12, 1, 1e12):
        graphs = [unit * squareform(upper) for upper in data["upper"].astype(float)]
        scores = cross_val_score(model, graphs, data["genotype"], cv=FOLDS)
        rows.append({"unit": unit, "accuracy": scores.mean()})
    show("Four strains of mice, by logistic regression", rows)


def speed():
    graphs, _ = load("NCI1")
    peer, _ = grakel(graphs)
    inputs = {
        "a tenth": graphs[::10],
        "NCI1": graphs,
        "NCI1, as networkx": [graph.to_networkx() for graph in graphs],
        "four times": graphs * 4,
    }
    rows = []
    for name, X in inputs.items():
        seconds, _ = timed(lambda X=X: SpectralFeatures().fit_transform(X), 2)
        rows.append({"graphs": name, "seconds": seconds, "share": seconds / peer})
    show(f"Features, and their share of GraKeL's {peer:.1f} s on NCI1", rows)


def large():
    """Comes first, since peak memory is that of the whole process."""
    graph = BarabasiAlbert(5).sample(100_000, 1, random_state=0).to_networkx()
    for node, data in graph.nodes(data=True):
        data["label"] = node % 12
    seconds, _ = timed(lambda: SpectralFeatures().fit_transform(graph))
    show("100,000 labelled nodes", [{"seconds": seconds, "peak GB": peak_memory()}])


if __name__ == "__main__":
    run_parts(large, speed, accuracy, mice)
