"""Fit a formula by the method that suits it, and hold the result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import SeedSequence

from ..._runtime import child_seed, single_threaded_blas, warn
from .._constraints import SpaceConstraint, constrain
from .._errors import DegeneracyError, unreached_targets
from .._model import BoundERGM
from .._network import ERGMNetwork
from ..diagnostics._summary import trace_table
from ..formula._arguments import abridged
from ..sampling._chains import has_dependence
from ..sampling._simulate import as_parameters
from ._enumeration import fit_by_enumeration, is_enumerable
from ._logistic import ERGMEstimate
from ._mcmle import MCMLESettings
from ._mle import fit_exactly, fit_monte_carlo
from ._mple import fit_mple, ridge, sandwich
from ._targets import at_targets, draw_stand_in, with_stand_in_loglik


@dataclass(eq=False)
class ERGMFit:
    """A fit, with its model at the estimated decays."""

    model: BoundERGM
    estimate: ERGMEstimate
    method: str
    alpha: float
    seed: SeedSequence
    deviations: np.ndarray | None = None  # the chains' statistics less the observed
    targets: np.ndarray | None = None  # if given, the model's network is a stand-in
    _covariance: np.ndarray | None = None

    @property
    def theta(self) -> np.ndarray:
        return self.estimate.theta

    @property
    def has_likelihood(self) -> bool:
        return self.method != "mple" or not has_dependence(self.model)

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
                warn(f"The MPLE has no valid standard errors. {cause}")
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
        if estimate.phase_loglik is not None:
            attributes["phase_loglik_"] = estimate.phase_loglik
        if self.method == "mple":
            attributes["pseudo_loglik_"] = estimate.loglik
        if self.deviations is not None:
            attributes["traces_"] = trace_table(self.model.names, self.deviations)
        return attributes

    def warn_of_limits(self) -> None:
        """Say which parameters were not estimated, and if the fit is metastable."""
        model, theta = self.model, self.theta
        if self.estimate.phase_loglik is not None:
            warn(
                "The fit is metastable: graphs like the observed one are a phase that "
                "the chains do not leave, but the model has another. The estimate, its "
                "errors and phase_loglik_ hold given that phase, as ergm's would; "
                "loglik_, aic_ and bic_ count the other too. Terms such as gwesp(0.25, "
                "fixed=TRUE) usually have one phase."
            )
        fixed = ~self.estimate.free & np.isfinite(theta)
        constant = fixed & ~model.is_offset & ~model.is_decay
        if constant.any():
            names = abridged(model.names[constant])
            warn(
                f"The constraints hold the statistics {names} constant, so their "
                "coefficients have no effect, and are set to 0. Drop those terms."
            )
        infinite = np.isinf(theta) & ~model.is_offset
        if infinite.any():
            warn(
                f"The statistics {abridged(model.names[infinite])} are as extreme as "
                f"they can be, so their coefficients are {abridged(theta[infinite])}. "
                "The other terms are fitted to the remaining pairs."
            )
        stuck = model.is_at_bound(theta)
        if stuck.any():
            warn(
                f"{abridged(model.names[stuck])} reached the end of their range, at "
                f"{abridged(theta[stuck])}, and count as fixed there."
            )


def fit_model(
    terms: list[Any],
    network: ERGMNetwork,
    method: str,
    alpha: float,
    offset_coef: Any,
    settings: MCMLESettings,
    seed: SeedSequence,
    *,
    constraints: Sequence[SpaceConstraint] = (),
    target_stats: Any = None,
) -> ERGMFit:
    if target_stats is None:
        _refuse_constant(network)
    model = constrain(BoundERGM.bind(terms, network), constraints)
    if constraints and target_stats is None:
        _refuse_constant(model.network)
    _check_method(model, method, target_stats)
    _refuse_two_mode_triangles(model)
    start = ERGMEstimate(model.initial(offset_coef), ~model.is_offset)
    deviations, targets, fit_seed = None, None, child_seed(seed, 0)
    with single_threaded_blas():
        if target_stats is not None:
            targets = np.full(len(model.names), np.nan)
            names = model.names[start.free].tolist()
            targets[start.free] = as_parameters("target_stats", target_stats, names)
            model, start = draw_stand_in(model, start, targets, child_seed(seed, 5))
        if not has_dependence(model):
            method = "exact" if method == "auto" else method
            if targets is None:
                estimate = fit_exactly(model, start, alpha)
            else:
                estimate = with_stand_in_loglik(model, start)
        elif method == "mple":
            estimate = fit_mple(model, start, alpha, settings, fit_seed)
        elif targets is None and is_enumerable(model):
            method, estimate = "exact", fit_by_enumeration(model, start)
        else:
            method = "monte_carlo"
            task = model, start, settings, fit_seed, targets
            try:
                estimate, deviations = fit_monte_carlo(*task)
            except DegeneracyError:
                if targets is None:
                    raise
                raise unreached_targets(model) from None
    if targets is not None:
        estimate = at_targets(model, estimate, targets)
    model = model.at(estimate.theta)
    return ERGMFit(model, estimate, method, alpha, seed, deviations, targets)


def _check_method(model: BoundERGM, method: str, targets: Any) -> None:
    if method == "mple" and targets is not None:
        raise ValueError(
            "The pseudo-likelihood needs observed ties, not target_stats. Use "
            "method='auto'."
        )
    if method == "mple" and model.network.space.conserved:
        raise ValueError(
            "Under these constraints the other pairs determine each tie, so there is "
            "no pseudo-likelihood. Use method='auto'."
        )


def _refuse_two_mode_triangles(model: BoundERGM) -> None:
    for term in (term.innermost for term in model.terms):
        if term.needs_triangles and model.network.modes is not None:
            raise ValueError(
                f"A two-mode graph has no triangles, so {term.term_name} is always 0. "
                "For its closure, use gwb1dsp, gwb2dsp or cycle(4); or ignore the "
                "modes, with as_graph(G, bipartite=False)."
            )


def _refuse_constant(network: ERGMNetwork) -> None:
    n_ties, n_pairs = len(network.free_edges), network.n_observed
    if n_ties in (0, n_pairs):
        subject = "The graph has" if len(network.graphs) == 1 else "The graphs have"
        kind = "free" if network.space.is_restricted else "observed"
        raise ValueError(
            f"{subject} {n_ties:,} ties among {n_pairs:,} {kind} pairs. A model needs "
            "both tied and untied pairs: check how the graph was built, or give "
            "target_stats."
        )
