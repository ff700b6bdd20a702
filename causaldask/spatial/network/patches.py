"""The fixed family of patches that the search may choose from, and what each choice costs.

A patch is a circle or an ellipse around a site. Each has a share of one, fixed before any value is seen.
A test's p-value, divided by the shares of its two patches, therefore allows for the whole search: this is
Bonferroni's bound with weights (Genovese, Roeder and Wasserman 2006). Every size has the same total share,
so the few large patches are not charged for the many small ones. Large patches at neighbouring sites are
nearly the same test, so a sparse set of circles, the landmarks, have a further share to themselves.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from causaldask.spatial.neighbours import separation
from causaldask.spatial.network.sites import Level, Sites, boxes

# Radii, in spacings of a level. On a square grid they hold 1, 5, 13 and 25 sites, and the next level's 13 are
# 52 of these, so that areas double.
CELL_RADII, BLOCK_RADII = (0.5, 1.2, 2.05, 2.9), (2.05, 2.9)
# The long axis over the radius, its angle from east, and the shape's share. Climate's patterns lie east-west.
_STRETCH, _ANGLE, _SHARE = np.array(
    [(1, 0, 0.6), (1.6, 0, 0.16), (1.6, np.pi / 4, 0.08), (1.6, np.pi / 2, 0.08), (1.6, -np.pi / 4, 0.08)]
).T
_CENTRES_APART = 0.7  # radii, of screened circles: a circle between them still overlaps the nearest by 70%
_LANDMARKS_SHARE = 1 / 3  # it costs other links 2% of their score, and spares a pair of landmarks about 20%
_CENTRES_TRIED = 9  # a site and those around it


class Patch(NamedTuple):
    size: int  # its number in `Patches.sizes`
    centre: int  # a site
    shape: int = 0  # a circle


class PatchSize(NamedTuple):
    level: Level
    radius: float  # in degrees
    rank: int  # among its field's sizes: 0 is a single cell
    share: float  # of each centre
    screened: (
        np.ndarray
    )  # the places in the level of the circles that are screened: none for every second size
    landmark_share: float  # of each of those

    @property
    def shapes(self) -> int:
        return len(_SHARE) if self.rank > 1 else 1


class Outlines(NamedTuple):
    """Ellipses on the sphere, as arrays that broadcast."""

    centre: np.ndarray
    long_axis: np.ndarray  # a unit vector along the surface
    radius: np.ndarray
    stretch: np.ndarray

    def towards(self, points: np.ndarray) -> np.ndarray:
        """The distance from the centre to the edge, in the direction of the points."""
        aside = np.maximum(1 - np.einsum("...i,...i", self.centre, points) ** 2, 1e-18)
        along = np.minimum(np.einsum("...i,...i", self.long_axis, points) ** 2 / aside, 1)
        return self.radius / np.sqrt(along / self.stretch**2 + (1 - along) * self.stretch**2)

    def edge_facing(self, point: np.ndarray) -> np.ndarray:
        """Of one ellipse."""
        way, angle = point - (point @ self.centre) * self.centre, np.radians(self.towards(point))
        return np.cos(angle) * self.centre + np.sin(angle) * way / max(np.linalg.norm(way), 1e-12)

    def gap(self, other: Outlines) -> np.ndarray:
        """The degrees from edge to edge, along the line between the centres. Negative where they overlap."""
        return separation(self.centre, other.centre) - self.towards(other.centre) - other.towards(self.centre)

    def column(self) -> Outlines:
        """To compare each of these with each of some others."""
        return Outlines(*(part[:, None] for part in self))


@dataclass(frozen=True, eq=False)
class Patches:
    """Methods take one patch, or an array with a row for each patch."""

    sites: Sites
    sizes: tuple[PatchSize, ...]

    @classmethod
    def on(cls, sites: Sites) -> Patches:
        sizes = []
        for cells, *blocks in sites.levels:
            own = [(cells, radius) for radius in CELL_RADII]
            own += [(level, radius) for level in blocks for radius in BLOCK_RADII]
            landmark_sizes = len(sites.levels) * len(own[3::2])
            for rank, (level, radius) in enumerate(own):
                screened = _screened(level, radius, rank)
                share = (1 - _LANDMARKS_SHARE) / (len(sites.levels) * len(own) * len(level.sites))
                further = (
                    _LANDMARKS_SHARE / (landmark_sizes * len(screened)) if rank > 1 and rank % 2 else 0.0
                )
                sizes.append(PatchSize(level, radius * level.spacing, rank, share, screened, further))
        return cls(sites, tuple(sizes))

    @cached_property
    def _by_size(self) -> np.ndarray:
        return np.array(
            [(size.radius, size.shapes, size.share, size.landmark_share) for size in self.sizes]
        ).T

    @cached_property
    def _holds_landmark(self) -> np.ndarray:
        """By site. Each level has one size of landmark."""
        holds = np.zeros(len(self.sites.area), bool)
        for size in self.sizes:
            holds[size.level.sites[size.screened]] |= size.landmark_share > 0
        return holds

    def field(self, patch: Patch) -> int:
        return self.sizes[patch.size].level.field

    def cost(self, patches: Patch | np.ndarray) -> np.ndarray:
        """Minus the logarithm of the share."""
        size, centre, shape = np.asarray(patches).T
        _, shapes, share, further = self._by_size[:, size]
        landmark = self._holds_landmark[centre] & (shape == 0)
        return -np.log(share * np.where(shapes > 1, _SHARE[shape], 1) + further * landmark)

    def outlines(self, patches: Patch | np.ndarray) -> Outlines:
        size, centre, shape = np.asarray(patches).T
        points = self.sites.points[centre]
        x, y, z = points.T
        ring = np.maximum(np.hypot(x, y), 1e-12)
        east, north = np.array([-y / ring, x / ring, 0 * z]), np.array([-z * x / ring, -z * y / ring, ring])
        axis = (np.cos(_ANGLE[shape]) * east + np.sin(_ANGLE[shape]) * north).T
        return Outlines(points, axis, self._by_size[0, size], _STRETCH[shape])

    def members(self, patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sites in some patches that are of one size and near each other, and each patch's weights."""
        size, outlines = self.sizes[patches[0, 0]], self.outlines(patches)
        if size.rank == 0:
            return patches[:, 1], np.diag(self.sites.area[patches[:, 1]])
        middle = outlines.centre[0]
        span = (separation(outlines.centre, middle) + outlines.radius * outlines.stretch).max()
        near = size.level.sites[size.level.points @ middle >= np.cos(np.radians(min(span, 180)))]
        points, outlines = self.sites.points[near], outlines.column()
        inside = separation(outlines.centre, points) <= outlines.towards(points)
        used = inside.any(axis=0)
        return near[used], inside[:, used] * self.sites.area[near[used]]

    def around(self, patch: Patch) -> Iterator[np.ndarray]:
        """Patches to try in place of one, an array for each size.

        They are those of each shape at the nearest sites, in this size and the two beside it, and the
        screened circles of the next smaller size that lie within it.
        """
        own, place = self.sizes[patch.size], self.sites.points[patch.centre]
        for number in range(patch.size - min(own.rank, 1), min(patch.size + 2, len(self.sizes))):
            size = self.sizes[number]
            if size.level.field == own.level.field:
                centres = size.level.sites[nearest(size.level.points, place)]
                yield np.array(
                    [(number, centre, shape) for centre in centres for shape in range(size.shapes)]
                )
        if own.rank > 2:
            number = patch.size - 3 + own.rank % 2
            level, screened = self.sizes[number].level, self.sizes[number].screened
            points = level.points[screened]
            centres = level.sites[screened[separation(points, place) <= self.outlines(patch).towards(points)]]
            yield np.column_stack(np.broadcast_arrays(number, centres, 0))


def _screened(level: Level, radius: float, rank: int) -> np.ndarray:
    if rank % 2 == 0:
        return np.arange(0 if rank else len(level.sites))
    side = max(_CENTRES_APART * radius, np.sqrt(2)) * level.spacing
    return np.unique(boxes(level.points, side), return_index=True)[1]


def nearest(points: np.ndarray, place: np.ndarray, count: int = _CENTRES_TRIED) -> np.ndarray:
    """The numbers of the points nearest to a place, the nearest first."""
    distance = -(points @ place)
    found = np.argpartition(distance, count)[:count] if len(points) > count else np.arange(len(points))
    return found[np.lexsort((found, distance[found]))]
