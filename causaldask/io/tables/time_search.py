"""Find the columns of a table that hold time, by what they hold. Names only settle doubts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from causaldask.errors import InputError
from causaldask.io.naming import is_member_name
from causaldask.io.tables.dates import FORMAT_ADVICE, fits_format, looks_like_date, month_number
from causaldask.io.tables.source import codes_of
from causaldask.io.tables.time_columns import FIELDS, TimeColumns, is_field_name, is_time_name, month_numbers
from causaldask.options.base import suggest
from causaldask.options.tables import TableOptions

ROW_NUMBER = re.compile(r"|unnamed: \d+|index|idx|row|id|no?\.?|nr\.?|#|record", re.I)
_SURELY_TIME = re.compile(
    r"(valid_|mess_)?(time|date|datum|zeit|fecha|date_?time|time_?stamp)( ?[(\[].*|_s)?", re.I
)
_COUNTER = re.compile(r"t|(time_?)?step|day|month|week|hour|sample|epoch|period", re.I)
_CLOCK = r"\d\d?:\d\d[\d:.]* ?([AaPp][Mm]|Z|[A-Z]{3}|[-+][\d:]+)?"
_CLOCKS = [("clock",), ("hour", "minute", "second"), ("hhmm",)]
_CALENDARS = [(*days, *clock) for days in (("month", "day"), ("doy",)) for clock in _CLOCKS]
_CALENDARS += [("quarter",), ("week",), ("pentad",), ("dekad",), ("month", "pentad"), ("month", "dekad")]
# What a field reaches in a long record. The others are told by their names alone.
_REACHED = {"month": 12, "day": 28, "doy": 300, "week": 52}
_REACHED |= {"hour": 18, "hhmm": 1800, "minute": 30, "second": 30}
_SAMPLE = 20_000  # rows

Reading = tuple[dict[str, int], str | None]  # the column of each field, and the format of the date


def find_time(
    names: Sequence[str], head: list[Any], index: int, time: str | None, options: TableOptions
) -> TimeColumns:
    """The first reading as dates that tells most rows apart; else a count of time; else the row order."""
    wanted = [] if time is None else [time] if time in names else time.split(",")
    for name in set(wanted) - set(names):
        raise InputError(f"there is no time column {name!r}{suggest(name, names)}")
    sample, rows = [column[:_SAMPLE] for column in head], min(len(head[0]), _SAMPLE)
    search = _TimeSearch(names, sample, [names.index(name) for name in wanted])
    best, most, failure = None, int(rows > 1 and not wanted), None
    # The user's format may be meant for another of the inputs.
    formatted = list(search.formatted(options.time_format)) if options.time_format else []
    for fields, form in formatted or chain(search.formatted(None), search.numbered()):
        found = TimeColumns.of(fields, names, options.date_order, form)
        try:
            stamps = found.read([sample[i] for i in fields.values()])[0]
        except InputError as error:
            failure = failure or (error if formatted or not form else None)
            continue
        if stamps.unit in ("date", "month") and (distinct := len(np.unique(stamps.ticks))) > 1.01 * most:
            best, most = found, distinct
        if most > 0.99 * rows:
            break
    if failure and most < 0.9 * rows:
        raise failure
    if options.time_format and not best:
        raise InputError(f"no column fits --time-format {options.time_format}")
    return best or TimeColumns.of(search.undated(index), names, options.date_order)


def yearless_fields(names: Sequence[str], head: list[Any]) -> list[int]:
    """The month, day and time of day, in a table whose months come round in turn."""
    search = _TimeSearch(names, [column[:_SAMPLE] for column in head], [])

    def named(key: str) -> list[int]:
        fitting = ((i, own) for i, own in search.numbers.items() if is_field_name(names[i], key))
        return [i for i, own in fitting if np.isin(own, range(FIELDS[key][1], FIELDS[key][2] + 1)).all()]

    months = [i for i in named("month") if len(names[i]) > 2 and len(set(search.numbers[i])) < len(head[i])]
    if not months or not np.isin(np.diff(search.numbers[months[0]]) % 12, (0, 1)).all():
        return []
    return [months[0], *(i for key in ("day", "hour") for i in named(key) if not names[i].endswith("s"))]


class _TimeSearch:
    """The columns that may hold time: all, or those that the user has chosen."""

    def __init__(self, names: Sequence[str], sample: list[Any], chosen: list[int]) -> None:
        self.names, self.sample, self.chosen = names, sample, bool(chosen)
        self.among = sorted(chosen or range(len(names)), key=lambda i: not is_time_name(names[i]))
        self.texts: dict[int, list[str]] = {}
        self.numbers: dict[int, np.ndarray] = {}  # the names of months among them
        for i in sorted(self.among):
            if not isinstance(column := sample[i], np.ndarray):
                self.texts[i] = [text.strip() for text in column[:50].to_pylist() if text]
                if self.texts[i] and all(map(month_number, self.texts[i])):
                    self.numbers[i] = month_numbers(column)
            elif column.dtype.kind in "iuf":
                self.numbers[i] = column
        self.clocks = [i for i, texts in self.texts.items() if texts and re.fullmatch(_CLOCK, texts[0])]

    def formatted(self, time_format: str | None) -> Iterator[Reading]:
        """Readings that start from a column of dates. A format may go on to a time of day in another."""
        for form in dict.fromkeys([time_format, time_format and time_format.split()[0]]):
            dates = [i for i in self.among if i not in self.clocks and self._holds_dates(i, form)]
            # Further dates, such as that of the strongest gust, are no time axis.
            for i in sorted(dates, key=lambda i: len(set(self.texts.get(i, ()))) == 1)[:1]:
                yield from ((self._extended({"date": i}, clock), form) for clock in _CLOCKS)

    def numbered(self) -> Iterator[Reading]:
        """Readings that start from a column of years, or of dates in digits."""
        for i in (i for i in self.among if i in self.numbers):
            values, is_year = self.numbers[i].astype(float), is_field_name(self.names[i], "year")
            size, is_time = np.nanmax(values[:50], initial=0), self._is_surely_time(i)
            if is_year or (1000 <= size <= 2500 and _is_ordered(_steps(values), 0.8)):
                for calendar in _CALENDARS:
                    fields = self._extended({"year": i}, calendar)
                    if is_year or len(fields) > 1 or (size >= 1700 and _is_even(values, 0.2, most=1.01)):
                        yield fields, None
            elif 1e4 < size < np.inf and (is_time or _spells_months(values) or _is_even(values, 0.01)):
                forms = _digit_formats(size) if is_time or not i or is_time_name(self.names[i]) else [None]
                yield from ((self._extended({"date": i}, clock), form) for form in forms for clock in _CLOCKS)

    def _is_surely_time(self, i: int) -> bool:
        return self.chosen or bool(_SURELY_TIME.fullmatch(self.names[i]))

    def _holds_dates(self, i: int, form: str | None) -> bool:
        if form and i not in self.texts:
            return i in self.numbers and fits_format(f"{self.sample[i][0]:.0f}", form)
        if i not in self.texts:
            return self.sample[i].dtype.kind in "MO"
        fits = [fits_format(text, form) if form else looks_like_date(text) for text in self.texts[i]]
        return sum(fits) > len(fits) / 2

    def _extended(self, fields: dict[str, int], keys: Sequence[str]) -> dict[str, int]:
        """Add ever finer fields, for as long as rows still share a stamp."""
        codes = codes_of(*(self.sample[i] for i in fields.values()))
        for key in keys:
            shared = codes.max() < 0.98 * (len(codes) - 1)
            if not (shared or self.chosen or key in ("minute", "second")):
                break
            free = [i for i in (self.clocks if key == "clock" else self.numbers) if i not in fields.values()]
            free.sort(key=lambda i: key != "clock" and not is_field_name(self.names[i], key))
            same, following = np.diff(codes) == 0, max(fields.values()) + 1
            found = next(
                (i for i in free if key == "clock" or self._is_field(i, key, same, shared, i == following)),
                None,
            )
            if found is None:
                break
            fields, codes = fields | {key: found}, codes_of(codes, self.sample[found])
        return fields

    def _is_field(self, i: int, key: str, same: np.ndarray, shared: bool, adjacent: bool) -> bool:
        """A field has its range, and runs one way for as long as the coarser fields stay the `same`."""
        values, name, (_, least, most) = self.numbers[i], self.names[i], FIELDS[key]
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if not least <= low <= high <= most or (key not in ("doy", "hour") and (values % 1 > 0).any()):
            return False
        if key == "hhmm" and (high <= 24 or (values % 100 >= 60).any()):
            return False
        if is_field_name(name, key) or (key == "month" and i in self.texts and low < high):
            return shared or low == high or self.chosen
        taken = is_member_name(name, None) or any(is_field_name(name, other) for other in FIELDS)
        if taken or not shared or key not in _REACHED:
            return False
        if low == high:
            return adjacent and not name
        # Stations are numbered too, so a field must fill its range, unless the record is too short for that.
        filled = high >= _REACHED[key] or (same.all() and key != "week") or (key == "month" and not name)
        return filled and same.mean() > 0.3 and _is_ordered(np.diff(values.astype(float))[same], 0.99)

    def undated(self, index: int) -> dict[str, int]:
        """A column of times that are no dates. Whatever else looks like time is refused."""
        for i in self.among:
            column, texts, named = self.sample[i], self.texts.get(i, []), self._is_surely_time(i)
            stamplike = len(set(texts)) > len(texts) / 2 and all(
                re.search(r"\d{6}|\d\D+\d+\D+\d|\b(1[89]|20)\d\d\b", text) for text in texts
            )
            spelt = i in self.numbers and (named or is_time_name(self.names[i])) and _spells_months(column)
            readable = i in self.clocks or (i not in self.texts and (named or column.dtype.kind == "m"))
            if readable and not spelt:
                return {"date": i}
            if named or stamplike or spelt:
                raise InputError(
                    f"cannot read the column {self.names[i] or i + 1!r} as time, as in {column[0]}: "
                    f"check its dates, {FORMAT_ADVICE}, or take the rows in stored order with --time none"
                )
        for i, values in self.numbers.items():
            name, steps = self.names[i], np.diff(values.astype(float))
            # Row numbers that fall belong to a table which its owner has turned round already.
            one_way = (steps > 0).all() or (not i and name and (steps < 0).all())
            if i < index or not (i or name) or _COUNTER.fullmatch(name) or is_time_name(name):
                if (name or one_way) and _is_even(values, 0.2, 0.8):
                    return {"date": i}
            elif one_way and not ROW_NUMBER.fullmatch(name) and _is_even(values, 0.01, 0.8):
                return {"date": i}
        return {}


def _digit_formats(size: float) -> list[str | None]:
    """What dates of this size may be. None is for YYYYMMDD, Unix time, a spreadsheet's days and their kin."""
    if size < 1e6:
        return ["%y%m%d", None] if size < 1e5 else [None, "%y%m%d"]
    return [None, "%d%m%Y", "%m%d%Y", *(["%Y%j"] if size < 2.3e6 else [])]  # Julian days lie above


