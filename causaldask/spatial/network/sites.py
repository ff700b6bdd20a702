"""The places that patches are made of: a field's cells, and blocks of cells at ever coarser levels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from causaldask.spatial.neighbours import degrees_of, separation

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# With fewer or wider blocks, a patch would cover most of a region, or more than an ocean basin.
_FEWEST_BLOCKS, _WIDEST_BLOCK = 24, 12.0


class FieldCells(NamedTuple):
    """One field's cells. Those that are not used have no area."""

    points: np.ndarray  # unit vectors
    area: np.ndarray
    touching: csr_array


class Level(NamedTuple):
    """Sites of one field that are about `spacing` degrees apart."""

    field: int
    spacing: float
    sites: np.ndarray
    points: np.ndarray


@dataclass(frozen=True, eq=False)
class Sites:
    """Every field's cells, used or not, then the blocks. A site's number is its row in the scratch file."""

    points: np.ndarray
    area: np.ndarray
    levels: tuple[tuple[Level, ...], ...]  # by field, from its cells upwards


def lay_out(fields: Sequence[FieldCells]) -> tuple[Sites, list[csr_array]]:
    """The sites, and for each level of blocks in turn, its blocks' weights on the cells."""
    from scipy.sparse import csr_array

    points, areas = [field.points for field in fields], [field.area for field in fields]
    firsts = np.cumsum([0, *map(len, areas)])
    levels, weights = [], []
    for number, field in enumerate(fields):
        used = np.flatnonzero(field.area > 0)
        cells, area = (
            Level(number, _spacing(field), firsts[number] + used, field.points[used]),
            field.area[used],
        )
        own = [cells]
        while (spacing := 2 * own[-1].spacing) <= _WIDEST_BLOCK:
            block = boxes(cells.points, spacing)
            if (count := block.max() + 1) < _FEWEST_BLOCKS:
                break
            weights.append(csr_array((area, (block, cells.sites)), shape=(count, firsts[-1])))
            centres = np.column_stack([np.bincount(block, area * axis) for axis in cells.points.T])
            centres = centres / np.linalg.norm(centres, axis=1, keepdims=True)
            own.append(Level(number, spacing, sum(map(len, areas)) + np.arange(count), centres))
            points.append(centres)
            areas.append(np.bincount(block, area))
        levels.append(tuple(own))
    return Sites(np.concatenate(points), np.concatenate(areas), tuple(levels)), weights


def boxes(points: np.ndarray, side: float) -> np.ndarray:
    """Number the squares that hold the points, from south to north. Their sides are about `side` degrees."""
    east, north = degrees_of(points)
    south = north.min() - side / 8  # so that no line of a regular grid lies on an edge
    line = np.floor((north - south) / side)
    around = np.maximum(np.round(360 / side * np.cos(np.radians(south + (line + 0.5) * side))), 1)
    column = np.floor((east + side / 8) % 360 / 360 * around)
    return np.unique(line * (around.max() + 1) + column, return_inverse=True)[1]


def _spacing(field: FieldCells) -> float:
    """The usual distance between cells, along the direction in which it is longest."""
    sample = np.flatnonzero(field.area > 0)
    sample = sample[:: len(sample) // 500 + 1]
    cell, other = field.touching[sample].nonzero()
    distances = separation(field.points[sample[cell]], field.points[other])
    # Of a cell's eight neighbours, the third and fourth nearest lie along that direction.
    own = [
        np.sort(part)[:4][-1] for part in np.split(distances, np.flatnonzero(np.diff(cell)) + 1) if len(part)
    ]
    return (float(np.median(own)) if own else 0.0) or 1.0
