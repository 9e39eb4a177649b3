"""The estimator of exponential random graph models."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._base import LazyAttributesMixin, check_number, check_option
from .._runtime import RandomStateLike, as_seed, child_seed
from ._constraints import as_constraints
from ._formula_estimator import FormulaEstimator
from ._network import as_network
from ._prediction import check_ties, log_odds, observed_ties
from .diagnostics._goodness_of_fit import goodness_of_fit
from .diagnostics._summary import coefficient_table, diagnostic_table
from .estimation._fit import ERGMFit, fit_model
from .estimation._mcmle import MCMLESettings
from .sampling._simulate import sample_graphs

_WORST_LOG_PROBABILITY = np.log(np.finfo(float).eps)  # as in scikit-learn's log_loss


class LogisticERGM(LazyAttributesMixin, ClassifierMixin, FormulaEstimator):
    """An exponential random graph model, with statnet's formulas.

    A graph has probability proportional to ``exp(coef @ statistics(graph))``, so the
    log-odds of a tie, given all the others, is linear in its change statistics.

    Parameters
    ----------
    formula : str or terms, default="edges"
        The terms, in R's or Python's spelling, or a sum of term objects.
    method : {"auto", "mple"}, default="auto"
        "auto" maximises the likelihood: exactly if pairs are independent, and otherwise
        by Monte Carlo. "mple" maximises the pseudo-likelihood, which is much faster.
    constraints : str, default=None
        Restricts the graphs that the model ranges over, as in ergm: a sum of ``edges``,
        ``degrees``, ``idegrees``, ``odegrees``, ``b1degrees``, ``b2degrees``,
        ``bd(maxout=4)``, ``blocks("sex", levels2=2)`` and ``blockdiag("school")``.
    alpha : float, default=0.0
        For "mple": the penalty is `alpha` times half the sum of squared coefficients,
        other than that of ``edges``.
    variables : dict, default=None
        The values of names in the formula, such as a decay or a pair covariate.
    offset_coef : float or list of float, default=None
        The coefficients of ``offset()`` terms that do not give their own.
    effective_size : int, default=1000
        The Monte Carlo error of each coefficient is at most its standard error divided
        by the square root of this effective sample size.
    max_iter : int, default=60
        The maximum number of rounds of simulating graphs and updating the estimate.
    n_jobs : int, default=None
        How many of the four Markov chains run in parallel.
    random_state : int, numpy random generator or None, default=None
        Seeds the chains.
    verbose : int, default=0
        Whether to show a progress bar. The MPLE's standard errors show one regardless
        from 100,000 ties, where they can take minutes.

    Attributes
    ----------
    coef_ : ndarray of shape (n_parameters,)
        Coefficients and estimated decays. One whose statistic is at an extreme is
        infinite.
    term_names_ : ndarray of str
        Their names, as in statnet.
    stderr_, covariance_, mc_error_ : ndarray
        Standard errors, covariance matrix and Monte Carlo errors: zero for a parameter
        that is fixed or infinite, and NaN if the fit did not converge. For the MPLE of
        a dependent model, the first two are Godambe's sandwich estimate, which is
        simulated on first use.
    loglik_, loglik_error_, aic_, bic_ : float
        The log-likelihood, its Monte Carlo error, and criteria (smaller is better).
        The MPLE of a dependent model has none of them. Under ``bd``, or with the ties
        or degrees fixed, they are relative to the model with zero coefficients.
    phase_loglik_ : float
        For a metastable fit only: the log-likelihood given the observed graph's phase.
    pseudo_loglik_ : float
        The log pseudo-likelihood, for "mple" only.
    traces_ : pandas.DataFrame
        For a Monte Carlo MLE: the last chains' statistics minus the observed ones.
    method_ : {"exact", "monte_carlo", "mple"}
    converged_ : bool
    n_iter_ : int
    classes_ : ndarray
        0 for no tie and 1 for a tie.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import LogisticERGM
    >>> formula = 'edges + nodematch("club") + gwesp(0.25, fixed=TRUE)'
    >>> model = LogisticERGM(formula, random_state=0).fit(nx.karate_club_graph())
    >>> list(model.term_names_)
    ['edges', 'nodematch.club', 'gwesp.fixed.0.25']
    >>> model.converged_, round(model.loglik_, -1)
    (True, -190.0)
    """

    traces_: pd.DataFrame

    def __init__(
        self,
        formula: Any = "edges",
        method: str = "auto",
        *,
        constraints: str | None = None,
        alpha: float = 0.0,
        variables: Any = None,
        offset_coef: Any = None,
        effective_size: int = 1000,
        max_iter: int = 60,
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
        verbose: int = 0,
    ) -> None:
        self.formula = formula
        self.method = method
        self.constraints = constraints
        self.alpha = alpha
        self.variables = variables
        self.offset_coef = offset_coef
        self.effective_size = effective_size
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any = None, *, target_stats: Any = None) -> Self:
        """Estimate the coefficients.

        Parameters
        ----------
        X : graph, list of graphs or Dyads
            Several graphs share one model. Pairs that are NaN in a matrix, or left out
            of the `Dyads`, are unobserved.
        y : array-like, default=None
            Optional, and equal to the pairs' ties.
        target_stats : array-like or mapping by name, default=None
            The statistics to fit, in place of those of `X`, which then needs no ties.
            Offsets have none.

        Returns
        -------
        self
        """
        check_option("method", self.method, ("auto", "mple"))
        check_number("alpha", self.alpha, 0, 1e12)
        check_number("effective_size", self.effective_size, 50, 10**6, integer=True)
        check_number("max_iter", self.max_iter, 1, 10**4, integer=True)
        if self.alpha and self.method != "mple":
            raise ValueError(
                "alpha penalises the pseudo-likelihood: set method='mple'."
            )
        seed, terms, network = as_seed(self.random_state), self._terms(), as_network(X)
        check_ties(X, y)
        settings = MCMLESettings(
            self.effective_size, self.max_iter, self.n_jobs, self.verbose
        )
        constraints = as_constraints(self.constraints, self.variables)
        options = self.method, self.alpha, self.offset_coef, settings, seed
        result = fit_model(
            terms, network, *options, constraints=constraints, target_stats=target_stats
        )
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self._result: ERGMFit = result
        self._constraints = constraints
        self.coef_, self.term_names_ = result.theta.copy(), result.model.names.copy()
        self.method_, self.classes_ = result.method, np.array([0, 1])
        self.converged_ = result.estimate.converged
        self.n_iter_ = result.estimate.n_iter
        self.mc_error_ = result.mc_error
        for name, value in result.optional_attributes().items():
            setattr(self, name, value)
        result.warn_of_limits()
        self._warn_if_unconverged()
        return self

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

    def sample(
        self,
        n_samples: int | None = None,
        *,
        coef: Any = None,
        graph: Any = None,
        random_state: RandomStateLike = None,
    ) -> Any:
        """Draw nearly independent graphs. With `coef` and `graph`, no fit is needed.

        Parameters
        ----------
        n_samples : int, optional
            Return a list of this many draws, rather than one draw.
        coef : array-like or mapping by name, default=None
            The parameters. By default, the fitted ones.
        graph : graph, default=None
            Gives the nodes and attributes, and the chains' start. By default, the
            fitted one.
        random_state : int, numpy random generator or None, default=None
            By default, the estimator's.

        Returns
        -------
        GraphData or list of GraphData
            With the graph's labels and attributes. For several graphs, each draw is a
            list of as many.
        """
        count = 1 if n_samples is None else n_samples
        check_number("n_samples", count, 1, 10**7, integer=True)
        if coef is None or graph is None:
            self._warn_if_unconverged()
            result = self._result
            terms, levels = list(result.model.terms), result.model.data.levels
            constraints = self._constraints
        else:
            terms, levels = self._terms(), None
            constraints = as_constraints(self.constraints, self.variables)
        network = result.model.network if graph is None else as_network(graph)
        if graph is None:
            constraints = []  # the fitted network has them already
        theta = self.coef_ if coef is None else coef
        guard = coef is None and graph is None
        seed = self._seed(random_state, 1)
        draws = sample_graphs(
            terms, network, levels, theta, count, seed, self.n_jobs, guard, constraints
        )
        return draws[0] if n_samples is None else draws

    def goodness_of_fit(
        self, n_samples: int = 100, *, random_state: RandomStateLike = None
    ) -> pd.DataFrame:
        """Compare the observed graph with graphs drawn from the fitted model.

        Parameters
        ----------
        n_samples : int, default=100
            How many graphs to draw.
        random_state : int, numpy random generator or None, default=None
            By default, the estimator's.

        Returns
        -------
        pandas.DataFrame
            Indexed by ``statistic`` and ``value``: nodes by "degree" (or "idegree" and
            "odegree"), ties by shared partners ("esp"), pairs by geodesic "distance",
            and the "model"'s own statistics. ``observed`` stands beside the draws'
            ``mean``, ``std``, ``median`` and central 95% (``lower``, ``upper``), with
            a two-sided ``pvalue``. A two-mode graph has "b1degree" and "b2degree", and
            no "esp". A fit to `target_stats` has only "model".
        """
        self._warn_if_unconverged()
        check_number("n_samples", n_samples, 2, 10**6, integer=True)
        seed = self._seed(random_state, 2)
        model, targets = self._result.model, self._result.targets
        return goodness_of_fit(model, self.coef_, n_samples, seed, self.n_jobs, targets)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return each pair's log-odds of a tie, given the rest of its graph.

        Parameters
        ----------
        X : Dyads, graph or list of graphs
            A graph stands for its observed pairs, in the order of ``Dyads(graph)``.

        Returns
        -------
        ndarray of shape (n_pairs,)
        """
        check_is_fitted(self)
        seed = child_seed(self._result.seed, 3)
        return log_odds(self._result.model, self.coef_, X, seed, self._constraints)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each pair's probabilities of no tie and a tie, given the rest.

        Parameters
        ----------
        X : Dyads, graph or list of graphs
            Only these pairs are computed.

        Returns
        -------
        ndarray of shape (n_pairs, 2)
        """
        return expit(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X: Any) -> np.ndarray:
        """Return 1 for each pair that is more likely tied than not, given the rest.

        Parameters
        ----------
        X : Dyads, graph or list of graphs
            The pairs.

        Returns
        -------
        ndarray of shape (n_pairs,)
        """
        return (self.decision_function(X) > 0).astype(int)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the mean log probability of each pair's state, given the rest.

        Parameters
        ----------
        X : Dyads, graph or list of graphs
            The pairs.
        y : array-like, default=None
            Optional, and equal to the pairs' ties.
        sample_weight : array-like, default=None
            The weight of each pair.

        Returns
        -------
        float
            Larger is better. An impossible state counts as -36, as in ``log_loss``.
        """
        check_ties(X, y)
        margins = self.decision_function(X) * (2 * observed_ties(X) - 1)
        logs = np.maximum(-np.logaddexp(0, -margins), _WORST_LOG_PROBABILITY)
        return float(np.average(logs, weights=sample_weight))

    def _seed(self, random_state: RandomStateLike, key: int) -> np.random.SeedSequence:
        given = self.random_state if random_state is None else random_state
        return child_seed(as_seed(given), key)

    def _warn_if_unconverged(self) -> None:
        check_is_fitted(self)
        if not self.converged_:
            remedy = "Raise max_iter"
            if self.n_iter_ < self.max_iter:
                remedy = "Its chains mix slowly. Lower effective_size"
            warnings.warn(
                f"The fit did not converge in {self.n_iter_} rounds: coef_ is only "
                "where the search stopped, and has no standard errors or likelihood. "
                f"{remedy}, fix any decay, or simplify the model.",
                ConvergenceWarning,
                stacklevel=3,
            )
