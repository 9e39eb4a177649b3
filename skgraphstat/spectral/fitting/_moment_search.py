"""Fit a model to one graph's summaries, by zooming in on the parameter.

Each round draws graphs across a box of parameter values, regresses their summaries on
the parameter, and moves to a narrower box around the best match. The regression in the
last box is the synthetic likelihood.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...models._model import IncompatibleModelError
from ..simulation._box import SearchBox, trial_points
from ..simulation._simulator import DrawSize, ModelSimulator, Purpose
from ..simulation._summaries import SUMMARIES, summarize_each
from ._synthetic_likelihood import SyntheticLikelihood

_BOX_ERRORS = 7.0  # The last box is at least this many standard errors wide.
_MAX_ZOOM = 8.0  # One round narrows a box by this factor at most.
_WORTH_A_SAMPLE = 0.35  # A full sample is redrawn only to shrink a box to this share.
_MAX_ROUNDS = 12
# Pilot rounds follow one moment with a sixth of the draws. At equal accuracy, they save
# 30 to 50% of the draws for Barabási-Albert and Watts-Strogatz graphs of 100 to 500
# nodes. They add 16% where the first box is already narrow enough.
_PILOT_SHARE = 6
# A lack of fit inflates the standard error, which would stop the search too early, so
# the box shrinks to this share regardless. Without that, the root mean squared error of
# a Barabási-Albert exponent is 0.025 instead of 0.009 at 5,000 nodes, and 0.12 instead
# of 0.004 at 30,000.
_LACK_OF_FIT_ZOOM = 0.3
_MISFIT = 100.0  # A model's own draws hardly ever lie beyond this squared distance.
_EDGE_SLACK = 0.25  # The log odds of an edge may lie this far outside the draws' range.


class ObservedGraph(NamedTuple):
    """A graph's size, and its spectral summaries."""

    n_nodes: int
    n_edges: int
    summaries: np.ndarray


