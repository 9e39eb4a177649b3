import pytest

from skgraphstat.ergm.estimation import _enumeration


@pytest.fixture
def load_on_demand(request):
    """Load a shared data set, and skip for lack of it only when one is asked for."""
    return lambda *a, **options: request.getfixturevalue("shared_graph")(*a, **options)


@pytest.fixture
def chains(monkeypatch):
    """Use Markov chains even for graphs that are small enough to sum over."""
    monkeypatch.setattr(_enumeration, "STATES_PER_PAIR", 0)
