"""A parametric bootstrap test of whether a fitted model describes the graphs."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..._runtime import child_seed
from ..._stats import monte_carlo_pvalue
from ..simulation._simulator import DrawRequest, Purpose
from ..simulation._summaries import summarize_each
from ._moment_search import MomentSearch

_PARTS = 8  # Graphs whose estimates are in the same eighth of a box share their draws.
_DRAWS_PER_GRAPH = 10  # With this many, shared draws add little error to a mean.


def goodness_of_fit(
    searches: Sequence[MomentSearch], n_resamples: int, verbose: int
) -> tuple[float, float]:
    """Return the graphs' typical Mahalanobis distance, and its p-value."""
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
    distance = float(np.sqrt(np.expm1(total / len(searches))))
    return distance, monte_carlo_pvalue(total, null)
