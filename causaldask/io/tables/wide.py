"""Tables in which time runs across the columns: a row per year and a column per month, and their kin."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from causaldask.io.tables.dates import looks_like_date, month_number
from causaldask.io.tables.frames import Frame
from causaldask.io.tables.source import Table, codes_of, is_numeric
from causaldask.io.tables.time_columns import is_field_name
from causaldask.io.time import calendars
from causaldask.wording import counted, listed


def lengthened(table: Table, name: str, flag: float | None, notes: list[str]) -> Table:
    """The table with a row for each time step. `name` is that of its values, and `flag` stands for none."""
    names = table.names
    if table.blocks > 1 or len(names) < 12 or not (across := _across(table)):
        return table
    (key, first, labels), columns = across, table.columns(0, range(len(names)))[0]
    cells, before = columns[first : first + len(labels)], dict(zip(names[:first], columns, strict=False))
    if not all(map(is_numeric, cells)):
        return table
    if key == "month" and not any(names):
        before = dict(zip(("year", "day"), columns[:first], strict=False))
    rows = _first_table(list(before.values()), notes)
    values = np.column_stack(cells)[:rows].astype(float)
    values[values == flag] = np.nan
    if beside := [
        own or f"column {i + 1}"
        for i, own in enumerate(names)
        if i >= first + len(labels) and (own or not np.isnan(columns[i]).all())
    ]:
        notes.append(f"skipped, beside the columns of time steps: {listed(beside)}")
    long = {own: column.take(np.arange(rows).repeat(len(labels))) for own, column in before.items()}
    long |= {key: labels.take(np.tile(np.arange(len(labels)), rows)), name: values.ravel()}
    fields = {field: own for own in long for field in ("year", "month", "day") if is_field_name(own, field)}
    if key == "month" and "year" in fields:  # a water year begins in the year before
        long[fields["year"]] = long[fields["year"]] - (long[key] > long[key][len(labels) - 1])
    if len(fields) == 3 and all(is_numeric(long[own]) for own in fields.values()):
        year, month, day = (
            np.nan_to_num(long[fields[field]]).astype(int) for field in ("year", "month", "day")
        )
        long = {
            own: column.take(np.flatnonzero(calendars.exists(year, month, day, calendars.GREGORIAN)))
            for own, column in long.items()
        }
    return Frame(tuple(long), list(long.values()), 0, table.identity())


def _across(table: Table) -> tuple[str, int, Any] | None:
    """The field of time that runs across, its first column, and its value in each."""
    names = table.names
    if not any(names):
        return _nameless_months(table)
    months = [month_number(name) for name in names[:20]]
    counts = [
        int(match[1]) if (match := re.fullmatch(r"(?:[dhm]|day|hour|value)?_?(\d\d?)", name, re.I)) else -1
        for name in names[:40]
    ]
    for first in range(1, min(len(names) - 10, 9)):
        if len(run := months[first : first + 12]) == 12 and run == [
            (run[0] + i - 1) % 12 + 1 for i in range(12)
        ]:
            return "month", first, np.array(run)
        left = names[first - 1]
        for key, follows, size in (("day", "month", 31), ("month", "year", 12)):
            if counts[first : first + size + 1] in (
                run := list(range(1, size + 1)),
                [*run, -1],
            ) and is_field_name(left, follows):
                return key, first, np.array(run)
    stamps = [re.sub(r" ?\[.*", "", name) for name in names]
    dated = [
        i
        for i, name in enumerate(stamps)
        if looks_like_date(name) or re.fullmatch(r"(1[6-9]|2[01])\d\d", name)
    ]
    if (
        len(dated) > 10
        and 0 < dated[0] < 9
        and dated[-1] - dated[0] < len(dated)
        and _are_titles(table, dated[0])
    ):
        labels = [stamps[i] for i in dated]
        return (
            ("year", dated[0], np.array(labels, float))
            if labels[0].isdecimal()
            else ("date", dated[0], pa.array(labels))
        )
    return None


def _are_titles(table: Table, count: int) -> bool:
    """Whether the first columns say what each row is, and not when."""
    texts = [column for column in table.columns(0, range(count))[0] if isinstance(column, pa.Array)]
    return bool(texts) and not any(looks_like_date(str(column[0])) for column in texts)


def _nameless_months(table: Table) -> tuple[str, int, Any] | None:
    """Twelve columns after a year, or after a year and a day."""
    if len(table.names) not in (13, 14) or not all(map(is_numeric, columns := table.columns(0, [0, 1])[0])):
        return None
    years, steps = columns[0][columns[0] == columns[0]], np.abs(np.diff(columns[0]))
    if (years % 1).any() or not 500 <= years.min() <= years.max() <= 3000:
        return None
    if len(table.names) == 14 and set(columns[1]) == set(range(1, 32)) and len(years) <= 31 * len(set(years)):
        return "month", 2, np.arange(1, 13)
    return ("month", 1, np.arange(1, 13)) if 2 * np.count_nonzero(steps == 1) >= len(steps) else None


def _first_table(labels: Sequence[Any], notes: list[str]) -> int:
    """The rows before the labels start again, as they do where a file holds a second table."""
    if not labels:
        return 0
    codes = codes_of(*labels)
    again = np.flatnonzero(codes == 0)[1:]
    if len(again) and again[0] > 1:
        notes.append(
            f"used the first of two tables or more, and skipped {counted(len(codes) - again[0], 'row')}"
        )
        return int(again[0])
    return len(codes)
