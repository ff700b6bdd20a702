"""When a link holds, in words."""

from __future__ import annotations

import calendar
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from causaldask.ensemble.conclusion import Period
from causaldask.ensemble.default.audit import Audit
from causaldask.io.time.clock import Clock
from causaldask.learners.pooled.sample import Sample
from causaldask.learners.pooled.stretch import BETWEEN
from causaldask.learners.pooled.terms import CURVES, LINEAR
from causaldask.wording import listed

HOLDS = 1 / 3  # a link holds where its coefficient is at least this share of its largest
_HOUR = 3_600_000_000  # microseconds


@dataclass(frozen=True)
class Calendar:
    """The steps in a year and in a day, zero if unknown; and the month and hour, from 0, of each step."""

    year: float
    day: float
    months: np.ndarray
    hours: np.ndarray

    @classmethod
    def of(cls, clock: Clock, time: np.ndarray) -> Calendar:
        time, nothing = np.where(time == BETWEEN, time.max(), time), np.zeros(len(time), np.int8)
        months = (clock.months(time) % 12).astype(np.int8) if clock.dated else nothing
        hours = (clock.dates(time) // _HOUR % 24).astype(np.int8) if clock.steps_per_day > 1 else nothing
        return cls(clock.steps_per_year * clock.dated, clock.steps_per_day, months, hours)


def when_it_holds(
    sample: Sample, dates: Calendar, periods: Sequence[Period], audit: Audit, cause: int
) -> tuple[str, bool]:
    """For a link that varies: the times at which it is positive and negative, and whether it is only one."""
    terms, chosen = sample.terms, sample.stretch.partition >= 0
    own, time = terms.causes[audit.columns, 0] == cause, sample.stretch.time[chosen]
    shapes, slopes = terms.rows[audit.columns[own], 2], audit.slopes[own]
    waves = [(shape - CURVES, slope) for shape, slope in zip(shapes, slopes, strict=True) if shape >= CURVES]
    coefficient = slopes[shapes == LINEAR].sum() + sum(
        slope * terms.wave(wave, time) for wave, slope in waves
    )
    period = terms.waves[max(waves, key=lambda wave: abs(wave[1]))[0], 0]
    spell: Callable[[np.ndarray], str]
    if period == dates.year:
        groups, spell = dates.months[chosen], lambda held: _around(held, calendar.month_abbr[1:])
    elif period == dates.day:
        groups, spell = (
            dates.hours[chosen],
            lambda held: _around(held, [f"{hour:02}:00" for hour in range(24)]),
        )
    elif period < np.ptp(time) / 2:
        steps = [f"{step + 1}" for step in range(int(np.ceil(period)))]
        groups = ((time - time[0]) % period).astype(int)
        spell = lambda held: f"steps {_around(held, steps)} of a cycle of {period:.4g}"  # noqa: E731
    else:
        groups, spell = sample.stretch.partition[chosen], lambda held: in_periods(periods, held)
    means = np.bincount(groups, coefficient) / np.bincount(groups).clip(1)
    signs = {
        word: sign * means > HOLDS * np.abs(means).max() for word, sign in (("positive", 1), ("negative", -1))
    }
    parts = [f"{word} in {spell(held)}" for word, held in signs.items() if held.any()]
    return "; ".join(parts), len(parts) == 1


def in_periods(periods: Sequence[Period], held: np.ndarray) -> str:
    return listed(f"{periods[start][0]} to {periods[stop - 1][1]}" for start, stop in _runs(held))


def _around(held: np.ndarray, names: Sequence[str]) -> str:
    """Runs of a cycle, which may go on past its end."""
    held = np.pad(held, (0, len(names) - len(held)))
    first = int(np.argmin(held))
    ends = [
        (names[(start + first) % len(names)], names[(stop - 1 + first) % len(names)])
        for start, stop in _runs(np.roll(held, -first))
    ]
    return listed(start if start == stop else f"{start}-{stop}" for start, stop in ends)


def _runs(held: np.ndarray) -> list[list[int]]:
    return np.flatnonzero(np.diff(held, prepend=False, append=False)).reshape(-1, 2).tolist()
