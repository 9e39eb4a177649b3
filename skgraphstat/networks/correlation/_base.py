"""What the estimators that test each pair of variables share."""

import numpy as np
from scipy.stats import rankdata

from ..._base import check_number, check_option
from ..._stats import check_correction
from .._base import NetworkEstimator, VariablePairs
from .._standardize import standardize
from .._validation import SampleTable
from ._pair_tests import FisherPairTest, Matrix, TimeSeriesPairTest, accurate_test


class PairTestNetwork(NetworkEstimator):
    """Base of the estimators that test each pair of variables."""

    method: str
    correction: str | None
    level: float
    sign: str
    time_series: bool | str

    def _check_test_parameters(self) -> None:
        check_option("method", self.method, ("pearson", "spearman"))
        check_correction(self.correction)
        check_number("level", self.level, 0, 1, strict=True)
        check_option("sign", self.sign, ("both", "positive"))
        check_option("time_series", self.time_series, ("auto", True, False))

    def _unit_columns(self, table: SampleTable) -> np.ndarray:
        """Return the values or their ranks, as centred columns of length 1."""
        ranked = self.method == "spearman"
        values = rankdata(table.values, axis=0) if ranked else table.values
        return standardize(values)[0]

    def _pair_test(
        self, correlation: Matrix, n_samples: int, variance: Matrix | None
    ) -> FisherPairTest:
        """Choose the test. Only a time series has a null `variance` for each pair."""
        if variance is not None:
            return TimeSeriesPairTest(correlation, n_samples, variance)
        fisher = FisherPairTest(correlation, n_samples)
        if not self.time_series:
            return fisher
        return accurate_test(fisher, self.level, self.method == "spearman")

    def _keep_sign(self, pairs: VariablePairs) -> VariablePairs:
        if self.sign == "both":
            return pairs
        return pairs.take(pairs.columns["correlation"] > 0)
