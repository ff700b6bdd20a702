"""Find the columns of a table that hold time, by what they hold. Names only settle doubts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from causaldask.errors import InputError
from causaldask.io.naming import is_member_name
from causaldask.io.tables.dates import FORMAT_ADVICE, fits_format, looks_like_date, month_number
from causaldask.io.tables.source import codes_of, is_numeric
from causaldask.io.tables.time_columns import FIELDS, TimeColumns, is_field_name, is_time_name, month_numbers
from causaldask.options.base import suggest
from causaldask.options.tables import TableOptions

ROW_NUMBER = re.compile(r"|unnamed: \d+|index|idx|row|id|no?\.?|nr\.?|#|record", re.I)
_SURELY_TIME = re.compile(
    r"(valid_|mess_)?(time|date|datum|zeit|fecha|date_?time|time_?stamp)( ?[(\[].*|_s)?", re.I
)
_COUNTER = re.compile(r"t|(time_?)?step|day|month|week|hour|sample|epoch|period", re.I)
_CLOCKS = [("clock",), ("hour", "minute", "second"), ("hhmm",)]
_CALENDARS = [(*days, *clock) for days in (("month", "day"), ("doy",)) for clock in _CLOCKS]
_REACHED = {"month": 12, "day": 28, "doy": 300, "week": 52, "quarter": 5}
_REACHED |= {"hour": 18, "hhmm": 1800, "minute": 30, "second": 30}
_SAMPLE = 20_000  # rows

Reading = tuple[dict[str, int], str | None]  # the column of each field, and the format of the date


def find_time(
    names: Sequence[str], head: list[Any], index: int, time: str | None, options: TableOptions
) -> TimeColumns:
    """The first reading as dates that tells most rows apart; else a count of time; else the row order."""
    wanted = [time] if time in names else time.split(",") if time else []
    for name in set(wanted) - set(names):
        raise InputError(f"there is no time column {name!r}{suggest(name, names)}")
    sample = [column[:_SAMPLE] for column in head]
    search, rows = (
        _Search(names, sample, [names.index(name) for name in wanted], options.time_format),
        len(sample[0]),
    )
    best, most, failure = None, int(rows > 1 and not wanted), None
    for fields, form in search.dated():
        found = TimeColumns.of(fields, names, options.date_order, form)
        try:
            stamps = found.read([sample[i] for i in fields.values()])[0]
        except InputError as error:
            failure = failure or (error if form in (None, options.time_format) else None)
            continue
        if stamps.unit in ("date", "month") and (distinct := len(np.unique(stamps.ticks))) > 1.01 * most:
            best, most = found, distinct
        if most > 0.99 * rows:
            break
    if failure and most < 0.9 * rows:
        raise failure
    return best or TimeColumns.of(search.undated(index), names, options.date_order)


class _Search:
    def __init__(
        self, names: Sequence[str], sample: list[Any], chosen: list[int], time_format: str | None
    ) -> None:
        self.names, self.sample, self.chosen, self.time_format = names, sample, bool(chosen), time_format
        self.among = sorted(chosen or range(len(names)), key=lambda i: not is_time_name(names[i]))
        self.texts = {
            i: [text.strip() for text in sample[i][:50].to_pylist() if text]
            for i in self.among
            if not isinstance(sample[i], np.ndarray)
        }
        self.clocks = [i for i, texts in self.texts.items() if texts and re.match(r"\d\d?:\d\d", texts[0])]
        self.numbers = {
            i: sample[i] for i in sorted(self.among) if is_numeric(sample[i]) and sample[i].dtype != bool
        }
        self.numbers |= {
            i: month_numbers(sample[i])
            for i, texts in self.texts.items()
            if texts and all(map(month_number, texts))
        }

    def dated(self) -> Iterator[Reading]:
        # A format may cover the date alone, or a time of day in the next column too.
        for form in dict.fromkeys([self.time_format, self.time_format and self.time_format.split()[0]]):
            dates = [i for i in self.among if i not in self.clocks and self._holds_dates(i, form)]
            # Further dates, such as that of the strongest gust, are no time axis.
            for i in sorted(dates, key=lambda i: len(set(self.texts.get(i, ()))) == 1)[:1]:
                yield from ((self._extended({"date": i}, clock), form) for clock in _CLOCKS)
        for i in (i for i in self.among if i in self.numbers and not self.time_format):
            values, named = self.numbers[i].astype(float), is_field_name(self.names[i], "year")
            size = np.nanmax(values[:50], initial=0)
            if named or (1000 <= size <= 2500 and _is_ordered(_steps(values), 0.8)):
                for calendar in (*_CALENDARS, ("quarter",), ("week",)):
                    fields = self._extended({"year": i}, calendar)
                    if named or len(fields) > 1 or (size >= 1700 and _is_even(values, 0.2, most=1.01)):
                        yield fields, None
            elif size > 1e4 and (
                (named := self._is_surely_time(i)) or _spells_months(values) or _is_even(values, 0.01)
            ):
                forms = _digit_formats(size) if named or not i or is_time_name(self.names[i]) else [None]
                yield from ((self._extended({"date": i}, clock), form) for form in forms for clock in _CLOCKS)

    def _is_surely_time(self, i: int) -> bool:
        return self.chosen or bool(_SURELY_TIME.fullmatch(self.names[i]))

    def _holds_dates(self, i: int, form: str | None) -> bool:
        if i not in self.texts:
            return (
                fits_format(f"{self.sample[i][0]:.0f}", form)
                if form and i in self.numbers
                else self.sample[i].dtype.kind in "MO"
            )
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
        if not shared or is_member_name(name, None) or any(is_field_name(name, other) for other in FIELDS):
            return False
        if low == high:
            return adjacent and not name
        # Stations are numbered too, so a field must fill its range, unless the record is too short for that.
        filled = (
            high >= _REACHED[key]
            or (same.all() and key not in ("quarter", "week"))
            or (key == "month" and not name)
        )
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
            if readable and not (spelt or self.time_format):
                return {"date": i}
            if named or stamplike or spelt:
                raise InputError(
                    f"cannot read the column {self.names[i] or i + 1!r} as time, as in {column[0]}: "
                    f"check its dates, {FORMAT_ADVICE}, or take the rows in stored order with --time none"
                )
        if self.time_format:
            raise InputError(f"no column fits --time-format {self.time_format}")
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
