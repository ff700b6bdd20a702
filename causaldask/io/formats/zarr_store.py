"""Zarr 2 and 3, on disk or at a URL."""

from __future__ import annotations

import base64
import os
import uuid
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
import zarr

from causaldask.errors import InputError
from causaldask.files import zarr_folder
from causaldask.io.formats.stored import Dataset, Request, Stored
from causaldask.io.source import file_identity


@dataclass(frozen=True, eq=False)
class ZarrStore:
    path: str
    arrays: dict[str, Any]
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def local(self) -> bool:
        return "://" not in self.path

    def read(self, requests: Sequence[Request]) -> list[np.ndarray]:
        if self.local:
            file_identity(self.path)  # a store that is not there would read as one long gap
        try:
            return [np.asarray(self.arrays[name][index]) for name, index in requests]
        except MemoryError:
            raise
        except Exception as error:  # each codec and file system has errors of its own
            raise InputError(f"cannot read '{self.path}', which may be damaged: {error}") from error

    def identity(self, requests: Sequence[Request]) -> str | None:
        if not self.local:
            return None
        words = []
        for name, index in requests:
            array = self.arrays[name]
            layout = array.metadata.to_dict()
            words.append(str([value for key, value in layout.items() if key not in ("shape", "attributes")]))
            sizes = zip(index, array.shards or array.chunks, strict=True)
            for chunk in product(*(range(part.start // size, -(-part.stop // size)) for part, size in sizes)):
                path = os.path.join(self.path, array.path, array.metadata.encode_chunk_key(chunk))
                try:
                    words.append(file_identity(path))
                except InputError:
                    words.append(f"{path}:absent")
        return "|".join(words)


def open_zarr(path: str, origin: str) -> Dataset:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about stray files, and codecs outside the specification
            # On disk each array's own description is cheap, and a consolidated copy may be stale.
            root = zarr.open(path, mode="r") if "://" in path else _open_local(path)
            arrays = {"": root} if isinstance(root, zarr.Array) else dict(sorted(root.arrays(), key=_place))
    except (OSError, ValueError, ImportError, KeyError) as error:
        raise InputError(f"cannot open '{origin}' as a Zarr store: {error}") from None
    variables = {name: _describe(name, array) for name, array in arrays.items()}
    for name, array in arrays.items():
        if (marker := _gap_marker(array, variables[name])) is not None:
            metadata = replace(array.metadata, fill_value=marker)
            arrays[name] = zarr.Array(zarr.AsyncArray(metadata, array.store_path))
            attrs = variables[name].attrs
            fills = [*np.ravel(attrs.get("missing_value", [])), marker]
            variables[name] = replace(variables[name], attrs={**attrs, "missing_value": fills})
    named = frozenset(str(root.attrs.get("coordinates", "")).split())
    return Dataset(origin, ZarrStore(path, arrays), variables, named)


def _place(item: tuple[str, Any]) -> tuple[int, str]:
    """Zarr keeps no order of arrays, so `convert` records it."""
    return item[1].attrs.get("causaldask_column", 0), item[0]


def _open_local(path: str) -> Any:
    store = zarr_folder(path, read_only=True)
    try:
        return zarr.open_group(store, mode="r", use_consolidated=False)
    except (OSError, ValueError):
        return zarr.open_array(store, mode="r")


def _describe(name: str, array: Any) -> Stored:
    attrs = dict(array.attrs)
    dims = getattr(array.metadata, "dimension_names", None) or attrs.get("_ARRAY_DIMENSIONS")
    if dims is None:
        dims = ["time", *(f"dim_{axis}" for axis in range(1, array.ndim))][: array.ndim]
    if isinstance(attrs.get("_FillValue"), str) and array.dtype.kind == "f":
        attrs["_FillValue"] = np.frombuffer(base64.b64decode(attrs["_FillValue"]), "<f8")[
            0
        ]  # as xarray writes it
    elif array.metadata.zarr_format == 2 and array.dtype.kind in "iuf" and array.fill_value:
        attrs["_FillValue"] = array.fill_value
    return Stored(name, tuple(map(str, dims)), array.shape, array.dtype, attrs, array.chunks)


def _gap_marker(array: Any, stored: Stored) -> Any:
    """A fill value that makes an absent chunk a gap, where the store's own would pass for data."""
    # Zarr leaves out a chunk that is all fill, as a first stamp or a level of 0 can be.
    if (
        array.dtype.kind not in "iuf"
        or array.ndim == 0
        or (array.ndim == 1 and min(*array.chunks, array.size) <= 1)
    ):
        return None
    if array.dtype.kind == "f":
        return None if array.fill_value is not None and np.isnan(array.fill_value) else np.nan
    if array.fill_value in stored.packing.fills or (
        array.dtype.itemsize < 4 and array.nchunks_initialized == array.nchunks
    ):
        return None
    limits = np.iinfo(array.dtype)
    return limits.min or limits.max