def _spells_months(values: np.ndarray) -> bool:
    """Whether numbers begin with a year and a month, as YYYYMM and YYYYMMDDHH do."""
    values = values[values == values]
    digits = len(f"{values.max(initial=0):.0f}")
    year, month = np.divmod(values // 10.0 ** (digits - 6), 100)
    fits = (year >= 1600) & (year <= 2500) & (month >= 1) & (month <= 12) & (values % 1 == 0)
    return digits in (6, 8, 10, 12, 14) and fits.mean() > 0.99 and len(np.unique(values[:5000])) > 2


def _is_ordered(steps: np.ndarray, share: float) -> bool:
    return bool(max((steps >= 0).sum(), (steps <= 0).sum()) >= share * np.isfinite(steps).sum())


def _steps(values: np.ndarray) -> np.ndarray:
    steps = np.diff(values.astype(float))
    return steps[np.abs(steps) > 0]


def _is_even(values: np.ndarray, tolerance: float, share: float = 0.6, most: float = np.inf) -> bool:
    """Whether the values that differ from the one before mostly do so by one step, of at `most` some size."""
    steps = _steps(values)
    usual = np.median(steps) if len(steps) > 1 and _is_ordered(steps, 0.8) else 0
    return bool(0 < abs(usual) < most and np.mean(np.abs(steps - usual) < tolerance * abs(usual)) > share)
