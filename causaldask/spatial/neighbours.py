"""Which cells of a grid touch, and where cells lie on the unit sphere."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from causaldask.io.grids import Grid

# Cells that are further apart than this many of the steps beside them have a missing cell, or land, between.
_LONGEST_STEP = 1.9


def unit_vectors(longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
    """Points on the unit sphere, along a new last axis, from degrees."""
    east, north = np.radians(longitude), np.radians(latitude)
    return np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], -1)


def degrees_of(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The longitude and latitude of vectors of any length."""
    x, y, z = np.moveaxis(points, -1, 0)
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))


def separation(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The angle between unit vectors, in degrees."""
    chord = one - other
    return np.degrees(2 * np.arcsin(np.minimum(np.sqrt(np.einsum("...i,...i", chord, chord)) / 2, 1)))


def adjacency(grid: Grid) -> csr_array:
    """A symmetric boolean matrix of the cells that share a side or a corner, across the date line too.

    The cells of an unstructured grid touch if they are joined in its Delaunay triangulation.
    """
    points = unit_vectors(grid.longitude, grid.latitude)
    if len(grid.shape) != 2:
        return _joined(*_triangulated(points), len(points))
    down, across = (_joined(*_along(points.reshape(*grid.shape, 3), axis), len(points)) for axis in (0, 1))
    one, other = (down + across + down @ across).nonzero()
    return _joined(one, other, len(points))


def _joined(one: np.ndarray, other: np.ndarray, cells: int) -> csr_array:
    from scipy.sparse import csr_array

    apart = one != other
    pairs = csr_array((np.ones(apart.sum(), bool), (one[apart], other[apart])), shape=(cells, cells))
    return (pairs + pairs.T).tocsr()


def _along(points: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
    """Each cell and the next, or the last and the first, where the step is like those beside it."""
    cells = np.arange(points[..., 0].size).reshape(points.shape[:2])
    steps = separation(points, np.roll(points, -1, axis))
    beside = np.fmax(np.roll(steps, 1, axis), np.roll(steps, -1, axis))
    near = steps <= _LONGEST_STEP * beside + 1e-9
    return cells[near], np.roll(cells, -1, axis)[near]


def _triangulated(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from scipy.spatial import Delaunay

    cells = np.flatnonzero(np.isfinite(points).all(axis=1))
    if len(cells) < 4:
        return np.repeat(cells, len(cells)), np.tile(cells, len(cells))
    # A stereographic projection keeps circles, and so the triangulation. It is centred on the cells.
    centre = points[cells].mean(axis=0) + np.array([1e-4, 2e-4, 3e-4])
    axes = np.linalg.svd(centre[None])[2]
    plane = points[cells] @ axes[1:].T / (1 + points[cells] @ centre / np.linalg.norm(centre))[:, None]
    triangles = cells[Delaunay(plane, qhull_options="QJ Qbb").simplices]
    one, other = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    lengths = separation(points[one], points[other])
    shortest = np.full(len(points), np.inf)
    np.minimum.at(shortest, np.r_[one, other], np.r_[lengths, lengths])
    usual = np.maximum(np.maximum(shortest[one], shortest[other]), np.median(lengths))
    near = lengths <= _LONGEST_STEP * usual
    return one[near], other[near]
