"""Three ways to give a grid search over `SpectralDensity` two cores.

python -m benchmarks.spectral.grid_search
"""

import time

from joblib import parallel_config
from sklearn.model_selection import GridSearchCV

from benchmarks._harness import show, start, timed
from benchmarks.spectral.speed import uncached
from skgraphstat import SpectralDensity
from skgraphstat.models import Gilbert

# The backend, the search's n_jobs, and the estimator's.
WAYS = {
    "one job": ("loky", 1, 1),
    "two processes": ("loky", 2, 1),
    "two threads": ("threading", 2, 1),
    "the estimator's n_jobs": ("threading", 1, 2),
}

if __name__ == "__main__":
    start()
    graphs, rows = Gilbert().sample(700, 0.03, 160, random_state=0), []
    SpectralDensity().fit(graphs[0])
    grid = {"matrix": ["adjacency", "laplacian"]}
    for name, (backend, outer, inner) in WAYS.items():
        search = GridSearchCV(
            SpectralDensity(n_jobs=inner), grid, cv=3, n_jobs=outer, refit=False
        )
        with parallel_config(backend):
            fit = uncached(lambda search=search: search.fit(graphs))
            seconds, _ = timed(fit, 1, time.perf_counter)
        rows.append({"way": name, "seconds": seconds})
    show("GridSearchCV on 160 graphs of 700 nodes", rows)
