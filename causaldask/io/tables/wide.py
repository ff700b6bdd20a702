"""Tables in which time runs across the columns: a row per year and a column per month, and their kin."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from causaldask.io.tables.dates import looks_like_date, month_number
from causaldask.io.tables.frames import Frame
from causaldask.io.tables.source import Table, codes_of, is_numeric
from causaldask.io.tables.time_columns import is_field_name, is_time_name
from causaldask.io.time import calendars
from causaldask.wording import counted, listed

_MOST_TITLES = 8  # columns that say what a row is


class _Across(NamedTuple):
    """The field of time that runs across, its first column, and its value in each of its columns."""

    field: str
    first: int
    labels: Any


def lengthened(table: Table, name: str, flag: float | None, notes: list[str]) -> Table:
    """The table with a row for each time step. `name` is that of its values, and `flag` stands for none."""
    if table.blocks > 1 or len(table.names) < 12:
        return table
    across = _named_across(table) if any(table.names) else _nameless_months(table)
    columns = table.columns(0, range(len(table.names)))[0] if across else []
    if not across or not all(map(is_numeric, cells := columns[across.first :][: len(across.labels)])):
        return table
    field, first, labels = across
    names = table.names if any(table.names) else ("year", "day")[:first] + table.names[first:]
    after = range(first + len(labels), len(names))
    titles = {
        names[i]: columns[i] for i in (*range(first), *(i for i in after if is_field_name(names[i], "year")))
    }
    if not titles:
        return table
    beside = [
        names[i] or f"column {i + 1}"
        for i in after
        if names[i] not in titles and (names[i] or (columns[i] == columns[i]).any())
    ]
    notes += [f"skipped, beside the columns of time steps: {listed(beside)}"] if beside else []
    rows = _first_table(codes_of(*titles.values()), notes)
    values = np.column_stack(cells)[:rows].astype(float).ravel()
    long = {own: column.take(np.arange(rows).repeat(len(labels))) for own, column in titles.items()}
    long |= {
        field: labels.take(np.tile(np.arange(len(labels)), rows)),
        name: np.where(values == flag, np.nan, values),
    }
    dates = {
        key: own
        for own in long
        for key in ("year", "month", "day")
        if is_field_name(own, key) and is_numeric(long[own])
    }
    if field == "month" and "year" in dates and (np.diff(labels) % 12 == 1).all():
        long[dates["year"]] = long[dates["year"]] - (long[field] > labels[-1])  # a water year begins early
    if len(dates) == 3:
        year, month, day = (np.nan_to_num(long[dates[key]]).astype(int) for key in ("year", "month", "day"))
        real = np.flatnonzero(calendars.exists(year, month, day, calendars.GREGORIAN))
        long = {own: column.take(real) for own, column in long.items()}
    return Frame(tuple(long), list(long.values()), 0, table.identity())


def _named_across(table: Table) -> _Across | None:
    names = table.names
    months = [month_number(name) for name in names[: _MOST_TITLES + 12]]
    counts = [re.sub(r"^([dm]|day|value)?_?0?", "", name.lower()) for name in names[: _MOST_TITLES + 32]]
    for first in range(_MOST_TITLES):
        if sorted(months[first : first + 12]) == list(range(1, 13)):
            return _Across("month", first, np.array(months[first : first + 12]))
        for field, coarser, size in (("day", "month", 31), ("month", "year", 12)):
            run = [str(number) for number in range(1, size + 2)]
            if (
                counts[first : first + size] == run[:-1]
                and run[-1] not in counts
                and is_field_name(names[first - 1], coarser)
            ):
                return _Across(field, first, np.arange(1, size + 1))
    stamps = [re.sub(r" ?\[.*", "", name) for name in names]
    dated = [
        i
        for i, name in enumerate(stamps)
        if looks_like_date(name) or re.fullmatch(r"(1[6-9]|2[01])\d\d", name)
    ]
    if len(dated) <= 10 or dated[0] > _MOST_TITLES or dated[-1] - dated[0] >= len(dated):
        return None
    # Stations may be numbered like years. Then the first columns say when a row is, and not what.
    texts = [own for own in table.columns(0, range(dated[0]))[0] if isinstance(own, pa.Array)]
    if not texts or any(looks_like_date(str(own[0])) for own in texts) or any(map(is_time_name, names[1:])):
        return None
    labels = [stamps[i] for i in dated]
    return (
        _Across("year", dated[0], np.array(labels, float))
        if all(map(str.isdecimal, labels))
        else _Across("date", dated[0], pa.array(labels))
    )


def _nameless_months(table: Table) -> _Across | None:
    """Twelve columns after a year, or after a year and a day."""
    if len(table.names) not in (13, 14) or not all(map(is_numeric, columns := table.columns(0, [0, 1])[0])):
        return None
    years = columns[0][~np.isnan(columns[0])]
    if not len(years) or (years % 1).any() or not 500 <= years.min() <= years.max() <= 3000:
        return None
    if len(table.names) == 14 and set(columns[1]) == set(range(1, 32)) and len(years) <= 31 * len(set(years)):
        return _Across("month", 2, np.arange(1, 13))
    yearly = 2 * np.count_nonzero(np.abs(np.diff(years)) == 1) >= len(years) - 1
    return _Across("month", 1, np.arange(1, 13)) if yearly else None


def _first_table(titles: np.ndarray, notes: list[str]) -> int:
    """The rows before the titles start again, as they do where a file holds a second table."""
    again = np.flatnonzero(titles == 0)[1:]
    if not len(again) or again[0] == 1:
        return len(titles)
    notes.append(
        f"used the first of two tables or more, and skipped {counted(len(titles) - again[0], 'row')}"
    )
    return int(again[0])
