"""Time stamps from stored numbers and date objects."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from causaldask.errors import InputError
from causaldask.series.time import calendars
from causaldask.series.time.calendars import DAY, GREGORIAN, HOUR, MINUTE, SECOND
from causaldask.series.time.clock import NUMBER
from causaldask.series.time.stamps import Stamps

_SINCE = re.compile(
    r"\s*([a-z_]+?)s?\s+since\s+(-?\d+)(?:-(\d+))?(?:-(\d+))?(?:[ T]+(\d+)(?::(\d+))?(?::([\d.]+))?)?"
    r"\s*(?:([-+])(\d\d?):?(\d\d)?)?",
    re.IGNORECASE,
)
_TICKS = {"week": 7 * DAY, "day": DAY, "d": DAY, "hour": HOUR, "hr": HOUR, "h": HOUR, "minute": MINUTE}
_TICKS |= {"min": MINUTE, "second": SECOND, "sec": SECOND, "s": SECOND, "millisecond": 1000, "microsecond": 1}
_MONTHS = {"month": 1, "year": 12, "common_year": 12, "yr": 12}


def has_epoch(attrs: Mapping[str, Any]) -> bool:
    return bool(_SINCE.match(str(attrs.get("units", ""))))


def stamps_from(values: np.ndarray, attrs: Mapping[str, Any], name: str) -> Stamps:
    """Read a time coordinate, whatever its habit."""
    if values.dtype.kind in "fMm" and np.isnan(values).any():
        raise InputError(f"the time axis {name!r} has missing stamps: the input may be damaged")
    if values.dtype.kind == "M":
        return Stamps.of(values.astype("M8[us]", copy=False).view(np.int64), "date")
    if values.dtype.kind == "m":
        return Stamps.of(values.astype("m8[ns]").view(np.int64), "number")
    if values.dtype.kind == "O":
        return _from_objects(values)
    calendar = calendars.calendar_named(attrs.get("calendar", "standard"))
    if since := _SINCE.match(str(attrs.get("units", ""))):
        return _since(values, since, calendar)
    return _from_habit(values, name, str(attrs.get("units", "")).lower(), calendar)


def _since(values: np.ndarray, since: re.Match[str], calendar: str) -> Stamps:
    unit = since[1].lower()
    year, month, day, hour, minute, second = (float(field or 0) for field in since.groups()[1:7])
    if max(-float(values.min()), float(values.max())) * _TICKS.get(unit, 1) > 9.2e18:
        raise InputError(f"time stamps reach {values.max():g} {since[0]}: the input may be damaged")
    if unit in _MONTHS:
        months = np.floor(values.astype(float) * _MONTHS[unit] + 0.05)
        return Stamps.of(months + year * 12 + max(month, 1) - 1, "month")
    zone = int(f"{since[8] or ''}1") * (int(since[9] or 0) * HOUR + int(since[10] or 0) * MINUTE)
    epoch = int(calendars.ticks_of(year, max(month, 1), max(day, 1), calendar))
    epoch += round(hour * HOUR + minute * MINUTE + second * SECOND) - zone
    if unit == "nanosecond":
        return Stamps.of(values.astype(np.int64) // 1000 + epoch, "date", calendar)
    if unit not in _TICKS:
        raise InputError(f"cannot read time in units of {since[0]!r}")
    if values.dtype.kind != "f":
        return Stamps.of(values, "date", calendar).scaled(_TICKS[unit], epoch)
    grain = 1000 if _TICKS[unit] >= MINUTE else 1  # rounds away the error of a float
    return Stamps.of(np.rint(values.astype(float) * (_TICKS[unit] / grain)), "date", calendar).scaled(
        grain, epoch
    )


def _from_objects(dates: np.ndarray) -> Stamps:
    calendar = calendars.calendar_named(getattr(dates[0], "calendar", None) or GREGORIAN)
    names = ("year", "month", "day", "hour", "minute", "second", "microsecond")
    fields = np.array([[getattr(date, name, 0) for name in names] for date in dates])
    ticks = calendars.ticks_of(fields[:, 0], fields[:, 1], fields[:, 2], calendar)
    return Stamps.of(ticks + fields[:, 3:] @ [HOUR, MINUTE, SECOND, 1], "date", calendar)


def _from_habit(values: np.ndarray, name: str, units: str, calendar: str) -> Stamps:
    """Years, YYYYMM, YYYYMMDD, Unix time, or else plain numbers."""
    low, high = float(values.min()), float(values.max())
    whole = values.dtype.kind != "f" or bool((values == np.floor(values)).all())
    if (1000 <= low <= 2500 and high <= 3000) or "year" in name.lower() or units.startswith(("year", "yr")):
        return (
            Stamps.of(values.astype(np.int64) * 12, "month")
            if whole
            else _decimal_years(values.astype(float))
        )
    if (packed := _packed_dates(values, low, high, whole, units, calendar)) is not None:
        return packed
    for per_second in (1, 1e3, 1e6, 1e9):
        if 3e8 * per_second < low and high < 4e9 * per_second:
            return Stamps.of(np.rint(values * (SECOND / per_second)), "date")
    if max(-low, high) >= 9e9:
        raise InputError(f"cannot read {name!r} as time: it reaches {high:g}. Give it CF units, or use dates")
    if whole:
        return Stamps.of(values, "number").scaled(NUMBER, 0)
    return Stamps.of(np.rint(values.astype(float) * NUMBER), "number")


def _packed_dates(
    values: np.ndarray, low: float, high: float, whole: bool, units: str, calendar: str
) -> Stamps | None:
    pairs = len(f"{high:.0f}") / 2 - 2  # pairs of digits after the year
    if "%y%m%d" in units:
        pairs = 2
    elif pairs not in (1, 2, 3, 4, 5) or not 1000 <= low / 100**pairs <= high / 100**pairs < 3000:
        return None
    rest, fields = values.astype(np.int64), list[np.ndarray]()
    for _ in range(int(pairs)):
        rest, field = np.divmod(rest, 100)
        fields.insert(0, field)
    limits = ((1, 12), (1, 31), (0, 24), (0, 59), (0, 59))
    if any(f.min() < least or f.max() > most for f, (least, most) in zip(fields, limits, strict=False)):
        return None
    if not whole and pairs == 2:
        fields.append(values % 1 * 24)
    return from_fields([rest, *fields], calendar)


def _decimal_years(years: np.ndarray) -> Stamps:
    hundredths = np.rint(years % 1 * 100)
    if np.allclose(years % 1 * 100, hundredths, atol=0.02) and set(hundredths) == set(range(1, 13)):
        return from_fields([np.floor(years), hundredths])  # 1950.01 to 1950.12
    if len(years) < 2 or np.median(np.abs(np.diff(years))) > 0.07:
        return Stamps.of(np.floor(years * 12 + 0.1), "month")
    start, end = (calendars.ticks_of(np.floor(years) + later, 1, 1, GREGORIAN) for later in (0, 1))
    return Stamps.of(start + np.rint(years % 1 * (end - start)).astype(np.int64), "date")


def from_fields(fields: list[np.ndarray], calendar: str = GREGORIAN) -> Stamps:
    """Stamps from year, month, day, hour, minute and second, as far as they are given."""
    year, month, day = (np.asarray(field, np.int64) for field in [*fields, 1, 1][:3])
    valid = (month >= 1) & (month <= 12)
    if len(fields) > 2:
        if ((month == 2) & (day == 30)).any() and day.max() == 30:
            calendar = "360_day"
        valid = calendars.exists(year, month, day, calendar)
    if not valid.all():
        wrong = "-".join(f"{field[np.argmin(valid)]:02.0f}" for field in fields[:3])
        raise InputError(f"there is no date {wrong} (year-month-day)")
    if len(fields) < 3:
        return Stamps.of(year * 12 + month - 1, "month")
    ticks = calendars.ticks_of(year, month, day, calendar)
    for field, size in zip(fields[3:], (HOUR, MINUTE, SECOND), strict=False):
        ticks += np.rint(field * float(size)).astype(np.int64)
    return Stamps.of(ticks, "date", calendar)
