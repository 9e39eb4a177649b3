"""Choose the blocks, and their hierarchy, by minimum description length."""

from dataclasses import replace
from itertools import chain

import numpy as np
from scipy.special import entr

from ..._runtime import child_seed
from ..description._hierarchy import BlockHierarchy
from ..description._units import UnitGraph
from ..likelihoods._graph import SBMGraph
from ..search._mdl_search import FEW_NODES, DescribedBlocks, MDLSearch
from ..search._partition import Partition
from ._criteria import CriteriaTable, SBMSettings, SelectedSBM
from ._memberships import MembershipFit, labels_by_size
from ._selection import select_by_likelihood

# The blocks count as faint if they save less than this share of the entropy of their
# memberships. A larger share would replace the short descriptions of real graphs.
FAINT_SHARE = 0.5


def select_by_description(network: SBMGraph, settings: SBMSettings) -> SelectedSBM:
    """Find the shortest description, or faint blocks if it shows next to none."""
    units = UnitGraph.from_network(network)
    search = MDLSearch(
        network, units, settings.nested, settings.limits, child_seed(settings.seed, 2)
    )
    met = sorted(
        chain(*settings.restarts(search.restart, stream=3)),
        key=lambda found: found.length,
    )
    table = CriteriaTable(network)
    for found in met:
        if len(found.parents[0]) not in table.rows:
            table.add_labels(Partition(network, found.labels))["mdl"] = found.length

    levels = _numbered_levels(met[0], network.modes)
    best = BlockHierarchy.from_levels(units, levels, settings.nested)
    memberships = best.memberships(search.kernel_rng)
    saved = best.score - search.trivial.score
    if (
        settings.may_propagate
        and network.n_nodes >= FEW_NODES
        and saved <= FAINT_SHARE * entr(memberships[memberships > 0]).sum()
    ):
        faint = select_by_likelihood(network, replace(settings, criterion="icl"))
        if faint.criterion == "bic" and faint.fit.n_blocks >= best.n_blocks:
            length = -BlockHierarchy.from_levels(
                units, [faint.labels], nested=False
            ).score
            return replace(faint, description_length=length)

    partition, row = Partition(network, best.labels), table.rows[best.n_blocks]
    row.update(icl=partition.score, mdl=-best.score, converged=True)
    history = [row["log_likelihood"]]
    fit = MembershipFit(
        memberships, partition.tally, partition.law, history, True, "labels"
    )
    hierarchy = levels if settings.nested else None
    return SelectedSBM(
        fit, levels[0], partition.score, "mdl", table.to_frame(), -best.score, hierarchy
    )


def _numbered_levels(found: DescribedBlocks, modes: np.ndarray) -> list[np.ndarray]:
    """Return every node's block on each level, numbered by mode and then by size."""
    levels = [found.labels]
    for parents in found.parents:
        if parents.max() + 1 < len(parents):
            levels.append(parents[levels[-1]])
    return [labels_by_size(labels, modes) for labels in levels]
