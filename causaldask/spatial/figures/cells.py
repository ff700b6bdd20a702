"""Where the cells of a grid lie on a map of longitude and latitude, and how to paint them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from causaldask.spatial.neighbours import degrees_of, unit_vectors

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import Collection

_SEAMS = (-180.0, 0.0, 20.0)  # where a map of the globe may be cut: 20E leaves every ocean whole
_LEAST_SPAN = 2.0  # degrees
_DOTS_ACROSS = 110  # of stippling: about 0.05 inches apart on a page


@dataclass(frozen=True, eq=False)
class Cells:
    """The centres, each in the grid's shape. A grid is regular if it has a latitude and a longitude axis."""

    longitude: np.ndarray
    latitude: np.ndarray
    regular: bool

    @classmethod
    def of(cls, dataset: xr.Dataset, dims: tuple[Any, ...]) -> Cells:
        on_dims = (array for array in dataset.coords.values() if set(array.dims) <= set(dims))
        named = {array.attrs.get("units"): array for array in on_dims}
        east, north = named["degrees_east"], named["degrees_north"]
        spread = (array.transpose(*dims).values.astype(float) for array in xr.broadcast(east, north))
        return cls(next(spread), next(spread), east.ndim == north.ndim == 1 and len(dims) == 2)

    def centre(self, pattern: np.ndarray) -> tuple[float, float]:
        """The longitude and latitude of the cell nearest the middle of a pattern's highest part."""
        height = np.nan_to_num(pattern).ravel()
        height = height * np.sign(np.sum(height**3))
        points = unit_vectors(self.longitude, self.latitude).reshape(-1, 3)
        high = np.flatnonzero((height >= 0.7 * height.max()) & np.isfinite(points).all(axis=1))
        cell = high[np.argmax(points[high] @ (height[high] @ points[high]))]
        return float(self.longitude.flat[cell]), float(self.latitude.flat[cell])

    def extent(self, shown: np.ndarray, interest: np.ndarray) -> tuple[float, float, float, float]:
        """West, east, south and north of the shown cells. A full circle is cut at its least interest."""
        shown = shown & np.isfinite(self.longitude + self.latitude)
        east, north = np.unique(self.longitude[shown] % 360), self.latitude[shown]
        wide, tall = self._sizes
        south, top = max(north.min() - tall / 2, -90), min(north.max() + tall / 2, 90)
        gaps = np.diff(east, append=east[0] + 360)
        if gaps.max() > max(1.5 * wide, 10):
            west = (east[(gaps.argmax() + 1) % len(east)] + 180) % 360 - 180
            return west - wide / 2, west + 360 - gaps.max() + wide / 2, south, top
        weight = np.nan_to_num(np.abs(interest))
        near = (np.abs((self.longitude - seam + 180) % 360 - 180) < 15 for seam in _SEAMS)
        west = _SEAMS[int(np.argmin([weight[cells].sum() for cells in near]))]
        return west, west + 360, south, top

    def paint(self, ax: Axes, values: np.ndarray, **colours: Any) -> Collection:
        """Colour the cells that have a value, within the limits that `ax` has."""
        from matplotlib.collections import PolyCollection

        west, east = ax.get_xlim()
        if self.regular:
            return self._mesh(ax, values, (west + east) / 2 - 180, colours)
        kept = np.isfinite(values.ravel()) & np.isfinite(self._corners).all(axis=(1, 2))
        corners, values = self._corners[kept], values.ravel()[kept]
        corners[..., 0] -= (corners[:, :1, 0] - (west + east) / 2 + 180) // 360 * 360
        copies = [corners + np.array([turn, 0]) for turn in (-360, 0, 360)]
        seen = [(own[..., 0].max(axis=1) > west) & (own[..., 0].min(axis=1) < east) for own in copies]
        polygons = np.concatenate([own[chosen] for own, chosen in zip(copies, seen, strict=True)])
        painted = PolyCollection(list(polygons), linewidths=0, antialiased=False, rasterized=True, **colours)
        painted.set_array(np.concatenate([values[chosen] for chosen in seen]))
        return ax.add_collection(painted, autolim=False)

    def stipple(self, ax: Axes, marked: np.ndarray) -> Collection:
        """Dot the marked cells. Cells that are drawn smaller than the dots' spacing share a dot."""
        (west, east), (south, _) = ax.get_xlim(), ax.get_ylim()
        known = np.isfinite(self.longitude + self.latitude)
        places = np.column_stack([(self.longitude[known] - west) % 360 + west, self.latitude[known]])
        spacing = (east - west) / _DOTS_ACROSS
        shared = np.array(self._sizes) < spacing
        places = np.where(
            shared, (np.floor((places - [west, south]) / spacing) + 0.5) * spacing + [west, south], places
        )
        dots, dot_of_cell = np.unique(places, axis=0, return_inverse=True)
        share = np.bincount(dot_of_cell.ravel(), marked[known]) / np.bincount(dot_of_cell.ravel())
        x, y = dots[share >= 0.5].T
        return ax.scatter(x, y, s=0.9, c="black", linewidths=0, zorder=1.4)

    def _mesh(self, ax: Axes, values: np.ndarray, west: float, colours: dict[str, Any]) -> Collection:
        longitude, latitude = self.longitude, self.latitude
        if np.ptp(longitude[:, 0]) or np.ptp(latitude[0]):
            longitude, latitude, values = longitude.T, latitude.T, values.T
        east, columns = np.unique((longitude[0] - west) % 360 + west, return_index=True)
        north, rows = np.unique(latitude[:, 0], return_index=True)
        wide, tall = self._sizes
        if east[0] + 360 - east[-1] < 1.5 * wide:
            east, columns = (
                np.r_[east[-1] - 360, east, east[0] + 360],
                np.r_[columns[-1], columns, columns[0]],
            )
        values = values[np.ix_(rows, columns)]
        return ax.pcolormesh(_edges(east, wide), _edges(north, tall), values, rasterized=True, **colours)

    @cached_property
    def _sizes(self) -> tuple[float, float]:
        """A usual cell's width and height, in degrees."""
        east, north = self.longitude, self.latitude
        if east.ndim == 1 or (not self.regular and min(east.shape) < 2):
            side = float(np.sqrt(np.ptp(_finite(east)) * np.ptp(_finite(north)) / east.size))
            return (side or _LEAST_SPAN,) * 2
        wide, tall = (
            max(_median(np.abs((np.diff(angles, axis=axis) + 180) % 360 - 180)) for axis in (0, 1))
            for angles in (east, north)
        )
        return wide or tall or _LEAST_SPAN, tall or wide or _LEAST_SPAN

    @cached_property
    def _corners(self) -> np.ndarray:
        """(cell, corner, longitude and latitude). A cell's corners stay on its side of the date line."""
        centres = np.stack([self.longitude, self.latitude], -1).reshape(-1, 1, 2)
        if self.longitude.ndim == 1 or min(self.longitude.shape) < 2:
            return centres + np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * self._sizes / 2
        # Midpoints are taken in space, where neither the date line nor a pole is special.
        points = unit_vectors(self.longitude, self.latitude)
        points = np.pad(points, ((1, 1), (1, 1), (0, 0)), "reflect", reflect_type="odd")
        nodes = np.stack(
            degrees_of(points[1:, 1:] + points[1:, :-1] + points[:-1, 1:] + points[:-1, :-1]), -1
        )
        corners = np.stack([nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, 1:], nodes[1:, :-1]], 2).reshape(
            -1, 4, 2
        )
        corners[..., 0] = centres[..., 0] + (corners[..., 0] - centres[..., 0] + 180) % 360 - 180
        return corners


def _edges(centres: np.ndarray, size: float) -> np.ndarray:
    return np.r_[centres[0] - size / 2, (centres[1:] + centres[:-1]) / 2, centres[-1] + size / 2]


def _finite(values: np.ndarray) -> np.ndarray:
    return values[np.isfinite(values)]


def _median(values: np.ndarray) -> float:
    return float(np.median(known)) if len(known := _finite(values)) else 0.0


def degrees(value: float, letters: str) -> str:
    """Such as 150°W. `letters` is "EW" or "NS"."""
    value = round((value + 180) % 360 - 180, 6)
    return f"{abs(value):g}°{letters[int(value < 0)] if value % 180 else ''}"
