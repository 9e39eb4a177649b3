"""Turn the waves of a panel into transitions: graphs that know the wave before."""

from itertools import pairwise
from typing import Any

import numpy as np

from ..._base import check_graphs
from ..._runtime import warn
from ...graph import GraphData
from ...graph._csr import CSR
from ...graph.convert._labels import locate
from .._network import PREVIOUS_WAVE, REQUIREMENTS, is_transition

TIME, TIME_ID, TIME_DELTA = ".Time", ".TimeID", ".TimeDelta"
TIMING = {TIME, TIME_ID, TIME_DELTA}


def transitions(waves: Any, *, times: Any = None) -> list[GraphData]:
    """Pair each wave of a panel with the one before it, as tergm's ``NetSeries`` does.

    Transitions are the samples of a :class:`~skgraphstat.TemporalERGM`. Split the list
    to cross-validate, or add the lists of several panels to fit one model to them all.

    Parameters
    ----------
    waves : list of graphs
        In order of time. Nodes are matched by label, and a node that a wave lacks was
        not in the population then.
    times : array-like of shape (n_waves,), default=None
        When each wave was observed. By default 0, 1, 2 and so on.

    Returns
    -------
    list of GraphData
        Each wave but the first, on the nodes that the wave before also has. That wave's
        ties are in ``pair_data["previous_wave"]``, and ``graph_data`` has ``.Time``,
        ``.TimeDelta`` and the position ``.TimeID``.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import statistics, transitions
    >>> steps = transitions([nx.path_graph(4), nx.cycle_graph(4), nx.empty_graph(3)])
    >>> steps
    [GraphData(4 nodes, 4 edges, undirected), GraphData(3 nodes, 0 edges, undirected)]
    >>> statistics(steps, "Persist(~edges) + Change(~edges)").to_dict()
    {'Persist(1)~edges': 3.0, 'Change(1)~edges': 3.0}
    """
    graphs = check_graphs(waves, **REQUIREMENTS)
    if len(graphs) < 2:
        raise ValueError(
            "Got one wave, and a change needs two. Pass a list of graphs in order of "
            "time; to score a wave, put the one before it first. To cross-validate, "
            "split skgraphstat.ergm.transitions(waves)."
        )
    if any(map(is_transition, graphs)):
        raise ValueError(
            f"Some of these graphs have the pair covariate {PREVIOUS_WAVE!r}, so they "
            "are transitions already. Pass only waves, or only transitions."
        )
    clock, steps = _as_times(times, len(graphs)), []
    for position, (before, after) in enumerate(pairwise(graphs), 1):
        before, after = _on_common_nodes(before, after, position)
        delta = clock[position] - clock[position - 1]
        timing = {TIME: clock[position], TIME_ID: position, TIME_DELTA: delta}
        steps.append(_transition(before, after, timing, f"Wave {position - 1}"))
    _warn_of_lost_isolates(graphs, steps)
    return steps


def as_transitions(X: Any) -> tuple[list[GraphData], GraphData | None]:
    """Return the transitions of `X` and, if it holds waves, the last of them."""
    graphs = check_graphs(X, **REQUIREMENTS)
    if all(map(is_transition, graphs)):
        return graphs, None
    return transitions(graphs), graphs[-1]


def transition_from(wave: GraphData, last: GraphData | None) -> GraphData:
    """Return the transition out of a wave, in which no tie has changed yet.

    It takes as long as the `last` fitted transition did. It starts where that one
    ended, unless the wave has a time of its own, as a sampled one does.
    """
    known = {TIME: 0, TIME_ID: 0, TIME_DELTA: 1}
    known |= {**(last.graph_data if last else {}), **wave.graph_data}
    timing = {
        TIME: known[TIME] + known[TIME_DELTA],
        TIME_ID: known[TIME_ID] + 1,
        TIME_DELTA: known[TIME_DELTA],
    }
    return _transition(wave, wave, timing, "The wave to start from")


