from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from causaldask.io import Span
from tests.io.support import noise, opened, values, whole

ANNUAL, DAILY, TREND = range(3)
RANDOM = np.random.default_rng(0)


def dated(data, freq="MS"):
    return opened(pd.DataFrame(data, pd.date_range("1900", periods=len(data), freq=freq, unit="s")))


def anomalies(data, freq="MS"):
    series = dated(data, freq)
    cleaned, cleaning = series.clean(series.read(whole(series)), whole(series), anomalies=True)
    return cleaned, cleaning.removed > 0


def wave(rows, period, phase=0.0):
    return np.sin(2 * np.pi * np.arange(rows)[:, None] / period + phase)


@pytest.mark.parametrize("share", [0.002, 0.3, 0.9, 1])
@pytest.mark.parametrize(
    "flag", [-999, -99.9, np.float32(-999.9), -9999, 99999, 1e20, 9.969209968386869e36, -np.inf]
)
def test_flags_become_gaps_and_are_counted(flag, share):
    data = noise(500, 2) * 3 + 10
    flagged = np.arange(500) < share * 500
    data[flagged, 1] = flag
    series = dated(data)
    cleaned, cleaning = series.clean(data, whole(series), anomalies=False)
    assert np.array_equal(np.isnan(cleaned), np.c_[np.zeros(500), flagged])
    assert cleaning.flagged.tolist() == [[0, flagged.sum()]]
    assert f"{2 * flagged.sum():,} in b" in (cleaning + cleaning).describe("ab")[0]


@pytest.mark.parametrize(
    ("data", "flags"),
    [
        (noise(500, 1), [-999, -9999, 999.9]),
        (RANDOM.lognormal(6, 1, (500, 1)), [-999]),
        (noise(500, 1) * 2000, [-999] * 9),
        (np.zeros((500, 1)), [-99]),
    ],
)
def test_flags_beside_wide_or_narrow_data(data, flags):
    assert np.isnan(values(opened(np.r_[data, np.c_[flags]]))).sum() == len(flags)


@pytest.mark.parametrize(
    "data",
    [
        np.r_[1005 + noise(99, 1)[:, 0], 999],  # pressure
        np.minimum(900 + noise(500, 1) * 90, 999),  # a gauge at its limit
        np.r_[noise(99, 1)[:, 0] * 3, -9.9],
        np.r_[noise(99, 1)[:, 0] * 40, -99.9],
        np.r_[RANDOM.integers(0, 400, 99), 999],
        np.r_[RANDOM.random(99), 99.9],  # a burst of load, in per cent
        np.arange(-2000, 2000),
        np.full(50, 999.0),
        noise(99, 1) * 1e22,
    ],
)
def test_a_plausible_value_is_no_flag(data):
    assert not np.isnan(values(opened(data))).any()


def test_a_declared_flag():
    assert np.isnan(values(opened(np.array([[0.1], [7], [3]], "f4"), missing="0.1,7"))).sum() == 2


ENSO = lfilter([1], [1, -1.75, 0.78], noise(800, 300), axis=0)[200:]


@pytest.mark.parametrize(
    ("data", "freq", "most"),
    [
        (noise(600, 300), "MS", 0.02),
        (noise(600, 300, 0.95), "MS", 0.04),
        (noise(36, 300, 0.5), "MS", 0.06),
        (ENSO, "MS", 0.03),
        (noise(600, 300, 1.0), "MS", 0.2),
        (noise(1100, 300, 0.95), "D", 0.04),
        (noise(500, 300, 0.95), "h", 0.06),
        (RANDOM.standard_cauchy((600, 300)), "MS", 0.03),
    ],
)
def test_noise_is_mostly_left_alone(data, freq, most):
    cleaned, found = anomalies(data, freq)
    assert found[:TREND].any(0).mean() < 0.03
    assert found[TREND].mean() < most
    assert np.ptp((data - cleaned)[:, ~found.any(0)], axis=0).max() < 1e-9


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize(
    ("rows", "freq", "year", "day"),
    [(600, "MS", 12, 0), (400, "QS", 4, 0), (2000, "W", 52.1775, 0), (7300, "D", 365.2425, 0),
     (131_072, "D", 365.2425, 0), (131_072, "h", 8765.82, 24), (30_000, "12h", 730.485, 2),
     (30_000, "10min", 52594.92, 144)],
)  # fmt: skip
def test_cycles_and_forced_warming_leave_only_the_noise(rows, freq, year, day, gaps):
    weather, time = noise(rows, 4, 0.6), np.linspace(0, 1, rows)[:, None]
    forced = 280 + 8 * np.exp(2 * wave(rows, year, np.arange(4))) / 7 + 6 * time**3
    if day:
        forced += 3 * np.maximum(wave(rows, day, 1), 0) ** 2
    cleaned, found = anomalies(np.where(RANDOM.random(weather.shape) < gaps, np.nan, weather + forced), freq)
    assert found[ANNUAL].all() == (rows > 2 * year)
    assert found[DAILY].all() == bool(day)
    assert np.nanstd(cleaned - weather, axis=0).max() < 0.06 + 12 / rows**0.5


