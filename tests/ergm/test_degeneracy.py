"""Models with two phases get the same verdict from every seed."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from skgraphstat import LogisticERGM, as_graph, read_graph
from skgraphstat.ergm import DegeneracyError, statistics
from tests.ergm import slow


def wave(shared_data, number):
    edges = pd.read_csv(shared_data / "sampson_waves" / "edges.csv")
    return as_graph(edges[edges["wave"] == number].iloc[:, :2], directed=True)


@pytest.mark.parametrize(
    ("number", "terms"),
    [(2, "mutual + ttriple"), (2, "ttriple"), (3, "mutual + ttriple"), (3, "triangle")],
)
def test_a_phase_of_complete_graphs_is_found(shared_data, number, terms):
    graph = wave(shared_data, number)
    for seed in range(3):
        with pytest.raises(DegeneracyError, match="gwesp"):
            LogisticERGM(f"edges + {terms}", random_state=seed).fit(graph)


def test_one_graph_of_several_can_make_a_model_degenerate(shared_data):
    others = [nx.gnm_random_graph(5, 5, seed, directed=True) for seed in range(3)]
    graphs = [wave(shared_data, 2), *others]
    model = LogisticERGM("edges + mutual + offset(ttriple, 0.11)", random_state=0)
    with pytest.raises(DegeneracyError):
        model.fit(graphs)


@pytest.mark.parametrize("seed", [0, 4])
def test_two_phases_that_mix_are_fitted(shared_graph, seed):
    formula = "edges + gwesp(log(3), fixed=TRUE)"
    model = LogisticERGM(formula, effective_size=200, random_state=seed)
    model.fit(shared_graph("lazega"))
    np.testing.assert_allclose(model.coef_, [-3.225, 0.625], rtol=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_phase_of_a_tiny_graph_counts_in_full(seed):
    graphs = slow.all_graphs(6, False)
    triangles = np.einsum("gij,gji->g", graphs @ graphs, graphs) / 6
    table = np.column_stack([graphs.sum(axis=(1, 2)) / 2, triangles])
    seen = (table == [4, 1]).all(axis=1)
    theta, stderr, _ = slow.exact_mle(table, [seen])
    model = LogisticERGM("edges + triangle", random_state=seed)
    model.fit(graphs[seen.argmax()])
    assert (abs(model.coef_ - theta) < 0.1 * stderr).all()
    np.testing.assert_allclose(model.stderr_, stderr, rtol=0.1)


def test_a_large_sparse_graph_keeps_a_metastable_fit():
    n, graph = 300, nx.gnm_random_graph(300, 600, seed=0)
    graph.add_edges_from(
        list(graph[node])[:2] for node in range(8) if graph.degree[node] > 1
    )
    model = LogisticERGM("edges + triangle", effective_size=100, random_state=0)
    with pytest.warns(UserWarning, match="metastable"):
        model.fit(graph)
    complete = [n * (n - 1) / 2, n * (n - 1) * (n - 2) / 6]
    bound = model.coef_ @ (statistics(graph, model.formula) - complete)
    assert model.converged_ and model.loglik_ == pytest.approx(bound)
    assert 0 < model.phase_loglik_ - LogisticERGM().fit(graph).loglik_ < 20
    model.set_params(formula="edges + gwesp(0.25, fixed=TRUE)").fit(graph)
    assert not hasattr(model, "phase_loglik_")


def test_a_phase_of_empty_graphs_is_found(shared_data):
    """On this model, ergm 4.12 stops because its sample is constant."""
    graph = read_graph(shared_data / "fungus_tree" / "incidence.csv", bipartite=True)
    formula = "edges + gwb1degree(1, fixed=TRUE) + gwb2degree(1, fixed=TRUE)"
    with pytest.raises(DegeneracyError, match="gwb2deg"):
        LogisticERGM(formula, effective_size=50, random_state=1).fit(graph)
