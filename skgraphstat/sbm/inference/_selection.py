"""From a network to one fit: search, EM, and the choice of the number of blocks."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ..._runtime import (
    child_seed,
    parallel_map,
    progress,
    spawn_seeds,
)
from ..likelihoods._graph import SBMGraph
from ..search._embedding import BetheEmbedding, embed
from ..search._local_search import PartitionSearch, search_partitions
from ..search._partition import Partition
from ._criteria import CriteriaTable, SBMSettings
from ._faint_blocks import select_by_belief, too_faint_for_icl
from ._mean_field import variational_em
from ._memberships import EMStopping, MembershipFit, number_by_size

# Operations and sweeps spent on the bounds of the numbers of blocks that ICL rejected.
SIDE_BUDGET, SIDE_SWEEPS = 5e7, 5
# BIC and AIC stop adding blocks after this many additions that did not pay.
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
    embeddings = embed(network, search.rng)
    restarts = parallel_map(
        partial(search_partitions, network, embeddings, settings.allowed),
        spawn_seeds(child_seed(settings.seed, 1), settings.n_init),
        n_jobs=settings.n_jobs,
        verbose=settings.verbose,
        description="Restarts",
    )
    search.gather(restarts)
    search.survey()

    table = CriteriaTable(network)
    criterion = "icl" if settings.criterion == "auto" else settings.criterion
    if criterion == "icl":
        fit = _select_by_icl(search, table, settings)
    else:
        fit = _select_by_bound(search, embeddings, table, settings)
    may_split = settings.criterion == "auto" and settings.allowed[-1] > 1
    if may_split and too_faint_for_icl(search, fit):
        faint = select_by_belief(search, embeddings, table, settings)
        if faint is not None:
            fit, criterion = faint, "bic"
    fit, partition = number_by_size(network, fit)
    table.add(fit, partition.icl)  # counted afresh, so free of the search's rounding
    return SelectedSBM(fit, partition, criterion, table.to_frame())


def _select_by_icl(
    search: PartitionSearch, table: CriteriaTable, settings: SBMSettings
) -> MembershipFit:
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
    search: PartitionSearch,
    embeddings: list[BetheEmbedding],
    table: CriteriaTable,
    settings: SBMSettings,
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
            starts += search.spectral_starts(embeddings, n_blocks)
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
    assert best is not None  # the search met at least one allowed number
    return best


def _keeping_every_block(start: Partition, stopping: EMStopping) -> MembershipFit:
    fit = variational_em(start, stopping, anchored=False)
    if len(np.unique(fit.memberships.argmax(axis=1))) == fit.n_blocks:
        return fit
    return variational_em(start, stopping, anchored=True)