@pytest.mark.parametrize("rows", [8_000, 60_000])
def test_a_daily_cycle_that_changes_with_the_season(rows):
    forced, weather = wave(rows, 24) * (4 + 3 * wave(rows, 8765.82)), noise(rows, 3, 0.6)
    assert (anomalies(weather + forced, "h")[0] - weather).std() < 0.15
    series, span = dated(weather + forced, "h"), Span(0, 5, rows - 50)
    expected = series.expected(series.climatology(series.read(span), span), Span(0, 1003, 2000))
    assert np.abs(expected - forced[1003:2000]).max() < 0.5


def test_winters_that_warm_faster_than_summers():
    forced, weather = wave(1980, 12) * np.linspace(10, 6, 1980)[:, None], noise(1980, 3, 0.3)
    assert (anomalies(weather + forced)[0] - weather).std() < 0.15


def test_sixty_years_of_warming_are_found():
    warming = 0.55 * np.linspace(0, 1, 61)[:, None] ** 2
    assert anomalies(noise(61, 200, 0.3) * 0.07 + warming, "YS")[1][TREND].mean() > 0.9


def test_spikes_neither_hide_nor_fake_a_cycle():
    data = noise(600, 2) + wave(600, 12) * [1, 0]
    data[[5, 125, 245, 365, 485]] += 4321.5
    cleaned, found = anomalies(data)
    assert found[ANNUAL].tolist() == [True, False]
    assert (cleaned[125] > 4300).all()
    assert np.delete(cleaned - noise(600, 2), [5, 125, 245, 365, 485], 0).std() < 0.15


def test_constant_empty_rainy_and_discrete_variables_survive():
    rain = RANDOM.exponential(5, 3000) * (RANDOM.random(3000) < 0.05)
    data = np.c_[np.full(3000, 0.1), np.full(3000, np.nan), rain, RANDOM.integers(0, 3, 3000)]
    cleaned, found = anomalies(data, "D")
    assert not found.any()
    assert [len(np.unique(column)) for column in cleaned.T] == [len(np.unique(column)) for column in data.T]


def test_a_record_of_summers_only():
    weather, summer = noise(7300, 3), wave(7300, 365.2425) > 0.5
    cleaned, _ = anomalies(np.where(summer, weather + 10 * wave(7300, 365.2425), np.nan), "D")
    assert np.nanstd(cleaned - weather) < 0.15


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(2, 400), st.sampled_from(["MS", "6h", "YS"]), st.sampled_from([0, 0.3, 0.95]))
def test_each_variable_is_cleaned_alone_and_at_any_scale(rows, freq, gaps):
    data = noise(rows, 3, 0.5) + wave(rows, 12) * [0, 1, 3] + np.arange(rows)[:, None] * [0.02, 0, 0]
    data[np.random.default_rng(rows).random(data.shape) < gaps] = np.nan
    together = anomalies(data, freq)[0]
    assert np.array_equal(np.isnan(together), np.isnan(data))
    for column, (scale, offset) in enumerate([(1, 1e8), (1e-9, 0), (1e15, 0)]):
        alone = anomalies(data[:, [column]] * scale + offset, freq)[0] / scale
        np.testing.assert_allclose(alone[:, 0], together[:, column], atol=1e-4)


def test_a_climatology_extends_to_later_rows():
    cycle = 20 + 5 * wave(4000, 365.2425) * [1, 2]
    series, past = dated(cycle + noise(4000, 2), "D"), Span(0, 100, 3000)
    data = series.read(past)
    fitted = series.climatology(data, past)
    assert all(isinstance(field, np.ndarray) for field in astuple(fitted))
    assert np.abs(series.expected(fitted, Span(0, 3000, 4000)) - cycle[3000:]).max() < 0.2
    np.testing.assert_allclose(
        data - series.expected(fitted, past), series.clean(data, past, True)[0], atol=1e-9
    )
