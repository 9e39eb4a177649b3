"""
Random graph models: spectra, entropy and a test
================================================

Each random graph model has a characteristic distribution of eigenvalues. This example
plots the spectral densities and entropies of six models, and checks the level and power
of the test that compares groups of graphs by their densities. It then recovers the
model and the parameter that generated a graph.
"""

# %%
# Spectral densities
# ------------------
import math

import matplotlib.pyplot as plt
import numpy as np

from skgraphstat import (
    GraphParameterEstimator,
    JSBootstrapTest,
    SpectralDensity,
    SpectralModelSelector,
    models,
    plotting,
)

MODELS = {
    "Erdős-Rényi": models.ErdosRenyi(),
    "Gilbert": models.Gilbert(),
    "Geometric": models.Geometric(),
    "Barabási-Albert": models.BarabasiAlbert(),
    "Watts-Strogatz": models.WattsStrogatz(),
    "k-regular": models.KRegular(),
}
SYMBOLS = ["edges", "edge probability", "radius", "exponent", "rewiring", "degree"]
rng = np.random.default_rng(0)


def panels(settings):
    """Yield each model with its axes, its parameter's name and its setting."""
    _, axes = plt.subplots(2, 3, figsize=(10, 5.5), layout="constrained")
    for ax, name, *rest in zip(axes.flat, MODELS, SYMBOLS, settings, strict=True):
        ax.set_title(name)
        yield MODELS[name], ax, *rest


settings = [round(0.007 * math.comb(500, 2)), 0.007, 0.1, 1, 0.07, 3]
for model, ax, symbol, value in panels(settings):
    density = SpectralDensity().fit(model.sample(500, value, 5, random_state=rng))
    plotting.plot_spectral_density(density, ax=ax)
    ax.set_title(f"{ax.get_title()}, {symbol} {value}")

# %%
# Spectral entropy
# ----------------
# Entropy is highest where a model is most random: halfway between the empty and the
# complete graph, with every edge rewired, and with the weakest preferential attachment.
# All graphs use the same bandwidth, so that smoothing does not affect the comparison.
shares = np.linspace(0.02, 0.98, 13)
settings = [
    np.round(shares * math.comb(100, 2)),
    shares,
    shares,
    1 + shares,
    shares,
    np.arange(2, 51, 4),
]
for model, ax, symbol, values in panels(settings):
    samples = (model.sample(100, value, 10, random_state=rng) for value in values)
    density = SpectralDensity(bandwidth=0.05)
    entropies = [density.fit(graphs).entropies_.mean() for graphs in samples]
    ax.plot(values, entropies, "o-", markersize=4)
    ax.set(xlabel=symbol.capitalize(), ylabel="Spectral entropy (nats)")

# %%
# Level and power of the test
# ---------------------------
# Each curve shows how often :class:`~skgraphstat.JSBootstrapTest` rejects in 50
# experiments with 15 graphs in each group. If both groups have the same parameter, the
# curve should follow the diagonal, up to sampling error. If the parameters differ, the
# curve shows the power of the test, so higher is better.


def pvalue(model, first, second):
    graphs = [
        g for x in (first, second) for g in model.sample(40, x, 15, random_state=rng)
    ]
    groups = np.repeat([0, 1], 15)
    return JSBootstrapTest(99, random_state=rng).fit(graphs, groups).pvalue_


levels = np.linspace(0, 1, 101)
settings = [(195, 205), (0.25, 0.28), (0.25, 0.27), (0.5, 1), (0.2, 0.28), (5, 6)]
for model, ax, symbol, (first, other) in panels(settings):
    ax.plot([0, 1], [0, 1], ":", color="grey")
    for second in (first, other):
        pvalues = np.array([pvalue(model, first, second) for _ in range(50)])
        rejected = (pvalues <= levels[:, None] + 1e-9).mean(axis=1)
        ax.plot(levels, rejected, label=f"{first} and {second}")
    ax.set(xlabel="Significance level", ylabel="Share rejected")
    ax.legend(title=symbol.capitalize(), loc="lower right", frameon=False)

# %%
# From a graph back to its model
# ------------------------------
# The selector ranks the models, and the estimator finds the parameter: here, a radius
# of 0.25.
graph = models.Geometric().sample(100, 0.25, random_state=rng)
selector = SpectralModelSelector(random_state=0).fit(graph)
estimator = GraphParameterEstimator(selector.best_model_, random_state=0).fit(graph)

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
plotting.plot_model_densities(selector, ax=left)
plotting.plot_kl_profile(estimator, ax=right)
selector.goodness_of_fit()
