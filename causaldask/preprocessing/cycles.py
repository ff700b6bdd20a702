"""Find the cycles of a record, dated or not, as lines in its spectrum.

Each round removes the lines found so far and looks at what is left: first for a line at any frequency,
then, with a lower bar, at the few frequencies where one is to be expected.
"""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from causaldask.preprocessing.baseline import ROWS_PER_WAVE, Baseline
from causaldask.preprocessing.periods import FEWEST_TURNS, CalendarPeriods, distance, harmonics
from causaldask.preprocessing.spectra import Spectrum, minus_log_p
from causaldask.preprocessing.terms import Terms, project_waves, scaled_time

FALSE_CYCLE = 2e-3  # the chance that noise shows a given cycle, or one at any period, in any variable
_FALSE_HARMONIC = 0.02  # the same for each harmonic of a cycle that is there: weak ones add up
_FEWEST_FREE_TURNS = 3  # of a cycle whose period is not known beforehand
# These bound the work.
_MOST_LINES, _MOST_ROUNDS, _PEAKS_PER_ROUND, _SEARCHED_VALUES = 160, 16, 12, 1 << 19


class Cycles(NamedTuple):
    """The lines as `terms`; by (line, column) where each `shows`; and the `periods` behind them."""

    terms: Terms
    shows: np.ndarray
    periods: np.ndarray


def find_cycles(values: np.ndarray, calendar: CalendarPeriods, known: tuple[float, ...] = ()) -> Cycles:
    """In (time, column) values with NaN in gaps. `known` are periods to expect beside the calendar's."""
    rows, width = values.shape
    none = Cycles(Terms(), np.zeros((0, width), bool), np.zeros(0))
    if rows < 2 * ROWS_PER_WAVE:
        return none
    search = _Search(values, calendar, known)
    first = spectrum = Spectrum(search.residuals, search.terms.frequencies, search.terms.degree)
    for _ in range(_MOST_ROUNDS):
        new = search.new_peaks(spectrum)
        new = new if len(new) else search.new_expected(spectrum)
        if not len(new):
            break
        spectrum = search.add(new, spectrum)
    lines = search.terms.frequencies
    if not len(lines):
        return none
    shows = -np.log(FALSE_CYCLE) < first.evidence(first.index(lines)).T
    shows[:, search.columns] |= search.strength > -np.log(FALSE_CYCLE)
    return Cycles(Terms(0, lines, search.terms.drifting), shows, np.array(search.periods()))


