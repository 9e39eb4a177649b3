"""`SpectralFeatures`: graphs with node labels to features, for classifiers."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..._base import (
    GraphEstimator,
    GraphTransformerMixin,
    check_graphs,
    check_number,
    check_option,
)
from ..._runtime import RandomStateLike, as_seed
from ...graph import GraphData
from ..density._grid import MAX_CELLS
from ._local_densities import POINTS, LocalDensitySolver
from ._signals import DegreeSignals, LabelSignals, NeighborhoodSignals, learn_attributes

# Signals after this many are crossed only with themselves, so that the number of
# features does not grow as the square of the number of attributes.
_MAX_CROSSED = 40
_ROUNDING = 1e-5  # Features that vary by less than this share are constant.


class SpectralFeatures(GraphTransformerMixin, GraphEstimator):
    """Describe graphs by their spectral densities within and between classes of nodes.

    Nodes are classed by degree, by label, and by their neighbours' labels. The features
    are the share of the spectrum that lies on each class, which reflects the cycles
    through its nodes, and the cross density of each two classes, which counts the walks
    between them. Numeric attributes weigh the nodes in the same way. Graphs may differ
    in size and nodes. The features depend neither on the order of the nodes nor on the
    weights' unit.

    Parameters
    ----------
    node_attributes : "auto", None, list or dict, default="auto"
        "auto" takes the attributes that every graph has, except constants, vectors and
        identifiers of nodes or graphs. A list names them. Text and whole numbers are
        labels, unless the `max_labels` commonest numbers cover under half the nodes;
        other numbers are measurements. A dict such as ``{"age": "numeric", "atom":
        "label"}`` says which is which.
    max_labels : int, default=8
        The commonest labels of each attribute get classes of their own. One more class
        holds all others, including those that are missing or new in :meth:`transform`.
        As many of the commonest neighbourhoods get classes too.
    weight : str or None, default="weight"
        The edge attribute that holds the weights, which may be negative. None ignores
        them.
    standardize : bool, default=True
        Whether to centre the features, and divide them all by one number that makes
        their mean variance 1. No scaler is then needed.
    random_state : int, numpy random generator or None, default=0
        Seeds the probes that estimate local densities in sparse graphs of over 1,000
        nodes.
    n_jobs : int, optional
    verbose : int, default=0
        Whether to show a progress bar.

    Attributes
    ----------
    node_attributes_ : dict
        The attributes that are used, each with its kind: "label" or "numeric".
    signals_ : list of str
        The classes of nodes, and the numeric attributes.

    Examples
    --------
    >>> import networkx as nx
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.svm import SVC
    >>> from skgraphstat import SpectralFeatures
    >>> def ring(colors):
    ...     graph = nx.cycle_graph(len(colors))
    ...     nx.set_node_attributes(graph, dict(enumerate(colors)), "color")
    ...     return graph
    >>> graphs = [ring("rb" * k) for k in (3, 4, 6)]
    >>> graphs += [ring("r" * k + "b" * k) for k in (3, 4, 6)]
    >>> model = make_pipeline(SpectralFeatures(), SVC())
    >>> model = model.fit(graphs, ["mixed"] * 3 + ["apart"] * 3)
    >>> model.predict([ring("rb" * 5), ring("rrrrrbbbbb")]).tolist()
    ['mixed', 'apart']
    >>> model[0].node_attributes_
    {'color': 'label'}
    """

    def __init__(
        self,
        node_attributes: Any = "auto",
        *,
        max_labels: int = 8,
        weight: str | None = "weight",
        standardize: bool = True,
        random_state: RandomStateLike = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.node_attributes = node_attributes
        self.max_labels = max_labels
        self.weight = weight
        self.standardize = standardize
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the classes of nodes, and the features' means and scale.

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
        """Fit, and return each graph's features.

        Parameters
        ----------
        X : graph or collection of graphs
        y : ignored

        Returns
        -------
        ndarray of shape (n_graphs, n_features)
        """
        return self._fit(X)

    def transform(self, X: Any) -> np.ndarray:
        """Return each graph's features: its densities to the signed power 2/3.

        Parameters
        ----------
        X : graph or collection of graphs

        Returns
        -------
        ndarray of shape (n_graphs, n_features)
        """
        check_is_fitted(self, "signals_")
        graphs = check_graphs(X, weight=self.weight, allow_bipartite=True)
        features = self._features(graphs)
        features -= self._mean
        features /= self._scale
        return features

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return names such as ``cross(atom=C; atom=N) at 0.5``.

        Parameters
        ----------
        input_features : ignored

        Returns
        -------
        ndarray of str, of shape (n_features,)
        """
        check_is_fitted(self, "signals_")
        names = ["all nodes", *self.signals_]
        pairs = zip(*self._solver.pairs, strict=True)
        curves = [f"local({name})" for name in names]
        curves += [f"cross({names[a]}; {names[b]})" for a, b in pairs]
        features = [f"{curve} at {point:.1f}" for curve in curves for point in POINTS]
        return np.array(features, dtype=object)

    def _fit(self, X: Any) -> np.ndarray:
        check_number("max_labels", self.max_labels, 1, integer=True)
        check_option("standardize", self.standardize, (True, False))
        seed = as_seed(self.random_state)
        graphs = check_graphs(X, weight=self.weight, allow_bipartite=True)
        attributes = learn_attributes(graphs, self.node_attributes, self.max_labels)
        self._signals: list[Any] = [DegreeSignals.learn(graphs), *attributes]
        self._signals += [
            NeighborhoodSignals.learn(labels, graphs, self.max_labels)
            for labels in attributes
            if isinstance(labels, LabelSignals)
        ]
        names = [name for signals in self._signals for name in signals.names]
        first, second = np.triu_indices(len(names))
        kept = (second < _MAX_CROSSED) | (first == second)
        # Signal 0 is 1 on every node. It is not crossed, as it sums the degree classes.
        self._solver = LocalDensitySolver((first[kept] + 1, second[kept] + 1), seed)
        features = self._features(graphs)

        self._mean, self._scale = np.zeros(features.shape[1]), 1.0
        if self.standardize:  # in place, as the features may fill most of the memory
            self._mean = features.mean(axis=0)
            features -= self._mean
            spread = np.sqrt(
                np.einsum("ij,ij->j", features, features).mean() / len(graphs)
            )
            if spread > _ROUNDING * np.abs(self._mean).max():
                self._scale = spread
                features /= spread
        self.node_attributes_ = {
            signals.attribute: "label"
            if isinstance(signals, LabelSignals)
            else "numeric"
            for signals in attributes
        }
        self.signals_ = names
        return features

    def _features(self, graphs: list[GraphData]) -> np.ndarray:
        n_values = len(graphs) * len(self._solver.pairs[0]) * len(POINTS)
        if n_values > MAX_CELLS:
            raise ValueError(
                f"{len(graphs):,} graphs would have {n_values:,} values; the "
                f"limit is {MAX_CELLS:,}. Use fewer node_attributes or a smaller "
                "max_labels, or fit on a sample and transform the graphs in batches."
            )
        columns = [signals(graphs) for signals in self._signals]
        table = np.column_stack([np.ones(len(columns[0])), *columns])
        csrs = [graph._csr for graph in graphs]
        densities = self._solver.densities(csrs, table, self.n_jobs, self.verbose)
        # Without a root, the largest graphs and the commonest classes would set every
        # distance. The square root gives too much weight to the kernels' tails.
        for curves in densities:
            np.copysign(np.cbrt(curves) ** 2, curves, out=curves)
        return densities.reshape(len(graphs), -1)
