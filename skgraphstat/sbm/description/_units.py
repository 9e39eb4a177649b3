"""A graph of *units*, which are nodes, or groups of nodes that move together.

Moving nodes, moving groups, merging blocks and rearranging the upper levels of a
hierarchy are then all one operation: moving a unit from one block to another.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import gammaln

from ..._runtime import kernel
from ..likelihoods._graph import TIES, SBMGraph

# A unit's *link* is the number ``4 * other + kind``. It counts the ties SENT to the
# other unit (or shared with it, if they are undirected), the ties RECEIVED from it, the
# nodes whose DEGREES have the value numbered `other` (in- and out-degrees are numbered
# apart), or the ties INSIDE the unit itself.
SENT, RECEIVED, DEGREES, INSIDE = range(4)
# The columns of `UnitGraph.totals`.
SIZE, OUT_DEGREE, IN_DEGREE, MODE = range(4)
# How the ties are described, given their number between each two blocks. Upper levels
# of a hierarchy take every MULTIGRAPH to be equally likely.
PLAIN, CORRECTED, MULTIGRAPH = range(3)


class UnitGraph(NamedTuple):
    """The links of each unit, in compressed sparse rows."""

    indptr: np.ndarray
    links: np.ndarray
    # The weight of an entry is ``cumulative[entry + 1] - cumulative[entry]``.
    cumulative: np.ndarray
    totals: np.ndarray
    n_classes: int
    directed: bool
    model: int
    constant: float  # The part of the description that no partition changes.

    @classmethod
    def from_network(cls, network: SBMGraph) -> Self:
        """Make each node a unit."""
        n_nodes, corrected = network.n_nodes, network.degree_corrected
        degrees = network.degrees.astype(np.int64)
        directed, (indptr, indices, channels, _) = network.directed, network.rows
        if not directed:
            degrees = np.stack([degrees.sum(axis=0), np.zeros(n_nodes, np.int64)])
        totals = np.column_stack([np.ones(n_nodes, np.int64), *degrees, network.modes])

        lengths = np.diff(indptr).reshape(-1, n_nodes)
        owners = np.repeat(np.tile(np.arange(n_nodes), len(lengths)), lengths.ravel())
        links, weights = 4 * indices, channels[TIES].astype(np.int64)
        if directed:
            links[indptr[n_nodes] :] += RECEIVED
        constant, n_classes = gammaln(weights[weights > 1] + 1.0).sum() / 2, 0
        if corrected:
            constant -= gammaln(degrees + 1.0).sum()
            for by_side in degrees[: 1 + directed]:
                values, classes = np.unique(by_side, return_inverse=True)
                owners = np.append(owners, np.arange(n_nodes))
                links = np.append(links, 4 * (n_classes + classes) + DEGREES)
                weights = np.append(weights, totals[:, SIZE])
                n_classes += len(values)
        order = owners.argsort(kind="stable")
        return cls(
            np.append(0, np.bincount(owners, minlength=n_nodes).cumsum()),
            links[order].astype(np.int32, copy=False),
            np.append(0, weights[order].cumsum()),
            totals,
            n_classes,
            directed,
            model=CORRECTED if corrected else PLAIN,
            constant=float(constant),
        )

    @property
    def n_units(self) -> int:
        return len(self.totals)

    def degrees(self) -> np.ndarray:
        """Return the ties that each unit sends and receives."""
        return (self.totals[:, OUT_DEGREE] + self.totals[:, IN_DEGREE]).astype(float)

    def contract(self, labels: np.ndarray) -> "UnitGraph":
        """Return the graph whose units are the groups that `labels` number from 0."""
        n_groups = int(labels.max()) + 1
        width = 4 * max(n_groups, self.n_classes)
        size = min(len(self.links), n_groups * (2 * n_groups + self.n_classes))
        groups = UnitGraph(
            np.zeros(n_groups + 1, np.int64),
            np.empty(size, np.int32),
            np.zeros(size + 1, np.int64),
            np.zeros((n_groups, 4), np.int64),
            *self[4:],
        )
        order = members_in_order(labels, n_groups)
        _contract(self, labels, order, np.zeros(width, np.int64), groups)
        end = groups.indptr[-1]
        links, cumulative = groups.links[:end], groups.cumulative[: end + 1]
        return groups._replace(links=links, cumulative=cumulative)

    def as_multigraph(self) -> "UnitGraph":
        """Return these units as the nodes of the next level of a hierarchy."""
        totals = self.totals.copy()
        totals[:, SIZE] = 1
        return self._replace(totals=totals, model=MULTIGRAPH, constant=0.0)


def members_in_order(labels: np.ndarray, n_groups: int) -> np.ndarray:
    """Return the units sorted by label. Narrow integers are sorted in linear time."""
    return labels.astype(np.min_scalar_type(n_groups)).argsort(kind="stable")


def renumber(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return labels that leave no number unused, and the old number of each new one."""
    sizes = np.bincount(labels)
    [used], numbers = sizes.nonzero(), np.empty(len(sizes), np.int32)
    numbers[used] = np.arange(len(used))
    return numbers.take(labels), used


@kernel(allocates=False)
def _contract(
    units: UnitGraph,
    labels: np.ndarray,
    order: np.ndarray,
    sums: np.ndarray,
    groups: UnitGraph,
) -> None:
    """Fill `groups`, taking units in `order`. `sums` is scratch space, all zero."""
    indptr, links, cumulative, totals = units[:4]
    end = 0
    for turn in range(len(order)):
        unit = order[turn]
        group = labels[unit]
        for column in range(MODE):
            groups.totals[group, column] += totals[unit, column]
        groups.totals[group, MODE] = totals[unit, MODE]
        for entry in range(indptr[unit], indptr[unit + 1]):
            link: Any = np.int64(links[entry])
            kind = link & 3
            if kind <= RECEIVED:
                other = link >> 2
                link = 4 * labels[other] + kind
                if labels[other] == group:
                    link = INSIDE  # Such a tie is met at both ends, and counted at one.
                    if other < unit:
                        continue
            if sums[link] == 0:
                groups.links[end] = link
                end += 1
            sums[link] += cumulative[entry + 1] - cumulative[entry]
        if turn + 1 == len(order) or labels[order[turn + 1]] != group:
            groups.indptr[group + 1] = end
            for entry in range(groups.indptr[group], end):
                link = np.int64(groups.links[entry])
                groups.cumulative[entry + 1] = groups.cumulative[entry] + sums[link]
                sums[link] = 0
