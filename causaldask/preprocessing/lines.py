"""Fit spectral lines, and tune their frequencies."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from causaldask.preprocessing.baseline import FittedBaseline
from causaldask.preprocessing.periods import distance
from causaldask.preprocessing.spectra import Periodogram
from causaldask.preprocessing.terms import TimeTerms, project_waves, scaled_time

_REACH = 0.3  # of a Fourier step: as far as one step of the tuning can be trusted
_DRIFT_REACH = 0.15  # of a Fourier step: as far as a drifting wave makes up for a wrong frequency
_FAINT = 25  # standard errors: a whole Fourier step for a line with a hundred times the noise's power
_ERRORS = 4  # standard errors within which a line is taken to be at a known frequency


@dataclass(frozen=True, eq=False)
class Lines:
    """Terms fitted to (time, column) values, with the complex `amplitudes` by (line, column)."""

    values: np.ndarray
    terms: TimeTerms
    amplitudes: np.ndarray
    residuals: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, terms: TimeTerms) -> Lines:
        baseline, residuals = FittedBaseline.fit(values, 0, terms), values.copy()
        baseline.subtract(residuals, 0)
        waves = terms.split(baseline.coefficients)[1]
        return cls(values, terms, waves[0::2] - 1j * waves[1::2], residuals)

    def moved(self, frequencies: np.ndarray) -> Lines:
        if np.array_equal(frequencies, self.terms.frequencies):
            return self
        return Lines.fit(self.values, TimeTerms(self.terms.degree, frequencies))

    @cached_property
    def spectrum(self) -> Periodogram:
        return Periodogram(self.residuals, self.terms.frequencies, self.terms.degree)

    @cached_property
    def _slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """The residuals' products with each line times time, and that time's sum of squares by column."""
        present, time = ~np.isnan(self.values), scaled_time(0, len(self.values), len(self.values))
        time = (time[:, None] - time @ present / np.maximum(present.sum(0), 1)) * present
        products = project_waves(self.terms.frequencies, np.where(present, self.residuals * time, 0))
        return products[0::2] - 1j * products[1::2], np.einsum("ij,ij->j", time, time) + 1e-30

    def power(self, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of each line, and of its drift, as ratios to the `noise` (line, column)."""
        (slopes, squares), counts = self._slopes, (~np.isnan(self.values)).sum(0)
        return np.abs(self.amplitudes) ** 2 * counts / 4 / noise, np.abs(slopes) ** 2 / squares / noise

    def tuned(self, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Better frequencies, by a Gauss-Newton step over all columns, and their standard errors."""
        (slopes, squares), rows = self._slopes, len(self.values)
        precision = (np.abs(self.amplitudes) ** 2 * squares / 2 / noise).sum(1) + 1e-30
        step = ((slopes * self.amplitudes.conj()).imag / noise).sum(1) / precision / np.pi
        errors = precision**-0.5 / np.pi
        step = step.clip(-_REACH, _REACH) * (_ERRORS * errors < _REACH)  # a weak line stays where it is
        return (self.terms.frequencies + step / rows).clip(max=0.5), errors / rows


def snapped(
    frequencies: np.ndarray, errors: np.ndarray, leading: np.ndarray, known: np.ndarray, rows: int
) -> np.ndarray:
    """Move each line to a known frequency, or one that repeats in whole steps, if within its error.

    The `leading` frequencies of the calendar also take a line whose phase drifts.
    """
    moved = frequencies.copy()
    for at, (line, error) in enumerate(zip(frequencies.tolist(), errors.tolist(), strict=True)):
        reach = min(_ERRORS * error, _REACH / rows)
        # There are 0.3 q^2 fractions with a denominator up to q: 3 times in 100, one is in reach by chance.
        fraction = Fraction(line).limit_denominator(int(np.clip((0.05 / reach) ** 0.5, 2, rows // 3)))
        # Skewed, seasonal noise puts a faint line up to a whole step from the harmonic that it belongs to.
        wide = max(min(_FAINT * error, 1 / rows), _DRIFT_REACH / rows)
        free = leading[distance(leading, np.delete(moved, at)) > 0]
        choices = (known, reach), (free, wide), (np.array([float(fraction)]), reach)
        for targets, limit in choices:
            if distance(frequencies[[at]], targets)[0] < limit:
                moved[at] = targets[np.abs(targets - line).argmin()]
                break
    return moved
