"""The CF calendars on arrays. Days count from 1970-01-01, and months from January of year 0."""

from __future__ import annotations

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
_ALIASES = {"gregorian": "standard", "365_day": "noleap", "no_leap": "noleap", "366_day": "all_leap"}
_DAYS_BEFORE = np.cumsum([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30])
EPOCH_MONTH = 1970 * 12
_FIRST_GREGORIAN_MONTH = 1582 * 12 + 10


def calendar_named(name: object) -> str:
    word = str(name).strip().lower().removesuffix("s")
    word = _ALIASES.get(word, {"360": "360_day", "365": "noleap"}.get(word, word))
    if word not in YEAR_DAYS:
        raise InputError(f"the calendar {name!r} is not one of {', '.join(YEAR_DAYS)}")
    return word


def first_day(months: ArrayLike, calendar: str) -> np.ndarray:
    """The day on which each month begins."""
    months = np.asarray(months, np.int64)
    if calendar == GREGORIAN:
        return (months - EPOCH_MONTH).astype("M8[M]").astype("M8[D]").astype(np.int64)
    if calendar == "standard":
        early = months < _FIRST_GREGORIAN_MONTH
        return np.where(early, first_day(months, "julian"), first_day(months, GREGORIAN))
    if calendar == "360_day":
        return (months - EPOCH_MONTH) * 30
    year, month = np.divmod(months, 12)
    common = (year - 1970) * 365 + _DAYS_BEFORE[month]
    if calendar == "noleap":
        return common
    leap_days_passed = year + (month > 1)
    if calendar == "all_leap":
        return common + leap_days_passed - 1970
    return common + (leap_days_passed + 3) // 4 - 480  # the Julian 1970-01-01 is day 13


def month_of(ticks: ArrayLike, calendar: str) -> np.ndarray:
    days = np.asarray(ticks, np.int64) // DAY
    ends = np.array([days.min(), days.max()]) * 12 / YEAR_DAYS[calendar] + EPOCH_MONTH
    months = np.arange(int(ends[0]) - 30, int(ends[1]) + 30)
    return months[np.searchsorted(first_day(months, calendar), days, side="right") - 1]


def ticks_of(year: ArrayLike, month: ArrayLike, day: ArrayLike, calendar: str) -> np.ndarray:
    months = np.asarray(year, np.int64) * 12 + np.asarray(month, np.int64) - 1
    return (first_day(months, calendar) + np.asarray(day, np.int64) - 1) * DAY


def exists(year: np.ndarray, month: np.ndarray, day: np.ndarray, calendar: str) -> np.ndarray:
    """Which dates the calendar has."""
    inside = ticks_of(year, month, day, calendar) < ticks_of(year, month + 1, 1, calendar)
    return inside & (month >= 1) & (month <= 12) & (day >= 1)


def iso(tick: int, calendar: str) -> str:
    """A date in full: YYYY-MM-DDThh:mm:ss.ffffff."""
    months = int(month_of(tick, calendar))
    days, rest = divmod(tick - int(first_day(months, calendar)) * DAY, DAY)
    clock = f"{rest // HOUR:02}:{rest % HOUR // MINUTE:02}:{rest % MINUTE // SECOND:02}.{rest % SECOND:06}"
    return f"{months // 12:04}-{months % 12 + 1:02}-{days + 1:02}T{clock}"
