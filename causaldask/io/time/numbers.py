"""Time stamps from stored numbers and date objects."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import numpy as np
import xarray as xr

from causaldask.errors import InputError
from causaldask.io.time import calendars
from causaldask.io.time.calendars import DAY, GREGORIAN, HOUR, MINUTE, SECOND
from causaldask.io.time.clock import NUMBER
from causaldask.io.time.stamps import Stamps
from causaldask.io.xarray_shim import lazy_variable

Reading = Callable[[np.ndarray], Stamps]
_SINCE = re.compile(r"\s*([a-z_]+?)s?\s+(?:since|after|from)\s+(.*\d.*)", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(-?\d{1,4}|-?\d+(?=-))(?:[-/](\d\d?))?(?:[-/](\d\d?))?(?![\d/-])(?:[ T_]+(\d.*))?")
_TICKS = {"week": 7 * DAY, "day": DAY, "d": DAY, "hour": HOUR, "hr": HOUR, "h": HOUR, "minute": MINUTE}
_TICKS |= {"min": MINUTE, "second": SECOND, "sec": SECOND, "s": SECOND, "millisecond": 1000, "microsecond": 1}
_TICKS |= {"ms": 1000, "msec": 1000, "us": 1}
_MONTHS = {"month": 1, "year": 12, "common_year": 12, "yr": 12}


def has_epoch(attrs: Mapping[str, Any]) -> bool:
    return bool(_SINCE.match(str(attrs.get("units", ""))))


def ticks_in(unit: str) -> int:
    """The length of a unit such as "hours"."""
    word = unit.strip().lower()
    if (ticks := _TICKS.get(word, _TICKS.get(word.removesuffix("s")))) is None:
        raise InputError(f"cannot read time in units of {unit!r}")
    return ticks


class NumberReader:
    """Reads the blocks of one time coordinate. The first block settles what its numbers mean."""

    def __init__(self, name: str, attrs: Mapping[str, Any] | None = None) -> None:
        """Without `attrs` it is a table's column."""
        self.name, self.attrs = name, attrs
        self.read: Reading | None = None

    def __call__(self, values: np.ndarray) -> Stamps:
        if values.dtype.kind in "fMm" and np.isnan(values).any():
            raise InputError(f"the time axis {self.name!r} has missing stamps: the input may be damaged")
        if values.dtype.kind == "M":
            return Stamps.of(values.astype("M8[us]", copy=False).view(np.int64), "date")
        if values.dtype.kind == "m":
            return Stamps.of(values.astype("m8[ns]").view(np.int64), "number")
        if values.dtype.kind == "O":
            return _from_objects(values)
        self.read = self.read or self._habit(values)
        return self.read(values)

    def _habit(self, values: np.ndarray) -> Reading:
        """CF units, years, YYYYMM, YYYYMMDD, a spreadsheet's days, Unix time, or else plain numbers."""
        attrs, name = self.attrs or {}, self.name.lower()
        units, calendar = (
            str(attrs.get("units", "")).lower(),
            calendars.calendar_named(attrs.get("calendar", "standard")),
        )
        if since := _SINCE.match(str(attrs.get("units", ""))):
            return partial(_since, since=since, calendar=calendar)
        low, high = float(values.min()), float(values.max())
        if (units in _TICKS or units.removesuffix("s") in _TICKS) and high < 1e6:
            return _plain  # a duration, whatever its numbers look like
        earliest = 1000 if name else 1700  # a nameless column may hold row numbers
        if (earliest <= low <= 2500 and high <= 3000) or "year" in name or units.startswith(("year", "yr")):
            return _years
        pairs = 2 if "%y%m%d" in units else len(f"{high:.0f}") / 2 - 2  # of digits after the year
        if pairs in (1, 2, 3, 4, 5) and (
            "%y" in units or 1000 <= low / 100**pairs <= high / 100**pairs < 3000
        ):
            packed = partial(_packed_dates, pairs=int(pairs), calendar=calendar)
            with suppress(InputError):
                packed(values)
                return packed
        if self.attrs is None and _are_serial_days(values, name):
            return NumberReader(name, {"units": "days since 1899-12-30"})
        for per_second in (1, 1e3, 1e6, 1e9):
            if 3e8 * per_second < low and high < 4e9 * per_second:
                return partial(_unix_time, per_second=per_second)
        return _plain


def _are_serial_days(values: np.ndarray, name: str) -> bool:
    """Dates that a spreadsheet has saved as its own count of days."""
    if not (re.search("dat[eu]|time$", name) and values.min() > 3000 and values.max() < 73_000):
        return False
    steps = set(np.abs(np.diff(values[:50])).tolist())
    return "time" not in name or {30, 31} <= steps or {365, 366} <= steps or 18_264 <= values.min() < 50_000


