"""Area-weighted means of a field over regions, with each chunk read once, a tile at a time."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple
from uuid import uuid4

import numpy as np

from causaldask.io.cache import cached
from causaldask.io.pieces import Block, Piece, Reduction, supplied
from causaldask.io.reading.arrays import Edges, coarsened, longest, touched, widened, within
from causaldask.io.reading.slabs import Slab
from causaldask.io.source import BLOCK_VALUES, joined
from causaldask.io.values.flags import mask_flags

TILE_VALUES = 1 << 21  # that one task decodes at a time
_UNWANTED = 8  # times as many may be unpacked around them
_FIRST_STEPS = 12  # of monthly values, every season


class Tile(NamedTuple):
    """Cells that share no chunk with those of another tile."""

    parts: dict[int, slice]  # by axis of the variable
    cells: np.ndarray | None  # those of the box that lie in some region
    weights: np.ndarray  # by cell and region


def tiles_of(slab: Slab, axes: Sequence[int], weights: np.ndarray) -> tuple[Tile, ...]:
    """Cover the cells that have weight. `weights` is by the grid's axes, which are `axes`, and by region."""
    used, edges = np.asarray(weights.any(-1)), [slab.array.edges[axis] for axis in axes]
    most = TILE_VALUES // (longest(slab.time_edges) * longest(slab.member_edges))

    def cover(box: list[slice]) -> Iterator[list[slice]]:
        inside = used[tuple(box)]
        if not inside.any():
            return
        others = [tuple(other for other in range(used.ndim) if other != axis) for axis in range(used.ndim)]
        lines = [
            part.start + np.flatnonzero(inside.any(rest)) for part, rest in zip(box, others, strict=True)
        ]
        box = [slice(int(own[0]), int(own[-1]) + 1) for own in lines]
        chunked = map(widened, edges, box, used.shape)
        large = math.prod(part.stop - part.start for part in chunked) > most
        for axis, own in enumerate(lines):
            if (cut := _cut(edges[axis], own, used.shape[axis], large)) is not None:
                for part in (slice(box[axis].start, cut), slice(cut, box[axis].stop)):
                    yield from cover([*box[:axis], part, *box[axis + 1 :]])
                return
        yield box

    tiles = []
    for box in cover([slice(0, size) for size in used.shape]):
        inside = used[tuple(box)].ravel()
        own = weights[tuple(box)].reshape(len(inside), -1)[inside]
        tiles.append(
            Tile(dict(zip(axes, box, strict=True)), None if inside.all() else np.flatnonzero(inside), own)
        )
    return tuple(tiles)


