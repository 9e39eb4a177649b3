"""The steps of a fit: the search, EM, and the choice of the number of blocks."""

import math
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from ..._runtime import child_seed, parallel_map, progress, spawn_seeds
from ..likelihoods._graph import SBMGraph
from ..search._local_search import PartitionSearch
from ..search._partition import Partition
from ._criteria import CriteriaTable, SBMSettings
from ._faint_blocks import select_by_belief, too_faint_for_icl
from ._mean_field import variational_em
from ._memberships import EMStopping, MembershipFit, number_by_size

# The most operations and sweeps of EM for the numbers of blocks that ICL rejected. More
# would tighten their BIC and AIC in `results_`, but would not change the fit.
SIDE_BUDGET, SIDE_SWEEPS = 5e7, 5
# The search by BIC or AIC goes this many blocks past the best number so far. More is
# slower, but crosses wider dips in the criterion.
PATIENCE = 3


@dataclass(frozen=True)
class SelectedSBM:
    """The chosen fit, with blocks numbered by size, and a row for each one tried."""

    fit: MembershipFit
    partition: Partition
    criterion: str
    results: pd.DataFrame


def select_model(network: SBMGraph, settings: SBMSettings) -> SelectedSBM:
    """Fit every promising number of blocks, and keep the best by the criterion."""
    search = PartitionSearch(network, settings.allowed, child_seed(settings.seed, 0))
    restarts = parallel_map(
        search.restart,
        spawn_seeds(child_seed(settings.seed, 1), settings.n_init),
        n_jobs=settings.n_jobs,
        verbose=settings.verbose,
        description="Restarts",
    )
    for labels in chain(*restarts):
        search.remember(Partition(network, labels))
    search.survey()

    table = CriteriaTable(network)
    criterion = "icl" if settings.criterion == "auto" else settings.criterion
    if criterion == "icl":
        fit = _select_by_icl(search, table, settings)
    else:
        fit = _select_by_bound(search, table, settings)
    may_split = settings.criterion == "auto" and settings.allowed[-1] > 1
    if may_split and too_faint_for_icl(search, fit):
        faint = select_by_belief(search, table, settings)
        if faint is not None:
            fit, criterion = faint, "bic"
    fit, partition = number_by_size(network, fit)
    table.add(fit, partition.icl)  # This ICL has none of the search's rounding.
    return SelectedSBM(fit, partition, criterion, table.to_frame())


def _select_by_icl(
    search: PartitionSearch, table: CriteriaTable, settings: SBMSettings
) -> MembershipFit:
    """Run EM on the partition with the best ICL, and briefly on the others."""
    best = search.best()
    others = [k for k in search.found if k in settings.allowed and k != best.n_blocks]
    cost = sum(map(search.network.sweep_cost, others))
    n_sweeps = min(SIDE_SWEEPS, settings.stopping.max_iter, SIDE_BUDGET // (cost + 1))
    brief = replace(settings.stopping, max_iter=int(n_sweeps))
    for partition in (search.found[k] for k in others):
        table.add(variational_em(partition, brief, anchored=True), partition.icl)
    fit = variational_em(best, settings.stopping, anchored=True)
    table.add(fit, best.icl)
    return fit


def _select_by_bound(
    search: PartitionSearch, table: CriteriaTable, settings: SBMSettings
) -> MembershipFit:
    """Choose by BIC or AIC, from the search's labels and from spectral ones."""
    network, last_found = search.network, search.best().n_blocks
    best, best_value, previous = None, -math.inf, None
    for n_blocks in progress(settings.allowed, settings.verbose, "Numbers of blocks"):
        if best is not None and n_blocks > max(best.n_blocks, last_found) + PATIENCE:
            break
        starts = [search.found[n_blocks]] if n_blocks in search.found else []
        if previous is not None:
            starts.append(search.split_largest(previous))
        if n_blocks > 1:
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
        value = table.add(fit, previous.icl)[settings.criterion]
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
