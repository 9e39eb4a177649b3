"""A fit by ICL, BIC or AIC: the search, EM, and the choice of the number of blocks."""

import math
from dataclasses import replace

import numpy as np

from ..._runtime import child_seed, progress
from ..likelihoods._graph import SBMGraph
from ..search._embedding import embed
from ..search._icl_search import ICLSearch
from ..search._partition import Partition
from ._criteria import CriteriaTable, SBMSettings, SelectedSBM
from ._faint_blocks import belief_budget, select_by_belief
from ._mean_field import variational_em
from ._memberships import EMStopping, MembershipFit, number_by_size

# The most operations and sweeps of EM for the numbers of blocks that ICL rejected. More
# would tighten their BIC and AIC in `results_`, but would not change the fit.
SIDE_BUDGET, SIDE_SWEEPS = 5e7, 5
# The search by BIC or AIC goes this many blocks past the best number so far. More is
# slower, but crosses wider dips in the criterion.
PATIENCE = 3


def search_by_icl(network: SBMGraph, settings: SBMSettings) -> ICLSearch:
    """Run the restarts, and return a search that has found all that they did."""
    search = ICLSearch(network, settings.limits, child_seed(settings.seed, 0))
    search.embeddings = embed(network, search.rng)  # The restarts then share them.
    search.combine(settings.restarts(search.restart, stream=1))
    search.survey()
    return search


def select_by_likelihood(network: SBMGraph, settings: SBMSettings) -> SelectedSBM:
    """Fit every promising number of blocks, and keep the best by the criterion."""
    search = search_by_icl(network, settings)
    table, criterion = CriteriaTable(network), settings.criterion
    if criterion == "icl":
        fit = _select_by_icl(search, table, settings)
    else:
        fit = _select_by_bound(search, table, settings)
    if settings.may_propagate and (budget := belief_budget(search, fit)):
        faint = select_by_belief(search, table, settings, budget)
        if faint is not None:
            fit, criterion = faint, "bic"
    fit, partition = number_by_size(network, fit)
    table.add(fit, partition.score)  # This ICL has none of the search's rounding.
    labels = partition.labels.astype(np.int64)
    return SelectedSBM(fit, labels, partition.score, criterion, table.to_frame())


def _select_by_icl(
    search: ICLSearch, table: CriteriaTable, settings: SBMSettings
) -> MembershipFit:
    """Run EM on the partition with the best ICL, and briefly on the others."""
    best = search.best()
    others = [each for each in search.allowed() if each.n_blocks != best.n_blocks]
    cost = sum(search.network.sweep_cost(each.n_blocks) for each in others)
    n_sweeps = min(SIDE_SWEEPS, settings.stopping.max_iter, SIDE_BUDGET // (cost + 1))
    brief = replace(settings.stopping, max_iter=int(n_sweeps))
    for partition in others:
        if n_sweeps == 0:
            table.add_labels(partition)
            continue
        table.add(variational_em(partition, brief, anchored=True), partition.score)
    fit = variational_em(best, settings.stopping, anchored=True)
    table.add(fit, best.score)
    return fit


def _select_by_bound(
    search: ICLSearch, table: CriteriaTable, settings: SBMSettings
) -> MembershipFit:
    """Choose by BIC or AIC, from the search's labels and from spectral ones."""
    network, last_found = search.network, search.best().n_blocks
    best, best_value, previous = None, -math.inf, None
    for n_blocks in progress(
        settings.limits.numbers, settings.verbose, "Numbers of blocks"
    ):
        if best is not None and n_blocks > max(best.n_blocks, last_found) + PATIENCE:
            break
        starts = [search.found[n_blocks]] if n_blocks in search.found else []
        if previous is not None:
            starts.append(search.split_largest(previous))
        if n_blocks > network.n_modes:
            starts += search.spectral_starts(n_blocks)
        fits = (
            _keeping_every_block(start, settings.stopping)
            for start in starts
            if start.n_blocks == n_blocks
        )
        fit = max(fits, key=lambda fit: fit.log_likelihood, default=None)
        if fit is None:
            continue
        previous = Partition(network, fit.memberships.argmax(axis=1))
        value = table.add(fit, previous.score)[settings.criterion]
        if value > best_value:
            best, best_value = fit, value
    assert best is not None  # The search met at least one allowed number of blocks.
    return best


def _keeping_every_block(start: Partition, stopping: EMStopping) -> MembershipFit:
    """Run EM, and if that empties a block, rerun it with the labels held fixed."""
    fit = variational_em(start, stopping, anchored=False)
    if len(np.unique(fit.memberships.argmax(axis=1))) == fit.n_blocks:
        return fit
    return variational_em(start, stopping, anchored=True)
