"""The estimator of exponential random graph models."""

from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._base import check_number, check_option
from .._runtime import RandomStateLike, as_seed, child_seed
from ._constraints import as_constraints
from ._formula_estimator import FormulaEstimator
from ._network import as_network
from ._prediction import check_ties, log_odds, mean_log_probability, observed_ties
from .diagnostics._reports import ERGMReportsMixin
from .estimation._fit import fit_model
from .estimation._mcmle import MCMLESettings
from .sampling._simulate import sample_graphs


class LogisticERGM(ERGMReportsMixin, ClassifierMixin, FormulaEstimator):
    """An exponential random graph model, with statnet's formulas.

    A graph has probability proportional to ``exp(coef @ statistics(graph))``, so the
    log-odds of a tie, given all the others, is linear in its change statistics.

    Parameters
    ----------
    formula : str or terms, default="edges"
        The terms, in R's or Python's spelling, or a sum of term objects.
    method : {"auto", "mple"}, default="auto"
        "auto" maximises the likelihood: exactly if pairs are independent or there are
        several tiny graphs, and otherwise by Monte Carlo. "mple" maximises the
        pseudo-likelihood, which is much faster.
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
        self._result = result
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
        values = self.decision_function(X)
        return mean_log_probability(values, observed_ties(X), sample_weight)
