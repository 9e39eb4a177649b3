import pytest


@pytest.fixture
def load_on_demand(request):
    """Load a shared data set, and skip for lack of it only when one is asked for."""
    return lambda *a, **options: request.getfixturevalue("shared_graph")(*a, **options)
