"""Graphs and tables of many shapes, for the benchmarks of the whole package."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import squareform

import skgraphstat as sg
from benchmarks._harness import data_folder, load_graph

RNG = np.random.default_rng(0)


def from_ends(sources, targets, n_nodes, weights=None):
    """Return the undirected graph with these edges, less any loops."""
    values = np.ones(len(sources)) if weights is None else weights
    kept = sources != targets
    entries = values[kept], (sources[kept], targets[kept])
    matrix = sparse.coo_array(entries, (n_nodes, n_nodes))
    return sg.as_graph(matrix + matrix.T, weight=None if weights is None else "weight")


def planted(n_nodes, n_blocks=10, degree=20):
    sources = RNG.integers(n_nodes, size=n_nodes * degree // 2)
    inside = RNG.random(len(sources)) < 0.8
    steps = RNG.integers(1, n_nodes // n_blocks, len(sources)) * n_blocks
    targets = np.where(
        inside,
        sources + steps,
        sources + steps + RNG.integers(1, n_blocks, len(sources)),
    )
    return from_ends(sources, targets % n_nodes, n_nodes)


def factors(n_rows, n_columns):
    signal = RNG.normal(size=(n_rows, 10)) @ RNG.normal(size=(10, n_columns))
    return signal + 3 * RNG.normal(size=(n_rows, n_columns))


def heavy_tails(n_nodes):
    """Return a graph whose degrees and whole weights both follow power laws."""
    activity = np.arange(1, n_nodes + 1) ** -0.7
    ends = RNG.choice(n_nodes, (2, 4 * n_nodes), p=activity / activity.sum())
    return from_ends(*ends, n_nodes, np.ceil(RNG.pareto(1.2, 4 * n_nodes)))


def star(n_nodes):
    return from_ends(np.zeros(n_nodes, int), np.arange(n_nodes), n_nodes)


def one_hub(n_nodes):
    """Return a sparse random graph with one node that is tied to all the others."""
    sources, targets = RNG.integers(n_nodes, size=(2, 2 * n_nodes))
    sources[:n_nodes], targets[:n_nodes] = 0, np.arange(n_nodes)
    return from_ends(sources, targets, n_nodes)


def many_components(n_nodes):
    """Return a graph whose components have at most ten nodes."""
    sources = RNG.integers(n_nodes, size=3 * n_nodes // 2)
    targets = sources - sources % 10 + RNG.integers(10, size=len(sources))
    return from_ends(sources, targets, n_nodes)


def two_modes(n_rows):
    """Return a graph of three blocks in each mode, with half as many columns."""
    rows = RNG.integers(n_rows, size=8 * n_rows)
    columns = RNG.integers(n_rows // 6, size=len(rows)) * 3
    columns += np.where(RNG.random(len(rows)) < 0.8, rows, RNG.permutation(rows)) % 3
    table = sparse.coo_array((np.ones(len(rows)), (rows, columns)))
    return sg.as_graph(table, bipartite=True, weight=None)


def waves(n_nodes):
    """Return three waves, each of which keeps two thirds of the ties before it."""
    ends = RNG.integers(n_nodes, size=(2, 5 * n_nodes))
    ends[1] = (ends[0] + RNG.integers(1, 12, len(ends[0]))) % n_nodes
    spans = [slice(wave * n_nodes, (wave + 3) * n_nodes) for wave in range(3)]
    return [from_ends(*ends[:, span], n_nodes) for span in spans]


def connectomes(n_nodes, n_graphs=40):
    """Return complete graphs on the same nodes, whose weights have heavy tails."""
    n_pairs = n_nodes * (n_nodes - 1) // 2
    weights = RNG.lognormal(RNG.normal(size=n_pairs), 1, (n_graphs, n_pairs))
    return [sg.as_graph(squareform(row)) for row in weights]


def chain(n_rows, n_columns):
    """Return a table in which each column depends on the one before it."""
    table = RNG.normal(size=(n_rows, n_columns + 1))
    return table[:, 1:] + 0.5 * table[:, :-1]


def questionnaire(n_rows):
    """Return answers to 20 items on five-point scales, of which 3% are missing."""
    answers = np.digitize(chain(n_rows, 20), [-1, 0, 0.5, 1.5]).astype(float)
    return np.where(RNG.random(answers.shape) < 0.03, np.nan, answers)


def real(name):
    """Load one of the public data sets."""
    folder = data_folder()
    if name == "bfi":
        return pd.read_csv(folder / "bfi/answers.csv").iloc[:, :25].to_numpy()
    if name == "ecoli":
        table = pd.read_csv(folder / "ecoli/expression.csv", index_col=0)
        return RNG.permutation(table)  # The file is sorted by experiment.
    if name == "mice":
        weights = np.load(folder / "mouse_connectomes/mice.npz")["upper"]
        return [sg.as_graph(squareform(row)) for row in weights]
    if name == "ENZYMES":
        return list(sg.read_tudataset(folder / name)[0])
    if name == "CA-GrQc":
        return sg.read_graph(folder / "formats/CA-GrQc.txt")
    return load_graph(name)
