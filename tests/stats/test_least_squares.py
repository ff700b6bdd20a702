import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from causaldask.stats.least_squares import Regression, f_test, solve, t_test
from causaldask.stats.moments import Moments


@settings(max_examples=20, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), width=st.integers(2, 6), orders=st.integers(0, 12))
def test_it_agrees_with_statsmodels_on_any_scales(seed, width, orders):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((60, width + 1)) @ (np.eye(width + 1) + 0.2 * rng.random((width + 1,) * 2))
    theirs = sm.OLS(values[:, 0], sm.add_constant(values[:, 1:])).fit()
    ours = Regression.of_first(Moments.of(values * 10 ** rng.uniform(0, orders, width + 1)).scatter, 60)
    assert ours.df_resid == theirs.df_resid
    np.testing.assert_allclose(ours.t_values[:, 0], theirs.tvalues[1:], rtol=1e-8)
    joint = f_test(*ours.wald(np.arange(2)), ours.df_resid)
    assert joint[0] == pytest.approx(theirs.f_test(np.eye(width + 1)[1:3]).pvalue, rel=1e-7)


def test_redundant_and_empty_columns_get_zero_in_their_own_problem_only():
    x = np.random.default_rng(0).standard_normal((2, 50, 4))
    x[1, :, 2], x[1, :, 3] = x[1, :, 0] - x[1, :, 1], 0
    y = x @ np.array([[1.0], [2.0], [3.0], [4.0]])
    np.testing.assert_allclose(solve(x.mT @ x, x.mT @ y)[..., 0], [[1, 2, 3, 4], [4, -1, 0, 0]], atol=1e-9)
    assert list(Regression.of_rows(x, y).df_resid) == [46, 48]


def test_no_predictors_leave_the_whole_variance():
    fit = Regression.of_first(np.array([[18.0]]), 10)
    assert fit.variance[0] == 2 and fit.t_values.shape == (0, 1)


@pytest.mark.parametrize(("df", "tolerance"), [(8, 0.05), (30, 0.01), (1000, 1e-4), (10**7, 1e-6)])
def test_the_quick_t_test_is_close_to_the_exact_one(df, tolerance):
    """Far into the tails, on the scale of log p."""
    t_values = np.linspace(-12, 12, 49)
    exact = np.log(2) + stats.t.logsf(np.abs(t_values), df)
    np.testing.assert_allclose(np.log(t_test(t_values, df)), exact, rtol=tolerance, atol=1e-12)
