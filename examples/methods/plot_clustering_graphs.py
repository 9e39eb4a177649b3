"""
Cluster, map and classify graphs
================================

A spectral density is a vector of features, and the distance between two densities is a
metric. We can therefore apply scikit-learn's hierarchical clustering, k-means
and multidimensional scaling to graphs.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.decomposition import KernelPCA
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skgraphstat import (
    GraphMixture,
    SpectralDensity,
    SpectralFeatures,
    spectral_distances,
)
from skgraphstat.models import WattsStrogatz

rewiring = np.repeat([0.02, 0.15, 0.5], 20)
truth = np.repeat([0, 1, 2], 20)
model = WattsStrogatz(n_neighbors=10)
graphs = [model.sample(120, p, random_state=s) for s, p in enumerate(rewiring)]
distances = spectral_distances(graphs, metric="js")

# %%
# Clustering
# ----------
# We compare three methods. Unlike the other two, ``GraphMixture`` assumes a random
# graph model, which lets it estimate the model's parameter in each cluster.

hierarchical = AgglomerativeClustering(3, metric="precomputed", linkage="average")
k_means = make_pipeline(SpectralDensity(), KMeans(3, n_init=10, random_state=0))
mixture = GraphMixture(3, model="watts_strogatz", random_state=0)
for name, labels in [
    ("hierarchical", hierarchical.fit_predict(distances)),
    ("k-means", k_means.fit_predict(graphs)),
    ("mixture", mixture.fit_predict(graphs)),
]:
    print(f"{name}: adjusted Rand index {adjusted_rand_score(truth, labels):.2f}")
print("Rewiring probabilities:", mixture.parameters_.round(2))

# %%
# Multidimensional scaling
# ------------------------
# Classical multidimensional scaling is kernel PCA on minus half the squared distances.

points = KernelPCA(2, kernel="precomputed").fit_transform(-(distances**2) / 2)
_, ax = plt.subplots(layout="constrained")
for value, marker in zip(np.unique(rewiring), "os^", strict=True):
    ax.scatter(*points[rewiring == value].T, marker=marker, label=value)
ax.set(xlabel="First coordinate", ylabel="Second coordinate", aspect="equal")
_ = ax.legend(title="Rewiring")

# %%
# A classifier
# ------------
# For classification, ``SpectralFeatures`` is more accurate than the density alone. It
# also uses node labels, where graphs have them.

classifier = make_pipeline(SpectralFeatures(), SVC()).fit(graphs[::2], truth[::2])
print(f"Accuracy on new graphs: {classifier.score(graphs[1::2], truth[1::2]):.2f}")
