import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import SeedSequence
from scipy import stats

from skgraphstat._stats._resampling import ResamplingDesign, null_batches


def orders_of(design, n_resamples, batch_size=100, n_jobs=None):
    seed = SeedSequence(0)
    return null_batches(np.copy, design, n_resamples, seed, batch_size, n_jobs)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=12))
def test_permutations_stay_within_strata(codes):
    strata = np.array(codes)
    (orders,) = orders_of(ResamplingDesign(np.zeros_like(strata), strata), 5)
    assert (np.sort(orders) == np.arange(len(strata))).all()
    assert (strata[orders] == strata).all()


@pytest.mark.parametrize("bootstrap", [False, True])
def test_every_order_is_equally_likely(bootstrap):
    design = ResamplingDesign(np.array([0, 0, 1]), np.zeros(3, int), bootstrap)
    orders = np.vstack(orders_of(design, 3000))
    found, counts = np.unique(orders, axis=0, return_counts=True)
    expected = itertools.product(range(3), repeat=3)
    assert found.tolist() == [list(o) for o in expected if bootstrap or len({*o}) == 3]
    assert stats.chisquare(counts).pvalue > 0.01


def test_batches_do_not_depend_on_n_jobs():
    design = ResamplingDesign(np.arange(8) % 2, np.arange(8) // 4)
    serial, parallel = (orders_of(design, 25, 10, n_jobs) for n_jobs in (1, 2))
    assert list(map(len, serial)) == [10, 10, 5]
    np.testing.assert_array_equal(np.vstack(serial), np.vstack(parallel))


def test_group_counts_give_group_sums():
    groups, values = np.array([0, 2, 1, 0, 2]), np.array([1, 10, 100, 1e3, 1e4])
    design = ResamplingDesign(groups, np.zeros(5, int), bootstrap=True)
    (orders,) = orders_of(design, 20)
    sums = [values[orders][:, groups == group].sum(axis=1) for group in range(3)]
    np.testing.assert_array_equal(design.group_counts(orders) @ values, sums)


def test_the_bootstrap_refuses_strata():
    with pytest.raises(ValueError, match="cannot use strata"):
        ResamplingDesign(np.array([0, 1]), np.array([0, 1]), bootstrap=True)
