"""Find the regular grid that stamps lie on, and the stored row of each of its steps."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from causaldask.io.time import calendars
from causaldask.io.time.calendars import DAY, HOUR, MINUTE, SECOND, YEAR_DAYS
from causaldask.io.time.clock import NUMBER, Clock, weekdays
from causaldask.io.time.stamps import Stamps, expand

_SHORTEST_MONTH = 27 * DAY


@dataclass(frozen=True, eq=False)
class Runs:
    """Run i puts `counts[i]` stored rows, from `rows[i]` in `direction`, at positions from `positions[i]`."""

    positions: np.ndarray
    rows: np.ndarray
    counts: np.ndarray
    direction: int = 1

    @classmethod
    def of(cls, positions: np.ndarray, rows: np.ndarray) -> Runs:
        direction = -1 if rows[-1] < rows[0] else 1
        breaks = (np.diff(positions) != 1) | (np.diff(rows) != direction)
        starts = np.append(0, np.flatnonzero(breaks) + 1)
        return cls(positions[starts], rows[starts], np.diff(starts, append=len(rows)), direction)

    @property
    def extent(self) -> tuple[int, int]:
        return int(self.positions[0]), int(self.positions[-1] + self.counts[-1])

    @property
    def stored_extent(self) -> tuple[int, int]:
        ends = np.append(self.rows, self.rows + (self.counts - 1) * self.direction)
        return int(ends.min()), int(ends.max()) + 1

    def unbroken(self, start: int, stop: int) -> int | None:
        """The row at `start`, if the rows from there fill every position up to `stop`."""
        run = int(self.positions.searchsorted(start, side="right")) - 1
        whole = self.direction > 0 and run >= 0 and stop <= self.positions[run] + self.counts[run]
        return int(self.rows[run] + start - self.positions[run]) if whole else None

    def within(self, start: int, stop: int) -> Runs:
        first = max(int(np.searchsorted(self.positions, start, side="right")) - 1, 0)
        near = slice(first, int(np.searchsorted(self.positions, stop)))
        begins = np.maximum(self.positions[near], start)
        counts = np.minimum(self.positions[near] + self.counts[near], stop) - begins
        rows = self.rows[near] + (begins - self.positions[near]) * self.direction
        return Runs(begins[counts > 0], rows[counts > 0], counts[counts > 0], self.direction)

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Every position, and its row."""
        return expand(self.positions, self.counts), expand(self.rows, self.counts, self.direction)

    def positions_of(self, cuts: np.ndarray) -> np.ndarray:
        """Where cuts between stored rows fall."""
        lowest = self.rows if self.direction > 0 else self.rows - self.counts + 1
        order = np.argsort(lowest)
        run = order[np.maximum(np.searchsorted(lowest[order], cuts, side="right") - 1, 0)]
        inside = np.clip(cuts - lowest[run], 0, self.counts[run])
        return np.unique(self.positions[run] + (inside if self.direction > 0 else self.counts[run] - inside))


@dataclass(frozen=True, eq=False)
class Placement:
    """Without a clock the stamps are uneven, and a position is a rank among `ticks`."""

    clock: Clock | None
    runs: Runs
    ticks: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    repeats: np.ndarray = field(default_factory=lambda: np.empty((3, 0), np.int64))  # position, row, row kept
    reordered: bool = False


def place(stamps: Stamps, patchy_is_uneven: bool = False) -> Placement:
    if (even := _place_runs(stamps)) is not None:
        return even
    stored = stamps.ticks
    order = np.argsort(stored, kind="stable")
    ordered = stored[order]
    fresh = np.append(True, ordered[1:] != ordered[:-1])
    ticks, rows = ordered[fresh], order[fresh]
    found = _grid(ticks, stamps)
    if found and patchy_is_uneven and found[0].unit == "date" and np.mean(np.diff(found[1]) > 1) > 0.3:
        found = None
    clock, positions = found or (None, np.arange(len(ticks)))
    kept = np.cumsum(fresh)[~fresh] - 1
    repeats = np.stack([positions[kept], order[~fresh], rows[kept]])
    return Placement(clock, Runs.of(positions, rows), ticks, repeats, bool((np.diff(rows) < 0).any()))


