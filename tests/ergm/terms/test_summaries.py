"""Every term and operator, against ergm 4.12 and against its own statistic."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skgraphstat.ergm import statistics
from skgraphstat.ergm._model import BoundERGM
from skgraphstat.ergm._network import as_network
from skgraphstat.ergm.estimation import _design
from skgraphstat.ergm.kernels import _adjacency
from skgraphstat.ergm.terms._base import ANYWHERE, REGISTRY, as_terms
from skgraphstat.graph._pairs import FreePairs
from tests.ergm.terms.graphs import KINDS, generate, graphs_of

# Recorded by benchmarks/ergm/terms.py, as the kind of graph, formula, names and values.
SUMMARIES = json.loads(Path(__file__).with_name("summaries.json").read_text())


def whole_formula(kind):
    return " + ".join(row[1] for row in SUMMARIES if row[0] == kind)


@pytest.mark.parametrize("kind", KINDS)
def test_names_and_values_equal_ergms(kind):
    graphs = graphs_of(kind)
    for _, formula, names, values in [row for row in SUMMARIES if row[0] == kind]:
        found = statistics(graphs, formula)
        assert list(found.index) == names
        np.testing.assert_allclose(found, values, atol=1e-9, err_msg=formula)


def test_the_recorded_formulas_have_every_term():
    """The property tests below run on these formulas, so no term may be left out."""
    words = re.findall(r"[\w.]+|:", " ".join(row[1] for row in SUMMARIES))
    recorded = {REGISTRY[word] for word in words if word in REGISTRY}
    built_in = {x for x in REGISTRY.values() if ".ergm.terms." in x.__module__}
    lacking = {x.__name__ for x in built_in - recorded if "custom" not in x.__module__}
    assert lacking == {"gwd", "ktriangle"}  # not in statnet, and checked by definition


@pytest.mark.parametrize("kind", KINDS)
def test_every_change_is_the_difference_of_two_statistics(kind):
    graphs = graphs_of(kind)
    model = BoundERGM.bind(as_terms(whole_formula(kind)), as_network(graphs))
    pairs = FreePairs.of(graphs).to_array()

    @settings(max_examples=20, deadline=None)
    @given(st.floats(0, 0.5), st.booleans(), st.integers(0, 10**6))
    def check(density, bitsets, seed):
        rng = np.random.default_rng(seed)
        tied = rng.random(len(pairs)) < density
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(_adjacency, "MAX_BITSET_NODES", 100 * bitsets)
            state = model.load(pairs[tied])
            for k in rng.choice(len(pairs), 4):
                other = model.load(pairs[tied != (np.arange(len(pairs)) == k)])
                rise = (other.statistics - state.statistics) * (-1 if tied[k] else 1)
                orders = (
                    [pairs[k]] if kind == "directed" else [pairs[k], pairs[k, ::-1]]
                )
                for row in [*state.changes(orders), *other.changes(orders)]:
                    assert not list(model.names[abs(row - rise) > 1e-7])

    check()


@pytest.mark.parametrize("kind", ["undirected", "directed", "two-mode"])
def test_each_term_says_truly_what_distant_pairs_depend_on(kind, monkeypatch):
    """The design counts distant pairs by class, so its sums must be those of all."""
    graph = generate(kind, 90)
    pairs = FreePairs.of([graph]).to_array()
    edges = pairs[np.random.default_rng(0).random(len(pairs)) < 70 / len(pairs)]
    network = as_network(graph)
    edges = network.sort(edges)
    monkeypatch.setattr(_design, "_FEW_PAIRS", 0)
    for term in as_terms(whole_formula(kind)):
        model = BoundERGM.bind([term], network)
        if not any(part.per_pair or part.reach == ANYWHERE for part in model.parts):
            design, rows = (
                _design.build_design(model, edges),
                model.load(edges).changes(pairs),
            )
            found, expected = design.pairs @ design.rows**2, (rows**2).sum(axis=0)
            np.testing.assert_allclose(found, expected, err_msg=repr(term))
