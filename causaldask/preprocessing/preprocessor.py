"""The fitted preprocessor: from raw values to those that a study analyses, and back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from causaldask.io.series import Series, Span
from causaldask.io.values.flags import down_columns
from causaldask.preprocessing.cleaning import Cleaning, without_flags
from causaldask.preprocessing.conditions import Condition, check_names
from causaldask.preprocessing.logarithms import Logarithms
from causaldask.preprocessing.normals import Normals
from causaldask.preprocessing.periods import CalendarPeriods
from causaldask.preprocessing.records import record_of
from causaldask.preprocessing.rows import Rows, apart, glance, joined
from causaldask.preprocessing.running_means import RunningMeans
from causaldask.preprocessing.scaler import Scaler
from causaldask.preprocessing.steps import Steps
from causaldask.preprocessing.times import by_time, is_condition
from causaldask.preprocessing.variance import VarianceCycles
from causaldask.wording import listed

__all__ = ["Clean", "Preprocessor", "Steps", "preprocess"]

_ROUNDING = 1e-9  # of a variable's range: all that is left of a pure cycle or trend


@dataclass(frozen=True)
class Clean:
    """`values` by (time, variable) with NaN in gaps, and where an effect is `sampled` (None: all rows)."""

    values: np.ndarray
    sampled: np.ndarray | None
    cleaning: Cleaning


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """All that was learnt from a sample of a series, as arrays that a run store can keep.

    periods: in steps, of the cycles that were found, then of the calendar's others that fit the record.
    on_anomalies: for each comparison in `where`, whether its names mean anomalies. `reading` words that.
    """

    steps: Steps
    logarithms: Logarithms
    normals: Normals
    running_means: RunningMeans
    variance: VarianceCycles
    scaler: Scaler
    periods: np.ndarray
    on_anomalies: np.ndarray
    reading: str = ""

    @classmethod
    def fit(
        cls, series: Series, spans: Sequence[Span], raws: Sequence[np.ndarray], steps: Steps
    ) -> Preprocessor:
        """From the raw values of some spans, in order: an array each, or one for all. They stay intact."""
        check_names(steps.where, series.names)
        rows, width = Rows.of(series, spans), len(series.names)
        values, conditional = without_flags(series, np.concatenate(raws))[0], is_condition(steps.where)
        recorded = values.copy() if conditional else values
        logarithms, means, variance = (
            Logarithms.none(width),
            RunningMeans.none(width),
            VarianceCycles.none(width),
        )
        if steps.logarithms:
            logarithms = Logarithms.fit(values, rows.lengths)
            logarithms.apply(values)
        seen = glance(values, rows.lengths)
        floor = _ROUNDING * np.nan_to_num(down_columns(np.fmax, seen) - down_columns(np.fmin, seen))
        normals = Normals.fit(values, rows, steps)
        anomalies = values.copy() if conditional else values
        if steps.running_means and steps.anomalies:
            record = record_of(values, rows, separate=True)[1]
            varies = down_columns(np.fmax, np.abs(record)) > floor  # rounding has a spectrum of its own
            means = RunningMeans.fit(record * varies, normals.baseline.terms.frequencies)
            means.undo(values, rows)
        if steps.variance_cycles and steps.anomalies:
            variance = VarianceCycles.fit(values, rows, normals.refits, normals.periods)
            variance.even_out(values, rows)
        scaler = Scaler.fit(glance(values, rows.lengths), floor, steps.spikes)
        calendar = CalendarPeriods.of(series.timing).within(max(series.lengths))
        periods = np.array(list(dict.fromkeys([*normals.periods, *calendar])), float)
        fitted = cls(steps, logarithms, normals, means, variance, scaler, periods, np.zeros(0, bool))
        if not conditional:
            return fitted
        condition = fitted._condition(series, recorded, anomalies)
        on_anomalies = condition.choose_readings()
        return replace(fitted, on_anomalies=on_anomalies, reading=condition.describe(on_anomalies))

    @property
    def scale(self) -> np.ndarray:
        """Units of the data, or of their logarithm, per unit of the clean values."""
        spread = self.scaler.spread
        return spread if self.steps.standardise else np.where(np.isinf(spread), np.inf, 1)

    @property
    def autocorrelation(self) -> np.ndarray:
        """Of the clean values, at lag 1."""
        return self.scaler.autocorrelation

    @property
    def curved(self) -> np.ndarray:
        """Which variables have a trend that bends."""
        return self.normals.curved

    def apply(self, series: Series, span: Span, raw: np.ndarray) -> Clean:
        """May overwrite `raw`."""
        return self.apply_all(series, [span], [raw], 0)

    def apply_all(self, series: Series, spans: Sequence[Span], raws: Sequence[np.ndarray], gap: int) -> Clean:
        """Several spans end to end, `gap` empty rows apart so that no lag reaches from one to the next."""
        rows, sampled = Rows.of(series, spans), by_time(series, spans, self.steps.where)
        values, cleaning = without_flags(series, joined(raws))
        recorded = values.copy() if is_condition(self.steps.where) else values
        self.logarithms.apply(values)
        cleaning = cleaning.adding(**self.normals.remove(values, rows))
        if is_condition(self.steps.where):
            holds = self._condition(series, recorded, values).holds(self.on_anomalies)
            sampled = holds if sampled is None else holds & sampled
        self.running_means.undo(values, rows)
        self.variance.even_out(values, rows)
        cleaning = cleaning.adding(variance=self.variance.evened * len(values))
        if self.steps.spikes:
            cleaning = cleaning.adding(spikes=self.scaler.drop_spikes(values))
        if self.steps.standardise:
            self.scaler.standardise(values)
        else:
            values[:, np.isinf(self.scale)] *= 0
        lengths = np.array([span.stop - span.start for span in spans])
        if sampled is not None:
            cleaning = cleaning.adding(unselected=int((~sampled).sum()))
            sampled = apart(sampled, lengths, gap)
        return Clean(apart(values, lengths, gap), sampled, cleaning)

    def anomalies(self, series: Series, spans: Sequence[Span], raws: Sequence[np.ndarray]) -> np.ndarray:
        """The departures from the normal values in the data's own units, end to end."""
        recorded = without_flags(series, joined(raws))[0]
        values = recorded.copy()
        self.logarithms.apply(values)
        self.normals.remove(values, rows := Rows.of(series, spans))
        self.running_means.undo(values, rows)
        for variable in np.flatnonzero(self.logarithms.side).tolist():
            values[:, variable] = self._in_units(variable, recorded[:, variable], values[:, variable])
        return values

    def fixed_on(self, series: Series, span: Span, raw: np.ndarray) -> Preprocessor:
        """One that holds the fit of this span, so that it can be undone there."""
        values = without_flags(series, raw.copy())[0]
        self.logarithms.apply(values)
        rows = Rows.of(series, [span])
        normals = self.normals.fixed_on(values, rows)
        self.running_means.undo(values, rows)
        return replace(self, normals=normals, variance=self.variance.fixed_on(values, int(rows.starts[0])))

    def undo(self, series: Series, span: Span, values: np.ndarray) -> np.ndarray:
        """Clean values in the data's units, as a new array. The span may lie beyond the record.

        A preprocessor that refits itself on each span must be `fixed_on` one first. A running mean that
        was undone is not taken again.
        """
        values = values * np.nan_to_num(self.scale, posinf=0) + self.scaler.centre * self.steps.standardise
        start = series.members[span.member].first + span.start
        values = values * self.variance.at(start, start + len(values)) + self.normals.at(
            start, start + len(values)
        )
        self.logarithms.undo(values)
        return values

    def expected(self, series: Series, span: Span) -> np.ndarray:
        """The normal values, in the data's units."""
        return self.undo(series, span, np.zeros((span.stop - span.start, len(self.scale))))

    def account(self, series: Series, cleaning: Cleaning) -> list[str]:
        """What was done, from the record of all rows. Raises InputError if `where` selected none."""
        lines = [*cleaning.describe(series.names), *self.normals.describe(series.timing)]
        lines += self.running_means.describe(series.names)
        if skewed := [series.names[v] for v in np.flatnonzero(self.logarithms.side)]:
            lines.append(f"put {listed(skewed)} on a logarithmic scale")
        return lines + cleaning.describe_selection(self.steps.where, series.season is not None, self.reading)

    def _condition(self, series: Series, recorded: np.ndarray, anomalies: np.ndarray) -> Condition:
        def anomaly(variable: int) -> np.ndarray:
            mean = 0 if self.steps.anomalies else self.scaler.centre[variable]
            return self._in_units(variable, recorded[:, variable], anomalies[:, variable] - mean)

        return Condition(self.steps.where, series.names, lambda variable: recorded[:, variable], anomaly)

    def _in_units(self, variable: int, recorded: np.ndarray, anomalies: np.ndarray) -> np.ndarray:
        if not self.logarithms.side[variable]:
            return anomalies
        return recorded - self.logarithms.backward(
            variable, self.logarithms.forward(variable, recorded) - anomalies
        )


def preprocess(series: Series, steps: Steps, gap: int = 0) -> tuple[Preprocessor, Clean]:
    """Read, fit and clean a whole series in this process. Its members lie `gap` empty rows apart."""
    spans = [Span(member, 0, length) for member, length in enumerate(series.lengths)]
    raws = [series.read(span) for span in spans]
    fitted = Preprocessor.fit(series, spans, raws, steps)
    return fitted, fitted.apply_all(series, spans, raws, gap)
