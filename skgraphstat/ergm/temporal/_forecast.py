"""The chance of each tie in the next wave, given only the wave before."""

from dataclasses import dataclass

import numpy as np
from numpy.random import SeedSequence
from scipy.special import expit

from .._model import FORCED, BoundERGM
from .._prediction import given_the_rest, refuse_determined
from ..sampling._chains import has_dependence
from ..sampling._simulate import ERGMSimulation, keep_edges

_DRAWS = 50, 400  # the least and most simulated waves that a forecast averages
_DRAWN_PAIRS = 2 * 10**7  # in all the draws together, between those two


@dataclass(frozen=True)
class WaveForecast:
    """A model that is bound to one transition, of which it reads the earlier wave."""

    model: BoundERGM
    theta: np.ndarray
    seed: SeedSequence
    n_jobs: int | None

    def log_odds(self, pairs: np.ndarray) -> np.ndarray:
        """Return the marginal log-odds that each pair is tied in the later wave.

        Each simulated wave gives the pair's probability given the rest of that wave.
        Their mean varies far less than the share of the waves that have the tie.
        """
        model, network = self.model, self.model.network
        refuse_determined(network)
        coef = model.natural(self.theta)
        if not has_dependence(model):
            values = given_the_rest(model, coef, network.edges, pairs)
            return values.clip(-FORCED, FORCED)
        count = int(np.clip(_DRAWN_PAIRS // network.n_pairs, *_DRAWS))
        waves = ERGMSimulation(model, self.theta, self.seed, self.n_jobs, guard=False)
        tied, untied = np.zeros((2, len(pairs)))
        for edges in waves.map(keep_edges, count):
            values = given_the_rest(model, coef, edges, pairs).clip(-300, 300)
            tied += expit(values)
            untied += expit(-values)
        return np.log(tied) - np.log(untied)
