"""Find the columns of a table that hold time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causaldask.errors import InputError
from causaldask.io.tables.dates import DateReader, looks_like_date
from causaldask.io.time.calendars import HOUR
from causaldask.io.time.numbers import NumberReader, from_fields
from causaldask.io.time.stamps import Stamps
from causaldask.options.base import suggest
from causaldask.options.inputs import MONTHS, InputOptions

_FIELDS = (
    "years?|yr|yy(yy)?|jahr|ann[eé]e|a[ñn]o",
    "months?|mon?|mn|mm|monat|mois|mes|quarter|qtr",
    "days?|dy|dd|tag|jour|d[ií]a",
    "hours?|hr|hh|stunde|heure",
    "minutes?|min?|mm",
    "seconds?|sec|ss",
)
_DAY_OF_YEAR = re.compile(r"doy|day_?of_?year|yday|jday", re.IGNORECASE)
_TIME = re.compile(
    r"(valid_|mess_)?(time|date|datum|zeit|fecha|date_?time|time_?stamp|yyyymm(dd)?)( ?[(\[].*|_s|_utc)?",
    re.I,
)
_COUNTER = re.compile(r"t|(time_?)?step|day|month|week|hour|sample|epoch|period", re.IGNORECASE)


@dataclass(frozen=True)
class TimeColumns:
    """One column, a date and a time of day, or year, month and so on. With none, time is the row order."""

    numbers: tuple[int, ...]
    names: tuple[str, ...]
    dates: DateReader
    counts: NumberReader

    def read(self, columns: list[Any]) -> tuple[Stamps, np.ndarray | None]:
        """The stamps of a block, and which rows have one. None stands for all."""
        if not self.numbers:
            return Stamps.row_order(len(columns[0])), None
        columns = columns[: len(self.numbers)]
        stamped = np.logical_and.reduce([_is_filled(column) for column in columns])
        if stamped.all():
            return self._stamps(columns), None
        kept = [
            column[stamped] if isinstance(column, np.ndarray) else column.filter(stamped)
            for column in columns
        ]
        return self._stamps(kept), stamped

    def _stamps(self, columns: list[Any]) -> Stamps:
        first = columns[0]
        if not len(first):
            return Stamps.row_order(0)
        if len(columns) == 1:
            return self.counts(first) if isinstance(first, np.ndarray) else self.dates(first)
        if _is_hour(self.names[1], columns[1]):
            ticks = self._stamps(columns[:1]).ticks
            return Stamps.of(ticks + np.rint(columns[1] * float(HOUR)).astype(np.int64), "date")
        if _holds_clock(columns[1]):
            days = first
            if isinstance(first, np.ndarray):
                days = pa.array(first.astype("i8" if _is_numbers(first) else "M8[D]")).cast(pa.string())
            return self.dates(pc.binary_join_element_wise(days, columns[1], " "))
        if _DAY_OF_YEAR.fullmatch(self.names[1]):
            hours = (columns[1] - 1.0) * 24 + (columns[2] if len(columns) > 2 else 0)
            return from_fields([first, np.ones(len(first)), np.ones(len(first)), hours])
        if self.names[1].lower().startswith("q") and _is_numbers(columns[1]):
            return from_fields([first, columns[1] * 3 - 2])
        return from_fields([first, _month_numbers(columns[1]), *columns[2:]])


def is_calendar_name(name: str) -> bool:
    """Whether a column beside the time stamps only says them again."""
    return bool(
        re.fullmatch(r"year|month|day|hour|minute|week(day)?|quarter|dec(imal)?[ _]?(date|year)", name, re.I)
        or _DAY_OF_YEAR.fullmatch(name)
        or _TIME.fullmatch(name)
    )


def _is_numbers(column: Any) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind in "iuf"


def _is_hour(name: str, column: Any) -> bool:
    return bool(re.fullmatch(_FIELDS[3], name, re.I)) and _is_numbers(column) and np.nanmax(column) <= 24


def _is_filled(column: Any) -> np.ndarray:
    if isinstance(column, np.ndarray):
        return np.asarray(column == column)
    return pc.greater(pc.binary_length(column), 0).fill_null(False).to_numpy(zero_copy_only=False)


def _month_numbers(column: Any) -> np.ndarray:
    if _is_numbers(column):
        return column
    found = pc.index_in(pc.utf8_slice_codeunits(pc.utf8_lower(column), 0, 3), pa.array(MONTHS))
    if found.null_count:
        raise InputError(f"cannot read {column.filter(found.is_null())[0].as_py()!r} as a month")
    return found.to_numpy() + 1


def _sample(column: Any) -> list[str]:
    return [] if isinstance(column, np.ndarray) else [text for text in column[:50].to_pylist() if text]


def _holds_dates(name: str, column: Any) -> bool:
    if _is_numbers(column):
        return bool(_TIME.fullmatch(name)) and 1e7 < column[0] < 3e7  # YYYYMMDD
    if isinstance(column, np.ndarray):
        return column.dtype.kind in "MmO"
    return bool(texts := _sample(column)) and sum(map(looks_like_date, texts)) > len(texts) / 2


def _holds_clock(column: Any) -> bool:
    return any(re.match(r"\s*\d\d?:\d\d", text) for text in _sample(column)[:1])


def find_time(names: Sequence[str], head: list[Any], index: int, options: InputOptions) -> TimeColumns:
    if options.time:
        numbers = _chosen(names, options.time)
    else:
        numbers = _dated(names, head) or _fields(names, head) or _numbered(names, head, index)
    if options.time and not numbers and options.time != "none":
        raise InputError(f"there is no time column {options.time!r}{suggest(options.time, names)}")
    own = tuple(names[i] for i in numbers)
    return TimeColumns(tuple(numbers), own, DateReader(options.date_order), NumberReader("".join(own[:1])))


def _chosen(names: Sequence[str], time: str) -> list[int]:
    wanted = [time] if time in names else time.split(",")
    if all(name in names for name in wanted):
        return [names.index(name) for name in wanted]
    return []


def _dated(names: Sequence[str], head: list[Any]) -> list[int]:
    """A column of dates, and one for the time of day if the dates have none."""
    clocks = [i for i, column in enumerate(head) if _holds_clock(column)]
    days = [i for i, column in enumerate(head) if i not in clocks and _holds_dates(names[i], column)]
    if not days:
        return clocks[:1] if not _fields(names, head) else []
    day = min(days, key=lambda i: not _TIME.fullmatch(names[i]))
    hours = [i for i, column in enumerate(head) if _is_hour(names[i], column)]
    return [day, *(clocks or hours)[:1]] if _whole_days(head[day][:99]) else [day]


def _whole_days(column: Any) -> bool:
    if not isinstance(column, np.ndarray):
        return not any(":" in text for text in _sample(column))
    return _is_numbers(column) or (column.dtype.kind == "M" and not (column > column.astype("M8[D]")).any())


def _fields(names: Sequence[str], head: list[Any]) -> list[int]:
    """Columns of year, month, day and so on, as far as they go."""
    found: list[int] = []
    for level, pattern in enumerate(_FIELDS):
        matches = [i for i, name in enumerate(names) if i not in found and re.fullmatch(pattern, name, re.I)]
        if not matches or not (level == 1 or _is_numbers(head[matches[0]])):
            break
        column = head[matches[0]]
        if (
            level
            and _is_numbers(column)
            and (np.nanmax(column) > 60 or (level < 5 and np.nanmax(column % 1) > 0))
        ):
            break  # rain in "mm", or a daily "min"
        found.append(matches[0])
    if len(found) == 1 and (days := [i for i, name in enumerate(names) if _DAY_OF_YEAR.fullmatch(name)]):
        return [found[0], days[0], *(i for i, n in enumerate(names) if re.fullmatch(_FIELDS[3], n, re.I))][:3]
    if len(found) == 1 and any(_TIME.fullmatch(name) for name in names):
        return []
    return found or ([] if any(names) else _nameless_fields(head))


def _nameless_fields(head: list[Any]) -> list[int]:
    """Year, month and day at the start of a table without a header."""
    found: list[int] = []
    for column, (least, most) in zip(head[:-1], ((1000, 2500), (1, 12), (1, 31)), strict=False):
        if not _is_numbers(column) or (column % 1).any() or column.min() < least or column.max() > most:
            break
        if (not found and (np.diff(column) < 0).any()) or (
            found and np.mean(np.isin(np.diff(column), (0, 1))) < 0.9
        ):
            break
        found.append(len(found))
    return found


def _numbered(names: Sequence[str], head: list[Any], index: int) -> list[int]:
    """A column named as time, or one that may be and rises evenly."""
    for i, name in enumerate(names):
        if _TIME.fullmatch(name):
            return [i]
    for i, (name, column) in enumerate(zip(names, head, strict=True)):
        if (
            _is_numbers(column)
            and len(column) > 2
            and (_COUNTER.fullmatch(name) or i < index or not (i or name))
        ):
            steps = np.diff(column[:10_000].astype(float))
            usual = np.median(steps)
            even = np.mean(np.abs(steps - usual) < 0.2 * abs(usual)) > 0.8
            # Row numbers that fall belong to a table which its owner has turned round already.
            if even and (name or (steps > 0).all() or ((steps < 0).all() and column[-1] >= 1000)):
                return [i]
    return []
