"""Find the cycles of a record, dated or not, as lines in its spectrum.

Each round removes the lines found so far and looks at what is left: first for a line at any frequency,
then, with a lower bar, at the few frequencies where one is to be expected.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from causaldask.preprocessing.baseline import ROWS_PER_WAVE
from causaldask.preprocessing.lines import Lines, snapped
from causaldask.preprocessing.periods import FEWEST_TURNS, CalendarPeriods, distance, fundamentals, harmonics
from causaldask.preprocessing.resonances import is_resonance
from causaldask.preprocessing.spectra import NEIGHBOURS, Periodogram, minus_log_p
from causaldask.preprocessing.terms import TimeTerms

FALSE_CYCLE = 2e-3  # the chance that noise shows a given cycle, or one at any period, in any variable
_FALSE_HARMONIC = 0.02  # the same for a harmonic of a cycle that is there: weak ones add up
_FEWEST_FREE_TURNS = 3  # of a cycle whose period is not known beforehand
_SHUNNED_STEPS = 4  # Fourier steps around a random oscillation's summit, in which no peak is taken
# These only bound the work.
_MOST_LINES, _MOST_ROUNDS, _PEAKS_PER_ROUND, _TUNED_VALUES = 160, 16, 12, 1 << 18


class Cycles(NamedTuple):
    """The lines as `terms`, and the `periods` behind them.

    By (line, column), each line `shows` or not. A column is `free` if it has no trace of any.
    """

    terms: TimeTerms
    periods: np.ndarray
    shows: np.ndarray
    free: np.ndarray


def find_cycles(values: np.ndarray, calendar: CalendarPeriods, known: tuple[float, ...] = ()) -> Cycles:
    """In (time, column) values with NaN in gaps. `known` are periods to expect beside the calendar's."""
    rows, width = values.shape
    none = Cycles(TimeTerms(), np.zeros(0), np.zeros((0, width), bool), np.ones(width, bool))
    if rows < 2 * ROWS_PER_WAVE:
        return none
    search = _CycleSearch(rows, width, calendar, list(dict.fromkeys([*calendar.within(rows), *known])))
    first = search.start(values)
    for _ in range(_MOST_ROUNDS):
        lines, power, periods, columns, peaks = search.run(first)
        if not (random := search.resonances(lines, power, peaks)):
            break
        search = replace(search, shunned=(*search.shunned, *random))
    if lines is first:
        return none
    evidence = first.spectrum.evidence(first.spectrum.index(lines.terms.frequencies)).T
    evidence[:, columns] = minus_log_p(power, NEIGHBOURS)
    shows, count = evidence > -np.log(FALSE_CYCLE), len(evidence)
    # For noise, each line's evidence has a mean and a variance of 1.
    free = ~shows.any(0) & (evidence.sum(0) < count + 2 * count**0.5)
    return Cycles(replace(lines.terms, degree=0), np.array(periods, float), shows, free)


