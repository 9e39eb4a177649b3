"""The steps of fitting a model that estimation, selection and tests share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..._base import check_graphs
from ..._runtime import batches, parallel_map
from ...graph import GraphData
from ...graph._csr import CSR
from ...models import GraphModel
from ...models._model import IncompatibleModelError
from ..density._grid import MAX_KL
from ..density._solver import SpectrumSolver
from ..density._spectrum import Bandwidth, Spectrum
from ..simulation._simulator import (
    TASK_SECONDS,
    DrawRequest,
    ModelSimulator,
    draw_seconds,
)
from ..simulation._summaries import summarize_each
from ._kl_search import KLSearch
from ._moment_search import MomentSearch, ObservedGraph


def check_model_graphs(X: Any) -> list[GraphData]:
    """Convert graphs that a random graph model is to be fitted to."""
    graphs = check_graphs(X, binary=True)
    for index, graph in enumerate(graphs):
        if graph.n_nodes < 2:
            raise ValueError(
                f"Graph {index} has one node, so no model fits it. Leave it out."
            )
    return graphs


def observe(
    graphs: Sequence[GraphData], summaries: bool, n_jobs: int | None, verbose: int
) -> list[ObservedGraph]:
    """Return each graph's size and, if `summaries`, its spectral summaries."""
    csrs = [graph._csr for graph in graphs]
    if not summaries:
        return _observe_each(False, csrs)
    runs = batches([draw_seconds(g.n_nodes, g.n_edges) for g in graphs], TASK_SECONDS)
    results = parallel_map(
        partial(_observe_each, True),
        [csrs[run] for run in runs],
        n_jobs=n_jobs,
        verbose=verbose,
        description="Summaries",
    )
    return [observed for result in results for observed in result]


def _observe_each(summaries: bool, graphs: list[CSR]) -> list[ObservedGraph]:
    values = summarize_each(graphs) if summaries else [np.empty(0)] * len(graphs)
    pairs = zip(graphs, values, strict=True)
    return [ObservedGraph(g.n_nodes, len(g.indices) // 2, row) for g, row in pairs]


@dataclass(frozen=True)
class ModelFitter:
    """A model, its draws so far, and whether its estimates minimise KL."""

    simulator: ModelSimulator
    solver: SpectrumSolver
    by_kl: bool

    @classmethod
    def configure(
        cls, model: GraphModel, options: Any, seed: Any, by_kl: bool, bounds: Any = None
    ) -> "ModelFitter":
        """Read the options that the estimators of this family have in common."""
        bandwidth = Bandwidth.from_parameters(options.bandwidth, 1.0)
        solver = SpectrumSolver(options.matrix, "auto", options.solver, bandwidth)
        simulator = ModelSimulator(model, seed, bounds, options.n_draws, options.n_jobs)
        return cls(simulator, solver.seeded(seed), by_kl)

    @property
    def model(self) -> GraphModel:
        return self.simulator.model

    @property
    def divergence(self) -> KLSearch:
        return KLSearch(self.simulator, self.solver)

    @property
    def needs_summaries(self) -> bool:
        return not self.model.settled_by_edges

    def kl_spectra(self, graphs: Sequence[GraphData], verbose: int) -> Sequence[Any]:
        """Return each graph's spectrum if estimates minimise KL, and otherwise None."""
        if not self.by_kl:
            return [None] * len(graphs)
        return self.solver.spectra(graphs, self.simulator.n_jobs, verbose)

    def estimate(
        self, observed: ObservedGraph, spectrum: Spectrum | None
    ) -> np.ndarray:
        if spectrum is None:
            return MomentSearch.run(self.simulator, observed).estimate()
        return self.divergence.minimize(observed, spectrum)[0]

    def weights(self, n_nodes: Sequence[int]) -> np.ndarray:
        """Return each graph's share in a pooled estimate: by pairs, or by nodes."""
        sizes = np.array(n_nodes, dtype=float)
        weights = sizes * (sizes - 1) if self.model.settled_by_edges else sizes
        return weights / weights.sum()

    def pool(self, n_nodes: Sequence[int], estimates: np.ndarray) -> np.ndarray:
        mean = estimates[0] + self.weights(n_nodes) @ (estimates - estimates[0])
        return self.model.nearest(max(n_nodes), mean)

    def bootstrap(
        self,
        sizes: Sequence[tuple[int, int]],
        parameter: np.ndarray,
        key: tuple[int, ...],
        verbose: int = 0,
    ) -> np.ndarray:
        """Draw a graph of each size (nodes, edges), and return their estimates."""
        admit, solver = self.simulator.admit, self.solver if self.by_kl else None
        requests = [DrawRequest(n, edges, admit(n, parameter)) for n, edges in sizes]
        measure = partial(_measure, self.needs_summaries, solver)
        draws = self.simulator.run(measure, requests, key, sizes[0][1], verbose)
        return np.array([self.estimate(*draw) for draw in draws])

    def mean_divergence(
        self, graphs: Sequence[GraphData], parameter: np.ndarray
    ) -> float:
        """Return the mean KL. A graph that the model cannot produce counts `MAX_KL`."""
        total, spectra = 0.0, self.solver.spectra(graphs, self.simulator.n_jobs)
        for g, spectrum in zip(graphs, spectra, strict=True):
            try:
                total += self.divergence.at(g.n_nodes, g.n_edges, spectrum, parameter)
            except IncompatibleModelError:
                total += MAX_KL
        return total / len(graphs)


def _measure(
    summaries: bool, solver: SpectrumSolver | None, graphs: list[CSR]
) -> list[tuple[ObservedGraph, Spectrum | None]]:
    spectra = [None] * len(graphs) if solver is None else solver.solve(graphs)
    return list(zip(_observe_each(summaries, graphs), spectra, strict=True))
