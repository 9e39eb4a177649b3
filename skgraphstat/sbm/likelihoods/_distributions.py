"""The two formulas that depend on the distribution of a tie, Bernoulli or Poisson.

The search over hard partitions needs only `pair_score`. EM and belief propagation need
`log_likelihood_terms` as well.
"""

import math

from ..._runtime import kernel


@kernel(inner=True)
def pair_score(ties: float, exposure: float, bernoulli: bool) -> float:
    """Return the log-likelihood of one pair of blocks, at its estimated rate."""
    if ties <= 0.0 or exposure <= 1e-100:
        return 0.0
    rate = ties / exposure
    if not bernoulli:
        return ties * (math.log(rate + 1e-300) - 1.0)
    if rate >= 1.0:
        return 0.0
    return ties * math.log(rate + 1e-300) + (exposure - ties) * math.log1p(-rate)


@kernel(inner=True)
def log_likelihood_terms(
    rate: float, exposure: float, floor: float, bernoulli: bool
) -> tuple[float, float]:
    """Return the log-likelihood of `rate` per tie and per unit of exposure.

    A probability is kept below 1, as if `floor` of the `exposure` pairs were untied.
    """
    if not bernoulli:
        return math.log(rate), -rate
    rate = min(rate, 1.0 - max(floor / (exposure + 1.0), 1e-15))
    return math.log(rate) - math.log1p(-rate), math.log1p(-rate)
