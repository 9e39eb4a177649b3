"""From graphs to spectra: the choice of method, batching, and a cache."""

import contextlib
import hashlib
import itertools
import math
import threading
from collections import Counter, OrderedDict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from ..._base import check_number, check_option
from ..._runtime import RandomStateLike, as_seed, batches, parallel_map
from ...graph import GraphData
from ...graph._csr import CSR
from ._lanczos import OverBudgetError, approximate_spectrum
from ._matrix import MATRICES, SymmetricMatrix, component_eigenvalues, stack_eigenvalues
from ._spectrum import SILVERMAN, Bandwidth, Spectrum, exact_spectra

MAX_EXACT_NODES = 15_000  # in one component: two dense copies take 3.6 GB
AUTO_EXACT_NODES = 3_000  # in one graph: about a second
# Components up to this size are solved exactly, which costs no more than Lanczos steps.
_SMALL_COMPONENT = 64
# Graphs up to this size are solved in stacks, since numpy holds the GIL for one matrix.
_WHOLE_NODES = 500
_TASK_COST = 4e8  # in nodes cubed: about 30 ms
_CACHE_BYTES = 2**26
_EXACT_SECONDS = 1e-10  # for each node cubed
# "auto" gives up quadrature that would take over this share of the exact solver's time.
_LANCZOS_SHARE = 0.5


