"""The stepwise search, against statsmodels and against trying every move."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st

from causaldask.stats.stepwise import DenseGram, stepwise

ROWS, WIDTH = 200, 8


def gram_of(values):
    centred = values - values.mean(axis=0)
    return DenseGram(centred.T @ centred, len(values))


def prices(price, width=WIDTH):
    """Column 0 is the target."""
    return np.r_[np.inf, np.full(width - 1, float(price))]


def correlated(seed):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((ROWS, WIDTH)) @ (np.eye(WIDTH) + 0.4 * rng.random((WIDTH, WIDTH)))
    values[:, 0] = values[:, 1:4] @ [0.8, -0.6, 0.5] + rng.standard_normal(ROWS)
    return values


def ols(values, columns):
    return sm.OLS(values[:, 0], np.column_stack([values[:, list(columns)], np.ones(len(values))])).fit()


@settings(max_examples=15, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), price=st.floats(0.5, 30))
def test_no_single_addition_removal_or_swap_is_better(seed, price):
    values = correlated(seed)
    found = stepwise(gram_of(values), 0, prices(price), WIDTH)
    chosen = set(found.columns.tolist())

    def cost(columns):
        return ROWS * np.log(ols(values, columns).ssr) + price * len(columns)

    others = set(range(1, WIDTH)) - chosen
    nearby = [(chosen - {out}) | {into} - {0} for out in chosen | {0} for into in others | {0}]
    assert found.cost == pytest.approx(min(map(cost, nearby)), abs=1e-4)


def test_slopes_and_the_t_values_of_the_rest_are_statsmodels():
    values = correlated(1) * 10.0 ** np.arange(-4, 4)
    found = stepwise(gram_of(values), 0, prices(9), WIDTH)
    np.testing.assert_allclose(found.slopes, ols(values, found.columns).params[:-1], rtol=1e-7)
    for column in set(range(1, WIDTH)) - set(found.columns):
        assert found.t_values[column] == pytest.approx(ols(values, [column, *found.columns]).tvalues[0])


def test_fixed_columns_stay_and_ruled_out_ones_never_enter():
    penalties = prices(20)
    penalties[1] = np.inf
    found = stepwise(gram_of(correlated(2)), 0, penalties, WIDTH, fixed=[7])
    assert found.columns[0] == 7 and 1 not in found.columns


def test_a_start_is_pruned_and_the_limit_holds():
    gram = gram_of(correlated(3))
    assert set(stepwise(gram, 0, prices(12), WIDTH, start=range(1, WIDTH)).columns) == {1, 2, 3}
    assert len(stepwise(gram, 0, prices(0.01), 2).columns) == 2


def test_a_copy_and_a_constant_are_never_taken():
    values = correlated(4)
    values[:, 6], values[:, 7] = 3 * values[:, 1], 0
    chosen = set(stepwise(gram_of(values), 0, prices(0.01), WIDTH).columns)
    assert len(chosen & {1, 6}) == 1 and 7 not in chosen


def test_a_cause_that_acts_through_its_change_needs_both_lags_at_once():
    level, change, error, other = np.random.default_rng(5).standard_normal((4, ROWS))
    gram = gram_of(np.column_stack([change + error, 50 * level, other, 50 * level + change]))
    assert not len(stepwise(gram, 0, prices(12, 4), 4).columns)
    assert set(stepwise(gram, 0, prices(12, 4), 4, stride=2).columns) == {1, 3}
