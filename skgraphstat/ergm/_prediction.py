"""The chance of each pair's tie, given the rest of its graph."""

from typing import Any

import numpy as np
from numpy.random import SeedSequence
from scipy.special import expit

from ._model import FORCED, BoundERGM
from ._network import ERGMNetwork, as_dyads, whole_network
from .sampling._simulate import ERGMSimulation, keep_edges

_FILLS = 16, 400  # least and most draws of unobserved pairs that a prediction averages
_FILLED_TIES = 200_000  # in all the draws together, between those two


def log_odds(
    model: BoundERGM, theta: np.ndarray, X: Any, seed: SeedSequence
) -> np.ndarray:
    """Return the log-odds of the pairs of `X`, averaging over any unobserved pairs."""
    views = as_dyads(X)
    network = ERGMNetwork.from_graphs([whole_network(view).graphs[0] for view in views])
    placed = zip(views, network.starts, strict=False)
    pairs = np.concatenate([view._rows() + start for view, start in placed])
    model = model.on(network)
    coef = model.natural(theta)
    if not (len(network.missing) and model.is_dependent.any()):
        return model.load(network.edges).log_odds(pairs, coef).clip(-FORCED, FORCED)

    # A draw is conditional on the pair's own state too. Weighting it by one over that
    # state's probability undoes this; an unobserved pair needs no such weight.
    simulation = ERGMSimulation(model, theta, seed, None, guard=False, fill=True)
    keys = network.keys(pairs)
    signs = np.where(np.isin(keys, network.keys(network.edges)), 1.0, -1.0)
    known = ~np.isin(keys, network.keys(network.missing))
    tied = untied = np.zeros(len(pairs))
    count = int(np.clip(_FILLED_TIES // (len(network.edges) + 1), *_FILLS))
    for edges in simulation.map(keep_edges, count):
        values = model.load(edges).log_odds(pairs, coef).clip(-300, 300)
        weights = np.where(known, 1 / expit(signs * values), 1.0)
        tied, untied = tied + weights * expit(values), untied + weights * expit(-values)
    return np.log(tied) - np.log(untied)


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
