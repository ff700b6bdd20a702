"""The test of each cell, against statsmodels and on noise."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.stats import f

from causaldask.spatial.maps.cell_test import CellTest, Indices
from causaldask.stats.fdr import adjusted
from tests.maps.fields import red


def indices(*series, in_season=None):
    steps = np.arange(len(series[0]))
    return Indices(np.stack(series), steps >= 0 if in_season is None else in_season, steps, steps)


def lagged(series, lags):
    return [np.r_[np.full(lag, np.nan), series[:-lag]] for lag in range(1, lags + 1)]


def by_statsmodels(cause, effect, other, lags, in_season):
    cause, effect = cause - np.nanmean(cause), effect - np.nanmean(effect)
    means = [lfilter([0, 1], [1, 1 / memory - 1], np.nan_to_num(effect)) for memory in (4, 16)]
    past = lagged(effect, max(lags, 3))
    table = np.column_stack([effect, *lagged(cause, lags), *past, *means, *lagged(other, lags)])
    kept = in_season & ~np.isnan(table).any(axis=1)
    conditions = sm.add_constant(table[kept, lags + 1 :])
    left, *causes = (sm.OLS(column, conditions).fit().resid for column in table[kept, : lags + 1].T)
    strengths = np.array([np.corrcoef(left, own)[0, 1] for own in causes])
    share = sm.OLS(np.ones(kept.sum()), np.column_stack(causes) * left[:, None]).fit().rsquared

    now, first, before = (np.where(kept, table[:, column], 0) for column in (0, 1, lags + 1))
    persistence = max(now @ before / np.sqrt((now @ now) * (before @ before)), 15 / 16)
    apart = np.abs(np.subtract.outer(*[np.arange(len(kept))] * 2))
    memory = first @ persistence**apart @ first / (first @ first)
    freedom = (kept.sum() - conditions.shape[1] - lags) / (1 + 5 * memory / (kept.sum() * lags))
    best = np.abs(strengths).argmax()
    return strengths[best], best + 1, f.sf(share / (1 - share) * freedom / lags, lags, freedom), kept.sum()


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 999), st.integers(1, 5), st.booleans(), st.booleans(), st.booleans())
def test_matches_regressions_by_statsmodels(seed, lags, to_cells, gaps, seasonal):
    random = np.random.default_rng(seed)
    driver, cell, other = red(random.standard_normal((100, 3)), 0.5).T.copy()
    cell[1:] += 0.3 * driver[:-1]
    for series in (driver, cell, other)[: 3 * gaps]:
        series[random.integers(100)] = np.nan
    in_season = np.arange(100) % 12 < (9 if seasonal else 12)
    found = CellTest(lags, to_cells)(cell[:, None], indices(driver, other, in_season=in_season))[:, 0]
    ends = (driver, cell) if to_cells else (cell, driver)
    np.testing.assert_allclose(found, by_statsmodels(*ends, other, lags, in_season), rtol=1e-7)


def test_offset_and_scale_change_nothing():
    values = red(np.random.default_rng(0).standard_normal((300, 9)), 0.7)
    plain = CellTest(3)(values[:, 1:], indices(values[:, 0]))
    moved = CellTest(3)(1e5 + values[:, 1:] / 100, indices(values[:, 0] * 1e-12))
    np.testing.assert_allclose(moved, plain, rtol=1e-5)


def test_cells_that_hold_nothing_new_are_not_tested():
    driver, cell = np.random.default_rng(0).standard_normal((2, 200))
    short = np.where(np.arange(200) < 12, cell, np.nan)
    cells = np.column_stack([driver, np.full(200, 3.0), np.full(200, np.nan), short, cell])
    assert np.isnan(CellTest(3)(cells, indices(driver))[2]).tolist() == [True, True, True, True, False]


def scaled(noise, scale):
    return red(noise * scale[:, None], 0.7)


def null_values(kind, noise, random):
    steps = np.arange(len(noise))
    return {
        "persistent": lambda: red(noise, 0.95),
        "persistent beneath noise": lambda: red(noise, 0.97) + 3 * random.standard_normal(noise.shape),
        "running means": lambda: lfilter(np.ones(3), 1, red(noise, 0.6), axis=0),
        "shared bursts": lambda: scaled(noise, np.exp(0.35 * red(random.standard_normal(len(noise)), 0.9))),
        "seasonal variance": lambda: scaled(noise, 1.1 + np.cos(steps * np.pi / 6)),
        "variance that jumps": lambda: scaled(noise, 1 + 4 * (steps > 280)),
    }[kind]()


@pytest.mark.parametrize("to_cells", [True, False])
@pytest.mark.parametrize(
    "kind",
    [
        "persistent",
        "persistent beneath noise",
        "running means",
        "shared bursts",
        "seasonal variance",
        "variance that jumps",
    ],
)
def test_holds_its_level_and_the_false_discovery_rate(kind, to_cells):
    random, p_values = np.random.default_rng(1), []
    for _ in range(100):
        noise = random.standard_normal((350, 61))
        noise[:, 1:] = red(noise[:, 1:].T, 0.9).T * 0.44  # neighbours correlate at 0.9
        values = null_values(kind, noise, random)[50:]
        p_values.append(CellTest(3, to_cells)(values[:, 1:], indices(values[:, 0]))[2])
    assert 0.02 < np.mean(np.array(p_values) < 0.05) < 0.075
    assert sum((adjusted(own) <= 0.05).any() for own in p_values) <= 9
