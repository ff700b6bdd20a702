"""Which columns are time, which are variables, and what is done to angles and running totals."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causaldask.io.tables import text
from causaldask.io.values.companions import companions
from tests.io.support import assert_reads, assert_refused, frame, noise, opened, says, values
from tests.tables.archives import SEASONS

DATA = frame(360)
DAYS = frame(800, "D")
RANDOM = np.random.default_rng(0)
SHARE = RANDOM.random(360).round(2)
CYCLE = 26 + np.sin(np.arange(360) * np.pi / 6)


@pytest.mark.parametrize(
    "spelling",
    ["%Y%m%d%H", "%Y%m%d%H%M%S", "%Y%m%d%H:%M", "%Y%m%d_%H%M", "%Y%m%dT%H%M%S", "%Y-%m-%d_%H:%M:%S"],
)
def test_stamps_are_found_under_any_name_and_in_any_order(spelling, saved):
    data = frame(300, "h")
    table = data.assign(when=data.index.strftime(spelling)).sample(frac=1, random_state=0)
    assert_reads(saved(table.to_csv(index=False)), data)


@pytest.mark.parametrize("spelling", ["%Y%j", "%y%m%d", "%d%m%Y", "%m%d%Y", "%d%b%Y"])
def test_dates_in_other_digits(spelling, saved):
    data = frame(800, "D", "2003-01-01")
    assert_reads(saved(data.rename_axis("date").to_csv(date_format=spelling)), data)


def test_stamps_that_span_a_time(saved):
    hours, years = frame(600, "h"), frame(120, "YS", "1900")
    seasons = SEASONS * 30
    for data, stamps in (
        (hours, [f"{t:%d.%m.%Y %H:%M} - {t + pd.Timedelta('1h'):%d.%m.%Y %H:%M}" for t in hours.index]),
        (hours, hours.index.strftime("%Y-%m-%d %H:%M EST")),
        (years, [f"{year}/{year + 1}" for year in years.index.year]),
        (years, [f"{year}-{(year + 1) % 100:02}" for year in years.index.year]),
        (DATA, [f"{season} {year}" for season, year in zip(seasons, DATA.index.year, strict=True)]),
    ):
        assert_reads(saved(data.assign(period=stamps).to_csv(index=False)), data)


@pytest.mark.parametrize("first", [1, 101])
def test_numbered_stations_are_no_time_of_day(first, saved):
    table = pd.concat(
        [DAYS[[name]].set_axis(["flow"], axis=1).assign(site=first + i) for i, name in enumerate(DAYS)]
    )
    for rows in (table, table.sort_index(kind="stable")):
        assert_refused(path := saved(rows.to_csv()), "--member")
        assert opened(path, member="site").lengths == (800,) * 3


def test_weeks_and_seasons(saved):
    weeks = frame(300, "7D", "2010-01-04")
    assert_reads(saved(weeks.to_csv(date_format="%G-W%V")), weeks)
    seasons = frame(120, "QS")
    for words in (["DJF", "MAM", "JJA", "SON"], ["winter", "spring", "summer", "autumn"]):
        assert_reads(
            saved(seasons.assign(year=seasons.index.year, part=words * 30).to_csv(index=False)), seasons
        )


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.permutations(["year", "month", "day", "sst", "wind", "rain"]), st.booleans())
def test_fields_are_told_by_their_values_in_any_columns(order, backwards):
    table = DAYS.assign(year=DAYS.index.year, month=DAYS.index.month, day=DAYS.index.day)[list(order)]
    table = table.rename(columns={"year": "p", "month": "q", "day": "r"}).reset_index(drop=True)
    assert_reads(
        table[::-1].reset_index(drop=True) if backwards else table, DAYS[[n for n in order if n in DAYS]]
    )


def test_an_even_count_is_time_whatever_its_name():
    plain = DATA.reset_index(drop=True)
    assert_reads(plain.assign(elapsed=np.arange(360) * 2.5)[::-1].iloc[:, [3, 0, 1, 2]], plain)
    assert_reads(plain.assign(age_yr_BP=np.arange(360, 0, -1) * 20)[::-1].reset_index(drop=True), plain)


@pytest.mark.parametrize("zone", ["Europe/Vienna", "Europe/London", "America/Chicago", "Australia/Sydney"])
@pytest.mark.parametrize("order", ["stored", "newest first", "sorted"])
def test_local_time_with_daylight_saving(zone, order):
    data = frame(18_000, "30min", "2021-01-01")
    local = data.tz_localize("UTC").tz_convert(zone).tz_localize(None)
    local = {"stored": local, "newest first": local[::-1], "sorted": local.sort_index(kind="stable")}[order]
    series = opened(local)
    assert says(series, "daylight saving")
    np.testing.assert_array_equal(values(series), data)
    assert_reads(local, data, time_zone=zone)


@pytest.mark.parametrize(
    ("name", "column", "reason"),
    [
        ("frac", DATA.index.year + (DATA.index.month - 0.5) / 12, "the time again"),
        ("mjd", (DATA.index - pd.Timestamp("1858-11-17")).days, "the time again"),
        ("until", (DATA.index + pd.offsets.MonthEnd()).strftime("%Y%m%d").astype(int), "the time again"),
        ("wd", DATA.index.day_of_week + 1, "the time again"),
        ("m", DATA.index.month, "the time again"),
        ("scan", np.arange(360) + 7, "a count of rows"),
        ("station", 4711, "one label in every row"),
        ("sst_QC", SHARE, "a quality flag"),
        ("windFlag", (SHARE > 0.9) * 1, "a quality flag"),
        ("QN_3", np.repeat([1, 3, 10], 120), "a quality flag"),
        ("sst_err", SHARE, "an uncertainty"),
        ("SD_rain", SHARE, "an uncertainty"),
        ("Total uncertainty", SHARE, "an uncertainty"),
        ("n_obs", (SHARE * 30).round(), "a count of observations"),
        ("absolute", DATA.sst + CYCLE, "a total beside its anomaly"),
    ],
)
def test_a_column_that_is_no_variable_is_named_and_can_be_brought_back(name, column, reason):
    table = DATA.assign(**{name: column})[[name, *DATA]]
    assert says(assert_reads(table, DATA), f"skipped, {reason}: {name}")
    assert opened(table, variables=[name, "sst"]).names == (name, "sst")


@pytest.mark.parametrize("names", [("sst_lower", "sst_upper"), ("lo95", "hi95"), ("p05", "p95")])
def test_confidence_limits(names):
    limits = dict(zip(names, (DATA.sst - 0.2 - SHARE / 5, DATA.sst + 0.2 + SHARE / 5), strict=True))
    assert says(assert_reads(DATA.assign(**limits), DATA), f"a confidence limit: {', '.join(names)}")


OTHER = noise(360, 3, 0.5, seed=1).T
MEASURED = {
    "snow depth": {"SD": SHARE},
    "discharge": {"Q": OTHER[0] + 9},
    "humidity": {"qa": SHARE / 50, "q_sst": SHARE[::-1] / 50},
    "air quality": {"air": OTHER[0], "air_quality": SHARE * 90},
    "classes": {"quality": (SHARE * 6).round() + 3, "status": (SHARE > 0.8) * 1, "Q": (SHARE * 5).round()},
    "slow whole numbers": {"rpm": 1800 + (OTHER[0].cumsum() / 15).round()},
    "methane": {"ch4": 1700 + np.arange(360) * 2 + 0.1 * RANDOM.standard_normal(360)},
    "a holiday": {"holiday_flag": (SHARE > 0.9) * 1},
    "regions": {"rain_SE": SHARE, "rain_NW": SHARE[::-1]},
    "gauges": {"upper": OTHER[0] + 9, "middle": OTHER[1] + 19, "lower": OTHER[2] + 29},
    "extremes": {"sst_min": DATA.sst - 1 - SHARE, "sst_max": DATA.sst + 1 + SHARE[::-1]},
    "a near copy": {"twin": DATA.sst + 0.02 * OTHER[0] + 5},
    "two stations with cycles": {"a": OTHER[0] + CYCLE, "b": OTHER[0] + 1.5 * CYCLE + 0.02 * OTHER[1]},
    "a random walk": {"walk": OTHER[0].cumsum() + 200},
    "a steep trend": {"trend": np.arange(360) + 0.05 * RANDOM.standard_normal(360) + 1},
    "smooth growth": {"growth": np.exp(np.arange(360) / 90)},
    "showers": {"showers": np.where(SHARE > 0.93, OTHER[0] ** 2, 0)},
    "a wide range": {"load": SHARE * 360},
    "sunshine": {"hours": SHARE * 14, "mm": (SHARE * 11).round() + 1},
    "pressure in pascals": {"p": (101_000 + 400 * OTHER[0]).round(), "hPa": (1010 + 4 * OTHER[1]).round()},
}


@pytest.mark.parametrize("kind", MEASURED)
def test_a_measured_variable_stays_as_it_is(kind):
    table = DATA.assign(**MEASURED[kind])
    assert_reads(table, table)
    assert_reads(table.reset_index(drop=True).iloc[:, ::-1], table.reset_index(drop=True).iloc[:, ::-1])


def test_a_variable_that_begins_late_stays():
    data = frame(12_000, "h").set_axis(["sst", "depth of new snow", "site rain"], axis=1)
    data.iloc[:11_000, 1:] = np.nan, 0
    assert_reads(data, data)


def test_cf_attributes_name_companions():
    attrs = {
        "sst": {"ancillary_variables": "spread"},
        "spread": {},
        "level": {"flag_values": [0, 1], "flag_meanings": "good bad"},
        "cover": {"flag_values": [0, 1], "flag_meanings": "forest grass"},
        "e": {"standard_name": "air_temperature standard_error"},
    }
    assert set(companions(list(attrs), attrs=list(attrs.values()))) == {"spread", "level", "e"}


@pytest.mark.parametrize("name", ["WDIR", "wind"])
def test_a_direction_about_north_does_not_jump(name, saved):
    turned = (DAYS.wind * 25).round()
    turned.iloc[::50] = np.nan
    path = saved(DAYS[["sst"]].assign(**{name: (turned % 360).fillna(999)}).to_csv())
    assert says(assert_reads(path, DAYS[["sst"]].assign(**{name: turned + 360})), f"{name} is a direction")
    assert np.nanmax(values(opened(path, as_stored=name))[:, 1]) < 360


def test_a_direction_that_goes_all_round_gives_its_components():
    bearing = RANDOM.integers(0, 360, 800)
    parts = {"DD_sin": np.sin(np.radians(bearing)), "DD_cos": np.cos(np.radians(bearing))}
    np.testing.assert_allclose(values(opened(DAYS.assign(DD=bearing))), DAYS.assign(**parts), atol=1e-12)


def test_files_of_one_run_cut_a_direction_alike(saved):
    turned = (DAYS.wind * 15 + np.repeat([-10, 80], 400)).round()
    halves = [
        saved((turned % 360).to_frame("WDIR")[rows].to_csv(), f"{rows.stop}.csv")
        for rows in (slice(400), slice(400, 800))
    ]
    np.testing.assert_array_equal(values(opened(halves))[:, 0], turned + 360)


@pytest.mark.parametrize("restart", [None, "year", "month"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_running_total_gives_its_increments(restart, order, saved, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 9000)
    rain = (DAYS.rain + 1).clip(0).round(1)
    groups = DAYS.index.year * 12 + DAYS.index.month * (restart == "month") if restart else np.zeros(800)
    table = DAYS.assign(rain=rain.groupby(groups).cumsum().round(1)).drop(DAYS.index[500:503])
    expected = DAYS.assign(rain=rain)
    expected.iloc[500:503], expected.iloc[[0, 503], 2] = np.nan, np.nan
    series = opened(saved(table[::order].to_csv()))
    assert says(series, "rain is cumulative")
    np.testing.assert_allclose(values(series), expected, atol=1e-9)


def test_time_that_cannot_be_read_is_refused_and_each_remedy_works(saved):
    data = frame(300, "h")
    for spelling in ("%Hh%Mm/%d/%m/%Y", "%Y:%j:%H", "%H:%M %d/%m/%Y", "d%jy%Yh%H"):
        path = saved(data.rename_axis("obs").to_csv(date_format=spelling))
        assert_refused(path, "in.csv", "--time-format")
        assert_reads(path, data, time_format=spelling)
    other = saved(data.add_prefix("other ").to_csv(), "other.csv")
    assert_reads([path, other], data.join(data.add_prefix("other ")), time_format=spelling)
    assert_reads(path, data.reset_index(drop=True), time="none")
    assert_refused(path, "--time-format", time_format="%Y-%m")
    assert_refused(
        saved(DAYS.to_csv(date_format="%Y%m%d").replace("19710228", "19710229")), "check its dates"
    )


def test_a_time_format_reads_numbers_and_two_columns(saved):
    assert_reads(saved(DAYS.to_csv(date_format="%Y.%j")), DAYS, time_format="%Y.%j")
    assert_reads(saved(DAYS.to_csv(date_format="%Y%d%m")), DAYS, time_format="%Y%d%m")
    data = frame(300, "h")
    columns = data.assign(day=data.index.strftime("%Y|%j"), clock=data.index.strftime("%H:%M"))
    assert_reads(columns.reset_index(drop=True), data, time_format="%Y|%j %H:%M")


def test_time_is_no_variable_in_stored_order():
    table = DATA.assign(year=DATA.index.year, month=DATA.index.month).reset_index(drop=True)
    assert says(assert_reads(table, DATA.reset_index(drop=True), time="none"), "not used: year, month")


def test_a_time_zone_that_does_not_fit_is_refused():
    data = frame(300, "h", "2021-03-20")
    assert_refused(data, "2021-03-28 02:00", "leave out --time-zone", time_zone="Europe/Vienna")
    assert_reads(data, data)
