"""The test of each cell, against statsmodels and on noise."""

from dataclasses import astuple, replace

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.stats import f, norm

from causaldask.spatial.maps.cell_test import CellTest, Indices, echo_lags
from tests.maps.fields import red


def indices(*series, selected=None, degree=0):
    steps = np.arange(len(series[0]))
    selected = steps >= 0 if selected is None else selected
    return Indices(np.stack(series), selected, steps, steps, echo_lags(series[0]), degree)


def lagged(series, lags):
    return [np.r_[np.full(lag, np.nan), series[:-lag]] for lag in range(1, lags + 1)]


def by_statsmodels(cause, effect, other, lags, selected):
    """The joint p-value; and by lag, the strength, the two coefficients and an uncorrected p-value."""
    cause, effect = cause - np.nanmean(cause), effect - np.nanmean(effect)
    means = [lfilter([0, 1], [1, 1 / memory - 1], np.nan_to_num(effect)) for memory in (4, 16)]
    past = [*lagged(effect, max(lags, 3)), *means, *lagged(other, lags)]
    causes = np.column_stack([cause, *lagged(cause, lags)])
    kept = selected & ~np.isnan(np.column_stack([effect, other, causes, *past])).any(axis=1)
    y, conditions = effect[kept], sm.add_constant(np.column_stack(past)[kept])
    by_lag, scores = [], []
    for lag, x in enumerate(causes[kept].T):
        given = conditions if lag else np.column_stack([conditions, other[kept], causes[kept, 1:]])
        left, right = (sm.OLS(column, given).fit().resid for column in (y, x))
        coefficient = sm.OLS(y, np.column_stack([x, given])).fit().params[0]
        scores.append(left * right)
        alone = sm.OLS(np.ones(len(y)), scores[-1]).fit().f_pvalue
        by_lag.append([np.corrcoef(left, right)[0, 1], coefficient, np.polyfit(x, y, 1)[0], alone])
    share = sm.OLS(np.ones(len(y)), np.column_stack(scores[1:])).fit().rsquared

    first = np.where(kept, causes[:, 1], 0)
    apart = np.abs(np.subtract.outer(*[np.arange(len(kept))] * 2))
    spanned = (
        0.6
        * first
        @ (1 - 10 / len(kept)) ** apart
        @ first
        / (first @ first)
        / len(y)
        * np.trim_zeros(selected).mean()
    )
    df_resid = (len(y) - conditions.shape[1] - lags) / (
        1 + max(4 * spanned + 150 * spanned**2 - 20 / len(y), 0) / lags
    )
    return f.sf(share / (1 - share) * df_resid / lags, lags, df_resid), len(y), *np.transpose(by_lag)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 999), st.integers(1, 5), st.booleans(), st.booleans(), st.booleans())
def test_matches_regressions_by_statsmodels(seed, lags, to_cells, gaps, seasonal):
    random = np.random.default_rng(seed)
    driver, cell, other = red(random.standard_normal((100, 3)), 0.5).T.copy()
    cell[1:] += 0.3 * driver[:-1]
    cell *= 7
    for series in (driver, cell, other)[: 3 * gaps]:
        series[random.integers(100)] = np.nan
    selected = np.arange(100) % 12 < (9 if seasonal else 12)
    shared = replace(indices(driver, other, selected=selected), echoes=np.arange(0))
    *found, lag_p_value = (
        values[..., 0] for values in astuple(CellTest(lags, to_cells)(cell[:, None], shared))
    )
    *expected, alone = by_statsmodels(
        *((driver, cell) if to_cells else (cell, driver)), other, lags, selected
    )
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=2e-4, atol=1e-5)
    # Its corrections only ever make a lag's test more cautious, and by little on such series.
    assert norm.isf(lag_p_value / 2) / norm.isf(alone / 2) == pytest.approx(0.87, abs=0.13)


def test_offset_and_scale_change_no_p_value():
    values = red(np.random.default_rng(0).standard_normal((300, 9)), 0.7)
    plain = CellTest(3)(values[:, 1:], indices(values[:, 0]))
    moved = CellTest(3)(1e5 + values[:, 1:] / 100, indices(values[:, 0] * 1e-30))
    np.testing.assert_allclose(moved.p_value, plain.p_value, rtol=1e-4)
    np.testing.assert_allclose(moved.coefficient, plain.coefficient * 1e28, rtol=1e-3)


def test_a_very_smooth_cell_keeps_its_digits():
    driver, noise = np.random.default_rng(0).standard_normal((2, 100))
    cell = red(red(red(noise + np.roll(driver, 1), 0.99), 0.99), 0.99)
    found = CellTest(3)(cell[:, None], indices(driver, noise[::-1]))
    expected = by_statsmodels(driver, cell, noise[::-1], 3, np.ones(100, bool))[2]
    np.testing.assert_allclose(found.strength[:, 0], expected, atol=1e-4)


def test_cells_that_hold_nothing_new_are_not_tested():
    driver, cell = np.random.default_rng(0).standard_normal((2, 200))
    short = np.where(np.arange(200) < 12, cell, np.nan)
    cells = np.column_stack([driver, np.full(200, 3.0), np.full(200, np.nan), short, cell])
    assert np.isnan(CellTest(3)(cells, indices(driver)).p_value).tolist() == [True, True, True, True, False]


def scaled(noise, scale):
    return red(noise * scale[:, None], 0.7)


def smoothed(values, steps):
    return lfilter(np.ones(steps), 1, values, axis=0)


STEPS = np.arange(350)
NULLS = {
    "persistent": lambda noise, _: red(noise, 0.95),
    "persistent beneath noise": lambda noise, random: red(noise, 0.97) + 3 * random.normal(size=noise.shape),
    "random walks": lambda noise, _: red(noise, 1),
    "means of 3": lambda noise, _: smoothed(red(noise, 0.6), 3),
    "means of 12": lambda noise, _: smoothed(red(noise, 0.6), 12),
    "means of 12 of random walks": lambda noise, _: smoothed(red(noise, 1), 12),
    "means of 30": lambda noise, _: smoothed(noise, 30),
    "shared bursts": lambda noise, random: scaled(noise, np.exp(0.35 * red(random.normal(size=350), 0.9))),
    "seasonal variance": lambda noise, _: scaled(noise, 1.1 + np.cos(STEPS * np.pi / 6)),
    "variance that jumps": lambda noise, _: scaled(noise, 1 + 4 * (STEPS > 280)),
}


@pytest.mark.parametrize(("to_cells", "degree"), [(True, 1), (False, 3)])
@pytest.mark.parametrize("kind", NULLS)
def test_holds_its_level_and_the_false_discovery_rate(kind, to_cells, degree):
    random, found = np.random.default_rng(1), []
    trends = np.linalg.qr(np.vander(np.linspace(-1, 1, 300), degree + 1))[0]
    for _ in range(100):
        noise = random.standard_normal((350, 41))
        noise[:, 1:] = red(noise[:, 1:].T, 0.9).T * 0.44  # neighbours correlate at 0.9
        values = NULLS[kind](noise, random)[50:]
        values -= trends @ (trends.T @ values)
        found.append(CellTest(3, to_cells)(values[:, 1:], indices(values[:, 0], degree=degree)))
    assert 0.015 < np.mean([own.p_value < 0.05 for own in found]) < 0.07
    assert np.mean([own.lag_p_value < 0.05 for own in found], axis=(0, 2)).max() < 0.08
    assert sum((own.q_value <= 0.05).any() for own in found) <= 9
