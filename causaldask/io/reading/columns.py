"""Slabs side by side, as the columns of a series."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any
from uuid import uuid4

import numpy as np

from causaldask.io import source
from causaldask.io.cache import cached
from causaldask.io.pieces import Piece
from causaldask.io.reading.arrays import Edges, coarsened, longest, touched, widened, within
from causaldask.io.reading.slabs import Slab

_LARGEST_CACHED = 2 << 30  # bytes
_BLOCKS_PER_READ = 2  # of values that are not stored in chunks


@dataclass(frozen=True, eq=False)
class Columns:
    """One member's rows. The slabs have the same storage, rows and members."""

    slabs: tuple[Slab, ...]
    token: Hashable  # the same for the same slabs, in any process
    rows: int
    width: int
    cost: int
    chunks: Edges  # in time
    groups: Edges  # of members that are read together
    member: int = 0

    @classmethod
    def of(cls, slabs: Sequence[Slab], token: Hashable = None) -> Columns:
        first, lazy = slabs[0], any(slab.array.dask_name for slab in slabs)
        # A Dask block is held whole, however little of it is wanted.
        cost = sum(s.chunked_size if s.array.dask_name else s.size for s in slabs)
        chunks = max((slab.time_edges for slab in slabs), key=longest)
        groups = coarsened(first.member_edges, source.BLOCK_VALUES // (cost * first.rows))
        groups = range(first.members + 1) if lazy else groups
        width = sum(slab.width for slab in slabs)
        return cls(tuple(slabs), token or uuid4().hex, first.rows, width, cost, chunks, groups)

    def of_member(self, member: int) -> Columns:
        """Itself, if it has no members and so serves all."""
        return self if self.slabs[0].member_axis is None else replace(self, member=member)

    @property
    def lazy(self) -> bool:
        return any(slab.array.dask_name for slab in self.slabs)

    @property
    def _own(self) -> slice:
        return slice(self.member, self.member + 1)

    def cuts(self) -> np.ndarray:
        if longest(self.chunks) == 1:
            # Each read opens the file again, so reads are longer than they would otherwise be.
            return np.arange(0, self.rows, max(_BLOCKS_PER_READ * source.BLOCK_VALUES // self.cost, 1))
        edges = np.array(coarsened(self.chunks, source.BLOCK_VALUES // 16 // self.cost))
        return edges[edges < self.rows]

    def read(self, start: int, stop: int) -> np.ndarray:
        """Chunks that other reads need too, being very long or shared by members, are kept for them."""
        rows, members = slice(start, stop), widened(self.groups, self._own, self.slabs[0].members)
        wide = widened(self.chunks, rows, self.rows)
        giant = wide != rows and longest(self.chunks) * self.cost > 4 * source.BLOCK_VALUES
        if (members == self._own and not giant) or self.lazy:
            return self._read(self._own, rows, np.float64)[0]
        single = all(
            s.array.variable.dtype == "f4" and "scale_factor" not in s.array.decoding.attrs
            for s in self.slabs
        )
        dtype = np.dtype("f4" if single else "f8")
        size = (members.stop - members.start) * (wide.stop - wide.start) * self.width * dtype.itemsize
        if size > _LARGEST_CACHED:
            return self._read(self._own, rows, np.float64)[0]
        key = self.token, members.start, wide.start, wide.stop
        block = cached(key, size, lambda: self._read(members, wide, dtype), 2 * size)
        return block[self.member - members.start, within(rows, wide)].astype(np.float64, order="C")

    def _read(self, members: slice, rows: slice, dtype: Any) -> np.ndarray:
        count = members.stop - members.start
        values = np.empty((count, rows.stop - rows.start, self.width), dtype)
        if count > 1 and len(self.slabs) == self.width:
            # Each variable is written in one piece. A member's rows are interleaved later, within the cache.
            values = np.moveaxis(values.reshape(self.width, count, -1), 0, -1)
        edges = coarsened(self.chunks, 4 * source.BLOCK_VALUES // (count * self.cost))
        for block in touched(edges, rows):
            part = slice(max(edges[block], rows.start), min(edges[block + 1], rows.stop))
            with self.slabs[0].array.storage.reading():
                stored = [slab.read(members, part) for slab in self.slabs]
            decoded = [slab.array.decoding.apply(own) for slab, own in zip(self.slabs, stored, strict=True)]
            source.interleave(decoded, values[:, within(part, rows)])
        return values

    def pieces(self, start: int, stop: int) -> Iterator[Piece]:
        for slab in self.slabs:
            if slab.array.dask_name:
                yield from slab.array.blocks(slab.index(self._own, slice(start, stop)))

    def stamp(self, start: int, stop: int) -> str | None:
        return source.joined([slab.stamp(self._own, slice(start, stop)) for slab in self.slabs])

    def select(self, columns: Sequence[int]) -> Columns:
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
        return Columns.of(slabs, (self.token, tuple(columns))).of_member(self.member)

    def detached(self) -> Columns:
        return replace(self, slabs=tuple(slab.detached() for slab in self.slabs))
