"""The patches that are screened: every cell, and overlapping circles of every second size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from causaldask.spatial.network.patches import Patches
from causaldask.spatial.network.sites import FieldCells

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NEIGHBOURS = 8


class PatchLevel(NamedTuple):
    """The screened patches of one size."""

    size: int
    field: int
    first: int  # its first patch's number in the lattice
    points: np.ndarray

    @property
    def numbers(self) -> np.ndarray:
        return self.first + np.arange(len(self.points))


@dataclass(frozen=True, eq=False)
class Lattice:
    """Arrays with a row for each screened patch, layer after layer."""

    layers: tuple[PatchLevel, ...]
    patches: np.ndarray
    rows: np.ndarray  # of its series in the scratch file
    cell_neighbours: np.ndarray  # by cell: the rows of the used cells that touch it, padded with its own


def build_lattice(patches: Patches, fields: Sequence[FieldCells]) -> Lattice:
    """The circles' rows follow the sites' in the scratch file."""
    layers, listed, rows = [], list[np.ndarray](), []
    next_row = len(patches.sites.points)
    for number, size in enumerate(patches.sizes):
        level, chosen = size.level, size.screened
        if not len(chosen):
            continue
        rows.append(next_row + np.arange(len(chosen)) if size.rank else level.sites)
        next_row += len(chosen) * bool(size.rank)
        layers.append(PatchLevel(number, level.field, sum(map(len, listed)), level.points[chosen]))
        listed.append(np.column_stack(np.broadcast_arrays(number, level.sites[chosen], 0)))
    firsts = np.cumsum([0, *(len(field.area) for field in fields)])
    neighbours = [first + _neighbour_table(field) for first, field in zip(firsts, fields, strict=False)]
    return Lattice(tuple(layers), np.concatenate(listed), np.concatenate(rows), np.concatenate(neighbours))


def circle_weights(patches: Patches, circles: np.ndarray) -> csr_array:
    """The weights on the sites of many circles of one size."""
    from scipy.sparse import csr_array
    from scipy.spatial import KDTree

    size, sites = patches.sizes[circles[0, 0]], patches.sites
    centres, chord = sites.points[circles[:, 1]], 2 * np.sin(np.radians(min(size.radius, 180)) / 2)
    near = _within_heights(size.level.points, centres, chord)
    pairs = KDTree(centres).sparse_distance_matrix(
        KDTree(size.level.points[near]), chord, output_type="ndarray"
    )
    inside = size.level.sites[near[pairs["j"]]]
    return csr_array((sites.area[inside], (pairs["i"], inside)), shape=(len(circles), len(sites.area)))


def nearest_in(layer: PatchLevel, places: np.ndarray, count: int, spacing: float) -> np.ndarray:
    """For each place, the layer's nearest patches. One that is over `spacing` degrees away is given as -1."""
    from scipy.spatial import KDTree

    chord = float(np.radians(spacing))
    near = _within_heights(layer.points, places, chord)
    found = KDTree(layer.points[near]).query(places, [*range(1, count + 1)], distance_upper_bound=chord)[1]
    return np.r_[layer.first + near, -1][found]


def _within_heights(points: np.ndarray, places: np.ndarray, chord: float) -> np.ndarray:
    """The points in the belt of latitudes around some places, which is all that a tile's tree needs."""
    low, high = places[:, 2].min() - chord, places[:, 2].max() + chord
    return np.flatnonzero((points[:, 2] >= low) & (points[:, 2] <= high))


def _neighbour_table(field: FieldCells) -> np.ndarray:
    cell, other = field.touching.nonzero()
    used = field.area[other] > 0
    cell, other = cell[used], other[used]
    place = np.arange(len(cell)) - np.searchsorted(cell, np.arange(len(field.area)))[cell]
    table = np.repeat(np.arange(len(field.area), dtype=np.int32)[:, None], NEIGHBOURS, axis=1)
    kept = place < NEIGHBOURS
    table[cell[kept], place[kept]] = other[kept]
    return table
