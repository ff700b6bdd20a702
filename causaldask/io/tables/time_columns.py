"""Time stamps from one or more columns of a table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causaldask.io.tables.dates import DateReader, month_number
from causaldask.io.tables.source import is_numeric
from causaldask.io.time.calendars import DAY, HOUR, MINUTE, SECOND
from causaldask.io.time.numbers import NumberReader, from_fields
from causaldask.io.time.stamps import Stamps

# The names that each field of a date goes by, and its least and greatest value.
FIELDS = {
    "year": ("years?|yr|yy(yy)?|jahr|ann[eé]e|a[ñn]o", -9999, 9999),
    "month": ("months?|mon?|mn(th)?|mm|monat|mois|mes|seas(on)?", 1, 12),
    "day": ("days?|dy|dd?|da|tag|jour|d[ií]a", 1, 31),
    "doy": ("doy|day[ _]?of[ _]?(the[ _])?year|[yj]day|julian[ _]?day|day", 0, 367),
    "week": ("week|wk|woche", 1, 53),
    "pentad": ("pentade?", 1, 73),
    "dekad": ("dekade?", 1, 36),
    "quarter": ("quarter|qtr", 1, 4),
    "hour": ("hours?|hr|hh|stunde|heure", 0, 24),
    "hhmm": (r"hhmm|hrmn|hour_?min\w*|(\w+_)?time|hour", 0, 2400),
    "minute": ("minutes?|min?|mm|mn", 0, 59),
    "second": ("seconds?|sec|ss", 0, 59),
}
_TICKS = {"doy": DAY, "pentad": 5 * DAY, "week": 7 * DAY, "dekad": 10 * DAY}
_TICKS |= {"hour": HOUR, "minute": MINUTE, "second": SECOND}
_TIME = re.compile(
    r"(\w+_)?(time|date|datum|zeit|fecha|date_?time|time_?stamp|yyyy\w+)s?( ?[(\[].*|_\w+)?", re.I
)
_BEFORE_PRESENT = re.compile(
    r"age[\W_]+(\w+[\W_]+)*(k?yr?s? ?bp|bp|b2k|ka|kyr)\W*|(\w+[\W_]+)?k?y(ea)?rs?[\W_]*bp", re.I
)


def is_field_name(name: str, key: str) -> bool:
    return bool(re.fullmatch(rf"({FIELDS[key][0]})( ?\(.*\))?", name, re.I))


def is_time_name(name: str) -> bool:
    return bool(_TIME.fullmatch(name) or _BEFORE_PRESENT.fullmatch(name)) or is_field_name(name, "year")


def month_numbers(column: Any) -> np.ndarray:
    if isinstance(column, np.ndarray):
        return column
    encoded = column.fill_null("").dictionary_encode()
    return np.array([month_number(word) for word in encoded.dictionary.to_pylist()])[
        encoded.indices.to_numpy()
    ]


@dataclass(frozen=True)
class TimeColumns:
    """The column of each field. A "date" may hold any stamp. With no field, time is the row order."""

    fields: dict[str, int]
    name: str  # of the first
    texts: DateReader
    numbers: NumberReader

    @classmethod
    def of(
        cls,
        fields: dict[str, int],
        names: Sequence[str],
        order: str | None = None,
        time_format: str | None = None,
    ) -> TimeColumns:
        name = next((names[i] for i in fields.values()), "")
        meaning = "year" if "year" in fields else "age" if _BEFORE_PRESENT.fullmatch(name) else name
        return cls(fields, name, DateReader(order, time_format), NumberReader(meaning))

    def read(self, columns: list[Any]) -> tuple[Stamps, np.ndarray]:
        """The stamps of a block, and which rows have one."""
        own = dict(zip(self.fields, columns, strict=False))
        stamped = reduce(np.logical_and, map(_is_filled, own.values()), np.ones(len(columns[0]), bool))
        if not own or not stamped.any():
            return Stamps.row_order(int(np.count_nonzero(stamped))), stamped
        if not stamped.all():
            own = {key: column.take(np.flatnonzero(stamped)) for key, column in own.items()}
        if "clock" in own and isinstance(own.get("date"), pa.Array) and not self.texts.time_format:
            own["date"] = pc.binary_join_element_wise(own["date"], own.pop("clock"), " ")
        stamps = self._from_date(own["date"]) if "date" in own else self._from_year(own)
        if "hhmm" in own:
            own["hour"], own["minute"] = np.divmod(own["hhmm"], 100)
        later = [
            np.rint((own[key] - int(size >= DAY)) * float(size)).astype(np.int64)
            for key, size in _TICKS.items()
            if key in own
        ]
        if "clock" in own:
            later.append(DateReader(None)(own["clock"]).ticks // 1000)
        if later and stamps.unit == "date":
            stamps = Stamps.of(stamps.ticks + sum(later), "date", stamps.calendar)
        return stamps, stamped

    def _from_date(self, column: Any) -> Stamps:
        if self.texts.time_format and is_numeric(column):
            return self.texts(pa.array(column.astype(np.int64)).cast(pa.string()))
        if not isinstance(column, np.ndarray):
            return self.texts(column)
        return self.numbers(-column if _BEFORE_PRESENT.fullmatch(self.name) else column)

    def _from_year(self, own: dict[str, Any]) -> Stamps:
        year, ones = own["year"], np.ones(len(own["year"]))
        if self.name.lower() == "yy":
            year = np.where(year < 100, (year + 50) % 100 + 1950, year)
        if "week" in own:  # ISO weeks count from the Monday of the week of 4 January
            days = from_fields([year, ones, 4 * ones]).ticks // DAY
            return Stamps.of((days - (days + 3) % 7) * DAY, "date")
        if len(own) == 1:
            return self.numbers(year)
        month = own["quarter"] * 3 - 2 if "quarter" in own else month_numbers(own.get("month", ones))
        if {"pentad", "dekad"} & set(own):  # in these calendars they are all equally long
            return from_fields([year, month, ones], "360_day" if {"month", "dekad"} & set(own) else "noleap")
        return from_fields([year, month, *([own.get("day", ones)] if {"day", "doy"} & set(own) else [])])


def _is_filled(column: Any) -> np.ndarray:
    if isinstance(column, np.ndarray):
        return np.asarray(column == column)
    return pc.greater(pc.binary_length(column), 0).fill_null(False).to_numpy(zero_copy_only=False)
