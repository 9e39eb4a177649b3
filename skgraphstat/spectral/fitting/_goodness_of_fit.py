"""A parametric bootstrap test of whether a fitted model describes the graphs."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..._runtime import child_seed
from ..._stats import monte_carlo_pvalue
from ...models import IncompatibleModelError
from ..simulation._simulator import DrawRequest, Purpose
from ..simulation._summaries import summarize_each
from ._moment_search import MomentSearch

_PARTS = 8  # Graphs whose estimates are in the same eighth of a box share their draws.
_DRAWS_PER_GRAPH = 10  # With this many, shared draws add little error to a mean.
# Graphs plainly reject a model if they lie beyond all of this many replicates, and more
# than this many standard deviations above their mean. A true model hardly ever does.
_CHECK_RESAMPLES, _PLAIN_DEVIATIONS = 99, 4.0


def goodness_of_fit(
    searches: Sequence[MomentSearch], n_resamples: int, verbose: int
) -> tuple[float, float]:
    """Return the graphs' typical Mahalanobis distance, and its p-value."""
    total, null = _total_misfit(searches, n_resamples, verbose)
    return _typical_distance(total, searches), monte_carlo_pvalue(total, null)


def refuse_plain_misfit(searches: Sequence[MomentSearch], verbose: int) -> None:
    """Raise an error if the graphs are plainly unlike the model's draws."""
    total, null = _total_misfit(searches, _CHECK_RESAMPLES, verbose)
    limit = max(null.max(), null.mean() + _PLAIN_DEVIATIONS * null.std())
    if total > limit + 1e-6:  # Isomorphic graphs differ by rounding.
        raise IncompatibleModelError(
            f"Model {searches[0].simulator.model.name!r} does not fit these graphs: "
            f"their distance from it is {_typical_distance(total, searches):.3g}, and "
            f"its own draws have about {_typical_distance(null.mean(), searches):.2g}. "
            "So it cannot say how much their estimates should differ. Look for a model "
            "that fits with SpectralModelSelector, or compare several graphs from each "
            "group with JSBootstrapTest, which needs no model."
        )


def _typical_distance(total: float, searches: Sequence[MomentSearch]) -> float:
    return float(np.sqrt(np.expm1(total / len(searches))))


def _total_misfit(
    searches: Sequence[MomentSearch], n_resamples: int, verbose: int
) -> tuple[float, np.ndarray]:
    """Return the graphs' sum of log(1 + squared distance), and its null values."""
    simulator = searches[0].simulator
    alike: dict[tuple[int, ...], list[MomentSearch]] = defaultdict(list)
    for search in searches:
        point, n_nodes, box = np.empty(0), search.size.n_nodes, search.last
        if box.n_axes:
            point = simulator.locate(n_nodes, box, search.estimate())
        part = (point * _PARTS).round().astype(int).tolist()
        key = (Purpose.GOODNESS_OF_FIT, *search.size, *box.key, *part)
        alike[key].append(search)

    rng = np.random.default_rng(child_seed(simulator.seed, 0))
    null = np.zeros(n_resamples)
    for key, group in alike.items():
        n_draws = max(n_resamples, _DRAWS_PER_GRAPH * len(group))
        requests = [DrawRequest(*s.observed[:2], s.estimate()) for s in group]
        requests = [requests[index % len(requests)] for index in range(n_draws)]
        n_edges = group[0].observed.n_edges
        draws = simulator.run(summarize_each, requests, key, n_edges, verbose)
        values = np.log1p([group[0].distances(draw).min() for draw in draws])
        for _ in group:
            null += rng.permutation(values)[:n_resamples]
    total = np.log1p([s.distances(s.observed.summaries).min() for s in searches]).sum()
    return total, null
