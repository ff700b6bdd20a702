"""The groups of a NetCDF file or Zarr store."""

from __future__ import annotations

from dataclasses import replace

from causaldask.io.stored.opened import OpenedDataset


def with_inherited_coordinates(groups: dict[str, OpenedDataset]) -> list[OpenedDataset]:
    """Each group also sees the coordinates and bounds of those above it (CF 2.7). Parents come first."""
    for path, group in groups.items():
        if not path:
            continue
        parent, own = groups[path.rpartition("/")[0]], group.dataset
        bounds = {variable.attrs.get("bounds") for variable in parent.dataset.variables.values()}
        with parent.storage.reading():
            inherited = {
                name: variable.compute()
                for name, variable in parent.dataset.variables.items()
                if (name in parent.dataset.coords or name in bounds)
                and name not in own.variables
                and all(own.sizes.get(dim, size) == size for dim, size in variable.sizes.items())
            }
        groups[path] = replace(group, dataset=own.assign_coords(inherited))
    return list(groups.values())
