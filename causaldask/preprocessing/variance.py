"""Even out a cycle in the variance.

Two series that are stormy in the same season, or the same hours, seem to drive each other's spread, and
tests of their means reject too often.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from causaldask.preprocessing.baseline import FittedBaseline
from causaldask.preprocessing.cycles import find_cycles
from causaldask.preprocessing.periods import CalendarPeriods
from causaldask.preprocessing.records import cycles_of, record_of
from causaldask.preprocessing.rows import Rows
from causaldask.preprocessing.terms import TimeTerms
from causaldask.preprocessing.trends import block_means
from causaldask.stats.moments import column_means

_QUICK_ROWS = 8192
_CALMEST = 0.2  # of the mean spread: a season with less, such as sunshine by night, is not blown up further


@dataclass(frozen=True, eq=False)
class VarianceCycles:
    """The `spread` of the variables that are `evened`, with a root mean square of 1.

    If `refits`, each stretch gets coefficients of its own.
    """

    spread: FittedBaseline
    evened: np.ndarray
    refits: bool = False

    @classmethod
    def none(cls, width: int) -> VarianceCycles:
        return cls(FittedBaseline(0, 1, TimeTerms(), np.ones((1, width))), np.zeros(width, bool))

    @classmethod
    def fit(cls, anomalies: np.ndarray, rows: Rows, refits: bool, periods: np.ndarray) -> VarianceCycles:
        """`periods` are those of the cycles in the mean."""
        none = cls.none(anomalies.shape[1])
        if not _may_have_cycles(np.abs(record_of(anomalies, rows, separate=True)[1])):
            return none
        sizes = np.abs(anomalies)  # they follow the spread as squares do, and heed the tails less
        cycles = cycles_of(sizes, rows, refits, tuple(periods.tolist()))
        if (evened := cycles.shows.sum(0) > 0).sum() < 2:
            return none
        spread = _fit_spread(*record_of(sizes, rows, refits), TimeTerms(0, cycles.terms.frequencies), evened)
        return cls(spread, evened, refits) if _fakes_links(spread, len(anomalies)) else none

    def even_out(self, anomalies: np.ndarray, rows: Rows) -> None:
        """Divide by the spread, in place."""
        if self.refits:
            for start, part in rows.stretches(anomalies):
                part /= self.fixed_on(part, start).at(start, start + len(part))
        elif self.evened.any():
            anomalies /= np.maximum(rows.evaluate(self.spread), _CALMEST)

    def fixed_on(self, anomalies: np.ndarray, start: int) -> VarianceCycles:
        if not self.refits:
            return self
        return VarianceCycles(
            _fit_spread(start, np.abs(anomalies), self.spread.terms, self.evened), self.evened
        )

    def at(self, start: int, stop: int) -> np.ndarray:
        return np.maximum(self.spread.at(start, stop), _CALMEST)


def _may_have_cycles(sizes: np.ndarray) -> bool:
    """A quick look at a long record: at its first rows for fast cycles, and at block means for slow ones."""
    if (size := len(sizes) // _QUICK_ROWS) < 4:
        return True
    means = block_means(sizes, size)[:_QUICK_ROWS]
    return bool(find_cycles(np.hstack([sizes[:_QUICK_ROWS], means]), CalendarPeriods(0, 0, 0)).shows.any())


def _fit_spread(start: int, sizes: np.ndarray, terms: TimeTerms, evened: np.ndarray) -> FittedBaseline:
    fitted = FittedBaseline.fit(sizes, start, terms)
    coefficients = fitted.coefficients * (evened & (fitted.coefficients[0] > 0))
    coefficients[0] += coefficients[0] == 0
    # Over the rows that a variable has: one that is known in summer only has no spread in winter.
    squares = replace(fitted, coefficients=coefficients).at(start, start + len(sizes)) ** 2 + 0 * sizes
    size = np.sqrt(column_means(squares))
    return replace(fitted, coefficients=coefficients / np.where(size > 0, size, 1))


def _fakes_links(spread: FittedBaseline, rows: int) -> bool:
    """Whether the two strongest cycles would correlate two series' squares by two standard errors.

    If the variances vary by shares a and b of their means, that correlation is at most ab / 2.
    """
    shares = np.sort(2 * np.sqrt((spread.coefficients[1:] ** 2).sum(0) / 2))
    return bool(shares[-1] * shares[-2] / 2 > 2 / np.sqrt(rows))
