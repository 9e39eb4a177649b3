"""The KL divergence of a spectrum from a model's, and the parameter minimising it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..density._grid import DensityGrid
from ..density._solver import SpectrumSolver
from ..density._spectrum import Spectrum
from ..simulation._box import SearchBox, trial_points
from ..simulation._simulator import DrawRequest, DrawSize, ModelSimulator, Purpose
from ._moment_search import MomentSearch, ObservedGraph, bracket

# Draws are averaged, so each can be rougher than the observed spectrum.
_DRAW_TOL = 0.05
_DRAW_EXACT_NODES = 700
_EDGE_FACTOR = 4.0  # Parameters that miss the edge count by more are not searched.
_BOX_ERRORS = 8.0  # The box around the moment estimate spans this many standard errors.
_MAX_ROUNDS = 6
# Each zoom is by a factor of 4. Under a wrong model the minimum is too flat for more.
_MAX_ZOOMS = 3


class _KLMinimum(NamedTuple):
    divergence: float
    point: np.ndarray  # in the box's own coordinates
    box: SearchBox


@dataclass(frozen=True)
class KLSearch:
    """Compares spectra with those of one model's draws."""

    simulator: ModelSimulator
    solver: SpectrumSolver

    def draws_at(
        self, n_nodes: int, n_edges: int, parameter: np.ndarray
    ) -> list[Spectrum]:
        """Return the spectra of draws for a graph of this size, at one parameter."""
        simulator = self.simulator
        parameter = simulator.admit(n_nodes, parameter)
        size = DrawSize.near(simulator.model, n_nodes, n_edges)
        if simulator.model.settled_by_edges:
            size = DrawSize(n_nodes, -1, -1)
        n_draws = max(simulator.draws_for(n_nodes, n_edges) // 6, 2)
        requests = [
            DrawRequest(n_nodes, (size.low + size.high) // 2, parameter)
        ] * n_draws
        return self._spectra(requests, (*size, n_draws), n_edges, parameter.tobytes())

    def at(
        self, n_nodes: int, n_edges: int, spectrum: Spectrum, parameter: np.ndarray
    ) -> float:
        """Return the divergence from the model's mean density at one parameter."""
        grid, density = self._density(spectrum)
        spectra = self.draws_at(n_nodes, n_edges, parameter)
        draws = grid.densities(spectra, self.solver.bandwidth)
        return float(grid.kl(density, draws.mean(axis=0)))

    def minimize(
        self, observed: ObservedGraph, spectrum: Spectrum
    ) -> tuple[np.ndarray, float]:
        """Return the parameter of least divergence, and that divergence.

        If the model is right, it is near the matched moment. A coarse scan of the whole
        range looks for a better place, in case the model is wrong.
        """
        simulator, (n_nodes, n_edges, _) = self.simulator, observed
        search = MomentSearch.run(simulator, observed)
        start, error = search.estimate(), search.stderr()
        low, high = (simulator.to_point(n_nodes, start + s * error) for s in (-1, 1))
        least = simulator.least_width(n_nodes)
        width = np.maximum(_BOX_ERRORS / 2 * (high - low), least)
        box = SearchBox.around((low + high) / 2, width)
        scan = partial(self._scan, observed, search.size, *self._density(spectrum))

        best = scan(box, True)
        rival = scan(bracket(simulator, n_nodes, n_edges, _EDGE_FACTOR), False)
        if rival.divergence < best.divergence or box.is_at_edge(best.point, 0.05):
            least = np.maximum(box.width, rival.box.width / 4**_MAX_ZOOMS)
            for _ in range(_MAX_ROUNDS):
                zoom = 1 if rival.box.is_at_edge(rival.point, 0.05) else 4
                width = np.maximum(rival.box.width / zoom, least)
                after = SearchBox.around(rival.box.place(rival.point), width)
                if after == rival.box:
                    break
                rival = scan(after, bool((width <= least).all()))
            best = min(best, rival, key=lambda minimum: minimum.divergence)
        point = best.box.place(best.point)
        return simulator.to_parameter(n_nodes, point), best.divergence

    def _scan(
        self,
        observed: ObservedGraph,
        size: DrawSize,
        grid: DensityGrid,
        density: np.ndarray,
        box: SearchBox,
        fine: bool,
    ) -> _KLMinimum:
        """Smooth the densities of draws across a box, and find the nearest."""
        simulator, (n_nodes, n_edges, _) = self.simulator, observed
        n_draws = max(simulator.draws_for(n_nodes, n_edges) // (3 if fine else 8), 6)
        requests = simulator.fill(size, box, n_draws)
        spectra = self._spectra(requests, (*size, *box.key, n_draws), n_edges)
        densities = grid.densities(spectra, self.solver.bandwidth)

        drawn = simulator.locate(n_nodes, box, [r.parameter for r in requests])
        values = simulator.to_parameter(n_nodes, box.place(trial_points(box.n_axes)))
        trials = simulator.locate(n_nodes, box, values)
        reach = 0.25 if fine else n_draws ** (-1 / box.n_axes)
        parts = np.array_split(trials, 1 + len(trials) * grid.size // 2**18)
        means = (_smoother(drawn, p, reach) @ densities for p in parts if len(p))
        divergences = np.concatenate([grid.kl(density, m.clip(0.0)) for m in means])
        best = divergences.argmin()
        return _KLMinimum(float(divergences[best]), trials[best], box)

    def _density(self, spectrum: Spectrum) -> tuple[DensityGrid, np.ndarray]:
        grid = DensityGrid.covering([spectrum], [self.solver.bandwidth])
        return grid, grid.densities([spectrum], self.solver.bandwidth)[0]

    def _spectra(
        self,
        requests: list[DrawRequest],
        key: tuple,
        n_edges: int,
        variant: bytes = b"",
    ) -> list[Spectrum]:
        """Return the spectra of the requested draws.

        Every `variant` of a key is simulated with the same seeds, so the KL curve is
        smooth in the parameter.
        """
        rough = replace(self.solver, tol=_DRAW_TOL, exact_nodes=_DRAW_EXACT_NODES)
        key = (Purpose.SPECTRA, *key)
        work = n_edges + requests[0].n_nodes ** 2 // 5  # eigenvalues, in edges' worth
        draw = partial(self.simulator.run, rough.solve, requests, key, work)
        return self.simulator.remember((key, variant), draw)


def _smoother(drawn: np.ndarray, trials: np.ndarray, reach: float) -> np.ndarray:
    """Return the weights, by trial and draw, of a local linear regression."""
    offsets = (drawn - trials[:, None]) / reach
    distances = (offsets**2).sum(axis=2)
    weights = np.exp((distances.min(axis=1, keepdims=True) - distances) / 2)
    weights /= weights.sum(axis=1, keepdims=True)
    centre = np.einsum("td,tda->ta", weights, offsets)
    offsets -= centre[:, None]
    scatter = np.einsum("td,tda,tdb->tab", weights, offsets, offsets)
    tilt = np.linalg.solve(scatter + 0.02 * np.eye(drawn.shape[1]), centre[..., None])
    return weights * (1 - (offsets @ tilt)[..., 0])
