"""Stand-ins, terms and cross-products, against plain NumPy."""

from functools import reduce
from operator import add

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causaldask.learners.pooled.grams import SubsetGram
from causaldask.learners.pooled.pool import Pool
from causaldask.learners.pooled.sample import Sample
from causaldask.learners.pooled.stretch import BETWEEN
from causaldask.learners.pooled.terms import CURVES, LINEAR, PRODUCT, WINDOW, fit_curves, plain_curves
from tests.learners.pooled.records import MEMORY, stretch_of, terms_of

SIZE, STEPS, MAX_LAG = 3, 400, 2
DEPTH = MAX_LAG + 1
# x0(t-1) x1(t-2); the mean of x2 at lags 2 to 9; x1(t-7); x0(t-2) times a wave.
EXTRAS = [(3, 7, PRODUCT), (8, 29, WINDOW), (22, 22, LINEAR), (6, 6, CURVES)]
ANCHORS = [np.array([0, 3, 4]), np.array([1, 4, 12]), np.array([2, 6])]
seeds = st.integers(0, 10**6)
few = settings(max_examples=15, deadline=None, derandomize=True)


def series(seed, gaps=0.0):
    """The last variable is always complete."""
    rng = np.random.default_rng(seed)
    values = (np.eye(SIZE) + 0.4) @ rng.standard_normal((SIZE, STEPS))
    values[:2][rng.random((2, STEPS)) < gaps] = np.nan
    return values


def design(values):
    """A column for every term, a row for every step from DEPTH on."""

    def back(variable, lag):
        return np.r_[np.zeros(lag), values[variable, : STEPS - lag]]

    linear = [back(variable, lag) for lag in range(DEPTH + 1) for variable in range(SIZE)]
    window = np.mean([back(2, lag) for lag in range(2, 10)], axis=0)
    wave = np.cos(2 * np.pi * np.arange(STEPS) / 12)
    return np.column_stack([*linear, back(0, 1) * back(1, 2), window, back(1, 7), back(0, 2) * wave])[DEPTH:]


def scatter(rows):
    return np.cov(rows.T) * (len(rows) - 1)


def matrix(gram):
    return gram.rows(np.arange(len(gram.band(0))))


def sample_of(values, partition=None):
    stretch = stretch_of(values, partition)
    return Sample.of(stretch, terms_of(stretch, MAX_LAG, EXTRAS))


def test_the_last_value_fades_into_a_gap():
    stretch = stretch_of(np.array([[np.nan, 8, np.nan, np.nan, 3, np.nan]]))
    assert stretch.values[0].tolist() == [0, 8, 8 * MEMORY, 8 * MEMORY**2, 3, 3 * MEMORY]
    assert stretch.missing[0].tolist() == [True, False, True, True, False, True]


@few
@given(seed=seeds, now=st.integers(1, STEPS - 1), gaps=st.floats(0.05, 0.9))
def test_no_stand_in_or_term_sees_the_future(seed, now, gaps):
    values = series(seed, gaps)
    one, other = sample_of(values), sample_of(np.hstack([values[:, :now], series(seed + 1, gaps)[:, now:]]))
    np.testing.assert_array_equal(one.stretch.values[:, :now], other.stretch.values[:, :now])
    columns = [own.terms.columns(own.stretch, np.array(EXTRAS)) for own in (one, other)]
    np.testing.assert_allclose(*(own[:, : max(now + 1 - DEPTH, 0)] for own in columns), atol=1e-12)


def test_nothing_passes_from_one_realisation_to_the_next():
    time = np.r_[np.arange(20), np.full(DEPTH, BETWEEN), np.arange(20)]
    values = np.where(time == BETWEEN, np.nan, series(0)[:, : len(time)])
    values[0, 20 + DEPTH] = np.nan
    stretches = [
        stretch_of(values + shift * (np.arange(len(time)) < 20), np.where(time < 0, -1, 0), time)
        for shift in (0, 9)
    ]
    np.testing.assert_array_equal(*(own.values[:, 20:] for own in stretches))
    terms = terms_of(stretches[0], MAX_LAG, EXTRAS)
    np.testing.assert_allclose(*(terms.columns(own, terms.rows)[:, 20:] for own in stretches), atol=1e-12)


@pytest.mark.parametrize("levels", [2, 3, None])
def test_curves_are_orthonormal_with_no_linear_part(levels):
    rng = np.random.default_rng(0)
    x = rng.standard_normal(2000) if levels is None else rng.integers(levels, size=2000) - 0.7
    curves = fit_curves([x])[0] @ plain_curves(x)
    curves = curves[curves.any(axis=1)]
    assert len(curves) == levels - 2 if levels else len(curves) >= 5
    np.testing.assert_allclose(curves @ curves.T / 2000, np.eye(len(curves)), atol=1e-5)
    np.testing.assert_allclose(curves @ plain_curves(x)[:2].T / 2000, 0, atol=1e-5)


