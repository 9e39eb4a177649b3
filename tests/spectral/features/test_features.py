import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.spatial.distance import squareform
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skgraphstat import SpectralFeatures, as_graph, read_tudataset
from skgraphstat.models import BarabasiAlbert
from skgraphstat.spectral.features import _local_densities
from tests.common import EstimatorChecks

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def labelled(seed, n_nodes=15, density=0.3, signed=False):
    rng, graph = (
        np.random.default_rng(seed),
        nx.gnp_random_graph(n_nodes, density, seed),
    )
    for node in graph:
        graph.add_node(node, atom=str(rng.choice(list("CCNO"))), charge=rng.normal())
    for edge in graph.edges:
        graph.add_edge(*edge, weight=rng.normal() if signed else rng.integers(1, 4))
    return graph


def shuffled(graph, unit=1):
    copy, nodes = nx.Graph(), list(graph.nodes(data=True))
    copy.add_nodes_from(
        nodes[i] for i in np.random.default_rng(1).permutation(len(nodes))
    )
    copy.add_weighted_edges_from(
        (a, b, unit * w) for a, b, w in graph.edges(data="weight")
    )
    return copy


def raw(**options):
    return SpectralFeatures(standardize=False, **options).set_output(transform="pandas")


class TestSpectralFeatures(EstimatorChecks):
    estimator = SpectralFeatures()
    attributes = ("signals_",)
    methods = ("transform",)

    def data(self):
        return [nx.gnp_random_graph(20, 0.3, seed) for seed in range(6)], None


@pytest.mark.parametrize("signed", [False, True])
def test_features_match_the_matrix_function(signed):
    graph = labelled(0, signed=signed)
    row = raw().fit_transform(graph).iloc[0]
    matrix, nodes = nx.to_numpy_array(graph), as_graph(graph).node_data
    roots = np.sqrt(abs(matrix).sum(axis=1))
    shifted = matrix / np.outer(roots, roots) - 0.3 * np.eye(15)
    kernel = expm(-shifted @ shifted / (2 * 0.1**2))
    carbon, oxygen = (nodes["atom"] == atom for atom in "CO")
    charge = (nodes["charge"] - nodes["charge"].mean()) / nodes["charge"].std(ddof=0)
    for name, expected in {
        "local(all nodes)": kernel.trace(),
        "local(atom=C)": kernel.diagonal() @ carbon,
        "local(charge)": kernel.diagonal() @ charge,
        "cross(atom=C; atom=O)": carbon @ kernel @ oxygen,
        "cross(atom=O; charge)": oxygen @ kernel @ charge,
    }.items():
        value = row[f"{name} at 0.3"]
        assert value * abs(value) ** 0.5 == pytest.approx(expected)
    assert row.index.is_unique


@given(st.integers(0, 999), st.floats(0, 1), st.sampled_from([1, 1e-30, 0.1, 3e20]))
def test_node_order_and_unit_do_not_matter(seed, density, unit):
    graphs = [labelled(seed + k, 5 + 4 * k, density) for k in range(3)]
    others = [shuffled(graph, unit) for graph in graphs]
    fitted = SpectralFeatures().fit(graphs)
    for found in fitted.transform(others), SpectralFeatures().fit_transform(others):
        np.testing.assert_allclose(found, fitted.transform(graphs), atol=1e-6)


def test_sparse_products_agree_with_eigenvectors(monkeypatch):
    graph = labelled(0, 400, 0.02)
    exact = raw().fit_transform(graph).iloc[0]
    monkeypatch.setattr(_local_densities, "_EXACT_NODES", 100)
    rough = raw().fit_transform(graph).iloc[0]
    cross = exact.index.str.startswith("cross")
    np.testing.assert_allclose(rough[cross], exact[cross], atol=1e-4)
    assert (
        0
        < np.linalg.norm((rough - exact)[~cross])
        < 0.02 * np.linalg.norm(exact[~cross])
    )
    np.testing.assert_allclose(
        raw().fit_transform(shuffled(graph, 7)).iloc[0], rough, atol=1e-6
    )


