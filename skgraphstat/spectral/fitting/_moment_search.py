"""Fit a model to one graph's summaries, by zooming in on the parameter."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...models._model import IncompatibleModelError
from ..simulation._box import SearchBox, trial_points
from ..simulation._simulator import DrawSize, ModelSimulator
from ..simulation._summaries import SUMMARIES, summarize_each
from ._synthetic_likelihood import SyntheticLikelihood

_BOX_ERRORS = 7.0  # standard errors that the last box spans at least
_MAX_ZOOM = 8.0  # in one round
_WORTH_A_SAMPLE = 0.35  # the zoom for which a full sample is drawn again
_BENT_ZOOM = 0.3
_MAX_ROUNDS = 12
_PILOT_SHARE = 6  # a round that follows one moment takes a sixth of the draws
_MISFIT = 100.0  # squared distance past which a model's own draws are hardly ever seen
_EDGE_SLACK = 0.25  # in log odds, between the graph and the nearest draw


class ObservedGraph(NamedTuple):
    """What fitting needs of a graph."""

    n_nodes: int
    n_edges: int
    summaries: np.ndarray


@dataclass(frozen=True)
class MomentSearch:
    """The search for one graph's parameter under one model."""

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
        for pilot in (True, False)[moment is None :]:
            seen: set[SearchBox] = set()
            while box not in seen and len(seen) < _MAX_ROUNDS:
                seen.add(box)
                reference = _reference(simulator, observed, size, box, pilot)
                point = trial_points(box.n_axes)[reference.match(summaries, moment)]
                zoom = np.clip(_BOX_ERRORS * reference.stderr(moment), 1 / _MAX_ZOOM, 1)
                if moment is not None and reference.bent[moment]:
                    # That error is not chance: a narrower box removes it.
                    zoom = np.minimum(zoom, _BENT_ZOOM)
                if box.is_at_edge(point, 0.1):
                    box = SearchBox.around(box.place(point), box.width)
                elif pilot or zoom.min() < _WORTH_A_SAMPLE:
                    widths = np.maximum(box.width * zoom, least)
                    after = SearchBox.around(box.place(point), widths)
                    if after.levels == box.levels:
                        seen.add(after)
                    box = after
        return cls(simulator, observed, size, moment, first, box)

    @property
    def reference(self) -> SyntheticLikelihood:
        return _reference(self.simulator, self.observed, self.size, self.last, False)

    def distance(self) -> float:
        """Return the least squared Mahalanobis distance, given the edge count."""
        squares = self.reference.scores(self.observed.summaries) ** 2
        if self._edges_inform:
            return float(squares.sum(axis=1).min())
        return float(squares[:, 1:].sum(axis=1).min())

    def estimate(self) -> np.ndarray:
        """Return the parameter of greatest synthetic likelihood.

        For a graph that the model does not describe, that would turn on accidents of
        the summaries' correlations, so the matched moment stands instead. It also does
        where it is nearly sufficient, and the rest would add only noise.
        """
        n_nodes, n_edges, summaries = self.observed
        if not self.last.n_axes:
            return self.simulator.parameter_for(n_nodes, n_edges)
        squares = (
            self.reference.scores(summaries)[:, 0 if self._edges_inform else 1 :] ** 2
        )
        distances = squares.sum(axis=1)
        best = int(distances.argmin())
        if distances[best] > _MISFIT or self.reference.suffices(self.moment):
            best = self.reference.match(summaries, self.moment)
        return self.simulator.to_parameter(
            n_nodes, self.last.place(trial_points(self.last.n_axes)[best])
        )

    def stderr(self) -> np.ndarray:
        """Return a rough standard error; a binomial one if the edges settle it."""
        n_nodes, n_edges, _ = self.observed
        if not self.last.n_axes:
            spread = math.sqrt(n_edges * (1 - n_edges / math.comb(n_nodes, 2)) + 0.5)
            low, high = (
                self.simulator.parameter_for(n_nodes, n_edges + s)
                for s in (-spread, spread)
            )
            return (high - low) / 2
        point = self.simulator.to_point(n_nodes, self.estimate())
        error = self.point_stderr()
        ends = np.clip([point - error, point + error], 0, 1)
        return np.diff(self.simulator.to_parameter(n_nodes, ends), axis=0)[0] / 2

    def point_stderr(self) -> np.ndarray:
        """Return the standard error in the unit cube that the search runs in."""
        return self.reference.stderr(None) * self.last.width

    def log_likelihood(self) -> float:
        """Return the log density of the summaries given the edge count.

        The parameter is integrated out under a flat prior, so a model pays for the
        share of its range that does not fit.
        """
        n_nodes, n_edges, summaries = self.observed
        edges, rest = self.reference.log_densities(summaries)
        share = float(np.log(self.last.width / self.first.width).sum())
        if not self._edges_inform:
            return _log_mean_exp(rest) + share
        low, high = self.reference.edge_range
        if not low - _EDGE_SLACK <= summaries[0] <= high + _EDGE_SLACK:
            raise IncompatibleModelError(
                f"Model {self.simulator.model.name!r} gave no graph with about "
                f"{n_edges:,} edges on {n_nodes:,} nodes. Widen its bounds."
            )
        if self.moment == 0:  # the box holds all parameters that give this edge count
            share = 0.0
        else:
            start = _reference(
                self.simulator,
                self.observed,
                self.size,
                self.first,
                self.moment is not None,
            )
            share += _log_mean_exp(edges) - _log_mean_exp(
                start.log_densities(summaries)[0]
            )
        return _log_mean_exp(edges + rest) - _log_mean_exp(edges) + min(share, 0.0)

    @property
    def _edges_inform(self) -> bool:
        """Whether the edge count follows from the parameter, and is not given."""
        return self.size.low < 0


def bracket(
    simulator: ModelSimulator, n_nodes: int, n_edges: int, factor: float
) -> SearchBox:
    """Return a box of the parameters that give the edge count to within a factor.

    Where the model cannot tell, that is all of them.
    """
    counts = n_edges / factor - 1, n_edges * factor + 1
    low, high = (simulator.parameter_for(n_nodes, count) for count in counts)
    if np.isnan(low).any():
        return SearchBox.whole(len(simulator.bounds(n_nodes)))
    low, high = simulator.to_point(n_nodes, low), simulator.to_point(n_nodes, high)
    return SearchBox.around((low + high) / 2, np.abs(high - low))


def _reference(
    simulator: ModelSimulator,
    observed: ObservedGraph,
    size: DrawSize,
    box: SearchBox,
    pilot: bool,
) -> SyntheticLikelihood:
    n_nodes, n_edges, _ = observed
    n_draws = simulator.draws_for(n_nodes, n_edges)
    if pilot:
        n_draws = max(n_draws // _PILOT_SHARE, 8)
    key = ("summaries", size, box, n_draws)

    def fit() -> SyntheticLikelihood:
        requests = simulator.fill(size, box, n_draws)
        summaries = np.array(simulator.run(summarize_each, requests, key, n_edges))
        if not box.n_axes:
            return SyntheticLikelihood.fit(n_nodes, np.empty((n_draws, 0)), summaries)
        drawn = np.array([request.parameter for request in requests])
        return SyntheticLikelihood.fit(
            n_nodes, simulator.locate(n_nodes, box, drawn), summaries
        )

    return simulator.remember(key, fit)


def _log_mean_exp(values: np.ndarray) -> float:
    top = values.max()
    return float(top + math.log(np.exp(values - top).mean()))
