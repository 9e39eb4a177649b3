"""The chance of each pair's tie, given the rest of its graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import SeedSequence
from scipy.special import expit

from ._constraints import SpaceConstraint, constrain
from ._model import FORCED, BoundERGM
from ._network import ERGMNetwork, as_dyads, whole_network
from .sampling._chains import has_dependence
from .sampling._simulate import ERGMSimulation, keep_edges

_WORST_LOG_PROBABILITY = np.log(np.finfo(float).eps)  # as in scikit-learn's log_loss
_FILLS = 16, 400  # least and most draws of unobserved pairs that a prediction averages
_FILLED_TIES = 200_000  # in all the draws together, between those two


def log_odds(
    model: BoundERGM,
    theta: np.ndarray,
    X: Any,
    seed: SeedSequence,
    constraints: Sequence[SpaceConstraint] = (),
) -> np.ndarray:
    """Return the log-odds of the pairs of `X`, averaging over any unobserved pairs."""
    refuse_determined(model.network)
    views = as_dyads(X)
    network = ERGMNetwork.from_graphs([whole_network(view).graphs[0] for view in views])
    placed = zip(views, network.starts, strict=False)
    pairs = np.concatenate([view._rows() + start for view, start in placed])
    model = constrain(for_prediction(model, network), constraints)
    network, coef = model.network, model.natural(theta)
    if not (len(network.missing) and has_dependence(model)):
        return given_the_rest(model, coef, network.edges, pairs).clip(-FORCED, FORCED)

    # A draw is conditional on the pair's own state too. Weighting it by one over that
    # state's probability undoes this; an unobserved pair needs no such weight.
    simulation = ERGMSimulation(model, theta, seed, None, guard=False, fill=True)
    keys = network.keys(pairs)
    signs = np.where(np.isin(keys, network.keys(network.edges)), 1.0, -1.0)
    known = ~np.isin(keys, network.keys(network.missing))
    tied = untied = np.zeros(len(pairs))
    count = int(np.clip(_FILLED_TIES // (len(network.edges) + 1), *_FILLS))
    for edges in simulation.map(keep_edges, count):
        values = given_the_rest(model, coef, edges, pairs).clip(-300, 300)
        weights = np.where(known, 1 / expit(signs * values), 1.0)
        tied, untied = tied + weights * expit(values), untied + weights * expit(-values)
    return np.log(tied) - np.log(untied)


def for_prediction(model: BoundERGM, network: ERGMNetwork) -> BoundERGM:
    """Return the fitted statistics for other graphs, unless they need a position."""
    n_fitted, n_given = len(model.network.graphs), len(network.graphs)
    if ".NetworkID" in model.data.graph_level and n_given != n_fitted:
        raise ValueError(
            f"The formula uses .NetworkID, a graph's position among the {n_fitted} "
            f"fitted ones, which is unknown for {n_given} on their own. Use a value of "
            "G.graph in its place or, in a panel, .TimeID."
        )
    return model.on(network)


def refuse_determined(network: ERGMNetwork) -> None:
    if network.space.conserved:
        raise ValueError(
            "Under these constraints the other pairs determine each tie, so there is "
            "nothing to predict, and no marginal effect. For each pair's chance, "
            "average graphs from sample()."
        )


def given_the_rest(
    model: BoundERGM, coef: np.ndarray, edges: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """Return the log-odds, which are infinite where a constraint leaves no choice."""
    values, space = model.load(edges).log_odds(pairs, coef), model.network.space
    if not space.is_constrained:
        return values
    tied = np.isin(model.network.keys(pairs), model.network.keys(edges))
    free = space.contains(pairs)
    if space.bounds is not None:
        free &= space.bounds.allow_switching(space.bounds.degrees(edges), pairs, tied)
    return np.where(free, values, np.where(tied, np.inf, -np.inf))


def mean_log_probability(
    log_odds: np.ndarray, ties: np.ndarray, weights: Any = None
) -> float:
    logs = -np.logaddexp(0, log_odds * (1 - 2 * ties))
    return float(np.average(logs.clip(min=_WORST_LOG_PROBABILITY), weights=weights))


def observed_ties(X: Any) -> np.ndarray:
    """Return the state of each pair of `X`, which must all be observed."""
    views = as_dyads(X)
    for view in views:
        if not view._is_whole and len(view.graph.unobserved):
            unobserved = view._rank(view.graph.unobserved)
            unknown = np.isin(view._rank(view._rows()), unobserved)
            if unknown.any():
                raise ValueError(
                    f"The pair {tuple(view.pairs[unknown][0].tolist())} is unobserved, "
                    "so it has no state to score. Leave it out, or use predict_proba."
                )
    ties = np.concatenate([view.ties for view in views])
    if not len(ties):
        raise ValueError("There are no pairs to score. Pass a graph with two nodes.")
    return ties


def check_ties(X: Any, y: Any) -> None:
    if y is not None and not np.array_equal(np.ravel(y), observed_ties(X)):
        raise ValueError(
            "y must equal the pairs' ties, Dyads(graph).ties: the model reads them "
            "from the graph. Leave y out."
        )
