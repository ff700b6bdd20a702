"""Area-weighted means of a field over regions, with each chunk read once, a tile at a time."""

from __future__ import annotations

import hashlib
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from uuid import uuid4

import numpy as np

from causaldask.io.cache import cached
from causaldask.io.pieces import Block, Reduction, supplied
from causaldask.io.reading.arrays import Edges, coarsened, longest, touched, widened, within
from causaldask.io.reading.slabs import Slab
from causaldask.io.reading.tile_sums import HeldBack, TileSums
from causaldask.io.reading.tiles import TILE_VALUES, Tile
from causaldask.io.source import BLOCK_VALUES, joined
from causaldask.io.values.flags import remark_on_flags
from causaldask.io.values.tallies import ValueTally

_UNWANTED = 8  # times a tile's values may be unpacked around them
_JUDGED_STEPS = 2048  # whose cells are searched for flags together; a read is widened to whole such stretches


@dataclass(frozen=True, eq=False)
class RegionMeans:
    """One member's means. Missing and flagged cells are left out of each step's mean.

    Flags are told from all the regions' cells over stretches of steps, which never follow the chunks.
    """

    name: str
    slab: Slab
    tiles: tuple[Tile, ...]
    terms: tuple[tuple[int, ...], ...]  # by column: a region, and any that is subtracted from it
    missing: tuple[float, ...]
    blocks: Edges  # in time, along the chunks
    stretches: Edges
    cost: int
    member: int = 0
    token: str = field(default_factory=lambda: uuid4().hex)

    @classmethod
    def of(
        cls,
        name: str,
        slab: Slab,
        tiles: tuple[Tile, ...],
        terms: tuple[tuple[int, ...], ...],
        missing: tuple[float, ...],
    ) -> RegionMeans:
        slabs = [slab.narrowed(tile.parts) for tile in tiles]
        cells = max(max(own.size, own.chunked_size // _UNWANTED) for own in slabs)
        blocks = coarsened(slab.time_edges, TILE_VALUES // (cells * longest(slab.member_edges)))
        stretches = [*range(0, max(slab.rows - _JUDGED_STEPS // 2, 1), _JUDGED_STEPS), slab.rows]
        # A read is handed only sums, so it can afford a whole block and stretch.
        cost = max(BLOCK_VALUES // max(longest(blocks), _JUDGED_STEPS), len(terms))
        return cls(name, slab, tiles, terms, missing, blocks, stretches, cost)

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
        after = np.searchsorted(self.stretches[:-1], self.blocks, side="right")
        return np.array(self.stretches)[np.unique(after - 1)]

    @cached_property
    def _members(self) -> slice:
        """Those that share this one's chunks."""
        return widened(self.slab.member_edges, slice(self.member, self.member + 1), self.slab.members)

    def _judged(self, start: int, stop: int) -> slice:
        return widened(self.stretches, slice(start, stop), self.rows)

    def pieces(self, start: int, stop: int) -> Iterator[Reduction]:
        for block in touched(self.blocks, self._judged(start, stop)):
            rows = slice(self.blocks[block], min(self.blocks[block + 1], self.rows))
            for number, tile in enumerate(self.tiles):
                key = self.token, self._members.start, block, number
                yield Reduction(key, partial(self._sums, tile, rows), partial(self._blocks, tile, rows))

    def _blocks(self, tile: Tile, rows: slice) -> Iterator[Block]:
        return self.slab.array.blocks(self.slab.narrowed(tile.parts).index(self._members, rows))

    def _sums(self, tile: Tile, rows: slice) -> list[list[TileSums]]:
        """For each member that shares the chunks, in parts that lie within one stretch."""
        array = self.slab.array
        with array.storage.reading():
            stored = self.slab.narrowed(tile.parts, tile.cells).read(self._members, rows)
        cuts = {*range(rows.start, rows.stop, max(TILE_VALUES // stored.shape[2], 1)), rows.stop}
        cuts.update(cut for cut in self.stretches if rows.start < cut < rows.stop)

        def summed(own: np.ndarray, start: int, stop: int) -> TileSums:
            decoded = array.decoding.apply(own[within(slice(start, stop), rows)])
            values = np.ascontiguousarray(decoded, np.result_type(decoded, np.float32))
            return TileSums.of(start, values, tile.weights, self.missing)

        return [[summed(own, *ends) for ends in pairwise(sorted(cuts))] for own in stored]

    def _parts(self, rows: slice) -> Iterator[TileSums]:
        size = 16 * (self._members.stop - self._members.start) * longest(self.blocks) * len(self.terms)
        for key, work, _ in self.pieces(rows.start, rows.stop):
            parts = supplied(key) or cached(key, max(size, BLOCK_VALUES), work)  # and never many
            own = parts[self.member - self._members.start]
            yield from (part for part in own if rows.start <= part.start < rows.stop)

    def read(self, start: int, stop: int) -> np.ndarray:
        rows = self._judged(start, stop)
        tallies, held_back = defaultdict[int, list[ValueTally]](list), defaultdict[int, list[HeldBack]](list)
        totals = np.zeros((2, rows.stop - rows.start, self.tiles[0].weights.shape[1]))
        for part in self._parts(rows):
            totals[:, part.start - rows.start :][:, : part.sums.shape[1]] += part.sums
            stretch = bisect(self.stretches, part.start)
            tallies[stretch].append(part.tally)
            held_back[stretch] += part.held_back
            remark_on_flags(part.declared, f"in the cells of {self.name}")
        for stretch, own in tallies.items():
            remark_on_flags(flags := ValueTally.merged(own).flags(), f"in the cells of {self.name}")
            for value, steps, weights in held_back[stretch]:
                if value not in flags:
                    totals[:, steps - rows.start] += value * weights, weights
        sums, weights = totals[:, within(slice(start, stop), rows)]
        means = sums / np.where(weights > 0, weights, np.nan)
        return np.stack([means[:, first] - means[:, rest].sum(1) for first, *rest in self.terms], axis=1)

    def stamp(self, start: int, stop: int) -> str | None:
        own, rows = slice(self.member, self.member + 1), self._judged(start, stop)
        weights = hashlib.sha256(b"".join(tile.weights.tobytes() for tile in self.tiles)).hexdigest()
        stamps = [self.slab.narrowed(tile.parts, tile.cells).stamp(own, rows) for tile in self.tiles]
        return joined([*stamps, f"{start}:{stop}{weights}{self.terms}{self.missing}"])

    def select(self, columns: Sequence[int]) -> RegionMeans:
        return replace(self, terms=tuple(self.terms[column] for column in columns))

    def detached(self) -> RegionMeans:
        return replace(self, slab=self.slab.detached())
