"""A box of a variable, seen as members, rows and cells."""

from __future__ import annotations

import hashlib
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causaldask.io.reading.arrays import ChunkedArray, Edges, widened
from causaldask.io.source import joined
from causaldask.io.stored.opened import Box

_ONE = range(2)


@dataclass(frozen=True, eq=False)
class Slab:
    """All times and members of a box. The other axes make its cells, in C order."""

    array: ChunkedArray
    time_axis: int | None  # None in a file of one step
    member_axis: int | None
    box: Box
    cells: np.ndarray | None = None  # those to keep

    @cached_property
    def cell_axes(self) -> list[int]:
        return [axis for axis in range(len(self.box)) if axis not in (self.time_axis, self.member_axis)]

    @cached_property
    def size(self) -> int:
        """The cells in the box."""
        return math.prod(self.box[axis].stop - self.box[axis].start for axis in self.cell_axes)

    @cached_property
    def chunked_size(self) -> int:
        """The cells in the chunks that the box touches."""
        edges, shape = self.array.edges, self.array.variable.shape
        parts = (widened(edges[axis], self.box[axis], shape[axis]) for axis in self.cell_axes)
        return math.prod(part.stop - part.start for part in parts)

    @property
    def width(self) -> int:
        return self.size if self.cells is None else len(self.cells)

    @property
    def rows(self) -> int:
        return 1 if self.time_axis is None else self.box[self.time_axis].stop

    @property
    def members(self) -> int:
        return 1 if self.member_axis is None else self.box[self.member_axis].stop

    @property
    def time_edges(self) -> Edges:
        return _ONE if self.time_axis is None else self.array.edges[self.time_axis]

    @property
    def member_edges(self) -> Edges:
        return _ONE if self.member_axis is None else self.array.edges[self.member_axis]

    def narrowed(self, parts: dict[int, slice], cells: np.ndarray | None = None) -> Slab:
        """With other slices along some axes."""
        return replace(
            self, box=tuple(parts.get(axis, part) for axis, part in enumerate(self.box)), cells=cells
        )

    def index(self, members: slice, rows: slice) -> Box:
        chosen = {self.member_axis: members, self.time_axis: rows}
        return tuple(chosen.get(axis, part) for axis, part in enumerate(self.box))

    def read(self, members: slice, rows: slice) -> np.ndarray:
        """Values as stored, by member, row and cell. Call it inside `array.storage.reading()`."""
        leading = [axis for axis in (self.member_axis, self.time_axis) if axis is not None]
        stored = self.array.read(self.index(members, rows)).transpose(leading + self.cell_axes)
        stored = stored.reshape(members.stop - members.start, rows.stop - rows.start, self.size)
        return stored if self.cells is None else stored.take(self.cells, axis=2)

    def stamp(self, members: slice, rows: slice) -> str | None:
        array, box = self.array, self.index(members, rows)
        cells = "" if self.cells is None else hashlib.sha256(self.cells.tobytes()).hexdigest()
        rule = f"{array.name}{box}{self.time_axis}{array.decoding}{cells}"
        return joined([array.storage.identity(array.name, box), rule])

    def detached(self) -> Slab:
        return replace(self, array=self.array.detached)
