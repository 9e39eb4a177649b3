"""`GraphBuilder`: one network for each subject's table."""

import warnings
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from .._base import GraphEstimator, check_number
from .._runtime import batches, errors_about, parallel_map
from ..graph import GraphData
from ._base import NetworkEstimator
from ._validation import SampleTable, align_columns, read_table
from .correlation._marginal import CorrelationNetwork

# Subjects are grouped into parallel tasks of about this many variables in total, so
# that small tables do not each pay the overhead of a task.
_VARIABLES_PER_TASK = 120


@dataclass(frozen=True)
class _SubjectTable:
    name: Hashable
    table: SampleTable

    @property
    def n_rows(self) -> int:
        return len(self.table.values)


class GraphBuilder(TransformerMixin, GraphEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn one table for each subject into one graph for each subject.

    Longer tables give more edges, so groups that differ in length alone would differ
    in their networks. By default every table is therefore cut to one length.

    Parameters
    ----------
    estimator : network estimator, default=None
        A :class:`CorrelationNetwork` (the default), :class:`PartialCorrelationNetwork`
        or :class:`GraphicalLassoNetwork`. A copy is fitted to each table.
    n_samples : "auto", int or None, default="auto"
        How many of each table's first rows to use. "auto" takes the shortest length
        seen in `fit`, and refuses a table under half the median length. If a later
        table is shorter still, it is used whole, with a warning. An integer refuses
        any shorter table. None uses every row.
    n_jobs : int, default=None
        The number of workers, as in joblib.
    verbose : int, default=0
        Whether to show progress.

    Attributes
    ----------
    n_samples_ : int or None
        The length that tables are cut to.
    nodes_ : pandas.Index
        The nodes of every graph: the first table's columns. Other DataFrames are
        aligned to them by name, and arrays by position.

    Examples
    --------
    >>> import numpy as np
    >>> from skgraphstat import CorrelationNetwork, GraphBuilder
    >>> rng = np.random.default_rng(0)
    >>> tables = [rng.normal(size=(length, 5)) for length in (120, 100)]
    >>> builder = GraphBuilder(CorrelationNetwork(density=0.3))
    >>> [graph.n_edges for graph in builder.fit_transform(tables)]
    [3, 3]
    >>> builder.n_samples_
    100
    """

    def __init__(
        self,
        estimator: NetworkEstimator | None = None,
        *,
        n_samples: int | str | None = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.n_samples = n_samples
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the columns, and the length to cut tables to.

        Parameters
        ----------
        X : list, Series, dict or 3-D array of tables
            One table of samples by variables for each subject. The keys of a dict or
            Series name the subjects in messages.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        check_number("n_samples", self.n_samples, 2, integer=True, also=["auto", None])
        if not isinstance(self.estimator, NetworkEstimator | None):
            raise TypeError(
                "estimator must be an instance of CorrelationNetwork, "
                "PartialCorrelationNetwork or GraphicalLassoNetwork; got "
                f"{self.estimator!r}."
            )
        subjects, columns, n_columns = _read_subjects(X, None, None)
        lengths = [subject.n_rows for subject in subjects]
        median = float(np.median(lengths))
        self._refuse_short(subjects, median)
        n_samples: Any = min(lengths) if self.n_samples == "auto" else self.n_samples
        _cut(subjects, n_samples)
        self._median_length, self._columns = median, columns
        self.n_samples_ = n_samples
        self.nodes_ = pd.RangeIndex(n_columns) if columns is None else columns
        return self

    def transform(self, X: Any) -> list[GraphData]:
        """Fit a network to each table.

        Parameters
        ----------
        X : list, Series, dict or 3-D array of tables
            One table for each subject, with the columns seen in `fit`.

        Returns
        -------
        list of GraphData
            Each subject's ``graph_``.
        """
        check_is_fitted(self)
        subjects = _read_subjects(X, self._columns, len(self.nodes_))[0]
        self._refuse_short(subjects, self._median_length)
        short = [s.name for s in subjects if s.n_rows < (self.n_samples_ or 0)]
        if short:
            warnings.warn(
                f"Subject {short[0]!r} has fewer rows than the {self.n_samples_} that "
                "the others are cut to, and shorter tables give fewer edges. Set "
                "n_samples to the shortest length of all subjects.",
                stacklevel=2,
            )
        subjects = _cut(subjects, self.n_samples_)
        estimator = CorrelationNetwork() if self.estimator is None else self.estimator
        runs = batches([len(self.nodes_)] * len(subjects), _VARIABLES_PER_TASK)
        graphs = parallel_map(
            partial(_build_graphs, estimator, self._columns),
            [subjects[run] for run in runs],
            n_jobs=self.n_jobs,
            verbose=self.verbose,
            description="Networks",
        )
        return [graph for batch in graphs for graph in batch]

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing, since the output is graphs.

        Parameters
        ----------
        transform : str, default=None
            Ignored.

        Returns
        -------
        self
        """
        return self

    def _refuse_short(self, subjects: list[_SubjectTable], median: float) -> None:
        shortest = min(subjects, key=lambda subject: subject.n_rows)
        length = shortest.n_rows
        found = f"Subject {shortest.name!r} has {length} rows"
        if isinstance(self.n_samples, str):
            if length < median / 2:
                raise ValueError(
                    f"{found}, under half the median of {median:g}, and tables must "
                    "be cut to one length. Leave the subject out, or set n_samples to "
                    f"{length} to cut anyway, or to None to use every row."
                )
        elif self.n_samples is not None and length < self.n_samples:
            raise ValueError(
                f"{found}, fewer than n_samples={self.n_samples}. Leave the subject "
                "out, or lower n_samples."
            )


def _read_subjects(
    X: Any, columns: pd.Index | None, n_columns: int | None
) -> tuple[list[_SubjectTable], pd.Index | None, int]:
    """Read the tables, and align them to `columns` or else to the first table."""
    if isinstance(X, str) or getattr(X, "ndim", 1) == 2 or not isinstance(X, Iterable):
        raise TypeError(
            "GraphBuilder takes one table for each subject: a list, dict or 3-D array. "
            "Split a long table with [t.drop(columns='subject') for _, t in "
            "table.groupby('subject')], or fit one table with the estimator itself."
        )
    subjects = []
    for name, item in X.items() if isinstance(X, Mapping | pd.Series) else enumerate(X):
        with errors_about(f"Subject {name!r}"):
            if isinstance(item, pd.DataFrame) and columns is not None:
                item = align_columns(item, columns)
            table = read_table(item)
            n_columns = n_columns or table.values.shape[1]
            if table.values.shape[1] != n_columns:
                raise ValueError(
                    f"The table has {table.values.shape[1]} columns, and the first had "
                    f"{n_columns}. Every table needs the same variables as its columns."
                )
        columns = table.columns if columns is None else columns
        subjects.append(_SubjectTable(name, table))
    if n_columns is None or not subjects:
        raise ValueError("Got no tables. Pass one for each subject.")
    return subjects, columns, n_columns


def _cut(subjects: list[_SubjectTable], n_samples: int | None) -> list[_SubjectTable]:
    """Keep each table's first rows, which must vary in every column."""
    kept = []
    for subject in subjects:
        table = SampleTable(subject.table.values[:n_samples], subject.table.columns)
        cut = _SubjectTable(subject.name, table)
        with errors_about(f"Subject {cut.name!r}, in its first {cut.n_rows} rows"):
            table.refuse_constant_columns()
        kept.append(cut)
    return kept


def _build_graphs(
    estimator: NetworkEstimator, columns: pd.Index | None, subjects: list[_SubjectTable]
) -> list[GraphData]:
    graphs = []
    for subject in subjects:
        values = subject.table.values
        table = values if columns is None else pd.DataFrame(values, columns=columns)
        with errors_about(f"Subject {subject.name!r}"):
            graphs.append(clone(estimator).fit(table).graph_)
    return graphs