class _Search:
    """The lines found so far, and the residuals that they leave."""

    def __init__(self, values: np.ndarray, calendar: CalendarPeriods, known: tuple[float, ...]) -> None:
        self.rows, self.width = values.shape
        self.calendar, self.expected = calendar, [*calendar.within(self.rows), *known]
        # A polynomial keeps a trend out of the lines, but must be too stiff to follow the slowest cycle.
        self.terms = Terms(int(np.clip(self.rows / max(self.expected, default=1) / 3, 1, 3)))
        residuals = np.array(values, order="C")
        Baseline.fit(residuals, 0, self.terms).subtract(residuals, 0)
        known_values = np.nan_to_num(residuals)
        spread = np.sqrt(np.einsum("ij,ij->j", known_values, known_values) / self.rows)
        residuals /= np.where(
            spread > 1e-12 * np.fmax.reduce(np.abs(values[:: self.rows // 8])), spread, np.inf
        )
        self.values = self.residuals = residuals
        self.columns, self.strength = np.arange(self.width), np.zeros((0, self.width))

    def new_peaks(self, spectrum: Spectrum) -> np.ndarray:
        bar, lines = np.log(self.rows * self.width / FALSE_CYCLE), list[float]()
        tried = self.terms.frequencies
        for column, index in spectrum.peaks(bar, _FEWEST_FREE_TURNS / self.rows)[: 8 * _PEAKS_PER_ROUND]:
            near = distance(spectrum.frequencies[[index]], tried)[0] * spectrum.extent[column] < 0.8
            if not near and len(lines) < _PEAKS_PER_ROUND and (line := spectrum.line_at(column, index)):
                lines.append(line)
                tried = np.append(tried, line)
        return self._room_for(np.array(lines))

    def new_expected(self, spectrum: Spectrum) -> np.ndarray:
        frequencies, levels = self._candidates()
        evidence = spectrum.evidence(spectrum.index(frequencies)).max(0, initial=0)
        passed = np.flatnonzero(evidence > np.log(self.width / levels))
        # Of candidates that the record cannot tell apart, the one that was more to be expected is taken.
        lines = self.terms.frequencies
        for frequency in frequencies[passed[np.argsort(-evidence[passed] - np.log(levels[passed]))], None]:
            lines = np.r_[lines, frequency] if distance(frequency, lines)[0] * self.rows > 0.45 else lines
        return self._room_for(lines[len(self.terms.frequencies) :])

    def add(self, new: np.ndarray, spectrum: Spectrum) -> Spectrum:
        """Fit the new lines with the old, tune all their frequencies, and return the spectrum that is left."""
        if len(self.columns) > (most := max(_SEARCHED_VALUES // self.rows, 16)):
            order = np.argsort(-(spectrum.power / spectrum.background).max(1))
            self.columns = np.union1d(order[:most], spectrum.evidence(spectrum.index(new)).argmax(0))
            self.values, most = self.values.take(self.columns, axis=1), self.width
        lines = np.r_[self.terms.frequencies, new]
        amplitudes = self._fit(Terms(self.terms.degree, lines))
        present = ~np.isnan(self.values)
        counts = np.maximum(present.sum(0), 1)
        time = scaled_time(0, self.rows, self.rows)[:, None]
        time = (time - time.T @ present / counts) * present
        spread = np.maximum((time**2).sum(0), 1e-30)
        for last in (False, False, False, True):
            spectrum = Spectrum(self.residuals, lines, self.terms.degree)
            # Below single precision, what is left of a pure cycle is not noise.
            noise = np.maximum(spectrum.noise(lines), 1e-24)
            cos, sin = np.split(
                project_waves(lines, np.nan_to_num(self.residuals) * time).reshape(len(lines), 2, -1), 2, 1
            )
            slopes = (cos - 1j * sin)[:, 0]
            # One step of Gauss and Newton on each frequency, with columns weighted by their precision.
            precision = (np.abs(amplitudes) ** 2 * spread / 2 / noise).sum(1) + 1e-30
            step = ((slopes * amplitudes.conj()).imag / noise).sum(1) / precision / (np.pi * self.rows)
            error = precision**-0.5 / (np.pi * self.rows)
            tuned = self._snapped(lines + step.clip(-0.3 / self.rows, 0.3 / self.rows), error, lines)
            exact = (tuned == lines) | ((np.abs(tuned - lines) < error / 2) & (tuned == lines + step))
            if last or exact.all():
                break
            lines = tuned
            amplitudes = self._fit(Terms(self.terms.degree, lines))
        self.strength = minus_log_p(np.abs(amplitudes) ** 2 * counts / 4 / noise, 30)
        drifts = minus_log_p(np.abs(slopes) ** 2 / spread / noise, 30).max(1) > np.log(
            self.width / FALSE_CYCLE
        )
        if not drifts.any():
            return spectrum
        self._fit(Terms(self.terms.degree, lines, lines[drifts]))
        return Spectrum(self.residuals, lines, self.terms.degree)

    def periods(self) -> list[float]:
        """The fewest periods whose harmonics are the lines."""
        lines, periods = self.terms.frequencies, list[float]()
        daily = self.calendar.kinds(lines) == "daily"
        lines = lines[~daily | (distance(lines, harmonics(self.calendar.day or 2)) < 1e-12)]
        whole = [Fraction(line).limit_denominator(self.rows // 2) for line in lines.tolist()]
        own = [
            f.denominator if abs(f - line) < 1e-14 else 1 / line for f, line in zip(whole, lines, strict=True)
        ]
        strong = self.strength.max(1, initial=0)[np.isin(self.terms.frequencies, lines)]
        for period in [*self.expected, *(own[i] for i in np.argsort(-strong))]:
            family = harmonics(period)
            if (
                explained := distance(lines, family) < (1e-12 if period in self.expected else 0.2 / self.rows)
            ).any():
                periods.append(float(period))
                lines = lines[~explained]
        return periods

    def _fit(self, terms: Terms) -> np.ndarray:
        """Returns the complex amplitudes, by (line, column)."""
        baseline, self.terms = Baseline.fit(self.values, 0, terms), terms
        self.residuals = self.values.copy()
        baseline.subtract(self.residuals, 0)
        waves = terms.split(baseline.coefficients)[1]
        return waves[0::2] - 1j * waves[1::2]

    def _candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """Frequencies at which to expect a line, and the level at which each is tested."""
        found, families = self.periods(), []
        for period in dict.fromkeys([*self.expected, *found]):
            order = np.arange(1, len(lines := harmonics(period)) + 1)
            # The levels of a family add up to that of the whole cycle.
            families.append(
                (
                    lines,
                    _FALSE_HARMONIC / order**0.5 if period in found else FALSE_CYCLE / order / (order + 1),
                )
            )
        tides = self.calendar.tides()
        tidal = (distance(tides, self.terms.frequencies) < 1e-12).any()
        families.append(
            (tides, np.full(len(tides), _FALSE_HARMONIC if tidal else FALSE_CYCLE / max(len(tides), 1)))
        )
        if self.calendar.day in found:
            sidebands = self.calendar.sidebands(self.rows)
            families.append((sidebands, np.full(len(sidebands), FALSE_CYCLE)))
        frequencies, levels = map(np.concatenate, zip(*families, strict=True))
        fast = frequencies * self.rows >= FEWEST_TURNS
        return frequencies[fast], levels[fast]

    def _snapped(self, lines: np.ndarray, errors: np.ndarray, before: np.ndarray) -> np.ndarray:
        """Move each line to an expected frequency, or to one with a whole period, if within its error."""
        leading = np.array([line for period in self.expected for line in harmonics(period)[:3]])
        exact = np.concatenate(
            [*map(harmonics, self.expected), self.calendar.tides(), self.calendar.sidebands(self.rows)]
        )
        snapped = lines.clip(max=0.5)
        for at, (line, error) in enumerate(zip(lines.tolist(), (4 * errors).tolist(), strict=True)):
            # So few fractions have a denominator this small that one lies within reach by chance 3 times in 100.
            fraction = Fraction(line).limit_denominator(
                int(np.clip((0.05 / error) ** 0.5, 2, self.rows // 3))
            )
            if error * self.rows > 0.3:  # too weak to be tuned
                snapped[at], error = before[at], 0.3 / self.rows
            # The calendar's cycles keep their period where their phase drifts.
            for choices, reach in (
                (leading, max(error, 0.15 / self.rows)),
                (exact, error),
                (np.array([float(fraction)]), error),
            ):
                if distance(np.array([line]), choices)[0] < reach:
                    snapped[at] = choices[np.abs(choices - line).argmin()]
                    break
        return snapped

    def _room_for(self, new: np.ndarray) -> np.ndarray:
        return new[: max(min(_MOST_LINES, self.rows // ROWS_PER_WAVE) - len(self.terms.frequencies), 0)]
