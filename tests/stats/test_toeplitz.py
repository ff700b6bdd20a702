"""Cross-products by difference of lags, against the plain product of the lagged columns."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from causaldask.stats.lagged import LaggedSeries
from causaldask.stats.order import largest
from causaldask.stats.products import lagged_scatter

STEPS = 120
few = settings(max_examples=40, deadline=None, derandomize=True)
shapes = {"seed": st.integers(0, 999), "size": st.integers(1, 40), "depth": st.integers(1, 4)}


def both_ways(seed, size, depth, breaks):
    rng = np.random.default_rng(seed)
    values, sampled = rng.standard_normal((STEPS, size)).cumsum(axis=0) + 50, np.ones(STEPS, bool)
    sampled[rng.integers(STEPS, size=breaks)] = sampled[:depth] = False
    columns = np.hstack([np.roll(values, lag, axis=0) for lag in range(depth + 1)])[sampled]
    return lagged_scatter(LaggedSeries(values, depth, sampled)), np.cov(columns.T) * (len(columns) - 1)


def assert_same(scatter, matrix, size):
    columns = np.random.default_rng(0).integers(len(matrix), size=9)
    np.testing.assert_allclose(scatter.rows(columns), matrix[columns], atol=1e-7)
    np.testing.assert_allclose(scatter.block(columns), matrix[np.ix_(columns, columns)], atol=1e-7)
    np.testing.assert_allclose(scatter.expanded().strip, matrix, atol=1e-7)
    for offset in (0, size):
        np.testing.assert_allclose(scatter.diagonal(offset), matrix.diagonal(offset), atol=1e-7)


@few
@given(**shapes, breaks=st.sampled_from([0, 1, 3, 40]))
def test_it_is_the_scatter_of_the_lagged_columns(seed, size, depth, breaks):
    assert_same(*both_ways(seed, size, depth, breaks), size)


@few
@given(**shapes, breaks=st.lists(st.sampled_from([0, 2, 40]), min_size=2, max_size=6))
def test_scatters_of_either_form_add_up(seed, size, depth, breaks):
    scatters, matrices = zip(
        *(both_ways(seed + at, size, depth, own) for at, own in enumerate(breaks)), strict=True
    )
    total = sum(scatters[1:], scatters[0])
    assert_same(total, sum(matrices), size)
    assert total.strip.size + total.ends.size <= len(total) ** 2


def test_an_unbroken_record_takes_one_block_for_each_lag():
    scatter, matrix = both_ways(0, 100, 4, 0)
    assert scatter.strip.size + scatter.ends.size < matrix.size / 4


@few
@given(st.lists(st.integers(-3, 3), min_size=1, max_size=30), st.integers(1, 35))
def test_the_largest_are_the_start_of_a_stable_sort(values, count):
    values = np.array(values, float)
    assert largest(values, count).tolist() == np.argsort(-values, kind="stable")[:count].tolist()
