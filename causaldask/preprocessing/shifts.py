"""Sudden, lasting changes of level that several variables share, as when a station moves.

Like a shared trend, one links the variables that have it, and no polynomial can follow it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.preprocessing.baseline import FittedBaseline
from causaldask.preprocessing.terms import TimeTerms, polynomials
from causaldask.preprocessing.trends import block_means
from causaldask.stats.least_squares import NEGLIGIBLE, solve
from causaldask.stats.moments import column_means

_BLOCKS, _FEWEST_BLOCKS, _MARGIN = 128, 60, 4  # a level must last for as many block means as the margin
_MOST_SHIFTS = 3
_BAR = 18  # the chi-square that the best of all dates passes by chance about once in a thousand times
_MOST_MEMORY = 0.6  # of the block means, once the shifts are gone: what wanders more makes its own


@dataclass(frozen=True, eq=False)
class LevelShifts:
    """The clock's position at which each new level begins, and its size by (shift, variable)."""

    positions: np.ndarray
    sizes: np.ndarray

    @classmethod
    def none(cls, width: int) -> LevelShifts:
        return cls(np.zeros(0, np.int64), np.zeros((0, width)))

    @classmethod
    def fit(cls, anomalies: np.ndarray, start: int, terms: TimeTerms, spared: np.ndarray) -> LevelShifts:
        """From what is left of values that have lost `terms`. The `spared` variables keep their levels."""
        rows, degree = len(anomalies), max(terms.degree, 1)
        size = max(-(-rows // _BLOCKS), 1)
        shared = _shared_shifts(block_means(anomalies, size), degree, spared)
        if not shared:
            return cls.none(len(spared))
        firsts = np.unique([_first_row(anomalies, block * size, size, pattern) for block, pattern in shared])
        # What the terms leave of each step, on the rows that each variable has.
        terms = TimeTerms(degree, terms.frequencies, terms.drifting)
        steps = [(np.arange(rows)[:, None] >= first) + 0 * anomalies for first in firsts]
        left = np.nan_to_num([step - FittedBaseline.fit(step, 0, terms).at(0, rows) for step in steps]).T
        sizes = solve(left.mT @ left, left.mT @ np.nan_to_num(anomalies).T[:, :, None])[:, :, 0].T
        return cls(start + firsts, sizes * ~spared)

    def at(self, positions: np.ndarray) -> np.ndarray:
        """By (position, variable)."""
        return (positions[:, None] >= self.positions) @ self.sizes


def _shared_shifts(means: np.ndarray, degree: int, spared: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """The block at which each begins, and weights under which the variables show it best.

    Until all are fitted, each passes for noise to the others. So the most are taken that all hold.
    """
    count, width = means.shape
    if count < _FEWEST_BLOCKS or width < 2:
        return []
    present = ~np.isnan(means)
    means = np.where(present, means - column_means(means), 0)
    floor = NEGLIGIBLE * (means**2).sum(0) + np.finfo(float).tiny
    dates = np.arange(_MARGIN, count - _MARGIN)
    steps = (np.arange(count)[:, None] >= dates).astype(float)
    design, chosen, shared = polynomials(0, count, count, degree), list[int](), []
    for number in range(1, _MOST_SHIFTS + 1):
        basis = np.linalg.qr(design)[0]
        left, errors = (side - basis @ (basis.T @ side) for side in (steps, means))
        gains = (left.T @ errors) ** 2 / ((left**2).sum(0)[:, None] + 1e-9) / ((errors**2).sum(0) + floor)
        chosen.append(best := int(np.log1p(-gains.clip(max=1 - 1e-9)).sum(1).argmin()))
        design = np.c_[design, steps[:, best]]
        inverse = np.linalg.pinv(design)
        coefficients = inverse @ means
        errors, sizes = (means - design @ coefficients) * present, coefficients[-number:]
        squares = (errors**2).sum(0) + floor
        memory = ((errors[1:] * errors[:-1]).sum(0) / squares).clip(0, 0.99)
        noise = squares / np.maximum(present.sum(0) - design.shape[1], 1) * (1 + memory) / (1 - memory)
        chi_square = sizes**2 / (inverse[-number:] ** 2).sum(1)[:, None] / noise
        shows = (chi_square > _BAR + 2 * np.log(width * number)) & (memory < _MOST_MEMORY)
        # A variable of few values that steps there too, such as a switch, is the cause itself.
        if (shows.sum(1) >= 2).all() and not shows[:, spared].any():
            shared = list(zip(dates[chosen].tolist(), sizes / noise, strict=True))
    return shared


def _first_row(anomalies: np.ndarray, near: int, block: int, pattern: np.ndarray) -> int:
    """The best cut into two levels, within a few blocks."""
    start = near - _MARGIN * block
    values = np.nan_to_num(anomalies[start : near + _MARGIN * block]) @ pattern
    before = np.arange(1, len(values))
    gains = np.cumsum(values - values.mean())[:-1] ** 2 / before / before[::-1]
    return start + 1 + int(gains.argmax())
