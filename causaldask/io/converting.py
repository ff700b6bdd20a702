"""Values that are not used as they are stored: other units, angles and running totals."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from causaldask.io.pieces import Piece
from causaldask.io.source import Chain, Part, Source, View, joined
from causaldask.io.time.stamps import join
from causaldask.io.values.flags import mask_flags, remark_on_flags
from causaldask.io.values.quantities import Conversion, conversions
from causaldask.options.inputs import ReadOptions

SAMPLE_ROWS = 10_000  # as for tables
_SAMPLE_FILES = 100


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


def with_conversions(
    parts: list[Part], suspects: set[str], options: ReadOptions, notes: list[str]
) -> tuple[list[Part], dict[str, Conversion]]:
    """Judge the suspects by their first values. A direction may become two columns, which are named here."""
    decided = {name: conversions(name, *_sample(parts, name, options)) for name in sorted(suspects)}
    notes += [conversion.note for made in decided.values() for conversion in made]

    def renamed(part: Part) -> Part:
        columns = [
            (number, new)
            for number, name in enumerate(part.names)
            for new in [conversion.name for conversion in decided.get(name, ())] or [name]
        ]
        numbers, names = zip(*columns, strict=True)
        attrs = tuple(part.attrs[number] if part.names[number] == name else {} for number, name in columns)
        return replace(part, names=names, source=part.source.select(numbers), attrs=attrs)

    if not any(decided.values()):
        return parts, {}
    return list(map(renamed, parts)), {
        conversion.name: conversion for made in decided.values() for conversion in made
    }


def _sample(parts: list[Part], name: str, options: ReadOptions) -> tuple[np.ndarray, dict[str, Any]]:
    """The first member's first values in time order, and the variable's attributes."""
    own = [part for part in parts if name in part.names]
    own = sorted((part for part in own if part.member == own[0].member), key=lambda part: part.stamps.extent)
    own = own[:_SAMPLE_FILES]
    chain = Chain.of([cast(Source, part.source).select([part.names.index(name)]) for part in own])
    mask_flags(values := chain.read(0, min(chain.rows, SAMPLE_ROWS)), options.missing)
    ticks = join(part.stamps for part in own).take(np.arange(len(values))).ticks
    return values[np.argsort(ticks, kind="stable"), 0], own[0].attrs[own[0].names.index(name)]
