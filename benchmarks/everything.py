"""Time every public method and function, through each container, at three sizes.

    python -m benchmarks.everything [subject ...]

Each subject has a baseline: a Python peer, or the library call that does the bulk of
the work. A subject's later methods are set against that same baseline. R's peers have
their own scripts. `ratio` is our time over the baseline's; `growth` is that of time and
of memory from the usual input to the large one, which is ten times the size. Subjects
whose names start with "real" need the public data sets.
"""

import sys
import tracemalloc
import warnings
from functools import partial

import numpy as np
import pandas as pd

from benchmarks._harness import show, start, timed
from benchmarks._subjects import SUBJECTS
from benchmarks.spectral.speed import uncached

SIZES = ("tiny", "usual", "large")
MAX_DENSE_NODES = 3000
CONTAINERS = {
    "GraphData": lambda graph: graph,
    "networkx": lambda graph: graph.to_networkx(),
    "dense": lambda graph: graph.adjacency.toarray(),
    "sparse": lambda graph: graph.adjacency.copy(),
    "DataFrame": lambda graph: graph.edges.filter(["source", "target", "weight"]),
}
TABLES = {"dense": lambda table: table, "DataFrame": pd.DataFrame}


def forms(data):
    """Yield the data in each container that suits it."""
    if isinstance(data, np.ndarray):
        yield from ((name, convert(data)) for name, convert in TABLES.items())
        return
    graphs = data if isinstance(data, list) else [data]
    for name, convert in CONTAINERS.items():
        if name != "dense" or graphs[0].n_nodes <= MAX_DENSE_NODES:
            converted = list(map(convert, graphs))
            yield name, converted if isinstance(data, list) else converted[0]


def seconds(call):
    """Return the time of one call, or the best of three short ones, and the result."""
    first, result = timed(uncached(call))
    return first if first > 0.05 else min(first, timed(uncached(call), 2)[0]), result


def megabytes(call):
    tracemalloc.start()
    uncached(call)()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def time_calls(subject, X, is_first, with_memory):
    """Yield each call's name, time and memory."""
    fitted = None
    calls = {"fit": lambda X, _: subject.fit(X)} if subject.fit else {}
    calls |= subject.calls
    if is_first:
        once = (subject.once or {}).items()
        calls |= {name: lambda _, fitted, f=f: f(fitted) for name, f in once}
    for name, function in calls.items():
        call = partial(function, X, fitted)
        took, result = seconds(call)
        fitted = result if name == "fit" else fitted
        yield name, took, megabytes(call) if with_memory else np.nan


def measure(name, subject):
    is_real = isinstance(subject.sizes[0], str)
    for label, size in zip(
        subject.sizes if is_real else SIZES, subject.sizes, strict=True
    ):
        data = subject.make(size)
        unit = seconds(subject.baseline[1](data))[0]
        if size == subject.sizes[0]:
            list(time_calls(subject, data, True, False))  # compiles
        for index, (container, X) in enumerate(forms(data)):
            with_memory = index == 0 and label in SIZES[1:]
            for method, took, peak in time_calls(subject, X, index == 0, with_memory):
                yield {
                    "call": f"{name}: {method}",
                    "size": label,
                    "container": container,
                    "ms": 1e3 * took,
                    "MB": peak,
                    "baseline": subject.baseline[0],
                    "ratio": took / unit,
                }
            if not subject.each_container:
                break


def main():
    start()
    warnings.simplefilter("ignore")
    table = pd.DataFrame(
        row
        for name in sys.argv[1:] or SUBJECTS
        for row in measure(name, SUBJECTS[name])
    )
    show("Every call, worst first", table.sort_values("ratio", ascending=False))
    table = table[table["size"].isin(SIZES)]
    if table.empty:
        return
    by_size = table.pivot(
        index=["call", "container"], columns="size", values=["ms", "MB"]
    )
    growth = (
        pd.DataFrame(
            {
                unit: by_size[unit, "large"] / by_size[unit, "usual"]
                for unit in ("ms", "MB")
            }
        )
        .groupby("call")
        .max()
    )
    growth.columns = ["time", "memory"]
    show(
        "Growth, in the worst container",
        growth.sort_values("time", ascending=False).reset_index(),
    )


if __name__ == "__main__":
    main()
