"""Spectra, entropies and divergences, as plain functions."""

from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ..._base import check_graph, check_graphs, check_option
from ..._runtime import batches, parallel_map
from ._grid import DensityGrid
from ._smoothing import DISPLAY_MARGIN, DISPLAY_POINTS, smooth_spectra
from ._solver import SpectrumSolver

MAX_DISTANCES = 2**28  # 2 GB

_TASK_CELLS = 1e7  # pairs times grid points: about 50 ms
_BLOCK_CELLS = 2**15  # of one step, to stay in the processor's cache


def spectrum(
    graph: Any, *, matrix: str = "adjacency", weight: str | None = "weight"
) -> np.ndarray:
    """Return a graph's eigenvalues, exact and unscaled, largest first.

    Parameters
    ----------
    graph : graph
        Undirected, in any container that :func:`as_graph` takes. No component may have
        more than 15,000 nodes.
    matrix : {"adjacency", "laplacian", "normalized_laplacian"}, default="adjacency"
    weight : str or None, default="weight"
        The edge attribute that holds the weights. None ignores them.

    Returns
    -------
    ndarray of shape (n_nodes,)

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import spectrum
    >>> spectrum(nx.complete_graph(4))
    array([ 3., -1., -1., -1.])
    """
    solver = SpectrumSolver(matrix=matrix, scale=None, method="exact")
    (solved,) = solver.solve(
        [check_graph(graph, weight=weight, allow_bipartite=True)._csr]
    )
    return solved.values[::-1].copy()


def spectral_entropy(graphs: Any, **options: Any) -> float:
    """Return the differential entropy of a spectral density, in nats.

    Parameters
    ----------
    graphs : graph or collection of graphs
        A collection stands for its mean density.
    **options
        Parameters of :class:`SpectralDensity`, such as `bandwidth`, `scale`, `matrix`,
        `solver` and `weight`.

    Returns
    -------
    float

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import spectral_entropy
    >>> round(spectral_entropy(nx.karate_club_graph(), weight=None), 2)
    0.35
    """
    checked = check_graphs(
        graphs, weight=options.pop("weight", "weight"), allow_bipartite=True
    )
    smoothed = smooth_spectra(checked, DISPLAY_POINTS, DISPLAY_MARGIN, **options)
    return float(smoothed.grid.entropy(smoothed.densities.mean(axis=0)))


def kl_divergence(a: Any, b: Any, **options: Any) -> float:
    """Return the Kullback-Leibler divergence of one spectral density from another.

    The reference is mixed with 0.1% of the first density. That bounds the result by
    log(1000) = 6.9. It could otherwise be infinite, or depend on the kernel's tails.

    Parameters
    ----------
    a, b : graph or collection of graphs
        `b` is the reference. A collection stands for its mean density.
    **options
        Parameters of :class:`SpectralDensity`.

    Returns
    -------
    float

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import kl_divergence
    >>> round(kl_divergence(nx.path_graph(30), nx.cycle_graph(30)), 3)
    0.001
    """
    grid, first, second = _on_one_grid(a, b, options)
    return float(grid.kl(first.mean(axis=0), second.mean(axis=0)))


def js_divergence(a: Any, b: Any, **options: Any) -> float:
    """Return the Jensen-Shannon divergence of two spectral densities, at most log 2.

    Parameters
    ----------
    a, b : graph or collection of graphs
        A collection stands for its mean density.
    **options
        Parameters of :class:`SpectralDensity`.

    Returns
    -------
    float

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import js_divergence
    >>> round(js_divergence(nx.path_graph(30), nx.star_graph(29)), 2)
    0.61
    """
    grid, first, second = _on_one_grid(a, b, options)
    return float(grid.js(first.mean(axis=0), second.mean(axis=0)))


def spectral_distances(
    graphs: Any, others: Any = None, *, metric: str = "js", **options: Any
) -> np.ndarray:
    """Return the distances between graphs' spectral densities.

    They suit any estimator of scikit-learn's that takes ``metric="precomputed"``.

    Parameters
    ----------
    graphs : collection of graphs
        The rows.
    others : collection of graphs, optional
        The columns; by default `graphs`. For new graphs, pass the training graphs here.
    metric : {"js", "l1", "l2"}, default="js"
        The square root of the Jensen-Shannon divergence, or a norm of the difference
        of the densities. All three are metrics.
    **options
        Parameters of :class:`SpectralDensity`, including `n_jobs` and `verbose`.

    Returns
    -------
    ndarray of shape (n_graphs, n_others)

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import spectral_distances
    >>> graphs = [nx.path_graph(30), nx.cycle_graph(30), nx.star_graph(29)]
    >>> spectral_distances(graphs).round(2)
    array([[0.  , 0.01, 0.78],
           [0.01, 0.  , 0.78],
           [0.78, 0.78, 0.  ]])
    """
    check_option("metric", metric, ("js", "l1", "l2"))
    square = others is None
    grid, rows, columns = _on_one_grid(graphs, others, options, square, MAX_DISTANCES)
    if square:
        columns = rows
    # A square matrix needs only its lower triangle.
    widths = np.arange(1, len(rows) + 1) if square else np.full(len(rows), len(columns))
    runs = batches(widths * grid.size, _TASK_CELLS)
    blocks = parallel_map(
        partial(_distances, grid, metric),
        [(rows[run], columns[: widths[run.stop - 1]]) for run in runs],
        n_jobs=options.get("n_jobs"),
        verbose=options.get("verbose", 0),
        description="Distances",
    )
    distances = np.zeros((len(rows), len(columns)))
    for run, block in zip(runs, blocks, strict=True):
        distances[run, : block.shape[1]] = block
    if square:
        distances = np.tril(distances, -1)
        distances += distances.T
    return distances


def _distances(
    grid: DensityGrid, metric: str, task: tuple[np.ndarray, np.ndarray]
) -> np.ndarray:
    rows, columns = task
    if metric == "l1":
        return cdist(rows * grid.weights, columns * grid.weights, "cityblock")
    if metric == "l2":
        return cdist(rows * np.sqrt(grid.weights), columns * np.sqrt(grid.weights))
    mixed = np.empty((len(rows), len(columns)))
    for run in batches(np.full(len(columns), grid.size), _BLOCK_CELLS):
        for row, entropies in zip(rows, mixed, strict=True):
            entropies[run] = grid.entropy((row + columns[run]) / 2)
    mixed -= (grid.entropy(rows)[:, None] + grid.entropy(columns)) / 2
    return np.sqrt(np.maximum(mixed, 0.0))


def _on_one_grid(
    a: Any,
    b: Any,
    options: dict[str, Any],
    square: bool = False,
    most_pairs: float = np.inf,
) -> tuple[DensityGrid, np.ndarray, np.ndarray]:
    """Return a grid, and the densities of two collections on it."""
    weight = options.pop("weight", "weight")
    first = check_graphs(a, weight=weight, allow_bipartite=True)
    second = [] if square else check_graphs(b, weight=weight, allow_bipartite=True)
    if (n_pairs := len(first) * len(second or first)) > most_pairs:
        raise ValueError(
            f"{n_pairs:,} distances are more than the limit of {most_pairs:,}. Compute "
            "them in blocks of rows, or use SpectralDensity's features."
        )
    _, _, grid, densities = smooth_spectra(first + second, **options)
    return grid, densities[: len(first)], densities[len(first) :]
