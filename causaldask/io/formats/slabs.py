"""Read columns out of labelled arrays: as they are, or as weighted means over cells."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from causaldask.io.cache import cached
from causaldask.io.formats.stored import Container, Index, Request, Stored
from causaldask.io.source import BLOCK_VALUES, joined
from causaldask.io.values.flags import mask_flags

_LARGEST_CACHED = 2 << 30


def _size(index: Index) -> int:
    return math.prod(part.stop - part.start for part in index)


@dataclass(frozen=True, eq=False)
class Slab:
    """Boxes of one variable, over all its time. Their cells, in order, are columns."""

    variable: Stored
    axis: int | None  # of time; None in a file of one step
    boxes: tuple[Index, ...]  # each with the first step on the time axis
    shared: bool = False  # other members lie in the same chunks
    cells: np.ndarray | None = None  # the cells to keep
    weights: np.ndarray | None = None  # with these, the one column is the mean of the cells

    @cached_property
    def cost(self) -> int:
        return sum(map(_size, self.boxes))

    @cached_property
    def width(self) -> int:
        return 1 if self.weights is not None else self.cost if self.cells is None else len(self.cells)

    @property
    def chunk_rows(self) -> int:
        return self.variable.chunks[self.axis] if self.variable.chunks and self.axis is not None else 0

    def requests(self, start: int, stop: int) -> list[Request]:
        rows = slice(start, stop)
        return [
            (self.variable.name, tuple(rows if axis == self.axis else part for axis, part in enumerate(box)))
            for box in self.boxes
        ]

    def widened(self, index: Index) -> Index:
        """The whole chunks around an index. A small variable without chunks counts as one."""
        variable = self.variable
        chunks = variable.chunks or (
            variable.shape if variable.size <= 16 * BLOCK_VALUES else (1,) * len(index)
        )
        return tuple(
            slice(part.start // size * size, min(-(-part.stop // size) * size, end))
            for part, size, end in zip(index, chunks, variable.shape, strict=True)
        )

    def fill(self, out: np.ndarray, raws: list[np.ndarray], missing: tuple[float, ...]) -> None:
        flat = [(np.moveaxis(raw, self.axis, 0) if self.axis else raw).reshape(len(out), -1) for raw in raws]
        raw = flat[0] if len(flat) == 1 else np.hstack(flat)
        raw = raw if self.cells is None else raw.take(self.cells, axis=1)
        if self.weights is None:
            self.variable.packing.unpack(raw, out)
            return
        values = self.variable.packing.unpack(raw, np.empty(raw.shape))
        if mask_flags(values.reshape(-1, 1), missing).missing.any():
            absent = np.isnan(values)
            values[absent] = 0
            covered = ~absent @ self.weights
            out[:, 0] = values @ self.weights / np.where(covered > 0, covered, np.nan)
        else:
            out[:, 0] = values @ self.weights / self.weights.sum()

    def rule(self) -> str:
        arrays = b"".join(array.tobytes() for array in (self.cells, self.weights) if array is not None)
        return f"{self.variable.packing}{self.axis}{hashlib.sha256(arrays).hexdigest()}"


@dataclass(frozen=True, eq=False)
class Slabs:
    """The slabs of one file, side by side."""

    container: Container
    slabs: tuple[Slab, ...]
    rows: int
    missing: tuple[float, ...]

    @cached_property
    def width(self) -> int:
        return sum(slab.width for slab in self.slabs)

    @cached_property
    def cost(self) -> int:
        return sum(slab.cost for slab in self.slabs)

    @cached_property
    def chunk_rows(self) -> int:
        return max(slab.chunk_rows for slab in self.slabs)

    def cuts(self) -> np.ndarray:
        size = self.chunk_rows or self.rows
        return np.arange(0, self.rows, size * max(BLOCK_VALUES // 16 // (size * self.cost), 1))

    def read(self, start: int, stop: int) -> np.ndarray:
        values = np.empty((stop - start, self.width))
        block = max(4 * BLOCK_VALUES // self.cost, 1)
        block -= block % self.chunk_rows if 0 < self.chunk_rows <= block else 0
        for a, b in pairwise([start, *range(start - start % block + block, stop, block), stop]):
            raws, column = iter(self._fetch(a, b)), 0
            for slab in self.slabs:
                out = values[a - start : b - start, column : column + slab.width]
                slab.fill(out, [next(raws) for _ in slab.boxes], self.missing)
                column += slab.width
        return values

    def _fetch(self, start: int, stop: int) -> list[np.ndarray]:
        wanted = [(slab, *request) for slab in self.slabs for request in slab.requests(start, stop)]
        exact = [(name, index) for _, name, index in wanted]
        giant = self.chunk_rows * self.cost > 4 * BLOCK_VALUES
        if not (giant or self.slabs[0].shared):
            return self.container.read(exact)
        wide = [(name, slab.widened(index)) for slab, name, index in wanted]
        size = sum(
            _size(box) * slab.variable.dtype.itemsize
            for (slab, *_), (_, box) in zip(wanted, wide, strict=True)
        )
        if size > _LARGEST_CACHED or wide == exact:
            return self.container.read(exact)
        blocks = cached((self.container.token, str(wide)), size, lambda: self.container.read(wide), 2 * size)
        return [
            block[tuple(slice(p.start - o.start, p.stop - o.start) for p, o in zip(index, box, strict=True))]
            for block, (_, index), (_, box) in zip(blocks, exact, wide, strict=True)
        ]

    def stamp(self, start: int, stop: int) -> str | None:
        requests = [request for slab in self.slabs for request in slab.requests(start, stop)]
        return joined(
            [self.container.identity(requests), str(requests), *(slab.rule() for slab in self.slabs)]
        )

    def select(self, columns: Sequence[int]) -> Slabs:
        if list(columns) == list(range(self.width)):
            return self
        starts, wanted = np.cumsum([0, *(slab.width for slab in self.slabs)]), np.array(columns)
        owners = np.searchsorted(starts, wanted, side="right") - 1
        slabs = []
        for a, b in pairwise([*np.flatnonzero(np.diff(owners, prepend=-1)), len(wanted)]):
            slab, cells = self.slabs[owners[a]], wanted[a:b] - starts[owners[a]]
            whole = np.array_equal(cells, np.arange(slab.width))
            slabs.append(
                slab if whole else replace(slab, cells=cells if slab.cells is None else slab.cells[cells])
            )
        return replace(self, slabs=tuple(slabs))
