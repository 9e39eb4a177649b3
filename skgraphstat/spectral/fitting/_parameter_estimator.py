"""`GraphParameterEstimator`: a random graph model's parameter, from graphs."""

from typing import Any, Self, overload

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..._base import GraphEstimator, GraphTransformerMixin, check_number, check_option
from ..._runtime import RandomStateLike, as_seed, errors_about, progress
from ...graph import GraphData
from ...models import as_model
from ...models._model import check_bounds
from ..simulation._simulator import MAX_DRAWS
from ._fitter import ModelFitter, check_model_graphs, observe
from ._intervals import confidence_interval
from ._moment_search import bracket


class GraphParameterEstimator(GraphTransformerMixin, GraphEstimator):
    """Estimate the parameter of a random graph model.

    Any positive weight counts as an edge. Links per node and lattice neighbours are
    taken from each graph's edge count, unless the model object fixes them.

    Parameters
    ----------
    model : str, GraphModel or callable, default="gilbert"
        ``"erdos_renyi"`` (edges), ``"gilbert"`` (edge probability), ``"geometric"``
        (radius), ``"barabasi_albert"`` (exponent), ``"watts_strogatz"`` (rewiring
        probability), ``"k_regular"`` (degree), an object from
        :mod:`skgraphstat.models`, or a function ``(n_nodes, parameter, rng) -> graph``.
    method : {"auto", "kl"}, default="auto"
        "auto" is the closed form where the edge count is sufficient. Otherwise
        it matches one moment, then refines by the synthetic likelihood of ten spectral
        summaries. "kl" minimises the KL divergence of the graph's spectral density from
        the model's, as Takahashi and others (2012) do.
    bounds : (low, high) or a list of them, optional
        The range to search. A function needs it.
    n_draws : int, optional
        The size of each simulated reference sample. By default 160 for each parameter
        on small graphs, falling to 14 on large ones, which vary less.
    bandwidth, matrix, solver
        As in :class:`SpectralDensity`. They affect only KL divergences.
    random_state : int, numpy random generator or None, default=None
    n_jobs : int, optional
    verbose : int, default=0
        Whether to show progress bars.

    Attributes
    ----------
    parameter_ : number, or ndarray for a model with several
        For several graphs, the mean of their estimates, weighted by size.
    estimates_ : ndarray of shape (n_graphs,) or (n_graphs, n_parameters)
    model_ : GraphModel

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import GraphParameterEstimator
    >>> graph = nx.random_geometric_graph(200, 0.3, seed=0)
    >>> estimator = GraphParameterEstimator("geometric", random_state=0).fit(graph)
    >>> round(estimator.parameter_, 1)
    0.3
    >>> low, high = estimator.confidence_interval(0.95)
    >>> low < 0.3 < high
    True
    """

    def __init__(
        self,
        model: Any = "gilbert",
        *,
        method: str = "auto",
        bounds: Any = None,
        n_draws: int | None = None,
        bandwidth: str | float = "silverman",
        matrix: str = "adjacency",
        solver: str = "auto",
        random_state: RandomStateLike = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.model = model
        self.method = method
        self.bounds = bounds
        self.n_draws = n_draws
        self.bandwidth = bandwidth
        self.matrix = matrix
        self.solver = solver
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Estimate the parameter.

        Parameters
        ----------
        X : graph or collection of graphs
        y : ignored

        Returns
        -------
        self
        """
        check_option("method", self.method, ("auto", "kl"))
        bounds = None if self.bounds is None else check_bounds(self.bounds).tolist()
        model, seed = as_model(self.model, bounds), as_seed(self.random_state)
        fitter = ModelFitter.configure(model, self, seed, self.method == "kl", bounds)
        graphs = check_model_graphs(X)
        estimates = self._estimate(fitter, graphs)
        self._fitter, self._graphs, self._estimates = fitter, graphs, estimates
        self._pooled = fitter.pool([graph.n_nodes for graph in graphs], estimates)
        self.model_ = model
        self.estimates_ = np.array([model.plain(row) for row in estimates])
        self.parameter_ = model.plain(self._pooled)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Estimate each graph's own parameter. Graphs of similar size share draws.

        Parameters
        ----------
        X : graph or collection of graphs

        Returns
        -------
        ndarray of shape (n_graphs,), or (n_graphs, n_parameters) if there are several
        """
        check_is_fitted(self)
        estimates = self._estimate(self._fitter, check_model_graphs(X))
        return np.array([self.model_.plain(row) for row in estimates])

    def transform(self, X: Any) -> np.ndarray:
        """Return each graph's own estimate, as features.

        Parameters
        ----------
        X : graph or collection of graphs

        Returns
        -------
        ndarray of shape (n_graphs, n_parameters)
        """
        check_is_fitted(self)
        return self._estimate(self._fitter, check_model_graphs(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return a name for each parameter.

        Parameters
        ----------
        input_features : ignored

        Returns
        -------
        ndarray of str, of shape (n_parameters,)
        """
        check_is_fitted(self)
        names = [f"{self.model_.name}{index}" for index in range(len(self._pooled))]
        return np.array(names, dtype=object)

    def score(self, X: Any, y: Any = None) -> float:
        """Return minus the mean KL divergence of graphs from the fitted model.

        Parameters
        ----------
        X : graph or collection of graphs
        y : ignored

        Returns
        -------
        float
        """
        check_is_fitted(self)
        return -self._fitter.mean_divergence(check_model_graphs(X), self._pooled)

    def confidence_interval(
        self, level: float = 0.95, *, n_resamples: int | None = None
    ) -> Any:
        """Return the parameter values under which the estimate would not be unusual.

        That is judged by a parametric bootstrap at each end, or exactly for the Gilbert
        model, and assumes that the model is right.

        Parameters
        ----------
        level : float, default=0.95
        n_resamples : int, optional
            Draws at each value tried. By default as many as in a reference sample.

        Returns
        -------
        (low, high), or ndarray of shape (n_parameters, 2) if there are several
        """
        check_is_fitted(self)
        check_number("level", level, 0, 1, strict=True)
        check_number(
            "n_resamples", n_resamples, 5, MAX_DRAWS, integer=True, also=[None]
        )
        sizes = [(graph.n_nodes, graph.n_edges) for graph in self._graphs]
        default = max(self._fitter.simulator.draws_for(*max(sizes)), len(sizes))
        n_resamples = n_resamples or default
        ends = confidence_interval(
            self._fitter, sizes, self._estimates, level, n_resamples, self.verbose
        )
        return tuple(map(self.model_.plain, ends.T)) if len(ends) == 1 else ends

    def kl_profile(self, parameters: Any = None) -> pd.DataFrame:
        """Return the fitted graphs' mean KL divergence from the model, by parameter.

        Parameters
        ----------
        parameters : array-like, optional
            The values to try: by default the estimate, and 20 across its range. A
            model with several parameters needs them given, one row a trial.

        Returns
        -------
        pandas.DataFrame
            Columns ``parameter`` and ``kl``.
        """
        check_is_fitted(self)
        simulator, graph = self._fitter.simulator, self._typical_graph()
        if parameters is None:
            if len(self._pooled) > 1:
                raise ValueError(
                    "This model has several parameters. Pass the values to try."
                )
            box = bracket(simulator, graph.n_nodes, graph.n_edges, 2.0)
            points = box.place(np.linspace(0, 1, 20)[:, None])
            spread = simulator.to_parameter(graph.n_nodes, points)
            parameters = np.union1d(spread, self._pooled)
        values = np.asarray_chkfinite(parameters, dtype=float)
        values = simulator.admit(graph.n_nodes, values.reshape(-1, len(self._pooled)))
        rows = [
            (self.model_.plain(v), self._fitter.mean_divergence(self._graphs, v))
            for v in progress(values, self.verbose, "Profile")
        ]
        return pd.DataFrame(rows, columns=["parameter", "kl"])

    @overload
    def sample(
        self, n_samples: None = None, *, random_state: RandomStateLike = None
    ) -> GraphData: ...

    @overload
    def sample(
        self, n_samples: int, *, random_state: RandomStateLike = None
    ) -> list[GraphData]: ...

    def sample(
        self, n_samples: int | None = None, *, random_state: RandomStateLike = None
    ) -> GraphData | list[GraphData]:
        """Draw graphs from the fitted model, of the fitted graphs' median size.

        Parameters
        ----------
        n_samples : int, optional
            Return a list of this many graphs, rather than one graph.
        random_state : int, numpy random generator or None, default=None
            None uses the estimator's own.

        Returns
        -------
        GraphData or list of GraphData
        """
        check_is_fitted(self)
        graph = self._typical_graph()
        return self.model_.match(graph.n_nodes, graph.n_edges).sample(
            graph.n_nodes,
            self._fitter.simulator.admit(graph.n_nodes, self._pooled),
            n_samples,
            random_state=self.random_state if random_state is None else random_state,
        )

    def _typical_graph(self) -> GraphData:
        ordered = sorted(self._graphs, key=lambda graph: (graph.n_nodes, graph.n_edges))
        return ordered[len(ordered) // 2]

    def _estimate(self, fitter: ModelFitter, graphs: list[GraphData]) -> np.ndarray:
        observed = observe(graphs, fitter.needs_summaries, self.n_jobs, self.verbose)
        spectra, estimates = fitter.kl_spectra(graphs, self.verbose), []
        for index in progress(range(len(graphs)), self.verbose, "Estimates"):
            with errors_about(f"Graph {index}"):
                estimates.append(fitter.estimate(observed[index], spectra[index]))
        return np.array(estimates)
