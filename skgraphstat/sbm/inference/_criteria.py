"""The settings and result of model selection, and its table of criteria."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from ..._runtime import child_seed, parallel_map, spawn_seeds
from ..likelihoods._graph import SBMGraph
from ..search._limits import BlockLimits
from ..search._partition import Partition
from ._memberships import EMStopping, MembershipFit, labels_in_use

T = TypeVar("T")


class CriteriaTable:
    """The criteria of the best fit for each number of blocks."""

    def __init__(self, network: SBMGraph) -> None:
        self.network = network
        self.rows: dict[int, dict] = {}

    def add(self, fit: MembershipFit, icl: float | None = None) -> dict:
        """Record a fit, replacing any other with as many blocks, and return its row."""
        if icl is None:
            icl = Partition(self.network, labels_in_use(fit.memberships)).score
        estimate = fit.log_likelihood, fit.method, fit.converged
        return self.add_row(fit.tally.counts(), icl, *estimate)

    def add_labels(self, partition: Partition) -> dict:
        """Record a partition without running EM, which bounds its likelihood below."""
        bound = partition.score + self.network.penalty(partition.counts)
        return self.add_row(partition.counts, partition.score, bound, "labels", False)

    def add_row(
        self,
        counts: tuple[int, ...],
        icl: float,
        log_likelihood: float,
        method: str,
        converged: bool,
    ) -> dict:
        row = self.rows[sum(counts)] = {
            "icl": icl,
            "bic": log_likelihood - self.network.penalty(counts),
            "aic": log_likelihood - self.network.n_parameters(counts),
            "log_likelihood": log_likelihood,
            "method": method,
            "converged": converged,
        }
        if len(counts) == 2:
            row["n_row_clusters"], row["n_column_clusters"] = counts
        return row

    def to_frame(self) -> pd.DataFrame:
        index = pd.Index(sorted(self.rows), name="n_clusters")
        return pd.DataFrame([self.rows[n_blocks] for n_blocks in index], index=index)


@dataclass(frozen=True)
class SBMSettings:
    """The validated parameters."""

    limits: BlockLimits
    criterion: str  # It is never "auto".
    may_propagate: bool  # Whether belief propagation may look for faint blocks.
    may_factor: bool  # Whether the weights may be taken for correlations.
    nested: bool
    n_init: int
    stopping: EMStopping
    seed: np.random.SeedSequence
    n_jobs: int | None
    verbose: int

    def restarts(
        self, restart: Callable[[np.random.SeedSequence], T], stream: int
    ) -> list[T]:
        """Run `n_init` searches, seeded from this `stream`, and list their results."""
        seeds = spawn_seeds(child_seed(self.seed, stream), self.n_init)
        return parallel_map(
            restart,
            seeds,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
            description="Restarts",
        )


@dataclass(frozen=True)
class SelectedSBM:
    """The chosen fit, with blocks numbered by size, and a row for each one tried."""

    fit: MembershipFit
    labels: np.ndarray
    icl: float
    criterion: str
    results: pd.DataFrame
    description_length: float | None = None
    hierarchy: list[np.ndarray] | None = None
