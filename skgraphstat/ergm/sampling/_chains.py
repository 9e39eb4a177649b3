"""Markov chains on graphs, run until they reach an effective sample size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import SeedSequence
from scipy.fft import next_fast_len

from ..._runtime import child_seed, interruptible_chunks, kernel_rng, parallel_map
from .._errors import degeneracy
from .._model import BoundERGM
from ..kernels._metropolis import (
    N_TIES,
    NEEDS_ROOM,
    NOT_FINITE,
    OLDEST,
    REMOVING,
    STEP,
    run_chain,
)
from ._proposals import ClassProposer, ListProposer
from ._swapping import SwapProposer

N_CHAINS = 4  # more would allow more workers, but each needs its own burn-in
MAX_SIMULATED_TIES = 10_000_000  # in a simulated graph
_TASK_STEPS = 2**23  # a worker is never busy for much longer than a second or two
_BURN_IN = 3  # in autocorrelation times
_LEAST_LENGTH = 12  # autocorrelation times that a chain needs to estimate that time
_RESOLUTION = 4  # draws saved for each autocorrelation time, or up to twice that

Proposer = ClassProposer | ListProposer | SwapProposer


def has_dependence(model: BoundERGM) -> bool:
    """Whether a term or a constraint makes the pairs depend on each other."""
    return bool(model.is_dependent.any()) or model.network.space.is_dependent


def proposer_for(
    model: BoundERGM, *, fill: bool = False, like_observed: bool = False
) -> Proposer:
    """Return what explores the sample space or, with `fill`, the unobserved pairs."""
    network = model.network
    if fill:
        return ListProposer(model, network.missing)
    if network.space.conserved:
        return SwapProposer(model)
    if network.space.listed is not None:
        return ListProposer(model, network.space.listed)
    return ClassProposer(model, like_observed=like_observed)


@dataclass(frozen=True)
class TieChain:
    """The state of a chain: the ties that it may change, and its random generator."""

    ties: np.ndarray
    rng: np.ndarray


def start_chains(
    ties: np.ndarray, seed: SeedSequence, count: int = N_CHAINS
) -> list[TieChain]:
    return [TieChain(ties, kernel_rng(child_seed(seed, k))) for k in range(count)]


@dataclass(frozen=True, eq=False)
class TieSampler:
    """The Metropolis-Hastings sampler of one model, at one value of its parameters."""

    model: BoundERGM
    proposer: Proposer
    coef: np.ndarray
    moves: Any  # the proposer's tables for these coefficients
    max_ties: int

    @classmethod
    def at(
        cls, model: BoundERGM, proposer: Proposer, theta: np.ndarray, guard: bool = True
    ) -> "TieSampler":
        """Return the sampler at `theta`.

        With `guard`, a graph far denser than the observed one raises DegeneracyError.
        """
        coef = model.natural(theta)
        limit = proposer.runaway if guard else MAX_SIMULATED_TIES
        return cls(model, proposer, coef, proposer.moves(model, coef), limit)

    @property
    def sweep(self) -> int:
        """The number of steps in which each tie is proposed for removal about once."""
        return int(2 * self.proposer.expected_ties) + 10

    @cached_property
    def _computed(self) -> np.ndarray:
        """The components whose change statistics are not in the proposer's table."""
        tabled, parts = self.proposer.tabled, enumerate(self.model.parts)
        return np.flatnonzero([k not in tabled for k, p in parts for _ in p.components])

    def edges(self, chain: TieChain) -> np.ndarray:
        return np.concatenate([self.proposer.fixed, chain.ties])

    def advance(
        self, chain: TieChain, n_draws: int, interval: int
    ) -> tuple[TieChain, np.ndarray]:
        """Run the chain. Return its new state, and its statistics at each interval."""
        n_columns, n_nodes = len(self.coef), self.model.network.n_nodes
        draws = np.empty((n_draws, n_columns))
        counters, rng = np.zeros(4, dtype=np.int64), chain.rng.copy()
        if isinstance(self.proposer, SwapProposer):
            task = self.model, self.moves, self.coef, chain.ties, rng, draws, interval
            return TieChain(self.proposer.run(*task), rng), draws
        counters[REMOVING] = int(rng[2]) >> 40 & 1
        while counters[STEP] < n_draws * interval:  # repeats when a list is full
            edges, n_ties = self.edges(chain), len(chain.ties)
            state = self.model.load(edges, room=16 + 2 * len(edges) // n_nodes)
            capacity = 1 << (3 * n_ties // 2 + 128).bit_length()
            ties = np.zeros((capacity, 3), dtype=np.int64)
            ties[:n_ties, :2] = chain.ties
            ties[:n_ties, 2] = self.proposer.locate(chain.ties)
            counters[N_TIES], counters[OLDEST] = n_ties, 0
            program = state.program._replace(
                components=state.program.components[self._computed]
            )
            fixed = state.graph, program, self.moves, self.proposer.limits, self.coef
            work = np.concatenate([state.statistics, state.statistics])
            changing = ties.ravel(), counters, rng, work, draws.ravel()
            done = int(counters[STEP])
            left = n_draws * interval - done
            for chunk in interruptible_chunks(left, left * state.work_per_pair):
                stop = done + chunk.stop
                status = run_chain(*fixed, *changing, self.max_ties, interval, stop)
                if status == NOT_FINITE:
                    self.model.check_finite(work[None, n_columns:])
                if status in (NEEDS_ROOM, NOT_FINITE):
                    break
            queue = counters[OLDEST] + np.arange(counters[N_TIES])
            chain = TieChain(ties[queue % capacity, :2], rng)
            if len(chain.ties) > self.max_ties:
                raise self._runaway()
        return chain, draws

    def _runaway(self) -> ValueError:
        if self.max_ties != MAX_SIMULATED_TIES:
            return degeneracy(self.model)
        return ValueError(
            f"A simulated graph passed the limit of {MAX_SIMULATED_TIES:,} ties. "
            "Lower the coefficients, or use fewer nodes."
        )


class ChainSample:
    """The statistics drawn so far by some chains of one sampler."""

    def __init__(
        self, sampler: TieSampler, chains: list[TieChain], memory: float
    ) -> None:
        self.sampler, self.chains = sampler, chains
        self.interval = max(1, round(memory / _RESOLUTION))
        self.draws = np.empty((len(chains), 0, len(sampler.coef)))
        self.tau = float(_RESOLUTION)  # the longest autocorrelation time, in draws

    @property
    def memory(self) -> float:
        """The longest autocorrelation time, in steps."""
        return max(self.tau * self.interval, self.sampler.sweep / 2)

    @property
    def n_steps(self) -> int:
        return len(self.chains) * self.draws.shape[1] * self.interval

    @property
    def kept(self) -> np.ndarray:
        """The draws after burn-in: chains by draws by statistics."""
        burn_in = min(math.ceil(_BURN_IN * self.tau), self.draws.shape[1] // 4)
        return self.draws[:, burn_in:]

    @property
    def effective_size(self) -> float:
        return self.kept.shape[0] * self.kept.shape[1] / self.tau

    def shortfall(self, effective_size: float) -> int:
        """Return how many draws each chain should add next to approach this size."""
        length = self.draws.shape[1]
        times = max(effective_size / len(self.chains), _LEAST_LENGTH) + _BURN_IN
        lacking = math.ceil(times * self.tau) - length
        if lacking <= 0:
            return 0
        wanted = min(lacking + length // 16 + 1, max(4 * length, 16 * _RESOLUTION))
        return max(1, min(wanted, _TASK_STEPS // self.interval))

    def add(self, results: Sequence[tuple[TieChain, np.ndarray]]) -> None:
        self.chains = [chain for chain, _ in results]
        self.draws = np.hstack([self.draws, np.stack([draws for _, draws in results])])
        length = self.draws.shape[1]
        if length < _LEAST_LENGTH:
            return
        self.tau = _slowest_time(self.draws[:, length - self.kept.shape[1] :])
        if self.tau > 2 * _RESOLUTION and length >= 128:
            self.draws = self.draws[:, (length + 1) % 2 :: 2]
            self.interval, self.tau = 2 * self.interval, self.tau / 2


def grow(
    targets: Sequence[tuple[ChainSample, float]], max_steps: float, n_jobs: int | None
) -> int:
    """Run samples to these effective sizes, or for `max_steps`. Return the steps."""
    spent = 0
    while spent < max_steps:
        short = [(s, count) for s, size in targets if (count := s.shortfall(size))]
        if not short:
            break
        tasks = [
            (sample.sampler, chain, count, sample.interval)
            for sample, count in short
            for chain in sample.chains
        ]
        spent += sum(count * interval for _, _, count, interval in tasks)
        results = iter(parallel_map(_advance, tasks, n_jobs=n_jobs))
        for sample, _ in short:
            sample.add([next(results) for _ in sample.chains])
    return spent


def _advance(
    task: tuple[TieSampler, TieChain, int, int],
) -> tuple[TieChain, np.ndarray]:
    return task[0].advance(*task[1:])


def autocorrelation_times(draws: np.ndarray) -> np.ndarray:
    """Return the integrated autocorrelation time of each statistic, in draws.

    `draws` has the shape (chains, draws, statistics). This is Geyer's initial monotone
    sequence estimate, bounded below by 1. Every chain is centred on the common mean, so
    chains that disagree get a long time.
    """
    moving, centred = _centred(draws)
    times = np.ones(len(moving))
    times[moving] = _times(centred)
    return times


def varies(draws: np.ndarray) -> np.ndarray:
    """Return which statistics moved by more than the rounding of their running sums."""
    return _centred(draws)[0]


def _centred(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return which statistics vary, and those as (statistics, chains, draws)."""
    series = draws.transpose(2, 0, 1).copy()  # numpy is slow along a short last axis
    flat = series.reshape(len(series), -1)
    sizes = np.maximum(np.abs(flat[:, 0]), 1e-100)
    moving = flat.max(axis=1) - flat.min(axis=1) > 1e-11 * sizes
    flat -= flat.sum(axis=1, keepdims=True) / flat.shape[1]
    return moving, series[moving]


def _times(centred: np.ndarray) -> np.ndarray:
    length = centred.shape[2]
    size = next_fast_len(2 * length, real=True)
    spectrum = np.fft.rfft(centred, size)
    power = (spectrum.real**2 + spectrum.imag**2).sum(axis=1)
    lagged = np.fft.irfft(power, size)[:, : length - length % 2]
    sums = np.minimum.accumulate(lagged[:, ::2] + lagged[:, 1::2], axis=1)
    return np.maximum(2 * np.maximum(sums, 0).sum(axis=1) / lagged[:, 0] - 1, 1)


def _slowest_time(draws: np.ndarray) -> float:
    """Return the longest time of any statistic, or of its residual on the others."""
    centred = _centred(draws)[1]
    if len(centred) == 0:
        return 1.0
    scores = centred.reshape(len(centred), -1)
    scores /= np.sqrt(np.square(scores).sum(axis=1, keepdims=True))
    residuals = np.linalg.inv(scores @ scores.T + 1e-6 * np.eye(len(scores))) @ scores
    series = np.concatenate([scores, residuals]).reshape(-1, *centred.shape[1:])
    return float(_times(series).max())
