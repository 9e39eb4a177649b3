"""The spectral radius of each graph of a collection."""

from typing import Any

import numpy as np
from scipy.sparse.linalg import eigsh

from ..._base import check_graphs
from ..._runtime import batches, parallel_map
from ...graph._csr import CSR
from ..density._solver import SpectrumSolver

_DENSE_NODES = 150  # Up to this size, a dense solver is faster than ARPACK.
_TASK_ENTRIES = 2e5  # Matrix entries in one parallel task.


def spectral_radius(
    graphs: Any,
    *,
    weight: str | None = "weight",
    n_jobs: int | None = None,
    verbose: int = 0,
) -> np.ndarray:
    """Return the largest absolute eigenvalue of each graph's adjacency matrix.

    Parameters
    ----------
    graphs : graph or collection of graphs
    weight : str or None, default="weight"
        The edge attribute that holds the weights. None ignores them.
    n_jobs : int, optional
    verbose : int, default=0
        Whether to show a progress bar.

    Returns
    -------
    ndarray of shape (n_graphs,)

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import spectral_radius
    >>> spectral_radius([nx.cycle_graph(9), nx.star_graph(400)])
    array([ 2., 20.])
    """
    checked = check_graphs(graphs, weight=weight, allow_bipartite=True)
    csrs = [graph._csr for graph in checked]
    runs = batches([1000 + len(csr.indices) for csr in csrs], _TASK_ENTRIES)
    tasks = [csrs[run] for run in runs]
    return np.concatenate(
        parallel_map(_radii, tasks, n_jobs=n_jobs, verbose=verbose, description="Radii")
    )


def _radii(graphs: list[CSR]) -> np.ndarray:
    radii = np.zeros(len(graphs))
    small = [index for index, csr in enumerate(graphs) if csr.n_nodes <= _DENSE_NODES]
    spectra = SpectrumSolver(scale=None).solve([graphs[index] for index in small])
    radii[small] = [max(s.values[-1], -s.values[0]) for s in spectra]
    for index, csr in enumerate(graphs):
        if csr.n_nodes > _DENSE_NODES and len(csr.indices):
            unit, signed = np.abs(csr.weights).max(), (csr.weights < 0).any()
            # Without negative weights the leading eigenvector is positive.
            start = 1 + signed * np.random.default_rng(0).standard_normal(csr.n_nodes)
            matrix = csr._replace(weights=csr.weights / unit).to_scipy()
            (value,), _ = eigsh(
                matrix, 1, which="LM" if signed else "LA", v0=start, tol=1e-6
            )
            radii[index] = unit * abs(value)
    return radii
