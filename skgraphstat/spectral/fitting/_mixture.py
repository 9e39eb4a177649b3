"""`GraphMixture`: groups of graphs that share a model's parameter."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import logsumexp
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from ..._base import GraphEstimator, check_number
from ..._runtime import (
    RandomStateLike,
    as_seed,
    child_seed,
    errors_about,
    progress,
    warn,
)
from ...models import as_model
from ...models._model import GraphEstimate
from ..simulation._simulator import ModelSimulator
from ._fitter import check_model_graphs, observe
from ._moment_search import MomentSearch

_N_STARTS = 10
_MAX_ITERATIONS = 5000
_TOL = 1e-6  # gain in mean log-likelihood at which EM stops


@dataclass(frozen=True)
class _NormalMixture:
    """Estimates are normal about `centres`, with their own variance plus `excess`."""

    proportions: np.ndarray
    centres: np.ndarray
    excess: np.ndarray

    def expect(
        self, estimates: np.ndarray, variances: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """Return the memberships, and the mean log-likelihood."""
        total = (variances + self.excess)[:, None]
        squares = (estimates[:, None] - self.centres) ** 2
        terms = squares / total + np.log(2 * math.pi * total)
        joint = np.log(self.proportions) - terms.sum(axis=2) / 2
        marginal = logsumexp(joint, axis=1, keepdims=True)
        return np.exp(joint - marginal), float(marginal.mean())

    def means(
        self, values: np.ndarray, variances: np.ndarray, memberships: np.ndarray
    ) -> np.ndarray:
        """Return each group's mean of the graphs' values, weighted by precision."""
        precision = 1 / (variances + self.excess)
        return memberships.T @ (precision * values) / (memberships.T @ precision)

    def maximize(
        self, estimates: np.ndarray, variances: np.ndarray, memberships: np.ndarray
    ) -> "_NormalMixture":
        memberships = memberships + 1e-12
        precision = 1 / (variances + self.excess)
        centres = self.means(estimates, variances, memberships)
        deviations = estimates[:, None] - centres
        squares = np.einsum("ik,ika->ia", memberships, deviations**2)
        # This is one step of Fisher scoring for the excess variance.
        excess = np.average(squares - variances, axis=0, weights=precision**2)
        return _NormalMixture(
            memberships.mean(axis=0), centres, np.maximum(excess, 0.0)
        )


class GraphMixture(ClusterMixin, GraphEstimator):
    """Cluster graphs by a mixture of one random graph model's parameter values.

    Each graph's estimate is taken as normal about its group's parameter. Its variance
    is the model's for a graph of that size, plus an excess that all groups share.
    Probabilities are compared on a square-root scale, which stabilises their variance.

    Parameters
    ----------
    n_clusters : int, default=2
    model : str, GraphModel or callable, default="gilbert"
        As in :class:`GraphParameterEstimator`.
    n_draws : int, optional
        As in :class:`GraphParameterEstimator`.
    random_state : int, numpy random generator or None, default=None
    n_jobs : int, optional
    verbose : int, default=0
        Whether to show progress bars.

    Attributes
    ----------
    labels_ : ndarray of shape (n_graphs,)
        Groups are numbered by their parameter, smallest first.
    memberships_ : ndarray of shape (n_graphs, n_clusters)
    parameters_ : ndarray of shape (n_clusters,) or (n_clusters, n_parameters)
    proportions_ : ndarray of shape (n_clusters,)
    bic_ : float
        Smaller is better. Compare it between numbers of groups, under one model.
    converged_ : bool

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import GraphMixture
    >>> densities = [0.1, 0.3, 0.1, 0.1, 0.3, 0.3]
    >>> graphs = [nx.gnp_random_graph(50, p, seed) for seed, p in enumerate(densities)]
    >>> mixture = GraphMixture(2, model="gilbert", random_state=0).fit(graphs)
    >>> mixture.labels_, mixture.parameters_.round(1)
    (array([0, 1, 0, 0, 1, 1]), array([0.1, 0.3]))
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        model: Any = "gilbert",
        n_draws: int | None = None,
        random_state: RandomStateLike = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.model = model
        self.n_draws = n_draws
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the groups, by EM from ten starts.

        Parameters
        ----------
        X : collection of graphs
        y : ignored

        Returns
        -------
        self
        """
        check_number("n_clusters", self.n_clusters, 1, integer=True)
        seed, model = as_seed(self.random_state), as_model(self.model)
        simulator = ModelSimulator(model, seed, None, self.n_draws, self.n_jobs)
        parameters, estimates, variances = self._estimate(simulator, X)
        n_graphs, n_axes = estimates.shape
        if n_graphs < self.n_clusters:
            raise ValueError(
                f"n_clusters={self.n_clusters} is more than the {n_graphs} graphs. "
                "Lower it."
            )

        starts = child_seed(seed, 0).generate_state(_N_STARTS).tolist()
        runs = [_run_em(estimates, variances, self.n_clusters, s) for s in starts]
        log_likelihood, self.converged_, best = max(runs, key=lambda run: run[0])
        if not self.converged_:
            warn(
                f"EM did not converge in {_MAX_ITERATIONS} steps. Try fewer groups.",
                ConvergenceWarning,
            )
        memberships, _ = best.expect(estimates, variances)
        means = best.means(parameters, variances, memberships + 1e-12)
        order = np.argsort(means[:, 0], kind="stable")
        self._simulator = simulator
        self.proportions_ = best.proportions[order]
        centres = best.centres[order]
        self._mixture = _NormalMixture(self.proportions_, centres, best.excess)
        self.parameters_ = means[order, 0] if n_axes == 1 else means[order]
        self.memberships_ = memberships[:, order]
        self.labels_ = self.memberships_.argmax(axis=1)
        n_free = (self.n_clusters + 1) * (n_axes + 1) - 2
        self.bic_ = n_free * math.log(n_graphs) - 2 * n_graphs * log_likelihood
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probability of each group for each graph.

        Parameters
        ----------
        X : graph or collection of graphs

        Returns
        -------
        ndarray of shape (n_graphs, n_clusters)
        """
        check_is_fitted(self)
        return self._mixture.expect(*self._estimate(self._simulator, X)[1:])[0]

    def predict(self, X: Any) -> np.ndarray:
        """Return each graph's most probable group.

        Parameters
        ----------
        X : graph or collection of graphs

        Returns
        -------
        ndarray of shape (n_graphs,)
        """
        return self.predict_proba(X).argmax(axis=1)

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean log density of the graphs' estimates under the mixture.

        Parameters
        ----------
        X : graph or collection of graphs
        y : ignored

        Returns
        -------
        float
        """
        check_is_fitted(self)
        return self._mixture.expect(*self._estimate(self._simulator, X)[1:])[1]

    def _estimate(self, simulator: ModelSimulator, X: Any) -> np.ndarray:
        """Return the estimates, the stabilised estimates, and the latter's variances.

        On the parameter's own scale, small graphs that happen to have no edge, or no
        rewired one, would look precise and form a group of their own.
        """
        model, graphs, rows = simulator.model, check_model_graphs(X), []
        summaries = not model.settled_by_edges
        observed = observe(graphs, summaries, self.n_jobs, self.verbose)
        for index, graph in enumerate(progress(observed, self.verbose, "Estimates")):
            with errors_about(f"Graph {index}"):
                search = MomentSearch.run(simulator, graph)
            value, errors = search.estimate(), (search.stderr, search.point_stderr)
            fit = GraphEstimate(graph.n_nodes, graph.n_edges, value, *errors)
            rows.append([fit.value, *model.stabilize(fit)])
        return np.stack(rows, axis=1)


def _run_em(
    estimates: np.ndarray, variances: np.ndarray, n_clusters: int, seed: int
) -> tuple[float, bool, _NormalMixture]:
    """Return the mean log-likelihood, whether EM converged, and the mixture."""
    from sklearn.cluster import kmeans_plusplus  # slow to import

    scaled = estimates / np.sqrt(variances.mean(axis=0))
    _, chosen = kmeans_plusplus(scaled, n_clusters, random_state=seed)
    proportions = np.full(n_clusters, 1 / n_clusters)
    mixture = _NormalMixture(proportions, estimates[chosen], np.zeros(scaled.shape[1]))
    before = -math.inf
    for _ in range(_MAX_ITERATIONS):
        memberships, after = mixture.expect(estimates, variances)
        if abs(after - before) < _TOL:
            return after, True, mixture
        before, mixture = after, mixture.maximize(estimates, variances, memberships)
    return before, False, mixture