def _unix_time(values: np.ndarray, per_second: float) -> Stamps:
    return Stamps.of(np.rint(values * (SECOND / per_second)), "date")


def _plain(values: np.ndarray) -> Stamps:
    if (largest := max(-float(values.min()), float(values.max()))) >= 9e9:
        raise InputError(f"cannot read times as large as {largest:g}: give them CF units, or use dates")
    if values.dtype.kind != "f":
        return Stamps.of(values, "number").scaled(NUMBER, 0)
    whole = np.floor(values).astype(np.int64)
    return Stamps.of(whole * NUMBER + np.rint((values - whole) * NUMBER).astype(np.int64), "number")


def _since(values: np.ndarray, since: re.Match[str], calendar: str) -> Stamps:
    unit, epoch = since[1].lower(), _epoch(since[2].strip(), calendar)
    if unit in _MONTHS:
        months = np.floor(values.astype(float) * _MONTHS[unit] + 0.05)
        return Stamps.of(months + calendars.month_of(epoch, calendar), "month")
    if unit in ("nanosecond", "n"):
        return Stamps.of(values.astype(np.int64) // 1000 + epoch, "date", calendar)
    size = ticks_in(unit + "s")
    if max(-float(values.min()), float(values.max())) * size > 9.2e18:
        raise InputError(f"time stamps reach {values.max():g} {since[0]}: the input may be damaged")
    if values.dtype.kind != "f":
        return Stamps.of(values, "date", calendar).scaled(size, epoch)
    grain = 1000 if size >= MINUTE else 1  # rounds away the error of a float
    return Stamps.of(np.rint(values.astype(float) * (size / grain)), "date", calendar).scaled(grain, epoch)


def _epoch(text: str, calendar: str) -> int:
    """As xarray reads it. It refuses some that are in use: the year, month or day 0, and a year alone."""
    if match := _YEAR_FIRST.match(text):
        year, month, day = int(match[1]), max(int(match[2] or 1), 1), max(int(match[3] or 1), 1)
        time_of_day = _decoded_epoch(f"1970-01-01 {match[4]}") if match[4] else 0
        return int(calendars.ticks_of(year, month, day, calendar)) + time_of_day
    moment = np.datetime64(_decoded_epoch(text), "us").item()
    return int(_from_objects(np.array([moment]), calendar).firsts[0])


@lru_cache(64)
def _decoded_epoch(text: str) -> int:
    origin = lazy_variable(["time"], np.zeros(1, int), {"units": f"days since {text}"})
    try:
        (decoded,) = xr.coders.CFDatetimeCoder(time_unit="us").decode(origin).values
    except ValueError:
        raise InputError(
            f"cannot read the date in the time units, {text!r}: write it like 1970-01-01"
        ) from None
    return int(np.datetime64(str(decoded), "us").astype(np.int64))


def _from_objects(dates: np.ndarray, calendar: str = GREGORIAN) -> Stamps:
    calendar = calendars.calendar_named(getattr(dates[0], "calendar", None) or calendar)
    names = ("year", "month", "day", "hour", "minute", "second", "microsecond")
    fields = np.array([[getattr(date, name, 0) for name in names] for date in dates])
    ticks = calendars.ticks_of(fields[:, 0], fields[:, 1], fields[:, 2], calendar)
    return Stamps.of(ticks + fields[:, 3:] @ [HOUR, MINUTE, SECOND, 1], "date", calendar)


def _packed_dates(values: np.ndarray, pairs: int, calendar: str) -> Stamps:
    rest, fields = values.astype(np.int64), list[np.ndarray]()
    for _ in range(pairs):
        rest, field = np.divmod(rest, 100)
        fields.insert(0, field)
    if any(field.max() > most for field, most in zip(fields[2:], (24, 59, 59), strict=False)):
        raise InputError(f"times such as {values[0]:.0f} have an hour, minute or second out of range")
    return from_fields([rest, *fields, *([values % 1 * 24] if pairs == 2 else [])], calendar)


def _years(values: np.ndarray) -> Stamps:
    years = values.astype(float)
    hundredths = np.rint(years % 1 * 100)
    if np.allclose(years % 1 * 100, hundredths, atol=0.02) and set(hundredths) == set(range(1, 13)):
        return from_fields([np.floor(years), hundredths])  # 1950.01 to 1950.12
    months = np.floor(years * 12 + 0.1)
    if len(years) < 2 or (np.median(np.abs(np.diff(years))) > 0.07 and len({*months}) == len({*years})):
        return Stamps.of(months, "month")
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
