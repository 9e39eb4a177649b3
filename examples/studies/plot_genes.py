"""
Genes: from an expression table to a network and its modules
============================================================

The table has the log expression of 153 transcription factors of *E. coli* under 40
conditions (Faith and others, 2007). We compare three ways to draw a network from it,
and find modules in one of them.
"""

import re

import matplotlib.pyplot as plt
import pandas as pd

from skgraphstat import (
    CorrelationNetwork,
    GraphicalLassoNetwork,
    PartialCorrelationNetwork,
    SBMClusterer,
)
from skgraphstat.datasets import fetch_ecoli
from skgraphstat.plotting import plot_lasso_criterion, plot_lasso_path, plot_network

ecoli = fetch_ecoli()
expression = ecoli.expression.rename(
    columns=lambda probe: re.sub(r"(_b\d+)?_at$", "", probe)
)

# %%
# Three networks
# --------------
#
# Similar conditions are listed together, which looks like autocorrelation. We treat the
# rows as independent, as Kolaczyk and Csárdi (2014) do.
#
# Nearly half of all pairs are correlated, mostly through other genes. Few pairs remain
# correlated when we condition on each other gene in turn. The graphical lasso lies
# between the two. The sparser the network, the larger the share of its edges that are
# known regulatory links in the RegulonDB database.

networks = {
    "correlation": CorrelationNetwork(time_series=False),
    "partial correlation": PartialCorrelationNetwork(time_series=False),
    "graphical lasso": GraphicalLassoNetwork(time_series=False),
}
known = ecoli.known_network.adjacency
counts = {}
for name, net in networks.items():
    net.fit(expression)
    counts[name] = len(net.edges_), net.adjacency_.multiply(known).nnz // 2
pd.DataFrame(counts, index=["edges", "in RegulonDB"]).transpose()

# %%
# The graphical lasso lowers its penalty step by step, and keeps the edge set that has
# the best extended BIC.

lasso = networks["graphical lasso"]
_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
plot_lasso_path(lasso, ax=left)
_ = plot_lasso_criterion(lasso, ax=right)

# %%
# These edges have the largest partial correlations:

lasso.edges_.nlargest(5, "partial_correlation").round(2)

# %%
# Modules
# -------
#
# A block model groups genes that have similar connections. It also chooses the number
# of groups.

modules = SBMClusterer(random_state=0).fit(lasso.graph_)
_ = plot_network(lasso, node_color=modules.labels_)

# %%
# The table gives the size of each module and its first few genes.

genes = pd.Series(modules.nodes_).groupby(modules.labels_)
genes.agg(size="size", first_genes=lambda names: ", ".join(names[:6]))