class _SpectrumCache:
    """Recent spectra, keyed by content, so a grid search solves each graph once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._claimed: set[Hashable] = set()
        self.clear()

    def clear(self) -> None:
        self._spectra: OrderedDict[Hashable, Spectrum] = OrderedDict()
        self._bytes = 0

    def get(self, key: Hashable) -> Spectrum | None:
        with self._lock:
            if key in self._spectra:
                self._spectra.move_to_end(key)
            return self._spectra.get(key)

    def put(self, key: Hashable, spectrum: Spectrum) -> None:
        with self._lock:
            if self._spectra.setdefault(key, spectrum) is spectrum:
                self._bytes += self._size(spectrum)
            while self._bytes > _CACHE_BYTES:
                self._bytes -= self._size(self._spectra.popitem(last=False)[1])

    @contextlib.contextmanager
    def claim(self, keys: Sequence[Hashable]) -> Iterator[list[Hashable]]:
        """Reserve and yield the keys that are neither cached nor being solved."""
        with self._lock:
            unsolved = (key for key in keys if key not in self._spectra)
            free = [key for key in unsolved if key not in self._claimed]
            self._claimed.update(free)
        try:
            yield free
        finally:
            with self._lock:
                self._claimed.difference_update(free)

    @staticmethod
    def _size(spectrum: Spectrum) -> int:
        return 2 * spectrum.values.nbytes + 500


CACHE = _SpectrumCache()


@dataclass(frozen=True)
class SpectrumSolver:
    """Everything that decides a graph's spectrum."""

    matrix: str = "adjacency"
    scale: str | None = "auto"
    method: str = "auto"
    bandwidth: Bandwidth = SILVERMAN
    tol: float = 0.02
    seed: int = 0
    exact_nodes: int = AUTO_EXACT_NODES

    def __post_init__(self) -> None:
        check_option("matrix", self.matrix, MATRICES)
        check_option("scale", self.scale, ("auto", None))
        check_option("solver", self.method, ("auto", "exact", "lanczos"))
        check_number("tol", self.tol, 0.001, 0.5)

    def seeded(self, random_state: RandomStateLike) -> "SpectrumSolver":
        """Fix the seed from which each graph's Lanczos probes are derived."""
        return replace(self, seed=int(as_seed(random_state).generate_state(1)[0]))

    def spectra(
        self,
        graphs: Sequence[GraphData],
        n_jobs: int | None = 1,
        verbose: int = 0,
        independent: bool = False,
    ) -> list[Spectrum]:
        """Return each graph's scaled spectrum.

        Distinct graphs get independent Lanczos probes, because resampling cannot see
        an error that graphs share. If `independent`, so do the repeats of one graph.
        """
        keys, seen = [], Counter[Hashable]()
        for graph in graphs:
            content = self._key(graph._csr)
            keys.append((content, seen[content]))
            seen[content] += independent and not self.is_exact(graph.n_nodes)
        found = {key: CACHE.get(key) for key in keys}
        csrs = {key: graph._csr for key, graph in zip(keys, graphs, strict=True)}
        missing = [key for key in found if found[key] is None]
        missing.sort(key=lambda key: -csrs[key].n_nodes)
        runs = batches([_cost(csrs[key].n_nodes) for key in missing], _TASK_COST)
        tasks = [{key: (csrs[key], key[1]) for key in missing[run]} for run in runs]
        results = parallel_map(
            self._share, tasks, n_jobs=n_jobs, verbose=verbose, description="Spectra"
        )
        for key, spectrum in zip(missing, itertools.chain(*results), strict=True):
            # Solving the last few graphs twice is simpler than waiting for a thread.
            ready = spectrum or CACHE.get(key) or self._solve([(csrs[key], key[1])])[0]
            found[key] = ready
            CACHE.put(key, ready)
        return [found[key] for key in keys]  # type: ignore[misc]

    def _share(self, task: Mapping[Any, tuple[CSR, int]]) -> list[Spectrum | None]:
        """Solve a task, but give None for graphs that another thread is solving.

        The threads of a grid search want the same spectra, and so divide the work.
        """
        with CACHE.claim(list(task)) as keys:
            spectra = self._solve([task[key] for key in keys])
            solved = dict(zip(keys, spectra, strict=True))
            for key, spectrum in solved.items():
                CACHE.put(key, spectrum)
        return [solved.get(key) or CACHE.get(key) for key in task]

    def solve(self, graphs: Sequence[CSR]) -> list[Spectrum]:
        """Return the scaled spectra, bypassing the cache and stacking equal sizes."""
        return self._solve([(csr, 0) for csr in graphs])

    def _solve(self, task: list[tuple[CSR, int]]) -> list[Spectrum]:
        """Solve each graph, which comes with the count of its earlier repeats."""
        spectra: list[Spectrum] = []
        for size, run in itertools.groupby(task, lambda pair: pair[0].n_nodes):
            graphs, repeats = zip(*run, strict=True)
            matrices = [SymmetricMatrix.of(csr, self.matrix) for csr in graphs]
            factor = self._factor(size)
            if size <= _WHOLE_NODES and self.is_exact(size):
                plain = exact_spectra(stack_eigenvalues(matrices))
            else:
                pairs = zip(matrices, repeats, strict=True)
                plain = [self._solve_by_component(*pair) for pair in pairs]
            spectra += [spectrum.scaled(factor) for spectrum in plain]
        return spectra

    def _factor(self, n_nodes: int) -> float:
        scaled = self.scale == "auto" and self.matrix == "adjacency"
        return 1 / math.sqrt(n_nodes) if scaled else 1.0

    def is_exact(self, n_nodes: int) -> bool:
        limit = self.exact_nodes if self.method == "auto" else _SMALL_COMPONENT
        return self.method == "exact" or n_nodes <= limit

    def _key(self, csr: CSR) -> Hashable:
        digest = hashlib.sha1(csr.indptr.data, usedforsecurity=False)
        digest.update(csr.indices.data)
        if (csr.weights != 1).any():
            digest.update(csr.weights.data)
        if self.is_exact(csr.n_nodes):
            return digest.digest(), self.matrix, self.scale
        # The bandwidth's unit depends on the other graphs, and not the spectrum.
        rule = replace(self.bandwidth, unit=1.0)
        return digest.digest(), replace(self, bandwidth=rule)

    def _solve_by_component(self, matrix: SymmetricMatrix, repeat: int) -> Spectrum:
        n_nodes = matrix.csr.n_nodes
        # In a symmetric matrix strong components are the components, and need no copy.
        n_components, components = connected_components(
            matrix.csr.to_scipy(), connection="strong"
        )
        sizes = np.bincount(components)
        probed = sizes[components] > _SMALL_COMPONENT
        solvable = sizes.max() <= MAX_EXACT_NODES
        if probed.any() and not self.is_exact(n_nodes):
            budget, fixed = math.inf, self.bandwidth.fixed
            if self.method == "auto" and solvable:
                budget = _LANCZOS_SHARE * _EXACT_SECONDS * float((sizes**3.0).sum())
            with contextlib.suppress(OverBudgetError):
                return approximate_spectrum(
                    matrix.to_scipy(),
                    probed,
                    component_eigenvalues(matrix, components, ~probed),
                    replace(
                        self.bandwidth, fixed=fixed and fixed / self._factor(n_nodes)
                    ),
                    self.tol,
                    (self.seed, repeat),
                    budget,
                )
        if not solvable:
            raise ValueError(
                f"A graph has a component of {sizes.max():,} nodes, and the limit "
                f"for exact eigenvalues is {MAX_EXACT_NODES:,}. Use the spectral "
                'density with solver="auto", which approximates them.'
            )
        if n_components == 1:
            return exact_spectra(stack_eigenvalues([matrix]))[0]
        values = component_eigenvalues(matrix, components, np.ones(n_nodes, bool))
        return exact_spectra(values[None])[0]


def _cost(n_nodes: int) -> float:
    """Estimate the time to solve a graph, in nodes cubed, with a fixed overhead."""
    return (n_nodes + 60.0) ** 3
