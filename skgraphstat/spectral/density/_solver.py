"""From graphs to spectra: the choice of method, batching, and a cache."""

import hashlib
import itertools
import math
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from ..._base import check_number, check_option
from ..._runtime import RandomStateLike, as_seed, batches, parallel_map
from ...graph import GraphData
from ...graph._data import CSR
from ._lanczos import approximate_spectrum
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


class _SpectrumCache:
    """Recent spectra, keyed by content, so a grid search solves each graph once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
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
        """Fix the Lanczos probes, so that results do not depend on the list order."""
        return replace(self, seed=int(as_seed(random_state).generate_state(1)[0]))

    def spectra(
        self, graphs: Sequence[GraphData], n_jobs: int | None = 1, verbose: int = 0
    ) -> list[Spectrum]:
        """Return each graph's scaled spectrum."""
        keys = [self._key(graph._csr) for graph in graphs]
        found = {key: CACHE.get(key) for key in keys}
        by_size: dict[int, dict[Hashable, CSR]] = defaultdict(dict)
        for key, graph in zip(keys, graphs, strict=True):
            if found[key] is None:
                by_size[graph.n_nodes][key] = graph._csr
        missing = [pair for n in sorted(by_size)[::-1] for pair in by_size[n].items()]
        costs = [_cost(csr.n_nodes) for _, csr in missing]
        tasks = [[csr for _, csr in missing[run]] for run in batches(costs, _TASK_COST)]
        results = parallel_map(
            self.solve, tasks, n_jobs=n_jobs, verbose=verbose, description="Spectra"
        )
        solved = (spectrum for result in results for spectrum in result)
        for (key, _), spectrum in zip(missing, solved, strict=True):
            found[key] = spectrum
            CACHE.put(key, spectrum)
        return [found[key] for key in keys]  # type: ignore[misc]

    def solve(self, graphs: Sequence[CSR]) -> list[Spectrum]:
        """Return the scaled spectra, bypassing the cache and stacking equal sizes."""
        spectra: list[Spectrum] = []
        for size, run in itertools.groupby(graphs, lambda csr: csr.n_nodes):
            matrices = [SymmetricMatrix.of(csr, self.matrix) for csr in run]
            factor = self._factor(size)
            if size <= _WHOLE_NODES and self._is_exact(size):
                plain = exact_spectra(stack_eigenvalues(matrices))
            else:
                plain = [self._solve_by_component(each, factor) for each in matrices]
            spectra += [spectrum.scaled(factor) for spectrum in plain]
        return spectra

    def _factor(self, n_nodes: int) -> float:
        scaled = self.scale == "auto" and self.matrix == "adjacency"
        return 1 / math.sqrt(n_nodes) if scaled else 1.0

    def _is_exact(self, n_nodes: int) -> bool:
        limit = self.exact_nodes if self.method == "auto" else _SMALL_COMPONENT
        return self.method == "exact" or n_nodes <= limit

    def _key(self, csr: CSR) -> Hashable:
        digest = hashlib.sha1(csr.indptr.data, usedforsecurity=False)
        digest.update(csr.indices.data)
        if (csr.weights != 1).any():
            digest.update(csr.weights.data)
        options = (self.matrix, self.scale) if self._is_exact(csr.n_nodes) else self
        return digest.digest(), csr.n_nodes, options

    def _solve_by_component(self, matrix: SymmetricMatrix, factor: float) -> Spectrum:
        n_nodes = matrix.csr.n_nodes
        # In a symmetric matrix strong components are the components, and need no copy.
        n_components, components = connected_components(
            matrix.csr.to_scipy(), connection="strong"
        )
        sizes = np.bincount(components)
        probed = sizes[components] > _SMALL_COMPONENT
        if self._is_exact(n_nodes) or not probed.any():
            if sizes.max() > MAX_EXACT_NODES:
                raise ValueError(
                    f"A graph has a component of {sizes.max():,} nodes, and the limit "
                    f"for exact eigenvalues is {MAX_EXACT_NODES:,}. Use the spectral "
                    'density with solver="auto", which approximates them.'
                )
            if n_components == 1:
                return exact_spectra(stack_eigenvalues([matrix]))[0]
            values = component_eigenvalues(matrix, components, np.ones(n_nodes, bool))
            return exact_spectra(values[None])[0]
        fixed = self.bandwidth.fixed
        return approximate_spectrum(
            matrix.to_scipy(),
            probed,
            component_eigenvalues(matrix, components, ~probed),
            replace(self.bandwidth, fixed=fixed and fixed / factor),
            self.tol,
            np.random.default_rng(self.seed),
        )


def _cost(n_nodes: int) -> float:
    """Estimate the time to solve a graph, in nodes cubed, with a fixed overhead."""
    return (n_nodes + 60.0) ** 3
