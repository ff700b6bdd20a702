"""cftime's calendars on arrays. Days count from 1970-01-01, and months from January of year 0.

cftime makes an object for each date, which a long axis cannot afford. So it is asked for one cycle of leap
years, and NumPy repeats that.
"""

from __future__ import annotations

from functools import cache

import cftime
import numpy as np
from numpy.typing import ArrayLike

from causaldask.errors import InputError

SECOND = 1_000_000  # dates are whole microseconds
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86400 * SECOND
GREGORIAN = "proleptic_gregorian"
YEAR_DAYS = {
    GREGORIAN: 365.2425,
    "standard": 365.2425,
    "julian": 365.25,
    "noleap": 365.0,
    "all_leap": 366.0,
    "360_day": 360.0,
}
EPOCH_MONTH = 1970 * 12
_ALIASES = {"gregorian": "standard", "365_day": "noleap", "no_leap": "noleap", "366_day": "all_leap"}
_ALIASES |= {"360": "360_day", "365": "noleap", "utc": "standard", "tai": "standard"}
_REFORM = int(np.datetime64("1582-10-15").astype(int))  # before this day the standard calendar is Julian
_JULIAN_LAG = 13  # days: the Julian 1970-01-01 is the Gregorian 1970-01-14


def calendar_named(name: object) -> str:
    word = str(name).strip().lower().removesuffix("s")
    word = _ALIASES.get(word, word)
    if word not in YEAR_DAYS:
        raise InputError(f"the calendar {name!r} is not one of {', '.join(YEAR_DAYS)}")
    return word


@cache
def _four_years(calendar: str) -> np.ndarray:
    """The first days of 49 months from 1970-01."""
    dates = [cftime.datetime(1970 + month // 12, month % 12 + 1, 1, calendar=calendar) for month in range(49)]
    return cftime.date2num(dates, "days since 1970-01-01", calendar) + _JULIAN_LAG * (calendar == "julian")


def _day_number(months: np.ndarray, days_later: np.ndarray | int, calendar: str) -> np.ndarray:
    if calendar == GREGORIAN:
        return (months - EPOCH_MONTH).astype("M8[M]").astype("M8[D]").astype(np.int64) + days_later
    if calendar == "standard":
        gregorian = _day_number(months, days_later, GREGORIAN)
        return np.where(gregorian < _REFORM, _day_number(months, days_later, "julian"), gregorian)
    firsts, (cycles, month) = _four_years(calendar), np.divmod(months - EPOCH_MONTH, 48)
    return cycles * (firsts[48] - firsts[0]) + firsts[month] + days_later


def first_day(months: ArrayLike, calendar: str) -> np.ndarray:
    """The day on which each month begins."""
    return _day_number(np.asarray(months, np.int64), 0, calendar)


def month_of(ticks: ArrayLike, calendar: str) -> np.ndarray:
    days = np.asarray(ticks, np.int64) // DAY
    ends = np.array([days.min(), days.max()]) * 12 / YEAR_DAYS[calendar] + EPOCH_MONTH
    months = np.arange(int(ends[0]) - 30, int(ends[1]) + 30)
    return months[np.searchsorted(first_day(months, calendar), days, side="right") - 1]


def ticks_of(year: ArrayLike, month: ArrayLike, day: ArrayLike, calendar: str) -> np.ndarray:
    months = np.asarray(year, np.int64) * 12 + np.asarray(month, np.int64) - 1
    return _day_number(months, np.asarray(day, np.int64) - 1, calendar) * DAY


def exists(year: np.ndarray, month: np.ndarray, day: np.ndarray, calendar: str) -> np.ndarray:
    """Which dates the calendar has."""
    inside = ticks_of(year, month, day, calendar) < ticks_of(year, month + 1, 1, calendar)
    return inside & (month >= 1) & (month <= 12) & (day >= 1)


def as_dates(ticks: np.ndarray, calendar: str) -> np.ndarray:
    """datetime64 where that can stand for the calendar, and otherwise cftime's dates."""
    if calendar == GREGORIAN or (calendar == "standard" and (ticks >= _REFORM * DAY).all()):
        return ticks.astype("M8[us]")
    since = ticks - ticks_of(1970, 1, 1, calendar)
    return cftime.num2date(since, "microseconds since 1970-01-01", calendar, has_year_zero=True)


def iso(tick: int, calendar: str) -> str:
    """A date in full: YYYY-MM-DDThh:mm:ss.ffffff."""
    (date,) = as_dates(np.array([tick], np.int64), calendar)
    return str(date) if isinstance(date, np.datetime64) else date.isoformat(timespec="microseconds")
