"""The horizontal grid of a variable: where its cells are, and how large."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from causaldask.io.formats.stored import Dataset, Stored

_LATITUDE = re.compile(r"(nav_|grid_|[xtug])?lat(itude)?s?(_\w+|\d)?", re.I), re.compile(r"degrees?_?n", re.I)
_LONGITUDE = (
    re.compile(r"(nav_|grid_|[xtug])?lon(g|gitude)?s?(_\w+|\d)?", re.I),
    re.compile(r"degrees?_?e", re.I),
)
_AREA = re.compile(r"t?area(cell[ao])?|cell_area", re.I)


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells are numbered in C order over `dims`."""

    dims: tuple[str, ...]
    shape: tuple[int, ...]
    coords: dict[str, tuple[tuple[str, ...], np.ndarray, dict[str, Any]]]  # as xarray takes them
    names: tuple[str, str]  # of latitude and longitude among the coords
    area: np.ndarray | None

    def _spread(self, name: str) -> np.ndarray:
        dims, values, _ = self.coords[name]
        ordered = values.astype(float).transpose([dims.index(dim) for dim in self.dims if dim in dims])
        return np.broadcast_to(
            ordered[tuple(slice(None) if dim in dims else None for dim in self.dims)], self.shape
        )

    @cached_property
    def latitude(self) -> np.ndarray:
        return self._spread(self.names[0]).ravel()

    @cached_property
    def longitude(self) -> np.ndarray:
        return self._spread(self.names[1]).ravel()

    @cached_property
    def weights(self) -> np.ndarray:
        """In proportion to each cell's area."""
        if self.area is not None:
            return np.nan_to_num(self.area.ravel())
        latitude, longitude = (np.radians(self._spread(name)) for name in self.names)
        if len(self.dims) == 1:
            return np.ones(self.shape)
        if self.coords[self.names[0]][1].ndim == 1:
            across, along = (self.dims.index(self.coords[name][0][0]) for name in self.names)
            half = _spacing(latitude, across) / 2
            top, bottom = (np.sin(np.clip(latitude + sign * half, -np.pi / 2, np.pi / 2)) for sign in (1, -1))
            return ((top - bottom) * _spacing(longitude, along)).ravel()
        if min(self.shape) < 2:
            return np.cos(latitude).ravel()
        ring = np.cos(latitude)
        points = np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)], -1)
        return np.nan_to_num(np.linalg.norm(np.cross(*np.gradient(points, axis=(0, 1))), axis=-1)).ravel()


def _spacing(angles: np.ndarray, axis: int) -> np.ndarray:
    """The width of each cell. The jump where a regional grid was cut across the seam is no cell's width."""
    if angles.shape[axis] < 2:
        return np.full(angles.shape, 1e-3)
    steps = np.abs((np.diff(angles, axis=axis) + np.pi) % (2 * np.pi) - np.pi)
    before = np.concatenate([steps.take([0], axis), steps], axis)
    after = np.concatenate([steps, steps.take([-1], axis)], axis)
    return np.where(
        np.maximum(before, after) > 3 * np.minimum(before, after),
        np.minimum(before, after),
        (before + after) / 2,
    )


def find_coordinates(dataset: Dataset, variable: Stored, time: str) -> tuple[Stored, Stored] | None:
    """The latitude and longitude of a variable's cells."""
    space = set(variable.dims) - {time}
    if not space:
        return None
    named = str(variable.attrs.get("coordinates", "")).split()
    fitting = [
        v for v in dataset.variables.values() if v.dims and set(v.dims) <= space and v.dtype.kind in "iuf"
    ]
    fitting.sort(key=lambda v: (v.name not in named, -len(v.dims)))
    found = [
        next(
            (v for v in fitting if name.fullmatch(v.name) or units.match(str(v.attrs.get("units", "")))), None
        )
        for name, units in (_LATITUDE, _LONGITUDE)
    ]
    return (found[0], found[1]) if found[0] and found[1] else None


def read_grid(dataset: Dataset, variable: Stored, coordinates: tuple[Stored, Stored]) -> Grid:
    dims = tuple(dim for dim in variable.dims if any(dim in c.dims for c in coordinates))
    axes = [v for dim in dims if (v := dataset.variables.get(dim)) and v.dims == (dim,)]
    kept = ("units", "standard_name", "long_name", "axis")
    coords = {
        c.name: (c.dims, dataset.values(c.name), {key: c.attrs[key] for key in kept if key in c.attrs})
        for c in (*axes, *coordinates)
    }
    areas = [v.name for v in dataset.variables.values() if v.dims == dims and _AREA.fullmatch(v.name)]
    shape = tuple(variable.shape[variable.dims.index(dim)] for dim in dims)
    area = dataset.values(areas[0]).astype(float) if areas else None
    return Grid(dims, shape, coords, (coordinates[0].name, coordinates[1].name), area)
