"""`GraphThreshold`: keep the strongest edges of each graph."""

from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from .._base import GraphEstimator, GraphOutputMixin, check_number, check_option
from ..graph import GraphData
from ..graph._pairs import FreePairs
from ._aligned import convert, named_graphs


class GraphThreshold(GraphOutputMixin, GraphEstimator):
    """Keep the strongest edges of each connectivity matrix or weighted graph.

    Each graph is treated on its own, so the graphs may have different nodes, and
    nothing is learnt in :meth:`fit`. The diagonal of a dense matrix is ignored.

    Parameters
    ----------
    density : float, optional
        The proportion of the pairs of nodes to keep, strongest first. Edges that tie
        with the last one are kept too, so the result does not depend on the order of
        the nodes. A graph with fewer edges keeps them all.
    threshold : float, optional
        Keep the edges whose weight is at least this in absolute value. Give either
        `density` or `threshold`.
    sign : {"both", "positive"}, default="both"
        Whether edges of negative weight can be kept.
    binary : bool, default=True
        Whether the edges that are kept get weight 1, or keep their weights.
    weight : str, default="weight"
        The edge attribute that holds the weights.

    Examples
    --------
    >>> import numpy as np
    >>> from skgraphstat import GraphThreshold
    >>> series = np.random.default_rng(0).normal(size=(2, 20, 100))
    >>> matrices = [np.corrcoef(subject) for subject in series]
    >>> GraphThreshold(density=0.1).fit_transform(matrices)[0]
    GraphData(20 nodes, 19 edges, undirected)
    """

    def __init__(
        self,
        density: float | None = None,
        *,
        threshold: float | None = None,
        sign: str = "both",
        binary: bool = True,
        weight: str = "weight",
    ) -> None:
        self.density = density
        self.threshold = threshold
        self.sign = sign
        self.binary = binary
        self.weight = weight

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters.

        Parameters
        ----------
        X : collection of graphs, or array of shape (n_graphs, n_nodes, n_nodes)
        y : None
            Ignored.

        Returns
        -------
        self
        """
        check_number("density", self.density, 0, 1, also=[None])
        check_number("threshold", self.threshold, 0, also=[None])
        check_option("sign", self.sign, ("both", "positive"))
        check_option("binary", self.binary, (True, False))
        if not isinstance(self.weight, str):
            raise ValueError(f"weight must name an attribute; got {self.weight!r}.")
        if (self.density is None) == (self.threshold is None):
            raise ValueError(
                "GraphThreshold needs either a density or a threshold, and not both. "
                "For example, density=0.1 keeps the strongest tenth of the pairs."
            )
        return self

    def transform(self, X: Any) -> list[GraphData]:
        """Return the thresholded graphs, with their labels and attributes.

        Parameters
        ----------
        X : graph or collection of graphs

        Returns
        -------
        list of GraphData
        """
        self.fit(X)
        return [
            self._strongest(convert(item, name, self.weight), name)
            for name, item in named_graphs(X, self.weight)
        ]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def _strongest(self, graph: GraphData, name: str) -> GraphData:
        sources, targets, weights = graph.edge_index()
        strengths = np.abs(weights) if self.sign == "both" else weights
        cut = self.threshold or 0.0
        if self.density is not None:
            n_kept = round(self.density * len(FreePairs.of(graph)))
            if n_kept == 0:
                cut = np.inf
            elif n_kept < len(strengths):
                if np.ptp(weights) == 0:
                    raise ValueError(
                        f"{name} has edges of one weight, so none is the strongest. "
                        "Pass weighted graphs, and name their attribute with weight=."
                    )
                cut = max(np.partition(strengths, -n_kept)[-n_kept], 0.0)
        kept = strengths >= cut
        return GraphData._from_edges(
            graph.n_nodes,
            sources[kept],
            targets[kept],
            None if self.binary else weights[kept],
            directed=graph.directed,
            edge_data=None if graph._edge_data is None else graph.edge_data[kept],
            **graph._node_parts(),
        )
