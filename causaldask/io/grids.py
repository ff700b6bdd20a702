"""The horizontal grid of a variable: where its cells are, and how large."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from causaldask.io.sphere import curvilinear_areas, regular_areas, ring_areas


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells are numbered in C order over `dims`. A cell whose place is not known has NaN for it."""

    dims: tuple[str, ...]
    shape: tuple[int, ...]
    coords: dict[str, tuple[tuple[str, ...], np.ndarray, dict[str, Any]]]  # as xarray takes them
    names: tuple[str, str]  # of latitude and longitude among the coords
    area: np.ndarray | None  # where the input gives it, or the cells' bounds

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

    @property
    def has_areas(self) -> bool:
        return self._areas is not None

    @cached_property
    def weights(self) -> np.ndarray:
        """In proportion to each cell's area, or equal where that cannot be known."""
        return np.ones(len(self.latitude)) if self._areas is None else np.nan_to_num(self._areas.ravel())

    @cached_property
    def _areas(self) -> np.ndarray | None:
        if self.area is not None:
            return self.area
        if len(self.dims) != 2:
            return ring_areas(self.latitude, self.longitude)
        (across, latitude, _), (along, longitude, _) = (self.coords[name] for name in self.names)
        if len(across) == len(along) == 1:
            area = regular_areas(latitude.astype(float), longitude.astype(float))
            return area if across + along == self.dims else area.T
        return curvilinear_areas(*map(self._spread, self.names))
