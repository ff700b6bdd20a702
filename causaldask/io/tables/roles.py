"""Tell a table's variables from its other columns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from causaldask.io.tables.source import Table, is_numeric
from causaldask.io.tables.time_columns import FIELDS, is_field_name
from causaldask.io.tables.time_search import ROW_NUMBER
from causaldask.io.time.stamps import Stamps
from causaldask.io.values.companions import companions
from causaldask.io.values.flags import mask_flags

EMPTY, LABEL = "empty", "one label in every row"
_PLACE = re.compile(
    r".*(station|stn|site|wban|gauge).*|\w*id|lat|lon|l\w+itude|altitude|elev|elevation", re.I
)
_CALENDAR = re.compile(r"weekday|day[ _]?of[ _]?week|dow|water[ _]?year|dec(imal)?[ _]?(date|year)", re.I)


def reasons_to_skip(
    names: Sequence[str], columns: dict[int, Any], stamps: Stamps, index: int, missing: tuple[float, ...]
) -> dict[int, str]:
    """Why each of the columns that are no variables is none, judged by some first rows and their stamps."""
    calendar, labels = _calendar(stamps), max(index, not names[0] and any(names))
    reasons = {
        i: "row labels" if i < labels else _reason(names[i], own, calendar) for i, own in columns.items()
    }
    if left := [i for i, reason in reasons.items() if not reason]:
        sample = np.column_stack([columns[i] for i in left]).astype(float)
        mask_flags(sample, missing)
        keys = [names[i] or "?" * (1 + at) for at, i in enumerate(left)]
        found = companions(keys, sample, months=calendar.get("month"))
        reasons |= {i: found.get(key) for i, key in zip(left, keys, strict=True)}
    return {i: reason for i, reason in reasons.items() if reason}


def varying_later(table: Table, reasons: dict[int, str]) -> set[int]:
    """The columns that began empty or constant, but are not so in the whole first and last block."""
    still = [i for i, reason in reasons.items() if reason in (EMPTY, LABEL)]
    ends = [table.columns(block, still)[0] for block in {0, table.blocks - 1} if still]
    values = {i: np.concatenate(own) for i, *own in zip(still, *ends, strict=True)}
    return {i for i, own in values.items() if np.fmin.reduce(own) < np.fmax.reduce(own)}


def _calendar(stamps: Stamps) -> dict[str, np.ndarray]:
    """What a column would hold that said the stamps again."""
    if stamps.unit not in ("date", "month"):
        return {}
    dates = (stamps.ticks - 1970 * 12).astype("M8[M]") if stamps.unit == "month" else stamps.ticks
    dates = dates.astype("M8[us]")

    def count(unit: str, within: str) -> np.ndarray:
        return (dates.astype(f"M8[{unit}]") - dates.astype(f"M8[{within}]")).astype(np.int64)

    fields = {"month": count("M", "Y") + 1, "day": count("D", "M") + 1, "doy": count("D", "Y") + 1}
    fields |= {"hour": count("h", "D"), "minute": count("m", "h"), "hours": count("m", "D") / 60}
    fields |= {
        "year": dates.astype("M8[Y]").astype(np.int64) + 1970,
        "hhmm": fields["hour"] * 100 + fields["minute"],
    }
    days = dates.astype("M8[D]").astype(np.int64)
    thursday = (days - (days + 3) % 7 + 3).astype("M8[D]")
    fields |= {
        "week": (thursday - thursday.astype("M8[Y]")).astype(np.int64) // 7 + 1,
        "quarter": (fields["month"] + 2) // 3,
    }
    fields |= {f"weekday {day} {first}": (days + day) % 7 + first for day in (3, 4) for first in (0, 1)}
    return fields | {"years": dates.astype(np.int64) / (864e8 * 365.2425) + 1970}


def _reason(name: str, column: Any, calendar: dict[str, np.ndarray]) -> str | None:
    if not is_numeric(column):
        return "not numbers"
    filled = ~np.isnan(column)
    values = column[filled].astype(float)
    if not len(values):
        return None if 0 < len(name.split()) < 3 else EMPTY  # a variable may be empty in one file of many
    if (
        len(values) > 2
        and values.min() == values.max()
        and (_PLACE.fullmatch(name) or (calendar and not name))
    ):
        return LABEL
    if calendar and (_is_named_field(name, values) or _says_time(values, calendar, filled)):
        return "the time again"
    if len(values) > (2 if ROW_NUMBER.fullmatch(name) else 20) and _keeps_pace(np.diff(values[:1000])):
        return "a count of rows"
    return None


def _is_named_field(name: str, values: np.ndarray) -> bool:
    """Short names and plurals may mean other things, as `mm` of rain and `hours` of sunshine do."""
    low, high = values.min(), values.max()
    keys = (
        ("year", "doy")
        if (values % 1).any()
        else ("year", "month", "doy", "week", "quarter", "hour", "minute")
    )
    plain = (len(name) > 3 and not name.endswith("s")) or name.lower() in ("day", "doy") or low == high
    fits = (FIELDS[key][1] <= low and high <= FIELDS[key][2] and is_field_name(name, key) for key in keys)
    return bool(_CALENDAR.fullmatch(name) or (plain and any(fits)))


def _says_time(values: np.ndarray, calendar: dict[str, np.ndarray], filled: np.ndarray) -> bool:
    """A field of the stamps, a decimal year, a date in digits, or any count of time."""
    if values.min() == values.max() or len(values) < 12:
        return False
    at = int(filled.argmax())
    if any(own[at] == values[0] and np.mean(own[filled] == values) > 0.95 for own in calendar.values()):
        return True
    years = calendar["years"][filled]
    steps, paces = np.diff(values), np.diff(years)
    if abs(values[0] - years[0]) < 11 and np.abs(values - years).max() < max(
        1.1 * np.median(np.abs(paces)), 0.01
    ):
        return True
    if values[0] > 1e5 and np.abs(values // 10.0 ** (len(f"{values[0]:.0f}") - 4) - years).max() < 2:
        return bool(np.mean(steps * paces >= 0) > 0.95)
    return paces.any() and _keeps_pace(steps[paces != 0] / paces[paces != 0])


def _keeps_pace(steps: np.ndarray) -> bool:
    """Steps of one size, but for rounding and a few restarts. No measured trend is so steady."""
    usual = np.sort(steps[:15])[min(len(steps), 15) // 2]
    return bool(usual and np.mean(np.abs(steps - usual) < 0.01 * abs(usual)) > 0.95)
