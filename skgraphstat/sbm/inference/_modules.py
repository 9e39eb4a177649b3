"""A Gaussian fit that gives a correlation matrix its own likelihood."""

from dataclasses import replace

import numpy as np

from ..likelihoods._correlations import as_correlations, dependence
from ..likelihoods._graph import SBMGraph
from ..search._limits import BlockLimits
from ..search._module_search import ModuleSearch
from ..search._partition import Partition
from ._criteria import CriteriaTable, SBMSettings, SelectedSBM
from ._memberships import MembershipFit, memberships_around, number_by_size
from ._selection import search_by_icl, select_by_likelihood

# Residuals count as dependent above this z-score. A lower one would recognise smaller
# correlation matrices, but would take more independent weights for them.
LEAST_DEPENDENCE = 4.0
# If the limit on blocks is lower, the search starts from up to this many all the same.
MOST_STARTING_BLOCKS = 250


def select_modules(
    weights: np.ndarray, network: SBMGraph, settings: SBMSettings, declared: bool
) -> SelectedSBM:
    """Fit independent weights, and then modules if the weights prove to be dependent.

    `weights` is the symmetric matrix of `network`, with NaN for unobserved pairs. If
    it is `declared` to hold correlations, it needs no such proof.
    """
    independent = select_by_likelihood(network, settings)
    weights, labels = weights / network.distribution.scale, independent.labels

    def dependent(labels: np.ndarray) -> bool:
        return declared or dependence(weights, labels) > LEAST_DEPENDENCE

    if not dependent(labels):
        return independent
    if independent.fit.n_blocks == settings.limits.most:
        # Blocks that the limit left out would look like dependence.
        most = max(settings.limits.most, min(network.n_nodes, MOST_STARTING_BLOCKS))
        free = BlockLimits(1, most)
        labels = search_by_icl(network, replace(settings, limits=free)).best().labels
        if not dependent(labels):
            return independent

    search = ModuleSearch(as_correlations(weights, labels), settings.limits)
    best, table = search.run(labels), CriteriaTable(network)
    for model in search.allowed():
        row = table.add_labels(Partition(network, model.labels))
        row.update(wishart=model.score, converged=True)
    hard, bound = Partition(network, best.labels), table.rows[len(best.modules)]
    fit = MembershipFit(
        memberships_around(best.affinities.T, best.labels),
        hard.tally,
        hard.law,
        [bound["log_likelihood"]],
        True,
        "labels",
    )
    fit, partition = number_by_size(network, fit)
    labels = partition.labels.astype(np.int64)
    return SelectedSBM(fit, labels, partition.score, "wishart", table.to_frame())