def test_a_large_graph_needs_no_dense_matrix():
    graph = BarabasiAlbert(2).sample(20_000, 1, random_state=0)
    tracemalloc.start()
    row = raw().fit_transform(graph).iloc[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    # Kernels one bandwidth apart sum to sqrt(2 pi), except near the ends of the range.
    total = (row.filter(like="all nodes") ** 1.5).sum() / np.sqrt(2 * np.pi)
    assert total == pytest.approx(20_000, rel=0.02)


def test_auto_leaves_out_what_cannot_generalise():
    graphs = [labelled(seed, 30) for seed in range(5)]
    for subject, graph in enumerate(graphs):
        for node in graph:
            graph.add_node(node, name=f"region {node}", id=float(node), subject=subject)
            graph.add_node(node, pos=np.ones(2), species="mouse", code=node % 3)
            graph.add_node(node, age=20 + node % 25, flag=node > 20)
    graphs[0].nodes[0]["note"] = "only here"
    assert SpectralFeatures().fit(graphs).node_attributes_ == {
        "atom": "label",
        "code": "label",
        "flag": "label",
        "age": "numeric",
        "charge": "numeric",
    }
    chosen = {"name": "label", "code": "numeric"}
    assert SpectralFeatures(chosen).fit(graphs).node_attributes_ == chosen
    assert SpectralFeatures(None).fit(graphs).node_attributes_ == {}


def test_rare_new_and_missing_labels_share_a_class():
    fitted = raw(max_labels=2).fit([labelled(seed) for seed in range(5)])
    (rare,) = [atom for atom in "NO" if f"atom={atom}" not in fitted.signals_]
    rows = []
    for label in rare, "Xe", None, "C":
        graph = labelled(9)
        graph.nodes[0]["atom"] = label
        rows.append(fitted.transform(graph))
    assert [rows[0].equals(row) for row in rows] == [True, True, True, False]


def test_neighborhoods_are_classes():
    graphs = [nx.path_graph(5), nx.path_graph(4)]
    for graph, atoms in zip(graphs, ["OCNCO", "NCOO"], strict=True):
        nx.set_node_attributes(graph, dict(enumerate(atoms)), "atom")
    fitted = raw().fit(graphs)
    found = [name for name in fitted.signals_ if "next to" in name]
    assert found == ["atom=C next to O, N", "atom=O next to C"]
    nx.set_node_attributes(graphs[0], {1: 1, 3: 1, 0: 0, 2: 0, 4: 0}, "marked")
    marked = raw(node_attributes="marked").fit_transform(graphs[0])
    np.testing.assert_allclose(
        fitted.transform(graphs[0]).filter(like=f"local({found[0]})"),
        marked.filter(like="local(marked=1)"),
    )


def test_a_table_of_nodes_gives_the_features_of_networkx():
    graph = labelled(0)
    nodes = pd.DataFrame.from_dict(dict(graph.nodes(data=True)), orient="index")
    nodes = nodes.astype({"atom": "category"}).rename_axis("id").reset_index()
    other = as_graph(nx.to_pandas_edgelist(graph), nodes=nodes, directed=False)
    pd.testing.assert_frame_equal(
        raw().fit_transform(other), raw().fit_transform(graph)
    )


def test_standardizing_does_not_blow_up_rounding():
    features = SpectralFeatures().fit_transform([labelled(seed) for seed in range(9)])
    assert features.var(axis=0).mean() == pytest.approx(1)
    assert abs(features.mean(axis=0)).max() < 1e-9
    copies = [labelled(0), shuffled(labelled(0))]
    assert abs(SpectralFeatures().fit_transform(copies)).max() < 1e-6


def test_molecules_and_mice_are_classified(shared_data):
    graphs, y = read_tudataset(shared_data / "MUTAG")
    model = make_pipeline(SpectralFeatures(), SVC(C=3))
    assert cross_val_score(model, graphs, y, cv=FOLDS).mean() > 0.83
    mice = np.load(shared_data / "mouse_connectomes" / "mice.npz")
    features = SpectralFeatures().fit_transform(map(squareform, mice["upper"]))
    scores = cross_val_score(LogisticRegression(), features, mice["genotype"], cv=FOLDS)
    assert scores.mean() >= 0.9


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        (["element"], r"Graph 0 has no node attribute 'element'; it has \['atom'"),
        ({"atom": "numeric"}, "not a finite number"),
        ({"atom": "text"}, "'label', 'numeric'"),
        (["pos"], "lists or arrays"),
    ],
)
def test_errors(attributes, message):
    graph = labelled(0)
    nx.set_node_attributes(graph, [0, 1], "pos")
    with pytest.raises(ValueError, match=message):
        SpectralFeatures(attributes).fit(graph)


def test_a_new_graph_needs_the_fitted_attributes():
    with pytest.raises(ValueError, match="Graph 1 has no node attribute 'atom'"):
        SpectralFeatures().fit(labelled(0)).transform([labelled(1), nx.path_graph(4)])
