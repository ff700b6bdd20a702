"""Zarr 2 and 3 and NCZarr, on disk or at a URL."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from typing import Any

import xarray as xr
import zarr
from xarray.backends import ZarrStore

from causaldask.errors import InputError
from causaldask.files import zarr_folder
from causaldask.io.formats.groups import with_inherited_coordinates
from causaldask.io.source import file_identity
from causaldask.io.stored.opened import AS_STORED, Box, OpenedDataset, Storage
from causaldask.io.xarray_shim import lazy_variable

_DIMENSION_ATTRIBUTES = {"_ARRAY_DIMENSIONS", "_nczarr_array"}


@dataclass(frozen=True)
class ZarrStorage(Storage):
    path: str
    arrays: dict[str, Any]

    @contextmanager
    def reading(self) -> Iterator[None]:
        if "://" not in self.path:
            file_identity(self.path)  # a store that is not there would read as its fill value
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:  # each codec and file system has errors of its own
            raise InputError(f"cannot read '{self.path}', which may be damaged: {error}") from error

    def identity(self, name: str, box: Box) -> str | None:
        """Only the chunks in the box count, so that appending to a store changes no earlier identity."""
        if "://" in self.path:
            return None
        array = self.arrays[name]
        layout = array.metadata.to_dict()
        words = [str([value for key, value in layout.items() if key not in ("shape", "attributes")])]
        sizes = zip(box, array.shards or array.chunks, strict=True)
        for chunk in product(*(range(part.start // size, -(-part.stop // size)) for part, size in sizes)):
            path = os.path.join(self.path, array.path, array.metadata.encode_chunk_key(chunk))
            words.append(file_identity(path) if os.path.exists(path) else f"{path}:absent")
        return "|".join(words)


def open_zarr(path: str, origin: str) -> list[OpenedDataset]:
    """The store's root, and each of its groups."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about stray files, and codecs outside the standard
            groups = dict(_open_group(_root(path), path, origin, ""))
    except Exception as error:  # as in reading
        raise InputError(f"cannot open '{origin}' as a Zarr store: {error}") from None
    if not any(group.dataset.variables for group in groups.values()):
        unlisted = ". A web server cannot list them: run zarr.consolidate_metadata on the store"
        raise InputError(f"found no arrays in '{origin}'{unlisted * path.startswith('http')}")
    return with_inherited_coordinates(groups)


def _root(path: str) -> Any:
    if "://" in path:
        return zarr.open(path, mode="r")
    store = zarr_folder(path, read_only=True)
    try:
        # On disk each array's own description is cheap, and a consolidated copy may be stale.
        return zarr.open_group(store, mode="r", use_consolidated=False)
    except (OSError, ValueError):
        return zarr.open_array(store, mode="r")


def _open_group(node: Any, path: str, origin: str, group: str) -> Iterator[tuple[str, OpenedDataset]]:
    members = {"": node} if isinstance(node, zarr.Array) else dict(sorted(node.members(), key=_column))
    arrays = {name: member for name, member in members.items() if isinstance(member, zarr.Array)}
    if isinstance(node, zarr.Group) and all(_dimensions_named(array) for array in arrays.values()):
        store = ZarrStore(node, mode="r", use_zarr_fill_value_as_mask=False)
        dataset = xr.open_dataset(store, engine="store", **AS_STORED)
        dataset = dataset[[name for name in arrays if name in dataset.variables]]
    else:
        dataset = xr.Dataset({name: _plain(array) for name, array in arrays.items()})
    for name, variable in dataset.variables.items():
        if _fill_means_missing(array := arrays[str(name)]):
            variable.attrs["_FillValue"] = array.fill_value
    yield group, OpenedDataset(origin + group, dataset, ZarrStorage(path, arrays))
    for name in sorted(members.keys() - arrays.keys()):
        yield from _open_group(members[name], path, origin, f"{group}/{name}")


def _column(member: tuple[str, Any]) -> tuple[int, str]:
    """Zarr keeps no order of arrays, so `convert` records it."""
    return member[1].attrs.get("causaldask_column", 0), member[0]


def _dimensions_named(array: Any) -> bool:
    named = getattr(array.metadata, "dimension_names", None) or _DIMENSION_ATTRIBUTES & {*array.attrs}
    return bool(named) or not array.ndim


def _plain(array: Any) -> xr.Variable:
    """An array that xarray would refuse. Without names for its dimensions, the first is time."""
    dims = getattr(array.metadata, "dimension_names", None) or array.attrs.get("_ARRAY_DIMENSIONS")
    dims = dims or ["time", *(f"dim_{axis}" for axis in range(1, array.ndim))][: array.ndim]
    variable = lazy_variable(dims, array, dict(array.attrs))
    variable.encoding["preferred_chunks"] = dict(zip(dims, array.chunks, strict=True))
    return variable


def _fill_means_missing(array: Any) -> bool:
    """Zarr 2 keeps CF's _FillValue as the store's own. Zero is also Zarr's default, and then a value."""
    if array.metadata.zarr_format != 2 or array.dtype.kind not in "iuf" or array.fill_value is None:
        return False
    return bool(array.fill_value) or "add_offset" in array.attrs
