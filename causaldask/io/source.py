"""What every reader provides: rows of numbers in stored order, with their names and time stamps."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol, Self, cast

import numpy as np

from causaldask.errors import InputError
from causaldask.io.pieces import Piece
from causaldask.io.time.placing import Runs
from causaldask.io.time.stamps import Stamps
from causaldask.io.values.quantities import Conversion

BLOCK_VALUES = 1 << 20  # 8 MB of float64: the size to aim for in one read
_CACHED_VALUES = 1 << 16


class Source(Protocol):
    """Stored rows. It pickles small, unless it is data in memory."""

    @property
    def rows(self) -> int: ...

    @property
    def width(self) -> int: ...

    @property
    def cost(self) -> int:
        """The values that reading one row holds in memory."""

    def cuts(self) -> np.ndarray:
        """The rows at which stored chunks begin."""

    def read(self, start: int, stop: int) -> np.ndarray:
        """A new C-ordered float64 array."""

    def stamp(self, start: int, stop: int) -> str | None:
        """An identity of the stored bytes, and of how they are read."""

    def select(self, columns: Sequence[int]) -> Self: ...

    def pieces(self, start: int, stop: int) -> Iterator[Piece]:
        """What a task graph can compute ahead of `read`."""


@dataclass(frozen=True, eq=False)
class Part:
    """The variables of one input that share a time axis, for one member. None stands for every member."""

    origin: str
    names: tuple[str, ...]
    source: Source
    stamps: Stamps
    member: str | None = None
    attrs: tuple[dict[str, Any], ...] = ()  # of each variable, where known
    ensemble: tuple[str, ...] = ()  # all members, where the source has a dimension of them and is the first
    doubtful: tuple[str, ...] = ()  # the variables that may be angles or running totals
    conversions: Mapping[str, Conversion] = field(default_factory=dict)  # to be applied, by name


class Plain:
    """A source that has no members, no Dask graph and nothing to compute ahead."""

    @property
    def cost(self) -> int:
        return cast(Source, self).width

    def pieces(self, start: int, stop: int) -> Iterator[Piece]:
        return iter(())

    def of_member(self, member: int) -> Self:
        return self

    def detached(self) -> Self:
        return self


@dataclass(frozen=True, eq=False)
class Held(Plain):
    """Some columns of a (time, variable) array in memory."""

    values: np.ndarray
    columns: tuple[int, ...]

    @classmethod
    def of(cls, values: np.ndarray) -> Held:
        return cls(values, tuple(range(values.shape[1])))

    @property
    def rows(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int:
        return len(self.columns)

    def cuts(self) -> np.ndarray:
        return np.zeros(1, np.int64)

    def read(self, start: int, stop: int) -> np.ndarray:
        return copy_columns(self.values[start:stop], self.columns)

    def stamp(self, start: int, stop: int) -> None:
        return None

    def select(self, columns: Sequence[int]) -> Held:
        return Held(self.values, tuple(self.columns[i] for i in columns))


def copy_columns(values: np.ndarray, columns: Sequence[int]) -> np.ndarray:
    """As a new C-ordered float64 array."""
    if tuple(columns) == tuple(range(values.shape[1])):
        return np.array(values, np.float64, order="C")
    return np.ascontiguousarray(values.take(columns, axis=1), np.float64)


@dataclass(frozen=True, eq=False)
class Chain:
    """Sources one after another."""

    links: tuple[Source, ...]
    starts: np.ndarray

    @classmethod
    def of(cls, links: Sequence[Source]) -> Source:
        return links[0] if len(links) == 1 else cls(tuple(links), np.cumsum([0, *(s.rows for s in links)]))

    @property
    def rows(self) -> int:
        return int(self.starts[-1])

    @property
    def width(self) -> int:
        return self.links[0].width

    @property
    def cost(self) -> int:
        return self.links[0].cost

    def cuts(self) -> np.ndarray:
        return np.concatenate([link.cuts() + at for link, at in zip(self.links, self.starts, strict=False)])

    def read(self, start: int, stop: int) -> np.ndarray:
        return stacked([self.links[i].read(a, b) for i, a, b in overlaps(self.starts, start, stop)])

    def stamp(self, start: int, stop: int) -> str | None:
        return joined([self.links[i].stamp(a, b) for i, a, b in overlaps(self.starts, start, stop)])

    def pieces(self, start: int, stop: int) -> Iterator[Piece]:
        for i, a, b in overlaps(self.starts, start, stop):
            yield from self.links[i].pieces(a, b)

    def select(self, columns: Sequence[int]) -> Chain:
        return replace(self, links=tuple(link.select(columns) for link in self.links))


@dataclass(frozen=True, eq=False)
class View:
    """Another source, changed in some way. What is not overridden is as in that source."""

    source: Source

    @property
    def rows(self) -> int:
        return self.source.rows

    @property
    def width(self) -> int:
        return self.source.width

    @property
    def cost(self) -> int:
        return self.source.cost

    def cuts(self) -> np.ndarray:
        return self.source.cuts()

    def pieces(self, start: int, stop: int) -> Iterator[Piece]:
        return self.source.pieces(start, stop)


@dataclass(frozen=True, eq=False)
class Placed(View):
    """A source's rows at the positions that `runs` gives them, with NaN between."""

    runs: Runs

    @property
    def rows(self) -> int:
        return self.runs.extent[1]

    def cuts(self) -> np.ndarray:
        return self.runs.positions_of(self.source.cuts())

    def read(self, start: int, stop: int) -> np.ndarray:
        if (row := self.runs.unbroken(start, stop)) is not None:
            return self.source.read(row, row + stop - start)
        positions, rows = self.runs.within(start, stop).pairs()
        values = np.full((stop - start, self.width), np.nan)
        values[positions - start] = take(self.source, rows)
        return values

    def stamp(self, start: int, stop: int) -> str | None:
        runs = self.runs.within(start, stop)
        if not len(runs.rows):
            return "absent"
        low, high = runs.stored_extent
        layout = np.stack([runs.positions - start, runs.rows - low, runs.counts * runs.direction])
        return joined([self.source.stamp(low, high), layout.tobytes().hex()])

    def pieces(self, start: int, stop: int) -> Iterator[Piece]:
        if (row := self.runs.unbroken(start, stop)) is not None:
            yield from self.source.pieces(row, row + stop - start)
        elif len((runs := self.runs.within(start, stop)).rows):
            yield from self.source.pieces(*runs.stored_extent)

    def select(self, columns: Sequence[int]) -> Placed:
        return replace(self, source=self.source.select(columns))


