"""Draw graphs of an observed graph's size from a model, and cache the results."""

import math
import zlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.random import SeedSequence

from ..._base import check_number
from ..._runtime import batches, child_seed, parallel_map, warn
from ...graph._csr import CSR
from ...models import CustomModel, GraphModel
from ...models._model import IncompatibleModelError, check_bounds
from ._box import SearchBox, spread_points
from ._summaries import log_odds

Value = TypeVar("Value")

# Graphs whose log odds of an edge fall in one cell of this width share their draws; a
# regression on the edge count then removes the difference. Its error would show in
# graphs of more than _MAX_SHARED_NODES, which get draws at their own edge count.
_CELL_WIDTH = 0.08
_MAX_SHARED_NODES = 600
MAX_DRAWS = 100_000
TASK_SECONDS = 0.02
_MAX_KEPT = 4096  # results in one simulator


def draw_seconds(n_nodes: int, n_edges: int) -> float:
    """Return roughly how long it takes to draw and summarise a graph, to size tasks."""
    return 1e-4 + 1.5e-7 * (n_nodes + n_edges)


class Purpose(IntEnum):
    """The first part of a seed key. Changing a number changes seeded results."""

    SUMMARIES = 1
    SPECTRA = 2
    GOODNESS_OF_FIT = 3
    INTERVAL = 4
    PARAMETER_TEST = 5


class DrawSize(NamedTuple):
    """A node count, and the range of edge counts that draws are spread over.

    The range is -1 to -1 if the parameter alone determines the edge count.
    """

    n_nodes: int
    low: int
    high: int

    @classmethod
    def near(cls, model: GraphModel, n_nodes: int, n_edges: int) -> "DrawSize":
        if model.match(n_nodes, n_edges) is model and not model.settled_by_edges:
            return cls(n_nodes, -1, -1)  # the parameter alone sets the edge count
        exact = model.exact_edge_count(n_nodes, n_edges)
        if exact is not None or n_nodes > _MAX_SHARED_NODES:
            n_edges = n_edges if exact is None else exact
            return cls(n_nodes, n_edges, n_edges)
        cell = math.floor(log_odds(n_nodes, n_edges) / _CELL_WIDTH)
        n_pairs = math.comb(n_nodes, 2)
        ends = []
        for side in (cell, cell + 1):
            end = (n_pairs + 1) / (1 + math.exp(-side * _CELL_WIDTH)) - 0.5
            ends.append(min(max(math.ceil(end - 1e-6) - (side - cell), 0), n_pairs))
        try:
            for end in ends:
                model.match(n_nodes, end)
        except IncompatibleModelError:
            ends = [n_edges, n_edges]
        return cls(n_nodes, *ends)


