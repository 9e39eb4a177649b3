"""The estimator of temporal exponential random graph models."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..._base import check_graph, check_graphs
from ..._runtime import RandomStateLike, child_seed
from ...graph import Dyads, GraphData
from .._constraints import constrain
from .._estimator import LogisticERGM
from .._network import REQUIREMENTS, ERGMNetwork
from .._prediction import for_prediction, mean_log_probability, observed_ties
from ._forecast import WaveForecast
from ._waves import TIMING, as_transitions, as_wave, has_time, rewound, transition_from


class TemporalERGM(LogisticERGM):
    """A model of how a network changes between the waves of a panel, as in tergm.

    Each wave follows an exponential random graph model, given the wave before. With
    only ``Form`` and ``Persist`` or ``Diss``, it is the separable model (STERGM). The
    estimate is the conditional MLE. A transition covers the nodes that are in both of
    its waves, so nodes may join and leave.

    Parameters
    ----------
    formula : str or terms, default="Form(~edges) + Persist(~edges)"
        Terms inside the operators ``Form``, ``Persist``, ``Diss``, ``Cross`` and
        ``Change``. A term outside them counts in the later wave, as in ``Cross``.
    method : {"auto", "mple"}, default="auto"
        Whether to maximise the conditional likelihood or pseudo-likelihood.
    constraints : str, default=None
        Restricts each wave, as for :class:`LogisticERGM`.
    alpha : float, default=0.0
        For "mple": the ridge penalty on coefficients other than those of ``edges``.
    variables : dict, default=None
        The values of names in the formula, such as a decay or a pair covariate.
    offset_coef : float or list of float, default=None
        The coefficients of ``offset()`` terms that do not give their own.
    effective_size : int, default=1000
        The effective size of the Monte Carlo sample.
    max_iter : int, default=60
        The maximum number of rounds of simulating waves and updating the estimate.
    n_jobs : int, default=None
        How many of the four Markov chains run in parallel.
    random_state : int, numpy random generator or None, default=None
        Seeds the chains.
    verbose : int, default=0
        Whether to show a progress bar.

    Attributes
    ----------
    coef_, term_names_, stderr_, loglik_, aic_, bic_, converged_
        These and the others are as in :class:`LogisticERGM`. The likelihood is that of
        all waves after the first.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import TemporalERGM
    >>> waves = [nx.path_graph(6), nx.wheel_graph(6), nx.cycle_graph(6)]
    >>> model = TemporalERGM(random_state=0).fit(waves)
    >>> model.summary()["odds_ratio"].round(2).to_dict()
    {'Form(1)~edges': 0.5, 'Persist(1)~edges': 2.75}
    >>> model.sample().n_nodes
    6
    """

    def __init__(
        self,
        formula: Any = "Form(~edges) + Persist(~edges)",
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
        super().__init__(
            formula,
            method,
            constraints=constraints,
            alpha=alpha,
            variables=variables,
            offset_coef=offset_coef,
            effective_size=effective_size,
            max_iter=max_iter,
            n_jobs=n_jobs,
            random_state=random_state,
            verbose=verbose,
        )

    def fit(self, X: Any, y: None = None) -> Self:  # type: ignore[override]
        """Estimate the coefficients.

        Parameters
        ----------
        X : list of graphs
            The waves in order of time, or their :func:`~skgraphstat.ergm.transitions`.
            Terms read attributes from the later wave of each transition.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        steps, last_wave = as_transitions(X)
        super().fit(steps)
        self._last_wave = last_wave
        return self

    def sample(
        self,
        n_samples: int | None = None,
        *,
        coef: Any = None,
        graph: Any = None,
        random_state: RandomStateLike = None,
    ) -> Any:
        """Draw the next wave. With `coef` and `graph`, no fit is needed.

        Parameters
        ----------
        n_samples : int, optional
            Return a list of this many draws, rather than one draw.
        coef : array-like or mapping by name, default=None
            The parameters. By default, the fitted ones.
        graph : graph, default=None
            The wave to start from, such as an earlier draw. By default, the last one.
        random_state : int, numpy random generator or None, default=None
            By default, the estimator's. Each step in time has its own random numbers.

        Returns
        -------
        GraphData or list of GraphData
            With the nodes and attributes of the wave before.
        """
        if graph is None:
            check_is_fitted(self)
            if (graph := self._last_wave) is None:
                raise ValueError(
                    "The model was fitted to transitions, so it has no last wave. Say "
                    "where to start, as in sample(graph=waves[-1])."
                )
        step = self._transition_from(check_graph(graph, **REQUIREMENTS))
        seed = self._seed(random_state, step.graph_data[".TimeID"])
        draws = super().sample(n_samples, coef=coef, graph=step, random_state=seed)
        return as_wave(draws) if n_samples is None else list(map(as_wave, draws))

    def decision_function(self, X: Any) -> np.ndarray:
        """Return each pair's log-odds of a tie in the wave after `X`.

        Parameters
        ----------
        X : graph, Dyads or list of graphs
            A wave, some of its pairs, or waves of which the last is taken.

        Returns
        -------
        ndarray of shape (n_pairs,)
            In the order of ``Dyads(wave)``. Nothing of the next wave is taken as known.
        """
        check_is_fitted(self)
        graphs = check_graphs(X.graph if isinstance(X, Dyads) else X, **REQUIREMENTS)
        dyads = X if isinstance(X, Dyads) else Dyads(graphs[-1])
        return self._forecast(self._transition_from(graphs[-1])).log_odds(dyads._rows())

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each pair's probabilities of no tie and a tie in the wave after `X`.

        Parameters
        ----------
        X : graph, Dyads or list of graphs
            A wave, some of its pairs, or waves of which the last is taken.

        Returns
        -------
        ndarray of shape (n_pairs, 2)
        """
        return super().predict_proba(X)

    def predict(self, X: Any) -> np.ndarray:
        """Return 1 for each pair that is more likely tied than not in the next wave.

        Parameters
        ----------
        X : graph, Dyads or list of graphs
            A wave, some of its pairs, or waves of which the last is taken.

        Returns
        -------
        ndarray of shape (n_pairs,)
        """
        return super().predict(X)

    def score(self, X: Any, y: None = None) -> float:  # type: ignore[override]
        """Return the mean log probability of each pair's state, given the wave before.

        Parameters
        ----------
        X : list of graphs
            Transitions, or waves of which all but the first are forecast.
        y : None
            Ignored.

        Returns
        -------
        float
            Minus the log loss of the forecasts, so larger is better.
        """
        check_is_fitted(self)
        steps, last_wave = as_transitions(X)
        if last_wave is not None:
            self._refuse_unknown_time()
        log_odds = [self._forecast(s).log_odds(Dyads(s)._rows()) for s in steps]
        return mean_log_probability(np.concatenate(log_odds), observed_ties(steps))

    def _transition_from(self, wave: GraphData) -> GraphData:
        fitted = hasattr(self, "_result")
        last = self._result.model.network.graphs[-1] if fitted else None
        if last is not None and not has_time(wave, last):
            self._refuse_unknown_time()
        return transition_from(wave, last)

    def _refuse_unknown_time(self) -> None:
        if used := sorted(self._result.model.data.graph_level & TIMING):
            raise ValueError(
                f"The formula uses {' and '.join(used)}, and a wave does not say when "
                "it was observed. Pass part of skgraphstat.ergm.transitions(waves) of "
                "the whole panel instead, which does."
            )

    def _forecast(self, step: GraphData) -> WaveForecast:
        network = ERGMNetwork.from_graphs([rewound(step)])
        model = for_prediction(self._result.model, network)
        model = constrain(model, self._constraints)
        seed = child_seed(self._result.seed, 3)
        return WaveForecast(model, self.coef_, seed, self.n_jobs)
