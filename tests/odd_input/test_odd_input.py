import pytest

from tests.odd_input.cases import Case, ValidCase, all_kinds, is_for_the_user, run_case

KINDS = all_kinds()


@pytest.mark.parametrize("name", KINDS)
def test_valid_input_gives_finite_results(name):
    for seed in range(4):
        assert run_case(KINDS[name], ValidCase(seed)) == "finite"


@pytest.mark.parametrize("name", KINDS)
def test_odd_input_gives_finite_results_or_a_clear_error(name):
    for seed in range(16):
        assert run_case(KINDS[name], Case(seed)) in ("finite", "refused")


@pytest.mark.parametrize("accident", [lambda: int("x"), lambda: next(iter(1))])
def test_an_accidental_error_is_not_taken_for_a_clear_one(accident):
    with pytest.raises((ValueError, TypeError)) as caught:
        accident()
    assert not is_for_the_user(caught.value)
