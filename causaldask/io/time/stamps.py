"""Time stamps in stored order, kept as runs so that a long even axis takes no memory."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from causaldask.errors import InputError
from causaldask.io.time import calendars
from causaldask.io.time.calendars import DAY, GREGORIAN, YEAR_DAYS
from causaldask.io.time.clock import Unit


@dataclass(frozen=True, eq=False)
class Stamps:
    """Run i has `counts[i]` stamps, `pace` ticks apart, from `firsts[i]`."""

    unit: Unit
    calendar: str
    firsts: np.ndarray
    counts: np.ndarray
    pace: int

    @classmethod
    def of(cls, ticks: np.ndarray, unit: Unit, calendar: str = GREGORIAN) -> Stamps:
        ticks = np.asarray(ticks, np.int64)
        steps = np.diff(ticks)
        head = np.sort(steps[:101])
        pace = int(head[len(head) // 2]) if len(head) else 0
        starts = np.append(0, np.flatnonzero(steps != pace) + 1)[: len(ticks)]
        return cls(unit, calendar, ticks[starts], np.diff(starts, append=len(ticks)), pace)

    @classmethod
    def row_order(cls, rows: int) -> Stamps:
        return cls("row", GREGORIAN, np.array([0]), np.array([rows]), 1)

    def __len__(self) -> int:
        return int(self.counts.sum())

    @property
    def ticks(self) -> np.ndarray:
        return expand(self.firsts, self.counts, self.pace)

    @property
    def extent(self) -> tuple[int, int]:
        ends = np.append(self.firsts, self.firsts + (self.counts - 1) * self.pace)
        return int(ends.min()), int(ends.max())

    def scaled(self, factor: int, offset: int) -> Stamps:
        return replace(self, firsts=self.firsts * factor + offset, pace=self.pace * factor)

    def as_dates(self, calendar: str) -> Stamps:
        if self.unit != "month":
            return self
        return Stamps.of(calendars.first_day(self.ticks, calendar) * DAY, "date", calendar)

    def take(self, rows: np.ndarray) -> Stamps:
        if self.unit == "row":
            return Stamps.row_order(len(rows))
        starts = np.cumsum(self.counts) - self.counts
        run = np.searchsorted(starts, rows, side="right") - 1
        return Stamps.of(self.firsts[run] + (rows - starts[run]) * self.pace, self.unit, self.calendar)


def expand(firsts: np.ndarray, counts: np.ndarray, pace: int = 1) -> np.ndarray:
    """Every value of the runs."""
    before = np.cumsum(counts) - counts
    return np.repeat(firsts - before * pace, counts) + np.arange(counts.sum()) * pace


def join(pieces: Iterable[Stamps]) -> Stamps:
    """The stamps of rows stored one after another."""
    parts: Sequence[Stamps] = list(pieces)
    if len(parts) == 1:
        return parts[0]
    if dated := [part for part in parts if part.unit == "date"]:
        parts = [part.as_dates(dated[0].calendar) for part in parts]
    if len({(part.unit, YEAR_DAYS[part.calendar]) for part in parts}) > 1:
        kinds = {f"{part.calendar} dates" if part.unit == "date" else f"{part.unit}s" for part in parts}
        raise InputError(f"one variable has time stamps of different kinds: {' and '.join(sorted(kinds))}")
    if parts[0].unit == "row":
        return Stamps.row_order(sum(map(len, parts)))
    if len({part.pace for part in parts}) > 1:
        pace = max(parts, key=len).pace
        parts = [part if part.pace == pace else _singly(part, pace) for part in parts]
    firsts, counts = np.concatenate([p.firsts for p in parts]), np.concatenate([p.counts for p in parts])
    starts = np.flatnonzero(
        np.append(True, firsts[1:] != (firsts + counts * parts[0].pace)[:-1])[: len(firsts)]
    )
    return replace(parts[0], firsts=firsts[starts], counts=np.add.reduceat(counts, starts))


def _singly(stamps: Stamps, pace: int) -> Stamps:
    return replace(stamps, firsts=stamps.ticks, counts=np.ones(len(stamps), np.int64), pace=pace)
