"""What is normal for each variable at each time: its baseline, and the cycle in its spread."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from causaldask.io import Series
from causaldask.io.values.flags import down_columns
from causaldask.preprocessing.anomalies import remove_baseline, spikes_pulled_in
from causaldask.preprocessing.baseline import Baseline
from causaldask.preprocessing.cycles import Cycles, find_cycles
from causaldask.preprocessing.members import ensemble_mean, have_offsets, member_means, stand_alone
from causaldask.preprocessing.periods import CYCLE_KINDS, CalendarPeriods
from causaldask.preprocessing.rows import Rows, glance
from causaldask.preprocessing.steps import Steps
from causaldask.preprocessing.terms import Terms
from causaldask.preprocessing.variance import fakes_links, fit_spread, floored, magnitudes
from causaldask.stats.moments import column_means
from causaldask.wording import listed

_SEARCHED_VALUES = 1 << 20  # of further stretches, beyond the longest


@dataclass(frozen=True, eq=False)
class Normals:
    """The terms are chosen on a sample. If `refits`, each stretch then gets coefficients of its own.

    That is so for the batches of a long series, and for long members. Short members share one fit.
    The other arrays are by variable: which kinds of cycle `show` (a row for each of CYCLE_KINDS), which
    variables have a trend, which are `spared` the terms that do not show in them, which are `centred` on
    each member's mean, and which are `evened` by their `spread`.
    """

    baseline: Baseline
    spread: Baseline
    refits: bool
    periods: np.ndarray
    found: int  # how many of the periods
    show: np.ndarray
    trending: np.ndarray
    curved: np.ndarray
    spared: np.ndarray
    centred: np.ndarray
    evened: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, rows: Rows, steps: Steps) -> Normals:
        """Leaves the anomalies in place of the `values`."""
        series, width = rows.series, values.shape[1]
        calendar, none = CalendarPeriods.of(series.timing), np.zeros(width, bool)
        alone = stand_alone(series.lengths) and not steps.extrapolate
        level = Baseline(0, 1, Terms(), np.zeros((1, width)))
        normals = cls(
            level, replace(level, coefficients=np.ones((1, width))), False,
            np.array(calendar.within(max(series.lengths))), 0, np.zeros((len(CYCLE_KINDS), width), bool),
            none, none, none, none, none,
        )  # fmt: skip
        if steps.anomalies:
            refits = alone and (len(rows.lengths) > 1 or rows.lengths[0] < sum(series.lengths))
            normals = replace(normals, refits=bool(refits))._with_baseline(values, rows, steps.extrapolate)
        if len(series.lengths) == 1 or steps.extrapolate or normals.refits:
            return normals
        centred = ~none if alone else have_offsets(values, rows.lengths)
        _centre(values, rows, centred)
        return replace(normals, centred=centred)

    def _with_baseline(self, values: np.ndarray, rows: Rows, extrapolate: bool) -> Normals:
        calendar, width = CalendarPeriods.of(rows.series.timing), values.shape[1]
        start, record = self._record(values, rows)
        cycles = _find(self._side_by_side(values, rows, record), calendar, width)
        kinds = calendar.kinds(cycles.terms.frequencies)
        normals = replace(
            self,
            baseline=replace(self.baseline, terms=cycles.terms),
            periods=np.array(list(dict.fromkeys([*cycles.periods, *self.periods]))),
            found=len(cycles.periods),
            show=np.array([cycles.shows[kinds == kind].any(0) for kind in CYCLE_KINDS]),
            spared=_heaped(glance(values, rows.lengths)) | extrapolate,
        )
        if self.refits:
            normals.remove(values, rows)
            return normals
        baseline, trends = remove_baseline(
            record, start, cycles.terms, normals.spared, normals.show.any(0), extrapolate
        )
        if record is not values:
            values -= rows.evaluate(baseline)
        return replace(normals, baseline=baseline, trending=trends.shows, curved=trends.curved)

    def with_variance_cycles(self, anomalies: np.ndarray, rows: Rows) -> Normals:
        """Evens out the `anomalies` in place."""
        sizes, calendar = magnitudes(anomalies), CalendarPeriods.of(rows.series.timing)
        start, record = self._record(sizes, rows)
        known = tuple(self.periods[: self.found].tolist())
        cycles = _find(self._side_by_side(sizes, rows, record), calendar, sizes.shape[1], known)
        evened = cycles.shows.any(0)
        if evened.sum() < 2:
            return self
        spread = fit_spread(record, start, cycles.terms, evened)
        if not fakes_links(spread, len(anomalies)):
            return self
        normals = replace(self, spread=spread, evened=evened)
        normals.even_out(anomalies, rows)
        return normals

    def remove(self, values: np.ndarray, rows: Rows) -> dict[str, np.ndarray]:
        """Leave anomalies in place of the values. Returns the rows that lost each kind of term."""
        trending = self.trending * len(values)
        if self.refits:
            for start, part in rows.stretches(values):
                trending += self._refit(part, start)[1] * len(part)
        elif len(rows.starts) == 1 and self.baseline.coefficients.any():
            self.baseline.subtract(values, int(rows.starts[0]))
        elif self.baseline.coefficients.any():
            values -= rows.evaluate(self.baseline)
        _centre(values, rows, self.centred)
        cycles = dict(zip(CYCLE_KINDS, self.show * len(values), strict=True))
        return cycles | {"trend": trending, "offsets": self.centred * len(values)}

    def even_out(self, anomalies: np.ndarray, rows: Rows) -> dict[str, np.ndarray]:
        """Divide by the spread, in place."""
        if self.evened.any() and self.refits:
            for start, part in rows.stretches(anomalies):
                part /= floored(
                    fit_spread(part, start, self.spread.terms, self.evened).at(start, start + len(part))
                )
        elif self.evened.any():
            anomalies /= floored(rows.evaluate(self.spread))
        return {"variance": self.evened * len(anomalies)}

    def fixed_on(self, values: np.ndarray, rows: Rows) -> Normals:
        """With the coefficients that one stretch of values would get. It overwrites them."""
        start, baseline, spread = int(rows.starts[0]), self.baseline, self.spread
        if self.refits:
            baseline = self._refit(values, start)[0]
            spread = fit_spread(values, start, spread.terms, self.evened)
        else:
            baseline.subtract(values, start)
            coefficients = baseline.coefficients.copy()
            coefficients[0] += column_means(values) * self.centred
            baseline = replace(baseline, coefficients=coefficients)
        return replace(
            self, baseline=baseline, spread=spread, refits=False, centred=np.zeros_like(self.centred)
        )

    def restore(self, values: np.ndarray, start: int) -> None:
        """Undo `even_out` and `remove`, in place."""
        if self.refits or self.centred.any():
            raise ValueError("each span has a fit of its own: undo it with Preprocessor.fixed_on(...)")
        values *= floored(self.spread.at(start, start + len(values)))
        values += self.baseline.at(start, start + len(values))

    def describe(self, series: Series) -> list[str]:
        calendar = CalendarPeriods.of(series.timing)
        others = [period for period in self.periods[: self.found] if period not in calendar.within(2**62)]
        steps = listed(f"{period:.5g}" for period in others)
        return [f"the cycles that are not the calendar's have periods of {steps} steps"] if others else []

    def _refit(self, values: np.ndarray, start: int) -> tuple[Baseline, np.ndarray]:
        cycles = replace(self.baseline.terms, degree=0)
        baseline, trends = remove_baseline(values, start, cycles, self.spared, self.show.any(0), False)
        return baseline, trends.shows

    def _record(self, values: np.ndarray, rows: Rows) -> tuple[int, np.ndarray]:
        """The first position and the rows to fit: the longest stretch, or the mean of those that share a fit."""
        if len(rows.starts) == 1:
            return int(rows.starts[0]), values
        if self.refits:
            return max(rows.stretches(values), key=lambda stretch: len(stretch[1]))
        return int(rows.starts.min()), ensemble_mean(values, rows.positions)

    def _side_by_side(self, values: np.ndarray, rows: Rows, record: np.ndarray) -> np.ndarray:
        """A copy of the record, with as many other stretches beside it as the search can afford."""
        others = [part for _, part in rows.stretches(values) if not np.may_share_memory(part, record)]
        others = others[::-1][: _SEARCHED_VALUES // record.size * self.refits]
        padded = (
            np.pad(part, ((0, len(record) - len(part)), (0, 0)), constant_values=np.nan) for part in others
        )
        return np.hstack([record, *padded])


def _find(
    stretches: np.ndarray, calendar: CalendarPeriods, width: int, known: tuple[float, ...] = ()
) -> Cycles:
    with spikes_pulled_in(stretches, down_columns(np.fmin, stretches), down_columns(np.fmax, stretches)):
        cycles = find_cycles(stretches, calendar, known)
    return cycles._replace(shows=cycles.shows.reshape(-1, stretches.shape[1] // width, width).any(1))


def _centre(values: np.ndarray, rows: Rows, centred: np.ndarray) -> None:
    if centred.any():
        values -= member_means(values, rows.lengths) * centred


def _heaped(values: np.ndarray) -> np.ndarray:
    """Variables with a tenth of their values equal, such as dry days or counts.

    To subtract a faint curve would break those ties in the order of time.
    """
    ordered = np.sort(values[:: len(values) // 512 + 1], axis=0)
    counts = (~np.isnan(ordered)).sum(0)
    later = (np.arange(len(ordered))[:, None] + np.maximum(counts // 10, 3)).clip(max=len(ordered))
    padded = np.vstack([ordered, np.full(values.shape[1], np.nan)])
    return (np.take_along_axis(padded, later, axis=0) == ordered).any(0)
