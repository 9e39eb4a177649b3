"""
Events and friendships: two-mode and temporal ERGMs
===================================================

Two short studies, each of which ends in a journal's table and figures. The first asks
who attends which events. The second asks how friendships form and last.
"""

# %%
# A two-mode network
# ------------------
# Davis, Gardner and Gardner (1941) recorded which of 18 women attended each of 14
# social events. networkx marks the two modes, so only a woman and an event can be tied.
# Terms that start with ``b1`` describe the women, and those with ``b2`` the events.
import matplotlib.pyplot as plt
import networkx as nx
import pandas as pd
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

from skgraphstat import LogisticERGM, TemporalERGM, as_graph
from skgraphstat.ergm import compare_models, transitions
from skgraphstat.plotting import plot_ergm_coefficients, plot_ergm_goodness_of_fit

attendance = as_graph(nx.davis_southern_women_graph())
formulas = {
    "Chance": "edges",
    "Popularity": "edges + b2star(2)",
    "Activity": "edges + b2star(2) + b1star(2)",
}
models = {
    name: LogisticERGM(formula, random_state=0).fit(attendance)
    for name, formula in formulas.items()
}
print(compare_models(models))

# %%
# Some events draw far more women than chance would (``b2star2``), whereas the women
# differ in activity little more than chance would have them (``b1star2``). The model
# with the lowest AIC roughly reproduces the degrees of both modes, and how many events
# each pair of women attended together.
_, axes = plt.subplots(1, 3, figsize=(12, 3.6), layout="constrained")
statistics = ["b1degree", "b2degree", "b1dsp"]
fit = models["Popularity"].goodness_of_fit(statistics=statistics)
for ax, statistic in zip(axes, statistics, strict=True):
    plot_ergm_goodness_of_fit(fit, statistic, ax=ax)

# %%
# A panel of waves
# ----------------
# These data are simulated, so the truth is known. Forty pupils in two classes name
# their friends in each of five terms. A new friendship is more likely within a class,
# and if it is returned. An old one lasts longer if it is returned, whatever the
# classes. Three pupils leave after the third term, so they drop out of the transitions
# from then on.
roster = pd.DataFrame({"class": ["A", "B"] * 20})
effects = 'edges + mutual + nodematch("class")'
full = f"Form(~{effects}) + Persist(~{effects})"
truth = [-4.5, 2.0, 1.0, 0.0, 1.0, 0.0]
wave = as_graph(nx.gnp_random_graph(40, 0.08, seed=0, directed=True), nodes=roster)
waves = []
for _ in range(5):
    wave = TemporalERGM(full, random_state=0).sample(coef=truth, graph=wave)
    waves.append(wave)
waves[3:] = [wave[:37, :37] for wave in waves[3:]]
transitions(waves)

# %%
# ``Form`` describes the pairs that had no tie in the wave before, and ``Persist`` those
# that had one.
formulas = {
    "Turnover": "Form(~edges) + Persist(~edges)",
    "Reciprocity": "Form(~edges + mutual) + Persist(~edges + mutual)",
    "Classes": full,
}
models = {
    name: TemporalERGM(formula, random_state=0).fit(waves)
    for name, formula in formulas.items()
}
plot_ergm_coefficients(models)

# %%
# Marginal effects put the coefficients on the scale of probabilities. Being in the
# same class adds about 0.025 to the chance that a friendship forms and, as in the
# truth, nothing to the chance that it lasts.
models["Classes"].marginal_effects().round(3)

# %%
# To compare the formulas by their forecasts, fit each to the earlier transitions and
# score it on the next one. The score is the mean log probability of each pair's state.
search = GridSearchCV(
    TemporalERGM(random_state=0),
    {"formula": list(formulas.values())},
    cv=TimeSeriesSplit(2),
    refit=False,
)
scores = search.fit(transitions(waves)).cv_results_["mean_test_score"]
pd.Series(scores, index=list(formulas)).round(4)

# %%
# Write the table
# ---------------
# The table is a DataFrame, so its rows can take the paper's own names.
labels = {"edges": "Baseline", "mutual": "Reciprocity", "nodematch.class": "Same class"}
names = {
    f"{operator}(1)~{term}": f"{process}: {label.lower()}"
    for operator, process in (("Form", "Formation"), ("Persist", "Persistence"))
    for term, label in labels.items()
}
table = compare_models(models).rename(index=names)
print(table.to_latex(caption="How friendships form and last", label="tab:friends"))
plt.show()
