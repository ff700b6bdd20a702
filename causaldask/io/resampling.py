"""Average a source to a longer step.

The sums are NumPy's reduceat, as in flox. Periods are counted on the clock, so no stamp is ever listed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from causaldask.errors import InputError
from causaldask.io.pieces import Piece
from causaldask.io.source import BLOCK_VALUES, Source, View, joined
from causaldask.io.time.clock import Clock
from causaldask.io.time.placing import Placement


@dataclass(frozen=True, eq=False)
class Averaged(View):
    """Means over the periods of `clock`. One with under half of its steps is missing."""

    clock: Clock
    fine: Clock | None  # None for uneven stamps, where one value makes a mean
    first: int
    stop: int
    table: np.ndarray  # for uneven stamps, the rank at which each period begins

    @classmethod
    def of(cls, source: Source, placement: Placement, clock: Clock, calendar: str) -> Averaged:
        fine, (start, stop) = placement.clock, placement.runs.extent
        if fine and fine.steps_per_year < clock.steps_per_year * 0.999:
            raise InputError(f"cannot resample steps of {fine} to {clock}: choose a step of {fine} or more")
        if fine and fine.unit == "month" and (clock.unit != "month" or clock.step % fine.step):
            raise InputError(f"cannot resample steps of {fine} to {clock}: choose a multiple of {fine}")
        clock = replace(clock, calendar=fine.calendar if fine else calendar)
        ends = fine.dates([start, stop - 1]) if fine else placement.ticks[[0, -1]]
        first, last = (int(position) - 1 for position in clock.first_from(ends + 1))
        table = np.empty(0, np.int64)
        if not fine:
            table = np.searchsorted(placement.ticks, clock.dates(np.arange(first, last + 2), clock.calendar))
        return cls(source, clock, fine, first, last + 1, table)

    @property
    def rows(self) -> int:
        return self.stop

    @property
    def cost(self) -> int:
        start, stop = self._edges(np.array([self.first, self.rows]))
        return self.source.cost * max(int(stop - start) // (self.rows - self.first), 1)

    def _edges(self, periods: np.ndarray) -> np.ndarray:
        if self.fine:
            return self.fine.first_from(self.clock.dates(periods, self.clock.calendar))
        return self.table[np.clip(periods - self.first, 0, len(self.table) - 1)]

    def cuts(self) -> np.ndarray:
        if self.fine:
            return np.unique(self.clock.first_from(self.fine.dates(self.source.cuts())))
        return np.unique(np.searchsorted(self.table, self.source.cuts())) + self.first

    def read(self, start: int, stop: int) -> np.ndarray:
        edges = self._edges(np.arange(start, stop + 1))
        sums, counts = np.zeros((2, stop - start, self.width))
        block = max(4 * BLOCK_VALUES // self.width, 1)
        for a, b in pairwise([*range(edges[0], edges[-1], block), int(edges[-1])]):
            values = self.source.read(a, b)
            absent = np.isnan(values)
            values[absent] = 0
            inside = np.clip(edges, a, b) - a
            periods = np.flatnonzero(np.diff(inside))
            sums[periods] += np.add.reduceat(values, inside[periods])
            counts[periods] += np.add.reduceat(~absent, inside[periods], dtype=np.int64)
        needed = np.maximum(np.diff(edges)[:, None] / 2, 1) if self.fine else 1
        return sums / np.where(counts >= needed, counts, np.nan)

    def stamp(self, start: int, stop: int) -> str | None:
        edges = self._edges(np.arange(start, stop + 1))
        rule = f"{self.clock!r}{self.fine!r}{np.diff(edges).tobytes().hex()}"
        return joined([self.source.stamp(int(edges[0]), int(edges[-1])), rule])

    def pieces(self, start: int, stop: int) -> Iterator[Piece]:
        return self.source.pieces(*self._edges(np.array([start, stop])).tolist())

    def select(self, columns: Sequence[int]) -> Averaged:
        return replace(self, source=self.source.select(columns))
