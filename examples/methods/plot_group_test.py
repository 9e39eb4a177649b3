"""
Do groups of graphs differ?
===========================

Test whether the six classes of enzymes in the ENZYMES data (Borgwardt and others,
2005) differ in the spectra of their protein structures, and then which of them do.
"""

import pandas as pd

from skgraphstat import JSBootstrapTest
from skgraphstat.datasets import fetch_tudataset
from skgraphstat.plotting import plot_null_distribution, plot_spectral_density

graphs, classes = fetch_tudataset("ENZYMES")

# %%
# The proteins differ in size, which alone would shift their spectra. We therefore
# stratify the test by size, so that it compares only proteins of similar size. The
# graphs are sparse, so we leave the eigenvalues unscaled.

sizes = pd.qcut([graph.n_nodes for graph in graphs], 10, labels=False)
test = JSBootstrapTest(scale=None, random_state=0).fit(graphs, classes, strata=sizes)
print(f"JS divergence {test.js_divergence_:.4f}, p = {test.pvalue_:.3f}")
_ = plot_spectral_density(test)

# %%
# The null distribution comes from resampling the class labels within each stratum. The
# plot compares the observed statistic with it.

_ = plot_null_distribution(test)

# %%
# Which classes differ?
# ---------------------

test.pairwise("holm").sort_values("pvalue").round(4)
