"""`EdgeTest`: which edges differ between groups, or vary with a score?"""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._base import (
    GraphEstimator,
    GraphTransformerMixin,
    as_pandas,
    check_number,
    check_option,
)
from .._runtime import RandomStateLike, as_seed, single_threaded_blas, warn
from .._stats._design import StudyDesign
from .._stats._read_design import read_design
from ..graph import GraphData
from ._aligned import AlignedGraphs, NodePairs
from ._corrections import (
    ComponentStatistic,
    EdgeCorrection,
    MaximumStatistic,
    PooledFalseDiscoveries,
)
from ._features import check_transformation, edge_table
from ._linear_model import EdgeFits, fit_edges
from ._null import EdgeResampler
from ._results import component_results, edge_results, node_results

MAX_RESAMPLES = 1_000_000
MAX_NODE_SUMS = 200_000_000  # Nodes times resamples, which take 32 bytes each at most.
MAX_GROUPS = 50
_THRESHOLD_PVALUE = 0.005  # The default threshold of the network-based statistic.


class EdgeTest(GraphTransformerMixin, GraphEstimator):
    """Find the edges that differ between groups of graphs, or vary with a score.

    A linear model of `y`, the covariates and the strata is fitted to the weights of
    each pair of nodes, and resampling corrects for the number of pairs. The graphs may
    be weighted, signed, binary, directed or two-mode. Their nodes are matched by label.
    Pairs whose weight is constant, given the covariates and strata, are not tested.

    Parameters
    ----------
    correction : {"max", "bh", "nbs", "tfnbs"}, default="max"
        "max" (Westfall and Young's step-down maximum statistic) controls the chance of
        any false edge. "bh" (Benjamini-Hochberg) controls the expected share of false
        edges. "nbs" is the network-based statistic, and "tfnbs" is its threshold-free
        form. These two find effects that are weak but connected. They speak of
        components: no single edge in one is shown to differ.
    target : {"auto", "groups", "score"}, default="auto"
        What `y` holds. "auto" reads text, categoricals, booleans and any two values as
        groups, and fractional numbers as a score. It refuses other whole numbers.
    n_resamples : int, default=999
    level : float, default=0.05
        Edges whose adjusted p-value is at most this are significant.
    threshold : float, optional
        For "nbs", components are formed by the edges whose absolute t, or F for three
        or more groups, exceeds this. By default it is the value at which p is 0.005.
    equal_var : bool, default=False
        True assumes that all graphs are equally variable, and gives the usual
        permutation test and least squares intervals. False also runs a test by sign
        flips and computes robust intervals, and reports the larger p-value and the
        wider interval. Without that, a small group of high variance is found to differ
        from a large group of low variance nearly every time. With a score and
        covariates, False adds a third test, which permutes the score itself.
    confidence_level : float, default=0.95
        The coverage of each interval, which is not corrected for the number of edges.
    min_features : int, default=0
        If fewer edges are significant, :meth:`transform` adds those with the largest
        statistics to make up this number. A classifier needs at least one in each fold.
    transformation, weight
        As in :class:`EdgeFeatures`.
    random_state : int, numpy random generator or None, default=None
    n_jobs : int, optional
    verbose : int, default=0
        Whether to show a progress bar.

    Attributes
    ----------
    pvalue_ : float
        The smallest adjusted p-value, which tests that no edge depends on `y`.
    edges_ : pandas.DataFrame
        One row for each tested pair, with its ``source`` and ``target``. ``effect`` is
        the adjusted mean of the second group less that of the first, or the slope of
        the score, and ``lower`` and ``upper`` are its interval. ``stderr`` and
        ``statistic`` (t) are those of least squares, and ``robust_stderr`` is HC2.
        ``pvalue`` is parametric and uncorrected. Then come ``adjusted_pvalue``,
        ``significant``, and ``component``, which is a row of `components_` or -1. With
        three or more groups the statistic is F, and each group after the first has its
        own columns, such as ``effect_<group>``, which compare it with the first.
    node_results_ : pandas.DataFrame
        A test of each node's edges together. ``statistic`` is the mean partial R
        squared of its ``n_edges`` tested edges, of which ``n_significant`` are
        significant. ``pvalue`` is by resampling, and ``adjusted_pvalue`` is corrected
        for the number of nodes by the maximum statistic.
    components_ : pandas.DataFrame
        The connected components of the significant edges or, for "nbs", of all edges
        above the threshold, largest first: ``n_edges``, ``n_nodes``, the smallest
        ``adjusted_pvalue`` of their edges, and a list of their ``nodes``.
    graph_ : GraphData
        The significant edges, with the columns of `edges_` as attributes.
    nodes_ : pandas.Index
    classes_ : ndarray of shape (n_groups,) or None
        The groups, sorted or in a categorical's order. None for a score.
    threshold_ : float or None
        The threshold that "nbs" used.

    Examples
    --------
    >>> import numpy as np
    >>> from skgraphstat import EdgeTest
    >>> rng = np.random.default_rng(0)
    >>> matrices = rng.normal(size=(40, 10, 10))
    >>> matrices[20:, 2, 5] += 3
    >>> matrices += matrices.transpose(0, 2, 1)
    >>> groups, age = ["control"] * 20 + ["patient"] * 20, rng.uniform(20, 60, 40)
    >>> test = EdgeTest(random_state=0).fit(matrices, groups, covariates=age)
    >>> test.pvalue_
    0.001
    >>> test.edges_.query("significant")[["source", "target"]].to_numpy()
    array([[2, 5]])
    """

    def __init__(
        self,
        correction: str = "max",
        *,
        target: str = "auto",
        n_resamples: int = 999,
        level: float = 0.05,
        threshold: float | None = None,
        equal_var: bool = False,
        confidence_level: float = 0.95,
        min_features: int = 0,
        transformation: str | None = None,
        weight: str | None = "weight",
        random_state: RandomStateLike = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.correction = correction
        self.target = target
        self.n_resamples = n_resamples
        self.level = level
        self.threshold = threshold
        self.equal_var = equal_var
        self.confidence_level = confidence_level
        self.min_features = min_features
        self.transformation = transformation
        self.weight = weight
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, covariates: Any = None, strata: Any = None) -> Self:
        """Run the test.

        Parameters
        ----------
        X : collection of graphs, or array of shape (n_graphs, n_nodes, n_nodes)
            The diagonal of a dense matrix is ignored.
        y : array-like of shape (n_graphs,)
            Each graph's group or score.
        covariates : DataFrame or array-like with a row for each graph, optional
            What to adjust for. Text and categorical columns are factors.
        strata : DataFrame or array-like with a row for each graph, optional
            Each graph's site, pair or subject. Graphs are compared only with those that
            agree with them in every column.

        Returns
        -------
        self
        """
        self._check_parameters()
        seed = as_seed(self.random_state)
        graphs = AlignedGraphs(X, self.weight)
        arguments = map(as_pandas, (X, y, strata, covariates))
        design = read_design(*arguments, n_rows=len(graphs.graphs), target=self.target)
        self._check_size(design, len(graphs.nodes))
        pairs = graphs.occupied_pairs()
        with single_threaded_blas():
            fits = fit_edges(edge_table(graphs, pairs, self.transformation), design)
        if not len(fits.tested):
            raise ValueError(
                "No edge varies between the graphs, beyond what any covariates and "
                "strata explain. Check that the graphs differ, and that weight= names "
                "the attribute in which they do."
            )
        pairs = pairs.take(fits.tested)

        correction, self.threshold_ = self._correction(pairs, fits, design)
        resampler = EdgeResampler(
            design, fits, pairs.ends, len(pairs.nodes), correction
        )
        with single_threaded_blas():
            nulls = resampler.nulls(
                self.n_resamples, not self.equal_var, seed, self.n_jobs, self.verbose
            )
        adjusted = np.max(
            [correction.adjust(fits.partial_r2, null.summaries) for null in nulls], 0
        )
        significant = included = adjusted <= self.level
        if isinstance(correction, ComponentStatistic) and self.correction == "nbs":
            included = correction.scores(fits.partial_r2) > 0

        components, self.components_ = component_results(pairs, included, adjusted)
        self.edges_ = pd.DataFrame(
            edge_results(pairs, fits, design, self.confidence_level, self.equal_var)
            | {"adjusted_pvalue": adjusted, "significant": significant}
            | {"component": components}
        )
        node_sums = [null.node_sums for null in nulls]
        self.node_results_ = node_results(
            pairs, fits.partial_r2, significant, node_sums
        )
        self.pvalue_ = float(adjusted.min())
        self.nodes_, self.classes_ = pairs.nodes, design.classes
        self.graph_ = self._significant_graph(pairs.take(significant), graphs.graphs[0])
        self._selected = pairs.take(
            _top_up(significant, fits.partial_r2, self.min_features)
        )
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the weights of the significant edges, as features.

        Parameters
        ----------
        X : graph or collection of graphs

        Returns
        -------
        ndarray of shape (n_graphs, n_features)
            The weights after any `transformation`, not adjusted for covariates. See
            also `min_features`.
        """
        check_is_fitted(self)
        graphs = AlignedGraphs(X, self.weight, self._selected)
        if not len(self._selected.ends):
            warn(
                "No edge is significant, so there are no features. To keep the "
                "strongest edges even so, set min_features, for example to 10."
            )
        return edge_table(graphs, self._selected, self.transformation)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the significant edges' names, as in :class:`EdgeFeatures`.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of shape (n_features,)
        """
        check_is_fitted(self)
        return self._selected.names()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _check_parameters(self) -> None:
        check_option("correction", self.correction, ("max", "bh", "nbs", "tfnbs"))
        check_number("n_resamples", self.n_resamples, 1, MAX_RESAMPLES, integer=True)
        check_number("level", self.level, 0, 1)
        check_number("threshold", self.threshold, 1e-3, 1e6, also=[None])
        check_option("equal_var", self.equal_var, (True, False))
        check_number("confidence_level", self.confidence_level, 0, 1, strict=True)
        check_number("min_features", self.min_features, 0, integer=True)
        check_transformation(self.transformation)
        if self.level < 1 / (self.n_resamples + 1):
            warn(
                f"With n_resamples={self.n_resamples}, no adjusted p-value can be as "
                f"small as level={self.level}. Raise n_resamples."
            )

    def _check_size(self, design: StudyDesign, n_nodes: int) -> None:
        if design.classes is not None and len(design.classes) > MAX_GROUPS:
            raise ValueError(
                f"y has {len(design.classes)} groups; the limit is {MAX_GROUPS}. Merge "
                'some, or pass target="score" if y is a measurement.'
            )
        if design.effect_basis.shape[1] < design.effect_columns.shape[1]:
            raise ValueError(
                "Some groups share no stratum with the others, so they cannot be "
                "compared with them. Test each set of groups on its own."
            )
        if n_nodes * self.n_resamples > MAX_NODE_SUMS:
            raise ValueError(
                f"{n_nodes:,} nodes times n_resamples={self.n_resamples:,} is over the "
                f"limit of {MAX_NODE_SUMS:,}. Use fewer resamples."
            )

    def _correction(
        self, pairs: NodePairs, fits: EdgeFits, design: StudyDesign
    ) -> tuple[EdgeCorrection, float | None]:
        """Return the correction, and its threshold if it has one."""
        if self.correction == "max":
            return MaximumStatistic(fits.partial_r2, self.n_resamples), None
        if self.correction == "bh":
            return PooledFalseDiscoveries(), None
        n_effects, freedom = design.effect_basis.shape[1], design.residual_freedom
        layout = pairs.ends, len(pairs.nodes), freedom / n_effects
        if self.correction == "tfnbs":
            return ComponentStatistic.of(*layout, None), None
        threshold = self.threshold
        if threshold is None:
            f_value = float(special.fdtri(n_effects, freedom, 1 - _THRESHOLD_PVALUE))
            threshold = f_value**0.5 if n_effects == 1 else f_value
        height = threshold if n_effects == 1 else threshold**0.5
        return ComponentStatistic.of(*layout, height), threshold

    def _significant_graph(self, pairs: NodePairs, first: Any) -> GraphData:
        table = self.edges_[self.edges_["significant"]]
        return GraphData._from_edges(
            len(pairs.nodes),
            *pairs.ends.T,
            directed=pairs.directed,
            edge_data=table.drop(columns=["source", "target", "significant"]),
            nodes=pairs.nodes,
            node_data=getattr(first, "_node_data", None),
            modes=pairs.modes,
        )


def _top_up(selected: np.ndarray, strengths: np.ndarray, minimum: int) -> np.ndarray:
    """Add the strongest other edges to a mask, until it has `minimum`, and any ties."""
    others = strengths[~selected]
    n_added = min(minimum - int(selected.sum()), len(others))
    if n_added <= 0:
        return selected
    return selected | (strengths >= np.partition(others, -n_added)[-n_added])
