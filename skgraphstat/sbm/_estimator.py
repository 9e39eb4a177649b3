"""`SBMClusterer`: the stochastic block model as a scikit-learn clusterer."""

import warnings
from typing import Any, Self, overload

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from .._base import check_graph, check_number, check_option
from .._runtime import RandomStateLike, as_seed, single_threaded_blas, spawn_seeds
from ..graph import GraphData
from ._fitted_model import FittedBlockModel
from ._new_nodes import check_weights, log_joint, read_pairs
from .inference._criteria import SBMSettings
from .inference._memberships import EMStopping
from .inference._selection import SelectedSBM, select_model
from .likelihoods._graph import SBMGraph

# Labels are stored in one byte, and choosing a merge takes time cubic in the blocks.
MAX_BLOCKS = 250
# The limit on nodes times blocks, at which the memberships take 4 GB.
MAX_MEMBERSHIPS = 2**29
MAX_RESTARTS = 10_000
# The limit on the nodes and edges of all the graphs that one call to `sample` draws.
MAX_SAMPLED = 2**30
# Graphs with more edges get one restart by default, because their local optima differ
# less and each restart costs more.
RESTART_EDGES = 20_000


class SBMClusterer(ClusterMixin, BaseEstimator):
    """Find a network's blocks, their number, and how they connect.

    In a stochastic block model the chance of a tie depends only on the blocks of its
    two nodes. Blocks may be communities, a core and its periphery, the sides of a
    bipartite graph, or any mix. The samples are the nodes of one graph, directed or
    not. To cross-validate, pass a matrix or ``as_graph(G)``: scikit-learn cannot split
    a networkx graph or a DataFrame by nodes. See :doc:`/methods/block_models`.

    Parameters
    ----------
    n_clusters : int, optional
        The number of blocks, at most 250. By default it is searched for.
    min_clusters : int, default=1
        The fewest blocks that the search may choose. Ignored if `n_clusters` is set.
    max_clusters : int, optional
        The most blocks that the search may choose, by default 250. Ignored if
        `n_clusters` is set.
    criterion : {"auto", "icl", "bic", "aic"}, default="auto"
        The criterion that chooses the number of blocks. "auto" uses the integrated
        classification likelihood (ICL). If ICL finds little or no structure, "auto"
        also runs belief propagation and compares its fits by BIC. "bic" and "aic"
        penalise the variational lower bound on the log-likelihood.
    degree_corrected : bool, default=False
        Give each node a degree parameter, so that blocks do not just sort nodes by
        degree.
    distribution : {"bernoulli", "poisson"}, default="bernoulli"
        Whether ties are present or absent, or their weights are counts.
    weight : str or None, default="weight"
        The edge attribute that holds the weights. None ignores them.
    n_init : int or "auto", default="auto"
        Restarts of the search. "auto" is 2 up to 20,000 edges, and 1 beyond.
    max_iter : int, default=500
        The largest number of EM iterations, each of which updates every node once.
    tol : float, default=1e-6
        EM stops when an iteration raises the log-likelihood by less than this per node.
    random_state : int or numpy random generator, optional
        Makes the fit repeatable.
    n_jobs : int, optional
        Restarts to run at once. It does not change the result.
    verbose : int, default=0
        Show progress bars.

    Attributes
    ----------
    labels_ : ndarray of shape (n_nodes,)
        Each node's block. Block 0 is the largest, and none is empty.
    nodes_ : pandas.Index
        The nodes, in the order of `labels_`.
    labels_by_node_ : pandas.Series
        `labels_`, indexed by `nodes_`.
    n_clusters_ : int
    memberships_ : ndarray of shape (n_nodes, n_clusters)
        The probability of each block. A row's largest entry is the node's label.
    proportions_ : ndarray of shape (n_clusters,)
        The expected share of nodes in each block.
    connectivity_ : ndarray of shape (n_clusters, n_clusters)
        The probability (or mean count) of a tie from the row's block to the column's.
        With degree correction, it applies to nodes that have their block's mean degree.
    degree_parameters_ : ndarray of shape (n_nodes,), or (n_nodes, 2) if directed
        The factor by which a node's ties (sent, received) exceed its block's average.
        All are 1 without degree correction.
    icl_ : float
        The ICL of `labels_`.
    criterion_ : str
        The column of `results_` that chose the number of blocks.
    results_ : pandas.DataFrame
        One row for each number of blocks tried. The columns are ``icl``, ``bic`` and
        ``aic`` (larger is better), the ``log_likelihood`` that BIC and AIC penalise,
        the ``method`` that estimated it, and whether that method ``converged``. Fits
        that ICL rejects get only a few iterations of EM, so their ``bic`` and ``aic``
        are lower bounds.
    lower_bounds_ : ndarray
        The variational lower bound at the start and after each iteration. Belief
        propagation has no bound, so after it this holds only the final Bethe
        log-likelihood.
    n_iter_ : int
    converged_ : bool
    graph_ : GraphData
        The graph as it was fitted.
    n_features_in_ : int
        The number of nodes.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import SBMClusterer
    >>> G = nx.stochastic_block_model([60, 40], [[0.3, 0.02], [0.02, 0.5]], seed=0)
    >>> sbm = SBMClusterer(random_state=0).fit(G)
    >>> sbm.n_clusters_
    2
    >>> sbm.connectivity_.round(1)
    array([[0.3, 0. ],
           [0. , 0.5]])
    >>> sbm.labels_by_node_[[0, 99]].tolist()
    [0, 1]
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        min_clusters: int = 1,
        max_clusters: int | None = None,
        criterion: str = "auto",
        degree_corrected: bool = False,
        distribution: str = "bernoulli",
        weight: str | None = "weight",
        n_init: int | str = "auto",
        max_iter: int = 500,
        tol: float = 1e-6,
        random_state: RandomStateLike = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.min_clusters = min_clusters
        self.max_clusters = max_clusters
        self.criterion = criterion
        self.degree_corrected = degree_corrected
        self.distribution = distribution
        self.weight = weight
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = True
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the model to one graph.

        Parameters
        ----------
        X : graph
            Anything that :func:`as_graph` takes.
        y : None
            Ignored.

        Returns
        -------
        SBMClusterer
        """
        self._check_parameters()
        graph = self._check_graph(X)
        settings = self._settings(graph)
        with single_threaded_blas():
            network = SBMGraph.from_graph(
                graph, self.distribution, self.degree_corrected
            )
            selection = select_model(network, settings)
        self._store(graph, selection)
        self._warn(settings.allowed[-1])
        return self

    def predict(self, X: Any, *, incoming: Any = None) -> np.ndarray:
        """Return the likeliest block of new nodes.

        Parameters
        ----------
        X, incoming
            As in :meth:`predict_proba`.

        Returns
        -------
        ndarray of shape (n_new,)
        """
        return self._log_joint(X, incoming).argmax(axis=1)

    def predict_proba(self, X: Any, *, incoming: Any = None) -> np.ndarray:
        """Return the probability of each block for new nodes, from their ties.

        Parameters
        ----------
        X : matrix of shape (n_new, n_nodes), or graph
            Ties from each new node to the fitted ones. A DataFrame's columns are
            matched by label. A graph must hold every fitted node, and gives one row
            for each of its own nodes.
        incoming : matrix of shape (n_new, n_nodes), optional
            For a directed model, the ties that each new node receives from the fitted
            ones. Without it they are taken as unknown.

        Returns
        -------
        ndarray of shape (n_new, n_clusters)
        """
        return softmax(self._log_joint(X, incoming), axis=1)

    def score(self, X: Any, y: Any = None, *, incoming: Any = None) -> float:
        """Return the mean log-probability of new nodes' ties to the fitted nodes.

        Each new node's block and degree parameter are integrated out, so a larger
        model has no built-in advantage. On a directed graph this scores the ties that
        new nodes send, which is what cross-validation passes, plus `incoming` if given.

        Parameters
        ----------
        X, incoming
            As in :meth:`predict_proba`.
        y : None
            Ignored.

        Returns
        -------
        float
        """
        return float(logsumexp(self._log_joint(X, incoming), axis=1).mean())

    def tie_probability(self, pairs: Any) -> np.ndarray:
        """Return the model's probability of a tie for pairs of fitted nodes.

        Parameters
        ----------
        pairs : sequence of (source, target), or table of shape (n_pairs, 2)
            Node labels.

        Returns
        -------
        ndarray of shape (n_pairs,)
            For counts, the probability of at least one. 0 for a node with itself.
        """
        check_is_fitted(self)
        return self._model.tie_probability(*read_pairs(pairs, self.nodes_))

    @overload
    def sample(self, *, random_state: RandomStateLike = None) -> GraphData: ...

    @overload
    def sample(
        self, n_samples: int, *, random_state: RandomStateLike = None
    ) -> list[GraphData]: ...

    def sample(
        self, n_samples: int | None = None, *, random_state: RandomStateLike = None
    ) -> GraphData | list[GraphData]:
        """Draw graphs on the fitted nodes from the fitted model.

        Each node's block is drawn from `memberships_`, and kept as the node attribute
        ``"block"``.

        Parameters
        ----------
        n_samples : int, optional
            Return a list of this many graphs, rather than one graph.
        random_state : int or numpy random generator, optional
            By default, the estimator's.

        Returns
        -------
        GraphData or list of GraphData
        """
        check_is_fitted(self)
        most = max(1, MAX_SAMPLED // (self.graph_.n_nodes + self.graph_.n_edges + 500))
        check_number("n_samples", n_samples, 1, most, integer=True, also=[None])
        source = self.random_state if random_state is None else random_state
        graphs = [
            self._model.sample(self.graph_, np.random.default_rng(seed))
            for seed in spawn_seeds(source, n_samples or 1)
        ]
        return graphs[0] if n_samples is None else graphs

    def _check_parameters(self) -> None:
        for name in ("n_clusters", "max_clusters"):
            value = getattr(self, name)
            check_number(name, value, 1, MAX_BLOCKS, integer=True, also=[None])
        most = self.max_clusters or MAX_BLOCKS
        check_number("min_clusters", self.min_clusters, 1, MAX_BLOCKS, integer=True)
        if self.min_clusters > most:
            raise ValueError(
                f"min_clusters={self.min_clusters} is above max_clusters={most}. "
                "Lower min_clusters, or raise max_clusters."
            )
        check_option("criterion", self.criterion, ["auto", "icl", "bic", "aic"])
        check_option("degree_corrected", self.degree_corrected, [False, True])
        check_option("distribution", self.distribution, ["bernoulli", "poisson"])
        check_number(
            "n_init", self.n_init, 1, MAX_RESTARTS, integer=True, also=["auto"]
        )
        check_number("max_iter", self.max_iter, 1, integer=True)
        check_number("tol", self.tol, 0)

    def _check_graph(self, X: Any) -> GraphData:
        if isinstance(X, np.ndarray) and X.ndim == 2:
            # Raise scikit-learn's usual errors for a table that is not a graph. In a
            # square matrix NaN marks an unobserved pair, which check_graph reports.
            check_array(np.asarray(X), ensure_all_finite=len(X) != X.shape[1])
        binary = self.distribution == "bernoulli"
        graph = check_graph(X, weight=self.weight, binary=binary, allow_directed=True)
        check_weights(graph._csr.weights)
        return graph

    def _settings(self, graph: GraphData) -> SBMSettings:
        limit = min(graph.n_nodes, MAX_BLOCKS, MAX_MEMBERSHIPS // graph.n_nodes)
        name = "min_clusters" if self.n_clusters is None else "n_clusters"
        fewest = int(getattr(self, name))
        if fewest > limit:
            raise ValueError(
                f"{name}={fewest}, but a graph of n_samples={graph.n_nodes:,} nodes "
                f"can be fitted with at most {limit} blocks. Ask for fewer."
            )
        most = int(self.n_clusters or min(self.max_clusters or limit, limit))
        usual_restarts = 2 if graph.n_edges <= RESTART_EDGES else 1
        return SBMSettings(
            allowed=range(fewest, most + 1),
            criterion=self.criterion,
            n_init=usual_restarts if self.n_init == "auto" else int(self.n_init),
            stopping=EMStopping(int(self.max_iter), float(self.tol)),
            seed=as_seed(self.random_state),
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )

    def _store(self, graph: GraphData, selection: SelectedSBM) -> None:
        fit, partition = selection.fit, selection.partition
        binary = self.distribution == "bernoulli"
        self._model = model = FittedBlockModel.from_fit(partition.network, fit, binary)
        self.graph_ = graph
        self.nodes_ = graph.nodes
        self.n_features_in_ = graph.n_nodes
        self.n_clusters_ = fit.n_blocks
        self.labels_ = partition.labels.astype(np.int64)
        self.labels_by_node_ = pd.Series(self.labels_, self.nodes_, name="block")
        self.memberships_ = fit.memberships
        self.proportions_ = model.proportions
        self.connectivity_ = model.connectivity
        usual = np.maximum(model.mean_activity[:, self.labels_], 1e-250)
        factors = model.activity / usual if model.degree_corrected else model.activity
        self.degree_parameters_ = (factors.T if graph.directed else factors[0]).copy()
        self.icl_ = partition.icl
        self.criterion_ = selection.criterion
        self.results_ = selection.results
        is_bound = fit.method == "mean field"
        self.lower_bounds_ = np.array(fit.history if is_bound else fit.history[-1:])
        self.n_iter_ = max(1, len(fit.history) - is_bound)
        self.converged_ = fit.converged

    def _warn(self, most: int) -> None:
        if not self.converged_:
            warnings.warn(
                f"EM did not converge in max_iter={self.max_iter} sweeps, so "
                "memberships_ and connectivity_ are approximate. Raise max_iter.",
                ConvergenceWarning,
                stacklevel=3,
            )
        chosen_by_user = most in (self.n_clusters, self.max_clusters)
        if self.n_clusters_ == most < len(self.nodes_) and not chosen_by_user:
            warnings.warn(
                f"The search stopped at its limit of {most} blocks, and more might fit "
                "better. Set max_clusters to accept a coarser model, or try "
                "degree_corrected=True, which needs fewer blocks.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _log_joint(self, X: Any, incoming: Any) -> np.ndarray:
        check_is_fitted(self)
        return log_joint(self._model, self.nodes_, X, incoming, weight=self.weight)
