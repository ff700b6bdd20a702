"""The rule that combines the learners, against SciPy and on p-values that can be combined by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import false_discovery_control, hmean

from causaldask.ensemble.default.rule import adjust_together, combine
from causaldask.learners.pooled.pairs import Pairs

ALPHA = 0.05


def combined(p_values, weights=None):
    """Of one pair."""
    found = combine(
        np.array(p_values, float)[:, None], np.log(weights or [1] * len(p_values))[:, None], ALPHA, 1
    )
    return found.p_value.item(), found.outvoted.item()


def test_it_is_the_weighted_harmonic_mean():
    p_values, weights = [1e-4, 0.01, 0.3], [1, 3, 2]
    assert combined(p_values, weights) == (pytest.approx(hmean(p_values, weights=weights)), False)


@pytest.mark.parametrize("p_values", [[1e-30, 0.4, 0.9], [1e-30, 0.4], [0, 0, 1, 1]])
def test_half_of_the_weight_or_less_carries_no_link(p_values):
    p_value, outvoted = combined(p_values)
    assert p_value > ALPHA and outvoted


def test_an_abstention_is_no_vote_against():
    assert combined([1e-5, np.nan, np.nan]) == (pytest.approx(1e-5), False)
    assert np.isnan(combined([np.nan, np.nan])[0])


def test_a_learner_with_far_less_weight_has_no_say():
    assert combined([0.02, 1e-50, 0.9], [1000, 1, 1])[0] == pytest.approx(0.02)
    assert combined([0.7, 1e-50, 1e-50], [1000, 1, 1]) == (pytest.approx(0.7), True)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.floats(1e-12, 1), st.floats(0.01, 1)), min_size=1, max_size=5))
def test_order_and_scale_change_nothing_and_stronger_evidence_never_loses_a_link(votes):
    p_values, weights = map(list, zip(*votes, strict=True))
    p_value = combined(p_values, weights)[0]
    assert min(p_values) * 0.999 <= p_value <= max(p_values) * 1.001
    assert combined(p_values[::-1], [8 * weight for weight in weights[::-1]])[0] == pytest.approx(p_value)
    assert (
        combined([p_values[0] / 10, *p_values[1:]], weights)[0] <= max(p_value, ALPHA) * 1.001
        or p_value > ALPHA
    )


@pytest.mark.parametrize("shared", [0, 0.5, 0.9, 1])
def test_it_holds_its_level_however_alike_the_learners_are(shared):
    rng = np.random.default_rng(0)
    p_values = np.where(rng.random((3, 300, 300)) < shared, rng.random((300, 300)), rng.random((3, 300, 300)))
    p_value = combine(p_values.reshape(3, -1), np.zeros((3, 1)), ALPHA, 300).p_value
    for level in (0.05, 0.005):
        assert np.mean(p_value <= level) <= 1.15 * level


def test_one_false_discovery_rate_covers_lagged_and_same_step_links():
    rng, cross, upper = np.random.default_rng(1), ~np.eye(6, dtype=bool), np.triu_indices(6, 1)
    lagged, within = np.where(cross, rng.random((2, 6, 6)) ** 4, np.nan)
    within, lagged[0, 1] = np.minimum(within, within.T), 1e-30
    found = np.reshape(adjust_together(Pairs.of(6, np.arange(36)), lagged.ravel(), within.ravel()), (2, 6, 6))
    expected = false_discovery_control(np.r_[lagged[cross], within[upper]])
    np.testing.assert_allclose(np.r_[found[0][cross], found[1][upper]], expected, atol=1e-20)
    np.testing.assert_array_equal(found[1], found[1].T)
