import numpy as np
import pandas as pd
import pytest

from causaldask.preprocessing.cycles import find_cycles
from causaldask.preprocessing.periods import CalendarPeriods
from causaldask.preprocessing.preprocessor import Steps, preprocess
from tests.preprocessing.support import cleaned, frame, noise, opened, oscillation, wave, with_gaps

PHASES = np.arange(4)
HOURS = np.arange(5000)[:, None]
TIDES = [(12.420601, 20), (12, 9), (12.658348, 4), (23.93447, 11), (25.819342, 8), (12.8718, 0.7)]
SHAPES = {
    "office hours": (3 * ((HOURS % 24 > 8) & (HOURS % 24 < 18) & (HOURS % 168 < 120)) * (1 + PHASES), 168),
    "tides": (sum(size * wave(5000, period, PHASES * period) for period, size in TIDES), 12.42),
    "sawtooth": (4 * ((HOURS / 50 + PHASES / 5) % 1), 50),
    "pulse": (8.0 * ((HOURS + 7 * PHASES) % 60 == 0), 60),
    "alternating": (2.0 * (HOURS % 2) * (1 + PHASES), 2),
    "machine": (1e4 * np.exp(wave(5000, 17.77, PHASES)), 17.77),
    "faint": (0.3 * wave(5000, 11.3, PHASES), 11.3),
}


@pytest.mark.parametrize("step", [None, "h"])
@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("name", SHAPES)
def test_a_cycle_of_any_shape_leaves_only_the_noise(name, gaps, step):
    (cycle, period), weather = SHAPES[name], noise(5000, 4, 0.6)
    fitted, values = cleaned(with_gaps(weather + cycle, gaps), step)
    assert np.nanstd(values - weather) < 0.35
    assert np.isclose(fitted.normals.periods, 24 if step and period == 2 else period, rtol=1e-3).any()


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize(
    ("rows", "step", "year", "day"),
    [(600, "MS", 12, 0), (400, "QS", 4, 0), (2000, "W", 52.1775, 0), (7300, "D", 365.2425, 0),
     (40_000, "h", 8765.82, 24), (10_000, "12h", 730.485, 2), (20_000, "10min", 52594.92, 144)],
)  # fmt: skip
def test_the_calendars_cycles_and_warming_leave_only_the_noise(rows, step, year, day, gaps):
    weather, time = noise(rows, 4, 0.6), np.linspace(0, 1, rows)[:, None]
    forced = 280 + 8 * np.exp(2 * wave(rows, year, PHASES)) / 7 + 6 * time**3
    if day:
        forced += 3 * np.maximum(wave(rows, day, 1), 0) ** 2
    fitted, values = cleaned(with_gaps(weather + forced, gaps), step)
    assert fitted.normals.show[:2].all(1).tolist() == [rows > 2 * year, bool(day)]
    assert np.nanstd(values - weather, axis=0).max() < 0.06 + 12 / rows**0.5


@pytest.mark.parametrize(
    ("rows", "slopes", "most"),
    [(600, (), 1), (36, (0.5,), 1), (600, (0.95,), 1), (600, (1,), 1), (600, (1.75, -0.78), 1),
     (600, oscillation(0.95, 9), 2), (4000, oscillation(0.99, 20), 3)],
)  # fmt: skip
def test_noise_and_random_oscillations_have_no_cycle(rows, slopes, most):
    found = [find_cycles(noise(rows, 6, *slopes, seed=seed), CalendarPeriods(12, 0, 0)) for seed in range(40)]
    assert sum(len(cycles.periods) > 0 for cycles in found) <= most


def test_lorenz_96_has_no_cycle():
    state, record = 8 + noise(1, 10)[0], []
    for _ in range(30_000):
        state = state + 0.005 * ((np.roll(state, -1) - np.roll(state, 2)) * np.roll(state, 1) - state + 10)
        record.append(state)
    assert not len(cleaned(np.array(record[5000::10]))[0].periods)


def test_a_variable_without_the_cycle_is_not_stamped_with_it():
    data = noise(1000, 2) + wave(1000, 9) * [3, 0]
    assert np.ptp(cleaned(data)[1] - data, axis=0) == pytest.approx([6, 0], abs=1e-9, rel=0.1)


def test_a_daily_cycle_that_changes_with_the_season():
    forced, weather = wave(8000, 24) * (4 + 3 * wave(8000, 8765.82)), noise(8000, 3, 0.6)
    assert (cleaned(weather + forced, "h")[1] - weather).std() < 0.15


def test_winters_that_warm_faster_than_summers():
    forced, weather = wave(1980, 12) * np.linspace(10, 6, 1980)[:, None], noise(1980, 3, 0.3)
    assert (cleaned(weather + forced, "MS")[1] - weather).std() < 0.15


