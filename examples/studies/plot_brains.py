"""
Brain networks: from time series to a test and a classifier
===========================================================

Each subject has a table of time points by brain regions. We turn each table into a
network, test whether two groups of subjects differ, and predict a new subject's group.
The recordings are simulated: both groups have as many connections, but the second
group's are more often long-range.
"""

import matplotlib.pyplot as plt
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline

from skgraphstat import (
    GraphBuilder,
    GraphicalLassoNetwork,
    JSBootstrapTest,
    SpectralDensity,
)
from skgraphstat.datasets import make_grouped_time_series
from skgraphstat.plotting import plot_network, plot_spectral_density

tables, groups = make_grouped_time_series(n_subjects=30, random_state=0)
tables[0].iloc[:3, :5].round(2)

# %%
# One network for each subject
# ----------------------------
#
# The graphical lasso joins two regions if they are dependent given all the others.
# Longer recordings would give more edges, so ``GraphBuilder`` truncates all the
# recordings to the same length.

graphs = GraphBuilder(GraphicalLassoNetwork()).fit_transform(tables)

_, axes = plt.subplots(1, 2, figsize=(9, 4.5), layout="constrained")
for ax, subject in zip(axes, [0, -1], strict=True):
    plot_network(graphs[subject], labels=False, ax=ax)
    ax.set_title(f"A subject of group {groups[subject]}")

# %%
# Do the groups differ?
# ---------------------

test = JSBootstrapTest(random_state=0).fit(graphs, groups)
print(f"JS divergence {test.js_divergence_:.4f}, p = {test.pvalue_:.3f}")
_ = plot_spectral_density(test)

# %%
# Which group is a new subject in?
# --------------------------------
#
# In a pipeline, the lasso's penalty can be tuned to maximise the classifier's accuracy.
# We measure the final accuracy on held-out subjects, who take no part in the tuning.

train, held_out, train_groups, held_out_groups = train_test_split(
    tables, groups, test_size=20, stratify=groups, random_state=0
)
pipeline = make_pipeline(
    GraphBuilder(GraphicalLassoNetwork()), SpectralDensity(), LogisticRegression()
)
search = GridSearchCV(
    pipeline, {"graphbuilder__estimator__alpha": [0.1, 0.2, 0.3, 0.4]}
)
search.fit(train, train_groups)
print(search.best_params_)
print(f"Accuracy on held-out subjects: {search.score(held_out, held_out_groups):.0%}")
