import cftime
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from causaldask.errors import InputError
from causaldask.io.series import Span
from causaldask.io.time import calendars
from tests.io.support import assert_reads, assert_refused, frame, opened, says, values, whole

MONTHS = np.arange(120)


@pytest.mark.parametrize("calendar", calendars.YEAR_DAYS)
def test_calendars_agree_with_cftime(calendar):
    months = np.arange(12, 2400 * 12, 7)
    dates = [cftime.datetime(m // 12, m % 12 + 1, 1, calendar=calendar) for m in months]
    days = calendars.first_day(months, calendar)
    assert (
        days - calendars.first_day(1970 * 12, calendar) == cftime.date2num(dates, "days since 1970-01-01")
    ).all()
    assert (calendars.month_of(days * calendars.DAY, calendar) == months).all()
    assert (calendars.month_of(days * calendars.DAY - 1, calendar) == months - 1).all()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.sampled_from(["MS", "ME", "YS", "QS", "W", "D", "6h", "10min", "250ms"]),
    st.integers(0, 999),
    st.data(),
)
def test_order_gaps_and_repeats_change_nothing(freq, seed, data):
    full, random = frame(60, freq), np.random.default_rng(seed)
    kept = np.append([0, 1, 2, 59], random.choice(60, 90))
    series = opened(full.iloc[random.permutation(kept)])
    expected = full.iloc[np.unique(kept)].reindex(full.index).to_numpy()
    start, stop = sorted(data.draw(st.lists(st.integers(0, 60), min_size=2, max_size=2)))
    np.testing.assert_array_equal(series.read(Span(0, start, stop)), expected[start:stop])
    assert series.lengths == (60,)
    assert says(series, "identical repeated rows")


def test_newest_first_is_sorted():
    assert says(assert_reads(frame()[::-1], frame()), "sorted")


def test_a_conflicting_stamp_is_named_unless_left_out():
    data = pd.concat([frame()[:60], frame()[59:] + 1])
    assert_refused(data, "1974-12", "sst")
    assert_reads(data, frame()[:48], end=1973)


@pytest.mark.parametrize(
    "time",
    [
        ("time", MONTHS, {"units": "months since 1970-01-01"}),
        ("time", MONTHS + 0.5, {"units": "months since 1970-1-1 00:00", "calendar": "360"}),
        ("time", MONTHS * 30.4375, {"units": "days since 1970-01-01"}),
        ("time", (1970 * 12 + MONTHS) * 30, {"units": "days since 0000-00-00", "calendar": "360_days"}),
        197001 + MONTHS // 12 * 100 + MONTHS % 12,
        19700115 + MONTHS // 12 * 10000 + MONTHS % 12 * 100,
        (1970 + MONTHS / 12).astype("f4"),
        (1970 + (MONTHS + 0.5) / 12).round(2),
        frame().index.strftime("%Y-%m"),
        xr.date_range("1970", periods=120, freq="ME", calendar="noleap", use_cftime=True),
    ],
)
def test_monthly_stamps_of_every_habit(time, tmp_path):
    data = frame().to_xarray().assign_coords(time=time)
    data.to_netcdf(tmp_path / "in.nc")
    assert_reads(tmp_path / "in.nc", frame())
    assert_reads(data, frame())


@pytest.mark.parametrize("unit", ["s", "ms", "ns"])
def test_unix_time(unit):
    data = frame(freq="min", start="2020")
    assert_reads(data.set_axis(data.index.as_unit(unit).astype("i8")), data)


def test_float_jitter_and_a_reference_before_the_gregorian_reform():
    hourly = frame(500, "h")
    days = ("time", (np.arange(500) / 24 + 3652).astype("f4"), {"units": "days since 1960-01-02"})
    assert_reads(hourly.to_xarray().assign_coords(time=days), hourly)
    units = "hours since 1-1-1 00:00:0.0"
    hours = cftime.date2num(hourly.index.to_pydatetime(), units, "standard")
    assert_reads(hourly.to_xarray().assign_coords(time=("time", hours, {"units": units})), hourly)


def test_a_mean_stamped_at_the_end_of_its_bounds_belongs_to_the_month_before(tmp_path):
    edges = (pd.date_range("1970", periods=121, freq="MS") - pd.Timestamp("1970")).days.to_numpy()
    time = ("time", edges[1:], {"units": "days since 1970-01-01", "bounds": "tb"})
    data = (
        frame()
        .to_xarray()
        .assign_coords(time=time)
        .assign(tb=(("time", "two"), np.c_[edges[:-1], edges[1:]]))
    )
    data.to_netcdf(tmp_path / "in.nc")
    assert_reads(tmp_path / "in.nc", frame())


def test_time_is_found_whatever_its_name_or_place():
    array = frame().to_xarray().to_dataarray().rename(time="when")
    assert_reads(array, frame())
    assert_refused(array.drop_vars("when"), "no time axis", "when")
    assert_reads(array.drop_vars("when"), frame().reset_index(drop=True), time="when")


def test_stamp_habits_are_aligned_by_period():
    shifts = {"sst": pd.Timedelta(days=14), "wind": pd.offsets.MonthEnd(), "rain": pd.Timedelta(0)}
    assert_reads([frame()[name].set_axis(frame().index + shift) for name, shift in shifts.items()], frame())
    daily = frame(freq="D")
    noon = daily[["wind", "rain"]].shift(12, "h")
    assert says(assert_reads([daily.sst[5:], noon[:-5]], daily[5:-5]), "aligned")


def test_local_time_zones():
    for freq in ("MS", "D"):
        assert_reads(frame(400, freq, "1990").tz_localize("Europe/Berlin"), frame(400, freq, "1990"))
    hourly = frame(9000, "h", "1990")
    assert_reads(hourly.tz_localize("UTC").tz_convert("Europe/Berlin"), hourly)


def test_weekends_are_no_gaps_in_a_series_of_weekdays():
    assert str(assert_reads(frame(freq="B"), frame(freq="B")).timing) == "1 weekday"


def test_different_rates_are_refused_or_resampled():
    daily, monthly = frame(730, "D")[["sst"]], frame(24)[["wind"]]
    assert_refused([daily, monthly], "1 day", "1 month", "--resample 1month")
    assert_reads([daily, monthly], daily.resample("MS").mean().join(monthly), resample="1month")
    assert_refused(monthly, "cannot resample", resample="1D")


@pytest.mark.parametrize(
    ("step", "rule"), [("6h", "6h"), ("1D", "D"), ("M", "MS"), ("3M", "QS"), ("1Y", "YS")]
)
def test_resampling_agrees_with_pandas_and_ignores_flags(step, rule):
    hourly = frame(24 * 730, "h")
    gappy = hourly.mask(np.random.default_rng(0).random(hourly.shape) < 0.01)
    assert_reads(gappy.fillna(-999), gappy.resample(rule).mean(), resample=step)


def test_a_mostly_empty_period_is_missing():
    assert np.isnan(values(opened(frame(62, "D"), resample="1M"))[:, 0]).tolist() == [False, False, True]


def test_uneven_stamps_need_resampling():
    seconds = np.random.default_rng(0).exponential(3600, 2000).cumsum().astype("m8[s]")
    data = frame(2000, "h").set_axis(np.datetime64("1970-01-01") + seconds)
    assert_refused(data, "uneven", "--resample")
    assert_reads(data, data.resample("D").mean(), resample="1D")


def test_a_mistyped_year_is_refused_quickly():
    data = frame(freq="s")
    assert_refused(data.set_axis([*data.index[:-1], pd.Timestamp("2170")]), "2170")


@pytest.mark.parametrize(
    ("start", "end"), [("1971", "1972"), ("1970-03", "1971-02"), ("1970-02-03", "1970-12-31")]
)
def test_start_and_end_include_their_periods(start, end):
    assert_reads(frame(1500, "D"), frame(1500, "D").loc[start:end], start=start, end=end)


def test_bad_windows():
    assert_refused(frame(), "1970-01 to 1979-12", start=1990)
    assert_refused(frame(), "'soon'", end="soon")


@pytest.mark.parametrize("season", ["DJF", "dec-feb", "12,1,2", [12, 1, 2]])
def test_a_season_marks_rows_and_drops_none(season):
    data = frame(800, "D", "1971-05-09")
    series = assert_reads(data, data, season=season)
    assert (series.in_season(Span(0, 100, 800)) == data.index.month.isin([12, 1, 2])[100:]).all()
    assert opened(data).in_season(whole(series)) is None
    assert_refused(data.to_numpy(), "needs dates", season=season)


def test_durations_in_rows():
    assert [opened(frame()).rows_in(text) for text in ("10Y", "6M")] == [120, 6]
    assert [opened(frame(freq="6h")).rows_in(text) for text in ("30D", "12h", "1Y")] == [120, 2, 1461]
    with pytest.raises(InputError, match="no dates"):
        opened(frame().to_numpy()).rows_in("1Y")
