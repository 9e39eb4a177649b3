"""
Brain networks: a case-control study
====================================

Each subject has a table of time points by brain regions. We find which connections
differ between patients and controls, allowing for age, sex and head motion. We then
test the networks as wholes, and predict a new subject's group. To start from matrices
on disk, see :doc:`/methods/edges`.

The recordings are simulated, so we know the truth. In patients, five regions share a
signal, which joins them to one another and dilutes their other connections. Patients
also move more in the scanner, and motion adds one signal to all the regions.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skgraphstat import EdgeFeatures, EdgeTest, GraphThreshold, JSBootstrapTest
from skgraphstat.datasets import make_grouped_time_series
from skgraphstat.plotting import plot_edge_matrix, plot_edge_network

tables, ill = make_grouped_time_series(40, rewiring=(0.05, 0.05), random_state=0)
rng = np.random.default_rng(0)
subjects = pd.DataFrame(
    {
        "group": np.where(ill, "patient", "control"),
        "age": rng.integers(20, 60, 80),
        "sex": rng.choice(["female", "male"], 80),
        "motion": rng.gamma(4 + 3 * ill, 0.03),
    }
)
affected = [f"region_{index}" for index in (2, 9, 10, 17, 24)]
for table, is_ill, motion in zip(tables, ill, subjects["motion"], strict=True):
    table[affected] += 0.9 * is_ill * rng.normal(size=(len(table), 1))
    table[table.columns] += np.sqrt(2 * motion) * rng.normal(size=(len(table), 1))
subjects.head(3)

# %%
# One network for each subject
# ----------------------------
#
# Each network is a correlation matrix, labelled by region. A list of networkx graphs,
# the graphs of a ``GraphBuilder``, or nilearn's array of matrices would do as well.

matrices = [table.corr() for table in tables]

# %%
# Which connections differ?
# -------------------------
#
# Without covariates, motion adds false edges and hides true ones. Here an edge is false
# if it touches none of the five regions.

test = EdgeTest(transformation="fisher", random_state=0)
adjustments = {"Unadjusted": None, "Adjusted": subjects[["age", "sex", "motion"]]}
for name, covariates in adjustments.items():
    test.fit(matrices, subjects["group"], covariates=covariates)
    found = test.edges_.query("significant")
    is_true = found[["source", "target"]].isin(affected).any(axis=1)
    print(f"{name}: {is_true.sum()} true edges and {(~is_true).sum()} false ones")

# %%
# The effect is the patients' mean Fisher's z less the controls'. The ten largest are
# the connections among the five regions.

columns = ["source", "target", "effect", "lower", "upper", "adjusted_pvalue"]
found.nlargest(10, "effect")[columns].round(3)

# %%
# A region's edges can also be tested together.

test.node_results_.nsmallest(6, "adjusted_pvalue").round(3)

# %%
# The figure
# ----------

lobes = np.repeat(["frontal", "occipital", "parietal", "temporal"], [8, 7, 7, 8])
_, (left, right) = plt.subplots(1, 2, figsize=(12, 5), layout="constrained")
plot_edge_matrix(test, node_groups=lobes, ax=left)
_ = plot_edge_network(test, node_groups=lobes, ax=right)

# %%
# Do the networks differ as wholes?
# ---------------------------------
#
# The spectral test asks whether the graphs differ in structure, wherever that may be.
# Keeping the strongest tenth of each subject's edges gives all graphs one density.

graphs = GraphThreshold(density=0.1).fit_transform(matrices)
whole = JSBootstrapTest(random_state=0)
whole.fit(graphs, subjects["group"], covariates=adjustments["Adjusted"])
print(f"Structure: p = {whole.pvalue_:.3f}. Any edge: p = {test.pvalue_:.3f}.")

# %%
# Which group is a new subject in?
# --------------------------------
#
# ``EdgeFeatures`` gives the classifier every edge, and ``EdgeTest`` only the
# significant ones. Inside a pipeline, they are selected without the held-out subjects.
# Motion alone predicts the group too, so it is the baseline to beat.

selector = EdgeTest(transformation="fisher", min_features=5, random_state=0)
candidates = {
    "Motion alone": ("passthrough", subjects[["motion"]]),
    "Every edge": (EdgeFeatures("fisher"), matrices),
    "Selected edges": (selector, matrices),
}
for name, (features, X) in candidates.items():
    pipeline = make_pipeline(features, StandardScaler(), LogisticRegression())
    print(f"{name}: {cross_val_score(pipeline, X, subjects['group']).mean():.0%}")
