"""What the estimators that test each pair of variables share."""

from typing import Any

import numpy as np
from scipy.stats import rankdata

from ..._base import check_number, check_option
from ..._stats import check_correction
from .._base import NetworkEstimator, VariablePairs
from .._standardize import standardize
from .._validation import SampleTable
from ._pair_tests import FisherPairTest, accurate_test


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
        ranked = self.method == "spearman"
        values = rankdata(table.values, axis=0) if ranked else table.values
        return standardize(values)[0]

    def _independent_rows_test(
        self, correlation: Any, n_samples: int
    ) -> FisherPairTest:
        fisher = FisherPairTest(correlation, False, n_samples)
        if not self.time_series:
            return fisher
        return accurate_test(fisher, self.level, self.method == "spearman")

    def _keep_sign(self, pairs: VariablePairs) -> VariablePairs:
        if self.sign == "both":
            return pairs
        return pairs.take(pairs.columns["correlation"] > 0)
