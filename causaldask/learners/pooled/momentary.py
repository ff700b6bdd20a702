"""Momentary conditional independence: links tested given the lagged conditions of both their ends."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from causaldask.learners.pooled.record import Record
from causaldask.stats.least_squares import NEGLIGIBLE, Regression, invert

OF_THE_CAUSE = 12  # its strongest conditions are given. Only a hidden driver of many makes more
Test = tuple[int, tuple[int, ...]]  # a column, and the same-step neighbours that are given


class MomentaryTests:
    """Of some `columns` as causes of one target, given any of some same-step `neighbours` as well.

    Each column's lagged conditions are taken out once, so a test is a regression of five columns at most.
    """

    def __init__(
        self,
        record: Record,
        target: int,
        conditions: Mapping[int, Sequence[int]],
        columns: Sequence[int],
        neighbours: Sequence[int],
    ) -> None:
        self._row = {column: row for row, column in enumerate(columns)}
        self._place = {neighbour: place for place, neighbour in enumerate(neighbours, 2)}
        given = [_conditions_of(record, conditions, target, column) for column in columns]
        used = list(dict.fromkeys([target, *columns, *neighbours, *(c for own in given for c in own)]))
        gram, place = record.among(np.array(used)), {column: at for at, column in enumerate(used)}
        # The last column, of zeros, fills up the shorter lists.
        scatter, longest = np.zeros((len(used) + 1,) * 2), max(map(len, given), default=0)
        scatter[:-1, :-1], others = gram.matrix, [place[neighbour] for neighbour in neighbours]
        lagged = np.array([[place[c] for c in own] + [-1] * (longest - len(own)) for own in given], int)
        lagged = lagged.reshape(len(columns), longest)
        tested = np.tile([0, 0, *others, -1], (len(columns), 1))
        tested[:, 1] = [place[column] for column in columns]
        inverse, cross = invert(_blocks(scatter, lagged, lagged)), _blocks(scatter, lagged, tested)
        left = _blocks(scatter, tested, tested) - cross.mT @ inverse @ cross
        varies = left.diagonal(axis1=1, axis2=2) > NEGLIGIBLE * scatter.diagonal()[tested]
        self._left = left * varies[:, :, None] * varies[:, None, :]
        self._counts = gram.count - np.count_nonzero(inverse.diagonal(axis1=1, axis2=2), axis=1)

    def t_values(self, tests: Sequence[Test]) -> np.ndarray:
        """Their sizes."""
        if not tests:
            return np.empty(0)
        rows = np.array([self._row[column] for column, _ in tests])
        longest = max(len(own) for _, own in tests)
        at = np.array([[0, *[-1] * (longest - len(own)), *map(self._place.get, own), 1] for _, own in tests])
        scatters = self._left[rows[:, None, None], at[:, :, None], at[:, None, :]]
        return np.abs(Regression.of_first(scatters, self._counts[rows]).t_values[:, -1, 0])


def _conditions_of(
    record: Record, conditions: Mapping[int, Sequence[int]], target: int, column: int
) -> list[int]:
    size, width = record.terms.variables, record.terms.linear
    shifted = (c + column - column % size for c in conditions.get(column % size, [])[:OF_THE_CAUSE])
    return [c for c in dict.fromkeys([*conditions[target], *shifted]) if c != column and c < width]


def _blocks(scatter: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return scatter[rows[:, :, None], columns[:, None, :]]
