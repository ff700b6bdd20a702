"""The frequencies at which a cycle is to be expected: the calendar's, the tides' and their harmonics."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from causaldask.io.time.clock import Clock

CYCLE_KINDS = ("annual", "daily", "weekly", "other")
FEWEST_TURNS = 1.9  # of a cycle in the record: with fewer it cannot be told from a trend
_MOST_HARMONICS = 100  # enough for each hour of the week to have its own level
_ALIASED_HARMONICS = 40  # a sharp shape's harmonics fold back if its period is no whole number of steps
# The periods in hours of the main lunar and solar tides: M2, K1, O1, N2, P1, K2, Q1, M4 and MS4.
_TIDES = np.array(
    [12.420601, 23.93447, 25.819342, 12.658348, 24.06589, 11.967235, 26.868357, 6.2103, 6.103339]
)


@dataclass(frozen=True)
class CalendarPeriods:
    """The steps in a year, a day and a week; zero for one that the time axis cannot show."""

    year: float
    day: float
    week: float

    @classmethod
    def of(cls, clock: Clock) -> CalendarPeriods:
        week = 5 / clock.step if clock.unit == "weekday" else 7 * clock.steps_per_day
        return cls(*(steps * (steps >= 2) for steps in (clock.steps_per_year, clock.steps_per_day, week)))

    def within(self, rows: int) -> list[float]:
        """Those that turn often enough in a record of `rows`."""
        return [period for period in (self.day, self.year, self.week) if 0 < period * FEWEST_TURNS <= rows]

    def tides(self) -> np.ndarray:
        frequencies = 24 / _TIDES / self.day if self.day else np.zeros(0)
        return frequencies[frequencies < 0.5]

    def sidebands(self, rows: int) -> np.ndarray:
        """Those that let the daily cycle change with the season."""
        if not self.day or rows < self.year / 2:
            return np.zeros(0)
        shifts = np.array([-1, 1, -2, 2, -3, 3]) / self.year
        return folded(np.add.outer(harmonics(self.day)[:4], shifts).ravel())

    def kinds(self, frequencies: np.ndarray) -> np.ndarray:
        """For each frequency, one of CYCLE_KINDS."""
        kinds = np.full(len(frequencies), "other", "U6")
        for kind, period in (("annual", self.year), ("weekly", self.week), ("daily", self.day)):
            if period:
                family = harmonics(period)
                family = np.r_[family, self.sidebands(round(self.year))] if kind == "daily" else family
                kinds[distance(frequencies, family) < 1e-5 / period] = kind
        return kinds


def harmonics(period: float) -> np.ndarray:
    """The frequencies of a cycle of any shape, in cycles per step."""
    count = min(int(period / 2 + 1e-9), _MOST_HARMONICS)
    whole = abs(period - round(period)) < 1e-9
    return folded(np.arange(1, (count if whole else max(count, _ALIASED_HARMONICS)) + 1) / period)


def fundamentals(
    lines: np.ndarray, power: np.ndarray, expected: list[float], calendar: CalendarPeriods, rows: int
) -> list[float]:
    """A few periods whose harmonics are the lines: the `expected` ones first, then the strongest."""
    left, periods = np.ones(len(lines), bool), []
    for period in expected:
        if (family := left & (distance(lines, harmonics(period)) < 1e-12)).any():
            periods.append(period)
            left &= ~family
    if calendar.day in periods:
        left &= calendar.kinds(lines) != "daily"
    # A line may be a harmonic of a whole period whose own line is weak.
    fractions = (Fraction(line).limit_denominator(rows // 3) for line in lines[left].tolist())
    whole = [float(f.denominator) for f, line in zip(fractions, lines[left], strict=True) if float(f) == line]
    own = 1 / lines[left]
    rounded = np.rint(own)[np.abs(1 / np.rint(own) - 1 / own) < 0.05 / rows]
    families = {
        period: distance(lines, harmonics(period)) < 0.2 / rows for period in [*whole, *rounded, *own]
    }
    while left.any():
        best = max(
            families,
            key=lambda period: power[families[period] & left].sum() + (families[period] & left).sum(),
        )
        periods.append(float(best))
        left &= ~families[best]
    return periods


def folded(frequencies: np.ndarray) -> np.ndarray:
    """As sampling shows them: from 0 to a half."""
    return np.abs(frequencies - np.rint(frequencies))


def distance(frequencies: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From each frequency to the nearest of the others."""
    return np.abs(frequencies[:, None] - others).min(axis=1, initial=np.inf)
