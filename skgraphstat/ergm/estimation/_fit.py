"""Fit a formula by the method that suits it, and hold the result."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import SeedSequence

from ..._runtime import child_seed, single_threaded_blas
from .._errors import DegeneracyError
from .._model import BoundERGM
from .._network import ERGMNetwork
from ..diagnostics._summary import trace_table
from ._logistic import ERGMEstimate
from ._mcmle import MCMLESettings
from ._mle import fit_exactly, fit_monte_carlo
from ._mple import fit_mple, ridge, sandwich


@dataclass(eq=False)
class ERGMFit:
    """A fit, with its model at the estimated decays."""

    model: BoundERGM
    estimate: ERGMEstimate
    method: str
    alpha: float
    seed: SeedSequence
    deviations: np.ndarray | None = None  # the chains' statistics less the observed
    _covariance: np.ndarray | None = None

    @property
    def theta(self) -> np.ndarray:
        return self.estimate.theta

    @property
    def has_likelihood(self) -> bool:
        return self.method != "mple" or not self.model.is_dependent.any()

    @property
    def awaits_simulation(self) -> bool:
        return self._covariance is None and not self.has_likelihood

    @property
    def mc_error(self) -> np.ndarray:
        errors, estimate = np.zeros(len(self.theta)), self.estimate
        if not estimate.converged:
            errors[estimate.free] = np.nan
        elif estimate.mc_error is not None:
            errors[estimate.free] = estimate.mc_error
        return errors

    def covariance(self, n_jobs: int | None, verbose: int) -> np.ndarray:
        if self._covariance is None:
            free = self.estimate.free
            covariance = np.zeros((len(free), len(free)))
            if free.any():
                covariance[np.ix_(free, free)] = self._free_covariance(n_jobs, verbose)
            self._covariance = covariance
        return self._covariance

    def _free_covariance(self, n_jobs: int | None, verbose: int) -> Any:
        estimate = self.estimate
        if not estimate.converged:
            return np.nan
        if not self.has_likelihood:
            try:
                seed = child_seed(self.seed, 4)
                return sandwich(self.model, estimate, self.alpha, seed, n_jobs, verbose)
            except DegeneracyError as cause:
                warnings.warn(
                    f"The MPLE has no valid standard errors. {cause}", stacklevel=4
                )
                return np.nan
        inverse = np.asarray(estimate.covariance)
        penalty = ridge(self.model, self.alpha)[estimate.free]
        # With independent pairs, this is the sandwich covariance of a ridge estimate.
        return inverse - inverse * penalty @ inverse

    def optional_attributes(self) -> dict[str, Any]:
        """Return the estimator's attributes that only some kinds of fit have."""
        estimate, attributes = self.estimate, {}
        if self.has_likelihood:
            deviance, size = -2 * estimate.loglik, int(estimate.free.sum())
            attributes["loglik_"] = estimate.loglik
            attributes["loglik_error_"] = estimate.loglik_error
            attributes["aic_"] = deviance + 2 * size
            attributes["bic_"] = deviance + size * math.log(estimate.n_pairs)
        if self.method == "mple":
            attributes["pseudo_loglik_"] = estimate.loglik
        if self.deviations is not None:
            attributes["traces_"] = trace_table(self.model.names, self.deviations)
        return attributes

    def warn_of_limits(self) -> None:
        """Say which parameters ended at infinity, or at the end of their range."""
        model, theta = self.model, self.theta
        infinite = np.isinf(theta) & ~model.is_offset
        if infinite.any():
            warnings.warn(
                f"The statistics {model.names[infinite].tolist()} are as extreme as "
                f"they can be, so their coefficients are {theta[infinite].tolist()}. "
                "The other terms are fitted to the remaining pairs.",
                stacklevel=3,
            )
        stuck = model.is_at_bound(theta)
        if stuck.any():
            warnings.warn(
                f"{model.names[stuck].tolist()} reached the end of their range, at "
                f"{theta[stuck].tolist()}, and count as fixed there.",
                stacklevel=3,
            )


def fit_model(
    terms: list[Any],
    network: ERGMNetwork,
    method: str,
    alpha: float,
    offset_coef: Any,
    settings: MCMLESettings,
    seed: SeedSequence,
) -> ERGMFit:
    _refuse_constant(network)
    model = BoundERGM.bind(terms, network)
    start = ERGMEstimate(model.initial(offset_coef), ~model.is_offset)
    deviations, fit_seed = None, child_seed(seed, 0)
    with single_threaded_blas():
        if not model.is_dependent.any():
            method = "exact" if method == "auto" else method
            estimate = fit_exactly(model, start, alpha)
        elif method == "mple":
            estimate = fit_mple(model, start, alpha, settings, fit_seed)
        else:
            method = "monte_carlo"
            estimate, deviations = fit_monte_carlo(model, start, settings, fit_seed)
    return ERGMFit(model.at(estimate.theta), estimate, method, alpha, seed, deviations)


def _refuse_constant(network: ERGMNetwork) -> None:
    n_ties, n_pairs = len(network.free_edges), network.n_observed
    if n_ties in (0, n_pairs):
        subject = "The graph has" if len(network.graphs) == 1 else "The graphs have"
        raise ValueError(
            f"{subject} {n_ties:,} ties among {n_pairs:,} observed pairs. A model "
            "needs both tied and untied pairs: check how the graph was built."
        )