def rebuilt(source: Any, change: Callable[[Any], Source]) -> Source:
    """The same arrangement in time, with a change to each stored source within it."""
    if isinstance(source, Chain):
        return replace(source, links=tuple(rebuilt(link, change) for link in source.links))
    if isinstance(source, View):
        return cast(Source, replace(source, source=rebuilt(source.source, change)))
    return change(source)


def take(source: Source, rows: np.ndarray) -> np.ndarray:
    """Any rows, read a block at a time."""
    values = np.empty((len(rows), source.width))
    order = np.argsort(rows, kind="stable")
    ordered = rows[order]
    blocks = (ordered - ordered[:1]) // max(2 * BLOCK_VALUES // source.cost, 1)
    for a, b in pairwise([*np.flatnonzero(np.diff(blocks, prepend=-1)), len(rows)]):
        block = source.read(int(ordered[a]), int(ordered[b - 1]) + 1)
        values[order[a:b]] = block.take(ordered[a:b] - ordered[a], axis=0)
    return values


def overlaps(starts: np.ndarray, start: int, stop: int) -> Iterator[tuple[int, int, int]]:
    """Each piece that rows `start` to `stop` touch, and the rows within it."""
    for i in range(int(np.searchsorted(starts, start, side="right")) - 1, int(np.searchsorted(starts, stop))):
        if starts[i] < starts[i + 1]:
            yield i, int(max(start - starts[i], 0)), int(min(stop, starts[i + 1]) - starts[i])


def interleave(parts: Sequence[np.ndarray], out: np.ndarray) -> None:
    """Put (..., row, column) arrays side by side. It is three times faster in pieces that fit the cache."""
    step = max(_CACHED_VALUES // out.shape[-1], 512) if len(parts) > 1 else out.shape[-2]
    for at in range(0, out.shape[-2], step):
        np.concatenate([part[..., at : at + step, :] for part in parts], -1, out[..., at : at + step, :])


def stacked(blocks: list[np.ndarray]) -> np.ndarray:
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def joined(stamps: Sequence[str | None]) -> str | None:
    known = [stamp for stamp in stamps if stamp is not None]
    return "|".join(known) if len(known) == len(stamps) else None


def file_identity(path: str | os.PathLike[str]) -> str:
    """Text that changes whenever the file does."""
    try:
        status = Path(path).stat()
    except OSError as error:
        raise InputError(f"cannot read '{path}' on this machine: {error.strerror}") from None
    return f"{path}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
