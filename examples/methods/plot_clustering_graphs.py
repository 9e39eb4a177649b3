"""
Cluster, map and classify graphs
================================

A spectral density is a vector of features, and the distance between two densities is a
metric. We can therefore apply scikit-learn's hierarchical clustering, k-means,
multidimensional scaling and kernel methods to graphs.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.decomposition import KernelPCA
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skgraphstat import GraphMixture, SpectralDensity, spectral_distances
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
# A kernel classifier
# -------------------
# To classify new graphs, we need only their distances to the training graphs.

train, test = graphs[::2], graphs[1::2]
width = np.median(distances[::2, ::2])
classifier = SVC(kernel="precomputed")
classifier.fit(np.exp(-((distances[::2, ::2] / width) ** 2)), truth[::2])
kernel = np.exp(-((spectral_distances(test, train) / width) ** 2))
print(f"Accuracy on new graphs: {classifier.score(kernel, truth[1::2]):.2f}")
