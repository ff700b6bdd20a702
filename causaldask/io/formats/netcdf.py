"""NetCDF 3 and 4."""

from __future__ import annotations

import mmap
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import NetCDF4DataStore

from causaldask.errors import InputError
from causaldask.io.formats.groups import with_inherited_coordinates
from causaldask.io.source import file_identity
from causaldask.io.stored.opened import AS_STORED, Box, OpenedDataset, Storage

_LIBRARY = threading.RLock()  # netCDF is not thread-safe, and xarray locks its reads but not its opening
_SMALL = 1 << 16  # values in a coordinate that is read while the file is open anyway


@contextmanager
def _guarded(path: str) -> Iterator[None]:
    try:
        with _LIBRARY:
            yield
    except (OSError, RuntimeError, KeyError) as error:
        file_identity(path)
        if isinstance(error, PermissionError):
            raise InputError(f"cannot read '{path}': {error.strerror}") from None
        raise InputError(f"cannot read '{path}', which may be cut short or damaged: {error}") from None


@dataclass(frozen=True)
class NetCDFStorage(Storage):
    path: str
    store: NetCDF4DataStore

    @contextmanager
    def reading(self) -> Iterator[None]:
        """xarray opens the file again on demand. Left open, it could not be written over."""
        with _guarded(self.path), closing(self.store):
            yield

    def identity(self, name: str, box: Box) -> str:
        return file_identity(self.path)


def open_netcdf(path: str, origin: str) -> list[OpenedDataset]:
    """The file's root, and each of its groups."""
    with _guarded(path):
        return with_inherited_coordinates(dict(_open_group(path, origin, "")))


def _open_group(path: str, origin: str, group: str) -> Iterator[tuple[str, OpenedDataset]]:
    with closing(NetCDF4DataStore.open(path, group=group or None)) as store:
        header = store.ds
        if header.data_model.startswith("NETCDF3"):
            _check_length(header, path, origin)
        texts = [name for name, variable in header.variables.items() if variable.dtype is str]
        numbers, children = header.variables.keys() - texts, list(header.groups)
        dataset = xr.open_dataset(store, engine="store", drop_variables=texts, **AS_STORED)
        bounds = {variable.attrs.get("bounds") for variable in dataset.variables.values()}
        for name, variable in dataset.variables.items():
            if (name in dataset.coords or name in bounds) and variable.size <= _SMALL:
                variable.load()
    if texts:
        dataset = dataset.assign(_read_texts(path, group, numbers))
    yield group, OpenedDataset(origin + group, dataset, NetCDFStorage(path, store))
    for child in children:
        yield from _open_group(path, origin, f"{group}/{child}")


def _read_texts(path: str, group: str, others: set[str]) -> dict[Any, xr.Variable]:
    """HDF5 shares a file among all who have it open, and crashes if one of them reads its strings and leaves.

    An image in memory is a file of its own.
    """
    with Path(path).open("rb") as file:
        image = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    with closing(NetCDF4DataStore.open(image, group=group or None)) as store:
        return dict(
            xr.open_dataset(store, engine="store", drop_variables=others, **AS_STORED).load().variables
        )


def _check_length(header: Any, path: str, origin: str) -> None:
    """The library reads a NetCDF 3 file that is cut short without complaint, and makes up the rest."""
    needed, size = _header_bytes(header) + _data_bytes(header), Path(path).stat().st_size
    if size < needed:
        raise InputError(
            f"'{origin}' is cut short, at {size:,} bytes of {needed:,}: copy or download it again"
        )


def _padded(size: int) -> int:
    return size + -size % 4


def _header_bytes(header: Any) -> int:
    def stored(value: Any) -> int:
        return (
            len(value.replace("\ufffd", "?").encode()) if isinstance(value, str) else np.asarray(value).nbytes
        )

    def attributes(holder: Any) -> int:
        return 8 + sum(12 + _padded(len(key)) + _padded(stored(value)) for key, value in vars(holder).items())

    offset = 4 if header.data_model == "NETCDF3_CLASSIC" else 8
    variables = (
        16 + offset + _padded(len(name)) + 4 * variable.ndim + attributes(variable)
        for name, variable in header.variables.items()
    )
    return (
        24 + attributes(header) + sum(8 + _padded(len(name)) for name in header.dimensions) + sum(variables)
    )


def _data_bytes(header: Any) -> int:
    fixed, records, count = 0, [], 0
    for variable in header.variables.values():
        size = int(variable.size) * variable.dtype.itemsize
        if size and variable.ndim and header.dimensions[variable.dimensions[0]].isunlimited():
            count = variable.shape[0]
            records.append(size // count)
        else:
            fixed += size
    return fixed + count * sum(map(_padded, records) if len(records) > 1 else records)
