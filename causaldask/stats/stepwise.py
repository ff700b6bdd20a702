"""Stepwise choice of regressors from cross-products."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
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

    def block(self, columns: np.ndarray) -> np.ndarray:
        """The products of these columns with each other."""

    def band(self, offset: int) -> np.ndarray:
        """A diagonal of the matrix. One above the main diagonal may stop short."""


@dataclass(frozen=True)
class DenseGram:
    matrix: np.ndarray
    count: int

    def rows(self, columns: np.ndarray) -> np.ndarray:
        return self.matrix[columns]

    def block(self, columns: np.ndarray) -> np.ndarray:
        return self.matrix[columns[:, None], columns]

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
    count, chosen = gram.count, [column for column in (*fixed, *start) if gram.band(0)[column] > 0]
    kept, state = len(set(chosen) & set(fixed)), Partialled.of(gram, target, np.array(chosen, int))
    with np.errstate(over="ignore"):
        # A column pays for itself if it divides the residual variance by more than this.
        factors = np.exp(penalties / max(count, 1))
    for _ in range(4 * most + 4):
        if not state.unexplained > 0:
            break
        drop, add = state.best_move(factors, kept, room := len(state.columns) < most)
        if stride and room and not (drop or add):
            add = state.best_two(factors, stride)
        if drop:
            state = Partialled.of(
                gram, target, np.array([c for c in state.columns if c not in drop] + add, int)
            )
        elif add:
            state = reduce(Partialled.adding, add, state)
        else:
            break
    cost = count * np.log(max(state.unexplained, 1e-100)) + penalties[state.columns[kept:]].sum()
    return Selection(state.columns, state.slopes, state.t_values, cost)


@dataclass(frozen=True)
class Partialled:
    """The regression of every column on some `columns`.

    rows: theirs of the Gram. loadings: the coefficients. precision: the diagonal of the inverse of their
    scatter. residual, cross: what they leave of each column's variance, and of its product with the target.
    """

    gram: Gram
    target: int
    columns: np.ndarray
    rows: np.ndarray
    loadings: np.ndarray
    precision: np.ndarray
    residual: np.ndarray
    cross: np.ndarray

    @classmethod
    def of(cls, gram: Gram, target: int, columns: np.ndarray) -> Partialled:
        rows = gram.rows(np.append(columns, target))
        rows, with_target = rows[:-1], rows[-1]
        inverse = invert(rows[:, columns])
        loadings, precision = inverse @ rows, np.where(inverse.diagonal() > 0, inverse.diagonal(), np.inf)
        residual = gram.band(0) - np.einsum("kd,kd->d", rows, loadings)
        cross = with_target - with_target[columns] @ loadings
        return cls(gram, target, columns, rows, loadings, precision, residual, cross)

    def adding(self, column: int) -> Partialled:
        """One step of Gram and Schmidt. The column must not be redundant."""
        row, on_others = self.gram.rows(np.array([column])), self.loadings[:, column]
        left, pivot = row[0] - on_others @ self.rows, self.residual[column]
        loadings = np.outer(np.append(-on_others, 1) / pivot, left)
        loadings[:-1] += self.loadings
        return Partialled(
            self.gram,
            self.target,
            np.append(self.columns, column),
            np.concatenate([self.rows, row]),
            loadings,
            np.append(self.precision + on_others**2 / pivot, 1 / pivot),
            self.residual - left * loadings[-1],
            self.cross - self.cross[column] * loadings[-1],
        )

    @property
    def slopes(self) -> np.ndarray:
        return self.loadings[:, self.target]

    @cached_property
    def unexplained(self) -> float:
        return self.residual[self.target] + _REDUNDANT * self.gram.band(0)[self.target]

    @cached_property
    def spread(self) -> np.ndarray:
        """As `residual`, but infinite for a column that has nothing to add."""
        spread = np.where(self.residual > _REDUNDANT * self.gram.band(0), self.residual, np.inf)
        spread[self.columns] = np.inf
        return spread

    @property
    def t_values(self) -> np.ndarray:
        """Of each other column, were it added."""
        df_resid = max(self.gram.count - len(self.columns) - 2, 0)
        left = self._left(self.cross**2 / self.spread)
        return (self.cross * np.sqrt(df_resid / (self.spread * left))).clip(-1e9, 1e9)

    @property
    def own_t_values(self) -> np.ndarray:
        """Of its `columns`."""
        df_resid = max(self.gram.count - np.count_nonzero(np.isfinite(self.precision)) - 1, 0)
        return self.slopes * np.sqrt(df_resid / (self.precision * max(self.unexplained, 1e-100)))

    def _left(self, explained: np.ndarray) -> np.ndarray:
        return np.maximum(self.unexplained - explained, max(_REDUNDANT * self.unexplained, 1e-100))

    def _best(self, explained: np.ndarray, factors: np.ndarray) -> int | None:
        """Which of some moves lowers the penalised residual variance most, if any does."""
        penalised = self._left(explained) * factors
        best = int(penalised.argmin())
        return best if penalised.flat[best] < self.unexplained * (1 - _TIE / self.gram.count) else None

    def best_move(self, factors: np.ndarray, fixed: int, room: bool) -> tuple[list[int], list[int]]:
        """The columns to drop and to add."""
        free, loss = self.columns[fixed:], (self.slopes**2 / self.precision)[fixed:]
        refunds = 1 / factors[free].clip(max=1e100)
        if len(free) and (out := self._best(-loss, refunds)) is not None:
            return [free[out]], []
        if room and (into := self._best(self.cross**2 / self.spread, factors)) is not None:
            return [], [into]
        if not len(free):
            return [], []
        loadings, precision = self.loadings[fixed:], self.precision[fixed:, None]
        cross = self.cross + loadings * (self.slopes[fixed:, None] / precision)
        explained = cross**2 / (self.spread + loadings**2 / precision) - loss[:, None]
        if (swap := self._best(explained, factors * refunds[:, None])) is None:
            return [], []
        return [free[swap // len(factors)]], [swap % len(factors)]

    def best_two(self, factors: np.ndarray, stride: int) -> list[int]:
        band = self.gram.band(stride)
        one, two = slice(len(band)), slice(stride, stride + len(band))
        shared = band - np.einsum("kd,kd->d", self.rows[:, one], self.loadings[:, two])
        slope = shared / self.spread[one]
        rest = self.spread[two] - slope * shared
        rest = np.where(rest > _REDUNDANT * self.gram.band(0)[two], rest, np.inf)
        explained = (
            self.cross[one] ** 2 / self.spread[one] + (self.cross[two] - slope * self.cross[one]) ** 2 / rest
        )
        first = self._best(explained, factors[one] * factors[two])
        return [] if first is None else [first, first + stride]
