"""The distributions of ties."""

import math

from ..._runtime import (
    kernel,
)


@kernel(inner=True)
def pair_score(ties: float, exposure: float, bernoulli: bool) -> float:
    """Return the log-likelihood of one pair of blocks, at its best rate."""
    if ties <= 0.0 or exposure <= 1e-100:
        return 0.0
    rate = ties / exposure
    if not bernoulli:
        return ties * (math.log(rate + 1e-300) - 1.0)
    if rate >= 1.0:
        return 0.0
    return ties * math.log(rate + 1e-300) + (exposure - ties) * math.log1p(-rate)


@kernel(inner=True)
def size_score(size: float) -> float:
    return size * math.log(size) if size > 0.0 else 0.0
