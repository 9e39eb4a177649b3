import networkx as nx
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from skgraphstat.edges._corrections import ComponentStatistic

ENDS = np.column_stack(np.triu_indices(7, 1))


@given(st.integers(0, 1000))
@settings(max_examples=10, deadline=None, derandomize=True)
def test_threshold_free_scores_equal_the_plain_sum_over_heights(seed):
    heights = np.abs(np.random.default_rng(seed).standard_t(3, len(ENDS)))
    expected = np.zeros(len(ENDS))
    for height in np.arange(1, 256) / 10:
        G = nx.Graph(ENDS[heights > height].tolist())
        for edge in np.flatnonzero(heights > height):
            size = G.subgraph(nx.node_connected_component(G, ENDS[edge, 0])).size()
            expected[edge] += size**0.5 * height**2.25 / 10

    statistic = ComponentStatistic.of(ENDS, 7, 20.0, None)
    partial_r2 = heights**2 / (heights**2 + 20)
    np.testing.assert_allclose(statistic.scores(partial_r2), expected, atol=1e-8)
    state = statistic.start(1)
    statistic.add(state, slice(None), partial_r2[:, None])
    np.testing.assert_allclose(statistic.finish(state), expected.max())
