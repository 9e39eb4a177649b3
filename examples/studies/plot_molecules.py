"""
Molecules: classify graphs
==========================

Does a molecule's skeleton tell whether it is mutagenic? MUTAG has 188 compounds in two
classes. :class:`~skgraphstat.SpectralDensity` turns each graph into a row of numbers,
after which any scikit-learn classifier will do.
"""

# %%
# The data
# --------
# Nodes are atoms and edges are bonds. The classifier uses only the structure of the
# graphs, and not the types of the atoms or bonds.
import matplotlib.pyplot as plt
import pandas as pd
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skgraphstat import SpectralDensity
from skgraphstat.datasets import fetch_tudataset
from skgraphstat.plotting import plot_network, plot_spectral_density

graphs, y = fetch_tudataset("MUTAG")
classes = {1: "mutagenic", -1: "not mutagenic"}
elements = dict(enumerate(["C", "N", "O", "F", "I", "Cl", "Br"]))

_, axes = plt.subplots(1, 2, figsize=(9, 3), layout="constrained")
for ax, (label, name) in zip(axes, classes.items(), strict=True):
    graph = graphs[list(y).index(label)]
    atoms = graph.node_data["label"].map(elements).rename("atom")
    plot_network(graph, node_color=atoms, labels=False, ax=ax).set_title(name)

# %%
# What the classifier sees
# ------------------------
# The classes' mean spectral densities differ. By default eigenvalues are divided by the
# square root of the number of nodes, so the density also reflects a molecule's size.
_, ax = plt.subplots(layout="constrained")
for label in classes:
    members = [graph for graph, value in zip(graphs, y, strict=True) if value == label]
    plot_spectral_density(SpectralDensity().fit(members), ax=ax)
_ = ax.legend(classes.values(), frameon=False)

# %%
# Tune the whole pipeline
# -----------------------
# The grid search tunes the density's bandwidth together with the classifier's penalty.
pipeline = make_pipeline(SpectralDensity(), StandardScaler(), SVC())
grid = {"spectraldensity__bandwidth_factor": [0.25, 0.5, 1], "svc__C": [1, 10]}
search = GridSearchCV(pipeline, grid, cv=3).fit(graphs, y)
results = pd.DataFrame(search.cv_results_["params"])
results.assign(accuracy=search.cv_results_["mean_test_score"]).round(3)

# %%
# The best score of a search is optimistic, since it was picked for being the best.
# Nested cross-validation, which repeats the search in each fold, avoids that bias.
scores = cross_val_score(
    search, graphs, y, cv=StratifiedKFold(5, shuffle=True, random_state=0)
)
print(f"Accuracy: {scores.mean():.2f}, from {scores.min():.2f} to {scores.max():.2f}")
print(f"Always guessing the larger class: {(y == 1).mean():.2f}")
