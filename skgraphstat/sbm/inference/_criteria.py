"""The settings of model selection, and the table of criteria that it fills."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..likelihoods._graph import SBMGraph
from ..search._partition import Partition
from ._memberships import EMStopping, MembershipFit, labels_in_use


class CriteriaTable:
    """The criteria of the best fit for each number of blocks; larger is better."""

    def __init__(self, network: SBMGraph) -> None:
        self.network = network
        self.rows: dict[int, dict] = {}

    def add(self, fit: MembershipFit, icl: float | None = None) -> dict:
        """Record a fit, replacing any other with as many blocks, and return its row."""
        if icl is None:
            icl = Partition(self.network, labels_in_use(fit.memberships)).icl
        self.rows[fit.n_blocks] = {
            "icl": icl,
            "bic": fit.log_likelihood - self.network.penalty(fit.n_blocks),
            "aic": fit.log_likelihood - self.network.n_parameters(fit.n_blocks),
            "log_likelihood": fit.log_likelihood,
            "method": fit.method,
            "converged": fit.converged,
        }
        return self.rows[fit.n_blocks]

    def to_frame(self) -> pd.DataFrame:
        index = pd.Index(sorted(self.rows), name="n_clusters")
        return pd.DataFrame([self.rows[n_blocks] for n_blocks in index], index=index)


@dataclass(frozen=True)
class SBMSettings:
    """The validated parameters. `allowed` holds the numbers of blocks to consider."""

    allowed: range
    criterion: str
    n_init: int
    stopping: EMStopping
    seed: np.random.SeedSequence
    n_jobs: int | None
    verbose: int
