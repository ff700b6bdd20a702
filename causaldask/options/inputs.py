"""The options that say what to take from an input."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from causaldask.options.base import items, names, option
from causaldask.options.preprocessing import PreprocessOptions
from causaldask.options.tables import TableOptions

_UNIT_WORDS = {
    "Y": "y a ys ye yr year years yearly annual",
    "Q": "q qs qe quarter quarters quarterly",
    "M": "me mo mon month months monthly",
    "W": "w week weeks weekly",
    "D": "d day days daily",
    "h": "h hr hour hours hourly",
    "min": "min minute minutes",
    "s": "s sec second seconds",
}
_UNITS = {word: unit for unit, words in _UNIT_WORDS.items() for word in words.split()}


def split_duration(value: Any) -> tuple[int, str]:
    """The count and the unit of a duration such as 10Y or "monthly"."""
    match = re.fullmatch(r"\s*([1-9]\d*)?\s*([A-Za-z]+)\s*", str(value))
    unit = match and ("M" if match[2] in ("M", "MS") else _UNITS.get(match[2].lower()))
    if not match or not unit:
        raise ValueError("a duration such as 1Y, 3M, 1W, 5D, 6h, 10min or 30s")
    return int(match[1] or 1), unit


def duration(value: Any) -> str:
    return "{}{}".format(*split_duration(value))


def assignments(value: Any) -> tuple[str, ...]:
    """One text, a list of them, or a mapping, which stands for its KEY=VALUE texts."""
    if isinstance(value, Mapping):
        return tuple(f"{key}={item}" for key, item in value.items())
    return (value,) if isinstance(value, str) else tuple(map(str, value))


def selections(value: Any) -> tuple[str, ...]:
    listed = assignments(value)
    if not all(re.fullmatch(r"[^=]+=.+", item) for item in listed):
        raise ValueError("DIMENSION=VALUE, such as level=850")
    return listed


def numbers(value: Any) -> tuple[float, ...]:
    try:
        return tuple(float(item) for item in items(value)) if not isinstance(value, tuple) or value else ()
    except (TypeError, ValueError):
        raise ValueError("numbers, such as -999,-888") from None


@dataclass(frozen=True, kw_only=True)
class ReadOptions(TableOptions):
    """Input."""

    variables: tuple[str, ...] | None = option(None, names, "the variables to use (default: all)", "A,B,...")
    time: str | None = option(
        None, str, "the time dimension or column; 'none' takes a table in row order (default: found)", "NAME"
    )
    member: str | None = option(
        None,
        str,
        "the dimension or column of ensemble members; 'files' makes each file one, and 'none' makes them "
        "variables (default: found)",
        "NAME",
    )
    start: str | None = option(None, str, "the first date to use, such as 1979 or 1979-03-15", "DATE")
    end: str | None = option(None, str, "the last date to use, included whole", "DATE")
    resample: str | None = option(None, duration, "average to a longer step, such as 1M, 5D or 6h", "STEP")
    region: tuple[str, ...] = option(
        (),
        assignments,
        "average a gridded variable over a box, such as nino34 or wind=u:5S-5N,160E-170W, or take the "
        "difference of two, as in iod_west-iod_east; repeatable",
        "[NAME=][VARIABLE:]BOX",
        repeat=True,
    )
    select: tuple[str, ...] = option(
        (),
        selections,
        "take one level of a dimension, such as level=850 or plev=850hPa; repeatable",
        "DIM=VALUE",
        repeat=True,
    )
    missing: tuple[float, ...] = option(
        (), numbers, "values that mean missing, beyond the usual flags such as -999", "X,Y,..."
    )


@dataclass(frozen=True, kw_only=True)
class InputOptions(PreprocessOptions, ReadOptions):
    """All that says which values a study gets."""
