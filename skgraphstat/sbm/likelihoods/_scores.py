"""The two kernels that depend on the distribution of a tie.

The search over hard partitions needs only `pair_score`. Proposals, EM and belief
propagation need `log_likelihood_terms` as well. Both leave out the terms that are the
same for every partition, which `_distributions.py` adds.
"""

import math
from typing import NamedTuple

from ..._runtime import kernel

BERNOULLI, POISSON, NEGATIVE_BINOMIAL, GAUSSIAN = range(4)


class TieLaw(NamedTuple):
    """The distribution of ties, as kernels take it."""

    family: int
    # The parameter that all blocks share: the negative binomial's shape, or the
    # variance of Gaussian ties or of marks.
    dispersion: float
    density: float  # The rate of the model with one block.


@kernel(inner=True, allocates=False)
def pair_score(ties: float, exposure: float, marks: float, law: TieLaw) -> float:
    """Return the log-likelihood of one pair of blocks, at its estimated rate.

    `marks` is the sum of the Gaussian values that its ties carry, if they carry any.
    """
    if exposure <= 1e-9:
        return 0.0
    rate = ties / exposure
    if law.family == GAUSSIAN:
        return ties * rate / (2 * law.dispersion)
    if ties <= 1e-12:
        return 0.0
    score = ties * math.log(rate)
    if law.family == POISSON:
        score -= ties
    elif law.family == NEGATIVE_BINOMIAL:
        score -= (ties + exposure * law.dispersion) * math.log1p(rate / law.dispersion)
    elif rate < 1.0:
        score += (exposure - ties) * math.log1p(-rate)
    if marks != 0.0:
        score += marks * marks / (2 * ties * law.dispersion)
    return score


@kernel(inner=True, allocates=False)
def log_likelihood_terms(
    ties: float, exposure: float, floor: float, law: TieLaw
) -> tuple[float, float]:
    """Return the log-likelihood per tie and per unit of exposure, at the fitted rate.

    A pair of blocks without ties is given up to `floor` of them, and a complete pair
    loses as many, so that every logarithm is finite.
    """
    rate = ties / exposure if exposure > 1e-9 else law.density
    if law.family == GAUSSIAN:
        return rate / law.dispersion, -rate * rate / (2 * law.dispersion)
    rate = max(rate, floor * min(law.density, 1.0 / max(exposure, 1e-9)))
    if law.family == POISSON:
        return math.log(rate), -rate
    if law.family == NEGATIVE_BINOMIAL:
        spread = math.log1p(rate / law.dispersion)
        return math.log(rate) - spread, -law.dispersion * spread
    rate = min(rate, 1.0 - max(floor / (exposure + 1.0), 1e-15))
    absent = math.log1p(-rate)
    return math.log(rate) - absent, absent
