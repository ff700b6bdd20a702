"""The options that say how to read a table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from causaldask.options.base import Options, choice, names, option


def decimal_mark(value: Any) -> str:
    mark = {"point": ".", "comma": ","}.get(value, value)
    if mark not in (".", ","):
        raise ValueError("point or comma")
    return str(mark)


def time_pattern(value: Any) -> str:
    if "%" not in str(value):
        raise ValueError("a pattern of strptime codes, such as %d.%m.%Y or %Y%j")
    return str(value)


def zone_name(value: Any) -> str:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(str(value)).key
    except (KeyError, ValueError, OSError):
        raise ValueError("the name of a time zone, such as Europe/Vienna") from None


@dataclass(frozen=True, kw_only=True)
class TableOptions(Options):
    """Tables."""

    time_format: str | None = option(
        None, time_pattern, "how the time stamps are written, in strptime codes (default: found)", "FORMAT"
    )
    time_zone: str | None = option(
        None, zone_name, "the zone of a table's local times, such as Europe/Vienna; they become UTC", "ZONE"
    )
    date_order: str | None = option(
        None, choice("dmy", "mdy", "ymd"), "how to read a date such as 01/02/03 (default: found)", "ORDER"
    )
    decimal: str | None = option(
        None, decimal_mark, "the decimal mark of a text file: point or comma (default: found)", "MARK"
    )
    table: str | None = option(
        None, str, "the sheet of a workbook, or the file in a zip archive, to read (default: all)", "NAME"
    )
    as_stored: tuple[str, ...] | None = option(
        None,
        names,
        "variables to leave as they are, though they look like angles or running totals",
        "A,B,...",
    )
