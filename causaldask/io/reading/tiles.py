"""Cover the cells of some regions with tiles that share no chunk."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from causaldask.io.reading.arrays import Edges, longest, touched, widened
from causaldask.io.reading.slabs import Slab

TILE_VALUES = 1 << 21  # that one task decodes at a time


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


def _cut(edges: Edges, lines: np.ndarray, size: int, large: bool) -> int | None:
    """An edge between chunks: in a wide gap, as between the halves of a box across the seam, or midway."""
    at = int(np.diff(lines, append=lines[-1]).argmax())
    chunks = touched(edges, slice(lines[at], lines[min(at + 1, len(lines) - 1)] + 1))
    if len(chunks) > 1 and lines[at + 1] - lines[at] > size // 8 + 1:
        return edges[chunks[1]]
    chunks = touched(edges, slice(lines[0], lines[-1] + 1))
    return edges[chunks[len(chunks) // 2]] if large and len(chunks) > 1 else None
