"""From graphs to their spectral densities on one grid."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base import check_number
from ..._runtime import RandomStateLike
from ...graph import GraphData
from ._grid import MARGIN, MAX_POINTS, DensityGrid
from ._solver import SpectrumSolver
from ._spectrum import Bandwidth, Spectrum

# The grid of a single density. It is fine enough for smooth plots, and reaches three
# bandwidths past the extreme eigenvalues, as R's densities do.
DISPLAY_POINTS, DISPLAY_MARGIN = 256, 3.0


class SmoothedSpectra(NamedTuple):
    """The spectra of graphs, and one row of `densities` on `grid` for each."""

    solver: SpectrumSolver
    spectra: list[Spectrum]
    grid: DensityGrid
    densities: np.ndarray


def smooth_spectra(
    graphs: Sequence[GraphData],
    min_points: int = 128,
    margin: float = MARGIN,
    /,
    independent: bool = False,
    *,
    bandwidth: str | float = "silverman",
    n_points: str | int = "auto",
    solver: str = "auto",
    bandwidth_factor: float = 1.0,
    scale: str | None = "auto",
    matrix: str = "adjacency",
    tol: float = 0.02,
    level: float = 0.05,
    random_state: RandomStateLike = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> SmoothedSpectra:
    """Compute each graph's spectrum, and smooth them all on a grid that covers them.

    The keywords are the parameters of `SpectralDensity`, which the public functions
    pass on; `level` has no effect on a density. The default of `min_points` suits the
    L1 distance, whose integrand has kinks. Smooth integrals need fewer points.
    `independent` is as in `SpectrumSolver.spectra`.
    """
    check_number("n_points", n_points, 2, MAX_POINTS, integer=True, also=["auto"])
    rule = Bandwidth.from_parameters(bandwidth, bandwidth_factor)
    if matrix != "normalized_laplacian":
        rule = replace(rule, unit=_typical_weight(graphs))
    seeded = SpectrumSolver(matrix, scale, solver, rule, tol).seeded(random_state)
    spectra = seeded.spectra(graphs, n_jobs, verbose, independent)
    size = None if n_points == "auto" else int(n_points)
    grid = DensityGrid.covering(spectra, [rule], size, min_points, margin)
    return SmoothedSpectra(seeded, spectra, grid, grid.densities(spectra, rule))


def _typical_weight(graphs: Sequence[GraphData]) -> float:
    """Return the median over graphs of their mean absolute weight, or 1 if no edges."""
    means = [np.abs(graph._csr.weights).mean() for graph in graphs if graph.n_edges]
    return float(np.median(means)) if means else 1.0
