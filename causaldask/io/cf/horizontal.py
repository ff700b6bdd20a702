"""Read the places and areas of cells: on a regular, curvilinear, rotated, gathered or unstructured grid."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from causaldask.errors import InputError
from causaldask.io.cf.locating import Location, gathered_from
from causaldask.io.cf.roles import reference
from causaldask.io.grids import Grid
from causaldask.io.sphere import box_areas, polygon_areas, unrotated
from causaldask.io.stored.opened import OpenedDataset

_AREA = re.compile(r"[tu]?area(cell[aor]?|_[tu])?|(grid_?)?cell_?area", re.IGNORECASE)
_KEPT = ("units", "standard_name", "long_name", "axis")
_DEGREES = {"units": "degrees_north"}, {"units": "degrees_east"}
_MOST_TWINS = 4  # cells at one place, where a tripolar grid folds and overlaps itself


def holds_areas(dataset: xr.Dataset) -> bool:
    return any(_is_area(str(name), variable) for name, variable in dataset.variables.items())


def _is_area(name: str, variable: xr.Variable) -> bool:
    return bool(_AREA.fullmatch(name)) or variable.attrs.get("standard_name") == "cell_area"


class GridReader:
    """Gives one Grid to all files that have the same, so that weights and regions are worked out once."""

    def __init__(self, area_files: Sequence[OpenedDataset]) -> None:
        self.area_files = area_files
        self._known: dict[tuple[Any, ...], Grid] = {}

    def read(self, opened: OpenedDataset, name: str, location: Location, time: str) -> Grid:
        dataset, dims = opened.dataset, location.dims
        shape = tuple(dataset.sizes[dim] for dim in dims)
        coords = {dim: _coordinate(opened, dim, time) for dim in dims if _is_axis(dataset, dim)}
        names, places = _places(opened, name, location, time)
        coords |= dict(zip(names, places, strict=True))
        area = self._stored_area(opened, name, location, shape, time)
        arrays = [values for _, values, _ in places] + ([] if area is None else [area])
        key = (
            dims,
            names,
            *(hashlib.sha1(a.tobytes(), usedforsecurity=False).digest() for a in arrays),
        )
        if key not in self._known:
            area = _area_from_bounds(opened, location, time) if area is None else area
            self._known[key] = Grid(dims, shape, coords, names, area)
        return self._known[key]

    def _stored_area(
        self, opened: OpenedDataset, name: str, location: Location, shape: tuple[int, ...], time: str
    ) -> np.ndarray | None:
        """The areas that the variable names (CF 7.2), or any that fit, here or in a file of their own."""
        measures = " ".join(reference(opened.dataset.variables[name], "cell_measures"))
        named, initial = re.findall(r"area: ?(\S+)", measures), location.names[0][0].lower()
        found = []
        for holder in (opened, *self.area_files):
            for other, variable in holder.dataset.variables.items():
                if other in named or _is_area(str(other), variable):
                    sizes = {dim: size for dim, size in variable.sizes.items() if dim != time}
                    order = location.dims if {*sizes} == {*location.dims} else tuple(sizes)
                    if tuple(sizes[dim] for dim in order) == shape and (
                        holder is not opened or order == location.dims
                    ):
                        rank = other not in named, holder is not opened, str(other)[0].lower() != initial
                        found.append((rank, holder, str(other), [list(sizes).index(dim) for dim in order]))
        if not found:
            return None
        _, holder, other, axes = min(found, key=lambda candidate: candidate[0])
        if holder is not opened:
            _check_same_places(opened, holder, location, time)
        return holder.values(other, **{time: 0}).astype(float).transpose(axes)


def _check_same_places(opened: OpenedDataset, holder: OpenedDataset, location: Location, time: str) -> None:
    for name in (name for name in location.names if name in holder.dataset.variables):
        ours, theirs = (side.values(name, **{time: 0}) for side in (opened, holder))
        if ours.shape == theirs.shape and (np.abs((ours - theirs + 180) % 360 - 180) > 0.01).mean() > 0.5:
            raise InputError(
                f"the cell areas in '{holder.origin}' have another {name} than '{opened.origin}'"
            )


Coordinate = tuple[tuple[str, ...], np.ndarray, dict[str, Any]]


def _is_axis(dataset: xr.Dataset, dim: str) -> bool:
    return dim in dataset.variables and dataset.variables[dim].dims == (dim,)


def _coordinate(opened: OpenedDataset, name: str, time: str) -> Coordinate:
    """WRF repeats its coordinates at every step."""
    variable = opened.dataset.variables[name]
    values = opened.values(name, **({time: 0} if time in variable.dims else {}))
    attrs = {key: variable.attrs[key] for key in _KEPT if key in variable.attrs}
    return tuple(str(dim) for dim in variable.dims if dim != time), values, attrs


def _in_radians(attrs: dict[str, Any], name: str) -> bool:
    """MPAS gives no units."""
    units = str(attrs.get("units", "rad" * name.endswith(("Cell", "Edge", "Vertex"))))
    return units.lower().startswith("rad")


def _places(
    opened: OpenedDataset, name: str, location: Location, time: str
) -> tuple[tuple[str, str], list[Coordinate]]:
    """True latitudes and longitudes, in degrees."""
    if location.mapping is not None:
        return ("latitude", "longitude"), _from_mapping(opened, name, location, time)
    places = []
    for own, degrees in zip(location.names, _DEGREES, strict=True):
        dims, values, attrs = _coordinate(opened, own, time)
        if _in_radians(attrs, own):
            values, attrs = np.degrees(values), attrs | degrees
        if not {*dims} <= {*location.dims}:
            whole = gathered_from(opened.dataset, location.dims[0])
            at = np.unravel_index(opened.values(location.dims[0]), [opened.dataset.sizes[d] for d in whole])
            dims, values = location.dims, values[tuple(at[whole.index(dim)] for dim in dims)]
        places.append((dims, values, attrs))
    (dims, latitude, _), (other_dims, longitude, _) = places
    for own, (_, values, _), most in zip(location.names, places, (90.01, 720), strict=True):
        if dims != other_dims and (wrong := ~(np.abs(values) <= most)).any():
            raise InputError(
                f"the coordinate {own} in '{opened.origin}' holds {values[wrong][0]:g} at index "
                f"{wrong.argmax()}, so a line of cells has no place: correct that value, or drop the line"
            )
    if dims == other_dims and (blank := _blanked(latitude, longitude)).any():
        places = [(dims, np.where(blank, np.nan, values), attrs) for _, values, attrs in places]
    return (location.names[0], location.names[1]), places


def _blanked(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """Ocean models write a fill value, 0 or -1 for both coordinates over blocks of land."""
    values, counts = np.unique(latitude[latitude == longitude], return_counts=True)
    heaped = (latitude == longitude) & np.isin(latitude, values[counts > _MOST_TWINS])
    return heaped | (np.abs(latitude) > 90.01) | (np.abs(longitude) > 720)


def _from_mapping(opened: OpenedDataset, name: str, location: Location, time: str) -> list[Coordinate]:
    mapping = opened.dataset.variables[location.mapping].attrs if location.mapping else {}
    if not location.names or "grid_north_pole_latitude" not in mapping:
        kind = "rotated" if location.names else mapping.get("grid_mapping_name", "projected")
        raise InputError(
            f"{name} in '{opened.origin}' is on a {kind} grid, and does not say where its cells are: "
            "add their latitudes and longitudes as coordinates"
        )
    axes = (xr.Variable(*_coordinate(opened, own, time)[:2]) for own in location.names)
    sizes = {dim: opened.dataset.sizes[dim] for dim in location.dims}
    latitude, longitude = (axis.set_dims(sizes).values.astype(float) for axis in axes)
    pole = (float(np.ravel(mapping[f"grid_north_pole_{kind}"])[0]) for kind in ("latitude", "longitude"))
    true = unrotated(latitude, longitude - mapping.get("north_pole_grid_longitude", 0), *pole)
    return [(location.dims, values, units) for values, units in zip(true, _DEGREES, strict=True)]


def _area_from_bounds(opened: OpenedDataset, location: Location, time: str) -> np.ndarray | None:
    variables, corners = opened.dataset.variables, []
    for name in location.names:
        bounds = next((b for b in reference(variables[name], "bounds") if b in variables), None)
        if bounds is None:
            return None
        dims, values, _ = _coordinate(opened, bounds, time)
        degrees = np.degrees(values) if _in_radians(variables[name].attrs, name) else values
        corners.append((dims[:-1], degrees.astype(float)))
    (across, latitudes), (along, longitudes) = corners
    if across == along == location.dims and latitudes.shape[-1] > 2:
        area = polygon_areas(latitudes, longitudes)
    elif (
        {*across, *along} == {*location.dims}
        and latitudes.shape[1:] == longitudes.shape[1:] == (2,)
        and across != along
    ):
        area = box_areas(latitudes, longitudes)
        area = area if across + along == location.dims else area.T
    else:
        return None
    return area if (area > 0).mean() > 0.5 else None
