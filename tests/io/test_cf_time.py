"""Which period each row is about: epochs, bounds and forecasts."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from causaldask.io.series import Span
from tests.io.support import assert_reads, assert_refused, frame, noise, opened, says, values, whole

X = noise(120, 1)[:, 0]
MONTH_EDGES = np.append(0, np.tile([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], 10).cumsum())


def stamped(stamps, units, bounds=None, name="x", **attrs):
    time = ("time", stamps, {"units": units, **attrs} | ({"bounds": "edges"} if bounds else {}))
    edges = {"edges": (("time", "two"), np.column_stack(bounds))} if bounds else {}
    return xr.Dataset({name: ("time", X), **edges}, {"time": time})


@pytest.mark.parametrize(
    ("units", "calendar"),
    [
        ("days since 1582-10-15 00:00", "gregorian"),
        ("days since 1582-10-04", "standard"),
        ("days since 1582-10-10", "proleptic_gregorian"),
        ("days since 19500304", "standard"),
        ("Days since 04-Mar-1950", "standard"),
        ("days since 1950/03/04", "standard"),
        ("hours since 1950-03-04T06:00:00Z", "standard"),
        ("hours since 1950-03-04 00:00 -6:00", "standard"),
        ("minutes since 1950-03-04 12:30:00 UTC", "noleap"),
        ("days since 0001-02-30", "360_day"),
        ("days since 0850-01-01", "julian"),
        ("days since 2001-02-29", "all_leap"),
    ],
)
def test_epochs_are_read_as_xarray_reads_them(units, calendar):
    data = stamped(np.arange(120) + 200, units, calendar=calendar)
    series = opened(data)
    assert series.times(whole(series)).values.tolist() == [
        date if not isinstance(date, np.datetime64) else date.astype("M8[us]").item()
        for date in xr.decode_cf(data).time.values
    ]


def test_an_epoch_that_is_no_date_is_refused():
    assert_refused(stamped(np.arange(120), "days since run 7 began"), "run 7 began")


def test_times_run_on_beyond_the_series():
    times = opened(frame()).times(Span(0, 119, 122))
    assert times.values.astype("M8[M]").astype(str).tolist() == ["1979-12", "1980-01", "1980-02"]


@pytest.mark.parametrize("step", [1, 6, 24, 120])
def test_means_over_the_same_bounds_are_aligned_however_they_are_stamped(step):
    edges, units = np.arange(121.0) * step, "hours since 2000-01-03"
    bounds = edges[:-1], edges[1:]
    habits = {"start": edges[:-1], "middle": edges[1:] - step / 2, "end": edges[1:]}
    series = opened([stamped(stamps, units, bounds, name) for name, stamps in habits.items()])
    np.testing.assert_array_equal(values(series), np.tile(X[:, None], 3))


def test_a_first_interval_of_no_length_is_the_step_before():
    ends = np.arange(120)
    series = opened(stamped(ends, "days since 2000-01-02", (np.maximum(ends - 1, 0), ends)))
    assert (series.label(0, 0), series.lengths) == ("2000-01-01", (120,))


def test_bounds_that_were_never_written_are_passed_over():
    blank = np.full(120, 9.97e36)
    assert (
        opened(stamped(np.arange(120), "days since 2000-01-01", (blank, blank))).label(0, 0) == "2000-01-01"
    )


def test_bounds_that_a_variable_left_behind_still_count(tmp_path):
    bounds = MONTH_EDGES[:-1], MONTH_EDGES[1:]
    stamped(bounds[1], "days since 1900-01-01", bounds, calendar="noleap").to_netcdf(tmp_path / "end.nc")
    stamped(bounds[0], "days since 1900-01-01", bounds, calendar="noleap").to_netcdf(tmp_path / "start.nc")
    with xr.open_dataset(tmp_path / "end.nc") as end, xr.open_dataset(tmp_path / "start.nc") as start:
        assert opened(end.x[3:50] * 2).label(0, 0) == opened(start.x[3:50]).label(0, 0) == "1900-04"
        end.x.to_netcdf(tmp_path / "alone.nc")
    series = opened(tmp_path / "alone.nc")
    assert series.label(0, 0) == "1900-01"
    assert says(series, "lost its time bounds")


def test_a_forecast_belongs_to_the_time_that_it_is_valid_for():
    days, hours = pd.date_range("2000", periods=120), np.array([24, 72])
    begun = ("time", days, {"standard_name": "forecast_reference_time"})
    lead = {"standard_name": "forecast_period", "units": "hours"}
    data = xr.Dataset({"x": (("time", "step"), np.c_[X, -X])}, {"time": begun, "step": ("step", hours, lead)})
    assert opened(data, select="step=72").label(0, 0) == opened(data.isel(step=1)).label(0, 0) == "2000-01-04"
    valid = data.isel(step=0).assign_coords(valid_time=("time", days.shift(1), {"standard_name": "time"}))
    assert opened(valid).label(0, 0) == "2000-01-02"
    assert opened(data).names == ("x[24]", "x[72]")


def test_seconds_are_not_taken_for_years():
    assert not opened(stamped(1950 + np.arange(120) / 12, "s")).timing.dated


def test_stamps_in_characters(tmp_path):
    data = frame(freq="30min")
    texts = data.index.strftime("%Y-%m-%d_%H:%M:%S").to_numpy("S19")
    unstamped = data.rename_axis("Time").to_xarray().drop_vars("Time")
    unstamped.assign(Times=("Time", texts)).to_netcdf(tmp_path / "wrf.nc", format="NETCDF3_CLASSIC")
    assert_reads(tmp_path / "wrf.nc", data)


def test_days_beside_weekdays_lose_their_weekends():
    daily = frame(200, "D", "2001-01-06")
    working = daily[daily.index.day_of_week < 5]
    assert says(assert_reads([daily[["sst"]], working[["wind", "rain"]]], working), "weekends of sst")


def test_the_step_that_uneven_stamps_are_told_to_take_works():
    days = np.random.default_rng(0).uniform(5, 29, 120).cumsum()
    data = stamped(days, "days since 2000-01-01")
    assert_refused(data, "--resample 1M")
    assert np.isfinite(values(opened(data, resample="1M"))).all()


def test_days_in_a_time_zone_keep_their_dates():
    daily = frame(400, "D", "1990")
    assert_reads(daily.to_xarray().assign_coords(time=daily.index.tz_localize("Europe/Berlin")), daily)


def test_stations_with_times_of_their_own_are_refused():
    days = np.tile(np.arange(60), (2, 1)), {"units": "days since 2000-01-01"}
    counts = "station", [60, 60], {"sample_dimension": "obs"}
    assert_refused(
        xr.Dataset({"x": ("obs", X), "time": ("obs", days[0].ravel(), days[1]), "n": counts}), "ragged"
    )
    dims = "station", "obs"
    assert_refused(xr.Dataset({"x": (dims, X.reshape(2, 60)), "time": (dims, *days)}), "times of its own")


def test_the_bounds_of_days_do_not_move_the_months_made_from_them(tmp_path):
    ends = np.arange(120) + 1
    stamped(ends, "days since 1999-12-31", (ends - 1, ends)).to_netcdf(tmp_path / "in.nc")
    with xr.open_dataset(tmp_path / "in.nc") as daily:
        monthly = daily.x.isel(time=[0, 31, 60, 91])
        assert (opened(daily.x).label(0, 0), opened(monthly).label(0, 0)) == ("1999-12-31", "2000-01")
