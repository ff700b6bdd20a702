"""The steps that a season or a boolean series selects."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from causaldask.errors import InputError
from causaldask.io.series import Series, Span
from causaldask.io.time import calendars
from causaldask.io.time.clock import NUMBER, Clock
from causaldask.options.conditions import MASK, unpack
from causaldask.preprocessing.rows import Rows
from causaldask.wording import counted


def is_condition(where: str | None) -> bool:
    return bool(where) and not str(where).startswith(MASK)


def by_time(series: Series, spans: Sequence[Span], where: str | None) -> np.ndarray | None:
    """The rows that the season and a boolean series select; None for all."""
    masked = where and not is_condition(where)
    if series.season is None and not masked:
        return None
    positions = Rows.of(series, spans).positions
    chosen = series.in_season_at(positions)
    if masked and len(positions):
        chosen &= _masked(series, str(where), positions)
    return chosen


def _masked(series: Series, where: str, positions: np.ndarray) -> np.ndarray:
    mask, clock = unpack(where), series.timing
    if "dates" in mask or ("numbers" in mask and not clock.dated):
        monthly, starts, step, values = _periods(where, clock)
        dates = clock.dates(positions)
        stamps = calendars.month_of(dates, clock.calendar) if monthly else dates
        at = np.searchsorted(starts, stamps, side="right") - 1
        return (at >= 0) & (stamps < starts[at] + step) & values[at]
    first, stop = min(m.first for m in series.members), max(m.stop for m in series.members)
    if len(mask["values"]) != stop - first:
        raise InputError(
            f"where has {len(mask['values']):,} values, but the data have {counted(stop - first, 'step')}: "
            "give one for each step, or a series with the data's time index"
        )
    return mask["values"][positions - first]


@lru_cache(maxsize=2)
def _periods(where: str, clock: Clock) -> tuple[bool, np.ndarray, int, np.ndarray]:
    """A boolean series by period: whether in months, their starts in order, their length, its values."""
    mask, monthly = unpack(where), False
    if "dates" not in mask:
        stamps = np.rint(mask["numbers"] * (NUMBER if clock.unit == "number" else 1)).astype(np.int64)
    elif not clock.dated:
        raise InputError("where has dates, but the data have none: give an array with a value for each row")
    else:
        year, month, day, hour, minute, second, microsecond = mask["dates"].astype(np.int64)
        within = ((hour * 60 + minute) * 60 + second) * calendars.SECOND + microsecond
        stamps = calendars.ticks_of(year, month, day, clock.calendar) + within
        monthly = np.diff(np.unique(stamps)).min(initial=2**62) >= 28 * calendars.DAY
        stamps = year * 12 + month - 1 if monthly else stamps
    order, own = np.argsort(stamps), Clock("month") if monthly else Clock("date", 1, 0, clock.calendar)
    gaps = np.diff(np.unique(stamps))
    step = int(np.median(gaps)) if len(gaps) else 1
    if clock.dated and own.steps_per_year / step > 1.5 * clock.steps_per_year:
        raise InputError(f"where has a shorter step than the data's {clock}: resample it to that step")
    # A stamp names the year or the day in which it lies, as one at noon does.
    whole = 12 % step == 0 and step != 3 if monthly else clock.dated and calendars.DAY % step == 0
    return bool(monthly), (stamps - stamps % step * whole)[order], step, mask["values"][order]


def describe_count(where: str | None, chosen: int, rows: int, seasonal: bool, reading: str = "") -> list[str]:
    """The account's line on `where`. A selection of no step is refused."""
    if not where:
        return []
    what = f"where {where}" if is_condition(where) else "the boolean series in where"
    what += " and the season" * seasonal + f" ({reading})" * bool(reading)
    if not chosen:
        hint = "; raw(name) and anomaly(name) say which is meant" if is_condition(where) else ""
        raise InputError(f"no step is selected by {what}{hint}")
    if chosen == rows:
        return [f"every step is selected by {what}, so it changes nothing"]
    return [f"effects are sampled at {chosen:,} of {counted(rows, 'step')}, selected by {what}"]
