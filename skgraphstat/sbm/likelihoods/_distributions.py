"""The distributions of ties: what each reads from the weights, fits and predicts."""

import math
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from scipy import stats
from scipy.special import gammaln

from ._scores import BERNOULLI, GAUSSIAN, NEGATIVE_BINOMIAL, POISSON

# With larger counts, the rounding error of the log-likelihood exceeds one nat.
MAX_COUNT = 1e12
# The bounds on the negative binomial's log shape. At the upper one it is Poisson's.
LOG_SHAPES = -12.0, 12.0


class BernoulliTies:
    """Ties that are present or absent. The other distributions extend this one.

    It is built from the `weights` of the edges, and the number of observed pairs. The
    *mean* of a pair is its expected value of `ties`.
    """

    family = BERNOULLI
    binary: ClassVar[bool] = True  # Whether `ties` gives only ones.
    marked: ClassVar[bool] = False  # Whether each tie also carries a Gaussian mark.
    signed: ClassVar[bool] = False
    correctable: ClassVar[bool] = True  # Whether it can be corrected for degree.
    n_dispersions: ClassVar[int] = 0
    mean_label: ClassVar[str] = "Probability of a tie"
    # The ties or marks are the weights or their logarithms, standardised by these.
    centre, scale = 0.0, 1.0

    def __init__(self, weights: np.ndarray, n_pairs: int) -> None:
        """Keep what `fit_dispersion` needs to know of the weights."""

    @staticmethod
    def check(weights: np.ndarray) -> None:
        """Refuse the weights of edges if the distribution cannot give them."""
        if weights.min(initial=0) < 0:
            raise ValueError(
                "Negative values in data passed to SBMClusterer: ties must be absent, "
                "present, counted or positive. For signed values, use "
                "distribution='gaussian'."
            )

    def ties(self, weights: np.ndarray) -> np.ndarray:
        """Return the value that is modelled for each edge. Other pairs have 0."""
        return weights if (weights == 1).all() else np.ones_like(weights)

    def marks(self, weights: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def fit_dispersion(
        self, score: Callable[[float], float], start: float
    ) -> tuple[float, float]:
        """Return the best log-likelihood of the ties, and the dispersion that has it.

        `score` gives the sum of `pair_score` over the pairs of blocks, as a function of
        the dispersion. `start` is the best dispersion of a similar partition.
        """
        return score(start), start

    def log_terms(
        self, mean: np.ndarray, dispersion: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return a and b such that a pair's log-probability is ``a + b * ties``.

        `log_base` gives the rest, which does not depend on the mean.
        """
        absent = np.log1p(-mean)
        return absent, np.log(mean) - absent

    def log_base(self, weights: np.ndarray, dispersion: float) -> np.ndarray:
        """Return the rest of each edge's log-probability."""
        return np.zeros_like(weights)

    def chance(self, mean: np.ndarray, dispersion: float) -> np.ndarray:
        """Return the probability that a pair is an edge."""
        return np.minimum(mean, 1)

    def draw(
        self, mean: np.ndarray, dispersion: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Draw the weights of edges. With marks, `mean` is that of the marks."""
        return np.ones_like(mean)


class PoissonTies(BernoulliTies):
    """Counts whose variance equals their mean."""

    family, binary, mean_label = POISSON, False, "Mean count"

    def __init__(self, weights: np.ndarray, n_pairs: int) -> None:
        self._constant = float(self.log_base(weights[weights != 1], 1.0).sum())

    @staticmethod
    def check(weights: np.ndarray) -> None:
        BernoulliTies.check(weights)
        if weights.max(initial=0) > MAX_COUNT:
            raise ValueError(
                f"The largest weight is {weights.max():.3g}, and counts are limited to "
                f"{MAX_COUNT:.0e}. Use distribution='lognormal'."
            )
        fractional = weights[weights != weights.round()]
        if len(fractional):
            raise ValueError(
                f"The weight {float(fractional[0])} is not a whole number, so the "
                "weights are not counts. Use distribution='lognormal' for positive "
                "weights on a sparse graph, or 'gaussian' for a full matrix."
            )

    def ties(self, weights: np.ndarray) -> np.ndarray:
        return weights

    def fit_dispersion(
        self, score: Callable[[float], float], start: float
    ) -> tuple[float, float]:
        return score(start) + self._constant, start

    def log_terms(
        self, mean: np.ndarray, dispersion: float
    ) -> tuple[np.ndarray, np.ndarray]:
        return -mean, np.log(mean)

    def log_base(self, weights: np.ndarray, dispersion: float) -> np.ndarray:
        return -gammaln(weights + 1)

    def chance(self, mean: np.ndarray, dispersion: float) -> np.ndarray:
        return -np.expm1(-mean)

    def draw(
        self, mean: np.ndarray, dispersion: float, rng: np.random.Generator
    ) -> np.ndarray:
        # Draw the time of a Poisson process's first event, given that it has one, and
        # then the number of later events.
        first = -np.log1p(rng.random(len(mean)) * np.expm1(-mean))
        return 1.0 + rng.poisson(np.maximum(mean - first, 0))


class NegativeBinomialTies(PoissonTies):
    """Counts of variance ``mean + mean^2 / shape``, with one shape for all blocks."""

    family, n_dispersions, correctable = NEGATIVE_BINOMIAL, 1, False

    def __init__(self, weights: np.ndarray, n_pairs: int) -> None:
        self._values, self._frequencies = np.unique(weights, return_counts=True)

    def fit_dispersion(
        self, score: Callable[[float], float], start: float
    ) -> tuple[float, float]:
        def profile(log_shape: float) -> float:
            shape = math.exp(log_shape)
            return score(shape) + self.log_base(self._values, shape) @ self._frequencies

        # This is Newton's method by finite differences, with steps of at most 1.
        point, gap = math.log(start), 0.02
        for _ in range(30):
            below, value, above = map(profile, (point - gap, point, point + gap))
            slope = (above - below) / 2 / gap
            curve = (2 * value - above - below) / gap**2
            step = slope / max(curve, abs(slope), 1e-9)
            step = min(max(point + step, LOG_SHAPES[0]), LOG_SHAPES[1]) - point
            if slope * step < 1e-4:
                break
            point += step
        else:
            value = profile(point)
        return value, math.exp(point)

    def log_terms(
        self, mean: np.ndarray, dispersion: float
    ) -> tuple[np.ndarray, np.ndarray]:
        spread = np.log1p(mean / dispersion)
        return -dispersion * spread, np.log(mean) - spread

    def log_base(self, weights: np.ndarray, dispersion: float) -> np.ndarray:
        rising = gammaln(weights + dispersion) - math.lgamma(dispersion)
        return rising - weights * math.log(dispersion) - gammaln(weights + 1)

    def chance(self, mean: np.ndarray, dispersion: float) -> np.ndarray:
        return -np.expm1(-dispersion * np.log1p(mean / dispersion))

    def draw(
        self, mean: np.ndarray, dispersion: float, rng: np.random.Generator
    ) -> np.ndarray:
        # The count is the sum of a Poisson number of logarithmic variables.
        n_terms = super().draw(dispersion * np.log1p(mean / dispersion), 1.0, rng)
        owners = np.repeat(np.arange(len(mean)), n_terms.astype(np.int64))
        terms = rng.logseries((mean / (mean + dispersion))[owners])
        return np.bincount(owners, terms, len(mean))


class GaussianTies(BernoulliTies):
    """A real number for every pair, zeros included, with one variance."""

    family, binary, signed, correctable = GAUSSIAN, False, True, False
    n_dispersions, mean_label = 1, "Mean weight"

    def __init__(self, weights: np.ndarray, n_pairs: int) -> None:
        unit = abs(weights).max(initial=0) or 1.0  # Squares could overflow without it.
        values, self._count = weights / unit, max(n_pairs, 1)
        mean = values.sum() / self._count
        squares = ((values - mean) ** 2).sum() + (n_pairs - len(values)) * mean**2
        spread = math.sqrt(squares / self._count)
        self.scale = unit * (spread if spread > 1e-14 else 1.0)
        # Centring avoids rounding error, but would fill a sparse matrix.
        self.centre = unit * mean if len(weights) == n_pairs else 0.0
        self._squares = float((((weights - self.centre) / self.scale) ** 2).sum())
        self._constant = -n_pairs * math.log(self.scale)

    @staticmethod
    def check(weights: np.ndarray) -> None:
        """Accept any weights."""

    def ties(self, weights: np.ndarray) -> np.ndarray:
        return (weights - self.centre) / self.scale

    def fit_dispersion(
        self, score: Callable[[float], float], start: float
    ) -> tuple[float, float]:
        # One squared residual of the size of the total variance is added. Without it,
        # a block for each node would leave no variance, and have infinite likelihood.
        rest = score(math.inf)
        variance = max(self._squares - 2 * (score(1.0) - rest), 0) + 1
        variance /= self._count
        fitted = -self._count / 2 * math.log(2 * math.pi * math.e * variance)
        return rest + fitted + self._constant, variance

    def log_terms(
        self, mean: np.ndarray, dispersion: float
    ) -> tuple[np.ndarray, np.ndarray]:
        at_zero = stats.norm.logpdf(mean, 0, math.sqrt(dispersion))
        return at_zero - math.log(self.scale), mean / dispersion

    def log_base(self, weights: np.ndarray, dispersion: float) -> np.ndarray:
        return -(((weights - self.centre) / self.scale) ** 2) / (2 * dispersion)

    def chance(self, mean: np.ndarray, dispersion: float) -> np.ndarray:
        return np.ones_like(mean)

    def draw(
        self, mean: np.ndarray, dispersion: float, rng: np.random.Generator
    ) -> np.ndarray:
        return self.centre + self.scale * rng.normal(mean, math.sqrt(dispersion))


class LognormalTies(BernoulliTies):
    """Ties that are present or absent, and whose log weights are Gaussian marks."""

    marked, n_dispersions = True, 1

    def __init__(self, weights: np.ndarray, n_pairs: int) -> None:
        logs = np.log(weights)
        if len(logs) == 0 or np.ptp(logs) < 1e-12:
            raise ValueError(
                "distribution='lognormal' models the weights of the edges, but no two "
                "of them differ. Use 'bernoulli', or name the weights with weight=."
            )
        self.logs = GaussianTies(logs, len(logs))
        self.centre, self.scale = self.logs.centre, self.logs.scale
        self._constant = -float(logs.sum())

    def marks(self, weights: np.ndarray) -> np.ndarray:
        return self.logs.ties(np.log(weights))

    def fit_dispersion(
        self, score: Callable[[float], float], start: float
    ) -> tuple[float, float]:
        value, variance = self.logs.fit_dispersion(score, start)
        return value + self._constant, variance

    def log_base(self, weights: np.ndarray, dispersion: float) -> np.ndarray:
        return self.logs.log_base(np.log(weights), dispersion) - np.log(weights)

    def draw(
        self, mean: np.ndarray, dispersion: float, rng: np.random.Generator
    ) -> np.ndarray:
        return np.exp(self.logs.draw(mean, dispersion, rng))


DISTRIBUTIONS: dict[str, type[BernoulliTies]] = {
    "bernoulli": BernoulliTies,
    "poisson": PoissonTies,
    "negative_binomial": NegativeBinomialTies,
    "gaussian": GaussianTies,
    "lognormal": LognormalTies,
}
