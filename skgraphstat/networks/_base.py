"""What the three estimators of one network share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._base import LazyAttributesMixin
from ..graph import GraphData
from ._validation import SampleTable, read_samples
from .estimate._estimate import (
    CorrelationEstimate,
    check_estimate_parameters,
    estimate_correlations,
)

# Up to this many variables, computing every lazy attribute to display an estimator
# takes no noticeable time.
_DISPLAY_VARIABLES = 1000


@dataclass(frozen=True)
class VariablePairs:
    """Pairs of column positions, source before target, with values for each pair."""

    sources: np.ndarray
    targets: np.ndarray
    columns: dict[str, np.ndarray]

    def take(self, kept: np.ndarray) -> "VariablePairs":
        columns = {name: values[kept] for name, values in self.columns.items()}
        return VariablePairs(self.sources[kept], self.targets[kept], columns)

    def numbers(self, n_variables: int) -> np.ndarray:
        """Return one number for each pair: ``source * n_variables + target``."""
        return self.sources.astype(np.int64) * n_variables + self.targets

    def graph(self, n_variables: int, labels: pd.Index | None) -> GraphData:
        """Return the unweighted graph that has these pairs as its edges."""
        return GraphData._from_edges(
            n_variables,
            self.sources,
            self.targets,
            edge_data=self.columns,
            nodes=labels,
        )


def store_variables(estimator: Any, table: SampleTable) -> None:
    """Drop an estimator's previous results, and record the table's variables."""
    for name in [name for name in vars(estimator) if name.endswith("_")]:
        delattr(estimator, name)
    estimator.n_features_in_ = table.values.shape[1]
    if table.columns is not None and table.columns.inferred_type == "string":
        estimator.feature_names_in_ = table.columns.to_numpy(dtype=object)


class NetworkEstimator(LazyAttributesMixin, BaseEstimator):
    """Base of the estimators that turn one table into one network.

    ``graph_``, ``adjacency_`` and ``edges_`` are built on first use, because on a small
    table they take longer than the fit itself.
    """

    method: str
    n_features_in_: int
    time_series: bool | str
    # The column of `edges_` that holds the strength of an edge.
    _strength: ClassVar[str] = "partial_correlation"
    _min_rows: ClassVar[int]
    _max_variables: ClassVar[int]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _check_parameters(self) -> None:
        check_estimate_parameters(self.method, self.time_series)

    @property
    def _uses_sample_size(self) -> bool:
        """Whether the edges depend on how many independent rows there are."""
        return True

    @property
    def _prefers_pearson(self) -> bool:
        """Whether ``method="auto"`` is Pearson's correlation on any table."""
        return False

    def _estimate(self, X: Any, *, check_order: bool = True) -> CorrelationEstimate:
        """Check the parameters and the table, and resolve the choices that are "auto".

        Without `check_order`, the rows are taken to be independent.
        """
        self._check_parameters()
        table = read_samples(
            X, min_rows=self._min_rows, max_columns=self._max_variables
        )
        pearson = self.method == "auto" and self._prefers_pearson
        method = "pearson" if pearson else self.method
        return estimate_correlations(table, method, check_order and self.time_series)

    def _find_edges(self, estimate: CorrelationEstimate) -> VariablePairs:
        """Return the network of an estimate, and leave the estimator as it is."""
        raise NotImplementedError

    def _store_network(
        self,
        table: SampleTable,
        edges: VariablePairs,
        estimate: CorrelationEstimate | None,
    ) -> None:
        """Replace the previous results. Call this only once a fit has succeeded."""
        store_variables(self, table)
        self._labels, self._edges = table.columns, edges
        self.method_ = "pearson" if estimate is None else estimate.method
        self.time_series_ = estimate is not None and estimate.time_series

    def _pending_attributes(self) -> set[str]:
        if getattr(self, "n_features_in_", 0) <= _DISPLAY_VARIABLES:
            return set()
        kind = type(self)
        views = {x for x in dir(kind) if isinstance(getattr(kind, x), cached_property)}
        return views - vars(self).keys()

    @cached_property
    def graph_(self) -> GraphData:
        """The unweighted graph, with strengths and p-values as edge attributes."""
        check_is_fitted(self)
        return self._edges.graph(self.n_features_in_, self._labels)

    @cached_property
    def adjacency_(self) -> sparse.csr_array:
        """The symmetric 0/1 adjacency matrix."""
        return self.graph_.adjacency.copy()

    @cached_property
    def edges_(self) -> pd.DataFrame:
        """One row for each edge."""
        return self.graph_.edges.drop(columns="weight")
