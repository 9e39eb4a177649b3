"""Does a fitted model describe the graphs at all? A parametric bootstrap."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from ..._runtime import child_seed
from ..._stats import monte_carlo_pvalue
from ..simulation._simulator import DrawRequest
from ..simulation._summaries import summarize_each
from ._moment_search import MomentSearch

_PARTS = 8  # graphs whose estimates are in the same eighth of a box share their draws
_DRAWS_PER_GRAPH = 10  # at least, so that shared draws add little error to a mean


def goodness_of_fit(
    searches: Sequence[MomentSearch], n_resamples: int, verbose: int
) -> tuple[float, float]:
    """Return the graphs' typical Mahalanobis distance, and its p-value."""
    alike: dict[Hashable, list[MomentSearch]] = defaultdict(list)
    for search in searches:
        point = np.empty(0)
        if search.last.n_axes:
            point = search.simulator.locate(
                search.size.n_nodes, search.last, search.estimate()
            )
        alike[search.size, search.last, *(point * _PARTS).round().tolist()].append(
            search
        )

    simulator = searches[0].simulator
    rng = np.random.default_rng(child_seed(simulator.seed, 0))
    null = np.zeros(n_resamples)
    for key, group in alike.items():
        n_draws = max(n_resamples, _DRAWS_PER_GRAPH * len(group))
        requests = [
            DrawRequest(*search.observed[:2], search.estimate()) for search in group
        ]
        requests = [requests[index % len(requests)] for index in range(n_draws)]
        observed = group[0].observed
        draws = simulator.run(
            summarize_each, requests, ("fit", key), observed.n_edges, verbose
        )
        values = np.log1p(
            [
                replace(group[0], observed=observed._replace(summaries=d)).distance()
                for d in draws
            ]
        )
        for _ in group:
            null += rng.permutation(values)[:n_resamples]
    total = np.log1p([search.distance() for search in searches]).sum()
    return float(np.sqrt(np.expm1(total / len(searches)))), float(
        monte_carlo_pvalue(total, null)
    )
