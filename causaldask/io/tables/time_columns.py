"""Find the columns of a table that hold time, by what they hold. Names only settle doubts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causaldask.errors import InputError
from causaldask.io.tables.dates import FORMAT_ADVICE, DateReader, fits_format, looks_like_date, month_number
from causaldask.io.time.calendars import DAY, HOUR, MINUTE, SECOND
from causaldask.io.time.numbers import NumberReader, from_fields
from causaldask.io.time.stamps import Stamps
from causaldask.options.base import suggest
from causaldask.options.inputs import InputOptions

# The names that each field of a date goes by, and its least and greatest value.
FIELDS = {
    "year": ("years?|yr|yy(yy)?|jahr|ann[eé]e|a[ñn]o", -9999, 9999),
    "month": ("months?|mon?|mn(th)?|mm|monat|mois|mes|seas(on)?", 1, 12),
    "day": ("days?|dy|dd?|da|tag|jour|d[ií]a", 1, 31),
    "doy": ("doy|day[ _]?of[ _]?(the[ _])?year|[yj]day|julian[ _]?day|day", 0, 367),
    "week": ("week|wk|woche", 1, 53),
    "quarter": ("quarter|qtr", 1, 4),
    "hour": ("hours?|hr|hh|stunde|heure", 0, 24),
    "hhmm": (r"hhmm|hrmn|hour_?min\w*|(\w+_)?time|hour", 0, 2400),
    "minute": ("minutes?|min?|mm|mn", 0, 59),
    "second": ("seconds?|sec|ss", 0, 59),
}
_CLOCKS = [("clock",), ("hour", "minute", "second"), ("hhmm",)]
_CALENDARS = [(*days, *clock) for days in (("month", "day"), ("doy",)) for clock in _CLOCKS] + [
    ("quarter",),
    ("week",),
]
_TIME = re.compile(
    r"(\w+_)?(time|date|datum|zeit|fecha|date_?time|time_?stamp|yyyymm(dd)?)s?( ?[(\[].*|_\w+)?", re.I
)
_COUNTER = re.compile(r"t|time|date|(time_?)?step|day|month|week|hour|sample|epoch|period", re.I)
ROW_NUMBER = re.compile(r"|unnamed: \d+|index|idx|row|id|no?\.?|nr\.?|#|record", re.I)
_SAMPLE = 20_000  # rows


def is_time_name(name: str) -> bool:
    return bool(_TIME.fullmatch(name) or re.fullmatch(FIELDS["year"][0], name, re.I))


def is_numeric(column: Any) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind in "iufb"


def codes_of(*columns: Any) -> np.ndarray:
    """Equal for rows with equal cells, and counted in the order in which they first appear."""
    import pandas as pd

    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        own = pd.factorize(np.asarray(column), use_na_sentinel=False)[0]
        codes = pd.factorize(codes * len(codes) + own)[0]
    return codes


@dataclass(frozen=True)
class TimeColumns:
    """The column of each field. A "date" may hold any stamp. With no field, time is the row order."""

    fields: dict[str, int]
    names: Sequence[str]
    options: InputOptions
    readers: dict[str, Any] = field(default_factory=dict)  # settled by the first block

    def read(self, columns: list[Any]) -> tuple[Stamps, np.ndarray]:
        """The stamps of a block, and which rows have one."""
        own = dict(zip(self.fields, columns, strict=False))
        stamped = np.logical_and.reduce([np.ones(len(columns[0]), bool), *map(_is_filled, own.values())])
        if not own or not stamped.any():
            return Stamps.row_order(int(stamped.sum())), stamped
        if not stamped.all():
            own = {
                key: column[stamped] if isinstance(column, np.ndarray) else column.filter(stamped)
                for key, column in own.items()
            }
        if "clock" in own and isinstance(own.get("date"), pa.Array):
            own["date"] = pc.binary_join_element_wise(own["date"], own.pop("clock"), " ")
        stamps = self._dates(own) if "date" in own else self._from_year(own)
        if "hhmm" in own:
            own["hour"], own["minute"] = np.divmod(own["hhmm"], 100)
        sizes = {"doy": DAY, "week": 7 * DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND}
        later = [
            np.rint((own[key] - (size >= DAY)) * float(size)).astype(np.int64)
            for key, size in sizes.items()
            if key in own
        ]
        if "clock" in own:
            later.append(DateReader(None)(own["clock"]).ticks // 1000)
        return Stamps.of(stamps.ticks + sum(later), "date", stamps.calendar) if later else stamps, stamped

    def _dates(self, own: dict[str, Any]) -> Stamps:
        column, form = own["date"], self.options.time_format
        if form and is_numeric(column):
            column = pa.array(column.astype(np.int64)).cast(pa.string())
        if isinstance(column, np.ndarray):
            return self.readers.setdefault("numbers", NumberReader(self.names[self.fields["date"]]))(column)
        return self.readers.setdefault("texts", DateReader(self.options.date_order, form))(column)

    def _from_year(self, own: dict[str, Any]) -> Stamps:
        year, ones = own["year"], np.ones(len(own["year"]))
        if self.names[self.fields["year"]].lower() == "yy":
            year = np.where(year < 100, (year + 50) % 100 + 1950, year)
        if "week" in own:  # ISO weeks count from the Monday of the week of 4 January
            days = from_fields([year, ones, 4 * ones]).ticks // DAY
            return Stamps.of((days - (days + 3) % 7) * DAY, "date")
        if len(own) == 1:
            return NumberReader("year")(year)
        month = own["quarter"] * 3 - 2 if "quarter" in own else _months(own.get("month", ones))
        return from_fields([year, month, *([own.get("day", ones)] if {"day", "doy"} & set(own) else [])])


def _is_filled(column: Any) -> np.ndarray:
    if isinstance(column, np.ndarray):
        return np.asarray(column == column)
    return pc.greater(pc.binary_length(column), 0).fill_null(False).to_numpy(zero_copy_only=False)


def _months(column: Any) -> np.ndarray:
    if isinstance(column, np.ndarray):
        return column
    encoded = column.fill_null("").dictionary_encode()
    return np.array([month_number(word) for word in encoded.dictionary.to_pylist()])[
        encoded.indices.to_numpy()
    ]


def _texts(column: Any) -> list[str]:
    return (
        [] if isinstance(column, np.ndarray) else [text.strip() for text in column[:50].to_pylist() if text]
    )


def find_time(names: Sequence[str], head: list[Any], index: int, options: InputOptions) -> TimeColumns:
    """Of the ways to read dates, the first that tells most rows apart; else a count; else the row order."""
    sample = [column[:_SAMPLE] for column in head]
    wanted = (
        []
        if options.time in (None, "none")
        else [options.time]
        if options.time in names
        else str(options.time).split(",")
    )
    for name in set(wanted) - set(names):
        raise InputError(f"there is no time column {name!r}{suggest(name, names)}")
    search = _Search(
        names, sample, [names.index(name) for name in wanted] or list(range(len(names))), bool(wanted)
    )
    best, most, failure = None, 0, None
    for fields in search.dated(options.time_format):
        try:
            stamps = TimeColumns(fields, names, options).read([sample[i] for i in fields.values()])[0]
        except InputError as error:
            failure = failure or error
            continue
        if stamps.unit in ("date", "month") and (distinct := len(np.unique(stamps.ticks))) > 1.01 * most:
            best, most = fields, distinct
    if failure and (most < 0.9 * len(sample[0]) or options.time_format):
        raise failure
    return TimeColumns(best or search.undated(index, options.time_format), names, options)


class _Search:
    def __init__(self, names: Sequence[str], sample: list[Any], among: list[int], chosen: bool) -> None:
        self.names, self.sample, self.among, self.chosen = names, sample, among, chosen
        self.numbers = {i: sample[i].astype(float) for i in among if is_numeric(sample[i])}
        self.clocks = [
            i for i in among if any(re.match(r"\d\d?:\d\d", text) for text in _texts(sample[i])[:1])
        ]
        self.numbers |= {
            i: _months(sample[i]).astype(float)
            for i in among
            if (texts := _texts(sample[i])) and all(map(month_number, texts))
        }

    def dated(self, time_format: str | None) -> Iterator[dict[str, int]]:
        by_name = sorted(self.among, key=lambda i: not is_time_name(self.names[i]))
        dates = [i for i in by_name if i not in self.clocks and self._holds_dates(i, time_format)]
        # Other dates, such as that of the strongest gust, are no time axis.
        for i in sorted(dates, key=lambda i: len(set(_texts(self.sample[i]))) == 1)[:1]:
            yield from (self._extended({"date": i}, clock) for clock in _CLOCKS)
        for i in [] if time_format else by_name:
            values = self.numbers.get(i, np.zeros(1))
            named, middle = self._is_named(i, "year"), np.nanmax(values[:50], initial=0)
            if named or (1000 <= middle <= 2500 and _is_ordered(np.diff(values), 0.97)):
                for calendar in _CALENDARS:
                    fields = self._extended({"year": i}, calendar)
                    if named or len(fields) > 1 or (_is_even(values, 0.2) and middle >= 1700):
                        yield fields
            elif middle > 1e5 and (_TIME.fullmatch(self.names[i]) or _is_even(values, 0.01, 0.5)):
                yield from (self._extended({"date": i}, clock) for clock in _CLOCKS)

    def _holds_dates(self, i: int, time_format: str | None) -> bool:
        column = self.sample[i]
        if time_format and is_numeric(column):
            return fits_format(f"{column[0]:.0f}", time_format)
        if isinstance(column, np.ndarray):
            return column.dtype.kind in "MO"
        fits = [
            fits_format(text, time_format) if time_format else looks_like_date(text)
            for text in _texts(column)
        ]
        return sum(fits) > len(fits) / 2

    def _is_named(self, i: int, key: str) -> bool:
        return i in self.numbers and bool(
            re.fullmatch(rf"({FIELDS[key][0]})( ?\(.*\))?", self.names[i], re.I)
        )

    def _extended(self, fields: dict[str, int], keys: Sequence[str]) -> dict[str, int]:
        """Add ever finer fields, for as long as rows still share a stamp."""
        for key in keys:
            codes = codes_of(*(self.sample[i] for i in fields.values()))
            free = [i for i in (self.clocks if key == "clock" else self.numbers) if i not in fields.values()]
            shared = codes.max() < 0.98 * (len(codes) - 1)
            if key != "clock":
                free = [
                    i
                    for i in free
                    if self._is_field(i, key, np.diff(codes) == 0, shared, max(fields.values()) + 1)
                ]
                free.sort(key=lambda i: not self._is_named(i, key))
            if not free or not (shared or key in ("minute", "second") or self.chosen):
                break
            fields = fields | {key: free[0]}
        return fields

    def _is_field(self, i: int, key: str, same: np.ndarray, shared: bool, following: int) -> bool:
        """A field has its range, and runs one way for as long as the coarser fields stay the same."""
        values, (_, least, most) = self.numbers[i], FIELDS[key]
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if not least <= low <= high <= most or (key not in ("doy", "hour") and (values % 1 > 0).any()):
            return False
        if key == "hhmm" and (high <= 24 or (values % 100 >= 60).any()):
            return False
        if self._is_named(i, key) or (key == "month" and not is_numeric(self.sample[i])):
            return shared or low == high or self.chosen
        if any(self._is_named(i, other) for other in FIELDS) or not shared:
            return False
        if low == high:
            return i == following and not self.names[i]
        whole = {"doy": high > 300 or same.all(), "week": high >= 52, "quarter": False}.get(key, True)
        return whole and _is_ordered(np.diff(values)[same], 0.99)

    def undated(self, index: int, time_format: str | None) -> dict[str, int]:
        """A column of times that are no dates. Whatever else looks like time is refused."""
        for i in self.among:
            name, column = self.names[i], self.sample[i]
            named = self.chosen or bool(
                re.fullmatch(r"(valid_)?(time|date|zeit|time_?stamp)( ?[(\[].*|_s)?", name, re.I)
            )
            if not time_format and (
                i in self.clocks or (isinstance(column, np.ndarray) and (named or column.dtype.kind == "m"))
            ):
                return {"date": i}
            texts = _texts(column)
            stamplike = texts and all(
                re.search(r"\d{6}|\d\D+\d+\D+\d|(19|20)\d\d\D+\d", text) for text in texts
            )
            if named or (texts and is_time_name(name)) or (stamplike and len(set(texts)) > len(texts) / 2):
                advice = f"--time-format {time_format} does not fit it" if time_format else FORMAT_ADVICE
                raise InputError(
                    f"cannot read {str(column[0])!r} in the column {name or i + 1!r} as a time: {advice}, or take the rows in stored order with --time none"
                )
        if time_format:
            raise InputError(f"no column holds stamps such as --time-format {time_format} describes")
        for i, values in self.numbers.items():
            labels = i < index or not (i or self.names[i])
            if (labels or _COUNTER.fullmatch(self.names[i])) and _is_even(values, 0.2):
                # Row numbers that fall belong to a table which its owner has turned round already.
                if self.names[i] or (np.diff(values) > 0).all():
                    return {"date": i}
            elif (
                not i
                and not ROW_NUMBER.fullmatch(self.names[i])
                and _is_even(values, 0.01)
                and (np.diff(values) > 0).all()
            ):
                return {"date": i}
        return {}


def _is_ordered(steps: np.ndarray, share: float) -> bool:
    return bool(max((steps >= 0).sum(), (steps <= 0).sum()) >= share * np.isfinite(steps).sum())


def _is_even(values: np.ndarray, tolerance: float, share: float = 0.8) -> bool:
    """Whether the values that differ from the one before mostly do so by one step."""
    steps = np.diff(values)
    steps = steps[np.abs(steps) > 0]
    usual = np.median(steps) if len(steps) > 1 else 0
    return bool(usual and np.mean(np.abs(steps - usual) < tolerance * abs(usual)) > share)
