"""An xarray variable, and the chunks that it is stored or computed in."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, product
from typing import Any

import numpy as np
import xarray as xr

from causaldask.io.pieces import Block, supplied
from causaldask.io.stored.decoding import Decoding
from causaldask.io.stored.opened import Box, Storage

Edges = Sequence[int]  # where each chunk begins, and one at or beyond the end


def touched(edges: Edges, part: slice) -> range:
    """The numbers of the chunks that a slice touches."""
    return range(bisect_right(edges, part.start) - 1, bisect_left(edges, part.stop))


def widened(edges: Edges, part: slice, end: int) -> slice:
    """The whole chunks around a slice."""
    chunks = touched(edges, part)
    return slice(edges[chunks.start], min(edges[chunks.stop], end))


def longest(edges: Edges) -> int:
    return edges.step if isinstance(edges, range) else int(np.diff(edges).max())


def coarsened(edges: Edges, size: int) -> Edges:
    """Join chunks into groups of at most `size`. A larger chunk stays as it is."""
    if isinstance(edges, range):
        step = edges.step * max(size // edges.step, 1)
        return range(0, edges[-1] + step, step)
    kept = [0]
    while kept[-1] < len(edges) - 1:
        kept.append(max(bisect_right(edges, edges[kept[-1]] + size) - 1, kept[-1] + 1))
    return [edges[at] for at in kept]


def within(part: slice, outer: slice) -> slice:
    """What `part` covers of `outer`, counted from the start of that."""
    return slice(max(part.start - outer.start, 0), min(part.stop, outer.stop) - outer.start)


@dataclass(frozen=True, eq=False)
class ChunkedArray:
    name: str
    variable: xr.Variable
    edges: tuple[Edges, ...]  # by axis; every index is an edge where any piece can be read alone
    storage: Storage = field(default_factory=Storage)
    decoding: Decoding = field(default_factory=Decoding)
    dask_name: str | None = None

    @classmethod
    def of(cls, name: str, variable: xr.Variable, storage: Storage, decoding: Decoding) -> ChunkedArray:
        if variable.chunks:
            computed = tuple([0, *accumulate(sizes)] for sizes in variable.chunks)
            return cls(name, variable, computed, storage, decoding, variable.data.name)
        stored = variable.encoding.get("preferred_chunks")
        # A dimension that was renamed is taken to be one chunk.
        sizes = [
            min(stored.get(dim, size), size) or 1 if stored else 1 for dim, size in variable.sizes.items()
        ]
        edges = tuple(range(0, end + size, size) for end, size in zip(variable.shape, sizes, strict=True))
        return cls(name, variable, edges, storage, decoding)

    @cached_property
    def detached(self) -> ChunkedArray:
        """Without its Dask graph, for tasks that are given the blocks."""
        if not self.dask_name:
            return self
        return replace(self, variable=_Outline(self.variable.dims, self.variable.shape, self.variable.dtype))  # type: ignore[arg-type]

    def blocks(self, box: Box) -> Iterator[Block]:
        """The Dask blocks that a box needs."""
        if self.dask_name:
            for index in product(*map(touched, self.edges, box)):
                yield Block((self.dask_name, *index), self.variable.data)

    def read(self, index: Box) -> np.ndarray:
        """Values as stored, which may be a view. Call it inside `storage.reading()`."""
        if self.dask_name and (values := self._from_blocks(index)) is not None:
            return values
        values = self.variable[index].values
        return values.astype(float) if values.dtype.kind == "O" else values

    def _from_blocks(self, box: Box) -> np.ndarray | None:
        values = np.empty([part.stop - part.start for part in box], self.variable.dtype)
        for index in product(*map(touched, self.edges, box)):
            extent = [slice(edges[at], edges[at + 1]) for edges, at in zip(self.edges, index, strict=True)]
            if (block := supplied((self.dask_name, *index))) is None:
                return None
            values[tuple(map(within, extent, box))] = block[tuple(map(within, box, extent))]
        return values


@dataclass(frozen=True)
class _Outline:
    """What is left of a variable in a detached array."""

    dims: tuple[Any, ...]
    shape: tuple[int, ...]
    dtype: np.dtype
    data = None
