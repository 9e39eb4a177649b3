"""`GraphBuilder`: one network for each subject's table."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from .._base import GraphEstimator, GraphOutputMixin, as_pandas, check_number
from .._runtime import batches, errors_about, parallel_map, warn
from .._stats._row_order import RowOrderError
from ..graph import GraphData
from ._base import NetworkEstimator
from ._validation import (
    SampleTable,
    align_columns,
    align_rows,
    read_samples,
    read_table,
)
from .correlation._marginal import CorrelationNetwork
from .estimate._estimate import CorrelationEstimate, estimate_correlations

# Subjects are grouped into parallel tasks of about this many variables in total, so
# that small tables do not each pay the overhead of a task.
_VARIABLES_PER_TASK = 120
# If this share of the subjects' tables are time series, all are treated as such.
_SERIES_SHARE = 0.1
# Effective sample sizes are estimates, so a subject's may fall this far short of the
# others' before it gets a warning, and of their median before it is refused.
_LEAST_SHARE_OF_TARGET = 2 / 3
_LEAST_SHARE_OF_MEDIAN = 1 / 4


@dataclass(frozen=True)
class _SubjectTable:
    name: Hashable
    table: SampleTable

    @property
    def n_rows(self) -> int:
        return len(self.table.values)


class GraphBuilder(GraphOutputMixin, GraphEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn one table for each subject into one graph for each subject.

    Tables with more information give more edges, so groups that differ only in length,
    autocorrelation or missing cells would differ in their networks. By default every
    table is therefore cut to one effective sample size.

    Parameters
    ----------
    estimator : network estimator, default=None
        A :class:`CorrelationNetwork` (the default), :class:`PartialCorrelationNetwork`
        or :class:`GraphicalLassoNetwork`. A copy is fitted to each table.
    n_samples : "auto", int or None, default="auto"
        How many of each table's first rows to use. "auto" cuts every table to the
        shortest length seen in `fit`, and then to the smallest effective sample size.
        It refuses a table under half the median length. If a later table is shorter
        still, it is used whole, with a warning. An integer gives every table that many
        rows, and refuses a shorter one. None uses every row.
    n_jobs : int, default=None
        The number of workers, as in joblib.
    verbose : int, default=0
        Whether to show progress.

    Attributes
    ----------
    n_samples_ : int or None
        The most rows that are used of any table.
    n_effective_ : float or None
        With ``n_samples="auto"``, the number of complete, independent rows that each
        table is worth after the cut.
    time_series_ : bool
        Whether the tables are all treated as time series. Under the estimator's
        ``time_series="auto"`` they are if a tenth of them look like one, and otherwise
        each table is judged on its own.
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
        X : iterable, Series, dict or 3-D array of tables
            One table of samples by variables for each subject. The keys of a dict or
            Series name the subjects in messages.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> list[GraphData]:
        """Fit and transform, reading the tables once.

        Parameters
        ----------
        X : iterable, Series, dict or 3-D array of tables
            One table of samples by variables for each subject.
        y : None
            Ignored.

        Returns
        -------
        list of GraphData
            Each subject's ``graph_``.
        """
        return self._build(*self._fit(X))

    def _fit(self, X: Any) -> tuple[list[_SubjectTable], list[float] | None]:
        """Fit, and return the tables cut to one length, with their effective sizes."""
        check_number("n_samples", self.n_samples, 2, integer=True, also=["auto", None])
        if not isinstance(self.estimator, NetworkEstimator | None):
            raise TypeError(
                "estimator must be an instance of CorrelationNetwork, "
                "PartialCorrelationNetwork or GraphicalLassoNetwork; got "
                f"{self.estimator!r}."
            )
        estimator = self._estimator()
        estimator._check_parameters()
        subjects, columns, n_columns = _read_subjects(X, None, None, estimator)
        lengths = [subject.n_rows for subject in subjects]
        median = float(np.median(lengths))
        self._refuse_short(subjects, median)
        n_samples: Any = min(lengths) if self.n_samples == "auto" else self.n_samples
        subjects = [_cut(subject, n_samples) for subject in subjects]
        time_series = estimator.time_series
        if _takes_matrices(estimator):
            time_series = False
        elif time_series == "auto":
            time_series = _are_series(subjects, estimator._uses_sample_size)
        sizes = self._effective_sizes(subjects, bool(time_series))
        if sizes is not None:
            _refuse_uninformative(subjects, sizes)
        self._median_length, self._columns = median, columns
        self.n_samples_, self.time_series_ = n_samples, bool(time_series)
        self.n_effective_: Any = None if sizes is None else min(sizes)
        self.nodes_ = pd.RangeIndex(n_columns) if columns is None else columns
        return subjects, sizes

    def transform(self, X: Any) -> list[GraphData]:
        """Fit a network to each table.

        Parameters
        ----------
        X : iterable, Series, dict or 3-D array of tables
            One table for each subject, with the columns seen in `fit`.

        Returns
        -------
        list of GraphData
            Each subject's ``graph_``.
        """
        check_is_fitted(self)
        subjects = _read_subjects(
            X, self._columns, len(self.nodes_), self._estimator()
        )[0]
        self._refuse_short(subjects, self._median_length)
        short = [s.name for s in subjects if s.n_rows < (self.n_samples_ or 0)]
        if short:
            warn(
                f"Subject {short[0]!r} has fewer rows than the {self.n_samples_} that "
                "the others are cut to, and shorter tables give fewer edges. Set "
                "n_samples to the shortest length of all subjects."
            )
        subjects = [_cut(subject, self.n_samples_) for subject in subjects]
        sizes = self._effective_sizes(subjects, self.time_series_)
        if (
            sizes
            and not short
            and min(sizes) < _LEAST_SHARE_OF_TARGET * self.n_effective_
        ):
            warn(
                f"{_describe_poorest(subjects, sizes)}, and the others were cut to "
                f"{self.n_effective_:.0f}, so their networks are not comparable. Fit "
                "the GraphBuilder on all subjects."
            )
        return self._build(subjects, sizes)

    def _estimator(self) -> NetworkEstimator:
        return CorrelationNetwork() if self.estimator is None else self.estimator

    def _effective_sizes(
        self, subjects: list[_SubjectTable], time_series: bool
    ) -> list[float] | None:
        if self.n_samples != "auto" or _takes_matrices(self._estimator()):
            return None
        return [_effective_size(subject, time_series) for subject in subjects]

    def _build(
        self, subjects: list[_SubjectTable], sizes: list[float] | None
    ) -> list[GraphData]:
        if sizes is not None:
            subjects = [
                _cut(subject, round(subject.n_rows * self.n_effective_ / size))
                for subject, size in zip(subjects, sizes, strict=True)
            ]
        estimator = self._estimator()
        if self.time_series_ and estimator._uses_sample_size:
            estimator = clone(estimator).set_params(time_series=True)
        runs = batches([len(self.nodes_)] * len(subjects), _VARIABLES_PER_TASK)
        graphs = parallel_map(
            partial(_build_graphs, estimator, self._columns),
            [subjects[run] for run in runs],
            n_jobs=self.n_jobs,
            verbose=self.verbose,
            description="Networks",
        )
        return [graph for batch in graphs for graph in batch]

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
    X: Any, columns: pd.Index | None, n_columns: int | None, estimator: NetworkEstimator
) -> tuple[list[_SubjectTable], pd.Index | None, int]:
    """Read the tables, and align them to `columns` or else to the first table."""
    X = as_pandas(X)
    if isinstance(X, str) or getattr(X, "ndim", 1) == 2 or not isinstance(X, Iterable):
        raise TypeError(
            "GraphBuilder takes one table for each subject: a list, dict or 3-D array. "
            "Split a long table with [t.drop(columns='subject') for _, t in "
            "table.groupby('subject')], or fit one table with the estimator itself."
        )
    subjects = []
    for name, item in X.items() if isinstance(X, Mapping | pd.Series) else enumerate(X):
        with errors_about(f"Subject {name!r}"):
            item = as_pandas(item)
            if isinstance(item, pd.DataFrame) and columns is not None:
                item = align_columns(item, columns)
            if _takes_matrices(estimator):
                table = read_table(align_rows(item))
            else:
                table = read_samples(
                    item,
                    min_rows=estimator._min_rows,
                    max_columns=estimator._max_variables,
                )
            n_columns = n_columns or table.values.shape[1]
            if table.values.shape[1] != n_columns:
                raise ValueError(
                    f"The table has {table.values.shape[1]} columns, and the first had "
                    f"{n_columns}. Every table needs the same variables as its columns."
                )
        columns = table.columns if columns is None else columns
        subjects.append(_SubjectTable(name, table))
    if n_columns is None or not subjects:
        raise ValueError(
            "Got no tables. Pass one for each subject. A generator can be read only "
            "once, so give it to fit_transform, or make it a list."
        )
    return subjects, columns, n_columns


def _takes_matrices(estimator: NetworkEstimator) -> bool:
    return getattr(estimator, "covariance", None) == "precomputed"


def _cut(subject: _SubjectTable, n_rows: int | None) -> _SubjectTable:
    """Keep a table's first rows, which must vary in every column."""
    table = SampleTable(subject.table.values[:n_rows], subject.table.columns)
    cut = _SubjectTable(subject.name, table)
    with errors_about(f"Subject {cut.name!r}, in its first {cut.n_rows} rows"):
        table.refuse_constant_columns()
    return cut


