"""
Which random graph model fits?
==============================

Rank five models on a small-world graph, test the fit, and estimate the winner's
parameter. Then do the same for a real network, which none of them describes.
"""

import networkx as nx

from skgraphstat import GraphParameterEstimator, SpectralModelSelector
from skgraphstat.plotting import plot_kl_profile, plot_model_densities

graph = nx.watts_strogatz_graph(150, 10, 0.1, seed=0)
selector = SpectralModelSelector(random_state=0).fit(graph)
selector.results_.join(selector.goodness_of_fit()).drop(columns="note").round(3)

# %%
# Only the true model has a large p-value. Its density follows the observed one.

_ = plot_model_densities(selector)

# %%
# The parameter
# -------------
# The graph was drawn with a rewiring probability of 0.1.

estimator = GraphParameterEstimator(selector.best_model_, random_state=0).fit(graph)
low, high = estimator.confidence_interval(0.95)
print(f"{estimator.parameter_:.3f}, 95% interval {low:.3f} to {high:.3f}")
_ = plot_kl_profile(estimator)

# %%
# A real network
# --------------
# One model always ranks first, even if none fits. For the network of characters in
# *Les Misérables*, the goodness-of-fit test rejects every model (data: D. E. Knuth,
# The Stanford GraphBase, 1993).

selector.fit(nx.les_miserables_graph())
selector.results_.join(selector.goodness_of_fit()).drop(columns="note").round(3)
