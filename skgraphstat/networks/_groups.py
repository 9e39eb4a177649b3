"""What the estimators of several groups' networks share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._base import as_pandas
from .._runtime import errors_about
from .._stats._design import StudyDesign
from .._stats._read_design import read_design
from ..graph import GraphData
from ._base import VariablePairs, store_variables
from ._missing_codes import find_missing_code
from ._validation import SampleTable, read_samples
from .estimate._estimate import CorrelationEstimate

MAX_GROUPS = 50
_REMEDY = (
    "Pass one table with the rows of all groups, such as pd.concat([first, second]), "
    "and each row's group as y."
)


def read_groups(
    X: Any, y: Any, strata: Any = None, *, max_columns: int
) -> tuple[SampleTable, StudyDesign]:
    """Read a table, and each row's group and stratum."""
    if y is None:
        raise ValueError(
            "This estimator requires y to be passed, but the target y is None. "
            f"{_REMEDY}"
        )
    X, y, strata = map(as_pandas, (X, y, strata))
    if _are_several_tables(X, y):
        raise ValueError(f"Got a separate table for each group. {_REMEDY}")
    table = read_samples(X, min_rows=4, max_columns=max_columns)
    n_rows = len(table.values)
    design = read_design(X, y, strata, n_rows=n_rows, target="groups", unit="row")
    if design.groups.max() >= MAX_GROUPS:
        raise ValueError(
            f"y has {design.groups.max() + 1:,} groups, and the limit is {MAX_GROUPS}. "
            "Cut a score into a few groups with pd.qcut. If each group is a subject, "
            "build their networks with GraphBuilder."
        )
    _refuse_coded_group(design)
    _refuse_constant_in_group(table, design)
    return table, design


def _refuse_coded_group(design: StudyDesign) -> None:
    classes = np.asarray(design.classes)
    if classes.dtype.kind not in "if":
        return
    labels = SampleTable(classes[design.groups, None].astype(float), None)
    if found := find_missing_code(labels.values, *labels.extremes):
        raise ValueError(
            f"y holds {found[0]}, far from its other values, like a code for a missing "
            "answer. If it is one, drop those rows. If it is a group, pass "
            "y.astype(str)."
        )


def _refuse_constant_in_group(table: SampleTable, design: StudyDesign) -> None:
    """Refuse a column that varies in the whole table, but not within some group."""
    sizes = np.bincount(design.groups)
    parts = (table.values[design.groups == code] for code in range(len(sizes)))
    extremes = (SampleTable(part, None).extremes for part in parts)
    constant = np.array([~(low < high) for low, high in extremes])
    if constant.all(axis=0).any():
        raise ValueError(
            f"{table.name(constant.all(axis=0).argmax())} is constant within every "
            "group, like the column that names the groups. Drop it from the table."
        )
    if constant.any():
        code, column = np.argwhere(constant)[0]
        raise ValueError(
            f"Group {np.asarray(design.classes)[code]}: {table.name(column)} is "
            f"constant or missing in all {sizes[code]} rows of this group, so it has "
            "no correlations there. Drop the column, or the group's rows."
        )


def _are_several_tables(X: Any, y: Any) -> bool:
    """Tell whether X is a collection of tables, or y is a second table like X."""
    if isinstance(X, list | tuple | dict):
        parts = X.values() if isinstance(X, dict) else X
        return np.ndim(next(iter(parts), 0)) == 2
    columns = [getattr(table, "shape", ())[1:] for table in (X, y)]
    return columns[0] == columns[1] > (1,)


def estimate_groups(
    table: SampleTable,
    design: StudyDesign,
    estimate: Callable[[Any], CorrelationEstimate],
) -> list[CorrelationEstimate]:
    """Apply `estimate` to each group's rows, and give all the same kind of correlation.

    Ranks are used for every group if any needs them, and a column is ordinal only if
    it is so in every group.
    """
    assert design.classes is not None
    estimates = []
    for code, label in enumerate(design.classes):
        rows = table.values[design.groups == code]
        if table.columns is not None:
            rows = pd.DataFrame(rows, columns=table.columns, copy=False)
        with errors_about(f"Group {label}"):
            estimates.append(estimate(rows))
    if len({part.method for part in estimates}) > 1:
        return [replace(part, method="nonparanormal") for part in estimates]
    if estimates[0].ordinal is None:
        return estimates
    ordinal = np.array([part.ordinal for part in estimates]).min(axis=0)
    if not ordinal.any():
        raise ValueError(
            "method='polychoric' needs a column that is ordinal in every group, and "
            "the table has none. Use method='nonparanormal'."
        )
    return [replace(part, ordinal=ordinal) for part in estimates]


def align_networks(
    networks: Sequence[VariablePairs], strength: str, n_variables: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs that any network has, and each network's strengths for them.

    A pair is numbered ``source * n_variables + target``.
    """
    numbers = [edges.numbers(n_variables) for edges in networks]
    pairs = np.unique(np.concatenate(numbers))
    strengths = np.zeros((len(networks), len(pairs)))
    for row, found, edges in zip(strengths, numbers, networks, strict=True):
        row[pairs.searchsorted(found)] = edges.columns[strength]
    return pairs, strengths


def pair_table(
    pairs: np.ndarray, labels: pd.Index | None, n_variables: int
) -> pd.DataFrame:
    """Return the labels of numbered pairs, as ``source`` and ``target``."""
    names = pd.RangeIndex(n_variables) if labels is None else labels.to_flat_index()
    sources, targets = np.divmod(pairs, n_variables)
    return pd.DataFrame({"source": names[sources], "target": names[targets]})


class GroupNetworksEstimator(BaseEstimator):
    """Base of the estimators that turn one table into a network for each group."""

    n_features_in_: int

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = True
        return tags

    def _store_networks(
        self, table: SampleTable, design: StudyDesign, networks: list[VariablePairs]
    ) -> None:
        """Replace the previous results. Call this only once a fit has succeeded."""
        store_variables(self, table)
        self._labels = table.columns
        assert design.classes is not None
        self.classes_, self._networks = design.classes, networks

    @cached_property
    def graphs_(self) -> list[GraphData]:
        """Each group's unweighted graph, with strengths as edge attributes."""
        check_is_fitted(self)
        return [
            edges.graph(self.n_features_in_, self._labels) for edges in self._networks
        ]

    def _edge_table(self, strength: str) -> pd.DataFrame:
        """Return a row for each pair that any group has, with each group's strength."""
        check_is_fitted(self)
        pairs, strengths = align_networks(self._networks, strength, self.n_features_in_)
        names = [f"{strength}_{label}" for label in self.classes_]
        ends = pair_table(pairs, self._labels, self.n_features_in_)
        return ends.join(pd.DataFrame(strengths.T, columns=names))
