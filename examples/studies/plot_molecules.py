"""
Molecules: classify graphs
==========================

Does a molecule's structure tell whether it is mutagenic? MUTAG has 188 compounds in two
classes. :class:`~skgraphstat.SpectralFeatures` turns each graph into a row of numbers,
after which any scikit-learn classifier will do.
"""

# %%
# The data
# --------
# Nodes are atoms and edges are bonds. The data set numbers the elements, and we give
# them their names.
import matplotlib.pyplot as plt
import networkx as nx
import pandas as pd
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skgraphstat import SpectralFeatures
from skgraphstat.datasets import fetch_tudataset
from skgraphstat.plotting import plot_network

graphs, y = fetch_tudataset("MUTAG")
classes = {1: "mutagenic", -1: "not mutagenic"}
elements = dict(enumerate(["C", "N", "O", "F", "I", "Cl", "Br"]))
graphs = [graph.to_networkx() for graph in graphs]
for graph in graphs:
    atoms = {node: elements[label] for node, label in graph.nodes(data="label")}
    nx.set_node_attributes(graph, atoms, "atom")

_, axes = plt.subplots(1, 2, figsize=(9, 3), layout="constrained")
for ax, (label, name) in zip(axes, classes.items(), strict=True):
    graph = graphs[list(y).index(label)]
    plot_network(graph, node_color="atom", labels=False, ax=ax).set_title(name)

# %%
# What the classifier sees
# ------------------------
# Atoms are classed by their degree, their element and their neighbours' elements.
features = SpectralFeatures(node_attributes=["atom"])
table = features.set_output(transform="pandas").fit_transform(graphs)
print(*features.signals_, sep="\n")

# %%
# Each class of atoms has a curve over the eigenvalues, and so has each pair of classes.
# The features are named, so we can ask which follow mutagenicity most closely.
table.loc[:, table.std() > 0].corrwith(pd.Series(y)).abs().nlargest(5).round(2)

# %%
# Tune the whole pipeline
# -----------------------
# The grid search tunes the number of classes together with the classifier's penalty.
pipeline = make_pipeline(SpectralFeatures(node_attributes=["atom"]), SVC())
grid = {"spectralfeatures__max_labels": [3, 8], "svc__C": [3, 30]}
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