def first_flags(slab: Slab, tiles: Sequence[Tile], missing: tuple[float, ...]) -> tuple[float, ...]:
    """The flags in the regions' first steps, where those are cheap to read. One tile may not show them."""
    slabs = [slab.narrowed(tile.parts, tile.cells) for tile in tiles]
    step_values = sum(own.chunked_size for own in slabs) * longest(slab.member_edges)
    if slab.array.dask_name or step_values * longest(slab.time_edges) > 4 * TILE_VALUES:
        return ()
    rows = slice(0, min(max(TILE_VALUES // step_values, 1), _FIRST_STEPS, slab.rows))
    with slab.array.storage.reading():
        stored = np.concatenate([own.read(slice(0, 1), rows).ravel() for own in slabs])
    return tuple(mask_flags(slab.array.decoding.apply(stored).astype(float)[:, None], missing).flags)


def _cut(edges: Edges, lines: np.ndarray, size: int, large: bool) -> int | None:
    """An edge between chunks: in a wide gap, as between the halves of a box across the seam, or midway."""
    at = int(np.diff(lines, append=lines[-1]).argmax())
    chunks = touched(edges, slice(lines[at], lines[min(at + 1, len(lines) - 1)] + 1))
    if len(chunks) > 1 and lines[at + 1] - lines[at] > size // 8 + 1:
        return edges[chunks[1]]
    chunks = touched(edges, slice(lines[0], lines[-1] + 1))
    return edges[chunks[len(chunks) // 2]] if large and len(chunks) > 1 else None


@dataclass(frozen=True, eq=False)
class RegionMeans:
    """One member's means. Missing and flagged cells are left out of each step's mean."""

    slab: Slab
    tiles: tuple[Tile, ...]
    terms: tuple[tuple[int, ...], ...]  # by column: a region, and any that is subtracted from it
    missing: tuple[float, ...]
    blocks: Edges  # in time
    cost: int
    member: int = 0
    token: str = field(default_factory=lambda: uuid4().hex)

    @classmethod
    def of(
        cls,
        slab: Slab,
        tiles: tuple[Tile, ...],
        terms: tuple[tuple[int, ...], ...],
        missing: tuple[float, ...],
    ) -> RegionMeans:
        slabs = [slab.narrowed(tile.parts) for tile in tiles]
        cells = max(max(own.size, own.chunked_size // _UNWANTED) for own in slabs)
        blocks = coarsened(slab.time_edges, TILE_VALUES // (cells * longest(slab.member_edges)))
        # A read is handed only sums, so it can afford a whole block.
        return cls(slab, tiles, terms, missing, blocks, max(BLOCK_VALUES // longest(blocks), len(terms)))

    def of_member(self, member: int) -> RegionMeans:
        return self if self.slab.member_axis is None else replace(self, member=member)

    @property
    def rows(self) -> int:
        return self.slab.rows

    @property
    def width(self) -> int:
        return len(self.terms)

    @property
    def lazy(self) -> bool:
        return bool(self.slab.array.dask_name)

    def cuts(self) -> np.ndarray:
        edges = np.array(self.blocks)
        return edges[edges < self.rows]

    @cached_property
    def _members(self) -> slice:
        """Those that share this one's chunks."""
        return widened(self.slab.member_edges, slice(self.member, self.member + 1), self.slab.members)

    def _reductions(self, start: int, stop: int) -> Iterator[tuple[slice, Reduction]]:
        for block in touched(self.blocks, slice(start, stop)):
            rows = slice(self.blocks[block], min(self.blocks[block + 1], self.rows))
            for number, tile in enumerate(self.tiles):
                key = self.token, self._members.start, block, number
                yield rows, Reduction(key, partial(self._sums, tile, rows), partial(self._blocks, tile, rows))

    def _blocks(self, tile: Tile, rows: slice) -> Iterator[Block]:
        return self.slab.array.blocks(self.slab.narrowed(tile.parts).index(self._members, rows))

    def pieces(self, start: int, stop: int) -> Iterator[Piece]:
        return (reduction for _, reduction in self._reductions(start, stop))

    def _sums(self, tile: Tile, rows: slice) -> np.ndarray:
        """The weighted sums and the weights that are present, each by member, row and region."""
        array = self.slab.array
        with array.storage.reading():
            stored = self.slab.narrowed(tile.parts, tile.cells).read(self._members, rows)
        lines, step = stored.reshape(-1, stored.shape[2]), max(TILE_VALUES // stored.shape[2], 1)
        sums = np.empty((2, len(lines), tile.weights.shape[1]))
        for at in range(0, len(lines), step):
            values = np.array(array.decoding.apply(lines[at : at + step]), np.float64, order="C")
            sums[1, at : at + step] = tile.weights.sum(0)
            if mask_flags(values.reshape(-1, 1), self.missing).missing.any():
                absent = np.isnan(values)
                np.putmask(values, absent, 0)
                sums[1, at : at + step] = ~absent @ tile.weights
            sums[0, at : at + step] = values @ tile.weights
        return sums.reshape(2, *stored.shape[:2], -1)

    def read(self, start: int, stop: int) -> np.ndarray:
        wanted, regions = slice(start, stop), self.tiles[0].weights.shape[1]
        totals = np.zeros((2, stop - start, regions))
        for rows, reduction in self._reductions(start, stop):
            if (sums := supplied(reduction.key)) is None:
                size = 16 * (self._members.stop - self._members.start) * (rows.stop - rows.start) * regions
                sums = cached(reduction.key, max(size, BLOCK_VALUES), reduction.work)  # and never many
            totals[:, within(rows, wanted)] += sums[
                :, self.member - self._members.start, within(wanted, rows)
            ]
        means = totals[0] / np.where(totals[1] > 0, totals[1], np.nan)
        return np.stack([means[:, first] - means[:, rest].sum(1) for first, *rest in self.terms], axis=1)

    def stamp(self, start: int, stop: int) -> str | None:
        own, rows = slice(self.member, self.member + 1), slice(start, stop)
        weights = hashlib.sha256(b"".join(tile.weights.tobytes() for tile in self.tiles)).hexdigest()
        stamps = [self.slab.narrowed(tile.parts, tile.cells).stamp(own, rows) for tile in self.tiles]
        return joined([*stamps, f"{weights}{self.terms}{self.missing}"])

    def select(self, columns: Sequence[int]) -> RegionMeans:
        return replace(self, terms=tuple(self.terms[column] for column in columns))

    def detached(self) -> RegionMeans:
        return replace(self, slab=self.slab.detached())
