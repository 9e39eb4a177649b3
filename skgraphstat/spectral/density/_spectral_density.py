"""`SpectralDensity`: graphs to features, and a check for unusual graphs."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..._base import GraphEstimator, GraphTransformerMixin, check_graphs, check_number
from ..._runtime import RandomStateLike
from ._grid import DensityGrid
from ._smoothing import DISPLAY_MARGIN, DISPLAY_POINTS, smooth_spectra
from ._solver import SpectrumSolver
from ._spectrum import Spectrum

_OPTIONS = tuple(smooth_spectra.__kwdefaults__ or ())  # every parameter but `weight`
_ROUNDING = 1e-6  # JS distances below this are rounding error


class SpectralDensity(GraphTransformerMixin, GraphEstimator):
    """Smooth the eigenvalues of graphs into densities, with a Gaussian kernel.

    Parameters
    ----------
    bandwidth : "silverman" or float, default="silverman"
        The kernel's standard deviation: each graph's own by Silverman's rule, or one
        number for all, in units of the scaled eigenvalues.
    n_points : "auto" or int, default="auto"
        The size of the grid. "auto" resolves the smallest bandwidth, with 256 at least.
    solver : {"auto", "exact", "lanczos"}, default="auto"
        "auto" takes exact eigenvalues of graphs up to 3,000 nodes and of small
        components. Beyond that it takes stochastic Lanczos quadrature, unless that
        turns out to be the slower of the two.
    weight : str or None, default="weight"
        The edge attribute that holds the weights. None ignores them.
    bandwidth_factor : float, default=1.0
        Multiplies the bandwidth.
    scale : "auto" or None, default="auto"
        "auto" divides the adjacency matrix's eigenvalues by the square root of the
        number of nodes. None suits sparse graphs of unequal size.
    matrix : {"adjacency", "laplacian", "normalized_laplacian"}, default="adjacency"
    tol : float, default=0.02
        The error that Lanczos quadrature may make in a density, in L1.
    level : float, default=0.05
        The share of typical new graphs that :meth:`predict` flags.
    random_state : int, numpy random generator or None, default=0
        Seeds the probes of Lanczos quadrature.
    n_jobs : int, optional
    verbose : int, default=0
        Whether to show a progress bar.

    Attributes
    ----------
    grid_ : ndarray of shape (n_points,)
    density_ : ndarray of shape (n_points,)
        The mean of the fitted graphs' densities.
    entropy_ : float
        The entropy of `density_`, in nats.
    entropies_, bandwidths_ : ndarray of shape (n_graphs,)
        The entropy and the bandwidth of each fitted graph.
    threshold_ : float
        The JS distance from `density_` beyond which :meth:`predict` flags a graph.
        Infinite after fitting one graph.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import SpectralDensity
    >>> graphs = [nx.gnp_random_graph(60, 0.2, seed=seed) for seed in range(30)]
    >>> density = SpectralDensity().fit(graphs)
    >>> density.transform(graphs).shape
    (30, 256)
    >>> density.predict([nx.gnp_random_graph(60, 0.2, seed=99), nx.cycle_graph(60)])
    array([ 1, -1])
    """

    def __init__(
        self,
        bandwidth: str | float = "silverman",
        *,
        n_points: str | int = "auto",
        solver: str = "auto",
        weight: str | None = "weight",
        bandwidth_factor: float = 1.0,
        scale: str | None = "auto",
        matrix: str = "adjacency",
        tol: float = 0.02,
        level: float = 0.05,
        random_state: RandomStateLike = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.bandwidth = bandwidth
        self.n_points = n_points
        self.solver = solver
        self.weight = weight
        self.bandwidth_factor = bandwidth_factor
        self.scale = scale
        self.matrix = matrix
        self.tol = tol
        self.level = level
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the grid and the mean density.

        Parameters
        ----------
        X : graph or collection of graphs
        y : ignored

        Returns
        -------
        self
        """
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit, and return each graph's density.

        Parameters
        ----------
        X : graph or collection of graphs
        y : ignored

        Returns
        -------
        ndarray of shape (n_graphs, n_points)
        """
        return self._fit(X)

    def transform(self, X: Any) -> np.ndarray:
        """Return each graph's density on `grid_`. Mass beyond it is kept at its ends.

        Parameters
        ----------
        X : graph or collection of graphs

        Returns
        -------
        ndarray of shape (n_graphs, n_points)
        """
        return self._densities(X)

    def score_samples(self, X: Any) -> np.ndarray:
        """Return minus each graph's JS distance from the fitted density.

        Parameters
        ----------
        X : graph or collection of graphs

        Returns
        -------
        ndarray of shape (n_graphs,)
        """
        densities = self._densities(X)
        return -np.sqrt(self._grid.js(densities, self.density_))

    def decision_function(self, X: Any) -> np.ndarray:
        """Return `threshold_` minus each graph's JS distance: negative for outliers.

        Parameters
        ----------
        X : graph or collection of graphs

        Returns
        -------
        ndarray of shape (n_graphs,)
        """
        check_is_fitted(self)
        if math.isinf(self.threshold_):
            raise ValueError(
                "One fitted graph does not show how much graphs vary, so none can be "
                "called an outlier. Fit on several graphs."
            )
        return self.threshold_ + self.score_samples(X)

    def predict(self, X: Any) -> np.ndarray:
        """Return +1 for a graph typical of the fitted ones, and -1 for an outlier.

        A typical new graph is flagged with probability `level` at most, or
        ``1 / (n_graphs + 1)`` if that is larger.

        Parameters
        ----------
        X : graph or collection of graphs

        Returns
        -------
        ndarray of shape (n_graphs,)
        """
        return np.where(self.decision_function(X) < 0, -1, 1)

    def score(self, X: Any, y: Any = None) -> float:
        """Return minus the mean KL divergence of graphs from the fitted density.

        These graphs are smoothed by Silverman's rule whatever `bandwidth` is. Graphs
        share exact eigenvalues, so a held-out likelihood would favour a bandwidth of 0.

        Parameters
        ----------
        X : graph or collection of graphs
        y : ignored

        Returns
        -------
        float
        """
        check_is_fitted(self)
        bandwidth = self._solver.bandwidth
        silverman = replace(bandwidth, fixed=None, factor=1.0)
        spectra = self._solve(X, replace(self._solver, bandwidth=silverman))
        grid = DensityGrid.covering(spectra + self._spectra, [silverman, bandwidth])
        fitted = grid.densities(self._spectra, bandwidth).mean(axis=0)
        return -float(grid.kl(grid.densities(spectra, silverman), fitted).mean())

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return a name for each point of the grid.

        Parameters
        ----------
        input_features : ignored

        Returns
        -------
        ndarray of str, of shape (n_points,)
        """
        check_is_fitted(self)
        names = [f"spectraldensity{index}" for index in range(len(self.grid_))]
        return np.array(names, dtype=object)

    def _fit(self, X: Any) -> np.ndarray:
        check_number("level", self.level, 0, 1, strict=True)
        options = {name: getattr(self, name) for name in _OPTIONS}
        graphs = check_graphs(X, weight=self.weight, allow_bipartite=True)
        # A new graph has its own error of quadrature, so fitted graphs that repeat one
        # another must have theirs too, or the threshold would be too tight.
        smoothed = smooth_spectra(
            graphs, DISPLAY_POINTS, DISPLAY_MARGIN, independent=True, **options
        )
        self._solver, self._spectra, self._grid, densities = smoothed
        self.grid_ = self._grid.points
        self.density_ = densities.mean(axis=0)
        self.entropy_ = float(self._grid.entropy(self.density_))
        self.entropies_ = self._grid.entropy(densities)
        self.bandwidths_ = np.array([self._solver.bandwidth(s) for s in self._spectra])
        self.threshold_ = _outlier_threshold(self._grid, densities, self.level)
        if all(self._solver.is_exact(graph.n_nodes) for graph in graphs):
            return densities
        return self._densities(graphs)  # from the cache, with equal rows for repeats

    def _solve(self, X: Any, solver: SpectrumSolver) -> list[Spectrum]:
        graphs = check_graphs(X, weight=self.weight, allow_bipartite=True)
        return solver.spectra(graphs, self.n_jobs, self.verbose)

    def _densities(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        spectra = self._solve(X, self._solver)
        return self._grid.densities(spectra, self._solver.bandwidth)


def _outlier_threshold(grid: DensityGrid, densities: np.ndarray, level: float) -> float:
    """Return the conformal quantile of the leave-one-out JS distances."""
    n_graphs = len(densities)
    if n_graphs == 1:
        return math.inf
    others = np.maximum(densities.sum(axis=0) - densities, 0.0) / (n_graphs - 1)
    distances = np.sort(np.sqrt(grid.js(densities, others)))
    rank = min(n_graphs, math.ceil((1 - level) * (n_graphs + 1) - 1e-9))
    return float(distances[max(rank, 1) - 1]) + _ROUNDING