@dataclass(frozen=True)
class MomentSearch:
    """The finished search for one graph's parameter under one model.

    It began in the box `first` and ended in `last`. `moment` is the index of the
    summary that it followed, or None if it followed all of them.
    """

    simulator: ModelSimulator
    observed: ObservedGraph
    size: DrawSize
    moment: int | None
    first: SearchBox
    last: SearchBox

    @classmethod
    def run(cls, simulator: ModelSimulator, observed: ObservedGraph) -> "MomentSearch":
        model, (n_nodes, n_edges, summaries) = simulator.model, observed
        size = DrawSize.near(model, n_nodes, n_edges)
        name = model.moment(n_edges / math.comb(n_nodes, 2))
        moment = None if name is None else SUMMARIES.index(name)
        if model.settled_by_edges:
            return cls(simulator, observed, size, moment, SearchBox(), SearchBox())
        box = first = bracket(simulator, n_nodes, n_edges, 1.5)
        least = simulator.least_width(n_nodes)
        # Small pilot samples zoom in. A full one follows, and corrects a poor choice.
        for pilot in [False] if moment is None else [True, False]:
            seen: set[SearchBox] = set()
            while box not in seen and len(seen) < _MAX_ROUNDS:
                seen.add(box)
                fit = _likelihood(simulator, observed, size, box, pilot)
                point = trial_points(box.n_axes)[fit.match(summaries, moment)]
                zoom = np.clip(_BOX_ERRORS * fit.stderr(moment), 1 / _MAX_ZOOM, 1)
                if fit.fits_badly(moment):
                    zoom = np.minimum(zoom, _LACK_OF_FIT_ZOOM)
                if pilot or zoom.min() < _WORTH_A_SAMPLE:
                    widths = np.maximum(box.width * zoom, least)
                    before, box = box, SearchBox.around(box.place(point), widths)
                    # Stop if the box only moved. At equal accuracy, that saves 2 to 5%
                    # of the draws for one graph, and more for graphs that share them.
                    if box.levels == before.levels:
                        break
        return cls(simulator, observed, size, moment, first, box)

    @property
    def likelihood(self) -> SyntheticLikelihood:
        return _likelihood(self.simulator, self.observed, self.size, self.last, False)

    def distances(self, summaries: np.ndarray) -> np.ndarray:
        """Return the squared Mahalanobis distance of summaries at each trial point."""
        squares = self.likelihood.scores(summaries) ** 2
        return squares[:, 0 if self._edges_inform else 1 :].sum(axis=1)

    def estimate(self) -> np.ndarray:
        """Return the parameter of greatest synthetic likelihood.

        If the model does not describe the graph, that maximum depends on accidental
        correlations between the summaries, so the moment estimate is returned instead.
        The same holds if the moment is nearly sufficient, as the rest add only noise.
        """
        n_nodes, n_edges, summaries = self.observed
        if not self.last.n_axes:
            return self.simulator.parameter_for(n_nodes, n_edges)
        distances = self.distances(summaries)
        best = int(distances.argmin())
        if distances[best] > _MISFIT or self.likelihood.suffices(self.moment):
            best = self.likelihood.match(summaries, self.moment)
        point = self.last.place(trial_points(self.last.n_axes)[best])
        return self.simulator.to_parameter(n_nodes, point)

    def stderr(self) -> np.ndarray:
        """Return a rough standard error, binomial if the edge count is sufficient."""
        n_nodes, n_edges, _ = self.observed
        if not self.last.n_axes:
            spread = math.sqrt(n_edges * (1 - n_edges / math.comb(n_nodes, 2)) + 0.5)
            low = self.simulator.parameter_for(n_nodes, n_edges - spread)
            high = self.simulator.parameter_for(n_nodes, n_edges + spread)
            return (high - low) / 2
        point = self.simulator.to_point(n_nodes, self.estimate())
        error = self.point_stderr()
        ends = np.clip([point - error, point + error], 0, 1)
        return np.diff(self.simulator.to_parameter(n_nodes, ends), axis=0)[0] / 2

    def point_stderr(self) -> np.ndarray:
        """Return the standard error in the unit cube that the search runs in."""
        return self.likelihood.stderr(None) * self.last.width

    def log_likelihood(self) -> float:
        """Return the log density of the summaries given the edge count.

        The parameter is integrated out under a flat prior, so a model is penalised for
        the share of its range that does not fit.
        """
        n_nodes, n_edges, summaries = self.observed
        edges, rest = self.likelihood.log_densities(summaries)
        share = float(np.log(self.last.width / self.first.width).sum())
        if not self._edges_inform:
            return _log_mean_exp(rest) + share
        low, high = self.likelihood.edge_range
        if not low - _EDGE_SLACK <= summaries[0] <= high + _EDGE_SLACK:
            raise IncompatibleModelError(
                f"Model {self.simulator.model.name!r} gave no graph with about "
                f"{n_edges:,} edges on {n_nodes:,} nodes. Widen its bounds."
            )
        if self.moment == 0:  # the box holds all parameters that give this edge count
            share = 0.0
        else:
            pilot, size = self.moment is not None, self.size
            start = _likelihood(self.simulator, self.observed, size, self.first, pilot)
            prior_edges, _ = start.log_densities(summaries)
            share += _log_mean_exp(edges) - _log_mean_exp(prior_edges)
        return _log_mean_exp(edges + rest) - _log_mean_exp(edges) + min(share, 0.0)

    @property
    def _edges_inform(self) -> bool:
        """Whether the edge count follows from the parameter, and is not given."""
        return self.size.low < 0


def bracket(
    simulator: ModelSimulator, n_nodes: int, n_edges: int, factor: float
) -> SearchBox:
    """Return a box of the parameters that give the edge count to within a factor.

    If the model cannot convert an edge count to a parameter, the box is the whole cube.
    """
    counts = n_edges / factor - 1, n_edges * factor + 1
    low, high = (simulator.parameter_for(n_nodes, count) for count in counts)
    if np.isnan(low).any():
        return SearchBox.whole(len(simulator.bounds(n_nodes)))
    low, high = simulator.to_point(n_nodes, low), simulator.to_point(n_nodes, high)
    return SearchBox.around((low + high) / 2, np.abs(high - low))


def _likelihood(
    simulator: ModelSimulator,
    graph: ObservedGraph,
    size: DrawSize,
    box: SearchBox,
    pilot: bool,
) -> SyntheticLikelihood:
    """Return the synthetic likelihood within a box, which similar graphs share."""
    n_nodes, n_edges, _ = graph
    n_draws = simulator.draws_for(n_nodes, n_edges)
    if pilot:
        n_draws = max(n_draws // _PILOT_SHARE, 8)
    key = (Purpose.SUMMARIES, *size, *box.key, n_draws)

    def fit() -> SyntheticLikelihood:
        requests = simulator.fill(size, box, n_draws)
        summaries = np.array(simulator.run(summarize_each, requests, key, n_edges))
        points = np.empty((n_draws, 0))
        if box.n_axes:
            points = simulator.locate(n_nodes, box, [r.parameter for r in requests])
        return SyntheticLikelihood.fit(n_nodes, points, summaries)

    return simulator.remember(key, fit)


def _log_mean_exp(values: np.ndarray) -> float:
    # SciPy's logsumexp spends longer on checking its arguments than a search takes.
    return float(np.logaddexp.reduce(values)) - math.log(len(values))
