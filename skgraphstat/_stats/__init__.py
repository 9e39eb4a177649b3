"""Multiple testing, Fisher's z, study designs, resampling and Monte Carlo p-values."""

from ._fisher import fisher_z, fisher_z_pvalue
from ._monte_carlo import monte_carlo_pvalue
from ._multiple_testing import (
    CORRECTIONS,
    STOREY_CUT,
    adjust_pvalues,
    adjust_smallest_pvalues,
    check_correction,
    rank_multipliers,
    storey_null_fraction,
)

__all__ = [
    "CORRECTIONS",
    "STOREY_CUT",
    "adjust_pvalues",
    "adjust_smallest_pvalues",
    "check_correction",
    "fisher_z",
    "fisher_z_pvalue",
    "monte_carlo_pvalue",
    "rank_multipliers",
    "storey_null_fraction",
]
