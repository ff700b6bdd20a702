"""The options that say which times count, and what is removed from the values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from causaldask.options.base import Options, items, option, switch
from causaldask.options.conditions import condition

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_INITIALS = "JFMAMJJASOND" * 2


def season(value: Any) -> tuple[int, ...]:
    """Month numbers, from initials (DJF), names, numbers or ranges (Nov-Mar)."""
    if isinstance(value, str) and len(value) > 1 and value.upper() in _INITIALS:
        first = _INITIALS.index(value.upper())
        return tuple(sorted({(first + i) % 12 + 1 for i in range(len(value))}))
    months: set[int] = set()
    for item in items(value):
        ends = [_month(word.strip().lower()) for word in str(item).split("-")]
        months.update((ends[0] - 1 + i) % 12 + 1 for i in range((ends[-1] - ends[0]) % 12 + 1))
    return tuple(sorted(months))


def _month(word: str) -> int:
    if word[:3] in MONTHS:
        return MONTHS.index(word[:3]) + 1
    if word.isdecimal() and 1 <= int(word) <= 12:
        return int(word)
    raise ValueError("months, such as DJF, Nov-Mar or 6,7,8")


@dataclass(frozen=True, kw_only=True)
class PreprocessOptions(Options):
    """Seasons, cycles and trends."""

    season: tuple[int, ...] | None = option(
        None, season, "months of the effects, such as DJF or Nov-Mar; causes may lie before them", "MONTHS"
    )
    where: str | None = option(
        None,
        condition,
        "times of the effects, as a condition such as 'nino34 > 0.5'; in Python also a boolean series",
        "CONDITION",
    )
    anomalies: bool | None = option(None, switch, "remove cycles and trends (default: on)")
