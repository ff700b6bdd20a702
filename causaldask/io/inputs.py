"""Open whatever the user passes, and find what each input holds."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import uuid4

import xarray as xr

from causaldask.errors import InputError
from causaldask.io.cf.horizontal import holds_areas
from causaldask.io.cf.variables import TimeVariable, variables_of
from causaldask.io.formats.memory import files_behind, open_array, open_xarray
from causaldask.io.paths import expand, format_of
from causaldask.io.source import Part
from causaldask.io.stored.opened import OpenedDataset
from causaldask.options.base import suggest
from causaldask.options.inputs import InputOptions
from causaldask.wording import listed

FILES_PER_TASK = 32


@dataclass
class Contents:
    """What some inputs hold."""

    variables: list[TimeVariable] = field(default_factory=list)
    tables: list[Part] = field(default_factory=list)
    area_files: list[OpenedDataset] = field(default_factory=list)
    origins: list[str] = field(default_factory=list)  # in the order given
    paths: list[str] = field(default_factory=list)  # on disk
    notes: list[str] = field(default_factory=list)

    def extend(self, other: Contents) -> None:
        for name, items in vars(self).items():
            items += getattr(other, name)


def open_inputs(data: Any, options: InputOptions) -> Contents:
    several = isinstance(data, list | tuple) and all(_is_input(item) for item in data)
    if several and not data:
        raise InputError("no input was given")
    items: dict[str, tuple[Any, str]] = {}  # a path or an object, and what messages call it
    for number, item in enumerate(data if several else [data], 1):
        if isinstance(item, str | os.PathLike):
            for origin in expand(os.fspath(item)):
                path = origin if "://" in origin else os.path.realpath(origin)
                items.setdefault(path, (path, origin))
        else:
            items[str(number)] = item, f"input {number}" if several else "the data"
    files = {key: item for key, item in items.items() if isinstance(item[0], str)}
    datasets = dict(zip(files, _open_files(list(files.values()), options), strict=True))
    contents = Contents()
    for key, (item, origin) in items.items():
        contents.extend(datasets.get(key) or _open_here(item, origin, options))
        contents.paths += [key] * (key in files and "://" not in key)
    dims = {dim for variable in contents.variables for dim in variable.sizes}
    for dim in (selection.partition("=")[0] for selection in options.select):
        if dim not in dims:
            raise InputError(f"cannot select along {dim!r}: no variable has it{suggest(dim, sorted(dims))}")
    return contents


def _is_input(item: Any) -> bool:
    return isinstance(item, str | os.PathLike) or hasattr(item, "coords") or hasattr(item, "iloc")


def _open_files(files: Sequence[tuple[str, str]], options: InputOptions) -> list[Contents | None]:
    """In tasks, if there are many and a cluster to run them. Threads would queue for the NetCDF library."""
    if len(files) <= FILES_PER_TASK or "distributed" not in sys.modules:
        return _open_each(files, options)
    import dask

    batches = (files[at : at + FILES_PER_TASK] for at in range(0, len(files), FILES_PER_TASK))
    tasks = [
        dask.delayed(partial(_open_each, batch, options), name=f"open-{uuid4().hex}")() for batch in batches
    ]
    scheduler = dask.base.get_scheduler() or "synchronous"
    return [contents for batch in dask.compute(*tasks, scheduler=scheduler) for contents in batch]


def _open_each(files: Sequence[tuple[str, str]], options: InputOptions) -> list[Contents | None]:
    """None for a table, which is opened on the driver."""
    opened = (_open_dataset(path, origin) for path, origin in files)
    return [_of_datasets(groups, options) if groups is not None else None for groups in opened]


def _open_dataset(path: str, origin: str) -> list[OpenedDataset] | None:
    """Only the format's own reader is imported."""
    match format_of(path, origin):
        case "zarr":
            from causaldask.io.formats.zarr_store import open_zarr

            return open_zarr(path, origin)
        case "netcdf":
            from causaldask.io.formats.netcdf import open_netcdf

            return open_netcdf(path, origin)
        case "grib":
            from causaldask.io.formats.grib import open_grib

            return open_grib(path, origin)
    return None


def _open_here(data: Any, origin: str, options: InputOptions) -> Contents:
    """An object in memory, or the path of a table."""
    if isinstance(data, xr.Dataset | xr.DataArray | xr.DataTree):
        datasets = open_xarray(data, origin)
        contents = _of_datasets(datasets, options)
        contents.paths += [path for opened in datasets for path in files_behind(opened.dataset)]
        return contents
    if isinstance(data, str | Mapping) or hasattr(data, "iloc") or hasattr(data, "to_pandas"):
        from causaldask.io.tables.opening import open_table

        notes: list[str] = []
        tables = open_table(data, origin, options, notes)
        return Contents(tables=tables, origins=[part.origin for part in tables], notes=notes)
    return Contents(tables=[open_array(data, origin)], origins=[origin])


def _of_datasets(groups: Sequence[OpenedDataset], options: InputOptions) -> Contents:
    """The groups of one input. It needs a time axis in one of them, unless it gives cell areas."""
    contents, timed = Contents(origins=[opened.origin for opened in groups]), False
    for opened in groups:
        if (variables := variables_of(opened, options, contents.notes)) is not None:
            contents.variables += variables
            timed = True
        elif len(groups) > 1:
            contents.notes += [f"skipped: {name}" for name in opened.dataset.data_vars]
        if not variables and holds_areas(opened.dataset):
            contents.area_files.append(opened)
    if not timed and not contents.area_files:
        dims = dict.fromkeys(str(dim) for opened in groups for dim in opened.dataset.dims)
        raise InputError(
            f"'{groups[0].origin}' has no time axis: its dimensions are {listed(dims) or 'none'}. "
            "If one of them is time, name it with --time"
        )
    return contents
