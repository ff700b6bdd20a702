"""A record of what cleaning did, which adds up over spans."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any, TypeVar

import numpy as np

from causaldask.io.series import Series
from causaldask.io.values.flags import Masking, mask_flags
from causaldask.preprocessing.times import describe_count
from causaldask.wording import listed

Mergeable = TypeVar("Mergeable", bound=Any)
# The rows of `Cleaning.removed`. New kinds go at the end, so that stored records stay readable.
KINDS = (
    "annual",
    "daily",
    "trend",
    "weekly",
    "other",
    "variance",
    "offsets",
    "holidays",
    "spikes",
    "unselected",
)
_REMOVED = {
    "annual": "the annual cycle",
    "daily": "the daily cycle",
    "weekly": "the weekly cycle",
    "other": "cycles that are not the calendar's",
    "trend": "a trend",
    "variance": "a cycle in the variance",
    "offsets": "each member's own mean",
}


@dataclass(frozen=True, eq=False)
class Cleaning:
    """Counts, with the variables along the last axis."""

    rows: np.ndarray
    missing: np.ndarray  # flags and absent steps included
    flags: np.ndarray  # the values taken for flags
    flagged: np.ndarray  # a row per flag
    removed: np.ndarray  # the rows under each of KINDS; a stored record may have the first three only

    @classmethod
    def of(cls, rows: int, masking: Masking) -> Cleaning:
        width, flags = len(masking.missing), sorted(masking.flags)
        flagged = np.array([masking.flags[flag] for flag in flags], np.int64).reshape(-1, width)
        removed = np.zeros((len(KINDS), width), np.int64)
        return cls(np.full(width, rows), masking.missing, np.array(flags), flagged, removed)

    def count(self, kind: str) -> np.ndarray:
        return self._padded()[KINDS.index(kind)]

    def adding(self, **counts: np.ndarray | int) -> Cleaning:
        """With more rows under some of KINDS."""
        removed = self._padded()
        for kind, rows in counts.items():
            removed[KINDS.index(kind)] += rows
        return replace(self, removed=removed)

    def _padded(self) -> np.ndarray:
        return np.vstack([self.removed, np.zeros((len(KINDS) - len(self.removed), len(self.rows)), np.int64)])

    def __add__(self, other: Cleaning) -> Cleaning:
        flags = np.union1d(self.flags, other.flags)
        flagged = np.zeros((len(flags), len(self.missing)), np.int64)
        for part in (self, other):
            flagged[np.searchsorted(flags, part.flags)] += part.flagged
        missing, removed = self.missing + other.missing, self._padded() + other._padded()
        return Cleaning(self.rows + other.rows, missing, flags, flagged, removed)

    def summed(self) -> Cleaning:
        """The variables taken as one, as the cells of a field are."""
        rows, missing, flagged, removed = (
            counts.sum(-1, keepdims=True) for counts in (self.rows, self.missing, self.flagged, self.removed)
        )
        return Cleaning(rows, missing, self.flags, flagged, removed)

    def describe(self, names: Sequence[str]) -> list[str]:
        def counts(numbers: np.ndarray) -> str:
            return listed(f"{numbers[i]:,} in {names[i]}" for i in np.flatnonzero(numbers).tolist())

        lines = [
            f"took {flag:.7g} for a missing value: {counts(numbers)}"
            for flag, numbers in zip(self.flags, self.flagged, strict=True)
        ]
        if self.missing.any():
            lines.append(f"missing values, left out and never filled: {counts(self.missing)}")
        for kind, what in _REMOVED.items():
            rows = self.count(kind)
            shares = {names[i]: rows[i] / self.rows[i] for i in np.flatnonzero(rows).tolist()}
            where = [name + f" ({share:.0%} of its rows)" * int(share < 1) for name, share in shares.items()]
            if where:
                lines.append(f"removed {what} from {listed(where)}")
        if self.count("holidays").any():
            lines.append(f"holidays and special days, left out like gaps: {counts(self.count('holidays'))}")
        if self.count("spikes").any():
            lines.append(f"isolated spikes, left out like gaps: {counts(self.count('spikes'))}")
        return lines

    def describe_selection(self, where: str, seasonal: bool = False, reading: str = "") -> list[str]:
        """The account's line on `where`. Raises InputError if it selected no row."""
        rows = int(self.rows[0])
        return describe_count(where, rows - int(self.count("unselected")[0]), rows, seasonal, reading)


def without_flags(series: Series, raw: np.ndarray) -> tuple[np.ndarray, Cleaning]:
    """Raw values with NaN for flags and infinities, in place where their type allows."""
    values = np.require(raw, np.float64, ["C", "W"])
    return values, Cleaning.of(len(values), mask_flags(values, series.missing))


def merge(*parts: Mergeable) -> Mergeable:
    return reduce(add, parts)
