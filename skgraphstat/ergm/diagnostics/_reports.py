"""The methods with which a fitted model is reported and checked."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from ..._base import LazyAttributesMixin, check_number
from ..._runtime import RandomStateLike, as_seed, child_seed, warn
from ..estimation._fit import ERGMFit
from ._goodness_of_fit import goodness_of_fit
from ._marginal_effects import average_effects
from ._summary import coefficient_table, diagnostic_table, wald_table


class ERGMReportsMixin(LazyAttributesMixin):
    """The tables of an estimator that holds an `ERGMFit`."""

    max_iter: int
    n_jobs: int | None
    random_state: RandomStateLike
    verbose: int
    coef_: np.ndarray
    converged_: bool
    mc_error_: np.ndarray
    method_: str
    n_iter_: int
    traces_: pd.DataFrame
    _result: ERGMFit

    @property
    def covariance_(self) -> np.ndarray:
        """The covariance matrix of the estimate."""
        check_is_fitted(self)
        return self._result.covariance(self.n_jobs, self.verbose).copy()

    @property
    def stderr_(self) -> np.ndarray:
        """The standard error of each parameter."""
        return np.sqrt(np.diag(self.covariance_))

    def _pending_attributes(self) -> set[str]:
        pending = hasattr(self, "_result") and self._result.awaits_simulation
        return {"covariance_", "stderr_"} if pending else set()

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Return the table of coefficients.

        Parameters
        ----------
        level : float, default=0.95
            The coverage of the interval.

        Returns
        -------
        pandas.DataFrame
            ``estimate``, ``stderr``, ``z``, ``pvalue``, ``lower``, ``upper``,
            ``odds_ratio`` and ``mc_error``, by term.
        """
        self._warn_if_unconverged()
        check_number("level", level, 0, 1, strict=True)
        model = self._result.model
        return coefficient_table(model, self.coef_, self.stderr_, self.mc_error_, level)

    def marginal_effects(self, confidence_level: float = 0.95) -> pd.DataFrame:
        """Return each term's average effect on the probability of a tie.

        It is the derivative of a pair's probability, given the rest of the graph, by
        the term's change statistic, averaged over the observed pairs. Unlike
        coefficients, these effects can be compared between models.

        Parameters
        ----------
        confidence_level : float, default=0.95
            The coverage of the interval.

        Returns
        -------
        pandas.DataFrame
            ``estimate``, ``stderr`` (by the delta method), ``z``, ``pvalue``, ``lower``
            and ``upper``, for each term but offsets and decays.
        """
        self._warn_if_unconverged()
        check_number("confidence_level", confidence_level, 0, 1, strict=True)
        model, seed = self._result.model, child_seed(self._result.seed, 6)
        if self._result.targets is not None:
            raise ValueError(
                "A fit to target_stats has no observed pairs to average over. Read its "
                "coefficients in summary()."
            )
        effects, stderr = average_effects(model, self.coef_, self.covariance_, seed)
        table = wald_table(model.names, effects, stderr, confidence_level)
        return table[~(model.is_offset | model.is_decay)]

    def diagnostics(self) -> pd.DataFrame:
        """Describe the last chains of a Monte Carlo MLE, which are in `traces_`.

        Returns
        -------
        pandas.DataFrame
            For each statistic minus its observed value: ``mean`` (small beside ``std``,
            and removed by the last reweighting), ``effective_size``, and the split
            ``r_hat``, which is near 1 if the chains agree.
        """
        check_is_fitted(self)
        if self.method_ != "monte_carlo":
            raise ValueError(
                f"This fit is {self.method_!r}, which has no chains to diagnose. To "
                "check the model, use goodness_of_fit()."
            )
        return diagnostic_table(self.traces_)

    def goodness_of_fit(
        self,
        n_samples: int = 100,
        *,
        statistics: Any = None,
        random_state: RandomStateLike = None,
    ) -> pd.DataFrame:
        """Compare the observed graph with graphs drawn from the fitted model.

        Parameters
        ----------
        n_samples : int, default=100
            How many graphs to draw.
        statistics : list of str, default=None
            Nodes by "degree" (or "idegree" and "odegree"), ties by shared partners
            ("esp"), pairs by shared partners ("dsp") or geodesic "distance", the
            "triadcensus", and the "model"'s own statistics. A two-mode graph has
            "b1degree", "b2degree", "b1dsp" and "b2dsp", and no "esp" or triads. By
            default: the degrees, "esp", "distance" and "model".
        random_state : int, numpy random generator or None, default=None
            By default, the estimator's.

        Returns
        -------
        pandas.DataFrame
            Indexed by ``statistic`` and ``value``. ``observed`` stands beside the
            draws' ``mean``, ``std``, ``median`` and central 95% (``lower``, ``upper``),
            with a two-sided ``pvalue``. A fit to `target_stats` has only "model".
        """
        self._warn_if_unconverged()
        check_number("n_samples", n_samples, 2, 10**6, integer=True)
        seed = self._seed(random_state, 2)
        model, targets = self._result.model, self._result.targets
        return goodness_of_fit(
            model, self.coef_, n_samples, seed, self.n_jobs, targets, statistics
        )

    def _seed(self, random_state: RandomStateLike, key: int) -> np.random.SeedSequence:
        given = self.random_state if random_state is None else random_state
        return child_seed(as_seed(given), key)

    def _warn_if_unconverged(self) -> None:
        check_is_fitted(self)
        if not self.converged_:
            remedy = "Raise max_iter"
            if self.n_iter_ < self.max_iter:
                remedy = "Its chains mix slowly. Lower effective_size"
            warn(
                f"The fit did not converge in {self.n_iter_} rounds: coef_ is only "
                "where the search stopped, and has no standard errors or likelihood. "
                f"{remedy}, fix any decay, or simplify the model.",
                ConvergenceWarning,
            )
