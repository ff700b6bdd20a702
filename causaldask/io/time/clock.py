"""A regular time grid."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from causaldask.errors import InputError
from causaldask.io.time import calendars
from causaldask.io.time.calendars import DAY, GREGORIAN, HOUR, MINUTE, SECOND, YEAR_DAYS
from causaldask.options.inputs import split_duration
from causaldask.wording import counted

# What one tick is: a microsecond, a month, a weekday, a billionth of an undated number, or a row.
Unit = Literal["date", "month", "weekday", "number", "row"]
NUMBER = 1_000_000_000
_MONTHS_IN = {"Y": 12, "Q": 3, "M": 1}
_TICKS_IN = {"W": 7 * DAY, "D": DAY, "h": HOUR, "min": MINUTE, "s": SECOND}
_MONDAY = 4  # days after 1970-01-01
_DATE = re.compile(r"(\d{1,4})(?:[-/](\d\d?)(?:[-/](\d\d?)(?:[T ](\d\d?)(?::(\d\d)(?::(\d\d)\S*)?)?)?)?)?")


@dataclass(frozen=True)
class Clock:
    """Position p is the period of `step` ticks that starts at p * step. Its stamp is `phase` ticks later."""

    unit: Unit
    step: int = 1
    phase: int = 0
    calendar: str = GREGORIAN

    @classmethod
    def every(cls, duration: str, calendar: str = GREGORIAN) -> Clock:
        try:
            count, unit = split_duration(duration)
        except ValueError as error:
            raise InputError(f"{duration!r} is not {error}") from None
        if unit in _MONTHS_IN:
            return cls("month", count * _MONTHS_IN[unit])
        return cls("date", count * _TICKS_IN[unit], _MONDAY * DAY * (unit == "W"), calendar)

    @classmethod
    def through(cls, unit: Unit, step: int, tick: int, calendar: str) -> Clock:
        """The grid that has a stamp at `tick`. Weeks start on Monday."""
        anchor = _MONDAY * DAY if unit == "date" and step % (7 * DAY) == 0 else 0
        return cls(unit, step, (tick - anchor) % step + anchor, calendar if unit == "date" else GREGORIAN)

    @property
    def dated(self) -> bool:
        return self.unit not in ("number", "row")

    @property
    def rate(self) -> tuple[str, int, float]:
        """Equal for grids whose positions are the same periods."""
        return self.unit, self.step, YEAR_DAYS[self.calendar]

    @property
    def steps_per_year(self) -> float:
        days = YEAR_DAYS[self.calendar]
        return {"month": 12, "date": days * DAY, "weekday": days * 5 / 7}.get(self.unit, 0) / self.step

    @property
    def steps_per_day(self) -> float:
        return DAY / self.step if self.unit == "date" else 0.0

    def dates(self, positions: ArrayLike, calendar: str = GREGORIAN) -> np.ndarray:
        """The stamps in microseconds; those of a monthly grid in the calendar given."""
        ticks = np.asarray(positions, np.int64) * self.step + self.phase
        if self.unit == "weekday":
            return (ticks // 5 * 7 + ticks % 5 + _MONDAY) * DAY
        return calendars.first_day(ticks, calendar) * DAY if self.unit == "month" else ticks

    def times(self, positions: ArrayLike) -> np.ndarray:
        """The stamps as xarray holds them: datetime64, cftime dates in other calendars, or numbers."""
        if self.dated:
            return calendars.as_dates(self.dates(positions), self.calendar)
        ticks = np.asarray(positions, np.int64) * self.step + self.phase
        if self.unit == "row":
            return ticks
        return ticks / NUMBER if self.step % NUMBER or self.phase % NUMBER else ticks // NUMBER

    def months(self, positions: ArrayLike) -> np.ndarray:
        return calendars.month_of(self.dates(positions), self.calendar)

    def first_from(self, dates: ArrayLike) -> np.ndarray:
        """The first position stamped at or after each date."""
        ticks = np.asarray(dates, np.int64)
        if self.unit == "month":
            ticks = calendars.month_of(ticks - 1, self.calendar) + 1
        elif self.unit == "weekday":
            ticks = weekdays(-(-ticks // DAY))
        return -((self.phase - ticks) // self.step)

    def bound(self, text: str, after: bool) -> int:
        """The first position in the period that `text` names, or the first one after it."""
        if not self.dated:
            try:
                ticks = round(float(text) * (NUMBER if self.unit == "number" else 1))
            except (ValueError, OverflowError):
                raise InputError(
                    f"the input has no dates, so start and end are numbers, not {text!r}"
                ) from None
            return int(self.first_from(ticks + after))
        compact = re.sub(
            r"^(\d{4})(\d\d)(\d\d)?$", lambda m: "-".join(filter(None, m.groups())), text.strip()
        )
        match = _DATE.fullmatch(compact)
        fields = [int(field) for field in match.groups() if field] if match else []
        if not fields or not all(
            1 <= field <= most for field, most in zip(fields[1:], (12, 31), strict=False)
        ):
            raise InputError(f"start and end are dates such as 1979, 1979-03 or 1979-03-15, not {text!r}")
        fields[-1] += after
        year, month, day, hour, minute, second = fields + [0, 1, 1, 0, 0, 0][len(fields) :]
        date = calendars.ticks_of(year, month, day, self.calendar)
        return int(self.first_from(date + hour * HOUR + minute * MINUTE + second * SECOND))

    def label(self, position: int) -> str:
        """A stamp as text, as short as the step allows."""
        tick = position * self.step + self.phase
        if not self.dated:
            return f"{tick / NUMBER:.12g}" if self.unit == "number" else str(tick)
        text = calendars.iso(int(self.dates(position)), self.calendar)
        if self.unit == "month":
            return text[: -22 if self.step % 12 == 0 else -19]
        if self.unit == "weekday" or self.step >= DAY:
            return text[:-16]
        grain = np.gcd(self.step, self.phase)
        return text[:-10] if grain % MINUTE == 0 else text[:-7] if grain % SECOND == 0 else text

    def __str__(self) -> str:
        """The step in words."""
        if self.unit == "number":
            return f"{self.step / NUMBER:g}"
        if self.unit == "month":
            return counted(self.step // 12, "year") if self.step % 12 == 0 else counted(self.step, "month")
        if self.unit != "date":
            return counted(self.step, self.unit)
        for size, word in ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute"), (SECOND, "second")):
            if self.step % size == 0:
                return counted(self.step // size, word)
        return f"{self.step / DAY:g} days" if self.step > DAY else f"{self.step / SECOND:g} seconds"


def weekdays(days: np.ndarray) -> np.ndarray:
    """Count days without weekends; a weekend counts as the next Monday."""
    weeks, day = np.divmod(days - _MONDAY, 7)
    return weeks * 5 + np.minimum(day, 5)
