"""Graphs drawn from a model, far enough apart to be nearly independent."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import SeedSequence
from sklearn.exceptions import ConvergenceWarning

from ..._runtime import child_seed, parallel_map, progress, warn
from .._constraints import SpaceConstraint, constrain
from .._model import BoundERGM
from .._network import ERGMNetwork
from ..formula._arguments import as_numbers
from ._chains import ChainSample, TieChain, TieSampler, grow, proposer_for, start_chains

_PILOT_SIZE = 64  # effective draws used to estimate the autocorrelation time
_PILOT_SWEEPS = 20_000  # the most sweeps to spend on that estimate
_SPACING = 2  # autocorrelation times between graphs: a correlation of about 0.02
_MAX_SPACING = 500  # in sweeps
_MAX_RESIZES = 12
_TASK_STEPS = 2**22

GraphMeasure = Callable[[np.ndarray, SeedSequence], Any]


class ERGMSimulation:
    """Chains that have passed their burn-in, with the interval between draws."""

    def __init__(
        self,
        model: BoundERGM,
        theta: np.ndarray,
        seed: SeedSequence,
        n_jobs: int | None,
        *,
        guard: bool = True,
        fill: bool = False,
        sweeps: int | None = None,
        verbose: int = 0,
    ) -> None:
        """Start the chains, and run them through their burn-in.

        With `fill`, only the unobserved pairs are drawn. With `sweeps`, the draws are
        that many sweeps apart, and the autocorrelation time is not estimated.
        """
        self.seed, self.n_jobs, self.verbose = seed, n_jobs, verbose
        proposer = proposer_for(model, fill=fill)
        self.sampler = TieSampler.at(model, proposer, theta, guard=guard)
        self.chains = start_chains(proposer.start, child_seed(seed, 0))
        if sweeps is not None:
            self.interval = sweeps * self.sampler.sweep
            self.map(keep_edges, 2 * len(self.chains))
            return
        for _ in range(_MAX_RESIZES):
            sample = self._run_pilot()
            n_ties = float(np.mean([len(chain.ties) for chain in self.chains]))
            if guard or n_ties < 2 * proposer.expected_ties + 20:
                break
            proposer.expected_ties = n_ties  # the coefficients suit a much denser graph
            self.sampler = TieSampler.at(model, proposer, theta, guard=guard)
        spacing = math.ceil(_SPACING * sample.memory)
        self.interval = min(spacing, _MAX_SPACING * self.sampler.sweep)
        if sample.effective_size < _PILOT_SIZE / 4:
            warn(
                "The chains did not mix, so these graphs may not be typical of the "
                "model, which is probably degenerate. Use geometrically weighted "
                "terms, such as gwesp(0.25, fixed=TRUE).",
                ConvergenceWarning,
            )

    def _run_pilot(self) -> ChainSample:
        scale = self.sampler.sweep + self.sampler.model.network.n_nodes
        sample = ChainSample(self.sampler, self.chains, self.sampler.sweep + scale)
        grow([(sample, _PILOT_SIZE)], _PILOT_SWEEPS * scale, self.n_jobs)
        self.chains = sample.chains
        return sample

    def map(self, measure: GraphMeasure, count: int) -> list[Any]:
        """Return ``measure(edges, seed)`` for each of `count` graphs."""
        sampler, chains, interval = self.sampler, self.chains, self.interval
        per_task = max(1, min(_TASK_STEPS // interval, math.ceil(count / len(chains))))
        seeds = [child_seed(self.seed, 1, k) for k in range(count)]
        shares = [seeds[k : k + per_task] for k in range(0, count, per_task)]
        results: list[Any] = []
        rounds = range(0, len(shares), len(chains))
        for first in progress(rounds, self.verbose, f"Simulating {count:,} graphs"):
            tasks = [
                (sampler, chain, interval, measure, share)
                for chain, share in zip(chains, shares[first:], strict=False)
            ]
            outcomes = parallel_map(_measure_graphs, tasks, n_jobs=self.n_jobs)
            chains = [chain for chain, _ in outcomes] + chains[len(outcomes) :]
            results += [value for _, values in outcomes for value in values]
        self.chains = chains
        return results


def _measure_graphs(
    task: tuple[TieSampler, TieChain, int, GraphMeasure, list[SeedSequence]],
) -> tuple[TieChain, list[Any]]:
    sampler, chain, interval, measure, seeds = task
    values = []
    for seed in seeds:
        chain, _ = sampler.advance(chain, 1, interval)
        values.append(measure(sampler.edges(chain), seed))
    return chain, values


def keep_edges(edges: np.ndarray, seed: SeedSequence) -> np.ndarray:
    return edges


def sample_graphs(
    terms: list[Any],
    network: ERGMNetwork,
    levels: Any,
    coef: Any,
    count: int,
    seed: SeedSequence,
    n_jobs: int | None,
    guard: bool,
    constraints: Sequence[SpaceConstraint] = (),
) -> list[Any]:
    """Draw graphs on the network's nodes, with their labels and attributes."""
    model = constrain(BoundERGM.bind(terms, network, levels), constraints)
    space = model.network.space
    if model.network.n_observed == 0:
        raise ValueError("The graph has no pair of nodes to tie. Give it two nodes.")
    if space.conserved and not len(model.network.free_edges):
        raise ValueError(
            "The constraints keep the ties or degrees of graph, which has none to "
            "move. Pass a graph that has the wanted ones."
        )
    theta = as_parameters("coef", coef, model.names.tolist())
    simulation = ERGMSimulation(model.at(theta), theta, seed, n_jobs, guard=guard)
    draws = [network.split(edges) for edges in simulation.map(keep_edges, count)]
    return [graphs[0] if len(graphs) == 1 else graphs for graphs in draws]


def as_parameters(name: str, values: Any, names: list[str]) -> np.ndarray:
    """Return one number for each of `names`, from a sequence or a mapping by name."""
    if isinstance(values, pd.Series):
        named = values.index.inferred_type == "string" and list(values.index) != names
        values = values.to_dict() if named else values.to_numpy()
    if isinstance(values, Mapping):
        values = [values[key] for key in names] if set(values) == set(names) else []
    return as_numbers(name, values, names)
