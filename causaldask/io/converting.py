"""Values that are not used as they are stored: flags, other units, angles and running totals."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from causaldask.io.pieces import Piece
from causaldask.io.source import View, joined
from causaldask.io.values.flags import mask_flags, remark_on_flags
from causaldask.io.values.quantities import Conversion


@dataclass(frozen=True, eq=False)
class Unflagged(View):
    """A source without its flags, which would no longer look like flags once averaged or converted."""

    names: tuple[str, ...]
    missing: tuple[float, ...]

    def read(self, start: int, stop: int) -> np.ndarray:
        masking = mask_flags(values := self.source.read(start, stop), self.missing)
        for flag, counts in masking.flags.items():
            # The cells of a field all go by its one name.
            for name in {self.names[column % len(self.names)] for column in np.flatnonzero(counts)}:
                remark_on_flags([flag], f"in {name}")
        return values

    def stamp(self, start: int, stop: int) -> str | None:
        return joined([self.source.stamp(start, stop), f"{self.names}{self.missing}"])

    def select(self, columns: Sequence[int]) -> Unflagged:
        return Unflagged(self.source.select(columns), tuple(self.names[i] for i in columns), self.missing)


@dataclass(frozen=True, eq=False)
class Rescaled(View):
    """A source in other units."""

    scales: np.ndarray
    offsets: np.ndarray

    def read(self, start: int, stop: int) -> np.ndarray:
        return self.source.read(start, stop) * self.scales + self.offsets

    def stamp(self, start: int, stop: int) -> str | None:
        return joined([self.source.stamp(start, stop), f"{self.scales.tolist()}{self.offsets.tolist()}"])

    def select(self, columns: Sequence[int]) -> Rescaled:
        own = list(columns)
        return Rescaled(self.source.select(own), self.scales[own], self.offsets[own])


@dataclass(frozen=True, eq=False)
class Converted(View):
    """A source on its time grid, in which some columns are angles or running totals."""

    conversions: tuple[Conversion | None, ...]

    @property
    def _back(self) -> int:
        return int(any(conversion and conversion.looks_back for conversion in self.conversions))

    def read(self, start: int, stop: int) -> np.ndarray:
        values = self.source.read(start - self._back, stop)
        for column, conversion in enumerate(self.conversions):
            if conversion:
                values[:, column] = conversion.apply(values[:, column])
        return values[self._back :]

    def pieces(self, start: int, stop: int) -> Iterator[Piece]:
        return self.source.pieces(start - self._back, stop)

    def stamp(self, start: int, stop: int) -> str | None:
        done = [conversion and conversion[:2] for conversion in self.conversions]
        return joined([self.source.stamp(start - self._back, stop), str(done)])

    def select(self, columns: Sequence[int]) -> Converted:
        return Converted(self.source.select(columns), tuple(self.conversions[i] for i in columns))
