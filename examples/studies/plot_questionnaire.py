"""
A questionnaire: its network, stable edges, modules and two groups
==================================================================

Twenty items, answered on a scale from 1 to 6, measure four traits. Some answers are
missing. We estimate the network of the items, see which edges are stable, look for the
traits as modules, and compare patients with controls.

The answers are simulated, so that we know the truth: items of one trait are linked, and
only among patients does worry (``N1``) go with avoiding company (``E1``).
"""

import io

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd

from skgraphstat import (
    GraphicalLassoNetwork,
    JointGraphicalLasso,
    NetworkComparisonTest,
    bootstrap_edges,
)
from skgraphstat.plotting import plot_edge_intervals, plot_network

rng = np.random.default_rng(0)
names = [f"{trait}{item}" for trait in "ACEN" for item in range(1, 6)]
links = pd.DataFrame(np.kron(np.eye(4), rng.uniform(0.1, 0.3, (5, 5))), names, names)
links.loc["A2", "E3"], links.loc["A5", "C2"], links.loc["C4", "N4"] = 0.15, 0.12, -0.15
tables = []
for group, n_people, link in ("control", 900, 0.0), ("patient", 600, 0.3):
    links.loc["E1", "N1"] = link
    upper = np.triu(links, 1)
    covariance = np.linalg.inv(np.eye(20) - upper - upper.T)
    feelings = rng.multivariate_normal(np.zeros(20), covariance, n_people)
    scale = pd.DataFrame(1 + np.digitize(feelings, [-2, -1.2, -0.5, 0.3, 1.3]))
    scale = scale.set_axis(names, axis=1).mask(rng.random(scale.shape) < 0.03)
    tables.append(scale.assign(group=group))
file = io.StringIO(pd.concat(tables).to_csv(index=False, float_format="%d"))

# %%
# The file
# --------
#
# The study starts here, with a row for each person. Dropping the incomplete rows would
# lose almost half of them, so we keep them all.

answers = pd.read_csv(file)
items = answers.drop(columns="group")
print(f"{len(items.dropna())} of {len(items)} rows are complete.")
answers.head()

# %%
# The network and its modules
# ---------------------------
#
# Polychoric correlations treat an answer as a continuous feeling, cut into six levels.
# An edge joins two items that are related given all the others.
#
# In a questionnaire, the traits show in which edges are *strong*, more than in which
# edges exist. So we find modules with the Louvain method, weighted by the sizes of the
# partial correlations. Signs are dropped, because a reversed item belongs to its trait
# as much as any other.

network = GraphicalLassoNetwork(method="polychoric").fit(items)
graph = network.graph_.to_networkx(weight="partial_correlation")
for *_, edge in graph.edges(data=True):
    edge["weight"] = abs(edge["weight"])
modules = nx.community.louvain_communities(graph, seed=0)
module = {item: number for number, part in enumerate(modules, 1) for item in part}
positions = nx.spring_layout(graph, seed=0)
_ = plot_network(network, node_color=pd.Series(module, name="Module"), pos=positions)

# %%
# Stable edges
# ------------
#
# We estimate the network again from resamples of the people. The strong edges are
# always selected. The intervals of the weakest reach 0, because many resamples leave
# them out. For a paper, keep the default of 999 resamples, here and below.

edges = bootstrap_edges(network, items, n_resamples=199, random_state=0)
_ = plot_edge_intervals(edges, max_edges=50)

# %%
# Do the groups differ?
# ---------------------
#
# The test permutes the people between the groups, and estimates both networks again.
# It keeps weak edges in them, since that makes differences easier to detect.

test = NetworkComparisonTest(method="polychoric", n_resamples=199, random_state=0)
test.fit(items, answers["group"])
print(f"Overall p = {test.pvalue_:.3f}")
test.results_.round(3)

# %%
# After the correction for all pairs of items, only the planted edge differs.

test.edges_.head().round(3)

# %%
# Both networks
# -------------
#
# To *describe* the groups, we estimate their networks together. The joint lasso lets
# each borrow from the other, so fewer edges differ by chance. Some still do, so a
# claim that an edge differs should rest on the test.

joint = JointGraphicalLasso(method="polychoric").fit(items, answers["group"])
_, panels = plt.subplots(1, 2, figsize=(11, 5), layout="constrained")
for ax, group, graph in zip(panels, joint.classes_, joint.graphs_, strict=True):
    plot_network(graph, pos=positions, ax=ax)
    ax.set_title(group.capitalize())
panels[0].get_legend().remove()
joint.edges_.query("not shared").round(2)