def test_a_record_of_summers_only():
    weather, summer = noise(7300, 3), wave(7300, 365.2425) > 0.5
    values = cleaned(np.where(summer, weather + 10 * wave(7300, 365.2425), np.nan), "D")[1]
    assert np.nanstd(values - weather) < 0.15


def test_stations_with_their_own_years_keep_every_row():
    weather, opens = noise(6000, 6, 0.5), np.arange(6) * 900
    closed = (np.arange(6000)[:, None] - opens) // 1500 != 0
    values = cleaned(np.where(closed, np.nan, weather + 5 * wave(6000, 23.4, opens)))[1]
    assert np.array_equal(np.isnan(values), closed)
    assert np.nanstd(values - weather) < 0.15


def test_spikes_neither_hide_nor_fake_a_cycle():
    data, spikes = noise(600, 2) + wave(600, 12) * [1, 0], [5, 125, 245, 365, 485]
    data[spikes] += 4321.5 + np.arange(5)[:, None]
    fitted, values = cleaned(data, "MS")
    assert fitted.normals.show[0].tolist() == [True, False]
    assert (values[spikes] > 4300).all()
    assert np.delete(values - noise(600, 2), spikes, 0).std() < 0.15


def test_a_shared_cycle_in_the_variance_is_evened_out():
    weather, spread = noise(3650, 3, 0.3), 1 + wave(3650, 365.2425) * [0.6, 0.5, 0]
    fitted, values = cleaned(weather * spread, "D", Steps(variance_cycles=True))
    assert fitted.variance.evened.tolist() == [True, True, False]
    assert np.corrcoef((weather * spread).T ** 2)[0, 1] > 0.12
    assert abs(np.corrcoef(values.T**2)[0, 1]) < 0.04


def test_a_cycle_in_one_variance_fakes_no_link_and_stays():
    fitted, _ = cleaned(
        noise(3650, 3) * (1 + wave(3650, 365.2425) * [0.6, 0, 0]), "D", Steps(variance_cycles=True)
    )
    assert not fitted.variance.evened.any()


@pytest.mark.parametrize(
    ("step", "per_day", "years", "size"), [("D", 1, 12, 2), ("D", 1, 1, 6), ("6h", 4, 4, 3)]
)
def test_holidays_are_left_out_of_the_variables_that_have_a_week(step, per_day, years, size):
    from pandas.tseries.holiday import USFederalHolidayCalendar

    index = pd.date_range("2001", periods=365 * per_day * years, freq=step)
    weekend = index.day_of_week > 4
    holiday = index.normalize().isin(USFederalHolidayCalendar().holidays("2000", "2020"))
    weather = noise(len(index), 4, 0.5)
    data = frame(weather - np.outer(weekend | holiday, [size, size, size, 0])).set_axis(index)
    fitted, clean = preprocess(series := opened(data), Steps())
    blank = np.isnan(clean.values)
    assert blank[holiday, 0].mean() > 0.75
    assert blank[~holiday & ~weekend, 0].mean() < 0.01
    assert not blank[:, 3].any()
    assert any("holidays" in line for line in fitted.account(series, clean.cleaning))


def test_a_week_without_holidays_loses_no_day():
    weekend = np.arange(3000)[:, None] % 7 > 4
    assert not np.isnan(cleaned(noise(3000, 5, 0.5) + 2 * weekend, "D", Steps())[1]).any()


@pytest.mark.parametrize("step", ["D", "6h"])
def test_pay_days_are_left_out_where_they_show(step):
    data = frame(weather := noise(6000, 4, 0.5), step)
    first, last = data.index.day == 1, data.index.is_month_end
    jumps = np.c_[3 * first, -2 * last, 3 * (first | last), 0 * first]
    fitted, values = cleaned(weather + jumps, step, Steps())
    assert np.isnan(values[jumps != 0]).all()
    assert np.isnan(values).mean(0) == pytest.approx([1 / 30, 1 / 30, 2 / 30, 0], rel=1.1)
    assert not len(fitted.normals.periods)


@pytest.mark.parametrize("period", [9, 20, 45])
def test_a_sharp_random_oscillation_is_left_alone(period):
    records = (noise(600, 8, *oscillation(0.98, period), seed=seed) for seed in range(50))
    assert sum(len(find_cycles(values, CalendarPeriods(0, 0, 0)).periods) > 0 for values in records) <= 1


def test_a_cycle_beside_a_sharp_random_oscillation_still_goes():
    for seed in range(10):
        values = noise(600, 4, *oscillation(0.98, 20), seed=seed) + 3 * wave(600, 7.3, PHASES)
        assert find_cycles(values, CalendarPeriods(0, 0, 0)).periods == pytest.approx([7.3], rel=0.01)