def has_time(wave: GraphData, last: GraphData) -> bool:
    """Whether a wave states its time, or is the one in which `last` ended."""
    if TIME_ID in wave.graph_data:
        return True
    rows = locate(last.nodes, wave.nodes)
    if (rows < 0).any():
        return False
    return not (wave._take(rows)._csr.to_scipy() != last._csr.to_scipy()).nnz


def rewound(transition: GraphData) -> GraphData:
    """Return the transition with the earlier wave's ties, which hides the later's."""
    ties = CSR.from_scipy(transition.pair_data[PREVIOUS_WAVE])
    return transition._replace(csr=ties, edge_data=None, unobserved=None)


def as_wave(transition: GraphData) -> GraphData:
    """Return the later wave of a transition."""
    covariates = dict(transition._pair_data or {})
    del covariates[PREVIOUS_WAVE]
    return transition._replace(pair_data=covariates)


def _transition(
    before: GraphData, after: GraphData, timing: dict[str, Any], name: str
) -> GraphData:
    if len(before.unobserved):
        raise ValueError(
            f"{name} has {len(before.unobserved):,} unobserved pairs, so it is unknown "
            "whether their next ties form or persist. Fill them in, or leave the nodes "
            "that did not respond out of that wave."
        )
    return after._replace(
        pair_data={**(after._pair_data or {}), PREVIOUS_WAVE: before._csr.to_scipy()},
        graph_data={**after.graph_data, **timing},
    )


def _as_times(times: Any, n_waves: int) -> list[Any]:
    clock = np.arange(n_waves) if times is None else np.asarray(times)
    is_valid = clock.shape == (n_waves,) and clock.dtype.kind in "iuf"
    if not (is_valid and np.isfinite(clock).all() and (clock[1:] > clock[:-1]).all()):
        raise ValueError(
            f"times must be {n_waves} increasing numbers, one for each wave; got "
            f"{times!r:.100}."
        )
    return clock.tolist()


def _on_common_nodes(
    before: GraphData, after: GraphData, position: int
) -> tuple[GraphData, GraphData]:
    """Return the subgraphs on the nodes of both waves, in the later one's order."""
    both = f"Waves {position - 1} and {position}"
    if (before.directed, before.bipartite) != (after.directed, after.bipartite):
        raise ValueError(
            f"{both} are different kinds of graph: {before} and {after}. Give each the "
            "same directed= and bipartite= in as_graph."
        )
    rows = locate(after.nodes, before.nodes)
    stayed = np.flatnonzero(rows >= 0)
    is_unlabelled = before._nodes is None or after._nodes is None
    if is_unlabelled and len(stayed) < max(before.n_nodes, after.n_nodes):
        raise ValueError(
            f"{both} have different nodes, and one has no labels to match them by. "
            "Pass each matrix as a DataFrame that is labelled by node."
        )
    if len(stayed) < 2:
        raise ValueError(
            f"{both} have no pair of nodes in common: their labels are like "
            f"{before.nodes[:3].tolist()} and {after.nodes[:3].tolist()}. Label a node "
            "in the same way in every wave."
        )
    if not np.array_equal(rows, np.arange(before.n_nodes)):
        before, after = before._take(rows[stayed]), after._take(stayed)
    if np.any(before._modes != after._modes):
        raise ValueError(
            f"{both} put some nodes in different modes. Keep each node in one mode."
        )
    return before, after


def _warn_of_lost_isolates(waves: list[GraphData], steps: list[GraphData]) -> None:
    """Warn if nodes may seem to come and go only because edge lists omit isolates."""
    sizes = np.array([wave.n_nodes for wave in waves])
    n_moves = (sizes[1:] + sizes[:-1] - [2 * step.n_nodes for step in steps]).sum()
    if n_moves and not any(map(_has_roster, waves)):
        warn(
            f"Nodes join or leave {n_moves:,} times, and no wave has a node without "
            "ties. If they were present but untied, their ties' changes are lost: give "
            "each wave its roster, with as_graph(edges, nodes=roster)."
        )


def _has_roster(wave: GraphData) -> bool:
    n_tied = len(np.union1d(*wave.edge_index()[:2]))
    return n_tied < wave.n_nodes or bool(wave.node_data.size)
