"""Stepwise choice of regressors from cross-products."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from causaldask.stats.least_squares import NEGLIGIBLE, invert

_REDUNDANT = 10 * NEGLIGIBLE
_TIE = 1e-6  # a gain this small is rounding


class Gram(Protocol):
    """Centred cross-products of `count` samples, which need not be held as one matrix."""

    @property
    def count(self) -> int: ...

    def rows(self, columns: np.ndarray) -> np.ndarray: ...

    def band(self, offset: int) -> np.ndarray:
        """A diagonal of the matrix. One above the main diagonal may stop short."""


@dataclass(frozen=True)
class DenseGram:
    matrix: np.ndarray
    count: int

    def rows(self, columns: np.ndarray) -> np.ndarray:
        return self.matrix[columns]

    def band(self, offset: int) -> np.ndarray:
        return self.matrix.diagonal(offset)


class Selection(NamedTuple):
    """The chosen columns and their coefficients; the t-value that each other column would have; and the
    penalised deviance."""

    columns: np.ndarray
    slopes: np.ndarray
    t_values: np.ndarray
    cost: float


def stepwise(
    gram: Gram,
    target: int,
    penalties: np.ndarray,
    most: int,
    fixed: Sequence[int] = (),
    start: Sequence[int] = (),
    stride: int = 0,
) -> Selection:
    """Add, drop and swap at most `most` columns while n log(residual variance) + penalties falls.

    With `stride`, two columns that far apart may enter together: a slow cause that acts through its
    change shows in neither of two lags alone.
    """
    count, variance = gram.count, gram.band(0)
    chosen = [column for column in (*fixed, *start) if variance[column] > 0]
    kept = len(set(chosen) & set(fixed))
    for moves_left in range(4 * most + 4, -1, -1):
        state = Partialled.of(gram, target, np.array(chosen, int), variance)
        if not moves_left or not state.unexplained > 0:
            break
        drop, add = state.best_move(penalties, kept, len(chosen) < most)
        if stride and not (drop or add) and len(chosen) < most:
            add = state.best_two(penalties, gram.band(stride), stride)
        if not (drop or add):
            break
        chosen = [column for column in chosen if column not in drop] + add
    cost = count * np.log(max(state.unexplained, 1e-100)) + penalties[state.columns[kept:]].sum()
    return Selection(state.columns, state.slopes, state.t_values, cost)


@dataclass(frozen=True)
class Partialled:
    """A regression, with every column's `spread`, and `cross`-product with the target, that it leaves."""

    count: int
    columns: np.ndarray
    slopes: np.ndarray
    precision: np.ndarray
    rows: np.ndarray
    loadings: np.ndarray
    spread: np.ndarray
    cross: np.ndarray
    unexplained: float
    floor: np.ndarray

    @classmethod
    def of(cls, gram: Gram, target: int, columns: np.ndarray, variance: np.ndarray) -> Partialled:
        rows = gram.rows(np.append(columns, target))
        rows, with_target = rows[:-1], rows[-1]
        inverse = invert(rows[:, columns])
        loadings, floor = inverse @ rows, _REDUNDANT * variance
        spread = variance - np.einsum("kd,kd->d", rows, loadings)
        cross, slopes = with_target - with_target[columns] @ loadings, loadings[:, target]
        unexplained = spread[target] + floor[target]
        spread = np.where(spread > floor, spread, np.inf)
        spread[columns] = np.inf
        precision = np.where(inverse.diagonal() > 0, inverse.diagonal(), np.inf)
        return cls(gram.count, columns, slopes, precision, rows, loadings, spread, cross, unexplained, floor)

    @property
    def df_resid(self) -> int:
        """With one column more."""
        return max(self.count - len(self.columns) - 2, 0)

    @property
    def t_values(self) -> np.ndarray:
        """Of each other column, were it added."""
        explained = self.cross**2 / self.spread
        left = np.maximum(self.unexplained - explained, max(_REDUNDANT * self.unexplained, 1e-100))
        return (self.cross * np.sqrt(self.df_resid / (self.spread * left))).clip(-1e9, 1e9)

    def _gain(self, explained: np.ndarray) -> np.ndarray:
        return -self.count * np.log(np.maximum(1 - explained / self.unexplained, _REDUNDANT))

    def best_move(self, penalties: np.ndarray, fixed: int, room: bool) -> tuple[list[int], list[int]]:
        """The columns to drop and to add."""
        free, loss = self.columns[fixed:], (self.slopes**2 / self.precision)[fixed:]
        dropping = self._gain(-loss) + penalties[free]
        if len(free) and dropping.max() > _TIE:
            return [free[np.argmax(dropping)]], []
        adding = self._gain(self.cross**2 / self.spread) - penalties
        if room and adding.max() > _TIE:
            return [], [int(np.argmax(adding))]
        if not len(free):
            return [], []
        loadings, precision = self.loadings[fixed:], self.precision[fixed:, None]
        cross = self.cross + loadings * self.slopes[fixed:, None] / precision
        explained = cross**2 / (self.spread + loadings**2 / precision) - loss[:, None]
        swapping = self._gain(explained) + penalties[free, None] - penalties
        out, into = np.unravel_index(np.argmax(swapping), swapping.shape)
        return ([free[out]], [int(into)]) if swapping[out, into] > _TIE else ([], [])

    def best_two(self, penalties: np.ndarray, band: np.ndarray, stride: int) -> list[int]:
        one, two = slice(len(band)), slice(stride, stride + len(band))
        shared = band - np.einsum("kd,kd->d", self.rows[:, one], self.loadings[:, two])
        slope = shared / self.spread[one]
        rest = self.spread[two] - slope * shared
        rest = np.where(rest > self.floor[two], rest, np.inf)
        second = (self.cross[two] - slope * self.cross[one]) ** 2 / rest
        gain = self._gain(self.cross[one] ** 2 / self.spread[one] + second) - penalties[one] - penalties[two]
        first = int(np.argmax(gain))
        return [first, first + stride] if gain[first] > _TIE else []
