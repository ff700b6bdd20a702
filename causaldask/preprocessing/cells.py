"""Clean thousands of cells alike.

A cycle or trend that is too faint to find in one cell adds up over a region, and one that is removed from
some cells only leaves a false pattern. So no cell is tested: all lose the same terms.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.io.series import Series, Span
from causaldask.io.values.flags import mask_flags
from causaldask.preprocessing.baseline import FittedBaseline
from causaldask.preprocessing.cleaning import Cleaning
from causaldask.preprocessing.cycles import find_cycles
from causaldask.preprocessing.members import ensemble_mean, member_means, stand_alone
from causaldask.preprocessing.periods import CalendarPeriods, harmonics
from causaldask.preprocessing.rows import Rows
from causaldask.preprocessing.terms import TimeTerms

_HARMONICS = 6  # all that monthly values have; finer steps rarely need more than four
_YEARS_PER_DEGREE = 30  # a climate normal: slower change is a trend, and faster change is variability
_MOST_DEGREE = 3  # follows the warming since 1850


@dataclass(frozen=True, eq=False)
class CellCleaner:
    """Removes flags and `terms` from any columns on the time axis of `rows`. None leaves the level too."""

    rows: Rows
    terms: TimeTerms | None

    @classmethod
    def of(cls, series: Series, anomalies: bool, sample: np.ndarray | None = None) -> CellCleaner:
        """The calendar and the record's length give the terms.

        Cycles that are not the calendar's are sought in `sample`: some columns' values, such as a map's
        indices, with the members end to end.
        """
        rows = Rows.of(series, [Span(member, 0, length) for member, length in enumerate(series.lengths)])
        if not anomalies:
            return cls(rows, None)
        extent = int((rows.starts + rows.lengths).max() - rows.starts.min())
        length = int(rows.lengths.max()) if stand_alone(series.lengths) else extent
        calendar, years = CalendarPeriods.of(series.timing), length / (series.timing.steps_per_year or np.inf)
        periods = [period for period in calendar.within(length) if period != calendar.week]
        lines = np.array(
            [line for period in periods for line in harmonics(period)[: min(int(period / 2), _HARMONICS)]]
        )
        lines = np.r_[lines, calendar.sidebands(length)[:8]]
        if sample is not None:
            stretch = max((part for _, part in rows.stretches(sample)), key=len).astype(float)
            mask_flags(stretch, series.missing)
            found = find_cycles(stretch, calendar).terms.frequencies
            lines = np.r_[lines, found[np.abs(found[:, None] - lines).min(1, initial=1) > 1e-12]]
        # In a record too short for its annual cycle to be fitted, the trend must follow that cycle.
        degree = 1 + int(4 * years) if 0 < years < 2 and calendar.year not in periods else 0
        return cls(rows, TimeTerms(degree or min(1 + int(years / _YEARS_PER_DEGREE), _MOST_DEGREE), lines))

    def apply(self, raw: np.ndarray, summed: bool = True) -> tuple[np.ndarray, Cleaning]:
        """Anomalies by (time, column), in place if `raw` is C-ordered float64. Members are centred."""
        values, rows = np.require(raw, np.float64, ["C", "W"]), self.rows
        masking = mask_flags(values, rows.series.missing)
        if self.terms and stand_alone(rows.series.lengths):
            for start, part in rows.stretches(values):
                FittedBaseline.fit(part, start, self.terms).subtract(part, start)
        elif len(rows.lengths) > 1:
            if self.terms:
                shared = FittedBaseline.fit(
                    ensemble_mean(values, rows.positions), int(rows.starts.min()), self.terms
                )
                values -= rows.evaluate(shared)
            values -= member_means(values, rows.lengths)
        cleaning = Cleaning.of(len(values), masking)
        if self.terms:
            values[:, masking.low == masking.high] *= 0
            kinds = CalendarPeriods.of(rows.series.timing).kinds(self.terms.frequencies)
            cleaning = cleaning.adding(**dict.fromkeys([*kinds.tolist(), "trend"], len(values)))
        return values, cleaning.summed() if summed else cleaning
