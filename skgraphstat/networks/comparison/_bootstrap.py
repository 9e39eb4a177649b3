"""`bootstrap_edges`: how much a network's edges vary from sample to sample."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._base import check_number
from ..._runtime import RandomStateLike, as_seed, child_seed
from ..._stats._resampling import ResamplingDesign, null_batches
from .._base import NetworkEstimator
from .._groups import pair_table
from ..estimate._estimate import CorrelationEstimate
from ._refits import MAX_REFITS, RESAMPLES_PER_TASK, refittable

# Every resample's edges are kept until the end, and take about 50 bytes each.
MAX_STORED_EDGES = 200_000_000
# A resample of a time series has at least this many blocks.
_MIN_BLOCKS = 4


def bootstrap_edges(
    estimator: Any,
    X: Any,
    *,
    n_resamples: int = 999,
    confidence_level: float = 0.95,
    block_length: int | str = "auto",
    random_state: RandomStateLike = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> pd.DataFrame:
    """Refit a network on resampled rows, and summarise each edge.

    Each refit chooses its edges, and any penalty, afresh. An edge that a refit leaves
    out counts as having strength 0. So an interval shows how much the *estimate* would
    vary between samples. It is not a test of whether the edge exists, and it inherits
    any shrinkage of the estimator. See :doc:`/methods/networks_compared`.

    Parameters
    ----------
    estimator : CorrelationNetwork, PartialCorrelationNetwork or GraphicalLassoNetwork
        The way to estimate the network. It need not be fitted, and is not changed.
    X : DataFrame or array-like of shape (n_samples, n_features)
        One column for each variable. Cells may be missing.
    n_resamples : int, default=999
        The number of refits.
    confidence_level : float, default=0.95
        The proportion of the refits that each interval holds.
    block_length : "auto" or int, default="auto"
        The number of consecutive rows that are drawn together. "auto" is 1 unless the
        estimator takes the rows for a time series, and then grows with their
        autocorrelation and number.
    random_state : int, numpy generator or None, default=None
        The seed of the resamples.
    n_jobs : int, default=None
        The number of workers, as in joblib.
    verbose : int, default=0
        Whether to show progress.

    Returns
    -------
    pandas.DataFrame
        A row for each pair that any fit selected, most often selected first. It has
        ``source`` and ``target``; the whole table's ``partial_correlation`` or
        ``correlation``, which is 0 unless the pair is ``selected``; the ``frequency``
        of selection among the refits; and the interval's ``lower`` and ``upper`` ends.
        ``attrs["block_length"]`` is the block length used.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from skgraphstat import GraphicalLassoNetwork, bootstrap_edges
    >>> table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)))
    >>> table.columns = ["a", "b", "c"]
    >>> table["b"] += 0.6 * table["a"]
    >>> edges = bootstrap_edges(
    ...     GraphicalLassoNetwork(), table, n_resamples=99, random_state=0
    ... )
    >>> edges.query("selected")[["source", "target", "frequency"]]
      source target  frequency
    0      a      b        1.0
    """
    check_number("n_resamples", n_resamples, 1, MAX_REFITS, integer=True)
    check_number("confidence_level", confidence_level, 0, 1, strict=True)
    seed = as_seed(random_state)
    estimator = refittable(estimator, child_seed(seed, 1))
    estimate = estimator._estimate(X)
    n_rows, n_variables = estimate.table.values.shape
    longest = max(n_rows // _MIN_BLOCKS, 1)
    check_number("block_length", block_length, 1, longest, integer=True, also=["auto"])
    if isinstance(block_length, str):
        block_length = min(_block_length(estimate), longest)

    observed = estimator._find_edges(estimate)
    if len(observed.sources) * n_resamples > MAX_STORED_EDGES:
        raise ValueError(
            f"{n_resamples:,} resamples of {len(observed.sources):,} edges are past "
            f"the limit of {MAX_STORED_EDGES:,} for their product. Lower n_resamples, "
            "or estimate a sparser network."
        )
    pooled = np.zeros(n_rows, dtype=np.intp)
    batches = null_batches(
        _BootstrapRefits(estimator, estimate, block_length),
        ResamplingDesign(pooled, pooled, bootstrap=True),
        n_resamples,
        child_seed(seed, 0),
        RESAMPLES_PER_TASK,
        n_jobs,
        verbose,
    )
    numbers, values = np.hstack(batches)
    selected = observed.numbers(n_variables)
    pairs = np.union1d(selected, numbers.astype(np.int64))
    draws = _SparseDraws.of(
        np.searchsorted(pairs, np.asarray(numbers)), values, len(pairs), n_resamples
    )

    strengths = np.zeros(len(pairs))
    strengths[pairs.searchsorted(selected)] = observed.columns[estimator._strength]
    edges = pair_table(pairs, estimate.table.columns, n_variables).assign(
        **{estimator._strength: strengths},
        selected=np.isin(pairs, selected),
        frequency=draws.counts / n_resamples,
    )
    # Of 999 resamples, a 95% interval runs from the 25th smallest to the 25th largest.
    rank = max(math.floor((n_resamples + 1) * (1 - confidence_level) / 2 + 1e-9), 1)
    edges["lower"] = draws.smallest(rank)
    edges["upper"] = draws.smallest(n_resamples + 1 - rank)
    edges = edges.take(np.lexsort([-np.abs(strengths), -draws.counts]))
    edges.attrs["block_length"] = block_length
    return edges.reset_index(drop=True)


def _block_length(estimate: CorrelationEstimate) -> int:
    """Return the length that estimates a correlation's variance best.

    This is the rule of Politis and White (2004) for the circular bootstrap. The
    products of two columns are taken to be the autoregression of order 1 that has the
    table's effective sample size.
    """
    inflation = estimate.n_common / estimate.n_independent
    memory = max(inflation - 1 / inflation, 0) / 2
    return max(math.ceil((1.5 * estimate.n_rows * memory**2) ** (1 / 3)), 1)


@dataclass(frozen=True)
class _BootstrapRefits:
    """Refit on resamples, and return the number and strength of every edge found."""

    estimator: NetworkEstimator
    estimate: CorrelationEstimate
    block_length: int

    def __call__(self, orders: np.ndarray) -> np.ndarray:
        n_rows, n_variables = self.estimate.table.values.shape
        found = []
        for starts in orders[:, : math.ceil(n_rows / self.block_length)]:
            # Sorting keeps the copies of a row in one fold of cross-validation.
            blocks = np.sort(starts)[:, None] + np.arange(self.block_length)
            resample = self.estimate.take(blocks.ravel()[:n_rows] % n_rows)
            edges = self.estimator._find_edges(resample)
            strengths = edges.columns[self.estimator._strength]
            found.append([edges.numbers(n_variables), strengths])
        return np.hstack(found)


@dataclass(frozen=True)
class _SparseDraws:
    """Each pair's strengths in the resamples, sorted, with their zeros left out."""

    values: np.ndarray
    counts: np.ndarray
    n_negative: np.ndarray
    n_resamples: int

    @classmethod
    def of(
        cls, pairs: np.ndarray, values: np.ndarray, n_pairs: int, n_resamples: int
    ) -> "_SparseDraws":
        counts = np.bincount(pairs, minlength=n_pairs)
        n_negative = np.bincount(pairs[values < 0], minlength=n_pairs)
        return cls(values[np.lexsort([values, pairs])], counts, n_negative, n_resamples)

    def smallest(self, rank: int) -> np.ndarray:
        """Return each pair's `rank`-th smallest strength, counting from 1."""
        n_zeros = self.n_resamples - self.counts
        negative, positive = rank <= self.n_negative, rank > self.n_negative + n_zeros
        places = self.counts.cumsum() - self.counts + rank - 1 - positive * n_zeros
        result = np.zeros(len(self.counts))
        result[negative | positive] = self.values[places[negative | positive]]
        return result