def _place_runs(stamps: Stamps) -> Placement | None:
    """Place long ascending runs at one exact step, without listing their stamps."""
    step, firsts, counts = stamps.pace, stamps.firsts, stamps.counts
    if step <= 0 or (stamps.unit == "date" and step >= _SHORTEST_MONTH):
        return None
    positions, off_grid = np.divmod(firsts - firsts[0], step)
    if off_grid.any() or (np.diff(positions) < counts[:-1]).any() or (len(counts) > 1 and counts.max() <= 5):
        return None
    clock = Clock.through(stamps.unit, step, int(firsts[0]), stamps.calendar)
    return Placement(clock, Runs((firsts - clock.phase) // step, np.cumsum(counts) - counts, counts))


def _grid(ticks: np.ndarray, stamps: Stamps) -> tuple[Clock, np.ndarray] | None:
    """The clock of distinct ascending stamps, and their positions."""
    if len(ticks) == 1:
        step = {"date": DAY, "number": NUMBER}.get(stamps.unit, 1)
        return Clock.through(stamps.unit, step, int(ticks[0]), stamps.calendar), ticks // step
    if stamps.unit == "month":
        return _monthly(ticks)
    steps = np.diff(ticks)
    usual = float(np.quantile(steps, 0.05, method="lower"))
    if stamps.unit == "date" and usual >= _SHORTEST_MONTH:
        # Stamps that wander across the start of a month belong to the nearest one.
        for shift in (0, 15 * DAY):
            months = calendars.month_of(ticks + shift, stamps.calendar)
            drift = steps / DAY - np.diff(months) * YEAR_DAYS[stamps.calendar] / 12
            if np.diff(months).all() and np.median(np.abs(drift)) < 4 and (found := _monthly(months)):
                return found
    found = _fixed(ticks, steps, usual, stamps)
    if found and found[0].rate == Clock("date", DAY).rate and len(ticks) > 20:
        days = found[1]
        if (weekdays(days + 1) > weekdays(days)).all():
            return Clock("weekday"), weekdays(days)
    return found


def _monthly(months: np.ndarray) -> tuple[Clock, np.ndarray] | None:
    steps = np.diff(months)
    yearly = np.median(steps) >= 11 and np.diff(months // 12).all()
    step = 12 * int(np.gcd.reduce(np.diff(months // 12))) if yearly else int(np.gcd.reduce(steps))
    return (
        (Clock("month", step, int(months[0] % step)), months // step) if (steps <= 2 * step).any() else None
    )


def _fixed(
    ticks: np.ndarray, steps: np.ndarray, usual: float, stamps: Stamps
) -> tuple[Clock, np.ndarray] | None:
    """A fixed step, allowing for jitter and gaps."""
    typical = np.median(steps[(steps >= usual) & (steps < 1.7 * usual)])
    single = steps[np.abs(steps / typical - 1) < 0.45]
    ratios = steps / single.mean()
    strides = np.rint(ratios).astype(np.int64)
    if not strides.all() or np.mean(np.abs(ratios - strides) > 0.3) > 0.05:
        return _daily(ticks, stamps)
    total = int(strides.sum())
    exact = int(ticks[-1] - ticks[0]) / total
    grains = (DAY, HOUR, MINUTE, SECOND, 1000) if stamps.unit == "date" else [10**k for k in range(9, 0, -1)]
    rounded = (round(exact / grain) * grain for grain in grains)
    step = next((size for size in rounded if abs(size - exact) * max(total, 20) < 0.5 * exact), round(exact))
    first = int(ticks[0])
    if abs((nearest := round(first / step) * step) - first) <= np.abs(single - step).max():
        first = nearest
    clock = Clock.through(stamps.unit, step, first, stamps.calendar)
    return clock, (first - clock.phase) // step + np.append(0, np.cumsum(strides))


def _daily(ticks: np.ndarray, stamps: Stamps) -> tuple[Clock, np.ndarray] | None:
    """One reading a day, at any hour."""
    steps = np.diff(ticks // DAY)
    if stamps.unit == "date" and steps.all() and np.median(steps) == 1:
        return Clock("date", DAY, 0, stamps.calendar), ticks // DAY
    return None
