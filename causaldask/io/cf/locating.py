"""Find the coordinates that place a variable's cells."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import xarray as xr

from causaldask.io.cf.roles import Roles, reference


class Location(NamedTuple):
    """The variables that place some cells."""

    dims: tuple[str, ...]
    names: tuple[str, ...]  # latitude and longitude; none for a projection without them
    mapping: str | None = None  # the grid mapping, where the names are not true latitude and longitude


def locate(dataset: xr.Dataset, roles: Roles, name: str, time: str) -> Location | None:
    variables, own = dataset.variables, dataset.variables[name]
    space = [str(dim) for dim in own.dims if dim != time]
    if not space:
        return None
    reach = {part for dim in space for part in (dim, *gathered_from(dataset, dim))}
    meshes = [variables[mesh] for mesh in reference(own, "mesh") if mesh in variables]
    named = reference(own, "coordinates")
    named += [word for mesh in meshes for word in reference(mesh, f"{own.attrs.get('location')}_coordinates")]

    def best(candidates: Sequence[str]) -> str | None:
        """On a staggered grid several fit, and the variable names its own. Only WRF's have a time axis."""
        fitting = [
            other
            for other in candidates
            if other != name
            and variables[other].dtype.kind in "iuf"
            and (time not in variables[other].dims or other in roles.helpers or other.startswith("XL"))
            and set() < {*variables[other].dims} - {time} <= reach
        ]
        return min(
            fitting,
            key=lambda c: (c not in named, c not in roles.helpers, c[0] in "uU", -variables[c].ndim),
            default=None,
        )

    mappings = [word for word in reference(own, "grid_mapping") if word in variables]
    mappings += [
        str(n) for n, v in variables.items() if not mappings and "grid_north_pole_latitude" in v.attrs
    ]
    rotated = [roles.standard_names.get(f"grid_{kind}", ()) for kind in ("latitude", "longitude")]
    for candidates, mapping in (((roles.latitudes, roles.longitudes), None), (rotated, [*mappings, ""][0])):
        latitude, longitude = map(best, candidates)
        if latitude and longitude:
            used = {*variables[latitude].dims, *variables[longitude].dims}
            dims = tuple(dim for dim in space if used & {dim, *gathered_from(dataset, dim)})
            return Location(dims, (latitude, longitude), mapping)
    return Location(tuple(space[-2:]), (), mappings[0]) if mappings and len(space) > 1 else None


def gathered_from(dataset: xr.Dataset, dim: str) -> list[str]:
    """The dimensions from which a list of points, such as those on land, was taken (CF 8.2)."""
    return reference(dataset.variables[dim], "compress") if dim in dataset.variables else []