def _most_cyclic(spectrum: Periodogram, lines: np.ndarray) -> np.ndarray:
    """The columns on which the search goes on: of very many, those with the highest peaks."""
    highest = np.argsort(-(spectrum.power / spectrum.background * spectrum.intact).max(1))
    holders = spectrum.evidence(spectrum.index(lines)).argmax(0)
    return np.union1d(highest[: max(_TUNED_VALUES // spectrum.rows, 8)], holders)


@dataclass(frozen=True)
class _CycleSearch:
    rows: int
    width: int
    calendar: CalendarPeriods
    expected: list[float]
    shunned: tuple[float, ...] = ()  # the frequencies of random oscillations

    @property
    def known(self) -> np.ndarray:
        """The frequencies that are known exactly beforehand."""
        others = self.calendar.tides(), self.calendar.sidebands(self.rows)
        return np.concatenate([*map(harmonics, self.expected), *others])

    def start(self, values: np.ndarray) -> Lines:
        """Standardised values without their trend, which is too stiff to follow the slowest cycle."""
        terms = TimeTerms(int(np.clip(self.rows / max(self.expected, default=1) / 3, 1, 3)))
        lines = Lines.fit(values, terms)
        squares = np.einsum("ij,ij->j", lines.residuals, lines.residuals)
        squares[np.isnan(squares)] = np.nansum(lines.residuals[:, np.isnan(squares)] ** 2, axis=0)
        spread = np.sqrt(squares / self.rows)
        rounding = 1e-12 * np.nan_to_num(np.fmax.reduce(np.abs(values[:: self.rows // 8])))
        np.divide(lines.residuals, np.where(spread > rounding, spread, np.inf), out=lines.residuals)
        return lines

    def run(self, first: Lines) -> tuple[Lines, np.ndarray, list[float], np.ndarray, list[float]]:
        """The lines, their power and periods, the columns searched, and the peaks among the lines."""
        lines, columns, power = first, np.arange(self.width), np.zeros((0, self.width))
        periods, peaks = list[float](), list[float]()
        for _ in range(_MOST_ROUNDS):
            old = lines.terms.frequencies
            peaks += (new := self.peaks(lines.spectrum, old))
            new = new or self.expected_lines(lines.spectrum, old, periods)
            if not (new := new[: min(_MOST_LINES, self.rows // ROWS_PER_WAVE) - len(old)]):
                break
            if lines is first:
                columns = _most_cyclic(first.spectrum, np.array(new))
            lines, power = self.settle(first.residuals.take(columns, axis=1), lines.terms, np.r_[old, new])
            periods = fundamentals(
                lines.terms.frequencies, power.sum(1), self.expected, self.calendar, self.rows
            )
        return lines, power, periods, columns, peaks

    def resonances(self, lines: Lines, power: np.ndarray, peaks: list[float]) -> list[float]:
        """The peaks that are random oscillations. Their shoulders show only with all lines gone."""
        frequencies, drifting = lines.terms.frequencies, lines.terms.drifting
        doubtful = (distance(frequencies, np.array(peaks)) * self.rows < 1) & (
            distance(frequencies, self.known) > 0
        )
        return [
            line
            for line, own in zip(frequencies[doubtful].tolist(), power[doubtful], strict=True)
            if all(
                is_resonance(lines.spectrum, column, line, own[column], line in drifting)
                for column in np.flatnonzero(2 * own >= own.max()).tolist()
            )
        ]

    def peaks(self, spectrum: Periodogram, old: np.ndarray) -> list[float]:
        """New lines at any frequency."""
        bar, lines = np.log(self.rows * self.width / FALSE_CYCLE), list[float]()
        for column, index in spectrum.peaks(bar, _FEWEST_FREE_TURNS / self.rows)[: 8 * _PEAKS_PER_ROUND]:
            own, extent = spectrum.frequencies[[index]], spectrum.extent[column]
            steps = distance(own, np.r_[old, lines])[0] * extent
            if distance(own, np.array(self.shunned))[0] * extent < _SHUNNED_STEPS:
                continue
            if steps > 0.8 and len(lines) < _PEAKS_PER_ROUND and (line := spectrum.line_at(column, index)):
                lines.append(line)
        return lines

    def expected_lines(self, spectrum: Periodogram, old: np.ndarray, found: list[float]) -> list[float]:
        """New lines of the calendar, of the tides, and of the cycles `found`."""
        frequencies, levels = self._candidates(old, found)
        index = spectrum.index(frequencies)
        # The harmonics of a line that is false would otherwise eat the random oscillation that it came from.
        counts = spectrum.stands_alone(index) | (distance(frequencies, self.known) == 0)
        margin = (spectrum.evidence(index) * counts).max(0) - np.log(self.width / levels)
        lines = list[float]()
        for at in np.argsort(-margin)[: (margin > 0).sum()]:
            if distance(frequencies[[at]], np.r_[old, lines])[0] * self.rows > 0.45:
                lines.append(frequencies[at])
        return lines

    def settle(
        self, values: np.ndarray, last: TimeTerms, frequencies: np.ndarray
    ) -> tuple[Lines, np.ndarray]:
        """Fit and tune the lines together. Returns their power too, by (line, column), relative to noise."""
        leading = np.array([line for period in self.expected for line in harmonics(period)[:3]])
        lines = Lines.fit(values, TimeTerms(last.degree, frequencies))
        for _ in range(2):  # a strong line's own leakage passes for noise until it is tuned
            noise, before = lines.spectrum.noise(lines.terms.frequencies), lines
            tuned, errors = lines.tuned(noise)
            if (np.abs(tuned - lines.terms.frequencies) > 4 * errors).any():
                lines = lines.moved(tuned)
                tuned, errors = lines.tuned(noise)
            lines = lines.moved(snapped(tuned, errors, leading, self.known, self.rows))
            if (np.abs(lines.terms.frequencies - before.terms.frequencies) <= 4 * errors).all():
                break
        frequencies = lines.terms.frequencies
        power, drift = lines.power(lines.spectrum.noise(frequencies))
        drifting = minus_log_p(drift, NEIGHBOURS).max(1) > np.log(self.width / FALSE_CYCLE)
        if drifting.any():
            lines = Lines.fit(values, TimeTerms(last.degree, frequencies, frequencies[drifting]))
        return lines, power

    def _candidates(self, old: np.ndarray, found: list[float]) -> tuple[np.ndarray, np.ndarray]:
        """Frequencies at which to expect a line, and the level at which each is tested."""
        tides = self.calendar.tides()
        tidal = (distance(tides, old) == 0).any()
        families = [
            (tides, np.full(len(tides), _FALSE_HARMONIC if tidal else FALSE_CYCLE / (len(tides) or 1)))
        ]
        for period in dict.fromkeys([*self.expected, *found]):
            order = np.arange(1, len(lines := harmonics(period)) + 1)
            # Until a cycle is found, the levels of its harmonics add up to one level.
            levels = _FALSE_HARMONIC / order if period in found else FALSE_CYCLE / order / (order + 1)
            families.append((lines, levels))
        if self.calendar.day in found:
            sidebands = self.calendar.sidebands(self.rows)
            families.append((sidebands, np.full(len(sidebands), FALSE_CYCLE)))
        frequencies, levels = map(np.concatenate, zip(*families, strict=True))
        fast = frequencies * self.rows >= FEWEST_TURNS
        return frequencies[fast], levels[fast]
