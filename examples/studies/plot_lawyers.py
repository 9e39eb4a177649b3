"""
Lawyers: from two CSV files to an ERGM table
============================================

Who works with whom in a law firm? Lazega (2001) recorded the collaborations among 36
partners. We fit the model of Kolaczyk and Csárdi, *Statistical Analysis of Network Data
with R*, chapter 6, check it, and write its table as LaTeX.
"""

# %%
# Read the files
# --------------
# A network usually arrives as a list of ties and a roster. We write the data set in
# that form first, so that the rest runs unchanged on files of your own.
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt

from skgraphstat import LogisticERGM, read_graph
from skgraphstat.datasets import fetch_lazega
from skgraphstat.plotting import (
    plot_ergm_coefficients,
    plot_ergm_goodness_of_fit,
    plot_ergm_traces,
    plot_network,
)

lazega = fetch_lazega()
with tempfile.TemporaryDirectory() as folder:
    ties, roster = Path(folder, "ties.csv"), Path(folder, "lawyers.csv")
    lazega.edges[["source", "target"]].to_csv(ties, index=False)
    lazega.node_data.to_csv(roster, index_label="id")
    graph = read_graph(ties, nodes=roster)

print(graph)
plot_network(graph, node_color="Office")

# %%
# Fit the model
# -------------
# The formula uses statnet's syntax. ``gwesp`` measures the effect of having shared
# collaborators (triadic closure), and ``match`` measures the effect of having an
# attribute in common (homophily).
formula = """edges + gwesp(log(3), fixed=TRUE)
    + nodemain("Seniority") + nodemain("Practice")
    + match("Practice") + match("Gender") + match("Office")"""
model = LogisticERGM(formula, random_state=0).fit(graph)
model.summary().round(3)

# %%
# Other things being equal, sharing an office triples the odds of working together, and
# sharing a practice or a gender doubles them.
plot_ergm_coefficients(model)

# %%
# Triadic closure improves the fit beyond what the attributes explain. Without the
# ``gwesp`` term, the AIC is about 40 higher.
attributes_only = LogisticERGM(formula.replace("+ gwesp(log(3), fixed=TRUE)", ""))
print(f"AIC with gwesp {model.aic_:.0f}, without {attributes_only.fit(graph).aic_:.0f}")

# %%
# Check it
# --------
# The four Markov chains have mixed well: they overlap around the observed statistics,
# and they show no trend.
plot_ergm_traces(model)

# %%
# Graphs simulated from the model should resemble the observed network in its
# distributions of degrees, edgewise shared partners and geodesic distances.
fit = model.goodness_of_fit()
_, axes = plt.subplots(1, 3, figsize=(12, 3.6), layout="constrained")
for ax, statistic in zip(axes, ["degree", "esp", "distance"], strict=True):
    plot_ergm_goodness_of_fit(fit, statistic, ax=ax)

# %%
# Write the table
# ---------------
table = model.summary()[["estimate", "stderr", "z", "pvalue"]]
table.columns = ["Estimate", "Std. error", "z", "p"]
latex = (
    table.rename_axis(None)
    .style.format(precision=3)
    .format(lambda p: "$<$0.001" if p < 0.001 else f"{p:.3f}", subset="p")
    .format_index(escape="latex")
    .to_latex(hrules=True)
)
print(latex)
plt.show()
