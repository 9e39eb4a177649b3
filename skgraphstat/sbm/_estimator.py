"""`SBMClusterer`: the stochastic block model as a scikit-learn clusterer."""

from typing import Any, Self, overload

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._base import check_number
from .._runtime import RandomStateLike, single_threaded_blas, spawn_seeds
from ..graph import GraphData
from ..graph.convert._modes import side_labels
from ._fitted_model import FittedBlockModel
from ._fitting import fit_block_model, warn_about
from ._new_nodes import log_joint, read_pairs
from ._options import (
    check_parameters,
    covariate_names,
    has_correlation_diagonal,
    read_graph_for,
    settings_for,
)
from ._sampling import draw_graph, most_samples
from .inference._criteria import SelectedSBM


class SBMClusterer(ClusterMixin, BaseEstimator):
    """Find a network's blocks, their number, and how they connect.

    In a stochastic block model the chance of a tie depends only on the blocks of its
    two nodes. Blocks may be communities, a core and its periphery, the sides of a
    bipartite graph, or any mix. The samples are the nodes of one graph, which may
    be directed, weighted or two-mode, and may have unobserved pairs. To cross-validate,
    pass a matrix or ``as_graph(G)``: scikit-learn cannot split a networkx graph or a
    DataFrame by nodes. :doc:`/methods/block_models` says which options go together.

    Parameters
    ----------
    n_clusters : int or (int, int), optional
        The number of blocks, which by default is searched for. In a two-mode graph one
        number counts the blocks of both modes, and a pair gives rows' and columns'.
    min_clusters : int, default=1
        The fewest blocks that the search may choose. Ignored if `n_clusters` is set.
    max_clusters : int, optional
        The most blocks that the search may choose. Ignored if `n_clusters` is set.
    criterion : {"auto", "icl", "mdl", "bic", "aic"}, default="auto"
        What chooses the blocks: the integrated classification likelihood, the minimum
        description length, or the penalised variational bound. "auto" is "mdl" with a
        hierarchy or degree correction, where that is supported, and otherwise "icl".
        If these find little structure, "auto" also tries belief propagation and BIC.
        It gives a "gaussian" matrix of correlations their Wishart likelihood.
    degree_corrected : bool, default=False
        Give each node a degree parameter, so that blocks do not just sort nodes by
        degree.
    hierarchical : bool, default=False
        Fit the nested model, whose blocks form groups. It can resolve smaller blocks.
    distribution : str, default="bernoulli"
        "bernoulli" takes ties as present or absent. "poisson" and "negative_binomial"
        take weights as counts, "gaussian" as a real number for every pair, and
        "lognormal" as positive numbers on the edges of a sparse graph. A warning says
        if the weights vary more than the distribution allows.
    covariates : list of str, optional
        Covariates of pairs, whose effects the blocks are adjusted for. Attach their
        matrices with ``as_graph(G, pair_data={name: matrix})``.
    weight : str or None, default="weight"
        The edge attribute that holds the weights. None ignores them.
    n_init : int or "auto", default="auto"
        Restarts of the search. "auto" is 1 for "mdl", beyond 20,000 edges or below
        a density of 1%, and otherwise 2.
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
        Each node's block. Blocks are numbered by decreasing size, those of rows first.
    nodes_ : pandas.Index
        The nodes, in the order of `labels_`.
    labels_by_node_ : pandas.Series
        `labels_`, indexed by `nodes_`.
    row_labels_, column_labels_ : pandas.Series or None
        In a two-mode graph, the blocks of its rows and of its columns, by name. Their
        numbers are those of `labels_`, so they index `connectivity_`.
    n_clusters_ : int
    hierarchy_ : list of ndarray, or None
        With `hierarchical`, every node's block on each level. The first is `labels_`,
        and the last has one block, or one for each mode.
    memberships_ : ndarray of shape (n_nodes, n_clusters)
        The probability of each block. A row's largest entry is the node's label.
    proportions_ : ndarray of shape (n_clusters,)
        The expected share of a mode's nodes in each block.
    connectivity_ : ndarray of shape (n_clusters, n_clusters)
        The probability or mean of a tie from the row's block to the column's, for nodes
        of their block's mean degree and covariates of 0.
    mean_log_weights_ : ndarray of shape (n_clusters, n_clusters), or None
        With "lognormal", the mean log weight of those ties, or NaN if there are none.
    dispersion_ : float or None
        The negative binomial's shape, or the variance of weights or their logarithms.
    coef_ : pandas.Series or None
        The effect of each covariate on the log odds or the log mean of a tie.
    degree_parameters_ : ndarray of shape (n_nodes,), or (n_nodes, 2) if directed
        The factor by which a node's ties (sent, received) exceed its block's average.
        All are 1 without degree correction.
    icl_ : float
        The ICL of `labels_`.
    description_length_ : float or None
        That of the graph and its blocks, in nats, if the search was by "mdl".
    criterion_ : str
        The column of `results_` that chose the number of blocks.
    results_ : pandas.DataFrame
        One row for each number of blocks tried. The columns are ``icl``, ``bic`` and
        ``aic`` (larger is better), the ``log_likelihood`` that BIC and AIC penalise,
        the ``method`` that estimated it, whether that ``converged``, and ``mdl``
        (smaller is better) or ``wishart`` if it chose. Where EM ran briefly or, as the
        method "labels" says, not at all, ``bic`` and ``aic`` are lower bounds.
    lower_bounds_ : ndarray
        The variational lower bound at the start and after each iteration of EM. With
        the other methods it holds only the final log-likelihood.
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
        n_clusters: int | tuple[int, int] | None = None,
        *,
        min_clusters: int = 1,
        max_clusters: int | None = None,
        criterion: str = "auto",
        degree_corrected: bool = False,
        hierarchical: bool = False,
        distribution: str = "bernoulli",
        covariates: list[str] | None = None,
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
        self.hierarchical = hierarchical
        self.distribution = distribution
        self.covariates = covariates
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
        tags.input_tags.positive_only = self.distribution != "gaussian"
        tags.input_tags.allow_nan = True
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
        check_parameters(self)
        correlations = has_correlation_diagonal(self, X)
        graph = read_graph_for(self, X - np.diag(np.diag(X)) if correlations else X)
        settings = settings_for(self, graph)
        options = self.distribution, self.degree_corrected, covariate_names(self)
        with single_threaded_blas():
            model, selection = fit_block_model(graph, *options, settings, correlations)
        self._store(model, selection)
        capped = self.n_clusters is None and self.max_clusters != settings.limits.most
        warn_about(model, selection, settings, capped)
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
            Ties from each new node to the fitted ones, with NaN or a mask for unknown
            ones. A table's columns are matched by name. A graph must hold every fitted
            node, and gives one row for each of its own nodes. For a two-mode model,
            these are the ties of new rows to the fitted columns.
        incoming : matrix of shape (n_new, n_nodes), optional
            For a directed model, the ties that each new node receives from the fitted
            ones. Without it they are taken as unknown. If both tables have an index,
            their rows are matched by it.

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

        If the graph had unobserved pairs, this averages over many plausible partitions.

        Parameters
        ----------
        pairs : sequence of (source, target), or table of shape (n_pairs, 2)
            Node labels. In a two-mode graph, a row and a column.

        Returns
        -------
        ndarray of shape (n_pairs,)
            For counts, the probability of at least one. 0 for a node and itself.
        """
        check_is_fitted(self)
        if self._model.distribution.signed:
            raise ValueError(
                "With distribution='gaussian' every pair has a weight, so a tie has no "
                "probability. connectivity_ has the mean weight between two blocks."
            )
        return self._model.tie_probability(read_pairs(pairs, self.graph_))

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
        most = most_samples(self._model)
        check_number("n_samples", n_samples, 1, most, integer=True, also=[None])
        source = self.random_state if random_state is None else random_state
        graphs = [
            draw_graph(self._model, np.random.default_rng(seed))
            for seed in spawn_seeds(source, n_samples or 1)
        ]
        return graphs[0] if n_samples is None else graphs

    def _store(self, model: FittedBlockModel, selection: SelectedSBM) -> None:
        fit, graph, distribution = selection.fit, model.graph, model.distribution
        self._model = model
        self.graph_ = graph
        self.nodes_ = graph.nodes
        self.n_features_in_ = graph.n_nodes
        self.n_clusters_ = fit.n_blocks
        self.labels_ = selection.labels
        self.labels_by_node_ = pd.Series(self.labels_, self.nodes_, name="block")
        self.row_labels_ = self.column_labels_ = None
        if graph.modes is not None:
            self.row_labels_, self.column_labels_ = (
                pd.Series(self.labels_[graph.modes == mode], names, name="block")
                for mode, names in enumerate(side_labels(graph.nodes, graph.modes))
            )
        self.hierarchy_ = selection.hierarchy
        self.memberships_ = fit.memberships
        self.proportions_ = model.proportions
        self.connectivity_ = model.connectivity
        self.mean_log_weights_ = model.mean_log_weights if distribution.marked else None
        scale = float(distribution.scale)  # Its square may overflow to infinity.
        dispersion = float(model.dispersion) * scale * scale
        self.dispersion_ = dispersion if distribution.n_dispersions else None
        self.coef_ = None if model.effects is None else model.effects.coef.copy()
        usual = np.maximum(model.mean_activity[:, self.labels_], 1e-250)
        factors = model.activity / usual if model.degree_corrected else model.activity
        self.degree_parameters_ = factors.T.copy() if graph.directed else factors.sum(0)
        self.icl_ = float(selection.icl)
        self.description_length_ = selection.description_length
        self.criterion_ = selection.criterion
        self.results_ = selection.results
        is_bound = fit.method == "mean field"
        self.lower_bounds_ = np.array(fit.history if is_bound else fit.history[-1:])
        self.n_iter_ = max(1, len(fit.history) - is_bound)
        self.converged_ = bool(fit.converged)

    def _log_joint(self, X: Any, incoming: Any) -> np.ndarray:
        check_is_fitted(self)
        return log_joint(self._model, X, incoming, weight=self.weight)