def _are_series(subjects: list[_SubjectTable], must_know: bool) -> bool:
    """Decide for the whole study. Doubtful tables follow the clear ones."""
    n_series, doubts = 0, []
    for subject in subjects:
        try:
            with errors_about(f"Subject {subject.name!r}"):
                n_series += estimate_correlations(
                    subject.table, "auto", "auto"
                ).time_series
        except RowOrderError as doubt:
            doubts.append(doubt)
        if n_series >= _SERIES_SHARE * len(subjects):
            return True
    if doubts and must_know:
        raise doubts[0]
    return len(doubts) + n_series >= _SERIES_SHARE * len(subjects)


def _effective_size(subject: _SubjectTable, time_series: bool) -> float:
    return CorrelationEstimate(subject.table, "pearson", time_series).n_independent


def _describe_poorest(subjects: list[_SubjectTable], sizes: list[float]) -> str:
    return (
        f"Subject {subjects[np.argmin(sizes)].name!r} is so autocorrelated or "
        f"incomplete that it is worth only {min(sizes):.0f} independent rows"
    )


def _refuse_uninformative(subjects: list[_SubjectTable], sizes: list[float]) -> None:
    if min(sizes) < _LEAST_SHARE_OF_MEDIAN * np.median(sizes):
        raise ValueError(
            f"{_describe_poorest(subjects, sizes)}, where the median is "
            f"{np.median(sizes):.0f}, and tables must be cut to one effective sample "
            "size. Leave the subject out, or set n_samples to a number of rows."
        )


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