@dataclass(frozen=True)
class ModelSimulator:
    """Draws from a model. Seeds follow from what is drawn, never from earlier calls.

    A graph's estimate therefore does not depend on which other graphs were fitted. The
    searches work in the unit cube, whose *points* map onto the parameters' bounds.
    """

    model: GraphModel
    seed: SeedSequence
    user_bounds: Any = None
    n_draws: int | None = None
    n_jobs: int | None = None
    _kept: dict[Hashable, Any] = field(default_factory=dict, repr=False, compare=False)

    def __post_init__(self) -> None:
        check_number("n_draws", self.n_draws, 12, MAX_DRAWS, integer=True, also=[None])

    def remember(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        if (value := self._kept.get(key)) is None:
            if len(self._kept) >= _MAX_KEPT:
                self._kept.clear()
            value = self._kept[key] = compute()
        return value

    def bounds(self, n_nodes: int) -> np.ndarray:
        return self.remember(n_nodes, partial(self._bounds, n_nodes))

    def _bounds(self, n_nodes: int) -> np.ndarray:
        own = check_bounds(self.model.bounds(n_nodes))
        if self.user_bounds is None:
            return own
        given = check_bounds(self.user_bounds)
        if (
            given.shape == own.shape
            and (given[:, 0] <= own[:, 1]).all()
            and (given[:, 1] >= own[:, 0]).all()
        ):
            return given.clip(own[:, :1], own[:, 1:])
        raise ValueError(
            f"bounds={self.user_bounds!r} do not fit model {self.model.name!r}, which "
            f"allows {own.tolist()} on {n_nodes} nodes. Give a range within that."
        )

    def to_parameter(self, n_nodes: int, points: np.ndarray) -> np.ndarray:
        """Take points of the unit cube to parameter values."""
        low, high = self.bounds(n_nodes).T
        return self.model.nearest(n_nodes, low + (high - low) * points**self.model.warp)

    def to_point(self, n_nodes: int, parameter: Any) -> np.ndarray:
        low, high = self.bounds(n_nodes).T
        shares = (parameter - low) / np.where(high > low, high - low, 1.0)
        return shares.clip(0, 1) ** (1 / self.model.warp)

    def locate(self, n_nodes: int, box: SearchBox, parameters: Any) -> np.ndarray:
        """Take parameter values to a box's own coordinates."""
        return (self.to_point(n_nodes, parameters) - box.start) / box.width

    def admit(self, n_nodes: int, parameter: Any) -> np.ndarray:
        """Return the nearest value within the bounds that the model takes."""
        return self.model.nearest(n_nodes, np.clip(parameter, *self.bounds(n_nodes).T))

    def least_width(self, n_nodes: int) -> np.ndarray:
        """Return the width of a box that holds several whole-number values."""
        ranges = np.maximum(np.diff(self.bounds(n_nodes))[:, 0], 1)
        return 4 * np.asarray(self.model.integer) / ranges

    def parameter_for(self, n_nodes: int, n_edges: float) -> np.ndarray:
        """Return the admissible value that gives this edge count; NaN if unknown."""
        n_edges = min(max(n_edges, 0), math.comb(n_nodes, 2))
        value = self.model.parameter_for(n_nodes, n_edges)
        return self.admit(n_nodes, np.array([value], dtype=float))

    def draws_for(self, n_nodes: int, n_edges: int) -> int:
        """Return the number of draws, fewer for large graphs because they vary less."""
        if self.n_draws is not None:
            return self.n_draws
        octave = int(math.log2(n_nodes + n_edges))
        n_axes = len(self.bounds(n_nodes))
        return n_axes * min(max(int(160 * 0.5 ** ((octave - 10) / 2.7)), 14), 160)

    def fill(self, size: DrawSize, box: SearchBox, n_draws: int) -> list["DrawRequest"]:
        """Return requests that spread over a box, and over a range of edge counts."""
        n_nodes = size.n_nodes
        counts = size.low + (np.arange(n_draws) * (size.high - size.low + 1)) // n_draws
        if box.n_axes:
            points = box.place(spread_points(n_draws, box.n_axes))
            values = self.to_parameter(n_nodes, points)
        else:
            values = np.array([self.parameter_for(n_nodes, m) for m in counts.tolist()])
        return list(map(partial(DrawRequest, n_nodes), counts.tolist(), values))

    def run(
        self,
        measure: Callable[[list[CSR]], list[Value]],
        requests: Sequence["DrawRequest"],
        key: tuple[int, ...],
        n_edges: int,
        verbose: int = 0,
    ) -> list[Value]:
        """Draw a graph for each request, and return what `measure` makes of each.

        The random numbers depend on the seed, the model's name and `key`, which starts
        with a `Purpose`. `n_edges` is used only to size the parallel tasks.
        """
        name = zlib.crc32(str(self.model.name).encode())
        seed = child_seed(self.seed, name, *(part % 2**64 for part in key))
        n_nodes = requests[0].n_nodes
        if isinstance(self.model, CustomModel):
            self.remember("rng", partial(_check_uses_rng, self.model, requests[0]))
        # Each chunk of requests has a seed, so its length depends on n_nodes alone.
        chunk = max(1, 2**14 >> (n_nodes + 100).bit_length() + 2)
        chunks = [
            (requests[start : start + chunk], child_seed(seed, start))
            for start in range(0, len(requests), chunk)
        ]
        seconds = chunk * draw_seconds(n_nodes, n_edges)
        results = parallel_map(
            partial(_draw_and_measure, self.model, measure),
            [chunks[run] for run in batches([seconds] * len(chunks), TASK_SECONDS)],
            n_jobs=self.n_jobs,
            verbose=verbose,
            description=self.model.name,
        )
        return [value for result in results for value in result]


class DrawRequest(NamedTuple):
    """One graph to draw. `n_edges` sets the options that the model leaves unset."""

    n_nodes: int
    n_edges: int
    parameter: Any


def _check_uses_rng(model: GraphModel, request: DrawRequest) -> bool:
    """Return whether a function uses the generator that it is given; warn if not."""
    seed = SeedSequence(0)
    rng = np.random.default_rng(seed)
    before = rng.bit_generator.state
    model.checked_draw(request.n_nodes, request.parameter, rng)
    if rng.bit_generator.state != before or seed.n_children_spawned:
        return True
    warn(
        f"Model {model.name!r} does not use its rng argument, so random_state cannot "
        "control it, and if it fixes its own seed, intervals and p-values are wrong. "
        "Draw all random numbers from rng, or pass seed=int(rng.integers(2**31)) to "
        "networkx. A deterministic model can ignore this warning."
    )
    return False


def _draw_and_measure(
    model: GraphModel,
    measure: Callable[[list[CSR]], list[Value]],
    chunks: list[tuple[Sequence[DrawRequest], SeedSequence]],
) -> list[Value]:
    values = []
    for requests, seed in chunks:
        rng = np.random.default_rng(seed)
        graphs = [model.match(n, m).checked_draw(n, p, rng) for n, m, p in requests]
        values += measure([graph._csr for graph in graphs])
    return values
