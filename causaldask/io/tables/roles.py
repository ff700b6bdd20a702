"""Tell a table's variables from its other columns, and name them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from causaldask.io.tables.time_columns import FIELDS, ROW_NUMBER, is_numeric, is_time_name
from causaldask.io.time.stamps import Stamps

_PLACE = re.compile(
    r".*(station|stn|site|wban|gauge).*|(\w+[ _])?(id|lat|lon|latitude|longitude|elev|elevation)", re.I
)
_CALENDAR = re.compile(r"weekday|day[ _]?of[ _]?week|dow|water[ _]?year|dec(imal)?[ _]?(date|year)", re.I)


def unique_names(names: Sequence[str]) -> list[str]:
    """A name that comes again is numbered."""
    seen: Counter[str] = Counter()
    return [
        name if seen.update([name]) or not name or seen[name] == 1 else f"{name}_{seen[name]}"
        for name in names
    ]


def calendar_of(stamps: Stamps) -> dict[str, np.ndarray]:
    """What a column would hold that said the stamps again."""
    if stamps.unit not in ("date", "month"):
        return {}
    dates = (
        (stamps.ticks - 1970 * 12).astype("M8[M]")
        if stamps.unit == "month"
        else stamps.ticks.astype("M8[us]")
    )
    dates = dates.astype("M8[us]")

    def count(unit: str, within: str) -> np.ndarray:
        return (dates.astype(f"M8[{unit}]") - dates.astype(f"M8[{within}]")).astype(np.int64)

    year, month, day = dates.astype("M8[Y]").astype(np.int64) + 1970, count("M", "Y") + 1, count("D", "M") + 1
    days = dates.astype(np.int64) / 864e8
    fields = {"year": year, "month": month, "day": day, "doy": count("D", "Y") + 1, "hour": count("h", "D")}
    fields |= {
        "minute": count("m", "h"),
        "hhmm": count("h", "D") * 100 + count("m", "h"),
        "hours": days % 1 * 24,
    }
    fields |= {"yyyymm": year * 100 + month, "yyyymmdd": year * 10_000 + month * 100 + day}
    return fields | {"days": days, "years": days / 365.2425 + 1970}


def why_no_variable(name: str, column: Any, calendar: dict[str, np.ndarray], labels_rows: bool) -> str | None:
    """The reason to skip a column, given its first rows and their `calendar_of`."""
    if not is_numeric(column):
        return "not numbers"
    filled = ~np.isnan(column)
    values = column[filled].astype(float)
    if not len(values):
        return None if name else "empty"
    if labels_rows:
        return "row labels"
    if (
        values.min() == values.max()
        and len(values) > 2
        and (_PLACE.fullmatch(name) or (calendar and not name))
    ):
        return "one label in every row"
    if calendar and _says_time(name, values, {key: own[filled] for key, own in calendar.items()}):
        return "the time again"
    if len(values) > (2 if ROW_NUMBER.fullmatch(name) else 20) and _keeps_pace(np.diff(values)):
        return "a count of rows"
    return None


def _says_time(name: str, values: np.ndarray, calendar: dict[str, np.ndarray]) -> bool:
    whole, varies = not (values % 1).any(), values.min() < values.max()
    for key, (pattern, least, most) in FIELDS.items():
        # Short names may mean other things, as `mm` of rain and `DD` for a direction do.
        if (
            (len(name) > 3 or not varies or name.lower() == "day")
            and re.fullmatch(pattern, name, re.I)
            and name[-1] != "s"
        ):
            if (
                (whole or key in ("doy", "year"))
                and least <= values.min()
                and values.max() <= most
                and key != "hhmm"
            ):
                return True
    if _CALENDAR.fullmatch(name):
        return True
    if not varies or len(values) < 3:
        return False
    if any(own[0] == values[0] and np.mean(own == values) > 0.95 for own in calendar.values()):
        return True
    steps, years = np.diff(values), calendar["years"]
    moving = np.diff(years) != 0
    if np.abs(values - years).max() < max(1.1 * np.median(np.abs(np.diff(years))), 0.01):
        return True
    if values.min() > 1e5 and (
        is_time_name(name) or (whole and f"{values[0]:.0f}"[:6] == str(calendar["yyyymm"][0]))
    ):
        return bool(np.mean(np.sign(steps) == np.sign(np.diff(years))) > 0.95)
    return len(values) > 20 and moving.any() and _keeps_pace(steps[moving] / np.diff(years)[moving])


def _keeps_pace(steps: np.ndarray) -> bool:
    """Steps of one size, but for rounding and a few restarts. No measured trend is so steady."""
    usual = np.sort(steps[:15])[min(len(steps), 15) // 2]
    return bool(usual and np.mean(np.abs(steps - usual) < 0.01 * abs(usual)) > 0.95)
