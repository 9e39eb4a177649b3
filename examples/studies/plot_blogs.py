"""
Blogs: blocks, and how they differ from communities
===================================================

Who links to whom among 192 French political blogs of October 2006? A block model finds
the groups, their number and how they connect. The data are the Observatoire
Présidentielle's, as given in Kolaczyk and Csárdi's *Statistical Analysis of Network
Data with R*.
"""

# %%
# Fit the model
# -------------
# The number of blocks is chosen by the integrated classification likelihood (ICL).

import matplotlib.pyplot as plt
import networkx as nx
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from skgraphstat import SBMClusterer, plotting
from skgraphstat.datasets import fetch_fblog

graph = fetch_fblog()
sbm = SBMClusterer(random_state=0).fit(graph)
print(f"{sbm.n_clusters_} blocks, ICL {sbm.icl_:.1f}")

# %%
# The four panels show the ICL for each number of blocks, the observed and fitted
# degrees, the adjacency matrix sorted by block, and the probability of a link between
# each pair of blocks.

figure, axes = plt.subplots(2, 2, figsize=(11, 9), layout="constrained")
plotting.plot_block_criterion(sbm, ax=axes[0, 0])
plotting.plot_block_degrees(sbm, ax=axes[0, 1])
plotting.plot_block_adjacency(sbm, ax=axes[1, 0])
plotting.plot_block_probabilities(sbm, ax=axes[1, 1])
plt.show()

# %%
# Blocks and parties
# ------------------
# The model was not given the blogs' parties. Even so, most blocks lie within one party,
# and the large parties are divided into blocks with different patterns of links.

party = graph.node_data["party"]
print(pd.crosstab(party, sbm.labels_by_node_).to_string())

# %%
# ``memberships_`` holds each blog's posterior probability of belonging to each block.
# These five blogs have the least certain assignments.

confidence = pd.Series(sbm.memberships_.max(axis=1), index=sbm.nodes_)
print(confidence.nsmallest(5).round(2).to_string())

# %%
# Blocks and communities
# ----------------------
# Modularity looks for only one pattern: groups with more internal links than their
# degrees would predict. Here it finds fewer and larger groups. A degree-corrected block
# model also adjusts for the degrees, but allows any pattern of links between groups.

G = graph.to_networkx()
found = nx.community.greedy_modularity_communities(G)
community = pd.Series({blog: k for k, blogs in enumerate(found) for blog in blogs})
corrected = SBMClusterer(degree_corrected=True, random_state=0).fit(graph)
partitions = {
    "Modularity communities": community[graph.nodes],
    "Degree-corrected blocks": corrected.labels_by_node_,
    "Blocks": sbm.labels_by_node_,
}
summary = {
    name: {
        "groups": labels.nunique(),
        "modularity": nx.community.modularity(
            G, map(set, labels.groupby(labels).groups.values())
        ),
        "agreement with party (ARI)": adjusted_rand_score(party, labels),
    }
    for name, labels in partitions.items()
}
print(pd.DataFrame.from_dict(summary, orient="index").round(2).to_string())

# %%
# Communities identify the political camps. Blocks also identify roles: they separate a
# camp's core from its periphery, and they pick out the blogs that link across camps.

positions = nx.spring_layout(G, seed=0)
figure, axes = plt.subplots(1, 2, figsize=(12, 5), layout="constrained")
for ax, name in zip(axes, ["Modularity communities", "Blocks"], strict=True):
    groups = partitions[name].to_numpy()
    plotting.plot_network(graph, node_color=groups, pos=positions, ax=ax)
    ax.set_title(name)
plt.show()