@few
@given(seed=seeds, gaps=st.sampled_from([0, 0.2]), wanted=st.sampled_from([1, 0.5]))
def test_a_samples_gram_is_the_scatter_of_its_terms(seed, gaps, wanted):
    partition = np.where(np.random.default_rng(seed).random(STEPS) < wanted, 0, -1)
    sample = sample_of(series(seed, gaps), partition)
    rows = design(sample.stretch.values)[partition[DEPTH:] == 0]
    assert sample.gram.count == len(rows)
    np.testing.assert_allclose(matrix(sample.gram), scatter(rows), atol=1e-3)


def test_terms_added_in_two_goes_give_the_same_gram():
    whole = sample_of(series(0))
    stepwise = Sample.of(whole.stretch, terms_of(whole.stretch, MAX_LAG, EXTRAS[:1])).extended(
        np.array(EXTRAS[1:])
    )
    np.testing.assert_allclose(matrix(stepwise.gram), matrix(whole.gram), atol=1e-3)


def test_a_target_has_the_rows_at_which_it_and_its_last_value_are_known():
    values = series(1, 0.2)
    sample, known = sample_of(values), ~np.isnan(values)
    np.testing.assert_array_equal(sample.observed(0), known[0, DEPTH:] & known[0, DEPTH - 1 : -1])
    np.testing.assert_array_equal(
        sample.complete(np.array([12])), known[0, DEPTH - 1 : -1] & known[1, DEPTH - 2 : -2]
    )
    np.testing.assert_array_equal(sample.overlap(), known[:, DEPTH:] @ (1.0 * known[:, DEPTH:].T))


@few
@given(seed=seeds)
def test_a_subset_is_exact_for_its_anchors_and_any_one_column_more(seed):
    sample, anchors = sample_of(series(seed, 0.2)), ANCHORS[1]
    chosen = sample.observed(1)
    gram, exact = (
        SubsetGram(sample.subset(anchors, chosen), sample.gram),
        scatter(design(sample.stretch.values)[chosen]),
    )
    assert gram.count == chosen.sum()
    for column in range(len(exact)):
        columns = np.append(anchors, column)
        np.testing.assert_allclose(gram.rows(columns)[:, columns], exact[np.ix_(columns, columns)], atol=1e-3)
    assert np.linalg.eigvalsh(matrix(gram)).min() > -1e-3
    np.testing.assert_allclose(
        gram.band(SIZE), matrix(gram).diagonal(SIZE)[: len(gram.band(SIZE))], atol=1e-3
    )


def pool_of(sample, first, last):
    steps = np.arange(STEPS)
    partition = np.where((steps >= first) & (steps < last), sample.stretch.partition, -1)
    values = np.where(sample.stretch.missing, np.nan, sample.stretch.values)
    return Pool.of(stretch_of(values, partition), sample.terms, ANCHORS)


def test_a_pool_holds_each_partitions_own_scatter():
    partition = np.arange(STEPS) // 100
    sample = sample_of(series(2, 0.1), partition)
    pool, rows = pool_of(sample, 0, STEPS), design(sample.stretch.values)
    assert sorted(pool.layers) == [0, 1, 2, 3] and pool.total().gram.count == STEPS - DEPTH
    for number, layer in pool.layers.items():
        own = partition[DEPTH:] == number
        np.testing.assert_allclose(matrix(layer.gram), scatter(rows[own]), atol=1e-3)
        np.testing.assert_allclose(
            layer.observed[0].rows, scatter(rows[own & sample.observed(0)])[ANCHORS[0]], atol=1e-3
        )


@few
@given(order=st.permutations(range(5)), split=st.integers(1, 4))
def test_merge_order_changes_nothing(order, split):
    values = series(3)
    values[0, 30:40] = values[1, 250:260] = np.nan
    sample = sample_of(values, np.arange(STEPS) // 200)
    pools = [pool_of(sample, start, start + 80) for start in range(0, STEPS, 80)]
    shuffled = [pools[number] for number in order]
    found, expected = (
        (reduce(add, shuffled[:split]) + reduce(add, shuffled[split:])).total(),
        reduce(add, pools).total(),
    )
    np.testing.assert_allclose(matrix(found.gram), matrix(expected.gram), atol=1e-3)
    np.testing.assert_array_equal(found.overlap, sample.overlap())
    for target in (0, 1):
        assert found.observed[target].count == sample.observed(target).sum()
        np.testing.assert_allclose(found.observed[target].rows, expected.observed[target].rows, atol=1e-3)
