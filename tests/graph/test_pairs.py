import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skgraphstat import Dyads, as_graph
from skgraphstat.graph._pairs import FreePairs


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.integers(0, 6), min_size=1, max_size=3),
    st.booleans(),
    st.booleans(),
    st.integers(0, 10**6),
)
def test_free_pairs_match_enumeration(sizes, directed, bipartite, seed):
    rng = np.random.default_rng(seed)
    n, graph = sum(sizes), np.repeat(range(len(sizes)), sizes)
    modes = rng.integers(2, size=n).astype(np.int8) if bipartite else None
    every = np.array(list(itertools.product(range(n), repeat=2)), int).reshape(-1, 2)
    fixed = every[rng.random(len(every)) < 0.15]

    def plain(i, j):
        return (i, j) if directed else (min(i, j), max(i, j))

    expected = {
        plain(i, j)
        for i, j in every.tolist()
        if i != j and graph[i] == graph[j] and not (bipartite and modes[i] == modes[j])
    } - {plain(i, j) for i, j in fixed.tolist()}

    pairs = FreePairs(sizes, directed, modes).without(fixed)
    listed = pairs.to_array()
    assert sorted(map(tuple, listed.tolist())) == sorted(expected)
    assert pairs.rank(listed).tolist() == list(range(len(expected)))
    assert pairs.contains(every).tolist() == [plain(*p) in expected for p in every]


def test_dyads_of_a_two_mode_graph():
    G = nx.davis_southern_women_graph()
    dyads = Dyads(G)
    assert (len(dyads), dyads.ties.sum()) == (18 * 14, 89)
    with pytest.raises(ValueError, match="two nodes of one mode"):
        Dyads(G, pairs=[("E1", "E2")])
    with pytest.raises(ValueError, match="two-mode and some are not"):
        FreePairs.of([as_graph(G), as_graph(G, bipartite=False)])
