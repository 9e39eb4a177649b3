"""What the estimators that test each pair of variables share."""

from ..._base import check_number, check_option
from ..._stats import check_correction
from .._base import NetworkEstimator, VariablePairs
from .._standardize import has_ties
from ..estimate._estimate import CorrelationEstimate
from ..estimate._tiles import PairMatrix
from ._pair_tests import FisherPairTest, StudentPairTest, UnequalPairTest, accurate_test


class PairTestNetwork(NetworkEstimator):
    """Base of the estimators that test each pair of variables."""

    test: str
    correction: str | None
    level: float
    sign: str

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_option("test", self.test, ("auto", "fisher", "student"))
        check_correction(self.correction)
        check_number("level", self.level, 0, 1, strict=True)
        check_option("sign", self.sign, ("both", "positive"))

    def _pair_test(
        self,
        estimate: CorrelationEstimate,
        correlation: PairMatrix,
        n_samples: int,
        variance: PairMatrix | None,
    ) -> FisherPairTest:
        """Choose the test. `variance` is None if all pairs have `n_samples` rows."""
        auto = self.test == "auto"
        tails = estimate.tails if auto else None
        if variance is not None:
            # The effective sample sizes of a series are cautious enough for Fisher's z.
            student = self.test == "student" or (auto and not estimate.time_series)
            return UnequalPairTest(
                correlation, n_samples, variance, student, tails=tails
            )
        if not auto:
            kind = FisherPairTest if self.test == "fisher" else StudentPairTest
            return kind(correlation, n_samples)
        # Ranks without ties have a known kurtosis, which their own test allows for.
        ranked = estimate.method == "spearman" and not has_ties(estimate.scores)
        fisher = FisherPairTest(correlation, n_samples, tails=None if ranked else tails)
        return accurate_test(fisher, self.level, ranked)

    def _keep_sign(self, pairs: VariablePairs) -> VariablePairs:
        if self.sign == "both":
            return pairs
        return pairs.take(pairs.columns["correlation"] > 0)
