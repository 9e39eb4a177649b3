import warnings

import networkx as nx
import numpy as np
import pytest
from sklearn.exceptions import FitFailedWarning

from skgraphstat import GraphMixture, GraphParameterEstimator, SpectralModelSelector
from skgraphstat.models import (
    BarabasiAlbert,
    CustomModel,
    Gilbert,
    IncompatibleModelError,
    WattsStrogatz,
)

GRAPH = nx.barabasi_albert_graph(40, 4, seed=1)


def links(n_nodes, parameter, rng):
    return BarabasiAlbert(parameter).draw(n_nodes, 1, rng)


def ring(n_nodes, parameter, rng):
    assert parameter[0] % 1 == 0
    return WattsStrogatz(2 * parameter[0]).draw(n_nodes, parameter[1], rng)


def test_a_whole_number_has_a_whole_interval_within_its_bounds():
    model = CustomModel(links, (0.5, 9.5), integer=True)
    assert model.bounds(40) == ((1, 9),)
    fitted = GraphParameterEstimator(model, n_draws=30, random_state=0).fit(GRAPH)
    assert repr((fitted.parameter_, fitted.confidence_interval())) == "(4, (4, 4))"
    assert fitted.sample().n_edges == len(GRAPH.edges)


def test_one_whole_parameter_beside_a_real_one():
    model = CustomModel(ring, [(1, 8), (0, 1)], integer=[True, False])
    graphs = [nx.watts_strogatz_graph(60, k, 0.2, k) for k in (8, 4)]
    fitted = GraphParameterEstimator(model, n_draws=80, random_state=0).fit(graphs[0])
    steps, rewiring = fitted.confidence_interval(n_resamples=20)
    assert steps.tolist() == [4, 4]
    assert 0.1 < rewiring[0] < 0.2 < rewiring[1] < 0.35
    mixture = GraphMixture(model=model, n_draws=80, random_state=0).fit(graphs)
    np.testing.assert_allclose(mixture.parameters_, [[2, 0.2], [4, 0.2]], atol=0.1)


@pytest.mark.parametrize(
    ("bounds", "integer", "message"),
    [((0, 9), [True, False], "each of the 1"), ((0.2, 0.8), True, "no whole number")],
)
def test_bad_whole_numbers(bounds, integer, message):
    with pytest.raises(ValueError, match=message):
        CustomModel(links, bounds, integer=integer)


def test_a_function_that_ignores_its_generator_is_pointed_out():
    def fit(source):
        GraphParameterEstimator(
            lambda n, p, rng: Gilbert().draw(n, p, source(rng)),
            bounds=(0, 1),
            n_draws=12,
        ).fit(GRAPH)

    with pytest.warns(UserWarning, match="does not use its rng"):
        fit(lambda rng: np.random.default_rng(0))
    with warnings.catch_warnings(action="error"):
        fit(lambda rng: rng)
        fit(lambda rng: rng.spawn(1)[0])


def test_a_failure_is_not_taken_for_a_misfit():
    def grown(n_nodes, parameter, rng):
        return nx.barabasi_albert_graph(n_nodes, parameter, int(rng.integers(2**31)))

    def declines(n_nodes, parameter, rng):
        raise IncompatibleModelError("Needs an odd number of nodes.")

    too_wide = CustomModel(grown, (1, 100), integer=True)
    selector = SpectralModelSelector(
        ["gilbert", too_wide, CustomModel(declines, (0, 1))], n_draws=12
    )
    with pytest.warns(FitFailedWarning, match="'grown', on 40 nodes, at param") as seen:
        pvalues = selector.fit(GRAPH).goodness_of_fit(5)["pvalue"]
    assert len(seen) == 1
    assert np.isnan(pvalues["grown"])
    assert pvalues["declines"] == 0
