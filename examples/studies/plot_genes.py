"""
Genes: from an expression table to a network and its modules
============================================================

The table has the log expression of 153 transcription factors of *E. coli* under 40
conditions (Faith and others, 2007). We compare three ways to draw a network from it,
and find modules of genes that are expressed together.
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
# Similar conditions are listed together, so the estimators would ask whether the rows
# are a time series. We treat them as independent, as Kolaczyk and Csárdi (2014) do.
# Many genes are far from Gaussian, so the estimators correlate their normal scores.
#
# Two pairs in five are correlated, mostly through other genes. Few pairs remain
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
# the best extended BIC. It then prunes that set, and refits it without a penalty.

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
# Forty rows support few conditional dependences, so we look for modules among the
# strongest correlations. A block model groups genes that have similar connections. It
# also chooses the number of groups.

strongest = CorrelationNetwork("nonparanormal", density=0.08).fit(expression)
modules = SBMClusterer(random_state=0).fit(strongest.graph_)
_ = plot_network(strongest, node_color=modules.labels_)

# %%
# The table gives the size of each module and its first few genes.

genes = pd.Series(modules.nodes_).groupby(modules.labels_)
genes.agg(size="size", first_genes=lambda names: ", ".join(names[:6]))
