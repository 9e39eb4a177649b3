import tracemalloc

import networkx as nx
import numpy as np
import pytest
from scipy import sparse, special
from scipy.integrate import trapezoid
from sklearn.exceptions import ConvergenceWarning

from skgraphstat import (
    JSBootstrapTest,
    SpectralDensity,
    as_graph,
    js_divergence,
    spectral_entropy,
)
from skgraphstat.models import (
    BarabasiAlbert,
    Geometric,
    Gilbert,
    KRegular,
    WattsStrogatz,
)
from skgraphstat.spectral.density._solver import SpectrumSolver


def assert_close(graph, tol=0.02, **options):
    exact = SpectralDensity(solver="exact", **options).fit(graph)
    rough = SpectralDensity(solver="lanczos", tol=tol, **options).fit(graph)
    density = np.interp(exact.grid_, rough.grid_, rough.density_, 0, 0)
    assert 0 < trapezoid(abs(density - exact.density_), exact.grid_) < tol
    assert rough.entropy_ == pytest.approx(exact.entropy_, abs=tol / 2)


@pytest.mark.parametrize(
    ("model", "parameter"),
    [
        (Gilbert(), 0.002),  # a large component among many small ones
        (Geometric(), 0.07),
        (BarabasiAlbert(4), 1),
        (BarabasiAlbert(1), 1.2),  # about half the eigenvalues are zero
        (BarabasiAlbert(1), 2),
        (WattsStrogatz(8), 0.07),
        (KRegular(), 3),
    ],
)
def test_lanczos_meets_its_tolerance(model, parameter):
    assert_close(model.sample(800, parameter, random_state=0), n_points=4000)


@pytest.mark.parametrize(
    "options",
    [
        {"matrix": "laplacian"},
        {"matrix": "normalized_laplacian"},
        {"bandwidth": 0.005},
        {"bandwidth_factor": 0.3, "scale": None},
        {"tol": 0.005},
    ],
)
def test_lanczos_follows_the_options(options):
    upper = sparse.triu(sparse.random(500, 500, 0.02, random_state=0), 1)
    assert_close(upper + upper.T, n_points=4000, **options)


@pytest.mark.parametrize("graph", [nx.star_graph(300), nx.complete_graph(100)])
def test_lanczos_with_few_distinct_eigenvalues(graph):
    assert_close(graph, n_points=4000)


def test_a_large_ring_has_the_arcsine_law_and_needs_no_dense_matrix():
    n_nodes = 50_000
    graph = as_graph(WattsStrogatz(2).sample(n_nodes, 0))
    tracemalloc.start()
    fitted = SpectralDensity(0.2, scale=None).fit(graph)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    values = 2 * np.cos(np.linspace(0, np.pi, 2001)[1::2])
    kernels = np.exp(-((fitted.grid_[:, None] - values) ** 2) / 0.08) / np.sqrt(
        0.08 * np.pi
    )
    assert trapezoid(abs(fitted.density_ - kernels.mean(axis=1)), fitted.grid_) < 0.02
    expected = trapezoid(special.entr(kernels.mean(axis=1)), fitted.grid_)
    assert fitted.entropy_ == pytest.approx(expected, abs=0.01)
    assert peak < 100e6


def test_small_components_are_exact_at_any_size():
    triangles = sparse.kron(sparse.identity(2000), 1 - np.eye(3))
    options = {"bandwidth": 0.3, "scale": None}
    expected = spectral_entropy(nx.complete_graph(3), **options)
    assert spectral_entropy(triangles, **options) == pytest.approx(expected)


def variants(kind, rng):
    """Return 16 graphs that are alike, of which the last 8 have another node order."""
    upper = np.triu(Gilbert().sample(150, 0.05, random_state=rng).adjacency.toarray())
    factors = {
        "edges dropped": rng.random((16, 150, 150)) > 0.003,
        "weights differ": rng.normal(1, 0.001, (16, 150, 150)),
        "copies": np.ones((16, 1, 1)),
    }[kind]
    graphs, order = (
        upper * factors + (upper * factors).swapaxes(1, 2),
        rng.permutation(150),
    )
    graphs[8:] = graphs[8:, order][:, :, order]
    return graphs


@pytest.mark.parametrize("kind", ["edges dropped", "weights differ", "copies"])
def test_node_order_is_not_a_difference(kind):
    rng, options = np.random.default_rng(0), {"solver": "lanczos", "tol": 0.2}
    pvalues, flagged = [], []
    for graphs in (variants(kind, rng) for _ in range(6)):
        test = JSBootstrapTest(99, random_state=0, **options)
        pvalues.append(test.fit(graphs, [0] * 8 + [1] * 8).pvalue_)
        flagged.append(
            SpectralDensity(**options).fit(graphs[:8]).predict(graphs[8:]) < 0
        )
    assert np.median(pvalues) > 0.1
    assert np.mean(flagged) < 0.35


def test_one_graph_has_one_density_in_any_unit():
    graph = Gilbert().sample(300, 0.03, random_state=0).adjacency
    assert js_divergence(graph, graph.copy(), solver="lanczos") == 0
    first, second = SpectralDensity(solver="lanczos").fit_transform([graph, graph])
    np.testing.assert_array_equal(first, second)
    a, b = (spectral_entropy(unit * graph, solver="lanczos") for unit in (1, 1e-26))
    assert b == pytest.approx(a + np.log(1e-26), abs=1e-6)


def test_auto_takes_exact_eigenvalues_where_they_are_cheaper():
    ring = WattsStrogatz(4).sample(800, 0.1, random_state=0)
    upper = sparse.triu(ring.adjacency).tocsr()
    upper.data = np.random.default_rng(0).lognormal(0, 3, upper.nnz)
    hard = [as_graph(upper + upper.T), Gilbert().sample(800, 0.5, random_state=0)]
    easy, *exact = SpectrumSolver(exact_nodes=100, tol=0.05).spectra([ring, *hard])
    assert len(easy.values) < 200
    for found, graph in zip(exact, hard, strict=True):
        values = np.linalg.eigvalsh(graph.adjacency.toarray()) / 800**0.5
        np.testing.assert_allclose(found.values, values, atol=1e-9)


def test_an_uncertain_bandwidth_is_not_returned_in_silence():
    # With three leaves on each node of a ring, exactly half the eigenvalues are 0.
    graph = nx.corona_product(nx.cycle_graph(100), nx.empty_graph(3))
    with pytest.warns(ConvergenceWarning, match="bandwidth is uncertain"):
        spectral_entropy(graph, solver="lanczos", tol=0.05)
    found = spectral_entropy(graph, bandwidth=0.02, solver="lanczos", tol=0.05)
    assert found == pytest.approx(spectral_entropy(graph, bandwidth=0.02), abs=0.025)
