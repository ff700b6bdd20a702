"""What is normal for each variable at each time, and its removal from a series with any members."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from causaldask.io.time.calendars import DAY
from causaldask.io.time.clock import Clock
from causaldask.preprocessing.anomalies import remove_baseline
from causaldask.preprocessing.baseline import FittedBaseline
from causaldask.preprocessing.holidays import find_holidays
from causaldask.preprocessing.members import have_offsets, member_means, stand_alone
from causaldask.preprocessing.month_days import CLASSES, find_month_days, month_day
from causaldask.preprocessing.periods import CYCLE_KINDS, CalendarPeriods
from causaldask.preprocessing.records import cycles_of, record_of
from causaldask.preprocessing.rows import Rows, glance
from causaldask.preprocessing.shifts import LevelShifts
from causaldask.preprocessing.steps import Steps
from causaldask.preprocessing.terms import TimeTerms
from causaldask.stats.moments import column_means
from causaldask.wording import listed, remark


@dataclass(frozen=True, eq=False)
class Normals:
    """The terms of the `baseline` are chosen on a sample.

    refits: each stretch gets coefficients of its own, as long members and the batches of a long series do.
    periods: in steps, of the cycles that were found.
    holidays: in days since 1970. month_days: by (day of the month, variable), the days left out too.
    show: by (kind of cycle, variable), where each of CYCLE_KINDS shows.

    The rest say which variables are `trending`, and `curved`; which are `spared` the terms that do not show
    in them; which are `cyclic`, and so lose the cycles; which are `centred` on each member's mean; and
    which `rest` on holidays.
    """

    baseline: FittedBaseline
    refits: bool
    periods: np.ndarray
    holidays: np.ndarray
    month_days: np.ndarray
    show: np.ndarray
    trending: np.ndarray
    curved: np.ndarray
    spared: np.ndarray
    cyclic: np.ndarray
    centred: np.ndarray
    rest: np.ndarray
    shifts: LevelShifts

    @classmethod
    def none(cls, width: int) -> Normals:
        level, no = FittedBaseline(0, 1, TimeTerms(), np.zeros((1, width))), np.zeros(width, bool)
        days, show = np.zeros((CLASSES, width), bool), np.zeros((len(CYCLE_KINDS), width), bool)
        return cls(
            level,
            False,
            np.zeros(0),
            np.zeros(0, np.int64),
            days,
            show,
            no,
            no,
            no,
            no,
            no,
            no,
            LevelShifts.none(width),
        )

    @classmethod
    def fit(cls, values: np.ndarray, rows: Rows, steps: Steps) -> Normals:
        """Leaves the anomalies in place of the `values`."""
        lengths, normals = rows.series.lengths, cls.none(values.shape[1])
        alone = stand_alone(lengths) and not steps.extrapolate
        if steps.anomalies:
            normals = replace(normals, refits=bool(alone and rows.lengths[0] < sum(lengths)))
            normals = normals._with_cycles(values, rows, steps)
            if not normals.refits:
                start, record = record_of(values, rows, separate=False)
                normals = normals._fitted_to(record.copy(), start, rows.series.timing, steps.extrapolate)
            normals.remove(values, rows)
        if len(lengths) == 1 or steps.extrapolate or normals.refits:
            return normals
        centred = np.ones(values.shape[1], bool) if alone else have_offsets(values, rows.lengths)
        values -= member_means(values, rows.lengths) * centred
        return replace(normals, centred=centred)

    def remove(self, values: np.ndarray, rows: Rows) -> dict[str, np.ndarray]:
        """Leave anomalies in place of the values. Returns, by kind of cleaning, the rows that it touched."""
        clock, trending, holidays = rows.series.timing, self.trending * len(values), 0
        special = _blank_month_days(values, rows, self.month_days)
        if self.refits:
            for start, part in rows.stretches(values):
                own = self._fitted_to(part, start, clock)
                trending += own.trending * len(part)
                holidays += (
                    own._blank_holidays(part, np.arange(start, start + len(part)), clock)
                    if len(own.holidays)
                    else 0
                )
        elif self.baseline.coefficients.any():
            if len(rows.starts) == 1:
                self.baseline.subtract(values, int(rows.starts[0]))
            else:
                values -= rows.evaluate(self.baseline)
            if len(self.shifts.positions):
                values -= self.shifts.at(rows.positions)
            holidays += self._blank_holidays(values, rows.positions, clock) if len(self.holidays) else 0
        if self.centred.any():
            values -= member_means(values, rows.lengths) * self.centred
        counts = {
            "trend": trending,
            "offsets": self.centred * len(values),
            "holidays": self.rest * holidays + special,
        }
        return counts | dict(zip(CYCLE_KINDS, self.show * len(values), strict=True))

    def fixed_on(self, values: np.ndarray, rows: Rows) -> Normals:
        """With the coefficients that one stretch gets. Leaves the anomalies in place of the `values`."""
        start = int(rows.starts[0])
        _blank_month_days(values, rows, self.month_days)
        if self.refits:
            return self._fitted_to(values, start, rows.series.timing)
        self.baseline.subtract(values, start)
        values -= self.shifts.at(rows.positions)
        coefficients, offsets = self.baseline.coefficients.copy(), column_means(values) * self.centred
        coefficients[0] += offsets
        values -= offsets
        baseline = replace(self.baseline, coefficients=coefficients)
        return replace(self, baseline=baseline, centred=np.zeros_like(self.centred))

    def at(self, start: int, stop: int) -> np.ndarray:
        if self.refits or self.centred.any():
            raise ValueError("each span has a fit of its own: use Preprocessor.fixed_on first")
        return self.baseline.at(start, stop) + self.shifts.at(np.arange(start, stop))

    def describe(self, clock: Clock) -> list[str]:
        calendar = CalendarPeriods.of(clock)
        others = [f"{p:.5g}" for p in self.periods if p not in (calendar.year, calendar.day, calendar.week)]
        lines = [f"periods of the cycles that are not the calendar's, in steps: {listed(others)}"] * bool(
            others
        )
        if degree := self.baseline.terms.degree:
            trend = "a straight line" if degree == 1 else f"a trend of degree {degree}"
            lines.append(f"{trend} was removed from the variables alike, also where it does not show")
        return lines

    def _with_cycles(self, values: np.ndarray, rows: Rows, steps: Steps) -> Normals:
        clock = rows.series.timing
        has_days, month_days = (
            steps.spikes and not steps.extrapolate and clock.steps_per_day >= 1,
            self.month_days,
        )
        if has_days:
            start, record = record_of(values, rows, self.refits)
            month_days = find_month_days(record, start, clock)
            _blank_month_days(values, rows, month_days)
        cycles = cycles_of(values, rows, self.refits)
        kinds = CalendarPeriods.of(clock).kinds(cycles.terms.frequencies)
        show = np.array([cycles.shows[kinds == kind].any(0) for kind in CYCLE_KINDS])
        spared = _heaped(glance(values, rows.lengths)) | steps.extrapolate
        return replace(
            self,
            baseline=FittedBaseline(0, 1, cycles.terms, np.zeros((cycles.terms.size, values.shape[1]))),
            periods=cycles.periods,
            month_days=month_days,
            show=show,
            spared=spared,
            # A wave fitted to noise would stamp its phase on a series that has little noise. But what a
            # sample lacks, another stretch may have.
            cyclic=np.where(spared, show.any(0), ~cycles.free | self.refits),
            rest=show[CYCLE_KINDS.index("weekly")] & has_days,
        )

    def _fitted_to(self, values: np.ndarray, start: int, clock: Clock, extrapolate: bool = False) -> Normals:
        """Leaves the anomalies in place of the `values`."""
        plan = (
            start,
            self.baseline.terms,
            self.spared,
            self.cyclic,
            clock.steps_per_year,
            extrapolate,
        )
        recorded = values.copy() if self.rest.any() else values
        (baseline, trends), fitted = remove_baseline(values, *plan), self
        if self.rest.any():
            positions = np.arange(start, start + len(values))
            normal = baseline.take(self.rest).at(start, start + len(values))
            fitted = replace(
                self, holidays=find_holidays(clock.dates(positions) // DAY, values[:, self.rest], normal)
            )
            if len(fitted.holidays):  # they have pulled down the weekdays on which they fall
                values[:] = recorded
                fitted._blank_holidays(values, positions, clock)
                baseline, trends = remove_baseline(values, *plan)
        shifts = self.shifts if extrapolate else LevelShifts.fit(values, start, baseline.terms, self.spared)
        if len(shifts.positions):  # they have bent the trend
            values += baseline.at(start, start + len(values)) - shifts.at(start + np.arange(len(values)))
            baseline, trends = remove_baseline(values, *plan)
            for position in shifts.positions.tolist():
                remark(f"removed a sudden change of level that variables share, at {clock.label(position)}")
        return replace(
            fitted,
            baseline=baseline,
            shifts=shifts,
            refits=False,
            trending=trends.shows,
            curved=trends.curved,
        )

    def _blank_holidays(self, values: np.ndarray, positions: np.ndarray, clock: Clock) -> int:
        on_holiday = np.isin(clock.dates(positions) // DAY, self.holidays)
        values[np.ix_(on_holiday, self.rest)] = np.nan
        return int(on_holiday.sum())


def _blank_month_days(values: np.ndarray, rows: Rows, month_days: np.ndarray) -> np.ndarray | int:
    if not month_days.any():
        return 0
    chosen = month_days[month_day(rows.series.timing, rows.positions)]
    values[chosen] = np.nan
    return chosen.sum(0)


def _heaped(values: np.ndarray) -> np.ndarray:
    """Variables with a tenth of their values equal, such as dry days or counts.

    To subtract a faint curve would break those ties in the order of time.
    """
    ordered = np.sort(values[:: len(values) // 512 + 1], axis=0)
    counts = (~np.isnan(ordered)).sum(0)
    later = (np.arange(len(ordered))[:, None] + np.maximum(counts // 10, 3)).clip(max=len(ordered))
    padded = np.vstack([ordered, np.full(values.shape[1], np.nan)])
    return (np.take_along_axis(padded, later, axis=0) == ordered).any(0)
